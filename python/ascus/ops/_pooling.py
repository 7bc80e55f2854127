"""Pools over tensors laid out as [batch, channels, height, width]."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, checked_tensor
from ascus.ops._primitive import Primitive
from ascus.ops._windows import checked_padding, per_axis, sliding

__all__ = ["AdaptiveAvgPool2D", "AvgPool", "MaxPool", "adaptive_avg_pool2d", "avg_pool2d", "max_pool2d"]


def max_pool2d(
    x: Tensor,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    return_indices: bool = False,
    ceil_mode: bool = False,
) -> Tensor:
    """The maximum of each window. By default the windows touch without overlapping."""
    if return_indices:
        raise NotImplementedError("max_pool2d: return_indices is not supported")
    window = per_axis("max_pool2d", "kernel_size", kernel_size, 2)
    steps = window if stride is None else stride
    return _core.max_pool(
        x, window, *sliding("max_pool2d", x, window, steps, "pad", padding, dilation, ceil_mode)
    )


def avg_pool2d(
    input_x: Tensor,
    kernel_size: Ints = 1,
    stride: Ints = 1,
    padding: Ints = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = 0,
) -> Tensor:
    """The mean of each window, or its sum over `divisor_override`. What `ceil_mode` adds never counts."""
    window = per_axis("avg_pool2d", "kernel_size", kernel_size, 2)
    slide = sliding("avg_pool2d", input_x, window, stride, "pad", padding, 1, ceil_mode)
    if divisor_override:
        return _core.avg_pool(input_x, window, *slide, True) * (math.prod(window) / divisor_override)
    if not (ceil_mode and count_include_pad):
        return _core.avg_pool(input_x, window, *slide, count_include_pad)
    before, after = checked_padding("avg_pool2d", "pad", padding, 2)
    overhang = [total - width for total, width in zip(slide.pad_after, after, strict=True)]
    padded = _core.pad(input_x, (0, 0, *before), (0, 0, *after))
    return _core.avg_pool(padded, window, slide.strides, slide.dilations, (0, 0), overhang, False)


def _adaptive_mean(x: Tensor, axis: int, count: int) -> Tensor:
    """The means of `count` spans that cover an axis, counted from the end, and overlap where they must."""
    size = x.shape[axis]
    if size % count == 0:
        return _core.mean(
            _core.reshape(x, (*x.shape[:axis], count, size // count, *x.shape[axis:][1:])), [axis]
        )
    spans = [(i * size // count, -(-(i + 1) * size // count)) for i in range(count)]
    return _core.stack([_core.mean(_core.narrow(x, axis, a, b - a), [axis]) for a, b in spans], axis)


def adaptive_avg_pool2d(input: Tensor, output_size: int | Sequence[int | None]) -> Tensor:
    """The means of a grid of windows with the given number of rows and columns; None keeps a size."""
    op = "adaptive_avg_pool2d"
    counts = output_size if isinstance(output_size, Sequence) else (output_size, output_size)
    if checked_tensor(op, input).ndim not in (3, 4) or len(counts) != 2:
        raise ValueError(
            f"{op}: expected 3 or 4 axes and 2 sizes, but got shape {input.shape} and {output_size}"
        )
    for axis, count in zip((-2, -1), counts, strict=True):
        kept = input.shape[axis] if count is None else count
        input = _adaptive_mean(input, axis, _arguments.integer(op, "output_size", kept, at_least=1))
    return input


class _Pool(Primitive):
    def __init__(self, kernel_size: Ints, strides: Ints, pad_mode: str, data_format: str) -> None:
        name = type(self).__name__
        super().__init__(
            name,
            kernel_size=per_axis(name, "kernel_size", kernel_size, 2),
            strides=per_axis(name, "strides", strides, 2),
            pad_mode=_arguments.one_of(name, "pad_mode", pad_mode.upper(), "VALID", "SAME"),
            data_format=_arguments.one_of(name, "data_format", data_format, "NCHW"),
        )


class MaxPool(_Pool):
    """The maximum of each window."""

    def __init__(
        self, kernel_size: Ints = 1, strides: Ints = 1, pad_mode: str = "valid", data_format: str = "NCHW"
    ) -> None:
        super().__init__(kernel_size, strides, pad_mode, data_format)

    def __call__(self, x: Tensor) -> Tensor:
        return _core.max_pool(
            x, self.kernel_size, *sliding(self.name, x, self.kernel_size, self.strides, self.pad_mode)
        )


class AvgPool(_Pool):
    """The mean of each window, leaving out the padding."""

    def __init__(
        self, kernel_size: Ints = 1, strides: Ints = 1, pad_mode: str = "VALID", data_format: str = "NCHW"
    ) -> None:
        super().__init__(kernel_size, strides, pad_mode, data_format)

    def __call__(self, x: Tensor) -> Tensor:
        slide = sliding(self.name, x, self.kernel_size, self.strides, self.pad_mode)
        return _core.avg_pool(x, self.kernel_size, *slide, False)


class AdaptiveAvgPool2D(Primitive):
    """`adaptive_avg_pool2d` with a fixed size."""

    def __init__(self, output_size: int | Sequence[int | None]) -> None:
        super().__init__("AdaptiveAvgPool2D", output_size=output_size)

    def __call__(self, input_x: Tensor) -> Tensor:
        return adaptive_avg_pool2d(input_x, self.output_size)
