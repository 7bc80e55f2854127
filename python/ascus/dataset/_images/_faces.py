"""CelebA, LFW and WIDER FACE."""

import os
from itertools import islice
from typing import Any

import numpy as np

from ascus.dataset._folders import PathName, fields, numbered_lines, parsed_lines, read_lines, reading
from ascus.dataset._image_source import Decrypt, ImageSource, numbered
from ascus.dataset._listing import Dense, Listing, Ragged

_PARTITIONS = ("train", "valid", "test")


def _partition(line: str) -> tuple[str, str]:
    name, part = fields(line, 2)
    if part not in ("0", "1", "2"):
        raise ValueError(f"a partition is 0, 1 or 2, but got {part!r}")
    return name, _PARTITIONS[int(part)]


def _attributes(path: str) -> list[tuple[str, bytes]]:
    """The file has the number of images, the names of the attributes, and then a line for each image."""
    with reading(path):
        head = [line for _, line in islice(numbered_lines(path), 2)]
        if len(head) < 2 or not head[0].isdecimal():
            raise ValueError("it must start with the number of images and the names of the attributes")
    width = len(head[1].split())

    def parse(line: str) -> tuple[str, bytes]:
        name, *values = fields(line, 1 + width)
        if odd := set(values) - {"1", "0", "-1"}:
            raise ValueError(f"an attribute is 1, 0 or -1, but got {min(odd)!r}")
        return name, bytes(value == "1" for value in values)

    if len(rows := parsed_lines(path, parse, skip=2)) != int(head[0]):
        raise ValueError(f"the first line of '{path}' counts {head[0]} images, but {len(rows)} follow")
    return rows


class CelebADataset(ImageSource):
    """Faces of celebrities: `image`, and `attr`, a uint32 0 or 1 for each attribute.

    `usage` is "train", "valid", "test" or "all". `extensions` keeps the files with these suffixes.
    """

    def __init__(
        self,
        dataset_dir: PathName,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        usage: str = "all",
        sampler: Any = None,
        decode: bool = False,
        extensions: list[str] | None = None,
        num_samples: int | None = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
        decrypt: Decrypt | None = None,
    ) -> None:
        super().__init__(num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id, cache)
        self.dataset_dir = self._folder(dataset_dir)
        self._set_reading(decode, decrypt)
        self.usage = self._choice("usage", usage, "all", *_PARTITIONS)
        self.extensions = self._extensions(extensions)

    def _list(self) -> Listing:
        rows = _attributes(self._path("list_attr_celeba.txt"))
        if self.usage != "all":
            parts = dict(parsed_lines(path := self._path("list_eval_partition.txt"), _partition))
            with reading(path):
                rows = [row for row in rows if parts[row[0]] == self.usage]
        endings = tuple(suffix.lower() for suffix in self.extensions or [""])
        rows = [row for row in rows if row[0].lower().endswith(endings)]
        values = Dense([np.frombuffer(flags, np.uint8) for _, flags in rows], np.uint32)
        return Listing({"image": self._images((name for name, _ in rows), self.dataset_dir), "attr": values})


_LFW_FOLDERS = {"funneled": "lfw_funneled", "original": "lfw", "deepfunneled": "lfw-deepfunneled"}
_LFW_LISTS = {"all": ["DevTrain", "DevTest"], "10fold": [""], "train": ["DevTrain"], "test": ["DevTest"]}


def _shot(person: str, number: int) -> str:
    return f"{person}/{person}_{number:04}.jpg"


def _person(line: str) -> list[tuple[str, str]]:
    # A number by itself counts the folds, or the people in one.
    if line.isdecimal():
        return []
    name, count = fields(line, 2)
    return [(_shot(name, number + 1), name) for number in range(int(count))]


def _pair(line: str) -> list[tuple[str, str, bool]]:
    if all(word.isdecimal() for word in line.split()):
        return []
    words = fields(line, 3, 4)
    same = len(words) == 3
    return [(_shot(words[0], int(words[1])), _shot(words[0 if same else 2], int(words[-1])), same)]


class LFWDataset(ImageSource):
    """Labeled Faces in the Wild, from the `image_set` "funneled", "original" or "deepfunneled".

    The task "people" gives `image` and `label`; "pairs" gives `image1`, `image2` and `label`, which is 1 for
    one person. `usage` is "train", "test", "all" (both) or "10fold".
    """

    def __init__(
        self,
        dataset_dir: PathName,
        task: str | None = None,
        usage: str | None = None,
        image_set: str | None = None,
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
        self.task = self._choice("task", task, "people", "pairs")
        self.usage = self._choice("usage", usage, *_LFW_LISTS)
        self.image_set = self._choice("image_set", image_set, *_LFW_FOLDERS)

    def _list(self) -> Listing:
        folder = self._path(_LFW_FOLDERS[self.image_set])
        lists = [self._path(f"{self.task}{part}.txt") for part in _LFW_LISTS[self.usage]]
        if self.task == "pairs":
            pairs = [pair for path in lists for found in parsed_lines(path, _pair) for pair in found]
            first, second = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
            images = {"image1": self._images(first, folder), "image2": self._images(second, folder)}
            same = [pair[2] for pair in pairs]
            return Listing({**images, "label": Dense(same, np.uint32)}, same)
        shots = [shot for path in lists for found in parsed_lines(path, _person) for shot in found]
        with reading(names := self._path("lfw-names.txt")):
            classes = numbered(line.split()[0] for line in read_lines(names))
            labels = [classes[name] for _, name in shots]
        columns = {
            "image": self._images((path for path, _ in shots), folder),
            "label": Dense(labels, np.uint32),
        }
        return Listing(columns, labels, classes)


def _wider_faces(path: str) -> dict[str, list[list[int]]]:
    """The file has each image's name, its number of faces, and then a line for each face."""
    images: dict[str, list[list[int]]] = {}
    lines = numbered_lines(path)
    for start, name in lines:
        number, count = next(lines, (start, ""))
        with reading(path, number):
            if not count.isdecimal():
                raise ValueError(f"expected the number of faces in '{name}', but found {count!r}")
        # An image without faces has one line of zeros.
        length = max(int(count), 1)
        images[name] = []
        for number, line in islice(lines, length):
            with reading(path, number):
                images[name].append([int(word) for word in fields(line, 10)])
        if len(images[name]) < length:
            raise ValueError(f"'{path}' is truncated: it ends within the faces of '{name}'")
    return images


class WIDERFaceDataset(ImageSource):
    """Crowds: `image` and, for each face, `bbox`, `blur`, `expression`, `illumination`, `occlusion`, `pose`
    and `invalid`. `usage` is "train", "valid", "all" (both) or "test", which has only `image`.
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
        self.usage = self._choice("usage", usage, "all", "train", "valid", "test")

    def _list(self) -> Listing:
        split = self._path("wider_face_split")
        if self.usage == "test":
            names = read_lines(os.path.join(split, "wider_face_test_filelist.txt"))
            return Listing({"image": self._images(names, self._path("WIDER_test", "images"))})
        faces = {
            f"WIDER_{part}/images/{name}": found
            for part in {"all": ["train", "val"], "train": ["train"], "valid": ["val"]}[self.usage]
            for name, found in _wider_faces(os.path.join(split, f"wider_face_{part}_bbx_gt.txt")).items()
        }
        tables = [np.array(faces[name], np.int32) for name in sorted(faces)]
        columns = {"image": self._images(sorted(faces), self.dataset_dir)}
        columns["bbox"] = Ragged((table[:, :4] for table in tables), np.int32)
        for place, name in enumerate(
            ["blur", "expression", "illumination", "occlusion", "pose", "invalid"], 4
        ):
            columns[name] = Ragged((table[:, place] for table in tables), np.int32)
        return Listing(columns)
