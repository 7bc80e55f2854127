"""The operations that call transforms or functions on each row."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ascus import _data, log
from ascus._arguments import flag, function
from ascus.dataset import _checks as check
from ascus.dataset._cache import DatasetCache, checked_cache
from ascus.dataset._callbacks import DSCallback, checked_callbacks, with_callbacks
from ascus.dataset._columns import Array, Row
from ascus.dataset._operations import Names, Operation
from ascus.dataset._planner import Planner
from ascus.dataset._processes import Processes, checked_rowsize, uses_processes
from ascus.dataset._row_draws import on_threads
from ascus.dataset._transform import Function, engine_transforms, is_native, steps_of, transforms_in_processes
from ascus.dataset.config import ErrorSamplesMode
from ascus.dataset.debug import _hooked, _name_of


class Map(Operation):
    def __init__(
        self,
        operations: Function | Sequence[Function],
        input_columns: Names | None = None,
        output_columns: Names | None = None,
        num_parallel_workers: int | None = None,
        python_multiprocessing: bool = False,
        max_rowsize: int | list[int] | None = None,
        cache: DatasetCache | None = None,
        callbacks: DSCallback | Sequence[DSCallback] | None = None,
        offload: bool | None = None,
    ) -> None:
        self.operations = list(operations) if isinstance(operations, Sequence) else [operations]
        if not self.operations or not all(map(callable, self.operations)):
            raise ValueError(f"map: operations must be a callable or a list of them, but got {operations!r}")
        self.input_columns = check.optional_names("map", "input_columns", input_columns)
        self.output_columns = check.optional_names("map", "output_columns", output_columns)
        self.num_parallel_workers = check.worker_count("map", num_parallel_workers)
        self.python_multiprocessing = flag("map", "python_multiprocessing", python_multiprocessing)
        self.max_rowsize = checked_rowsize("map", max_rowsize)
        self.cache = checked_cache("map", cache)
        self.callbacks = checked_callbacks(callbacks)
        self.offload = None if offload is None else flag("map", "offload", offload)

    def __str__(self) -> str:
        return f"Map({', '.join(map(_name_of, self.operations))})"

    def extend(self, plan: _data.Plan, planner: Planner) -> _data.Plan:
        if planner.is_query or not self.callbacks:
            return self._mapped(plan, planner)
        return with_callbacks(self.callbacks, plan, planner, self._mapped)

    def _mapped(self, plan: _data.Plan, planner: Planner) -> _data.Plan:
        operations = _hooked(self.operations, planner.debug_hooks)
        steps = steps_of(operations)
        # On one thread, Python functions need no locks, and draw their random numbers in a fixed order.
        workers = self.num_parallel_workers or (planner.default_workers if all(map(is_native, steps)) else 1)
        transforms = self._transforms(operations, workers, planner)
        plan = plan.map(
            transforms, self.input_columns or [], self.output_columns or [], workers, planner.next_seed()
        )
        return plan if planner.error_samples_mode is ErrorSamplesMode.RETURN else _tolerating(plan, planner)

    def _transforms(
        self, operations: list[Function], workers: int, planner: Planner
    ) -> list[_data.Transform]:
        if uses_processes(self.python_multiprocessing, workers, planner):
            return transforms_in_processes(operations, planner, Processes(workers, self.max_rowsize))
        return engine_transforms(steps_of(operations), planner)


def _tolerating(plan: _data.Plan, planner: Planner) -> _data.Plan:
    replaces = planner.error_samples_mode is ErrorSamplesMode.REPLACE

    def warn(message: Array) -> None:
        cause = message.tobytes().decode(errors="replace")
        log.warning(f"a sample is {'replaced' if replaces else 'skipped'}: {cause}")

    return plan.tolerating(replaces, planner.callback("map: the log", warn))


class Filter(Operation):
    needs_counting = True

    def __init__(
        self,
        predicate: Callable[..., Any],
        input_columns: Names | None = None,
        num_parallel_workers: int | None = None,
    ) -> None:
        self.predicate = function("filter", "predicate", predicate)
        self.input_columns = check.optional_names("filter", "input_columns", input_columns)
        self.num_parallel_workers = check.worker_count("filter", num_parallel_workers)

    def __str__(self) -> str:
        return f"Filter({_name_of(self.predicate)})"

    def extend(self, plan: _data.Plan, planner: Planner) -> _data.Plan:
        judge = on_threads(f"filter: {_name_of(self.predicate)}", self._judge, planner)
        return plan.filter(
            judge, self.input_columns or [], self.num_parallel_workers or 1, planner.next_seed()
        )

    def _judge(self, *columns: Any) -> Row:
        verdict = np.asarray(answer := self.predicate(*columns))
        if verdict.dtype.kind not in "biu" or verdict.size != 1:
            raise TypeError(f"the predicate must give one bool, but gave {answer!r}")
        return (np.array(bool(verdict.item())),)
