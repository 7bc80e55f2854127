"""Distributions that shift and stretch one standard form."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import ClassVar

from ascus import _core, ops
from ascus import dtype as dtypes
from ascus._core import exp, expm1, lgamma, log, log1p, where
from ascus._tensor import Tensor
from ascus.nn.probability._parameters import Value, stored
from ascus.nn.probability.distribution._family import Family
from ascus.nn.probability.distribution._special import LOG_ROOT_TWO_PI, log_beta, log_normal_cdf, normal_kl
from ascus.ops._draws import Shape

_EULER = 0.5772156649015329


class _Symmetric(Family):
    """A distribution whose last two parameters are its centre and its scale."""

    def _mean(self, *parameters: Tensor) -> Tensor:
        return parameters[-2]

    def _mode(self, *parameters: Tensor) -> Tensor:
        return parameters[-2]

    def _log_survival(self, x: Tensor, *parameters: Tensor) -> Tensor:
        *others, loc, scale = parameters
        mirrored: Tensor = self._formula("log_cdf", -x, *others, -loc, scale)
        return mirrored


class Normal(_Symmetric):
    """The Gaussian distribution."""

    _KIND, _POSITIVE = "Normal", ("sd",)
    _LABELS: ClassVar[Mapping[str, str]] = {"sd": "standard deviation"}

    def __init__(
        self,
        mean: Value | None = None,
        sd: Value | None = None,
        seed: int | None = None,
        dtype: dtypes.Type = dtypes.float32,
        name: str = "Normal",
    ) -> None:
        super().__init__(seed, dtype, name, mean=mean, sd=sd)

    def _log_prob(self, x: Tensor, mean: Tensor, sd: Tensor) -> Tensor:
        return -(((x - mean) / sd) ** 2) / 2 - log(sd) - LOG_ROOT_TWO_PI

    def _log_cdf(self, x: Tensor, mean: Tensor, sd: Tensor) -> Tensor:
        return log_normal_cdf((x - mean) / sd)

    def _sd(self, mean: Tensor, sd: Tensor) -> Tensor:
        return sd

    def _entropy(self, mean: Tensor, sd: Tensor) -> Tensor:
        return log(sd) + (LOG_ROOT_TWO_PI + 0.5)

    def _kl_loss(self, mean: Tensor, sd: Tensor, mean_b: Tensor, sd_b: Tensor) -> Tensor:
        return normal_kl(mean, sd, mean_b, sd_b)

    def _sample(self, shape: Shape, mean: Tensor, sd: Tensor) -> Tensor:
        return mean + sd * self._normal(shape)


class Logistic(_Symmetric):
    """The distribution whose cdf is `sigmoid((x - loc) / scale)`."""

    _KIND, _POSITIVE = "Logistic", ("scale",)
    _LABELS: ClassVar[Mapping[str, str]] = {"loc": "location"}
    loc, scale = stored("loc"), stored("scale")

    def __init__(
        self,
        loc: Value | None = None,
        scale: Value | None = None,
        seed: int | None = None,
        dtype: dtypes.Type = dtypes.float32,
        name: str = "Logistic",
    ) -> None:
        super().__init__(seed, dtype, name, loc=loc, scale=scale)

    def _log_prob(self, x: Tensor, loc: Tensor, scale: Tensor) -> Tensor:
        z = (x - loc) / scale
        return _core.logsigmoid(z) + _core.logsigmoid(-z) - log(scale)

    def _log_cdf(self, x: Tensor, loc: Tensor, scale: Tensor) -> Tensor:
        return _core.logsigmoid((x - loc) / scale)

    def _sd(self, loc: Tensor, scale: Tensor) -> Tensor:
        return scale * (math.pi / math.sqrt(3))

    def _entropy(self, loc: Tensor, scale: Tensor) -> Tensor:
        return log(scale) + 2

    def _sample(self, shape: Shape, loc: Tensor, scale: Tensor) -> Tensor:
        u = self._uniform(shape)
        return loc + scale * (log(u) - log1p(-u))


class Cauchy(_Symmetric):
    """The distribution of `loc + scale * tan(angle)` for a uniform angle. It has no mean and no variance."""

    _KIND, _POSITIVE = "Cauchy", ("scale",)
    _LABELS: ClassVar[Mapping[str, str]] = {"loc": "location"}
    loc, scale = stored("loc"), stored("scale")

    def __init__(
        self,
        loc: Value | None = None,
        scale: Value | None = None,
        seed: int | None = None,
        dtype: dtypes.Type = dtypes.float32,
        name: str = "Cauchy",
    ) -> None:
        super().__init__(seed, dtype, name, loc=loc, scale=scale)

    def _log_prob(self, x: Tensor, loc: Tensor, scale: Tensor) -> Tensor:
        return -log1p(((x - loc) / scale) ** 2) - log(math.pi * scale)

    def _log_cdf(self, x: Tensor, loc: Tensor, scale: Tensor) -> Tensor:
        return log(_core.atan2(scale, loc - x) / math.pi)

    def _mean(self, *parameters: Tensor) -> Tensor:
        raise ValueError("Cauchy: the mean is undefined")

    def _var(self, loc: Tensor, scale: Tensor) -> Tensor:
        raise ValueError("Cauchy: the variance and the standard deviation are undefined")

    def _entropy(self, loc: Tensor, scale: Tensor) -> Tensor:
        return log(4 * math.pi * scale)

    def _kl_loss(self, loc: Tensor, scale: Tensor, loc_b: Tensor, scale_b: Tensor) -> Tensor:
        return log1p(((scale - scale_b) ** 2 + (loc - loc_b) ** 2) / (4 * scale * scale_b))

    def _sample(self, shape: Shape, loc: Tensor, scale: Tensor) -> Tensor:
        return loc - scale / _core.tan(math.pi * self._uniform(shape))


class Laplace(_Symmetric):
    """The density `exp(-|x - mean| / sd) / (2 * sd)`: `sd` is the scale, not the standard deviation."""

    _KIND, _POSITIVE = "Laplace", ("sd",)

    def __init__(
        self,
        mean: Value | None = None,
        sd: Value | None = None,
        seed: int | None = None,
        dtype: dtypes.Type = dtypes.float32,
        name: str = "Laplace",
    ) -> None:
        super().__init__(seed, dtype, name, mean=mean, sd=sd)

    def _log_prob(self, x: Tensor, mean: Tensor, sd: Tensor) -> Tensor:
        return -_core.abs(x - mean) / sd - log(2 * sd)

    def _log_cdf(self, x: Tensor, mean: Tensor, sd: Tensor) -> Tensor:
        z = (x - mean) / sd
        return where(z < 0, z - math.log(2), log1p(-exp(-where(z < 0, 0.0, z)) / 2))

    def _sd(self, mean: Tensor, sd: Tensor) -> Tensor:
        return math.sqrt(2) * sd

    def _entropy(self, mean: Tensor, sd: Tensor) -> Tensor:
        return log(2 * sd) + 1

    def _kl_loss(self, mean: Tensor, sd: Tensor, mean_b: Tensor, sd_b: Tensor) -> Tensor:
        distance = _core.abs(mean - mean_b)
        return (sd * exp(-distance / sd) + distance) / sd_b - log(sd / sd_b) - 1

    def _sample(self, shape: Shape, mean: Tensor, sd: Tensor) -> Tensor:
        return mean + sd * log(self._uniform(shape) / self._uniform(shape))


class StudentT(_Symmetric):
    """Student's t with `df` degrees of freedom, shifted by `mean` and scaled by `sd`."""

    _KIND, _POSITIVE = "StudentT", ("df", "sd")

    def __init__(
        self,
        df: Value | None = None,
        mean: Value | None = None,
        sd: Value | None = None,
        seed: int | None = None,
        dtype: dtypes.Type = dtypes.float32,
        name: str = "StudentT",
    ) -> None:
        super().__init__(seed, dtype, name, df=df, mean=mean, sd=sd)

    def _log_norm(self, df: Tensor, sd: Tensor) -> Tensor:
        return log(df) / 2 + log(sd) + log_beta(df / 2, ops.full_like(df, 0.5))

    def _log_prob(self, x: Tensor, df: Tensor, mean: Tensor, sd: Tensor) -> Tensor:
        return -(df + 1) / 2 * log1p(((x - mean) / sd) ** 2 / df) - self._log_norm(df, sd)

    def _log_cdf(self, x: Tensor, df: Tensor, mean: Tensor, sd: Tensor) -> Tensor:
        # The incomplete beta function has no derivative at the centre, where the cdf is all but straight.
        is_central = _core.abs(x - mean) < 1e-6 * sd
        line = 0.5 + where(is_central, x - mean, 0.0) * exp(-self._log_norm(df, sd))
        squared = where(is_central, 0.5, ((x - mean) / sd) ** 2)
        a = _core.broadcast_to(df / 2, squared.shape)
        half, ratio = ops.full_like(a, 0.5), squared / df
        # Near the centre 1 / (1 + ratio) rounds to 1, so there the complement is used.
        central = 1 - _core.betainc(half, a, 1 / (1 + 1 / ratio))
        tail = where(squared < 1, central, _core.betainc(a, half, 1 / (1 + ratio))) / 2
        return where(is_central, log(line), where(x < mean, log(tail), log1p(-tail)))

    def _mean(self, *parameters: Tensor) -> Tensor:
        df, mean, _ = parameters
        return where(df > 1, mean, math.nan)

    def _var(self, df: Tensor, mean: Tensor, sd: Tensor) -> Tensor:
        return where(df > 1, sd * sd * df / _core.maximum(df - 2, 0.0), math.nan)

    def _entropy(self, df: Tensor, mean: Tensor, sd: Tensor) -> Tensor:
        return (df + 1) / 2 * (ops.digamma((df + 1) / 2) - ops.digamma(df / 2)) + self._log_norm(df, sd)

    def _sample(self, shape: Shape, df: Tensor, mean: Tensor, sd: Tensor) -> Tensor:
        half = ops.stop_gradient(df) / 2
        return mean + sd * self._normal(shape) * exp((log(half) - self._log_gamma(shape, half)) / 2)


class HalfNormal(Family):
    """The distribution of `mean + |z| * sd` for a standard normal z. Its density is 0 below `mean`."""

    _KIND, _POSITIVE = "HalfNormal", ("sd",)

    def __init__(
        self,
        mean: Value | None = None,
        sd: Value | None = None,
        seed: int | None = None,
        dtype: dtypes.Type = dtypes.float32,
        name: str = "HalfNormal",
    ) -> None:
        super().__init__(seed, dtype, name, mean=mean, sd=sd)

    def _log_prob(self, x: Tensor, mean: Tensor, sd: Tensor) -> Tensor:
        z = (x - mean) / sd
        return where(z < 0, -math.inf, math.log(2) - LOG_ROOT_TWO_PI - z * z / 2 - log(sd))

    def _cdf(self, x: Tensor, mean: Tensor, sd: Tensor) -> Tensor:
        return _core.erf(_core.maximum(x - mean, 0.0) / (sd * math.sqrt(2)))

    def _log_survival(self, x: Tensor, mean: Tensor, sd: Tensor) -> Tensor:
        return where(x <= mean, 0.0, math.log(2) + log_normal_cdf((mean - x) / sd))

    def _mean(self, mean: Tensor, sd: Tensor) -> Tensor:
        return mean + sd * math.sqrt(2 / math.pi)

    def _mode(self, mean: Tensor, sd: Tensor) -> Tensor:
        return mean

    def _sd(self, mean: Tensor, sd: Tensor) -> Tensor:
        return sd * math.sqrt(1 - 2 / math.pi)

    def _entropy(self, mean: Tensor, sd: Tensor) -> Tensor:
        return log(sd / 2) + (LOG_ROOT_TWO_PI + 0.5)

    def _sample(self, shape: Shape, mean: Tensor, sd: Tensor) -> Tensor:
        return mean + sd * _core.abs(self._normal(shape))


class Gumbel(Family):
    """The distribution of maxima, whose cdf is `exp(-exp(-(x - loc) / scale))`."""

    _KIND, _POSITIVE = "Gumbel", ("scale",)
    loc, scale = stored("loc"), stored("scale")

    def __init__(
        self,
        loc: Value,
        scale: Value,
        seed: int | None = 0,
        dtype: dtypes.Type = dtypes.float32,
        name: str = "Gumbel",
    ) -> None:
        super().__init__(seed, dtype, name, loc=loc, scale=scale)

    def _log_prob(self, x: Tensor, loc: Tensor, scale: Tensor) -> Tensor:
        z = (x - loc) / scale
        return where(z == -math.inf, -math.inf, -z - exp(-z) - log(scale))

    def _log_cdf(self, x: Tensor, loc: Tensor, scale: Tensor) -> Tensor:
        return -exp((loc - x) / scale)

    def _mean(self, loc: Tensor, scale: Tensor) -> Tensor:
        return loc + _EULER * scale

    def _mode(self, loc: Tensor, scale: Tensor) -> Tensor:
        return loc

    def _sd(self, loc: Tensor, scale: Tensor) -> Tensor:
        return scale * (math.pi / math.sqrt(6))

    def _entropy(self, loc: Tensor, scale: Tensor) -> Tensor:
        return log(scale) + (1 + _EULER)

    def _kl_loss(self, loc: Tensor, scale: Tensor, loc_b: Tensor, scale_b: Tensor) -> Tensor:
        ratio, shift = scale / scale_b, (loc - loc_b) / scale_b
        return shift - log(ratio) + _EULER * (ratio - 1) + expm1(lgamma(1 + ratio) - shift)

    def _sample(self, shape: Shape, loc: Tensor, scale: Tensor) -> Tensor:
        return loc - scale * log(-log(self._uniform(shape)))
