"""What the corpora of image files share."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from ascus._arguments import flag, function, of_type
from ascus.dataset._checks import INT32_MAX, bounded
from ascus.dataset._columns import Array
from ascus.dataset._folders import composed, files_in
from ascus.dataset._listing import Column, Files, Loaded
from ascus.dataset._source import ListedSource
from ascus.dataset._transform import Function

Decrypt: TypeAlias = Callable[[str], Any]

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp")


class ImageSource(ListedSource):
    """A corpus whose images are files: their bytes as a uint8 vector, or with `decode` RGB pixels."""

    dataset_dir: str
    decode = False
    decrypt: Decrypt | None = None

    def _set_reading(self, decode: bool | None, decrypt: Decrypt | None = None) -> None:
        self.decode = decode is not None and flag(self._name, "decode", decode)
        self.decrypt = None if decrypt is None else function(self._name, "decrypt", decrypt)

    def _path(self, *parts: str) -> str:
        return os.path.join(self.dataset_dir, *parts)

    def _images(self, paths: Iterable[str], folder: str = "") -> Column:
        """The column of the images at `paths`, of which relative ones are taken from `folder`."""
        then = decoding() if self.decode else []
        if self.decrypt is None:
            return Files(paths, then, folder)
        whole = (os.path.join(folder, path) for path in paths)
        return Loaded(whole, partial(_decrypted, self.decrypt), then)

    def _indexing(self, class_indexing: Mapping[str, int] | None) -> dict[str, int] | None:
        """The argument `class_indexing`, checked. An empty one is None."""
        if class_indexing is None:
            return None
        return {
            of_type(self._name, "each key of class_indexing", name, str): bounded(
                self._name, "each value of class_indexing", index, -INT32_MAX - 1
            )
            for name, index in of_type(self._name, "class_indexing", class_indexing, dict).items()
        } or None

    def _extensions(self, extensions: list[str] | None) -> list[str] | None:
        """The argument `extensions`, checked."""
        if extensions is None:
            return None
        of_type(self._name, "extensions", extensions, list, tuple)
        return [of_type(self._name, "each of extensions", item, str) for item in extensions]


def decoding() -> list[Function]:
    """The transforms from an image file's bytes to its RGB pixels."""
    from ascus.dataset import vision

    return [vision.Decode()]


def finder(folder: str, suffix: str) -> Callable[[str], str]:
    """Gives the path of the image `stem + suffix` or, failing that, of one with another suffix."""
    paths: dict[str, str] = {}
    for path in files_in(folder, IMAGE_SUFFIXES):
        stem, found = os.path.splitext(composed(os.path.basename(path)))
        if found == suffix or stem not in paths:
            paths[stem] = path
    return lambda stem: paths.get(composed(stem)) or os.path.join(folder, stem + suffix)


def numbered(names: Iterable[str]) -> dict[str, int]:
    """The distinct `names`, numbered in sorted order."""
    return {name: index for index, name in enumerate(sorted(set(names)))}


def _decrypted(decrypt: Decrypt, path: str) -> Array:
    try:
        return np.frombuffer(decrypt(path), np.uint8)
    except Exception as error:
        raise RuntimeError(f"decrypt failed on '{path}': {type(error).__name__}: {error}") from error
