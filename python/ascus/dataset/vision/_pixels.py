"""Transforms of pixels' values and layout."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ascus import _vision
from ascus._arguments import flag, number, of_type, one_of
from ascus.dataset._columns import Array
from ascus.dataset._transform import Function
from ascus.dataset.transforms._values import casting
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

    _name = "Normalize"

    def __init__(self, mean: Sequence[float], std: Sequence[float], is_hwc: bool = True) -> None:
        self.mean = self._statistics("mean", mean, "[0, 255]")
        self.std = self._statistics("std", std, "(0, 255]")
        if not self.mean or len(self.mean) != len(self.std):
            raise ValueError(
                f"{self._name}: mean and std need as many values, and some, but got {mean} and {std}"
            )
        self.is_hwc = flag(self._name, "is_hwc", is_hwc)

    def _statistics(self, name: str, values: Sequence[float], interval: str) -> list[float]:
        of_type(self._name, name, values, list, tuple)
        return [number(self._name, f"{name}[{i}]", value, interval) for i, value in enumerate(values)]

    def _steps(self) -> list[Function]:
        return [_vision.normalize(self._name, self.mean, self.std, self.is_hwc)]


class NormalizePad(Normalize):
    """As `Normalize`, and adds a channel of zeros. `dtype` is "float32" or "float16"."""

    _name = "NormalizePad"

    def __init__(
        self, mean: Sequence[float], std: Sequence[float], dtype: str = "float32", is_hwc: bool = True
    ) -> None:
        super().__init__(mean, std, is_hwc)
        self.dtype = one_of(
            self._name, "dtype", of_type(self._name, "dtype", dtype, str), "float32", "float16"
        )

    def _steps(self) -> list[Function]:
        return [*super()._steps(), _vision.add_zero_channel(self.is_hwc), casting(np.dtype(self.dtype))]


class ChannelsFirstNormalizePad(NormalizePad):
    """`py_transforms.NormalizePad`: for an image of shape (channels, height, width)."""

    def __init__(self, mean: Sequence[float], std: Sequence[float], dtype: str = "float32") -> None:
        super().__init__(mean, std, dtype, is_hwc=False)


class LinearTransformation(ImageTransform):
    """`(image - mean_vector) @ transformation_matrix` on the flattened image, which keeps its shape.

    It is what whitens images. The result is float32 if both arrays are, and otherwise float64.
    """

    def __init__(self, transformation_matrix: Array, mean_vector: Array) -> None:
        arrays = {"transformation_matrix": transformation_matrix, "mean_vector": mean_vector}
        for name, array in arrays.items():
            if of_type("LinearTransformation", name, array, np.ndarray).dtype.kind not in "iuf":
                raise TypeError(f"LinearTransformation: {name} must hold real numbers, but has {array.dtype}")
        if mean_vector.ndim != 1 or transformation_matrix.shape != mean_vector.shape * 2:
            raise ValueError(
                "LinearTransformation: expected a square matrix and a vector as long as its side, but got "
                f"shapes {transformation_matrix.shape} and {mean_vector.shape}"
            )
        self.transformation_matrix = transformation_matrix
        self.mean_vector = mean_vector

    @cached_property
    def _in_engine(self) -> Function:
        """It is kept, since copying the matrix takes longer than using it."""
        arrays = self.transformation_matrix, self.mean_vector
        dtype = np.float32 if all(array.dtype == np.float32 for array in arrays) else np.float64
        return _vision.linear_transformation(*(np.asarray(array, dtype) for array in arrays))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_in_engine"}

    def _steps(self) -> list[Function]:
        return [self._in_engine]


class HWC2CHW(ImageTransform):
    """Moves the channels from the last axis to the first. An image without that axis stays as it is."""

    def _steps(self) -> list[Function]:
        return [_vision.hwc_to_chw()]
