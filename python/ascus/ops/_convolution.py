"""Convolutions (strictly, cross-correlations) over tensors laid out as [batch, channels, spatial...]."""

from __future__ import annotations

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, along_channels, as_ints, checked_tensor
from ascus.ops._primitive import Primitive
from ascus.ops._windows import checked_padding, per_axis, sliding

__all__ = [
    "Conv2D",
    "Conv2DBackpropInput",
    "Conv2DTranspose",
    "conv1d",
    "conv2d",
    "conv3d",
    "conv_transpose2d",
]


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


def conv_transpose2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Ints = 1,
    padding: Ints = 0,
    output_padding: Ints = 0,
    groups: int = 1,
    dilation: Ints = 1,
) -> Tensor:
    """The transpose of `conv2d`, for a weight of shape [in, out / groups, height, width].

    `padding` is cut from each side of the result, and `output_padding` added at its end.
    """
    op = "conv_transpose2d"
    if checked_tensor(op, input).ndim == 3:
        return conv_transpose2d(input[None], weight, bias, stride, padding, output_padding, groups, dilation)[
            0
        ]
    if input.ndim != 4 or checked_tensor(op, weight).ndim != 4:
        raise ValueError(
            f"{op}: needs an input and a weight of rank 4, but got {input.shape} and {weight.shape}"
        )
    strides, dilations = per_axis(op, "stride", stride, 2), per_axis(op, "dilation", dilation, 2)
    cuts, extras = (checked_padding(op, "pad", widths, 2)[0] for widths in (padding, output_padding))
    if any(extra >= max(limits) for extra, *limits in zip(extras, strides, dilations, strict=True)):
        raise ValueError(
            f"{op}: output_padding {output_padding} must be less than the stride or the dilation"
        )
    axes = zip(input.shape[2:], weight.shape[2:], strides, dilations, cuts, extras, strict=True)
    spatial = [
        (size - 1) * step + (taps - 1) * gap + 1 - 2 * cut + extra
        for size, taps, step, gap, cut, extra in axes
    ]
    # Extra rows that fit another window belong to input rows of zeros.
    zeros = [extra // step for extra, step in zip(extras, strides, strict=True)]
    x = _core.pad(input, (0,) * 4, (0, 0, *zeros)) if any(zeros) else input
    y = _core.conv_transpose(x, weight, spatial, strides, dilations, cuts, cuts, groups)
    return y if bias is None else y + along_channels(op, bias, y)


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


class Conv2DBackpropInput(Primitive):
    """The transpose of `Conv2D` with these settings: from its result's gradient, that of its input."""

    def __init__(
        self,
        out_channel: int,
        kernel_size: Ints,
        pad_mode: str = "valid",
        pad: Ints = 0,
        pad_list: Ints | None = None,
        mode: int = 1,
        stride: Ints = 1,
        dilation: Ints = 1,
        group: int = 1,
        data_format: str = "NCHW",
    ) -> None:
        forward = Conv2D(out_channel, kernel_size, mode, pad_mode, pad, stride, dilation, group, data_format)
        super().__init__(type(self).__name__, **forward.attrs, pad_list=pad_list)

    def __call__(self, dout: Tensor, weight: Tensor, input_size: Ints) -> Tensor:
        shape = as_ints(input_size)
        mode, pad = (self.pad_mode, self.pad) if self.pad_list is None else ("pad", self.pad_list)
        how = sliding(
            self.name,
            _core.constant(shape, dout.dtype, 0),
            self.kernel_size,
            self.stride,
            mode,
            pad,
            self.dilation,
        )
        result = _core.conv_transpose(dout, weight, shape[2:], *how, self.group)
        if result.shape != shape or weight.shape[2:] != self.kernel_size:
            raise ValueError(
                f"{self.name}: the gradient {dout.shape} and the weight {weight.shape} "
                f"do not come of an input {shape} and a kernel {self.kernel_size}"
            )
        return result


class Conv2DTranspose(Conv2DBackpropInput):
    """The same operator, under the name by which it enlarges images."""
