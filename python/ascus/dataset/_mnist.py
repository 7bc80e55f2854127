"""MNIST, and the datasets that share its files' format and names."""

import os
from typing import Any

from ascus import _data, _sources
from ascus._arguments import of_type, one_of
from ascus.dataset._checks import refuse, worker_count
from ascus.dataset._dataset import MappableDataset
from ascus.dataset._planner import Planner
from ascus.dataset._samplers import ConflictError, choose_sampler

_SPLITS = {"train": ["train"], "test": ["t10k"], "all": ["t10k", "train"]}


class MnistDataset(MappableDataset):
    """Handwritten digits from IDX files, plain or gzipped, which are read when first needed.

    The columns are `image`, uint8 of shape (28, 28, 1), and `label`, a uint32 scalar. `usage` is "train",
    "test" or "all". The rows are shuffled unless `shuffle` is False or there is a `sampler`.
    """

    _table: _data.Table | None = None

    def __init__(
        self,
        dataset_dir: str | os.PathLike[str],
        usage: str | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        owner = type(self).__name__
        refuse(owner, cache=cache)
        # A row is one small copy, which no number of threads would make faster.
        worker_count(owner, num_parallel_workers)
        self.dataset_dir = os.path.abspath(of_type(owner, "dataset_dir", dataset_dir, str, os.PathLike))
        if not os.path.isdir(self.dataset_dir):
            raise ValueError(f"{owner}: the folder '{dataset_dir}' does not exist, or is not a folder")
        self.usage = one_of(owner, "usage", "all" if usage is None else usage, *_SPLITS)
        if sampler is not None and (shuffle is not None or num_shards is not None):
            raise ConflictError(
                f"{owner}: a sampler replaces shuffle and num_shards, so they cannot be combined"
            )
        self.sampler = choose_sampler(owner, sampler, num_samples, shuffle, num_shards, shard_id)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_table": None}

    def _plan(self, planner: Planner) -> _data.Plan:
        if self._table is None:
            self._table = _sources.load_mnist(os.fsencode(self.dataset_dir), _SPLITS[self.usage])
        return self._sampled(self._table, planner)


class FashionMnistDataset(MnistDataset):
    """Pictures of clothes in ten classes, with the files, columns and arguments of `MnistDataset`."""
