"""What the calls of `mindrecord` return and raise, and the checks of their common arguments."""

import enum
import os
from numbers import Integral

from ascus.dataset._folders import PathName


class MSRStatus(enum.Enum):
    """The result of a call. A failure raises, so `FAILED` is only for scripts to compare with."""

    SUCCESS = 0
    FAILED = 1


SUCCESS, FAILED = MSRStatus.SUCCESS, MSRStatus.FAILED


class ParamValueError(ValueError, RuntimeError):
    """An argument has a wrong value."""


class ParamTypeError(TypeError, ParamValueError):
    """An argument has a wrong type."""


def within(owner: str, name: str, value: int, low: int, high: int | None = None) -> int:
    """`value` as a Python int, if it is from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise ParamTypeError(f"{owner}: {name} must be int, but got {type(value).__name__}")
    if value < low or (high is not None and value > high):
        wanted = f"at least {low}" if high is None else f"from {low} to {high}"
        raise ParamValueError(f"{owner}: {name} must be {wanted}, but got {value}")
    return int(value)


def absolute_path(owner: str, name: str, path: PathName) -> str:
    """A path that stays right when the working directory changes."""
    if not isinstance(path, str | os.PathLike):
        raise ParamTypeError(f"{owner}: {name} must be a path, but got {type(path).__name__}")
    if not (text := os.fsdecode(path)) or "\0" in text:
        raise ParamValueError(f"{owner}: {name} must be a path, but got {text!r}")
    return os.path.join(os.getcwd(), text) if not os.path.isabs(text) else text


def file_path(owner: str, name: str, path: PathName) -> str:
    """The same for a path that must end with the name of a file."""
    if os.path.basename(text := absolute_path(owner, name, path)) in ("", ".", ".."):
        raise ParamValueError(f"{owner}: {name} must end with the name of a file, but got '{path}'")
    return text


def list_of_names(owner: str, name: str, value: list[str]) -> list[str]:
    """A copy of `value`, if it is a list of distinct strings."""
    if not isinstance(value, list | tuple) or not all(isinstance(item, str) for item in value):
        raise ParamTypeError(f"{owner}: {name} must be a list of str, but got {value!r}")
    if len(set(value)) < len(value):
        raise ParamValueError(f"{owner}: {name} must be distinct, but got {value!r}")
    return list(value)
