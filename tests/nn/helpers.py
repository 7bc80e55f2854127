"""Small things that the tests of networks share."""

import numpy as np

from ascus import Parameter, Tensor, nn


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(np.float32)


def parameter(*shape, **settings):
    return Parameter(Tensor(normal(*shape)), **settings)


def value(tensor):
    """A float64 copy, which later updates leave alone."""
    return tensor.asnumpy().astype(np.float64)


def assert_close(actual, expected, tolerance=1e-5):
    assert actual.shape == np.shape(expected)
    np.testing.assert_allclose(value(actual), expected, rtol=tolerance, atol=tolerance)


def names(cell):
    return [p.name for p in cell.get_parameters()]


def holder(auto_prefix=True, **members):
    cell = nn.Cell(auto_prefix)
    for name, member in members.items():
        setattr(cell, name, member)
    return cell


def scale(factor=1.0):
    """A layer with one Parameter, `weight`, that multiplies inputs [..., 1] by `factor`."""
    return nn.Dense(1, 1, factor, has_bias=False)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def log_softmax(x, axis):
    return x - np.logaddexp.reduce(x, axis, keepdims=True)
