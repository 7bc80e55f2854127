"""Running a program without its arithmetic, to learn what memory it needs and what it compiles."""

import atexit
import os
from typing import Any

from ascus import _core, _devices, context, log
from ascus._compile import _files
from ascus._observing import order
from ascus.communication import _world

__all__ = ["mock", "set_simulation"]

_compile_seconds: list[float] = []


def set_simulation() -> None:
    """From now on large kernels are skipped, and give zeros. Their memory is counted, but never touched.

    `runtime.max_memory_allocated()` then estimates the real run's, and a summary is printed at exit.
    """
    if _core.is_on(_core.Observer.dry_run):
        return
    os.environ["ASCUS_DEVICE"] = "cpu"
    os.environ.setdefault("MS_SIMULATION_LEVEL", "1")
    if _devices.is_gpu_active:
        context.set_device("CPU")
    _core.turn(_core.Observer.dry_run, True)
    _core.log_meetings(True)
    _files.on_compiled["dry run"] = lambda name, graph, seconds: _compile_seconds.append(seconds)
    atexit.register(_report, os.getpid())
    log.warning(
        "This is a dry run: the values of large tensors, and of all that follows from them, are not real."
    )


def mock(mock_val: Any, *args: Any) -> Any:
    """In a dry run, `mock_val`.

    Otherwise the first of `args` or, if that is a function, its result for the rest.
    """
    if not args:
        raise TypeError("mock: needs the real value, or a function that gives it, after mock_val")
    if _core.is_on(_core.Observer.dry_run):
        return mock_val
    return args[0](*args[1:]) if callable(args[0]) else args[0]


def _report(process: int) -> None:
    if os.getpid() != process:
        return
    if calls := order.take_calls():
        order.save(calls)
    print(
        f"Dry run of rank {_world.get_rank()}: tensors take at most "
        f"{_core.memory_stats().peak_bytes / 2**20:,.1f} MB; "
        f"{len(_compile_seconds)} graph(s) compile in {sum(_compile_seconds):.2f} s."
    )
