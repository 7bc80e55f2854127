"""Corpora whose text files list the classes, and mostly the images too."""

from typing import Any

import numpy as np

from ascus._arguments import flag
from ascus.dataset._folders import PathName, fields, parsed_lines, read_lines
from ascus.dataset._image_folder import ClassFolders
from ascus.dataset._image_source import IMAGE_SUFFIXES, ImageSource, numbered
from ascus.dataset._listing import Dense, Listing, Text


def _dish(line: str) -> tuple[str, str]:
    name, slash, _ = line.partition("/")
    if not slash:
        raise ValueError(f"expected <class>/<image>, but found {line!r}")
    return f"{line}.jpg", name


class Food101Dataset(ImageSource):
    """Dishes: `image`, and `label`, the dish's name. `usage` is "train", "test" or "all"."""

    def __init__(
        self,
        dataset_dir: PathName,
        usage: str | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        decode: bool = False,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        super().__init__(num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id, cache)
        self.dataset_dir = self._folder(dataset_dir)
        self._set_reading(decode)
        self.usage = self._choice("usage", usage, "all", "train", "test")

    def _list(self) -> Listing:
        parts = ["train", "test"] if self.usage == "all" else [self.usage]
        rows = [row for part in parts for row in parsed_lines(self._path("meta", f"{part}.txt"), _dish)]
        names = [name for _, name in rows]
        images = self._images((path for path, _ in rows), self._path("images"))
        return Listing({"image": images, "label": Text(names)}, names, numbered(names))


def _numbered_name(line: str) -> tuple[str, int]:
    name, number = fields(line, 2)
    return name.lstrip("/"), int(number)


class Places365Dataset(ImageSource):
    """Scenes: `image` and `label`. `small` chooses the images of 256 x 256 pixels.

    `usage` is "train-standard", "train-challenge" or "val".
    """

    def __init__(
        self,
        dataset_dir: PathName,
        usage: str | None = None,
        small: bool = True,
        decode: bool = False,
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
        self._set_reading(decode)
        self.usage = self._choice("usage", usage, "train-standard", "train-challenge", "val")
        self.small = flag(self._name, "small", small)

    def _list(self) -> Listing:
        size = "256" if self.small else "large"
        folder = f"val_{size}" if self.usage == "val" else f"data_{size}_{self.usage.removeprefix('train-')}"
        rows = parsed_lines(self._path(f"places365_{self.usage.replace('-', '_')}.txt"), _numbered_name)
        labels = Dense(numbers := [label for _, label in rows], np.uint32)
        images = self._images((path for path, _ in rows), self._path(folder))
        classes = dict(parsed_lines(self._path("categories_places365.txt"), _numbered_name))
        return Listing({"image": images, "label": labels}, numbers, classes)


class SUN397Dataset(ClassFolders):
    """Scenes: `image`, and `label`, the place of its folder in `ClassName.txt`."""

    def __init__(
        self,
        dataset_dir: PathName,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        decode: bool = False,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        super().__init__(num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id, cache)
        self.dataset_dir = self._folder(dataset_dir)
        self._set_reading(decode)

    def _list(self) -> Listing:
        names = read_lines(self._path("ClassName.txt"))
        labels = dict(sorted((name.strip("/"), index) for index, name in enumerate(names)))
        return self._list_folders(self.dataset_dir, labels, IMAGE_SUFFIXES, np.uint32)
