"""Answers a question from a folder of texts: one network finds passages, one ranks them, and one reads."""

import argparse
import re
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

import ascus
from ascus import Tensor, nn, ops
from common import bert, charts, hub, running

RETRIEVER = "sentence-transformers/all-MiniLM-L6-v2"
RANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
READER = "distilbert/distilbert-base-cased-distilled-squad"
BATCH_SIZE, LENGTH, LONGEST_ANSWER = 16, 128, 20


def passages_in(folder: Path) -> list[tuple[str, str]]:
    """Each paragraph of prose, or each 400 characters of a long one, with its file's name."""
    found = []
    for path in sorted([*folder.rglob("*.md"), *folder.rglob("*.txt")]):
        for paragraph in re.split(
            r"\n\s*\n", re.sub(r"(?s)```.*?```|<!--.*?-->", "", path.read_text("utf-8-sig", "replace"))
        ):
            found += [
                (path.name, part)
                for part in textwrap.wrap(paragraph, 400)
                if not paragraph.startswith(("#", "|"))
            ]
    if not found:
        raise ValueError(f"{folder} has no text in any .md or .txt file")
    return found


def encoded(model: str, inputs: Sequence[Any]) -> tuple[list[Any], Tensor, Tensor]:
    """Texts, or pairs of them: their encodings, their tokens, and which of a pair each token is in."""
    encodings = hub.tokenizer_of(model).encode_batch(list(inputs))
    return (
        encodings,
        Tensor(bert.padded(encodings, LENGTH)),
        Tensor(bert.padded(encodings, LENGTH, "type_ids")),
    )


def retrieve(question: str, passages: Sequence[str], count: int, dtype: ascus.dtype.Type) -> list[int]:
    """Those whose mean vectors point most nearly where the question's does."""
    network, (_, tokens, _) = bert.Bert(RETRIEVER).to_float(dtype), encoded(RETRIEVER, [question, *passages])
    parts = tqdm(tokens.split(BATCH_SIZE), "Indexing", unit="batch")
    sums = ops.cat([(network(part).float() * (part != 0)[..., None]).sum(1) for part in parts])
    return list(ops.topk(ops.cosine_similarity(sums[1:], sums[:1]), min(count, len(passages)))[1].tolist())


def rank(question: str, passages: Sequence[str], dtype: ascus.dtype.Type) -> list[float]:
    _, tokens, types = encoded(RANKER, [(question, passage) for passage in passages])
    return list(
        bert.Classifier(bert.Bert(RANKER), 1, is_published=True).to_float(dtype)(tokens, types)[:, 0].tolist()
    )


def read(question: str, passage: str, dtype: ascus.dtype.Type) -> str:
    """The span of the passage with the likeliest start and end."""
    (encoding,), tokens, types = encoded(READER, [(question, passage)])
    network = bert.Bert(READER).to_float(dtype)
    starts, ends = network.head(nn.Dense(network.width, 2), "qa_outputs")(network(tokens).float())[0].T
    places = ops.arange(LENGTH)
    is_text = (types[0] == 1) & (places < min(len(encoding.ids), LENGTH) - 1)
    reach = places - places[:, None]
    is_span = is_text & is_text[:, None] & (reach >= 0) & (reach < LONGEST_ANSWER)
    if not is_span.any():
        raise ValueError("the question is too long")
    first, last = divmod(int(ops.where(is_span, starts[:, None] + ends, -1e9).flatten().argmax()), LENGTH)
    return passage[encoding.offsets[first][0] : encoding.offsets[last][1]]


def main(options: argparse.Namespace) -> None:
    names, passages = zip(*passages_in(options.data)[: 48 if options.quick else None], strict=True)
    dtype = ascus.float16 if options.half else ascus.float32
    near = retrieve(options.question, passages, 10, dtype)
    ranked = sorted(
        zip(rank(options.question, [passages[i] for i in near], dtype), near, strict=True), reverse=True
    )
    best = ranked[0][1]
    answer = read(options.question, passages[best], dtype)
    print(f"{options.question}\nAnswer: {answer}\nFrom {names[best]}: {passages[best]}")
    with charts.figure(options.output / "answer.png", f"{options.question}\n{answer}") as axes:
        labels = [f"{names[i]}: {textwrap.shorten(passages[i], 40)}" for _, i in ranked]
        charts.draw_bars(axes, labels, [score for score, _ in ranked], "the ranker's score")


if __name__ == "__main__":
    parser = running.command_line(__doc__)
    parser.add_argument(
        "question",
        nargs="?",
        default="Which signal warns a job that its machine will be taken away?",
        help="in English",
    )
    parser.add_argument(
        "--data",
        type=Path,
        default=Path(__file__).parent.parent / "docs",
        help="a folder of .md or .txt files",
    )
    parser.add_argument("--half", action="store_true", help="compute in Float16")
    running.run(main, parser)
