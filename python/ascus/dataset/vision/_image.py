"""The base of the image transforms."""

import sys
from typing import Any, Self

import numpy as np

from ascus import _devices
from ascus._arguments import of_type, one_of
from ascus.dataset._columns import as_arguments
from ascus.dataset._transform import BuiltIn, Function


def is_pil(image: object) -> bool:
    """Whether it is a Pillow image. Pillow is not imported for the answer."""
    pillow = sys.modules.get("PIL.Image")
    return pillow is not None and isinstance(image, pillow.Image)


class ImageTransform(BuiltIn):
    """A transform that can be called on an array or a Pillow image."""

    def device(self, device_target: str = "CPU") -> Self:
        """Returns this transform, which runs on the CPU. "Ascend" is an error without `ASCUS_DEVICE`."""
        owner = f"{type(self).__name__}.device"
        one_of(owner, "device_target", of_type(owner, "device_target", device_target, str), "CPU", "Ascend")
        _devices.choose(device_target)
        return self

    def _on_pil(self, image: Any) -> Any:
        """The result for a Pillow image. A subclass that makes one itself sets `_gives_pil` to None."""
        results = super()._apply((image,))
        return results[0] if len(results) == 1 else results

    def _apply(self, columns: tuple[Any, ...]) -> tuple[Any, ...]:
        for image in columns:
            if not (isinstance(image, np.ndarray) or is_pil(image)):
                raise TypeError(
                    f"{type(self).__name__}: expected a NumPy array or a Pillow image, "
                    f"but got {type(image).__name__}"
                )
        if len(columns) == 1 and is_pil(columns[0]):
            return as_arguments(self._on_pil(columns[0]))
        return super()._apply(columns)


class PillowTransform(ImageTransform):
    """A transform of one Pillow image, and of nothing else. Its `_on_pil` may give a tuple of them."""

    _gives_pil: bool | None = True

    def _steps(self) -> list[Function]:
        return [self]

    def _apply(self, columns: tuple[Any, ...]) -> tuple[Any, ...]:
        if len(columns) != 1 or not is_pil(columns[0]):
            found = ", ".join(type(column).__name__ for column in columns)
            raise TypeError(
                f"{type(self).__name__}: expected one PIL image, but got {found or 'nothing'}. "
                "Use Decode(to_pil=True) or ToPIL() first"
            )
        return as_arguments(self._on_pil(columns[0]))
