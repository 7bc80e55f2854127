"""Mirroring."""

from typing import Any

from ascus import _vision
from ascus._arguments import number
from ascus.dataset.vision._cutting import Cutting


class HorizontalFlip(Cutting):
    """Swaps left and right."""

    def _cutter(self) -> _vision.Cutter:
        return _vision.flipper(_vision.Mirror.FLIP_LEFT_RIGHT, 1)


class VerticalFlip(Cutting):
    """Swaps top and bottom."""

    def _cutter(self) -> _vision.Cutter:
        return _vision.flipper(_vision.Mirror.FLIP_TOP_BOTTOM, 1)


class _RandomFlip(Cutting):
    _gives_pil: bool | None = None
    _columns = _vision.Columns.OF_ANY_SIZE
    _mirror: _vision.Mirror

    def __init__(self, prob: float = 0.5) -> None:
        self.prob = number(type(self).__name__, "prob", prob, "[0, 1]")

    def _cutter(self) -> _vision.Cutter:
        return _vision.flipper(self._mirror, self.prob)

    def _on_pil(self, image: Any) -> Any:
        from PIL.Image import Transpose

        mirror = self._cut_of(image).mirror
        return image if mirror is _vision.Mirror.NO else image.transpose(Transpose[mirror.name])


class RandomHorizontalFlip(_RandomFlip):
    """Swaps left and right with probability `prob`, in all its columns or in none."""

    _mirror = _vision.Mirror.FLIP_LEFT_RIGHT


class RandomVerticalFlip(_RandomFlip):
    """Swaps top and bottom with probability `prob`, in all its columns or in none."""

    _mirror = _vision.Mirror.FLIP_TOP_BOTTOM
    _takes_batches = False
