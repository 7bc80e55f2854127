"""Hooks that see the columns between the transforms of a `map`; see `config.set_debug_mode`."""

import abc
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

__all__ = ["DebugHook", "PrintDataHook", "PrintMetaDataHook"]


class DebugHook(abc.ABC):
    """Subclasses define `compute`. A hook can also stand among the operations of a `map`.

    `prev_op_name` names the transform whose columns it sees: its input if `is_first_op`, else its output.
    """

    # Subclasses often leave out `super().__init__()`.
    prev_op_name: str | None = None
    is_first_op = False

    def __init__(self, prev_op_name: str | None = None) -> None:
        self.prev_op_name = prev_op_name

    def __call__(self, *args: Any) -> tuple[Any, ...]:
        if self.prev_op_name is not None:
            side = "input" if self.is_first_op else "output"
            print(f"[Dataset debugger] The {side} of {self.prev_op_name}:", flush=True)
        self.compute(args)
        return args

    @abc.abstractmethod
    def compute(self, *args: Any) -> Any:
        """Looks at `args[0]`, a tuple of the columns. What it returns is not used."""


class PrintMetaDataHook(DebugHook):
    """Prints the dtype and shape of each column."""

    def compute(self, *args: Any) -> None:
        """Prints a line for each column."""
        for position, column in enumerate(args[0]):
            is_array = isinstance(column, np.ndarray)
            print(
                f"Column {position}:",
                f"{column.dtype} {column.shape}" if is_array else type(column).__name__,
                flush=True,
            )


class PrintDataHook(DebugHook):
    """Prints each column."""

    def compute(self, *args: Any) -> None:
        """Prints the columns in turn."""
        for position, column in enumerate(args[0]):
            print(f"Column {position}: {column}", flush=True)


def _name_of(operation: object) -> str:
    return getattr(operation, "__name__", type(operation).__name__)


def _hooked(operations: Sequence[Callable[..., Any]], hooks: Sequence[DebugHook]) -> list[Callable[..., Any]]:
    """`operations`, with the hooks before the first and after each."""

    def placed(hook: DebugHook, operation: object, is_first: bool) -> Callable[..., Any]:
        def show(*columns: Any) -> tuple[Any, ...]:
            hook.prev_op_name, hook.is_first_op = _name_of(operation), is_first
            return hook(*columns)

        show.__name__ = type(hook).__name__
        return show

    chain = [placed(hook, operations[0], True) for hook in hooks]
    for operation in operations:
        chain += [operation, *(placed(hook, operation, False) for hook in hooks)]
    return chain
