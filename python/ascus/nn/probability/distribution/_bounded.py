"""Continuous distributions over an interval, or over the positive numbers."""

from __future__ import annotations

import math

from ascus import _core, ops
from ascus import dtype as dtypes
from ascus._core import exp, expm1, lgamma, log, where
from ascus._tensor import Tensor
from ascus.nn.probability._parameters import Value, required, stored
from ascus.nn.probability.distribution._family import Family, on_support
from ascus.nn.probability.distribution._special import LOG_ROOT_TWO_PI, log_beta, log_normal_cdf, normal_kl
from ascus.ops import xlogy
from ascus.ops._draws import Shape


class Uniform(Family):
    """The same density everywhere from `low` to `high`."""

    _KIND = "Uniform"
    low, high = stored("low"), stored("high")

    def __init__(
        self,
        low: Value | None = None,
        high: Value | None = None,
        seed: int | None = None,
        dtype: dtypes.Type = dtypes.float32,
        name: str = "Uniform",
    ) -> None:
        super().__init__(seed, dtype, name, low=low, high=high)

    def _validated(self, values: dict[str, Tensor]) -> dict[str, Tensor]:
        if len(values) == 2:
            low, high = values["low"], values["high"]
            values["low"] = required(self.cls_name, low, low < high, "low must be less than high")
        return values

    def _prob(self, x: Tensor, low: Tensor, high: Tensor) -> Tensor:
        return where((x < low) | (x > high), 0.0, 1 / (high - low))

    def _log_prob(self, x: Tensor, low: Tensor, high: Tensor) -> Tensor:
        return where((x < low) | (x > high), -math.inf, -log(high - low))

    def _cdf(self, x: Tensor, low: Tensor, high: Tensor) -> Tensor:
        return ops.clamp((x - low) / (high - low), 0.0, 1.0)

    def _mean(self, low: Tensor, high: Tensor) -> Tensor:
        return (low + high) / 2

    def _var(self, low: Tensor, high: Tensor) -> Tensor:
        return (high - low) ** 2 / 12

    def _entropy(self, low: Tensor, high: Tensor) -> Tensor:
        return log(high - low)

    def _kl_loss(self, low: Tensor, high: Tensor, low_b: Tensor, high_b: Tensor) -> Tensor:
        return where((low < low_b) | (high > high_b), math.inf, log((high_b - low_b) / (high - low)))

    def _sample(self, shape: Shape, low: Tensor, high: Tensor) -> Tensor:
        return low + (high - low) * self._uniform(shape)


class Exponential(Family):
    """The wait for an event that happens at a constant `rate`."""

    _KIND, _POSITIVE = "Exponential", ("rate",)
    rate = stored("rate")

    def __init__(
        self,
        rate: Value | None = None,
        seed: int | None = None,
        dtype: dtypes.Type = dtypes.float32,
        name: str = "Exponential",
    ) -> None:
        super().__init__(seed, dtype, name, rate=rate)

    def _log_prob(self, x: Tensor, rate: Tensor) -> Tensor:
        return where(x < 0, -math.inf, log(rate) - rate * x)

    def _log_survival(self, x: Tensor, rate: Tensor) -> Tensor:
        return where(x < 0, 0.0, -rate * x)

    def _mean(self, rate: Tensor) -> Tensor:
        return 1 / rate

    def _mode(self, rate: Tensor) -> Tensor:
        return ops.zeros_like(rate)

    def _sd(self, rate: Tensor) -> Tensor:
        return 1 / rate

    def _entropy(self, rate: Tensor) -> Tensor:
        return 1 - log(rate)

    def _kl_loss(self, rate: Tensor, rate_b: Tensor) -> Tensor:
        return rate_b / rate - log(rate_b / rate) - 1

    def _sample(self, shape: Shape, rate: Tensor) -> Tensor:
        return -log(self._uniform(shape)) / rate


class Gamma(Family):
    """The density in proportion to `x ** (concentration - 1) * exp(-rate * x)`."""

    _KIND, _POSITIVE, _TAKES_NUMBERS = "Gamma", ("concentration", "rate"), False
    concentration, rate = stored("concentration"), stored("rate")

    def __init__(
        self,
        concentration: Value | None = None,
        rate: Value | None = None,
        seed: int | None = None,
        dtype: dtypes.Type = dtypes.float32,
        name: str = "Gamma",
    ) -> None:
        super().__init__(seed, dtype, name, concentration=concentration, rate=rate)

    def _log_prob(self, x: Tensor, a: Tensor, rate: Tensor) -> Tensor:
        outside = (x < 0) | (x == math.inf)
        return on_support(outside, x, lambda x: xlogy(a - 1, x) - rate * x + a * log(rate) - lgamma(a))

    def _cdf(self, x: Tensor, a: Tensor, rate: Tensor) -> Tensor:
        return on_support(x <= 0, x, lambda x: _core.igamma(a, rate * x), 0.0)

    def _survival_function(self, x: Tensor, a: Tensor, rate: Tensor) -> Tensor:
        return on_support(x <= 0, x, lambda x: _core.igammac(a, rate * x), 1.0)

    def _mean(self, a: Tensor, rate: Tensor) -> Tensor:
        return a / rate

    def _mode(self, a: Tensor, rate: Tensor) -> Tensor:
        return where(a > 1, (a - 1) / rate, math.nan)

    def _var(self, a: Tensor, rate: Tensor) -> Tensor:
        return a / (rate * rate)

    def _entropy(self, a: Tensor, rate: Tensor) -> Tensor:
        return a - log(rate) + lgamma(a) + (1 - a) * ops.digamma(a)

    def _kl_loss(self, a: Tensor, rate: Tensor, a_b: Tensor, rate_b: Tensor) -> Tensor:
        ratio = rate_b / rate
        return (a - a_b) * ops.digamma(a) - lgamma(a) + lgamma(a_b) - a_b * log(ratio) + a * (ratio - 1)

    def _sample(self, shape: Shape, a: Tensor, rate: Tensor) -> Tensor:
        return exp(self._log_gamma(shape, a)) / rate


class Beta(Family):
    """The density in proportion to `x ** (concentration1 - 1) * (1 - x) ** (concentration0 - 1)`."""

    _KIND, _POSITIVE, _TAKES_NUMBERS = "Beta", ("concentration1", "concentration0"), False
    concentration1, concentration0 = stored("concentration1"), stored("concentration0")

    def __init__(
        self,
        concentration1: Value | None = None,
        concentration0: Value | None = None,
        seed: int | None = None,
        dtype: dtypes.Type = dtypes.float32,
        name: str = "Beta",
    ) -> None:
        super().__init__(seed, dtype, name, concentration1=concentration1, concentration0=concentration0)

    def _log_prob(self, x: Tensor, a: Tensor, b: Tensor) -> Tensor:
        return on_support(
            (x < 0) | (x > 1), x, lambda x: xlogy(a - 1, x) + xlogy(b - 1, 1 - x) - log_beta(a, b)
        )

    def _cdf(self, x: Tensor, a: Tensor, b: Tensor) -> Tensor:
        return _core.betainc(*self._widened([a, b, ops.clamp(x, 0.0, 1.0)]))

    def _survival_function(self, x: Tensor, a: Tensor, b: Tensor) -> Tensor:
        return self._cdf(1 - x, b, a)

    def _mean(self, a: Tensor, b: Tensor) -> Tensor:
        return a / (a + b)

    def _mode(self, a: Tensor, b: Tensor) -> Tensor:
        return where((a > 1) & (b > 1), (a - 1) / (a + b - 2), math.nan)

    def _var(self, a: Tensor, b: Tensor) -> Tensor:
        return a * b / ((a + b) ** 2 * (a + b + 1))

    def _expected_log_prob(self, a: Tensor, b: Tensor, a_b: Tensor, b_b: Tensor) -> Tensor:
        total = ops.digamma(a + b)
        return (
            (a_b - 1) * (ops.digamma(a) - total) + (b_b - 1) * (ops.digamma(b) - total) - log_beta(a_b, b_b)
        )

    def _entropy(self, a: Tensor, b: Tensor) -> Tensor:
        return -self._expected_log_prob(a, b, a, b)

    def _kl_loss(self, a: Tensor, b: Tensor, a_b: Tensor, b_b: Tensor) -> Tensor:
        return self._expected_log_prob(a, b, a, b) - self._expected_log_prob(a, b, a_b, b_b)

    def _sample(self, shape: Shape, a: Tensor, b: Tensor) -> Tensor:
        return _core.sigmoid(self._log_gamma(shape, a) - self._log_gamma(shape, b))


class LogNormal(Family):
    """The distribution of `exp(x)`, where x is normal with mean `loc` and standard deviation `scale`."""

    _KIND, _POSITIVE = "LogNormal", ("scale",)
    loc, scale = stored("loc"), stored("scale")

    def __init__(
        self,
        loc: Value | None = None,
        scale: Value | None = None,
        seed: int | None = 0,
        dtype: dtypes.Type = dtypes.float32,
        name: str = "LogNormal",
    ) -> None:
        super().__init__(seed, dtype, name, loc=loc, scale=scale)

    def _log_prob(self, x: Tensor, loc: Tensor, scale: Tensor) -> Tensor:
        return on_support(
            x <= 0, x, lambda x: -(((log(x) - loc) / scale) ** 2) / 2 - log(x * scale) - LOG_ROOT_TWO_PI
        )

    def _log_cdf(self, x: Tensor, loc: Tensor, scale: Tensor) -> Tensor:
        return on_support(x <= 0, x, lambda x: log_normal_cdf((log(x) - loc) / scale))

    def _log_survival(self, x: Tensor, loc: Tensor, scale: Tensor) -> Tensor:
        return on_support(x <= 0, x, lambda x: log_normal_cdf((loc - log(x)) / scale), 0.0)

    def _mean(self, loc: Tensor, scale: Tensor) -> Tensor:
        return exp(loc + scale * scale / 2)

    def _mode(self, loc: Tensor, scale: Tensor) -> Tensor:
        return exp(loc - scale * scale)

    def _var(self, loc: Tensor, scale: Tensor) -> Tensor:
        return expm1(scale * scale) * exp(2 * loc + scale * scale)

    def _entropy(self, loc: Tensor, scale: Tensor) -> Tensor:
        return loc + log(scale) + (LOG_ROOT_TWO_PI + 0.5)

    def _kl_loss(self, loc: Tensor, scale: Tensor, loc_b: Tensor, scale_b: Tensor) -> Tensor:
        return normal_kl(loc, scale, loc_b, scale_b)

    def _sample(self, shape: Shape, loc: Tensor, scale: Tensor) -> Tensor:
        return exp(loc + scale * self._normal(shape))
