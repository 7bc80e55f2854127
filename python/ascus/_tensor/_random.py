"""The methods that draw random numbers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import ascus
from ascus import _core
from ascus._tensor._spellings import Spelling

if TYPE_CHECKING:
    from ascus._tensor import Tensor


class Random:
    __slots__ = ()

    def bernoulli(
        self: Tensor, p: Tensor | float | None = None, seed: int | None = None, *, generator: Any = None
    ) -> Tensor:
        """Ones with these elements as their chances, else zeros. With `p` or `seed`, as `ops.bernoulli`."""
        if p is None and seed is None:
            return ascus.mint.bernoulli(self, generator=generator)
        if generator is not None:
            raise TypeError("Tensor.bernoulli: a generator goes with neither p nor seed")
        return ascus.ops.bernoulli(self, 0.5 if p is None else p, seed)

    def uniform(self: Tensor, from_: float = 0.0, to: float = 1.0, generator: Any = None) -> Tensor:
        """A tensor like this one, drawn evenly from `[from_, to)`."""
        return ascus.ops.uniform_(self.new_zeros(self.shape), from_, to, generator=generator)

    def cauchy(self: Tensor, median: float = 0.0, sigma: float = 1.0) -> Tensor:
        """A tensor like this one, drawn from a Cauchy distribution."""
        return _core.cast(ascus.ops.Cauchy(list(self.shape), median, sigma)(), self.dtype)

    def log_normal(self: Tensor, mean: float = 1.0, std: float = 2.0) -> Tensor:
        """A tensor like this one, drawn from a log-normal distribution."""
        return ascus.ops.LogNormalReverse(mean, std)(self)

    bernoulli_ = Spelling()
    exponential_ = Spelling()
    multinomial = Spelling()
    normal_ = Spelling()
    random_ = Spelling()
    random_categorical = Spelling()
    uniform_ = Spelling()
