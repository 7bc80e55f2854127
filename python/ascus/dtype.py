"""The types of tensor elements, and their counterparts in NumPy and Python."""

from __future__ import annotations

import builtins
import enum
from typing import Any, Self

import numpy as np

__all__ = [
    "Int", "QuantDtype", "TensorType", "Type", "bfloat16", "bool_", "byte", "cdouble", "cfloat", "complex64",
    "complex128", "double", "dtype_to_nptype", "dtype_to_pytype", "float16", "float32", "float64", "float_",
    "get_py_obj_dtype", "half", "int8", "int16", "int32", "int64", "int_", "intc", "intp", "list_", "long",
    "number", "pytype_to_dtype", "short", "single", "string", "tensor_type", "tuple_", "type_none", "ubyte",
    "uint", "uint8", "uint16", "uint32", "uint64", "uintc", "uintp", "ushort",
]  # fmt: skip
# Also public, but a star import would hide Python's own types behind them.
_LIKE_BUILTINS = ("bool", "float", "int")

_BY_NAME: dict[str, Type] = {}


class Type:
    """A type of element, or of other values. There is one object for each, so `is` and `==` agree.

    Calling a class looks one up: `Int(32)` is `int32`, and `Int()` is `int_`, which stands for any width.
    """

    _name: str
    _spelling: str
    _itemsize: builtins.int

    def __new__(cls, bits: builtins.int | None = None) -> Self:
        found = _BY_NAME.get(cls.__name__ + ("" if bits is None else str(bits)))
        if not isinstance(found, cls):
            raise ValueError(f"there is no type {cls.__name__}({'' if bits is None else bits})")
        return found

    @classmethod
    def _define(cls, name: str, spelling: str | None = None, itemsize: builtins.int = 0) -> Self:
        defined = _BY_NAME[name] = object.__new__(cls)
        defined._name, defined._spelling, defined._itemsize = name, spelling or name.lower(), itemsize
        return defined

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


class TensorType(Type):
    """The type of a tensor as a whole, by that of its elements."""

    _element: Type | None

    def __new__(cls, element: Type | None = None) -> Self:
        if element is not None and not isinstance(element, Type):
            raise TypeError(f"TensorType: expected a dtype, but got {element!r}")
        name = "Tensor" if element is None else f"Tensor[{element}]"
        if isinstance(found := _BY_NAME.get(name), cls):
            return found
        defined = cls._define(name, "tensor" if element is None else f"tensor[{element._spelling}]")
        defined._element = element
        return defined

    def element_type(self) -> Type | None:
        """The type of the elements; None if it may be any."""
        return self._element

    def __reduce__(self) -> tuple[Any, ...]:
        return TensorType, (self._element,)


class QuantDtype(enum.Enum):
    """The integer types of quantized values, by their number of bits."""

    INT1, INT2, INT3, INT4, INT5, INT6, INT7, INT8 = range(8)
    INT9, INT10, INT11, INT12, INT13, INT14, INT15, INT16 = range(8, 16)
    UINT1, UINT2, UINT3, UINT4, UINT5, UINT6, UINT7, UINT8 = range(100, 108)
    UINT9, UINT10, UINT11, UINT12, UINT13, UINT14, UINT15, UINT16 = range(108, 116)

    def __str__(self) -> str:
        return self.name

    def value(self) -> builtins.int:  # type: ignore[override]
        """The number that stands for this type in files."""
        code: builtins.int = self._value_
        return code


bool_ = bool = Bool._define("Bool", itemsize=1)
int8 = byte = Int._define("Int8", itemsize=1)
int16 = short = Int._define("Int16", itemsize=2)
int32 = intc = int = Int._define("Int32", itemsize=4)
int64 = intp = long = Int._define("Int64", itemsize=8)
uint8 = ubyte = UInt._define("UInt8", itemsize=1)
uint16 = ushort = UInt._define("UInt16", itemsize=2)
uint32 = uintc = UInt._define("UInt32", itemsize=4)
uint64 = uintp = UInt._define("UInt64", itemsize=8)
float16 = half = Float._define("Float16", itemsize=2)
bfloat16 = BFloat._define("BFloat16", itemsize=2)
float32 = single = float = Float._define("Float32", itemsize=4)
float64 = double = Float._define("Float64", itemsize=8)
complex64 = cfloat = Complex._define("Complex64", itemsize=8)
complex128 = cdouble = Complex._define("Complex128", itemsize=16)
string = String._define("String", "string_")

# These describe values, but no tensor has one of them as its dtype.
number = Number._define("Number")
int_ = Int._define("Int")
uint = UInt._define("UInt")
float_ = Float._define("Float")
list_ = Type._define("List", "list_")
tuple_ = Type._define("Tuple", "tuple_")
type_none = Type._define("None", "type_none")
type_type = Type._define("TypeType", "type_type")
function = Type._define("Func", "function")
env_type = Type._define("Object:EnvType", "env_type")
symbolic_key = Type._define("Object:SymbolicKey", "symbolic_key")
tensor_type = TensorType()

int_type: tuple[Type, ...] = (int8, int16, int32, int64)
uint_type: tuple[Type, ...] = (uint8, uint16, uint32, uint64)
float_type: tuple[Type, ...] = (float16, float32, float64, bfloat16)
complex_type: tuple[Type, ...] = (complex64, complex128)
number_type = (*int_type, *uint_type, *float_type, *complex_type)
signed_type = (*int_type, *float_type, *complex_type)
all_types = (bool_, *number_type)

_BY_NUMPY_NAME = {dtype._spelling: dtype for dtype in all_types}
_CONTAINERS: dict[Type, type[Any]] = {list_: list, tuple_: tuple, type_none: type(None)}


def _named(name: str) -> Type:
    return _BY_NAME[name]


def _checked(op: str, dtype: object) -> Type:
    if not isinstance(dtype, Type) or not (dtype._itemsize or dtype is string):
        raise TypeError(f"{op}: expected a dtype such as mindspore.float32, but got {dtype!r}")
    return dtype


def _as_dtype(dtype: Any) -> Type:
    """A dtype given as ours, or in any way that NumPy understands."""
    if isinstance(dtype, Type):
        return _checked("dtype", dtype)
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
    if isinstance(type_, Type) and type_ in _CONTAINERS:
        return _CONTAINERS[type_]
    if not isinstance(type_, (Int, UInt, Float)):
        _checked("dtype_to_pytype", type_)
    if isinstance(type_, (Float, BFloat)):
        return builtins.float
    return {Bool: builtins.bool, Complex: complex, String: str}.get(type(type_), builtins.int)


def pytype_to_dtype(obj: Any) -> Type:
    """The dtype for a Python or NumPy type: `float` gives float64, and `int` gives int64."""
    if isinstance(obj, Type):
        return obj
    if not isinstance(obj, (type, np.dtype)):
        raise TypeError(f"pytype_to_dtype: expected a Python or NumPy type, but got {obj!r}")
    try:
        return next((ours for ours, python in _CONTAINERS.items() if obj is python), None) or _as_dtype(obj)
    except TypeError as error:
        raise NotImplementedError(f"pytype_to_dtype: {error}") from None


def get_py_obj_dtype(obj: Any) -> Type:
    """The type of a value, or the one that a Python class stands for."""
    if isinstance(obj, Type):
        return type_type
    if isinstance(element := getattr(obj, "dtype", None), Type):
        return TensorType(element)
    if isinstance(obj, type):
        return pytype_to_dtype(obj)
    return function if callable(obj) else pytype_to_dtype(type(obj))


def type_size_in_bytes(dtype: Type) -> builtins.int:
    """The size of one element; -1 for strings, which have no one size."""
    return _checked("type_size_in_bytes", dtype)._itemsize or -1
