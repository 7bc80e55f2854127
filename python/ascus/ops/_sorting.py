"""Sorting. NaN is the largest number, and equals keep their order."""

from __future__ import annotations

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import as_int, checked_tensor, positive_axis
from ascus.ops._primitive import Primitive

__all__ = ["Sort", "TopK", "argsort", "msort", "sort", "top_k", "topk"]


def order_of(op: str, x: Tensor, axis: int, descending: bool, count: int | None = None) -> Tensor:
    """The Int64 positions of the first `count` elements in order. A scalar counts as a vector of one."""
    _arguments.flag(op, "the direction", descending)
    if checked_tensor(op, x).ndim == 0:
        positions = order_of(op, _core.reshape(x, (1,)), axis, descending, count)
        return _core.reshape(positions, ()) if positions.size else positions
    axis = positive_axis(op, x, axis if type(axis) is int else _arguments.integer(op, "axis", axis))
    return _core.argsort(x, axis, descending, x.shape[axis] if count is None else count)


def first_in_order(
    op: str, x: Tensor, axis: int, descending: bool, count: int | None = None
) -> tuple[Tensor, Tensor]:
    """The elements at `order_of`, and those positions."""
    positions = order_of(op, x, axis, descending, count)
    if x.ndim == 0:
        return _core.gather(_core.reshape(x, (1,)), positions, 0), positions
    return _core.take_along_axis(x, positions, axis), positions


def sort(input_x: Tensor, axis: int = -1, descending: bool = False) -> tuple[Tensor, Tensor]:
    """The elements in order along an axis, and the Int32 positions that they came from."""
    values, positions = first_in_order("sort", input_x, axis, descending)
    return values, _core.cast(positions, dtypes.int32)


def argsort(input: Tensor, axis: int = -1, descending: bool = False) -> Tensor:
    """The Int32 positions that would sort an axis."""
    return _core.cast(order_of("argsort", input, axis, descending), dtypes.int32)


def msort(input: Tensor) -> Tensor:
    """The elements sorted along the first axis."""
    return sort(input, 0)[0]


def topk(
    input: Tensor, k: int, dim: int | None = None, largest: bool = True, sorted: bool = True
) -> tuple[Tensor, Tensor]:
    """The `k` largest, or smallest, elements along an axis, by default the last, and their Int32 positions.

    They are always in order, which `sorted=False` allows too.
    """
    _arguments.flag("topk", "sorted", sorted)
    values, positions = first_in_order("topk", input, -1 if dim is None else dim, largest, as_int(k))
    return values, _core.cast(positions, dtypes.int32)


def top_k(input_x: Tensor, k: int, sorted: bool = True) -> tuple[Tensor, Tensor]:
    """The older name of `topk`."""
    return topk(input_x, k, sorted=sorted)


class Sort(Primitive):
    """`sort` with fixed settings."""

    def __init__(self, axis: int = -1, descending: bool = False) -> None:
        super().__init__(
            "Sort",
            axis=_arguments.integer("Sort", "axis", axis),
            descending=_arguments.flag("Sort", "descending", descending),
        )

    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return sort(x, self.axis, self.descending)


class TopK(Primitive):
    """`topk` along the last axis."""

    def __init__(self, sorted: bool = True) -> None:
        super().__init__("TopK", sorted=_arguments.flag("TopK", "sorted", sorted))

    def __call__(self, input_x: Tensor, k: int) -> tuple[Tensor, Tensor]:
        return topk(input_x, k)
