"""What the operators on images share: checks of operands, and the layouts [batch, channels, spatial...]."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._adapt import checked_tensor
from ascus.ops._guards import of_rank

_F = TypeVar("_F", bound=Callable[..., Any])
#: A result, alone or with the positions at which it was found.
Located = Tensor | tuple[Tensor, Tensor]
_R = TypeVar("_R", bound=Located)


def named(name: str, summary: str) -> Callable[[_F], _F]:
    """Gives a function that was made for some number of spatial axes its public name and docstring."""

    def rename(function: _F) -> _F:
        function.__name__ = function.__qualname__ = name
        function.__doc__ = summary
        return function

    return rename


def of_shape(op: str, name: str, x: Tensor, *shape: int | None) -> Tensor:
    """`x`, if it has this shape, in which None stands for any size."""
    given = checked_tensor(op, x).shape
    if len(given) != len(shape) or any(m is not None and m != n for m, n in zip(shape, given, strict=True)):
        wanted = ", ".join("any" if size is None else str(size) for size in shape)
        raise ValueError(f"{op}: {name} must have shape [{wanted}], but has {given}")
    return x


def floating(op: str, name: str, x: Tensor) -> Tensor:
    """`x`, if it has a floating dtype."""
    if not checked_tensor(op, x).is_floating_point():
        raise TypeError(f"{op}: {name} must have a floating dtype, but is {x.dtype}")
    return x


def clipped(x: Tensor, low: Tensor | float, high: Tensor | float) -> Tensor:
    """Each element brought into [low, high]."""
    return _core.minimum(_core.maximum(x, low), high)


def _each(results: _R, change: Callable[[Tensor], Tensor]) -> _R:
    return cast("_R", tuple(map(change, results)) if isinstance(results, tuple) else change(results))


def batch_optional(op: str, rank: int, x: Tensor, function: Callable[[Tensor], _R]) -> _R:
    """A function of batches, applied to one or to a lone image [channels, spatial...]."""
    if of_rank(op, "the input", x, rank + 1, rank + 2).ndim == rank + 2:
        return function(x)
    return _each(function(x[None]), lambda result: result[0])


def checked_format(op: str, data_format: str, *formats: str) -> str:
    """`data_format`, if it is among `formats`."""
    return _arguments.one_of(
        op, "data_format", _arguments.of_type(op, "data_format", data_format, str), *formats
    )


def channels_first(op: str, data_format: str, x: Tensor) -> Tensor:
    """An operand in `data_format` as [batch, channels, spatial...]."""
    if not data_format.endswith("C"):
        return x
    return _core.moveaxis(of_rank(op, "an operand", x, len(data_format)), -1, 1)


def in_format(data_format: str, results: _R) -> _R:
    """Undoes `channels_first`."""
    return _each(results, lambda y: _core.moveaxis(y, 1, -1)) if data_format.endswith("C") else results


def seed_of(seed: int, seed2: int) -> int:
    """An operator's two seeds as one, which is 0 if neither was set."""
    return (seed << 32 ^ seed2) % 2**62
