"""Running totals, products and extremes along an axis."""

from __future__ import annotations

from collections.abc import Callable
from numbers import Integral

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import as_inexact, as_int, checked_tensor, positive_axis
from ascus.ops._limits import largest_finite
from ascus.ops._primitive import Primitive

__all__ = [
    "CumProd", "CumSum", "Cummax", "Cummin", "CumulativeLogsumexp", "cummax", "cummin", "cumprod", "cumsum",
    "logcumsumexp",
]  # fmt: skip

Scan = Callable[[Tensor, int, bool], Tensor]


def _running(op: str, scan: Scan, x: Tensor, axis: int | None, dtype: dtypes.Type | None) -> Tensor:
    if checked_tensor(op, x).ndim == 0 or axis is None:
        x = _core.reshape(x, (x.size,))
    if dtype is None:
        return scan(x, positive_axis(op, x, axis or 0), False)
    return _core.cast(_running(op, scan, _core.cast(x, dtype), axis, None), dtype)


def cumsum(x: Tensor, axis: int | None = None, dtype: dtypes.Type | None = None) -> Tensor:
    """The running totals along an axis, or over all elements in row-major order."""
    return _running("cumsum", _core.cumsum, x, axis, dtype)


def cumprod(input: Tensor, dim: int | None, dtype: dtypes.Type | None = None) -> Tensor:
    """The running products along an axis."""
    return _running("cumprod", _core.cumprod, input, dim, dtype)


def logcumsumexp(input: Tensor, axis: int) -> Tensor:
    """`log(cumsum(exp(input)))`, without overflow."""
    return _core.logcumsumexp(as_inexact("logcumsumexp", input), positive_axis("logcumsumexp", input, axis))


def running_extremes(op: str, x: Tensor, axis: int, largest: bool) -> tuple[Tensor, Tensor]:
    """The largest, or smallest, element so far, and its Int64 position."""
    positions = _core.running_extreme_positions(x, positive_axis(op, x, axis), largest)
    return _core.take_along_axis(x, positions, axis), positions


def cummax(input: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """The largest element so far, and the Int64 position at which it last stood."""
    return running_extremes("cummax", input, axis, True)


def cummin(input: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """The smallest element so far, and the Int32 position at which it last stood."""
    values, positions = running_extremes("cummin", input, axis, False)
    return values, _core.cast(positions, dtypes.int32)


class _Cumulative(Primitive):
    def __init__(self, exclusive: bool = False, reverse: bool = False) -> None:
        name = type(self).__name__
        super().__init__(
            name,
            exclusive=_arguments.flag(name, "exclusive", exclusive),
            reverse=_arguments.flag(name, "reverse", reverse),
        )

    def _run(self, scan: Scan, x: Tensor, axis: int | Tensor, of_nothing: float) -> Tensor:
        axis = positive_axis(
            self.name, x, as_int(_arguments.of_type(self.name, "axis", axis, Integral, Tensor))
        )
        if not self.exclusive or x.shape[axis] == 0:
            return scan(x, axis, self.reverse)
        totals = scan(_core.narrow(x, axis, int(self.reverse), x.shape[axis] - 1), axis, self.reverse)
        one, none = [int(i == axis) for i in range(x.ndim)], [0] * x.ndim
        return _core.pad(totals, none if self.reverse else one, one if self.reverse else none, of_nothing)


class CumSum(_Cumulative):
    """Running totals: from the end if `reverse`, and each without its own element if `exclusive`."""

    def __call__(self, input: Tensor, axis: int) -> Tensor:
        return self._run(_core.cumsum, input, axis, 0)


class CumProd(_Cumulative):
    """Running products, with the settings of `CumSum`."""

    def __call__(self, x: Tensor, axis: int) -> Tensor:
        return self._run(_core.cumprod, x, axis, 1)


def _log_totals(x: Tensor, axis: int, reverse: bool) -> Tensor:
    if reverse:
        return _core.flip(_core.logcumsumexp(_core.flip(x, (axis,)), axis), (axis,))
    return _core.logcumsumexp(x, axis)


class CumulativeLogsumexp(_Cumulative):
    """`logcumsumexp` with the settings of `CumSum`. Of no elements, it is the lowest finite number."""

    def __call__(self, x: Tensor, axis: int | Tensor) -> Tensor:
        x = as_inexact(self.name, x)
        return self._run(_log_totals, x, axis, -largest_finite(x.dtype))


class _RunningExtreme(Primitive):
    def __init__(self, axis: int) -> None:
        name = type(self).__name__
        super().__init__(name, axis=_arguments.integer(name, "axis", axis))


class Cummax(_RunningExtreme):
    """`cummax` along a fixed axis."""

    def __call__(self, input: Tensor) -> tuple[Tensor, Tensor]:
        return cummax(input, self.axis)


class Cummin(_RunningExtreme):
    """`cummin` along a fixed axis."""

    def __call__(self, input: Tensor) -> tuple[Tensor, Tensor]:
        return cummin(input, self.axis)
