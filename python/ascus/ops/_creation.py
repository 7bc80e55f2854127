"""Functions that make tensors from numbers and shapes."""

from __future__ import annotations

import math
from numbers import Integral, Real
from typing import Any

from ascus import _arguments, _core, _devices
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, Operand, as_int, as_ints, as_tensor, checked_tensor
from ascus.ops._guards import floating_dtype, index_dtype, integers, of_rank, same_dtype, verified
from ascus.ops._limits import spacing_at_one
from ascus.ops._primitive import Primitive, class_of
from ascus.ops._runs import bounds_of, spread

__all__ = [
    "Eps", "Eye", "Fill", "FillV2", "Fills", "LinSpace", "LogSpace", "MoveTo", "OneHot", "Ones", "OnesLike",
    "RaggedRange", "Range", "ScalarToArray", "ScalarToTensor", "TupleToArray", "TypeAs", "Zeros", "ZerosLike",
    "arange", "eps", "eye", "fill", "fills", "full", "full_like", "linspace", "logspace", "move_to",
    "one_hot", "ones", "ones_like", "range", "scalar_to_array", "scalar_to_tensor", "sequence_mask",
    "tuple_to_array", "type_as", "zero_", "zeros", "zeros_like",
]  # fmt: skip


def fill(type: dtypes.Type, shape: Ints, value: Operand) -> Tensor:
    """A tensor that holds `value` everywhere."""
    dtypes._checked("fill", type)
    if not isinstance(value, Tensor):
        return _core.full(as_ints(shape), type, value)
    value = _core.cast(_core.reshape(value, ()) if value.size == 1 else value, type)
    return _core.copy(_core.broadcast_to(value, as_ints(shape)))


def _fill_v2(shape: Ints, value: Tensor) -> Tensor:
    """A tensor that holds the scalar tensor `value` everywhere."""
    _arguments.of_type("FillV2", "shape", shape, tuple, list, Tensor)
    return fill(of_rank("FillV2", "value", value, 0).dtype, shape, value)


def full(size: Ints, fill_value: Operand, *, dtype: dtypes.Type | None = None) -> Tensor:
    """A tensor that holds `fill_value` everywhere; by default Int64, even for a float."""
    return fill(dtype or dtypes.int64, size, fill_value)


def zeros(size: Ints, dtype: dtypes.Type | None = None) -> Tensor:
    """Zeros, by default Float32."""
    return fill(dtype or dtypes.float32, size, 0)


def ones(shape: Ints, dtype: dtypes.Type | None = None) -> Tensor:
    """Ones, by default Float32."""
    return fill(dtype or dtypes.float32, shape, 1)


def _dtype_like(x: Tensor, dtype: dtypes.Type | None) -> dtypes.Type:
    return x.dtype if dtype is None else dtypes._checked("fill", dtype)


def full_like(input: Tensor, fill_value: Operand, *, dtype: dtypes.Type | None = None) -> Tensor:
    """`fill_value` in the shape of `input`, and by default in its dtype."""
    shape = checked_tensor("full_like", input).shape
    return fill(dtype or input.dtype, shape, fill_value)


def fills(x: Tensor, value: Operand) -> Tensor:
    """An older name for `full_like`."""
    return full_like(x, value)


def zeros_like(input: Tensor, *, dtype: dtypes.Type | None = None) -> Tensor:
    """Zeros in the shape of `input`, and by default in its dtype."""
    return _core.full(checked_tensor("zeros_like", input).shape, _dtype_like(input, dtype), 0)


def ones_like(input: Tensor, *, dtype: dtypes.Type | None = None) -> Tensor:
    """Ones in the shape of `input`, and by default in its dtype."""
    return _core.full(checked_tensor("ones_like", input).shape, _dtype_like(input, dtype), 1)


def zero_(input: Tensor) -> Tensor:
    """Overwrites the elements with zeros."""
    checked_tensor("zero_", input)._write(_core.zeros_like(input))
    return input


def eps(x: Tensor) -> Tensor:
    """The gap between 1 and the next number of the floating dtype of `x`, in its shape."""
    return full_like(x, spacing_at_one(floating_dtype("eps", "x", checked_tensor("eps", x).dtype)))


def eye(n: int, m: int | None = None, dtype: dtypes.Type | None = None) -> Tensor:
    """A matrix of n rows with ones on the main diagonal; by default square and Float32."""
    m, dtype = n if m is None else m, dtypes._checked("eye", dtype or dtypes.float32)
    if type(n) is not int or type(m) is not int:
        # Which of two symbolic sizes is the smaller must not be asked.
        return _core.cast(_core.expand_dims(_core.iota(n), 1) == _core.iota(m), dtype)
    return _core.eye(n, m, dtype)


def _is_whole(op: str, number: Operand) -> bool:
    if isinstance(_arguments.of_type(op, "each bound and the step", number, Real, bool, Tensor), Tensor):
        return not number.is_floating_point()  # type: ignore[union-attr]
    return isinstance(number, Integral)


def progression(op: str, given: tuple[Operand, ...], dtype: dtypes.Type | None, is_strict: bool) -> Tensor:
    """`arange(*given)`. If `is_strict`, a step that leads away from the end is an error."""
    numbers: Any = given
    if not (is_whole := type(given[0]) is type(given[1]) is type(given[2]) is int):
        is_whole = all([_is_whole(op, number) for number in given])  # noqa: C419 (each one is checked)
        numbers = map(as_int if is_whole else float, numbers)
    first, last, stride = numbers
    span = last - first if stride > 0 else first - last
    if stride == 0 or (is_strict and span < 0) or not (is_whole or math.isfinite(span / stride * stride)):
        raise ValueError(f"{op}: cannot count from {first} to {last} in steps of {stride}")
    count: Any = (span + abs(stride) - 1) // abs(stride) if is_whole else math.ceil(span / abs(stride))
    values = _core.iota(as_int(max(count, 0)), dtypes.int64 if is_whole else dtypes.float64)
    if type(first) is not int or (first, stride) != (0, 1):
        values = values * stride + first
    return _core.cast(values, dtypes._checked(op, dtype or (dtypes.int64 if is_whole else dtypes.float32)))


def arange(
    start: Operand = 0, end: Operand | None = None, step: Operand = 1, *, dtype: dtypes.Type | None = None
) -> Tensor:
    """start, start + step, ... short of `end`, as Int64 or Float32; from zero if given only one bound."""
    return progression("arange", (0, start, step) if end is None else (start, end, step), dtype, False)


def range(start: Operand, end: Operand, step: Operand, maxlen: int = 1000000) -> Tensor:
    """`arange` of at most `maxlen` elements, whose step must lead towards the end."""
    values = progression("range", (start, end, step), None, True)
    if values.size > _arguments.integer("range", "maxlen", maxlen, at_least=1):
        raise RuntimeError(f"range: there are {values.size} elements, but maxlen is {maxlen}")
    return values


def evenly_spaced(op: str, start: Operand, end: Operand, steps: int | Tensor, fewest: int) -> Tensor:
    """`linspace` in Float64."""
    steps = _arguments.integer(op, "steps", as_int(steps), at_least=fewest)
    first, last = (of_rank(op, "each end", as_tensor(x, dtypes.float64), 0) for x in (start, end))
    ends = _core.stack([first, last], 0)
    if steps < 3:
        return ends[:steps]
    # Dividing last keeps whole numbers exact. Scaling by a power of two keeps the widest span finite.
    scale = 2.0 ** (steps.bit_length() + 1)
    low, high = ends / scale
    inner = (_core.iota(steps - 1, dtypes.float64)[1:] * (high - low) / (steps - 1) + low) * scale
    return _core.concatenate([ends[:1], inner, ends[1:]], 0)


def linspace(start: Operand, end: Operand, steps: int | Tensor) -> Tensor:
    """`steps` evenly spaced values, the first `start` and the last `end`."""
    dtype = start.dtype if isinstance(start, Tensor) and start.is_floating_point() else dtypes.float32
    return _core.cast(evenly_spaced("linspace", start, end, steps, 1), dtype)


def logspace(
    start: Operand, end: Operand, steps: int, base: int = 10, *, dtype: dtypes.Type = dtypes.float32
) -> Tensor:
    """`base` to each of `steps` evenly spaced powers, the first `start` and the last `end`."""
    radix = _arguments.number("logspace", "base", base, "[0, inf)")
    powers = _core.power(radix, evenly_spaced("logspace", start, end, steps, 0))
    return _core.cast(powers, floating_dtype("logspace", "dtype", dtype))


def one_hot(
    indices: Tensor, depth: int | Tensor, on_value: Operand = 1, off_value: Operand = 0, axis: int = -1
) -> Tensor:
    """A new axis of size `depth` that holds `on_value` at each index and `off_value` elsewhere."""
    if not -1 <= _arguments.integer("one_hot", "axis", axis) <= checked_tensor("one_hot", indices).ndim:
        raise ValueError(f"one_hot: axis must be from -1 to {indices.ndim}, but got {axis}")
    if (depth := as_int(depth)) < 0:
        raise ValueError(f"one_hot: depth cannot be negative, but got {depth}")
    hits = _core.one_hot(indices, depth)
    return _core.where(hits if axis == -1 else _core.moveaxis(hits, -1, axis), on_value, off_value)


def sequence_mask(lengths: Tensor, maxlen: int | None = None) -> Tensor:
    """A new last axis of Bools, true at its first `lengths` places. By default it fits the longest."""
    limits = _core.expand_dims(integers("sequence_mask", "lengths", lengths), -1)
    if maxlen is None:
        maxlen = as_int(_core.amax(_core.pad(limits.reshape(limits.size), (1,), (0,)), (0,)))
    return _core.iota(as_int(maxlen)) < limits


def scalar_to_tensor(input_x: float, dtype: dtypes.Type = dtypes.float32) -> Tensor:
    """A number as a tensor of rank 0."""
    return fill(dtype, (), input_x)


def scalar_to_array(input_x: float) -> Tensor:
    """A number as a tensor of rank 0: Int32 for an int, else Float32."""
    return tuple_to_array((input_x,))[0]


def tuple_to_array(input_x: tuple[Any, ...]) -> Tensor:
    """A tuple of numbers as a vector: Int32 if all are ints, else Float32."""
    _arguments.of_type("tuple_to_array", "input_x", input_x, tuple)
    return Tensor(input_x, dtypes.int32 if all(isinstance(item, int) for item in input_x) else dtypes.float32)


def type_as(input: Tensor, other: Tensor) -> Tensor:
    """The elements in the dtype of `other`."""
    return _core.cast(input, checked_tensor("type_as", other).dtype)


def move_to(input: Tensor | tuple[int, ...] | list[int], to: str = "CPU", blocking: bool = True) -> Tensor:
    """A copy on the device `to`, which must be the CPU or the one that computes.

    Without `blocking`, a copy to the GPU may still be on its way. One that is being traced or differentiated
    stays where ops put their results.
    """
    _arguments.one_of("move_to", "to", to, *_devices.TARGETS)
    _arguments.flag("move_to", "blocking", blocking)
    x = Tensor(_arguments.of_type("move_to", "input", input, Tensor, tuple, list))
    gpu = _devices.active_gpu()
    if to == "CPU" and gpu and not _core.is_followed(x):
        return _core.copy_to_host(x)
    if to != "CPU" and not gpu and _devices.choose(to).driver:
        raise RuntimeError("move_to: the GPU is not in use. Choose it first, with set_device('GPU').")
    moved = _core.copy(x)
    if gpu and blocking:
        gpu.synchronize()
    return moved


Eps = class_of("Eps", eps)
Eye = class_of("Eye", eye)
Fill = class_of("Fill", fill)
FillV2 = class_of("FillV2", _fill_v2)
Fills = class_of("Fills", fills)
LinSpace = class_of("LinSpace", linspace)
MoveTo = class_of("MoveTo", move_to)
Ones = class_of("Ones", ones)
OnesLike = class_of("OnesLike", ones_like)
ScalarToArray = class_of("ScalarToArray", scalar_to_array)
ScalarToTensor = class_of("ScalarToTensor", scalar_to_tensor)
TupleToArray = class_of("TupleToArray", tuple_to_array)
TypeAs = class_of("TypeAs", type_as)
Zeros = class_of("Zeros", zeros)
ZerosLike = class_of("ZerosLike", zeros_like)


class OneHot(Primitive):
    """`one_hot` with the new axis in a fixed place."""

    def __init__(self, axis: int = -1) -> None:
        super().__init__("OneHot", axis=_arguments.integer("OneHot", "axis", axis, at_least=-1))

    def __call__(self, indices: Tensor, depth: int | Tensor, on_value: Tensor, off_value: Tensor) -> Tensor:
        same_dtype("OneHot", on_value=on_value, off_value=off_value)
        return one_hot(indices, depth, on_value, off_value, self.axis)


class Range(Primitive):
    """`range` with a fixed limit on its length."""

    def __init__(self, maxlen: int = 1000000) -> None:
        name = type(self).__name__
        super().__init__(name, maxlen=_arguments.integer(name, "maxlen", maxlen, at_least=1))

    def __call__(self, start: Operand, end: Operand, step: Operand) -> Tensor:
        return range(start, end, step, self.maxlen)


class LogSpace(Primitive):
    """`logspace` between two scalar tensors."""

    def __init__(self, steps: int = 10, base: int = 10, dtype: dtypes.Type = dtypes.float32) -> None:
        super().__init__(
            "LogSpace",
            steps=_arguments.integer("LogSpace", "steps", steps, at_least=0),
            base=_arguments.integer("LogSpace", "base", base, at_least=0),
            dtype=floating_dtype("LogSpace", "dtype", dtype),
        )

    def __call__(self, start: Tensor, end: Tensor) -> Tensor:
        start, end = checked_tensor("LogSpace", start), checked_tensor("LogSpace", end)
        return logspace(start, end, self.steps, self.base, dtype=self.dtype)


class RaggedRange(Primitive):
    """An `arange` for each element of three vectors: the bounds of each, and then all of them end to end."""

    def __init__(self, Tsplits: dtypes.Type) -> None:
        super().__init__("RaggedRange", Tsplits=index_dtype("RaggedRange", "Tsplits", Tsplits))

    def __call__(self, starts: Tensor, limits: Tensor, deltas: Tensor) -> tuple[Tensor, Tensor]:
        op = "RaggedRange"
        same_dtype(op, starts=starts, limits=limits, deltas=deltas)
        if not of_rank(op, "starts", starts, 0, 1).shape == limits.shape == deltas.shape:
            raise ValueError(f"{op}: the shapes {starts.shape}, {limits.shape} and {deltas.shape} differ")
        wide = dtypes.float64 if starts.is_floating_point() else dtypes.int64
        first, last, step = (_core.cast(x, wide).reshape(x.size) for x in (starts, limits, deltas))
        step = verified(step, step != 0, f"{op}: a step cannot be zero")
        # Floats count in their own precision, in which 0.3 is three steps of 0.1.
        counts = (
            _core.ceil((limits - starts) / deltas)
            if starts.is_floating_point()
            else -((first - last) // step)
        )
        counts = verified(counts, _core.isfinite(counts), f"{op}: a range has no end")
        lengths = _core.cast(_core.maximum(counts, 0), dtypes.int64).reshape(counts.size)
        owners, places = spread(lengths)
        values = _core.gather(first, owners, 0) + places * _core.gather(step, owners, 0)
        return _core.cast(bounds_of(lengths), self.Tsplits), _core.cast(values, starts.dtype)
