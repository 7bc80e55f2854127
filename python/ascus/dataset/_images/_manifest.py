"""Manifests: files of JSON lines that list images and their classes."""

import json
import os
from typing import Any, NamedTuple

import numpy as np

from ascus.dataset._folders import PathName, parsed_lines
from ascus.dataset._image_source import ImageSource, numbered
from ascus.dataset._listing import Listing, Ragged

_USAGES = ("train", "eval", "inference")


class _Entry(NamedTuple):
    path: str
    usage: str
    names: list[str]


def _entry(line: str) -> _Entry:
    entry = json.loads(line)
    names = [annotation["name"] for annotation in entry["annotation"]]
    if not all(name and isinstance(name, str) for name in names):
        raise ValueError(f"each class needs a name, but got {names}")
    # No dataset reads "test", but manifests have it. Any other is a slip that would lose its row.
    if (usage := str(entry["usage"]).strip().lower()) not in (*_USAGES, "test"):
        raise ValueError(f"the usage must be one of {', '.join(_USAGES)}, but got {entry['usage']!r}")
    return _Entry(os.path.abspath(entry["source"]), usage, names)


class ManifestDataset(ImageSource):
    """The images that a manifest lists for `usage`: `image`, and `label`, an int32 scalar or several.

    The classes of that usage are numbered in sorted order, or `class_indexing` chooses and numbers them.
    """

    def __init__(
        self,
        dataset_file: PathName,
        usage: str = "train",
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        class_indexing: dict[str, int] | None = None,
        decode: bool = False,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        super().__init__(num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id, cache)
        self._set_reading(decode)
        self.class_indexing = self._indexing(class_indexing)
        self.dataset_file = self._file(dataset_file)
        self.usage = self._choice("usage", usage, *_USAGES)

    def _list(self) -> Listing:
        entries = [entry for entry in parsed_lines(self.dataset_file, _entry) if entry.usage == self.usage]
        classes = self.class_indexing or numbered(name for entry in entries for name in entry.names)
        rows = [
            (entry.path, labels)
            for entry in entries
            if (labels := [classes[n] for n in entry.names if n in classes])
        ]
        if not rows:
            raise ValueError(
                f"'{self.dataset_file}' lists no image with a class and the usage '{self.usage}'"
            )
        columns = {
            "image": self._images(path for path, _ in rows),
            "label": Ragged((labels[0] if len(labels) == 1 else labels for _, labels in rows), np.int32),
        }
        return Listing(columns, [labels[0] for _, labels in rows], classes)
