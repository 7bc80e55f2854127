"""`ImageFolderDataset`, and the corpora that also keep each class in a folder."""

import os
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ascus import log
from ascus.dataset._folders import PathName, composed, entries, folders_in
from ascus.dataset._image_source import Decrypt, ImageSource, numbered
from ascus.dataset._listing import Dense, Listing

#: What is often saved beside images, and never is one.
_NOT_IMAGES = (
    ".txt",
    ".md",
    ".json",
    ".xml",
    ".csv",
    ".yaml",
    ".yml",
    ".html",
    ".db",
    ".ini",
    ".xmp",
    ".aae",
)


class ClassFolders(ImageSource):
    """A corpus whose folders are its classes."""

    def _list_folders(
        self,
        root: str,
        labels: Mapping[str, int],
        suffixes: Collection[str] | None = None,
        dtype: DTypeLike = np.int32,
        classes: Mapping[str, int] | None = None,
    ) -> Listing:
        """The images in the folders of `root` that have `labels`, which are by default the `classes`."""
        counts: list[int] = []
        deeper: list[str] = []
        endings = tuple(suffix.lower() for suffix in suffixes or [])

        def is_image(name: str) -> bool:
            return name.endswith(endings) if endings else not name.endswith(_NOT_IMAGES)

        # One folder's paths at a time, as a million Python strings would take far more room than the column.
        def paths() -> Iterator[str]:
            for name in labels:
                inside = entries(os.path.join(root, name))
                deeper.extend(entry.path for entry in inside if entry.is_dir())
                found = [e.path for e in inside if not e.is_dir() and is_image(e.name.lower())]
                counts.append(len(found))
                yield from found

        images = self._images(paths(), root)
        if deeper and not len(images):
            above = os.path.dirname(deeper[0])
            raise ValueError(f"found no samples, and '{above}' holds only folders: is that the dataset_dir?")
        if deeper:
            log.warning("%s: folders within a class, such as '%s', are not read", self._name, deeper[0])
        numbers = np.repeat(np.array(list(labels.values()), dtype), counts)
        return Listing(
            {"image": images, "label": Dense(numbers)}, numbers, labels if classes is None else classes
        )


class ImageFolderDataset(ClassFolders):
    """Images in one folder for each class: the columns `image` and `label`, an int32 scalar.

    The folders are numbered in sorted order, or `class_indexing` chooses and numbers them. `extensions` keeps
    the files with these suffixes, in any case. `decrypt` turns a path into the bytes of its image.
    """

    def __init__(
        self,
        dataset_dir: PathName,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        extensions: list[str] | None = None,
        class_indexing: dict[str, int] | None = None,
        decode: bool = False,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
        decrypt: Decrypt | None = None,
    ) -> None:
        super().__init__(num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id, cache)
        self.dataset_dir = self._folder(dataset_dir)
        self.extensions = self._extensions(extensions)
        self.class_indexing = self._indexing(class_indexing)
        self._set_reading(decode, decrypt)

    def _list(self) -> Listing:
        folders = folders_in(self.dataset_dir)
        if not folders:
            raise ValueError(f"'{self.dataset_dir}' has no folders, but the images of each class need one")
        chosen = self.class_indexing or numbered(folders)
        typed = {composed(name): label for name, label in chosen.items()}
        labels = {
            name: chosen.get(name, typed[composed(name)]) for name in folders if composed(name) in typed
        }
        return self._list_folders(self.dataset_dir, labels, self.extensions, classes=chosen)
