"""The bases of the datasets that pipelines start from, which make a file format a short description."""

import glob
import os
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from ascus import _data, _sources
from ascus._arguments import of_type, one_of
from ascus._storage import mirrored
from ascus.dataset import _checks as check
from ascus.dataset import config
from ascus.dataset._cache import checked_cache
from ascus.dataset._columns import Array
from ascus.dataset._dataset import Dataset
from ascus.dataset._folders import PathName
from ascus.dataset._listing import Listing
from ascus.dataset._planner import Planner
from ascus.dataset._samplers import (
    ArgumentError,
    Sampler,
    Shuffle,
    check_alone,
    check_shards,
    choose_sampler,
    shuffle_level,
)

T = TypeVar("T")

_LEAST_SHUFFLE_BUFFER = 10_000
_FILES_IN_SHUFFLE_BUFFER = 4


class MappableDataset(Dataset):
    """A source whose rows a sampler chooses."""

    sampler: Sampler

    def __init__(
        self,
        num_parallel_workers: int | None = None,
        sampler: Any = None,
        num_samples: int | None = None,
        shuffle: bool | None = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        owner = type(self).__name__
        if sampler is not None:
            check_alone(
                owner, num_samples=num_samples, shuffle=shuffle, num_shards=num_shards, shard_id=shard_id
            )
        self.sampler = choose_sampler(owner, sampler, num_samples, shuffle, num_shards, shard_id)
        # `shuffle` is a method of every dataset.
        self.shuffle_flag: Any = shuffle
        self.num_parallel_workers: Any = check.worker_count(owner, num_parallel_workers)
        self.cache = checked_cache(owner, cache)

    def add_sampler(self, new_sampler: Sampler) -> None:
        """Lets `new_sampler` choose among the rows that the present sampler gives."""
        of_type("add_sampler", "new_sampler", new_sampler, Sampler).add_child(self.sampler)
        self.sampler = new_sampler

    def use_sampler(self, new_sampler: Sampler) -> None:
        """Replaces the sampler that was added last. Those that it chose from stay."""
        of_type("use_sampler", "new_sampler", new_sampler, Sampler)
        if (earlier := self.sampler.get_child()) is not None:
            new_sampler.add_child(earlier)
        self.sampler = new_sampler

    def is_shuffled(self) -> bool:
        """Whether its rows have a random order."""
        return self._is_sampled() and self.sampler.is_shuffled()

    def is_sharded(self) -> bool:
        """Whether it gives one of several shards."""
        return self.sampler.is_sharded()

    def _is_sampled(self) -> bool:
        """Whether `sampler` has a say in the rows."""
        return True

    def _labels(self, column: str) -> Array:
        """Each row's class as an integer, for a `PKSampler` whose `class_column` is `column`."""
        raise ArgumentError(f"PKSampler: {type(self).__name__} has no classes to sample from")

    def _file_lengths(self) -> list[int] | None:
        """The number of rows in each file, if the source takes the levels of `Shuffle` besides GLOBAL."""
        return None

    def _sampled(self, table: _data.Table, planner: Planner, workers: int = 1) -> _data.Plan:
        return table.sampled(self.sampler._plan(planner, self), workers, planner.next_seed())


class Source(Dataset):
    """A dataset of files, which are first read when it is used. Its arguments stay as attributes."""

    #: What was learnt from the files. A pickled or deep copy learns it again.
    _learnt: Any = None

    def __init__(
        self,
        num_samples: int | None,
        num_parallel_workers: int | None,
        num_shards: int | None,
        shard_id: int | None,
        cache: Any,
    ) -> None:
        self.num_samples = check.sample_limit(self._name, num_samples)
        self.num_parallel_workers = check.worker_count(self._name, num_parallel_workers)
        check_shards(self._name, num_shards, shard_id)
        self.num_shards = num_shards
        self.shard_id = shard_id
        self.cache = checked_cache(self._name, cache)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_learnt": None}

    def __copy__(self) -> "Source":
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    def _plan(self, planner: Planner) -> _data.Plan:
        return self._read(planner) if self.cache is None else self._cached(self.cache, planner)

    def _read(self, planner: Planner) -> _data.Plan:
        """The rows as they come from the files, whatever `cache` is."""
        raise NotImplementedError

    def _learn(self, look: Callable[[], T]) -> T:
        """What `look` gave at the first call. Whatever is wrong with the files is a RuntimeError."""
        if self._learnt is None:
            try:
                self._learnt = look()
            except OSError as error:
                cause = f"cannot read '{error.filename}': {error.strerror}" if error.filename else str(error)
                raise RuntimeError(f"{self._name}: {cause}") from error
            except (ValueError, LookupError, OverflowError) as error:
                cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
                raise RuntimeError(f"{self._name}: {cause}") from error
        learnt: T = self._learnt
        return learnt

    @property
    def _name(self) -> str:
        return type(self).__name__

    def _folder(self, path: PathName, name: str = "dataset_dir") -> str:
        """The argument `name` as the absolute path of a folder that can be read."""
        path = mirrored(of_type(self._name, name, path, str, os.PathLike))
        if not os.path.isdir(path) or not os.access(path, os.R_OK):
            raise ValueError(
                f"{self._name}: the folder '{path}' does not exist, or is not a folder that can be read"
            )
        return os.path.abspath(path)

    def _file(self, path: PathName, name: str = "dataset_file", companions: str = "") -> str:
        """The argument `name` as the absolute path of a file that can be read, as `mirrored` gives it."""
        path = mirrored(of_type(self._name, name, path, str, os.PathLike), companions)
        if not os.path.isfile(path) or not os.access(path, os.R_OK):
            raise ValueError(
                f"{self._name}: the file '{path}' does not exist, or is not a file that can be read"
            )
        return os.path.abspath(path)

    def _choice(self, name: str, value: str | None, *choices: str) -> str:
        """The argument `name`, which is one of `choices`. None is the first."""
        return choices[0] if value is None else one_of(self._name, name, value, *choices)


class SampledSource(Source, MappableDataset):
    """Files whose rows can be read in any order. A subclass defines `_table`."""

    def __init__(
        self,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        MappableDataset.__init__(
            self, num_parallel_workers, sampler, num_samples, shuffle, num_shards, shard_id, cache
        )
        Source.__init__(self, num_samples, num_parallel_workers, num_shards, shard_id, cache)

    def _table(self, planner: Planner) -> _data.Table:
        raise NotImplementedError

    def _workers(self, planner: Planner) -> int:
        return self.num_parallel_workers or planner.default_workers

    def _read(self, planner: Planner) -> _data.Plan:
        return self._sampled(self._table(planner), planner, self._workers(planner))


class ListedSource(SampledSource):
    """A sampled source whose subclass defines `_list`."""

    def num_classes(self) -> int | None:
        """The number of named classes, or None if the corpus names none."""
        classes = self._listing().classes
        return None if classes is None else len(classes)

    def get_class_indexing(self) -> dict[str, Any]:
        """The number of each class by its name; empty if the corpus names none."""
        return dict(self._listing().classes or {})

    def _list(self) -> Listing:
        """Looks at the files. It is called once."""
        raise NotImplementedError

    def _listing(self) -> Listing:
        return self._learn(self._list_some)

    def _list_some(self) -> Listing:
        if not (listing := self._list()).rows:
            folder = getattr(self, "dataset_dir", None)
            raise ValueError("found no samples" + (f" in '{folder}'" if folder else ""))
        return listing

    def _table(self, planner: Planner) -> _data.Table:
        return self._listing().table(planner)

    def _workers(self, planner: Planner) -> int:
        # A row in memory is one small copy, which no number of threads would make faster.
        slow = any(column.is_slow for column in self._listing().columns.values())
        return super()._workers(planner) if slow else 1

    def _labels(self, column: str) -> Array:
        labels = self._listing().labels
        return super()._labels(column) if labels is None else np.unique(labels, return_inverse=True)[1]


class StreamedSource(Source):
    """Files that are read from start to end. A subclass defines `_files` and `_reader`."""

    #: Whether shards are equally long runs of rows. Otherwise each gets whole files.
    shard_equal_rows = True

    def __init__(
        self,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | Shuffle | None = Shuffle.GLOBAL,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        super().__init__(num_samples, num_parallel_workers, num_shards, shard_id, cache)
        # `shuffle` is a method of every dataset.
        self.shuffle_flag = shuffle_level(self._name, True if shuffle is None else shuffle)

    def is_shuffled(self) -> bool:
        """Whether its rows have a random order."""
        return self.shuffle_flag is not Shuffle.FALSE

    def is_sharded(self) -> bool:
        """Whether it gives one of several shards."""
        return (self.num_shards or 1) > 1

    def _files(self) -> list[str]:
        """The paths, in their order. It is called once."""
        raise NotImplementedError

    def _reader(self) -> _sources.FileReader:
        """The C++ reader of one file. It is called once."""
        raise NotImplementedError

    def _matching(self, patterns: PathName | Sequence[PathName], name: str = "dataset_files") -> list[str]:
        """The sorted absolute paths that the argument `name` gives: files or glob patterns."""
        of_type(self._name, name, patterns, str, os.PathLike, list, tuple)
        paths = []
        for item in [patterns] if isinstance(patterns, str | os.PathLike) else patterns:
            pattern = mirrored(of_type(self._name, f"each of {name}", item, str, os.PathLike))
            found = [pattern] if os.path.isfile(pattern) else glob.glob(pattern, recursive=True)
            if not (files := [os.path.abspath(path) for path in found if os.path.isfile(path)]):
                raise ValueError(f"{self._name}: no file matches '{pattern}'")
            paths += files
        if not paths:
            raise ValueError(f"{self._name}: {name} is empty")
        return sorted(paths)

    def _file_set(self) -> tuple[_sources.FileSet, int]:
        if not (paths := self._files()):
            raise ValueError("found no files to read")
        return _sources.FileSet(map(os.fsencode, paths), self._reader()), len(paths)

    def _read(self, planner: Planner) -> _data.Plan:
        files, count = self._learn(self._file_set)
        level = self.shuffle_flag
        shuffle_files = level not in (Shuffle.FALSE, Shuffle.INFILE)
        shuffle_rows = shuffle_files and level is not Shuffle.FILES
        # Unshuffled, MindSpore's workers take turns. A shuffled order depends on the seed alone.
        lanes = (self.num_parallel_workers or planner.default_workers) if level is Shuffle.FALSE else 1
        # Shards must agree on the order of the files even when no seed is set.
        seed = planner.seed if self.num_shards is None else config.get_seed()
        shards = self.num_shards or 1
        plan = files.stream(
            self.shard_id or 0,
            shards,
            self.shard_equal_rows,
            shuffle_files,
            level is Shuffle.INFILE,
            lanes,
            seed,
        )
        if self.num_samples:
            plan = plan.take(self.num_samples)
        if shuffle_rows:
            wanted = _FILES_IN_SHUFFLE_BUFFER * files.rows() // count + 1
            plan = plan.shuffle(max(wanted, _LEAST_SHUFFLE_BUFFER), planner.seed)
        return plan
