"""A call's arguments, split into the tensors that a graph takes and a key for everything else."""

from __future__ import annotations

import weakref
from collections.abc import Iterator
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from ascus import _core, _tree
from ascus._compile._numbers import MUTABLE, TracedNumber, as_scalar
from ascus._parameter import Parameter
from ascus._tensor import Tensor

_PLAIN = frozenset({int, bool, str, bytes, type(None), type(Ellipsis), range, type, frozenset})
_DEEPEST_OBJECT = 3


class _Identity:
    """Equal only to a key for the same object, which it refers to weakly if it can."""

    __slots__ = ("_id", "_name", "_target")

    def __init__(self, target: object) -> None:
        self._id, self._name = id(target), type(target).__name__
        self._target: Any
        try:
            self._target = weakref.ref(target)
        except TypeError:
            self._target = lambda: target

    def __hash__(self) -> int:
        return self._id

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and self._target() is other._target() is not None

    def __repr__(self) -> str:
        return f"<{self._name} at {self._id:#x}>"


def _is_variable(value: Any) -> bool:
    return isinstance(value, Tensor) and not isinstance(value, Parameter) and not value.const_arg


def describe(value: Any, variables: list[Tensor]) -> Any:
    """The key of `value`, but for the shapes of its variables, which are added to `variables`."""
    kind = type(value)
    if kind in _PLAIN:
        return kind, value
    if (kind is Tensor and not value.const_arg) or _is_variable(value):
        variables.append(value)
        return (value.dtype, *value._hooks) if value._hooks else value.dtype
    if kind in MUTABLE:
        variables.append(as_scalar(value))
        return kind
    items = _tree.children(value)
    if items is None:
        return describe_constant(value, _DEEPEST_OBJECT)
    return _tree.layout(value), *[describe(item, variables) for item in items]


def describe_constant(value: Any, depth: int) -> Any:
    """A key for its contents, down to `depth` objects. Deeper ones are known by their identity."""
    kind = type(value)
    if kind in _PLAIN:
        return kind, value
    if isinstance(value, float | complex | slice | np.generic):
        # As text, NaN equals itself and the two zeros differ.
        return kind, repr(value)
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, Tensor) and not value._is_state():
        return Tensor, _core.stamp(value)
    if kind is MethodType:
        return _Identity(value.__func__), describe_constant(value.__self__, depth)
    if kind is FunctionType or callable(value) or isinstance(value, Tensor) or depth == 0:
        return _Identity(value)
    if isinstance(value, tuple | list | set | dict):
        items = value.items() if isinstance(value, dict) else value
        return kind, *[describe_constant(item, depth - 1) for item in items]
    # What an object holds is frozen into the graph, so a change to it must find another.
    attributes = getattr(value, "__dict__", {})
    return _Identity(value), *[
        (name, describe_constant(item, depth - 1)) for name, item in attributes.items()
    ]


def with_variables(value: Any, inputs: Iterator[Tensor]) -> Any:
    """A copy of `value` with the variables that `describe` found replaced, in order."""

    def replace(leaf: Any) -> Any:
        if type(leaf) in MUTABLE:
            return TracedNumber(next(inputs))
        if not _is_variable(leaf):
            return leaf
        stand_in = next(inputs)
        if leaf._hooks:
            stand_in._hooks = leaf._hooks
        return stand_in

    return _tree.map_leaves(replace, value)
