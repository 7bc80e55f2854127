"""Runs a Python function of a pipeline in worker processes."""

from collections.abc import Callable
from typing import NamedTuple

from ascus import _data
from ascus.dataset._checks import bounded
from ascus.dataset._columns import Row
from ascus.dataset._planner import Planner
from ascus.dataset._row_draws import DrawingByRow, on_threads

RowSize = int | list[int] | None


class Processes(NamedTuple):
    """How many workers there are, and the most megabytes of a row that pass through shared memory."""

    workers: int
    max_rowsize: RowSize = None


def checked_rowsize(owner: str, value: RowSize) -> RowSize:
    """`max_rowsize`: None, a size, or one for inputs and one for outputs. -1 is any size."""
    if value is None:
        return None
    if not isinstance(value, list):
        return bounded(owner, "max_rowsize", value, -1)
    if len(value) != 2:
        raise TypeError(f"{owner}: max_rowsize must be an int or a list of two, but got {value}")
    return [bounded(owner, "each of max_rowsize", size, -1) for size in value]


def uses_processes(python_multiprocessing: bool, workers: int, planner: Planner) -> bool:
    """Whether a stage with these arguments has worker processes, or else threads."""
    return python_multiprocessing and workers > 1 and not planner.is_serial


def on_workers(
    who: str,
    function: Callable[..., Row],
    planner: Planner,
    python_multiprocessing: bool,
    processes: Processes,
) -> _data.Transform:
    """`function` as a transform that runs it in processes or on threads, and draws the same on either."""
    if uses_processes(python_multiprocessing, processes.workers, planner):
        return in_processes(who, DrawingByRow(function, planner.rerun), planner, processes)
    return on_threads(who, function, planner)


def in_processes(
    who: str, function: Callable[..., Row], planner: Planner, processes: Processes
) -> _data.Transform:
    """`function` as a transform for `processes.workers` threads. Errors name `who`.

    The workers start with the first epoch, so that a query starts none, and last until the iterator ends.
    """
    from ascus.dataset._worker_pool import Workers

    workers = Workers(who, function, planner, processes)
    planner.on_start.append(workers.start)
    planner.on_stop.append(workers.pool.close)
    return workers.pool.transform()
