"""The Python state that traced code could change: variables, and the contents of the user's objects.

A trace that is abandoned puts these back, and the branches of an `if` are merged place by place.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Hashable, Iterable, Iterator
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from ascus._compile._state import is_cell
from ascus._tensor import Tensor

#: A container of more items than this holds data rather than state.
_LARGEST_CONTAINER = 4096


class Unbound:
    """The value of a variable that has none."""


class Place:
    """Somewhere that holds a value."""

    key: Hashable

    def get(self) -> Any:
        raise NotImplementedError

    def set(self, value: Any) -> None:
        raise NotImplementedError

    def is_same(self, a: Any, b: Any) -> bool:
        """Whether nothing happened between two results of `get`."""
        return a is b


class Variable(Place):
    """A function's variable that an inner function uses."""

    def __init__(self, name: str, cell: CellType) -> None:
        self.name, self.cell, self.key = name, cell, id(cell)

    def get(self) -> Any:
        try:
            return self.cell.cell_contents
        except ValueError:
            return Unbound

    def set(self, value: Any) -> None:
        if value is Unbound:
            del self.cell.cell_contents
        else:
            self.cell.cell_contents = value


class Entry(Place):
    """One name in a namespace: a global, or an attribute of a Cell."""

    def __init__(self, namespace: dict[str, Any], name: str) -> None:
        self.namespace, self.name, self.key = namespace, name, (id(namespace), name)

    def get(self) -> Any:
        return self.namespace.get(self.name, Unbound)

    def set(self, value: Any) -> None:
        if value is Unbound:
            self.namespace.pop(self.name, None)
        else:
            self.namespace[self.name] = value


class Contents(Place):
    """All that a list, a set or a dict holds, as a copy."""

    def __init__(self, container: Any) -> None:
        self.container, self.key = container, id(container)

    def get(self) -> Any:
        return dict(self.container) if isinstance(self.container, dict) else list(self.container)

    def set(self, value: Any) -> None:
        self.container.clear()
        (self.container.extend if isinstance(self.container, list) else self.container.update)(value)

    def is_same(self, a: Any, b: Any) -> bool:
        if len(a) != len(b):
            return False
        if isinstance(a, dict):
            return all(b.get(key, Unbound) is value for key, value in a.items())
        return all(x is y for x, y in zip(a, b, strict=True))


class Attributes(Contents):
    """Those of an object that is no Cell."""

    def assigned_since(self, before: dict[str, Any]) -> list[Entry]:
        """The attributes that were there before, and have other values now."""
        now = self.container
        return [Entry(now, name) for name, value in before.items() if now.get(name, value) is not value]


Snapshot = dict[Place, Any]


def snapshot(places: Iterable[Place]) -> Snapshot:
    """What each place holds."""
    return {place: place.get() for place in places}


def restore(values: Snapshot) -> None:
    """Puts back the values of the places that have changed."""
    for place, value in values.items():
        if not place.is_same(value, place.get()):
            place.set(value)


@functools.cache
def _is_users(module: str) -> bool:
    """Installed libraries keep caches and counters of their own, which are no part of the program's state."""
    package = module.partition(".")[0]
    if package == "ascus" or package in sys.stdlib_module_names:
        return False
    return "-packages" not in (getattr(sys.modules.get(module), "__file__", None) or "")


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _explore_function(function: FunctionType, is_root: bool) -> Iterator[Any]:
    if not (is_root or _is_users(str(function.__module__))):
        yield vars(function).get("__wrapped__")
        return
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        yield Variable(name, cell)
    for name in _names_in(function.__code__):
        if name in function.__globals__:
            yield Entry(function.__globals__, name)


def _explore(value: Any, is_root: bool, enters_children: bool) -> Iterable[Any]:
    """The places in `value`, and the other objects that it leads to."""
    if isinstance(value, tuple | list | set | dict):
        if len(value) > _LARGEST_CONTAINER:
            return ()
        items = list(value.values() if isinstance(value, dict) else value)
        return items if isinstance(value, tuple) else [Contents(value), *items]
    if isinstance(value, FunctionType):
        return _explore_function(value, is_root)
    if isinstance(value, MethodType):
        return value.__func__, value.__self__
    if isinstance(value, functools.partial):
        return value.func, value.args, *value.keywords.values()
    if isinstance(value, type):
        return [
            item for kind in value.__mro__ if _is_users(str(kind.__module__)) for item in vars(kind).values()
        ]
    if isinstance(value, Tensor | ModuleType) or not hasattr(value, "__dict__"):
        return ()
    if is_cell(value):
        # A Cell reports assignments to its attributes itself.
        skipped = () if enters_children else value._child_cells
        attributes = vars(value).items()
        return [
            type(value),
            *(item for name, item in attributes if name not in skipped and not name.startswith("_compiled")),
        ]
    if hasattr(value, "with_kwargs"):
        return (vars(value).get("function"),)
    if not _is_users(str(type(value).__module__)):
        return ()
    return type(value), *vars(value).values(), Attributes(vars(value))


def reachable(roots: Iterable[Any], enters_children: bool) -> list[Place]:
    """The places that `roots` lead to. With `enters_children`, those in a Cell's descendants too."""
    places: dict[Hashable, Place] = {}
    pending = list(roots)
    root_ids = {id(root) for root in pending}
    seen: dict[int, Any] = {}
    while pending:
        value = pending.pop()
        if isinstance(value, Place):
            if places.setdefault(value.key, value) is value and not isinstance(value, Contents):
                pending.append(value.get())
        elif not isinstance(value, int | float | str | None) and id(value) not in seen:
            seen[id(value)] = value
            pending += _explore(value, id(value) in root_ids, enters_children)
    return list(places.values())
