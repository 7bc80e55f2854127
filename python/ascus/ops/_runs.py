"""Vectors that are cut into consecutive runs, as the rows of a sparse matrix or a ragged tensor are."""

from __future__ import annotations

from ascus import _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import as_int


def tally(ids: Tensor, count: int) -> Tensor:
    """How often the vector `ids` holds each of 0, 1, ... `count` - 1."""
    zeros, one = _core.constant((count,), dtypes.int64, 0), _core.constant((), dtypes.int64, 1)
    return _core.scatter(zeros, in_range(ids, count), one, _core.ScatterMode.Add, 0)


def in_range(ids: Tensor, count: int) -> Tensor:
    """`ids` as Int64. One that is negative, or not below `count`, is an IndexError."""
    return _core.flat_positions(_core.expand_dims(ids, -1), (count,), False)


def bounds_of(lengths: Tensor) -> Tensor:
    """Where each run starts, and then where the last one ends."""
    return _core.pad(_core.cumsum(lengths, 0, False), (1,), (0,))


def owners_of(bounds: Tensor, total: int) -> Tensor:
    """For each of `total` elements, the number of its run."""
    return _core.cumsum(tally(bounds[1:], total + 1), 0, False)[:total]


def spread(lengths: Tensor, total: int | None = None) -> tuple[Tensor, Tensor]:
    """For each element of runs with these Int64 lengths: the number of its run, and its place in that."""
    bounds = bounds_of(lengths)
    total = as_int(bounds[-1]) if total is None else total
    owners = owners_of(bounds, total)
    return owners, _core.iota(total) - _core.gather(bounds, owners, 0)
