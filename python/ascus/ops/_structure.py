"""Python's own operations, by the names that code written for MindSpore's graphs gives them."""

from __future__ import annotations

from collections.abc import Callable, Sized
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


def mixed_precision_cast(dst_type: dtypes.Type, x: Any) -> Any:
    """`x` with the floating tensors in it, at any depth of tuples, lists and dicts, cast to `dst_type`."""
    if isinstance(x, Tensor):
        return _core.cast(x, dst_type) if x.dtype is not dst_type and x.is_floating_point() else x
    if type(x) in (tuple, list):
        return type(x)(mixed_precision_cast(dst_type, item) for item in x)
    if type(x) is dict:
        return {key: mixed_precision_cast(dst_type, item) for key, item in x.items()}
    return x


def add_flags(fn: Callable[..., Any] | None = None, **flags: Any) -> Any:
    """Returns the function. The flags are hints to MindSpore's compiler, such as that it has side effects."""
    return (lambda function: function) if fn is None else fn
