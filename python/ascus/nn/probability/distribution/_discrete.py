"""Distributions over whole numbers."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import ClassVar

from ascus import _core, ops
from ascus import dtype as dtypes
from ascus._core import lgamma, log, log1p, where
from ascus._tensor import Tensor
from ascus.nn.probability._parameters import Value, common_shape, required, stored
from ascus.nn.probability.distribution._family import Family, on_support
from ascus.ops import xlogy
from ascus.ops._draws import Shape


def _trial_entropy(p: Tensor) -> Tensor:
    return -xlogy(p, p) - xlogy(1 - p, 1 - p)


def _trial_kl(p: Tensor, q: Tensor) -> Tensor:
    return -_trial_entropy(p) - xlogy(p, q) - xlogy(1 - p, 1 - q)


class _OfProbabilities(Family):
    _IS_DISCRETE = True
    probs = stored("probs")

    def _validated(self, values: dict[str, Tensor]) -> dict[str, Tensor]:
        demand = "probs must be above 0 and below 1"
        return {key: required(self.cls_name, p, (p > 0) & (p < 1), demand) for key, p in values.items()}


class Bernoulli(_OfProbabilities):
    """1 with probability `probs`, and otherwise 0. Between those, `log_prob` interpolates."""

    _KIND = "Bernoulli"
    _KEYWORDS: ClassVar[Mapping[str, str]] = {"probs": "probs1"}

    def __init__(
        self,
        probs: Value | None = None,
        seed: int | None = None,
        dtype: dtypes.Type = dtypes.int32,
        name: str = "Bernoulli",
    ) -> None:
        super().__init__(seed, dtype, name, probs=probs)

    def _log_prob(self, x: Tensor, p: Tensor) -> Tensor:
        return xlogy(x, p) + xlogy(1 - x, 1 - p)

    def _cdf(self, x: Tensor, p: Tensor) -> Tensor:
        return where(x < 0, 0.0, where(x < 1, 1 - p, 1.0))

    def _survival_function(self, x: Tensor, p: Tensor) -> Tensor:
        return where(x < 0, 1.0, where(x < 1, p, 0.0))

    def _mean(self, p: Tensor) -> Tensor:
        return p

    def _mode(self, p: Tensor) -> Tensor:
        return p > 0.5

    def _var(self, p: Tensor) -> Tensor:
        return p * (1 - p)

    def _entropy(self, p: Tensor) -> Tensor:
        return _trial_entropy(p)

    def _kl_loss(self, p: Tensor, p_b: Tensor) -> Tensor:
        return _trial_kl(p, p_b)

    def _sample(self, shape: Shape, p: Tensor) -> Tensor:
        return self._uniform(shape) < p


class Geometric(_OfProbabilities):
    """The number of failures before the first success, in trials that succeed with probability `probs`."""

    _KIND = "Geometric"
    _KEYWORDS: ClassVar[Mapping[str, str]] = {"probs": "probs1"}

    def __init__(
        self,
        probs: Value | None = None,
        seed: int | None = None,
        dtype: dtypes.Type = dtypes.int32,
        name: str = "Geometric",
    ) -> None:
        super().__init__(seed, dtype, name, probs=probs)

    def _log_prob(self, x: Tensor, p: Tensor) -> Tensor:
        return where(x < 0, -math.inf, _core.floor(x) * log1p(-p) + log(p))

    def _log_survival(self, x: Tensor, p: Tensor) -> Tensor:
        return where(x < 0, 0.0, (_core.floor(x) + 1) * log1p(-p))

    def _mean(self, p: Tensor) -> Tensor:
        return (1 - p) / p

    def _mode(self, p: Tensor) -> Tensor:
        return ops.zeros_like(p)

    def _var(self, p: Tensor) -> Tensor:
        return (1 - p) / (p * p)

    def _entropy(self, p: Tensor) -> Tensor:
        return _trial_entropy(p) / p

    def _kl_loss(self, p: Tensor, p_b: Tensor) -> Tensor:
        return _trial_kl(p, p_b) / p

    def _sample(self, shape: Shape, p: Tensor) -> Tensor:
        return _core.floor(log(self._uniform(shape)) / log1p(-ops.stop_gradient(p)))


class Categorical(_OfProbabilities):
    """An index into the last axis of `probs`. `mean`, `var` and `sd` keep that axis, with size 1."""

    _KIND = "Categorical"

    def __init__(
        self,
        probs: Value | None = None,
        seed: int | None = None,
        dtype: dtypes.Type = dtypes.int32,
        name: str = "Categorical",
    ) -> None:
        super().__init__(seed, dtype, name, probs=probs)

    def _validated(self, values: dict[str, Tensor]) -> dict[str, Tensor]:
        if (p := super()._validated(values).get("probs")) is None:
            return {}
        tolerance = 1e-5 if p.itemsize >= 4 else 1e-2
        is_whole = _core.abs(self._widened([p])[0].sum(-1) - 1) < tolerance
        return {"probs": required(self.cls_name, p, is_whole, "probs must sum to 1 along the last axis")}

    def _widened(self, values: Sequence[Tensor]) -> list[Tensor]:
        if any(p.ndim == 0 for p in values):
            raise ValueError(f"{self.cls_name}: probs needs an axis of categories, but is a scalar")
        return super()._widened(values)

    def _entry(self, table: Tensor, index: Tensor) -> Tensor:
        """Each row's entry at `index`, which broadcasts with the rows and is kept within them."""
        count = table.shape[-1]
        shape = common_shape(self.cls_name, [index, table[..., 0]])
        within = _core.cast(where(index > 0, _core.minimum(index, count - 1), 0.0), dtypes.int64)
        places = _core.broadcast_to(within, shape)[..., None]
        return _core.take_along_axis(_core.broadcast_to(table, (*shape, count)), places, len(shape))[..., 0]

    def _prob(self, x: Tensor, p: Tensor) -> Tensor:
        return where((x > -1) & (x < p.shape[-1]), self._entry(p, x), math.nan)

    def _cdf(self, x: Tensor, p: Tensor) -> Tensor:
        below = self._entry(_core.minimum(ops.cumsum(p, -1), 1.0), x)
        return where(x < 0, 0.0, where(x >= p.shape[-1] - 1, 1.0, below))

    def _mean(self, p: Tensor) -> Tensor:
        return (p * ops.arange(p.shape[-1])).sum(-1, keepdims=True)

    def _mode(self, p: Tensor) -> Tensor:
        return _core.argmax(p, p.ndim - 1)

    def _var(self, p: Tensor) -> Tensor:
        return (p * (ops.arange(p.shape[-1]) - self._mean(p)) ** 2).sum(-1, keepdims=True)

    def _entropy(self, p: Tensor) -> Tensor:
        return -xlogy(p, p).sum(-1)

    def _kl_loss(self, p: Tensor, p_b: Tensor) -> Tensor:
        return (xlogy(p, p) - xlogy(p, p_b)).sum(-1)

    def _sample(self, shape: Shape, p: Tensor) -> Tensor:
        # The first of independent exponential waits, each at its category's rate.
        return _core.argmax(p / -log(self._uniform(shape)), len(shape) - 1)


class Poisson(Family):
    """The number of events in a unit of time, at a constant `rate`."""

    _KIND, _POSITIVE, _IS_DISCRETE, _TAKES_NUMBERS = "Poisson", ("rate",), True, False
    rate = stored("rate")

    def __init__(
        self,
        rate: Value | None = None,
        seed: int | None = None,
        dtype: dtypes.Type = dtypes.float32,
        name: str = "Poisson",
    ) -> None:
        super().__init__(seed, dtype, name, rate=rate)

    def _log_prob(self, x: Tensor, rate: Tensor) -> Tensor:
        return on_support((x < 0) | (x == math.inf), x, lambda x: xlogy(x, rate) - rate - lgamma(x + 1))

    def _next_count(self, x: Tensor) -> Tensor:
        return _core.floor(ops.stop_gradient(x)) + 1

    def _cdf(self, x: Tensor, rate: Tensor) -> Tensor:
        return on_support(x < 0, x, lambda x: _core.igammac(self._next_count(x), rate), 0.0)

    def _survival_function(self, x: Tensor, rate: Tensor) -> Tensor:
        return on_support(x < 0, x, lambda x: _core.igamma(self._next_count(x), rate), 1.0)

    def _mean(self, rate: Tensor) -> Tensor:
        return rate

    def _mode(self, rate: Tensor) -> Tensor:
        return _core.floor(rate)

    def _var(self, rate: Tensor) -> Tensor:
        return rate

    def _sample(self, shape: Shape, rate: Tensor) -> Tensor:
        return _core.random_poisson(self._key(), shape, rate)
