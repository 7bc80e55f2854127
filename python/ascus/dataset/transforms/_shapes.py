"""Transforms that copy, join, pad and cut columns."""

import operator
from collections.abc import Sequence
from numbers import Integral
from types import EllipsisType
from typing import TypeAlias

import numpy as np

from ascus import _transforms
from ascus._arguments import integer, of_type, one_of
from ascus.dataset._checks import bounded
from ascus.dataset._columns import Array, as_column
from ascus.dataset._transform import BuiltIn, Function
from ascus.dataset.transforms._values import Element, checked_element

Selector: TypeAlias = int | list[int] | slice | EllipsisType | None

_FARTHEST = 2**62


class Duplicate(BuiltIn):
    """Makes two equal columns of one."""

    def _steps(self) -> list[Function]:
        return [_transforms.duplicate()]


class Concatenate(BuiltIn):
    """Joins columns that are vectors of one type, after the vector `prepend` and before `append`."""

    def __init__(self, axis: int = 0, prepend: Array | None = None, append: Array | None = None) -> None:
        self.axis = one_of("Concatenate", "axis", integer("Concatenate", "axis", axis), 0, -1)
        self.prepend = _vector("prepend", prepend)
        self.append = _vector("append", append)

    def _steps(self) -> list[Function]:
        return [_transforms.concatenate(self.prepend, self.append)]


def _vector(name: str, array: Array | None) -> Array | None:
    if array is None:
        return None
    if of_type("Concatenate", name, array, np.ndarray).ndim != 1:
        raise ValueError(f"Concatenate: {name} must be a vector, but has shape {array.shape}")
    return as_column(array)


class PadEnd(BuiltIn):
    """Pads or cuts the end of each axis to its size in `pad_shape`, where None keeps an axis as it is.

    The default `pad_value` is 0, or the empty string.
    """

    def __init__(self, pad_shape: Sequence[int | None], pad_value: Element | None = None) -> None:
        self.pad_shape = [
            None if size is None else bounded("PadEnd", "each size in pad_shape", size, 1)
            for size in of_type("PadEnd", "pad_shape", pad_shape, list, tuple)
        ]
        self.pad_value = None if pad_value is None else checked_element("PadEnd", "pad_value", pad_value)

    def _steps(self) -> list[Function]:
        return [_transforms.pad_end(self.pad_shape, self.pad_value)]


class Slice(BuiltIn):
    """Selects from the leading axes: of each, an index, a list of indices, a slice, or all (None or `...`).

    Unlike in NumPy, an index keeps its axis, and each list selects on its own.
    """

    def __init__(self, *slices: Selector) -> None:
        self.slices = [None if selector is ... else selector for selector in slices]
        self._steps()

    def _steps(self) -> list[Function]:
        return [_transforms.slice([_selection(selector) for selector in self.slices])]


def _selection(selector: int | list[int] | slice | None) -> _transforms.Selection:
    if selector is None or selector is True:
        return _transforms.Selection([], None, None, 1)
    if isinstance(selector, slice):
        start, stop, step = map(_bound, (selector.start, selector.stop, selector.step))
        if step == 0:
            raise ValueError("Slice: the step of a slice cannot be 0")
        return _transforms.Selection([], start, stop, step or 1)
    of_type("Slice", "each of slices", selector, Integral, list, slice)
    indices = selector if isinstance(selector, list) else [selector]
    # With no indices, what counts is the empty slice.
    return _transforms.Selection(
        [bounded("Slice", "an index", i, -_FARTHEST, _FARTHEST) for i in indices], 0, 0, 1
    )


def _bound(value: int | None) -> int | None:
    return None if value is None else max(-_FARTHEST, min(operator.index(value), _FARTHEST))
