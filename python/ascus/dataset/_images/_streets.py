"""Cityscapes and KITTI: streets seen from a car."""

import os
from typing import Any

import numpy as np

from ascus.dataset._folders import PathName, fields, files_in, parsed_lines
from ascus.dataset._image_source import IMAGE_SUFFIXES, ImageSource, numbered
from ascus.dataset._images._objects import object_columns
from ascus.dataset._listing import Files, Listing

_ENDINGS = {
    "instance": "instanceIds.png",
    "semantic": "labelIds.png",
    "polygon": "polygons.json",
    "color": "color.png",
}
_PARTS = {"fine": ["train", "test", "val"], "coarse": ["train", "train_extra", "val"]}


class CityscapesDataset(ImageSource):
    """Streets: `image`, and `task`, an image or for "polygon" the text of a JSON file.

    `task` is "instance", "semantic", "polygon" or "color". `usage` is "train", "val", "all", and "test" for
    the `quality_mode` "fine" or "train_extra" for "coarse".
    """

    def __init__(
        self,
        dataset_dir: PathName,
        usage: str = "train",
        quality_mode: str = "fine",
        task: str = "instance",
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        decode: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        super().__init__(num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id, cache)
        self.dataset_dir = self._folder(dataset_dir)
        self._set_reading(decode)
        self.quality_mode = self._choice("quality_mode", quality_mode, *_PARTS)
        self.usage = self._choice("usage", usage, *_PARTS[self.quality_mode], "all")
        self.task = self._choice("task", task, *_ENDINGS)

    def _list(self) -> Listing:
        root, quality = self._path("leftImg8bit", ""), f"gt{self.quality_mode.title()}"
        parts = _PARTS[self.quality_mode] if self.usage == "all" else [self.usage]
        paths = [p for part in parts for p in files_in(root + part, IMAGE_SUFFIXES, recursive=True)]
        stems = (os.path.splitext(path.removeprefix(root))[0].removesuffix("_leftImg8bit") for path in paths)
        names, folder = [f"{stem}_{quality}_{_ENDINGS[self.task]}" for stem in stems], self._path(quality)
        task = (
            Files(names, (), folder, as_text=True) if self.task == "polygon" else self._images(names, folder)
        )
        return Listing({"image": self._images(paths, root), "task": task})


def _kitti_object(line: str) -> tuple[str, list[float]]:
    name, *numbers = fields(line, 15)
    return name, [float(number) for number in numbers]


class KITTIDataset(ImageSource):
    """Streets: `image` and, for each object, `label`, `truncated`, `occluded`, `alpha`, `bbox`, `dimensions`,
    `location` and `rotation_y`. `usage` is "train", or "test", which has only `image`.
    """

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
        self.usage = self._choice("usage", usage, "train", "test")

    def _list(self) -> Listing:
        folder = self._path("data_object_image_2", f"{self.usage}ing", "image_2")
        paths = files_in(folder, IMAGE_SUFFIXES)
        if self.usage == "test":
            return Listing({"image": self._images(paths, folder)})
        labels = self._path("data_object_label_2", "training", "label_2")
        stems = (os.path.splitext(os.path.basename(path))[0] for path in paths)
        images = [parsed_lines(os.path.join(labels, f"{stem}.txt"), _kitti_object) for stem in stems]
        classes = numbered(name for objects in images for name, _ in objects)
        columns = object_columns(
            ([(classes[name], *numbers) for name, numbers in objects] for objects in images),
            label=(1, np.uint32),
            truncated=(1, np.float32),
            occluded=(1, np.uint32),
            alpha=(1, np.float32),
            bbox=(4, np.float32),
            dimensions=(3, np.float32),
            location=(3, np.float32),
            rotation_y=(1, np.float32),
        )
        return Listing({"image": self._images(paths, folder), **columns}, classes=classes)
