"""One description of the values that a place may hold, after a branch or at the top of a loop."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ascus import _core, _tree
from ascus import dtype as dtypes
from ascus._compile._numbers import as_scalar, dtype_for, is_number, traced_number, widest
from ascus._size import Size
from ascus._tensor import Tensor


class Unused:
    """A value that nothing will read, and so joins with any."""


class Mismatch(Exception):
    """The values have no one description. The message says how they differ."""


class DTypeMismatch(Mismatch):
    """They are tensors of different dtypes."""


class Same(NamedTuple):
    """Always this object."""

    value: Any


class Slot(NamedTuple):
    """A tensor, or a Python number, that the graph computes."""

    dtype: dtypes.Type
    shape: tuple[int, ...]
    is_number: bool = False


class Nest(NamedTuple):
    """A container like this one."""

    like: Any
    parts: list[Template]


Template = Same | Slot | Nest


def _is_same_constant(a: Any, b: Any) -> bool:
    return a is b or (type(a) is type(b) and type(a) in (int, float, str) and repr(a) == repr(b))


def _show(value: Any) -> str:
    if is_number(value):
        return "a number"
    if isinstance(value, Tensor):
        sizes = [size._expression.example if isinstance(size, Size) else size for size in value.shape]
        return f"{value.dtype}{sizes}"
    return (
        f"{type(value).__name__} of {len(value)}"
        if isinstance(value, tuple | list | dict)
        else type(value).__name__
    )


def join(values: Sequence[Any]) -> Template:
    """Describes all of `values`, or raises Mismatch."""
    first, *others = [value for value in values if value is not Unused] or [Unused]
    if all(_is_same_constant(first, other) for other in others) and (
        len(others) + 1 == len(values) or not _holds_tensors(first)
    ):
        return Same(first)
    used = [first, *others]
    if all(is_number(value) for value in used):
        return Slot(widest([dtype_for(value) for value in used]), (), is_number=True)
    failure = " and ".join(dict.fromkeys(map(_show, used)))
    if all(isinstance(value, Tensor) and not is_number(value) for value in used):
        if any(value.dtype is not first.dtype for value in others):
            raise DTypeMismatch(failure)
        if any(value.shape != first.shape for value in others):
            raise Mismatch(failure)
        return Slot(first.dtype, first.shape)
    if (items := _tree.children(first)) is None:
        raise Mismatch(failure)
    if any(_tree.children(value) is None or _tree.layout(value) != _tree.layout(first) for value in others):
        raise Mismatch(failure)
    columns = zip(*(_items(value, len(items)) for value in values), strict=True)
    return Nest(_tree.with_children(first, [None] * len(items)), [join(column) for column in columns])


def _holds_tensors(value: Any) -> bool:
    return bool(_tree.tensors(value))


def _items(value: Any, count: int) -> list[Any]:
    return [Unused] * count if value is Unused else list(_tree.children(value) or ())


def slots(template: Template) -> list[Slot]:
    """What the graph computes, in order."""
    if isinstance(template, Nest):
        return [slot for part in template.parts for slot in slots(part)]
    return [template] if isinstance(template, Slot) else []


def extract(template: Template, value: Any) -> list[Tensor]:
    """The tensors for the slots, out of a value that the template describes."""
    if isinstance(template, Nest):
        items = _items(value, len(template.parts))
        return [
            tensor for part, item in zip(template.parts, items, strict=True) for tensor in extract(part, item)
        ]
    if isinstance(template, Same):
        return []
    if value is Unused:
        return [_core.constant(template.shape, template.dtype, False)]
    return [as_scalar(value, template.dtype) if template.is_number else _core.value_of(value)]


def paired(template: Template, built: Any, value: Any) -> Iterator[tuple[Tensor, Tensor]]:
    """Each tensor in what `build` made, with the one in `value` that it may stand for."""
    if isinstance(template, Nest):
        count = len(template.parts)
        for part, new, old in zip(template.parts, _items(built, count), _items(value, count), strict=True):
            yield from paired(part, new, old)
    elif isinstance(template, Slot) and not template.is_number and value is not Unused:
        yield built, value


def build(template: Template, tensors: Iterator[Tensor]) -> Any:
    """Undoes `extract`."""
    if isinstance(template, Nest):
        return _tree.with_children(template.like, [build(part, tensors) for part in template.parts])
    if isinstance(template, Same):
        return template.value
    return traced_number(next(tensors)) if template.is_number else next(tensors)
