"""Checks of the settings that layers, optimizers and initializers are built with."""

from functools import cache
from numbers import Integral, Real
from typing import TypeVar

T = TypeVar("T")
_PLAIN_NAMES: dict[type, str] = {Integral: "int", Real: "a number"}


def of_type(owner: str, name: str, value: T, *types: type) -> T:
    """`value`, if it has one of `types`. A bool is not a number here."""
    if not isinstance(value, types) or (isinstance(value, bool) and bool not in types):
        wanted = " or ".join(_PLAIN_NAMES.get(t, t.__name__) for t in types)
        raise TypeError(f"{owner}: {name} must be {wanted}, but got {type(value).__name__}")
    return value


def flag(owner: str, name: str, value: bool) -> bool:
    """`value`, if it is a bool."""
    return value if type(value) is bool else of_type(owner, name, value, bool)


def integer(
    owner: str, name: str, value: int, at_least: int | None = None, at_most: int | None = None
) -> int:
    """`value` as a Python int."""
    if type(value) is not int:  # A test against an abstract class takes as long as a small op.
        of_type(owner, name, value, Integral)
    if at_least is not None and value < at_least:
        raise ValueError(f"{owner}: {name} must be at least {at_least}, but got {value}")
    if at_most is not None and value > at_most:
        raise ValueError(f"{owner}: {name} must be at most {at_most}, but got {value}")
    return int(value)


@cache
def _ends(interval: str) -> tuple[float, ...]:
    return tuple(map(float, interval[1:-1].split(",")))


def number(owner: str, name: str, value: float, interval: str = "(-inf, inf)") -> float:
    """`value` as a Python float, if it lies in `interval`, which is written like "[0, 1)"."""
    if type(value) is not float:
        of_type(owner, name, value, Real)
    low, high = _ends(interval)
    above = value >= low if interval[0] == "[" else value > low
    below = value <= high if interval[-1] == "]" else value < high
    if not (above and below):
        raise ValueError(f"{owner}: {name} must be in {interval}, but got {value}")
    return float(value)


def one_of(owner: str, name: str, value: T, *choices: object) -> T:
    """`value`, if it is among `choices`."""
    if value not in choices:
        raise ValueError(f"{owner}: {name} must be one of {', '.join(map(repr, choices))}, but got {value!r}")
    return value


def function(owner: str, name: str, value: T) -> T:
    """`value`, if it can be called."""
    if not callable(value):
        raise TypeError(f"{owner}: {name} must be callable, but got {type(value).__name__}")
    return value


def flags(owner: str, **values: bool) -> dict[str, bool]:
    """`values`, if all are bools."""
    return {name: flag(owner, name, value) for name, value in values.items()}
