"""Reading images at computed places, on or between their pixels."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

from ascus import _core
from ascus._tensor import Tensor
from ascus.ops._images import clipped


class Pixels:
    """Images [batch, spatial..., channels], surrounded by zeros.

    A place is the Int64 number of an image and a floating coordinate for each spatial axis. These broadcast
    together, and what is read has their shape and then the channels.
    """

    def __init__(self, images: Tensor) -> None:
        self._spatial, self._count = images.shape[1:-1], math.prod(images.shape[:-1])
        # The extra row is the zeros: a weight of zero would not hide a pixel that is NaN.
        self._rows = _core.pad(_core.reshape(images, (self._count, images.shape[-1])), (0, 0), (1, 0))

    def _offsets(self, axis: int, whole: Tensor) -> Tensor:
        """Rows from the start of an image. Outside it, there are enough to pass every image."""
        is_inside = (whole >= 0) & (whole < self._spatial[axis])
        rows = _core.where(is_inside, whole, 0).long() * math.prod(self._spatial[axis + 1 :])
        return _core.where(is_inside, rows, self._count)

    def _read(self, image: Tensor, offsets: Sequence[Tensor]) -> Tensor:
        rows = sum(offsets, image * math.prod(self._spatial))
        return _core.gather(self._rows, _core.minimum(rows, self._count), 0)

    def at(self, image: Tensor, coordinates: Sequence[Tensor]) -> Tensor:
        """The pixels at coordinates that are whole numbers."""
        return self._read(image, [self._offsets(axis, whole) for axis, whole in enumerate(coordinates)])

    def between(self, image: Tensor, coordinates: Sequence[Tensor]) -> Tensor:
        """Linear interpolation along every axis."""
        neighbours = []
        for axis, coordinate in enumerate(coordinates):
            # Farther out there are only zeros, and an infinity would make the weights NaN.
            near = clipped(coordinate, -2, self._spatial[axis] + 1)
            before = _core.floor(near)
            share = _core.cast(near - before, self._rows.dtype)
            neighbours.append(
                [(self._offsets(axis, before), 1 - share), (self._offsets(axis, before + 1), share)]
            )
        terms = []
        for corner in itertools.product(*neighbours):
            offsets, weights = zip(*corner, strict=True)
            terms.append(self._read(image, offsets) * math.prod(weights[1:], start=weights[0])[..., None])
        total: Tensor = sum(terms[1:], terms[0])
        return total


def nearest(coordinate: Tensor) -> Tensor:
    """The nearest whole number. As in MindSpore, halves go away from zero."""
    return _core.trunc(coordinate + _core.sign(coordinate) / 2)


def image_numbers(count: int, rank: int) -> Tensor:
    """The numbers of a batch's images, along the first of `rank` axes."""
    return _core.reshape(_core.iota(count), (count, *[1] * (rank - 1)))
