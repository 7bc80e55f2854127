"""Corpora whose files each hold the pixels of many small images."""

import os
from typing import Any

import numpy as np

from ascus import _sources
from ascus._arguments import of_type
from ascus.dataset._columns import Array
from ascus.dataset._folders import PathName, fields, files_in, parsed_lines, read_lines
from ascus.dataset._image_source import decoding
from ascus.dataset._listing import Dense, Listing, Records, count_records
from ascus.dataset._planner import Planner
from ascus.dataset._samplers import Shuffle
from ascus.dataset._source import ListedSource, StreamedSource

_STL_SIDE = 96
_STL_BYTES = 3 * _STL_SIDE * _STL_SIDE


class STL10Dataset(ListedSource):
    """Photographs: `image`, uint8 of shape (96, 96, 3), and `label`, an int32 that is -1 where there is none.

    `usage` is "train", "test", "unlabeled", "train+unlabeled" or "all".
    """

    def __init__(
        self,
        dataset_dir: PathName,
        usage: str | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        super().__init__(num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id, cache)
        self.dataset_dir = self._folder(dataset_dir)
        self.usage = self._choice("usage", usage, "all", "train", "test", "unlabeled", "train+unlabeled")

    def _list(self) -> Listing:
        counts, parts = {}, []
        for part in ["test", "train", "unlabeled"] if self.usage == "all" else self.usage.split("+"):
            images, labels = (os.path.join(self.dataset_dir, f"{part}_{kind}.bin") for kind in "Xy")
            counts[images] = count = count_records(images, _STL_BYTES)
            parts.append(np.zeros(count, np.uint8) if part == "unlabeled" else np.fromfile(labels, np.uint8))
            if len(parts[-1]) != count:
                raise ValueError(f"'{images}' has {count} images, but '{labels}' has {len(parts[-1])} labels")
        numbers = np.concatenate(parts).astype(np.int32) - 1
        pixels = Records(counts, _STL_BYTES, (_STL_SIDE, _STL_SIDE, 3), (1, _STL_SIDE, _STL_SIDE**2))
        return Listing({"image": pixels, "label": Dense(numbers)}, numbers)


def _semeion_digit(line: str) -> tuple[Array, int]:
    values = np.array(fields(line, 256 + 10), np.float64)
    if not np.isin(values, (0, 1)).all() or values[256:].sum() != 1:
        raise ValueError("expected 256 pixels that are 0 or 1, and then a 1 among nine zeros")
    return values[:256].reshape(16, 16), int(values[256:].argmax())


class SemeionDataset(ListedSource):
    """Handwritten digits from `semeion.data`: `image`, uint8 0 or 1 of shape (16, 16), and `label`."""

    def __init__(
        self,
        dataset_dir: PathName,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        super().__init__(num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id, cache)
        self.dataset_dir = self._folder(dataset_dir)

    def _list(self) -> Listing:
        rows = parsed_lines(os.path.join(self.dataset_dir, "semeion.data"), _semeion_digit)
        images, labels = [image for image, _ in rows], [label for _, label in rows]
        return Listing({"image": Dense(images, np.uint8), "label": Dense(labels, np.uint32)}, labels)


def _usps_digit(line: str) -> tuple[Array, int]:
    """A line has the digit plus 1, and then `place:value` for each pixel, with values from -1 to 1."""
    label, *pairs = fields(line, 1 + 256)
    values = np.array([pair.partition(":")[2] for pair in pairs], np.float32)
    if not (abs(values) <= 1).all() or not 1 <= int(label) <= 10:
        raise ValueError("expected a label from 1 to 10, and then pixels from -1 to 1")
    return ((values.astype(np.float64) + 1) / 2 * 255).reshape(16, 16, 1), int(label) - 1


class USPSDataset(StreamedSource):
    """Handwritten digits: `image`, uint8 of shape (16, 16, 1), and `label`.

    `usage` is "train" (the file `usps`), "test" (`usps.t`) or "all".
    """

    def __init__(
        self,
        dataset_dir: PathName,
        usage: str | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | Shuffle = Shuffle.GLOBAL,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        super().__init__(num_samples, num_parallel_workers, shuffle, num_shards, shard_id, cache)
        self.dataset_dir = self._folder(dataset_dir)
        self.usage = self._choice("usage", usage, "all", "train", "test")

    def _files(self) -> list[str]:
        names = {"all": ["usps", "usps.t"], "train": ["usps"], "test": ["usps.t"]}[self.usage]
        return [os.path.join(self.dataset_dir, name) for name in names]

    def _reader(self) -> _sources.FileReader:
        tables = []
        for path in (paths := self._files()):
            if not (rows := parsed_lines(path, _usps_digit)):
                raise ValueError(f"found no samples in '{path}'")
            images, labels = zip(*rows, strict=True)
            listing = Listing({"image": Dense(images, np.uint8), "label": Dense(labels, np.uint32)})
            tables.append(listing.table(Planner()))
        return _sources.table_reader(map(os.fsencode, paths), tables)


_PATCH, _ACROSS = 64, 16
_SITES = [site + kind for site in ("notredame", "yosemite", "liberty") for kind in ("", "_harris")]


def _patches(folder: str, wanted: Array) -> Array:
    """The patches with the `wanted` numbers. They count along the rows of one sheet after another."""
    sheets, places = np.divmod(wanted, _ACROSS**2)
    paths = files_in(folder, [".bmp"])
    if wanted.size and not 0 <= sheets.min() <= sheets.max() < len(paths):
        raise ValueError(f"'{folder}' has {len(paths)} sheets, too few for patch {abs(wanted).max()}")
    patches = np.empty((*wanted.shape, _PATCH, _PATCH, 1), np.uint8)
    (decode,) = decoding()
    for sheet in np.unique(sheets):
        try:
            grid = decode(np.fromfile(paths[sheet], np.uint8)).reshape(_ACROSS, _PATCH, _ACROSS, _PATCH, 3)
        except (RuntimeError, ValueError) as error:
            raise ValueError(f"'{paths[sheet]}' is no image of 1024 x 1024 pixels: {error}") from error
        down, across = np.divmod(places[sheets == sheet], _ACROSS)
        patches[sheets == sheet] = grid[down, :, across, :, :1]
    return patches


def _match(line: str) -> tuple[int, int, bool]:
    first, point, _, second, other_point, *_ = map(int, fields(line, 6, 7))
    return first, second, point == other_point


class PhotoTourDataset(ListedSource):
    """Patches of the landmark `name`, uint8 of shape (64, 64, 1).

    The `usage` "train" gives `image`. "test" gives `image1`, `image2`, and `matches`, 1 for the same point.
    """

    def __init__(
        self,
        dataset_dir: PathName,
        name: str,
        usage: str | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        super().__init__(num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id, cache)
        self.dataset_dir = self._folder(dataset_dir)
        self.name = self._choice("name", of_type(self._name, "name", name, str), *_SITES)
        self.usage = self._choice("usage", usage, "train", "test")

    def _list(self) -> Listing:
        folder = os.path.join(self.dataset_dir, self.name)
        if self.usage == "train":
            count = len(read_lines(os.path.join(folder, "info.txt")))
            return Listing({"image": Dense(_patches(folder, np.arange(count)))})
        rows = parsed_lines(os.path.join(folder, "m50_100000_100000_0.txt"), _match)
        table = np.array(rows, np.int64).reshape(-1, 3).T
        first, second = _patches(folder, table[:2])
        columns = {"image1": Dense(first), "image2": Dense(second), "matches": Dense(table[2], np.uint32)}
        return Listing(columns, table[2])
