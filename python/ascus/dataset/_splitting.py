"""`Dataset.split`: parts that never share a row, in any epoch, iterator or process."""

import copy
import itertools
import math
from collections.abc import Sequence
from numbers import Integral
from typing import NamedTuple

from ascus import _data
from ascus._arguments import flag, number, of_type
from ascus.dataset import config
from ascus.dataset._checks import bounded
from ascus.dataset._dataset import Dataset
from ascus.dataset._planner import Planner
from ascus.dataset._samplers import Sampler, SequentialSampler
from ascus.dataset._source import MappableDataset

_FRACTION_TOLERANCE = 1e-5


class _Share(NamedTuple):
    total: int
    first: int
    rows: int
    is_random: bool
    reshuffles: bool
    #: Fixes the order of the whole, and which of its rows are drawn.
    seed: int

    def plan(self, planner: Planner) -> _data.Part:
        order_seed = planner.seed if self.reshuffles else None
        return _data.Part(self.total, self.first, self.rows, self.is_random, self.seed, order_seed)


class _PartSampler(Sampler):
    def __init__(self, whole: Sampler, share: _Share) -> None:
        super().__init__(share.rows)
        self.child_sampler = self._whole = whole
        self._share = share

    def _shuffles(self) -> bool:
        return self._share.is_random

    def _plan(self, planner: Planner, source: MappableDataset) -> _data.Sampler:
        with planner.ordering_by(self._share.seed):
            whole = self._whole._plan(planner, source)
        return self._share.plan(planner).of_sampler(whole)


class SplitDataset(Dataset):
    """One part of a dataset that no sampler reads."""

    def __init__(self, whole: Dataset, share: _Share) -> None:
        self._whole = whole
        self._share = share

    @property
    def children(self) -> list[Dataset]:
        """The dataset that was split."""
        return [self._whole]

    def is_shuffled(self) -> bool:
        """Whether its rows have a random order."""
        return self._share.is_random or self._share.reshuffles

    def _is_endless(self) -> bool:
        return False

    def _plan(self, planner: Planner) -> _data.Plan:
        with planner.ordering_by(self._share.seed):
            whole = planner.plan(self._whole)
        return whole.part(self._share.plan(planner))


def split(dataset: Dataset, sizes: Sequence[float], randomize: bool) -> tuple[Dataset, ...]:
    """See `Dataset.split`."""
    flag("split", "randomize", randomize)
    _check_sizes(sizes)
    if dataset.is_sharded():
        raise RuntimeError("split: a dataset cannot be split after it is sharded; shard the parts instead")
    total = dataset.get_dataset_size()
    counts = _row_counts(sizes, total)
    shares = [
        _Share(total, end - count, count, randomize, dataset.is_shuffled(), config.get_seed())
        for count, end in zip(counts, itertools.accumulate(counts), strict=True)
    ]
    return tuple(_part(dataset, share) for share in shares)


def _part(dataset: Dataset, share: _Share) -> Dataset:
    if not (isinstance(dataset, MappableDataset) and dataset._is_sampled()):
        return SplitDataset(dataset, share)
    part = copy.copy(dataset)
    part.sampler = _PartSampler(dataset.sampler, share)
    part.add_sampler(SequentialSampler())  # For `use_sampler` to replace.
    return part


def _check_sizes(sizes: Sequence[float]) -> None:
    are_counts = {isinstance(size, Integral) for size in of_type("split", "sizes", sizes, list, tuple)}
    if len(are_counts) != 1:
        raise ValueError(f"split: sizes must be some ints or some floats, but got {sizes}")
    for size in sizes:
        if isinstance(size, Integral):
            bounded("split", "each of sizes", size, 1, 2**63 - 1)
        else:
            number("split", "each of sizes", size, "(0, 1]")
    if are_counts == {False} and not math.isclose(sum(sizes), 1, abs_tol=_FRACTION_TOLERANCE):
        raise ValueError(f"split: the fractions {sizes} must add up to 1")


def _row_counts(sizes: Sequence[float], total: int) -> list[int]:
    if isinstance(sizes[0], Integral):
        if sum(sizes) != total:
            raise RuntimeError(f"split: the sizes {sizes} must add up to the dataset's {total} rows")
        return [int(size) for size in sizes]
    counts = [round(float(size) * total) for size in sizes]
    shortfall = total - sum(counts)
    adjusted = next((position for position, count in enumerate(counts) if count + shortfall > 0), None)
    if adjusted is None or min(counts) == 0:
        raise RuntimeError(f"split: the fractions {sizes} of {total} rows would leave a part empty")
    counts[adjusted] += shortfall
    return counts
