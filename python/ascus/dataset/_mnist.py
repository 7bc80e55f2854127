"""MNIST, and the datasets that share its files' format."""

import os
from typing import Any

import numpy as np

from ascus import _sources
from ascus._arguments import flag, of_type, one_of
from ascus.dataset._columns import Array
from ascus.dataset._folders import PathName, entries
from ascus.dataset._listing import Dense, Listing
from ascus.dataset._source import ListedSource

_IMAGES = "-images-idx3-ubyte"
_TEST10K = 10_000


def _files_named(folder: str, stem: str) -> dict[str, str]:
    """The paths of the files whose names contain `stem`, by what comes before it.

    Of those that differ only after it, such as a file and its `.gz`, the shortest name stands for all.
    """
    paths: dict[str, str] = {}
    for entry in sorted(entries(folder), key=lambda entry: len(entry.name)):
        # Mirrors spell the names with dots, underscores and capitals too.
        prefix, found, _ = entry.name.lower().replace(".", "-").replace("_", "-").partition(stem)
        if found and entry.is_file():
            paths.setdefault(prefix, entry.path)
    return paths


def _read_parts(folder: str, split: str, wide: bool) -> list[tuple[Array, Array]]:
    image_stem, label_stem = split + _IMAGES, split + ("-labels-idx2-int" if wide else "-labels-idx1-ubyte")
    image_files, label_files = _files_named(folder, image_stem), _files_named(folder, label_stem)
    for files, partners, stem in (
        (image_files, label_files, label_stem),
        (label_files, image_files, image_stem),
    ):
        for prefix in files.keys() - partners.keys():
            raise ValueError(
                f"'{prefix}{stem}' (or its .gz) is missing from '{folder}', and '{files[prefix]}' needs it"
            )
    parts = []
    for prefix, path in sorted(image_files.items()):
        images: Any = _sources.read_idx(os.fsencode(path), 3, False)
        labels: Any = _sources.read_idx(os.fsencode(label_files[prefix]), 2 if wide else 1, wide)
        if len(images) != len(labels):
            raise ValueError(
                f"'{path}' has {len(images)} images, but '{label_files[prefix]}' has {len(labels)} labels"
            )
        parts.append((images[..., None], labels.view(">u4")[..., 0] if wide else labels))
    return parts


def _read_splits(folder: str, splits: list[str], wide: bool = False) -> tuple[Array, Array]:
    """The images and labels of the files whose names have one of `splits`, in that order."""
    parts = [part for split in splits for part in _read_parts(folder, split, wide)]
    if not parts:
        wanted = ", ".join(repr(split + _IMAGES) for split in splits)
        raise ValueError(f"the images are missing from '{folder}': looked for {wanted}, plain or .gz")
    if len(parts) == 1:
        return parts[0]
    return np.concatenate([images for images, _ in parts]), np.concatenate([labels for _, labels in parts])


def _listing(images: Array, labels: Array) -> Listing:
    classes = labels if labels.ndim == 1 else labels[:, 0]
    return Listing({"image": Dense(images), "label": Dense(labels, np.uint32)}, classes)


class MnistDataset(ListedSource):
    """Handwritten digits from IDX files, plain or gzipped, which are read when first needed.

    The columns are `image`, uint8 of shape (28, 28, 1), and `label`, a uint32 scalar. `usage` is "train",
    "test" or "all". The rows are shuffled unless `shuffle` is False or there is a `sampler`.
    """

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
        splits = {"train": ["train"], "test": ["t10k"], "all": ["t10k", "train"]}[self.usage]
        return _listing(*_read_splits(self.dataset_dir, splits))


class FashionMnistDataset(MnistDataset):
    """Pictures of clothes in ten classes, with the files, columns and arguments of `MnistDataset`."""


class KMnistDataset(MnistDataset):
    """Cursive Japanese characters in ten classes, with the files, columns and arguments of `MnistDataset`."""


class EMnistDataset(ListedSource):
    """Handwritten letters and digits of the EMNIST set `name`, with the columns of `MnistDataset`."""

    def __init__(
        self,
        dataset_dir: PathName,
        name: str,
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
        self.name = one_of(
            self._name,
            "name",
            of_type(self._name, "name", name, str),
            "byclass",
            "bymerge",
            "balanced",
            "letters",
            "digits",
            "mnist",
        )
        self.usage = self._choice("usage", usage, "all", "train", "test")

    def _list(self) -> Listing:
        parts = ["test", "train"] if self.usage == "all" else [self.usage]
        return _listing(*_read_splits(self.dataset_dir, [f"emnist-{self.name}-{part}" for part in parts]))


class QMnistDataset(ListedSource):
    """The digits of QMNIST, with the columns of `MnistDataset`. Without `compat`, a label has 8 fields.

    `usage` is "train", "test", "test10k", "test50k" (the rest of "test"), "nist" or "all".
    """

    def __init__(
        self,
        dataset_dir: PathName,
        usage: str | None = None,
        compat: bool = True,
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
        self.usage = self._choice("usage", usage, "all", "train", "test", "test10k", "test50k", "nist")
        self.compat = flag(self._name, "compat", compat)

    def _list(self) -> Listing:
        by_usage = {
            "train": ["qmnist-train"],
            "nist": ["xnist"],
            "all": ["qmnist-train", "qmnist-test", "xnist"],
        }
        images, labels = _read_splits(self.dataset_dir, by_usage.get(self.usage, ["qmnist-test"]), wide=True)
        rows = {"test10k": slice(_TEST10K), "test50k": slice(_TEST10K, None)}.get(self.usage, slice(None))
        return _listing(images[rows], labels[rows, 0] if self.compat else labels[rows])
