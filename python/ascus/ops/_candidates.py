"""Samples of classes that stand in for all of them, in a loss over very many."""

from __future__ import annotations

import math
from typing import Any

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import checked_tensor
from ascus.ops._draws import SeededPrimitive, categories, exponential, first_arrivals
from ascus.ops._guards import index_dtype
from ascus.ops._limits import largest_finite, whole_range
from ascus.ops._primitive import Primitive
from ascus.ops._selection import coordinates, flattened

__all__ = [
    "ComputeAccidentalHits", "LogUniformCandidateSampler", "UniformCandidateSampler",
    "log_uniform_candidate_sampler", "uniform_candidate_sampler",
]  # fmt: skip

Triple = tuple[Tensor, Tensor, Tensor]


def _check_classes(op: str, true_classes: Tensor, num_true: int) -> None:
    index_dtype(op, "the dtype of true_classes", checked_tensor(op, true_classes).dtype)
    if true_classes.shape[1:] != (num_true,):
        raise ValueError(f"{op}: true_classes must be [rows, {num_true}], but is {true_classes.shape}")


class _CandidateSampler(SeededPrimitive):
    def _set_up(
        self, num_true: int, num_sampled: int, unique: bool, range_max: int, seed: int, **settings: Any
    ) -> None:
        name = type(self).__name__
        counts = {"num_true": num_true, "num_sampled": num_sampled, "range_max": range_max}
        counts = {key: _arguments.integer(name, key, count, at_least=1) for key, count in counts.items()}
        if _arguments.flag(name, "unique", unique) and num_sampled > range_max:
            raise ValueError(f"{name}: cannot draw {num_sampled} distinct classes from {range_max}")
        self._start({"seed": seed}, unique=unique, **counts, **settings)

    def _chances(self, classes: Tensor) -> Tensor:
        """The Float64 probability of each class, in one draw."""
        raise NotImplementedError

    def _quantiles(self, shares: Tensor) -> Tensor:
        """Real numbers whose whole parts are the classes at these quantiles."""
        raise NotImplementedError

    def _weights(self, avoided: Tensor | None) -> Tensor:
        classes = _core.iota(self.range_max)
        if avoided is None:
            return self._chances(classes)
        # Such a weight is drawn only when nothing else is left.
        slots = _core.where((avoided >= 0) & (avoided < self.range_max), avoided, self.range_max)
        factors = _core.constant((self.range_max + 1,), dtypes.float64, 1)
        factors = _core.scatter(factors, slots, Tensor(1e-100, dtypes.float64), _core.ScatterMode.Replace, 0)
        return self._chances(classes) * factors[:-1]

    def _sample(self, true_classes: Tensor, avoids_hits: bool) -> Triple:
        _check_classes(self.name, true_classes, self.num_true)
        if self.range_max - 1 > whole_range(self.name, true_classes.dtype)[1]:
            raise ValueError(
                f"{self.name}: {true_classes.dtype} cannot hold every class below {self.range_max}"
            )
        key, count, avoided = self._key(), self.num_sampled, true_classes if avoids_hits else None
        if self.unique:
            waits = exponential(key, (count + self.range_max,), dtypes.float64)
            sampled = first_arrivals(waits[count:], self._weights(avoided), count)
            # Drawing until a new class turns up meets the earlier ones a geometric number of times.
            taken = _core.cumsum(self._chances(sampled), 0, False)[:-1]
            repeats = _core.sum(_core.floor(-waits[1:count] / _core.log(taken)), (0,))
        elif avoids_hits:
            sampled = categories(self.name, key, self._weights(avoided), count, True)
        else:
            places = self._quantiles(_core.random_uniform(key, (count,), dtypes.float64))
            sampled = _core.minimum(_core.cast(places, dtypes.int64), self.range_max - 1)

        def expected(classes: Tensor) -> Tensor:
            chances = self._chances(classes)
            counts = chances * count
            if self.unique:
                counts = _core.where(
                    repeats > 0, -_core.expm1((repeats + count) * _core.log1p(-chances)), counts
                )
            return _core.cast(counts, dtypes.float32)

        return _core.cast(sampled, true_classes.dtype), expected(true_classes), expected(sampled)


class UniformCandidateSampler(_CandidateSampler):
    """`uniform_candidate_sampler` with fixed settings. Each call draws anew."""

    def __init__(
        self,
        num_true: int,
        num_sampled: int,
        unique: bool,
        range_max: int,
        seed: int = 0,
        remove_accidental_hits: bool = False,
    ) -> None:
        _arguments.flag("UniformCandidateSampler", "remove_accidental_hits", remove_accidental_hits)
        self._set_up(
            num_true, num_sampled, unique, range_max, seed, remove_accidental_hits=remove_accidental_hits
        )

    def _chances(self, classes: Tensor) -> Tensor:
        return _core.constant(classes.shape, dtypes.float64, 1 / self.range_max)

    def _quantiles(self, shares: Tensor) -> Tensor:
        return _core.multiply(shares, self.range_max)

    def __call__(self, true_classes: Tensor) -> Triple:
        return self._sample(true_classes, self.remove_accidental_hits)


class LogUniformCandidateSampler(_CandidateSampler):
    """`log_uniform_candidate_sampler` with fixed settings. Each call draws anew."""

    def __init__(
        self, num_true: int = 1, num_sampled: int = 5, unique: bool = True, range_max: int = 5, seed: int = 0
    ) -> None:
        self._set_up(num_true, num_sampled, unique, range_max, seed)

    def _chances(self, classes: Tensor) -> Tensor:
        return _core.log1p(1 / (_core.cast(classes, dtypes.float64) + 1)) / math.log1p(self.range_max)

    def _quantiles(self, shares: Tensor) -> Tensor:
        return _core.expm1(shares * math.log1p(self.range_max))

    def __call__(self, true_classes: Tensor) -> Triple:
        return self._sample(true_classes, False)


def uniform_candidate_sampler(
    true_classes: Tensor,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    seed: int = 0,
    remove_accidental_hits: bool = False,
) -> Triple:
    """Classes below `range_max`, all equally likely; then how often each true and each sampled class is
    expected in such a sample. A seed other than 0 fixes the result.

    `remove_accidental_hits` avoids the true classes for as long as others are left.
    """
    sampler = UniformCandidateSampler(num_true, num_sampled, unique, range_max, seed, remove_accidental_hits)
    return sampler(true_classes)


def log_uniform_candidate_sampler(
    true_classes: Tensor,
    num_true: int = 1,
    num_sampled: int = 5,
    unique: bool = True,
    range_max: int = 5,
    seed: int = 0,
) -> Triple:
    """`uniform_candidate_sampler`, but class c is drawn in proportion to log((c + 2) / (c + 1))."""
    return LogUniformCandidateSampler(num_true, num_sampled, unique, range_max, seed)(true_classes)


class ComputeAccidentalHits(Primitive):
    """For each true class that was sampled: its row, its place in the sample, and a logit that masks it."""

    def __init__(self, num_true: int = 1) -> None:
        name = "ComputeAccidentalHits"
        super().__init__(name, num_true=_arguments.integer(name, "num_true", num_true, at_least=1))

    def __call__(self, true_classes: Tensor, sampled_candidates: Tensor) -> Triple:
        op = self.name
        _check_classes(op, true_classes, self.num_true)
        index_dtype(op, "the dtype of sampled_candidates", checked_tensor(op, sampled_candidates).dtype)
        is_hit = _core.equal(_core.expand_dims(true_classes, 2), flattened(op, sampled_candidates))
        rows, _, positions = coordinates(_core.true_positions(is_hit), is_hit.shape)
        weights = _core.full(rows.shape, dtypes.float32, -largest_finite(dtypes.float32))
        return _core.cast(rows, dtypes.int32), positions, weights
