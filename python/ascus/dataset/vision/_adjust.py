"""Brightness, contrast, saturation, hue, sharpness and blur. Pillow images are adjusted by Pillow."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from ascus import _vision
from ascus._arguments import number, of_type
from ascus._vision import Adjustment
from ascus.dataset._checks import bounded
from ascus.dataset._transform import Function
from ascus.dataset.vision._image import ImageTransform
from ascus.dataset.vision._settings import NOT_NEGATIVE, interval, several
from ascus.dataset.vision._sometimes import Sometimes

Spread: TypeAlias = float | Sequence[float]

_HUES = "[-0.5, 0.5]"
_ENHANCERS = {
    Adjustment.BRIGHTNESS: "Brightness",
    Adjustment.CONTRAST: "Contrast",
    Adjustment.SATURATION: "Color",
    Adjustment.SHARPNESS: "Sharpness",
}


class _Adjusting(ImageTransform):
    """Applies, in a random order, an amount of each adjustment that is drawn from its (min, max)."""

    _gives_pil: bool | None = None
    _amounts: dict[Adjustment, tuple[float, float]]

    def _ranges(self) -> list[_vision.AdjustmentRange]:
        return [_vision.AdjustmentRange(adjustment, *ends) for adjustment, ends in self._amounts.items()]

    def _steps(self) -> list[Function]:
        return [_vision.adjust(type(self).__name__, self._ranges())]

    def _on_pil(self, image: Any) -> Any:
        from PIL import ImageEnhance

        if self._gives_pil is False:
            return super()._on_pil(image)
        for adjustment, amount in _vision.draw_adjustments(self._ranges()):
            if adjustment is Adjustment.HUE:
                image = _with_hue_turned(image, amount)
            else:
                image = getattr(ImageEnhance, _ENHANCERS[adjustment])(image).enhance(amount)
        return image

    def _fixed(self, adjustment: Adjustment, name: str, amount: float) -> float:
        allowed = _HUES if adjustment is Adjustment.HUE else NOT_NEGATIVE
        amount = number(type(self).__name__, name, amount, allowed)
        self._amounts = {adjustment: (amount, amount)}
        return amount


def _with_hue_turned(image: Any, turns: float) -> Any:
    from PIL.Image import merge

    if image.mode != "P" and len(image.getbands()) < 3:
        return image
    hue, *others = image.convert("RGB").convert("HSV").split()
    hue = hue.point([(level + int(turns * 255)) % 256 for level in range(256)])
    result = merge("HSV", (hue, *others)).convert("RGB").convert(image.mode)
    if image.mode == "RGBA":
        result.putalpha(image.getchannel("A"))
    return result


class AdjustBrightness(_Adjusting):
    """Multiplies every level by `brightness_factor`."""

    def __init__(self, brightness_factor: float) -> None:
        self.brightness_factor = self._fixed(Adjustment.BRIGHTNESS, "brightness_factor", brightness_factor)


class AdjustContrast(_Adjusting):
    """Multiplies each level's distance from the image's mean grey by `contrast_factor`."""

    def __init__(self, contrast_factor: float) -> None:
        self.contrast_factor = self._fixed(Adjustment.CONTRAST, "contrast_factor", contrast_factor)


class AdjustSaturation(_Adjusting):
    """Multiplies each pixel's distance from its own grey by `saturation_factor`."""

    def __init__(self, saturation_factor: float) -> None:
        self.saturation_factor = self._fixed(Adjustment.SATURATION, "saturation_factor", saturation_factor)


class AdjustHue(_Adjusting):
    """Turns every hue by `hue_factor`, from -0.5 to 0.5, of the colour wheel."""

    def __init__(self, hue_factor: float) -> None:
        self.hue_factor = self._fixed(Adjustment.HUE, "hue_factor", hue_factor)


class AdjustSharpness(_Adjusting):
    """Smooths an image with a `sharpness_factor` below 1, and sharpens it with one above."""

    _gives_pil = False

    def __init__(self, sharpness_factor: float) -> None:
        self.sharpness_factor = self._fixed(Adjustment.SHARPNESS, "sharpness_factor", sharpness_factor)


class RandomAdjustSharpness(Sometimes):
    """Applies `AdjustSharpness(degree)` with probability `prob`."""

    def __init__(self, degree: float, prob: float = 0.5) -> None:
        self.degree = number("RandomAdjustSharpness", "degree", degree, NOT_NEGATIVE)
        super().__init__(AdjustSharpness(degree), prob)


class RandomSharpness(_Adjusting):
    """As `AdjustSharpness`, by a factor drawn from `degrees`, which is (min, max)."""

    def __init__(self, degrees: Sequence[float] = (0.1, 1.9)) -> None:
        self.degrees = interval("RandomSharpness", "degrees", degrees, NOT_NEGATIVE)
        self._amounts = {Adjustment.SHARPNESS: self.degrees}


class RandomColor(_Adjusting):
    """As `AdjustSaturation`, by a factor drawn from `degrees`, which is (min, max)."""

    def __init__(self, degrees: Sequence[float] = (0.1, 1.9)) -> None:
        self.degrees = interval("RandomColor", "degrees", degrees, NOT_NEGATIVE)
        self._amounts = {Adjustment.SATURATION: self.degrees}


class RandomColorAdjust(_Adjusting):
    """Adjusts four things in a random order, each by a factor drawn from its (min, max).

    One number says how far the factor may be from the one that changes nothing: 1, or 0 for the hue.
    """

    def __init__(
        self,
        brightness: Spread = (1, 1),
        contrast: Spread = (1, 1),
        saturation: Spread = (1, 1),
        hue: Spread = (0, 0),
    ) -> None:
        self._amounts = {}
        self.brightness = self._added(Adjustment.BRIGHTNESS, brightness)
        self.contrast = self._added(Adjustment.CONTRAST, contrast)
        self.saturation = self._added(Adjustment.SATURATION, saturation)
        self.hue = self._added(Adjustment.HUE, hue)

    def _added(self, adjustment: Adjustment, spread: Spread) -> tuple[float, float]:
        name, is_hue = adjustment.name.lower(), adjustment is Adjustment.HUE
        of_type("RandomColorAdjust", name, spread, Real, list, tuple)
        if not isinstance(spread, Sequence):
            reach = number("RandomColorAdjust", name, spread, "[0, 0.5]" if is_hue else NOT_NEGATIVE)
            spread = (-reach, reach) if is_hue else (max(0, 1 - reach), 1 + reach)
        ends = interval("RandomColorAdjust", name, spread, _HUES if is_hue else NOT_NEGATIVE)
        if ends != ((0, 0) if is_hue else (1, 1)):
            self._amounts[adjustment] = ends
        return ends


class RandomLighting(ImageTransform):
    """Shifts all colours along ImageNet's principal components, by normal draws of deviation `alpha`."""

    _gives_pil = None

    def __init__(self, alpha: float = 0.05) -> None:
        self.alpha = number("RandomLighting", "alpha", alpha, NOT_NEGATIVE)

    def _steps(self) -> list[Function]:
        return [_vision.relight(self.alpha)]

    def _on_pil(self, image: Any) -> Any:
        from PIL.Image import fromarray

        return fromarray(self(np.asarray(image.convert("RGB"))))


class GaussianBlur(ImageTransform):
    """Blurs with a kernel of odd size. `kernel_size` and `sigma` are one number, or (width, height).

    A `sigma` of None or 0 is `0.15 * kernel_size + 0.35`.
    """

    def __init__(self, kernel_size: int | Sequence[int], sigma: Spread | None = None) -> None:
        width, height = (
            bounded("GaussianBlur", "kernel_size", size, 1, 2**14)
            for size in _pair("kernel_size", kernel_size)
        )
        if width % 2 == 0 or height % 2 == 0:
            raise ValueError(f"GaussianBlur: kernel_size must be odd, but got {kernel_size}")
        self.kernel_size = width, height
        self.sigma = [
            number("GaussianBlur", "sigma", value, NOT_NEGATIVE)
            for value in _pair("sigma", 0 if sigma is None else sigma)
        ]

    def _steps(self) -> list[Function]:
        sigma = [
            given or 0.15 * size + 0.35 for given, size in zip(self.sigma, self.kernel_size, strict=True)
        ]
        return [_vision.gaussian_blur(self.kernel_size, sigma)]


def _pair(name: str, value: Spread) -> list[Any]:
    if not isinstance(value, list | tuple):
        return [value, value]
    given = several("GaussianBlur", name, value, 1, 2)
    return [given[0], given[-1]]
