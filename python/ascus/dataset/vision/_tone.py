"""Transforms that give each level of a channel a new one."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, TypeAlias

from ascus import _vision
from ascus._arguments import number, of_type
from ascus.dataset._checks import bounded
from ascus.dataset._transform import Function
from ascus.dataset.vision._image import ImageTransform
from ascus.dataset.vision._settings import ANY_NUMBER, NOT_NEGATIVE, interval, several
from ascus.dataset.vision._sometimes import Sometimes

Levels: TypeAlias = int | Sequence[int] | None


class AdjustGamma(ImageTransform):
    """`gain * level ** gamma`, where white is 1: 255 in a uint8 image, and 1.0 in one of floats."""

    _gives_pil = None

    def __init__(self, gamma: float, gain: float = 1) -> None:
        self.gamma = number("AdjustGamma", "gamma", gamma, NOT_NEGATIVE)
        self.gain = number("AdjustGamma", "gain", gain, ANY_NUMBER)

    def _steps(self) -> list[Function]:
        return [_vision.adjust_gamma(self.gamma, self.gain)]

    def _on_pil(self, image: Any) -> Any:
        from PIL.Image import frombytes

        if image.mode not in ("L", "RGB"):
            raise TypeError(f"AdjustGamma: expected a Pillow image of mode RGB or L, but got {image.mode}")
        return frombytes(image.mode, image.size, super()._on_pil(image).tobytes())


class Invert(ImageTransform):
    """`255 - level`."""

    _gives_pil = None

    def _steps(self) -> list[Function]:
        return [_vision.invert()]

    def _on_pil(self, image: Any) -> Any:
        from PIL.ImageOps import invert

        return invert(image)


class Equalize(ImageTransform):
    """Flattens the histogram of each channel."""

    _gives_pil = None

    def _steps(self) -> list[Function]:
        return [_vision.equalize()]

    def _on_pil(self, image: Any) -> Any:
        from PIL.ImageOps import equalize

        return equalize(image)


class AutoContrast(ImageTransform):
    """Stretches each channel, so that its darkest level becomes 0 and its lightest 255.

    The levels in `ignore`, and `cutoff` percent of the other pixels at each end, do not count as either.
    """

    _gives_pil = None

    def __init__(self, cutoff: float = 0.0, ignore: Levels = None) -> None:
        self.cutoff, self.ignore = _contrast_settings("AutoContrast", cutoff, ignore)

    def _steps(self) -> list[Function]:
        return [_vision.auto_contrast(self.cutoff, self.ignore)]

    def _on_pil(self, image: Any) -> Any:
        from PIL.ImageOps import autocontrast

        return autocontrast(image, self.cutoff, self.ignore)


def _contrast_settings(owner: str, cutoff: float, ignore: Levels) -> tuple[float, list[int]]:
    if ignore is None:
        ignore = []
    of_type(owner, "ignore", ignore, Integral, list, tuple)
    levels = ignore if isinstance(ignore, Sequence) else [ignore]
    return number(owner, "cutoff", cutoff, "[0, 50)"), [
        bounded(owner, "ignore", level, 0, 255) for level in levels
    ]


class Posterize(ImageTransform):
    """Keeps the highest `bits`, from 0 to 8, of each level."""

    def __init__(self, bits: int) -> None:
        self.bits = bounded("Posterize", "bits", bits, 0, 8)

    def _steps(self) -> list[Function]:
        return [_vision.posterize("Posterize", self.bits, self.bits)]


class Solarize(ImageTransform):
    """Inverts the levels within `threshold`: (min, max). One number, or two equal ones, is the min."""

    def __init__(self, threshold: float | Sequence[float]) -> None:
        of_type("Solarize", "threshold", threshold, Real, list, tuple)
        ends = threshold if isinstance(threshold, Sequence) else (threshold, threshold)
        self.threshold = interval("Solarize", "threshold", ends, "[0, 255]")

    def _steps(self) -> list[Function]:
        low, high = self.threshold
        return [_vision.solarize(low, 255 if low == high else high)]


class RandomInvert(Sometimes):
    """Applies `Invert` with probability `prob`."""

    def __init__(self, prob: float = 0.5) -> None:
        super().__init__(Invert(), prob)


class RandomEqualize(Sometimes):
    """Applies `Equalize` with probability `prob`."""

    def __init__(self, prob: float = 0.5) -> None:
        super().__init__(Equalize(), prob)


class RandomAutoContrast(Sometimes):
    """Applies `AutoContrast(cutoff, ignore)` with probability `prob`."""

    def __init__(self, cutoff: float = 0.0, ignore: Levels = None, prob: float = 0.5) -> None:
        self.cutoff, self.ignore = _contrast_settings("RandomAutoContrast", cutoff, ignore)
        super().__init__(AutoContrast(cutoff, ignore), prob)


class RandomPosterize(ImageTransform):
    """As `Posterize`, with a number of bits drawn from `bits`: (min, max), or one number, from 1 to 8."""

    def __init__(self, bits: int | Sequence[int] = (8, 8)) -> None:
        ends = bits if isinstance(bits, Sequence) else (bits, bits)
        self.bits = _whole_interval("RandomPosterize", "bits", ends, 1, 8)

    def _steps(self) -> list[Function]:
        return [_vision.posterize("RandomPosterize", *self.bits)]


class RandomSolarize(ImageTransform):
    """As `Solarize`, with both ends drawn from `threshold`, which is (min, max)."""

    def __init__(self, threshold: Sequence[int] = (0, 255)) -> None:
        self.threshold = _whole_interval("RandomSolarize", "threshold", threshold, 0, 255)

    def _steps(self) -> list[Function]:
        return [_vision.random_solarize(*self.threshold)]


def _whole_interval(owner: str, name: str, ends: Sequence[int], lowest: int, highest: int) -> tuple[int, int]:
    low, high = (bounded(owner, name, end, lowest, highest) for end in several(owner, name, ends, 2))
    if low > high:
        raise ValueError(f"{owner}: {name} must be (min, max), but got {ends}")
    return low, high
