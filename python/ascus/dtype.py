"""The types of tensor elements, and their counterparts in NumPy and Python."""

from __future__ import annotations

import builtins
from typing import Any

import numpy as np

__all__ = [
    "Type", "bfloat16", "bool", "bool_", "byte", "cdouble", "cfloat", "complex64", "complex128", "double",
    "dtype_to_nptype", "dtype_to_pytype", "float", "float16", "float32", "float64", "half", "int", "int8",
    "int16", "int32", "int64", "intc", "intp", "long", "pytype_to_dtype", "short", "single", "string",
    "ubyte", "uint8", "uint16", "uint32", "uint64", "uintc", "uintp", "ushort",
]  # fmt: skip

_BY_NAME: dict[str, Type] = {}


class Type:
    """A type of element. There is one object for each, so `is` and `==` agree."""

    def __init__(self, name: str, spelling: str | None = None, itemsize: builtins.int = 0) -> None:
        self._name = name
        self._spelling = spelling or name.lower()
        self._itemsize = itemsize
        _BY_NAME[name] = self

    def __str__(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return f"mindspore.{self._spelling}"

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (self._name,)


class Number(Type):
    """The class of every dtype but `string`."""


class Bool(Number):
    """The class of `bool_`."""


class Int(Number):
    """The class of the signed integer dtypes."""


class UInt(Number):
    """The class of the unsigned integer dtypes."""


class Float(Number):
    """The class of the IEEE floating dtypes."""


class BFloat(Number):
    """The class of `bfloat16`."""


class Complex(Number):
    """The class of the complex dtypes."""


class String(Type):
    """The class of `string`."""


bool_ = bool = Bool("Bool", itemsize=1)
int8 = byte = Int("Int8", itemsize=1)
int16 = short = Int("Int16", itemsize=2)
int32 = intc = int = Int("Int32", itemsize=4)
int64 = intp = long = Int("Int64", itemsize=8)
uint8 = ubyte = UInt("UInt8", itemsize=1)
uint16 = ushort = UInt("UInt16", itemsize=2)
uint32 = uintc = UInt("UInt32", itemsize=4)
uint64 = uintp = UInt("UInt64", itemsize=8)
float16 = half = Float("Float16", itemsize=2)
bfloat16 = BFloat("BFloat16", itemsize=2)
float32 = single = float = Float("Float32", itemsize=4)
float64 = double = Float("Float64", itemsize=8)
complex64 = cfloat = Complex("Complex64", itemsize=8)
complex128 = cdouble = Complex("Complex128", itemsize=16)
string = String("String", "string_")

int_type: tuple[Type, ...] = (int8, int16, int32, int64)
uint_type: tuple[Type, ...] = (uint8, uint16, uint32, uint64)
float_type: tuple[Type, ...] = (float16, float32, float64, bfloat16)
complex_type: tuple[Type, ...] = (complex64, complex128)
number_type = (*int_type, *uint_type, *float_type, *complex_type)

_BY_NUMPY_NAME = {dtype._spelling: dtype for dtype in (bool_, *number_type)}


def _named(name: str) -> Type:
    return _BY_NAME[name]


def _checked(op: str, dtype: object) -> Type:
    if not isinstance(dtype, Type):
        raise TypeError(f"{op}: expected a dtype such as mindspore.float32, but got {dtype!r}")
    return dtype


def _as_dtype(dtype: Any) -> Type:
    """A dtype given as ours, or in any way that NumPy understands."""
    if isinstance(dtype, Type):
        return dtype
    if dtype is not None:
        described = None if isinstance(dtype, str) and dtype in _BY_NUMPY_NAME else np.dtype(dtype)
        if described is not None and described.kind in "SU":
            return string
        if found := _BY_NUMPY_NAME.get(dtype if described is None else described.name):
            return found
    raise TypeError(f"tensors have no dtype that corresponds to {dtype!r}")


def dtype_to_nptype(type_: Type) -> type[Any]:
    """NumPy's scalar type for a dtype."""
    if _checked("dtype_to_nptype", type_) is bfloat16:
        import ml_dtypes

        scalar_type: type[Any] = ml_dtypes.bfloat16
        return scalar_type
    return np.str_ if type_ is string else np.dtype(type_._spelling).type


def dtype_to_pytype(type_: Type) -> type[Any]:
    """The Python type of one element of a dtype."""
    if _checked("dtype_to_pytype", type_) in float_type:
        return builtins.float
    return {Bool: builtins.bool, Complex: complex, String: str}.get(type(type_), builtins.int)


def pytype_to_dtype(obj: Any) -> Type:
    """The dtype for a Python or NumPy type: `float` gives float64, and `int` gives int64."""
    if not isinstance(obj, (Type, type, np.dtype)):
        raise TypeError(f"pytype_to_dtype: expected a Python or NumPy type, but got {obj!r}")
    try:
        return _as_dtype(obj)
    except TypeError as error:
        raise NotImplementedError(f"pytype_to_dtype: {error}") from None


def type_size_in_bytes(dtype: Type) -> builtins.int:
    """The size of one element; -1 for strings, which have no one size."""
    return _checked("type_size_in_bytes", dtype)._itemsize or -1
