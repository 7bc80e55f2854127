"""Writes to tensors, and the functions that control order and gradients."""

from __future__ import annotations

from typing import Any, TypeVar

from ascus import _core, _tree
from ascus._tensor import Tensor
from ascus.ops._adapt import Operand, as_tensor, checked_tensor
from ascus.ops._primitive import class_of

__all__ = [
    "Assign", "AssignAdd", "AssignSub", "Depend", "Identity", "StopGradient", "assign", "assign_add",
    "assign_sub", "deepcopy", "depend", "identity", "stop_gradient",
]  # fmt: skip

_T = TypeVar("_T")


def _fitted(op: str, variable: Tensor, value: Operand) -> Tensor:
    """`value` in the dtype and shape of `variable`. Only a lone element may differ in shape."""
    checked_tensor(op, variable)
    if not isinstance(value, Tensor):
        return as_tensor(value, variable.dtype)
    if value.shape != variable.shape:
        if value.size != 1 or variable.size != 1:
            raise ValueError(
                f"{op}: the variable has shape {variable.shape}, but the value has {value.shape}"
            )
        value = _core.reshape(value, variable.shape)
    return value if value.dtype is variable.dtype else _core.cast(value, variable.dtype)


def assign(variable: Tensor, value: Operand) -> Tensor:
    """Writes `value` into `variable`, and returns its elements."""
    value = _fitted("assign", variable, value)
    return variable.copy_(value).value()


def assign_add(variable: Tensor, value: Operand) -> Tensor:
    """Adds `value` to `variable` in place, and returns its elements."""
    _core.add_into(variable, _fitted("assign_add", variable, value))
    return variable.value()


def assign_sub(variable: Tensor, value: Operand) -> Tensor:
    """Subtracts `value` from `variable` in place, and returns its elements."""
    _core.subtract_into(variable, _fitted("assign_sub", variable, value))
    return variable.value()


def depend(value: _T, expr: object) -> _T:
    """`value`. Effects always happen in program order, so those of `expr` already have."""
    return value


def stop_gradient(value: Any) -> Any:
    """The same tensor, or nested tuples, lists, dicts and dataclasses of them, with no gradient."""
    if isinstance(value, Tensor):
        return _core.stop_gradient(value)
    if (items := _tree.children(value)) is not None:
        return _tree.with_children(value, map(stop_gradient, items))
    # Other subclasses, such as ParameterTuple, may not take what comes out.
    plain: Any = next((kind for kind in (tuple, list, dict) if isinstance(value, kind)), None)
    return value if plain is None else stop_gradient(plain(value))


def deepcopy(input_x: Tensor) -> Tensor:
    """The same elements in memory of their own."""
    return _core.copy(input_x)


def identity(x: Any) -> Any:
    """A copy of a tensor; anything else as it is."""
    return _core.copy(x) if isinstance(x, Tensor) else x


Assign = class_of("Assign", assign)
AssignAdd = class_of("AssignAdd", assign_add)
AssignSub = class_of("AssignSub", assign_sub)
Depend = class_of("Depend", depend)
Identity = class_of("Identity", identity)
StopGradient = class_of("StopGradient", stop_gradient)
