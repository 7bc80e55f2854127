"""Reductions, statistics and scans."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops import cumprod, logsumexp, sum
from ascus.ops._adapt import Axes, checked_tensor
from ascus.ops._differences import differences
from ascus.ops._extremes import position_of
from ascus.ops._reductions import without_nan
from ascus.ops._scans import running_extremes

__all__ = [
    "all", "allclose", "amax", "amin", "any", "argmax", "argmin", "count_nonzero", "cummax", "cummin",
    "cumprod", "cumsum", "diff", "equal", "logsumexp", "max", "mean", "min", "nansum", "prod", "std",
    "std_mean", "sum", "var", "var_mean",
]  # fmt: skip

Pair = tuple[Tensor, Tensor]


def mean(
    input: Tensor, dim: Axes = None, keepdim: bool = False, *, dtype: dtypes.Type | None = None
) -> Tensor:
    """The mean, worked in `dtype` if that is given. Integers are rounded towards zero."""
    return ops.mean(
        input if dtype is None else _core.cast(checked_tensor("mean", input), dtype), dim, keepdim
    )


def prod(
    input: Tensor, dim: Axes = None, keepdim: bool = False, *, dtype: dtypes.Type | None = None
) -> Tensor:
    """The product. Integers and bools give Int64, unless `dtype` says otherwise."""
    return ops.prod(input, dim, keepdim, dtype)


def nansum(
    input: Tensor, dim: Axes = None, keepdim: bool = False, *, dtype: dtypes.Type | None = None
) -> Tensor:
    """`sum` of the real elements that are not NaN."""
    if checked_tensor("nansum", input).is_complex() or dtype in dtypes.complex_type:
        raise TypeError("nansum: is not defined for complex numbers")
    return sum(without_nan("nansum", input), dim, keepdim, dtype=dtype)


def all(input: Tensor, dim: Axes = None, keepdim: bool = False) -> Tensor:
    """Whether every element is non-zero."""
    return ops.all(input, dim, keepdim)


def any(input: Tensor, dim: Axes = None, keepdim: bool = False) -> Tensor:
    """Whether some element is non-zero."""
    return ops.any(input, dim, keepdim)


def count_nonzero(input: Tensor, dim: Axes = None) -> Tensor:
    """How many elements are not zero, as Int64."""
    return ops.count_nonzero(input, dim, dtype=dtypes.int64)


def allclose(
    input: Tensor, other: Tensor, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False
) -> bool:
    """Whether `isclose` holds everywhere."""
    return bool(ops.all(ops.isclose(input, other, rtol, atol, equal_nan)))


def equal(input: Tensor, other: Tensor) -> bool:
    """Whether two tensors have the same shape and equal elements."""
    if checked_tensor("equal", input).shape != checked_tensor("equal", other).shape:
        return False
    return bool(ops.all(_core.equal(input, other)))


def amax(input: Tensor, dim: Axes = (), keepdim: bool = False) -> Tensor:
    """The maximum. Equal maxima share the gradient."""
    return ops.amax(input, dim, keepdim)


def amin(input: Tensor, dim: Axes = (), keepdim: bool = False) -> Tensor:
    """The minimum. Equal minima share the gradient."""
    return ops.amin(input, dim, keepdim)


def argmax(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """The position of the first maximum along `dim`; with none, a scalar position in row-major order."""
    return position_of(
        "argmax", input, dim, _arguments.flag("argmax", "keepdim", keepdim) and dim is not None
    )


def argmin(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """The position of the first minimum along `dim`; with none, a scalar position in row-major order."""
    return position_of(
        "argmin", input, dim, _arguments.flag("argmin", "keepdim", keepdim) and dim is not None
    )


def _extreme(
    along: Callable[..., Pair],
    pairwise: Callable[[Tensor, Tensor], Tensor],
    x: Tensor,
    dim: int | Tensor | None,
    keepdim: bool,
    other: Tensor | None,
) -> Tensor | Pair:
    op = along.__name__
    if isinstance(dim, Tensor) and other is None:
        dim, other = None, dim
    if other is None:
        return along(x, None, keepdim)[0] if dim is None else along(x, dim, keepdim)
    if dim is not None or keepdim:
        raise TypeError(f"{op}: takes either another tensor, or dim and keepdim")
    return pairwise(checked_tensor(op, x), checked_tensor(op, other))


def max(
    input: Tensor, dim: int | Tensor | None = None, keepdim: bool = False, *, other: Tensor | None = None
) -> Any:
    """The largest element; with `dim`, the maxima along it and their positions; of two tensors, `maximum`."""
    return _extreme(ops.max, _core.maximum, input, dim, keepdim, other)


def min(
    input: Tensor, dim: int | Tensor | None = None, keepdim: bool = False, *, other: Tensor | None = None
) -> Any:
    """The least element; with `dim`, the minima along it and their positions; of two tensors, `minimum`."""
    return _extreme(ops.min, _core.minimum, input, dim, keepdim, other)


def var(input: Tensor, dim: Axes = None, *, correction: int = 1, keepdim: bool = False) -> Tensor:
    """The variance, with `correction` taken off the number of elements."""
    return ops.var(input, dim, correction, keepdim)


def std(input: Tensor, dim: Axes = None, *, correction: int = 1, keepdim: bool = False) -> Tensor:
    """The standard deviation, with `correction` taken off the number of elements."""
    return ops.std(input, dim, correction, keepdim)


def var_mean(input: Tensor, dim: Axes = None, *, correction: int = 1, keepdim: bool = False) -> Pair:
    """`var`, then the mean."""
    return ops.var_mean(input, dim, correction, keepdim)


def std_mean(input: Tensor, dim: Axes = None, *, correction: int = 1, keepdim: bool = False) -> Pair:
    """`std`, then the mean."""
    return ops.std_mean(input, dim, correction, keepdim)


def cumsum(input: Tensor, dim: int, dtype: dtypes.Type | None = None) -> Tensor:
    """The running totals along `dim`. They keep the dtype, except that bools give Int64."""
    totals = ops.cumsum(input, _arguments.integer("cumsum", "dim", dim), dtype)
    return totals if input.ndim else _core.reshape(totals, ())


def cummax(input: Tensor, dim: int) -> Pair:
    """The largest element so far, and the Int64 position at which it last stood."""
    return running_extremes("cummax", input, dim, True)


def cummin(input: Tensor, dim: int) -> Pair:
    """The smallest element so far, and the Int64 position at which it last stood."""
    return running_extremes("cummin", input, dim, False)


def diff(
    input: Tensor, n: int = 1, dim: int = -1, prepend: Tensor | None = None, append: Tensor | None = None
) -> Tensor:
    """Each element less the one before it, `n` times over, with `prepend` and `append` joined to the ends."""
    return differences(input, n, dim, prepend, append)
