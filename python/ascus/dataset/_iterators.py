"""Iterators: each owns one plan, and runs it an epoch at a time on the engine's threads."""

import atexit
import weakref
from collections.abc import Callable
from typing import Any, Self

from ascus import _data
from ascus.dataset import config
from ascus.dataset._planner import Planner

_alive: "weakref.WeakSet[RowIterator]" = weakref.WeakSet()


@atexit.register
def _stop_all() -> None:
    for iterator in list(_alive):
        iterator.stop()


class RowIterator:
    """Ends with each epoch, and begins the next one when it is asked for another row."""

    _prefetcher: _data.Prefetcher | None = None

    def __init__(
        self, build: Callable[[Planner], _data.Plan], epochs: int | None, output_numpy: bool
    ) -> None:
        self._planner = Planner()
        self._plan = build(self._planner)
        self._columns = self._plan.columns()
        self._capacity = config.get_prefetch_size()
        self._epochs = epochs
        self._epoch = 0
        self._stopped = False
        self._convert = None if output_numpy else _tensor_from_numpy()
        _alive.add(self)

    def __iter__(self) -> Self:
        return self

    def __del__(self) -> None:
        self.stop()

    def get_col_names(self) -> list[str]:
        """The names of the columns, in their order."""
        return list(self._columns)

    def stop(self) -> None:
        """Ends the pipeline's threads. Dropping the iterator does so too."""
        self._stopped = True
        if (prefetcher := self._prefetcher) is not None:
            self._prefetcher = None
            prefetcher.stop()

    def _skip_epochs(self, count: int) -> None:
        """Shuffles as if `count` epochs had gone before, which do not count towards its own."""
        self._epoch += count
        if self._epochs is not None:
            self._epochs += count

    def _next_columns(self) -> list[Any]:
        row = (self._prefetcher or self._begin_epoch()).next()
        if row is None:
            self._prefetcher = None
            raise StopIteration
        return list(row if self._convert is None else map(self._convert, row))

    def _begin_epoch(self) -> _data.Prefetcher:
        if self._stopped:
            raise RuntimeError("this dataset iterator was stopped; create a new one")
        if self._epoch == self._epochs:
            raise RuntimeError(
                f"this dataset iterator was created with num_epochs={self._epochs}, and has no epoch left; "
                "create a new one, or pass num_epochs=-1"
            )
        self._prefetcher = _data.Prefetcher(self._plan, self._epoch, self._capacity)
        self._epoch += 1
        return self._prefetcher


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
