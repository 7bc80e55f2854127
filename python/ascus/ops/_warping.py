"""Sampling images along a grid or a field of offsets, which may be learned."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, as_ints, widened
from ascus.ops._convolution import conv2d
from ascus.ops._guards import of_rank
from ascus.ops._images import channels_first, checked_format, floating, in_format, of_shape
from ascus.ops._pixel_reading import nearest, read_between, read_pixels
from ascus.ops._primitive import Primitive
from ascus.ops._windows import per_axis, sliding

__all__ = [
    "AffineGrid", "DeformableOffsets", "GridSampler2D", "GridSampler3D", "affine_grid", "deformable_conv2d",
    "grid_sample",
]  # fmt: skip


def affine_grid(theta: Tensor, size: Ints, align_corners: bool = False) -> Tensor:
    """The grid for `grid_sample` that applies the matrices `theta` [batch, 2, 3] or [batch, 3, 4].

    `size` is the shape of the images that are to come of it.
    """
    op = "affine_grid"
    shape = as_ints(_arguments.of_type(op, "size", size, tuple, list, Tensor))
    if len(shape) not in (4, 5) or min(shape[2:]) < 1:
        raise ValueError(f"{op}: size must be the shape of a batch of images or volumes, but is {shape}")
    _arguments.flag(op, "align_corners", align_corners)
    rank = len(shape) - 2
    wide = widened(floating(op, "theta", of_shape(op, "theta", theta, shape[0], rank, rank + 1)))
    columns = _core.unstack(_core.reshape(wide, (shape[0], *[1] * rank, rank, rank + 1)), -1)
    grid = columns[-1]
    # Coordinates are listed from the last axis to the first.
    for place, count in enumerate(reversed(shape[2:])):
        steps = (_core.iota(count, wide.dtype) * 2 - (count - 1)) / (
            max(count - 1, 1) if align_corners else count
        )
        grid = grid + columns[place] * _core.reshape(steps, (count, *[1] * (place + 1)))
    return _core.cast(grid, theta.dtype)


class AffineGrid(Primitive):
    """`affine_grid` with a fixed alignment."""

    def __init__(self, align_corners: bool = False) -> None:
        super().__init__(
            "AffineGrid", align_corners=_arguments.flag("AffineGrid", "align_corners", align_corners)
        )

    def __call__(self, theta: Tensor, output_size: Ints) -> Tensor:
        return affine_grid(theta, output_size, self.align_corners)


def _in_pixels(coordinate: Tensor, size: int, padding_mode: str, align_corners: bool) -> Tensor:
    """A coordinate that is -1 and 1 at the ends of an axis, as a position among its pixels."""
    if padding_mode == "reflection":
        phase = (coordinate + 1) % 4
        coordinate = _core.where(phase <= 2, phase - 1, 3 - phase)
    position = (coordinate * (size - 1 if align_corners else size) + (size - 1)) / 2
    if padding_mode == "zeros":
        return position
    # On the border itself no gradient passes, where `maximum` would pass half.
    return _core.where(position <= 0, 0, _core.where(position >= size - 1, size - 1, position))


def _checked_modes(op: str, mode: str, padding_mode: str, align_corners: bool) -> None:
    _arguments.one_of(op, "the mode", mode, "bilinear", "nearest")
    _arguments.one_of(op, "padding_mode", padding_mode, "zeros", "border", "reflection")
    _arguments.flag(op, "align_corners", align_corners)


def grid_sample(
    input: Tensor,
    grid: Tensor,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool | None = None,
) -> Tensor:
    """Images or volumes, read at the points (x, y) or (x, y, z) on the last axis of `grid`.

    -1 and 1 are the edges of the input, or with `align_corners` the centres of its outermost pixels. Beyond
    them lie "zeros", its "border" or its "reflection". `mode` is "bilinear" or "nearest".
    """
    op = "grid_sample"
    _checked_modes(op, mode, padding_mode, False if align_corners is None else align_corners)
    batch, _, *spatial = of_rank(op, "input", floating(op, "input", input), 4, 5).shape
    if of_shape(op, "grid", grid, batch, *[None] * len(spatial), len(spatial)).dtype is not input.dtype:
        raise TypeError(f"{op}: the grid is {grid.dtype}, but the input is {input.dtype}")
    axes = zip(_core.unstack(widened(grid), -1)[::-1], spatial, strict=True)
    places = [_in_pixels(coordinate, size, padding_mode, bool(align_corners)) for coordinate, size in axes]
    if mode == "bilinear":
        return read_between(input, _core.iota(batch), places)
    pixels = read_pixels(_core.moveaxis(input, 1, -1), _core.iota(batch), list(map(nearest, places)))
    return _core.moveaxis(pixels, -1, 1)


class _GridSampler(Primitive):
    _RANK: ClassVar[int]

    def __init__(
        self, interpolation_mode: str = "bilinear", padding_mode: str = "zeros", align_corners: bool = False
    ) -> None:
        name = type(self).__name__
        _checked_modes(name, interpolation_mode, padding_mode, align_corners)
        super().__init__(
            name,
            interpolation_mode=interpolation_mode,
            padding_mode=padding_mode,
            align_corners=align_corners,
        )

    def __call__(self, input_x: Tensor, grid: Tensor) -> Tensor:
        x = of_rank(self.name, "input_x", input_x, self._RANK + 2)
        return grid_sample(x, grid, self.interpolation_mode, self.padding_mode, self.align_corners)


class GridSampler2D(_GridSampler):
    """`grid_sample` of images, with fixed settings."""

    _RANK = 2


class GridSampler3D(_GridSampler):
    """`grid_sample` of volumes, with fixed settings."""

    _RANK = 3


def _exactly(op: str, name: str, values: Sequence[int], count: int) -> tuple[int, ...]:
    if len(_arguments.of_type(op, name, values, tuple, list)) != count:
        raise ValueError(f"{op}: {name} must be {count} ints, but got {values}")
    return as_ints(values)


class DeformableOffsets(Primitive):
    """The windows that `deformable_conv2d` reads, side by side in images `ksize` times its result's size."""

    def __init__(
        self,
        strides: Sequence[int],
        pads: Sequence[int],
        ksize: Sequence[int],
        dilations: Sequence[int] = (1, 1, 1, 1),
        data_format: str = "NCHW",
        deformable_groups: int = 1,
        modulated: bool = True,
    ) -> None:
        name = "DeformableOffsets"
        checked_format(name, data_format, "NCHW", "NHWC")

        def spatial(setting: str, values: Sequence[int]) -> tuple[int, ...]:
            by_axis = dict(zip(data_format, _exactly(name, setting, values, 4), strict=True))
            return (1, 1, *per_axis(name, setting, [by_axis[axis] for axis in "NCHW"], 2))

        super().__init__(
            name,
            strides=spatial("strides", strides),
            pads=_exactly(name, "the padding", pads, 4),
            ksize=per_axis(name, "the kernel size", _exactly(name, "the kernel size", ksize, 2), 2),
            dilations=spatial("dilations", dilations),
            data_format=data_format,
            deformable_groups=_arguments.integer(name, "deformable_groups", deformable_groups, at_least=1),
            modulated=_arguments.one_of(
                name, "modulated", _arguments.flag(name, "modulated", modulated), True
            ),
        )

    def __call__(self, x: Tensor, offsets: Tensor) -> Tensor:
        op, layout, groups, (height, width) = self.name, self.data_format, self.deformable_groups, self.ksize
        images = channels_first(op, layout, floating(op, "x", x))
        slide = sliding(op, images, self.ksize, self.strides, "pad", self.pads, self.dilations)
        batch, channels, *spatial = images.shape
        if channels % groups:
            raise ValueError(f"{op}: {channels} channels do not split into {groups} deformable groups")
        rows, columns = slide.positions(op, spatial, self.ksize)
        fields = channels_first(op, layout, floating(op, "offsets", offsets))
        of_shape(op, "offsets", fields, batch, 3 * groups * height * width, rows, columns)
        # Each field is [batch * groups, rows, height, columns, width], as the result will be.
        split = _core.reshape(widened(fields), (batch, 3, groups, height, width, rows, columns))
        ordered = _core.transpose(split, (1, 0, 2, 5, 3, 6, 4))
        across, down, mask = _core.unstack(_core.reshape(ordered, (3, batch * groups, *ordered.shape[3:])), 0)
        axes = zip((rows, columns), self.ksize, *slide[:3], strict=True)
        y0, x0 = (_core.iota(n)[:, None] * step + _core.iota(k) * gap - pad for n, k, step, gap, pad in axes)
        grouped = _core.reshape(widened(images), (batch * groups, channels // groups, *spatial))
        samples = read_between(grouped, _core.iota(batch * groups), [down + y0[..., None, None], across + x0])
        windows = _core.cast(samples * mask[:, None], x.dtype)
        return in_format(layout, _core.reshape(windows, (batch, channels, rows * height, columns * width)))


def deformable_conv2d(
    x: Tensor,
    weight: Tensor,
    offsets: Tensor,
    kernel_size: Sequence[int],
    strides: Sequence[int],
    padding: Sequence[int],
    bias: Tensor | None = None,
    dilations: Sequence[int] = (1, 1, 1, 1),
    groups: int = 1,
    deformable_groups: int = 1,
    modulated: bool = True,
) -> Tensor:
    """A convolution in which each tap of each window is moved and scaled.

    The channels of `offsets` are [3, deformable_groups, height, width]: the moves in x and y, then the scale.
    """
    deform = DeformableOffsets(strides, padding, kernel_size, dilations, "NCHW", deformable_groups, modulated)
    of_shape("deformable_conv2d", "weight", weight, None, None, *deform.ksize)
    return conv2d(deform(x, offsets), weight, bias, deform.ksize, groups=groups)
