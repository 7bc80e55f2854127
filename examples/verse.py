"""Hides from BERT the words to come, fine-tunes it on verse, and has it write some."""

import argparse
import math
import re
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

import ascus
from ascus import Tensor, nn, ops
from ascus.dataset import NumpySlicesDataset
from ascus.train import Model
from common import bert, charts, hub, running

BATCH_SIZE, LENGTH, LINE_END = 8, 48, "/"


def poems(path: Path) -> list[str]:
    """From a file of `fortune`'s, less each entry's title, author and colours."""
    entries = re.split(r"(?m)^%\s*$", path.read_text("utf-8-sig", "replace"))
    kept = [
        [line.strip() for line in entry.splitlines() if not re.match(r"\s*(--|\x1b|$)", line)]
        for entry in entries
    ]
    return [f" {LINE_END} ".join(lines) for lines in kept if len(lines) > 1]


def passages(tokenizer: Tokenizer, verses: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Runs of the verses' tokens, and the same one token on."""
    stream = np.concatenate([encoding.ids for encoding in tokenizer.encode_batch(verses)], dtype=np.int32)
    end = (len(stream) - 1) // LENGTH * LENGTH
    return stream[:end].reshape(-1, LENGTH), stream[1 : end + 1].reshape(-1, LENGTH)


class CausalBert(bert.Bert):
    """Gives a vector for the token after each, from the tokens so far.

    BERT has learnt only to say what a [MASK] hides, so each token is followed by one that no other sees.
    """

    def __init__(self, model: str, mask_token: int) -> None:
        super().__init__(model)
        self.mask_token = mask_token

    def construct(self, tokens: Tensor, types: Tensor | None = None) -> Tensor:
        length = tokens.shape[1]
        places = ops.arange(length)
        is_later, is_other = places > places[:, None], places != places[:, None]
        is_hidden = ops.cat([ops.cat([is_later, masks], 1) for masks in (ops.ones_like(is_other), is_other)])
        both = ops.cat([tokens, ops.full_like(tokens, self.mask_token)], 1)
        return self.encode(both, ops.cat([places, places + 1]), None, is_hidden)[:, length:]


class NextWordLoss(nn.Cell):
    def construct(self, logits: Tensor, following: Tensor) -> Tensor:
        return ops.cross_entropy(logits.flatten(end_dim=1), following.flatten())


def compose(network: nn.Cell, tokenizer: Tokenizer, start: str, length: int) -> str:
    """Each word is drawn from the twenty likeliest."""
    tokens, end = tokenizer.encode(start).ids[:-1], tokenizer.token_to_id("[SEP]")
    while len(tokens) < length and tokens[-1] != end:
        logits = network(Tensor([tokens + [0] * (LENGTH - len(tokens))], ascus.int32))[0, len(tokens) - 1]
        best, choices = ops.topk(logits, 20)
        tokens.append(int(choices[ops.multinomial(ops.softmax(best), 1)]))
    return "\n".join(line.strip() for line in tokenizer.decode(tokens).split(LINE_END))


def main(options: argparse.Namespace) -> None:
    tokenizer, verses = hub.tokenizer_of(options.model), poems(options.data)
    steps, held = (10, 1) if options.quick else (options.steps, 6)
    if len(verses) < 50:
        raise ValueError(f"{options.data} must have 50 verses or more, with a line of % after each")
    test = NumpySlicesDataset(passages(tokenizer, verses[::10]), shuffle=False).batch(BATCH_SIZE).take(held)
    others = [verse for position, verse in enumerate(verses) if position % 10]
    training = NumpySlicesDataset(passages(tokenizer, others)).repeat().batch(BATCH_SIZE).take(steps)

    network = bert.WordGuesser(CausalBert(options.model, tokenizer.encode("[MASK]").ids[1]))
    optimizer = nn.Adam(network.trainable_params(), running.one_cycle(1e-4, steps))
    model = Model(network, NextWordLoss(), optimizer, {"loss"})
    before = model.eval(test)["loss"]
    losses = running.train(model, 1, training)
    after = model.eval(test)["loss"]
    print(f"Perplexity of other verses: {math.exp(before):,.0f} before, {math.exp(after):,.0f} after")
    print(compose(network, tokenizer, options.start, 10 if options.quick else LENGTH))
    ascus.export(
        network, ops.zeros((1, LENGTH), ascus.int32), file_name=options.output / "verse", file_format="MINDIR"
    )
    charts.plot_losses(options.output / "verse.png", "Teaching BERT to go on with a verse", losses)


if __name__ == "__main__":
    parser = running.command_line(__doc__)
    parser.add_argument(
        "--data",
        type=Path,
        default="/usr/share/games/fortunes/songs-poems",
        help="verses, with a line of %% between",
    )
    parser.add_argument(
        "--model", default="google-bert/bert-base-uncased", help="on Hugging Face, or a folder"
    )
    parser.add_argument(
        "--steps", type=running.count, default=40, help=f"of {BATCH_SIZE * LENGTH} tokens each"
    )
    parser.add_argument("--start", default="the moon", help="the first words")
    running.run(main, parser)
