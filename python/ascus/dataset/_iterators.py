"""Iterators: each owns one plan, and runs it an epoch at a time on the engine's threads."""

from __future__ import annotations

import atexit
import time
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ascus import _data
from ascus.dataset import config
from ascus.dataset._columns import as_output
from ascus.dataset._planner import Planner

if TYPE_CHECKING:
    from ascus.dataset._dataset import Dataset

#: If set, it is told when each wait for a row began, as that ends.
on_wait: Callable[[int], None] | None = None
_alive: weakref.WeakSet[RowIterator] = weakref.WeakSet()


@atexit.register
def _stop_all() -> None:
    for iterator in list(_alive):
        iterator.stop()


class RowIterator:
    """Ends with each epoch, and begins the next one when it is asked for another row."""

    def __init__(self, dataset: Dataset, planner: Planner, epochs: int | None, output_numpy: bool) -> None:
        self._planner = planner
        self._reader: _data.Prefetcher | _data.Reader | None = None
        self._stopped = False
        self._plan = planner.plan_output(dataset)
        self._columns = self._plan.columns()
        self._capacity = config.get_prefetch_size()
        self._epochs = epochs
        self._epoch = 0
        self._convert = np.asarray if output_numpy else _tensor_from_numpy()
        _alive.add(self)

    def __iter__(self) -> Self:
        return self

    def __del__(self) -> None:
        self.stop()

    def get_col_names(self) -> list[str]:
        """The names of the columns, in their order."""
        return list(self._columns)

    def stop(self) -> None:
        """Ends the pipeline's threads and processes. Dropping the iterator does so too."""
        self._stopped = True
        if (reader := self._reader) is not None:
            self._reader = None
            self._planner.waiting.stop()
            reader.stop()
        self._release()

    def release(self) -> None:
        """The same as `stop`."""
        self.stop()

    def _release(self) -> None:
        while self._planner.on_stop:
            self._planner.on_stop.pop()()

    def _skip_epochs(self, count: int) -> None:
        """Shuffles as if `count` epochs had gone before, which do not count towards its own."""
        self._epoch += count
        if self._epochs is not None:
            self._epochs += count

    def _next_columns(self) -> list[Any]:
        waiting = self._planner.waiting
        waiting.is_awaited, start = True, on_wait and time.monotonic_ns()
        try:
            row = (self._reader or self._begin_epoch()).next()
        finally:
            waiting.is_awaited = False
        if start and on_wait:
            on_wait(start)
        if row is None:
            self._reader = None
            if self._epoch == self._epochs:
                self._release()
            raise StopIteration
        convert = self._convert
        return [
            as_output(column, convert) if type(column) is not np.ndarray else convert(column)
            for column in row
        ]

    def _begin_epoch(self) -> _data.Prefetcher | _data.Reader:
        if self._stopped:
            raise RuntimeError("this dataset iterator was stopped; create a new one")
        if self._epoch == self._epochs:
            raise RuntimeError(
                f"this dataset iterator was created with num_epochs={self._epochs}, and has no epoch left; "
                "create a new one, or pass num_epochs=-1"
            )
        for start in self._planner.on_start:
            start()
        if self._planner.debug_hooks:
            self._reader = _data.Reader(self._plan, self._epoch)
        else:
            self._reader = _data.Prefetcher(self._plan, self._epoch, self._capacity, self._planner.is_serial)
        self._epoch += 1
        return self._reader


class TupleIterator(RowIterator):
    """Gives each row as a list of its columns."""

    def __next__(self) -> list[Any]:
        return self._next_columns()


class DictIterator(RowIterator):
    """Gives each row as a dict from column names to columns."""

    def __next__(self) -> dict[str, Any]:
        return dict(zip(self._columns, self._next_columns(), strict=True))


def _tensor_from_numpy() -> Callable[[Any], object]:
    from ascus._tensor import Tensor

    return Tensor.from_numpy
