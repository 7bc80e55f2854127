"""Transforms of a column's elements."""

import enum
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from ascus import _data, _transforms
from ascus._arguments import number, of_type
from ascus.dataset._checks import bounded, numpy_dtype
from ascus.dataset._columns import engine_type
from ascus.dataset._transform import BuiltIn, Function
from ascus.dtype import bool_

Element: TypeAlias = str | bytes | float


def checked_element(owner: str, name: str, value: Element) -> Element:
    """`value`, if a column could hold it."""
    of_type(owner, name, value, str, bytes, Real, bool, np.bool_)
    if np.asarray(value).dtype == object:
        raise ValueError(f"{owner}: {name} must fit in 64 bits, but got {value!r}")
    return value


def casting(dtype: np.dtype[Any]) -> _data.Transform:
    """The engine's conversion to `dtype`. One that no column can have is a TypeError."""
    return _data.type_cast(engine_type(dtype))


def numeric_dtype(owner: str, name: str, value: Any) -> np.dtype[Any]:
    """As `numpy_dtype`, for the types of bools and numbers alone."""
    dtype = numpy_dtype(owner, name, value)
    if dtype.kind not in "biufc" and dtype.name != "bfloat16":
        raise TypeError(f"{owner}: {name} must be a type of bools or numbers, but got {value!r}")
    return dtype


class TypeCast(BuiltIn):
    """Converts a column to `data_type`, an Ascus or NumPy dtype. Floats truncate, and integers wrap."""

    def __init__(self, data_type: Any) -> None:
        self.data_type = numpy_dtype(type(self).__name__, "data_type", data_type)
        casting(self.data_type)

    def _steps(self) -> list[Function]:
        return [casting(self.data_type)]


class OneHot(BuiltIn):
    """Turns a label, or each of a vector of them, into `num_classes` values: 1 at the label, and else 0.

    The result has the labels' type. With a `smoothing_rate`, that share of the 1 is spread over all classes,
    and the result is float64.
    """

    _keeps_axes = False

    def __init__(self, num_classes: int, smoothing_rate: float = 0.0) -> None:
        self.num_classes = bounded(type(self).__name__, "num_classes", num_classes, 1)
        self.smoothing_rate = number(type(self).__name__, "smoothing_rate", smoothing_rate, "[0, 1]")

    def _steps(self) -> list[Function]:
        name = type(self).__name__
        return [_transforms.one_hot(name, self.num_classes, self.smoothing_rate, self._keeps_axes)]


class OneHotOp(OneHot):
    """`py_transforms.OneHotOp`: as `OneHot`, but always float64, and labels of any shape keep their axes."""

    _keeps_axes = True


class Fill(BuiltIn):
    """Sets every element to `fill_value`, keeping the column's shape and type."""

    def __init__(self, fill_value: Element) -> None:
        self.fill_value = checked_element("Fill", "fill_value", fill_value)

    def _steps(self) -> list[Function]:
        return [_transforms.fill(self.fill_value)]


class Relational(enum.IntEnum):
    """The comparisons of `Mask`: ==, !=, >, >=, < and <=."""

    EQ = 0
    NE = 1
    GT = 2
    GE = 3
    LT = 4
    LE = 5


class Mask(BuiltIn):
    """Whether `element <operator> constant` holds, as `dtype`. The constant first takes the column's type."""

    def __init__(self, operator: Relational, constant: Element, dtype: Any = bool_) -> None:
        self.operator = of_type("Mask", "operator", operator, Relational)
        self.constant = checked_element("Mask", "constant", constant)
        self.dtype = numeric_dtype("Mask", "dtype", dtype)

    def _steps(self) -> list[Function]:
        return [
            _transforms.mask(_transforms.Relation[self.operator.name], self.constant),
            casting(self.dtype),
        ]


class Unique(BuiltIn):
    """Makes three columns of one: its distinct elements, where each element is among them, and their counts.

    The column is flattened, and the distinct elements come in the order in which they first appear.
    """

    def _steps(self) -> list[Function]:
        return [_transforms.unique()]
