"""Fine-tunes all of BERT to classify sentences."""

import argparse
from pathlib import Path

import numpy as np

import ascus
from ascus import nn
from ascus.dataset import NumpySlicesDataset
from ascus.train import Model
from common import bert, charts, hub, running, texts

BATCH_SIZE = 16


def main(options: argparse.Namespace) -> None:
    sentences, labels, classes = texts.load(options.data)
    steps, held, length = (3, 32, 16) if options.quick else (options.steps, 500, options.length)
    held = max(min(held, len(labels) // 5), 1)
    tokens = bert.padded(hub.tokenizer_of(options.model).encode_batch(sentences), length)
    targets = np.array(labels, np.int32)
    test = NumpySlicesDataset((tokens[:held], targets[:held])).batch(BATCH_SIZE)
    training = NumpySlicesDataset((tokens[held:], targets[held:])).repeat().batch(BATCH_SIZE).take(steps)

    network = bert.Classifier(bert.Bert(options.model), len(classes))
    optimizer = nn.AdamWeightDecay(
        network.trainable_params(), running.one_cycle(2e-5, steps), weight_decay=0.01
    )
    model = Model(network, nn.CrossEntropyLoss(), optimizer, {"accuracy"})
    losses = running.train(model, 1, training)
    print(f"Test accuracy: {model.eval(test)['accuracy']:.2%}")
    ascus.save_checkpoint(network, options.output / "bert_classifier.ckpt")
    charts.plot_losses(options.output / "bert_classifier.png", "Fine-tuning BERT", losses)


if __name__ == "__main__":
    parser = running.command_line(__doc__)
    parser.add_argument(
        "--data", type=Path, default=texts.corpus("sentence_polarity"), help="a file of lines for each class"
    )
    parser.add_argument(
        "--model", default="google-bert/bert-base-uncased", help="on Hugging Face, or a folder"
    )
    parser.add_argument("--steps", type=running.count, default=60, help=f"of {BATCH_SIZE} sentences each")
    parser.add_argument("--length", type=running.count, default=32, help="the tokens kept of each sentence")
    running.run(main, parser)
