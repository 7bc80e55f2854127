"""Pooling layers, for inputs [batch, channels, height, width] or [channels, height, width]."""

from __future__ import annotations

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.nn._cell import Cell
from ascus.ops._adapt import Ints, checked_tensor
from ascus.ops._pooling import average_pool, located_maxima
from ascus.ops._windows import Sliding, checked_padding, per_axis, sliding

Pooled = Tensor | tuple[Tensor, ...]


class _Pool2d(Cell):
    def __init__(
        self, kernel_size: Ints, stride: Ints, pad_mode: str, padding: Ints, ceil_mode: bool, data_format: str
    ) -> None:
        super().__init__()
        owner = self.cls_name
        self._window = per_axis(owner, "kernel_size", kernel_size, 2)
        per_axis(owner, "stride", stride, 2)
        for size, *widths in zip(self._window, *checked_padding(owner, pad_mode, padding, 2), strict=True):
            if max(widths) > size // 2:
                raise ValueError(f"{owner}: padding {padding} is more than half of kernel_size {kernel_size}")
        self.kernel_size, self.stride, self.pad_mode, self.padding = (
            kernel_size,
            stride,
            pad_mode.upper(),
            padding,
        )
        self.ceil_mode = _arguments.flag(owner, "ceil_mode", ceil_mode)
        if ceil_mode and self.pad_mode != "PAD":
            raise ValueError(f"{owner}: ceil_mode needs pad_mode='pad', but the mode is {pad_mode!r}")
        self.format = _arguments.one_of(owner, "data_format", data_format, "NCHW")

    def _sliding(self, x: Tensor, dilation: Ints = 1) -> Sliding:
        return sliding(
            self.cls_name, x, self._window, self.stride, self.pad_mode, self.padding, dilation, self.ceil_mode
        )

    def _pool(self, x: Tensor) -> Pooled:
        raise NotImplementedError

    def construct(self, x: Tensor) -> Pooled:
        if checked_tensor(self.cls_name, x).ndim != 3:
            return self._pool(x)
        pooled = self._pool(x[None])
        return tuple(part[0] for part in pooled) if isinstance(pooled, tuple) else pooled[0]

    def extend_repr(self) -> str:
        return self._show("kernel_size", "stride", "pad_mode")


class MaxPool2d(_Pool2d):
    """The maximum of each window. `stride` is 1 unless given, whatever `kernel_size` is.

    With `return_indices` it also returns where each maximum is, as `row * width + column`.
    """

    def __init__(
        self,
        kernel_size: Ints = 1,
        stride: Ints = 1,
        pad_mode: str = "valid",
        padding: Ints = 0,
        dilation: Ints = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
        data_format: str = "NCHW",
    ) -> None:
        super().__init__(kernel_size, stride, pad_mode, padding, ceil_mode, data_format)
        self.dilation = per_axis("MaxPool2d", "dilation", dilation, 2)
        self.return_indices = _arguments.flag("MaxPool2d", "return_indices", return_indices)

    def _pool(self, x: Tensor) -> Pooled:
        slide = self._sliding(x, self.dilation)
        if self.return_indices:
            return located_maxima(self.cls_name, x, self._window, slide)
        return _core.max_pool(x, self._window, *slide)


class AvgPool2d(_Pool2d):
    """The mean of each window, or its sum over `divisor_override`. `stride` is 1 unless given.

    `count_include_pad` concerns `padding`; what the mode "same" adds never counts.
    """

    def __init__(
        self,
        kernel_size: Ints = 1,
        stride: Ints = 1,
        pad_mode: str = "valid",
        padding: Ints = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
        data_format: str = "NCHW",
    ) -> None:
        super().__init__(kernel_size, stride, pad_mode, padding, ceil_mode, data_format)
        self.count_include_pad = _arguments.flag("AvgPool2d", "count_include_pad", count_include_pad)
        if divisor_override is not None:
            _arguments.integer("AvgPool2d", "divisor_override", divisor_override, at_least=1)
        self.divisor_override = divisor_override

    def _pool(self, x: Tensor) -> Tensor:
        padding, counts = self.padding, self.count_include_pad
        if self.pad_mode == "SAME":
            _, _, (top, left), (bottom, right) = self._sliding(x)
            padding, counts = (top, bottom, left, right), False
        return average_pool(
            self.cls_name,
            x,
            self._window,
            self.stride,
            padding,
            self.ceil_mode,
            counts,
            self.divisor_override,
        )
