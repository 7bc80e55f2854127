"""Reductions over the parts of a tensor that have the same id."""

from __future__ import annotations

import math
from collections.abc import Callable

from ascus import _core
from ascus import dtype as dtypes
from ascus._core import ScatterMode
from ascus._tensor import Tensor
from ascus.ops._adapt import as_int, checked_tensor, widened
from ascus.ops._guards import integers, of_rank_at_least, verified
from ascus.ops._limits import as_int64, largest_finite, whole_range
from ascus.ops._primitive import class_of
from ascus.ops._runs import in_range, tally

__all__ = [
    "SegmentMax", "SegmentMean", "SegmentMin", "SegmentProd", "SegmentSum", "UnsortedSegmentMax",
    "UnsortedSegmentMin", "UnsortedSegmentProd", "UnsortedSegmentSum", "unsorted_segment_max",
    "unsorted_segment_min", "unsorted_segment_prod", "unsorted_segment_sum",
]  # fmt: skip


def combine_by_id(x: Tensor, ids: Tensor, count: int, mode: ScatterMode, start: float = 0) -> Tensor:
    """`count` parts, each `start` combined with the parts of `x` that have its id. Halves are widened."""
    wide = widened(x)
    return _core.scatter(_core.constant((count, *x.shape[ids.ndim :]), wide.dtype, start), ids, wide, mode, 0)


def _finite_range(x: Tensor) -> tuple[float, float]:
    if x.is_complex():
        raise TypeError("the maximum or minimum of a segment is not defined for complex numbers")
    if x.is_floating_point():
        return -largest_finite(x.dtype), largest_finite(x.dtype)
    least, most = whole_range("a segment", x.dtype)
    return least, as_int64(most)


def _unsorted(op: str, mode: ScatterMode, x: Tensor, ids: Tensor, count: int | Tensor) -> Tensor:
    ids, count = integers(op, "segment_ids", ids), as_int(count)
    if checked_tensor(op, x).shape[: ids.ndim] != ids.shape or count < 0:
        raise ValueError(f"{op}: ids of shape {ids.shape} cannot cut {x.shape} into {count} segments")
    is_extreme = mode in (ScatterMode.Max, ScatterMode.Min)
    start = _finite_range(x)[mode is ScatterMode.Min] if is_extreme else int(mode is ScatterMode.Multiply)
    # A spare last segment collects the parts with negative ids.
    rows = _core.where(ids < 0, count, in_range(_core.maximum(ids, 0), count))
    return _core.cast(combine_by_id(x, rows, count + 1, mode, start)[:count], x.dtype)


def unsorted_segment_sum(input_x: Tensor, segment_ids: Tensor, num_segments: int | Tensor) -> Tensor:
    """The sum of the parts of `input_x` that have each id. Parts with a negative id are left out."""
    return _unsorted("unsorted_segment_sum", ScatterMode.Add, input_x, segment_ids, num_segments)


def unsorted_segment_prod(x: Tensor, segment_ids: Tensor, num_segments: int | Tensor) -> Tensor:
    """The product of the parts of `x` that have each id."""
    return _unsorted("unsorted_segment_prod", ScatterMode.Multiply, x, segment_ids, num_segments)


def unsorted_segment_max(x: Tensor, segment_ids: Tensor, num_segments: int | Tensor) -> Tensor:
    """The maximum of the parts of `x` that have each id, and of the dtype's lowest finite value."""
    return _unsorted("unsorted_segment_max", ScatterMode.Max, x, segment_ids, num_segments)


def unsorted_segment_min(x: Tensor, segment_ids: Tensor, num_segments: int | Tensor) -> Tensor:
    """The minimum of the parts of `x` that have each id, and of the dtype's highest finite value."""
    return _unsorted("unsorted_segment_min", ScatterMode.Min, x, segment_ids, num_segments)


def sorted_ids(op: str, segment_ids: Tensor, length: int) -> tuple[Tensor, int]:
    """A vector of `length` ids that never fall, as Int64, and the number of segments up to its last."""
    ids = integers(op, "segment_ids", segment_ids, 1)
    if ids.size != length:
        raise ValueError(f"{op}: expected {length} segment ids, but got {ids.size}")
    stepped = _core.pad(ids, (1,), (0,))
    ids = verified(ids, stepped[:-1] <= ids, f"{op}: the segment ids must be sorted, and not negative")
    return ids, as_int(ids[-1]) + 1 if length else 0


def sizes_of_segments(ids: Tensor, count: int, rank: int) -> Tensor:
    """How many parts each segment has, shaped to broadcast along the first of `rank` axes."""
    return _core.reshape(tally(ids, count), (count, *[1] * (rank - 1)))


def _mean(x: Tensor, ids: Tensor, count: int) -> Tensor:
    sizes = _core.maximum(sizes_of_segments(ids, count, x.ndim), 1)
    if x.is_floating_point() or x.is_complex():
        return combine_by_id(x, ids, count, ScatterMode.Add) / sizes
    wide = dtypes.uint64 if x.dtype is dtypes.uint64 else dtypes.int64
    totals = combine_by_id(_core.cast(x, wide), ids, count, ScatterMode.Add)
    return _core.truncate_divide(totals, _core.cast(sizes, wide))


def _extreme(mode: ScatterMode) -> Callable[[Tensor, Tensor, int], Tensor]:
    def reduce(x: Tensor, ids: Tensor, count: int) -> Tensor:
        start = ((-math.inf, math.inf) if x.is_floating_point() else _finite_range(x))[
            mode is ScatterMode.Min
        ]
        is_empty = sizes_of_segments(ids, count, x.ndim) == 0
        return _core.where(is_empty, False, combine_by_id(x, ids, count, mode, start))

    return reduce


def _sorted(name: str, reduce: Callable[[Tensor, Tensor, int], Tensor], what: str) -> Callable[..., Tensor]:
    def call(input_x: Tensor, segment_ids: Tensor) -> Tensor:
        ids, count = sorted_ids(name, segment_ids, of_rank_at_least(name, "input_x", input_x, 1).shape[0])
        return _core.cast(reduce(input_x, ids, count), input_x.dtype)

    call.__doc__ = f"For each id up to the last of the sorted `segment_ids`, {what} if no row has it."
    return call


def _sum(x: Tensor, ids: Tensor, count: int) -> Tensor:
    return combine_by_id(x, ids, count, ScatterMode.Add)


def _product(x: Tensor, ids: Tensor, count: int) -> Tensor:
    return combine_by_id(x, ids, count, ScatterMode.Multiply, 1)


SegmentMax = class_of(
    "SegmentMax", _sorted("SegmentMax", _extreme(ScatterMode.Max), "its rows' maximum, or 0")
)
SegmentMean = class_of("SegmentMean", _sorted("SegmentMean", _mean, "its rows' mean, or 0"))
SegmentMin = class_of(
    "SegmentMin", _sorted("SegmentMin", _extreme(ScatterMode.Min), "its rows' minimum, or 0")
)
SegmentProd = class_of("SegmentProd", _sorted("SegmentProd", _product, "its rows' product, or 1"))
SegmentSum = class_of("SegmentSum", _sorted("SegmentSum", _sum, "its rows' sum, or 0"))
UnsortedSegmentMax = class_of("UnsortedSegmentMax", unsorted_segment_max)
UnsortedSegmentMin = class_of("UnsortedSegmentMin", unsorted_segment_min)
UnsortedSegmentProd = class_of("UnsortedSegmentProd", unsorted_segment_prod)
UnsortedSegmentSum = class_of("UnsortedSegmentSum", unsorted_segment_sum)
