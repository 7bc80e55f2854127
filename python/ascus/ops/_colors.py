"""Colour spaces and adjustments, for pixels whose channels are on the last axis. A hue is in turns."""

from __future__ import annotations

from ascus import _core
from ascus._tensor import Tensor
from ascus.ops._adapt import widened
from ascus.ops._images import clipped, floating, of_shape
from ascus.ops._primitive import class_of

__all__ = ["AdjustContrastv2", "AdjustHue", "AdjustSaturation", "HSVToRGB", "RGBToHSV"]


def _checked(op: str, images: Tensor, least_rank: int) -> Tensor:
    if floating(op, "the images", images).ndim < least_rank or images.shape[-1] != 3:
        raise ValueError(
            f"{op}: needs {least_rank} or more axes, the last of size 3, but the shape is {images.shape}"
        )
    return widened(images)


def _amount(op: str, name: str, value: Tensor) -> Tensor:
    return of_shape(op, name, floating(op, name, value))


def _analysed(rgb: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The hue, the spread between the channels, and the largest of them."""
    r, g, b = _core.unstack(rgb, -1)
    value = _core.maximum(_core.maximum(r, g), b)
    spread = value - _core.minimum(_core.minimum(r, g), b)
    turned = _core.where(r == value, g - b, _core.where(g == value, b - r + 2 * spread, r - g + 4 * spread))
    hue = turned / (6 * _core.where(spread == 0, 1, spread))
    return _core.where(hue < 0, hue + 1, hue), spread, value


def _saturation(spread: Tensor, value: Tensor) -> Tensor:
    is_dark = value <= 0
    return _core.where(is_dark, 0, spread / _core.where(is_dark, 1, value))


def _mixed(hue: Tensor, spread: Tensor, value: Tensor) -> Tensor:
    """Undoes `_analysed`. Each channel falls from `value` by up to `spread` as the hue leaves its own."""
    sixths = [(hue * 6 + offset) % 6 for offset in (5, 3, 1)]
    return _core.stack([value - spread * clipped(_core.minimum(k, 4 - k), 0, 1) for k in sixths], -1)


def _rgb_to_hsv(images: Tensor) -> Tensor:
    """Red, green and blue as hue, saturation and value."""
    hue, spread, value = _analysed(_checked("RGBToHSV", images, 1))
    return _core.cast(_core.stack([hue, _saturation(spread, value), value], -1), images.dtype)


def _hsv_to_rgb(x: Tensor) -> Tensor:
    """Hue, saturation and value as red, green and blue."""
    hue, saturation, value = _core.unstack(_checked("HSVToRGB", x, 1), -1)
    return _core.cast(_mixed(hue, saturation * value, value), x.dtype)


def _adjust_hue(image: Tensor, delta: Tensor) -> Tensor:
    """RGB images with their hues turned by `delta`."""
    hue, spread, value = _analysed(_checked("AdjustHue", image, 3))
    return _core.cast(_mixed(hue + _amount("AdjustHue", "delta", delta), spread, value), image.dtype)


def _adjust_saturation(image: Tensor, scale: Tensor) -> Tensor:
    """RGB images with their saturations multiplied by `scale`, and kept in [0, 1]."""
    hue, spread, value = _analysed(_checked("AdjustSaturation", image, 3))
    saturation = clipped(_saturation(spread, value) * _amount("AdjustSaturation", "scale", scale), 0, 1)
    return _core.cast(_mixed(hue, saturation * value, value), image.dtype)


def _adjust_contrast(images: Tensor, contrast_factor: Tensor) -> Tensor:
    """RGB images in which each channel strays `contrast_factor` times as far from its mean."""
    wide = _checked("AdjustContrastv2", images, 3)
    mean = _core.mean(wide, (-3, -2), True)
    factor = _amount("AdjustContrastv2", "contrast_factor", contrast_factor)
    return _core.cast((wide - mean) * factor + mean, images.dtype)


RGBToHSV = class_of("RGBToHSV", _rgb_to_hsv)
HSVToRGB = class_of("HSVToRGB", _hsv_to_rgb)
AdjustHue = class_of("AdjustHue", _adjust_hue)
AdjustSaturation = class_of("AdjustSaturation", _adjust_saturation)
AdjustContrastv2 = class_of("AdjustContrastv2", _adjust_contrast)
