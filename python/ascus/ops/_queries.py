"""Functions that ask about a tensor's shape or dtype."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._size import Size as SymbolicSize
from ascus._tensor import Tensor
from ascus.ops._adapt import checked_tensor
from ascus.ops._guards import of_rank
from ascus.ops._primitive import Primitive, class_of

__all__ = [
    "DType", "DynamicShape", "Rank", "ScalarCast", "Shape", "Size", "TensorShape", "TensorToTuple", "dtype",
    "dyn_shape", "is_complex", "is_floating_point", "is_tensor", "numel", "rank", "scalar_cast", "shape",
    "shape_mul", "size", "typeof",
]  # fmt: skip


def shape(input_x: Tensor) -> tuple[int, ...]:
    """The size of each axis."""
    return checked_tensor("shape", input_x).shape


def sizes_as_tensor(sizes: Sequence[int]) -> Tensor:
    """An Int64 vector. Symbolic sizes stay so."""
    if SymbolicSize not in map(type, sizes):
        return Tensor(tuple(sizes), dtypes.int64)
    zero = _core.constant((), dtypes.int64, 0)
    return _core.stack([zero + length for length in sizes], 0)


def dyn_shape(input_x: Tensor) -> Tensor:
    """The size of each axis, as an Int64 vector."""
    return sizes_as_tensor(checked_tensor("dyn_shape", input_x).shape)


def shape_mul(sizes: Sequence[int]) -> int:
    """The number of elements in a tensor of this shape."""
    return math.prod(_arguments.of_type("shape_mul", "sizes", sizes, tuple, list))


def rank(input_x: Tensor) -> int:
    """The number of axes."""
    return checked_tensor("rank", input_x).ndim


def size(input_x: Tensor) -> int:
    """The number of elements."""
    return checked_tensor("size", input_x).size


def numel(input: Tensor) -> int:
    """The number of elements."""
    return checked_tensor("numel", input).size


def dtype(x: Tensor) -> dtypes.Type:
    """The type of the elements."""
    return checked_tensor("dtype", x).dtype


def typeof(x: object) -> dtypes.Type:
    """The type of a value as a graph sees it: a TensorType for a tensor, and Float32 for a Python float."""
    return dtypes.float32 if isinstance(x, float) else dtypes.get_py_obj_dtype(x)


def is_tensor(obj: object) -> bool:
    """Whether `obj` is a Tensor."""
    return isinstance(obj, Tensor)


def is_floating_point(input: Tensor) -> bool:
    """Whether the dtype is a real floating one."""
    return checked_tensor("is_floating_point", input).is_floating_point()


def is_complex(input: Tensor) -> bool:
    """Whether the dtype is complex."""
    return checked_tensor("is_complex", input).is_complex()


def scalar_cast(input_x: Tensor | float, input_y: dtypes.Type) -> Any:
    """A number, or a tensor's only element, as the Python type that stands for a dtype."""
    return dtypes.dtype_to_pytype(input_y)(input_x)


def _tensor_to_tuple(x: Tensor) -> tuple[Any, ...]:
    """The elements of a vector, as Python numbers."""
    return tuple(of_rank("TensorToTuple", "x", x, 1).tolist())


DType = class_of("DType", dtype)
Rank = class_of("Rank", rank)
ScalarCast = class_of("ScalarCast", scalar_cast)
Shape = class_of("Shape", shape)
Size = class_of("Size", size)
TensorShape = class_of("TensorShape", dyn_shape)
TensorToTuple = class_of("TensorToTuple", _tensor_to_tuple)


class DynamicShape(Primitive):
    """An older name for `TensorShape`. Its `dtype` is a type's code, and only 9 is known."""

    def __init__(self, dtype: int = 9) -> None:
        super().__init__("DynamicShape", dtype=_arguments.one_of("DynamicShape", "dtype", dtype, 9))

    __call__ = staticmethod(dyn_shape)
