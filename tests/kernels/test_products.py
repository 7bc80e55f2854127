import itertools

import numpy as np
import pytest

from ascus import Tensor, _core, ops
from tests.kernels.precision import assert_near, check, normal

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
