"""MindSpore's checks of arguments, which libraries import though private. Each returns its value."""

import math
import operator
from collections.abc import Callable, Iterable
from numbers import Integral
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")

EQ, NE, LT, LE, GT, GE, INC_NEITHER, INC_LEFT, INC_RIGHT, INC_BOTH, IN, NOT_IN = range(1, 13)

_RELATIONS: dict[int, tuple[str, Callable[[Any, Any], bool]]] = {
    EQ: ("equal to", operator.eq),
    NE: ("other than", operator.ne),
    LT: ("less than", operator.lt),
    LE: ("at most", operator.le),
    GT: ("greater than", operator.gt),
    GE: ("at least", operator.ge),
    IN: ("one of", lambda value, choices: value in choices),
    NOT_IN: ("none of", lambda value, choices: value not in choices),
}
_ENDS = {INC_NEITHER: (GT, LT), INC_LEFT: (GE, LT), INC_RIGHT: (GT, LE), INC_BOTH: (GE, LE)}


def _must_be(name: str | None, owner: str | None, wanted: str, value: object) -> str:
    return f"{f'{owner}: ' if owner else ''}{name or 'the value'} must be {wanted}, but got {value!r}"


def check(
    arg_name: str | None,
    arg_value: T,
    value_name: str,
    value: Any,
    rel: int = EQ,
    prim_name: str | None = None,
    excp_cls: type[Exception] = ValueError,
) -> T:
    """Checks that `arg_value` stands in the relation `rel` to `value`."""
    words, holds = _RELATIONS[rel]
    if not holds(arg_value, value):
        wanted = " ".join(filter(None, [words, value_name, repr(value)]))
        raise excp_cls(_must_be(arg_name, prim_name, wanted, arg_value))
    return arg_value


def check_value_type(arg_name: str | None, arg_value: T, valid_types: Any, prim_name: str | None = None) -> T:
    """Checks for a type, or one of several. A bool is not an int."""
    types = tuple(valid_types) if isinstance(valid_types, Iterable) else (valid_types,)
    if not isinstance(arg_value, types) or (isinstance(arg_value, bool) and bool not in types):
        raise TypeError(
            _must_be(arg_name, prim_name, " or ".join(kind.__name__ for kind in types), arg_value)
        )
    return arg_value


def check_is_number(
    arg_value: Any, arg_type: type, arg_name: str | None = None, prim_name: str | None = None
) -> Any:
    """Checks for a finite number of this type."""
    like: dict[type, tuple[type, ...]] = {int: (np.integer,), float: (np.floating,)}
    if not isinstance(arg_value, like.get(arg_type, ())):
        check_value_type(arg_name, arg_value, arg_type, prim_name)
    if not isinstance(arg_value, Integral) and not math.isfinite(arg_value):
        raise ValueError(_must_be(arg_name, prim_name, "finite", arg_value))
    return arg_value


def check_number(arg_name: str | None, arg_value: T, value: Any, rel: int, prim_name: str | None) -> T:
    """Checks that `arg_value` stands in the relation `rel` to `value`."""
    return check(arg_name, arg_value, "", value, rel, prim_name)


def check_number_range(
    arg_value: Any,
    lower_limit: float,
    upper_limit: float,
    rel: int,
    value_type: type,
    arg_name: str | None = None,
    prim_name: str | None = None,
) -> Any:
    """Checks for a number of this type in an interval, of whose ends `rel` says which it includes."""
    check_is_number(arg_value, value_type, arg_name, prim_name)
    for limit, relation in zip((lower_limit, upper_limit), _ENDS[rel], strict=True):
        check_number(arg_name, arg_value, limit, relation, prim_name)
    return arg_value


def _in_range(kind: type) -> Callable[..., Any]:
    def checked(
        arg_value: Any,
        lower_limit: float,
        upper_limit: float,
        rel: int,
        arg_name: str | None = None,
        prim_name: str | None = None,
    ) -> Any:
        return check_number_range(arg_value, lower_limit, upper_limit, rel, kind, arg_name, prim_name)

    return checked


def _compared(kind: type) -> Callable[..., Any]:
    def checked(
        arg_value: Any, value: Any, rel: int, arg_name: str | None = None, prim_name: str | None = None
    ) -> Any:
        return check_number(
            arg_name, check_is_number(arg_value, kind, arg_name, prim_name), value, rel, prim_name
        )

    return checked


def _signed(kind: type, relation: int | None = None) -> Callable[..., Any]:
    def checked(arg_value: Any, arg_name: str | None = None, prim_name: str | None = None) -> Any:
        check_is_number(arg_value, kind, arg_name, prim_name)
        return arg_value if relation is None else check_number(arg_name, arg_value, 0, relation, prim_name)

    return checked


check_int_range, check_float_range = _in_range(int), _in_range(float)
check_int, check_float = _compared(int), _compared(float)
check_bool, check_is_int, check_is_float = _signed(bool), _signed(int), _signed(float)
check_positive_int, check_positive_float = _signed(int, GT), _signed(float, GT)
check_negative_int, check_negative_float = _signed(int, LT), _signed(float, LT)
check_non_negative_int, check_non_negative_float = _signed(int, GE), _signed(float, GE)
check_non_positive_int, check_non_positive_float = _signed(int, LE), _signed(float, LE)


def check_equal_int(
    arg_value: int, value: int, arg_name: str | None = None, prim_name: str | None = None
) -> Any:
    """Checks for this very int."""
    return check_int(arg_value, value, EQ, arg_name, prim_name)


def check_string(
    arg_value: str, valid_values: Any, arg_name: str | None = None, prim_name: str | None = None
) -> str:
    """Checks for one of these strings."""
    return check_number(arg_name, arg_value, list(valid_values), IN, prim_name)


def _repeated(count: int) -> Callable[[Any], tuple[int, ...]]:
    def expand(m: Any) -> tuple[int, ...]:
        values = m if isinstance(m, tuple) else (m,) * count
        if len(values) != count:
            raise TypeError(_must_be(None, None, f"an int or a tuple of {count}", m))
        return tuple(map(check_is_int, values))

    return expand


once, twice, triple = map(_repeated, (1, 2, 3))
