"""Nested tuples, lists and dicts, taken apart into their tensors and put together again."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ascus._tensor import Tensor

_MAPPINGS = (dict, OrderedDict)


def children(value: Any) -> Iterable[Any] | None:
    """The items of a container; None for anything else. Other subclasses may hold more than their items."""
    kind = type(value)
    if kind is tuple or kind is list or (isinstance(value, tuple) and hasattr(kind, "_make")):
        return value  # type: ignore[no-any-return]
    return value.values() if kind in _MAPPINGS else None


def with_children(container: Any, items: Iterable[Any]) -> Any:
    """A container like this one, with other items."""
    kind = type(container)
    if kind in _MAPPINGS:
        return kind(zip(container, items, strict=True))
    return kind(items) if kind is tuple or kind is list else kind._make(items)


def map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    """`value` with `function` applied to everything in it that is not a container."""
    items = children(value)
    if items is None:
        return function(value)
    return with_children(value, [map_leaves(function, item) for item in items])


def map_tensors(function: Callable[[Tensor], Any], value: Any) -> Any:
    """`value` with `function` applied to each of its tensors."""
    return map_leaves(lambda leaf: function(leaf) if isinstance(leaf, Tensor) else leaf, value)


def leaves(value: Any) -> Iterator[Any]:
    """Everything in `value` that is not a container, in order."""
    items = children(value)
    if items is None:
        yield value
    else:
        for item in items:
            yield from leaves(item)


def tensors(value: Any) -> list[Tensor]:
    """The tensors in `value`, in order."""
    return [leaf for leaf in leaves(value) if isinstance(leaf, Tensor)]


def with_tensors(value: Any, replacements: Iterable[Any]) -> Any:
    """`value` with its tensors replaced, in order."""
    remaining = iter(replacements)
    return map_tensors(lambda _: next(remaining), value)
