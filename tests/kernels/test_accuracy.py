"""The elementary functions are within four units in the last place, over their whole range."""

import math

import numpy as np
import pytest

import ascus
from ascus import Tensor, ops

MOST_UNITS = 4
COUNT = 40_000


def through_doubles(function):
    return lambda x: np.vectorize(function)(x.astype(np.float64))


def sinc(x):
    whole = np.round(x)
    pi = 4 * np.arctan(x.dtype.type(1))
    return np.sin(pi * (x - whole)) * (1 - 2 * abs(whole % 2)) / (pi * x)


UNARY = {
    **{name: getattr(np, name) for name in ("exp", "exp2", "expm1", "log", "log1p", "log2", "log10", "sqrt")},
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "reciprocal")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "sinc": sinc,
    "erf": through_doubles(math.erf),
    "erfc": through_doubles(math.erfc),
}
BINARY = {"atan2": np.arctan2, "hypot": np.hypot, "pow": np.power, "fmod": np.fmod}
DTYPES = [
    np.float16,
    np.float32,
    pytest.param(
        np.float64, marks=pytest.mark.skipif(np.finfo(np.longdouble).nmant < 63, reason="no wider reference")
    ),
]


def samples(dtype, seed):
    """Every magnitude, the moderate ones densely, and the neighbours of one and of multiples of pi / 2."""
    random, limits = np.random.default_rng(seed), np.finfo(dtype)
    magnitudes = [
        2 ** random.uniform(limits.minexp - limits.nmant, limits.maxexp - 0.01, COUNT),
        2 ** random.uniform(-10, 10, COUNT),
        random.uniform(0, 2, COUNT),
        1 + random.choice([-1, 1], COUNT // 4) * 2 ** random.uniform(-limits.nmant, -1, COUNT // 4),
        np.arange(1, 1000) * np.pi / 2,
        math.log(limits.max) + np.linspace(-1, 1, 1000),
    ]
    x = np.concatenate(magnitudes)
    return (x * random.choice([-1, 1], x.shape)).astype(dtype)


def units_off(op, like, dtype, arity):
    inputs = [samples(dtype, seed) for seed in range(arity)]
    # Vectors that hold only moderate numbers may take another path.
    order = np.argsort(abs(inputs[0]))
    inputs = [x[order] for x in inputs]
    wide = np.longdouble if dtype is np.float64 else np.float64
    with np.errstate(all="ignore"):
        exact = like(*(x.astype(wide) for x in inputs))
        rounded = exact.astype(dtype)
        results = op(*map(Tensor, inputs)).asnumpy()
        errors = abs(results.astype(wide) - exact) / np.spacing(abs(rounded))
    is_finite = np.isfinite(rounded)
    np.testing.assert_array_equal(results[~is_finite], rounded[~is_finite])
    return errors[is_finite].max()


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", [*UNARY, *BINARY])
def test_units_in_the_last_place(name, dtype):
    assert units_off(getattr(ops, name), (UNARY | BINARY)[name], dtype, 1 + (name in BINARY)) <= MOST_UNITS


def test_float_remainders_and_whole_powers_are_exact():
    random = np.random.default_rng(0)
    divisors = random.uniform(-3, 3, COUNT).astype(np.float32)
    multiples = (np.round(2 ** random.uniform(0, 30, COUNT)) * divisors).astype(np.float32)
    np.testing.assert_array_equal(
        ops.fmod(Tensor(multiples), Tensor(divisors)).asnumpy(), np.fmod(multiples, divisors)
    )
    bases, exponents = np.meshgrid(np.arange(-10, 11), np.arange(8))
    assert ops.pow(Tensor(bases, ascus.float32), Tensor(exponents)).tolist() == (bases**exponents).tolist()


@pytest.mark.parametrize(("dtype", "largest"), [(np.float32, 10), (np.float64, 22)])
def test_powers_of_the_base_are_exact(dtype, largest):
    exponents = np.arange(largest + 1, dtype=dtype)
    assert ops.log10(Tensor(np.array([10.0**n for n in range(largest + 1)], dtype))).tolist() == list(
        exponents
    )
    assert ops.log2(ops.exp2(Tensor(exponents))).tolist() == list(exponents)
    assert ops.exp2(Tensor(exponents)).tolist() == [2**n for n in range(largest + 1)]
