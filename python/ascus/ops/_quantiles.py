"""The elements of a given rank: medians, quantiles and the n-th smallest."""

from __future__ import annotations

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import Operand, as_inexact, as_int, checked_tensor, positive_axis, widened
from ascus.ops._extremes import elements_at
from ascus.ops._guards import verified
from ascus.ops._primitive import Primitive
from ascus.ops._selection import flattened
from ascus.ops._sorting import first_in_order

__all__ = ["Median", "NthElement", "Quantile", "median", "nanmedian", "nanquantile", "quantile"]


def lines_of(op: str, x: Tensor, axis: int, keepdims: bool) -> tuple[Tensor, int, bool]:
    """The arguments, checked, with the axis counted from the start. A scalar counts as a vector of one."""
    _arguments.flag(op, "the choice to keep dimensions", keepdims)
    if checked_tensor(op, x).ndim == 0:
        x, keepdims = _core.reshape(x, (1,)), False
    axis = positive_axis(op, x, _arguments.integer(op, "axis", axis))
    if x.shape[axis] == 0:
        raise ValueError(f"{op}: axis {axis} of the shape {x.shape} has no elements to choose from")
    return x, axis, keepdims


def ranked(
    x: Tensor, rank: int, axis: int, keepdims: bool, descending: bool = False
) -> tuple[Tensor, Tensor]:
    """The element that `rank` others come before, and its Int64 position."""
    position = _core.narrow(_core.argsort(x, axis, descending, rank + 1), axis, rank, 1)
    return elements_at(x, position, axis, keepdims)


def _middle(op: str, x: Tensor, axis: int, keepdims: bool, ignores_nan: bool) -> tuple[Tensor, Tensor]:
    x, axis, keepdims = lines_of(op, x, axis, keepdims)
    length = x.shape[axis]
    order = _core.argsort(x, axis, False, (length + 1) // 2)
    if ignores_nan:
        numbers = length - _core.sum(_core.isnan(x), (axis,), True)
        position = _core.take_along_axis(order, _core.maximum(numbers - 1, 0) // 2, axis)
    else:
        peak, at_peak = elements_at(x, _core.argmax(x, axis, True), axis, True)
        position = _core.where(_core.isnan(peak), at_peak, _core.narrow(order, axis, (length - 1) // 2, 1))
    return elements_at(x, position, axis, keepdims)


def median(input: Tensor, axis: int = -1, keepdims: bool = False) -> tuple[Tensor, Tensor]:
    """The middle element along an axis, the lower of two, and its Int64 position. NaN if there is any."""
    return _middle("median", input, axis, keepdims, False)


def nanmedian(input: Tensor, axis: int = -1, keepdims: bool = False) -> tuple[Tensor, Tensor]:
    """`median` of the elements that are not NaN."""
    return _middle("nanmedian", input, axis, keepdims, True)


def _fractions(op: str, q: Operand) -> Tensor:
    if not isinstance(q, Tensor):
        return Tensor(_arguments.number(op, "q", q, "[0, 1]"), dtypes.float64)
    if not q.is_floating_point():
        raise TypeError(f"{op}: q must be floating, but is {q.dtype}")
    if q.ndim > 1:
        raise ValueError(f"{op}: q must be a scalar or a vector, but its shape is {q.shape}")
    return verified(_core.cast(q, dtypes.float64), (q >= 0) & (q <= 1), f"{op}: q must be in [0, 1]")


def _quantile(op: str, x: Tensor, q: Operand, axis: int | None, keepdims: bool, ignores_nan: bool) -> Tensor:
    x, fractions = as_inexact(op, x), _fractions(op, q)
    lines, along, _ = lines_of(op, flattened(op, x) if axis is None else x, axis or 0, keepdims)
    ordered = widened(first_in_order(op, _core.moveaxis(lines, along, -1), -1, False)[0])
    length = ordered.shape[-1]
    numbers = length - _core.sum(_core.isnan(ordered), (-1,), True)
    place = flattened(op, fractions) * _core.maximum(numbers - 1, 0)
    if not ignores_nan:
        place = _core.where(numbers < length, length - 1, place)
    below, above = (
        _core.take_along_axis(ordered, _core.cast(whole(place), dtypes.int64), -1)
        for whole in (_core.floor, _core.ceil)
    )
    share = _core.cast(place - _core.floor(place), ordered.dtype)
    # Weighing equal neighbours would round them, or make NaN of an infinity.
    are_equal = below == above
    mixed = _core.where(are_equal, below, below * (1 - share) + _core.where(are_equal, 0, above) * share)
    kept = [1 if axis is None or i == along else size for i, size in enumerate(x.shape)]
    shape = (*fractions.shape, *(kept if keepdims else ordered.shape[:-1]))
    return _core.cast(_core.reshape(_core.moveaxis(mixed, -1, 0), shape), x.dtype)


def quantile(input: Tensor, q: Operand, axis: int | None = None, keepdims: bool = False) -> Tensor:
    """The value at the fraction `q` of the sorted elements, interpolated linearly. NaN if there is any.

    A vector `q` adds a first axis.
    """
    return _quantile("quantile", input, q, axis, keepdims, False)


def nanquantile(input: Tensor, q: Operand, axis: int | None = None, keepdims: bool = False) -> Tensor:
    """`quantile` of the elements that are not NaN."""
    return _quantile("nanquantile", input, q, axis, keepdims, True)


class Median(Primitive):
    """`median` or `nanmedian`; with `global_median`, of all elements, and then the position is always 0."""

    def __init__(
        self, global_median: bool = False, axis: int = 0, keep_dims: bool = False, ignore_nan: bool = False
    ) -> None:
        super().__init__(
            "Median",
            global_median=_arguments.flag("Median", "global_median", global_median),
            axis=_arguments.integer("Median", "axis", axis),
            keep_dims=_arguments.flag("Median", "keep_dims", keep_dims),
            ignore_nan=_arguments.flag("Median", "ignore_nan", ignore_nan),
        )
        if global_median and (axis != 0 or keep_dims):
            raise ValueError("Median: with global_median=True, axis must be 0 and keep_dims False")

    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]:
        elements = flattened("Median", x) if self.global_median else x
        value, position = _middle("Median", elements, self.axis, self.keep_dims, self.ignore_nan)
        return value, position * 0 if self.global_median else position


class Quantile(Primitive):
    """`quantile` or `nanquantile`."""

    def __init__(self, dim: int | None = None, keep_dims: bool = False, ignore_nan: bool = False) -> None:
        super().__init__(
            "Quantile",
            dim=None if dim is None else _arguments.integer("Quantile", "dim", dim),
            keep_dims=_arguments.flag("Quantile", "keep_dims", keep_dims),
            ignore_nan=_arguments.flag("Quantile", "ignore_nan", ignore_nan),
        )

    def __call__(self, input: Tensor, q: Operand) -> Tensor:
        return _quantile("Quantile", input, q, self.dim, self.keep_dims, self.ignore_nan)


class NthElement(Primitive):
    """The element at position `n` of the sorted last axis: ascending, or with `reverse` descending."""

    def __init__(self, reverse: bool = False) -> None:
        super().__init__("NthElement", reverse=_arguments.flag("NthElement", "reverse", reverse))

    def __call__(self, input: Tensor, n: int | Tensor) -> Tensor:
        axis, rank = positive_axis(self.name, input, -1), as_int(n)
        if not 0 <= rank < input.shape[axis]:
            raise ValueError(f"NthElement: n must be in [0, {input.shape[axis]}), but got {rank}")
        return ranked(input, rank, axis, False, self.reverse)[0]
