"""Converters from image corpora to MindRecord files."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar

from ascus import log
from ascus.dataset._columns import Array
from ascus.dataset._folders import PathName, files_in, numbered_lines
from ascus.dataset._mnist import MnistDataset
from ascus.mindrecord._cifar_pickle import read_batch
from ascus.mindrecord._fields import Schema
from ascus.mindrecord._status import SUCCESS, MSRStatus, ParamValueError, absolute_path, file_path, within
from ascus.mindrecord._writer import MOST_SHARDS, FileWriter

_JPEG_QUALITY = 95


class Converter:
    """Writes `partition_number` shards at `destination`, which appear whole or not at all."""

    def __init__(self, destination: PathName, partition_number: int = 1) -> None:
        self._name = type(self).__name__
        self.destination = file_path(self._name, "destination", destination)
        self.partition_number = within(self._name, "partition_number", partition_number, 1, MOST_SHARDS)

    def _existing(self, name: str, path: PathName, kind: str) -> str:
        result = absolute_path(self._name, name, path)
        if not (os.path.isdir if kind == "folder" else os.path.isfile)(result):
            raise ParamValueError(f"{self._name}: {name} must be a {kind}, but there is none at '{result}'")
        return result

    def _write(
        self, schema: Schema, rows: Iterable[Mapping[str, Any]], index: list[str] | None, suffix: str = ""
    ) -> None:
        writer = FileWriter(self.destination + suffix, self.partition_number)
        writer.add_schema(schema, self._name)
        if index:
            writer.add_index(index)
        writer._write_all(self._name, rows)


def _jpeg(image: Array) -> bytes:
    from ascus.dataset.vision import encode_jpeg

    return encode_jpeg(image, _JPEG_QUALITY).tobytes()


class _CifarConverter(Converter):
    #: The name of each label in the result, by its key in the source.
    _labels: ClassVar[dict[str, str]]
    #: The pattern of the source's files, by the suffix of the result that they go to.
    _splits: ClassVar[dict[str, str]]

    def __init__(self, source: PathName, destination: PathName) -> None:
        super().__init__(destination)
        self.source = self._existing("source", source, "folder")
        names = sorted(os.listdir(self.source))
        self._files: dict[str, list[str]] = {}
        for suffix, pattern in self._splits.items():
            self._files[suffix] = [name for name in names if re.fullmatch(pattern, name)]
            if not self._files[suffix]:
                raise ParamValueError(
                    f"{self._name}: '{self.source}' has no file '{pattern}' of the Python version of CIFAR"
                )

    def transform(self, fields: list[str] | None = None) -> MSRStatus:
        """Writes the training rows to `destination`, and the test rows to that with `_test` after it.

        `fields` are those to index.
        """
        schema = {name: {"type": "int64"} for name in ("id", *self._labels.values())}
        for suffix, names in self._files.items():
            rows = ({"id": number, **row} for number, row in enumerate(self._rows(names)))
            self._write({**schema, "data": {"type": "bytes"}}, rows, fields, suffix)
        return SUCCESS

    def _rows(self, names: list[str]) -> Iterator[dict[str, Any]]:
        for name in names:
            images, labels = read_batch(os.path.join(self.source, name), list(self._labels))
            for image, *own in zip(images, *labels, strict=True):
                yield {"data": _jpeg(image), **dict(zip(self._labels.values(), own, strict=True))}


class Cifar10ToMR(_CifarConverter):
    """Converts the Python version of CIFAR-10 to rows of `id`, `label` and `data`, a JPEG."""

    _labels: ClassVar = {"labels": "label"}
    _splits: ClassVar = {"": "data_batch_[0-9]+", "_test": "test_batch"}


class Cifar100ToMR(_CifarConverter):
    """Converts the Python version of CIFAR-100 to rows of `id`, `fine_label`, `coarse_label` and `data`."""

    _labels: ClassVar = {"fine_labels": "fine_label", "coarse_labels": "coarse_label"}
    _splits: ClassVar = {"": "train", "_test": "test"}


class MnistToMR(Converter):
    """Converts the four files of MNIST in the folder `source` to rows of `label` and `data`, a JPEG."""

    def __init__(self, source: PathName, destination: PathName, partition_number: int = 1) -> None:
        super().__init__(destination, partition_number)
        self.source = self._existing("source", source, "folder")

    def transform(self) -> MSRStatus:
        """Writes to `destination` with `_train.mindrecord` after it, and with `_test.mindrecord`."""
        schema = {"label": {"type": "int64"}, "data": {"type": "bytes"}}
        splits = {
            usage: MnistDataset(self.source, usage, shuffle=False)._arrays() for usage in ("train", "test")
        }
        for usage, split in splits.items():
            rows = ({"data": _jpeg(image), "label": label} for image, label in split)
            self._write(schema, rows, ["label"], f"_{usage}.mindrecord")
        return SUCCESS


class ImageNetToMR(Converter):
    """Converts a folder of folders of images to rows of `file_name`, `label` and `image`, the file's bytes.

    Each line of `map_file` is the name of a folder in `image_dir`, a space, and that folder's label.
    """

    def __init__(
        self, map_file: PathName, image_dir: PathName, destination: PathName, partition_number: int = 1
    ) -> None:
        super().__init__(destination, partition_number)
        self.map_file = self._existing("map_file", map_file, "file")
        self.image_dir = self._existing("image_dir", image_dir, "folder")

    def transform(self) -> MSRStatus:
        """Writes the JPEG files of each folder in turn. A folder that is absent is a warning."""
        images = [(path, label) for name, label in self._labels().items() for path in self._images(name)]
        if not images:
            raise ParamValueError(
                f"{self._name}: '{self.image_dir}' has no JPEG file in the folders of '{self.map_file}'"
            )
        schema = {"label": {"type": "int32"}, "image": {"type": "bytes"}, "file_name": {"type": "string"}}
        self._write(schema, (_image_row(*image) for image in images), ["label", "file_name"])
        return SUCCESS

    def _labels(self) -> dict[str, int]:
        labels = {}
        for number, line in numbered_lines(self.map_file):
            if not (match := re.fullmatch(r"(.+?)\s+(-?\d+)", line)):
                raise ParamValueError(
                    f"{self._name}: line {number} of '{self.map_file}' is not a folder and a label: {line!r}"
                )
            labels[match[1]] = int(match[2])
        return labels

    def _images(self, name: str) -> list[str]:
        if os.path.isdir(folder := os.path.join(self.image_dir, name)):
            return files_in(folder, [".jpeg", ".jpg"])
        log.warning(f"{self._name}: there is no folder '{folder}'")
        return []


def _image_row(path: str, label: int) -> dict[str, Any]:
    with open(path, "rb") as file:
        return {"file_name": path, "label": label, "image": file.read()}
