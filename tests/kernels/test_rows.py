"""The kernels that work row by row, or element by element."""

import numpy as np
import pytest

from ascus import Tensor, _core, ops
from tests.kernels.precision import check, normal

SHAPES = [(3, 2), (5, 7), (2, 37, 16), (301, 131), (3, 5003)]


def with_edge_rows():
    x = normal(7, 21)
    x[0, 20], x[1, 0], x[2, 3], x[3], x[4, 5] = np.nan, np.inf, -np.inf, -np.inf, 50
    return x


@pytest.mark.parametrize("function", [_core.softmax, _core.log_softmax])
@pytest.mark.parametrize("x", [*(3 * normal(*shape) for shape in SHAPES), with_edge_rows()], ids=np.shape)
def test_softmax(function, x):
    check(lambda x: function(x, -1), x, differentiated=1)


@pytest.mark.parametrize("x", [*(3 * normal(*shape) for shape in SHAPES), with_edge_rows()], ids=np.shape)
def test_cross_entropy(x):
    labels = np.random.default_rng(0).integers(0, x.shape[-1], x.shape[:-1])
    check(lambda x, labels: _core.softmax_cross_entropy(x, labels, True), x, labels, differentiated=1)


@pytest.mark.parametrize("label", [-1, 500])
def test_a_label_out_of_range(label):
    with pytest.raises(IndexError, match=f"{label} is out of range"):
        _core.softmax_cross_entropy(Tensor(normal(200, 500)), Tensor([0] * 199 + [label]), True)


@pytest.mark.parametrize("approximate", [False, True])
@pytest.mark.parametrize("x", [3 * normal(301, 131), with_edge_rows()], ids=np.shape)
def test_gelu(approximate, x):
    check(lambda x: _core.gelu(x.T, approximate), x, differentiated=1)


@pytest.mark.parametrize("x", [*(5 + normal(*shape) for shape in SHAPES[1:]), with_edge_rows()], ids=np.shape)
def test_layer_norm(x):
    row = x.shape[1:]
    check(
        lambda *args: _core.layer_norm(*args, 1, 1e-5),
        x,
        normal(*row),
        normal(*row, seed=1),
        differentiated=3,
    )


@pytest.mark.parametrize("nesterov", [False, True])
@pytest.mark.parametrize("gradient", [normal(301, 131), with_edge_rows()], ids=np.shape)
def test_optimizers(nesterov, gradient):
    weight, mean, variance = (normal(*gradient.shape, seed=seed) for seed in (1, 2, 3))
    rate = np.array(0.3, np.float32)

    def both(weight, mean, variance, gradient, rate):
        adam = _core.adam_update(weight, mean, variance, None, gradient, rate, 0.9, 0.99, 1e-8, nesterov)
        return *adam, *_core.momentum_update(weight, mean, gradient, rate, rate * 2, nesterov)

    check(both, weight, mean, variance**2, gradient, rate)


@pytest.mark.parametrize("size", [1, 19, 70001])
def test_smooth_l1(size):
    x = normal(3, size)
    x[1:, 0] = np.nan, -np.inf
    check(lambda x, y: ops.smooth_l1_loss(x, y, 0.7), x, normal(3, size, seed=1))
