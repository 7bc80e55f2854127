"""Pooling layers that are given the size of their result, and choose windows to suit it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ascus import _arguments, ops
from ascus._tensor import Tensor
from ascus.nn._cell import Cell
from ascus.nn._pooling import Pooled
from ascus.ops._adapt import Ints


class _Adaptive(Cell):
    def __init__(self, output_size: Any) -> None:
        super().__init__()
        self.output_size = output_size
        _arguments.of_type(self.cls_name, "output_size", output_size, int, tuple, list)
        for size in output_size if isinstance(output_size, Sequence) else (output_size,):
            if size is not None:
                _arguments.integer(self.cls_name, "output_size", size, at_least=1)


class _AdaptiveMax(_Adaptive):
    def __init__(self, output_size: Any, return_indices: bool = False) -> None:
        super().__init__(output_size)
        self.return_indices = _arguments.flag(self.cls_name, "return_indices", return_indices)


class AdaptiveAvgPool1d(_Adaptive):
    """The means of `output_size` 1-D windows that cover the input evenly."""

    def construct(self, input: Tensor) -> Tensor:
        return ops.adaptive_avg_pool1d(input, self.output_size)


class AdaptiveAvgPool2d(_Adaptive):
    """The means of `output_size` 2-D windows that cover the input evenly."""

    def construct(self, input: Tensor) -> Tensor:
        return ops.adaptive_avg_pool2d(input, self.output_size)


class AdaptiveAvgPool3d(_Adaptive):
    """The means of `output_size` 3-D windows that cover the input evenly."""

    def construct(self, input: Tensor) -> Tensor:
        return ops.adaptive_avg_pool3d(input, self.output_size)


class AdaptiveMaxPool1d(_Adaptive):
    """The maxima of `output_size` 1-D windows that cover the input evenly."""

    def construct(self, x: Tensor) -> Tensor:
        return ops.adaptive_max_pool1d(x, self.output_size)


class AdaptiveMaxPool2d(_AdaptiveMax):
    """The maxima of `output_size` 2-D windows, and with `return_indices` their flat positions."""

    def construct(self, input: Tensor) -> Pooled:
        return ops.adaptive_max_pool2d(input, self.output_size, self.return_indices)


class AdaptiveMaxPool3d(_AdaptiveMax):
    """The maxima of `output_size` 3-D windows, and with `return_indices` their flat positions."""

    def construct(self, input: Tensor) -> Pooled:
        return ops.adaptive_max_pool3d(input, self.output_size, self.return_indices)


class _Fractional(Cell):
    def __init__(
        self,
        kernel_size: Ints,
        output_size: Ints | None = None,
        output_ratio: float | tuple[float, ...] | None = None,
        return_indices: bool = False,
        _random_samples: Tensor | None = None,
    ) -> None:
        super().__init__()
        self.kernel_size = kernel_size
        self.output_size = output_size
        self.output_ratio = output_ratio
        self.return_indices = _arguments.flag(self.cls_name, "return_indices", return_indices)
        self._random_samples = _arguments.of_type(
            self.cls_name, "_random_samples", _random_samples, Tensor, type(None)
        )
        if (output_size is None) == (output_ratio is None):
            raise ValueError(f"{self.cls_name}: give either output_size or output_ratio")


class FractionalMaxPool2d(_Fractional):
    """The maxima of 2-D windows at random steps, which `_random_samples` in [0, 1) can fix."""

    def construct(self, input: Tensor) -> Pooled:
        return ops.fractional_max_pool2d(
            input,
            self.kernel_size,
            self.output_size,
            self.output_ratio,
            self.return_indices,
            self._random_samples,
        )


class FractionalMaxPool3d(_Fractional):
    """The maxima of 3-D windows at random steps, which `_random_samples` in [0, 1) can fix."""

    def construct(self, input: Tensor) -> Pooled:
        return ops.fractional_max_pool3d(
            input,
            self.kernel_size,
            self.output_size,
            self.output_ratio,
            self.return_indices,
            self._random_samples,
        )
