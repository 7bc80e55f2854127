"""`GeneratorDataset`: rows from Python objects."""

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from ascus import _data
from ascus._arguments import flag, function, of_type
from ascus.dataset import _checks as check
from ascus.dataset._columns import Array, Row, as_arguments, as_row, dtype_of, stacked
from ascus.dataset._iterable_source import Cursor, IterableSource
from ascus.dataset._planner import Planner
from ascus.dataset._processes import Processes, on_workers
from ascus.dataset._samplers import choose_sampler
from ascus.dataset._schema import Schema, as_schema
from ascus.dataset._source import MappableDataset

_OWNER = "GeneratorDataset"
_WHO = "GeneratorDataset: the source"


class GeneratorDataset(MappableDataset):
    """Rows from a Python `source`, each a tuple or list with an array or a dict for each of `column_names`.

    A source with `__getitem__` and `__len__` is sampled, shuffled by default, and read by
    `num_parallel_workers` processes (threads, if `python_multiprocessing` is False; one worker is always a
    thread). Any other is an iterable or a callable that returns one, and is read in order by one thread.

    With a `batch_sampler`, which gives lists of indices, each row is a batch. `collate_fn` then gets a list
    for each column, and returns the batch's columns.
    """

    def __init__(
        self,
        source: Any,
        column_names: str | Sequence[str] | None = None,
        column_types: Sequence[Any] | None = None,
        schema: Any = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = 1,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        python_multiprocessing: bool = True,
        max_rowsize: int | None = None,
        batch_sampler: Any = None,
        collate_fn: Any = None,
    ) -> None:
        self.source = source
        self.schema = None if schema is None else _checked_schema(schema)
        if self.schema is not None:
            column_names = [column.name for column in self.schema.columns]
            column_types = [np.dtype(column.type.replace("string", "U")) for column in self.schema.columns]
        if column_names is None:
            raise ValueError(f"{_OWNER}: column_names or a schema must be given")
        self.column_names = check.names(_OWNER, "column_names", column_names)
        self.column_types = column_types
        self._dtypes = [] if column_types is None else self._checked_dtypes(column_types)
        self.num_parallel_workers = check.worker_count(_OWNER, num_parallel_workers) or 1
        self.python_multiprocessing = flag(_OWNER, "python_multiprocessing", python_multiprocessing)
        self.max_rowsize = (
            None if max_rowsize is None else check.bounded(_OWNER, "max_rowsize", max_rowsize, -1)
        )

        self.batch_sampler = batch_sampler
        self.collate_fn = None if collate_fn is None else function(_OWNER, "collate_fn", collate_fn)
        self._batches: IterableSource | None = None
        if batch_sampler is not None:
            if any(value is not None for value in (num_samples, shuffle, num_shards, shard_id, sampler)):
                raise ValueError(
                    f"{_OWNER}: batch_sampler is mutually exclusive with num_samples, shuffle, num_shards, "
                    "shard_id and sampler"
                )
            self._batches = IterableSource(of_type(_OWNER, "batch_sampler", batch_sampler, Iterable), None)
        elif collate_fn is not None:
            raise ValueError(f"{_OWNER}: collate_fn can be given only with a batch_sampler")
        if sampler is not None and not hasattr(sampler, "__iter__"):
            raise TypeError(
                f"{_OWNER}: sampler must be a Sampler or iterable, but got {type(sampler).__name__}"
            )
        self.sampler = choose_sampler(_OWNER, sampler, num_samples, shuffle, num_shards, shard_id)
        self._given_sampler = self.sampler
        self.num_samples, self.shuffle_flag = num_samples, shuffle
        self.num_shards, self.shard_id = num_shards, shard_id

        self._iterable: IterableSource | None = None
        if hasattr(type(source), "__getitem__"):
            if not hasattr(source, "__len__"):
                raise RuntimeError(f"{_OWNER}: a source with __getitem__ needs __len__ too")
        elif not (callable(source) or hasattr(source, "__iter__")):
            raise TypeError(
                f"{_OWNER}: source must be callable, iterable or indexable, but got {type(source).__name__}"
            )
        elif sampler is not None or num_shards is not None or batch_sampler is not None:
            raise ValueError(f"{_OWNER}: a sampler or shards need a source with __getitem__ and __len__")
        else:
            self._iterable = IterableSource(source, check.sample_limit(_OWNER, num_samples))

    def get_batch_size(self) -> int:
        """1, or -1 if a `batch_sampler` chooses the size."""
        return 1 if self._batches is None else -1

    def _is_sampled(self) -> bool:
        return self._iterable is None and self._batches is None

    def _checked_dtypes(self, column_types: Sequence[Any]) -> list[np.dtype[Any] | None]:
        if len(of_type(_OWNER, "column_types", column_types, list, tuple)) != len(self.column_names):
            raise ValueError(f"{_OWNER}: got {len(column_types)} column_types for {self.column_names}")
        return [
            None if dtype is None else check.numpy_dtype(_OWNER, "each of column_types", dtype)
            for dtype in column_types
        ]

    def _plan(self, planner: Planner) -> _data.Plan:
        reader = _Reader(self.source, self.column_names, self._dtypes, self.collate_fn)
        in_order = self._iterable or self._batches
        if in_order is None:
            table = _data.Table(self.column_names, len(self.source), self._on_workers(reader.row_at, planner))
            return self._sampled(table, planner, self.num_parallel_workers)
        if self.sampler is not self._given_sampler:
            raise RuntimeError(
                f"{_OWNER}: an added sampler needs a source with __getitem__, and no batch_sampler"
            )
        if self._batches is not None:
            indices = _streamed(
                "GeneratorDataset: the batch_sampler", ["indices"], in_order, _as_indices, planner
            )
            read = self._on_workers(reader.batch_at, planner)
            return indices.map([read], [], self.column_names, self.num_parallel_workers, planner.next_seed())
        # Parallel maps read ahead, which would deadlock a source that waits for its consumer.
        planner.default_workers = 1
        return _streamed(_WHO, self.column_names, in_order, reader.row_of, planner)

    def _on_workers(self, read: Callable[[Array], Row], planner: Planner) -> _data.Transform:
        processes = Processes(self.num_parallel_workers, self.max_rowsize)
        return on_workers(_WHO, read, planner, self.python_multiprocessing, processes)


class _Reader:
    """Turns a source's items into rows. It is all that a spawned worker is sent."""

    def __init__(
        self,
        source: Any,
        names: list[str],
        dtypes: list[np.dtype[Any] | None],
        collate: Callable[..., Any] | None,
    ) -> None:
        self._source = source
        self._names = names
        self._dtypes = dtypes
        self._collate = collate

    def row_at(self, index: Array) -> Row:
        return self.row_of(self._source[int(index)])

    def row_of(self, item: object) -> Row:
        row = self._columns("a row", item if isinstance(item, tuple | list) else (item,))
        for name, column, dtype in zip(self._names, row, self._dtypes, strict=False):
            found = dtype_of(column)
            if dtype is not None and found != dtype and not (found.kind in "US" and dtype.kind in "US"):
                raise TypeError(f"column '{name}' is {found}, but column_types says {dtype}")
        return row

    def batch_at(self, indices: Array) -> Row:
        # The copies matter to a source that reuses its buffers.
        rows = [[column.copy() for column in self.row_at(index)] for index in indices]
        columns = [list(values) for values in zip(*rows, strict=True)]
        if self._collate is None:
            return tuple(map(stacked, columns))
        results = [
            stacked(list(result)) if isinstance(result, list) and result else result
            for result in as_arguments(self._collate(*columns))
        ]
        return self._columns("the result of collate_fn", results)

    def _columns(self, what: str, values: Sequence[object]) -> Row:
        if len(values) != len(self._names):
            raise ValueError(f"{what} has {len(values)} items, but the column_names are {self._names}")
        return as_row(values)


def _checked_schema(schema: Any) -> Schema:
    try:
        return as_schema(_OWNER, schema)
    except TypeError as error:
        raise ValueError(*error.args) from None


def _as_indices(batch: Any) -> Row:
    if not isinstance(batch, Iterable) or not (indices := [operator.index(index) for index in batch]):
        raise TypeError(f"it should give lists of at least one index, but gave {batch!r}")
    return (np.array(indices, np.int64),)


def _streamed(
    who: str, names: list[str], source: IterableSource, convert: Callable[[Any], Row], planner: Planner
) -> _data.Plan:
    cursor = Cursor(source, convert)
    begin, advance = planner.callback(who, cursor.begin), planner.callback(who, cursor.next)
    return _data.streamed(names, begin, advance, planner.integer_callback(who, source.count))
