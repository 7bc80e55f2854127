"""Dtypes under NumPy's names, and how they combine. Python's `int` and `float` stand for 32 bits."""

from __future__ import annotations

from functools import reduce
from numbers import Number
from typing import Any, TypeAlias

import numpy as np

from ascus import _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.dtype import (
    bool_,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)

__all__ = [
    "bool_", "float16", "float32", "float64", "float_", "int8", "int16", "int32", "int64", "int_",
    "numeric_types", "promote_types", "result_type", "uint", "uint8", "uint16", "uint32", "uint64",
]  # fmt: skip

DTypeLike: TypeAlias = dtypes.Type | type | str | np.dtype[Any]

int_ = int32
uint = uint32
float_ = float32
numeric_types = [
    "int_", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float_", "float16",
    "float32", "float64", "bool_",
]  # fmt: skip

INTEGERS = dtypes.int_type + dtypes.uint_type
_UNSIZED: dict[object, dtypes.Type] = {
    int: int_, "int": int_, "int_": int_, "uint": uint, float: float_, "float": float_, "float_": float_,
    complex: dtypes.complex64, "complex": dtypes.complex64,
}  # fmt: skip


def as_dtype(dtype: DTypeLike) -> dtypes.Type:
    """A dtype given in any of the ways that this namespace allows."""
    if isinstance(dtype, (type, str)) and dtype in _UNSIZED:
        return _UNSIZED[dtype]
    return dtypes._as_dtype(dtype)


def promote_types(type1: DTypeLike, type2: DTypeLike) -> dtypes.Type:
    """The dtype that two combine to. Unlike in NumPy, an integer never widens a floating dtype."""
    first, second = as_dtype(type1), as_dtype(type2)
    if first is second:
        return first
    if first in INTEGERS and second in INTEGERS:
        return as_dtype(np.promote_types(*map(dtypes.dtype_to_nptype, (first, second))))
    # The wide unsigned dtypes are settled here, because the engine combines them with nothing.
    if first is bool_ or (first in INTEGERS and second is not bool_):
        return second
    if second is bool_ or second in INTEGERS:
        return first
    return _core.add(_core.constant((0,), first, 0), _core.constant((0,), second, 0)).dtype


def _dtype_of(item: Any) -> dtypes.Type:
    if isinstance(item, (Tensor, np.ndarray)):
        return as_dtype(item.dtype)
    if isinstance(item, (list, tuple)):
        return result_type(*item) if item else float_
    return as_dtype(type(item) if isinstance(item, (Number, np.bool_)) else item)


def result_type(*arrays_and_dtypes: Any) -> dtypes.Type:
    """The dtype that tensors, numbers and dtypes all combine to."""
    if not arrays_and_dtypes:
        raise ValueError("result_type: needs at least one tensor, number or dtype")
    return reduce(promote_types, map(_dtype_of, arrays_and_dtypes))
