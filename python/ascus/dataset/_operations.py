"""The base of operations, and those that only choose rows or columns.

An operation is a plain record of its checked arguments, so that datasets can be pickled and serialised.
"""

from collections.abc import Sequence
from typing import TypeAlias

from ascus._data import Plan
from ascus.dataset import _checks as check
from ascus.dataset._planner import Planner

Names: TypeAlias = str | Sequence[str]


class Operation:
    """One stage after a source."""

    #: Whether only reading the rows tells how many it gives.
    needs_counting = False

    def extend(self, plan: Plan, planner: Planner) -> Plan:
        """`plan`, followed by this operation."""
        raise NotImplementedError

    def __str__(self) -> str:
        return type(self).__name__


class Shuffle(Operation):
    def __init__(self, buffer_size: int) -> None:
        self.buffer_size = check.bounded("shuffle", "buffer_size", buffer_size, 2)

    def extend(self, plan: Plan, planner: Planner) -> Plan:
        return plan.shuffle(self.buffer_size, planner.seed)


class Repeat(Operation):
    def __init__(self, count: int | None) -> None:
        self.count = -1 if count is None else check.count_or_endless("repeat", "count", count) or -1

    def extend(self, plan: Plan, planner: Planner) -> Plan:
        return plan.repeat(None if self.count == -1 else self.count)


class Take(Operation):
    def __init__(self, count: int) -> None:
        self.count = check.count_or_endless("take", "count", count) or -1

    def extend(self, plan: Plan, planner: Planner) -> Plan:
        return plan if self.count == -1 else plan.take(self.count)


class Skip(Operation):
    def __init__(self, count: int) -> None:
        self.count = check.bounded("skip", "count", count, 0)

    def extend(self, plan: Plan, planner: Planner) -> Plan:
        return plan.skip(self.count)


class Project(Operation):
    def __init__(self, columns: Names) -> None:
        self.columns = check.names("project", "columns", columns)

    def extend(self, plan: Plan, planner: Planner) -> Plan:
        return plan.project(self.columns)


class Rename(Operation):
    def __init__(self, input_columns: Names, output_columns: Names) -> None:
        self.input_columns = check.names("rename", "input_columns", input_columns)
        self.output_columns = check.names("rename", "output_columns", output_columns)
        if len(self.input_columns) != len(self.output_columns):
            raise ValueError(
                f"rename: got {len(self.input_columns)} input_columns "
                f"but {len(self.output_columns)} output_columns"
            )

    def extend(self, plan: Plan, planner: Planner) -> Plan:
        return plan.rename(self.input_columns, self.output_columns)
