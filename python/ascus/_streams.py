"""Streams of random keys. Each thread has its own, so that its draws do not depend on the others' timing."""

from __future__ import annotations

import itertools
import os
import threading
import weakref
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np

from ascus import _core
from ascus._compile._state import is_tracing
from ascus._locks import fork_safe_lock
from ascus._tensor import Tensor

_restarting = fork_safe_lock()


def key_from(seed: int) -> Tensor:
    """The first key of a seed's stream."""
    return Tensor(np.array([seed % 2**64, 0], np.uint64).view(np.int64))


def key_for(*identity: object) -> Tensor:
    """The first key of a stream that has nothing in common with that of any other identity."""
    import hashlib

    digest = hashlib.blake2b(" ".join(map(str, identity)).encode(), digest_size=8).digest()
    return key_from(int.from_bytes(digest))


def unpredictable_key() -> Tensor:
    """A key from the operating system's entropy."""
    return key_from(int.from_bytes(os.urandom(8)))


def is_main_thread() -> bool:
    """Whether the caller runs on the thread that started the process."""
    return threading.get_ident() == threading.main_thread().ident


class Stream:
    """A key that advances with each draw.

    One that `lasts` is state to compiled functions, and so goes on from call to call.
    """

    def __init__(self, key: Tensor, lasts: bool = True) -> None:
        self.key, self._lasts = key, lasts
        if lasts:
            key._mark_as_state()

    def __reduce__(self) -> tuple[object, ...]:
        return Stream, (_core.copy(self.key), self._lasts)

    def take(self) -> Tensor:
        """A key not used before."""
        key = _core.copy(self.key)
        self.key._write(_core.advance_key(key))
        return key


class _OfThread:
    def __init__(self, number: int) -> None:
        #: Tells apart the threads that follow another's seed. The main thread's is 0.
        self.number = number
        self.seed: int | None = None
        self.streams: dict[Hashable, Stream] = {}


class ThreadStreams:
    """Named streams that start from one seed: the thread's own if it has set one, else the last that any has.

    `first_key(seed, name, follower)` starts a stream. `follower` numbers the threads, other than the main
    one, that have no seed of their own, and is otherwise 0.
    """

    def __init__(self, first_key: Callable[[int | None, Hashable, int], Tensor]) -> None:
        self._first_key = first_key
        self._last_seed: int | None = None
        self._numbers = itertools.count(1)
        self._local = threading.local()
        self._threads: weakref.WeakValueDictionary[int, _OfThread] = weakref.WeakValueDictionary()
        # A compiled function goes on with the keys of the thread that traced it, though that may end.
        self._compiled_in: set[_OfThread] = set()

    @property
    def own_seed(self) -> int | None:
        """The last that this thread set."""
        return self._own().seed

    @property
    def seed(self) -> int | None:
        """The one that this thread's streams started from."""
        return self._last_seed if self.own_seed is None else self.own_seed

    def stream(self, name: Hashable) -> Stream:
        """This thread's stream of that name."""
        own = self._own()
        if is_tracing():
            self._compiled_in.add(own)
        if (stream := own.streams.get(name)) is None:
            stream = own.streams[name] = Stream(self._start(own, name))
        return stream

    def used(self) -> dict[Hashable, Stream]:
        """The streams that this thread has asked for."""
        return dict(self._own().streams)

    def go_back(self, keys: Mapping[Any, Tensor]) -> None:
        """Gives this thread's streams these keys. Any other had not been used yet, and starts again."""
        own = self._own()
        for name in {*own.streams, *keys}:
            self.stream(name).key._replace(keys[name] if name in keys else self._start(own, name))

    def of_all_threads(self) -> list[Stream]:
        """Every stream that may still be drawn from."""
        return [stream for each in self._every_thread() for stream in each.streams.copy().values()]

    def restart(self, seed: int) -> None:
        """Starts again the streams of this thread, and of those that have no seed of their own."""
        own = self._own()
        # A thread must not get its own seed between our look at it and our restart of it.
        with _restarting:
            own.seed = self._last_seed = seed
            self._numbers = itertools.count(1)
            for each in self._every_thread():
                if each.seed is None and each.number:
                    each.number = next(self._numbers)
                if each is own or each.seed is None:
                    for name, stream in each.streams.copy().items():
                        stream.key._replace(self._start(each, name))

    def _own(self) -> _OfThread:
        own: _OfThread | None = getattr(self._local, "own", None)
        if own is None:
            own = self._local.own = _OfThread(0 if is_main_thread() else next(self._numbers))
            self._threads[id(own)] = own
        return own

    def _every_thread(self) -> list[_OfThread]:
        # Other threads may be adding themselves, which only this way of listing them withstands.
        return [each for reference in self._threads.valuerefs() if (each := reference()) is not None]

    def _start(self, thread: _OfThread, name: Hashable) -> Tensor:
        if thread.seed is None:
            return self._first_key(self._last_seed, name, thread.number)
        return self._first_key(thread.seed, name, 0)
