"""Convolution layers, for inputs [batch, channels, spatial...], where the batch axis is optional."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, ClassVar

from ascus import _arguments
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.mint.nn import functional as F
from ascus.nn._cell import Cell
from ascus.nn._weights import make_parameter, or_uniform
from ascus.ops._adapt import Ints
from ascus.ops._windows import per_axis


class _Conv(Cell):
    _RANK: ClassVar[int]
    _IS_TRANSPOSED = False

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Ints,
        stride: Ints = 1,
        padding: Ints | str = 0,
        dilation: Ints = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        dtype: dtypes.Type | None = None,
    ) -> None:
        super().__init__()
        owner, rank = self.cls_name, self._RANK
        self.in_channels = _arguments.integer(owner, "in_channels", in_channels, at_least=1)
        self.out_channels = _arguments.integer(owner, "out_channels", out_channels, at_least=1)
        self.kernel_size = per_axis(owner, "kernel_size", kernel_size, rank)
        self.stride = per_axis(owner, "stride", stride, rank)
        self.dilation = per_axis(owner, "dilation", dilation, rank)
        self.padding: Any = (
            _arguments.one_of(owner, "padding", padding, "same", "valid")
            if isinstance(padding, str)
            else per_axis(owner, "padding", padding, rank, 0)
        )
        if padding == "same" and max(self.stride) > 1:
            raise ValueError(f"{owner}: the padding 'same' needs a stride of 1, but got {stride}")
        self.padding_mode = _arguments.one_of(
            owner, "padding_mode", padding_mode, "zeros", "reflect", "replicate", "circular"
        )
        self.groups = _arguments.integer(owner, "groups", groups, at_least=1)
        if in_channels % groups or out_channels % groups:
            raise ValueError(
                f"{owner}: groups={groups} must divide both channel counts, {in_channels} and {out_channels}"
            )
        rows, columns = (in_channels, out_channels) if self._IS_TRANSPOSED else (out_channels, in_channels)
        shape, dtype = (rows, columns // groups, *self.kernel_size), dtype or dtypes.float32
        init = or_uniform(None, math.prod(shape[1:]))
        self.weight = make_parameter("weight", init, shape, dtype)
        self.bias = (
            make_parameter("bias", init, (out_channels,), dtype)
            if _arguments.flag(owner, "bias", bias)
            else None
        )

    def _widths(self) -> list[int]:
        """The padding as `pad` takes it: both sides of each axis, from the last axis on."""
        if self.padding == "same":
            totals = [(taps - 1) * gap for taps, gap in zip(self.kernel_size, self.dilation, strict=True)]
        else:
            totals = [0] * self._RANK if self.padding == "valid" else [2 * width for width in self.padding]
        return [(total + odd) // 2 for total in totals[::-1] for odd in (0, 1)]

    def construct(self, input: Tensor) -> Tensor:
        padding = self.padding
        if self.padding_mode != "zeros":
            input, padding = F.pad(input, self._widths(), self.padding_mode), 0
        convolve = (F.conv1d, F.conv2d, F.conv3d)[self._RANK - 1]
        weight, bias = self._cast((self.weight, self.bias))
        return convolve(input, weight, bias, self.stride, padding, self.dilation, self.groups)

    def extend_repr(self) -> str:
        settings = self._show_settings("kernel_size", "stride", "padding", "dilation", "groups")
        channels = f"input_channels={self.in_channels}, output_channels={self.out_channels}"
        return f"{channels}, {settings}, bias={self.bias is not None}"


class Conv1d(_Conv):
    """Slides a weight [out, in / groups, width]. `padding` is widths, "same" or "valid"."""

    _RANK = 1


class Conv2d(_Conv):
    """Slides a weight [out, in / groups, height, width]. `padding` is widths, "same" or "valid"."""

    _RANK = 2


class Conv3d(_Conv):
    """Slides a weight [out, in / groups, depth, height, width]. `padding` is widths, "same" or "valid"."""

    _RANK = 3


class ConvTranspose2d(_Conv):
    """The transpose of `Conv2d`. A call's `output_size` chooses the output padding that gives it."""

    _RANK = 2
    _IS_TRANSPOSED = True

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Ints,
        stride: Ints = 1,
        padding: Ints = 0,
        output_padding: Ints = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: Ints = 1,
        padding_mode: str = "zeros",
        dtype: dtypes.Type | None = None,
    ) -> None:
        _arguments.one_of("ConvTranspose2d", "padding_mode", padding_mode, "zeros")
        widths = per_axis("ConvTranspose2d", "padding", padding, 2, 0)
        super().__init__(
            in_channels, out_channels, kernel_size, stride, widths, dilation, groups, bias, "zeros", dtype
        )
        self.output_padding = per_axis("ConvTranspose2d", "output_padding", output_padding, 2, 0)

    def construct(self, input: Tensor, output_size: Sequence[int] | None = None) -> Tensor:
        extras = self.output_padding
        if output_size is not None:
            _arguments.one_of(self.cls_name, "the length of output_size", len(output_size), 2, input.ndim)
            axes = zip(
                input.shape[-2:], self.kernel_size, self.stride, self.dilation, self.padding, strict=True
            )
            least = [(n - 1) * step + (k - 1) * gap + 1 - 2 * cut for n, k, step, gap, cut in axes]
            extras = tuple(wanted - size for wanted, size in zip(output_size[-2:], least, strict=True))
            if not all(0 <= extra < step for extra, step in zip(extras, self.stride, strict=True)):
                raise ValueError(
                    f"ConvTranspose2d: output_size {output_size} must be within a stride above {least}"
                )
        weight, bias = self._cast((self.weight, self.bias))
        return F.conv_transpose2d(
            input, weight, bias, self.stride, self.padding, extras, self.groups, self.dilation
        )
