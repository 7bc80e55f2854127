"""`Dataset.profile`: where the time of a pipeline goes."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING

from ascus import _data
from ascus.dataset import config
from ascus.dataset._iterators import TupleIterator
from ascus.dataset._planner import Planner

if TYPE_CHECKING:
    from ascus.dataset._dataset import Dataset


@dataclasses.dataclass(frozen=True)
class Stage:
    """The `seconds` that one thread took for a stage's `rows`, and the `workers` that usually share them."""

    name: str
    rows: int
    seconds: float
    workers: int


@dataclasses.dataclass(frozen=True, repr=False)
class Profile:
    """The `stages` of a pipeline, from its source on. It prints as a table."""

    stages: list[Stage]

    @property
    def slowest(self) -> Stage:
        """The stage with the most seconds for each of its workers that has a core."""
        return max(self.stages, key=lambda stage: stage.seconds / min(stage.workers, config._cores()))

    def __repr__(self) -> str:
        total = sum(stage.seconds for stage in self.stages) or 1
        width = max(len("stage"), *(len(stage.name) for stage in self.stages))
        lines = [f"{'stage':{width}}      rows   seconds  share  workers"]
        lines += [
            f"{stage.name:{width}}{stage.rows:10}{stage.seconds:10.3f}"
            f"{stage.seconds / total:7.0%}{stage.workers:9}"
            for stage in self.stages
        ]
        return "\n".join([*lines, f"The slowest stage is {self.slowest.name}."])


@dataclasses.dataclass
class _Timed:
    name: str
    workers: int
    inputs: list[_Timed]
    stopwatch: _data.Stopwatch = dataclasses.field(default_factory=_data.Stopwatch)

    def stages(self) -> list[Stage]:
        own = self.stopwatch.nanoseconds - sum(timed.stopwatch.nanoseconds for timed in self.inputs)
        earlier = [stage for timed in self.inputs for stage in timed.stages()]
        return [*earlier, Stage(self.name, self.stopwatch.rows, max(own, 0) / 1e9, self.workers)]


class _TimingPlanner(Planner):
    """On one thread, a stage's own time is its time less that of its inputs.

    Otherwise that is the wait for it.
    """

    def __init__(self, is_query: bool) -> None:
        super().__init__(is_query=is_query)
        self.is_serial |= is_query
        self.planned: list[_Timed] = []
        #: The pipeline's last stage, in a list that may outlive this.
        self.last: list[_Timed] = []

    def plan(self, dataset: Dataset) -> _data.Plan:
        siblings, self.planned = self.planned, []
        plan = super().plan(dataset)
        timed = _Timed(dataset._stage_name(), plan.workers(), self.planned)
        self.planned = [*siblings, timed]
        self.last[:] = [timed]
        return plan.timed(timed.stopwatch)


class StageTimes:
    """Times the stages of the iterators that are made before `finish`."""

    def __init__(self) -> None:
        self.pipelines: list[list[_Timed]] = []
        _timers.append(self)

    def finish(self) -> list[Stage]:
        _timers.remove(self)
        return [stage for pipeline in self.pipelines for last in pipeline for stage in last.stages()]


_timers: list[StageTimes] = []


def new_planner() -> Planner:
    """For an iterator."""
    if not _timers:
        return Planner()
    planner = _TimingPlanner(is_query=False)
    for timer in _timers:
        timer.pipelines.append(planner.last)
    return planner


def profile(dataset: Dataset, rows: int) -> Profile:
    """See `Dataset.profile`."""
    planner = _TimingPlanner(is_query=True)
    for _ in TupleIterator(dataset.take(rows), planner, 1, True):
        pass
    [taken] = planner.planned
    return Profile(taken.inputs[0].stages())
