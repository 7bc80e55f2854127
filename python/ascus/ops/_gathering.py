"""Functions that pick elements by index, or put them in place. An index out of range is an IndexError."""

from __future__ import annotations

import math

from ascus import _core
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, as_ints, checked_tensor, positive_axis
from ascus.ops._primitive import Primitive, class_of

__all__ = [
    "Gather", "GatherD", "GatherNd", "GatherV2", "ScatterAdd", "ScatterNd", "ScatterNdUpdate",
    "TensorScatterAdd", "TensorScatterUpdate", "UnsortedSegmentSum", "gather", "gather_elements", "gather_nd",
    "index_select", "scatter_add", "scatter_nd", "scatter_nd_update", "scatter_update", "tensor_scatter_add",
    "tensor_scatter_update", "unsorted_segment_sum",
]  # fmt: skip

_ADD, _REPLACE = _core.ScatterMode.Add, _core.ScatterMode.Replace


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


def _as_rows(op: str, x: Tensor, coordinates: Tensor) -> tuple[Tensor, Tensor]:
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
    return _core.gather(*_as_rows("gather_nd", input_x, indices), 0)


def _scattered(op: str, x: Tensor, indices: Tensor, updates: Tensor, mode: _core.ScatterMode) -> Tensor:
    """`x` with whole indices of its first axis updated."""
    wanted = checked_tensor(op, indices).shape + checked_tensor(op, x).shape[1:]
    if checked_tensor(op, updates).shape != wanted:
        raise ValueError(f"{op}: the updates must have shape {wanted}, but have {updates.shape}")
    return _core.scatter(x, indices, _core.cast(updates, x.dtype), mode, 0)


def _scattered_nd(op: str, x: Tensor, indices: Tensor, updates: Tensor, mode: _core.ScatterMode) -> Tensor:
    return _core.reshape(_scattered(op, *_as_rows(op, x, indices), updates, mode), x.shape)


def tensor_scatter_add(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """A copy of `input_x` with `updates` added at the coordinates in `indices`."""
    return _scattered_nd("tensor_scatter_add", input_x, indices, updates, _ADD)


def tensor_scatter_update(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """A copy of `input_x` with `updates` at the coordinates in `indices`."""
    return _scattered_nd("tensor_scatter_update", input_x, indices, updates, _REPLACE)


def scatter_nd(indices: Tensor, updates: Tensor, shape: Ints) -> Tensor:
    """Zeros, with `updates` added at the coordinates in `indices`."""
    zeros = _core.constant(as_ints(shape), checked_tensor("scatter_nd", updates).dtype, 0)
    return _scattered_nd("scatter_nd", zeros, indices, updates, _ADD)


def unsorted_segment_sum(input_x: Tensor, segment_ids: Tensor, num_segments: int | Tensor) -> Tensor:
    """The sum of the parts of `input_x` that have each id. Parts with a negative id are left out."""
    op, count = "unsorted_segment_sum", int(num_segments)
    part = checked_tensor(op, input_x).shape[checked_tensor(op, segment_ids).ndim :]
    # Row 0 collects what is left out.
    rows = _core.maximum(segment_ids.long() + 1, 0)
    return _scattered(op, _core.constant((count + 1, *part), input_x.dtype, 0), rows, input_x, _ADD)[1:]


def scatter_add(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """Adds `updates` to the listed indices of the first axis, in place."""
    return input_x.copy_(_scattered("scatter_add", input_x, indices, updates, _ADD)).value()


def scatter_update(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """Writes `updates` to the listed indices of the first axis, in place."""
    return input_x.copy_(_scattered("scatter_update", input_x, indices, updates, _REPLACE)).value()


def scatter_nd_update(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """Writes `updates` at the coordinates in `indices`, in place."""
    return input_x.copy_(_scattered_nd("scatter_nd_update", input_x, indices, updates, _REPLACE)).value()


GatherD = class_of("GatherD", gather_elements)
GatherNd = class_of("GatherNd", gather_nd)
ScatterNd = class_of("ScatterNd", scatter_nd)
TensorScatterAdd = class_of("TensorScatterAdd", tensor_scatter_add)
TensorScatterUpdate = class_of("TensorScatterUpdate", tensor_scatter_update)
UnsortedSegmentSum = class_of("UnsortedSegmentSum", unsorted_segment_sum)


class Gather(Primitive):
    """`gather` with a fixed number of batch axes."""

    def __init__(self, batch_dims: int = 0) -> None:
        super().__init__("Gather", batch_dims=batch_dims)

    def __call__(self, input_params: Tensor, input_indices: Tensor, axis: int | Tensor) -> Tensor:
        return gather(input_params, input_indices, axis, self.batch_dims)


GatherV2 = Gather


class ScatterAdd(Primitive):
    """`scatter_add`. Updates never race, so `use_locking` changes nothing."""

    __call__ = staticmethod(scatter_add)

    def __init__(self, use_locking: bool = False) -> None:
        super().__init__("ScatterAdd", use_locking=use_locking)


class ScatterNdUpdate(Primitive):
    """`scatter_nd_update`. Updates never race, so `use_locking` changes nothing."""

    __call__ = staticmethod(scatter_nd_update)

    def __init__(self, use_locking: bool = True) -> None:
        super().__init__("ScatterNdUpdate", use_locking=use_locking)
