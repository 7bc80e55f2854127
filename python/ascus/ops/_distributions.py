"""Draws from named distributions besides the uniform and the normal."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._seed import next_key
from ascus._streams import Stream, unpredictable_key
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, Operand, checked_tensor
from ascus.ops._draws import (
    SeededPrimitive,
    Shape,
    integers,
    joint_shape,
    listed_shape,
    trials,
    working_dtype,
)
from ascus.ops._guards import verified
from ascus.ops._limits import whole_range
from ascus.ops._pointwise import floating
from ascus.ops._primitive import Primitive

__all__ = [
    "Bernoulli", "Cauchy", "Gamma", "LogNormalReverse", "NonDeterministicInts",
    "ParameterizedTruncatedNormal", "Poisson", "RandomGamma", "RandomPoisson", "StandardLaplace",
    "TruncatedNormal", "bernoulli", "gamma", "laplace", "poisson", "random_gamma", "random_poisson",
    "standard_laplace",
]  # fmt: skip

_COUNT_DTYPES = (dtypes.int32, dtypes.int64, *dtypes.float_type)


def _dtype_among(op: str, name: str, dtype: dtypes.Type, choices: Sequence[dtypes.Type]) -> dtypes.Type:
    if dtype not in choices:
        raise TypeError(f"{op}: {name} must be one of {', '.join(map(str, choices))}, but got {dtype}")
    return dtype


def _filled_shape(op: str, shape: Ints, least_rank: int = 0) -> Shape:
    sizes = listed_shape(op, shape, Tensor)
    if len(sizes) < least_rank or any(size <= 0 for size in sizes):
        rank = f", and at least {least_rank} of them" if least_rank else ""
        raise ValueError(f"{op}: shape must have positive sizes{rank}, but got {sizes}")
    return sizes


def _centered_uniform(key: Tensor, shape: Shape) -> Tensor:
    """Float32 in (-1, 1), symmetric about zero."""
    return _core.random_uniform(key, shape, dtypes.float32) * 2 - (1 - 2.0**-24)


def _laplace(key: Tensor, shape: Shape) -> Tensor:
    place = _centered_uniform(key, shape)
    return _core.sign(place) * _core.log1p(-_core.abs(place))


def standard_laplace(shape: Ints, seed: int | None = None) -> Tensor:
    """Laplace's distribution, with mean 0 and scale 1."""
    return _laplace(next_key("laplace", seed), listed_shape("standard_laplace", shape))


def laplace(shape: Ints, mean: Operand, lambda_param: Operand, seed: int | None = None) -> Tensor:
    """Laplace's distribution, with a mean and a scale that broadcast with `shape`."""
    return standard_laplace(joint_shape(shape, mean, lambda_param), seed) * lambda_param + mean


class StandardLaplace(SeededPrimitive):
    """`standard_laplace` with fixed seeds."""

    def __call__(self, shape: Ints) -> Tensor:
        return _laplace(self._key(), listed_shape(self.name, shape))


def _scaled_gamma(op: str, key: Tensor, shape: Ints, alpha: Tensor, beta: Tensor) -> Tensor:
    draws = _core.random_gamma(key, joint_shape(shape, floating(op, alpha), floating(op, beta)), alpha)
    return _core.cast(draws * _core.where(beta > 0, beta, math.nan), dtypes.float32)


def _gamma_for_each(op: str, key: Tensor, shape: Tensor, alpha: Tensor) -> Tensor:
    sizes = (*listed_shape(op, shape, Tensor), *floating(op, alpha).shape)
    return _core.cast(_core.random_gamma(key, sizes, alpha), alpha.dtype)


def gamma(shape: Ints, alpha: Tensor, beta: Tensor, seed: int | None = None) -> Tensor:
    """The gamma distribution, with mean `alpha * beta`. Both must be positive, and broadcast with `shape`."""
    return _scaled_gamma("gamma", next_key("gamma", seed), shape, alpha, beta)


def random_gamma(shape: Tensor, alpha: Tensor, seed: int | None = None) -> Tensor:
    """Gamma draws of scale 1 for each element of `alpha`, whose axes follow those of `shape`."""
    return _gamma_for_each("random_gamma", next_key("gamma", seed), shape, alpha)


class Gamma(SeededPrimitive):
    """`gamma` with fixed seeds."""

    def __call__(self, shape: Ints, alpha: Tensor, beta: Tensor) -> Tensor:
        return _scaled_gamma(self.name, self._key(), listed_shape(self.name, shape), alpha, beta)


class RandomGamma(SeededPrimitive):
    """`random_gamma` with fixed seeds."""

    def __call__(self, shape: Tensor, alpha: Tensor) -> Tensor:
        return _gamma_for_each(self.name, self._key(), shape, alpha)


def _counts(op: str, key: Tensor, shape: Shape, rate: Tensor, dtype: dtypes.Type) -> Tensor:
    _dtype_among(op, "the rate's dtype", checked_tensor(op, rate).dtype, _COUNT_DTYPES)
    is_floating = _dtype_among(op, "dtype", dtype, _COUNT_DTYPES) in dtypes.float_type
    # Half the range leaves room for any count.
    most = math.inf if is_floating else whole_range(op, dtype)[1] / 2
    rate = _core.cast(rate, dtypes.float64)
    rate = verified(
        rate, (rate >= 0) & (rate <= most), f"{op}: a rate must be from 0 to {most:g} for {dtype}"
    )
    return _core.cast(_core.random_poisson(key, shape, rate), dtype)


def _counts_for_each(op: str, key: Tensor, shape: Tensor, rate: Tensor, dtype: dtypes.Type) -> Tensor:
    return _counts(op, key, (*listed_shape(op, shape, Tensor), *checked_tensor(op, rate).shape), rate, dtype)


def poisson(shape: Ints, mean: Tensor, seed: int | None = None) -> Tensor:
    """Int32 counts of Poisson's distribution, with a mean that broadcasts with `shape`."""
    shape = joint_shape(listed_shape("poisson", shape), mean)
    return _counts("poisson", next_key("poisson", seed), shape, mean, dtypes.int32)


def random_poisson(
    shape: Tensor, rate: Tensor, seed: int | None = None, dtype: dtypes.Type = dtypes.float32
) -> Tensor:
    """Poisson counts for each element of `rate`, whose axes follow those of `shape`."""
    return _counts_for_each("random_poisson", next_key("poisson", seed), shape, rate, dtype)


class Poisson(SeededPrimitive):
    """`poisson` with fixed seeds."""

    def __call__(self, shape: Ints, mean: Tensor) -> Tensor:
        shape = joint_shape(listed_shape(self.name, shape), mean)
        return _counts(self.name, self._key(), shape, mean, dtypes.int32)


class RandomPoisson(SeededPrimitive):
    """`random_poisson` with fixed seeds."""

    def __init__(self, seed: int = 0, seed2: int = 0, dtype: dtypes.Type = dtypes.int64) -> None:
        dtype = _dtype_among("RandomPoisson", "dtype", dtype, _COUNT_DTYPES)
        self._start({"seed": seed, "seed2": seed2}, dtype=dtype)

    def __call__(self, shape: Tensor, rate: Tensor) -> Tensor:
        return _counts_for_each(self.name, self._key(), shape, rate, self.dtype)


class Bernoulli(SeededPrimitive):
    """Ones with the probability `p`, else zeros, in the shape and dtype of `x`. A seed of -1 is none."""

    def __init__(self, seed: int = -1, offset: int = 0) -> None:
        seed = _arguments.integer("Bernoulli", "seed", seed, at_least=-1)
        self._start({}, seed=seed, offset=_arguments.integer("Bernoulli", "offset", offset, at_least=0))
        if seed != -1:
            self._seed_with(seed, offset)

    def __call__(self, x: Tensor, p: Operand = 0.5) -> Tensor:
        if isinstance(p, Tensor) and p.size == 1:
            p = _core.reshape(p, ())
        return trials(self.name, self._key(), checked_tensor(self.name, x).shape, p, x.dtype)


def bernoulli(input: Tensor, p: Operand = 0.5, seed: int | None = None) -> Tensor:
    """Ones with the probability `p`, else zeros, in the shape and dtype of `input`. A seed fixes them."""
    return Bernoulli(-1 if seed is None else seed)(input, p)


class Cauchy(Primitive):
    """Float32 draws of Cauchy's distribution, half of which lie within `sigma` of `median`."""

    def __init__(self, size: Sequence[int], median: float = 0.0, sigma: float = 1.0) -> None:
        for length in _arguments.of_type("Cauchy", "size", size, list, tuple):
            _arguments.integer("Cauchy", "each size", length, at_least=1)
        if not size:
            raise ValueError("Cauchy: size must list at least one axis")
        super().__init__(
            "Cauchy",
            size=size,
            median=_arguments.of_type("Cauchy", "median", median, float),
            sigma=_arguments.of_type("Cauchy", "sigma", sigma, float),
        )

    def __call__(self) -> Tensor:
        angles = _centered_uniform(next_key(self.name), tuple(self.size)) * (math.pi / 2)
        values: Tensor = _core.tan(angles) * self.sigma + self.median
        return values


class LogNormalReverse(Primitive):
    """Draws whose logarithm is normal with `mean` and `std`, in the shape and dtype of the operand."""

    def __init__(self, mean: float = 1.0, std: float = 2.0) -> None:
        name = "LogNormalReverse"
        super().__init__(
            name,
            mean=_arguments.number(name, "mean", mean),
            std=_arguments.number(name, "std", std, "[0, inf)"),
        )

    def __call__(self, input: Tensor) -> Tensor:
        dtype = floating(self.name, input).dtype
        draws = _core.random_normal(next_key(self.name), input.shape, working_dtype(dtype))
        return _core.cast(_core.exp(draws * self.std + self.mean), dtype)


class TruncatedNormal(SeededPrimitive):
    """The standard normal distribution, restricted to [-2, 2]."""

    def __init__(self, dtype: dtypes.Type = dtypes.float32, seed: int = 0, seed2: int = 0) -> None:
        dtype = _dtype_among("TruncatedNormal", "dtype", dtype, dtypes.float_type)
        self._start({"seed": seed, "seed2": seed2}, dtype=dtype)

    def __call__(self, shape: Tensor) -> Tensor:
        return _core.random_truncated_normal(self._key(), _filled_shape(self.name, shape), self.dtype, -2, 2)


class ParameterizedTruncatedNormal(SeededPrimitive):
    """A normal distribution restricted to [min, max]. Each parameter is one number, or one for each row."""

    def __call__(self, shape: Tensor, mean: Tensor, stdevs: Tensor, min: Tensor, max: Tensor) -> Tensor:
        op, sizes = self.name, _filled_shape(self.name, shape, 2)

        def by_row(parameter: Tensor) -> Tensor:
            if floating(op, parameter).dtype is not mean.dtype:
                raise TypeError(
                    f"{op}: the dtypes must be the same, but are {mean.dtype} and {parameter.dtype}"
                )
            if parameter.shape not in ((), (1,), sizes[:1]):
                raise ValueError(
                    f"{op}: a parameter's shape must be () or {sizes[:1]}, not {parameter.shape}"
                )
            column = _core.reshape(parameter, (parameter.size, *[1] * (len(sizes) - 1)))
            return _core.cast(_core.stop_gradient(column), dtypes.float64)

        middle, spread, low, high = map(by_row, (mean, stdevs, min, max))
        spread = verified(spread, spread > 0, f"{op}: stdevs must be positive")
        spread = verified(spread, low < high, f"{op}: min must be below max")
        draws = _core.random_normal_between(
            self._key(), sizes, (low - middle) / spread, (high - middle) / spread
        )
        return _core.cast(_core.minimum(_core.maximum(draws * spread + middle, low), high), mean.dtype)


@cache
def _unseeded_stream() -> Stream:
    return Stream(unpredictable_key())


class NonDeterministicInts(Primitive):
    """Integers from the whole range of `dtype`. No seed repeats them, but they are not fit for secrets."""

    def __init__(self, dtype: dtypes.Type = dtypes.int64) -> None:
        wide = (dtypes.int32, dtypes.int64, dtypes.uint32, dtypes.uint64)
        super().__init__(
            "NonDeterministicInts", dtype=_dtype_among("NonDeterministicInts", "dtype", dtype, wide)
        )

    def __call__(self, shape: Tensor) -> Tensor:
        sizes, (least, most) = _filled_shape(self.name, shape, 2), whole_range(self.name, self.dtype)
        return integers(self.name, _unseeded_stream().take(), sizes, least, most + 1, self.dtype)
