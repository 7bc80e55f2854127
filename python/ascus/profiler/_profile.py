"""`profile`, and its older form."""

from __future__ import annotations

import dataclasses
import json
import os
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

from ascus import _arguments
from ascus._observing.names import op_type
from ascus._text_files import parse_json
from ascus.profiler import _output
from ascus.profiler._marks import SEPARATOR
from ascus.profiler._record import GROUPS, MARK, Record
from ascus.profiler._recording import Recording
from ascus.profiler._settings import (
    ExportType,
    ProfilerAction,
    ProfilerActivity,
    ProfilerLevel,
    _ExperimentalConfig,
    warn_of_counters,
)

_USUAL_FOLDER = "./data"
_RECORDING = (ProfilerAction.RECORD, ProfilerAction.RECORD_AND_SAVE)
#: Arguments of `Profiler` for what is always recorded, or for MindSpore's older tools.
_IDLE = (
    "ascend_job_id", "env_enable", "host_stack", "is_detail", "is_show_op_path", "job_id", "op_time",
    "optypes_not_deal", "profile_communication", "profile_framework", "subgraph", "timeline_limit",
)  # fmt: skip


def tensorboard_trace_handler(
    dir_name: str | None = None,
    worker_name: str | None = None,
    analyse_flag: bool = True,
    async_mode: bool = False,
) -> Callable[[profile], None]:
    """For `on_trace_ready`: writes a folder under `dir_name`.

    Without `analyse_flag`, only for `analyse` to read.
    """
    owner = "tensorboard_trace_handler"
    _arguments.of_type(owner, "dir_name", dir_name, str, os.PathLike, type(None))
    _arguments.of_type(owner, "worker_name", worker_name, str, type(None))
    _arguments.flags(owner, analyse_flag=analyse_flag, async_mode=async_mode)
    return lambda profiler: profiler._write(dir_name, worker_name, analyse_flag)


class profile:
    """Records every kernel, with its time, flops, memory, Cell and line, and the waits for data and ranks.

    Call `step()` after each step. `schedule` says which are recorded, and `on_trace_ready` gets each cycle;
    by default it goes under ./data. `data_process` also times each stage of the pipelines that start
    meanwhile.
    """

    def __init__(
        self,
        activities: Iterable[ProfilerActivity] | None = None,
        with_stack: bool = False,
        profile_memory: bool = False,
        data_process: bool = False,
        parallel_strategy: bool = False,
        start_profile: bool = True,
        hbm_ddr: bool = False,
        pcie: bool = False,
        sync_enable: bool = True,
        record_shapes: bool = False,
        schedule: Callable[[int], ProfilerAction] | None = None,
        on_trace_ready: Callable[..., Any] | None = None,
        experimental_config: _ExperimentalConfig | None = None,
    ) -> None:
        owner = type(self).__name__
        for activity in activities or ():
            ProfilerActivity(activity)
        # What these ask for is always recorded.
        _arguments.flags(
            owner,
            with_stack=with_stack,
            profile_memory=profile_memory,
            parallel_strategy=parallel_strategy,
            sync_enable=sync_enable,
            record_shapes=record_shapes,
        )
        warn_of_counters(hbm_ddr=hbm_ddr, pcie=pcie)
        self._config = _arguments.of_type(
            owner, "experimental_config", experimental_config or _ExperimentalConfig(), _ExperimentalConfig
        )
        self._schedule = _arguments.function(owner, "schedule", schedule or (lambda _: ProfilerAction.RECORD))
        # Older programs pass the function that makes a handler.
        if on_trace_ready is None or on_trace_ready is tensorboard_trace_handler:
            on_trace_ready = tensorboard_trace_handler()
        self._handler = _arguments.function(owner, "on_trace_ready", on_trace_ready)
        self._folder, self._metadata = _USUAL_FOLDER, dict[str, Any]()
        self._times_stages = _arguments.flag(owner, "data_process", data_process)
        self._is_started = False
        self._recording: Recording | None = None
        self._record: Record | None = None
        self._written: str | None = None
        self.step_num = self._first_step = 0
        if _arguments.flag(owner, "start_profile", start_profile):
            self.start()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    def start(self) -> None:
        """Does nothing if it has started."""
        if not self._is_started:
            self._is_started = True
            self._follow_schedule()

    def step(self) -> None:
        """Ends one step, and begins the next."""
        if self._recording is not None:
            self._recording.steps.append(time.monotonic_ns())
            if (
                self._schedule(self.step_num) is not ProfilerAction.RECORD
                or self._schedule(self.step_num + 1) not in _RECORDING
            ):
                self._end_cycle()
        self.step_num += self._is_started
        self._follow_schedule()

    def stop(self) -> None:
        """Hands over what it has recorded since the last cycle."""
        self._is_started = False
        if self._recording is not None:
            self._end_cycle()

    def add_metadata(self, key: str, value: str) -> None:
        """Adds a text to profiler_metadata.json."""
        self._metadata[_arguments.of_type("add_metadata", "key", key, str)] = _arguments.of_type(
            "add_metadata", "value", value, str
        )

    def add_metadata_json(self, key: str, value: str) -> None:
        """Adds the value that a JSON text stands for."""
        owner = "add_metadata_json"
        self._metadata[_arguments.of_type(owner, "key", key, str)] = parse_json(value, f"{owner}: value")

    def table(self, by: str = "op") -> str:
        """The totals of the last cycle, by "op", "cell" or "line"."""
        return str(self._last().totals(_arguments.one_of("table", "by", by, *GROUPS)))

    def _last(self) -> Record:
        if self._record is None:
            raise RuntimeError(
                f"{type(self).__name__}: nothing has been recorded yet. Start it, run, and stop it."
            )
        return self._record

    def _follow_schedule(self) -> None:
        if self._is_started and self._recording is None and self._schedule(self.step_num) in _RECORDING:
            self._first_step, self._recording = self.step_num, Recording(self._times_stages)

    def _end_cycle(self) -> None:
        assert self._recording is not None
        recording, self._recording = self._recording, None
        record = recording.finish(self._first_step)
        # The last `step()` of a loop begins a cycle that has nothing in it.
        if not record.events and self._record is not None:
            return
        has_kernels = self._config.profiler_level is not ProfilerLevel.LevelNone
        events = [
            event for event in record.events if event.kind != MARK and (has_kernels or event.live_bytes < 0)
        ]
        for event in (event for event in record.events if event.kind == MARK):
            domain, _, message = event.name.partition(SEPARATOR)
            events += [event._replace(name=message, cells=domain)] * self._config._keeps(domain)
        self._record = dataclasses.replace(record, events=events, graph=record.graph if has_kernels else [])
        self._handler(self)

    def _write(self, folder: str | None, worker: str | None, analyses: bool) -> None:
        wants_db = ExportType.Db in (self._config.export_type or ())
        self._written = _output.save(self._last(), folder or self._folder, worker, self._metadata, wants_db)
        if analyses:
            _output.write_analysis(self._last(), self._written)


class Profiler(profile):
    """The older form: it starts when it is made, and `analyse` ends it and writes under `output_path`.

    It takes the arguments of `profile` and of `_ExperimentalConfig`.
    """

    def __init__(self, **kwargs: Any) -> None:
        folder = _arguments.of_type(
            "Profiler", "output_path", kwargs.pop("output_path", _USUAL_FOLDER), str, os.PathLike
        )
        warn_of_counters(aicore_metrics=kwargs.pop("aicore_metrics", None) not in (None, -1))
        known = {field.name for field in dataclasses.fields(_ExperimentalConfig)}
        config = _ExperimentalConfig(
            **{key: value for key, value in kwargs.items() if key in known and value is not None}
        )
        kwargs.setdefault("experimental_config", config)
        super().__init__(**{key: value for key, value in kwargs.items() if key not in {*known, *_IDLE}})
        self._folder = os.path.abspath(folder)

    def analyse(
        self,
        offline_path: str | None = None,
        pretty: bool = False,
        step_list: Sequence[int] | None = None,
        mode: str = "sync",
    ) -> None:
        """Stops, and writes the trace, tables and report; of `offline_path` instead, if that is given."""
        _arguments.one_of("Profiler.analyse", "mode", mode, "sync", "async")
        self.stop()
        if offline_path is None:
            self._last()
        if offline_path or ((pretty or step_list) and self._written):
            _output.analyse(offline_path or self._written or "", pretty=pretty, step_list=step_list)

    @staticmethod
    def offline_analyse(
        path: str,
        pretty: bool = False,
        step_list: Sequence[int] | None = None,
        data_simplification: bool = True,
    ) -> None:
        """`profiler.analyse`."""
        _output.analyse(path, 1, pretty, step_list, data_simplification)

    def op_analyse(self, op_name: str | Sequence[str], device_id: int | None = None) -> str:
        """Stops, and returns as JSON the totals of the kernels whose names contain each of these."""
        self.stop()
        header, rows = self._last().totals("op")
        wanted = (
            [op_name]
            if isinstance(op_name, str)
            else _arguments.of_type("op_analyse", "op_name", op_name, list, tuple)
        )
        return json.dumps(
            {
                name: [
                    dict(zip(header, row, strict=True))
                    for row in rows
                    if name.lower() in f"{row[0]} {op_type(row[0].split()[0])}".lower()
                ]
                for name in wanted
            }
        )
