"""Functions that a Cell calls around `construct`."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ascus.nn._cell import Cell

Arguments = tuple[tuple[Any, ...], dict[str, Any]]


class Hook:
    """One registration of a function. The same function may be registered twice, and removed once."""

    def __init__(self, function: Callable[..., Any], with_kwargs: bool = False) -> None:
        if not callable(function):
            raise TypeError(f"a hook must be callable, but got {type(function).__name__}")
        self.function, self.with_kwargs = function, with_kwargs

    def __call__(self, *args: Any) -> Any:
        return self.function(*args)

    def before(self, cell: Cell, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Arguments:
        """The arguments that `construct` is to get."""
        result = self(cell, args, kwargs) if self.with_kwargs else self(cell, args)
        if result is None:
            return args, kwargs
        if not self.with_kwargs:
            return (result if isinstance(result, tuple) else (result,)), kwargs
        if not (isinstance(result, tuple) and len(result) == 2):
            raise RuntimeError("a forward pre-hook with with_kwargs=True must return None or (args, kwargs)")
        return result

    def after(self, cell: Cell, args: tuple[Any, ...], kwargs: dict[str, Any], output: Any) -> Any:
        """The output that the caller is to get."""
        result = self(cell, args, kwargs, output) if self.with_kwargs else self(cell, args, output)
        return output if result is None else result


class HookHandle:
    """What registering a hook returns."""

    def __init__(self, cell: Cell, kind: str, hook: Hook) -> None:
        self._cell, self._kind, self._hook = weakref.ref(cell), kind, hook

    def remove(self) -> None:
        """Takes the hook off its Cell. A second call does nothing."""
        cell = self._cell()
        if cell is not None and self._hook in (hooks := getattr(cell, self._kind)):
            cell._set_hooks(self._kind, tuple(hook for hook in hooks if hook is not self._hook))

    def __reduce__(self) -> tuple[Any, ...]:
        # Cells often keep their handles, and a copy's handle must point at the copy.
        return HookHandle, (self._cell(), self._kind, self._hook)
