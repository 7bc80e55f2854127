"""Each density against its closed form, and all else against sums over that closed form."""

import math
from math import exp, gamma, log, pi, sqrt

import numpy as np
import pytest

import ascus
from ascus import Tensor, nn, ops
from ascus.nn.probability import distribution as msd

F64 = ascus.float64


def gauss(x, mean, sd):
    return exp(-(((x - mean) / sd) ** 2) / 2) / (sd * sqrt(2 * pi))


def student(x, df, mean, sd):
    norm = gamma((df + 1) / 2) / (gamma(df / 2) * sqrt(df * pi) * sd)
    return norm * (1 + ((x - mean) / sd) ** 2 / df) ** (-(df + 1) / 2)


def cells(edges):
    """The midpoints, widths and upper ends of the cells of a grid."""
    return (edges[1:] + edges[:-1]) / 2, np.diff(edges), edges[1:]


def between(low, high):
    return cells(np.linspace(low, high, 8001))


def counts(n):
    return np.arange(n, dtype=float), np.ones(n), np.arange(n, dtype=float)


WIDE = cells(np.sinh(np.linspace(-16, 16, 8001)))
# Name: the density, a grid, its parameters, and those of another of its kind.
TABLE = {
    "Normal": (gauss, between(-15, 15), (1.0, 2.0), (0.5, 1.5)),
    "Logistic": (
        lambda x, m, s: 1 / (4 * s * math.cosh((x - m) / s / 2) ** 2),
        between(-30, 30),
        (1.0, 1.5),
        None,
    ),
    "Cauchy": (lambda x, m, s: s / pi / (s * s + (x - m) ** 2), WIDE, (1.0, 2.0), (0.0, 0.5)),
    "Laplace": (lambda x, m, s: exp(-abs(x - m) / s) / (2 * s), between(-29, 31), (1.0, 1.5), (0.0, 2.0)),
    "StudentT": (student, WIDE, (7.0, 1.0, 2.0), None),
    "HalfNormal": (lambda x, m, s: 2 * gauss(x, m, s), between(1, 16), (1.0, 2.0), None),
    "Gumbel": (
        lambda x, m, s: exp((m - x) / s - exp((m - x) / s)) / s,
        between(-6, 40),
        (1.0, 2.0),
        (0.5, 3.0),
    ),
    "Uniform": (lambda x, a, b: 1 / (b - a), between(-1, 2), (-1.0, 2.0), (-2.0, 4.0)),
    "Exponential": (lambda x, r: r * exp(-r * x), between(0, 12), (2.0,), (0.7,)),
    "Gamma": (
        lambda x, a, r: r**a * x ** (a - 1) * exp(-r * x) / gamma(a),
        between(0, 15),
        (3.5, 2.0),
        (2.0, 0.7),
    ),
    "Beta": (
        lambda x, a, b: x ** (a - 1) * (1 - x) ** (b - 1) * gamma(a + b) / gamma(a) / gamma(b),
        between(0, 1),
        (2.5, 4.0),
        (3.0, 1.5),
    ),
    "LogNormal": (lambda x, m, s: gauss(log(x), m, s) / x, between(0, 30), (0.3, 0.5), (0.0, 0.8)),
    "Bernoulli": (lambda x, p: p if x else 1 - p, counts(2), (0.7,), (0.4,)),
    "Geometric": (lambda x, p: p * (1 - p) ** x, counts(80), (0.3,), (0.6,)),
    "Poisson": (lambda x, r: r**x * exp(-r) / gamma(x + 1), counts(40), (3.5,), None),
    "Categorical": (lambda x, p: p[int(x)], counts(3), ([0.2, 0.5, 0.3],), ([0.6, 0.1, 0.3],)),
}
each_kind = pytest.mark.parametrize("kind", TABLE)


def tensors(values):
    return [Tensor(value, F64) for value in values]


def made(kind, **settings):
    return getattr(msd, kind)(*tensors(TABLE[kind][2]), dtype=F64, **settings)


def reference(kind):
    density, (x, widths, ends), parameters, _ = TABLE[kind]
    p = np.array([density(value, *parameters) for value in x])
    return x, ends, p, p * widths


def close(got, want, rtol=1e-4, atol=1e-5):
    np.testing.assert_allclose(got.asnumpy(), want, rtol=rtol, atol=atol)


@each_kind
def test_density_and_tails(kind, mode):
    dist, (x, ends, p, mass) = made(kind), reference(kind)
    close(dist("prob", Tensor(x)), p, 1e-9, 0)
    close(dist("log_prob", Tensor(x)), np.log(p), 1e-9, 1e-12)
    below, ends = np.cumsum(mass), Tensor(ends)
    close(dist("cdf", ends), below)
    close(dist("log_cdf", ends).exp(), below)
    close(dist("survival_function", ends), 1 - below)
    close(dist("log_survival", ends).exp(), 1 - below)


@each_kind
def test_summaries(kind, mode):
    dist, (x, _, p, mass) = made(kind), reference(kind)
    if kind != "Poisson":
        close(dist("entropy"), -mass @ np.log(p))
    if kind != "Uniform":
        close(dist("mode"), x[p.argmax()], atol=0.01)
    if kind != "Cauchy":
        variance = mass @ (x - mass @ x) ** 2
        close(dist("mean"), mass @ x)
        close(dist("var"), variance)
        close(dist("sd"), sqrt(variance))


@pytest.mark.parametrize("kind", [kind for kind, row in TABLE.items() if row[3]])
def test_divergences(kind, mode):
    density, _, own, other = TABLE[kind]
    dist, (x, _, p, mass) = made(kind), reference(kind)
    q = np.array([density(value, *other) for value in x])
    close(dist("kl_loss", kind, *tensors(other)), mass @ np.log(p / q))
    close(dist("cross_entropy", kind, *tensors(other)), -mass @ np.log(q))
    unlike = getattr(msd, kind)(*tensors(other), dtype=F64)
    close(unlike.kl_loss(kind, *tensors(other), *tensors(own)), mass @ np.log(p / q))


@each_kind
def test_samples_follow_the_cdf(kind, mode):
    ascus.set_seed(1)
    dist, (_, ends, _, mass) = getattr(msd, kind)(*map(Tensor, TABLE[kind][2])), reference(kind)
    draws = dist("sample", (20000,))
    assert (draws.shape, draws.dtype) == ((20000,), dist.dtype)
    observed = np.searchsorted(np.sort(draws.asnumpy()), ends, side="right") / 20000
    # Kolmogorov's bound, at one in a thousand.
    assert np.abs(observed - np.cumsum(mass)).max() < 1.95 / sqrt(20000)
    assert (dist("sample", (20000,)) != draws).any()


@each_kind
def test_parameters_may_come_with_the_call(kind):
    dist, own = made(kind), tensors(TABLE[kind][2])
    bare = getattr(msd, kind)(*([0.0, 1.0] if kind == "Gumbel" else []), dtype=F64)
    x = Tensor(reference(kind)[0][::7])
    close(bare.log_prob(x, *own), dist.log_prob(x).asnumpy())
    assert bare.sample((2, 3), *(ops.stack([value] * 4) for value in own)).shape == (2, 3, 4)
    assert bare.get_dist_type() == kind


@pytest.mark.parametrize(
    "kind", ["Exponential", "Gamma", "Beta", "LogNormal", "HalfNormal", "Uniform", "Geometric", "Poisson"]
)
def test_below_the_support(kind):
    dist, x = made(kind), Tensor([-3.0])
    assert [float(dist(name, x)) for name in ("prob", "cdf", "survival_function")] == [0, 0, 1]
    assert float(ascus.grad(dist.prob)(x)) == 0


@each_kind
def test_nan_stays_nan(kind):
    for name in ("prob", "log_prob", "cdf", "log_survival"):
        assert made(kind)(name, Tensor(math.nan)).isnan()


@pytest.mark.parametrize("kind", ["Normal", "Logistic", "Cauchy", "Laplace", "StudentT", "Gumbel", "Gamma"])
def test_the_density_is_the_slope_of_the_cdf(kind):
    density, _, parameters, _ = TABLE[kind]
    x = [0.5, 1.0, 3.0]
    close(ascus.grad(made(kind).cdf)(Tensor(x, F64)), [density(value, *parameters) for value in x])


def test_far_tails_keep_their_digits():
    dist, z = msd.Normal(0.0, 1.0), [-30.0, -10.5, -9.5, 6.0]
    want = [log(math.erfc(-value / sqrt(2)) / 2) for value in z]
    close(dist.log_cdf(Tensor(z)), want, atol=0)
    close(dist.log_survival(-Tensor(z)), want, atol=0)
    close(
        ascus.grad(dist.log_cdf)(Tensor(z)),
        [gauss(v, 0, 1) / exp(w) for v, w in zip(z, want, strict=True)],
        atol=0,
    )
    assert msd.Beta([1e-3], [1e-3]).sample((1000,)).isfinite().all()


def test_parameters_are_trained(mode):
    mean = ascus.Parameter(Tensor([0.5, 1.0]), "mean")
    dist = msd.Normal(mean, 2.0)
    assert dist.trainable_params() == [mean]
    close(ascus.grad(lambda x: dist("log_prob", x), None, mean)(Tensor(3.0)), [2.5 / 4, 2 / 4])
    close(ascus.grad(lambda: dist("sample", (5,)), None, mean)(), [5, 5])


def test_a_distribution_may_be_made_inside_a_network(mode):
    class Likelihood(nn.Cell):
        def construct(self, x, sd):
            return nn.probability.distribution.Normal(0.0, sd).prob(x)

    close(Likelihood()(Tensor(1.0), Tensor(2.0)), gauss(1, 0, 2))
    with pytest.raises((ValueError, RuntimeError), match="sd must be positive"):
        Likelihood()(Tensor(1.0), Tensor(-2.0)).asnumpy()


def test_a_subclass_needs_one_form_of_each_quantity():
    class Ramp(msd.Distribution):
        def _prob(self, value):
            return 2 * value

        def _cdf(self, value):
            return value * value

    ramp = Ramp(None, ascus.float32, "Ramp", {})
    close(ramp.log_prob(Tensor(0.25)), log(0.5))
    close(ramp("log_survival", Tensor(0.5)), log(0.75))
    with pytest.raises(NotImplementedError, match="mean"):
        ramp.mean()


def test_shapes_dtypes_and_keywords():
    rows = msd.Categorical([[0.2, 0.8], [0.5, 0.5]])
    close(rows.prob(Tensor([[0], [1], [5]])), [[0.2, 0.5], [0.8, 0.5], [np.nan, np.nan]])
    assert (rows.mean().shape, rows.mode().dtype, rows.sample().shape) == ((2, 1), ascus.int32, (2,))
    assert msd.Normal([1.0, 2.0], 1.0).sd().shape == (2,)
    assert msd.Normal(1, 1, dtype=ascus.float16).prob(Tensor(1.0)).dtype == ascus.float16
    close(msd.Bernoulli().mean(probs1=Tensor(0.25)), 0.25)
    close(msd.Exponential().kl_loss("Exponential", rate_b=Tensor(2.0), rate=Tensor(1.0)), 1 - log(2))
    assert repr(msd.Normal(1.0, 2.0)) == "Normal(mean = 1.0, standard deviation = 2.0)"
    assert repr(msd.Bernoulli([0.5, 0.2])) == "Bernoulli(batch_shape = (2,))"


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (ValueError, "sd must be positive", lambda: msd.Normal(0.0, [1.0, 0.0])),
        (ValueError, "broadcast", lambda: msd.Normal([0.0] * 3, [1.0] * 2)),
        (ValueError, "less than high", lambda: msd.Uniform(1.0, 1.0)),
        (ValueError, "below 1", lambda: msd.Bernoulli(1.0)),
        (ValueError, "sum to 1", lambda: msd.Categorical([0.2, 0.3])),
        (ValueError, "axis of categories", lambda: msd.Categorical(0.2)),
        (ValueError, "undefined", lambda: msd.Cauchy(0.0, 1.0).sd()),
        (ValueError, "dist", lambda: msd.Normal(0.0, 1.0).kl_loss("Beta", Tensor(1.0), Tensor(1.0))),
        (TypeError, "dtype", lambda: msd.Normal(0.0, 1.0, dtype=ascus.int32)),
        (TypeError, "mean", lambda: msd.Normal(True, 1.0)),
        (TypeError, "mean was given neither", lambda: msd.Normal().mean()),
        (TypeError, "takes the parameters", lambda: msd.Normal(0.0, 1.0).mean(scale=Tensor(1.0))),
        (TypeError, "value", lambda: msd.Normal(0.0, 1.0).prob(1.0)),
        (TypeError, "real", lambda: msd.Normal(0.0, 1.0).prob(Tensor(1j))),
        (TypeError, "shape", lambda: msd.Normal(0.0, 1.0).sample([2])),
    ],
)
def test_bad_input(error, message, call):
    with pytest.raises(error, match=message):
        call()
