"""Calling a Python function along axes."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from ascus import _core
from ascus._tensor import Tensor
from ascus.numpy._adapt import ArrayLike, as_array, distinct_axes
from ascus.ops._adapt import Ints, positive_axis

__all__ = ["apply_along_axis", "apply_over_axes"]


def apply_along_axis(
    func1d: Callable[..., ArrayLike], axis: int, arr: ArrayLike, *args: Any, **kwargs: Any
) -> Tensor:
    """`func1d` called on each line along an axis. The axes of its results take that axis's place."""
    x = as_array(arr)
    axis = positive_axis("apply_along_axis", x, axis)
    others = x.shape[:axis] + x.shape[axis + 1 :]
    if 0 in others:
        raise ValueError(f"apply_along_axis: the shape {x.shape} has no lines along axis {axis}")
    lines = _core.unstack(_core.reshape(_core.moveaxis(x, axis, -1), (math.prod(others), x.shape[axis])), 0)
    results = as_array([func1d(line, *args, **kwargs) for line in lines])
    results = _core.reshape(results, others + results.shape[1:])
    order = range(results.ndim)
    return _core.transpose(results, [*order[:axis], *order[len(others) :], *order[axis : len(others)]])


def apply_over_axes(func: Callable[[Tensor, int], ArrayLike], a: ArrayLike, axes: Ints) -> Tensor:
    """`func(a, axis)` for one axis after another. An axis that it drops is put back with size one."""
    x = as_array(a)
    for axis in distinct_axes("apply_over_axes", x.ndim, axes):
        result = as_array(func(x, axis))
        if result.ndim not in (x.ndim, x.ndim - 1):
            raise ValueError(f"apply_over_axes: func may drop one axis of {x.shape}, but gave {result.shape}")
        x = result if result.ndim == x.ndim else _core.expand_dims(result, axis)
    return x
