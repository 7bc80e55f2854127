"""Python's own operations, by the names that code written for MindSpore's graphs gives them."""

from __future__ import annotations

from collections.abc import Callable, Sequence, Sized
from typing import Any

from ascus import _core, _tree
from ascus import dtype as dtypes
from ascus._compile._numbers import MUTABLE
from ascus._size import Size
from ascus._tensor import Tensor

__all__ = [
    "add_flags", "isconstant", "list_len", "make_range", "make_tuple", "mixed_precision_cast", "tuple_len",
]  # fmt: skip


def make_range(*bounds: int) -> list[int]:
    """`range`, as a list."""
    return list(range(*bounds))


def make_tuple(*items: Any) -> tuple[Any, ...]:
    """The arguments."""
    return items


def tuple_len(items: Sized) -> int:
    """`len`."""
    return len(items)


list_len = tuple_len


def isconstant(value: Any) -> bool:
    """Whether all of `value` is known now, rather than only when a graph runs."""
    return not any(
        type(leaf) in (Size, *MUTABLE) or (isinstance(leaf, Tensor) and not leaf._is_concrete())
        for leaf in _tree.leaves(value)
    )


def mixed_precision_cast(dst_type: dtypes.Type, x: Tensor | Sequence[Any]) -> Any:
    """`x` with the floating tensors in it cast."""
    return _tree.map_tensors(lambda item: _core.cast(item, dst_type) if item.is_floating_point() else item, x)


def add_flags(fn: Callable[..., Any] | None = None, **flags: Any) -> Any:
    """Returns the function. The flags are hints to MindSpore's compiler, such as that it has side effects."""
    return (lambda function: function) if fn is None else fn
