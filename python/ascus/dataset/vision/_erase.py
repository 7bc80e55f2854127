"""Transforms that paint over rectangles."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from ascus import _transforms, _vision
from ascus._arguments import flag, number, of_type, one_of
from ascus.dataset._checks import bounded
from ascus.dataset._transform import Function
from ascus.dataset.vision._image import ImageTransform
from ascus.dataset.vision._settings import NOT_NEGATIVE, POSITIVE, interval, several


def _colour(owner: str, value: float | Sequence[float]) -> list[float]:
    of_type(owner, "value", value, Real, list, tuple)
    levels = several(owner, "value", value, 1, 3) if isinstance(value, Sequence) else [value]
    return [number(owner, "value", level, "[0, 255]") for level in levels]


class _MaybeInPlace(ImageTransform):
    inplace: bool

    def _apply(self, columns: tuple[Any, ...]) -> tuple[Any, ...]:
        results = super()._apply(columns)
        if not (self.inplace and isinstance(columns[0], np.ndarray)):
            return results
        columns[0][...] = results[0]
        return columns


class Erase(_MaybeInPlace):
    """Paints a rectangle, as far as it lies in the image, with `value`: one level, or (red, green, blue).

    With `inplace`, a call writes to the array that it is given.
    """

    def __init__(
        self,
        top: int,
        left: int,
        height: int,
        width: int,
        value: float | Sequence[float] = 0,
        inplace: bool = False,
    ) -> None:
        self.top = bounded("Erase", "top", top, 0)
        self.left = bounded("Erase", "left", left, 0)
        self.height = bounded("Erase", "height", height, 1)
        self.width = bounded("Erase", "width", width, 1)
        self.value = _colour("Erase", value)
        self.inplace = flag("Erase", "inplace", inplace)

    def _steps(self) -> list[Function]:
        return [_vision.erase(self.top, self.left, self.height, self.width, self.value)]


class CutOut(ImageTransform):
    """Zeroes `num_patches` squares of side `length` at random places, which may overhang the edges."""

    _is_centred = False

    def __init__(self, length: int, num_patches: int = 1, is_hwc: bool = True) -> None:
        self.length = bounded(type(self).__name__, "length", length, 1)
        self.num_patches = bounded(type(self).__name__, "num_patches", num_patches, 1, 2**24)
        self.is_hwc = flag("CutOut", "is_hwc", is_hwc)

    def _steps(self) -> list[Function]:
        return [
            _vision.cut_out(type(self).__name__, self.length, self.num_patches, self.is_hwc, self._is_centred)
        ]


class Cutout(CutOut):
    """`py_transforms.Cutout`: for a CHW image. The centre of each square is on the image."""

    _is_centred = True

    def __init__(self, length: int, num_patches: int = 1) -> None:
        super().__init__(length, num_patches, is_hwc=False)


class RandomErasing(_MaybeInPlace):
    """With probability `prob`, paints a rectangle of an image of shape (channels, height, width).

    Its share of the area is drawn from `scale` and its proportions from `ratio`, up to `max_attempts` times
    until it fits. `value` is one level, one for each of 3 channels, or "random" for standard normal noise.
    With `inplace`, a call writes to the array that it is given.
    """

    def __init__(
        self,
        prob: float = 0.5,
        scale: Sequence[float] = (0.02, 0.33),
        ratio: Sequence[float] = (0.3, 3.3),
        value: float | str | Sequence[float] = 0,
        inplace: bool = False,
        max_attempts: int = 10,
    ) -> None:
        self.prob = number("RandomErasing", "prob", prob, "[0, 1]")
        self.scale = interval("RandomErasing", "scale", scale, NOT_NEGATIVE)
        self.ratio = interval("RandomErasing", "ratio", ratio, POSITIVE)
        self.value = (
            one_of("RandomErasing", "value", value, "random")
            if isinstance(value, str)
            else _colour("RandomErasing", value)
        )
        self.inplace = flag("RandomErasing", "inplace", inplace)
        self.max_attempts = bounded("RandomErasing", "max_attempts", max_attempts, 1, 2**24)

    def _steps(self) -> list[Function]:
        colour = [] if isinstance(self.value, str) else self.value
        erasing = _vision.random_erasing(self.scale, self.ratio, colour, self.max_attempts)
        return [_transforms.chosen([erasing], _transforms.perhaps(self.prob))]
