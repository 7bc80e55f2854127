"""What the elementwise families share: public names for the engine's functions, and checks of operands."""

from __future__ import annotations

import sys
from collections.abc import Callable
from numbers import Real
from typing import Any, Protocol, TypeVar

from ascus._tensor import Tensor
from ascus.ops._adapt import Operand, checked_tensor

_F = TypeVar("_F", bound=Callable[..., Any])


class OfInput(Protocol):
    def __call__(self, input: Tensor) -> Tensor: ...


class OfX(Protocol):
    def __call__(self, x: Tensor) -> Tensor: ...


class OfInputAndOther(Protocol):
    def __call__(self, input: Operand, other: Operand) -> Tensor: ...


class OfXAndY(Protocol):
    def __call__(self, x: Operand, y: Operand) -> Tensor: ...


def _named(function: _F, name: str, doc: str) -> _F:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    # Pickle looks for a function in its module, which is the one that asked for it.
    function.__module__ = sys._getframe(2).f_globals["__name__"]
    return function


def unary(name: str, op: Callable[[Tensor], Tensor], doc: str) -> OfInput:
    """The public function `name(input)`."""

    def function(input: Tensor) -> Tensor:
        return op(input)

    return _named(function, name, doc)


def unary_of_x(name: str, op: Callable[[Tensor], Tensor], doc: str) -> OfX:
    """The public function `name(x)`."""

    def function(x: Tensor) -> Tensor:
        return op(x)

    return _named(function, name, doc)


def binary(name: str, op: Callable[[Operand, Operand], Tensor], doc: str) -> OfInputAndOther:
    """The public function `name(input, other)`."""

    def function(input: Operand, other: Operand) -> Tensor:
        return op(input, other)

    return _named(function, name, doc)


def binary_of_x_y(name: str, op: Callable[[Operand, Operand], Tensor], doc: str) -> OfXAndY:
    """The public function `name(x, y)`."""

    def function(x: Operand, y: Operand) -> Tensor:
        return op(x, y)

    return _named(function, name, doc)


def floating(op: str, x: Tensor) -> Tensor:
    """`x`, if it is a floating tensor."""
    if not checked_tensor(op, x).is_floating_point():
        raise TypeError(f"{op}: needs a floating tensor, but got {x.dtype}")
    return x


def is_inexact(x: Operand) -> bool:
    """Whether a tensor or a number can hold fractions."""
    return (x.is_floating_point() or x.is_complex()) if isinstance(x, Tensor) else isinstance(x, float)


def setting(op: str, name: str, value: float) -> float:
    """`value`, if it is a number. In a trace, a scalar tensor may stand for one."""
    if type(value) is float or isinstance(value, Real):
        return value
    given: object = value
    if isinstance(given, Tensor) and given.ndim == 0 and not given._is_concrete():
        return value
    raise TypeError(f"{op}: {name} must be a number, but got {type(value).__name__}")


def require_same_dtype(op: str, *tensors: Tensor) -> None:
    """Refuses all but tensors of one dtype."""
    if len({checked_tensor(op, x).dtype for x in tensors}) > 1:
        raise TypeError(
            f"{op}: expected tensors of one dtype, but got {', '.join(str(x.dtype) for x in tensors)}"
        )


def same_shape(op: str, *tensors: Tensor) -> None:
    """Refuses all but tensors of one shape."""
    shapes = [checked_tensor(op, x).shape for x in tensors]
    if any(shape != shapes[0] for shape in shapes):
        raise ValueError(f"{op}: expected tensors of one shape, but got {shapes}")


def write_back(op: str, x: Tensor, result: Tensor) -> Tensor:
    """Overwrites `x` with `result`, and returns it."""
    if (is_inexact(result) and not is_inexact(x)) or (result.is_complex() and not x.is_complex()):
        raise TypeError(f"{op}: the result is {result.dtype}, which {x.dtype} cannot hold")
    return x.copy_(result)
