"""The base of the built-in transforms, and how a list of operations is divided between C++ and Python."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Any, TypeAlias

from ascus import _data
from ascus.dataset._columns import Row, as_arguments, as_column
from ascus.dataset._planner import Planner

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

    While the row holds a Pillow image, transforms are called as they are eagerly, and so give Pillow's pixels.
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


def _calling_back(functions: list[Function], planner: Planner) -> _data.Transform:
    def apply(*columns: Any) -> Row:
        return tuple(map(as_column, call_in_turn(functions, columns)))

    who = " then ".join(getattr(function, "__name__", type(function).__name__) for function in functions)
    return _data.callback_transform(planner.callback(f"map: {who}", apply))
