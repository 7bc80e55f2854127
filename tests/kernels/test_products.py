import itertools

import numpy as np
import pytest

from ascus import Parameter, Tensor, _core, jit, ops
from tests.kernels.precision import as_tuple, assert_near, check, normal

# Each method and its edges: tiles, blocks in depth and breadth, few rows, few columns, one of either.
SIZES = [
    (1, 1, 1),
    (7, 3, 5),
    (13, 64, 48),
    (50, 131, 389),
    (101, 1037, 35),
    (1, 515, 777),
    (5, 259, 130),
    (11, 67, 1001),
    (515, 1, 203),
    (203, 10, 515),
    (131, 70, 1),
    (37, 32, 5003),
]


@pytest.mark.parametrize(("m", "n", "k"), SIZES)
@pytest.mark.parametrize("turns_a", [False, True])
@pytest.mark.parametrize("turns_b", [False, True])
def test_matmul(m, n, k, turns_a, turns_b):
    def product(a, b):
        a, b = a[1:, 2:], b[2:, 1:]
        return ops.matmul(a.T if turns_a else a, b.T if turns_b else b)

    a = normal(k + 1, m + 2) if turns_a else normal(m + 1, k + 2)
    b = normal(n + 2, k + 1, seed=1) if turns_b else normal(k + 2, n + 1, seed=1)
    check(product, a, b)


@pytest.mark.parametrize(("m", "n", "k"), SIZES)
def test_dense(m, n, k):
    check(_core.dense, normal(m, k), normal(n, k, seed=1), normal(n), differentiated=3)


EPILOGUES = {
    "relu": lambda y, other: ops.relu(y),
    "residual": lambda y, other: y + other,
    "gelu": lambda y, other: _core.gelu(y, True),
    "several": lambda y, other: (ops.tanh(y) * other[0, 0], y * y - other[0, 0, 0], y),
    "mask": lambda y, other: ops.where(y > -100, other, -other),
    "columns": lambda y, other: y * other[..., :1],
    "strided": lambda y, other: y - other[::-1],
}


@pytest.mark.parametrize("epilogue", EPILOGUES)
@pytest.mark.parametrize(("rows", "n", "k"), [(1, 67, 300), (43, 323, 261)])
def test_epilogues(epilogue, rows, n, k):
    def layers(x, weight, bias, other):
        first, *rest = as_tuple(EPILOGUES[epilogue](_core.dense(x, weight, bias), other))
        return ops.matmul(first, weight), *rest

    weight = normal(n, k) / k**0.5
    check(layers, normal(3, rows, k), weight, normal(n), normal(3, rows, n), differentiated=4)


@pytest.mark.parametrize("compile_", [lambda f: f, jit], ids=["eager", "compiled"])
def test_packed_weights_follow_their_parameter(compile_):
    x, bias, weight = normal(23, 301), normal(77), Parameter(normal(77, 301))
    layer = compile_(lambda x: ops.relu(_core.dense(x, weight, Tensor(bias))))
    for seed in range(3):
        values = normal(77, 301, seed=seed)
        weight.set_data(Tensor(values))
        first, *later = (layer(Tensor(x)).asnumpy() for _ in range(4))
        assert_near(first, np.maximum(x.astype(np.float64) @ values.T + bias, 0))
        assert all(np.array_equal(first, again) for again in later)


def test_every_ragged_tile():
    for m, n in itertools.product(range(1, 15), range(1, 70)):
        a, b = normal(m, 9), normal(9, n)
        assert_near(ops.matmul(Tensor(a), Tensor(b)).asnumpy(), a.astype(np.float64) @ b)


def test_batches_broadcast():
    check(ops.matmul, normal(3, 1, 29, 41), normal(5, 41, 37), differentiated=2)


@pytest.mark.parametrize("m", [2, 45])
def test_nan_and_infinity_stay_in_their_lines(m):
    x, weight = normal(m, 67), normal(35, 67)
    x[1, 66], weight[34, 0] = np.nan, np.inf
    check(_core.dense, x, weight, normal(35))
