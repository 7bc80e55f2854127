"""Sorting, and what follows from an order. NaN is the largest number, and equals keep their order."""

from __future__ import annotations

from collections.abc import Sequence

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import as_int, checked_tensor, positive_axis
from ascus.ops._primitive import Primitive

__all__ = [
    "InTopK", "Median", "SearchSorted", "Sort", "TopK", "argsort", "bucketize", "intopk", "median", "msort",
    "nanmedian", "searchsorted", "sort", "top_k", "topk",
]  # fmt: skip


def _first(
    op: str, x: Tensor, axis: int, descending: bool, count: int | None = None
) -> tuple[Tensor, Tensor]:
    """The first `count` elements in order, and their Int64 positions. A scalar counts as a vector of one."""
    if checked_tensor(op, x).ndim == 0:
        values, positions = _first(op, _core.reshape(x, (1,)), axis, descending, count)
        return _core.reshape(values, ()), _core.reshape(positions, ())
    axis = positive_axis(op, x, axis)
    positions = _core.argsort(x, axis, descending, x.shape[axis] if count is None else count)
    return _core.take_along_axis(x, positions, axis), positions


def sort(input_x: Tensor, axis: int = -1, descending: bool = False) -> tuple[Tensor, Tensor]:
    """The elements in order along an axis, and the Int32 positions that they came from."""
    values, positions = _first("sort", input_x, axis, _arguments.flag("sort", "descending", descending))
    return values, _core.cast(positions, dtypes.int32)


def argsort(input: Tensor, axis: int = -1, descending: bool = False) -> Tensor:
    """The Int32 positions that would sort an axis."""
    return sort(input, axis, descending)[1]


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
    values, positions = _first(
        "topk", input, -1 if dim is None else dim, _arguments.flag("topk", "largest", largest), as_int(k)
    )
    return values, _core.cast(positions, dtypes.int32)


def top_k(input_x: Tensor, k: int, sorted: bool = True) -> tuple[Tensor, Tensor]:
    """The older name of `topk`."""
    return topk(input_x, k, sorted=sorted)


def intopk(x1: Tensor, x2: Tensor, k: int) -> Tensor:
    """For each row of scores `x1`, whether the class that `x2` names is among the best `k`, ties included."""
    if checked_tensor("intopk", x1).ndim != 2 or checked_tensor("intopk", x2).shape != x1.shape[:1]:
        raise ValueError(
            f"intopk: needs scores [rows, classes] and a class per row, but got {x1.shape} and {x2.shape}"
        )
    is_class = (x2 >= 0) & (x2 < x1.shape[1])
    scores = _core.take_along_axis(x1, _core.where(is_class, x2, 0)[:, None], 1)
    better = _core.sum(x1 > scores, (1,))
    return is_class & _core.isfinite(scores[:, 0]) & (better < _arguments.integer("intopk", "k", k))


def _middle(op: str, x: Tensor, axis: int, keepdims: bool, ignores_nan: bool) -> tuple[Tensor, Tensor]:
    if checked_tensor(op, x).ndim == 0:
        return _first(op, x, axis, False)
    axis = positive_axis(op, x, axis)
    length = x.shape[axis]
    if length == 0:
        raise ValueError(f"{op}: axis {axis} of the shape {x.shape} has no elements to choose from")
    numbers = length - _core.sum(_core.isnan(x), (axis,), True)
    lower_middle = _core.maximum(numbers - 1, 0) // 2
    rank = lower_middle if ignores_nan else _core.where(numbers < length, numbers, lower_middle)
    position = _core.take_along_axis(_core.argsort(x, axis, False, length), rank, axis)
    found = _core.take_along_axis(x, position, axis), position
    return found if keepdims else (_core.squeeze(found[0], (axis,)), _core.squeeze(found[1], (axis,)))


def median(input: Tensor, axis: int = -1, keepdims: bool = False) -> tuple[Tensor, Tensor]:
    """The middle element along an axis, the lower of two, and its Int64 position. NaN if there is any."""
    return _middle("median", input, axis, keepdims, False)


def nanmedian(input: Tensor, axis: int = -1, keepdims: bool = False) -> tuple[Tensor, Tensor]:
    """`median` of the elements that are not NaN."""
    return _middle("nanmedian", input, axis, keepdims, True)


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
    sequence = (
        checked_tensor(op, sorted_sequence)
        if sorter is None
        else _core.take_along_axis(sorted_sequence, sorter, -1)
    )
    wanted = values if isinstance(values, Tensor) else Tensor(values)
    rows = _core.reshape(wanted, (wanted.size,)) if sequence.ndim == 1 else wanted
    positions = _core.reshape(_core.searchsorted(sequence, rows, right or side == "right"), wanted.shape)
    return _core.cast(positions, dtypes.int32) if out_int32 else positions


def bucketize(input: Tensor, boundaries: Sequence[float], *, right: bool = False) -> Tensor:
    """The Int32 number of ascending `boundaries` below each element; with `right`, not above it."""
    edges = Tensor(
        [float(edge) for edge in _arguments.of_type("bucketize", "boundaries", boundaries, list, tuple)],
        dtypes.float64,
    )
    # A boundary such as 0.1 must equal the element that is written the same.
    dtype = input.dtype if checked_tensor("bucketize", input).is_floating_point() else dtypes.float64
    return searchsorted(_core.cast(edges, dtype), _core.cast(input, dtype), out_int32=True, right=right)


class Sort(Primitive):
    """`sort` with fixed settings."""

    def __init__(self, axis: int = -1, descending: bool = False) -> None:
        super().__init__("Sort", axis=axis, descending=descending)

    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return sort(x, self.axis, self.descending)


class TopK(Primitive):
    """`topk` along the last axis."""

    def __init__(self, sorted: bool = True) -> None:
        super().__init__("TopK", sorted=_arguments.flag("TopK", "sorted", sorted))

    def __call__(self, input_x: Tensor, k: int) -> tuple[Tensor, Tensor]:
        return topk(input_x, k)


class InTopK(Primitive):
    """`intopk` with a fixed `k`."""

    def __init__(self, k: int) -> None:
        super().__init__("InTopK", k=_arguments.integer("InTopK", "k", k))

    def __call__(self, x1: Tensor, x2: Tensor) -> Tensor:
        return intopk(x1, x2, self.k)


class Median(Primitive):
    """`median` or `nanmedian`; with `global_median`, of all elements, and then the position is always 0."""

    def __init__(
        self, global_median: bool = False, axis: int = 0, keep_dims: bool = False, ignore_nan: bool = False
    ) -> None:
        if global_median and (axis != 0 or keep_dims):
            raise ValueError("Median: with global_median=True, axis must be 0 and keep_dims False")
        super().__init__(
            "Median", global_median=global_median, axis=axis, keep_dims=keep_dims, ignore_nan=ignore_nan
        )

    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]:
        elements = _core.reshape(x, (-1,)) if self.global_median else x
        value, position = _middle("Median", elements, self.axis, self.keep_dims, self.ignore_nan)
        return value, position * 0 if self.global_median else position


class SearchSorted(Primitive):
    """`searchsorted`, giving Int32 or Int64."""

    def __init__(self, dtype: dtypes.Type = dtypes.int64, right: bool = False) -> None:
        _arguments.one_of("SearchSorted", "dtype", dtype, dtypes.int32, dtypes.int64)
        super().__init__("SearchSorted", dtype=dtype, right=right)

    def __call__(self, sorted_sequence: Tensor, values: Tensor, sorter: Tensor | None = None) -> Tensor:
        return searchsorted(
            sorted_sequence, values, out_int32=self.dtype is dtypes.int32, right=self.right, sorter=sorter
        )
