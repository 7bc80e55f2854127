"""`MindDataset`."""

import os
import re
import string
from collections.abc import Sequence
from typing import Any

import numpy as np

from ascus import _data, _sources
from ascus._arguments import of_type
from ascus.dataset import _checks as check
from ascus.dataset._columns import Array
from ascus.dataset._folders import PathName
from ascus.dataset._planner import Planner
from ascus.dataset._samplers import (
    ArgumentError,
    DistributedSampler,
    RandomSampler,
    Shuffle,
    shuffle_level,
)
from ascus.dataset._source import MappableDataset, SampledSource
from ascus.mindrecord import _encryption
from ascus.mindrecord._fields import converter
from ascus.mindrecord._shards import Shards

_BY_BLOCK = "MS_DEV_MINDRECORD_SHARD_BY_BLOCK"


class _BlockSampler(DistributedSampler):
    """Gives each shard a run of the rows, rather than every `num_shards`th."""

    def _unlimited(self, seed: int, source: MappableDataset) -> _data.Sampler:
        rows = sum(source._file_lengths() or ())
        share = -(-rows // self.num_shards)
        run = [(self.shard_id * share + offset) % rows for offset in range(share)]
        whole = DistributedSampler(1, 0, self.shuffle)._unlimited(seed, source)
        return _sources.chained(_sources.subset_sampler(run, False, seed), whole)


class MindDataset(SampledSource):
    """The rows of MindRecord files: of a whole set, named by any one shard, or of just those in a list.

    Without `columns_list`, the columns are all fields, sorted. `num_padded` copies of `padded_sample` follow
    the files' rows, so that `num_shards` can divide them.
    """

    def __init__(
        self,
        dataset_files: PathName | Sequence[PathName],
        columns_list: list[str] | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | Shuffle | None = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        sampler: Any = None,
        padded_sample: dict[str, Any] | None = None,
        num_padded: int | None = None,
        num_samples: int | None = None,
        cache: Any = None,
    ) -> None:
        level = Shuffle.ADAPTIVE if shuffle is None or shuffle is True else shuffle_level(self._name, shuffle)
        shuffles = None if shuffle is None else level is not Shuffle.FALSE
        super().__init__(num_samples, num_parallel_workers, shuffles, sampler, num_shards, shard_id, cache)
        self.shuffle_flag = shuffle
        if num_shards is not None and shard_id is not None:
            by_block = os.environ.get(_BY_BLOCK, "").lower() == "true"
            kind = _BlockSampler if by_block else DistributedSampler
            self.sampler = kind(num_shards, shard_id, level, num_samples)
        elif sampler is None and level is not Shuffle.FALSE:
            replacement = bool(num_samples) and level in (Shuffle.ADAPTIVE, Shuffle.GLOBAL)
            self.sampler = RandomSampler(replacement, num_samples, level)
        self.dataset_files = self._paths(dataset_files)
        self.columns_list = check.names(self._name, "columns_list", columns_list) if columns_list else None
        self.padded_sample, self.num_padded = padded_sample, num_padded
        self._check_padding()
        self._encryption = _encryption.current()

    def _paths(self, files: PathName | Sequence[PathName]) -> str | list[str]:
        if not isinstance(files, list | tuple):
            # The shards of a set differ in the number that ends their names, and each has an index.
            others = re.escape(os.path.basename(str(files)).rstrip(string.digits)) + r"\d*(\.db)?"
            return self._file(files, "dataset_files", others)  # type: ignore[arg-type]
        if not files:
            raise ValueError(f"{self._name}: dataset_files is empty")
        return [
            self._file(file, "each of dataset_files", re.escape(f"{os.path.basename(str(file))}.db"))
            for file in files
        ]

    def _check_padding(self) -> None:
        if self.padded_sample is None:
            if self.num_padded is not None:
                raise ArgumentError(f"{self._name}: num_padded needs a padded_sample")
            return
        of_type(self._name, "padded_sample", self.padded_sample, dict)
        if self.num_padded is None or self.columns_list is None:
            raise ArgumentError(f"{self._name}: padded_sample needs num_padded and columns_list too")
        check.bounded(self._name, "num_padded", self.num_padded, 0)
        if missing := [name for name in self.columns_list if name not in self.padded_sample]:
            raise ArgumentError(f"{self._name}: padded_sample lacks '{missing[0]}' of columns_list")

    def _shards(self) -> Shards:
        return self._learn(lambda: Shards(self.dataset_files, self._encryption))

    def _table(self, planner: Planner) -> _data.Table:
        shards = self._shards()
        reader = shards.reader(shards.columns(self._name, self.columns_list), widen=False)
        if not self.num_padded:
            return reader.table([], 0)
        if (reader.rows() + self.num_padded) % (self.num_shards or 1):
            raise RuntimeError(
                f"{self._name}: {reader.rows()} rows and num_padded={self.num_padded} together are not "
                f"divisible by num_shards={self.num_shards}"
            )
        return reader.table([self._padding(name) for name in self.columns_list or ()], self.num_padded)

    def _padding(self, name: str) -> Array:
        """A value of `padded_sample`, as it would be read from a file."""
        field = self._shards().fields[name]
        try:
            value = converter(field)((self.padded_sample or {})[name])
        except (ValueError, OverflowError) as error:
            raise ArgumentError(f"{self._name}: '{name}' of padded_sample {error}") from None
        if field.type in ("string", "bytes"):
            return np.array(value.decode() if field.type == "string" else [value])
        return np.asarray(value, field.type).reshape(field.shape or ())

    def _file_lengths(self) -> list[int]:
        return [*self._shards().lengths, self.num_padded or 0]

    def _labels(self, column: str) -> Array:
        shards = self._shards()
        scalars = [field.name for field in shards.header.raw_fields]
        if column not in scalars:
            raise ArgumentError(f"PKSampler: class_column must be one of {scalars}, but got {column!r}")
        if self.num_padded:
            raise ArgumentError("PKSampler: padded rows have no class")
        return np.unique(shards.scalars(column), return_inverse=True)[1]
