"""CIFAR-10 and CIFAR-100, in their binary versions."""

import os
from typing import Any, ClassVar

import numpy as np

from ascus.dataset._columns import Array
from ascus.dataset._folders import PathName, files_in
from ascus.dataset._listing import Column, Dense, Listing, Records, count_records
from ascus.dataset._source import ListedSource

_SIDE = 32
_PIXEL_BYTES = 3 * _SIDE * _SIDE


class _Cifar(ListedSource):
    """A record is one byte for each label, then the red, green and blue planes."""

    _label_names: ClassVar[list[str]]
    #: What the names of the files of each usage contain.
    _marks: ClassVar[dict[str, str]]

    def __init__(
        self,
        dataset_dir: PathName,
        usage: str | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        super().__init__(num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id, cache)
        self.dataset_dir = self._folder(dataset_dir)
        self.usage = self._choice("usage", usage, "all", "train", "test")

    def _list(self) -> Listing:
        marks = list(self._marks.values()) if self.usage == "all" else [self._marks[self.usage]]
        files = files_in(self.dataset_dir, [".bin"])
        paths = [path for path in files if any(mark in os.path.basename(path).lower() for mark in marks)]
        if not paths:
            wanted = " or ".join(f"'*{mark}*.bin'" for mark in marks)
            raise ValueError(
                f"'{self.dataset_dir}' has no file {wanted}; only the binary version can be read"
            )
        head = len(self._label_names)
        parts = {path: _read_labels(path, head) for path in paths}
        labels = np.concatenate(list(parts.values()))
        counts = {path: len(part) for path, part in parts.items()}
        images = Records(
            counts, head + _PIXEL_BYTES, (_SIDE, _SIDE, 3), (_SIDE, 1, _SIDE * _SIDE), start=head
        )
        columns: dict[str, Column] = {"image": images}
        columns |= {name: Dense(labels[:, i], np.uint32) for i, name in enumerate(self._label_names)}
        return Listing(columns, labels[:, 0])


def _read_labels(path: str, count: int) -> Array:
    record = count + _PIXEL_BYTES
    count_records(path, record)
    with open(path, "rb") as file:
        blocks = iter(lambda: file.read(1024 * record), b"")
        return np.concatenate(
            [np.frombuffer(b, np.uint8).reshape(-1, record)[:, :count].copy() for b in blocks]
        )


class Cifar10Dataset(_Cifar):
    """Small photographs in ten classes: `image`, uint8 of shape (32, 32, 3), and `label`, a uint32 scalar.

    `usage` is "train" (the files `data_batch_*.bin`), "test" (`test_batch.bin`) or "all".
    """

    _label_names: ClassVar = ["label"]
    _marks: ClassVar = {"train": "data_batch", "test": "test_batch"}


class Cifar100Dataset(_Cifar):
    """Small photographs: `image`, uint8 of shape (32, 32, 3), and the uint32 `coarse_label` and `fine_label`.

    `usage` is "train" (the file `train.bin`), "test" (`test.bin`) or "all".
    """

    _label_names: ClassVar = ["coarse_label", "fine_label"]
    _marks: ClassVar = {"train": "train", "test": "test"}
