"""What a profile holds, and the tables that follow from it.

Times are nanoseconds, and in tables microseconds.
"""

from __future__ import annotations

import bisect
import dataclasses
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from ascus._text_files import read_json

FORWARD, BACKWARD, AGAIN, UPDATE, COLLECTIVE = "forward", "backward", "again", "update", "collective"
CONTROL, DATA, COMPILING, MARK = "control", "data", "compiling", "mark"
#: The parts of a step. What is left is Python, and the choosing of kernels at a first call.
PARTS = (FORWARD, BACKWARD, AGAIN, UPDATE, COLLECTIVE, CONTROL, DATA, COMPILING)
_FORMAT = 1


class Event(NamedTuple):
    name: str
    kind: str
    thread: int
    start: int
    end: int
    cells: str = ""
    line: str = ""
    flops: float = 0
    #: Of its operands and results.
    bytes: int = 0
    #: Of all tensors, as it ends; -1 for what is no kernel.
    live_bytes: int = -1
    operands: str = ""
    results: str = ""


class Table(NamedTuple):
    header: Sequence[str]
    rows: list[Sequence[Any]]

    def __str__(self) -> str:
        cells = [
            [f"{x:,.1f}" if isinstance(x, float) else str(x) for x in row]
            for row in (self.header, *self.rows)
        ]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        return "\n".join(
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in cells
        )


#: For each table of totals, what it groups by.
GROUPS: dict[str, Callable[[Event], str]] = {
    "op": lambda event: event.name,
    "cell": lambda event: event.cells or "(no Cell)",
    "line": lambda event: event.line or "(no line)",
}


@dataclasses.dataclass
class Record:
    events: list[Event]
    #: Each one's number, start and end.
    steps: list[tuple[int, int, int]]
    #: The first kernels of the last step, each with those that it reads, as positions among the events.
    graph: list[tuple[int, list[int]]]
    #: Each stage of the data pipelines: its name, rows, seconds and workers.
    stages: list[tuple[Any, ...]]
    main_thread: int

    def dumps(self) -> str:
        return json.dumps(
            {"ascus_profile": _FORMAT} | {f.name: getattr(self, f.name) for f in dataclasses.fields(self)}
        )

    @classmethod
    def load(cls, path: str) -> Record:
        tree = read_json(path, "the profile")
        try:
            if tree.pop("ascus_profile") == _FORMAT:
                return cls(**tree | {"events": [Event(*event) for event in tree["events"]]})
        except (AttributeError, KeyError, TypeError):
            pass
        raise ValueError(f"{path!r} is not a profile that Ascus saved")

    def only(self, numbers: Iterable[int]) -> Record:
        """The part of it in these steps."""
        wanted = set(numbers)
        if not (steps := [step for step in self.steps if step[0] in wanted]):
            raise ValueError(
                f"the profile has the steps {self.steps[0][0]} to "
                f"{self.steps[-1][0]}, and none of {sorted(wanted)}"
            )
        kept = [position for position, event in enumerate(self.events) if self.step_of(event) in wanted]
        moved = {old: new for new, old in enumerate(kept)}
        graph = [(moved[i], [moved[j] for j in reads]) for i, reads in self.graph if i in moved]
        return Record([self.events[i] for i in kept], steps, graph, self.stages, self.main_thread)

    def step_of(self, event: Event) -> int | None:
        position = bisect.bisect_right(self.steps, event.start, key=lambda step: step[1]) - 1
        return self.steps[position][0] if position >= 0 and event.start < self.steps[position][2] else None

    @cached_property
    def own_times(self) -> list[int]:
        """Each event's time, less that of the events within it. A mark has none."""
        own = [0 if event.kind == MARK else event.end - event.start for event in self.events]
        open_ones: dict[int, list[int]] = defaultdict(list)
        for position, event in sorted(enumerate(self.events), key=lambda pair: (pair[1].start, -pair[1].end)):
            if event.kind == MARK:
                continue
            stack = open_ones[event.thread]
            while stack and self.events[stack[-1]].end <= event.start:
                stack.pop()
            if stack:
                own[stack[-1]] -= event.end - event.start
            stack.append(position)
        return own

    def totals(self, by: str) -> Table:
        """The kernels, grouped as `GROUPS` says, the longest first."""
        groups: dict[str, list[tuple[Event, int]]] = defaultdict(list)
        for event, own in zip(self.events, self.own_times, strict=True):
            if event.live_bytes >= 0:
                groups[GROUPS[by](event)].append((event, own))
        whole, rows = sum(own for group in groups.values() for _, own in group), list[Sequence[Any]]()
        for name, group in groups.items():
            time, events = sum(own for _, own in group), [event for event, _ in group]
            backward = sum(own for event, own in group if event.kind in (BACKWARD, AGAIN))
            times = time / 1e3, backward / 1e3, time / 1e3 / len(group), 100 * time / max(whole, 1)
            memory = sum(e.bytes for e in events) / 2**20, max(e.live_bytes for e in events) / 2**20
            rows.append((name, len(group), *times, sum(e.flops for e in events) / max(time, 1), *memory))
        header = (
            "Count",
            "Total(us)",
            "Backward(us)",
            "Mean(us)",
            "Share(%)",
            "GFLOP/s",
            "Touched(MB)",
            "Peak(MB)",
        )
        return Table((by.capitalize(), *header), sorted(rows, key=lambda row: -row[2]))

    def breakdown(self) -> Table:
        """Where the main thread's time went, in each step."""
        parts = {number: dict.fromkeys(PARTS, 0) for number, _, _ in self.steps}
        for event, own in zip(self.events, self.own_times, strict=True):
            if (
                event.thread == self.main_thread
                and event.kind != MARK
                and (step := self.step_of(event)) is not None
            ):
                parts[step][event.kind] += own
        rows: list[Sequence[Any]] = [
            (number, (end - start) / 1e3, *(time / 1e3 for time in (*times, end - start - sum(times))))
            for number, start, end in self.steps
            for times in [parts[number].values()]
        ]
        return Table(("Step", *(f"{part.capitalize()}(us)" for part in ("total", *PARTS, "other"))), rows)

    def details(self) -> Table:
        header = "Name", "Step", "Kind", "Thread", "Start Time(us)", "Duration(us)", "Cell", "Line", "Flops"
        rows: list[Sequence[Any]] = [
            (
                e.name,
                self.step_of(e),
                e.kind,
                e.thread,
                e.start / 1e3,
                own / 1e3,
                e.cells,
                e.line,
                e.flops,
                e.operands,
                e.results,
            )
            for e, own in zip(self.events, self.own_times, strict=True)
            if e.live_bytes >= 0
        ]
        return Table((*header, "Inputs", "Outputs"), rows)

    def memory(self) -> Table:
        """Each change in the bytes that tensors and running graphs hold."""
        rows: list[Sequence[Any]] = []
        for event in sorted(self.events, key=lambda event: event.end):
            if event.live_bytes >= 0 and (not rows or rows[-1][1] != event.live_bytes):
                rows.append((event.end / 1e3, event.live_bytes))
        return Table(("Timestamp(us)", "Allocated(B)"), rows)

    def tables(self) -> dict[str, Table]:
        """All of them, by the names of their files."""
        return {
            "kernel_details": self.details(),
            **{f"{by}_statistic": self.totals(by) for by in GROUPS},
            "step_trace_time": self.breakdown(),
            "memory_record": self.memory(),
            "dataset": Table(("Stage", "Rows", "Seconds", "Workers"), list(self.stages)),
        }
