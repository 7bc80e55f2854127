"""`GeneratorDataset`: rows from Python objects."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ascus import _data
from ascus._arguments import flag, of_type
from ascus.dataset import _checks as check
from ascus.dataset._columns import Row, as_column
from ascus.dataset._iterable_source import Cursor, IterableSource
from ascus.dataset._planner import Planner
from ascus.dataset._samplers import choose_sampler
from ascus.dataset._source import MappableDataset

_OWNER = "GeneratorDataset"
_WHO = "GeneratorDataset: the source"


class GeneratorDataset(MappableDataset):
    """Rows from a Python `source`, each a tuple or list with one item for each of `column_names`.

    A source with `__getitem__` and `__len__` is sampled, and shuffled by default. Any other is an iterable or
    a callable that returns one, and keeps its order. The source is read on one thread, unless it has
    `__getitem__`, `num_parallel_workers` is above 1 and `python_multiprocessing` is False.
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
        check.refuse(_OWNER, schema=schema, batch_sampler=batch_sampler, collate_fn=collate_fn)
        if column_names is None:
            raise ValueError(f"{_OWNER}: column_names must be given")
        self.source = source
        self.column_names = check.names(_OWNER, "column_names", column_names)
        self._dtypes = None if column_types is None else self._checked_dtypes(column_types)
        self.sampler = choose_sampler(_OWNER, sampler, num_samples, shuffle, num_shards, shard_id)
        workers = check.worker_count(_OWNER, num_parallel_workers) or 1
        # A source that was written for processes of its own need not be safe to share between threads.
        self._workers = 1 if flag(_OWNER, "python_multiprocessing", python_multiprocessing) else workers

        self._iterable: IterableSource | None = None
        if hasattr(type(source), "__getitem__"):
            if not hasattr(source, "__len__"):
                raise RuntimeError(f"{_OWNER}: a source with __getitem__ needs __len__ too")
        elif not (callable(source) or hasattr(source, "__iter__")):
            raise TypeError(
                f"{_OWNER}: source must be callable, iterable or indexable, but got {type(source).__name__}"
            )
        elif sampler is not None or num_shards is not None:
            raise ValueError(f"{_OWNER}: a sampler or shards need a source with __getitem__ and __len__")
        else:
            self._iterable = IterableSource(source, check.sample_limit(_OWNER, num_samples))

    def _is_sampled(self) -> bool:
        return self._iterable is None

    def _checked_dtypes(self, column_types: Sequence[Any]) -> list[np.dtype[Any]]:
        if len(of_type(_OWNER, "column_types", column_types, list, tuple)) != len(self.column_names):
            raise ValueError(f"{_OWNER}: got {len(column_types)} column_types for {self.column_names}")
        return [check.numpy_dtype(_OWNER, "each of column_types", dtype) for dtype in column_types]

    def _plan(self, planner: Planner) -> _data.Plan:
        if self._iterable is None:
            read = planner.callback(_WHO, lambda index: self._as_row(self.source[int(index)]))
            table = _data.Table(self.column_names, len(self.source), _data.callback_transform(read))
            return self._sampled(table, planner, self._workers)
        # Parallel maps read ahead, which would deadlock a source that waits for its consumer.
        planner.default_workers = 1
        cursor = Cursor(self._iterable, self._as_row)
        begin, advance = planner.callback(_WHO, cursor.begin), planner.callback(_WHO, cursor.next)
        count = planner.integer_callback(_WHO, self._iterable.count)
        return _data.streamed(self.column_names, begin, advance, count)

    def _as_row(self, item: object) -> Row:
        values = item if isinstance(item, tuple | list) else (item,)
        if len(values) != len(self.column_names):
            raise ValueError(f"a row has {len(values)} items, but the columns are {self.column_names}")
        row = tuple(map(as_column, values))
        for name, column, dtype in zip(self.column_names, row, self._dtypes or (), strict=False):
            if column.dtype != dtype and not column.dtype.kind == dtype.kind == "U":
                raise TypeError(f"column '{name}' is {column.dtype}, but column_types says {dtype}")
        return row
