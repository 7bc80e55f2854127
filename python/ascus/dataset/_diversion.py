"""Makes Python's and NumPy's global generators answer a thread that computes a row from that row's own.

Reseeding them for each row would not do: the pipeline's threads and the training loop draw at the same time.
Outside a row both go on exactly as if nothing had been done. The generators are changed rather than the
functions of their modules, which users import by name and compilers such as Numba know by identity.
"""

import _random
import os
import random
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random.mtrand import get_bit_generator, set_bit_generator

from ascus._seed import thread
from ascus.dataset._row_draws import RowDraws


def divert_global_generators() -> None:
    """Takes effect for good. A generator that the user has replaced with another kind is left alone."""
    shared = getattr(random.seed, "__self__", None)
    if type(shared) is random.Random:
        shared.__class__ = _DivertedRandom
        # These two alone were bound to C functions, which no subclass overrides.
        random.random, random.getrandbits = shared.random, shared.getrandbits
    if type(twister := get_bit_generator()) is np.random.MT19937:
        state, diverted = np.random.get_state(), MT19937()
        with twister.lock:
            set_bit_generator(diverted)
        np.random.set_state(state)


def _by_row(method: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, *arguments: method(self if thread.row is None else thread.row.python(), *arguments)


class _RowTwister(_random.Random):
    """Comes between `random.Random` and its base in C, where every one of its methods ends."""

    __slots__ = ()
    random = _by_row(_random.Random.random)
    getrandbits = _by_row(_random.Random.getrandbits)
    seed = _by_row(_random.Random.seed)
    getstate = _by_row(_random.Random.getstate)
    setstate = _by_row(_random.Random.setstate)


class _DivertedRandom(random.Random, _RowTwister):
    __slots__ = ()
    # `gauss` makes two numbers at a time, and keeps the second here.
    gauss_next = property(
        _by_row(lambda generator: generator.__dict__.get("gauss_next")),
        _by_row(lambda generator, value: generator.__dict__.update(gauss_next=value)),
    )


class _Turns:
    """The lock that NumPy takes around each draw. Taking it loads the state that belongs to the taker."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._loaded: RowDraws | None = None
        self._outside_rows: Any = None
        os.register_at_fork(
            before=self._lock.acquire, after_in_parent=self._lock.release, after_in_child=self._lock.release
        )

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def acquire(self) -> None:
        self._lock.acquire()
        try:
            if thread.row is not self._loaded:
                self._load(thread.row)
        except BaseException:
            self._lock.release()
            raise

    def release(self) -> None:
        self._lock.release()

    def _load(self, row: RowDraws | None) -> None:
        # First, since what follows takes this lock again.
        left, self._loaded = self._loaded, row
        if left is None:
            self._outside_rows = np.random.get_state()
        elif not left.is_over:
            left.numpy_state = np.random.get_state()
        if row is None:
            np.random.set_state(self._outside_rows)
        elif row.numpy_state is None:
            np.random.seed(row.numpy_seed())
        else:
            np.random.set_state(row.numpy_state)


class MT19937(np.random.MT19937):
    """Takes its turn for seeding and saving too. NumPy puts the class's name into states, and checks it."""

    lock: Any = _Turns()

    def __reduce__(self) -> Any:
        plain = np.random.MT19937()
        plain.state = self.state
        return plain.__reduce__()

    @property
    def state(self) -> Any:
        with self.lock:
            return super().state

    @state.setter
    def state(self, value: Any) -> None:
        with self.lock:
            vars(np.random.MT19937)["state"].__set__(self, value)

    def _legacy_seeding(self, seed: Any) -> None:
        with self.lock:
            super()._legacy_seeding(seed)
