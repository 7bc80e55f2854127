"""Tells good reviews from bad with a bidirectional LSTM on pretrained word vectors, from MindRecord files."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ascus import Tensor, nn, ops
from ascus.dataset import Dataset, MindDataset
from ascus.mindrecord import FileWriter
from ascus.train import F1, Accuracy, Model, Recall
from common import charts, hub, running, texts

VECTORS_FROM = "sentence-transformers/all-MiniLM-L6-v2"


class Reader(nn.Cell):
    def __init__(self, vectors: Tensor, classes: int, width: int = 48) -> None:
        super().__init__()
        self.embedding = nn.Embedding(len(vectors), vectors.shape[1], embedding_table=vectors / vectors.std())
        self.embedding.embedding_table.requires_grad = False
        self.lstm = nn.LSTM(vectors.shape[1], width, batch_first=True, bidirectional=True)
        self.dropout, self.head = nn.Dropout(p=0.4), nn.Dense(2 * width, classes)

    def construct(self, tokens: Tensor) -> Tensor:
        states, _ = self.lstm(self.dropout(self.embedding(tokens)))
        is_word = (tokens != 0)[..., None]
        return self.head(ops.where(is_word, states, 0).sum(1) / is_word.sum(1) ** 0.5)


def recorded(path: Path, tokens: Sequence[list[int]], labels: Sequence[int], length: int) -> Dataset:
    """Of each text the end is kept, where a reviewer gives the verdict."""
    writer = FileWriter(str(path), overwrite=True)
    writer.add_schema({"tokens": {"type": "int32", "shape": [-1]}, "label": {"type": "int32"}}, "texts")
    rows = (np.pad(np.array(each[-length:], np.int32), (0, max(length - len(each), 0))) for each in tokens)
    writer.write_raw_data([{"tokens": row, "label": label} for row, label in zip(rows, labels, strict=True)])
    writer.commit()
    return MindDataset(str(path), ["tokens", "label"]).batch(32)


def main(options: argparse.Namespace) -> None:
    reviews, labels, classes = texts.load(options.data)
    tokens = [encoding.ids for encoding in hub.tokenizer_of(VECTORS_FROM).encode_batch(reviews)]
    held, length = max(len(tokens) // 5, 1), 32 if options.quick else options.length
    training = recorded(options.output / "train.mindrecord", tokens[held:], labels[held:], length)
    test = recorded(options.output / "test.mindrecord", tokens[:held], labels[:held], length)

    network = Reader(hub.weights_of(VECTORS_FROM, {})["embeddings.word_embeddings.weight"], len(classes))
    rates = running.one_cycle(0.003, options.epochs * training.get_dataset_size())
    metrics = {"accuracy": Accuracy(), "recall": Recall(), "F1": F1()}
    model = Model(network, nn.CrossEntropyLoss(), nn.Adam(network.trainable_params(), rates), metrics)
    losses = running.train(model, options.epochs, training)
    results = model.eval(test)
    print(f"Test accuracy: {results['accuracy']:.2%}")
    for name, recall, f1 in zip(classes, results["recall"], results["F1"], strict=False):
        print(f"  {name}: recall {recall:.2f}, F1 {f1:.2f}")
    charts.plot_losses(options.output / "sentiment.png", "A bidirectional LSTM", losses)


if __name__ == "__main__":
    parser = running.command_line(__doc__)
    parser.add_argument(
        "--data",
        type=Path,
        default=texts.corpus("movie_reviews"),
        help="a folder of .txt files for each class",
    )
    parser.add_argument("--epochs", type=running.count, default=5, help="passes through four fifths of them")
    parser.add_argument("--length", type=running.count, default=512, help="the tokens kept of each text")
    running.run(main, parser)
