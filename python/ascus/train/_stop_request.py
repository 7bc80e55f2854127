"""A request from outside that a run stop, which a signal makes."""

import signal
from typing import Any

from ascus import log
from ascus._streams import is_main_thread
from ascus._tensor import Tensor
from ascus.communication import _world
from ascus.communication._collectives import Meeting


class StopRequest:
    """Notes the signal `number` between `listen` and `close`. `owner` names the callback."""

    def __init__(self, owner: str, number: int) -> None:
        self._owner, self._number = owner, number
        self._handler_before: Any = None
        self.is_made = False

    def listen(self) -> None:
        """Forgets any earlier request, and takes over the signal."""
        self.is_made = False
        if not is_main_thread():
            log.warning("%s: only a run on the main thread hears signal %d", self._owner, self._number)
            return
        self._handler_before = signal.signal(self._number, self._hear) or signal.SIG_DFL

    def close(self) -> None:
        """Gives the signal back."""
        before, self._handler_before = self._handler_before, None
        if before is not None:
            signal.signal(self._number, before)

    def is_made_of_any_rank(self) -> bool:
        """In a job, this is a collective."""
        if not _world.is_connected():
            return self.is_made
        return bool(Meeting(self._owner).all_reduce(Tensor(self.is_made), "max"))

    def _hear(self, *_: object) -> None:
        self.is_made = True
