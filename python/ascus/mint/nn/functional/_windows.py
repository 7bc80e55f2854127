"""Convolutions, pools, resizing and normalisation, with PyTorch's arguments."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ascus import _arguments, _core, ops
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, checked_tensor
from ascus.ops._adaptive_pooling import (
    OutputSize,
    adaptive_avg_pool2d,
    adaptive_avg_pool3d,
    adaptive_max_pool2d,
    adaptive_maxima,
    adaptive_means,
)
from ascus.ops._blocks import pixel_shuffle
from ascus.ops._convolution import _convolve, conv_transpose2d
from ascus.ops._images import Located, batch_optional, floating, named
from ascus.ops._normalization import group_norm, layer_norm, or_filled
from ascus.ops._patches import fold, unfold
from ascus.ops._pooling import average_pool, max_pool, narrow_padding
from ascus.ops._resizing import Scales, interpolation
from ascus.ops._unpooling import max_unpool
from ascus.ops._warping import grid_sample
from ascus.ops._windows import per_axis

__all__ = [
    "adaptive_avg_pool1d", "adaptive_avg_pool2d", "adaptive_avg_pool3d", "adaptive_max_pool1d",
    "adaptive_max_pool2d", "avg_pool1d", "avg_pool2d", "avg_pool3d", "batch_norm", "conv1d", "conv2d",
    "conv3d", "conv_transpose2d", "fold", "grid_sample", "group_norm", "interpolate", "layer_norm",
    "max_pool2d", "max_unpool2d", "pixel_shuffle", "unfold", "upsample",
]  # fmt: skip


def _convolution(rank: int) -> Callable[..., Tensor]:
    op = f"conv{rank}d"

    @named(op, f'Slides a weight along {rank}-D images. `padding` is widths, "valid", or "same" at stride 1.')
    def convolve(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Ints = 1,
        padding: Ints | str = 0,
        dilation: Ints = 1,
        groups: int = 1,
    ) -> Tensor:
        widths: Ints = 0
        if isinstance(padding, str):
            mode = _arguments.one_of(op, "padding", padding, "same", "valid")
        else:
            mode, widths = "pad", per_axis(op, "padding", padding, rank, at_least=0)
        if mode == "same" and max(per_axis(op, "stride", stride, rank)) > 1:
            raise ValueError(f"{op}: padding='same' needs a stride of 1, but got {stride}")
        how = stride, mode, widths, dilation, groups
        return batch_optional(op, rank, input, lambda x: _convolve(op, rank, x, weight, bias, *how))

    return convolve


conv1d, conv2d, conv3d = _convolution(1), _convolution(2), _convolution(3)


def _stride(stride: Ints | None, window: Sequence[int]) -> Ints:
    return window if stride is None or (isinstance(stride, Sequence) and not stride) else stride


def _average_pool(rank: int) -> Callable[..., Tensor]:
    op = f"avg_pool{rank}d"

    @named(op, f"The mean of each {rank}-D window, or its sum over `divisor_override`.")
    def pool(
        input: Tensor,
        kernel_size: Ints,
        stride: Ints | None = None,
        padding: Ints = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> Tensor:
        if divisor_override == 0:
            raise ValueError(f"{op}: divisor_override must not be 0")
        window = per_axis(op, "kernel_size", kernel_size, rank)
        how = _stride(stride, window), narrow_padding(op, padding, window), ceil_mode, count_include_pad
        return batch_optional(op, rank, input, lambda x: average_pool(op, x, window, *how, divisor_override))

    return pool


_avg_pool1d, avg_pool2d, avg_pool3d = _average_pool(1), _average_pool(2), _average_pool(3)


def avg_pool1d(
    input: Tensor,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Tensor:
    """The mean of each window along the last axis. Windows touch by default."""
    return _avg_pool1d(input, kernel_size, stride, padding, ceil_mode, count_include_pad)


def max_pool2d(
    input: Tensor,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Located:
    """The maximum of each window, and perhaps its Int64 position, as `row * width + column`."""
    op = "max_pool2d"
    window = per_axis(op, "kernel_size", kernel_size, 2)
    how = _stride(stride, window), padding, dilation, ceil_mode, return_indices
    return batch_optional(op, 2, input, lambda x: max_pool(op, 2, x, window, *how))


def max_unpool2d(
    input: Tensor,
    indices: Tensor,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    output_size: Sequence[int] | None = None,
) -> Tensor:
    """Zeros like the input of `max_pool2d`, or of `output_size`, with `input` at the flat `indices`."""
    return max_unpool("max_unpool2d", 2, input, indices, kernel_size, stride, padding, output_size)


def adaptive_avg_pool1d(input: Tensor, output_size: OutputSize) -> Tensor:
    """The means of `output_size` windows that cover the last axis."""
    return adaptive_means("adaptive_avg_pool1d", 1, input, output_size)


def adaptive_max_pool1d(input: Tensor, output_size: OutputSize, return_indices: bool = False) -> Located:
    """The maxima of `output_size` windows that cover the last axis, and perhaps their positions."""
    op = "adaptive_max_pool1d"
    found = adaptive_maxima(op, 1, floating(op, "input", input), output_size)
    return found if _arguments.flag(op, "return_indices", return_indices) else found[0]


def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """`ops.batch_norm`, in which the weight and the bias may be missing; in training, the statistics too."""
    op, channels = "batch_norm", checked_tensor("batch_norm", input).shape[1:2]
    gamma, beta = (
        or_filled(op, "weight", weight, channels, input, 1),
        or_filled(op, "bias", bias, channels, input, 0),
    )
    if running_mean is not None and running_var is not None:
        return ops.batch_norm(input, running_mean, running_var, gamma, beta, training, momentum, eps)
    if running_mean is not running_var or not _arguments.flag(op, "training", training):
        raise TypeError(f"{op}: running_mean and running_var must be Tensors, or in training both None")
    return _core.batch_norm_training(input, gamma, beta, eps)[0]


interpolate = interpolation("interpolate", as_in_pytorch=True)


def upsample(
    input: Tensor,
    size: Ints | None = None,
    scale_factor: Scales | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
) -> Tensor:
    """An older name for `interpolate`."""
    return interpolate(input, size, scale_factor, mode, align_corners)
