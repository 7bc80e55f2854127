"""Transforms of an image and its boxes: float32 rows of (x, y, width, height) and any further numbers."""

from typing import Any

from ascus import _data, _vision
from ascus._arguments import number
from ascus.dataset._transform import BuiltIn, Function
from ascus.dataset.vision._crop import RandomCrop
from ascus.dataset.vision._cutting import Cutting
from ascus.dataset.vision._flip import RandomHorizontalFlip, RandomVerticalFlip
from ascus.dataset.vision._image import ImageTransform
from ascus.dataset.vision._resize import RandomResize, RandomResizedCrop, Resize


class _WithBoxes(Cutting):
    _gives_pil: bool | None = False

    def _steps(self) -> list[Function]:
        return [_vision.cutting_with_boxes(type(self).__name__, self._cutter())]

    def _on_pil(self, image: Any) -> Any:
        return ImageTransform._on_pil(self, image)


class ResizeWithBBox(_WithBoxes, Resize):
    """`Resize` of an image and its boxes."""


class RandomResizeWithBBox(_WithBoxes, RandomResize):
    """`RandomResize` of an image and its boxes."""


class RandomCropWithBBox(_WithBoxes, RandomCrop):
    """`RandomCrop` of an image and its boxes, which are clipped to the crop, or dropped if outside it."""


class RandomResizedCropWithBBox(_WithBoxes, RandomResizedCrop):
    """`RandomResizedCrop` of an image and its boxes, which are clipped, or dropped if outside the crop."""


class RandomHorizontalFlipWithBBox(_WithBoxes, RandomHorizontalFlip):
    """`RandomHorizontalFlip` of an image and its boxes."""


class RandomVerticalFlipWithBBox(_WithBoxes, RandomVerticalFlip):
    """`RandomVerticalFlip` of an image and its boxes."""


class BoundingBoxAugment(ImageTransform):
    """Applies `transform` to the pixels inside each box, with probability `ratio`."""

    def __init__(self, transform: BuiltIn, ratio: float = 0.3) -> None:
        self.ratio = number("BoundingBoxAugment", "ratio", ratio, "[0, 1]")
        self.transform = transform
        self._steps()

    def _steps(self) -> list[Function]:
        steps = self.transform._steps() if isinstance(self.transform, BuiltIn) else [self.transform]
        native = [step for step in steps if isinstance(step, _data.Transform)]
        if len(native) < len(steps):
            raise TypeError(
                "BoundingBoxAugment: transform must be a built-in transform of arrays, "
                f"but got {type(self.transform).__name__}"
            )
        return [_vision.augmenting_boxes(native, self.ratio)]
