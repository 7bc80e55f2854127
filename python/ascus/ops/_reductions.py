"""Sums, products, means and counts along some axes. No axes, or None, means all of them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, ClassVar

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import Axes, as_axes, as_inexact, as_ints, checked_tensor, widened
from ascus.ops._guards import same_dtype
from ascus.ops._matrices import rounded_like
from ascus.ops._primitive import Primitive, class_of

__all__ = [
    "CountNonZero", "EqualCount", "ReduceAll", "ReduceAny", "ReduceMax", "ReduceMean", "ReduceMin",
    "ReduceProd", "ReduceSum", "all", "any", "count_nonzero", "logsumexp", "mean", "nanmean",
    "nansum", "prod", "reduce_max", "reduce_mean", "reduce_min", "reduce_sum", "sum",
]  # fmt: skip

_NARROW_INTEGERS = frozenset(dtypes.int_type[:-1] + dtypes.uint_type[:-1])
_INTEGERS = frozenset(dtypes.int_type + dtypes.uint_type)


class RepeatedAxisError(ValueError, RuntimeError):
    """A bad argument, for which MindSpore documents a RuntimeError."""


def reduced_axes(op: str, x: Tensor, axes: Axes, keepdims: bool) -> Sequence[int]:
    """`as_axes`, with the checks that all reductions share."""
    if type(keepdims) is not bool or type(axes) is bool or not isinstance(x, Tensor):
        checked_tensor(op, x)
        _arguments.flag(op, "the choice to keep dimensions", keepdims)
        raise TypeError(f"{op}: an axis must be an int, but got a bool")
    if axes is None or (type(axes) is tuple and not axes):
        return tuple(range(x.ndim))
    if type(axes) is int and x.ndim:
        return (axes,)
    listed, rank = as_axes(op, x, axes), x.ndim
    if len({axis + rank if axis < 0 else axis for axis in listed}) < len(listed):
        raise RepeatedAxisError(f"{op}: an axis is named twice in {listed}")
    return listed


def count_along(x: Tensor, axes: Sequence[int]) -> int:
    """How many elements a reduction over these valid axes combines."""
    shape = x.shape
    return math.prod([shape[axis] for axis in axes])


def _accumulating(x: Tensor, dtype: dtypes.Type | None) -> Tensor:
    """`x` in the dtype asked for; by default, narrow integers are widened so that totals fit."""
    if dtype is None:
        return _core.cast(x, dtypes.int64) if x.dtype in _NARROW_INTEGERS else x
    return _core.cast(x, dtype)


def sum(
    input: Tensor, dim: Axes = None, keepdim: bool = False, *, dtype: dtypes.Type | None = None
) -> Tensor:
    """The sum. Integers and bools give Int64, unless `dtype` says otherwise."""
    axes = reduced_axes("sum", input, dim, keepdim)
    if dtype is None and input.dtype in _NARROW_INTEGERS:
        return _core.integer_sum(input, axes, keepdim)
    total = _core.sum(_accumulating(input, dtype), axes, keepdim)
    return total if dtype is None else _core.cast(total, dtype)


def prod(
    input: Tensor, axis: Axes = None, keep_dims: bool = False, dtype: dtypes.Type | None = None
) -> Tensor:
    """The product. Integers and bools give Int64, unless `dtype` says otherwise."""
    axes = reduced_axes("prod", input, axis, keep_dims)
    product = _core.prod(_accumulating(input, dtype), axes, keep_dims)
    return product if dtype is None else _core.cast(product, dtype)


def _integer_mean(x: Tensor, axes: Sequence[int], keepdims: bool) -> Tensor:
    wide = _accumulating(x, None)
    total = _core.sum(wide, axes, keepdims)
    if count_along(x, axes) == 0 and total.size:
        raise ValueError(f"mean: axes {axes} of the shape {x.shape} are empty, and {x.dtype} has no NaN")
    count = _core.cast(_core.constant((), dtypes.int64, 0) + count_along(x, axes), wide.dtype)
    if x.dtype in _NARROW_INTEGERS:
        return _core.cast(_core.truncate_divide(total, count), x.dtype)
    # A total of 64-bit integers may overflow, but the totals of their quotients and remainders cannot.
    rest = _core.sum(wide % count, axes, keepdims)
    floor = _core.sum(wide // count, axes, keepdims) + rest // count
    zero = _core.zeros_like(count)
    return floor + _core.logical_and(floor < zero, rest % count > zero)


def _mean(x: Tensor, axes: Sequence[int], keepdims: bool) -> Tensor:
    return (_integer_mean if x.dtype in _INTEGERS else _core.mean)(x, axes, keepdims)


def mean(x: Tensor, axis: Axes = None, keep_dims: bool = False) -> Tensor:
    """The mean. Integers keep their dtype, and are rounded towards zero; bools give Float32."""
    return _mean(x, reduced_axes("mean", x, axis, keep_dims), keep_dims)


def all(input: Tensor, axis: Axes = None, keep_dims: bool = False) -> Tensor:
    """Whether every element is non-zero."""
    return _core.all(input, reduced_axes("all", input, axis, keep_dims), keep_dims)


def any(input: Tensor, axis: Axes = None, keep_dims: bool = False) -> Tensor:
    """Whether some element is non-zero."""
    return _core.any(input, reduced_axes("any", input, axis, keep_dims), keep_dims)


def without_nan(op: str, x: Tensor) -> Tensor:
    """`x` with zero for NaN."""
    is_inexact = checked_tensor(op, x).is_floating_point() or x.is_complex()
    return _core.where(_core.isnan(x), 0, x) if is_inexact else x


def nansum(
    input: Tensor, axis: Axes = None, keepdims: bool = False, *, dtype: dtypes.Type | None = None
) -> Tensor:
    """The sum of the elements that are not NaN. Integers keep their dtype, unless `dtype` says otherwise."""
    axes, x = reduced_axes("nansum", input, axis, keepdims), without_nan("nansum", input)
    if dtype is None:
        return _core.sum(x, axes, keepdims)
    wide = _core.cast(x, dtype) if dtype is dtypes.float64 else widened(_accumulating(x, None))
    return _core.cast(_core.sum(wide, axes, keepdims), dtype)


def nanmean(
    input: Tensor, axis: Axes = None, keepdims: bool = False, *, dtype: dtypes.Type | None = None
) -> Tensor:
    """The mean of the elements that are not NaN; NaN if there are none. Integers give Float32."""
    axes, x = reduced_axes("nanmean", input, axis, keepdims), as_inexact("nanmean", input)
    wide = _core.cast(x, dtype) if dtype is dtypes.float64 else widened(x)
    count = _core.sum(_core.logical_not(_core.isnan(x)), axes, keepdims)
    return _core.cast(_core.sum(without_nan("nanmean", wide), axes, keepdims) / count, dtype or x.dtype)


def count_nonzero(
    x: Tensor, axis: Axes = (), keep_dims: bool = False, dtype: dtypes.Type = dtypes.int32
) -> Tensor:
    """How many elements are not zero."""
    axes = reduced_axes("count_nonzero", x, axis, keep_dims)
    return _core.cast(_core.sum(_core.cast(x, dtypes.bool_), axes, keep_dims), dtype)


def logsumexp(input: Tensor, dim: Axes, keepdim: bool = False) -> Tensor:
    """log(sum(exp(x))), without overflow."""
    axes, x = reduced_axes("logsumexp", input, dim, keepdim), widened(as_inexact("logsumexp", input))
    peak = _core.amax(_core.stop_gradient(x), axes, True) if x.size else _core.sum(x, axes, True)
    peak = _core.where(_core.isfinite(peak), peak, 0)
    result = _core.log(_core.sum(_core.exp(x - peak), axes, True)) + peak
    return rounded_like(result if keepdim else _core.squeeze(result, axes), input)


def _equal_count(x: Tensor, y: Tensor) -> Tensor:
    """At how many places two tensors agree, as a vector of one element of their dtype."""
    same_dtype("EqualCount", x=x, y=y)
    if x.shape != y.shape:
        raise ValueError(f"EqualCount: the shapes must be the same, but are {x.shape} and {y.shape}")
    return _core.reshape(count_nonzero(_core.equal(x, y), dtype=x.dtype), (1,))


EqualCount = class_of("EqualCount", _equal_count)


class CountNonZero(Primitive):
    """`count_nonzero` along fixed axes, as Int64."""

    def __init__(self, dims: Axes = None) -> None:
        super().__init__("CountNonZero", dims=[] if dims is None else list(as_ints(dims)))

    def __call__(self, x: Tensor) -> Tensor:
        return count_nonzero(x, self.dims, dtype=dtypes.int64)


class _Reduction(Primitive):
    _reduce: ClassVar[Any]

    def __init__(self, keep_dims: bool = False) -> None:
        name = type(self).__name__
        super().__init__(name, keep_dims=_arguments.flag(name, "keep_dims", keep_dims))

    def __call__(self, x: Tensor, axis: Axes = ()) -> Tensor:
        result: Tensor = self._reduce(x, reduced_axes(self.name, x, axis, self.keep_dims), self.keep_dims)
        return result


class ReduceSum(_Reduction):
    """The sum, in the operand's dtype. With `skip_mode`, no axes means none rather than all."""

    _reduce = staticmethod(_core.sum)

    def __init__(self, keep_dims: bool = False, skip_mode: bool = False) -> None:
        super().__init__(keep_dims)
        self.add_prim_attr("skip_mode", _arguments.flag("ReduceSum", "skip_mode", skip_mode))

    def __call__(self, x: Tensor, axis: Axes = ()) -> Tensor:
        if self.skip_mode and axis is not None and not as_ints(axis):
            return checked_tensor("ReduceSum", x)
        return super().__call__(x, axis)


class ReduceMean(_Reduction):
    """The mean, as `mean` gives it."""

    _reduce = staticmethod(_mean)


class ReduceProd(_Reduction):
    """The product, in the operand's dtype."""

    _reduce = staticmethod(_core.prod)


class ReduceMax(_Reduction):
    """The maximum."""

    _reduce = staticmethod(_core.amax)


class ReduceMin(_Reduction):
    """The minimum."""

    _reduce = staticmethod(_core.amin)


class ReduceAll(_Reduction):
    """Whether every element is true."""

    def __call__(self, input: Tensor, axis: Axes = None) -> Tensor:
        return all(input, axis, self.keep_dims)


class ReduceAny(_Reduction):
    """Whether some element is true."""

    _reduce = staticmethod(_core.any)


reduce_sum = ReduceSum()
reduce_mean = ReduceMean()
reduce_max = ReduceMax()
reduce_min = ReduceMin()
