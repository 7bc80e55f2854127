"""Narrow layers over many rows, which are compiled to run block by block."""

import numpy as np
import pytest

import ascus
from ascus import _core, ops
from tests.kernels.precision import check, normal


def layers(*widths):
    shapes = zip(widths[1:], widths, strict=False)
    return [array for n, k in shapes for array in (normal(n, k) / k**0.5, normal(n, seed=k))]


def network(x, *parameters, activation=ops.tanh):
    for weight, bias in zip(parameters[::2], parameters[1::2], strict=True):
        x = activation(_core.dense(x, weight, bias))
    return x


@pytest.mark.parametrize("rows", [512, 577, 5003])
@pytest.mark.parametrize("activation", [ops.tanh, ops.gelu])
def test_a_network_and_its_gradients(rows, activation):
    check(
        lambda *args: network(*args, activation=activation),
        normal(rows, 3),
        *layers(3, 37, 64, 2),
        differentiated=7,
    )


def test_a_loss_with_a_second_derivative():
    curvature = ascus.grad(ascus.grad(network))
    check(
        lambda *args: (curvature(*args) ** 2).mean(), normal(1001, 1), *layers(1, 19, 32, 1), differentiated=5
    )


# Each of these needs all the rows at some point, or moves them.
BETWEEN = {
    "mean": lambda x: x - x.mean(0),
    "peak": lambda x: x / ops.amax(x, 0),
    "row_sums": lambda x: x * x.sum(1, keepdims=True),
    "gram": lambda x: ops.matmul(x, ops.matmul(x.T, x) / 700),
    "reshaped": lambda x: x.reshape(6, -1).T,
    "regrouped": lambda x: x.reshape(-1, 3).reshape(-1, 6) * x,
    "turned": lambda x: ops.matmul(x.T[:, :6], x.T).T,
    "flipped": lambda x: x + x[::-1],
    "softmax": lambda x: ops.softmax(x, 0) * 700,
}


@pytest.mark.parametrize("between", BETWEEN)
def test_chains_end_where_rows_meet(between):
    def function(x, *parameters):
        hidden = network(x.T, *parameters[:4])
        return network(BETWEEN[between](hidden), *parameters[4:]).T, hidden

    check(function, normal(5, 700), *layers(5, 9, 6, 7, 4), differentiated=3)


def test_nan_stays_in_its_row():
    x = normal(600, 3)
    x[599, 0] = np.nan
    check(network, x, *layers(3, 8, 2), differentiated=3)
