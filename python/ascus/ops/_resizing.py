"""Resampling tensors laid out as [batch, channels, spatial...], one axis after another."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, as_inexact, as_ints, checked_tensor, widened
from ascus.ops._primitive import Primitive

__all__ = ["ResizeBilinear", "ResizeBilinearV2", "ResizeNearestNeighbor", "interpolate"]


class _Grid(NamedTuple):
    """Where an axis's new samples lie among its old ones."""

    old: int
    new: int
    #: What coincides: the end samples ("corners"), the ends of the axis ("edges") or the first ("start").
    alignment: str
    #: A scale factor that the user gave, to use in place of `new / old`.
    scale: float | None = None

    def positions(self, offset: float = 0) -> Tensor:
        """In Float64, and dividing last, so that a position that is a whole number comes out as one."""
        numbers = _core.iota(self.new, dtypes.float64)
        if self.alignment == "corners":
            return numbers * (self.old - 1) / max(self.new - 1, 1) + offset
        shift = 0.5 if self.alignment == "edges" else 0
        spread = (numbers + shift) / self.scale if self.scale else (numbers + shift) * self.old / self.new
        return spread + (offset - shift)

    def pick(self, x: Tensor, axis: int, whole: Tensor) -> Tensor:
        """The samples at whole positions; those beyond an end repeat it."""
        return _core.gather(x, _core.minimum(_core.maximum(whole.long(), 0), self.old - 1), axis)


def _along(weights: Tensor, x: Tensor, axis: int) -> Tensor:
    return _core.reshape(_core.cast(weights, x.dtype), (*weights.shape, *[1] * (x.ndim - axis - 1)))


def _nearest(x: Tensor, axis: int, grid: _Grid) -> Tensor:
    return grid.pick(x, axis, _core.floor(grid.positions(0 if grid.alignment == "start" else 0.5)))


def _linear(x: Tensor, axis: int, grid: _Grid) -> Tensor:
    positions = _core.maximum(grid.positions(), 0)
    before = _core.floor(positions)
    share = _along(positions - before, x, axis)
    return grid.pick(x, axis, before) * (1 - share) + grid.pick(x, axis, before + 1) * share


def _cubic(x: Tensor, axis: int, grid: _Grid) -> Tensor:
    """Keys's kernel, as MindSpore has it: unless corners align it is gentler, and stops at the ends."""
    positions = grid.positions()[:, None]
    taps = _core.floor(positions) + (_core.iota(4, dtypes.float64) - 1)
    a, d = -0.75 if grid.alignment == "corners" else -0.5, _core.abs(positions - taps)
    weights = _core.where(d <= 1, ((a + 2) * d - a - 3) * d * d + 1, (((d - 5) * d + 8) * d - 4) * a)
    if grid.alignment != "corners":
        weights = _core.where((taps >= 0) & (taps < grid.old), weights, 0)
        weights = weights / _core.sum(weights, (1,), True)
    terms = [grid.pick(x, axis, taps[:, tap]) * _along(weights[:, tap], x, axis) for tap in range(4)]
    return sum(terms[1:], terms[0])


def _area(x: Tensor, axis: int, grid: _Grid) -> Tensor:
    """The mean of the old samples that each new one overlaps."""
    numbers = _core.iota(grid.new)[:, None]
    first, last = numbers * grid.old // grid.new, ((numbers + 1) * grid.old - 1) // grid.new
    window = first + _core.iota((grid.old - 1) // grid.new + 2)
    overlapped = _core.where(_along(window <= last, x, axis).bool(), grid.pick(x, axis, window), 0)
    return _core.sum(overlapped, (axis + 1,)) / _along(last[:, 0] - first[:, 0] + 1, x, axis)


Sampler = Callable[[Tensor, int, _Grid], Tensor]

#: Each mode's sampler, its alignment without `align_corners`, and the numbers of spatial axes that it takes.
_MODES: dict[str, tuple[Sampler, str, tuple[int, ...]]] = {
    "nearest": (_nearest, "start", (1, 2, 3)),
    "nearest-exact": (_nearest, "edges", (1, 2, 3)),
    "area": (_area, "start", (1, 2, 3)),
    "linear": (_linear, "edges", (1,)),
    "bilinear": (_linear, "edges", (2,)),
    "trilinear": (_linear, "edges", (3,)),
    "bicubic": (_cubic, "edges", (2,)),
}


def _resample(
    op: str, sampler: Sampler, x: Tensor, sizes: Sequence[int], alignment: str, scales: Sequence[float] = ()
) -> Tensor:
    if checked_tensor(op, x).ndim != len(sizes) + 2:
        raise ValueError(f"{op}: the new sizes {tuple(sizes)} are not one for each spatial axis of {x.shape}")
    if any(size < 1 for size in (*sizes, *x.shape[2:])):
        raise ValueError(f"{op}: cannot resize {x.shape[2:]} to {tuple(sizes)}: every size must be positive")
    source = x if sampler is _nearest else as_inexact(op, x)
    y = source if sampler is _nearest else widened(source)
    # The last axis goes first, while there are fewest rows: its samples are picked one by one.
    for i in reversed(range(len(sizes))):
        y = sampler(y, i + 2, _Grid(x.shape[i + 2], sizes[i], alignment, scales[i] if scales else None))
    return _core.cast(y, source.dtype)


def interpolate(
    input: Tensor,
    size: Ints | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
) -> Tensor:
    """Resizes 1 to 3 spatial axes to `size`, or by `scale_factor`, rounded down.

    `mode` is "nearest", "nearest-exact", "area", "linear", "bilinear", "trilinear" or "bicubic". The last
    four take `align_corners`. With `recompute_scale_factor`, the rounded sizes set the samples' spacing.
    """
    op = "interpolate"
    sampler, alignment, ranks = _MODES[_arguments.one_of(op, "mode", mode, *_MODES)]
    rank = checked_tensor(op, input).ndim - 2
    if rank not in ranks:
        raise ValueError(f"{op}: mode {mode!r} takes {ranks} spatial axes, but the shape is {input.shape}")
    if (size is None) == (scale_factor is None) or (size is not None and recompute_scale_factor):
        raise ValueError(f"{op}: give either size, or scale_factor and perhaps recompute_scale_factor")
    if align_corners is not None and sampler in (_nearest, _area):
        raise ValueError(f"{op}: mode {mode!r} does not take align_corners")
    alignment = "corners" if align_corners else alignment
    if size is not None:
        sizes = as_ints(size)
        return _resample(
            op,
            sampler,
            input,
            sizes if isinstance(size, Sequence) or len(sizes) > 1 else sizes * rank,
            alignment,
        )
    given = scale_factor if isinstance(scale_factor, Sequence) else [scale_factor or 0] * rank
    scales = [_arguments.number(op, "scale_factor", scale, "(0, inf)") for scale in given]
    if len(scales) != rank:
        raise ValueError(f"{op}: needs a scale factor for each of {rank} axes, but got {scale_factor}")
    scaled = [
        n * int(k) if k.is_integer() else math.floor(n * k)
        for n, k in zip(input.shape[2:], scales, strict=True)
    ]
    return _resample(op, sampler, input, scaled, alignment, () if recompute_scale_factor else scales)


class _Resize(Primitive):
    def __init__(self, align_corners: bool, half_pixel_centers: bool, **settings: object) -> None:
        name = type(self).__name__
        _arguments.flag(name, "align_corners", align_corners)
        if _arguments.flag(name, "half_pixel_centers", half_pixel_centers) and align_corners:
            raise ValueError(f"{name}: align_corners and half_pixel_centers cannot both be set")
        super().__init__(name, align_corners=align_corners, half_pixel_centers=half_pixel_centers, **settings)

    def _resize(self, sampler: Sampler, x: Tensor, size: Ints) -> Tensor:
        if len(sizes := as_ints(size)) != 2:
            raise ValueError(f"{self.name}: size must be a height and a width, but got {size}")
        alignment = "corners" if self.align_corners else "edges" if self.half_pixel_centers else "start"
        return _resample(self.name, sampler, x, sizes, alignment)


class ResizeNearestNeighbor(_Resize):
    """Resizes images to a fixed height and width by repeating or dropping pixels."""

    def __init__(self, size: Ints, align_corners: bool = False, half_pixel_centers: bool = False) -> None:
        super().__init__(align_corners, half_pixel_centers, size=size)

    def __call__(self, input_x: Tensor) -> Tensor:
        return self._resize(_nearest, input_x, self.size)


class ResizeBilinearV2(_Resize):
    """Resizes images linearly along both axes. By default the first old and new pixels coincide."""

    def __init__(self, align_corners: bool = False, half_pixel_centers: bool = False) -> None:
        super().__init__(align_corners, half_pixel_centers)

    def __call__(self, x: Tensor, size: Ints) -> Tensor:
        return self._resize(_linear, x, size)


class ResizeBilinear(_Resize):
    """`ResizeBilinearV2` to a fixed height and width."""

    def __init__(self, size: Ints, align_corners: bool = False, half_pixel_centers: bool = False) -> None:
        super().__init__(align_corners, half_pixel_centers, size=size)

    def __call__(self, x: Tensor) -> Tensor:
        return self._resize(_linear, x, self.size)
