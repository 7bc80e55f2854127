"""How a stage waits for its consumer without ever hanging."""

import threading
from collections.abc import Callable


class Waiting:
    """The waits of one iterator's pipeline."""

    def __init__(self, timeout: int) -> None:
        self.timeout = timeout
        #: Whether the consumer is itself waiting for a row.
        self.is_awaited = False
        self._changed = threading.Condition()
        self._is_stopped = False

    def until(self, is_ready: Callable[[], bool]) -> bool:
        """False if `timeout` seconds pass and the consumer waits too, rather than being only slow."""
        with self._changed:
            while not self._changed.wait_for(lambda: self._is_stopped or is_ready(), self.timeout):
                if self.is_awaited:
                    return False
        if self._is_stopped:
            raise RuntimeError("the dataset iterator was stopped")
        return True

    def stop(self) -> None:
        """Ends every wait, now and later."""
        with self._changed:
            self._is_stopped = True
            self._changed.notify_all()

    def change(self, change: Callable[[], None]) -> None:
        """Calls `change`, which may make a wait ready."""
        with self._changed:
            change()
            self._changed.notify_all()


class Count:
    """A number, never below zero, that stages wait on."""

    def __init__(self, waiting: Waiting) -> None:
        self.waiting = waiting
        self.value = 0

    def add(self, amount: int, at_least: int = 0) -> None:
        """May be called from any thread."""
        self.waiting.change(lambda: setattr(self, "value", max(self.value + amount, at_least)))
