"""Corpora that keep each class in a folder."""

import os
from typing import Any

import numpy as np

from ascus._arguments import flag, of_type
from ascus.dataset._folders import PathName, folders_in
from ascus.dataset._image_folder import ClassFolders
from ascus.dataset._image_source import IMAGE_SUFFIXES, numbered
from ascus.dataset._listing import Listing


class Caltech256Dataset(ClassFolders):
    """Objects in 257 folders: `image` and `label`."""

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
        return self._list_folders(self.dataset_dir, numbered(folders_in(self.dataset_dir)), IMAGE_SUFFIXES)


class OmniglotDataset(ClassFolders):
    """Handwritten characters: `image` and `label`. `background` False reads the evaluation set."""

    def __init__(
        self,
        dataset_dir: PathName,
        background: bool | None = None,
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
        self.background = background is None or flag(self._name, "background", background)

    def _list(self) -> Listing:
        root = self._path("images_background" if self.background else "images_evaluation")
        characters = numbered(
            f"{alphabet}/{character}"
            for alphabet in folders_in(root)
            for character in folders_in(os.path.join(root, alphabet))
        )
        return self._list_folders(root, characters, IMAGE_SUFFIXES)


_SCENES = [
    "bedroom",
    "bridge",
    "church_outdoor",
    "classroom",
    "conference_room",
    "dining_room",
    "kitchen",
    "living_room",
    "restaurant",
    "tower",
]


class LSUNDataset(ClassFolders):
    """Scenes, exported to the folders `<class>_train`, `<class>_val` and `test`: `image` and `label`.

    `usage` is "train", "valid", "all" (both) or "test". `classes` chooses the scenes.
    """

    def __init__(
        self,
        dataset_dir: PathName,
        usage: str | None = None,
        classes: str | list[str] | None = None,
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
        self.usage = self._choice("usage", usage, "all", "train", "valid", "test")
        given = [] if classes is None else of_type(self._name, "classes", classes, str, list)
        names = [given] if isinstance(given, str) else given
        self.classes = [self._choice("each of classes", name, *_SCENES) for name in names] or None

    def _list(self) -> Listing:
        if self.usage == "test":
            return self._list_folders(self.dataset_dir, {"test": 0}, IMAGE_SUFFIXES, np.uint32, classes={})
        endings = {"train": ["train"], "valid": ["val"], "all": ["train", "val"]}[self.usage]
        folders = {f"{scene}_{end}": scene for scene in sorted(self.classes or _SCENES) for end in endings}
        if not self.classes:
            folders = {name: scene for name, scene in folders.items() if os.path.isdir(self._path(name))}
        classes = numbered(folders.values())
        labels = {name: classes[scene] for name, scene in folders.items()}
        return self._list_folders(self.dataset_dir, labels, IMAGE_SUFFIXES, np.uint32, classes)


class RenderedSST2Dataset(ClassFolders):
    """Pictures of sentences: `image` and `label`. `usage` is "train", "val", "test" or "all"."""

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
        self.usage = self._choice("usage", usage, "all", "train", "val", "test")

    def _list(self) -> Listing:
        parts = {"all": ["test", "train", "valid"], "val": ["valid"]}.get(self.usage, [self.usage])
        classes = {"negative": 0, "positive": 1}
        labels = {f"{part}/{name}": label for part in parts for name, label in classes.items()}
        return self._list_folders(self.dataset_dir, labels, IMAGE_SUFFIXES, np.uint32, classes)
