"""Resizing images [batch, height, width, channels] through a matrix of weights for each axis."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints
from ascus.ops._guards import of_rank, verified
from ascus.ops._images import floating, of_shape
from ascus.ops._primitive import Primitive
from ascus.ops._resizing import keys_kernel
from ascus.ops._windows import height_and_width

__all__ = ["ResizeArea", "ScaleAndTranslate"]


def _axes(op: str, images: Tensor, size: Ints) -> list[tuple[int, int]]:
    """The old and the new size of each spatial axis."""
    if 0 in (spatial := of_rank(op, "images", images, 4).shape[1:3]):
        raise ValueError(f"{op}: the images of {images.shape} have no pixels to resize")
    return list(zip(spatial, height_and_width(op, "size", size), strict=True))


def _filtered(images: Tensor, matrices: Sequence[Tensor]) -> Tensor:
    """Float32 images, from matrices [new, old] for the rows and the columns."""
    rows, columns, x = (_core.cast(t, dtypes.float32) for t in (*matrices, images))
    batch, height, width, channels = x.shape
    tall = _core.matmul(rows, _core.reshape(x, (batch, height, width * channels)))
    return _core.matmul(columns, _core.reshape(tall, (batch, rows.shape[0], width, channels)))


class ResizeArea(Primitive):
    """Resizes images to Float32 ones in which each pixel is the mean of the area that it covers."""

    def __init__(self, align_corners: bool = False) -> None:
        super().__init__(
            "ResizeArea", align_corners=_arguments.flag("ResizeArea", "align_corners", align_corners)
        )

    def _weights(self, old: int, new: int) -> Tensor:
        side = (old - 1) / (new - 1) if self.align_corners and min(old, new) > 1 else old / new
        starts, pixels = _core.iota(new, dtypes.float64)[:, None] * side, _core.iota(old, dtypes.float64)
        # The last pixel reaches as far as any new one does.
        ends = _core.where(pixels == old - 1, math.inf, pixels + 1)
        return _core.relu(_core.minimum(starts + side, ends) - _core.maximum(starts, pixels)) / side

    def __call__(self, images: Tensor, size: Ints) -> Tensor:
        return _filtered(images, [self._weights(*axis) for axis in _axes(self.name, images, size)])


def _lanczos(lobes: int, d: Tensor) -> Tensor:
    is_central = d < 1e-9
    angle = _core.where(is_central, 1, d * math.pi)
    return _core.where(
        is_central, 1, lobes * _core.sin(angle) * _core.sin(angle / lobes) / _core.square(angle)
    )


def _mitchell(d: Tensor) -> Tensor:
    return _core.where(d < 1, (21 * d - 36) * d * d + 16, ((-7 * d + 36) * d - 60) * d + 32) / 18


#: Each kernel's reach, and its weight at a distance within that.
_KERNELS: dict[str, tuple[float, Callable[[Tensor], Tensor]]] = {
    **{f"lanczos{lobes}": (lobes, partial(_lanczos, lobes)) for lobes in (1, 3, 5)},
    "gaussian": (1.5, lambda d: _core.exp(-2 * d * d)),
    "box": (1, lambda d: (_core.sign(0.5 - d) + 1) / 2),
    "triangle": (1, lambda d: 1 - d),
    "keyscubic": (2, lambda d: keys_kernel(d, -0.5)),
    "mitchellcubic": (2, _mitchell),
}


class ScaleAndTranslate(Primitive):
    """Float32 images of `size` that show the given ones enlarged by `scale` and moved by `translation`.

    Pixels beyond those are zero. `antialias` widens the kernel where images shrink.
    """

    def __init__(self, kernel_type: str = "lanczos3", antialias: bool = True) -> None:
        name = "ScaleAndTranslate"
        _arguments.one_of(
            name, "kernel_type", _arguments.of_type(name, "kernel_type", kernel_type, str), *_KERNELS
        )
        super().__init__(
            name, kernel_type=kernel_type, antialias=_arguments.flag(name, "antialias", antialias)
        )

    def _weights(self, old: int, new: int, scale: Tensor, shift: Tensor) -> Tensor:
        centres = (_core.iota(new, dtypes.float64)[:, None] + 0.5 - shift) / scale
        distances = _core.abs(_core.iota(old, dtypes.float64) + 0.5 - centres)
        if self.antialias:
            distances = distances * _core.minimum(scale, 1)
        reach, kernel = _KERNELS[self.kernel_type]
        weights = _core.where((distances < reach) & (centres >= 0) & (centres <= old), kernel(distances), 0)
        totals = _core.sum(weights, (1,), True)
        return weights / _core.where(totals == 0, 1, totals)

    def __call__(self, images: Tensor, size: Ints, scale: Tensor, translation: Tensor) -> Tensor:
        op = self.name
        scales, shifts = (
            _core.cast(_core.stop_gradient(floating(op, name, of_shape(op, name, pair, 2))), dtypes.float64)
            for name, pair in (("scale", scale), ("translation", translation))
        )
        scales = verified(scales, scales > 0, f"{op}: each scale must be positive")
        axes = enumerate(_axes(op, images, size))
        return _filtered(images, [self._weights(*axis, scales[i], shifts[i]) for i, axis in axes])
