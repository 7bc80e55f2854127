"""Uniform and normal tensors. Each call draws anew; `seed`, or `set_seed`, makes runs repeat."""

from __future__ import annotations

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._seed import next_key
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, Operand, as_ints, as_tensor, checked_tensor
from ascus.ops._draws import (
    SeededPrimitive,
    Shape,
    integers,
    joint_shape,
    listed_shape,
    sizes,
    uniform_between,
)
from ascus.ops._guards import floating_dtype, verified
from ascus.ops._limits import whole_range

__all__ = [
    "StandardNormal", "Uniform", "UniformInt", "UniformReal", "normal", "rand", "rand_like", "randint",
    "randint_like", "randn", "randn_like", "standard_normal", "uniform",
]  # fmt: skip


def _floating(op: str, dtype: dtypes.Type | None) -> dtypes.Type:
    return dtypes.float32 if dtype is None else _arguments.one_of(op, "dtype", dtype, *dtypes.float_type)


def rand(*size: Ints, dtype: dtypes.Type | None = None, seed: int | None = None) -> Tensor:
    """Uniform in [0, 1)."""
    return _core.random_uniform(next_key("rand", seed), sizes(size), _floating("rand", dtype))


def randn(*size: Ints, dtype: dtypes.Type | None = None, seed: int | None = None) -> Tensor:
    """Normal, with mean 0 and variance 1."""
    return _core.random_normal(next_key("randn", seed), sizes(size), _floating("randn", dtype))


def rand_like(input: Tensor, seed: int | None = None, *, dtype: dtypes.Type | None = None) -> Tensor:
    """`rand` in the shape of `input`, and by default in its dtype."""
    return rand(checked_tensor("rand_like", input).shape, dtype=dtype or input.dtype, seed=seed)


def randn_like(input: Tensor, seed: int | None = None, *, dtype: dtypes.Type | None = None) -> Tensor:
    """`randn` in the shape of `input`; by default Float32."""
    return randn(checked_tensor("randn_like", input).shape, dtype=dtype, seed=seed)


def standard_normal(shape: Ints, seed: int | None = None) -> Tensor:
    """`randn`, for a shape that is a tuple or a vector."""
    return randn(listed_shape("standard_normal", shape), seed=seed)


def normal(shape: Ints, mean: Operand, stddev: Operand, seed: int | None = None) -> Tensor:
    """Normal, with the given mean and standard deviation, which broadcast with `shape`."""
    return randn(joint_shape(shape, mean, stddev), seed=seed) * stddev + mean


def _integers_between(
    op: str, key: Tensor, shape: Shape, low: Operand, high: Operand, dtype: dtypes.Type
) -> Tensor:
    low, high = as_tensor(low, dtypes.int64), as_tensor(high, dtypes.int64)
    (least, most), last = whole_range(op, dtype), high - 1
    low = _core.checked(low, (low < high).all(), f"{op}: minval must be below maxval")
    fits = (low >= least) & (last <= min(most, 2**63 - 1))
    low = verified(low, fits, f"{op}: the range from minval to maxval does not fit in {dtype}")
    return _core.cast(_core.random_integers(key, shape, low, last), dtype)


def uniform(
    shape: Ints,
    minval: Operand,
    maxval: Operand,
    seed: int | None = None,
    dtype: dtypes.Type = dtypes.float32,
) -> Tensor:
    """Uniform in [minval, maxval), which broadcast with `shape`, for a floating or an integer dtype."""
    key, shape = next_key("uniform", seed), joint_shape(shape, minval, maxval)
    if dtype in dtypes.float_type:
        return uniform_between(key, shape, minval, maxval, dtype)
    if dtype not in dtypes.int_type + dtypes.uint_type:
        raise TypeError(f"uniform: dtype must be a floating or an integer one, but got {dtype!r}")
    return _integers_between("uniform", key, shape, minval, maxval, dtype)


def randint(
    low: int, high: int, size: Ints, seed: int | None = None, *, dtype: dtypes.Type | None = None
) -> Tensor:
    """Integers from `low` up to, but not including, `high`; by default Int64."""
    op = "randint"
    dtype = _arguments.one_of(op, "dtype", dtype or dtypes.int64, *dtypes.int_type, *dtypes.uint_type)
    low, high = _arguments.integer(op, "low", low), _arguments.integer(op, "high", high)
    return integers(op, next_key(op, seed), as_ints(size), low, high, dtype)


def randint_like(
    input: Tensor, low: int, high: int, seed: int | None = None, *, dtype: dtypes.Type | None = None
) -> Tensor:
    """`randint` in the shape of `input`, and by default in its dtype."""
    return randint(low, high, checked_tensor("randint_like", input).shape, seed, dtype=dtype or input.dtype)


class UniformReal(SeededPrimitive):
    """Float32, uniform in [0, 1)."""

    def __call__(self, shape: Ints) -> Tensor:
        return _core.random_uniform(self._key(), listed_shape(self.name, shape), dtypes.float32)


class Uniform(SeededPrimitive):
    """Uniform in [minval, maxval), with the shape and the floating dtype of `x`. No bound is negative."""

    def __init__(self, minval: float = 0.0, maxval: float = 1.0, seed: int = 0, offset: int = 0) -> None:
        low = _arguments.number("Uniform", "minval", minval, "[0, inf)")
        if low > _arguments.number("Uniform", "maxval", maxval):
            raise ValueError(f"Uniform: minval must not be above maxval, but got {minval} and {maxval}")
        self._start({"seed": seed, "offset": offset}, minval=low, maxval=float(maxval))

    def __call__(self, x: Tensor) -> Tensor:
        dtype = floating_dtype(self.name, "x", checked_tensor(self.name, x).dtype)
        return uniform_between(self._key(), x.shape, self.minval, self.maxval, dtype)


class StandardNormal(SeededPrimitive):
    """Float32, normal with mean 0 and variance 1."""

    def __call__(self, shape: Ints) -> Tensor:
        return _core.random_normal(self._key(), listed_shape(self.name, shape), dtypes.float32)


class UniformInt(SeededPrimitive):
    """Int32, uniform in [minval, maxval)."""

    def __call__(self, shape: Ints, minval: Tensor, maxval: Tensor) -> Tensor:
        for bound in (minval, maxval):
            if checked_tensor(self.name, bound).dtype not in dtypes.int_type:
                raise TypeError(f"UniformInt: the bounds must be integers, but one is {bound.dtype}")
        shape = joint_shape(listed_shape(self.name, shape), minval, maxval)
        return _integers_between(self.name, self._key(), shape, minval, maxval, dtypes.int32)
