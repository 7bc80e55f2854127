"""Linear, Embedding and the layers that have no weights and no windows."""

from __future__ import annotations

from ascus import _arguments
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.initializer import Init, Normal
from ascus.mint.nn import functional as F
from ascus.nn._cell import Cell
from ascus.nn._weights import make_parameter, or_uniform


class Linear(Cell):
    """`x @ weight.T + bias` over the last axis."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        weight_init: Init | None = None,
        bias_init: Init | None = None,
        dtype: dtypes.Type | None = None,
    ) -> None:
        super().__init__()
        self.in_features = inputs = _arguments.integer("Linear", "in_features", in_features, at_least=1)
        self.out_features = outputs = _arguments.integer("Linear", "out_features", out_features, at_least=1)
        self.has_bias = _arguments.flag("Linear", "bias", bias)
        dtype = dtype or dtypes.float32
        self.weight = make_parameter("weight", or_uniform(weight_init, inputs), (outputs, inputs), dtype)
        self.bias = make_parameter("bias", or_uniform(bias_init, inputs), (outputs,), dtype) if bias else None

    def construct(self, x: Tensor) -> Tensor:
        return F.linear(x, *self._cast((self.weight, self.bias)))

    def extend_repr(self) -> str:
        text = f"input_features={self.in_features}, output_features={self.out_features}"
        return f"{text}, has_bias=True" if self.has_bias else text


class Embedding(Cell):
    """Looks up rows of `weight`, which starts standard normal. The row `padding_idx` is zero, and stays so.

    Rows that are looked up are first shortened to `max_norm`, in `weight` itself.
    """

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
        _weight: Tensor | None = None,
        _freeze: bool = False,
        dtype: dtypes.Type | None = None,
    ) -> None:
        super().__init__()
        self.num_embeddings = rows = _arguments.integer(
            "Embedding", "num_embeddings", num_embeddings, at_least=1
        )
        self.embedding_dim = _arguments.integer("Embedding", "embedding_dim", embedding_dim, at_least=1)
        self.sparse = _arguments.one_of("Embedding", "sparse", sparse, False)
        self.max_norm, self.norm_type, self.scale_grad_by_freq = max_norm, norm_type, scale_grad_by_freq
        self.dtype = dtype or dtypes.float32
        init = Normal(1.0) if _weight is None else _weight
        self.weight = make_parameter("weight", init, (rows, embedding_dim), self.dtype, not _freeze)
        if padding_idx is not None:
            _arguments.number("Embedding", "padding_idx", padding_idx, f"[{-rows}, {rows})")
            padding_idx = _arguments.integer("Embedding", "padding_idx", padding_idx) % rows
            if _weight is None:
                self.weight[padding_idx] = 0
        self.padding_idx = padding_idx

    def construct(self, input: Tensor) -> Tensor:
        how = self.padding_idx, self.max_norm, self.norm_type, self.scale_grad_by_freq
        return self._cast(F.embedding(input, self.weight, *how))

    def extend_repr(self) -> str:
        return self._show_settings(
            "num_embeddings",
            "embedding_dim",
            "padding_idx",
            "max_norm",
            "norm_type",
            "scale_grad_by_freq",
            "dtype",
        )


class Dropout(Cell):
    """In training, zeroes elements with probability `p`, and scales up the rest."""

    def __init__(self, p: float = 0.5, inplace: bool = False) -> None:
        super().__init__()
        self.p = _arguments.number(self.cls_name, "p", p, "[0, 1]")
        self.inplace = _arguments.flag(self.cls_name, "inplace", inplace)

    def construct(self, input: Tensor) -> Tensor:
        return F.dropout(input, self.p, self.training, self.inplace)


class Dropout2d(Cell):
    """`Dropout` of whole channels."""

    def __init__(self, p: float = 0.5, inplace: bool = False) -> None:
        super().__init__()
        self.p = _arguments.number(self.cls_name, "p", p, "[0, 1]")
        self.inplace = _arguments.flag(self.cls_name, "inplace", inplace)

    def construct(self, input: Tensor) -> Tensor:
        return F.dropout2d(input, self.p, self.training, self.inplace)


class Flatten(Cell):
    """Merges the axes from `start_dim` to `end_dim`."""

    def __init__(self, start_dim: int = 1, end_dim: int = -1) -> None:
        super().__init__()
        self.start_dim = _arguments.integer(self.cls_name, "start_dim", start_dim)
        self.end_dim = _arguments.integer(self.cls_name, "end_dim", end_dim)

    def construct(self, input: Tensor) -> Tensor:
        return F.flatten(input, self.start_dim, self.end_dim)
