"""COCO."""

import json
import math
import os
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from ascus._arguments import flag
from ascus._text_files import read_text
from ascus.dataset._columns import Array
from ascus.dataset._folders import PathName, reading
from ascus.dataset._image_source import Decrypt, ImageSource
from ascus.dataset._images._objects import object_columns
from ascus.dataset._listing import Column, Listing, Ragged, Text

Annotation: TypeAlias = dict[str, Any]
#: The annotations of each image.
Images: TypeAlias = list[list[Annotation]]


def _padded(rows: list[list[float]]) -> Array:
    table = np.full((len(rows), max(map(len, rows), default=0)), -1, np.float32)
    for place, row in zip(table, rows, strict=True):
        place[: len(row)] = row
    return table


def _run_lengths(packed: str) -> list[int]:
    """Each is written in groups of five bits, and from the fourth on as a change from the one two before."""
    runs: list[int] = []
    value = shift = 0
    for character in packed:
        code = ord(character) - ord("0")
        value |= (code & 31) << shift
        shift += 5
        if not code & 32:
            value -= (1 << shift) if code & 16 else 0
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs


def _outlines(annotation: Annotation) -> list[Any]:
    if isinstance(segmentation := annotation["segmentation"], list):
        return segmentation
    counts = segmentation["counts"]
    return [_run_lengths(counts) if isinstance(counts, str) else counts]


def _box(annotation: Annotation) -> list[float]:
    if len(box := annotation["bbox"]) != 4 or not all(map(math.isfinite, box)):
        raise ValueError(f"a bbox has four numbers, but one is {box!r}")
    return [float(side) for side in box]


def _integers(images: Images, key: str) -> Column:
    return Ragged((np.reshape([int(a[key]) for a in image], (-1, 1)) for image in images), np.uint32)


def _detection(images: Images, keys: tuple[str, ...] = ("category_id", "iscrowd")) -> dict[str, Column]:
    boxes = object_columns(([_box(a) for a in image] for image in images), bbox=(4, np.float32))
    return boxes | {key: _integers(images, key) for key in keys}


def _panoptic(images: Images) -> dict[str, Column]:
    segments = [[segment for a in image for segment in a["segments_info"]] for image in images]
    return _detection(segments, ("category_id", "iscrowd", "area"))


def _stuff(images: Images) -> dict[str, Column]:
    outlines = (_padded([outline for a in image for outline in _outlines(a)]) for image in images)
    return {"segmentation": Ragged(outlines, np.float32), "iscrowd": _integers(images, "iscrowd")}


def _keypoint(images: Images) -> dict[str, Column]:
    points = (_padded([a["keypoints"] for a in image]) for image in images)
    return {"keypoints": Ragged(points, np.float32), "num_keypoints": _integers(images, "num_keypoints")}


def _captioning(images: Images) -> dict[str, Column]:
    return {"captions": Ragged(([[a["caption"]] for a in image] for image in images), str)}


_TASKS: dict[str, Callable[[Images], dict[str, Column]]] = {
    "Detection": _detection,
    "Stuff": _stuff,
    "Panoptic": _panoptic,
    "Keypoint": _keypoint,
    "Captioning": _captioning,
}


def _without_outlines(entry: Annotation) -> Annotation:
    entry.pop("segmentation", None)
    return entry


class CocoDataset(ImageSource):
    """COCO: the images in `dataset_dir` that have annotations in `annotation_file`.

    `task` is "Detection", "Stuff", "Panoptic", "Keypoint" or "Captioning", and chooses the columns.
    """

    def __init__(
        self,
        dataset_dir: PathName,
        annotation_file: PathName,
        task: str = "Detection",
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        decode: bool = False,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
        extra_metadata: bool = False,
        decrypt: Decrypt | None = None,
    ) -> None:
        super().__init__(num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id, cache)
        self.dataset_dir = self._folder(dataset_dir)
        self._set_reading(decode, decrypt)
        self.extra_metadata = flag(self._name, "extra_metadata", extra_metadata)
        self.annotation_file = self._file(annotation_file, "annotation_file")
        self.task = self._choice("task", task, *_TASKS)

    def _list(self) -> Listing:
        with reading(self.annotation_file):
            # Outlines are most of the file, and as Python lists would take gigabytes.
            hook = None if self.task == "Stuff" else _without_outlines
            document = json.loads(read_text(self.annotation_file), object_hook=hook)
            by_image: dict[Any, list[Annotation]] = {}
            for annotation in document["annotations"]:
                by_image.setdefault(annotation["image_id"], []).append(annotation)
            images = [image for image in document["images"] if image["id"] in by_image]
            names = [image["file_name"] for image in images]
            columns = {"image": self._images(map(os.fspath, names), self.dataset_dir)}
            columns |= _TASKS[self.task]([by_image[image["id"]] for image in images])
            if self.extra_metadata:
                columns["_meta-filename"] = Text(os.path.splitext(name)[0] for name in names)
            keys = {"Detection": ["id"], "Panoptic": ["id", "isthing"]}.get(self.task)
            classes = keys and {
                entry["name"]: [entry[key] for key in keys] for entry in document["categories"]
            }
            return Listing(columns, classes=classes or None)
