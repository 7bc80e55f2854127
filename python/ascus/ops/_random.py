"""Random tensors. Each call draws anew; `seed`, or `set_seed`, makes the draws repeat from run to run."""

from __future__ import annotations

from typing import Any

import numpy as np

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._seed import next_key
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, Operand, as_ints, checked_tensor
from ascus.ops._primitive import Primitive

__all__ = [
    "Dropout", "StandardNormal", "UniformReal", "dropout", "normal", "rand", "rand_like", "randint", "randn",
    "randn_like", "standard_normal", "uniform",
]  # fmt: skip


def _shape(size: tuple[Any, ...]) -> tuple[int, ...]:
    return as_ints(size[0] if len(size) == 1 else size)


def rand(*size: Ints, dtype: dtypes.Type | None = None, seed: int | None = None) -> Tensor:
    """Uniform in [0, 1)."""
    return _core.random_uniform(next_key("uniform", seed), _shape(size), dtype or dtypes.float32)


def randn(*size: Ints, dtype: dtypes.Type | None = None, seed: int | None = None) -> Tensor:
    """Normal, with mean 0 and variance 1."""
    return _core.random_normal(next_key("normal", seed), _shape(size), dtype or dtypes.float32)


def rand_like(input: Tensor, seed: int | None = None, *, dtype: dtypes.Type | None = None) -> Tensor:
    """`rand` in the shape of `input`, and by default in its dtype."""
    return rand(checked_tensor("rand_like", input).shape, dtype=dtype or input.dtype, seed=seed)


def randn_like(input: Tensor, seed: int | None = None, *, dtype: dtypes.Type | None = None) -> Tensor:
    """`randn` in the shape of `input`; by default Float32."""
    return randn(checked_tensor("randn_like", input).shape, dtype=dtype, seed=seed)


def standard_normal(shape: Ints, seed: int | None = None) -> Tensor:
    """Another name for `randn`."""
    return randn(shape, seed=seed)


def _draw_shape(shape: Ints, *parameters: Operand) -> tuple[int, ...]:
    """`shape` broadcast against a distribution's parameters, so that every element has a draw of its own."""
    return np.broadcast_shapes(as_ints(shape), *(p.shape for p in parameters if isinstance(p, Tensor)))


def normal(shape: Ints, mean: Operand, stddev: Operand, seed: int | None = None) -> Tensor:
    """Normal, with the given mean and standard deviation."""
    return randn(_draw_shape(shape, mean, stddev), seed=seed) * stddev + mean


def uniform(
    shape: Ints,
    minval: Operand,
    maxval: Operand,
    seed: int | None = None,
    dtype: dtypes.Type = dtypes.float32,
) -> Tensor:
    """Uniform in [minval, maxval), for a floating or an integer dtype."""
    shape = _draw_shape(shape, minval, maxval)
    if dtype in dtypes.float_type:
        return _core.cast(rand(shape, dtype=dtype, seed=seed) * (maxval - minval) + minval, dtype)
    offsets = _core.floor(rand(shape, dtype=dtypes.float64, seed=seed) * (maxval - minval))
    return _core.cast(offsets.long() + minval, dtype)


def randint(
    low: int, high: int, size: Ints, seed: int | None = None, *, dtype: dtypes.Type | None = None
) -> Tensor:
    """Integers from `low` up to, but not including, `high`; by default Int64."""
    span = _arguments.integer("randint", "high", high) - _arguments.integer("randint", "low", low)
    if not 0 < span <= 2**53:
        raise ValueError(f"randint: high must be above low, by at most 2**53, but got {low} and {high}")
    dtype = _arguments.one_of("randint", "dtype", dtype or dtypes.int64, *dtypes.int_type, *dtypes.uint_type)
    return uniform(size, int(low), int(high), seed, dtype)


def _dropped(op: str, x: Tensor, p: float, seed: int | None) -> tuple[Tensor, Tensor]:
    if not checked_tensor(op, x).is_floating_point():
        raise TypeError(f"{op}: expected a floating tensor, but got {x.dtype}")
    kept = _core.random_uniform(next_key("dropout", seed), x.shape, dtypes.float32) >= p
    return _core.where(kept, x * (1 / (1 - p) if p < 1 else 0), 0), kept


def dropout(input: Tensor, p: float = 0.5, training: bool = True, seed: int | None = None) -> Tensor:
    """In training, zeroes each element with probability `p` and scales the rest to keep the mean."""
    p = _arguments.number("dropout", "p", p, "[0, 1]")
    return _dropped("dropout", input, p, seed)[0] if training and p > 0 else input


def _joint_seed(op: str, first: int, second: int) -> int | None:
    """The operator classes take two seeds, and zero for none."""
    first, second = (_arguments.integer(op, "seed", seed, at_least=0) for seed in (first, second))
    return first << 64 | second or None


class UniformReal(Primitive):
    """`rand` with fixed seeds."""

    def __init__(self, seed: int = 0, seed2: int = 0) -> None:
        super().__init__("UniformReal", seed=seed, seed2=seed2)

    def __call__(self, shape: Ints) -> Tensor:
        return rand(shape, seed=_joint_seed(self.name, self.seed, self.seed2))


class StandardNormal(Primitive):
    """`randn` with fixed seeds."""

    def __init__(self, seed: int = 0, seed2: int = 0) -> None:
        super().__init__("StandardNormal", seed=seed, seed2=seed2)

    def __call__(self, shape: Ints) -> Tensor:
        return randn(shape, seed=_joint_seed(self.name, self.seed, self.seed2))


class Dropout(Primitive):
    """`dropout` that keeps elements with probability `keep_prob`. Also gives the mask, as ones and zeros."""

    def __init__(self, keep_prob: float = 0.5, Seed0: int = 0, Seed1: int = 0) -> None:
        keep_prob = _arguments.number("Dropout", "keep_prob", keep_prob, "(0, 1]")
        super().__init__("Dropout", keep_prob=keep_prob, Seed0=Seed0, Seed1=Seed1)

    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]:
        result, kept = _dropped(
            self.name, x, 1 - self.keep_prob, _joint_seed(self.name, self.Seed0, self.Seed1)
        )
        return result, _core.cast(kept, x.dtype)
