"""Has GPT-2 (Radford et al., 2019) go on with a text, keeping the keys and values of the tokens so far."""

import argparse
import time
from collections.abc import Iterator, Sequence
from itertools import pairwise

from tqdm import tqdm

from ascus import Parameter, Tensor, nn, ops
from common import charts, hub, running

RENAMINGS = {
    r"^transformer\.": "",
    r"^(wte|wpe)\.weight": r"\1.embedding_table",
    r"(ln_.)\.weight": r"\1.gamma",
    r"(ln_.)\.bias": r"\1.beta",
    r"attn\.c_attn": "qkv",
    r"attn\.c_proj": "mix",
    r"mlp\.c_fc": "up",
    r"mlp\.c_proj": "down",
}


class Block(nn.Cell):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.ln_1, self.ln_2 = (nn.LayerNorm((width,), epsilon=1e-5) for _ in range(2))
        self.qkv, self.mix = nn.Dense(width, 3 * width), nn.Dense(width, width)
        self.up, self.down = nn.Dense(width, 4 * width), nn.Dense(4 * width, width)

    def make_room(self, length: int) -> None:
        shape = self.heads, length, self.mix.in_channels // self.heads
        self.keys, self.values = (Parameter(ops.zeros(shape), requires_grad=False) for _ in range(2))

    def construct(self, x: Tensor, positions: Tensor, mask: Tensor) -> Tensor:
        query, key, value = self.qkv(self.ln_1(x)).reshape(len(x), 3, self.heads, -1).permute(1, 2, 0, 3)
        self.keys[:, positions], self.values[:, positions] = key, value
        scores = query @ self.keys.swapaxes(-1, -2) * query.shape[-1] ** -0.5 + mask
        x = x + self.mix((ops.softmax(scores, -1) @ self.values).swapaxes(0, 1).reshape(x.shape))
        return x + self.down(ops.gelu(self.up(self.ln_2(x)), approximate="tanh"))


class Gpt2(nn.Cell):
    """From a text's next tokens, and their positions below `length`, to the scores of what follows each."""

    def __init__(self, model: str, length: int) -> None:
        super().__init__()
        config = hub.config_of(model)
        if length > config["n_positions"]:
            raise ValueError(f"{model} reads at most {config['n_positions']} tokens, not {length}")
        width, self.length, self.end = config["n_embd"], length, config["eos_token_id"]
        self.wte, self.wpe = (nn.Embedding(config[size], width) for size in ("vocab_size", "n_positions"))
        self.h = nn.CellList(blocks := [Block(width, config["n_head"]) for _ in range(config["n_layer"])])
        self.ln_f = nn.LayerNorm((width,), epsilon=1e-5)
        # The published layers have a row for each input, and Dense has one for each output.
        hub.fill(
            self,
            {
                name: x.T if name.endswith(".weight") else x
                for name, x in hub.weights_of(model, RENAMINGS).items()
            },
        )
        for block in blocks:
            block.make_room(length)

    def construct(self, tokens: Tensor, positions: Tensor) -> Tensor:
        x, mask = (
            self.wte(tokens) + self.wpe(positions),
            (ops.arange(self.length) > positions[:, None]) * -1e9,
        )
        for block in self.h:
            x = block(x, positions, mask)
        return ops.dense(self.ln_f(x), self.wte.embedding_table)


def generate(network: Gpt2, prompt: Sequence[int], temperature: float = 0) -> Iterator[int]:
    """Tokens, until the network's room is full. At a temperature of 0, always the likeliest."""
    tokens = list(prompt)
    for end in range(len(prompt), network.length):
        logits = network(Tensor(tokens), Tensor(list(range(end - len(tokens), end))))[-1]
        tokens = [
            int(ops.multinomial(ops.softmax(logits / temperature), 1) if temperature else logits.argmax())
        ]
        yield tokens[0]


def main(options: argparse.Namespace) -> None:
    tokenizer, count = hub.tokenizer_of(options.model), 8 if options.quick else options.tokens
    if not (tokens := tokenizer.encode(options.prompt).ids):
        raise ValueError("the prompt is empty")
    network, times = Gpt2(options.model, len(tokens) + count), [time.perf_counter()]
    for token in tqdm(generate(network, list(tokens), options.temperature), "Writing", count, unit="token"):
        times.append(time.perf_counter())
        if token == network.end:
            break
        tokens.append(token)
    print(tokenizer.decode(tokens))
    with charts.figure(
        options.output / "gpt2.png", "With a cache, a token costs as much as the one before"
    ) as axes:
        axes.plot([1e3 * (b - a) for a, b in pairwise(times)], color="navy")
        axes.set(xlabel="token (the first ones include compiling)", ylabel="ms", yscale="log")


if __name__ == "__main__":
    parser = running.command_line(__doc__)
    parser.add_argument(
        "prompt", nargs="?", default="The best way to learn a new language is", help="the start"
    )
    parser.add_argument("--model", default="openai-community/gpt2", help="on Hugging Face, or a folder")
    parser.add_argument("--tokens", type=running.count, default=64, help="how many to add")
    parser.add_argument(
        "--temperature", type=float, default=0, help="0 for the likeliest token, about 0.8 for variety"
    )
    running.run(main, parser)
