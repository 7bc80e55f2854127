"""Declaring which sizes of a function's arguments vary, so that one graph serves them all."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from ascus import _arguments, _tree
from ascus._tensor import Tensor

F = TypeVar("F", bound=Callable[..., Any])

_ANY_RANK = (-2,)


class Symbol:
    """A size in a placeholder's shape: at least `min`, at most `max` if that is larger, and leaving
    `remainder` when divided by `divisor`. With `unique`, every axis that has this Symbol has the same size.
    """

    def __init__(
        self,
        max: int = 0,
        min: int = 1,
        divisor: int = 1,
        remainder: int = 0,
        unique: bool = False,
        **kawgs: Any,
    ) -> None:
        self.max = _arguments.integer("Symbol", "max", max)
        self.min = _arguments.integer("Symbol", "min", min, at_least=1)
        self.divisor = _arguments.integer("Symbol", "divisor", divisor, at_least=1)
        self.remainder = _arguments.integer("Symbol", "remainder", remainder, at_least=0)
        self.unique = _arguments.flag("Symbol", "unique", unique)
        if remainder >= divisor:
            raise ValueError(
                f"Symbol: remainder must be less than the divisor {divisor}, but got {remainder}"
            )
        if kawgs:
            raise TypeError(f"Symbol: unknown arguments {sorted(kawgs)}")

    def _admits(self, size: int) -> bool:
        is_in_range = size >= self.min and (self.max <= self.min or size <= self.max)
        return is_in_range and size % self.divisor == self.remainder

    def __repr__(self) -> str:
        return f"Symbol({', '.join(f'{name}={value}' for name, value in vars(self).items())})"


class Declaration:
    """Placeholders for a function's arguments, by name. Items of `*args` are named by their positions."""

    def __init__(
        self, owner: str, function: Callable[..., Any], positional: Sequence[Any], named: Mapping[str, Any]
    ) -> None:
        import inspect

        self._owner = owner
        self._skipped = 0
        parameters = inspect.signature(function).parameters.values()
        self._names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
        kinds = {p.kind for p in parameters}
        if len(positional) > len(self._names) and inspect.Parameter.VAR_POSITIONAL not in kinds:
            raise ValueError(
                f"{owner}: got {len(positional)} inputs for a function that takes {len(self._names)}"
            )
        unknown = named.keys() - {p.name for p in parameters}
        if unknown and inspect.Parameter.VAR_KEYWORD not in kinds:
            raise ValueError(f"{owner}: the function has no argument named {min(unknown)!r}")
        self.placeholders = self._by_name(positional, named)

    def for_method(self) -> Declaration:
        """The same, for calls that pass `self` first."""
        unbound = copy.copy(self)
        unbound._skipped = 1
        return unbound

    def for_bound_method(self) -> Declaration:
        """That of a method, for calls that leave `self` out."""
        bound = copy.copy(self)
        bound._names = self._names[1:]
        return bound

    def _by_name(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        names = [*self._names, *map(str, range(len(self._names), len(args)))]
        return {**dict(zip(names, args, strict=False)), **kwargs}

    def shapes(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[int, tuple[int, ...]]:
        """The declared shapes of the call's tensors, by their ids. Raises if one does not fit."""
        shapes: dict[int, tuple[int, ...]] = {}
        unique: dict[int, int] = {}
        for name, given in self._by_name(args[self._skipped :], kwargs).items():
            declared = _tree.tensors(self.placeholders.get(name))
            tensors = _tree.tensors(given)
            if declared and len(declared) != len(tensors):
                raise TypeError(
                    f"{self._owner}: {name!r} must hold {len(declared)} Tensor(s), but has {len(tensors)}"
                )
            for placeholder, tensor in zip(declared, tensors, strict=False):
                self._check(name, placeholder, tensor, unique)
                is_any_rank = placeholder.shape == _ANY_RANK
                shapes[id(tensor)] = (-1,) * tensor.ndim if is_any_rank else placeholder.shape
        return shapes

    def _check(self, name: str, placeholder: Tensor, tensor: Tensor, unique: dict[int, int]) -> None:
        if tensor.dtype != placeholder.dtype:
            raise TypeError(
                f"{self._owner}: {name!r} was declared as {placeholder.dtype}, but is {tensor.dtype}"
            )
        declared, shape = placeholder.shape, tensor.shape
        if declared != _ANY_RANK and (
            len(declared) != len(shape)
            or any(want not in (-1, size) for want, size in zip(declared, shape, strict=True))
        ):
            raise ValueError(f"{self._owner}: {name!r} was declared with shape {declared}, but has {shape}")
        for axis, symbol in vars(placeholder).get("_symbols", {}).items():
            size = shape[axis]
            if not symbol._admits(size) or (symbol.unique and unique.setdefault(id(symbol), size) != size):
                raise ValueError(
                    f"{self._owner}: axis {axis} of {name!r} has size {size}, which does not fit {symbol}"
                )


def enable_dynamic(**kwargs: Any) -> Callable[[F], F]:
    """Decorates a function that `jit` compiles, giving a placeholder for each argument whose sizes vary."""
    for name, placeholder in kwargs.items():
        for leaf in _tree.leaves(placeholder):
            _arguments.of_type("enable_dynamic", name, leaf, Tensor)

    def decorate(function: F) -> F:
        if not callable(function) or not hasattr(function, "__code__"):
            raise ValueError(
                f"enable_dynamic: decorates a function or a method, but got {type(function).__name__}"
            )
        function._declaration = Declaration("enable_dynamic", function, (), kwargs)  # type: ignore[attr-defined]
        return function

    return decorate
