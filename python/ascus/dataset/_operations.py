"""The operations of a pipeline as plain records, so that datasets can be copied and pickled."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from ascus._data import Plan
from ascus.dataset._checks import bounded
from ascus.dataset._planner import Planner
from ascus.dataset._transform import Function, engine_transforms, is_native, steps_of


class Operation(Protocol):
    def extend(self, plan: Plan, planner: Planner) -> Plan:
        """`plan`, followed by this operation."""


class BatchInfo:
    """Tells a callable `batch_size` which batch it is choosing the size of."""

    def __init__(self, epoch_num: int, batch_num: int) -> None:
        self._epoch_num = epoch_num
        self._batch_num = batch_num

    def get_epoch_num(self) -> int:
        """The epoch, from 0."""
        return self._epoch_num

    def get_batch_num(self) -> int:
        """The batch within its epoch, from 0."""
        return self._batch_num


class Map(NamedTuple):
    operations: list[Function]
    inputs: list[str]
    outputs: list[str]
    workers: int | None

    def extend(self, plan: Plan, planner: Planner) -> Plan:
        steps = steps_of(self.operations)
        # On one thread, Python functions need no locks, and draw their random numbers in a fixed order.
        workers = self.workers or (planner.default_workers if all(map(is_native, steps)) else 1)
        return plan.map(engine_transforms(steps, planner), self.inputs, self.outputs, workers, planner.next_seed())


class Batch(NamedTuple):
    size: int | Callable[[BatchInfo], int]
    drop_remainder: bool

    def extend(self, plan: Plan, planner: Planner) -> Plan:
        if not callable(size := self.size):
            return plan.batch(size, self.drop_remainder)

        def choose(epoch: int, batch: int) -> int:
            return bounded("batch", "each size", size(BatchInfo(epoch, batch)), 1)

        return plan.batch_by_callback(planner.integer_callback("batch_size", choose), self.drop_remainder)


class Shuffle(NamedTuple):
    buffer_size: int

    def extend(self, plan: Plan, planner: Planner) -> Plan:
        return plan.shuffle(self.buffer_size, planner.seed)


class Repeat(NamedTuple):
    times: int | None

    def extend(self, plan: Plan, planner: Planner) -> Plan:
        return plan.repeat(self.times)


class Take(NamedTuple):
    rows: int | None

    def extend(self, plan: Plan, planner: Planner) -> Plan:
        return plan if self.rows is None else plan.take(self.rows)


class Skip(NamedTuple):
    rows: int

    def extend(self, plan: Plan, planner: Planner) -> Plan:
        return plan.skip(self.rows)


class Project(NamedTuple):
    columns: list[str]

    def extend(self, plan: Plan, planner: Planner) -> Plan:
        return plan.project(self.columns)


class Rename(NamedTuple):
    old_names: list[str]
    new_names: list[str]

    def extend(self, plan: Plan, planner: Planner) -> Plan:
        return plan.rename(self.old_names, self.new_names)
