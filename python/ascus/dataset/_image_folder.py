"""`ImageFolderDataset`, and the corpora that also keep each class in a folder."""

import os
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ascus.dataset._folders import PathName, files_in, folders_in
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
    ) -> Listing:
        """The images in the folders of `root` that have `labels`, which are also the listing's classes."""
        counts = []

        # One folder's paths at a time, as a million Python strings would take far more room than the column.
        def paths() -> Iterator[str]:
            for name in labels:
                found = files_in(os.path.join(root, name), suffixes)
                found = found if suffixes else [p for p in found if not p.lower().endswith(_NOT_IMAGES)]
                counts.append(len(found))
                yield from found

        images = self._images(paths(), root)
        numbers = np.repeat(np.array(list(labels.values()), dtype), counts)
        return Listing({"image": images, "label": Dense(numbers)}, numbers, labels)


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
        labels = {name: chosen[name] for name in folders if name in chosen}
        listing = self._list_folders(self.dataset_dir, labels, self.extensions)
        listing.classes = dict(sorted(chosen.items()))
        return listing
