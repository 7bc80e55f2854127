"""Sorting, selecting and counting. Positions are Int64, and every sort is stable."""

from __future__ import annotations

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops import masked_select, nonzero, searchsorted, unique_consecutive
from ascus.ops._adapt import as_int, checked_tensor
from ascus.ops._histograms import histogram, occurrences
from ascus.ops._quantiles import lines_of, ranked
from ascus.ops._selection import flattened
from ascus.ops._sorting import first_in_order, order_of
from ascus.ops._unique import distinct

__all__ = [
    "argsort", "bincount", "histc", "kthvalue", "masked_select", "median", "nonzero", "searchsorted", "sort",
    "topk", "unique", "unique_consecutive",
]  # fmt: skip

Pair = tuple[Tensor, Tensor]


def sort(input: Tensor, *, dim: int = -1, descending: bool = False, stable: bool = False) -> Pair:
    """The elements in order along `dim`, and the positions that they came from."""
    _arguments.flag("sort", "stable", stable)
    return first_in_order("sort", input, dim, descending)


def argsort(input: Tensor, dim: int = -1, descending: bool = False, stable: bool = False) -> Tensor:
    """The positions that would sort `dim`."""
    _arguments.flag("argsort", "stable", stable)
    return order_of("argsort", input, dim, descending)


def topk(input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Pair:
    """The `k` largest, or smallest, elements along `dim`, always in order, and their positions."""
    _arguments.flag("topk", "sorted", sorted)
    return first_in_order("topk", input, dim, largest, as_int(k))


def kthvalue(input: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> Pair:
    """The `k`-th smallest element along `dim`, counting from 1, and its position."""
    lines, axis, keepdim = lines_of("kthvalue", input, dim, keepdim)
    if not 1 <= _arguments.integer("kthvalue", "k", k) <= lines.shape[axis]:
        raise RuntimeError(f"kthvalue: k must be from 1 to {lines.shape[axis]}, but got {k}")
    return ranked(lines, k - 1, axis, keepdim)


def median(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor | Pair:
    """The middle of all elements, the lower of two; with `dim`, the medians along it and their positions."""
    if dim is not None:
        return ops.median(input, dim, keepdim)
    _arguments.flag("median", "keepdim", keepdim)
    return ops.median(flattened("median", input))[0]


def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Tensor | tuple[Tensor, ...]:
    """The distinct elements, or slices along `dim`, always in ascending order.

    Each one's position in that result, and how often each occurs, follow if asked for.
    """
    _arguments.flag("unique", "sorted", sorted)
    return distinct("unique", input, dim, True, return_inverse, return_counts)


def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """How often each of 0, 1, 2, ... occurs in a vector of integers, as Int64.

    With `weights`, their totals: Float32 if they are, and otherwise Float64.
    """
    if checked_tensor("bincount", input).is_floating_point():
        raise TypeError(f"bincount: the elements must be integers, but are {input.dtype}")
    totals = occurrences(input, weights, minlength)
    if weights is None:
        return totals
    return _core.cast(totals, dtypes.float32 if weights.dtype is dtypes.float32 else dtypes.float64)


def histc(input: Tensor, bins: int = 100, min: float = 0, max: float = 0) -> Tensor:
    """`ops.histc`, with the counts in the dtype of `input`."""
    return _core.cast(histogram("histc", input, bins, min, max), input.dtype)
