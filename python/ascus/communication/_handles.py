"""Communication that goes on while the program does."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable

from ascus import _callbacks, _core


class CommHandle:
    """A call that may not have finished yet."""

    def __init__(self) -> None:
        self._done = threading.Event()
        self._error: BaseException | None = None

    def _run(self, work: Callable[[], object]) -> None:
        try:
            work()
        except BaseException as error:
            self._error = error
        self._done.set()

    def is_completed(self) -> bool:
        """Whether `wait` would return at once."""
        return self._done.is_set()

    def wait(self) -> None:
        """Returns when the results are in place, or raises what the call did."""
        self._done.wait()
        if self._error is not None:
            raise self._error


def finished() -> CommHandle:
    """The handle of a call that has been made."""
    handle = CommHandle()
    handle._done.set()
    return handle


def started(work: Callable[[], object]) -> CommHandle:
    """Runs a collective after those started before it.

    A tape or a trace must see it, so then it runs at once.
    """
    if _callbacks.is_recording():
        work()
        return finished()
    handle = CommHandle()
    _core.run_in_turn(lambda: handle._run(work))
    return handle


#: The latest receipt that was started for each group, peer and tag.
_receipts: dict[Hashable, CommHandle] = {}


def after_receipts(line: Hashable) -> None:
    """Waits for the receipts that were started on this line, whose messages come first."""
    if (latest := _receipts.pop(line, None)) is not None:
        latest.wait()


def receiving(line: Hashable, work: Callable[[], object]) -> CommHandle:
    """Runs a receipt on a thread of its own, since its sender may await a later call of this rank."""
    if _callbacks.is_recording():
        after_receipts(line)
        work()
        return finished()
    before, handle = _receipts.get(line, finished()), CommHandle()
    _receipts[line] = handle

    def in_order() -> None:
        before.wait()
        work()

    threading.Thread(target=handle._run, args=(in_order,), name="ascus-receive", daemon=True).start()
    return handle
