"""The parameters of distributions and bijectors: how they are converted, checked and shown."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ascus import _arguments
from ascus._parameter import Parameter
from ascus._tensor import Tensor
from ascus.ops._guards import verified

#: What a parameter may be given as.
Value = float | list[Any] | np.ndarray[Any, Any] | Tensor


def checked_value(owner: str, name: str, value: Value) -> Value:
    """`value`, if it is a number or an array of them."""
    return _arguments.of_type(owner, name, value, int, float, np.number, list, np.ndarray, Tensor)


def required(owner: str, value: Tensor, condition: Tensor, demand: str) -> Tensor:
    """`value`, if `condition` holds everywhere. A Parameter stays itself, so that it can be trained."""
    result = verified(value, condition.all(), f"{owner}: {demand}")
    return value if isinstance(value, Parameter) else result


def common_shape(owner: str, values: Iterable[Tensor]) -> tuple[int, ...]:
    """The shape to which all `values` broadcast."""
    shapes = [value.shape for value in values]
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        raise ValueError(f"{owner}: parameters of shapes {shapes} do not broadcast") from None


def summary(owner: str, values: Mapping[str, Tensor | None]) -> str:
    """For `repr`: the values where all are scalars, and otherwise their shape."""
    shape = common_shape(owner, (value for value in values.values() if value is not None))
    if shape:
        return f"batch_shape = {shape}"
    return ", ".join(f"{name} = {value!s}" for name, value in values.items())


def stored(name: str) -> property:
    """A property that reads a parameter."""
    return property(lambda self: self._stored(name), doc=f"`{name}` as a Tensor, or None if it was left out.")
