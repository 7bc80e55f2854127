"""A distribution carried through a bijector."""

from __future__ import annotations

import copy
import math
from typing import Any

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.nn.probability.bijector import Bijector
from ascus.nn.probability.distribution._base import Distribution


class TransformedDistribution(Distribution):
    """The distribution of `bijector.forward(x)`, where x follows `distribution`.

    Trailing arguments of methods are parameters of `distribution`. A `seed` replaces that one's.
    """

    def __init__(
        self,
        bijector: Bijector,
        distribution: Distribution,
        seed: int | None = None,
        name: str = "transformed_distribution",
    ) -> None:
        owner = type(self).__name__
        _arguments.of_type(owner, "bijector", bijector, Bijector)
        _arguments.of_type(owner, "distribution", distribution, Distribution)
        if distribution.dtype not in dtypes.float_type:
            raise TypeError(f"{owner}: distribution must have a floating dtype, but has {distribution.dtype}")
        settings = {"bijector": bijector, "distribution": distribution, "seed": seed, "name": name}
        super().__init__(seed, distribution.dtype, name, settings)
        self._bijector, self._distribution = bijector, distribution

    @property
    def bijector(self) -> Bijector:
        """The map that is applied to draws."""
        return self._bijector

    @property
    def distribution(self) -> Distribution:
        """The distribution before the map."""
        return self._distribution

    @property
    def is_linear_transformation(self) -> bool:
        """Whether the bijector's Jacobian is constant, which `mean` needs."""
        return self.bijector.is_constant_jacobian

    @property
    def batch_shape(self) -> tuple[int, ...] | None:
        """The shape to which all parameters broadcast, or None if one was left out."""
        inner = self.distribution.batch_shape
        return None if inner is None else self.bijector.shape_mapping(inner)

    def _log_prob(self, value: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        x = self.bijector.inverse(value)
        inner = self.distribution.log_prob(x, *args, **kwargs)
        is_unreached = (inner == -math.inf) | (ops.isnan(x) & ~ops.isnan(value))
        return _core.where(is_unreached, -math.inf, inner + self.bijector.inverse_log_jacobian(value))

    def _tail(self, same: str, opposite: str, value: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        """A decreasing bijector swaps the tails."""
        x = self.bijector.inverse(value)
        kept, swapped = (getattr(self.distribution, name)(x, *args, **kwargs) for name in (same, opposite))
        return _core.where(self.bijector._decreases(x), swapped, kept)

    def _cdf(self, *args: Any, **kwargs: Any) -> Tensor:
        return self._tail("cdf", "survival_function", *args, **kwargs)

    def _survival_function(self, *args: Any, **kwargs: Any) -> Tensor:
        return self._tail("survival_function", "cdf", *args, **kwargs)

    def _log_cdf(self, *args: Any, **kwargs: Any) -> Tensor:
        return self._tail("log_cdf", "log_survival", *args, **kwargs)

    def _log_survival(self, *args: Any, **kwargs: Any) -> Tensor:
        return self._tail("log_survival", "log_cdf", *args, **kwargs)

    def _mean(self, *args: Any, **kwargs: Any) -> Tensor:
        if not self.is_linear_transformation:
            raise NotImplementedError(f"{self.name}: the mean is known only under a linear bijector")
        return self.bijector.forward(self.distribution.mean(*args, **kwargs))

    def _sample(self, shape: tuple[int, ...] = (), *args: Any, **kwargs: Any) -> Tensor:
        _arguments.of_type(f"{self.cls_name}.sample", "shape", shape, tuple)
        source = self.distribution
        if self.seed:
            source = copy.copy(source)
            source._seed = self.seed
        if not self.bijector.batch_shape:
            return self.bijector.forward(source.sample(shape, *args, **kwargs))
        # Each member of the batch needs draws of its own, even where only the bijector tells them apart.
        own = source.sample((0,), *args, **kwargs).shape[1:]
        whole = self.bijector.shape_mapping(own)
        own = (1,) * (len(whole) - len(own)) + own
        extra = tuple(size if mine == 1 else 1 for size, mine in zip(whole, own, strict=True))
        draws = source.sample((*shape, *extra), *args, **kwargs).reshape((*shape, *extra, *own))
        start, rank = len(shape), len(whole)
        paired = (start + axis + offset for axis in range(rank) for offset in (0, rank))
        return self.bijector.forward(draws.transpose((*range(start), *paired)).reshape((*shape, *whole)))
