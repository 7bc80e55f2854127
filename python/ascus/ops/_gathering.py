"""Functions that pick elements by index. An index out of range is an IndexError."""

from __future__ import annotations

import math

from ascus import _core
from ascus._tensor import Tensor
from ascus.ops._adapt import checked_tensor, positive_axis
from ascus.ops._primitive import Primitive, class_of

__all__ = [
    "Gather",
    "GatherD",
    "GatherNd",
    "GatherV2",
    "gather",
    "gather_elements",
    "gather_nd",
    "index_select",
]


def gather(input_params: Tensor, input_indices: Tensor, axis: int | Tensor, batch_dims: int = 0) -> Tensor:
    """The listed indices of an axis. The first `batch_dims` axes of both tensors are matched up."""
    if batch_dims < 0:
        batch_dims += checked_tensor("gather", input_indices).ndim
    return _core.gather(input_params, input_indices, int(axis), batch_dims)


def index_select(input: Tensor, axis: int, index: Tensor) -> Tensor:
    """The indices of an axis that a vector lists."""
    if checked_tensor("index_select", index).ndim != 1:
        raise ValueError(f"index_select: index must be a vector, but its shape is {index.shape}")
    return _core.gather(input, index, axis)


def gather_elements(input: Tensor, dim: int, index: Tensor) -> Tensor:
    """For each element of `index`, the one of `input` in the same place, except along `dim`."""
    dim = positive_axis("gather_elements", input, dim)
    if checked_tensor("gather_elements", index).ndim == input.ndim:
        input = input[tuple(slice(None if axis == dim else size) for axis, size in enumerate(index.shape))]
    return _core.take_along_axis(input, index, dim)


def as_rows(op: str, x: Tensor, coordinates: Tensor) -> tuple[Tensor, Tensor]:
    """`x` with the axes that the coordinates span merged into one, and their positions along it."""
    if (
        checked_tensor(op, coordinates).ndim == 0
        or not 0 < coordinates.shape[-1] <= checked_tensor(op, x).ndim
    ):
        raise ValueError(f"{op}: indices of shape {coordinates.shape} do not hold coordinates into {x.shape}")
    spanned, rest = x.shape[: coordinates.shape[-1]], x.shape[coordinates.shape[-1] :]
    # Gathering from 0, 1, ... checks the bounds of each axis.
    checked = [_core.gather(_core.iota(size), coordinates[..., axis], 0) for axis, size in enumerate(spanned)]
    positions = checked[0]
    for size, along_axis in zip(spanned[1:], checked[1:], strict=True):
        positions = positions * size + along_axis
    return _core.reshape(x, (math.prod(spanned), *rest)), positions


def gather_nd(input_x: Tensor, indices: Tensor) -> Tensor:
    """The parts of `input_x` at the coordinates along the last axis of `indices`."""
    return _core.gather(*as_rows("gather_nd", input_x, indices), 0)


GatherD = class_of("GatherD", gather_elements)
GatherNd = class_of("GatherNd", gather_nd)


class Gather(Primitive):
    """`gather` with a fixed number of batch axes."""

    def __init__(self, batch_dims: int = 0) -> None:
        super().__init__("Gather", batch_dims=batch_dims)

    def __call__(self, input_params: Tensor, input_indices: Tensor, axis: int | Tensor) -> Tensor:
        return gather(input_params, input_indices, axis, self.batch_dims)


GatherV2 = Gather
