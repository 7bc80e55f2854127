"""The threads on which checkpoints are written while training goes on."""

import threading
from collections.abc import Callable

from ascus import log


class _Write:
    """One write, on a thread that Python waits for before it exits."""

    def __init__(self, write: Callable[[], None]) -> None:
        self.failure: Exception | None = None
        self.ended = threading.Event()
        self.thread = threading.Thread(target=self._run, args=(write,), name="ascus-checkpoint", daemon=False)

    def _run(self, write: Callable[[], None]) -> None:
        try:
            write()
        except Exception as failure:
            # Logged as well, since the program may never call `wait` again.
            log.error("a checkpoint could not be saved: %s", failure)
            self.failure = failure
        finally:
            _unfinished.discard(self)
            self.ended.set()


class _Thread(threading.local):
    #: The last write that this thread started, until it has heard how that went.
    write: _Write | None = None


_thread = _Thread()
_unfinished: set[_Write] = set()


def _running() -> list[_Write]:
    # A forked child has its parent's writes, but not their threads.
    return [write for write in _unfinished.copy() if write.thread.is_alive()]


def start(write: Callable[[], None]) -> None:
    """Calls `write` on another thread."""
    started = _thread.write = _Write(write)
    _unfinished.add(started)
    started.thread.start()


def wait() -> None:
    """Returns once the writes of all threads have ended, or raises what this thread's own failed with."""
    for write in _running():
        # Not `join`: when Ctrl-C interrupts that, Python takes the thread for ended, and exits under it.
        write.ended.wait()
    own, _thread.write = _thread.write, None
    if own is not None and own.failure is not None:
        raise own.failure


def async_ckpt_thread_status() -> bool:
    """Whether a checkpoint is being written in the background."""
    return bool(_running())
