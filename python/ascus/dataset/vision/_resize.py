"""Resizing, of the whole image or of a region."""

from collections.abc import Sequence
from typing import Any

from ascus import _vision
from ascus._arguments import of_type
from ascus.dataset._checks import bounded
from ascus.dataset.vision._cutting import Cutting
from ascus.dataset.vision._settings import (
    NOT_NEGATIVE,
    POSITIVE,
    Inter,
    Size,
    engine_method,
    height_and_width,
    interval,
    pillow_method,
    sides,
)


class Resize(Cutting):
    """Resizes to `size`: (height, width), or one number for the shorter side, keeping the proportions.

    Called on a Pillow image, it returns one.
    """

    _gives_pil: bool | None = None

    def __init__(self, size: Size, interpolation: Inter = Inter.LINEAR) -> None:
        owner = type(self).__name__
        self._sides = sides(owner, size)
        self.size = size
        self.interpolation = of_type(owner, "interpolation", interpolation, Inter)

    def _cutter(self) -> _vision.Cutter:
        return _vision.resizer(self._sides, engine_method(self.interpolation))

    def _on_pil(self, image: Any) -> Any:
        return image.resize(self._cut_of(image).size, pillow_method(self.interpolation))


class RandomResize(Cutting):
    """Resizes as `Resize` does, by a method drawn from `NEAREST`, `LINEAR`, `CUBIC` and `AREA`."""

    _columns = _vision.Columns.OF_ANY_SIZE

    def __init__(self, size: Size) -> None:
        self._sides = sides(type(self).__name__, size)
        self.size = size

    def _cutter(self) -> _vision.Cutter:
        return _vision.resizer(self._sides, None)


class ResizedCrop(Cutting):
    """Resizes the given region to `size`: (height, width), or one number for a square."""

    _takes_batches = False

    def __init__(
        self, top: int, left: int, height: int, width: int, size: Size, interpolation: Inter = Inter.BILINEAR
    ) -> None:
        self.top = bounded("ResizedCrop", "top", top, 0)
        self.left = bounded("ResizedCrop", "left", left, 0)
        self.height = bounded("ResizedCrop", "height", height, 1)
        self.width = bounded("ResizedCrop", "width", width, 1)
        self.size = height_and_width("ResizedCrop", size)
        self.interpolation = of_type("ResizedCrop", "interpolation", interpolation, Inter)

    def _cutter(self) -> _vision.Cutter:
        region = _vision.Region(self.top, self.left, self.height, self.width)
        return _vision.cropper(region, _vision.Extent(*self.size), engine_method(self.interpolation))


class RandomResizedCrop(Cutting):
    """Resizes a random region to `size`: (height, width), or one number for a square.

    The region's share of the area is drawn from `scale`, and its width over its height from `ratio`. If
    `max_attempts` draws do not fit, the centre is taken. Several columns get the same region.
    """

    _gives_pil: bool | None = None
    _columns = _vision.Columns.OF_ONE_SIZE

    def __init__(
        self,
        size: Size,
        scale: Sequence[float] = (0.08, 1.0),
        ratio: Sequence[float] = (3 / 4, 4 / 3),
        interpolation: Inter = Inter.BILINEAR,
        max_attempts: int = 10,
    ) -> None:
        owner = type(self).__name__
        self.size = height_and_width(owner, size)
        self.scale = interval(owner, "scale", scale, NOT_NEGATIVE)
        if self.scale[1] == 0:
            raise ValueError(f"{owner}: the larger scale must be greater than 0, but got {scale}")
        self.ratio = interval(owner, "ratio", ratio, POSITIVE)
        self.interpolation = of_type(owner, "interpolation", interpolation, Inter)
        self.max_attempts = bounded(owner, "max_attempts", max_attempts, 1)

    def _cutter(self) -> _vision.Cutter:
        size, method = _vision.Extent(*self.size), engine_method(self.interpolation)
        return _vision.random_resized_cropper(size, self.scale, self.ratio, method, self.max_attempts)

    def _on_pil(self, image: Any) -> Any:
        cut = self._cut_of(image)
        return image.crop(cut.box).resize(cut.size, pillow_method(self.interpolation))
