"""Layers that measure, in their backward pass, the two Kronecker factors of their Fisher matrix."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, cast

from ascus import _arguments, _callbacks, _core, ops
from ascus import dtype as dtypes
from ascus._compile._flow import run_if
from ascus._parameter import Parameter
from ascus._tensor import Tensor
from ascus.initializer import Init
from ascus.nn._basic import Dense, Embedding
from ascus.nn._cell import Cell
from ascus.nn._conv import Conv2d
from ascus.nn._lookup import EmbeddingLookup
from ascus.ops._adapt import Ints
from ascus.ops._convolution import _convolve


def _rows(x: Tensor) -> Tensor:
    return _core.cast(x, dtypes.float32).reshape(-1, x.shape[-1])


def _mean_outer_product(x: Tensor) -> Tensor:
    rows = _rows(x)
    return rows.T @ rows / rows.shape[0]


class Measured(Cell):
    """Keeps `matrix_a`, the mean outer product of inputs, and `matrix_g`, the summed one of gradients."""

    #: The optimizer's count of steps, and how many of them pass between measurements.
    _clock: tuple[Parameter, int] | None = None

    def _weight(self) -> Parameter:
        weight: Parameter = vars(self)["weight"]
        return weight

    def _factor_starts(self) -> tuple[Tensor, Tensor]:
        outputs, *inputs = self._weight().shape
        return ops.eye(math.prod(inputs)), ops.eye(outputs)

    def _add_factors(self) -> None:
        path = self._weight().name.rpartition(".")
        a, g = self._factor_starts()
        self.matrix_a = Parameter(a, f"{path[0]}{path[1]}matrix_a", requires_grad=False)
        self.matrix_g = Parameter(g, f"{path[0]}{path[1]}matrix_g", requires_grad=False)

    def _input_factor(self, x: Tensor) -> Tensor:
        return _mean_outer_product(x)

    def _by_position(self, gradient: Tensor) -> Tensor:
        """`gradient`, with its channels last."""
        return gradient

    def _watched(self, x: Tensor, y: Tensor) -> Tensor:
        """`y`, the layer's output for `x`, whose gradient will set the factors."""
        if not _callbacks.is_recording():
            return y
        return _callbacks.with_gradient([y, x], [y], self._measure)[0]

    def _measure(self, operands: Sequence[Tensor], results: Any, gradients: Sequence[Tensor]) -> list[Any]:
        def measure() -> None:
            rows = _rows(self._by_position(_core.stop_gradient(gradients[0])))
            self.matrix_a._write(self._input_factor(_core.stop_gradient(operands[1])))
            self.matrix_g._write(rows.T @ rows)

        run_if(self._clock is None or self._clock[0] % self._clock[1] == 0, measure)
        return [gradients[0], None]

    def _precondition(self, gradient: Tensor, a_inverse: Tensor, g_inverse: Tensor) -> Tensor:
        return (g_inverse @ gradient.reshape(gradient.shape[0], -1) @ a_inverse).reshape(gradient.shape)


class DenseThor(Dense, Measured):
    """A `Dense` that measures its curvature for `thor`."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        weight_init: Init = "normal",
        bias_init: Init = "zeros",
        has_bias: bool = True,
        activation: Any = None,
    ) -> None:
        super().__init__(in_channels, out_channels, weight_init, bias_init, has_bias, activation)
        self._add_factors()

    def construct(self, x: Tensor) -> Tensor:
        y = self._watched(x, _core.dense(x, self._cast(self.weight), self._cast(self.bias)))
        return y if self.activation is None else self.activation(y)


class Conv2dThor(Conv2d, Measured):
    """A `Conv2d` of one group that measures its curvature for `thor`."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Ints,
        stride: Ints = 1,
        pad_mode: str = "same",
        padding: Ints = 0,
        dilation: Ints = 1,
        group: int = 1,
        has_bias: bool = False,
        weight_init: Init = "normal",
        bias_init: Init = "zeros",
    ) -> None:
        _arguments.one_of("Conv2dThor", "group", group, 1)
        window = kernel_size, stride, pad_mode, padding, dilation
        super().__init__(in_channels, out_channels, *window, group, has_bias, weight_init, bias_init)
        self._add_factors()

    def construct(self, x: Tensor) -> Tensor:
        # Halves may meet float32 weights here, since the factors need those in float32.
        wide = _core.cast(x, self._compute_dtype or self.weight.dtype) if x.is_floating_point() else x
        return self._watched(x, _core.cast(super().construct(wide), x.dtype))

    def _input_factor(self, x: Tensor) -> Tensor:
        # Kernels that each pick one tap give the patches, padded just as the layer pads.
        picks = ops.eye(math.prod(self.kernel_size)).reshape(-1, 1, *self.kernel_size)
        kernels = ops.tile(picks, (self.in_channels, 1, 1, 1))
        window = self.stride, self.pad_mode, self.padding, self.dilation
        patches = _convolve(self.cls_name, 2, x.float(), kernels, None, *window, self.in_channels)
        return _mean_outer_product(self._by_position(patches))

    def _by_position(self, gradient: Tensor) -> Tensor:
        return gradient.permute(0, 2, 3, 1)


class _MeasuredTable(Measured):
    """A table of embeddings. Its `matrix_a` is each id's frequency."""

    embedding_table: Parameter
    vocab_size: int
    embedding_size: int

    def _weight(self) -> Parameter:
        return self.embedding_table

    def _factor_starts(self) -> tuple[Tensor, Tensor]:
        return ops.ones(self.vocab_size), ops.eye(self.embedding_size)

    def _input_factor(self, x: Tensor) -> Tensor:
        ids = x.reshape(-1)
        is_known = (ids >= 0) & (ids < self.vocab_size)
        shares, zeros = is_known.float() / ids.shape[0], ops.zeros(self.vocab_size)
        return _core.scatter(zeros, _core.where(is_known, ids, 0), shares, _core.ScatterMode.Add, 0)

    def _precondition(self, gradient: Tensor, a_inverse: Tensor, g_inverse: Tensor) -> Tensor:
        return a_inverse[:, None] * gradient @ g_inverse


class EmbeddingThor(Embedding, _MeasuredTable):
    """An `Embedding` that measures its curvature for `thor`."""

    def __init__(
        self,
        vocab_size: int,
        embedding_size: int,
        use_one_hot: bool = False,
        embedding_table: Init = "normal",
        dtype: dtypes.Type = dtypes.float32,
        padding_idx: int | None = None,
    ) -> None:
        super().__init__(vocab_size, embedding_size, use_one_hot, embedding_table, dtype, padding_idx)
        self._add_factors()

    def construct(self, ids: Tensor) -> Tensor:
        return self._watched(ids, super().construct(ids))


class EmbeddingLookupThor(EmbeddingLookup, _MeasuredTable):
    """An `EmbeddingLookup` that measures its curvature for `thor`."""

    def __init__(
        self,
        vocab_size: int,
        embedding_size: int,
        param_init: Init = "normal",
        target: str = "CPU",
        slice_mode: str = "batch_slice",
        manual_shapes: tuple[int, ...] | None = None,
        max_norm: float | None = None,
        sparse: bool = True,
    ) -> None:
        super().__init__(
            vocab_size, embedding_size, param_init, target, slice_mode, manual_shapes, max_norm, sparse
        )
        self._add_factors()

    def construct(self, indices: Tensor) -> Tensor:
        return self._watched(indices, super().construct(indices))


_MEASURED: dict[type[Cell], type[Measured]] = {
    Dense: DenseThor,
    Conv2d: Conv2dThor,
    Embedding: EmbeddingThor,
    EmbeddingLookup: EmbeddingLookupThor,
}


def measure_layers(net: Cell) -> list[Measured]:
    """Turns each layer of `net` that can measure its curvature into one that does, and lists them all."""
    for _, cell in list(net.cells_and_names()):
        kind, layer = _MEASURED.get(type(cell)), cast(Measured, cell)
        if kind is not None and getattr(cell, "group", 1) == 1 and kind._weight(layer).requires_grad:
            # In place, so that every reference to the layer, its hooks and its flags stay good.
            layer.__class__ = kind
            layer._add_factors()
    return [c for _, c in net.cells_and_names() if isinstance(c, Measured) and c._weight().requires_grad]
