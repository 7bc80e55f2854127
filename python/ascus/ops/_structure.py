"""Python's own operations, by the names that code written for MindSpore's graphs gives them."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence, Sized
from typing import Any

from ascus import _arguments, _core, _tree
from ascus import dtype as dtypes
from ascus._compile._numbers import MUTABLE
from ascus._size import Size
from ascus._tensor import Tensor

__all__ = [
    "add_flags", "bool_and", "bool_eq", "bool_not", "bool_or", "dict_getitem", "dict_setitem", "in_dict",
    "is_", "is_not", "is_sequence_shape_unknown", "is_sequence_value_unknown", "isconstant", "list_equal",
    "list_getitem", "list_len", "list_setitem", "make_dict", "make_list", "make_range", "make_slice",
    "make_tuple", "mixed_precision_cast", "scalar_add", "scalar_div", "scalar_eq", "scalar_floordiv",
    "scalar_ge", "scalar_gt", "scalar_le", "scalar_log", "scalar_lt", "scalar_max", "scalar_min",
    "scalar_mod", "scalar_mul", "scalar_ne", "scalar_pow", "scalar_sub", "scalar_uadd", "scalar_usub",
    "string_concat", "string_eq", "tuple_div", "tuple_equal", "tuple_getitem", "tuple_len", "tuple_reversed",
    "tuple_setitem",
]  # fmt: skip

scalar_add = string_concat = operator.add
scalar_sub, scalar_mul, scalar_pow = operator.sub, operator.mul, operator.pow
scalar_div, scalar_floordiv, scalar_mod = operator.truediv, operator.floordiv, operator.mod
scalar_uadd, scalar_usub = operator.pos, operator.neg
scalar_log, scalar_max, scalar_min = math.log, max, min
scalar_eq = bool_eq = string_eq = tuple_equal = list_equal = operator.eq
scalar_ne = operator.ne
scalar_lt, scalar_le, scalar_gt, scalar_ge = operator.lt, operator.le, operator.gt, operator.ge
bool_and, bool_or, bool_not = operator.and_, operator.or_, operator.not_
is_, is_not = operator.is_, operator.is_not
tuple_getitem = list_getitem = dict_getitem = operator.getitem
make_slice = slice


def make_list(*items: Any) -> list[Any]:
    """The arguments, as a list."""
    return list(items)


def make_dict(keys: Sequence[Any], values: Sequence[Any]) -> dict[Any, Any]:
    """The dict that pairs them."""
    return dict(zip(keys, values, strict=True))


def in_dict(key: Any, mapping: dict[Any, Any]) -> bool:
    """`key in mapping`."""
    return key in mapping


def list_setitem(container: Any, key: Any, value: Any) -> Any:
    """A copy of a list, a tuple or a dict, with one item replaced."""
    changed = dict(container) if isinstance(container, dict) else list(container)
    changed[key] = value
    return tuple(changed) if isinstance(container, tuple) else changed


tuple_setitem = dict_setitem = list_setitem


def tuple_reversed(items: Sequence[Any]) -> tuple[Any, ...]:
    """The items, last first."""
    return tuple(reversed(items))


def tuple_div(shape: Sequence[int], divisors: Sequence[int]) -> tuple[int, ...]:
    """The quotients of corresponding items, which must divide exactly."""
    if len(shape) != len(divisors) or any(d == 0 or n % d for n, d in zip(shape, divisors, strict=True)):
        raise ValueError(f"tuple_div: {divisors} must divide {shape}, item by item")
    return tuple(n // d for n, d in zip(shape, divisors, strict=True))


def is_sequence_value_unknown(items: Sequence[Any]) -> bool:
    """Whether any item, such as a size of a shape, is known only when a graph runs."""
    return not isconstant(_arguments.of_type("is_sequence_value_unknown", "items", items, tuple, list))


def is_sequence_shape_unknown(items: Sequence[Any]) -> bool:
    """False: each length of a sequence, and each rank of a tensor, has a graph of its own."""
    _arguments.of_type("is_sequence_shape_unknown", "items", items, tuple, list)
    return False


def make_range(*bounds: int) -> list[int]:
    """`range`, as a list."""
    try:
        return list(range(*bounds))
    except MemoryError:
        raise MemoryError(f"make_range: no list can hold {range(*bounds)}") from None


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
    if type(x) in (tuple, list, _tree.MutableTuple, _tree.MutableList):
        return type(x)(mixed_precision_cast(dst_type, item) for item in x)
    if type(x) in (dict, _tree.MutableDict):
        return {key: mixed_precision_cast(dst_type, item) for key, item in x.items()}
    return x


def add_flags(fn: Callable[..., Any] | None = None, **flags: Any) -> Any:
    """Returns the function. The flags are hints to MindSpore's compiler, such as that it has side effects."""
    return (lambda function: function) if fn is None else fn
