"""BERT (Devlin et al., 2019), which also takes the weights of DistilBERT and MiniLM."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from tokenizers import Encoding

from ascus import Parameter, Tensor, nn, ops
from common import hub

_RENAMINGS = {
    r"^(distil)?bert\.": "",
    r"^(encoder|transformer)\.layer\.": "layers.",
    r"^embeddings\.(word|position|token_type)_embeddings\.weight": r"\1s.embedding_table",
    r"^embeddings\.LayerNorm": "norm",
    r"attention\.(self\.query|q_lin)": "query",
    r"attention\.(self\.key|k_lin)": "key",
    r"attention\.(self\.value|v_lin)": "value",
    r"attention\.(output\.dense|out_lin)": "mix",
    r"attention\.output\.LayerNorm|sa_layer_norm": "mix_norm",
    r"intermediate\.dense|ffn\.lin1": "up",
    r"output\.dense|ffn\.lin2": "down",
    r"output\.LayerNorm|output_layer_norm": "down_norm",
    r"^cls\.predictions\.(transform\.)?": "guess.",
    r"LayerNorm": "norm",
    r"norm\.weight": "norm.gamma",
    r"norm\.bias": "norm.beta",
}
_EPSILON = 1e-12


class Layer(nn.Cell):
    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.mix = (nn.Dense(width, width) for _ in range(4))
        self.up, self.down = nn.Dense(width, 4 * width), nn.Dense(4 * width, width)
        self.mix_norm, self.down_norm = (nn.LayerNorm((width,), epsilon=_EPSILON) for _ in range(2))
        self.dropout = nn.Dropout(p=dropout)

    def construct(self, x: Tensor, mask: Tensor) -> Tensor:
        query, key, value = (
            layer(x).reshape(*x.shape[:2], self.heads, -1).swapaxes(1, 2)
            for layer in (self.query, self.key, self.value)
        )
        scores = query @ key.swapaxes(-1, -2) * query.shape[-1] ** -0.5 + mask
        mixed = (self.dropout(ops.softmax(scores, -1)) @ value).swapaxes(1, 2).reshape(x.shape)
        x = self.mix_norm(x + self.dropout(self.mix(mixed)))
        return self.down_norm(x + self.dropout(self.down(ops.gelu(self.up(x)))))


class Bert(nn.Cell):
    """From tokens to a vector for each."""

    def __init__(self, model: str, dropout: float = 0.1) -> None:
        super().__init__()
        config = hub.config_of(model)
        self.width = config.get("hidden_size") or config["dim"]
        self.longest, self.padding = config["max_position_embeddings"], config["pad_token_id"]
        self.words, self.positions = (
            nn.Embedding(size, self.width) for size in (config["vocab_size"], self.longest)
        )
        self.token_types = nn.Embedding(2, self.width) if "type_vocab_size" in config else None
        self.norm, self.dropout = nn.LayerNorm((self.width,), epsilon=_EPSILON), nn.Dropout(p=dropout)
        heads, depth = (
            config.get("num_attention_heads") or config["n_heads"],
            config.get("num_hidden_layers") or config["n_layers"],
        )
        self.layers = nn.CellList([Layer(self.width, heads, dropout) for _ in range(depth)])
        hub.fill(self, weights := hub.weights_of(model, _RENAMINGS))
        self._heads = {
            name: x.asnumpy()
            for name, x in weights.items()
            if name.startswith(("guess", "pooler", "classifier", "qa_"))
        }

    def head(self, cell: nn.Cell, name: str) -> Any:
        """Fills `cell` with the published weights under that name, and returns it."""
        prefix = f"{name}."
        hub.fill(
            cell,
            {
                key.removeprefix(prefix): Parameter(x)
                for key, x in self._heads.items()
                if key.startswith(prefix)
            },
        )
        return cell

    def construct(self, tokens: Tensor, types: Tensor | None = None) -> Tensor:
        return self.encode(
            tokens, ops.arange(tokens.shape[1]), types, (tokens == self.padding)[:, None, None]
        )

    def encode(self, tokens: Tensor, places: Tensor, types: Tensor | None, is_hidden: Tensor) -> Tensor:
        """`is_hidden` says, for each token, which of the tokens it cannot see."""
        x = self.words(tokens) + self.positions(places)
        if self.token_types is not None:
            x += self.token_types(ops.zeros_like(tokens) if types is None else types)
        x = self.dropout(self.norm(x))
        mask = is_hidden.astype(x.dtype) * -1e4
        for layer in self.layers:
            x = layer(x, mask)
        return x


class _Guess(nn.Cell):
    def __init__(self, width: int, words: int) -> None:
        super().__init__()
        self.dense, self.norm = nn.Dense(width, width), nn.LayerNorm((width,), epsilon=_EPSILON)
        self.bias = Parameter(ops.zeros(words))


class WordGuesser(nn.Cell):
    """BERT with the head that it was trained with, which scores every word at every position."""

    def __init__(self, bert: Bert) -> None:
        super().__init__()
        self.bert, self.guess = bert, bert.head(_Guess(bert.width, bert.words.vocab_size), "guess")

    def construct(self, tokens: Tensor) -> Tensor:
        x = self.guess.norm(ops.gelu(self.guess.dense(self.bert(tokens))))
        return ops.dense(x, self.bert.words.embedding_table, self.guess.bias)


class Classifier(nn.Cell):
    """BERT with a score for each class. A model that has published such a head keeps it."""

    def __init__(self, bert: Bert, classes: int, is_published: bool = False) -> None:
        super().__init__()
        self.bert, self.pooler = bert, bert.head(nn.Dense(bert.width, bert.width), "pooler.dense")
        self.scores = nn.Dense(bert.width, classes)
        if is_published:
            bert.head(self.scores, "classifier")

    def construct(self, tokens: Tensor, types: Tensor | None = None) -> Tensor:
        return self.scores(self.bert.dropout(ops.tanh(self.pooler(self.bert(tokens, types)[:, 0]))))


def padded(encodings: Sequence[Encoding], length: int, field: str = "ids") -> np.ndarray:
    """A row for each. One that is too long loses its end, but for the last token."""
    rows = np.zeros((len(encodings), length), np.int32)
    for row, encoding in zip(rows, encodings, strict=True):
        values = getattr(encoding, field)
        row[: len(values)] = values if len(values) <= length else [*values[: length - 1], values[-1]]
    return rows
