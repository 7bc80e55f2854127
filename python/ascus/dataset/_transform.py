"""The base of the built-in transforms, and how a list of operations is divided between C++ and Python."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Any, TypeAlias

from ascus import _data
from ascus.dataset._columns import Row, as_arguments, as_column, as_row
from ascus.dataset._planner import Planner
from ascus.dataset._processes import Processes, in_processes
from ascus.dataset._row_draws import DrawingByRow, on_threads
from ascus.dataset.debug import _name_of

Function: TypeAlias = Callable[..., Any]


class BuiltIn:
    """A transform that `map` runs in C++, and that can also be called on arrays."""

    #: Whether its result is a Pillow image: always, never, or (None) when its input is one.
    _gives_pil: bool | None = False

    def __call__(self, *columns: Any) -> Any:
        """Transforms the given columns at once. Several results come as a tuple."""
        results = self._apply(columns)
        return results[0] if len(results) == 1 else results

    def _apply(self, columns: tuple[Any, ...]) -> tuple[Any, ...]:
        return call_in_turn(self._steps(), columns)

    def _steps(self) -> list[Function]:
        """Transforms of the engine, and Python functions, that do this one's work in a pipeline."""
        raise NotImplementedError


def steps_of(operations: Iterable[Function]) -> list[Function]:
    """The operations with each built-in one replaced by its steps, unless a subclass changed its call.

    While the row holds a Pillow image, transforms are called as they are eagerly, to give Pillow's pixels.
    """
    steps: list[Function] = []
    holds_pil = False
    for operation in operations:
        if not isinstance(operation, BuiltIn) or type(operation).__call__ is not BuiltIn.__call__:
            steps.append(operation)
            continue
        steps += [operation] if holds_pil else operation._steps()
        if operation._gives_pil is not None:
            holds_pil = operation._gives_pil
    return steps


def is_native(step: Function) -> bool:
    """Whether the step runs without the GIL."""
    return isinstance(step, _data.Transform)


def call_in_turn(steps: Iterable[Function], values: tuple[Any, ...]) -> tuple[Any, ...]:
    """Feeds each step the results of the one before. Python functions may pass any objects to each other."""
    for step in steps:
        values = step(tuple(map(as_column, values))) if is_native(step) else as_arguments(step(*values))
    return values


def engine_transforms(steps: Sequence[Function], planner: Planner) -> list[_data.Transform]:
    """The steps as the engine runs them, with one callback for each run of Python functions."""
    transforms: list[_data.Transform] = []
    for native, run in groupby(steps, is_native):
        if native:
            transforms += [step for step in run if isinstance(step, _data.Transform)]
        else:
            transforms.append(_calling_back(list(run), planner))
    return transforms


def transforms_in_processes(
    operations: Sequence[Function], planner: Planner, processes: Processes
) -> list[_data.Transform]:
    """As `engine_transforms`, with all from the first Python function to the last in worker processes."""
    steps = steps_of(operations)
    places = [place for place, step in enumerate(steps) if not is_native(step)]
    if not places:
        return engine_transforms(steps, planner)
    first, end = places[0], places[-1] + 1
    stretch = _Stretch(operations, first, end, planner.rerun)
    remote = in_processes(_name([steps[place] for place in places]), stretch, planner, processes)
    return [*engine_transforms(steps[:first], planner), remote, *engine_transforms(steps[end:], planner)]


class _Stretch:
    """Some of the steps of a list of operations. Unlike the engine's transforms, it pickles."""

    def __init__(self, operations: Sequence[Function], first: int, end: int, rerun: int) -> None:
        self._arguments = operations, first, end, rerun
        # The runs are those of `engine_transforms`, so that they draw the same numbers as on threads.
        self._runs = [
            _chained(list(run)) if native else DrawingByRow(_chained(list(run)), rerun)
            for native, run in groupby(steps_of(operations)[first:end], is_native)
        ]

    def __reduce__(self) -> tuple[Any, ...]:
        return _Stretch, self._arguments

    def __call__(self, *columns: Any) -> Row:
        return call_in_turn(self._runs, columns)


def not_random(function: Function) -> Function:
    """Declares that a Python transform draws no random numbers, which lets a cache keep its results."""
    function.random = False  # type: ignore[attr-defined]
    return function


def _calling_back(functions: list[Function], planner: Planner) -> _data.Transform:
    return on_threads(_name(functions), _chained(functions), planner)


def _chained(steps: list[Function]) -> Callable[..., Row]:
    return lambda *columns: as_row(call_in_turn(steps, columns))


def _name(functions: list[Function]) -> str:
    return "map: " + " then ".join(map(_name_of, functions))
