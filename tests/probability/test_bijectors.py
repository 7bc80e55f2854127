import numpy as np
import pytest

import ascus
from ascus import Tensor
from ascus.nn.probability import bijector as msb
from ascus.nn.probability import distribution as msd

X = np.linspace(0.1, 2.5, 9)
MAPS = {
    "Exp": (msb.Exp, np.exp),
    "PowerTransform": (lambda: msb.PowerTransform(0.5), lambda x: (1 + x / 2) ** 2),
    "ScalarAffine": (lambda: msb.ScalarAffine(-2.0, 1.0), lambda x: 1 - 2 * x),
    "Softplus": (lambda: msb.Softplus(2.0), lambda x: np.log1p(np.exp(2 * x)) / 2),
    "GumbelCDF": (lambda: msb.GumbelCDF(1.0, 2.0), lambda x: np.exp(-np.exp((1 - x) / 2))),
    "Invert": (lambda: msb.Invert(msb.Exp()), np.log),
}


def close(got, want, atol=1e-6):
    np.testing.assert_allclose(*np.broadcast_arrays(got.asnumpy(), want), rtol=1e-5, atol=atol)


@pytest.mark.parametrize("name", MAPS)
def test_maps_and_jacobians(name, mode):
    make, f = MAPS[name]
    bijector, log_slope = make(), np.log(np.abs(f(X + 1e-6) - f(X - 1e-6)) / 2e-6)
    close(bijector("forward", Tensor(X)), f(X))
    close(bijector("inverse", Tensor(f(X))), X)
    close(bijector("forward_log_jacobian", Tensor(X)), log_slope)
    close(bijector("inverse_log_jacobian", Tensor(f(X))), -log_slope)


@pytest.mark.parametrize(
    ("bijector", "same"),
    [(msb.Exp(), msd.LogNormal(0.0, 1.0)), (msb.ScalarAffine(-2.0, 1.0), msd.Normal(1.0, 2.0))],
)
def test_a_transformed_normal(bijector, same, mode):
    dist, x = bijector(msd.Normal(0.0, 1.0)), Tensor(X, ascus.float32)
    for name in ("prob", "log_prob", "cdf", "log_cdf", "survival_function", "log_survival"):
        close(dist(name, x), same(name, x).asnumpy())
    close(dist.prob(-x), same.prob(-x).asnumpy())
    ascus.set_seed(0)
    close(dist("sample", (20000,)).mean(), same.mean().asnumpy(), atol=0.06)


def test_each_member_of_a_batch_is_drawn_alone():
    ascus.set_seed(0)
    dist = msb.ScalarAffine(1.0, [[0.0], [10.0], [20.0]])(msd.Normal([0.0, 100.0], 1.0))
    draws = dist.sample((4000,)).asnumpy()
    assert draws.shape == (4000, *dist.batch_shape) == (4000, 3, 2)
    close(dist.mean(), draws.mean(0), atol=0.1)
    np.testing.assert_allclose(np.corrcoef(draws.reshape(4000, 6).T), np.eye(6), atol=0.08)


def test_the_seed_decides_the_draws():
    def draw(seed):
        ascus.set_seed(0)
        return msd.TransformedDistribution(msb.Exp(), msd.Normal(0.0, 1.0), seed).sample((3,)).tolist()

    assert draw(1) == draw(1) != draw(2)


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (ValueError, "negative", lambda: msb.PowerTransform(-1.0)),
        (ValueError, "positive", lambda: msb.GumbelCDF(0.0, 0.0)),
        (TypeError, "floating", lambda: msb.ScalarAffine(2)),
        (TypeError, "floating", lambda: msb.Exp().forward(Tensor(1))),
        (TypeError, "floating", lambda: msb.Exp()(msd.Bernoulli(0.5))),
        (NotImplementedError, "linear", lambda: msb.Exp()(msd.Normal(0.0, 1.0)).mean()),
    ],
)
def test_bad_input(error, message, call):
    with pytest.raises(error, match=message):
        call()
