"""Pooling layers, for inputs [batch, channels, spatial...] or [channels, spatial...]."""

from __future__ import annotations

from ascus import _arguments, _core, ops
from ascus._tensor import Tensor
from ascus.nn._cell import Cell
from ascus.ops._adapt import Ints, checked_tensor
from ascus.ops._pooling import average_pool, located_maxima
from ascus.ops._windows import Sliding, checked_padding, per_axis, sliding

Pooled = Tensor | tuple[Tensor, ...]


class _Pool(Cell):
    _RANK = 2

    def __init__(
        self, kernel_size: Ints, stride: Ints, pad_mode: str, padding: Ints, ceil_mode: bool, data_format: str
    ) -> None:
        super().__init__()
        owner = self.cls_name
        self._window = per_axis(owner, "kernel_size", kernel_size, self._RANK)
        per_axis(owner, "stride", stride, self._RANK)
        for size, *widths in zip(
            self._window, *checked_padding(owner, pad_mode, padding, self._RANK), strict=True
        ):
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
        if checked_tensor(self.cls_name, x).ndim != self._RANK + 1:
            return self._pool(x)
        pooled = self._pool(x[None])
        return tuple(part[0] for part in pooled) if isinstance(pooled, tuple) else pooled[0]

    def extend_repr(self) -> str:
        return self._show_settings("kernel_size", "stride", "pad_mode")


class _MaxPool(_Pool):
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
        self.dilation = per_axis(self.cls_name, "dilation", dilation, self._RANK)
        self.return_indices = _arguments.flag(self.cls_name, "return_indices", return_indices)

    def _pool(self, x: Tensor) -> Pooled:
        slide = self._sliding(x, self.dilation)
        if self.return_indices:
            return located_maxima(self.cls_name, x, self._window, slide)
        return _core.max_pool(x, self._window, *slide)


class _AvgPool(_Pool):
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
        self.count_include_pad = _arguments.flag(self.cls_name, "count_include_pad", count_include_pad)
        if divisor_override is not None:
            _arguments.integer(self.cls_name, "divisor_override", divisor_override, at_least=1)
        self.divisor_override = divisor_override

    def _pool(self, x: Tensor) -> Tensor:
        padding, counts = self.padding, self.count_include_pad
        if self.pad_mode == "SAME":
            _, _, before, after = self._sliding(x)
            padding = tuple(width for pair in zip(before, after, strict=True) for width in pair)
            counts = counts and self._RANK == 3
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


class MaxPool1d(_MaxPool):
    """`MaxPool2d` for inputs [batch, channels, length]."""

    _RANK = 1

    def __init__(
        self,
        kernel_size: Ints = 1,
        stride: Ints = 1,
        pad_mode: str = "valid",
        padding: Ints = 0,
        dilation: Ints = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
    ) -> None:
        super().__init__(kernel_size, stride, pad_mode, padding, dilation, return_indices, ceil_mode)


class MaxPool2d(_MaxPool):
    """The maximum of each window. `stride` is 1 unless given, whatever `kernel_size` is.

    With `return_indices` it also returns where each maximum is, as `row * width + column`.
    """


class MaxPool3d(_MaxPool):
    """`MaxPool2d` for inputs [batch, channels, depth, height, width]."""

    _RANK = 3

    def __init__(
        self,
        kernel_size: Ints = 1,
        stride: Ints = 1,
        pad_mode: str = "valid",
        padding: Ints = 0,
        dilation: Ints = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
    ) -> None:
        super().__init__(kernel_size, stride, pad_mode, padding, dilation, return_indices, ceil_mode)


class AvgPool1d(_AvgPool):
    """`AvgPool2d` for inputs [batch, channels, length]."""

    _RANK = 1

    def __init__(
        self,
        kernel_size: Ints = 1,
        stride: Ints = 1,
        pad_mode: str = "valid",
        padding: Ints = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
    ) -> None:
        super().__init__(kernel_size, stride, pad_mode, padding, ceil_mode, count_include_pad)


class AvgPool2d(_AvgPool):
    """The mean of each window, or its sum over `divisor_override`. `stride` is 1 unless given.

    `count_include_pad` concerns `padding`; what the mode "same" adds never counts.
    """


class AvgPool3d(_AvgPool):
    """`AvgPool2d` for [batch, channels, depth, height, width]. `count_include_pad` concerns "same" too."""

    _RANK = 3

    def __init__(
        self,
        kernel_size: Ints = 1,
        stride: Ints = 1,
        pad_mode: str = "valid",
        padding: Ints = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> None:
        super().__init__(
            kernel_size, stride, pad_mode, padding, ceil_mode, count_include_pad, divisor_override
        )


class _LPPool(Cell):
    def __init__(
        self, norm_type: float, kernel_size: Ints, stride: Ints | None = None, ceil_mode: bool = False
    ) -> None:
        super().__init__()
        self.norm_type = _arguments.number(self.cls_name, "norm_type", norm_type)
        self.kernel_size = kernel_size
        self.stride = stride
        self.ceil_mode = _arguments.flag(self.cls_name, "ceil_mode", ceil_mode)


class LPPool1d(_LPPool):
    """The `norm_type`-norm of each 1-D window. `stride` is `kernel_size` unless given."""

    def construct(self, x: Tensor) -> Tensor:
        return ops.lp_pool1d(x, self.norm_type, self.kernel_size, self.stride, self.ceil_mode)


class LPPool2d(_LPPool):
    """The `norm_type`-norm of each 2-D window. `stride` is `kernel_size` unless given."""

    def construct(self, x: Tensor) -> Tensor:
        return ops.lp_pool2d(x, self.norm_type, self.kernel_size, self.stride, self.ceil_mode)


class _MaxUnpool(Cell):
    def __init__(self, kernel_size: Ints, stride: Ints | None = None, padding: Ints = 0) -> None:
        super().__init__()
        self.kernel_size = kernel_size
        self.stride = stride
        self.padding = padding


class MaxUnpool1d(_MaxUnpool):
    """Puts each of `x` back at its index from `MaxPool1d`, among zeros."""

    def construct(self, x: Tensor, indices: Tensor, output_size: tuple[int, ...] | None = None) -> Tensor:
        return ops.max_unpool1d(x, indices, self.kernel_size, self.stride, self.padding, output_size)


class MaxUnpool2d(_MaxUnpool):
    """Puts each of `x` back at its index from `MaxPool2d`, among zeros."""

    def construct(self, x: Tensor, indices: Tensor, output_size: tuple[int, ...] | None = None) -> Tensor:
        return ops.max_unpool2d(x, indices, self.kernel_size, self.stride, self.padding, output_size)


class MaxUnpool3d(_MaxUnpool):
    """Puts each of `x` back at its index from `MaxPool3d`, among zeros."""

    def construct(self, x: Tensor, indices: Tensor, output_size: tuple[int, ...] | None = None) -> Tensor:
        return ops.max_unpool3d(x, indices, self.kernel_size, self.stride, self.padding, output_size)
