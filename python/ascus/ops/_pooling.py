"""Pools whose windows slide evenly over tensors laid out as [batch, channels, spatial...]."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, widened
from ascus.ops._images import (
    Located,
    batch_optional,
    channels_first,
    checked_format,
    clipped,
    floating,
    in_format,
    named,
)
from ascus.ops._primitive import Primitive
from ascus.ops._spans import Spans, span_maxima
from ascus.ops._windows import Sliding, checked_padding, per_axis, side_widths, sliding

__all__ = [
    "AvgPool", "AvgPool3D", "MaxPool", "MaxPool3D", "MaxPool3DWithArgmax", "MaxPoolWithArgmax",
    "MaxPoolWithArgmaxV2", "avg_pool1d", "avg_pool2d", "avg_pool3d", "lp_pool1d", "lp_pool2d", "max_pool2d",
    "max_pool3d",
]  # fmt: skip


def located_maxima(op: str, x: Tensor, window: Sequence[int], slide: Sliding) -> tuple[Tensor, Tensor]:
    """The first maximum of each window, and its Int64 position in the flattened spatial axes."""
    if x.is_floating_point():
        maxima, places = _core.max_pool_with_positions(x, window, *slide)
        return maxima, _core.cast(places, dtypes.int64)
    # The engine's kernel compares floats, which do not hold every integer.
    spans = []
    counts = slide.positions(op, x.shape[2:], window)
    for size, count, taps, step, gap, before in zip(x.shape[2:], counts, window, *slide[:3], strict=True):
        start = _core.iota(count) * step - before
        first = _core.maximum(start, start % gap)
        last = size - 1 - (size - 1 - start) % gap
        last = _core.minimum(last, start + (taps - 1) * gap)
        spans.append(Spans(clipped(first, 0, size - 1), clipped(last, 0, size - 1), taps, gap))
    return span_maxima(x, spans)


def _maxima(op: str, x: Tensor, window: Sequence[int], slide: Sliding) -> Tensor:
    if x.dtype in (dtypes.int64, dtypes.uint64):
        return located_maxima(op, x, window, slide)[0]
    return _core.max_pool(x, window, *slide)


def narrow_padding(op: str, padding: Ints, window: Sequence[int]) -> tuple[int, ...]:
    """A width for each axis, if none is so wide that a window could hold nothing else."""
    widths = per_axis(op, "padding", padding, len(window), at_least=0)
    if any(width > size // 2 for width, size in zip(widths, window, strict=True)):
        raise ValueError(f"{op}: padding {padding} is more than half of the window {tuple(window)}")
    return widths


def max_pool(
    op: str,
    rank: int,
    x: Tensor,
    kernel_size: Ints,
    stride: Ints | None,
    padding: Ints,
    dilation: Ints,
    ceil_mode: bool,
    return_indices: bool,
) -> Located:
    """The maximum of each window, and perhaps its position."""
    window = per_axis(op, "kernel_size", kernel_size, rank)
    widths = narrow_padding(op, padding, window)
    _arguments.flag(op, "ceil_mode", ceil_mode)
    slide = sliding(op, x, window, window if stride is None else stride, "pad", widths, dilation, ceil_mode)
    if _arguments.flag(op, "return_indices", return_indices):
        return located_maxima(op, x, window, slide)
    return _maxima(op, x, window, slide)


def max_pool2d(
    x: Tensor,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    return_indices: bool = False,
    ceil_mode: bool = False,
) -> Located:
    """The maximum of each window. By default the windows touch without overlapping.

    `return_indices` adds where each maximum is, as `row * width + column`.
    """
    return max_pool("max_pool2d", 2, x, kernel_size, stride, padding, dilation, ceil_mode, return_indices)


def max_pool3d(
    x: Tensor,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Located:
    """`max_pool2d` for volumes."""
    return max_pool("max_pool3d", 3, x, kernel_size, stride, padding, dilation, ceil_mode, return_indices)


def average_pool(
    op: str,
    x: Tensor,
    window: Sequence[int],
    stride: Ints,
    padding: Ints,
    ceil_mode: bool,
    count_include_pad: bool,
    divisor: int | None,
) -> Tensor:
    """The mean of each window, or its sum over `divisor`. What `ceil_mode` adds never counts."""
    _arguments.flag(op, "count_include_pad", count_include_pad)
    slide = sliding(op, x, window, stride, "pad", padding, 1, _arguments.flag(op, "ceil_mode", ceil_mode))
    if divisor is not None and _arguments.integer(op, "divisor_override", divisor):
        return _core.avg_pool(x, window, *slide, True) * (math.prod(window) / divisor)
    if not (ceil_mode and count_include_pad):
        return _core.avg_pool(x, window, *slide, count_include_pad)
    before, after = checked_padding(op, "pad", padding, len(window))
    overhang = [total - width for total, width in zip(slide.pad_after, after, strict=True)]
    padded = _core.pad(x, (0, 0, *before), (0, 0, *after))
    return _core.avg_pool(padded, window, slide.strides, slide.dilations, (0,) * len(window), overhang, False)


def avg_pool1d(
    input_x: Tensor,
    kernel_size: Ints = 1,
    stride: Ints = 1,
    padding: Ints = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Tensor:
    """The mean of each window of [batch, channels, length]. What `ceil_mode` adds never counts."""
    window = per_axis("avg_pool1d", "kernel_size", kernel_size, 1)
    return average_pool("avg_pool1d", input_x, window, stride, padding, ceil_mode, count_include_pad, None)


def _average_pool(rank: int) -> Callable[..., Tensor]:
    op = f"avg_pool{rank}d"

    @named(op, f"The mean of each {rank}-D window, or its sum over `divisor_override` if that is not zero.")
    def pool(
        input_x: Tensor,
        kernel_size: Ints = 1,
        stride: Ints = 1,
        padding: Ints = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = 0,
    ) -> Tensor:
        window, widths = per_axis(op, "kernel_size", kernel_size, rank), side_widths(op, "pad", padding, rank)
        return average_pool(
            op, input_x, window, stride, widths, ceil_mode, count_include_pad, divisor_override
        )

    return pool


avg_pool2d, avg_pool3d = _average_pool(2), _average_pool(3)


def _power_pool(rank: int) -> Callable[..., Tensor]:
    op = f"lp_pool{rank}d"

    @named(op, f"`sum(x ** p) ** (1 / p)` in each {rank}-D window, where p is `norm_type`.")
    def pool(
        x: Tensor, norm_type: float, kernel_size: Ints, stride: Ints | None = None, ceil_mode: bool = False
    ) -> Tensor:
        if (p := _arguments.number(op, "norm_type", norm_type, "(-inf, inf]")) == 0:
            raise ValueError(f"{op}: norm_type must not be 0")
        window = per_axis(op, "kernel_size", kernel_size, rank)
        steps = window if stride is None else stride

        def of_batch(images: Tensor) -> Tensor:
            if p == math.inf:
                return _maxima(op, images, window, sliding(op, images, window, steps, "pad", 0, 1, ceil_mode))
            # A last window that `ceil_mode` cuts short is scaled up to a whole one.
            means = average_pool(op, widened(images) ** p, window, steps, 0, ceil_mode, False, None)
            if p > 1:
                # The root is infinitely steep at zero, where the gradient is taken to be zero.
                means = _core.where(means == 0, _core.stop_gradient(means), means)
            return _core.cast((means * math.prod(window)) ** (1 / p), images.dtype)

        return batch_optional(op, rank, floating(op, "x", x), of_batch)

    return pool


lp_pool1d, lp_pool2d = _power_pool(1), _power_pool(2)


class _Pool(Primitive):
    def __init__(
        self, rank: int, kernel_size: Ints, strides: Ints, pad_mode: str, data_format: str, **settings: object
    ) -> None:
        name = type(self).__name__
        modes = ("VALID", "SAME") if rank == 2 else ("VALID", "SAME", "PAD")
        super().__init__(
            name,
            kernel_size=per_axis(name, "kernel_size", kernel_size, rank),
            strides=per_axis(name, "strides", strides, rank),
            pad_mode=_arguments.one_of(
                name, "pad_mode", _arguments.of_type(name, "pad_mode", pad_mode, str).upper(), *modes
            ),
            data_format=checked_format(name, data_format, *(("NCHW", "NHWC") if rank == 2 else ("NCDHW",))),
            **settings,
        )

    def _over(
        self, x: Tensor, pad: Ints = 0, ceil_mode: bool = False
    ) -> tuple[Tensor, Sequence[int], Sliding]:
        """`x` with its channels first, the window, and how that slides over it."""
        images = channels_first(self.name, "NHWC", x) if self.data_format == "NHWC" else x
        window = self.kernel_size
        return (
            images,
            window,
            sliding(self.name, images, window, self.strides, self.pad_mode, pad, 1, ceil_mode),
        )


class MaxPool(_Pool):
    """The maximum of each window."""

    def __init__(
        self, kernel_size: Ints = 1, strides: Ints = 1, pad_mode: str = "valid", data_format: str = "NCHW"
    ) -> None:
        super().__init__(2, kernel_size, strides, pad_mode, data_format)

    def __call__(self, x: Tensor) -> Tensor:
        return in_format(self.data_format, _maxima(self.name, *self._over(x)))


class MaxPoolWithArgmax(MaxPool):
    """`MaxPool`, and the Int32 position of each maximum in its flattened image, channels included."""

    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        images, window, slide = self._over(x)
        maxima, places = located_maxima(self.name, images, window, slide)
        _, channels, height, width = images.shape
        channel = _core.iota(channels)[:, None, None]
        flat = (
            places + channel * (height * width) if self.data_format == "NCHW" else places * channels + channel
        )
        return in_format(self.data_format, (maxima, _core.cast(flat, dtypes.int32)))


class AvgPool(_Pool):
    """The mean of each window, leaving out the padding."""

    def __init__(
        self, kernel_size: Ints = 1, strides: Ints = 1, pad_mode: str = "VALID", data_format: str = "NCHW"
    ) -> None:
        super().__init__(2, kernel_size, strides, pad_mode, data_format)

    def __call__(self, x: Tensor) -> Tensor:
        images, window, slide = self._over(floating(self.name, "x", x))
        return in_format(self.data_format, _core.avg_pool(images, window, *slide, False))


class MaxPool3D(_Pool):
    """The maximum of each window of a volume. `pad_list` and `ceil_mode` are for the mode "pad"."""

    def __init__(
        self,
        kernel_size: Ints = 1,
        strides: Ints = 1,
        pad_mode: str = "VALID",
        pad_list: Ints = 0,
        ceil_mode: bool | None = None,
        data_format: str = "NCDHW",
    ) -> None:
        pad = pad_list * 2 if isinstance(pad_list, tuple) and pad_list == (0, 0, 0) else pad_list
        widths = side_widths("MaxPool3D", pad_mode, pad, 3)
        super().__init__(3, kernel_size, strides, pad_mode, data_format, pad_list=widths, ceil_mode=ceil_mode)
        if ceil_mode is not None and self.pad_mode != "PAD":
            raise ValueError(f"MaxPool3D: ceil_mode needs pad_mode='pad', but the mode is {pad_mode!r}")
        _arguments.of_type(self.name, "ceil_mode", ceil_mode, bool, type(None))

    def __call__(self, x: Tensor) -> Tensor:
        return _maxima(self.name, *self._over(x, self.pad_list, bool(self.ceil_mode)))


class AvgPool3D(_Pool):
    """`avg_pool3d` with fixed settings. What the mode "same" adds is padding like any other."""

    def __init__(
        self,
        kernel_size: Ints = 1,
        strides: Ints = 1,
        pad_mode: str = "valid",
        pad: Ints = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int = 0,
        data_format: str = "NCDHW",
    ) -> None:
        name = "AvgPool3D"
        super().__init__(
            3,
            kernel_size,
            strides,
            pad_mode,
            data_format,
            pad=side_widths(name, pad_mode, pad, 3),
            ceil_mode=_arguments.flag(name, "ceil_mode", ceil_mode),
            count_include_pad=_arguments.flag(name, "count_include_pad", count_include_pad),
            divisor_override=_arguments.integer(name, "divisor_override", divisor_override, at_least=0),
        )

    def __call__(self, x: Tensor) -> Tensor:
        _, window, slide = self._over(x, self.pad)
        widths = [width for pair in zip(slide.pad_before, slide.pad_after, strict=True) for width in pair]
        ceil_mode = self.ceil_mode and self.pad_mode != "SAME"
        return average_pool(
            self.name,
            x,
            window,
            self.strides,
            widths,
            ceil_mode,
            self.count_include_pad,
            self.divisor_override,
        )


class _PoolWithArgmax(Primitive):
    def __init__(
        self,
        window: tuple[int, ...],
        strides: Ints | None,
        pads: Ints,
        dilation: Ints,
        ceil_mode: bool,
        argmax_type: dtypes.Type,
    ) -> None:
        name, rank = type(self).__name__, len(window)
        super().__init__(
            name,
            kernel_size=window,
            strides=window if strides is None else per_axis(name, "strides", strides, rank),
            pads=narrow_padding(name, pads, window),
            dilation=per_axis(name, "dilation", dilation, rank),
            ceil_mode=_arguments.flag(name, "ceil_mode", ceil_mode),
            argmax_type=_arguments.one_of(name, "argmax_type", argmax_type, dtypes.int32, dtypes.int64),
        )

    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]:
        window = self.kernel_size
        slide = sliding(self.name, x, window, self.strides, "pad", self.pads, self.dilation, self.ceil_mode)
        maxima, places = located_maxima(self.name, x, window, slide)
        return maxima, _core.cast(places, self.argmax_type)


class MaxPoolWithArgmaxV2(_PoolWithArgmax):
    """`max_pool2d` with fixed settings, and the positions of the maxima."""

    def __init__(
        self,
        kernel_size: Ints,
        strides: Ints | None = None,
        pads: Ints = 0,
        dilation: Ints = (1, 1),
        ceil_mode: bool = False,
        argmax_type: dtypes.Type = dtypes.int64,
    ) -> None:
        window = per_axis("MaxPoolWithArgmaxV2", "kernel_size", kernel_size, 2)
        super().__init__(window, strides, pads, dilation, ceil_mode, argmax_type)


class MaxPool3DWithArgmax(_PoolWithArgmax):
    """`max_pool3d` with fixed settings, and the positions of the maxima."""

    def __init__(
        self,
        ksize: Ints,
        strides: Ints,
        pads: Ints,
        dilation: Ints = (1, 1, 1),
        ceil_mode: bool = False,
        data_format: str = "NCDHW",
        argmax_type: dtypes.Type = dtypes.int64,
    ) -> None:
        window = per_axis("MaxPool3DWithArgmax", "ksize", ksize, 3)
        super().__init__(window, strides, pads, dilation, ceil_mode, argmax_type)
        self.add_prim_attr("ksize", window)
        self.add_prim_attr("data_format", checked_format(self.name, data_format, "NCDHW"))
