"""Transforms of images, which are arrays of shape (height, width, channels) or (height, width)."""

from ascus import compat
from ascus.dataset.vision._pixels import HWC2CHW, Normalize, Rescale
from ascus.dataset.vision._resize import Inter, Resize

__all__ = ["HWC2CHW", "Inter", "Normalize", "Rescale", "Resize"]

compat.add_historical_names(__name__)
