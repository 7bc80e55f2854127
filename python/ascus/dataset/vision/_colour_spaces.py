"""Conversions between RGB, BGR, grey and HSV."""

import enum
from typing import Any

from ascus import _vision
from ascus._arguments import flag, integer, of_type, one_of
from ascus.dataset._transform import Function
from ascus.dataset.vision._image import ImageTransform
from ascus.dataset.vision._sometimes import Sometimes


class ConvertMode(enum.IntEnum):
    """The conversions of `ConvertColor`, with OpenCV's names and numbers."""

    COLOR_BGR2BGRA = 0
    COLOR_RGB2RGBA = 0
    COLOR_BGRA2BGR = 1
    COLOR_RGBA2RGB = 1
    COLOR_BGR2RGBA = 2
    COLOR_RGB2BGRA = 2
    COLOR_RGBA2BGR = 3
    COLOR_BGRA2RGB = 3
    COLOR_BGR2RGB = 4
    COLOR_RGB2BGR = 4
    COLOR_BGRA2RGBA = 5
    COLOR_RGBA2BGRA = 5
    COLOR_BGR2GRAY = 6
    COLOR_RGB2GRAY = 7
    COLOR_GRAY2BGR = 8
    COLOR_GRAY2RGB = 8
    COLOR_GRAY2BGRA = 9
    COLOR_GRAY2RGBA = 9
    COLOR_BGRA2GRAY = 10
    COLOR_RGBA2GRAY = 11


class ConvertColor(ImageTransform):
    """Reorders the channels, adds or drops alpha, or converts to or from grey of shape (height, width)."""

    def __init__(self, convert_mode: ConvertMode) -> None:
        self.convert_mode = of_type("ConvertColor", "convert_mode", convert_mode, ConvertMode)

    def _steps(self) -> list[Function]:
        return [_vision.convert_colour(self.convert_mode.value)]


class Grayscale(ImageTransform):
    """Gives the image's luminance, in 1 channel or in each of 3."""

    _gives_pil = None

    def __init__(self, num_output_channels: int = 1) -> None:
        channels = integer("Grayscale", "num_output_channels", num_output_channels)
        self.num_output_channels = one_of("Grayscale", "num_output_channels", channels, 1, 3)

    def _steps(self) -> list[Function]:
        return [_vision.grey("Grayscale", self.num_output_channels)]

    def _on_pil(self, image: Any) -> Any:
        return image.convert("L") if self.num_output_channels == 1 else image.convert("L").convert("RGB")


class _GreyInAsManyChannels(ImageTransform):
    _gives_pil = None

    def _steps(self) -> list[Function]:
        return [_vision.grey("RandomGrayscale", 0)]

    def _on_pil(self, image: Any) -> Any:
        return image.convert("LA" if "A" in image.getbands() else "L").convert(image.mode)


class RandomGrayscale(Sometimes):
    """With probability `prob`, replaces each channel by the image's luminance."""

    _gives_pil = None

    def __init__(self, prob: float = 0.1) -> None:
        super().__init__(_GreyInAsManyChannels(), prob)


class RgbToHsv(ImageTransform):
    """Converts an image or a batch, CHW unless `is_hwc`, to float64 HSV, whose H and S are from 0 to 1."""

    def __init__(self, is_hwc: bool = False) -> None:
        self.is_hwc = flag("RgbToHsv", "is_hwc", is_hwc)

    def _steps(self) -> list[Function]:
        return [_vision.rgb_to_hsv(self.is_hwc)]


class HsvToRgb(ImageTransform):
    """The inverse of `RgbToHsv`."""

    def __init__(self, is_hwc: bool = False) -> None:
        self.is_hwc = flag("HsvToRgb", "is_hwc", is_hwc)

    def _steps(self) -> list[Function]:
        return [_vision.hsv_to_rgb(self.is_hwc)]
