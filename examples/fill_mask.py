"""Has BERT guess the words that [MASK] hides."""

import argparse

from ascus import Tensor, ops
from common import bert, charts, hub, running


def main(options: argparse.Namespace) -> None:
    tokenizer = hub.tokenizer_of(options.model)
    tokens, network = tokenizer.encode(options.text).ids, bert.WordGuesser(bert.Bert(options.model))
    gaps = [position for position, token in enumerate(tokens) if token == tokenizer.token_to_id("[MASK]")]
    if not gaps or len(tokens) > network.bert.longest:
        raise ValueError(f"the text needs a [MASK], and at most {network.bert.longest} tokens")
    chances = ops.softmax(network(Tensor([tokens]))[0, gaps], -1)

    with charts.figure(options.output / "fill_mask.png", options.text, len(gaps)) as charted:
        for axes, row in zip(charted if len(gaps) > 1 else [charted], chances, strict=True):
            best, guesses = (each.tolist() for each in ops.topk(row, 5))
            words = [str(tokenizer.id_to_token(guess)) for guess in guesses]
            print(", ".join(f"{word} {chance:.1%}" for word, chance in zip(words, best, strict=True)))
            charts.draw_bars(axes, words, best, "probability")


if __name__ == "__main__":
    parser = running.command_line(__doc__)
    parser.add_argument(
        "text", nargs="?", default="The capital of Norway is [MASK].", help="with one or more gaps"
    )
    parser.add_argument(
        "--model", default="google-bert/bert-base-uncased", help="on Hugging Face, or a folder"
    )
    running.run(main, parser)
