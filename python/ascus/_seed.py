"""The global seed, and the keys from which random ops draw."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ascus import _arguments, _core
from ascus._compile._function import _one_thread_at_a_time
from ascus._compile._state import is_tracing
from ascus._tensor import Tensor

if TYPE_CHECKING:
    from ascus.dataset._row_draws import RowDraws


# Ops release the GIL, so two threads could otherwise take the same key.
_taking = threading.RLock()
os.register_at_fork(before=_taking.acquire, after_in_parent=_taking.release, after_in_child=_taking.release)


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
        with _taking:
            if self.key._is_concrete() or is_tracing():
                return self._advance()
        # Another thread's trace has the key until it ends.
        with _one_thread_at_a_time(), _taking:
            return self._advance()

    def _advance(self) -> Tensor:
        key = _core.copy(self.key)
        self.key._write(_core.advance_key(key))
        return key


class _Thread(threading.local):
    #: What this thread draws from while it computes a row of a dataset.
    row: RowDraws | None = None


thread = _Thread()
_global_seed: int | None = None
_listeners: list[Callable[[int], object]] = []
# One for each op and op seed. Compiled functions hold on to their keys.
_streams: dict[tuple[str, int | None], Stream] = {}


def streams() -> list[tuple[tuple[str, int | None], Stream]]:
    """Those that have been used, by op and op seed. It is a copy, since other threads may add some."""
    return list(_streams.copy().items())


def set_seed(seed: int) -> None:
    """Makes random ops, initializers, datasets and NumPy's global generator repeat from run to run."""
    global _global_seed
    _global_seed = _arguments.integer("set_seed", "seed", seed, at_least=0)
    # NumPy takes a wider seed only as an array of 32-bit words.
    words = [_global_seed >> shift & 0xFFFFFFFF for shift in range(0, _global_seed.bit_length(), 32)]
    np.random.seed(words if len(words) > 1 else _global_seed)
    for (op, op_seed), stream in streams():
        stream.key._replace(_first_key(op, op_seed))
    if thread.row is not None:
        thread.row.restart(_global_seed)
    for listener in _listeners:
        listener(_global_seed)


def get_seed() -> int | None:
    """The seed last given to `set_seed`, or None."""
    return _global_seed


def on_set_seed(listener: Callable[[int], object]) -> None:
    """Has `listener` called with the seed at each later `set_seed`."""
    _listeners.append(listener)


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


def _first_key(op: str, op_seed: int | None) -> Tensor:
    is_unseeded = _global_seed is None and op_seed is None
    return unpredictable_key() if is_unseeded else key_for(_global_seed, op, op_seed)


def next_key(op: str, seed: int | None = None) -> Tensor:
    """A key not used before, from the stream of this op and op seed. It advances in compiled code too."""
    if seed is not None:
        seed = _arguments.integer(op, "seed", seed, at_least=0)
    stream = _streams.get((op, seed)) if thread.row is None else thread.row.stream(op, seed)
    if stream is None:
        stream = _streams.setdefault((op, seed), Stream(_first_key(op, seed)))
    return stream.take()
