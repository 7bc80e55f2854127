"""Reductions over the rows of a dense tensor that `indices` lists, grouped by the sorted `segment_ids`."""

from __future__ import annotations

import math
from collections.abc import Callable

from ascus import _core
from ascus._tensor import Tensor
from ascus.ops._adapt import as_int, widened
from ascus.ops._guards import floating_dtype, integers, of_rank_at_least, verified
from ascus.ops._primitive import class_of
from ascus.ops._segments import sizes_of_segments, sorted_ids

__all__ = [
    "SparseSegmentMean", "SparseSegmentMeanWithNumSegments", "SparseSegmentSqrtN",
    "SparseSegmentSqrtNWithNumSegments", "SparseSegmentSum", "SparseSegmentSumWithNumSegments",
    "sparse_segment_mean",
]  # fmt: skip

#: A segment's sum is divided by its number of rows to this power.
_SUM, _SQRT_N, _MEAN = 0, 0.5, 1
_DOCS = {_SUM: "sum", _SQRT_N: "sum over the square root of the number", _MEAN: "mean"}


def _reduced(op: str, x: Tensor, indices: Tensor, ids: Tensor, count: int, power: float) -> Tensor:
    height, *part = of_rank_at_least(op, "x", x, 1).shape
    rows = verified(indices, (indices >= 0) & (indices < height), f"{op}: an index is not a row of x")
    matrix = _core.reshape(widened(x), (height, math.prod(part)))
    sums = _core.sparse_product(ids, rows, _core.constant(ids.shape, matrix.dtype, 1), matrix, count)
    if power:
        floating_dtype(op, "x", x.dtype)
        sums = sums / _core.cast(_core.maximum(sizes_of_segments(ids, count, 2), 1), sums.dtype) ** power
    return _core.cast(_core.reshape(sums, (count, *part)), x.dtype)


def sparse_segment_mean(x: Tensor, indices: Tensor, segment_ids: Tensor) -> Tensor:
    """For each id up to the last, the mean of the listed rows of `x` that have it, or 0 if none has."""
    op = "sparse_segment_mean"
    indices = integers(op, "indices", indices, 1)
    return _reduced(op, x, indices, *sorted_ids(op, segment_ids, indices.size), _MEAN)


def _without_gaps(op: str, power: float) -> Callable[..., Tensor]:
    def call(x: Tensor, indices: Tensor, segment_ids: Tensor) -> Tensor:
        indices = integers(op, "indices", indices, 1)
        ids, count = sorted_ids(op, segment_ids, indices.size)
        steps = ids - _core.pad(ids, (1,), (0,), -1)[:-1]
        ids = verified(ids, steps <= 1, f"{op}: the segment ids must start at 0 and leave none out")
        return _reduced(op, x, indices, ids, count, power)

    call.__doc__ = (
        f"For each of the ids 0, 1, ..., the {_DOCS[power]} of the listed rows of `x` that have it."
    )
    return call


def _counted(op: str, power: float) -> Callable[..., Tensor]:
    def call(x: Tensor, indices: Tensor, segment_ids: Tensor, num_segments: Tensor) -> Tensor:
        indices = integers(op, "indices", indices, 1)
        if integers(op, "num_segments", num_segments, 0, 1).size != 1:
            raise ValueError(f"{op}: num_segments must be one integer, but has shape {num_segments.shape}")
        ids, fewest = sorted_ids(op, segment_ids, indices.size)
        if (count := as_int(num_segments)) < fewest:
            raise ValueError(f"{op}: the ids need {fewest} segments, but num_segments is {count}")
        return _reduced(op, x, indices, ids, count, power)

    call.__doc__ = f"For each id below `num_segments`, the {_DOCS[power]} of the listed rows that have it."
    return call


SparseSegmentMean = class_of("SparseSegmentMean", sparse_segment_mean)
SparseSegmentSqrtN = class_of("SparseSegmentSqrtN", _without_gaps("SparseSegmentSqrtN", _SQRT_N))
SparseSegmentSum = class_of("SparseSegmentSum", _without_gaps("SparseSegmentSum", _SUM))
SparseSegmentMeanWithNumSegments, SparseSegmentSqrtNWithNumSegments, SparseSegmentSumWithNumSegments = (
    class_of(name, _counted(name, power))
    for name, power in (
        ("SparseSegmentMeanWithNumSegments", _MEAN),
        ("SparseSegmentSqrtNWithNumSegments", _SQRT_N),
        ("SparseSegmentSumWithNumSegments", _SUM),
    )
)
