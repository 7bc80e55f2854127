"""Resizing, by OpenCV for arrays and by Pillow for its own images and filters."""

import enum
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from ascus import _vision
from ascus._arguments import of_type
from ascus.dataset._checks import bounded
from ascus.dataset._columns import Array
from ascus.dataset._transform import Function
from ascus.dataset.vision._image import ImageTransform, is_pil


class Inter(enum.IntEnum):
    """Interpolation methods. `ANTIALIAS` (Lanczos) and `PILCUBIC` are Pillow's, and need uint8 images."""

    NEAREST = 0
    ANTIALIAS = 1
    BILINEAR = 2
    LINEAR = 2
    BICUBIC = 3
    CUBIC = 3
    AREA = 4
    PILCUBIC = 5


_PILLOW_FILTERS = {
    Inter.NEAREST: "NEAREST",
    Inter.ANTIALIAS: "LANCZOS",
    Inter.BILINEAR: "BILINEAR",
    Inter.BICUBIC: "BICUBIC",
    Inter.AREA: "BOX",
    Inter.PILCUBIC: "BICUBIC",
}


class Resize(ImageTransform):
    """Resizes to `size`: (height, width), or one number for the shorter side, keeping the proportions.

    Called on a Pillow image, it returns one.
    """

    _gives_pil = None

    def __init__(self, size: int | Sequence[int], interpolation: Inter = Inter.LINEAR) -> None:
        if not isinstance(size, Integral) and not (isinstance(size, list | tuple) and len(size) == 2):
            raise TypeError(f"Resize: size must be an int or (height, width), but got {size!r}")
        self.size = size
        sides = size if isinstance(size, Sequence) else [size]
        self._sides = [bounded("Resize", "size", side, 1, 2**24) for side in sides]
        self.interpolation = of_type("Resize", "interpolation", interpolation, Inter)

    def _steps(self) -> list[Function]:
        if self.interpolation in (Inter.ANTIALIAS, Inter.PILCUBIC):
            return [self._resize_through_pillow]
        return [_vision.resize(self._sides, _vision.Interpolation[self.interpolation.name])]

    def _on_pil(self, image: Any) -> Any:
        from PIL.Image import Resampling

        height, width = _vision.resized_shape(image.height, image.width, self._sides)
        return image.resize((width, height), Resampling[_PILLOW_FILTERS[self.interpolation]])

    def _resize_through_pillow(self, image: Any) -> Any:
        from PIL.Image import fromarray

        if is_pil(image):
            return self._on_pil(image)
        array: Array = np.asarray(image)
        if (
            array.dtype != np.uint8
            or array.size == 0
            or array.ndim < 2
            or array.shape[2:] not in [(), (1,), (3,)]
        ):
            raise RuntimeError(
                f"Resize: Inter.{self.interpolation.name} needs a uint8 image with 1 or 3 channels, "
                f"but got {array.dtype} of shape {array.shape}"
            )
        resized = np.array(self._on_pil(fromarray(array[..., 0] if array.shape[2:] == (1,) else array)))
        return resized.reshape(resized.shape[:2] + array.shape[2:])
