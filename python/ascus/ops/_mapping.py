"""Applying functions over sequences, and choosing among them by type. All of it is plain Python."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from numbers import Number
from typing import Any, TypeVar

from ascus._compile import is_tracing
from ascus._tensor import Tensor
from ascus.ops._primitive import class_of
from ascus.ops._sparse._tensors import COOTensor, CSRTensor, RowTensor, SparseTensor

__all__ = ["HyperMap", "Map", "MultitypeFuncGraph", "Partial", "hyper_add", "partial"]

_F = TypeVar("_F", bound=Callable[..., Any])

_TYPES: dict[str, Any] = {
    "Tensor": Tensor, "Number": Number, "Int": int, "Float": float, "Bool": bool, "String": str,
    "Tuple": tuple, "List": list, "Dictionary": dict, "None": type(None),
    "Function": Callable, "RowTensor": RowTensor, "COOTensor": COOTensor, "CSRTensor": CSRTensor,
    "SparseTensor": SparseTensor,
    # Programs register it beside "Tensor"; nothing here has that type, so it never matches.
    "MapTensor": (),
}  # fmt: skip


def partial(func: Callable[..., Any], *args: Any) -> Callable[..., Any]:
    """`func` with its first arguments fixed."""
    return functools.partial(func, *args)


class MultitypeFuncGraph:
    """A function with one body for each list of argument types. The first registered that fits is called."""

    def __init__(self, name: str, read_value: bool = False) -> None:
        self.name = name
        self.entries: list[tuple[tuple[str, ...], Callable[..., Any]]] = []

    def register(self, *type_names: str) -> Callable[[_F], _F]:
        """Decorates the body for arguments of these types, such as "Tensor", "Number" or "Function"."""
        if unknown := [name for name in type_names if name not in _TYPES]:
            raise ValueError(f"{self.name}: unknown types {unknown}; the known ones are {list(_TYPES)}")

        def add(body: _F) -> _F:
            self.entries.append((type_names, body))
            return body

        return add

    def __call__(self, *args: Any) -> Any:
        for names, body in self.entries:
            if len(names) == len(args) and all(map(isinstance, args, (_TYPES[name] for name in names))):
                return body(*args)
        # In compiled code MindSpore turns numbers into tensors, so a lone body is often called with either.
        if len(self.entries) == 1:
            return self.entries[0][1](*args)
        raise ValueError(
            f"{self.name}: no body takes {[type(arg).__name__ for arg in args]}; "
            f"there are {[names for names, _ in self.entries]}"
        )


class Map:
    """Calls `ops` on the corresponding items of sequences, giving a tuple; compiled, a list for lists.

    Without `ops`, the function is the first argument. With `reverse` the calls start from the end, but the
    results keep their order.
    """

    def __init__(self, ops: Callable[..., Any] | None = None, reverse: bool = False) -> None:
        self.ops = ops
        self.reverse = reverse

    def __call__(self, *args: Any) -> Any:
        return self._map(args[0], args[1:]) if self.ops is None else self._map(self.ops, args)

    def _map(self, function: Callable[..., Any], sequences: tuple[Any, ...]) -> Any:
        lengths = [len(sequence) for sequence in sequences]
        if len(set(lengths)) > 1:
            raise ValueError(f"{type(self).__name__}: the sequences differ in length: {lengths}")
        step = -1 if self.reverse else 1
        calls = list(zip(*sequences, strict=True))[::step]
        kind = list if is_tracing() and sequences and isinstance(sequences[0], list) else tuple
        return kind(self._apply(function, items) for items in calls)[::step]

    def _apply(self, function: Callable[..., Any], items: tuple[Any, ...]) -> Any:
        return function(*items)


class HyperMap(Map):
    """A `Map` that goes down through nested tuples and lists, and calls the function on what is neither."""

    def _map(self, function: Callable[..., Any], sequences: tuple[Any, ...]) -> Any:
        if all(isinstance(sequence, (tuple, list)) for sequence in sequences):
            return super()._map(function, sequences)
        return function(*sequences)

    def _apply(self, function: Callable[..., Any], items: tuple[Any, ...]) -> Any:
        return self._map(function, items)


def hyper_add(first: Any, second: Any) -> Any:
    """The sums of the corresponding items of two nested sequences."""
    return HyperMap(operator.add)(first, second)


Partial = class_of("Partial", partial)
