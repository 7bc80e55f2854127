"""Functions that make tensors from numbers and shapes."""

from __future__ import annotations

import math
from numbers import Integral
from typing import Any

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, Operand, as_int, as_ints, checked_tensor
from ascus.ops._primitive import Primitive, class_of

__all__ = [
    "Eye", "Fill", "LinSpace", "OneHot", "Ones", "OnesLike", "ScalarToTensor", "TupleToArray", "Zeros",
    "ZerosLike", "arange", "eye", "fill", "full", "full_like", "linspace", "one_hot", "ones", "ones_like",
    "range", "scalar_to_tensor", "tuple_to_array", "zeros", "zeros_like",
]  # fmt: skip


def fill(type: dtypes.Type, shape: Ints, value: Operand) -> Tensor:
    """A tensor that holds `value` everywhere."""
    if isinstance(value, Tensor):
        return _core.copy(_core.broadcast_to(_core.cast(value, type), as_ints(shape)))
    return _core.full(as_ints(shape), type, value)


def full(size: Ints, fill_value: Operand, *, dtype: dtypes.Type | None = None) -> Tensor:
    """A tensor that holds `fill_value` everywhere, by default in the dtype that `Tensor` would give it."""
    return fill(dtype or Tensor(fill_value).dtype, size, fill_value)


def zeros(size: Ints, dtype: dtypes.Type | None = None) -> Tensor:
    """Zeros, by default Float32."""
    return fill(dtype or dtypes.float32, size, 0)


def ones(shape: Ints, dtype: dtypes.Type | None = None) -> Tensor:
    """Ones, by default Float32."""
    return fill(dtype or dtypes.float32, shape, 1)


def full_like(input: Tensor, fill_value: Operand, *, dtype: dtypes.Type | None = None) -> Tensor:
    """`fill_value` in the shape of `input`, and by default in its dtype."""
    return fill(dtype or checked_tensor("full_like", input).dtype, input.shape, fill_value)


def zeros_like(input: Tensor, *, dtype: dtypes.Type | None = None) -> Tensor:
    """Zeros in the shape of `input`, and by default in its dtype."""
    return full_like(checked_tensor("zeros_like", input), 0, dtype=dtype)


def ones_like(input: Tensor, *, dtype: dtypes.Type | None = None) -> Tensor:
    """Ones in the shape of `input`, and by default in its dtype."""
    return full_like(checked_tensor("ones_like", input), 1, dtype=dtype)


def eye(n: int, m: int | None = None, dtype: dtypes.Type | None = None) -> Tensor:
    """A matrix of n rows with ones on the main diagonal; by default square and Float32."""
    return _core.cast(_core.one_hot(_core.iota(n), n if m is None else m), dtype or dtypes.float32)


def arange(
    start: Operand = 0, end: Operand | None = None, step: Operand = 1, *, dtype: dtypes.Type | None = None
) -> Tensor:
    """start, start + step, ... short of `end`, as Int64 or Float32; from zero if given only one bound."""
    given = (0, start, step) if end is None else (start, end, step)
    is_whole = all(
        isinstance(n, Integral) or (isinstance(n, Tensor) and not n.is_floating_point()) for n in given
    )
    first, last, stride = (as_int(n) if is_whole else float(n) for n in given)  # type: ignore[arg-type]
    if stride == 0 or not (is_whole or all(map(math.isfinite, (first, last, stride)))):
        raise ValueError(f"arange: cannot count from {first} to {last} in steps of {stride}")
    span = last - first if stride > 0 else first - last
    count: Any = (span + abs(stride) - 1) // abs(stride) if is_whole else math.ceil(span / abs(stride))
    values = _core.iota(max(count, 0), dtypes.int64 if is_whole else dtypes.float64) * stride + first
    return _core.cast(values, dtype or (dtypes.int64 if is_whole else dtypes.float32))


def range(start: Operand, end: Operand, step: Operand, maxlen: int = 1000000) -> Tensor:
    """`arange`, in the dtype of `start` if that is a tensor, and of at most `maxlen` elements."""
    values = arange(start, end, step, dtype=start.dtype if isinstance(start, Tensor) else None)
    if values.size > maxlen:
        raise ValueError(f"range: there are {values.size} elements, but maxlen is {maxlen}")
    return values


def linspace(start: Operand, end: Operand, steps: int) -> Tensor:
    """`steps` evenly spaced values, the first `start` and the last `end`."""
    steps = _arguments.integer(
        "linspace", "steps", int(steps) if isinstance(steps, Tensor) else steps, at_least=1
    )
    share = _core.iota(steps, dtypes.float64) / max(steps - 1, 1)
    dtype = start.dtype if isinstance(start, Tensor) and start.is_floating_point() else dtypes.float32
    return _core.cast(_core.where(share == 1, end * share, start * (1 - share) + end * share), dtype)


def one_hot(
    indices: Tensor, depth: int, on_value: Operand = 1, off_value: Operand = 0, axis: int = -1
) -> Tensor:
    """A new axis of size `depth` that holds `on_value` at each index and `off_value` elsewhere."""
    hits = _core.one_hot(indices, int(depth))
    return _core.where(hits if axis == -1 else _core.moveaxis(hits, -1, axis), on_value, off_value)


def scalar_to_tensor(input_x: float, dtype: dtypes.Type = dtypes.float32) -> Tensor:
    """A number as a tensor of rank 0."""
    return fill(dtype, (), input_x)


def tuple_to_array(input_x: tuple[Any, ...]) -> Tensor:
    """A tuple of numbers as a vector: Int32 if all are ints, else Float32."""
    _arguments.of_type("tuple_to_array", "input_x", input_x, tuple)
    return Tensor(input_x, dtypes.int32 if all(isinstance(item, int) for item in input_x) else dtypes.float32)


Eye = class_of("Eye", eye)
Fill = class_of("Fill", fill)
LinSpace = class_of("LinSpace", linspace)
Ones = class_of("Ones", ones)
OnesLike = class_of("OnesLike", ones_like)
ScalarToTensor = class_of("ScalarToTensor", scalar_to_tensor)
TupleToArray = class_of("TupleToArray", tuple_to_array)
Zeros = class_of("Zeros", zeros)
ZerosLike = class_of("ZerosLike", zeros_like)


class OneHot(Primitive):
    """`one_hot` with the new axis in a fixed place."""

    def __init__(self, axis: int = -1) -> None:
        super().__init__("OneHot", axis=axis)

    def __call__(self, indices: Tensor, depth: int, on_value: Operand, off_value: Operand) -> Tensor:
        return one_hot(indices, depth, on_value, off_value, self.axis)
