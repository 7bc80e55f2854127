"""The thread on which checkpoints are written while training goes on."""

import threading
from collections.abc import Callable

from ascus import log


class _Background:
    """Runs one write at a time on a thread, which Python waits for before it exits."""

    def __init__(self) -> None:
        self._thread: threading.Thread | None = None
        self._ended = threading.Event()
        self._failure: Exception | None = None

    def start(self, write: Callable[[], None]) -> None:
        ended = self._ended = threading.Event()

        def run() -> None:
            try:
                write()
            except Exception as failure:
                # Logged as well, since the program may never call `wait` again.
                log.error("a checkpoint could not be saved: %s", failure)
                self._failure = failure
            finally:
                ended.set()

        self._thread = threading.Thread(target=run, name="ascus-checkpoint", daemon=False)
        self._thread.start()

    def is_busy(self) -> bool:
        return self._thread is not None and self._thread.is_alive() and not self._ended.is_set()

    def wait(self) -> None:
        """Returns once the last write has ended, or raises what it failed with."""
        # Not `join`: when Ctrl-C interrupts that, Python takes the thread for ended, and exits under it.
        if self.is_busy():
            self._ended.wait()
        failure, self._failure = self._failure, None
        if failure is not None:
            raise failure


background = _Background()


def async_ckpt_thread_status() -> bool:
    """Whether a checkpoint is being written in the background."""
    return background.is_busy()
