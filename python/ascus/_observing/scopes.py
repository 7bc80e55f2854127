"""Which Cells are running. It is followed in traces, and in eager mode while a tool wants to know."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ascus import _core

#: How many tools want to know where eager ops come from.
followers = 0
#: Each is called when an optimizer has made an eager update.
update_listeners: list[Callable[[], None]] = []
#: Is called when `Model` has ended a step.
on_model_step: Callable[[], None] | None = None
#: The paths at which optimizers have run.
optimizer_paths: set[str] = set()


class Scope:
    """A Cell, as one that it was called from knows it."""

    def __init__(self, cell: Any = None, outer: Scope | None = None) -> None:
        self.path, self.is_optimizer, self.is_in_optimizer = "", False, False
        self.inner: dict[int, Scope] = {}
        self._names: dict[int, str] = {}
        if outer is not None:
            siblings, key = outer.inner, id(cell)
            self._cell = weakref.ref(cell, lambda _: siblings.pop(key, None))
            self.path = f"{outer.path}/{outer._name_of(cell)}" if outer.path else cell.cls_name
            self.is_optimizer = cell._is_optimizer and not outer.is_in_optimizer
            self.is_in_optimizer = cell._is_optimizer or outer.is_in_optimizer
        if self.is_optimizer:
            optimizer_paths.add(self.path)
        self.enter = _core.CellPath(self.path, outer is not None and cell._is_dumped).enter

    def _name_of(self, cell: Any) -> str:
        if id(cell) not in self._names:
            self._names = dict(_named_children(self._cell()))
        return self._names.get(id(cell), cell.cls_name)


def _named_children(cell: Any) -> Iterator[tuple[int, str]]:
    """With those of its lists and dicts of Cells, which are never called themselves."""
    for name, child in cell._child_cells.items():
        own = f"{name}-{child.cls_name}"
        if hasattr(child, "__getitem__"):
            yield from ((key, f"{own}/{path}") for key, path in _named_children(child))
        yield id(child), own


_outermost = Scope()


class _Thread(threading.local):
    scope = _outermost


_thread = _Thread()


def run_in_scope(run: Callable[..., Any], cell: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """`run(cell, args, kwargs)`, with its ops credited to the Cell."""
    outer = _thread.scope
    scope = _thread.scope = outer.inner.get(id(cell)) or outer.inner.setdefault(id(cell), Scope(cell, outer))
    scope.enter()
    try:
        result = run(cell, args, kwargs)
    finally:
        _thread.scope = outer
        outer.enter()
    for listener in update_listeners if scope.is_optimizer else ():
        listener()
    return result


@contextmanager
def marked(is_marked: bool) -> Iterator[None]:
    """Meanwhile ops are dumped or not, whatever their Cell says."""
    _core.CellPath(_thread.scope.path, is_marked).enter()
    try:
        yield
    finally:
        _thread.scope.enter()


def outside_cells(function: Callable[..., Any], *args: Any) -> Any:
    """`function(*args)`, with its ops credited to no Cell."""
    _outermost.enter()
    try:
        return function(*args)
    finally:
        _thread.scope.enter()


def is_in_optimizer() -> bool:
    return _thread.scope.is_in_optimizer


def forget() -> None:
    """Has the Cells' names and marks read again."""
    _outermost.inner.clear()


def follow(wants: bool) -> None:
    """Adds a follower, or removes one."""
    global followers
    followers += 1 if wants else -1
    _core.want_sources(wants)
    forget()


def line_of(source: _core.SourceLine) -> str:
    return f"{source.file}:{source.line}" if source.file else ""
