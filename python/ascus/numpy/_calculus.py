"""Differences, integrals and interpolation of sampled functions."""

from __future__ import annotations

import math

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.numpy._adapt import ArrayLike, along, as_array, as_floating, distinct_axes, flattened, promoted
from ascus.numpy._dtypes import result_type
from ascus.numpy._searching import searchsorted
from ascus.ops._adapt import Axes, Operand, checked_tensor, positive_axis, widened
from ascus.ops._differences import neighbours

__all__ = ["diff", "ediff1d", "gradient", "interp", "trapz", "unwrap"]


def _rises(x: Tensor, axis: int, gap: int = 1) -> Tensor:
    later, earlier = neighbours(x, axis, gap)
    return _core.not_equal(later, earlier) if x.dtype is dtypes.bool_ else later - earlier


def diff(
    a: Tensor, n: int = 1, axis: int = -1, prepend: ArrayLike | None = None, append: ArrayLike | None = None
) -> Tensor:
    """The differences of neighbours along an axis, taken `n` times, after joining on what is given."""
    axis = positive_axis("diff", a, axis)
    if _arguments.integer("diff", "n", n, at_least=0) == 0:
        return a
    if prepend is not None or append is not None:
        one_slice = (*a.shape[:axis], 1, *a.shape[axis + 1 :])
        parts = promoted(*(part for part in (prepend, a, append) if part is not None))
        a = _core.concatenate([x if x.ndim else _core.broadcast_to(x, one_slice) for x in parts], axis)
    for _ in range(min(n, a.shape[axis])):
        a = _rises(a, axis)
    return a


def ediff1d(ary: Tensor, to_end: ArrayLike | None = None, to_begin: ArrayLike | None = None) -> Tensor:
    """The differences of all neighbours in row-major order, between `to_begin` and `to_end`."""
    rises = diff(flattened(checked_tensor("ediff1d", ary)))
    parts = [flattened(as_array(part, rises.dtype)) for part in (to_begin, rises, to_end) if part is not None]
    return _core.concatenate(parts, 0)


def _slope(f: Tensor, axis: int, spacing: Operand) -> Tensor:
    length = f.shape[axis]
    if length < 2:
        raise ValueError(f"gradient: needs two samples along axis {axis}, but the shape is {f.shape}")
    first, last = (_rises(_core.narrow(f, axis, start, 2), axis) for start in (0, length - 2))
    return _core.concatenate([first, _rises(f, axis, 2) / 2, last], axis) / spacing


def gradient(
    f: ArrayLike, *varargs: Operand, axis: Axes = None, edge_order: int = 1
) -> Tensor | list[Tensor]:
    """The slope along each axis, by central differences and one-sided ones at the ends.

    `varargs` is the distance between samples: one for all axes, or one for each. One axis gives no list.
    """
    x = as_floating(f)
    axes = range(x.ndim) if axis is None else distinct_axes("gradient", x.ndim, axis)
    if edge_order != 1 or any(as_array(spacing).ndim for spacing in varargs):
        raise NotImplementedError("gradient: only evenly spaced samples, with edge_order=1, are offered")
    if len(varargs) not in (0, 1, len(axes)):
        raise TypeError(
            f"gradient: needs one spacing, or one for each of {len(axes)} axes, but got {len(varargs)}"
        )
    spacings = varargs if len(varargs) == len(axes) else (varargs or (1,)) * len(axes)
    slopes = [_slope(x, *pair) for pair in zip(axes, spacings, strict=True)]
    return slopes[0] if len(slopes) == 1 else slopes


def trapz(y: ArrayLike, x: ArrayLike | None = None, dx: Operand = 1.0, axis: int = -1) -> Tensor:
    """The integral along an axis by the trapezoid rule, with samples at `x`, or else `dx` apart."""
    heights = as_floating(y)
    from_end = positive_axis("trapz", heights, axis) - heights.ndim
    if x is not None:
        places = as_array(x)
        places = along(places, from_end + heights.ndim, heights.ndim) if places.ndim == 1 else places
        if places.shape[positive_axis("trapz", places, from_end)] != heights.shape[from_end]:
            raise ValueError(f"trapz: x and y differ along axis {axis}: {places.shape} and {heights.shape}")
        dx = _rises(widened(places), from_end)
    later, earlier = neighbours(widened(heights), from_end)
    area = _core.sum((earlier + later) * dx, (from_end,)) / 2
    return _core.cast(area, heights.dtype if x is None else result_type(heights, x))


def interp(
    x: ArrayLike, xp: ArrayLike, fp: ArrayLike, left: float | None = None, right: float | None = None
) -> Tensor:
    """The values at `x` of the straight lines between points, whose `xp` ascend.

    Beyond the ends they are `left` and `right`, by default the nearest point's.
    """
    given = [as_floating(item) for item in promoted(x, xp, fp)]
    places, knots, heights = map(widened, given)
    if knots.ndim != 1 or knots.shape != heights.shape or knots.size == 0:
        raise ValueError(
            f"interp: xp and fp must be vectors of one length, but are {knots.shape} and {heights.shape}"
        )
    reached = searchsorted(knots, places, "right")
    lower, upper = _core.maximum(reached - 1, 0), _core.minimum(reached, knots.size - 1)
    start, base = _core.gather(knots, lower, 0), _core.gather(heights, lower, 0)
    # Outside the points the line is level; an infinite `x` or height there must not make a NaN.
    is_level = _core.equal(lower, upper) | _core.equal(places, start)
    run = _core.where(is_level, 1, _core.gather(knots, upper, 0) - start)
    rise = _core.where(is_level, 0, _core.gather(heights, upper, 0) - base)
    result = base + rise / run * _core.where(is_level, 0, places - start)
    if left is not None:
        result = _core.where(places < knots[0], left, result)
    if right is not None:
        result = _core.where(places > knots[-1], right, result)
    return _core.cast(_core.where(_core.isnan(places), places, result), given[0].dtype)


def unwrap(p: ArrayLike, discont: float = math.pi, axis: int = -1) -> Tensor:
    """Angles with whole turns added along an axis, so that no jump is above both `discont` and pi."""
    given = as_floating(p)
    angles, axis = widened(given), positive_axis("unwrap", given, axis)
    jumps = _rises(angles, axis)
    # Half a turn exactly is left as it is, whichever way it goes.
    turns = _core.sign(jumps) * _core.ceil(_core.abs(jumps) / math.tau - 0.5)
    turns = _core.where(_core.abs(jumps) < _arguments.number("unwrap", "discont", discont), 0, turns)
    before = [int(i == axis and angles.shape[axis] > 0) for i in range(angles.ndim)]
    totals = _core.pad(_core.cumsum(turns, axis, False), before, [0] * angles.ndim)
    return _core.cast(angles - totals * math.tau, given.dtype)
