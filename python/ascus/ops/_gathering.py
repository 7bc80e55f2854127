"""Functions that pick elements by index. An index out of range is an IndexError."""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import gt

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._adapt import as_int, as_ints, checked_tensor, positive_axis
from ascus.ops._guards import integers, of_rank, same_dtype, verified
from ascus.ops._primitive import Primitive, class_of
from ascus.ops._selection import coordinates
from ascus.ops._views import moveaxis, ravel

__all__ = [
    "Gather", "GatherD", "GatherNd", "GatherV2", "InvertPermutation", "ReverseSequence", "SparseGatherV2",
    "UnravelIndex", "gather", "gather_d", "gather_elements", "gather_nd", "index_select", "reverse_sequence",
    "take",
]  # fmt: skip


def gather(input_params: Tensor, input_indices: Tensor, axis: int | Tensor, batch_dims: int = 0) -> Tensor:
    """The listed indices of an axis. The first `batch_dims` axes of both tensors are matched up."""
    if batch_dims < 0:
        batch_dims += checked_tensor("gather", input_indices).ndim
    return _core.gather(input_params, input_indices, as_int(axis), batch_dims)


def index_select(input: Tensor, axis: int, index: Tensor) -> Tensor:
    """The indices of an axis that a vector lists."""
    return _core.gather(input, of_rank("index_select", "index", index, 1), axis)


def take(input: Tensor, index: Tensor) -> Tensor:
    """The elements at the given row-major positions, in the shape of `index`."""
    return _core.gather(ravel(input), index, 0)


def reach_of(op: str, x: Tensor, index: Tensor, axis: int) -> tuple[int, ...]:
    """The shape of the corner of `x` that `index` can address, element by element, along `axis`."""
    shape = checked_tensor(op, index).shape
    whole = x.shape
    reach = (*shape[:axis], whole[axis], *shape[axis + 1 :])
    if len(shape) != len(whole) or any(map(gt, reach, whole)):
        raise ValueError(f"{op}: an index of shape {shape} must lie within {whole}, but for axis {axis}")
    return reach


def corner(x: Tensor, shape: Sequence[int]) -> Tensor:
    """The box of this shape at the start of every axis."""
    return x if shape == x.shape else _core.slice(x, (0,) * x.ndim, shape, (1,) * x.ndim)


def gather_elements(input: Tensor, dim: int | Tensor, index: Tensor) -> Tensor:
    """For each element of `index`, the one of `input` in the same place, except along `dim`."""
    op = "gather_elements"
    if checked_tensor(op, input).ndim == checked_tensor(op, index).ndim == 0:
        return _core.gather(ravel(input), index, as_int(dim))
    axis = positive_axis(op, input, as_int(dim))
    return _core.take_along_axis(corner(input, reach_of(op, input, index, axis)), index, axis)


def gather_d(x: Tensor, dim: int | Tensor, index: Tensor) -> Tensor:
    """Another name for `gather_elements`."""
    return gather_elements(x, dim, index)


def row_positions(op: str, x: Tensor, coordinates: Tensor) -> tuple[tuple[int, ...], Tensor]:
    """The shape of `x` with the axes that the coordinates span merged, and their positions along that."""
    listed, shape = checked_tensor(op, coordinates).shape, checked_tensor(op, x).shape
    if not listed or listed[-1] > len(shape):
        raise ValueError(f"{op}: indices of shape {listed} do not hold coordinates into {shape}")
    spanned, rest = shape[: listed[-1]], shape[listed[-1] :]
    return (math.prod(spanned), *rest), _core.flat_positions(coordinates, spanned, True)


def as_rows(op: str, x: Tensor, coordinates: Tensor) -> tuple[Tensor, Tensor]:
    """`x` in the shape of `row_positions`, and those positions."""
    shape, positions = row_positions(op, x, coordinates)
    return _core.reshape(x, shape), positions


def gather_nd(input_x: Tensor, indices: Tensor) -> Tensor:
    """The parts of `input_x` at the coordinates along the last axis of `indices`."""
    return _core.gather(*as_rows("gather_nd", input_x, indices), 0)


def reverse_sequence(x: Tensor, seq_lengths: Tensor, seq_dim: int, batch_dim: int = 0) -> Tensor:
    """For each index i of `batch_dim`, the first `seq_lengths[i]` indices of `seq_dim` in reverse order."""
    op = "reverse_sequence"
    axes = positive_axis(op, x, batch_dim), positive_axis(op, x, seq_dim)
    batch, steps = (x.shape[axis] for axis in axes)
    lengths = _core.expand_dims(integers(op, "seq_lengths", seq_lengths, 1), 1)
    if axes[0] == axes[1] or lengths.size != batch:
        raise ValueError(f"{op}: needs two axes and {batch} lengths, but got axes {axes} and {lengths.size}")
    fits = (lengths >= 0) & (lengths <= steps)
    lengths = verified(
        lengths, fits, f"{op}: a length is negative, or longer than the sequences", RuntimeError
    )
    time = _core.iota(steps)
    sources = _core.where(time < lengths, lengths - 1 - time, time)
    return moveaxis(_core.gather(moveaxis(x, axes, (0, 1)), sources, 1, 1), (0, 1), axes)


def coordinates_of(positions: Tensor, shape: Sequence[int], axis: int) -> Tensor:
    """The coordinates of row-major positions, along a new `axis`."""
    return _core.stack(coordinates(positions, tuple(shape)), axis)


def _unravel_index(indices: Tensor, dims: Tensor) -> Tensor:
    """The coordinates of row-major positions in the shape `dims`, with a row for each axis."""
    op = "UnravelIndex"
    same_dtype(op, indices=indices, dims=dims)
    positions, shape = integers(op, "indices", indices, 0, 1), as_ints(integers(op, "dims", dims, 1))
    if min(shape, default=0) < 1:
        raise ValueError(f"{op}: dims must be positive sizes, but got {shape}")
    inside = (positions >= 0) & (positions < math.prod(shape))
    positions = verified(positions, inside, f"{op}: an index is negative, or beyond the last element")
    return _core.cast(coordinates_of(positions, shape, 0), indices.dtype)


def _invert_permutation(input_x: Sequence[int]) -> tuple[int, ...]:
    """The place of each of 0, 1, ... in a tuple or a list of them."""
    op = "InvertPermutation"
    order = [
        _arguments.integer(op, "each item", i)
        for i in _arguments.of_type(op, "input_x", input_x, tuple, list)
    ]
    if sorted(order) != list(range(len(order))):
        raise ValueError(f"{op}: expected each of 0 to {len(order) - 1} once, but got {input_x}")
    return tuple(sorted(range(len(order)), key=order.__getitem__))


GatherD = class_of("GatherD", gather_d)
GatherNd = class_of("GatherNd", gather_nd)
InvertPermutation = class_of("InvertPermutation", _invert_permutation)
SparseGatherV2 = class_of("SparseGatherV2", gather)
UnravelIndex = class_of("UnravelIndex", _unravel_index)


class Gather(Primitive):
    """`gather` with a fixed number of batch axes."""

    def __init__(self, batch_dims: int = 0) -> None:
        super().__init__("Gather", batch_dims=_arguments.integer("Gather", "batch_dims", batch_dims))

    def __call__(self, input_params: Tensor, input_indices: Tensor, axis: int | Tensor) -> Tensor:
        return gather(input_params, input_indices, axis, self.batch_dims)


GatherV2 = Gather


class ReverseSequence(Primitive):
    """`reverse_sequence` along fixed axes."""

    def __init__(self, seq_dim: int, batch_dim: int = 0) -> None:
        super().__init__(
            "ReverseSequence",
            seq_dim=_arguments.integer("ReverseSequence", "seq_dim", seq_dim, at_least=0),
            batch_dim=_arguments.integer("ReverseSequence", "batch_dim", batch_dim, at_least=0),
        )

    def __call__(self, x: Tensor, seq_lengths: Tensor) -> Tensor:
        return reverse_sequence(x, seq_lengths, self.seq_dim, self.batch_dim)
