"""Passes through a Python source that can only be read in order."""

import copy
import itertools
import threading
from collections.abc import Callable, Iterator, Sized
from typing import Any

from ascus.dataset._samplers import is_one_shot


class Replay:
    """Makes a one-shot iterator good for many passes, by keeping what it has given."""

    def __init__(self, items: Iterator[Any]) -> None:
        self._items = items
        self._kept: list[Any] = []
        self._error: BaseException | None = None
        self._lock = threading.Lock()

    def __iter__(self) -> Iterator[Any]:
        for position in itertools.count():
            with self._lock:
                if position == len(self._kept) and not self._keep_another():
                    return
            yield self._kept[position]

    def _keep_another(self) -> bool:
        # A generator that has raised looks finished, and later passes would silently be short.
        if self._error is not None:
            raise self._error
        try:
            # The iterator may reuse its buffers.
            self._kept.append(copy.deepcopy(next(self._items)))
        except StopIteration:
            return False
        except BaseException as error:
            self._error = error
            raise
        return True


class IterableSource:
    """An iterable, or a callable that returns one, of which a pass reads at most `limit` items."""

    def __init__(self, source: Any, limit: int | None) -> None:
        self._source: Any = Replay(source) if is_one_shot(source) else source
        self._limit = limit
        self._counted: int | None = None
        self._rewinds = 0

    def count(self) -> int:
        """The length of a pass. Without a `__len__`, the first call reads one."""
        if (length := self._declared_length()) is not None:
            return min(length, self._limit or length)
        if self._counted is None:
            self._counted = sum(1 for _ in self.items())
        return self._counted

    def items(self) -> Iterator[Any]:
        """Makes one pass."""
        iterator = iter(self._source() if self._is_called() else self._source)
        # An object that is its own iterator has one position, which all passes share.
        if iterator is self._source:
            self._rewinds += 1
        rewinds = self._rewinds
        given = 0
        for item in itertools.islice(iterator, self._limit):
            given += 1
            yield item
            if rewinds != self._rewinds:
                raise RuntimeError(
                    "another iterator or query restarted the source, which is its own iterator, during this "
                    "pass. Let its __iter__ be a generator, or ask for sizes and shapes before iterating"
                )
        if given != self._limit and (length := self._declared_length()) not in (None, given):
            raise ValueError(f"the source gave {given} rows, but its __len__ is {length}")

    def _is_called(self) -> bool:
        return isinstance(self._source, type) or not hasattr(self._source, "__iter__")

    def _declared_length(self) -> int | None:
        return len(self._source) if isinstance(self._source, Sized) else None


class Cursor:
    """One plan's position in a source. It is kept here, not in C++, for the garbage collector to see."""

    def __init__(self, source: IterableSource, convert: Callable[[Any], Any]) -> None:
        self._source = source
        self._convert = convert
        self._rows: Iterator[Any] = iter(())

    def begin(self) -> None:
        """Starts a new pass."""
        # Were the generator to hold `self`, the source would stay open until a garbage collection.
        convert = self._convert
        self._rows = (convert(item) for item in self._source.items())

    def next(self) -> Any:
        """The next item, converted, or None at the end."""
        return next(self._rows, None)
