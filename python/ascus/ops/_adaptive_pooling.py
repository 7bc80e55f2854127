"""Pools that are told the size of their result, and choose their windows to suit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import as_ints, checked_tensor, widened
from ascus.ops._guards import of_rank
from ascus.ops._images import Located, batch_optional, floating
from ascus.ops._pooling import located_maxima
from ascus.ops._primitive import PlainPrimitive, Primitive
from ascus.ops._spans import covering, even_means, span_maxima
from ascus.ops._windows import sliding

__all__ = [
    "AdaptiveAvgPool2D", "AdaptiveAvgPool3D", "AdaptiveMaxPool2D", "AdaptiveMaxPool3D", "adaptive_avg_pool1d",
    "adaptive_avg_pool2d", "adaptive_avg_pool3d", "adaptive_max_pool1d", "adaptive_max_pool2d",
    "adaptive_max_pool3d",
]  # fmt: skip

OutputSize: TypeAlias = int | Sequence[int | None] | Tensor


def _listed(op: str, output_size: OutputSize, rank: int) -> Sequence[int | None]:
    if type(output_size) is int and output_size > 0:
        return [output_size] * rank
    if isinstance(output_size, Tensor):
        output_size = as_ints(output_size)
    sizes: Sequence[Any] = output_size if isinstance(output_size, (tuple, list)) else [output_size] * rank
    if len(sizes) != rank:
        raise ValueError(f"{op}: output_size must be an int or {rank} of them, but got {output_size}")
    return [
        None if size is None else _arguments.integer(op, "output_size", size, at_least=1) for size in sizes
    ]


def _counts(op: str, rank: int, x: Tensor, output_size: OutputSize) -> list[int]:
    spatial = of_rank(op, "the input", x, rank + 1, rank + 2).shape[-rank:]
    if 0 in spatial:
        raise ValueError(f"{op}: the images of {x.shape} have no pixels to pool")
    return [
        n if count is None else count
        for n, count in zip(spatial, _listed(op, output_size, rank), strict=True)
    ]


def adaptive_means(op: str, rank: int, x: Tensor, output_size: OutputSize) -> Tensor:
    """The means of a grid of windows over the last `rank` axes."""
    y = widened(floating(op, "the input", x))
    counts = _counts(op, rank, x, output_size)
    if max(counts) == 1:
        return _core.cast(_core.mean(y, tuple(range(-rank, 0)), True), x.dtype)
    for axis, count in enumerate(counts, x.ndim - rank):
        y = even_means(y, axis, count)
    return _core.cast(y, x.dtype)


def adaptive_maxima(op: str, rank: int, x: Tensor, output_size: OutputSize) -> tuple[Tensor, Tensor]:
    """The maxima of a grid of windows over the last `rank` axes, and their flat positions."""
    axes = list(zip(checked_tensor(op, x).shape[-rank:], _counts(op, rank, x, output_size), strict=True))

    def of_batch(images: Tensor) -> tuple[Tensor, Tensor]:
        if any(size % count for size, count in axes):
            return span_maxima(images, [covering(size, count) for size, count in axes])
        window = [size // count for size, count in axes]
        return located_maxima(op, images, window, sliding(op, images, window, window, "valid"))

    return batch_optional(op, rank, x, of_batch)


def adaptive_avg_pool1d(input: Tensor, output_size: int) -> Tensor:
    """The means of `output_size` windows that cover the last axis of [batch, channels, length]."""
    op = "adaptive_avg_pool1d"
    return adaptive_means(
        op, 1, of_rank(op, "input", input, 3), _arguments.integer(op, "output_size", output_size)
    )


def adaptive_avg_pool2d(input: Tensor, output_size: OutputSize) -> Tensor:
    """The means of a grid of windows with the given number of rows and columns; None keeps a size."""
    return adaptive_means("adaptive_avg_pool2d", 2, input, output_size)


def adaptive_avg_pool3d(input: Tensor, output_size: OutputSize) -> Tensor:
    """`adaptive_avg_pool2d` for volumes."""
    return adaptive_means("adaptive_avg_pool3d", 3, input, output_size)


def adaptive_max_pool1d(input: Tensor, output_size: int) -> Tensor:
    """The maxima of `output_size` windows that cover the last axis of [batch, channels, length]."""
    op = "adaptive_max_pool1d"
    lines = floating(op, "input", of_rank(op, "input", input, 3))
    return adaptive_maxima(op, 1, lines, _arguments.integer(op, "output_size", output_size))[0]


def adaptive_max_pool2d(input: Tensor, output_size: OutputSize, return_indices: bool = False) -> Located:
    """The maxima of the windows of `adaptive_avg_pool2d`, and perhaps their flat Int64 positions."""
    op = "adaptive_max_pool2d"
    found = adaptive_maxima(op, 2, floating(op, "input", input), output_size)
    return found if _arguments.flag(op, "return_indices", return_indices) else found[0]


def adaptive_max_pool3d(input: Tensor, output_size: OutputSize, return_indices: bool = False) -> Located:
    """`adaptive_max_pool2d` for volumes. Its positions are Int32."""
    op = "adaptive_max_pool3d"
    maxima, places = adaptive_maxima(op, 3, input, output_size)
    wants_places = _arguments.flag(op, "return_indices", return_indices)
    return (maxima, _core.cast(places, dtypes.int32)) if wants_places else maxima


class _Adaptive(Primitive):
    _RANK = 2

    def __init__(self, output_size: OutputSize) -> None:
        _listed(type(self).__name__, output_size, self._RANK)
        super().__init__(type(self).__name__, output_size=output_size)


class AdaptiveAvgPool2D(_Adaptive):
    """`adaptive_avg_pool2d` with a fixed size."""

    def __call__(self, input_x: Tensor) -> Tensor:
        return adaptive_means(self.name, 2, input_x, self.output_size)


class AdaptiveAvgPool3D(_Adaptive):
    """`adaptive_avg_pool3d` with a fixed size."""

    _RANK = 3

    def __call__(self, x: Tensor) -> Tensor:
        return adaptive_means(self.name, 3, x, self.output_size)


class AdaptiveMaxPool2D(_Adaptive):
    """`adaptive_max_pool2d` with a fixed size, in which -1 is None, and the positions of the maxima."""

    def __init__(self, output_size: OutputSize) -> None:
        if isinstance(output_size, Sequence):
            output_size = tuple(None if size == -1 else size for size in output_size)
        super().__init__(output_size)

    def __call__(self, input: Tensor) -> Located:
        return adaptive_max_pool2d(input, self.output_size, True)


class AdaptiveMaxPool3D(PlainPrimitive):
    """`adaptive_max_pool3d`, and the positions of the maxima."""

    def __call__(self, x: Tensor, output_size: OutputSize) -> Located:
        return adaptive_max_pool3d(x, output_size, True)
