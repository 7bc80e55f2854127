"""Casting, and chains of transforms."""

from collections.abc import Sequence
from typing import Any

from ascus import _data
from ascus._arguments import of_type
from ascus.dataset._checks import numpy_dtype
from ascus.dataset._transform import BuiltIn, Function, call_in_turn, steps_of


class TypeCast(BuiltIn):
    """Converts a column to `data_type`, an Ascus or NumPy dtype. Floats truncate, and integers wrap."""

    def __init__(self, data_type: Any) -> None:
        self.data_type = numpy_dtype("TypeCast", "data_type", data_type)
        self._steps()  # The engine refuses a dtype that no column can have.

    def _steps(self) -> list[Function]:
        # NumPy's `uint8` and `bfloat16` are the engine's `UInt8` and `BFloat16`.
        name = self.data_type.name.capitalize().replace("Ui", "UI").replace("Bf", "BF")
        return [_data.type_cast("String" if self.data_type.kind == "U" else name)]


class Compose(BuiltIn):
    """Applies `transforms`, built-in ones or any functions, one after another."""

    def __init__(self, transforms: Sequence[Function]) -> None:
        self.transforms = list(of_type("Compose", "transforms", transforms, list, tuple))
        if not self.transforms:
            raise ValueError("Compose: transforms must not be empty")
        for position, transform in enumerate(self.transforms):
            if not callable(transform):
                raise TypeError(f"Compose: transforms[{position}] must be callable, but got {transform!r}")

    def _apply(self, columns: tuple[Any, ...]) -> tuple[Any, ...]:
        return call_in_turn(self.transforms, columns)

    def _steps(self) -> list[Function]:
        return steps_of(self.transforms)
