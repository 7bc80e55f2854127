"""Collecting what happens, on all threads, between a start and a stop."""

from __future__ import annotations

import dataclasses
import threading
import time
from typing import Any

from ascus import _core, log
from ascus._compile import _files
from ascus._observing import scopes
from ascus.dataset import _iterators, _profile
from ascus.profiler._record import COLLECTIVE, COMPILING, CONTROL, DATA, UPDATE, Event, Record

_COLLECTIVES = {"all_gather", "all_reduce", "exchange", "finish_sums", "reduce_scatter", "start_sums"}
_CONTROL = {"cond", "while"}
_MOST_DRAWN = 400

#: Those that are running. Each gets every span.
running: list[Recording] = []


def note(name: str, kind: str, start: int, end: int | None = None) -> None:
    """Gives the recordings an event of this thread's, which ends now by default."""
    event = Event(name, kind, threading.get_native_id(), start, time.monotonic_ns() if end is None else end)
    for recording in running:
        recording.notes.append(event)


def _note_model_step() -> None:
    for recording in running:
        recording.model_steps.append(time.monotonic_ns())


def _hand_out_spans() -> None:
    spans, dropped = _core.take_profile()
    if dropped:
        log.warning(f"The profile lacks its last {dropped:,} kernels. Record fewer steps, by a schedule.")
    for recording in running:
        recording._spans += spans


class Recording:
    """It runs from its making until `finish`."""

    def __init__(self, times_stages: bool = False) -> None:
        self.notes: list[Event] = []
        #: When each step ended, as the program says, and as `Model` does.
        self.steps: list[int] = []
        self.model_steps: list[int] = []
        self._spans: list[_core.Span] = []
        self._stages = _profile.StageTimes() if times_stages else None
        _hand_out_spans()
        running.append(self)
        scopes.follow(True)
        _files.on_compiled["profiler"] = _note_compiled
        _iterators.on_wait, scopes.on_model_step = _note_wait, _note_model_step
        _core.turn(_core.Observer.profiler, True)
        self._start = time.monotonic_ns()

    def finish(self, first_step: int = 0) -> Record:
        end = time.monotonic_ns()
        _hand_out_spans()
        running.remove(self)
        scopes.follow(False)
        if not running:
            _core.turn(_core.Observer.profiler, False)
            _iterators.on_wait = scopes.on_model_step = None
        ends = self.steps or self.model_steps or [end]
        bounds = [self._start, *ends]
        spans = sorted(self._spans, key=lambda span: (span.start, -span.end))
        kernels: Any = _core.suspended(lambda: _events_of(spans))
        # The first step may compile, and so says least about the others.
        shown = [i for i, span in enumerate(spans) if bounds[-2] <= span.start < bounds[-1]][:_MOST_DRAWN]
        return Record(
            events=kernels + self.notes,
            steps=[(first_step + i, bounds[i], bounds[i + 1]) for i in range(len(ends))],
            graph=_flow(spans, shown),
            stages=list(map(dataclasses.astuple, self._stages.finish())) if self._stages else [],
            main_thread=threading.get_native_id(),
        )


def _note_compiled(name: str, graph: Any, seconds: float) -> None:
    note(f"trace {name}", COMPILING, time.monotonic_ns() - int(seconds * 1e9))


def _note_wait(start: int) -> None:
    note("wait for a row", DATA, start)


def _events_of(spans: list[_core.Span]) -> list[Event]:
    described: dict[int, tuple[str, float, int, str, str]] = {}
    optimizers, events = tuple(f"{path}/" for path in scopes.optimizer_paths), []
    for span in spans:
        if span.work_id not in described:
            work = span.work
            types = ("; ".join(each) for each in (work.operands, work.results))
            described[span.work_id] = (
                work.name,
                work.flops,
                sum(work.sizes_in_bytes),
                next(types),
                next(types),
            )
        (name, flops, size, operands, results), source = described[span.work_id], span.source
        kind = UPDATE if f"{source.cells}/".startswith(optimizers) else source.direction.name
        kind = COLLECTIVE if name in _COLLECTIVES else CONTROL if name in _CONTROL else kind
        place = source.cells, scopes.line_of(source)
        events.append(
            Event(
                name,
                kind,
                span.thread,
                span.start,
                span.end,
                *place,
                flops,
                size,
                span.live_bytes,
                operands,
                results,
            )
        )
    return events


def _flow(spans: list[_core.Span], shown: list[int]) -> list[tuple[int, list[int]]]:
    """For each kernel, those that last wrote the memory that it reads."""
    written: list[tuple[range, int]] = []
    graph = []
    for position in shown:
        span = spans[position]
        count, addresses = len(span.work.operands), span.addresses
        writers = (
            next((by for place, by in reversed(written) if x in place), None) for x in addresses[:count] if x
        )
        graph.append((position, sorted({writer for writer in writers if writer is not None})))
        results = zip(addresses[count:], span.work.sizes_in_bytes[count:], strict=False)
        written += [(range(address, address + size), position) for address, size in results]
    return graph
