"""Functions that several distributions share."""

from __future__ import annotations

import math

from ascus import dtype as dtypes
from ascus._core import erfc, lgamma, log, log1p, where
from ascus._tensor import Tensor

LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2


def log_beta(a: Tensor, b: Tensor) -> Tensor:
    """The logarithm of the beta function."""
    return lgamma(a) + lgamma(b) - lgamma(a + b)


def log_normal_cdf(z: Tensor) -> Tensor:
    """The logarithm of the standard normal cdf, exact in both tails."""
    # Below the limit erfc nears underflow, and the asymptotic series of Mills' ratio is exact enough.
    limit = -30.0 if z.dtype == dtypes.float64 else -10.0
    is_far, is_upper = z < limit, z > 0
    far = where(is_far, z, limit)
    r = 1 / (far * far)
    series = log1p(-r * (1 - 3 * r * (1 - 5 * r * (1 - 7 * r)))) - far * far / 2 - log(-far) - LOG_ROOT_TWO_PI
    tail = erfc(where(is_far, 0.0, where(is_upper, z, -z)) / math.sqrt(2)) / 2
    return where(is_far, series, where(is_upper, log1p(-tail), log(where(is_upper, 1.0, tail))))


def normal_kl(mean: Tensor, sd: Tensor, mean_b: Tensor, sd_b: Tensor) -> Tensor:
    """KL(N(mean, sd) || N(mean_b, sd_b))."""
    ratio, distance = sd / sd_b, (mean - mean_b) / sd_b
    return (ratio * ratio + distance * distance - 1) / 2 - log(ratio)
