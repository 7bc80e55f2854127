"""Functions that combine the elements along some axes. No axes, or None, means all of them."""

from __future__ import annotations

import math
from collections.abc import Callable

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.numpy._adapt import (
    ArrayLike,
    along,
    as_array,
    as_floating,
    cast_if_asked,
    distinct_axes,
    promoted,
    with_axis,
)
from ascus.numpy._dtypes import INTEGERS, DTypeLike, as_dtype, result_type
from ascus.ops._adapt import Axes, Operand, as_axes, checked_tensor, widened

__all__ = [
    "amax", "amin", "argmax", "argmin", "average", "count_nonzero", "cumprod", "cumsum", "max", "mean", "min",
    "nancumsum", "nanmax", "nanmean", "nanmin", "nanstd", "nansum", "nanvar", "norm", "ptp", "sometrue",
    "std", "sum", "var",
]  # fmt: skip


def _axes(op: str, x: Tensor, axis: Axes) -> tuple[int, ...]:
    return distinct_axes(op, x.ndim, as_axes(op, x, axis))


def _keeps(op: str, keepdims: bool) -> bool:
    return bool(_arguments.of_type(op, "keepdims", keepdims, bool, int))


def sum(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
    initial: float | None = None,
) -> Tensor:
    """The sum, plus `initial`. Integers and bools give Int64, unless `dtype` says otherwise."""
    x = as_array(a)
    total = ops.sum(
        x, _axes("sum", x, axis), _keeps("sum", keepdims), dtype=None if dtype is None else as_dtype(dtype)
    )
    if initial is None:
        return total
    return cast_if_asked(total + _arguments.of_type("sum", "initial", initial, int, float, bool), dtype)


def _worked_for(a: ArrayLike, dtype: DTypeLike | None) -> Tensor:
    """`a` as floats with the precision that a result in `dtype` needs."""
    x = as_array(a)
    return as_floating(x if dtype is None else _core.cast(x, result_type(x, dtype)))


def mean(a: ArrayLike, axis: Axes = None, keepdims: bool = False, dtype: DTypeLike | None = None) -> Tensor:
    """The mean. Integers and bools give Float32, unless `dtype` says otherwise."""
    x = _worked_for(a, dtype)
    return cast_if_asked(_core.mean(x, _axes("mean", x, axis), _keeps("mean", keepdims)), dtype)


def average(
    x: ArrayLike, axis: Axes = None, weights: ArrayLike | None = None, returned: bool = False
) -> Tensor | tuple[Tensor, Tensor]:
    """The weighted mean, and with `returned` the sum of its weights. These fit `x`, or one axis of it."""
    values, shares = map(as_floating, promoted(x, 1 if weights is None else weights))
    axes = _axes("average", values, axis)
    if weights is not None and shares.shape != values.shape:
        if axis is None or len(axes) != 1 or shares.shape != (values.shape[axes[0]],):
            raise ValueError(
                f"average: weights of shape {shares.shape} fit neither {values.shape} nor its axis {axis}"
            )
        shares = along(shares, axes[0], values.ndim)
    total = _core.sum(_core.broadcast_to(widened(shares), values.shape), axes)
    result = _core.cast(_core.sum(widened(values) * shares, axes) / total, values.dtype)
    return (result, _core.cast(total, values.dtype)) if returned else result


def var(x: ArrayLike, axis: Axes = None, ddof: int = 0, keepdims: bool = False) -> Tensor:
    """The variance, with `ddof` taken off the number of elements."""
    values = as_floating(x)
    return ops.var(values, _axes("var", values, axis), ddof, _keeps("var", keepdims))


def std(x: ArrayLike, axis: Axes = None, ddof: int = 0, keepdims: bool = False) -> Tensor:
    """The standard deviation, with `ddof` taken off the number of elements."""
    values = as_floating(x)
    return ops.std(values, _axes("std", values, axis), ddof, _keeps("std", keepdims))


def _extreme(
    find: Callable[..., Tensor],
    a: Tensor,
    axis: Axes,
    keepdims: bool,
    initial: Operand | None,
    where: ArrayLike,
) -> Tensor:
    op = find.__name__
    mask = None if where is True else as_array(where, dtypes.bool_)
    return find(a, _axes(op, checked_tensor(op, a), axis), _keeps(op, keepdims), initial=initial, where=mask)


def amax(
    a: Tensor,
    axis: Axes = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: ArrayLike = True,
) -> Tensor:
    """The largest of `initial` and the elements at which `where` holds."""
    return _extreme(ops.amax, a, axis, keepdims, initial, where)


def amin(
    a: Tensor,
    axis: Axes = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: ArrayLike = True,
) -> Tensor:
    """The smallest of `initial` and the elements at which `where` holds."""
    return _extreme(ops.amin, a, axis, keepdims, initial, where)


max = amax
min = amin


def ptp(x: Tensor, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The largest element less the smallest."""
    return amax(checked_tensor("ptp", x), axis, keepdims) - amin(x, axis, keepdims)


def argmax(a: ArrayLike, axis: int | None = None) -> Tensor:
    """The Int64 position of the first maximum along an axis, or among all elements in row-major order."""
    return _core.argmax(*with_axis("argmax", as_array(a), axis))


def argmin(a: ArrayLike, axis: int | None = None) -> Tensor:
    """The Int32 position of the first minimum along an axis, or among all elements in row-major order."""
    return ops.argmin(*with_axis("argmin", as_array(a), axis))


def sometrue(a: ArrayLike, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """Whether some element is non-zero."""
    x = as_array(a)
    return _core.any(x, _axes("sometrue", x, axis), _arguments.flag("sometrue", "keepdims", keepdims))


def count_nonzero(x: ArrayLike, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The Int32 number of elements that are not zero."""
    return sum(as_array(x, dtypes.bool_), axis, dtypes.int32, keepdims)


def norm(x: ArrayLike, ord: float | str | None = None, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The norm of vectors (one axis) or matrices (two); by default the root of the sum of all squares."""
    return ops.norm(as_floating(x), ord, tuple(axis) if isinstance(axis, list) else axis, keepdims)


def _running(
    op: str,
    scan: Callable[[Tensor, int, bool], Tensor],
    a: ArrayLike,
    axis: int | None,
    dtype: DTypeLike | None,
) -> Tensor:
    x, axis = with_axis(op, as_array(a, dtype), axis)
    if dtype is None and x.dtype in (dtypes.bool_, dtypes.int8, dtypes.int16, dtypes.uint8, dtypes.uint16):
        x = _core.cast(x, dtypes.int32)
    return _core.cast(scan(x, axis, False), x.dtype)


def cumsum(a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None) -> Tensor:
    """The running sum along an axis, or of all elements. Narrow integers and bools give Int32."""
    return _running("cumsum", _core.cumsum, a, axis, dtype)


def cumprod(a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None) -> Tensor:
    """The running product along an axis, or of all elements. Narrow integers and bools give Int32."""
    return _running("cumprod", _core.cumprod, a, axis, dtype)


def _without_nan(x: Tensor, value: float) -> Tensor:
    return x if x.dtype in INTEGERS or x.dtype is dtypes.bool_ else _core.where(_core.isnan(x), value, x)


def nancumsum(a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None) -> Tensor:
    """`cumsum`, with NaN counted as zero."""
    return _running("nancumsum", _core.cumsum, _without_nan(as_array(a), 0), axis, dtype)


def nansum(a: ArrayLike, axis: Axes = None, dtype: DTypeLike | None = None, keepdims: bool = False) -> Tensor:
    """`sum`, with NaN counted as zero."""
    return sum(_without_nan(as_array(a), 0), axis, dtype, keepdims)


def _extreme_number(
    find: Callable[..., Tensor], loser: float, a: ArrayLike, axis: Axes, keepdims: bool
) -> Tensor:
    x = as_array(a)
    found = find(_without_nan(x, loser), axis, keepdims)
    return (
        _core.where(sometrue(x == x, axis, bool(keepdims)), found, math.nan)
        if x.is_floating_point()
        else found
    )


def nanmax(a: ArrayLike, axis: Axes = None, dtype: DTypeLike | None = None, keepdims: bool = False) -> Tensor:
    """The largest element that is not NaN; NaN if there is none."""
    return cast_if_asked(_extreme_number(amax, -math.inf, a, axis, keepdims), dtype)


def nanmin(a: ArrayLike, axis: Axes = None, dtype: DTypeLike | None = None, keepdims: bool = False) -> Tensor:
    """The smallest element that is not NaN; NaN if there is none."""
    return cast_if_asked(_extreme_number(amin, math.inf, a, axis, keepdims), dtype)


def nanmean(
    a: ArrayLike, axis: Axes = None, dtype: DTypeLike | None = None, keepdims: bool = False
) -> Tensor:
    """The mean of the elements that are not NaN."""
    x = _worked_for(a, dtype)
    return cast_if_asked(ops.nanmean(x, _axes("nanmean", x, axis), _keeps("nanmean", keepdims)), dtype)


def _variance_of_numbers(x: Tensor, axis: Axes, ddof: int, keepdims: bool) -> Tensor:
    x = widened(x)
    is_number = _core.logical_not(_core.isnan(x))
    deviations = _core.where(is_number, x - nanmean(x, axis, keepdims=True), 0)
    freedom = sum(is_number, axis, keepdims=keepdims) - _arguments.integer("nanvar", "ddof", ddof)
    squares = _core.square(_core.abs(deviations) if x.is_complex() else deviations)
    return _core.where(
        freedom > 0, sum(squares, axis, keepdims=keepdims) / _core.maximum(freedom, 1), math.nan
    )


def nanvar(
    a: ArrayLike, axis: Axes = None, dtype: DTypeLike | None = None, ddof: int = 0, keepdims: bool = False
) -> Tensor:
    """The variance of the elements that are not NaN; NaN unless there are more than `ddof`."""
    x = _worked_for(a, dtype)
    return as_array(
        _variance_of_numbers(x, axis, ddof, keepdims), _core.real(x).dtype if dtype is None else dtype
    )


def nanstd(
    a: ArrayLike, axis: Axes = None, dtype: DTypeLike | None = None, ddof: int = 0, keepdims: bool = False
) -> Tensor:
    """The root of `nanvar`."""
    x = _worked_for(a, dtype)
    root = _core.sqrt(_variance_of_numbers(x, axis, ddof, keepdims))
    return as_array(root, _core.real(x).dtype if dtype is None else dtype)
