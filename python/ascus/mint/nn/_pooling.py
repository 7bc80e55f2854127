"""Pooling layers. `stride` is `kernel_size` unless given."""

from __future__ import annotations

from ascus import _arguments
from ascus._tensor import Tensor
from ascus.mint.nn import functional as F
from ascus.nn._adaptive_pooling import _AdaptiveMax
from ascus.nn._cell import Cell
from ascus.nn._pooling import Pooled, _MaxUnpool
from ascus.ops._adapt import Ints


class AvgPool1d(Cell):
    """The mean of each 1-D window."""

    def __init__(
        self,
        kernel_size: Ints,
        stride: Ints | None = None,
        padding: Ints = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
    ) -> None:
        super().__init__()
        self.kernel_size = kernel_size
        self.stride = stride
        self.padding = padding
        self.ceil_mode = _arguments.flag(self.cls_name, "ceil_mode", ceil_mode)
        self.count_include_pad = _arguments.flag(self.cls_name, "count_include_pad", count_include_pad)

    def construct(self, input: Tensor) -> Tensor:
        return F.avg_pool1d(
            input, self.kernel_size, self.stride, self.padding, self.ceil_mode, self.count_include_pad
        )


class _AvgPool(Cell):
    def __init__(
        self,
        kernel_size: Ints,
        stride: Ints | None = None,
        padding: Ints = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> None:
        super().__init__()
        self.kernel_size = kernel_size
        self.stride = stride
        self.padding = padding
        self.ceil_mode = _arguments.flag(self.cls_name, "ceil_mode", ceil_mode)
        self.count_include_pad = _arguments.flag(self.cls_name, "count_include_pad", count_include_pad)
        self.divisor_override = divisor_override


class AvgPool2d(_AvgPool):
    """The mean of each 2-D window, or its sum over `divisor_override`."""

    def construct(self, input: Tensor) -> Tensor:
        return F.avg_pool2d(
            input,
            self.kernel_size,
            self.stride,
            self.padding,
            self.ceil_mode,
            self.count_include_pad,
            self.divisor_override,
        )


class AvgPool3d(_AvgPool):
    """The mean of each 3-D window, or its sum over `divisor_override`."""

    def construct(self, input: Tensor) -> Tensor:
        return F.avg_pool3d(
            input,
            self.kernel_size,
            self.stride,
            self.padding,
            self.ceil_mode,
            self.count_include_pad,
            self.divisor_override,
        )


class MaxPool2d(Cell):
    """The maximum of each window, and with `return_indices` its flat position."""

    def __init__(
        self,
        kernel_size: Ints = 1,
        stride: Ints | None = None,
        padding: Ints = 0,
        dilation: Ints = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
    ) -> None:
        super().__init__()
        self.kernel_size = kernel_size
        self.stride = stride
        self.padding = padding
        self.dilation = dilation
        self.return_indices = _arguments.flag(self.cls_name, "return_indices", return_indices)
        self.ceil_mode = _arguments.flag(self.cls_name, "ceil_mode", ceil_mode)

    def construct(self, input: Tensor) -> Pooled:
        window = self.kernel_size, self.stride, self.padding, self.dilation
        return F.max_pool2d(input, *window, self.ceil_mode, self.return_indices)


class MaxUnpool2d(_MaxUnpool):
    """Puts each of `input` back at its index from `MaxPool2d`, among zeros."""

    def construct(self, input: Tensor, indices: Tensor, output_size: tuple[int, ...] | None = None) -> Tensor:
        return F.max_unpool2d(input, indices, self.kernel_size, self.stride, self.padding, output_size)


class AdaptiveMaxPool1d(_AdaptiveMax):
    """The maxima of `output_size` windows, and with `return_indices` their positions."""

    def construct(self, input: Tensor) -> Pooled:
        return F.adaptive_max_pool1d(input, self.output_size, self.return_indices)
