"""Brings numbers, nested lists and NumPy's arrays to tensors, with 32-bit defaults."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from ascus import _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.numpy._dtypes import INTEGERS, DTypeLike, as_dtype, result_type
from ascus.ops._adapt import Ints, Operand, as_inexact, as_ints, positive_axis
from ascus.ops._limits import INTEGER_RANGES

ArrayLike: TypeAlias = Tensor | complex | Sequence[Any] | np.ndarray[Any, Any]

_NARROWED = {"float64": dtypes.float32, "complex128": dtypes.complex64}


def _holds_tensor(data: object) -> bool:
    return isinstance(data, Tensor) or (isinstance(data, (list, tuple)) and any(map(_holds_tensor, data)))


def integers_for(*bounds: int) -> dtypes.Type:
    """Int32, unless a bound would not fit in it."""
    return dtypes.int32 if all(-(2**31) <= bound < 2**31 for bound in bounds) else dtypes.int64


def _from_host(data: Any, dtype: dtypes.Type | None) -> Tensor:
    array = np.asarray(data)
    if array.dtype.kind not in "biufc" and array.dtype.name != "bfloat16":
        raise TypeError(f"expected a Tensor, a number or nested lists of numbers, but got {data!r:.80}")
    if dtype is None and array.dtype == np.int64:
        dtype = integers_for(array.min(initial=0), array.max(initial=0))
    return Tensor(array, dtype or _NARROWED.get(array.dtype.name))


def as_array(data: ArrayLike, dtype: DTypeLike | None = None) -> Tensor:
    """A tensor. Tensors inside lists are stacked, so that gradients and traces follow them."""
    if isinstance(data, Tensor):
        return cast_if_asked(data, dtype)
    if isinstance(data, (list, tuple)) and _holds_tensor(data):
        return _core.stack(promoted(*(as_array(item, dtype) for item in data)), 0)
    return _from_host(data, None if dtype is None else as_dtype(dtype))


def as_floating(data: ArrayLike) -> Tensor:
    """`as_array`, with integers and bools as Float32."""
    return as_inexact("asarray", as_array(data))


def as_indices(op: str, data: ArrayLike) -> Tensor:
    """Integers as Int64, in which arithmetic on positions cannot overflow."""
    indices = as_array(data)
    if indices.dtype not in INTEGERS and indices.dtype is not dtypes.bool_ and indices.size:
        raise TypeError(f"{op}: indices must be integers, but are {indices.dtype}")
    return _core.cast(indices, dtypes.int64)


def as_vector(op: str, name: str, data: ArrayLike) -> Tensor:
    """A tensor of rank 1; a scalar counts as a vector of one."""
    vector = as_array(data)
    if vector.ndim > 1:
        raise ValueError(f"{op}: {name} must be a vector, but its shape is {vector.shape}")
    return flattened(vector)


def _would_wrap(number: object, dtype: dtypes.Type) -> bool:
    # A symbolic size is an int of another type, which a comparison would pin to its present value.
    if type(number) is not int or dtype not in INTEGER_RANGES:
        return False
    least, most = INTEGER_RANGES[dtype]
    return not least <= number <= most


def promoted(*arrays: ArrayLike) -> list[Tensor]:
    """Tensors of one dtype. A Python number only widens a tensor of a lower kind, or too narrow for it."""
    strong = [None if isinstance(item, (int, float)) else as_array(item) for item in arrays]
    dtype = result_type(*([x for x in strong if x is not None] or map(as_array, arrays)))
    # NumPy's float64 is a Python float too, and counts as one.
    numbers = [float(n) if isinstance(n, float) else n for n in arrays if isinstance(n, (int, float))]
    if numbers and (dtype is dtypes.bool_ or (dtype in INTEGERS and result_type(*numbers) is dtypes.float32)):
        dtype = result_type(dtype, *numbers)
    for number in numbers:
        if _would_wrap(number, dtype):
            dtype = result_type(dtype, as_array(number))
    return [as_array(item if x is None else x, dtype) for item, x in zip(arrays, strong, strict=True)]


def operands(x1: ArrayLike, x2: ArrayLike) -> Sequence[Operand]:
    """`promoted`, but leaving to the engine the common cases that it settles more quickly."""
    if isinstance(x1, Tensor) and isinstance(x2, Tensor) and x1.dtype is x2.dtype:
        return x1, x2
    if isinstance(x1, Tensor) and isinstance(x2, (int, float)) and x1.dtype in _TAKE_NUMBERS:
        return x1, x2
    if isinstance(x2, Tensor) and isinstance(x1, (int, float)) and x2.dtype in _TAKE_NUMBERS:
        return x1, x2
    return promoted(x1, x2)


def exact_operands(x1: ArrayLike, x2: ArrayLike) -> Sequence[Operand]:
    """`operands`, for functions in which a number must not wrap around, as it may in a sum."""
    tensor, other = (x1, x2) if isinstance(x1, Tensor) else (x2, x1)
    wraps = isinstance(tensor, Tensor) and _would_wrap(other, tensor.dtype)
    return promoted(x1, x2) if wraps else operands(x1, x2)


_TAKE_NUMBERS = (*dtypes.float_type, *dtypes.int_type, dtypes.uint8)


def cast_if_asked(x: Tensor, dtype: DTypeLike | None) -> Tensor:
    """`x` in `dtype`, if there is one."""
    wanted = x.dtype if dtype is None else as_dtype(dtype)
    return x if wanted is x.dtype else _core.cast(x, wanted)


def flattened(x: Tensor) -> Tensor:
    """The elements as a vector, in row-major order."""
    return _core.reshape(x, (x.size,))


def with_axis(op: str, x: Tensor, axis: int | None) -> tuple[Tensor, int]:
    """`x` and an axis counted from the start. None stands for the one axis of the flattened tensor."""
    x = flattened(x) if axis is None or x.ndim == 0 else x
    return x, positive_axis(op, x, 0 if axis is None else axis)


def distinct_axes(op: str, rank: int, axes: Ints) -> tuple[int, ...]:
    """Axes of a tensor of the given rank, counted from the start."""
    listed = as_ints(axes)
    if not all(-rank <= axis < rank for axis in listed):
        raise ValueError(f"{op}: the axes must be in [{-rank}, {rank}), but got {axes}")
    positive = tuple(axis % rank for axis in listed)
    if len(set(positive)) < len(positive):
        raise ValueError(f"{op}: the axes {axes} name one axis twice")
    return positive


def along(vector: Tensor, axis: int, rank: int) -> Tensor:
    """A vector shaped to broadcast along one axis of a tensor of the given rank."""
    return _core.reshape(vector, [vector.size if i == axis else 1 for i in range(rank)])


def with_rank(x: Tensor, rank: int) -> Tensor:
    """`x` with leading axes of size one, up to the given rank."""
    return x if x.ndim >= rank else _core.reshape(x, (1,) * (rank - x.ndim) + x.shape)
