"""Functions that combine the elements along some axes. No axes, or None, means all of them."""

from __future__ import annotations

import builtins
import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from ascus import _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import (
    Axes,
    Operand,
    as_axes,
    as_inexact,
    as_ints,
    as_tensor,
    checked_tensor,
    widened,
)
from ascus.ops._primitive import Primitive

__all__ = [
    "ArgMaxWithValue", "ArgMinWithValue", "Argmax", "Argmin", "ReduceAll", "ReduceAny", "ReduceMax",
    "ReduceMean", "ReduceMin", "ReduceProd", "ReduceSum", "all", "amax", "amin", "any", "argmax", "argmin",
    "clip_by_global_norm", "logsumexp", "max", "mean", "min", "norm", "prod", "reduce_max",
    "reduce_sum", "std", "sum", "var",
]  # fmt: skip


def _accumulating(op: str, x: Tensor, dtype: dtypes.Type | None) -> Tensor:
    """`x` in the dtype asked for; by default, narrow integers are widened so that totals fit."""
    if dtype is None and checked_tensor(op, x).dtype in dtypes.int_type + dtypes.uint_type[:-1]:
        dtype = dtypes.int64
    return x if dtype is None else _core.cast(x, dtype)


def sum(
    input: Tensor, dim: Axes = None, keepdim: bool = False, *, dtype: dtypes.Type | None = None
) -> Tensor:
    """The sum. Integers and bools give Int64, unless `dtype` says otherwise."""
    total = _core.sum(_accumulating("sum", input, dtype), as_axes("sum", input, dim), keepdim)
    return total if dtype is None else _core.cast(total, dtype)


def prod(
    input: Tensor, axis: Axes = None, keep_dims: bool = False, dtype: dtypes.Type | None = None
) -> Tensor:
    """The product. Integers and bools give Int64, unless `dtype` says otherwise."""
    product = _core.prod(_accumulating("prod", input, dtype), as_axes("prod", input, axis), keep_dims)
    return product if dtype is None else _core.cast(product, dtype)


def mean(x: Tensor, axis: Axes = None, keep_dims: bool = False) -> Tensor:
    """The mean. Integers and bools give Float32."""
    return _core.mean(x, as_axes("mean", x, axis), keep_dims)


def all(input: Tensor, axis: Axes = None, keep_dims: bool = False) -> Tensor:
    """Whether every element is non-zero."""
    return _core.all(input, as_axes("all", input, axis), keep_dims)


def any(input: Tensor, axis: Axes = None, keep_dims: bool = False) -> Tensor:
    """Whether some element is non-zero."""
    return _core.any(input, as_axes("any", input, axis), keep_dims)


def _bounded(op: str, x: Tensor, initial: Operand | None, where: Tensor | None) -> Tensor:
    """`x` with `initial` in place of what is masked out, or loses to it."""
    if initial is None:
        if where is not None:
            raise ValueError(f"{op}: `where` needs `initial`, for when it leaves out every element")
        return x
    bound = as_tensor(initial, checked_tensor(op, x).dtype)
    x = (_core.maximum if op.endswith("max") else _core.minimum)(x, bound)
    return x if where is None else _core.where(where, x, bound)


def amax(
    input: Tensor,
    axis: Axes = None,
    keepdims: bool = False,
    *,
    initial: Operand | None = None,
    where: Tensor | None = None,
) -> Tensor:
    """The largest of `initial` and the elements at which `where` holds."""
    return _core.amax(_bounded("amax", input, initial, where), as_axes("amax", input, axis), keepdims)


def amin(
    input: Tensor,
    axis: Axes = None,
    keepdims: bool = False,
    *,
    initial: Operand | None = None,
    where: Tensor | None = None,
) -> Tensor:
    """The smallest of `initial` and the elements at which `where` holds."""
    return _core.amin(_bounded("amin", input, initial, where), as_axes("amin", input, axis), keepdims)


def _position(
    find: Callable[[Tensor, int, bool], Tensor], x: Tensor, axis: int | None, keepdims: bool
) -> Tensor:
    if axis is not None and checked_tensor("argmax and argmin", x).ndim > 0:
        return find(x, axis, keepdims)
    position = find(_core.reshape(x, (-1,)), axis or 0, False)
    return _core.reshape(position, [1] * x.ndim) if keepdims else position


def argmax(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """The position of the first maximum along an axis, or among all elements in row-major order."""
    return _position(_core.argmax, input, dim, keepdim)


def argmin(input: Tensor, axis: int | None = None, keepdims: bool = False) -> Tensor:
    """The Int32 position of the first minimum along an axis, or among all elements in row-major order."""
    return _core.cast(_position(_core.argmin, input, axis, keepdims), dtypes.int32)


def _with_position(op: str, x: Tensor, axis: int | None, keepdims: bool) -> tuple[Tensor, Tensor]:
    extreme, find = (amax, _core.argmax) if op == "max" else (amin, _core.argmin)
    if axis is None or checked_tensor(op, x).ndim == 0:
        return extreme(x, axis, keepdims), _core.full((), dtypes.int64, 0)
    positions = find(x, axis, True)
    values = _core.take_along_axis(x, positions, axis)
    return (
        (values, positions) if keepdims else (_core.squeeze(values, [axis]), _core.squeeze(positions, [axis]))
    )


def max(
    input: Tensor,
    axis: int | None = None,
    keepdims: bool = False,
    *,
    initial: Operand | None = None,
    where: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """The maxima along an axis and their positions. With no axis, the position is always 0."""
    return _with_position("max", _bounded("max", input, initial, where), axis, keepdims)


def min(
    input: Tensor,
    axis: int | None = None,
    keepdims: bool = False,
    *,
    initial: Operand | None = None,
    where: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """The minima along an axis and their positions. With no axis, the position is always 0."""
    return _with_position("min", _bounded("min", input, initial, where), axis, keepdims)


def _squared_magnitude(x: Tensor) -> Tensor:
    return _core.square(_core.abs(x) if x.is_complex() else x)


def _real_like(result: Tensor, x: Tensor) -> Tensor:
    """A result worked in float32, back in the half dtype that it came from."""
    return _core.cast(result, x.dtype) if x.is_floating_point() else result


def _variance(op: str, x: Tensor, axis: Axes, ddof: int, keepdims: bool) -> Tensor:
    x, axes = widened(as_inexact(op, x)), as_axes(op, x, axis)
    squares = _core.sum(_squared_magnitude(x - _core.mean(x, axes, True)), axes, keepdims)
    return squares / builtins.max(math.prod(x.shape[i] for i in axes) - ddof, 0)


def var(input: Tensor, axis: Axes = None, ddof: int = 0, keepdims: bool = False) -> Tensor:
    """The variance, with `ddof` taken off the number of elements."""
    return _real_like(_variance("var", input, axis, ddof, keepdims), input)


def std(input: Tensor, axis: Axes = None, ddof: int = 0, keepdims: bool = False) -> Tensor:
    """The standard deviation, with `ddof` taken off the number of elements."""
    return _real_like(_core.sqrt(_variance("std", input, axis, ddof, keepdims)), input)


def logsumexp(input: Tensor, dim: Axes, keepdim: bool = False) -> Tensor:
    """log(sum(exp(x))), without overflow."""
    x, axes = widened(as_inexact("logsumexp", input)), as_axes("logsumexp", input, dim)
    peak = _core.amax(_core.stop_gradient(x), axes, True) if x.size else _core.sum(x, axes, True)
    peak = _core.where(_core.isfinite(peak), peak, 0)
    result = _core.log(_core.sum(_core.exp(x - peak), axes, True)) + peak
    return _real_like(result if keepdim else _core.squeeze(result, axes), input)


def _vector_norm(x: Tensor, order: float, axes: Sequence[int], keepdims: bool) -> Tensor:
    if math.isinf(order):
        return (_core.amax if order > 0 else _core.amin)(_core.abs(x), axes, keepdims)
    if order == 0:
        return _core.sum(_core.cast(_core.not_equal(x, 0), _core.real(x).dtype), axes, keepdims)
    total = _core.sum(_squared_magnitude(x) if order == 2 else _core.abs(x) ** order, axes, keepdims)
    # The root has no slope at zero, where the norm's gradient is taken to be zero.
    is_zero = _core.equal(total, 0) & (order > 0)
    return _core.where(is_zero, 0, _core.where(is_zero, 1, total) ** (1 / order))


def norm(
    A: Tensor,
    ord: float | str | None = None,
    dim: Axes = None,
    keepdim: bool = False,
    *,
    dtype: dtypes.Type | None = None,
) -> Tensor:
    """The norm of vectors (one axis) or matrices (two); by default the root of the sum of all squares."""
    A = A if dtype is None else _core.cast(A, dtype)
    x, axes = widened(as_inexact("norm", A)), as_axes("norm", A, dim)
    if ord is None or (ord == "fro" and len(axes) == 2):
        result = _vector_norm(x, 2, axes, keepdim)
    elif len(axes) == 1 and not isinstance(ord, str):
        result = _vector_norm(x, ord, axes, keepdim)
    elif len(axes) == 2 and ord in (2, -2, "nuc"):
        raise NotImplementedError(f"norm: the matrix norm of order {ord!r} needs singular values")
    elif len(axes) == 2 and not isinstance(ord, str) and abs(ord) in (1, math.inf):
        summed, compared = axes if abs(ord) == 1 else axes[::-1]
        result = _vector_norm(
            _vector_norm(x, 1, [summed], True), math.copysign(math.inf, ord), [compared], True
        )
        result = result if keepdim else _core.squeeze(result, axes)
    else:
        raise ValueError(f"norm: there is no norm of order {ord!r} over {len(axes)} axes")
    return _real_like(result, A)


def clip_by_global_norm(
    x: Sequence[Tensor], clip_norm: float = 1.0, use_norm: None = None
) -> tuple[Tensor, ...]:
    """The tensors, scaled alike so that the norm of all their elements together is at most `clip_norm`."""
    if use_norm is not None or clip_norm <= 0:
        raise ValueError(
            f"clip_by_global_norm: clip_norm must be positive and use_norm None, "
            f"but got {clip_norm} and {use_norm}"
        )
    squares = [sum(_squared_magnitude(widened(checked_tensor("clip_by_global_norm", part)))) for part in x]
    scale = clip_norm * _core.rsqrt(_core.maximum(builtins.sum(squares), float(clip_norm) ** 2))
    return tuple(_real_like(widened(part) * scale, part) for part in x)


class _Reduction(Primitive):
    _reduce: ClassVar[Any]

    def __init__(self, keep_dims: bool = False) -> None:
        super().__init__(type(self).__name__, keep_dims=keep_dims)

    def __call__(self, x: Tensor, axis: Axes = ()) -> Tensor:
        result: Tensor = type(self)._reduce(x, as_axes(self.name, x, axis), self.keep_dims)
        return result


class ReduceSum(_Reduction):
    """The sum, in the operand's dtype. With `skip_mode`, no axes means none rather than all."""

    _reduce = _core.sum

    def __init__(self, keep_dims: bool = False, skip_mode: bool = False) -> None:
        super().__init__(keep_dims)
        self.add_prim_attr("skip_mode", skip_mode)

    def __call__(self, x: Tensor, axis: Axes = ()) -> Tensor:
        return x if self.skip_mode and axis is not None and not as_ints(axis) else super().__call__(x, axis)


class ReduceMean(_Reduction):
    """The mean."""

    _reduce = _core.mean


class ReduceProd(_Reduction):
    """The product, in the operand's dtype."""

    _reduce = _core.prod


class ReduceMax(_Reduction):
    """The maximum."""

    _reduce = _core.amax


class ReduceMin(_Reduction):
    """The minimum."""

    _reduce = _core.amin


class ReduceAll(_Reduction):
    """Whether every element is true."""

    _reduce = _core.all


class ReduceAny(_Reduction):
    """Whether some element is true."""

    _reduce = _core.any


reduce_sum = ReduceSum()
reduce_max = ReduceMax()


class Argmax(Primitive):
    """The position of the first maximum along `axis`."""

    def __init__(self, axis: int = -1, output_type: dtypes.Type = dtypes.int32) -> None:
        super().__init__("Argmax", axis=axis, output_type=output_type)

    def __call__(self, x: Tensor) -> Tensor:
        return _core.cast(argmax(x, self.axis), self.output_type)


class Argmin(Primitive):
    """The position of the first minimum along `axis`."""

    def __init__(self, axis: int = -1, output_type: dtypes.Type = dtypes.int32) -> None:
        super().__init__("Argmin", axis=axis, output_type=output_type)

    def __call__(self, x: Tensor) -> Tensor:
        return _core.cast(_position(_core.argmin, x, self.axis, False), self.output_type)


class ArgMaxWithValue(Primitive):
    """The positions of the maxima along `axis`, then the maxima."""

    def __init__(self, axis: int = 0, keep_dims: bool = False) -> None:
        super().__init__("ArgMaxWithValue", axis=axis, keep_dims=keep_dims)

    def __call__(self, input: Tensor) -> tuple[Tensor, Tensor]:
        return max(input, self.axis, self.keep_dims)[::-1]


class ArgMinWithValue(Primitive):
    """The positions of the minima along `axis`, then the minima."""

    def __init__(self, axis: int = 0, keep_dims: bool = False) -> None:
        super().__init__("ArgMinWithValue", axis=axis, keep_dims=keep_dims)

    def __call__(self, input: Tensor) -> tuple[Tensor, Tensor]:
        return min(input, self.axis, self.keep_dims)[::-1]
