"""Ascus's logger, configured by the `GLOG_*` environment variables when it is first used."""

from __future__ import annotations

import functools
import os
import re
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import logging

__all__ = ["critical", "debug", "error", "get_level", "get_log_config", "info", "warning"]

#: The values of `GLOG_v`, in order.
_LEVELS = {"0": "DEBUG", "1": "INFO", "2": "WARNING", "3": "ERROR", "4": "CRITICAL"}
_LAYOUT = "[%(levelname)s] %(asctime)s [%(pathname)s:%(lineno)d] %(message)s"
#: The part of MindSpore, as `MS_SUBMODULE_LOG_v` names it, that each of our packages stands for.
_PARTS = {
    "_compile": "PARSER",
    "_observing": "DEBUG",
    "_servers": "PS",
    "_sharding": "PARALLEL",
    "communication": "DISTRIBUTED",
    "dataset": "MD",
    "device_context": "DEVICE",
    "mindrecord": "MD",
    "parallel": "PARALLEL",
    "profiler": "PROFILER",
    "train": "ME",
    "utils": "UTILS",
}


def _choice(variable: str, default: str, *allowed: str) -> str:
    value = os.environ.get(variable) or default
    if value not in allowed:
        raise ValueError(f"the environment variable {variable} must be one of {allowed}, but is {value!r}")
    return value


def _count(variable: str, default: int) -> int:
    value = os.environ.get(variable) or str(default)
    if not value.isdecimal():
        raise ValueError(f"the environment variable {variable} must be a whole number, but is {value!r}")
    return int(value)


@functools.cache
def _settings() -> dict[str, Any]:
    settings: dict[str, Any] = {
        "GLOG_v": _choice("GLOG_v", "2", *_LEVELS),
        "GLOG_logtostderr": _choice("GLOG_logtostderr", "1", "0", "1"),
    }
    if settings["GLOG_logtostderr"] == "1":
        return settings
    if not (directory := os.environ.get("GLOG_log_dir")):  # noqa: SIM112 - the name is MindSpore's.
        raise ValueError("GLOG_logtostderr=0 needs the environment variable GLOG_log_dir to name a folder")
    return settings | {
        "GLOG_log_dir": os.path.abspath(directory),
        "GLOG_stderrthreshold": _choice("GLOG_stderrthreshold", "2", *_LEVELS),
        "logger_maxBytes": _count("logger_maxBytes", 50 << 20),
        "logger_backupCount": _count("logger_backupCount", 30),
    }


def _levels_of_parts() -> dict[str, str]:
    text, entry = re.sub(r"\s", "", os.environ.get("MS_SUBMODULE_LOG_v") or "{}"), r"(\w+):([0-4])"  # noqa: SIM112
    if not re.fullmatch(rf"\{{({entry}(,|(?=\}})))*\}}", text):
        raise ValueError(
            f"the environment variable MS_SUBMODULE_LOG_v must be like {{MD:1,ME:3}}, but is {text!r}"
        )
    return dict(re.findall(entry, text))


def _part_of(record: logging.LogRecord) -> str:
    package = os.path.relpath(record.pathname, os.path.dirname(__file__)).partition(os.sep)[0]
    return _PARTS.get(package, "")


class _CurrentStderr:
    """Follows `sys.stderr`, which notebooks and progress bars replace."""

    def write(self, text: str) -> None:
        print(text, end="", file=sys.stderr, flush=True)


@functools.cache
def _logger() -> logging.Logger:
    import logging.handlers

    settings = _settings()
    handlers: list[logging.Handler] = [logging.StreamHandler(_CurrentStderr())]
    if directory := settings.get("GLOG_log_dir"):
        handlers[0].setLevel(_LEVELS[settings["GLOG_stderrthreshold"]])
        os.makedirs(directory, exist_ok=True)
        handlers.append(
            logging.handlers.RotatingFileHandler(
                os.path.join(directory, "mindspore.log"),
                maxBytes=settings["logger_maxBytes"],
                backupCount=settings["logger_backupCount"],
                encoding="utf-8",
            )
        )
    logger = logging.getLogger("ascus")
    usual, levels = settings["GLOG_v"], _levels_of_parts()
    logger.setLevel(_LEVELS[min([usual, *levels.values()])])
    if levels:
        numbers = logging.getLevelNamesMapping()
        logger.addFilter(
            lambda record: record.levelno >= numbers[_LEVELS[levels.get(_part_of(record), usual)]]
        )
    # A program that configures the root logger would otherwise print each message twice.
    logger.propagate = False
    for handler in handlers:
        handler.setFormatter(logging.Formatter(_LAYOUT))
        logger.addHandler(handler)
    return logger


def _log(level: str, msg: object, *args: object, stacklevel: int = 1, **kwargs: Any) -> None:
    # The line to report is two frames up: past this function and the public one.
    getattr(_logger(), level)(msg, *args, stacklevel=stacklevel + 2, **kwargs)


def debug(msg: object, *args: object, **kwargs: Any) -> None:
    """Logs `msg % args` at level 0."""
    _log("debug", msg, *args, **kwargs)


def info(msg: object, *args: object, **kwargs: Any) -> None:
    """Logs `msg % args` at level 1."""
    _log("info", msg, *args, **kwargs)


def warning(msg: object, *args: object, **kwargs: Any) -> None:
    """Logs `msg % args` at level 2, the lowest that is shown by default."""
    _log("warning", msg, *args, **kwargs)


def error(msg: object, *args: object, **kwargs: Any) -> None:
    """Logs `msg % args` at level 3."""
    _log("error", msg, *args, **kwargs)


def critical(msg: object, *args: object, **kwargs: Any) -> None:
    """Logs `msg % args` at level 4."""
    _log("critical", msg, *args, **kwargs)


def get_level() -> str:
    """The lowest level that is logged, from `'0'` (debug) to `'4'` (critical)."""
    return str(_settings()["GLOG_v"])


def get_log_config() -> dict[str, Any]:
    """The logger's settings, by the names of their environment variables."""
    return dict(_settings())


def __getattr__(name: str) -> Any:
    # Programs reach the standard module through this one.
    if name == "logging":
        return __import__(name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
