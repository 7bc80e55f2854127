"""Profiling that a file, a variable or the context asks for, with no change to a program's loop."""

from __future__ import annotations

import atexit
import json
import os
import time
from collections.abc import Mapping
from typing import Any

from ascus import _arguments, log
from ascus._text_files import parse_json, read_json
from ascus.profiler._profile import Profiler, tensorboard_trace_handler
from ascus.train._callback import Callback, RunContext

_FLAGS = (
    "data_process", "data_simplification", "hbm_ddr", "host_sys", "l2_cache", "mstx", "mstx_domain_exclude",
    "mstx_domain_include", "parallel_strategy", "pcie", "profile_memory", "record_shapes", "sync_enable",
    "sys_interconnection", "sys_io", "with_stack",
)  # fmt: skip


def _profiler_for(options: Mapping[str, Any], folder: str, analyses: bool = True) -> Profiler:
    """From JSON, in which an enum is a name, or in older files a number."""
    level, kinds = options.get("profiler_level", 0), options.get("export_type", 0)
    if isinstance(level, int):
        level = "LevelNone" if level < 0 else f"Level{level}"
    if isinstance(kinds, int):
        kinds = ["db"] if kinds else ["text"]
    return Profiler(
        output_path=folder,
        profiler_level=level,
        export_type=kinds,
        on_trace_ready=tensorboard_trace_handler(analyse_flag=analyses),
        **{key: options[key] for key in _FLAGS if key in options},
    )


class EnvProfiler:
    """Profiles a whole program, if `MS_PROFILER_OPTIONS` is JSON such as `{"start": true}`."""

    _profiler: Profiler | None = None

    @classmethod
    def init_profiler(cls) -> None:
        """Importing Ascus calls this."""
        options = parse_json(
            os.environ.get("MS_PROFILER_OPTIONS") or "{}", "the variable MS_PROFILER_OPTIONS"
        )
        is_wanted = _arguments.of_type("MS_PROFILER_OPTIONS", "its value", options, dict).get("start", False)
        if _arguments.flag("MS_PROFILER_OPTIONS", "start", is_wanted) and cls._profiler is None:
            cls._start(options, options.get("output_path") or "./data")

    @classmethod
    def _start(cls, options: Mapping[str, Any], folder: str) -> None:
        cls._profiler = _profiler_for(options, folder)
        atexit.register(lambda process: process == os.getpid() and cls.analyse(), os.getpid())

    @classmethod
    def analyse(cls) -> None:
        """Ends it and writes its files, which otherwise happens at exit."""
        profiler, cls._profiler = cls._profiler, None
        if profiler is not None:
            profiler.stop()


#: These choose among Ascend's traces. A profile here always has every step and kernel.
_TRACE_OPTIONS = ("training_trace", "task_trace", "aicpu_trace", "fp_point", "bp_point", "ai_core_metrics")


def result_path(profiling_options: str) -> str:
    """The folder that this JSON names."""
    owner = "set_context"
    options = parse_json(profiling_options or "{}", f"{owner}: profiling_options")
    for key in _arguments.of_type(owner, "profiling_options", options, dict):
        _arguments.one_of(owner, "each key of profiling_options", key, "result_path", *_TRACE_OPTIONS)
    return str(_arguments.of_type(owner, "result_path", options.get("result_path", "./data"), str))


class ContextProfiler(EnvProfiler):
    """Profiles while MindSpore 1's `set_context(enable_profiling=True)` holds."""

    _profiler: Profiler | None = None
    _folder: str | None = None

    @classmethod
    def follow(cls, is_enabled: bool, profiling_options: str) -> None:
        """Starts or ends a profile, or both if the folder has changed."""
        folder = result_path(profiling_options) if is_enabled else None
        if folder != cls._folder:
            cls._folder = None
            cls.analyse()
            if folder is not None:
                cls._start({}, folder)
                cls._folder = folder


class DynamicProfilerMonitor(Callback):
    """Profiles the steps `start_step` to `stop_step`, from 1, that `<cfg_path>/profiler_config.json` names.

    The file is made if it is missing, and read every `poll_interval` seconds. In a loop of your own, call
    `step()` after each step. A file that is wrong is reported, and training goes on.
    """

    def __init__(
        self,
        cfg_path: str | None = None,
        output_path: str = "./dyn_profile_data",
        poll_interval: int = 2,
        **kwargs: Any,
    ) -> None:
        owner = "DynamicProfilerMonitor"
        self._path = os.path.abspath(
            os.path.join(
                _arguments.of_type(owner, "cfg_path", cfg_path or "", str, os.PathLike),
                "profiler_config.json",
            )
        )
        self._output = os.path.abspath(
            _arguments.of_type(owner, "output_path", output_path, str, os.PathLike)
        )
        self._interval = _arguments.number(owner, "poll_interval", poll_interval, "[0, inf)")
        self._defaults, self._options = kwargs, dict[str, Any]()
        self._profiler: Profiler | None = None
        self._polled, self._done, self._stop, self._complaint = -float("inf"), 0, 0, ""
        if not os.path.exists(self._path):
            from ascus._sharding.files import write_whole

            write_whole(
                self._path,
                json.dumps({"start_step": -1, "stop_step": -1, "analyse": True}, indent=1).encode(),
            )

    def step_begin(self, run_context: RunContext) -> None:
        """Starts to record, if this step is the first that is wanted."""
        if self._profiler is not None:
            return
        try:
            self._start_if_wanted()
        except (OSError, TypeError, ValueError) as error:
            self._options = {}
            if self._complaint != str(error):
                log.warning(f"DynamicProfilerMonitor: {error}")
            self._complaint = str(error)

    def _start_if_wanted(self) -> None:
        if time.monotonic() - self._polled >= self._interval:
            self._polled = time.monotonic()
            read = read_json(self._path, "the profiler's configuration")
            self._options = self._defaults | _arguments.of_type(self._path, "its contents", read, dict)
        options = self._options
        start, stop = (
            _arguments.integer(self._path, key, options.get(key, -1)) for key in ("start_step", "stop_step")
        )
        if 0 < start <= self._done + 1 <= stop:
            from ascus.communication import get_rank

            folder = os.path.join(
                options.get("prof_path") or self._output, f"rank{get_rank()}_start{start}_stop{stop}"
            )
            mode = _arguments.integer(self._path, "analyse_mode", options.get("analyse_mode", -1))
            analyses = bool(
                _arguments.one_of(self._path, "analyse", options.get("analyse", mode >= 0), True, False)
            )
            self._profiler, self._stop = _profiler_for(options, folder, analyses), stop
            self._profiler.step_num = self._profiler._first_step = self._done + 1

    def step_end(self, run_context: RunContext) -> None:
        """Writes the profile, if this step was the last that is wanted."""
        self._done += 1
        if self._profiler is not None:
            self._profiler.step()
            if self._done >= self._stop:
                self.end(run_context)

    def end(self, run_context: RunContext) -> None:
        """Writes what has been recorded."""
        profiler, self._profiler = self._profiler, None
        if profiler is not None:
            profiler.stop()

    def on_eval_step_begin(self, run_context: RunContext) -> None:
        """Steps of evaluation do not count."""

    on_eval_step_end = on_eval_end = on_eval_step_begin

    def step(self) -> None:
        """Ends one step of a loop of your own, and begins the next."""
        self.step_end(context := RunContext({}))
        self.step_begin(context)
