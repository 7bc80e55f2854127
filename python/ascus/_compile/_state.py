"""What is being compiled on this thread, and whether any Cell has changed."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ascus._compile._trace import Trace


class _Thread(threading.local):
    trace: Trace | None = None


thread = _Thread()

#: Counts the changes to all Cells, so that a compiled call checks its own only after there has been one.
changes = 0


def is_tracing() -> bool:
    """Whether ops are being recorded for compilation."""
    return thread.trace is not None


def note_change() -> None:
    """Tells compiled functions that a Cell's fingerprint may be different."""
    global changes
    changes += 1
