"""The mathematics of random ops, as functions of a key; and where the operator classes get their keys."""

from __future__ import annotations

from typing import Any

import numpy as np

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._compile._state import is_tracing
from ascus._seed import next_key
from ascus._streams import Stream, key_for
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, Operand, as_int, as_ints, checked_tensor
from ascus.ops._guards import verified
from ascus.ops._limits import as_int64, whole_range
from ascus.ops._pointwise import floating
from ascus.ops._primitive import Primitive

Shape = tuple[int, ...]


class SeededPrimitive(Primitive):
    """A random operator. Given seeds, each instance has a stream of its own; otherwise `set_seed` rules."""

    _stream: Stream | None = None

    def __init__(self, seed: int = 0, seed2: int = 0) -> None:
        self._start({"seed": seed, "seed2": seed2})

    def _start(self, seeds: dict[str, int], **settings: Any) -> None:
        name = next(kind.__name__ for kind in type(self).__mro__ if kind.__module__.startswith("ascus."))
        seeds = {key: _arguments.integer(name, key, seed, at_least=0) for key, seed in seeds.items()}
        super().__init__(name, **settings, **seeds)
        if any(seeds.values()):
            self._seed_with(*seeds.values())

    def _seed_with(self, *seeds: int) -> None:
        # One that is made in a compiled function starts anew at each call, as it would eagerly.
        self._stream = Stream(key_for(self.name, *seeds), lasts=not is_tracing())

    def _key(self) -> Tensor:
        return next_key(self.name) if self._stream is None else self._stream.take()


def sizes(size: tuple[Any, ...]) -> Shape:
    """A shape that was given as one argument, or as several."""
    return as_ints(size[0] if len(size) == 1 else size)


def listed_shape(op: str, shape: Ints, *types: type) -> Shape:
    """A shape that must be of one of `types`: by default a tuple, or a vector of integers."""
    _arguments.of_type(op, "shape", shape, *(types or (tuple, Tensor)))
    if isinstance(shape, Tensor):
        if shape.dtype not in dtypes.int_type:
            raise TypeError(f"{op}: shape must hold integers, but is {shape.dtype}")
        if shape.ndim != 1:
            raise ValueError(f"{op}: shape must be a vector, but has {shape.ndim} axes")
    return as_ints(shape)


def joint_shape(shape: Ints, *parameters: Operand) -> Shape:
    """`shape` broadcast against a distribution's parameters, so that every element has a draw of its own."""
    others = [p.shape for p in parameters if isinstance(p, Tensor) and p.ndim]
    return np.broadcast_shapes(as_ints(shape), *others) if others else as_ints(shape)


def working_dtype(dtype: dtypes.Type) -> dtypes.Type:
    """The dtype in which to draw what ends up in `dtype`."""
    return dtypes.float32 if dtype in (dtypes.float32, dtypes.float16, dtypes.bfloat16) else dtypes.float64


def uniform_between(key: Tensor, shape: Shape, low: Operand, high: Operand, dtype: dtypes.Type) -> Tensor:
    """Uniform in [low, high), for a floating dtype."""
    share = _core.random_uniform(key, shape, working_dtype(dtype))
    # Taken in two steps, a range wider than the largest number does not overflow.
    step = share * (high / 2 - low / 2)
    values = _core.cast(step + low + step, dtype)
    return _core.where(values == high, _core.cast(_core.zeros_like(values) + low, dtype), values)


def integers(op: str, key: Tensor, shape: Shape, low: int, high: int, dtype: dtypes.Type) -> Tensor:
    """Whole numbers in [low, high), all equally likely."""
    low, high = (int(as_int(end)) for end in (low, high))
    if low >= high:
        raise ValueError(f"{op}: the upper bound must be above the lower, but got {low} and {high}")
    least, most = whole_range(op, dtypes.int64 if dtype in dtypes.float_type else dtype)
    if low < least or high - 1 > most:
        raise ValueError(f"{op}: the range from {low} to {high} does not fit in {dtype}")
    first, last = (_core.constant((), dtypes.int64, as_int64(end)) for end in (low, high - 1))
    return _core.cast(_core.random_integers(key, shape, first, last), dtype)


def exponential(key: Tensor, shape: Shape, dtype: dtypes.Type) -> Tensor:
    """Exponential with mean 1, in Float32 or Float64. It is never zero, so its logarithm is finite."""
    draws = -_core.log1p(-_core.random_uniform(key, shape, dtype))
    return _core.maximum(draws, 2.0**-25 if dtype is dtypes.float32 else 2.0**-54)


def trials(op: str, key: Tensor, shape: Shape, p: Operand, dtype: dtypes.Type) -> Tensor:
    """Ones with the probability `p`, which broadcasts to `shape`, and otherwise zeros."""
    if isinstance(p, Tensor):
        p = verified(floating(op, p), (p >= 0) & (p <= 1), f"{op}: probabilities must be in [0, 1]")
        p, precision = _core.broadcast_to(p, shape), working_dtype(p.dtype)
    else:
        p, precision = _arguments.number(op, "p", p, "[0, 1]"), dtypes.float32
    return _core.cast(_core.random_uniform(key, shape, precision) < p, dtype)


def permutation(key: Tensor, count: int) -> Tensor:
    """The Int64 numbers below `count`, in a random order."""
    return _core.argsort(_core.random_uniform(key, (count,), dtypes.float64), 0, False, count)


def permuted_range(op: str, key: Tensor, n: int | Tensor, dtype: dtypes.Type) -> Tensor:
    """`permutation` of a positive count, in a dtype that holds every number."""
    if (count := as_int(n)) <= 0:
        raise ValueError(f"{op}: n must be positive, but got {count}")
    if count - 1 > whole_range(op, dtype)[1]:
        raise ValueError(f"{op}: {dtype} cannot hold every number below {count}")
    return _core.cast(permutation(key, count), dtype)


def first_arrivals(waits: Tensor, weights: Tensor, count: int) -> Tensor:
    """`count` distinct positions in the last axis, drawn by weight, from an exponential wait for each."""
    return _core.argsort(weights / waits, -1, True, count)


def categories(op: str, key: Tensor, weights: Tensor, count: int, replacement: bool) -> Tensor:
    """`count` Int64 positions for each row of `weights`. Without replacement, zero weights come last."""
    if checked_tensor(op, weights).ndim not in (1, 2) or weights.shape[-1] == 0:
        raise ValueError(
            f"{op}: needs a vector of weights, or rows of them, but the shape is {weights.shape}"
        )
    if count < 0 or (not _arguments.flag(op, "replacement", replacement) and count > weights.shape[-1]):
        raise ValueError(f"{op}: cannot draw {count} samples from {weights.shape[-1]} categories")
    if weights.is_complex():
        raise TypeError(f"{op}: the weights must be real, but are {weights.dtype}")
    weights = _core.cast(_core.stop_gradient(weights), dtypes.float64)
    weights = weights / _core.abs(_core.amax(weights, (-1,), True))
    # Infinities, and rows of zeros, have just become NaN.
    weights = verified(weights, weights >= 0, f"{op}: weights must be finite, not negative and not all zero")
    if not replacement:
        return first_arrivals(exponential(key, weights.shape, dtypes.float64), weights, count)
    totals = _core.cumsum(weights, -1, False)
    shares = _core.random_uniform(key, (*weights.shape[:-1], count), dtypes.float64)
    return _core.searchsorted(totals, shares * totals[..., -1:], True)
