"""The ways in which a trace ends early. None is an Exception, so that the user's handlers let them pass."""

from __future__ import annotations

import sys
from types import FrameType

from ascus import _core
from ascus._tensor import Tensor

LEFT_TO_EAGER_MODE = "this call takes a course that its graph leaves to eager mode"


def leave_to_eager_mode(*, unless: Tensor) -> None:
    """Fails the graph's call. It is then repeated eagerly, which raises what Python would, or handles it."""
    _core.require(unless, LEFT_TO_EAGER_MODE)


class FallbackWarning(UserWarning):
    """A function that was to be compiled runs eagerly instead."""


class Signal(BaseException):
    """Ends a trace."""


class Restart(Signal):
    """The trace learned something that the next one must know from its start."""


class DeadEnd(Signal):
    """Every way on from here raises an exception."""


class Fallback(Signal):
    """The function cannot be a graph, because of what the user's code does at `line`."""

    def __init__(self, reason: str, line: tuple[str, int] | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        if line is None:
            frame = user_frame()
            line = frame.f_code.co_filename, frame.f_lineno
        self.line = line


class Refusal(Signal):
    """The function breaks a rule of graph mode, and the caller gets `error`."""

    def __init__(self, error: Exception) -> None:
        super().__init__(error)
        self.error = error


def is_ours(frame: FrameType) -> bool:
    """Whether the frame runs Ascus's own code, or one of its context managers."""
    return str(frame.f_globals.get("__name__")).startswith(("ascus.", "contextlib"))


def user_frame() -> FrameType:
    """The innermost frame that is not Ascus's own."""
    frame = sys._getframe(1)
    while is_ours(frame) and frame.f_back is not None:
        frame = frame.f_back
    return frame


def line_of(error: BaseException) -> tuple[str, int] | None:
    """The innermost of the user's lines that `error` passed through."""
    line, entry = None, error.__traceback__
    while entry is not None:
        if not is_ours(entry.tb_frame):
            line = entry.tb_frame.f_code.co_filename, entry.tb_lineno
        entry = entry.tb_next
    return line
