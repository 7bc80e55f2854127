"""The base of the transforms that crop, pad, resize or flip."""

from typing import Any

from ascus import _vision
from ascus.dataset._transform import Function
from ascus.dataset.vision._image import ImageTransform


class Cutting(ImageTransform):
    """A transform that chooses a cut of the image: a region, its new size, and whether to mirror it."""

    _columns = _vision.Columns.ONE
    _takes_batches = True

    def _cutter(self) -> _vision.Cutter:
        raise NotImplementedError

    def _steps(self) -> list[Function]:
        return [_vision.cutting(type(self).__name__, self._cutter(), self._columns, self._takes_batches)]

    def _cut_of(self, image: Any) -> _vision.Cut:
        """The cut for a Pillow image."""
        try:
            return self._cutter().choose(_vision.Extent(image.height, image.width))
        except ValueError as error:
            raise ValueError(f"{type(self).__name__}: {error}") from None
