"""Tensor methods that are other spellings of functions in `ops` and `mint`, which import this package."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import wraps
from operator import attrgetter
from types import FunctionType
from typing import TYPE_CHECKING, Any

import numpy as np

import ascus

if TYPE_CHECKING:
    from ascus._tensor import Tensor


class Spelling:
    """A function as a method, looked up at first use: `ops.<name>`, unless `path` names another.

    Many methods take both NumPy's and PyTorch's keywords. `renamed` maps those that the function lacks onto
    its own. A keyword in `mint_if` changes the meaning too, so that call goes to `mint.<name>`.
    """

    def __init__(self, path: str | None = None, *, mint_if: tuple[str, ...] = (), **renamed: str) -> None:
        self._path, self._mint_if, self._renamed = path, frozenset(mint_if), renamed

    def __set_name__(self, owner: type, name: str) -> None:
        self._owner, self._name = owner, name

    def __get__(self, tensor: object, owner: type | None = None) -> Callable[..., Any]:
        function = self._function()
        is_direct = isinstance(function, FunctionType) and not (self._renamed or self._mint_if)
        method: Any = _twin_of(function) if is_direct else self._adapting(function)
        method.__name__, method.__qualname__, method.__module__ = self._name, f"Tensor.{self._name}", "ascus"
        method.__doc__, method.__wrapped__ = function.__doc__, function
        method.__signature__ = self._signature_for(function)
        setattr(self._owner, self._name, method)
        bound: Callable[..., Any] = method.__get__(tensor, owner)
        return bound

    def _function(self) -> Any:
        path = self._path or self._name
        return attrgetter(path if "." in path else f"ops.{path}")(ascus)

    def _adapting(self, function: Callable[..., Any]) -> Callable[..., Any]:
        name, renamed, mint_if = self._name, self._renamed, self._mint_if

        def method(*args: Any, **keywords: Any) -> Any:
            if not keywords:
                return function(*args)
            translated = {renamed.get(keyword, keyword): value for keyword, value in keywords.items()}
            if len(translated) != len(keywords):
                raise TypeError(f"Tensor.{name}: an argument is given twice, among {list(keywords)}")
            chosen = function if mint_if.isdisjoint(keywords) else getattr(ascus.mint, name)
            return chosen(*args, **translated)

        return method

    def _signature_for(self, function: Callable[..., Any]) -> inspect.Signature:
        signature = inspect.signature(function)
        first, *rest = signature.parameters.values()
        if first.kind is first.VAR_POSITIONAL:
            return signature
        shown = {own: keyword for keyword, own in self._renamed.items()}
        rest = [parameter.replace(name=shown.get(parameter.name, parameter.name)) for parameter in rest]
        return signature.replace(parameters=[first.replace(name="self", annotation=first.empty), *rest])


class InPlace(Spelling):
    """The method without the last underscore, with its result written back into the tensor."""

    def _function(self) -> Any:
        op, plain = f"Tensor.{self._name}", getattr(ascus.Tensor, self._name[:-1])
        write_back = ascus.ops._pointwise.write_back

        @wraps(plain)
        def method(x: Tensor, /, *args: Any, **keywords: Any) -> Tensor:
            return write_back(op, x, plain(x, *args, **keywords))

        def unary(x: Tensor, /) -> Tensor:
            return write_back(op, x, plain(x))

        # Methods written in C++ have no signature to pass on, and those of them that get here are unary.
        chosen = method if isinstance(plain, FunctionType) else unary
        chosen.__doc__ = f"`{self._name[:-1]}`, in place."
        return chosen


def _twin_of(function: FunctionType) -> FunctionType:
    """The same code as another object, which can bear a method's name without the cost of a wrapper."""
    twin = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin


def either(op: str, numpy_style: Any, pytorch_style: Any) -> Any:
    """An argument that has two names."""
    if pytorch_style is None:
        return numpy_style
    if numpy_style is not None:
        raise TypeError(f"Tensor.{op}: an argument is given twice, as {numpy_style} and as {pytorch_style}")
    return pytorch_style


def listed(args: tuple[Any, ...]) -> tuple[int, ...]:
    """Integers given one by one, or as one sequence."""
    if len(args) == 1 and (args[0] is None or np.iterable(args[0])):
        sequence: Any = args[0]
        return () if sequence is None else ascus.ops._adapt.as_ints(sequence)
    return args
