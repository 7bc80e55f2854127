"""Reading images at computed places, on or between their pixels. Around an image there are zeros.

`coordinates` has a floating tensor for each spatial axis. These broadcast to [lists, places...], and `images`
[lists] says which image each list of places is in.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from ascus import _core
from ascus._tensor import Tensor


def _joint_shape(coordinates: Sequence[Tensor]) -> list[int]:
    """The shape to which tensors of one rank broadcast."""
    axes = zip(*(coordinate.shape for coordinate in coordinates), strict=True)
    return [next((size for size in sizes if size != 1), 1) for sizes in axes]


def read_between(x: Tensor, images: Tensor, coordinates: Sequence[Tensor]) -> Tensor:
    """[lists, channels, places...], linearly between the pixels of `x` [batch, channels, spatial...]."""
    lists, *places = shape = _joint_shape(coordinates)
    points = _core.stack([_core.broadcast_to(coordinate, shape) for coordinate in coordinates], -1)
    listed = _core.reshape(points, (lists, math.prod(places), len(coordinates)))
    samples = _core.interpolate(x, images, listed)
    return _core.reshape(samples, (*samples.shape[:2], *places))


def read_pixels(x: Tensor, images: Tensor, coordinates: Sequence[Tensor]) -> Tensor:
    """[lists, places..., channels], at whole coordinates of `x` [batch, spatial..., channels]."""
    count = math.prod(x.shape[:-1])
    rows = _core.reshape(images, (images.size, *[1] * (coordinates[0].ndim - 1)))
    is_inside = rows >= 0
    for whole, size in zip(coordinates, x.shape[1:-1], strict=True):
        exists = (whole >= 0) & (whole < size)
        rows, is_inside = rows * size + _core.where(exists, whole, 0).long(), is_inside & exists
    # The extra row is the zeros.
    table = _core.pad(_core.reshape(x, (count, x.shape[-1])), (0, 0), (1, 0))
    return _core.gather(table, _core.where(is_inside, rows, count), 0)


def nearest(coordinate: Tensor) -> Tensor:
    """The nearest whole number. As in MindSpore, halves go away from zero."""
    return _core.trunc(coordinate + _core.sign(coordinate) / 2)
