"""Laying out every window of an image side by side, and adding such patches back together."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, widened
from ascus.ops._guards import of_rank
from ascus.ops._images import batch_optional, checked_format, of_shape
from ascus.ops._primitive import Primitive
from ascus.ops._windows import Sliding, per_axis, sliding

__all__ = [
    "Col2Im", "Dilation2D", "ExtractImagePatches", "ExtractVolumePatches", "Im2Col", "col2im", "fold",
    "unfold",
]  # fmt: skip


def _taps(op: str, spatial: Sequence[int], window: Sequence[int], slide: Sliding) -> tuple[Tensor, list[int]]:
    """The flat places [taps, positions...] of every window in the padded image, and that image's sizes."""
    counts = slide.positions(op, spatial, window)
    padded = [sum(parts) for parts in zip(spatial, slide.pad_before, slide.pad_after, strict=True)]
    offsets = corners = _core.constant((), dtypes.int64, 0)
    for size, taps, count, step, gap in zip(padded, window, counts, *slide[:2], strict=True):
        offsets = offsets[..., None] * size + _core.iota(taps) * gap
        corners = corners[..., None] * size + _core.iota(count) * step
    return _core.reshape(offsets, (offsets.size, *[1] * len(counts))) + corners, padded


def patches(op: str, x: Tensor, window: Sequence[int], slide: Sliding) -> Tensor:
    """[batch, channels, taps, positions...], with zeros for the padding."""
    places, padded = _taps(op, x.shape[2:], window, slide)
    if any((*slide.pad_before, *slide.pad_after)):
        x = _core.pad(x, (0, 0, *slide.pad_before), (0, 0, *slide.pad_after))
    return _core.gather(_core.reshape(x, (*x.shape[:2], math.prod(padded))), places, 2)


def _geometry(
    op: str, kernel_size: Ints, dilation: Ints, padding: Ints, stride: Ints
) -> tuple[Sequence[int], Sliding]:
    widths = per_axis(op, "padding", padding, 2, at_least=0)
    slide = Sliding(per_axis(op, "stride", stride, 2), per_axis(op, "dilation", dilation, 2), widths, widths)
    return per_axis(op, "kernel_size", kernel_size, 2), slide


def _columns(op: str, x: Tensor, window: Sequence[int], slide: Sliding) -> Tensor:
    grid = patches(op, of_rank(op, "the input", x, 4), window, slide)
    return _core.reshape(grid, (*grid.shape[:3], math.prod(grid.shape[3:])))


def _images(op: str, columns: Tensor, output_size: Ints, window: Sequence[int], slide: Sliding) -> Tensor:
    spatial = per_axis(op, "output_size", output_size, 2)
    places, padded = _taps(op, spatial, window, slide)
    places = _core.reshape(places, (places.shape[0], math.prod(places.shape[1:])))
    planes = of_shape(op, "the columns", columns, None, None, *places.shape).shape[:2]
    wide = widened(columns)
    zeros = _core.constant((*planes, math.prod(padded)), wide.dtype, 0)
    sums = _core.reshape(_core.scatter(zeros, places, wide, _core.ScatterMode.Add, 2), (*planes, *padded))
    return _core.cast(
        _core.slice(sums, (0, 0, *slide.pad_before), (*planes, *spatial), (1,) * 4), columns.dtype
    )


def unfold(
    input: Tensor, kernel_size: Ints, dilation: Ints = 1, padding: Ints = 0, stride: Ints = 1
) -> Tensor:
    """A column for each window of the images: [batch, channels * taps, windows]."""
    window, slide = _geometry("unfold", kernel_size, dilation, padding, stride)

    def of_batch(x: Tensor) -> Tensor:
        columns = _columns("unfold", x, window, slide)
        batch, channels, taps, count = columns.shape
        return _core.reshape(columns, (batch, channels * taps, count))

    return batch_optional("unfold", 2, input, of_batch)


def fold(
    input: Tensor,
    output_size: Ints,
    kernel_size: Ints,
    dilation: Ints = 1,
    padding: Ints = 0,
    stride: Ints = 1,
) -> Tensor:
    """The transpose of `unfold`: images of `output_size`, in which overlapping windows add up."""
    window, slide = _geometry("fold", kernel_size, dilation, padding, stride)

    def of_batch(x: Tensor) -> Tensor:
        (batch, rows, count), taps = x.shape, math.prod(window)
        if rows % taps:
            raise ValueError(f"fold: columns of {rows} elements do not hold whole windows of {tuple(window)}")
        return _images(
            "fold", _core.reshape(x, (batch, rows // taps, taps, count)), output_size, window, slide
        )

    return batch_optional("fold", 1, input, of_batch)


def col2im(
    input_x: Tensor, output_size: Ints, kernel_size: Ints, dilation: Ints, padding_value: Ints, stride: Ints
) -> Tensor:
    """`fold` of columns [batch, channels, taps, windows]."""
    return _images(
        "col2im", input_x, output_size, *_geometry("col2im", kernel_size, dilation, padding_value, stride)
    )


class Col2Im(Primitive):
    """`col2im` with fixed settings."""

    def __init__(self, kernel_size: Ints, dilation: Ints = 1, padding: Ints = 0, stride: Ints = 1) -> None:
        window, (strides, dilations, widths, _) = _geometry("Col2Im", kernel_size, dilation, padding, stride)
        super().__init__("Col2Im", kernel_size=window, dilation=dilations, padding=widths, stride=strides)

    def __call__(self, x: Tensor, output_size: Ints) -> Tensor:
        return col2im(x, output_size, self.kernel_size, self.dilation, self.padding, self.stride)


class Im2Col(Primitive):
    """`unfold` with fixed settings, into [batch, channels, taps, windows]."""

    def __init__(self, ksizes: Ints, strides: Ints = 1, dilations: Ints = 1, pads: Ints = 0) -> None:
        window, (steps, gaps, widths, _) = _geometry("Im2Col", ksizes, dilations, pads, strides)
        super().__init__("Im2Col", ksizes=window, strides=steps, dilations=gaps, pads=widths)

    def __call__(self, x: Tensor) -> Tensor:
        return _columns(
            self.name, x, self.ksizes, Sliding(self.strides, self.dilations, self.pads, self.pads)
        )


def _same_or_valid(op: str, mode: str) -> str:
    return _arguments.one_of(
        op, "the padding", _arguments.of_type(op, "the padding", mode, str).upper(), "VALID", "SAME"
    )


def _as_channels(
    op: str, x: Tensor, window: Sequence[int], strides: Ints, mode: str, dilations: Ints
) -> Tensor:
    grid = _core.swapaxes(patches(op, x, window, sliding(op, x, window, strides, mode, 0, dilations)), 1, 2)
    return _core.reshape(grid, (grid.shape[0], grid.shape[1] * grid.shape[2], *grid.shape[3:]))


class ExtractImagePatches(Primitive):
    """Each window of the images as one pixel: [batch, taps * channels, rows, columns]."""

    def __init__(self, ksizes: Ints, strides: Ints, rates: Ints, padding: str = "VALID") -> None:
        name, given = "ExtractImagePatches", {"ksizes": ksizes, "strides": strides, "rates": rates}
        settings = {setting: per_axis(name, setting, value, 2) for setting, value in given.items()}
        super().__init__(name, **settings, padding=_same_or_valid(name, padding))

    def __call__(self, input_x: Tensor) -> Tensor:
        return _as_channels(self.name, input_x, self.ksizes, self.strides, self.padding, self.rates)


class ExtractVolumePatches(Primitive):
    """`ExtractImagePatches` for volumes."""

    def __init__(self, kernel_size: Ints, strides: Ints, padding: str) -> None:
        name = "ExtractVolumePatches"
        window, steps = per_axis(name, "kernel_size", kernel_size, 3), per_axis(name, "strides", strides, 3)
        super().__init__(name, kernel_size=window, strides=steps, padding=_same_or_valid(name, padding))

    def __call__(self, input_x: Tensor) -> Tensor:
        return _as_channels(self.name, input_x, self.kernel_size, self.strides, self.padding, 1)


class Dilation2D(Primitive):
    """Greyscale dilation: the maximum of each window plus its channel's filter [channels, height, width]."""

    def __init__(
        self, stride: Ints, dilation: Ints, pad_mode: str = "SAME", data_format: str = "NCHW"
    ) -> None:
        name = "Dilation2D"
        super().__init__(
            name,
            stride=per_axis(name, "stride", stride, 2),
            dilation=per_axis(name, "dilation", dilation, 2),
            pad_mode=_same_or_valid(name, pad_mode),
            data_format=checked_format(name, data_format, "NCHW"),
        )

    def __call__(self, x: Tensor, filter: Tensor) -> Tensor:
        name = self.name
        channels, *window = of_shape(
            name, "filter", filter, of_rank(name, "x", x, 4).shape[1], None, None
        ).shape
        slide = sliding(name, x, window, self.stride, self.pad_mode, 0, self.dilation)
        sums = patches(name, x, window, slide) + _core.reshape(filter, (channels, math.prod(window), 1, 1))
        is_inside = patches(name, _core.constant((1, 1, *x.shape[2:]), dtypes.bool_, True), window, slide)
        # Padding gives way to the window's first pixel, so that it never wins.
        first = _core.broadcast_to(_core.argmax(is_inside, 2, True), (*sums.shape[:2], 1, *sums.shape[3:]))
        sums = _core.where(is_inside, sums, _core.take_along_axis(sums, first, 2))
        return _core.squeeze(_core.take_along_axis(sums, _core.argmax(sums, 2, True), 2), (2,))
