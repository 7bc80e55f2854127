"""Where values stand among others. NaN is the largest number."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import checked_tensor
from ascus.ops._guards import index_dtype, same_dtype
from ascus.ops._primitive import Primitive

__all__ = [
    "Bucketize",
    "InTopK",
    "LowerBound",
    "SearchSorted",
    "UpperBound",
    "bucketize",
    "intopk",
    "searchsorted",
]


def searchsorted(
    sorted_sequence: Tensor,
    values: Tensor | float,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
) -> Tensor:
    """Where each of `values` would go in the last axis of an ascending sequence: before its equals, or
    after them with `right` or `side="right"`. `sorter` lists the positions that put the sequence in order.
    """
    op = "searchsorted"
    if _arguments.one_of(op, "side", side, None, "left", "right") == "left" and right:
        raise ValueError(f"{op}: side='left' contradicts right=True")
    _arguments.flag(op, "right", right)
    _arguments.flag(op, "out_int32", out_int32)
    if sorter is not None and checked_tensor(op, sorter).shape != checked_tensor(op, sorted_sequence).shape:
        raise ValueError(
            f"{op}: sorter has the shape {sorter.shape}, but the sequence {sorted_sequence.shape}"
        )
    sequence = (
        checked_tensor(op, sorted_sequence)
        if sorter is None
        else _core.take_along_axis(sorted_sequence, sorter, -1)
    )
    if isinstance(values, float):
        wanted = Tensor(values, sequence.dtype if sequence.is_floating_point() else dtypes.float64)
    else:
        wanted = (
            values
            if isinstance(values, Tensor)
            else Tensor(_arguments.of_type(op, "values", values, Tensor, int))
        )
    rows = _core.reshape(wanted, (wanted.size,)) if sequence.ndim == 1 else wanted
    positions = _core.reshape(_core.searchsorted(sequence, rows, right or side == "right"), wanted.shape)
    return _core.cast(positions, dtypes.int32) if out_int32 else positions


def bucketize(input: Tensor, boundaries: Sequence[float], *, right: bool = False) -> Tensor:
    """The Int32 number of `boundaries` below each element; with `right`, not above it."""
    edges = Tensor(
        sorted(map(float, _arguments.of_type("bucketize", "boundaries", boundaries, list, tuple))),
        dtypes.float64,
    )
    # A boundary such as 0.1 must equal the element that is written the same.
    dtype = input.dtype if checked_tensor("bucketize", input).is_floating_point() else dtypes.float64
    return searchsorted(_core.cast(edges, dtype), _core.cast(input, dtype), out_int32=True, right=right)


def intopk(x1: Tensor, x2: Tensor, k: int) -> Tensor:
    """For each row of scores `x1`, whether the class that `x2` names is among the best `k`, ties included."""
    if checked_tensor("intopk", x1).shape[:1] != checked_tensor("intopk", x2).shape or x1.ndim != 2:
        raise ValueError(
            f"intopk: needs scores [rows, classes] and a class per row, but got {x1.shape} and {x2.shape}"
        )
    is_class = (x2 >= 0) & (x2 < x1.shape[1])
    scores = _core.take_along_axis(x1, _core.where(is_class, x2, 0)[:, None], 1)
    better = _core.sum(x1 > scores, (1,))
    return is_class & _core.isfinite(scores[:, 0]) & (better < _arguments.integer("intopk", "k", k))


class SearchSorted(Primitive):
    """`searchsorted`, giving Int32 or Int64."""

    def __init__(self, dtype: dtypes.Type = dtypes.int64, right: bool = False) -> None:
        _arguments.one_of("SearchSorted", "dtype", dtype, dtypes.int32, dtypes.int64)
        super().__init__("SearchSorted", dtype=dtype, right=_arguments.flag("SearchSorted", "right", right))

    def __call__(self, sorted_sequence: Tensor, values: Tensor, sorter: Tensor | None = None) -> Tensor:
        return searchsorted(
            sorted_sequence, values, out_int32=self.dtype is dtypes.int32, right=self.right, sorter=sorter
        )


class _Bound(Primitive):
    _right: ClassVar[bool]

    def __init__(self, out_type: dtypes.Type = dtypes.int32) -> None:
        name = type(self).__name__
        super().__init__(name, out_type=index_dtype(name, "out_type", out_type))

    def __call__(self, sorted_x: Tensor, values: Tensor) -> Tensor:
        op = self.name
        same_dtype(op, sorted_x=sorted_x, values=values)
        if sorted_x.ndim != 2 or values.ndim != 2:
            raise ValueError(
                f"{op}: needs two matrices, but the shapes are {sorted_x.shape} and {values.shape}"
            )
        return _core.cast(_core.searchsorted(sorted_x, values, self._right), self.out_type)


class LowerBound(_Bound):
    """For each value, how many elements of its row of `sorted_x` are below it."""

    _right = False


class UpperBound(_Bound):
    """For each value, how many elements of its row of `sorted_x` are not above it."""

    _right = True


class Bucketize(Primitive):
    """`bucketize` with `right=True`: an element equal to a boundary falls in the bucket above it."""

    def __init__(self, boundaries: Sequence[float]) -> None:
        for edge in _arguments.of_type("Bucketize", "boundaries", boundaries, list, tuple):
            _arguments.of_type("Bucketize", "each boundary", edge, float, int)
        super().__init__("Bucketize", boundaries=boundaries)

    def __call__(self, input: Tensor) -> Tensor:
        return bucketize(input, self.boundaries, right=True)


class InTopK(Primitive):
    """`intopk` with a fixed `k`."""

    def __init__(self, k: int) -> None:
        super().__init__("InTopK", k=_arguments.integer("InTopK", "k", k))

    def __call__(self, x1: Tensor, x2: Tensor) -> Tensor:
        return intopk(x1, x2, self.k)
