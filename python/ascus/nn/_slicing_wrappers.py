"""Cells that run another on slices of their input."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ascus import _arguments, _core, ops
from ascus._tensor import Tensor
from ascus.nn._cell import Cell


class TimeDistributed(Cell):
    """Applies `layer` to each slice along `time_axis`; with `reshape_with_axis`, to all, merged with it."""

    def __init__(
        self, layer: Callable[..., Any], time_axis: int, reshape_with_axis: int | None = None
    ) -> None:
        super().__init__()
        self.layer = _arguments.of_type(self.cls_name, "layer", layer, Cell, ops.Primitive)
        self.time_axis = _arguments.integer(self.cls_name, "time_axis", time_axis)
        if reshape_with_axis is not None:
            _arguments.integer(self.cls_name, "reshape_with_axis", reshape_with_axis)
        self.reshape_with_axis = reshape_with_axis

    def construct(self, inputs: Tensor) -> Tensor:
        rank = _arguments.of_type(self.cls_name, "the input", inputs, Tensor).ndim
        axes = [axis for axis in (self.time_axis, self.reshape_with_axis) if axis is not None]
        if rank < 3 or len({axis % rank for axis in axes if -rank <= axis < rank}) < len(axes):
            raise ValueError(
                f"{self.cls_name}: the input needs 3 or more dimensions, with {axes} as distinct axes, "
                f"but has the shape {inputs.shape}"
            )
        time = self.time_axis % rank
        if self.reshape_with_axis is None:
            return _core.stack([self.layer(step) for step in _core.unstack(inputs, time)], time)
        other = self.reshape_with_axis % rank
        other -= other > time
        beside: Tensor = ops.movedim(inputs, time, other + 1)
        output = self.layer(beside.flatten(start_dim=other, end_dim=other + 1))
        shape = (*output.shape[:other], *beside.shape[other : other + 2], *output.shape[other + 1 :])
        result: Tensor = ops.movedim(_core.reshape(output, shape), other + 1, time)
        return result
