"""Padding, flattening and one-hot codes."""

from __future__ import annotations

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.mint._shapes import flatten
from ascus.ops._adapt import Ints, Operand, as_int
from ascus.ops._guards import integers

__all__ = ["flatten", "one_hot", "pad"]


def pad(input: Tensor, pad: Ints, mode: str = "constant", value: Operand | None = None) -> Tensor:
    """A border round the last axes, as `ops.pad` gives it."""
    return ops.pad(input, pad, mode, value)


def one_hot(tensor: Tensor, num_classes: int = -1) -> Tensor:
    """A new last axis, as Int64, that is 1 at each index and 0 elsewhere. -1 classes fit the largest."""
    indices = integers("one_hot", "tensor", tensor)
    if _arguments.integer("one_hot", "num_classes", num_classes, at_least=-1) == -1:
        if indices.size == 0:
            raise ValueError("one_hot: an empty tensor does not tell how many classes there are")
        num_classes = as_int(_core.amax(indices, tuple(range(indices.ndim)))) + 1
    return _core.cast(_core.one_hot(indices, num_classes), dtypes.int64)
