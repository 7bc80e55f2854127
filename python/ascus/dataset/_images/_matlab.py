"""Corpora that keep labels or pixels in MATLAB files, which SciPy reads."""

import os
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from ascus.dataset._columns import Array
from ascus.dataset._folders import PathName, files_in, folders_in, read_lines, reading
from ascus.dataset._image_source import IMAGE_SUFFIXES, ImageSource, finder, numbered
from ascus.dataset._images._flower_names import FLOWER_NAMES
from ascus.dataset._listing import Column, Dense, Listing, Loaded
from ascus.dataset._source import ListedSource


def _variable(path: str, name: str) -> Array:
    try:
        load = import_module("scipy.io").loadmat
    except ImportError as error:
        raise ImportError(f"reading '{path}' needs SciPy: pip install scipy") from error
    with open(path, "rb") as file, reading(path):
        try:
            variables = load(file, variable_names=[name])
        except Exception as error:
            raise ValueError(f"it is damaged, or no MATLAB file of version 5 ({error})") from error
        variable: Array = variables[name]
        return variable


def _taken(take: Callable[[Array], Array], name: str, path: str) -> Array:
    variable = _variable(path, name)
    with reading(path):
        return take(variable)


def _from_each(paths: list[str], name: str, take: Callable[[Array], Array] = np.asarray) -> Column:
    """What `take` makes of the variable `name` in each file, which is read along with its row."""
    return Loaded(paths, partial(_taken, take, name))


#: The classes whose outlines are in a folder of another name.
_OUTLINE_FOLDERS = {
    "Faces": "Faces_2",
    "Faces_easy": "Faces_3",
    "Motorbikes": "Motorbikes_16",
    "airplanes": "Airplanes_Side_2",
}


class Caltech101Dataset(ImageSource):
    """Objects: `image`, then as `target_type` says "category", "annotation" (the outline) or "all"."""

    def __init__(
        self,
        dataset_dir: PathName,
        target_type: str | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = 1,
        shuffle: bool | None = None,
        decode: bool = False,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
    ) -> None:
        super().__init__(num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id)
        self.dataset_dir = self._folder(dataset_dir)
        self._set_reading(decode)
        self.target_type = self._choice("target_type", target_type, "category", "annotation", "all")

    def _list(self) -> Listing:
        root = self._path("101_ObjectCategories")
        classes = numbered(name for name in folders_in(root) if name != "BACKGROUND_Google")
        rows = [(path, name) for name in classes for path in files_in(f"{root}/{name}", IMAGE_SUFFIXES)]
        labels = [classes[name] for _, name in rows]
        columns = {"image": self._images((path for path, _ in rows), root)}
        if self.target_type != "annotation":
            columns["category"] = Dense(labels, np.int64)
        if self.target_type != "category":
            columns["annotation"] = _from_each([self._outline(*row) for row in rows], "obj_contour")
        return Listing(columns, labels, classes)

    def _outline(self, image: str, name: str) -> str:
        number = os.path.splitext(image)[0].rpartition("_")[2]
        return self._path("Annotations", _OUTLINE_FOLDERS.get(name, name), f"annotation_{number}.mat")


_FLOWER_SETS = {"train": "trnid", "test": "tstid", "valid": "valid"}


class Flowers102Dataset(ImageSource):
    """Flowers: `image`, for the task "Segmentation" also `segmentation`, and `label`.

    `task` is "Classification" or "Segmentation"; `usage` is "train", "valid", "test" or "all".
    """

    def __init__(
        self,
        dataset_dir: PathName,
        task: str = "Classification",
        usage: str = "all",
        num_samples: int | None = None,
        num_parallel_workers: int | None = 1,
        shuffle: bool | None = None,
        decode: bool = False,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
    ) -> None:
        super().__init__(num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id)
        self.dataset_dir = self._folder(dataset_dir)
        self._set_reading(decode)
        self.task = self._choice("task", task, "Classification", "Segmentation")
        self.usage = self._choice("usage", usage, "all", *_FLOWER_SETS)

    def _list(self) -> Listing:
        sets = _FLOWER_SETS.values() if self.usage == "all" else [_FLOWER_SETS[self.usage]]
        ids = [int(i) for name in sets for i in _variable(self._path("setid.mat"), name).ravel()]
        numbers = _variable(path := self._path("imagelabels.mat"), "labels").ravel()
        with reading(path):
            labels = [int(numbers[i - 1]) - 1 for i in ids]
        columns = {"image": self._images((f"image_{i:05}.jpg" for i in ids), self._path("jpg"))}
        if self.task == "Segmentation":
            columns["segmentation"] = self._images((f"segmim_{i:05}.jpg" for i in ids), self._path("segmim"))
        classes = {name: label for label, name in enumerate(FLOWER_NAMES)}
        return Listing({**columns, "label": Dense(labels, np.uint32)}, labels, classes)


def _boundaries(truth: Array) -> Array:
    return np.stack([edges.toarray() for edges in truth["Boundaries"][0, 0].ravel()])


def _segmentation(truth: Array) -> Array:
    return np.asarray(truth["Segmentation"][0, 0])


class SBDataset(ImageSource):
    """Semantic Boundaries: `image`, and `task`, the "Boundaries" of each class or the "Segmentation".

    `usage` is "train", "val", "all" (both) or "train_noval".
    """

    def __init__(
        self,
        dataset_dir: PathName,
        task: str = "Boundaries",
        usage: str = "all",
        num_samples: int | None = None,
        num_parallel_workers: int | None = 1,
        shuffle: bool | None = None,
        decode: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
    ) -> None:
        super().__init__(num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id)
        self.dataset_dir = self._folder(dataset_dir)
        self._set_reading(decode)
        self.task = self._choice("task", task, "Boundaries", "Segmentation")
        self.usage = self._choice("usage", usage, "all", "train", "val", "train_noval")

    def _list(self) -> Listing:
        parts = ["train", "val"] if self.usage == "all" else [self.usage]
        ids = [name for part in parts for name in read_lines(self._path(f"{part}.txt"))]
        take = _boundaries if self.task == "Boundaries" else _segmentation
        truths = _from_each([self._path("cls", f"{name}.mat") for name in ids], "GTcls", take)
        return Listing({"image": self._images(map(finder(self._path("img"), ".jpg"), ids)), "task": truths})


class SVHNDataset(ListedSource):
    """House numbers: `image`, uint8 of shape (32, 32, 3), and `label`, the digit.

    `usage` is "train", "test", "extra" or "all".
    """

    def __init__(
        self,
        dataset_dir: PathName,
        usage: str | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = 1,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
    ) -> None:
        super().__init__(num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id)
        self.dataset_dir = self._folder(dataset_dir)
        self.usage = self._choice("usage", usage, "all", "train", "test", "extra")

    def _list(self) -> Listing:
        parts = ["train", "test", "extra"] if self.usage == "all" else [self.usage]
        paths = [os.path.join(self.dataset_dir, f"{part}_32x32.mat") for part in parts]
        images = np.concatenate([np.moveaxis(_variable(path, "X"), -1, 0) for path in paths])
        # The files call the digit zero 10.
        labels = np.concatenate([_variable(path, "y").ravel() for path in paths]) % 10
        return Listing({"image": Dense(images), "label": Dense(labels, np.uint32)}, labels)
