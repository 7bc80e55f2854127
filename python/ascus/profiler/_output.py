"""The files of a profile. The folders have the names that MindSpore gives them, so scripts find them."""

from __future__ import annotations

import contextlib
import glob
import json
import os
import re
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ascus import __version__, _arguments, context
from ascus._observing.files import file_safe, write_table
from ascus.communication import _world
from ascus.profiler._record import Record, Table
from ascus.profiler._report import report

_RAW, _OUTPUT = os.path.join("FRAMEWORK", "record.json"), "ASCEND_PROFILER_OUTPUT"


def _write(path: str, text: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w", encoding="utf-8", errors="backslashreplace") as file:
        file.write(text)


def save(record: Record, parent: str, worker: str | None, metadata: Mapping[str, Any], wants_db: bool) -> str:
    """Writes what `analyse` needs into a new folder, and returns that."""
    worker = file_safe(worker or f"{os.uname().nodename}_{os.getpid()}")
    stamp = int(time.strftime("%Y%m%d%H%M%S")) * 1000 + time.time_ns() // 10**6 % 1000
    while os.path.exists(folder := os.path.join(os.path.abspath(parent), f"{worker}_{stamp}_ascend_ms")):
        stamp += 1
    _write(os.path.join(folder, _RAW), record.dumps())
    rank, device = _world.get_rank(), context.get_context("device_target")
    info = {"ascus_version": __version__, "rank_id": rank, "device_target": device, "export_db": wants_db}
    _write(os.path.join(folder, f"profiler_info_{rank}.json"), json.dumps(info, indent=1))
    _write(os.path.join(folder, "profiler_metadata.json"), json.dumps(metadata, indent=1))
    if wants_db:
        _write_database(
            os.path.join(folder, _OUTPUT, f"ascend_mindspore_profiler_{rank}.db"), record.tables()
        )
    return folder


def write_analysis(record: Record, folder: str, pretty: bool = False) -> None:
    output, tables = os.path.join(folder, _OUTPUT), record.tables()
    trace = {"traceEvents": list(_trace_events(record)), "displayTimeUnit": "ms"}
    _write(os.path.join(output, "trace_view.json"), json.dumps(trace, indent=1 if pretty else None))
    _write(os.path.join(output, "report.html"), report(record, tables))
    for name, table in tables.items():
        write_table(os.path.join(output, f"{name}.csv"), *table)


def analyse(
    profiler_path: str,
    max_process_number: int = 1,
    pretty: bool = False,
    step_list: Sequence[int] | None = None,
    data_simplification: bool = True,
) -> None:
    """Writes the trace, tables and report of each profile under that path, or of some of its steps."""
    _arguments.integer("analyse", "max_process_number", max_process_number, at_least=1)
    _arguments.flags("analyse", pretty=pretty, data_simplification=data_simplification)
    root = os.fspath(_arguments.of_type("analyse", "the path", profiler_path, str, os.PathLike))
    if not (paths := glob.glob(os.path.join(glob.escape(root), "**", _RAW), recursive=True)):
        raise ValueError(f"analyse: there is no profile under {root!r}")
    for path in paths:
        record = Record.load(path)
        write_analysis(
            record.only(step_list) if step_list else record, os.path.abspath(path.removesuffix(_RAW)), pretty
        )


def _trace_events(record: Record) -> Iterator[dict[str, Any]]:
    """In the Trace Event Format, which Perfetto and chrome://tracing open."""

    def span(name: str, kind: str, thread: int, start: int, end: int, **args: Any) -> dict[str, Any]:
        times = {"ts": start / 1e3, "dur": (end - start) / 1e3}
        return {"ph": "X", "name": name, "cat": kind, "pid": 0, "tid": thread, **times, "args": args}

    for thread, name in {0: "steps", record.main_thread: "main"}.items():
        yield {"ph": "M", "name": "thread_name", "pid": 0, "tid": thread, "args": {"name": name}}
    for number, start, end in record.steps:
        yield span(f"ProfilerStep#{number}", "step", 0, start, end)
    for event in record.events:
        known = {
            key: value
            for key in ("cells", "line", "flops", "operands", "results")
            if (value := getattr(event, key))
        }
        yield span(*event[:5], **known)
    for stamp, size in record.memory().rows:
        yield {"ph": "C", "name": "memory", "pid": 0, "ts": stamp, "args": {"bytes": size}}


def _write_database(path: str, tables: Mapping[str, Table]) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        for name, (header, rows) in tables.items():
            columns = ", ".join('"' + re.sub(r"\W+", "_", each).strip("_") + '"' for each in header)
            database.execute(f"CREATE TABLE {name} ({columns})")
            database.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(header))})", rows)
