"""Resampling tensors laid out as [batch, channels, spatial...]."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import ClassVar, NamedTuple, TypeVar, cast

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, as_inexact, as_ints, checked_tensor, widened
from ascus.ops._guards import of_rank
from ascus.ops._images import clipped, named
from ascus.ops._pixel_reading import read_between
from ascus.ops._primitive import PlainPrimitive, Primitive
from ascus.ops._spans import along, even_means
from ascus.ops._windows import height_and_width

__all__ = [
    "ResizeBicubic", "ResizeBilinear", "ResizeBilinearV2", "ResizeLinear1D", "ResizeNearestNeighbor",
    "ResizeNearestNeighborV2", "ResizeV2", "UpsampleBilinear2D", "UpsampleLinear1D", "UpsampleNearest1D",
    "UpsampleNearest2D", "UpsampleNearest3D", "UpsampleTrilinear3D", "interpolate", "upsample",
]  # fmt: skip

_T = TypeVar("_T")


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

    def inside(self, whole: Tensor) -> Tensor:
        """The samples at whole positions, as indices; those beyond an end repeat it."""
        return clipped(whole.long(), 0, self.old - 1)


def _remembered(table: Callable[[_Grid], _T]) -> Callable[[_Grid], _T]:
    """Keeps the tables of recent grids, which take longer to make than a small image does to resize."""
    kept = lru_cache(64)(lambda grid: cast("_T", _core.suspended(lambda: table(grid))))
    # Symbolic sizes belong to one trace.
    return lambda grid: kept(grid) if type(grid.old) is type(grid.new) is int else table(grid)


@_remembered
def _nearest_indices(grid: _Grid) -> Tensor:
    return grid.inside(_core.floor(grid.positions(0 if grid.alignment == "start" else 0.5)))


def _nearest(x: Tensor, grids: Sequence[_Grid]) -> Tensor:
    # The last axis goes first, while there are fewest rows: its samples are picked one by one.
    for axis in reversed(range(2, x.ndim)):
        x = _core.gather(x, _nearest_indices(grids[axis - 2]), axis)
    return x


@_remembered
def _linear_positions(grid: _Grid) -> Tensor:
    return clipped(grid.positions(), 0, grid.old - 1)


def _linear(x: Tensor, grids: Sequence[_Grid]) -> Tensor:
    coordinates = [
        _core.reshape(_linear_positions(grid), [grid.new if i == axis else 1 for i in range(x.ndim - 1)])
        for axis, grid in enumerate(grids, 1)
    ]
    # Every image is read at the same places, so they may as well be channels of one.
    planes = _core.reshape(x, (1, x.shape[0] * x.shape[1], *x.shape[2:]))
    samples = read_between(planes, _core.iota(1), coordinates)
    return _core.reshape(samples, (*x.shape[:2], *samples.shape[2:]))


def _line(x: Tensor, grids: Sequence[_Grid]) -> Tensor:
    """MindSpore's linear resizing of a lone axis, which takes the first sample where only one is wanted."""
    return _linear(x, [grid._replace(alignment="start") if grid.new == 1 else grid for grid in grids])


def keys_kernel(distance: Tensor, a: float) -> Tensor:
    """The weights of Keys's cubic, for distances in [0, 2]. `a` is its slope at 1."""
    d = distance
    return _core.where(d <= 1, ((a + 2) * d - a - 3) * d * d + 1, (((d - 5) * d + 8) * d - 4) * a)


def _cubic_taps(grid: _Grid, is_gentle: bool) -> tuple[Tensor, Tensor]:
    """Indices and weights, each [4, new]. The gentle kernel is less steep, and stops at the ends."""
    positions = grid.positions()
    taps = _core.floor(positions) + (_core.iota(4, dtypes.float64) - 1)[:, None]
    weights = keys_kernel(_core.abs(positions - taps), -0.5 if is_gentle else -0.75)
    if is_gentle:
        weights = _core.where((taps >= 0) & (taps < grid.old), weights, 0)
        weights = weights / _core.sum(weights, (0,))
    return grid.inside(taps), weights


_pytorch_taps = _remembered(lambda grid: _cubic_taps(grid, False))
_mindspore_taps = _remembered(lambda grid: _cubic_taps(grid, grid.alignment == "edges"))


def _cubic(
    x: Tensor, grids: Sequence[_Grid], taps_of: Callable[[_Grid], tuple[Tensor, Tensor]] = _mindspore_taps
) -> Tensor:
    for axis in reversed(range(2, x.ndim)):
        indices, weights = taps_of(grids[axis - 2])
        shares = along(_core.cast(weights, x.dtype), x, axis)
        terms = [_core.gather(x, indices[tap], axis) * shares[tap] for tap in range(4)]
        x = sum(terms[1:], terms[0])
    return x


def _area(x: Tensor, grids: Sequence[_Grid]) -> Tensor:
    for axis, grid in enumerate(grids, 2):
        x = even_means(x, axis, grid.new)
    return x


Sampler = Callable[[Tensor, Sequence[_Grid]], Tensor]
Scales = float | Sequence[float]

#: Each mode's sampler, its alignment without `align_corners`, and the numbers of spatial axes that it takes.
_MODES: dict[str, tuple[Sampler, str, tuple[int, ...]]] = {
    "nearest": (_nearest, "start", (1, 2, 3)),
    "nearest-exact": (_nearest, "edges", (1, 2, 3)),
    "area": (_area, "start", (1, 2, 3)),
    "linear": (_line, "edges", (1,)),
    "bilinear": (_linear, "edges", (2,)),
    "trilinear": (_linear, "edges", (3,)),
    "bicubic": (_cubic, "edges", (2,)),
}
#: Where PyTorch, and so `mint`, samples otherwise.
_AS_IN_PYTORCH: dict[str, Sampler] = {"linear": _linear, "bicubic": partial(_cubic, taps_of=_pytorch_taps)}


def _resample(
    op: str, sampler: Sampler, x: Tensor, sizes: Sequence[int], alignment: str, scales: Sequence[float] = ()
) -> Tensor:
    if checked_tensor(op, x).ndim != len(sizes) + 2:
        raise ValueError(f"{op}: the new sizes {tuple(sizes)} are not one for each spatial axis of {x.shape}")
    spatial = x.shape[2:]
    if min(*sizes, *spatial) < 1:
        raise ValueError(f"{op}: cannot resize {spatial} to {tuple(sizes)}: every size must be positive")
    grids = [_Grid(old, sizes[i], alignment, scales[i] if scales else None) for i, old in enumerate(spatial)]
    if sampler is _nearest:
        return _nearest(x, grids)
    source = as_inexact(op, x)
    return _core.cast(sampler(widened(source), grids), source.dtype)


def _resize(
    op: str,
    sampler: Sampler,
    x: Tensor,
    size: Ints | None,
    scale_factor: Scales | None,
    alignment: str,
    recomputes: bool = False,
) -> Tensor:
    rank = checked_tensor(op, x).ndim - 2
    if (size is None) == (scale_factor is None) or (size is not None and recomputes):
        raise ValueError(f"{op}: give either size, or scale_factor and perhaps recompute_scale_factor")
    if size is not None:
        sizes = as_ints(size)
        is_listed = isinstance(size, Sequence) or len(sizes) > 1
        return _resample(op, sampler, x, sizes if is_listed else sizes * rank, alignment)
    given = scale_factor if isinstance(scale_factor, Sequence) else [scale_factor or 0] * rank
    scales = [_arguments.number(op, "scale_factor", scale, "(0, inf)") for scale in given]
    if len(scales) != rank:
        raise ValueError(f"{op}: needs a scale factor for each of {rank} axes, but got {scale_factor}")
    scaled = [
        n * int(k) if k.is_integer() else math.floor(n * k) for n, k in zip(x.shape[2:], scales, strict=True)
    ]
    return _resample(op, sampler, x, scaled, alignment, () if recomputes else scales)


def interpolation(op: str, as_in_pytorch: bool) -> Callable[..., Tensor]:
    """`interpolate` under one of its names."""

    @named(
        op,
        """Resizes 1 to 3 spatial axes to `size`, or by `scale_factor`, rounded down.

    `mode` is "nearest", "nearest-exact", "area", "linear", "bilinear", "trilinear" or "bicubic". The last
    four take `align_corners`. With `recompute_scale_factor`, the rounded sizes set the samples' spacing.
    """,
    )
    def resize(
        input: Tensor,
        size: Ints | None = None,
        scale_factor: Scales | None = None,
        mode: str = "nearest",
        align_corners: bool | None = None,
        recompute_scale_factor: bool | None = None,
    ) -> Tensor:
        sampler, alignment, ranks = _MODES[_arguments.one_of(op, "mode", mode, *_MODES)]
        if checked_tensor(op, input).ndim - 2 not in ranks:
            raise ValueError(
                f"{op}: mode {mode!r} takes {ranks} spatial axes, but the shape is {input.shape}"
            )
        if align_corners is not None and sampler in (_nearest, _area):
            raise ValueError(f"{op}: mode {mode!r} does not take align_corners")
        if _arguments.of_type(op, "align_corners", align_corners, bool, type(None)):
            alignment = "corners"
        if as_in_pytorch:
            sampler = _AS_IN_PYTORCH.get(mode, sampler)
        return _resize(op, sampler, input, size, scale_factor, alignment, bool(recompute_scale_factor))

    return resize


interpolate, upsample = interpolation("interpolate", False), interpolation("upsample", False)


class _Resize(Primitive):
    def __init__(self, align_corners: bool, half_pixel_centers: bool, **settings: object) -> None:
        name = type(self).__name__
        _arguments.flag(name, "align_corners", align_corners)
        if _arguments.flag(name, "half_pixel_centers", half_pixel_centers) and align_corners:
            raise ValueError(f"{name}: align_corners and half_pixel_centers cannot both be set")
        super().__init__(name, align_corners=align_corners, half_pixel_centers=half_pixel_centers, **settings)

    def _resize(self, sampler: Sampler, x: Tensor, size: Ints) -> Tensor:
        alignment = "corners" if self.align_corners else "edges" if self.half_pixel_centers else "start"
        return _resample(self.name, sampler, x, height_and_width(self.name, "size", size), alignment)


class ResizeNearestNeighbor(_Resize):
    """Resizes images to a fixed height and width by repeating or dropping pixels."""

    def __init__(self, size: Ints, align_corners: bool = False, half_pixel_centers: bool = False) -> None:
        super().__init__(align_corners, half_pixel_centers, size=size)
        height_and_width(self.name, "size", _arguments.of_type(self.name, "size", size, tuple, list))

    def __call__(self, input_x: Tensor) -> Tensor:
        return self._resize(_nearest, input_x, self.size)


class _ResizeToOperand(_Resize):
    _SAMPLER: ClassVar[Sampler]

    def __init__(self, align_corners: bool = False, half_pixel_centers: bool = False) -> None:
        super().__init__(align_corners, half_pixel_centers)

    def __call__(self, image: Tensor, size: Ints) -> Tensor:
        return self._resize(type(self)._SAMPLER, image, size)


class ResizeNearestNeighborV2(_ResizeToOperand):
    """`ResizeNearestNeighbor` to a size that is given with the images."""

    _SAMPLER = _nearest


class ResizeBilinearV2(_ResizeToOperand):
    """Resizes images linearly along both axes. By default the first old and new pixels coincide."""

    _SAMPLER = _linear


class ResizeBicubic(_ResizeToOperand):
    """`ResizeBilinearV2` with a cubic through four pixels on each axis."""

    _SAMPLER = _cubic


class ResizeBilinear(_Resize):
    """`ResizeBilinearV2` to a fixed height and width."""

    def __init__(self, size: Ints, align_corners: bool = False, half_pixel_centers: bool = False) -> None:
        super().__init__(align_corners, half_pixel_centers, size=size)

    def __call__(self, x: Tensor) -> Tensor:
        return self._resize(_linear, x, self.size)


class ResizeLinear1D(Primitive):
    """Resizes [batch, channels, width] linearly. The mode is "align_corners" or "half_pixel"."""

    def __init__(self, coordinate_transformation_mode: str = "align_corners") -> None:
        name, mode = "ResizeLinear1D", coordinate_transformation_mode
        _arguments.of_type(name, "coordinate_transformation_mode", mode, str)
        _arguments.one_of(name, "coordinate_transformation_mode", mode, "align_corners", "half_pixel")
        super().__init__(name, coordinate_transformation_mode=mode)

    def __call__(self, x: Tensor, size: Ints) -> Tensor:
        alignment = "edges" if self.coordinate_transformation_mode == "half_pixel" else "corners"
        return _resample(self.name, _line, of_rank(self.name, "x", x, 3), as_ints(size), alignment)


class ResizeV2(Primitive):
    """Resizes images to the shape `sizes`. Only "cubic" gives more than one row.

    `roi` and `scales` take no part. "nearest" makes the first old and new pixels coincide.
    """

    _SAMPLERS: ClassVar = {"nearest": _nearest, "linear": _linear, "cubic": _AS_IN_PYTORCH["bicubic"]}

    def __init__(self, coordinate_transformation_mode: str = "half_pixel", mode: str = "nearest") -> None:
        name, setting = "ResizeV2", "coordinate_transformation_mode"
        _arguments.one_of(name, "mode", _arguments.of_type(name, "mode", mode, str), *self._SAMPLERS)
        placings = ("half_pixel",) if mode == "nearest" else ("half_pixel", "align_corners")
        placing = _arguments.of_type(name, setting, coordinate_transformation_mode, str)
        super().__init__(name, **{setting: _arguments.one_of(name, setting, placing, *placings)}, mode=mode)

    def __call__(self, x: Tensor, roi: Tensor, scales: Tensor, sizes: Ints) -> Tensor:
        op, shape = self.name, as_ints(sizes)
        of_rank(op, "roi", roi, 1)
        of_rank(op, "scales", scales, 1)
        if shape[:2] != of_rank(op, "x", x, 4).shape[:2] or len(shape) != 4:
            raise ValueError(f"{op}: sizes {shape} must be the batch and channels of {x.shape}, and two more")
        if self.mode != "cubic" and shape[2] != 1:
            raise ValueError(f"{op}: in mode {self.mode!r} sizes[2] must be 1, but sizes is {shape}")
        alignment = "edges" if self.coordinate_transformation_mode == "half_pixel" else "corners"
        return _resample(
            op, self._SAMPLERS[self.mode], x, shape[2:], "start" if self.mode == "nearest" else alignment
        )


def _upsample(
    op: str, sampler: Sampler, x: Tensor, size: Ints | None, scales: Scales | None, alignment: str
) -> Tensor:
    _arguments.of_type(op, "output_size", size, tuple, list, Tensor, type(None))
    _arguments.of_type(op, "scales", scales, tuple, list, type(None))
    return _resize(op, sampler, x, size, scales, alignment)


class _UpsampleNearest(PlainPrimitive):
    _RANK: ClassVar[int]

    def __call__(self, x: Tensor, output_size: Ints | None = None, scales: Scales | None = None) -> Tensor:
        source = of_rank(self.name, "x", x, self._RANK)
        return _upsample(self.name, _nearest, source, output_size, scales, "start")


class UpsampleNearest1D(_UpsampleNearest):
    """Resizes lines to `output_size`, or by `scales`, by repeating or dropping samples."""

    _RANK = 3


class UpsampleNearest2D(_UpsampleNearest):
    """Resizes images to `output_size`, or by `scales`, by repeating or dropping pixels."""

    _RANK = 4


class UpsampleNearest3D(_UpsampleNearest):
    """Resizes volumes to `output_size`, or by `scales`, by repeating or dropping voxels."""

    _RANK = 5


class _UpsampleLinear(PlainPrimitive):
    _RANK: ClassVar[int]

    def __call__(
        self,
        x: Tensor,
        output_size: Ints | None = None,
        scales: Scales | None = None,
        align_corners: bool = False,
    ) -> Tensor:
        op = self.name
        alignment = "corners" if _arguments.flag(op, "align_corners", align_corners) else "edges"
        return _upsample(op, _linear, of_rank(op, "x", x, self._RANK), output_size, scales, alignment)


class UpsampleLinear1D(_UpsampleLinear):
    """Resizes lines to `output_size`, or by `scales`, linearly."""

    _RANK = 3


class UpsampleBilinear2D(_UpsampleLinear):
    """Resizes images to `output_size`, or by `scales`, linearly along each axis."""

    _RANK = 4


class UpsampleTrilinear3D(Primitive):
    """Resizes volumes to `output_size`, or by `scales`, linearly along each axis."""

    def __init__(self, align_corners: bool = False) -> None:
        name = "UpsampleTrilinear3D"
        super().__init__(name, align_corners=_arguments.flag(name, "align_corners", align_corners))

    def __call__(self, x: Tensor, output_size: Ints | None = None, scales: Scales | None = None) -> Tensor:
        alignment = "corners" if self.align_corners else "edges"
        return _upsample(self.name, _linear, of_rank(self.name, "x", x, 5), output_size, scales, alignment)
