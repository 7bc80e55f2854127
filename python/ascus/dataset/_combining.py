"""The datasets that are made of several."""

from __future__ import annotations

from collections.abc import Sequence

from ascus import _data
from ascus._arguments import of_type
from ascus.dataset import config
from ascus.dataset._dataset import Dataset
from ascus.dataset._planner import Planner
from ascus.dataset._samplers import DistributedSampler, RandomSampler, Sampler


class _Combined(Dataset):
    def __init__(self, owner: str, datasets: Sequence[Dataset]) -> None:
        self._inputs = [of_type(owner, "each dataset", dataset, Dataset) for dataset in datasets]

    @property
    def children(self) -> list[Dataset]:
        """The datasets that this one reads."""
        return list(self._inputs)


class ZipDataset(_Combined):
    """The columns of several datasets side by side."""

    def __init__(self, datasets: Sequence[Dataset]) -> None:
        super().__init__("zip", of_type("zip", "datasets", datasets, tuple, list))
        if len(datasets) < 2:
            raise ValueError(f"zip: needs at least two datasets, but got {len(datasets)}")

    def _is_endless(self) -> bool:
        return all(dataset._is_endless() for dataset in self._inputs)

    def _plan(self, planner: Planner) -> _data.Plan:
        return _data.zip(planner.plan_each(self._inputs))


class ConcatDataset(_Combined):
    """The rows of one dataset after another."""

    def __init__(self, datasets: Sequence[Dataset]) -> None:
        # One flat list, or a sum of thousands would recurse as deep.
        is_plain = [isinstance(item, ConcatDataset) and item.sampler is None for item in datasets]
        flat = [
            part for i, item in enumerate(datasets) for part in (item.children if is_plain[i] else [item])
        ]
        super().__init__("concat", flat)
        self.sampler: Sampler | None = None

    def use_sampler(self, sampler: Sampler) -> None:
        """An unshuffled `DistributedSampler` takes one shard, and a `RandomSampler` interleaves the parts.

        Each part keeps its own order either way.
        """
        of_type("use_sampler", "the sampler of a concatenation", sampler, DistributedSampler, RandomSampler)
        if sampler.num_samples is not None or sampler.get_child() is not None:
            raise ValueError(
                "use_sampler: the sampler of a concatenation can have no num_samples and no child"
            )
        if isinstance(sampler, RandomSampler) and sampler.replacement:
            raise ValueError("use_sampler: a concatenation cannot be sampled with replacement")
        if isinstance(sampler, DistributedSampler):
            if sampler.is_shuffled():
                raise ValueError(
                    "use_sampler: a concatenation needs shuffle=False; shuffle its parts instead"
                )
            if any(part.is_sharded() for part in self._inputs):
                raise ValueError("use_sampler: a part of this concatenation is already sharded")
        self.sampler = sampler

    def is_shuffled(self) -> bool:
        """Whether it or a part has a random order."""
        return isinstance(self.sampler, RandomSampler) or super().is_shuffled()

    def is_sharded(self) -> bool:
        """Whether it or a part is one of several shards."""
        return (self.sampler is not None and self.sampler.is_sharded()) or super().is_sharded()

    def _plan(self, planner: Planner) -> _data.Plan:
        if isinstance(self.sampler, DistributedSampler):
            return _data.concat(self._shard(self.sampler, planner), None)
        return _data.concat(planner.plan_each(self._inputs), None if self.sampler is None else planner.seed)

    def _shard(self, sampler: DistributedSampler, planner: Planner) -> list[_data.Plan]:
        # The shards are disjoint only if they agree on the parts' orders, even when no seed is set.
        with planner.ordering_by(config.get_seed()):
            parts = planner.plan_each(self._inputs)
        shares, first = [], sampler.shard_id - max(sampler.offset, 0)
        for part in parts:
            shares.append(part.strided(first % sampler.num_shards, sampler.num_shards))
            first -= part.rows()
        return shares


def zip(datasets: Sequence[Dataset]) -> ZipDataset:
    """The columns of all `datasets`, which need distinct names, side by side until the shortest ends."""
    return ZipDataset(datasets)
