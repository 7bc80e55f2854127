"""Convolutions (strictly, cross-correlations) over tensors laid out as [batch, channels, spatial...]."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, along_channels, as_ints, checked_tensor
from ascus.ops._guards import of_rank
from ascus.ops._images import batch_optional, channels_first, checked_format, in_format, named
from ascus.ops._primitive import Primitive, prim_attr_register
from ascus.ops._windows import Sliding, checked_padding, per_axis, side_widths, sliding

__all__ = [
    "Conv2D", "Conv2DBackpropInput", "Conv2DTranspose", "Conv3D", "Conv3DBackpropInput", "Conv3DTranspose",
    "DepthwiseConv2dNative", "conv1d", "conv2d", "conv3d", "conv3d_transpose", "conv_transpose2d",
]  # fmt: skip


def _checked_weight(op: str, weight: Tensor, rank: int) -> Tensor:
    if checked_tensor(op, weight).ndim != rank + 2:
        raise ValueError(
            f"{op}: the weight must be two axes of channels and {rank} spatial ones, but is {weight.shape}"
        )
    return weight


def _biased(op: str, y: Tensor, bias: Tensor | None) -> Tensor:
    return y if bias is None else y + along_channels(op, bias, y)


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
    slide = sliding(op, x, _checked_weight(op, weight, rank).shape[2:], stride, pad_mode, padding, dilation)
    return _biased(op, _core.conv(x, weight, *slide, groups), bias)


def _convolution(rank: int) -> Callable[..., Tensor]:
    op = f"conv{rank}d"

    @named(op, f"Slides a weight [out, in / groups, window...] along the {rank}-D images of `input`.")
    def convolve(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Ints = 1,
        pad_mode: str = "valid",
        padding: Ints = 0,
        dilation: Ints = 1,
        groups: int = 1,
    ) -> Tensor:
        return _convolve(op, rank, input, weight, bias, stride, pad_mode, padding, dilation, groups)

    return convolve


conv1d, conv2d, conv3d = _convolution(1), _convolution(2), _convolution(3)


def _spread(x: Tensor, weight: Tensor, slide: Sliding, extras: Sequence[int], groups: int) -> Tensor:
    """The transposed convolution whose result loses the padding of `slide`, and gains `extras` at its end."""
    axes = zip(x.shape[2:], weight.shape[2:], *slide, extras, strict=True)
    spatial = [(n - 1) * step + (k - 1) * gap + 1 - a - b + extra for n, k, step, gap, a, b, extra in axes]
    if min(spatial) < 1:
        raise ValueError(f"conv_transpose: the padding leaves nothing of the result for an input {x.shape}")
    # Extra rows that fit another window belong to input rows of zeros.
    zeros = [extra // step for extra, step in zip(extras, slide.strides, strict=True)]
    padded = _core.pad(x, (0,) * x.ndim, (0, 0, *zeros)) if any(zeros) else x
    return _core.conv_transpose(padded, weight, spatial, *slide, groups)


def _output_padding(
    op: str, value: Ints, strides: Sequence[int], dilations: Sequence[int]
) -> tuple[int, ...]:
    extras = per_axis(op, "output_padding", value, len(strides), at_least=0)
    if any(extra >= max(limits) for extra, *limits in zip(extras, strides, dilations, strict=True)):
        raise ValueError(f"{op}: output_padding {value} must be less than the stride or the dilation")
    return extras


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
    _checked_weight(op, weight, 2)
    cuts = per_axis(op, "padding", padding, 2, at_least=0)
    slide = Sliding(per_axis(op, "stride", stride, 2), per_axis(op, "dilation", dilation, 2), cuts, cuts)
    extras = _output_padding(op, output_padding, slide.strides, slide.dilations)
    return batch_optional(
        op, 2, input, lambda x: _biased(op, _spread(x, weight, slide, extras, groups), bias)
    )


class _Convolution(Primitive):
    def _check_settings(self, rank: int, mode: int = 1) -> None:
        """Also spells out those that may be given once for all axes."""
        name, attrs = self.name, self.attrs
        self.add_prim_attr("pad", side_widths(name, self.pad_mode, self.pad, rank))
        self.add_prim_attr("kernel_size", per_axis(name, "kernel_size", self.kernel_size, rank))
        for setting in ("stride", "dilation"):
            self.add_prim_attr(setting, (1, 1, *per_axis(name, setting, attrs[setting], rank)))
        for setting in ("in_channel", "out_channel", "channel_multiplier", "group"):
            _arguments.integer(name, setting, attrs.get(setting, 1), at_least=1)
        _arguments.one_of(name, "mode", self.mode, mode)
        checked_format(name, self.data_format, *(("NCHW", "NHWC") if rank == 2 else ("NCDHW",)))

    def _filters(self, weight: Tensor, count: int | None) -> Tensor:
        """The weight with its channels first, if it has this kernel size and `count` filters."""
        weight = channels_first(self.name, self.data_format, checked_tensor(self.name, weight))
        if weight.shape[2:] != self.kernel_size or count not in (None, weight.shape[0]):
            filters = "" if count is None else f"{count} filters of "
            raise ValueError(
                f"{self.name}: expected {filters}kernel_size {self.kernel_size}, "
                f"but the weight has shape {weight.shape}"
            )
        return weight

    def _apply(self, x: Tensor, filters: Tensor, bias: Tensor | None, groups: int) -> Tensor:
        images = channels_first(self.name, self.data_format, x)
        how = self.stride, self.pad_mode, self.pad, self.dilation, groups
        return in_format(
            self.data_format, _convolve(self.name, filters.ndim - 2, images, filters, bias, *how)
        )

    def _input_gradient(self, dout: Tensor, weight: Tensor, input_size: Ints, mode: str, pad: Ints) -> Tensor:
        name, layout = self.name, self.data_format
        gradient, filters = (
            channels_first(name, layout, checked_tensor(name, dout)),
            self._filters(weight, None),
        )
        like = channels_first(name, layout, _core.constant(as_ints(input_size), dout.dtype, 0))
        slide = sliding(name, like, self.kernel_size, self.stride, mode, pad, self.dilation)
        result = _core.conv_transpose(gradient, filters, like.shape[2:], *slide, self.group)
        if result.shape != like.shape:
            raise ValueError(
                f"{name}: the gradient {dout.shape} and the weight {weight.shape} "
                f"do not come of an input {as_ints(input_size)}"
            )
        return in_format(layout, result)


def _forward_settings(layout: str) -> Callable[..., None]:
    @prim_attr_register
    def initialize(
        self: _Convolution,
        out_channel: int,
        kernel_size: Ints,
        mode: int = 1,
        pad_mode: str = "valid",
        pad: Ints = 0,
        stride: Ints = 1,
        dilation: Ints = 1,
        group: int = 1,
        data_format: str = layout,
    ) -> None:
        self._check_settings(len(layout) - 2)

    return initialize


class Conv2D(_Convolution):
    """`conv2d` with fixed settings and no bias. In the format "NHWC" the weight has its channels last too."""

    __init__ = _forward_settings("NCHW")

    def __call__(self, x: Tensor, weight: Tensor) -> Tensor:
        return self._apply(x, self._filters(weight, self.out_channel), None, self.group)


class Conv3D(_Convolution):
    """`conv3d` with fixed settings."""

    __init__ = _forward_settings("NCDHW")

    def __call__(self, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        return self._apply(x, self._filters(weight, self.out_channel), bias, self.group)


class DepthwiseConv2dNative(_Convolution):
    """Convolves each channel with filters of its own, from a weight [multiplier, channels, height, width]."""

    @prim_attr_register
    def __init__(
        self,
        channel_multiplier: int,
        kernel_size: Ints,
        mode: int = 3,
        pad_mode: str = "valid",
        pad: Ints = 0,
        stride: Ints = 1,
        dilation: Ints = 1,
        group: int = 1,
    ) -> None:
        self.add_prim_attr("data_format", "NCHW")._check_settings(2, mode=3)

    def __call__(self, x: Tensor, weight: Tensor) -> Tensor:
        multiplier, channels = self._filters(weight, self.channel_multiplier).shape[:2]
        _arguments.one_of(self.name, "group", self.group, 1, channels)
        filters = _core.reshape(_core.swapaxes(weight, 0, 1), (channels * multiplier, 1, *self.kernel_size))
        return self._apply(x, filters, None, channels)


class Conv2DBackpropInput(_Convolution):
    """The transpose of `Conv2D` with these settings: from its result's gradient, that of its input."""

    @prim_attr_register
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
        self._check_settings(2)

    def __call__(self, dout: Tensor, weight: Tensor, input_size: Ints) -> Tensor:
        mode, pad = (self.pad_mode, self.pad) if self.pad_list is None else ("pad", self.pad_list)
        return self._input_gradient(dout, weight, input_size, mode, pad)


class Conv2DTranspose(Conv2DBackpropInput):
    """The same operator, under the name by which it enlarges images."""


class Conv3DBackpropInput(_Convolution):
    """The transpose of `Conv3D` with these settings: from its result's gradient, that of its input."""

    __init__ = _forward_settings("NCDHW")

    def __call__(self, weight: Tensor, dout: Tensor, input_size: Ints) -> Tensor:
        return self._input_gradient(dout, weight, input_size, self.pad_mode, self.pad)


class Conv3DTranspose(_Convolution):
    """The transpose of `Conv3D`, for a weight [in, out / group, depth, height, width].

    With "same" each axis grows `stride` times, and with "valid" by what the last window overhangs as well.
    """

    @prim_attr_register
    def __init__(
        self,
        in_channel: int,
        out_channel: int,
        kernel_size: Ints,
        mode: int = 1,
        pad_mode: str = "valid",
        pad: Ints = 0,
        stride: Ints = 1,
        dilation: Ints = 1,
        group: int = 1,
        output_padding: Ints = 0,
        data_format: str = "NCDHW",
    ) -> None:
        self._check_settings(3)
        extras = _output_padding(self.name, output_padding, self.stride[2:], self.dilation[2:])
        if any(extras) and pad_mode.lower() != "pad":
            raise ValueError(
                f"{self.name}: output_padding needs pad_mode='pad', but the mode is {pad_mode!r}"
            )
        self.add_prim_attr("output_padding", extras)

    def __call__(self, dout: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        of_rank(self.name, "the input", dout, 5)
        mode, strides, dilations = self.pad_mode.lower(), self.stride[2:], self.dilation[2:]
        filters = self._filters(weight, None)
        axes = zip(self.kernel_size, strides, dilations, strict=True)
        overlaps = [(taps - 1) * gap + 1 - step for taps, step, gap in axes]
        before, after = checked_padding(self.name, mode, self.pad, 3)
        if mode == "same":
            before = tuple(max(overlap, 0) // 2 for overlap in overlaps)
            after = tuple(max(overlap + 1, 0) // 2 for overlap in overlaps)
        extras = self.output_padding if mode == "pad" else [max(-overlap, 0) for overlap in overlaps]
        slide = Sliding(strides, dilations, before, after)
        return _biased(self.name, _spread(dout, filters, slide, extras, self.group), bias)


def conv3d_transpose(
    inputs: Tensor,
    weight: Tensor,
    pad_mode: str = "valid",
    padding: Ints = 0,
    stride: Ints = 1,
    dilation: Ints = 1,
    group: int = 1,
    output_padding: Ints = 0,
) -> Tensor:
    """`Conv3DTranspose`, with the channels and the kernel size that `weight` has."""
    shape = _checked_weight("conv3d_transpose", weight, 3).shape
    how = pad_mode, padding, stride, dilation, group, output_padding
    return Conv3DTranspose(shape[0], shape[1], shape[2:], 1, *how)(inputs, weight)
