"""Functions that build a tensor from others by joining, repeating, padding or masking them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._adapt import Axes, Ints, as_ints, checked_tensor, positive_axis
from ascus.ops._primitive import Primitive, class_of

__all__ = [
    "Concat", "Pad", "Stack", "Tile", "cat", "concat", "meshgrid", "pad", "repeat_elements",
    "repeat_interleave", "roll", "stack", "tile", "tril", "triu",
]  # fmt: skip


def cat(tensors: Sequence[Tensor], axis: int = 0) -> Tensor:
    """The tensors end to end along an axis."""
    return _core.concatenate(tensors, axis)


def stack(tensors: Sequence[Tensor], axis: int = 0) -> Tensor:
    """Tensors of one shape side by side along a new axis."""
    return _core.stack(tensors, axis)


def _repeated(x: Tensor, spaced: Sequence[int], repeated: Sequence[int], merged: Sequence[int]) -> Tensor:
    """A copy of `x`, broadcast along the axes of size one that `spaced` gives it."""
    return _core.reshape(_core.copy(_core.broadcast_to(_core.reshape(x, spaced), repeated)), merged)


def tile(input: Tensor, dims: Ints) -> Tensor:
    """The whole tensor repeated so many times along each axis, counting axes from the last."""
    counts, sizes = as_ints(dims), checked_tensor("tile", input).shape
    if min(counts, default=0) < 0:
        raise ValueError(f"tile: the counts cannot be negative, but got {counts}")
    pairs = list(
        zip(
            (1,) * (len(sizes) - len(counts)) + counts, (1,) * (len(counts) - len(sizes)) + sizes, strict=True
        )
    )
    spaced = [length for _, size in pairs for length in (1, size)]
    return _repeated(input, spaced, list(chain(*pairs)), [count * size for count, size in pairs])


def repeat_elements(x: Tensor, rep: int, axis: int = 0) -> Tensor:
    """Each index of an axis `rep` times in a row."""
    rep, axis = (
        _arguments.integer("repeat_elements", "rep", rep, at_least=0),
        positive_axis("repeat_elements", x, axis),
    )
    before, size, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
    return _repeated(
        x, (*before, size, 1, *after), (*before, size, rep, *after), (*before, size * rep, *after)
    )


def repeat_interleave(input: Tensor, repeats: Ints, axis: int | None = None) -> Tensor:
    """Each index of an axis (by default, each element) repeated; `repeats` is one count, or one for each."""
    x = checked_tensor("repeat_interleave", input).ravel() if axis is None else input
    axis, counts = positive_axis("repeat_interleave", x, axis or 0), as_ints(repeats)
    if len(counts) == 1:
        return repeat_elements(x, counts[0], axis)
    if len(counts) != x.shape[axis] or min(counts, default=0) < 0:
        raise ValueError(
            f"repeat_interleave: expected 1 or {x.shape[axis]} counts, none negative, but got {counts}"
        )
    return x[(slice(None),) * axis + ([i for i, count in enumerate(counts) for _ in range(count)],)]


def roll(input: Tensor, shifts: Ints, dims: Axes = None) -> Tensor:
    """The elements moved along some axes (by default, in row-major order), wrapping round at the end."""
    if dims is None:
        return _core.reshape(roll(checked_tensor("roll", input).ravel(), shifts, 0), input.shape)
    if len(as_ints(shifts)) != len(as_ints(dims)):
        raise ValueError(f"roll: expected a shift for each axis, but got {shifts} for {dims}")
    for shift, axis in zip(as_ints(shifts), as_ints(dims), strict=True):
        size = input.shape[positive_axis("roll", input, axis)]
        wrapped = shift % size if size else 0
        input = cat(_core.split(input, [size - wrapped, wrapped], axis)[::-1], axis)
    return input


def _pad_from_itself(x: Tensor, axis: int, before: int, after: int, mode: str) -> Tensor:
    size = x.shape[axis]
    if before == after == 0:
        return x
    if size == 0 or (mode != "replicate" and max(before, after) > size - (mode == "reflect")):
        raise ValueError(f"pad: an axis of size {size} is too short to {mode} by {before} and {after}")
    positions = _core.iota(before + size + after) - before
    if mode == "reflect":
        positions = size - 1 - abs(size - 1 - abs(positions))
    elif mode == "replicate":
        positions = _core.minimum(_core.maximum(positions, 0), size - 1)
    return _core.gather(x, positions % size, axis)


def pad(input_x: Tensor, padding: Ints, mode: str = "constant", value: float | None = None) -> Tensor:
    """A border round the last axes. `padding` has two widths for each, last axis first; negatives crop.

    The mode is "constant" (`value`, or zero), "reflect", "replicate" or "circular".
    """
    _arguments.one_of("pad", "mode", mode, "constant", "reflect", "replicate", "circular")
    x, widths = checked_tensor("pad", input_x), as_ints(padding)
    if len(widths) % 2 or len(widths) > 2 * x.ndim:
        raise ValueError(f"pad: expected two widths for each of the last axes of {x.shape}, but got {widths}")
    if mode != "constant" and value:
        raise ValueError(f"pad: the mode {mode!r} takes no value, but got {value}")
    widths += (0,) * (2 * x.ndim - len(widths))
    before, after = list(widths[-2::-2]), list(widths[::-2])
    for axis in range(x.ndim):
        start, end = max(-before[axis], 0), max(-after[axis], 0)
        if start or end:
            x = _core.narrow(x, axis, start, x.shape[axis] - start - end)
            before[axis] += start
            after[axis] += end
    if mode == "constant":
        return _core.pad(x, before, after, value or 0)
    for axis in range(x.ndim):
        x = _pad_from_itself(x, axis, before[axis], after[axis], mode)
    return x if any(before + after) else _core.copy(x)


def _diagonal_numbers(op: str, x: Tensor) -> Tensor:
    if checked_tensor(op, x).ndim < 2:
        raise ValueError(f"{op}: expected at least two axes, but the shape is {x.shape}")
    return _core.iota(x.shape[-1]) - _core.expand_dims(_core.iota(x.shape[-2]), 1)


def tril(input: Tensor, diagonal: int = 0) -> Tensor:
    """Each matrix with zeros above a diagonal: 0 is the main one, and 1 the next above it."""
    return _core.where(_diagonal_numbers("tril", input) <= diagonal, input, False)


def triu(input: Tensor, diagonal: int = 0) -> Tensor:
    """Each matrix with zeros below a diagonal: 0 is the main one, and 1 the next above it."""
    return _core.where(_diagonal_numbers("triu", input) >= diagonal, input, False)


def meshgrid(*inputs: Tensor, indexing: str = "xy") -> tuple[Tensor, ...]:
    """Each vector spread over the grid that they span. "xy" swaps the first two axes, and "ij" does not."""
    _arguments.one_of("meshgrid", "indexing", indexing, "xy", "ij")
    if any(checked_tensor("meshgrid", vector).ndim > 1 for vector in inputs):
        raise ValueError(f"meshgrid: expected vectors, but got shapes {[vector.shape for vector in inputs]}")
    axes = list(range(len(inputs)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    grid = [inputs[i].size for i in axes]
    spaced = ([size if i == axis else 1 for i, size in enumerate(grid)] for axis in axes)
    return tuple(_repeated(vector, shape, grid, grid) for vector, shape in zip(inputs, spaced, strict=True))


concat = cat

Tile = class_of("Tile", tile)


class Concat(Primitive):
    """`cat` along a fixed axis."""

    def __init__(self, axis: int = 0) -> None:
        super().__init__("Concat", axis=axis)

    def __call__(self, tensors: Sequence[Tensor]) -> Tensor:
        return _core.concatenate(tensors, self.axis)


class Stack(Primitive):
    """`stack` along a fixed axis."""

    def __init__(self, axis: int = 0) -> None:
        super().__init__("Stack", axis=axis)

    def __call__(self, input_x: Sequence[Tensor]) -> Tensor:
        return _core.stack(input_x, self.axis)


class Pad(Primitive):
    """Pads with zeros. `paddings` has a (before, after) pair for every axis, the first axis first."""

    def __init__(self, paddings: Sequence[tuple[int, int]]) -> None:
        if any(len(pair) != 2 for pair in paddings):
            raise ValueError(f"Pad: expected a (before, after) pair for each axis, but got {paddings}")
        super().__init__("Pad", paddings=paddings)

    def __call__(self, input_x: Tensor) -> Tensor:
        return _core.pad(input_x, [pair[0] for pair in self.paddings], [pair[1] for pair in self.paddings])
