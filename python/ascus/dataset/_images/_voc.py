"""PASCAL VOC."""

from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from ascus._arguments import flag, of_type
from ascus.dataset._folders import PathName, read_lines, reading
from ascus.dataset._image_source import Decrypt, ImageSource, finder, numbered
from ascus.dataset._images._objects import object_columns
from ascus.dataset._listing import Column, Listing, Text


class _Object(NamedTuple):
    name: str
    box: tuple[float, ...]
    difficult: int
    truncated: int


def _text(element: ElementTree.Element, tag: str, default: str = "") -> str:
    if not (text := element.findtext(tag, "").strip() or default):
        raise ValueError(f"an <object> has no <{tag}>")
    return text


def _object(element: ElementTree.Element) -> _Object:
    left, top, right, bottom = (
        float(_text(element, f"bndbox/{s}")) for s in ("xmin", "ymin", "xmax", "ymax")
    )
    if not (0 <= left < right and 0 <= top < bottom):
        raise ValueError(f"a <bndbox> needs 0 <= min < max, but one is {left, top, right, bottom}")
    difficult, truncated = (int(_text(element, tag, "0")) for tag in ("difficult", "truncated"))
    return _Object(_text(element, "name"), (left, top, right - left, bottom - top), difficult, truncated)


def _objects_in(path: str) -> list[_Object]:
    with reading(path):
        if (root := ElementTree.parse(path).getroot()).tag != "annotation":
            raise ValueError(f"its root is <{root.tag}>, not <annotation>")
        return [_object(element) for element in root.iterfind("object")]


class VOCDataset(ImageSource):
    """PASCAL VOC: the images that `ImageSets/*/<usage>.txt` lists.

    The task "Segmentation" gives `image` and `target`. "Detection" gives `image`, `bbox` (left, top, width,
    height), `label`, `difficult` and `truncate`; `class_indexing` chooses and numbers its classes.
    """

    def __init__(
        self,
        dataset_dir: PathName,
        task: str = "Segmentation",
        usage: str = "train",
        class_indexing: dict[str, int] | None = None,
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
        self.class_indexing = self._indexing(class_indexing)
        self.extra_metadata = flag(self._name, "extra_metadata", extra_metadata)
        self.task = self._choice("task", task, "Segmentation", "Detection")
        self.usage = "train" if usage is None else of_type(self._name, "usage", usage, str)
        if self.task == "Segmentation" and self.class_indexing:
            raise ValueError(f"{self._name}: class_indexing is only for the task 'Detection'")
        kind = "Main" if self.task == "Detection" else "Segmentation"
        self._file(self._path("ImageSets", kind, f"{self.usage}.txt"))

    def _list(self) -> Listing:
        columns: dict[str, Column]
        if self.task == "Detection":
            ids, columns, classes = self._detections()
        else:
            ids, classes = read_lines(self._path("ImageSets", "Segmentation", f"{self.usage}.txt")), None
            columns = {"target": self._images(map(finder(self._path("SegmentationClass"), ".png"), ids))}
        if self.extra_metadata:
            columns["_meta-filename"] = Text(ids)
        images = self._images(map(finder(self._path("JPEGImages"), ".jpg"), ids))
        return Listing({"image": images, **columns}, classes=classes)

    def _detections(self) -> tuple[list[str], dict[str, Column], dict[str, int]]:
        chosen = self.class_indexing
        ids, images = [], []
        for name in read_lines(self._path("ImageSets", "Main", f"{self.usage}.txt")):
            objects = _objects_in(self._path("Annotations", f"{name}.xml"))
            if wanted := [item for item in objects if not chosen or item.name in chosen]:
                ids.append(name)
                images.append(wanted)
        classes = chosen or numbered(item.name for objects in images for item in objects)
        columns = object_columns(
            ([(*o.box, classes[o.name], o.difficult, o.truncated) for o in objects] for objects in images),
            bbox=(4, np.float32),
            label=(1, np.uint32),
            difficult=(1, np.uint32),
            truncate=(1, np.uint32),
        )
        return ids, columns, classes
