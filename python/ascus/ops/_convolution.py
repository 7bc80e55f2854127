"""Convolutions (strictly, cross-correlations) over tensors laid out as [batch, channels, spatial...]."""

from __future__ import annotations

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, along_channels, checked_tensor
from ascus.ops._primitive import Primitive
from ascus.ops._windows import checked_padding, per_axis, sliding

__all__ = ["Conv2D", "conv1d", "conv2d", "conv3d"]


def _convolve(
    op: str,
    rank: int,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Ints,
    pad_mode: str,
    padding: Ints,
    dilation: Ints,
    groups: int,
) -> Tensor:
    if checked_tensor(op, weight).ndim != rank + 2:
        raise ValueError(
            f"{op}: the weight must be [out, in / groups] and {rank} more axes, but is {weight.shape}"
        )
    y = _core.conv(x, weight, *sliding(op, x, weight.shape[2:], stride, pad_mode, padding, dilation), groups)
    return y if bias is None else y + along_channels(op, bias, y)


def conv1d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Ints = 1,
    pad_mode: str = "valid",
    padding: Ints = 0,
    dilation: Ints = 1,
    groups: int = 1,
) -> Tensor:
    """Slides a weight of shape [out, in / groups, width] over `input`."""
    return _convolve("conv1d", 1, input, weight, bias, stride, pad_mode, padding, dilation, groups)


def conv2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Ints = 1,
    pad_mode: str = "valid",
    padding: Ints = 0,
    dilation: Ints = 1,
    groups: int = 1,
) -> Tensor:
    """Slides a weight of shape [out, in / groups, height, width] over `input`."""
    return _convolve("conv2d", 2, input, weight, bias, stride, pad_mode, padding, dilation, groups)


def conv3d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Ints = 1,
    pad_mode: str = "valid",
    padding: Ints = 0,
    dilation: Ints = 1,
    groups: int = 1,
) -> Tensor:
    """Slides a weight of shape [out, in / groups, depth, height, width] over `input`."""
    return _convolve("conv3d", 3, input, weight, bias, stride, pad_mode, padding, dilation, groups)


class Conv2D(Primitive):
    """`conv2d` with fixed settings and no bias."""

    def __init__(
        self,
        out_channel: int,
        kernel_size: Ints,
        mode: int = 1,
        pad_mode: str = "valid",
        pad: Ints = 0,
        stride: Ints = 1,
        dilation: Ints = 1,
        group: int = 1,
        data_format: str = "NCHW",
    ) -> None:
        checked_padding("Conv2D", pad_mode, pad, 2)
        super().__init__(
            "Conv2D",
            out_channel=out_channel,
            kernel_size=per_axis("Conv2D", "kernel_size", kernel_size, 2),
            mode=_arguments.one_of("Conv2D", "mode", mode, 1),
            pad_mode=pad_mode,
            pad=pad,
            stride=stride,
            dilation=dilation,
            group=group,
            data_format=_arguments.one_of("Conv2D", "data_format", data_format, "NCHW"),
        )

    def __call__(self, x: Tensor, weight: Tensor) -> Tensor:
        shape = checked_tensor("Conv2D", weight).shape
        if shape[:1] + shape[2:] != (self.out_channel, *self.kernel_size):
            raise ValueError(
                f"Conv2D: out_channel is {self.out_channel} and kernel_size {self.kernel_size}, "
                f"but the weight has shape {shape}"
            )
        return _convolve(
            "Conv2D", 2, x, weight, None, self.stride, self.pad_mode, self.pad, self.dilation, self.group
        )
