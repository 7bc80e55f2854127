"""Dense, Embedding and the layers that have no weights and no windows."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._parameter import Parameter
from ascus._tensor import Tensor
from ascus.initializer import Init
from ascus.nn._activations import get_activation
from ascus.nn._cell import Cell
from ascus.nn._weights import make_parameter, or_uniform
from ascus.ops._adapt import checked_tensor


class Dense(Cell):
    """`activation(x @ weight.T + bias)` over the last axis. `activation` is a name or a callable."""

    # Subclasses written for MindSpore expect these of their base.
    reshape = ops.Reshape()
    shape_op = ops.Shape()
    _OPERANDS: ClassVar = {"matmul": ("input", "weight"), "bias_add": ("output", "bias")}

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        weight_init: Init | None = None,
        bias_init: Init | None = None,
        has_bias: bool = True,
        activation: str | Callable[[Tensor], Tensor] | None = None,
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__()
        self.in_channels = inputs = _arguments.integer("Dense", "in_channels", in_channels, at_least=1)
        self.out_channels = outputs = _arguments.integer("Dense", "out_channels", out_channels, at_least=1)
        self.has_bias = _arguments.flag("Dense", "has_bias", has_bias)
        self.weight = make_parameter("weight", or_uniform(weight_init, inputs), (outputs, inputs), dtype)
        self.bias = (
            make_parameter("bias", or_uniform(bias_init, inputs), (outputs,), dtype) if has_bias else None
        )
        if not (activation is None or isinstance(activation, str) or callable(activation)):
            raise TypeError(f"Dense: activation must be a name or a callable, but got {activation!r}")
        self.activation = get_activation(activation) if isinstance(activation, str) else activation
        self.activation_flag = activation is not None

    def construct(self, x: Tensor) -> Tensor:
        y = _core.dense(x, self._cast(self.weight), self._cast(self.bias))
        return y if self.activation is None else self.activation(y)

    @cached_property
    def matmul(self) -> ops.MatMul:
        """The product as an operator, to call or to shard."""
        return ops.MatMul(transpose_b=True)

    @cached_property
    def bias_add(self) -> ops.BiasAdd:
        """The addition of the bias as an operator, to call or to shard."""
        return ops.BiasAdd()

    def _fitted(self, wish: Any, x: Tensor) -> tuple[Any] | None:
        # The operators see all the rows as one matrix.
        is_for_matrix = isinstance(wish, tuple) and len(wish) == 2 and x.ndim > 2
        return super()._fitted((wish[0], *[1] * (x.ndim - 2), wish[1]) if is_for_matrix else wish, x)

    def extend_repr(self) -> str:
        text = f"input_channels={self.in_channels}, output_channels={self.out_channels}"
        if self.has_bias:
            text += ", has_bias=True"
        return text if self.activation is None else f"{text}, activation={self.activation}"


class Embedding(Cell):
    """Looks up a row of `embedding_table` for each id. The row `padding_idx` starts as zeros, but learns.

    With `use_one_hot` the lookup is a matrix product, and an id out of range gives zeros, not an error.
    """

    _OPERANDS: ClassVar = {"gather": ("embedding_table", "input")}

    def __init__(
        self,
        vocab_size: int,
        embedding_size: int,
        use_one_hot: bool = False,
        embedding_table: Init = "normal",
        dtype: dtypes.Type = dtypes.float32,
        padding_idx: int | None = None,
    ) -> None:
        super().__init__()
        self.vocab_size = _arguments.integer("Embedding", "vocab_size", vocab_size, at_least=1)
        self.embedding_size = _arguments.integer("Embedding", "embedding_size", embedding_size, at_least=1)
        self.use_one_hot = _arguments.flag("Embedding", "use_one_hot", use_one_hot)
        self.dtype, self.padding_idx = dtype, padding_idx
        shape = self.vocab_size, self.embedding_size
        self.embedding_table: Parameter = make_parameter("embedding_table", embedding_table, shape, dtype)
        if padding_idx is not None:
            row = _arguments.integer("Embedding", "padding_idx", padding_idx)
            _arguments.number("Embedding", "padding_idx", row, f"[0, {vocab_size})")
            self.embedding_table[row] = 0

    def construct(self, ids: Tensor) -> Tensor:
        if self.use_one_hot:
            table = self._cast(self.embedding_table)
            return _core.matmul(_core.cast(_core.one_hot(ids, len(table)), table.dtype), table)
        return self._cast(_core.gather(self.embedding_table, ids, 0, 0))

    @cached_property
    def gather(self) -> ops.Gather:
        """The lookup as an operator, to call or to shard."""
        return ops.Gather()

    def _fitted(self, wish: Any, x: Tensor) -> tuple[Any] | None:
        # The operator sees all the ids as one vector.
        is_for_vector = isinstance(wish, tuple) and len(wish) == 1
        return super()._fitted((*wish, *[1] * (x.ndim - 1)) if is_for_vector else wish, x)

    def extend_repr(self) -> str:
        return self._show_settings(
            "vocab_size", "embedding_size", "use_one_hot", "embedding_table", "dtype", "padding_idx"
        )


class Dropout(Cell):
    """In training, zeroes elements at random and scales up the rest, so that the mean stays.

    The first argument is the probability of *keeping* an element. `p`, that of dropping it, overrides it.
    """

    def __init__(
        self, keep_prob: float = 0.5, p: float | None = None, dtype: dtypes.Type = dtypes.float32
    ) -> None:
        super().__init__()
        if p is None:
            # An int is refused: Dropout(1) reads as "drop all" to those who know other frameworks.
            _arguments.of_type("Dropout", "keep_prob", keep_prob, float)
            _arguments.number("Dropout", "keep_prob", keep_prob, "(0, 1]")
        else:
            _arguments.number("Dropout", "p", p, "[0, 1)")
        self.keep_prob, self.p = keep_prob, p

    def construct(self, x: Tensor) -> Tensor:
        rate = 1 - self.keep_prob if self.p is None else self.p
        return ops.dropout(x, rate) if self.training and rate else x

    def extend_repr(self) -> str:
        return self._show_settings("keep_prob" if self.p is None else "p")


class Flatten(Cell):
    """Merges the axes from `start_dim` to `end_dim`; by default all but the batch axis."""

    def __init__(self, start_dim: int = 1, end_dim: int = -1) -> None:
        super().__init__()
        self.start_dim = _arguments.integer("Flatten", "start_dim", start_dim)
        self.end_dim = _arguments.integer("Flatten", "end_dim", end_dim)

    def construct(self, x: Tensor) -> Tensor:
        return ops.flatten(x, start_dim=self.start_dim, end_dim=self.end_dim)


class Identity(Cell):
    """Returns its input. It accepts any constructor arguments, so that it can stand in for any layer."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()

    def construct(self, input: Any) -> Any:
        return input


class _ChannelDropout(Cell):
    def __init__(self, p: float = 0.5) -> None:
        super().__init__()
        self.p = _arguments.number(self.cls_name, "p", p, "[0, 1]")

    def extend_repr(self) -> str:
        return self._show_settings("p")


class Dropout1d(_ChannelDropout):
    """In training, zeroes whole 1-D channels with probability `p`, and scales up the rest."""

    def construct(self, x: Tensor) -> Tensor:
        return ops.dropout1d(x, self.p, self.training)


class Dropout2d(_ChannelDropout):
    """In training, zeroes whole 2-D channels with probability `p`, and scales up the rest."""

    def construct(self, x: Tensor) -> Tensor:
        return ops.dropout2d(x, self.p, self.training)


class Dropout3d(_ChannelDropout):
    """In training, zeroes whole 3-D channels with probability `p`, and scales up the rest."""

    def construct(self, x: Tensor) -> Tensor:
        return ops.dropout3d(x, self.p, self.training)


class Unflatten(Cell):
    """Splits `axis` into axes of `unflattened_size`."""

    def __init__(self, axis: int, unflattened_size: tuple[int, ...] | list[int]) -> None:
        super().__init__()
        self.axis = _arguments.integer(self.cls_name, "axis", axis)
        self.unflattened_size = unflattened_size
        _arguments.of_type("Unflatten", "unflattened_size", unflattened_size, tuple, list)

    def construct(self, input_x: Tensor) -> Tensor:
        shape = checked_tensor("Unflatten", input_x).shape
        _arguments.number("Unflatten", "axis", self.axis, f"[{-len(shape)}, {len(shape)})")
        axis = self.axis % len(shape)
        return input_x.reshape(*shape[:axis], *self.unflattened_size, *shape[axis + 1 :])


class BiDense(Cell):
    """`input1 @ weight[k] @ input2 + bias[k]` for each output channel `k`."""

    def __init__(
        self,
        in1_channels: int,
        in2_channels: int,
        out_channels: int,
        weight_init: Init | None = None,
        bias_init: Init | None = None,
        has_bias: bool = True,
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__()
        self.in1_channels = _arguments.integer("BiDense", "in1_channels", in1_channels, at_least=1)
        self.in2_channels = _arguments.integer("BiDense", "in2_channels", in2_channels, at_least=1)
        self.out_channels = _arguments.integer("BiDense", "out_channels", out_channels, at_least=1)
        self.has_bias = _arguments.flag("BiDense", "has_bias", has_bias)
        shape = out_channels, in1_channels, in2_channels
        self.weight = make_parameter("weight", or_uniform(weight_init, in1_channels), shape, dtype)
        self.bias = (
            make_parameter("bias", or_uniform(bias_init, in1_channels), shape[:1], dtype)
            if has_bias
            else None
        )

    def construct(self, input1: Tensor, input2: Tensor) -> Tensor:
        return ops.bidense(input1, input2, *self._cast((self.weight, self.bias)))

    def extend_repr(self) -> str:
        text = f"{self._show_settings('in1_channels', 'in2_channels')}, output_channels={self.out_channels}"
        return f"{text}, has_bias=True" if self.has_bias else text
