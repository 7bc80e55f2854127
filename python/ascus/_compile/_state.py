"""What is being compiled on this thread, and whether anything that graphs depend on has changed."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ascus._compile._attempt import Attempt
    from ascus._sharding.session import Session


class _Thread(threading.local):
    #: The trace that is running.
    attempt: Attempt | None = None
    #: Whether calling a Cell compiles it; None leaves that to the mode.
    compiles_cells: bool | None = None
    #: Set while a failed call is repeated eagerly, to raise its error from the user's line.
    compiles_nothing = False
    #: The lines that the fallbacks now running have warned of.
    warned: frozenset[tuple[str, int]] = frozenset()
    #: Hears of every compiled call, for `explain`.
    listener: Callable[[Any, Any], None] | None = None


thread = _Thread()

#: Counts the changes to all Cells, so that a compiled call checks its own only after there has been one.
changes = 0
#: Counts the changes that no Cell's fingerprint shows.
epoch = 0
#: The AutoParallel Cells that no trace has reached yet.
unplanned: weakref.WeakSet[Any] = weakref.WeakSet()
#: If set, each compiled call goes through it, with its trace and a function that runs that.
launcher: Callable[[Any, Callable[[], Any]], Any] | None = None


def is_tracing() -> bool:
    """Whether ops are being recorded for compilation."""
    return thread.attempt is not None


def sharding_session() -> Session | None:
    """That of the running trace, if it is to be divided among ranks."""
    return None if thread.attempt is None else thread.attempt.session


def is_cell_class(kind: object) -> bool:
    """Whether `kind` is Cell or a subclass. Cell is built on the compiler, which cannot import it."""
    return isinstance(kind, type) and hasattr(kind, "_fingerprint")


def is_cell(value: object) -> bool:
    """Whether `value` is a Cell."""
    return hasattr(type(value), "_fingerprint")


def note_change() -> None:
    """Tells compiled functions that a Cell's fingerprint may be different."""
    global changes
    changes += 1


def outdate_every_graph() -> None:
    """Makes every compiled function trace again."""
    global epoch
    epoch += 1
    note_change()


def call_with(settings: dict[str, Any], function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Calls `function` with these attributes of `thread`."""
    before = {name: getattr(thread, name) for name in settings}
    vars(thread).update(settings)
    try:
        return function(*args, **kwargs)
    finally:
        vars(thread).update(before)
