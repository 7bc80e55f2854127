"""Measures of spread. Integers and bools give Float32."""

from __future__ import annotations

from numbers import Integral

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import Axes, as_inexact, as_ints, checked_tensor, widened
from ascus.ops._matrices import rounded_like
from ascus.ops._primitive import Primitive
from ascus.ops._reductions import count_along, reduced_axes

__all__ = ["ReduceStd", "cov", "std", "std_mean", "var", "var_mean"]


def _moments(op: str, x: Tensor, axis: Axes, ddof: int, keepdims: bool) -> tuple[Tensor, Tensor]:
    """The variance and the mean, still in the dtype that they were worked in."""
    axes = reduced_axes(op, x, axis, keepdims)
    if not isinstance(ddof, Integral):
        raise TypeError(f"{op}: the correction of the count must be an int, but got {type(ddof).__name__}")
    x = widened(as_inexact(op, x))
    mean = _core.mean(x, axes, True)
    deviations = x - mean
    squares = _core.square(_core.abs(deviations) if x.is_complex() else deviations)
    variance = _core.sum(squares, axes, keepdims) / max(count_along(x, axes) - int(ddof), 0)
    return variance, mean if keepdims else _core.squeeze(mean, axes)


def _root(variance: Tensor) -> Tensor:
    # The root has no slope at zero, where the gradient is taken to be zero.
    is_zero = _core.equal(variance, 0)
    return _core.where(is_zero, 0, _core.sqrt(_core.where(is_zero, 1, variance)))


def var(input: Tensor, axis: Axes = None, ddof: int = 0, keepdims: bool = False) -> Tensor:
    """The variance, with `ddof` taken off the number of elements."""
    return rounded_like(_moments("var", input, axis, ddof, keepdims)[0], input)


def std(input: Tensor, axis: Axes = None, ddof: int = 0, keepdims: bool = False) -> Tensor:
    """The standard deviation, with `ddof` taken off the number of elements."""
    return rounded_like(_root(_moments("std", input, axis, ddof, keepdims)[0]), input)


def var_mean(
    input: Tensor, axis: Axes = None, ddof: int = 0, keepdims: bool = False
) -> tuple[Tensor, Tensor]:
    """`var`, then the mean."""
    variance, mean = _moments("var_mean", input, axis, ddof, keepdims)
    return rounded_like(variance, input), rounded_like(mean, input)


def std_mean(
    input: Tensor, axis: Axes = None, ddof: int = 0, keepdims: bool = False
) -> tuple[Tensor, Tensor]:
    """`std`, then the mean."""
    variance, mean = _moments("std_mean", input, axis, ddof, keepdims)
    return rounded_like(_root(variance), input), rounded_like(mean, input)


def _observation_weights(name: str, weights: Tensor, rows: Tensor, are_integers: bool) -> Tensor:
    wanted = dtypes.int_type + dtypes.uint_type if are_integers else dtypes.float_type
    if checked_tensor("cov", weights).dtype not in wanted:
        raise TypeError(
            f"cov: {name} must be {'integers' if are_integers else 'floats'}, not {weights.dtype}"
        )
    if weights.ndim > 1 or weights.size != rows.shape[1]:
        raise ValueError(
            f"cov: {name} needs one weight for each of {rows.shape[1]} observations, "
            f"but has the shape {weights.shape}"
        )
    return _core.cast(_core.reshape(weights, (weights.size,)), _core.real(rows).dtype)


def cov(
    input: Tensor, *, correction: int = 1, fweights: Tensor | None = None, aweights: Tensor | None = None
) -> Tensor:
    """The covariance of each pair of rows, whose columns are observations; of one row, its variance.

    `fweights` says how often each observation was made, and `aweights` how reliable it is.
    """
    if checked_tensor("cov", input).ndim > 2:
        raise ValueError(f"cov: needs at most two axes, but the shape is {input.shape}")
    correction = _arguments.integer("cov", "correction", correction)
    rows = widened(as_inexact("cov", input))
    rows = rows if rows.ndim == 2 else _core.reshape(rows, (1, rows.size))
    weights = _core.constant(rows.shape[1:], _core.real(rows).dtype, 1)
    if fweights is not None:
        weights = _observation_weights("fweights", fweights, rows, True)
    if aweights is not None:
        aweights = _observation_weights("aweights", aweights, rows, False)
        weights = weights * aweights
    is_weighted = fweights is not None or aweights is not None
    total = _core.sum(weights, (0,)) if is_weighted else _core.constant((), weights.dtype, 1) * rows.shape[1]
    lost = correction if aweights is None else correction * _core.sum(weights * aweights, (0,)) / total
    deviations = rows - _core.sum(rows * weights, (1,), True) / total
    products = _core.matmul(deviations * weights, _core.swapaxes(_core.conj(deviations), 0, 1))
    result = rounded_like(products / _core.maximum(total - lost, 0), input)
    return _core.reshape(result, ()) if rows.shape[0] == 1 else result


class ReduceStd(Primitive):
    """`std_mean` along fixed axes. With `unbiased`, one is taken off the number of elements."""

    def __init__(self, axis: Axes = (), unbiased: bool = True, keep_dims: bool = False) -> None:
        super().__init__(
            "ReduceStd",
            axis=() if axis is None else as_ints(axis),
            unbiased=_arguments.flag("ReduceStd", "unbiased", unbiased),
            keep_dims=_arguments.flag("ReduceStd", "keep_dims", keep_dims),
        )

    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return std_mean(x, self.axis, self.unbiased, self.keep_dims)
