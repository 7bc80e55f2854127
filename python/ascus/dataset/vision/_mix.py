"""Mixtures of the samples of a batch. Each takes and gives two columns: images, and their one-hot labels."""

import enum
from typing import Any

from ascus import _vision
from ascus._arguments import flag, number, of_type
from ascus.dataset._checks import bounded
from ascus.dataset._transform import Function, call_in_turn
from ascus.dataset.vision._image import ImageTransform

# Below this, the draws from Beta(alpha, alpha) overflow.
_ALPHAS = "[1e-300, 16777216]"


class ImageBatchFormat(enum.IntEnum):
    """The order of a batch's axes: samples, height, width and channels."""

    NHWC = 0
    NCHW = 1


class MixUpBatch(ImageTransform):
    """Blends each image and label with another of the batch, by one share drawn from Beta(alpha, alpha)."""

    def __init__(self, alpha: float = 1.0) -> None:
        self.alpha = number("MixUpBatch", "alpha", alpha, _ALPHAS)

    def _steps(self) -> list[Function]:
        return [_vision.mix_up_batch(self.alpha)]


class CutMixBatch(ImageTransform):
    """With probability `prob`, gives each image a rectangle of another, and mixes their labels to match.

    The share that an image is to keep is drawn from Beta(alpha, alpha).
    """

    def __init__(self, image_batch_format: ImageBatchFormat, alpha: float = 1.0, prob: float = 1.0) -> None:
        self.image_batch_format = of_type(
            "CutMixBatch", "image_batch_format", image_batch_format, ImageBatchFormat
        )
        self.alpha = number("CutMixBatch", "alpha", alpha, _ALPHAS)
        self.prob = number("CutMixBatch", "prob", prob, "[0, 1]")

    def _steps(self) -> list[Function]:
        is_hwc = self.image_batch_format is ImageBatchFormat.NHWC
        return [_vision.cut_mix_batch(self.alpha, self.prob, is_hwc)]


class MixUp(ImageTransform):
    """Blends each sample with the next of its batch, as float64, by its own share from Beta(alpha, alpha).

    With a `batch_size` of 1, a batch of any size has one share. With `is_single` False, it blends with the
    batch that it gave last, and so must run on one worker.
    """

    def __init__(self, batch_size: int, alpha: float, is_single: bool = True) -> None:
        self.batch_size = bounded("MixUp", "batch_size", batch_size, 1)
        self.alpha = number("MixUp", "alpha", alpha, _ALPHAS)
        self.is_single = flag("MixUp", "is_single", is_single)
        self._last: tuple[Any, ...] = ()

    def _steps(self) -> list[Function]:
        return [_vision.mix_up(self.alpha, self.batch_size) if self.is_single else self._mix_with_last]

    def _mix_with_last(self, images: Any, labels: Any) -> tuple[Any, ...]:
        mixing = _vision.mix_up(self.alpha, self.batch_size)
        self._last = call_in_turn([mixing], (images, labels, *(self._last or (images, labels))))
        return tuple(column.copy() for column in self._last)
