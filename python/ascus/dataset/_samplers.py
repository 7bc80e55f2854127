"""Samplers, which choose the rows that each epoch reads from a random-access source."""

import enum
import operator
from collections.abc import Iterable, Iterator, Sized
from itertools import islice
from numbers import Integral
from typing import Any

from ascus import _data
from ascus._arguments import flag, of_type
from ascus.dataset import config
from ascus.dataset._checks import bounded, sample_limit
from ascus.dataset._planner import Planner


class Shuffle(enum.StrEnum):
    """The ways in which a source may shuffle."""

    FALSE = "false"
    ADAPTIVE = "adaptive"
    GLOBAL = "global"
    PARTIAL = "partial"
    FILES = "files"
    INFILE = "infile"


class Sampler:
    """Subclasses define `__iter__`, which gives one epoch's indices and may read `self.dataset_size`."""

    # Subclasses often leave out `super().__init__()`.
    dataset_size = 0
    num_samples: int | None = None

    def __init__(self, num_samples: int | None = None) -> None:
        self.num_samples = sample_limit(type(self).__name__, num_samples)

    def __iter__(self) -> Iterator[int]:
        raise NotImplementedError(f"{type(self).__name__} does not define __iter__")

    def get_num_samples(self) -> int | None:
        """The most indices that an epoch has, or None if there is no limit."""
        return self.num_samples

    def _plan(self, planner: Planner) -> _data.Sampler:
        who = f"the sampler {type(self).__name__}"
        order = planner.integer_callback(who, self._indices)
        return _data.callback_sampler(order, planner.integer_callback(who, self._count))

    def _indices(self, rows: int) -> list[int]:
        self.dataset_size = rows
        return [operator.index(index) for index in islice(self, self.num_samples or None)]

    def _count(self, rows: int) -> int:
        """Asks for a length where there is one, since `__iter__` may count epochs or draw random numbers."""
        self.dataset_size = rows
        sized = self._sized()
        return len(self._indices(rows)) if sized is None else min(len(sized), self.num_samples or len(sized))

    def _sized(self) -> Sized | None:
        return self if isinstance(self, Sized) else None


class IterableSampler(Sampler):
    """Takes each epoch's indices from any iterable."""

    def __init__(self, indices: Iterable[int], num_samples: int | None) -> None:
        super().__init__(num_samples)
        self.indices = list(islice(indices, self.num_samples)) if is_one_shot(indices) else indices

    def __iter__(self) -> Iterator[int]:
        return iter(self.indices)

    def _sized(self) -> Sized | None:
        return self.indices if isinstance(self.indices, Sized) else None


class BuiltInSampler(Sampler):
    """A sampler that runs in the engine."""

    def _plan(self, planner: Planner) -> _data.Sampler:
        if type(self).__iter__ is not Sampler.__iter__:
            return super()._plan(planner)
        sampler = self._unlimited(planner.seed)
        return sampler.limited(self.num_samples) if self.num_samples else sampler

    def _unlimited(self, seed: int) -> _data.Sampler:
        raise NotImplementedError


class SequentialSampler(BuiltInSampler):
    """The rows in their order, from `start_index` on."""

    def __init__(self, start_index: int | None = None, num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        start = 0 if start_index is None else start_index
        self.start_index = bounded("SequentialSampler", "start_index", start, 0, 2**63 - 1)

    def _unlimited(self, seed: int) -> _data.Sampler:
        return _data.sequential_sampler(self.start_index)


class RandomSampler(BuiltInSampler):
    """The rows in a new random order each epoch. With `replacement`, each is drawn from all of them."""

    def __init__(
        self, replacement: bool = False, num_samples: int | None = None, shuffle: Shuffle = Shuffle.GLOBAL
    ) -> None:
        super().__init__(num_samples)
        self.replacement = flag("RandomSampler", "replacement", replacement)
        if of_type("RandomSampler", "shuffle", shuffle, Shuffle) is not Shuffle.GLOBAL:
            raise NotImplementedError(
                f"RandomSampler: Ascus supports only Shuffle.GLOBAL, not {shuffle.name}"
            )

    def _unlimited(self, seed: int) -> _data.Sampler:
        return _data.random_sampler(self.replacement, seed)


class DistributedSampler(BuiltInSampler):
    """Every `num_shards`th row, from row `shard_id`; the shards wrap round to be equally long.

    With an `offset` of 0 or more they do not wrap, and the first row goes to that shard.
    """

    def __init__(
        self,
        num_shards: int,
        shard_id: int,
        shuffle: bool = True,
        num_samples: int | None = None,
        offset: int = -1,
    ) -> None:
        super().__init__(num_samples)
        self.num_shards = bounded("DistributedSampler", "num_shards", num_shards, 1)
        self.shard_id = bounded("DistributedSampler", "shard_id", shard_id, 0, num_shards - 1)
        self.shuffle = flag("DistributedSampler", "shuffle", shuffle)
        self.offset = bounded("DistributedSampler", "offset", offset, -1, num_shards)

    def _unlimited(self, seed: int) -> _data.Sampler:
        # Shards must agree on one order even when no seed is set, so they never use a fresh one.
        shared_seed = config.get_seed()
        return _data.distributed_sampler(
            self.shard_id, self.num_shards, self.offset, self.shuffle, shared_seed
        )


def is_one_shot(iterable: object) -> bool:
    """Whether it is a generator or a built-in iterator. An iterator class may rewind in its `__iter__`."""
    return isinstance(iterable, Iterator) and not hasattr(iterable.__iter__, "__func__")


def choose_sampler(
    owner: str,
    sampler: Any,
    num_samples: int | None,
    shuffle: bool | None,
    num_shards: int | None,
    shard_id: int | None,
) -> Sampler:
    """The sampler that a source's arguments describe."""
    sample_limit(owner, num_samples)
    if shuffle is not None:
        flag(owner, "shuffle", shuffle)
    if (num_shards is None) != (shard_id is None):
        raise ConflictError(f"{owner}: num_shards and shard_id must be given together")

    if isinstance(sampler, Sampler):
        others = {"num_samples": num_samples, "shuffle": shuffle, "num_shards": num_shards}
        if given := [name for name, value in others.items() if value is not None]:
            raise ConflictError(
                f"{owner}: a sampler replaces {' and '.join(given)}, so they cannot be combined"
            )
        return sampler
    if sampler is not None:
        indices: Any = [sampler] if isinstance(sampler, Integral) else sampler
        return IterableSampler(of_type(owner, "sampler", indices, Sampler, Iterable), num_samples)
    if num_shards is not None and shard_id is not None:
        return DistributedSampler(num_shards, shard_id, shuffle is not False, num_samples)
    if shuffle is False:
        return SequentialSampler(num_samples=num_samples)
    return RandomSampler(replacement=num_samples is not None, num_samples=num_samples)


class ConflictError(ValueError, RuntimeError):
    """Arguments that exclude each other. MindSpore raises either base, depending on the source."""
