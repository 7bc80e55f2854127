"""Convolution layers."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property
from typing import ClassVar

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.initializer import Init
from ascus.nn._cell import Cell
from ascus.nn._weights import make_parameter, or_uniform
from ascus.ops._adapt import Ints
from ascus.ops._convolution import _convolve
from ascus.ops._windows import checked_padding, per_axis


class _Conv(Cell):
    _RANK: ClassVar[int]
    _IS_TRANSPOSED = False
    # Subclasses written for MindSpore expect this of their base, and `conv2d` or `conv3d`.
    bias_add = ops.BiasAdd()

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Ints,
        stride: Ints = 1,
        pad_mode: str = "same",
        padding: Ints = 0,
        dilation: Ints = 1,
        group: int = 1,
        has_bias: bool = False,
        weight_init: Init | None = None,
        bias_init: Init | None = None,
        data_format: str = "NCHW",
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__()
        owner = self.cls_name
        self.in_channels = _arguments.integer(owner, "in_channels", in_channels, at_least=1)
        self.out_channels = _arguments.integer(owner, "out_channels", out_channels, at_least=1)
        self.kernel_size = self._per_axis("kernel_size", kernel_size)
        self.stride = self._per_axis("stride", stride)
        self.dilation = self._per_axis("dilation", dilation)
        checked_padding(owner, pad_mode, padding, self._RANK)
        self.pad_mode, self.padding = pad_mode, padding
        self.group = _arguments.integer(owner, "group", group, at_least=1)
        if in_channels % group or out_channels % group:
            raise ValueError(
                f"{owner}: group={group} must divide both channel counts, {in_channels} and {out_channels}"
            )
        self.has_bias = _arguments.flag(owner, "has_bias", has_bias)
        layout = "NCDHW" if self._RANK == 3 else "NCHW"
        self.data_format = _arguments.one_of(owner, "data_format", data_format, layout)
        self.weight_init, self.bias_init = weight_init, bias_init
        rows, columns = (in_channels, out_channels) if self._IS_TRANSPOSED else (out_channels, in_channels)
        shape = (rows, columns // self.group, *self.kernel_size)
        fan_in = math.prod(shape[1:])
        self.weight = make_parameter("weight", or_uniform(weight_init, fan_in), shape, dtype)
        self.bias = (
            make_parameter("bias", or_uniform(bias_init, fan_in), (out_channels,), dtype)
            if has_bias
            else None
        )

    def _per_axis(self, name: str, value: Ints) -> tuple[int, ...]:
        return per_axis(self.cls_name, name, value, self._RANK)

    def _kernel(self) -> Tensor:
        return self.weight

    def _operator(self, kind: Callable[..., ops.Primitive], padding: Ints) -> ops.Primitive:
        window = self.pad_mode, padding, self.stride, self.dilation
        return kind(self.out_channels, self.kernel_size, 1, *window, self.group)

    def construct(self, x: Tensor) -> Tensor:
        rank = self._RANK
        weight, bias = self._cast((self._kernel(), self.bias))
        stride, dilation = self.stride[-rank:], self.dilation[-rank:]
        return _convolve(
            self.cls_name, rank, x, weight, bias, stride, self.pad_mode, self.padding, dilation, self.group
        )

    def extend_repr(self) -> str:
        settings = self._show_settings(
            *("kernel_size", "stride", "pad_mode", "padding", "dilation", "group", "has_bias"),
            *("weight_init", "bias_init"),
        )
        channels = f"input_channels={self.in_channels}, output_channels={self.out_channels}"
        return f"{channels}, {settings}, format={self.data_format}"


class Conv1d(_Conv):
    """`Conv2d` for inputs [batch, channels, length]. Its weight still has four axes: [out, in, 1, width]."""

    _RANK = 1

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: int,
        stride: int = 1,
        pad_mode: str = "same",
        padding: int = 0,
        dilation: int = 1,
        group: int = 1,
        has_bias: bool = False,
        weight_init: Init | None = None,
        bias_init: Init | None = None,
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        if isinstance(weight_init, Tensor) and weight_init.ndim == 3:
            weight_init = _core.expand_dims(weight_init, 2)
        window = kernel_size, stride, pad_mode, padding, dilation
        super().__init__(
            in_channels, out_channels, *window, group, has_bias, weight_init, bias_init, "NCHW", dtype
        )

    def _per_axis(self, name: str, value: Ints) -> tuple[int, ...]:
        return (1, *super()._per_axis(name, value))

    def _kernel(self) -> Tensor:
        return _core.squeeze(self.weight, (2,))

    @cached_property
    def conv2d(self) -> ops.Primitive:
        """The convolution as an operator of a weight and an input [batch, channels, 1, length]."""
        return self._operator(
            ops.Conv2D, (0, 0, *sum(checked_padding(self.cls_name, self.pad_mode, self.padding, 1), ()))
        )


class Conv2d(_Conv):
    """Slides a weight [out, in / group, height, width] over inputs [batch, channels, height, width].

    `pad_mode` is "same" (ceil(size / stride) positions), "valid" (no padding) or "pad", which takes
    `padding`: one width, or (top, bottom, left, right). There is no bias unless `has_bias` is set.
    """

    _OPERANDS: ClassVar = {"conv2d": ("input", "weight")}
    _RANK = 2

    @cached_property
    def conv2d(self) -> ops.Primitive:
        """The convolution as an operator of an input and a weight."""
        return self._operator(ops.Conv2D, self.padding)


class Conv3d(_Conv):
    """`Conv2d` for inputs [batch, channels, depth, height, width]."""

    _OPERANDS: ClassVar = {"conv3d": ("input", "weight")}
    _RANK = 3

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Ints,
        stride: Ints = 1,
        pad_mode: str = "same",
        padding: Ints = 0,
        dilation: Ints = 1,
        group: int = 1,
        has_bias: bool = False,
        weight_init: Init | None = None,
        bias_init: Init | None = None,
        data_format: str = "NCDHW",
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        window = kernel_size, stride, pad_mode, padding, dilation
        super().__init__(
            in_channels, out_channels, *window, group, has_bias, weight_init, bias_init, data_format, dtype
        )

    @cached_property
    def conv3d(self) -> ops.Primitive:
        """The convolution as an operator of an input and a weight."""
        return self._operator(ops.Conv3D, self.padding)
