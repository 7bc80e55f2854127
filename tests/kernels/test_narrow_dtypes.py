"""Casts, integers and bools have vector loops for long runs, which must give exactly what NumPy does."""

import numpy as np
import pytest

import ascus
from ascus import Tensor, ops

DTYPES = [
    np.bool_,
    np.int8,
    np.uint8,
    np.int16,
    np.int32,
    np.uint32,
    np.int64,
    np.float16,
    np.float32,
    np.float64,
]


@pytest.mark.parametrize("largest", [100, 2**40])
@pytest.mark.parametrize("source", DTYPES)
def test_every_cast_matches_numpy(source, largest):
    values = np.random.default_rng(0).uniform(-largest, largest, 1037)
    values[::5] = 0
    with np.errstate(all="ignore"):
        x = (values if np.dtype(source).kind == "f" else values.astype(np.int64)).astype(source)
        x = np.where(np.isfinite(x), x, source(1))
        for target in DTYPES:
            # Through Int64, since NumPy does not say what becomes of a float that an integer cannot hold.
            expected = (x.astype(np.int64) if np.dtype(target).kind in "iu" else x).astype(target)
            np.testing.assert_array_equal(Tensor(x).astype(target).asnumpy(), expected, str(target))


def test_every_half_survives_a_round_trip_and_ties_go_to_even():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    singles = halves.astype(np.float32)
    np.testing.assert_array_equal(Tensor(halves).float().asnumpy(), singles)
    with np.errstate(all="ignore"):
        points = np.concatenate(
            [singles, (singles[1:] + singles[:-1]) / 2, np.float32([65519, 65520, 1e30] * 11)]
        )
        np.testing.assert_array_equal(Tensor(points).half().asnumpy(), points.astype(np.float16))


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.int64])
def test_integer_vectors_wrap_and_compare_as_numpy_does(dtype):
    limits = np.iinfo(dtype)
    x, y = np.random.default_rng(0).integers(limits.min, limits.max, (2, 300_037), dtype, endpoint=True)
    x[:3] = y[1:4] = limits.min

    def results(module, x, y):
        extremes = module.maximum(x, y), module.minimum(x, y), module.where(x < y, x, y + 1)
        return (x + y, x - y, x * y, -x, abs(x), x ^ y, x == y, x != y, x <= y, x * y > y, *extremes)

    for function in (lambda x, y: results(ops, x, y), ascus.jit(lambda x, y: results(ops, x, y))):
        for result, expected in zip(function(Tensor(x), Tensor(y)), results(np, x, y), strict=True):
            np.testing.assert_array_equal(result.asnumpy(), expected)


@pytest.mark.parametrize("shape", [(), (1,), (70, 71)])
@pytest.mark.parametrize(
    "name", ["logical_and", "logical_or", "logical_xor", "equal", "less", "maximum", "add"]
)
def test_bools_combine_as_numpy_does(name, shape):
    random = np.random.default_rng(0)
    x, y = random.random((70, 71)) < 0.5, np.asarray(random.random(shape) < 0.5)
    op, like = getattr(ops, name), getattr(np, name)
    np.testing.assert_array_equal(op(Tensor(y), Tensor(x)).asnumpy().view(np.uint8), like(y, x))
    np.testing.assert_array_equal(op(Tensor(x).T, Tensor(y).T).asnumpy(), like(x.T, y.T))


BYTE_PROGRAMS = {
    "alone": lambda x, cast: [cast(x * 3)],
    "input": lambda x, cast: [cast(x), x + 1],
    "before its floats": lambda x, cast: [cast(y := x * 3), y],
    "after its floats": lambda x, cast: [y := x * 3, cast(y)],
    "read again": lambda x, cast: [y := cast(x * 3), y + y],
    "folded": lambda x, cast: [y := cast(x * 3), y.max(axis=0)],
    "beside a fold": lambda x, cast: [cast(y := x * 3), y.max(axis=0)],
    "transposed": lambda x, cast: [cast(x.T * 3)],
    "broadcast": lambda x, cast: [cast(x[:, :1]) + cast(x)],
}


@pytest.mark.parametrize("columns", [1, 7, 33, 2051])
@pytest.mark.parametrize("dtype", ["uint8", "int8"])
@pytest.mark.parametrize("program", BYTE_PROGRAMS.values(), ids=BYTE_PROGRAMS)
def test_a_fused_kernel_stores_floats_as_bytes(program, dtype, columns):
    x = np.random.default_rng(0).uniform(-300, 300, (5, columns)).astype(np.float32)
    got = ascus.jit(lambda x: program(x, lambda y: y.astype(dtype)))(Tensor(x))
    for result, wanted in zip(got, program(x, lambda y: y.astype(np.int64).astype(dtype)), strict=True):
        np.testing.assert_array_equal(result.asnumpy(), wanted, strict=True)
