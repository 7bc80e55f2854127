"""The same elements in another shape or order."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ascus import _arguments, _core, ops
from ascus._tensor import Tensor
from ascus.numpy._adapt import ArrayLike, as_array, distinct_axes, flattened, with_rank
from ascus.ops._adapt import Axes, Ints, as_int, as_ints, checked_tensor, positive_axis

__all__ = [
    "array_str", "atleast_1d", "atleast_2d", "atleast_3d", "broadcast_arrays", "broadcast_to", "expand_dims",
    "flip", "fliplr", "flipud", "moveaxis", "ravel", "reshape", "roll", "rollaxis", "rot90", "size",
    "squeeze", "swapaxes", "transpose",
]  # fmt: skip


def size(a: ArrayLike, axis: int | None = None) -> int:
    """The number of elements, in all or along an axis."""
    x = as_array(a)
    return x.size if axis is None else x.shape[positive_axis("size", x, axis)]


def array_str(a: Tensor) -> str:
    """The elements as text."""
    return str(checked_tensor("array_str", a))


def reshape(x: Tensor, new_shape: Ints) -> Tensor:
    """The same elements in another shape; one size may be -1."""
    return _core.reshape(checked_tensor("reshape", x), as_ints(new_shape))


def ravel(x: Tensor) -> Tensor:
    """The elements as a vector, in row-major order."""
    return flattened(checked_tensor("ravel", x))


def expand_dims(a: Tensor, axis: Ints) -> Tensor:
    """With new axes of size one, which have the given places in the result."""
    for place in sorted(
        distinct_axes("expand_dims", checked_tensor("expand_dims", a).ndim + len(as_ints(axis)), axis)
    ):
        a = _core.expand_dims(a, place)
    return a


def squeeze(a: Tensor, axis: Axes = None) -> Tensor:
    """Without the given axes of size one; by default, without any."""
    shape = checked_tensor("squeeze", a).shape
    axes = [i for i, length in enumerate(shape) if length == 1] if axis is None else axis
    return _core.squeeze(a, distinct_axes("squeeze", a.ndim, axes))


def transpose(a: Tensor, axes: Sequence[int] | None = None) -> Tensor:
    """The axes in the given order; by default, reversed."""
    rank = checked_tensor("transpose", a).ndim
    return _core.transpose(a, tuple(range(rank))[::-1] if axes is None else as_ints(axes))


def swapaxes(x: Tensor, axis1: int, axis2: int) -> Tensor:
    """Two axes exchanged."""
    return _core.swapaxes(x, positive_axis("swapaxes", x, axis1), positive_axis("swapaxes", x, axis2))


def moveaxis(a: Tensor, source: Ints, destination: Ints) -> Tensor:
    """Some axes in new places, and the others in their old order."""
    rank = checked_tensor("moveaxis", a).ndim
    return ops.movedim(
        a, distinct_axes("moveaxis", rank, source), distinct_axes("moveaxis", rank, destination)
    )


def rollaxis(x: Tensor, axis: int, start: int = 0) -> Tensor:
    """An axis moved to just before the one that is now at `start`."""
    axis = positive_axis("rollaxis", x, axis)
    if not -x.ndim <= _arguments.integer("rollaxis", "start", start) <= x.ndim:
        raise ValueError(f"rollaxis: start must be in [{-x.ndim}, {x.ndim}], but got {start}")
    place = start + x.ndim if start < 0 else start
    return _core.moveaxis(x, axis, place - 1 if axis < place else place)


def _each(op: str, change: Callable[[Tensor], Tensor], tensors: Sequence[Tensor]) -> Tensor | list[Tensor]:
    results = [change(checked_tensor(op, x)) for x in tensors]
    return results[0] if len(results) == 1 else results


def as_volume(x: Tensor) -> Tensor:
    """`x` with at least three axes: a vector becomes a row, and a matrix gains a last axis."""
    return x if x.ndim > 2 else _core.expand_dims(with_rank(x, 2), 2)


def atleast_1d(*arys: Tensor) -> Tensor | list[Tensor]:
    """Each tensor with at least one axis; a list of them unless there is just one."""
    return _each("atleast_1d", lambda x: with_rank(x, 1), arys)


def atleast_2d(*arys: Tensor) -> Tensor | list[Tensor]:
    """Each tensor with at least two axes; a list of them unless there is just one."""
    return _each("atleast_2d", lambda x: with_rank(x, 2), arys)


def atleast_3d(*arys: Tensor) -> Tensor | list[Tensor]:
    """Each tensor with at least three axes, (1, n, 1) for a vector; a list unless there is just one."""
    return _each("atleast_3d", as_volume, arys)


def broadcast_to(array: ArrayLike, shape: Ints) -> Tensor:
    """A view that repeats the elements to fill `shape`."""
    return _core.broadcast_to(as_array(array), as_ints(shape))


def broadcast_arrays(*args: ArrayLike) -> list[Tensor]:
    """Views of all the tensors in the shape that they broadcast to."""
    tensors = [as_array(item) for item in args]
    shape = np.broadcast_shapes(*(x.shape for x in tensors))
    return [_core.broadcast_to(x, shape) for x in tensors]


def flip(m: Tensor, axis: Axes = None) -> Tensor:
    """The order reversed along some axes; by default, along all."""
    rank = checked_tensor("flip", m).ndim
    return _core.flip(m, tuple(range(rank)) if axis is None else distinct_axes("flip", rank, axis))


def flipud(m: Tensor) -> Tensor:
    """The order reversed along the first axis."""
    return flip(m, 0)


def fliplr(m: Tensor) -> Tensor:
    """The order reversed along the second axis."""
    return flip(m, 1)


def rot90(a: Tensor, k: int = 1, axes: Sequence[int] = (0, 1)) -> Tensor:
    """`k` quarter turns, from the first of two axes towards the second."""
    _arguments.of_type("rot90", "axes", axes, tuple, list)
    plane = distinct_axes("rot90", checked_tensor("rot90", a).ndim, axes)
    if len(plane) != 2:
        raise ValueError(f"rot90: needs two axes, but got {axes}")
    return ops.rot90(a, as_int(k), plane)


def roll(a: Tensor, shift: Ints, axis: Axes = None) -> Tensor:
    """The elements moved on along some axes, or in row-major order, with the last ones coming round."""
    shifts, axes = as_ints(shift), (0,) if axis is None else as_ints(axis)
    if len(shifts) != len(axes) and 1 not in (len(shifts), len(axes)):
        raise ValueError(f"roll: the shifts {shift} and the axes {axis} do not broadcast")
    x = checked_tensor("roll", a) if axis is not None else ravel(a)
    count = len(axes) if len(shifts) == 1 else len(shifts)
    for i in range(count):
        x = ops.roll(x, shifts[i % len(shifts)], positive_axis("roll", x, axes[i % len(axes)]))
    return _core.reshape(x, a.shape)
