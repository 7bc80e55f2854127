"""Running totals, products and extremes along an axis."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import as_inexact, checked_tensor, positive_axis
from ascus.ops._primitive import Primitive

__all__ = ["CumProd", "CumSum", "Cummax", "Cummin", "cummax", "cummin", "cumprod", "cumsum", "logcumsumexp"]

Scan = Callable[[Tensor, int, bool], Tensor]


def _running(op: str, scan: Scan, x: Tensor, axis: int | None, dtype: dtypes.Type | None) -> Tensor:
    if axis is None or checked_tensor(op, x).ndim == 0:
        x = _core.reshape(x, (-1,))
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


def _running_extremes(op: str, x: Tensor, axis: int, largest: bool) -> tuple[Tensor, Tensor]:
    positions = _core.running_extreme_positions(x, positive_axis(op, x, axis), largest)
    return _core.take_along_axis(x, positions, axis), positions


def cummax(input: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """The largest element so far, and the Int64 position at which it last stood."""
    return _running_extremes("cummax", input, axis, True)


def cummin(input: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """The smallest element so far, and the Int32 position at which it last stood."""
    values, positions = _running_extremes("cummin", input, axis, False)
    return values, _core.cast(positions, dtypes.int32)


class _Cumulative(Primitive):
    _scan: ClassVar[Scan]
    _of_nothing: ClassVar[int]

    def __init__(self, exclusive: bool = False, reverse: bool = False) -> None:
        name = type(self).__name__
        super().__init__(
            name,
            exclusive=_arguments.flag(name, "exclusive", exclusive),
            reverse=_arguments.flag(name, "reverse", reverse),
        )

    def __call__(self, x: Tensor, axis: int) -> Tensor:
        axis = positive_axis(self.name, x, axis)
        if self.exclusive and x.shape[axis] > 0:
            kept = _core.narrow(x, axis, int(self.reverse), x.shape[axis] - 1)
            one, none = [int(i == axis) for i in range(x.ndim)], [0] * x.ndim
            x = _core.pad(
                kept, none if self.reverse else one, one if self.reverse else none, self._of_nothing
            )
        return type(self)._scan(x, axis, self.reverse)


class CumSum(_Cumulative):
    """Running totals: from the end if `reverse`, and each without its own element if `exclusive`."""

    _scan, _of_nothing = _core.cumsum, 0


class CumProd(_Cumulative):
    """Running products, with the settings of `CumSum`."""

    _scan, _of_nothing = _core.cumprod, 1


class Cummax(Primitive):
    """`cummax` along a fixed axis."""

    def __init__(self, axis: int) -> None:
        super().__init__("Cummax", axis=axis)

    def __call__(self, input: Tensor) -> tuple[Tensor, Tensor]:
        return cummax(input, self.axis)


class Cummin(Primitive):
    """`cummin` along a fixed axis."""

    def __init__(self, axis: int) -> None:
        super().__init__("Cummin", axis=axis)

    def __call__(self, input: Tensor) -> tuple[Tensor, Tensor]:
        return cummin(input, self.axis)
