"""Transforms of pixels' values and layout."""

from collections.abc import Sequence

from ascus import _vision
from ascus._arguments import flag, number, of_type
from ascus.dataset._transform import Function
from ascus.dataset.vision._image import ImageTransform


class Rescale(ImageTransform):
    """`image * rescale + shift`, as float32."""

    def __init__(self, rescale: float, shift: float) -> None:
        self.rescale = number("Rescale", "rescale", rescale)
        self.shift = number("Rescale", "shift", shift)

    def _steps(self) -> list[Function]:
        return [_vision.rescale(self.rescale, self.shift)]


class Normalize(ImageTransform):
    """`(image - mean) / std`, as float32, with one value for all channels or one for each.

    It does not divide by 255. With `is_hwc` False, the channels come before the height and the width.
    """

    def __init__(self, mean: Sequence[float], std: Sequence[float], is_hwc: bool = True) -> None:
        self.mean = _statistics("mean", mean, "[0, 255]")
        self.std = _statistics("std", std, "(0, 255]")
        if not self.mean or len(self.mean) != len(self.std):
            raise ValueError(
                f"Normalize: mean and std need as many values, and some, but got {mean} and {std}"
            )
        self.is_hwc = flag("Normalize", "is_hwc", is_hwc)

    def _steps(self) -> list[Function]:
        return [_vision.normalize(self.mean, self.std, self.is_hwc)]


class HWC2CHW(ImageTransform):
    """Moves the channels from the last axis to the first. An image without that axis stays as it is."""

    def _steps(self) -> list[Function]:
        return [_vision.hwc_to_chw()]


def _statistics(name: str, values: Sequence[float], interval: str) -> list[float]:
    of_type("Normalize", name, values, list, tuple)
    return [number("Normalize", f"{name}[{i}]", value, interval) for i, value in enumerate(values)]
