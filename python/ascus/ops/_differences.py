"""Differences and integrals of values sampled along an axis."""

from __future__ import annotations

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import as_inexact, as_int, checked_tensor, positive_axis, widened
from ascus.ops._matrices import rounded_like

__all__ = ["diff", "trapz"]


def neighbours(x: Tensor, axis: int, gap: int = 1) -> tuple[Tensor, Tensor]:
    """The later and the earlier of each pair of slices that lie `gap` apart."""
    before = (slice(None),) * (axis % x.ndim)
    return x[(*before, slice(gap, None))], x[(*before, slice(None, -gap))]


def differences(x: Tensor, n: int, axis: int, prepend: Tensor | None, append: Tensor | None) -> Tensor:
    """`diff`, of empty tensors too."""
    axis, n = positive_axis("diff", x, axis), as_int(n)
    if n < 0:
        raise ValueError(f"diff: n must not be negative, but got {n}")
    if n == 0:
        return _core.copy(x)
    if prepend is not None or append is not None:
        parts = [checked_tensor("diff", part) for part in (prepend, x, append) if part is not None]
        x = _core.concatenate(parts, axis)
    for _ in range(n if n == 1 else min(n, x.shape[axis])):
        x = (_core.not_equal if x.dtype is dtypes.bool_ else _core.subtract)(*neighbours(x, axis))
    return x


def diff(
    x: Tensor, n: int = 1, axis: int = -1, prepend: Tensor | None = None, append: Tensor | None = None
) -> Tensor:
    """Each element less the one before it, `n` times over; for bools, whether they differ.

    `prepend` and `append` are first joined to the ends of the axis.
    """
    if checked_tensor("diff", x).size == 0:
        raise ValueError(f"diff: the tensor must have elements, but its shape is {x.shape}")
    return differences(x, n, axis, prepend, append)


def trapz(y: Tensor, x: Tensor | None = None, *, dx: float = 1.0, dim: int = -1) -> Tensor:
    """The integral along an axis by the trapezoidal rule. Samples stand at `x`, or else `dx` apart."""
    axis = positive_axis("trapz", y, _arguments.integer("trapz", "dim", dim))
    heights = _core.add(*neighbours(widened(as_inexact("trapz", y)), axis))
    if x is None:
        return rounded_like(_core.sum(heights, (axis,)) * (_arguments.number("trapz", "dx", dx) / 2), y)
    if not 0 < checked_tensor("trapz", x).ndim <= y.ndim:
        raise ValueError(f"trapz: sample points of the shape {x.shape} do not fit values of {y.shape}")
    leading = axis if x.ndim == 1 else y.ndim - x.ndim
    points = _core.reshape(x, (*[1] * leading, *x.shape, *[1] * (y.ndim - x.ndim - leading)))
    if points.shape[axis] != y.shape[axis]:
        raise ValueError(f"trapz: there are {y.shape[axis]} values but {points.shape[axis]} sample points")
    widths = _core.subtract(
        *neighbours(widened(points) if x.itemsize > 4 else widened(as_inexact("trapz", points)), axis)
    )
    area = _core.sum(heights * widths, (axis,)) / 2
    return rounded_like(area, y) if x.dtype is y.dtype or not x.is_floating_point() else area
