"""Nested tuples, lists, dicts and dataclasses, taken apart into their tensors and put together again."""

from __future__ import annotations

import copy
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from ascus._tensor import Tensor


class MutableTuple(tuple[Any, ...]):
    """A tuple that `mutable` has marked as a variable."""


class MutableList(list[Any]):
    """A list that `mutable` has marked as a variable."""


class MutableDict(dict[Any, Any]):
    """A dict that `mutable` has marked as a variable."""


MUTABLE_KINDS: dict[type, type] = {tuple: MutableTuple, list: MutableList, dict: MutableDict}
_SEQUENCES = frozenset({tuple, list, MutableTuple, MutableList})
_MAPPINGS = frozenset({dict, OrderedDict, MutableDict})


class _Hole:
    """Where a skeleton's tensor was."""


def _is_record(value: Any) -> bool:
    # A callable one is a model, which is known by its identity.
    return hasattr(type(value), "__dataclass_fields__") and hasattr(value, "__dict__") and not callable(value)


def children(value: Any) -> Collection[Any] | None:
    """The items of a container; None for anything else. Other subclasses may hold more than their items."""
    kind = type(value)
    if kind is Tensor:
        return None
    if kind in _SEQUENCES or (isinstance(value, tuple) and hasattr(kind, "_make")):
        return value  # type: ignore[no-any-return]
    if kind in _MAPPINGS:
        return value.values()  # type: ignore[no-any-return]
    return vars(value).values() if _is_record(value) and not isinstance(value, dict) else None


def layout(container: Any) -> tuple[Any, ...]:
    """Equal for two containers if they differ in nothing but their items."""
    if isinstance(container, tuple | list):
        return type(container), len(container)
    return type(container), *(container if isinstance(container, dict) else vars(container))


def with_children(container: Any, items: Iterable[Any]) -> Any:
    """A container like this one, with other items."""
    kind = type(container)
    if kind in _SEQUENCES:
        return kind(items)
    if kind in _MAPPINGS:
        return kind(zip(container, items, strict=True))
    if isinstance(container, tuple):
        return kind._make(items)
    record = copy.copy(container)
    vars(record).update(zip(vars(container), items, strict=True))
    return record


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
    if type(value) is Tensor:
        return [value]
    return [leaf for leaf in leaves(value) if isinstance(leaf, Tensor)]


def skeleton(value: Any) -> Any:
    """`value` without its tensors, for `with_tensors` to fill again."""
    return map_tensors(lambda _: _Hole, value)


def with_tensors(value: Any, replacements: Iterable[Any]) -> Any:
    """`value`, or a skeleton, with its tensors replaced in order."""
    remaining = iter(replacements)
    return map_leaves(
        lambda leaf: next(remaining) if leaf is _Hole or isinstance(leaf, Tensor) else leaf, value
    )


def with_derivatives(value: Any, derivatives: Iterable[Tensor]) -> Any:
    """`with_tensors`, except that a record with a method `_as_gradient` chooses which of them to take."""
    remaining = iter(derivatives)
    if (items := children(value)) is None:
        return next(remaining) if isinstance(value, Tensor) else value
    # An inner function that called itself would be a cycle, and keep the gradients until a collection.
    filled = with_children(value, [with_derivatives(child, remaining) for child in items])
    return value._as_gradient(filled) if hasattr(value, "_as_gradient") else filled
