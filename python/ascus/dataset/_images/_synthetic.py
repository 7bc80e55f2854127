"""Datasets of noise, for trying a pipeline out."""

from random import Random
from typing import Any

import numpy as np

from ascus import _data
from ascus._arguments import of_type
from ascus.dataset import _checks as check
from ascus.dataset._folders import PathName
from ascus.dataset._listing import Dense, Listing, Noise
from ascus.dataset._planner import Planner
from ascus.dataset._schema import Schema, as_schema
from ascus.dataset._source import ListedSource


class FakeImageDataset(ListedSource):
    """Random pixels and classes, fixed by `base_seed`: `image`, uint8 of shape `image_size`, and `label`."""

    def __init__(
        self,
        num_images: int = 1000,
        image_size: tuple[int, int, int] = (224, 224, 3),
        num_classes: int = 10,
        base_seed: int = 0,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        super().__init__(num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id, cache)
        self.num_images = check.bounded(self._name, "num_images", num_images, 1)
        if len(of_type(self._name, "image_size", image_size, tuple, list)) != 3:
            raise ValueError(
                f"{self._name}: image_size must be (height, width, channels), but got {image_size}"
            )
        self.image_size = tuple(check.bounded(self._name, "each of image_size", n, 1) for n in image_size)
        # `num_classes` is a method of every dataset.
        self.class_count = check.bounded(self._name, "num_classes", num_classes, 1)
        self.base_seed = check.bounded(self._name, "base_seed", base_seed, -(2**31))

    def num_classes(self) -> int:
        """The argument `num_classes`."""
        return self.class_count

    def _list(self) -> Listing:
        seed = self.base_seed % 2**32
        labels = Random(seed).choices(range(self.class_count), k=self.num_images)
        images = Noise(self.num_images, "UInt8", self.image_size, seed)
        return Listing({"image": images, "label": Dense(labels, np.uint32)}, labels)


_MOST_ROWS, _MOST_COLUMNS, _HIGHEST_RANK = 1024, 4, 4


class RandomDataset(ListedSource):
    """`total_rows` rows of noise with the columns of `schema`, or those of them in `columns_list`.

    What is not given is drawn too: the number of rows, the columns, and sizes that are -1.
    """

    def __init__(
        self,
        total_rows: int | None = None,
        schema: Schema | PathName | None = None,
        columns_list: list[str] | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        cache: Any = None,
        shuffle: bool | None = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
    ) -> None:
        super().__init__(num_samples, num_parallel_workers, shuffle, None, num_shards, shard_id, cache)
        self.total_rows = (
            None if total_rows is None else check.bounded(self._name, "total_rows", total_rows, 0)
        )
        self.schema = None if schema is None else as_schema(self._name, schema)
        self.columns_list = check.names(self._name, "columns_list", columns_list) if columns_list else None
        self._seed = Planner().seed

    def _list(self) -> Listing:
        random = Random(self._seed)
        schema = self.schema or _any_schema(random)
        rows = self.total_rows or schema.num_rows or random.randint(1, _MOST_ROWS)
        described = {column.name: column for column in schema.columns}
        if not described:
            raise ValueError("the schema has no columns")
        columns = {}
        for name in self.columns_list or described:
            if (column := described.get(name)) is None or column.type == "string":
                raise ValueError(f"the schema has no column of numbers named '{name}'")
            shape = column.shape or ([-1] * column.rank if column.rank > 1 else [])
            seed = _data.mixed_seed(self._seed, list(described).index(name))
            columns[name] = Noise(rows, column.dtype, shape, seed)
        return Listing(columns)


def _any_schema(random: Random) -> Schema:
    schema = Schema()
    for number in range(random.randint(1, _MOST_COLUMNS)):
        shape = [random.randint(1, 8) for _ in range(random.randint(1, _HIGHEST_RANK))]
        schema.add_column(f"c{number}", random.choice(["uint8", "int32", "int64", "float32"]), shape)
    return schema
