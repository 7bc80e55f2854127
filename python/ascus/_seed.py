"""The global seed, and the keys from which random ops and initializers draw."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ascus import _arguments
from ascus._streams import ThreadStreams, is_main_thread, key_for, unpredictable_key
from ascus._tensor import Tensor

if TYPE_CHECKING:
    from ascus.dataset._row_draws import RowDraws


class _Thread(threading.local):
    #: What this thread draws from while it computes a row of a dataset.
    row: RowDraws | None = None
    #: Stands in for NumPy's global generator in initializers, once a thread besides the main one sets a seed.
    numpy: np.random.RandomState | None = None


def _first_key(seed: int | None, name: Any, follower: int) -> Tensor:
    op, op_seed = name
    if seed is None and op_seed is None:
        return unpredictable_key()
    return key_for(seed, op, op_seed, follower) if follower else key_for(seed, op, op_seed)


thread = _Thread()
#: One for each op and op seed.
op_streams = ThreadStreams(_first_key)
_listeners: list[Callable[[int], object]] = []


def set_seed(seed: int) -> None:
    """Makes random ops, initializers, datasets and NumPy's global generator repeat from run to run.

    The ops and initializers of a thread that has called it take no notice of later calls on other threads.
    """
    seed = _arguments.integer("set_seed", "seed", seed, at_least=0)
    # NumPy takes a wider seed only as an array of 32-bit words.
    words = [seed >> shift & 0xFFFFFFFF for shift in range(0, seed.bit_length(), 32)]
    numpy_seed = words if len(words) > 1 else seed
    np.random.seed(numpy_seed)
    op_streams.restart(seed)
    if thread.row is not None:
        thread.row.restart(seed)
    elif not is_main_thread():
        thread.numpy = np.random.RandomState(numpy_seed)
    for listener in _listeners:
        listener(seed)


def get_seed() -> int | None:
    """The seed last given to `set_seed`, on this thread if it has called that; or None."""
    return op_streams.seed


def on_set_seed(listener: Callable[[int], object]) -> None:
    """Has `listener` called with the seed at each later `set_seed`."""
    _listeners.append(listener)


def next_key(op: str, seed: int | None = None) -> Tensor:
    """A key not used before, from the stream of this op and op seed. It advances in compiled code too."""
    if seed is not None:
        seed = _arguments.integer(op, "seed", seed, at_least=0)
    return (op_streams.stream((op, seed)) if thread.row is None else thread.row.stream(op, seed)).take()


def initializer_seed() -> int:
    """It comes from NumPy, so that `np.random.seed` too makes a network's first weights repeat."""
    draw = np.random.randint if thread.numpy is None or thread.row is not None else thread.numpy.randint
    return int(draw(2**63 - 1, dtype=np.int64))
