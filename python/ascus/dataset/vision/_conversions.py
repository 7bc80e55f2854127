"""Conversions between Pillow images, arrays, and the input of a network."""

from typing import Any

import numpy as np

from ascus import _vision
from ascus.dataset._transform import Function
from ascus.dataset.transforms._values import TypeCast, casting, numeric_dtype
from ascus.dataset.vision._image import ImageTransform, is_pil


class ToTensor(ImageTransform):
    """Divides a Pillow image or an HWC array by 255, and gives it the shape (channels, height, width)."""

    def __init__(self, output_type: Any = np.float32) -> None:
        self.output_type = numeric_dtype("ToTensor", "output_type", output_type)

    def _steps(self) -> list[Function]:
        # A needless cast would keep a Normalize after it from fusing.
        return [_vision.to_tensor(), *([] if self.output_type == np.float32 else [casting(self.output_type)])]


class ToType(TypeCast):
    """The same as `transforms.TypeCast`."""


class ToNumpy(ImageTransform):
    """Makes an array of a Pillow image. An array stays as it is."""

    def _steps(self) -> list[Function]:
        return [self]

    def _apply(self, columns: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(np.array(image) if is_pil(image) else np.asarray(image) for image in columns)


class ToPIL(ImageTransform):
    """Makes a Pillow image of an array of shape (height, width) or (height, width, up to 4 channels)."""

    _gives_pil = True

    def _steps(self) -> list[Function]:
        return [self]

    def _apply(self, columns: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(image if is_pil(image) else _as_pil(image) for image in columns)


def _as_pil(array: object) -> Any:
    from PIL.Image import fromarray

    if not isinstance(array, np.ndarray):
        raise TypeError(f"ToPIL: expected a NumPy array or a Pillow image, but got {type(array).__name__}")
    if array.ndim not in (2, 3) or array.shape[2:] > (4,):
        raise ValueError(
            "ToPIL: expected shape (height, width) or (height, width, up to 4 channels), "
            f"but got {array.shape}"
        )
    try:
        return fromarray(array[..., 0] if array.shape[2:] == (1,) else array)
    except TypeError:
        raise TypeError(
            f"ToPIL: Pillow has no image of {array.dtype} with shape {array.shape}. Cast it to uint8 first"
        ) from None
