"""Marks of your own in a profile."""

import itertools
import time
from typing import Any

from ascus import _arguments
from ascus._compile import _printing, _state
from ascus.profiler import _recording
from ascus.profiler._record import MARK

_numbers = itertools.count(1)
_open: dict[int, tuple[str, int | None]] = {}
#: Between a mark's domain and its message, until the profile is finished.
SEPARATOR = "\0"


def _label(message: str, domain: str) -> str:
    return (
        _arguments.of_type("mstx", "domain", domain, str)
        + SEPARATOR
        + _arguments.of_type("mstx", "message", message, str)
    )


def _at_each_call(action: Any) -> None:
    if _state.is_tracing():
        _printing.in_order("mstx", action, [], is_held=False)
    else:
        action()


class mstx:
    """Points and ranges on the calling thread.

    In a graph they keep their order with prints, not with other ops.
    """

    @staticmethod
    def mark(message: str, stream: Any = None, domain: str = "default") -> None:
        """A point."""
        label = _label(message, domain)
        _at_each_call(lambda: _recording.note(label, MARK, now := time.monotonic_ns(), now))

    @staticmethod
    def range_start(message: str, stream: Any = None, domain: str = "default") -> int:
        """Returns the number to give `range_end`."""
        label, number = _label(message, domain), next(_numbers)
        _at_each_call(
            lambda: _open.update({number: (label, time.monotonic_ns())} if _recording.running else {})
        )
        return number

    @staticmethod
    def range_end(range_id: int, domain: str = "default") -> None:
        """Ends a range. One that began before the profile did is left out."""
        _arguments.integer("mstx.range_end", "range_id", range_id)

        def end() -> None:
            label, start = _open.pop(range_id, ("", None))
            if start is not None:
                _recording.note(label, MARK, start)

        _at_each_call(end)
