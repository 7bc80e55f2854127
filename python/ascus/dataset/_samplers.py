"""Samplers, which choose the rows that each epoch reads from a random-access source."""

from __future__ import annotations

import enum
import math
import operator
from collections.abc import Iterable, Iterator, Sequence, Sized
from itertools import islice
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ascus import _data, _sources
from ascus._arguments import flag, integer, of_type
from ascus.dataset import config
from ascus.dataset._checks import INT32_MAX, bounded, sample_limit
from ascus.dataset._columns import Array
from ascus.dataset._planner import Planner

if TYPE_CHECKING:
    from ascus.dataset._source import MappableDataset

_INT64_MAX = 2**63 - 1
_PARTIAL_BLOCK = 1_000_000
_ADAPTIVE_LIMIT = 100_000_000


class ArgumentError(ValueError, RuntimeError):
    """A bad argument for which MindSpore raises either base, depending on the source."""


class ConflictError(ArgumentError):
    """Arguments that exclude each other."""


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
    child_sampler: Sampler | None = None

    def __init__(self, num_samples: int | None = None) -> None:
        self.num_samples = sample_limit(type(self).__name__, num_samples)

    def __iter__(self) -> Iterator[int]:
        raise NotImplementedError(f"{type(self).__name__} does not define __iter__")

    def reset(self) -> None:
        """Is called between epochs, for subclasses that keep a state."""

    def add_child(self, sampler: Sampler) -> None:
        """Makes this sampler choose among the rows that `sampler` gives, rather than among all."""
        of_type("add_child", "sampler", sampler, Sampler)
        if self.child_sampler is not None:
            raise RuntimeError(f"add_child: this {type(self).__name__} already has a child")
        if any(link is self for link in sampler._chain()):
            raise RuntimeError("add_child: a sampler cannot choose among its own rows")
        if sampler.get_shuffle_mode() is Shuffle.PARTIAL:
            raise RuntimeError("add_child: a child cannot shuffle with Shuffle.PARTIAL")
        if (level := self.get_shuffle_mode()) not in (Shuffle.GLOBAL, Shuffle.FALSE):
            raise RuntimeError(f"add_child: a parent cannot shuffle with Shuffle.{level.name}")
        self.child_sampler = sampler

    def get_child(self) -> Sampler | None:
        """The sampler whose rows this one chooses among, if any."""
        return self.child_sampler

    def get_num_samples(self) -> int | None:
        """The most indices that an epoch has, or None if neither this sampler nor a child sets a limit."""
        return min((limit for link in self._chain() if (limit := link._limit()) is not None), default=None)

    def get_indices(self) -> Array:
        """One epoch of the indices that `__iter__` gives."""
        return np.array(self._indices(self.dataset_size), np.int64)

    def get_shuffle_mode(self) -> Shuffle:
        """How this sampler itself shuffles."""
        return Shuffle.FALSE

    def is_shuffled(self) -> bool:
        """Whether this sampler or a child shuffles."""
        return any(link._shuffles() for link in self._chain())

    def is_sharded(self) -> bool:
        """Whether this sampler or a child gives one of several shards."""
        return any(isinstance(link, DistributedSampler) and link.num_shards > 1 for link in self._chain())

    def _chain(self) -> Iterator[Sampler]:
        link: Sampler | None = self
        while link is not None:
            yield link
            link = link.child_sampler

    def _shuffles(self) -> bool:
        return self.get_shuffle_mode() is not Shuffle.FALSE

    def _limit(self) -> int | None:
        return self.num_samples or self._count(self.dataset_size)

    def _plan(self, planner: Planner, source: MappableDataset) -> _data.Sampler:
        own = self._alone(planner, source)
        child = self.child_sampler
        return own if child is None else _sources.chained(own, child._plan(planner, source))

    def _alone(self, planner: Planner, source: MappableDataset) -> _data.Sampler:
        begun = False

        def order(rows: int) -> list[int]:
            nonlocal begun
            if begun:
                self.reset()
            begun = True
            return self._indices(rows)

        who = f"the sampler {type(self).__name__}"
        count = planner.integer_callback(who, self._count)
        return _data.callback_sampler(planner.integer_callback(who, order), count)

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

    def _limit(self) -> int | None:
        return self.num_samples

    def _alone(self, planner: Planner, source: MappableDataset) -> _data.Sampler:
        if type(self).__iter__ is not Sampler.__iter__:
            return super()._alone(planner, source)
        return self._limited(self._unlimited(planner.seed, source))

    def _limited(self, sampler: _data.Sampler) -> _data.Sampler:
        return sampler.limited(self.num_samples) if self.num_samples else sampler

    def _unlimited(self, seed: int, source: MappableDataset) -> _data.Sampler:
        raise NotImplementedError

    def _within(self, name: str, value: int, low: int, high: int = INT32_MAX) -> int:
        try:
            return bounded(type(self).__name__, name, value, low, high)
        except ValueError as error:
            raise ArgumentError(*error.args) from None


class SequentialSampler(BuiltInSampler):
    """The rows in their order, from `start_index` on."""

    def __init__(self, start_index: int | None = None, num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        self.start_index = self._within(
            "start_index", 0 if start_index is None else start_index, 0, _INT64_MAX
        )

    def _unlimited(self, seed: int, source: MappableDataset) -> _data.Sampler:
        return _data.sequential_sampler(self.start_index)


class RandomSampler(BuiltInSampler):
    """The rows in a new random order each epoch. With `replacement`, each is drawn from all of them.

    Only `MindDataset` takes a `shuffle` other than `Shuffle.GLOBAL`.
    """

    def __init__(
        self, replacement: bool = False, num_samples: int | None = None, shuffle: Shuffle = Shuffle.GLOBAL
    ) -> None:
        super().__init__(num_samples)
        self.replacement = flag("RandomSampler", "replacement", replacement)
        self.shuffle = of_type("RandomSampler", "shuffle", shuffle, Shuffle)
        if shuffle is Shuffle.FALSE:
            raise TypeError("RandomSampler: shuffle cannot be Shuffle.FALSE; use SequentialSampler")
        if replacement and shuffle not in (Shuffle.GLOBAL, Shuffle.ADAPTIVE):
            raise ConflictError(f"RandomSampler: Shuffle.{shuffle.name} cannot be combined with replacement")

    def get_shuffle_mode(self) -> Shuffle:
        """How this sampler itself shuffles."""
        return self.shuffle

    def _unlimited(self, seed: int, source: MappableDataset) -> _data.Sampler:
        return _in_blocks(self.shuffle, seed, source) or _data.random_sampler(self.replacement, seed)


class DistributedSampler(BuiltInSampler):
    """Every `num_shards`th row, from row `shard_id`; the shards wrap round to be equally long.

    With an `offset` of 0 or more they do not wrap, and the first row goes to that shard.
    """

    def __init__(
        self,
        num_shards: int,
        shard_id: int,
        shuffle: bool | Shuffle = True,
        num_samples: int | None = None,
        offset: int = -1,
    ) -> None:
        super().__init__(num_samples)
        integer("DistributedSampler", "shard_id", shard_id)
        self.num_shards = self._within("num_shards", num_shards, 1)
        self.shard_id = self._within("shard_id", shard_id, 0, num_shards - 1)
        shuffle_level("DistributedSampler", shuffle)
        self.shuffle = shuffle
        self.set_offset(offset)

    def set_offset(self, offset: int) -> Self:
        """Changes `offset`, and returns this sampler."""
        self.offset = self._within("offset", offset, -1, self.num_shards)
        return self

    def get_shuffle_mode(self) -> Shuffle:
        """How this sampler itself shuffles."""
        return shuffle_level("DistributedSampler", self.shuffle)

    def _unlimited(self, seed: int, source: MappableDataset) -> _data.Sampler:
        # Shards must agree on one order even when no seed is set, so they never use a fresh one.
        shared_seed = config.get_seed()
        blocks = _in_blocks(self.get_shuffle_mode(), shared_seed, source)
        shuffle = blocks is None and self._shuffles()
        shard = _data.distributed_sampler(self.shard_id, self.num_shards, self.offset, shuffle, shared_seed)
        return shard if blocks is None else _sources.chained(shard, blocks)

    def _plan(self, planner: Planner, source: MappableDataset) -> _data.Sampler:
        if self.num_shards == 1:
            return super()._plan(planner, source)
        # The shards are disjoint only if the children that they choose among agree too.
        with planner.ordering_by(config.get_seed()):
            return super()._plan(planner, source)


class SubsetSampler(BuiltInSampler):
    """The rows at `indices`, in that order."""

    def __init__(self, indices: Iterable[int] | int, num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        owner = type(self).__name__
        given: Any = [indices] if isinstance(indices, Integral) else indices
        if isinstance(of_type(owner, "indices", given, Iterable), str):
            raise TypeError(f"{owner}: indices must be integers, but got a str")
        # An iterator may be endless.
        items: Any = given if isinstance(given, Sized) else islice(given, self.num_samples)
        self.indices = [bounded(owner, "each of indices", i, -_INT64_MAX, _INT64_MAX) for i in items]

    def _limit(self) -> int | None:
        return min(len(self.indices), self.num_samples or len(self.indices))

    def _unlimited(self, seed: int, source: MappableDataset) -> _data.Sampler:
        return _sources.subset_sampler(self.indices, self._shuffles(), seed)


class SubsetRandomSampler(SubsetSampler):
    """The rows at `indices`, in a new random order each epoch."""

    def get_shuffle_mode(self) -> Shuffle:
        """How this sampler itself shuffles."""
        return Shuffle.GLOBAL


class WeightedRandomSampler(BuiltInSampler):
    """Draws from the first `len(weights)` rows, each with a chance in proportion to its weight.

    An epoch has `num_samples` draws, but no more than the dataset has rows.
    """

    def __init__(
        self, weights: Sequence[float] | float, num_samples: int | None = None, replacement: bool = True
    ) -> None:
        super().__init__(num_samples)
        owner = "WeightedRandomSampler"
        self.replacement = flag(owner, "replacement", replacement)
        given: Any = weights if isinstance(weights, list | tuple | np.ndarray) else [weights]
        self.weights = [float(of_type(owner, "each of weights", w, float, int, Real, bool)) for w in given]
        if min(self.weights, default=0) < 0 or not 0 < sum(self.weights) < math.inf:
            raise ArgumentError(f"{owner}: weights must be finite and not negative, and one must be positive")

    def get_shuffle_mode(self) -> Shuffle:
        """How this sampler itself shuffles."""
        return Shuffle.GLOBAL

    def _unlimited(self, seed: int, source: MappableDataset) -> _data.Sampler:
        return _sources.weighted_sampler(self.weights, self.num_samples, self.replacement, seed)


class PKSampler(BuiltInSampler):
    """Draws `num_val` rows, with replacement, from each class in turn; `shuffle` shuffles the turns.

    `class_column` says which column of a `MindDataset` holds the classes.
    """

    def __init__(
        self,
        num_val: int,
        num_class: int | None = None,
        shuffle: bool = False,
        class_column: str = "label",
        num_samples: int | None = None,
    ) -> None:
        super().__init__(num_samples)
        if num_class is not None:
            raise NotImplementedError("PKSampler: num_class cannot be set, as every class is sampled")
        self.num_class = num_class
        self.shuffle = flag("PKSampler", "shuffle", shuffle)
        self.class_column = of_type("PKSampler", "class_column", class_column, str)
        self.num_val = self._within("num_val", num_val, 1)

    def _shuffles(self) -> bool:
        return self.shuffle

    def _plan(self, planner: Planner, source: MappableDataset) -> _data.Sampler:
        labels = source._labels(self.class_column).tolist()
        child = SequentialSampler() if self.child_sampler is None else self.child_sampler
        among = child._plan(planner, source)
        return self._limited(_sources.class_sampler(labels, self.num_val, self.shuffle, among, planner.seed))


def _in_blocks(level: Shuffle, seed: int, source: MappableDataset) -> _data.Sampler | None:
    """The order of a `level` that keeps blocks of rows together, or None for any other."""
    if level in (Shuffle.GLOBAL, Shuffle.FALSE):
        return None
    if (lengths := source._file_lengths()) is None:
        raise RuntimeError(f"{type(source).__name__} cannot shuffle with Shuffle.{level.name}")
    if level is Shuffle.ADAPTIVE and sum(lengths) <= _ADAPTIVE_LIMIT:
        return None
    if level in (Shuffle.ADAPTIVE, Shuffle.PARTIAL):
        return _sources.block_sampler([_PARTIAL_BLOCK], True, True, seed)
    blocks = [length for length in lengths if length] or [1]
    return _sources.block_sampler(blocks, level is Shuffle.FILES, level is Shuffle.INFILE, seed)


def shuffle_level(owner: str, shuffle: bool | Shuffle) -> Shuffle:
    """The level that the argument `shuffle` stands for."""
    if isinstance(shuffle, Shuffle):
        return shuffle
    return Shuffle.GLOBAL if of_type(owner, "shuffle", shuffle, bool, Shuffle) else Shuffle.FALSE


def is_one_shot(iterable: object) -> bool:
    """Whether it is a generator or a built-in iterator. An iterator class may rewind in its `__iter__`."""
    return isinstance(iterable, Iterator) and not hasattr(iterable.__iter__, "__func__")


def check_shards(owner: str, num_shards: int | None, shard_id: int | None) -> None:
    """Raises unless both are None, or they name one of the shards."""
    if num_shards is not None:
        bounded(owner, "num_shards", num_shards, 1)
    if (num_shards is None) != (shard_id is None):
        raise ConflictError(f"{owner}: num_shards and shard_id must be given together")
    if num_shards is not None and shard_id is not None:
        bounded(owner, "shard_id", shard_id, 0, num_shards - 1)


def check_alone(owner: str, **others: object) -> None:
    """Raises if one of the arguments that a sampler replaces was given."""
    if given := [name for name, value in others.items() if value is not None]:
        raise ConflictError(f"{owner}: a sampler replaces {' and '.join(given)}, so they cannot be combined")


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
    check_shards(owner, num_shards, shard_id)

    if isinstance(sampler, Sampler):
        check_alone(owner, num_samples=num_samples, shuffle=shuffle, num_shards=num_shards)
        return sampler
    if sampler is not None:
        # The indices give the order, whatever `shuffle` is. But every shard would get all of them.
        check_alone(owner, num_shards=None if num_shards == 1 else num_shards)
        indices: Any = [sampler] if isinstance(sampler, Integral) else sampler
        if isinstance(indices, str):
            raise TypeError(f"{owner}: sampler must be a Sampler or indices, but got a str")
        return IterableSampler(of_type(owner, "sampler", indices, Sampler, Iterable), num_samples)
    if num_shards is not None and shard_id is not None:
        return DistributedSampler(num_shards, shard_id, shuffle is not False, num_samples)
    if shuffle is False:
        return SequentialSampler(num_samples=num_samples)
    return RandomSampler(replacement=num_samples is not None, num_samples=num_samples)
