import math

import numpy as np
import pytest

import ascus
from ascus import Tensor
from ascus import initializer as inits
from ascus.initializer import initializer
from tests.nn.helpers import assert_close, value

SHAPE, FAN_IN, FAN_OUT = (200, 100, 2, 2), 400, 800
ROOT_3 = math.sqrt(3)


@pytest.fixture(autouse=True)
def _seeded():
    np.random.seed(0)


# The reach is the largest distance from the mean, in standard deviations; None where it is unbounded.
@pytest.mark.parametrize(
    ("init", "mean", "deviation", "reach"),
    [
        ("normal", 0, 0.01, None),
        ("Uniform", 0, 0.07 / ROOT_3, ROOT_3),
        (inits.Normal(2, 1), 1, 2, None),
        (inits.TruncatedNormal(0.02), 0, 0.02, None),
        (inits.TruncatedNormal(1, 3, 1, 5), 3, 0.8796, 2 / 0.8796),
        ("xavier_uniform", 0, math.sqrt(2 / (FAN_IN + FAN_OUT)), ROOT_3),
        (inits.XavierNormal(3), 0, 3 * math.sqrt(2 / (FAN_IN + FAN_OUT)), None),
        ("HeNormal", 0, math.sqrt(2 / FAN_IN), None),
        (inits.HeUniform(math.sqrt(5)), 0, math.sqrt(1 / 3 / FAN_IN), ROOT_3),
        (inits.HeUniform(mode="fan_out", nonlinearity="tanh"), 0, 5 / 3 / math.sqrt(FAN_OUT), ROOT_3),
        (inits.VarianceScaling(2), 0, math.sqrt(2 / FAN_IN), 2 / 0.8796),
    ],
)
def test_distribution(init, mean, deviation, reach):
    standard = (value(initializer(init, SHAPE)) - mean) / deviation
    assert standard.mean() == pytest.approx(0, abs=0.02)
    assert standard.std() == pytest.approx(1, abs=0.02)
    farthest = abs(standard).max()
    assert farthest > 3.5 if reach is None else farthest == pytest.approx(reach, abs=0.01)


@pytest.mark.parametrize(
    ("init", "expected"),
    [
        ("zeros", np.zeros((2, 3))),
        ("ONES", np.ones((2, 3))),
        (2.5, np.full((2, 3), 2.5)),
        (inits.Constant(Tensor([1, 2, 3])), [[1, 2, 3], [1, 2, 3]]),
        ("identity", np.eye(2, 3)),
    ],
)
def test_fixed_values(init, expected):
    assert_close(initializer(init, [2, 3]), expected)


@pytest.mark.parametrize("dtype", [ascus.float16, ascus.float64, ascus.int32])
def test_dtype(dtype):
    assert initializer("normal", 3, dtype).init_data().dtype == dtype


def test_constants_keep_their_digits():
    assert initializer(0.1, 1, ascus.float64).asnumpy()[0] == 0.1
    assert initializer(2**53 + 1, 1, ascus.int64).asnumpy()[0] == 2**53 + 1


def test_dirac_passes_channels_through():
    expected = np.zeros((4, 3, 3, 2))
    expected[range(4), [0, 1, 0, 1], 1, 1] = 1
    assert_close(initializer(inits.Dirac(groups=2), expected.shape), expected)


@pytest.mark.parametrize("shape", [(3, 4, 2), (9, 4), (64, 64)])
def test_orthogonal(shape):
    matrix = value(initializer(inits.Orthogonal(2), shape)).reshape(shape[0], -1)
    np.testing.assert_allclose(np.linalg.svd(matrix, compute_uv=False), 2, rtol=1e-5)


def test_sparse_zeroes_a_share_of_each_column():
    zeros = value(initializer(inits.Sparse(0.25), (10, 2000))) == 0
    assert set(zeros.sum(0)) == {3}
    np.testing.assert_allclose(zeros.mean(1), 0.3, atol=0.05)


class Dice(inits.Initializer):
    def _initialize(self, arr):
        arr[...] = np.random.randint(1, 7, arr.shape)


@pytest.mark.parametrize("init", [inits.Normal(), Dice()])
def test_the_seed_decides_and_the_order_of_reading_does_not(init):
    def pair():
        np.random.seed(7)
        return initializer(init, 50), initializer(init, 50)

    (a, b), (c, d) = pair(), pair()
    assert_close(d, value(b), 0)
    assert_close(a, value(c), 0)
    assert (value(a) != value(b)).any()


def test_fills_an_array_when_called():
    array = np.zeros((2, 2))
    inits.Identity()(array)
    np.testing.assert_array_equal(array, np.eye(2))


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: initializer("glorot", 1), ValueError, "unknown name 'glorot'"),
        (lambda: initializer("ones"), ValueError, "shape"),
        (lambda: initializer("ones", (0, 2)), ValueError, "at least 1"),
        (lambda: initializer(np.ones(2), 2), TypeError, "ndarray"),
        (lambda: initializer(Tensor([1.0]), 2), ValueError, r"shape \(1,\)"),
        (lambda: initializer("he_normal", 2).init_data(), ValueError, "2 or more axes"),
        (lambda: initializer("identity", 2).init_data(), ValueError, "needs 2 axes"),
        (lambda: inits.HeNormal(nonlinearity="selu"), ValueError, "nonlinearity"),
        (lambda: inits.TruncatedNormal(a=1, b=0), ValueError, "b must be"),
    ],
)
def test_errors(make, error, message):
    with pytest.raises(error, match=message):
        make()


@pytest.mark.parametrize("kind", [inits.XavierUniform, inits.XavierNormal])
def test_a_gain_of_zero_gives_zeros(kind):
    assert initializer(kind(0), (2, 2)).tolist() == [[0, 0], [0, 0]]
