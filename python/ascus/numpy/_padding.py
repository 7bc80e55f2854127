"""`pad`, with each of NumPy's modes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.numpy._adapt import ArrayLike, along, as_array
from ascus.numpy._ranges import linspace
from ascus.ops._adapt import as_ints

__all__ = ["pad"]

_STATISTICS = ("maximum", "minimum", "mean", "median")
_MODES = ("constant", "empty", "edge", "wrap", "reflect", "symmetric", "linear_ramp", *_STATISTICS)


def _pairs(name: str, setting: Any, rank: int) -> list[Sequence[Any]]:
    """A setting as one Python number for before, and one for after, each axis."""
    _arguments.of_type("pad", name, setting, int, float, bool, list, tuple, Tensor, np.ndarray, np.number)
    try:
        pairs: list[Sequence[Any]] = np.broadcast_to(np.asarray(setting), (rank, 2)).tolist()
    except ValueError:
        raise ValueError(f"pad: {name} must broadcast to the shape ({rank}, 2), but is {setting}") from None
    return pairs


def _repeating(x: Tensor, axis: int, widths: Sequence[int], mode: str, is_odd: bool) -> Tensor:
    """The modes that continue an axis with its own elements."""
    length = x.shape[axis]
    places = _core.iota(length + sum(widths)) - widths[0]
    if mode == "edge" or length == 1:
        return _core.gather(x, _core.minimum(_core.maximum(places, 0), length - 1), axis)
    if mode == "wrap":
        return _core.gather(x, places % length, axis)
    period = 2 * length - (2 if mode == "reflect" else 0)
    phase = places % period
    is_mirrored = phase >= length
    result = _core.gather(x, _core.where(is_mirrored, period - phase - (mode == "symmetric"), phase), axis)
    if not is_odd:
        return result
    # A mirrored stretch is turned about the last element, so that each period climbs by twice the rise.
    first, last = _core.narrow(x, axis, 0, 1), _core.narrow(x, axis, length - 1, 1)
    periods = along(places // period, axis, x.ndim)
    result = _core.where(along(is_mirrored, axis, x.ndim), 2 * last - result, result)
    return _core.where(periods == 0, result, result + 2 * (last - first) * _core.cast(periods, x.dtype))


def _statistic(x: Tensor, axis: int, mode: str) -> Tensor:
    if mode in ("maximum", "minimum"):
        return (_core.amax if mode == "maximum" else _core.amin)(x, (axis,), True)
    values = x if x.is_floating_point() or x.is_complex() else _core.cast(x, dtypes.float64)
    if mode == "median":
        # The lower middle element, and the upper one as the lower of the negated elements.
        centre = (ops.median(values, axis, True)[0] - ops.median(-values, axis, True)[0]) / 2
    else:
        centre = _core.mean(values, (axis,), True)
    return centre if values is x else _core.cast(_core.round(centre), x.dtype)


def _filled(x: Tensor, axis: int, width: int, value: Tensor) -> Tensor:
    return _core.broadcast_to(value, (*x.shape[:axis], width, *x.shape[axis + 1 :]))


def _margin(x: Tensor, axis: int, is_after: bool, width: int, mode: str, setting: Any) -> Tensor:
    """What one of the other modes puts at one end of an axis."""
    if mode in ("constant", "empty"):
        return _filled(x, axis, width, as_array(setting, x.dtype))
    length = x.shape[axis]
    if mode == "linear_ramp":
        edge = _core.squeeze(_core.narrow(x, axis, length - 1 if is_after else 0, 1), (axis,))
        is_whole = not (x.is_floating_point() or x.is_complex())
        ramp = as_array(
            linspace(setting, edge, width, False, dtype=dtypes.float64 if is_whole else x.dtype, axis=axis)
        )
        ramp = _core.cast(_core.floor(ramp), x.dtype) if is_whole else ramp
        return _core.flip(ramp, (axis,)) if is_after else ramp
    count = length if setting is None else min(_arguments.integer("pad", "stat_length", setting, 1), length)
    return _filled(
        x,
        axis,
        width,
        _statistic(_core.narrow(x, axis, length - count if is_after else 0, count), axis, mode),
    )


def pad(
    arr: ArrayLike,
    pad_width: ArrayLike,
    mode: str = "constant",
    stat_length: ArrayLike | None = None,
    constant_values: ArrayLike = 0,
    end_values: ArrayLike = 0,
    reflect_type: str = "even",
    **kwargs: Any,
) -> Tensor:
    """Each axis widened in turn. The widths, and each mode's setting, broadcast to (before, after) per axis.

    "constant" adds `constant_values`, and "linear_ramp" runs from the edge to `end_values`. "maximum",
    "minimum", "mean" and "median" are of the nearest `stat_length` elements. "edge" repeats the last
    element and "wrap" the whole axis. "reflect" mirrors about the last element and "symmetric" just beyond
    it; with `reflect_type="odd"` the values are mirrored too.
    """
    if callable(mode):
        raise NotImplementedError(
            "pad: mode must be a name; a function that writes the margins is not offered"
        )
    if kwargs:
        raise ValueError(f"pad: there is no setting named {', '.join(kwargs)}")
    _arguments.one_of("pad", "mode", mode, *_MODES)
    is_odd = _arguments.one_of("pad", "reflect_type", reflect_type, "even", "odd") == "odd"
    x = as_array(arr)
    widths = [as_ints(pair) for pair in _pairs("pad_width", pad_width, x.ndim)]
    if any(width < 0 for pair in widths for width in pair):
        raise ValueError(f"pad: widths cannot be negative, but got {pad_width}")
    settings: list[Sequence[Any]] = [(0, 0) if mode == "empty" else (None, None)] * x.ndim
    if mode == "constant":
        if isinstance(constant_values, (int, float)):
            return _core.pad(x, [pair[0] for pair in widths], [pair[1] for pair in widths], constant_values)
        settings = _pairs("constant_values", constant_values, x.ndim)
    elif mode == "linear_ramp":
        settings = _pairs("end_values", end_values, x.ndim)
    elif mode in _STATISTICS and stat_length is not None:
        settings = _pairs("stat_length", stat_length, x.ndim)

    if not any(map(any, widths)):
        return _core.copy(x)
    for axis, (pair, setting) in enumerate(zip(widths, settings, strict=True)):
        if not any(pair):
            continue
        if x.shape[axis] == 0 and mode not in ("constant", "empty"):
            raise ValueError(f"pad: axis {axis} has no elements for the mode {mode!r} to continue")
        if mode in ("edge", "wrap", "reflect", "symmetric"):
            x = _repeating(x, axis, pair, mode, is_odd)
        else:
            before, after = (_margin(x, axis, end, pair[end], mode, setting[end]) for end in (False, True))
            x = _core.concatenate([before, x, after], axis)
    return x
