"""Operator classes that MindSpore keeps in `ops.operations` alone, and that respell other operators."""

from __future__ import annotations

from collections.abc import Sequence

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._activations import relu
from ascus.ops._adapt import Operand, checked_tensor, widened
from ascus.ops._creation import Range
from ascus.ops._elementwise import div
from ascus.ops._guards import integers, same_dtype, tensor_list, verified
from ascus.ops._images import of_shape
from ascus.ops._indexed_updates import TensorScatterElements
from ascus.ops._pooling import AvgPool, MaxPool
from ascus.ops._primitive import PlainPrimitive, class_of
from ascus.ops._scans import cumsum

__all__ = [
    "AddV2", "AvgPoolV1", "ConcatOffsetV1", "DivMod", "MaxPoolV1", "RangeV2", "ReLUV3", "ScaleGrad",
    "TanhGrad", "TensorScatterElementsExt",
]  # fmt: skip


class AvgPoolV1(AvgPool):
    """`AvgPool` under another name."""


class MaxPoolV1(MaxPool):
    """`MaxPool` under another name."""


class RangeV2(Range):
    """`Range` under another name."""


class TensorScatterElementsExt(TensorScatterElements):
    """`TensorScatterElements`, with its reduction named `reduce`."""

    def __init__(self, axis: int = 0, reduce: str = "none") -> None:
        super().__init__(axis, reduce)
        self.add_prim_attr("reduce", reduce)


ReLUV3 = class_of("ReLUV3", relu)


class AddV2(PlainPrimitive):
    """The sum of two tensors of one shape."""

    def __call__(self, x: Tensor, y: Tensor) -> Tensor:
        return x + of_shape(self.name, "y", y, *checked_tensor(self.name, x).shape)


class DivMod(PlainPrimitive):
    """`div`. Despite the name, it gives the quotient alone."""

    def __call__(self, input: Operand, other: Operand, rounding_mode: str | None = None) -> Tensor:
        return div(input, other, rounding_mode=rounding_mode)


class TanhGrad(PlainPrimitive):
    """The gradient of the input of `tanh`, from its result `y` and that result's gradient `dy`."""

    def __call__(self, y: Tensor, dy: Tensor) -> Tensor:
        same_dtype(self.name, y=y, dy=dy)
        slope = _core.conj(1 - _core.square(widened(y)))
        return _core.cast(of_shape(self.name, "dy", dy, *y.shape) * slope, y.dtype)


class ScaleGrad(PlainPrimitive):
    """Each of `gradients` times the one number `scale`, in its own dtype."""

    def __call__(self, gradients: Sequence[Tensor], scale: Operand) -> tuple[Tensor, ...]:
        op = self.name
        _arguments.of_type(op, "scale", scale, Tensor, float, int)
        if isinstance(scale, Tensor):
            if scale.size != 1:
                raise ValueError(f"{op}: scale must be one number, but has shape {scale.shape}")
            scale = _core.reshape(scale, ())
        return tuple(_core.cast(widened(x) * scale, x.dtype) for x in tensor_list(op, "gradients", gradients))


class ConcatOffsetV1(PlainPrimitive):
    """For tensors of the shapes `x`, each a vector, where each starts once they are joined along `axis`."""

    def __call__(self, axis: Tensor, x: Sequence[Tensor]) -> tuple[Tensor, ...]:
        op = self.name
        if len(tensor_list(op, "x", x)) < 2:
            raise ValueError(f"{op}: x must hold at least two shapes")
        rank, joined = x[0].size, integers(op, "axis", axis, 0)
        shapes = _core.stack([integers(op, "each of x", of_shape(op, "each of x", s, rank)) for s in x], 0)
        joined = verified(joined, (joined >= -rank) & (joined < rank), f"{op}: the shapes have no such axis")
        is_joined = _core.iota(rank) == joined % max(rank, 1)
        shapes = verified(shapes, is_joined | (shapes == shapes[0]), f"{op}: the shapes differ off the axis")
        starts = _core.where(is_joined, cumsum(shapes, 0) - shapes, 0)
        return tuple(_core.unstack(_core.cast(starts, x[0].dtype), 0))
