"""The many ways in which the API passes shapes, axes and numbers, each brought to the engine's one."""

from __future__ import annotations

from collections.abc import Sequence
from operator import index
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

from ascus import _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor

Operand: TypeAlias = Tensor | float
Ints: TypeAlias = int | Sequence[int] | Tensor
Axes: TypeAlias = Ints | None

#: The most axes that a tensor has.
LARGEST_RANK = 64


def as_int(value: SupportsIndex) -> int:
    """An integer. In a trace, a size or a tensor that has no value yet gives a symbolic size."""
    return value if type(value) is int else _core.as_size(value)


def as_ints(values: Ints) -> tuple[int, ...]:
    """One integer or several, as a tuple."""
    # Nearly every small op comes through here, and the general test for a sequence is slow.
    if type(values) is int:
        return (values,)
    if type(values) is tuple or type(values) is list:
        for value in values:
            if type(value) is not int:
                return tuple(map(as_int, values))
        return tuple(values)
    listed: Any = values
    if isinstance(values, (Tensor, np.ndarray)) and values.ndim > 0:
        if values.ndim > 1:
            raise TypeError(f"expected an integer or a vector of them, but got the shape {values.shape}")
        listed = list(values) if isinstance(values, Tensor) and not values._is_concrete() else values.tolist()
    return tuple(map(as_int, listed)) if isinstance(listed, Sequence) else (as_int(listed),)


def checked_tensor(op: str, x: Tensor) -> Tensor:
    """`x`, for functions that look at its shape before the engine sees it."""
    if not isinstance(x, Tensor):
        raise TypeError(f"{op}: expected a Tensor, but got {type(x).__name__}")
    return x


def as_axes(op: str, x: Tensor, axes: Axes) -> Sequence[int]:
    """The axes to reduce: None and () mean all. A scalar has an axis 0, over which there is nothing to do."""
    listed = () if axes is None else as_ints(axes)
    if not listed or (checked_tensor(op, x).ndim == 0 and listed in ((0,), (-1,))):
        return tuple(range(checked_tensor(op, x).ndim))
    return listed


def positive_axis(op: str, x: Tensor, axis: int) -> int:
    """An axis of `x`, counted from the start."""
    rank = checked_tensor(op, x).ndim
    if not -rank <= index(axis) < rank:
        raise ValueError(f"{op}: a tensor of shape {x.shape} has no axis {axis}")
    return index(axis) % rank


def as_tensor(value: Operand, dtype: dtypes.Type) -> Tensor:
    """A tensor or a number in the given dtype."""
    return _core.cast(value, dtype) if isinstance(value, Tensor) else _core.constant((), dtype, value)


def as_inexact(op: str, x: Tensor) -> Tensor:
    """Integers and bools as Float32; other tensors as they are."""
    is_inexact = checked_tensor(op, x).is_floating_point() or x.is_complex()
    return x if is_inexact else _core.cast(x, dtypes.float32)


def widened(x: Tensor) -> Tensor:
    """Halves as Float32, in which a formula of several steps is worked."""
    return _core.cast(x, dtypes.float32) if x.dtype in (dtypes.float16, dtypes.bfloat16) else x


def along_channels(op: str, values: Tensor, x: Tensor) -> Tensor:
    """A vector shaped to broadcast along axis 1 of `x`."""
    if checked_tensor(op, values).shape != checked_tensor(op, x).shape[1:2] or x.ndim < 2:
        raise ValueError(
            f"{op}: expected a value for each channel of {x.shape}, but got shape {values.shape}"
        )
    return _core.reshape(values, (x.shape[1], *[1] * (x.ndim - 2)))
