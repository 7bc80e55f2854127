"""Traces take turns, since they change what threads share: the values of Parameters, and functions' code."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

#: A traced function may itself be waiting for the thread that wants the turn.
_LONGEST_TURN_S = 10

_lock = threading.RLock()
_turns_taken = 0


@contextmanager
def turn_to_trace() -> Iterator[None]:
    """Waits for the traces of other threads, unless one of them goes on for too long."""
    global _turns_taken
    lock, is_held, seen = _lock, False, -1
    while not is_held and seen != _turns_taken:
        seen = _turns_taken
        is_held = lock.acquire(timeout=_LONGEST_TURN_S)
    _turns_taken += is_held
    try:
        yield
    finally:
        if is_held:
            lock.release()


def _forget_other_threads() -> None:
    global _lock
    _lock = threading.RLock()


os.register_at_fork(after_in_child=_forget_other_threads)
