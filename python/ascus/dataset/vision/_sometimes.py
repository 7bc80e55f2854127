"""The base of the transforms that apply another one with some probability."""

from typing import Any

from ascus._arguments import number
from ascus.dataset._transform import Function
from ascus.dataset.transforms import RandomApply
from ascus.dataset.vision._image import ImageTransform


class Sometimes(ImageTransform):
    """Applies `transform` with probability `prob`."""

    def __init__(self, transform: ImageTransform, prob: float) -> None:
        self.prob = number(type(self).__name__, "prob", prob, "[0, 1]")
        self._perhaps = RandomApply([transform], prob)

    def _steps(self) -> list[Function]:
        return self._perhaps._steps()

    def _on_pil(self, image: Any) -> Any:
        return self._perhaps(image) if self._gives_pil is None else super()._on_pil(image)
