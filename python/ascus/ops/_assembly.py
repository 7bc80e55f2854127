"""Functions that build a tensor from others by joining, repeating or reordering them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import accumulate, chain

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import Axes, Ints, as_int, as_ints, checked_tensor, positive_axis
from ascus.ops._guards import integers, of_rank, tensor_list, verified
from ascus.ops._primitive import Primitive, class_of
from ascus.ops._queries import sizes_as_tensor
from ascus.ops._runs import bounds_of, owners_of, spread
from ascus.ops._views import atleast_1d, atleast_2d, atleast_3d, ravel

__all__ = [
    "Concat", "IdentityN", "Meshgrid", "Pack", "ParallelConcat", "Roll", "Stack", "Tile", "block_diag",
    "cartesian_prod", "cat", "column_stack", "combinations", "concat", "dstack", "hstack", "meshgrid",
    "repeat_elements", "repeat_interleave", "roll", "row_stack", "stack", "tile", "vstack",
]  # fmt: skip


def cat(tensors: Sequence[Tensor], axis: int = 0) -> Tensor:
    """The tensors end to end along an axis."""
    return _core.concatenate(tensors, axis)


def stack(tensors: Sequence[Tensor] | Tensor, axis: int = 0) -> Tensor:
    """Tensors of one shape side by side along a new axis. A lone tensor counts as a list of one."""
    return _core.stack([tensors] if isinstance(tensors, Tensor) else tensors, axis)


def hstack(tensors: Sequence[Tensor]) -> Tensor:
    """The tensors joined along axis 1, or vectors and scalars end to end."""
    parts = atleast_1d(tensor_list("hstack", "tensors", tensors))
    return cat(parts, min(parts[0].ndim - 1, 1))


def vstack(inputs: Sequence[Tensor]) -> Tensor:
    """The tensors joined along axis 0, with vectors as rows."""
    return cat(atleast_2d(tensor_list("vstack", "inputs", inputs)), 0)


def row_stack(tensors: Sequence[Tensor]) -> Tensor:
    """Another name for `vstack`."""
    return vstack(tensors)


def dstack(tensors: Sequence[Tensor]) -> Tensor:
    """The tensors joined along axis 2, which `atleast_3d` gives to those that lack it."""
    return cat(atleast_3d(tensor_list("dstack", "tensors", tensors)), 2)


def column_stack(tensors: Sequence[Tensor]) -> Tensor:
    """The tensors joined along axis 1, with vectors as columns."""
    parts = tensor_list("column_stack", "tensors", tensors)
    return cat([x if x.ndim > 1 else _core.reshape(x, (x.size, 1)) for x in parts], 1)


def _parallel_concat(values: Sequence[Tensor]) -> Tensor:
    """Joins tensors of one dtype and shape along their first axis, which has size one."""
    first = tensor_list("ParallelConcat", "values", values)[0]
    if any(x.dtype is not first.dtype for x in values):
        raise TypeError(f"ParallelConcat: the dtypes differ: {[x.dtype for x in values]}")
    if first.shape[:1] != (1,) or any(x.shape != first.shape for x in values):
        raise ValueError(
            f"ParallelConcat: needs one shape that starts with 1, but got {[x.shape for x in values]}"
        )
    return cat(values)


def _identity_n(x: Sequence[Tensor]) -> tuple[Tensor, ...]:
    """A copy of each tensor."""
    return tuple(map(_core.copy, tensor_list("IdentityN", "x", x)))


def block_diag(*inputs: Tensor) -> Tensor:
    """The matrices corner to corner along a diagonal, among zeros. A vector counts as a row."""
    blocks = [atleast_2d(of_rank("block_diag", "each input", x, 0, 1, 2)) for x in inputs]
    starts = list(
        accumulate((block.shape[1] for block in tensor_list("block_diag", "inputs", blocks)), initial=0)
    )
    return cat([_core.pad(x, (0, starts[i]), (0, starts[-1] - starts[i + 1])) for i, x in enumerate(blocks)])


def _repeated(x: Tensor, spaced: Sequence[int], repeated: Sequence[int], merged: Sequence[int]) -> Tensor:
    """A copy of `x`, broadcast along the axes of size one that `spaced` gives it."""
    return _core.reshape(_core.copy(_core.broadcast_to(_core.reshape(x, spaced), repeated)), merged)


def tile(input: Tensor, dims: Ints) -> Tensor:
    """The whole tensor repeated so many times along each axis, counting axes from the last."""
    counts, sizes = as_ints(dims), checked_tensor("tile", input).shape
    if min(counts, default=0) < 0:
        raise ValueError(f"tile: the counts cannot be negative, but got {counts}")
    counts, sizes = (1,) * (len(sizes) - len(counts)) + counts, (1,) * (len(counts) - len(sizes)) + sizes
    pairs = list(zip(counts, sizes, strict=True))
    spaced = [length for size in sizes for length in (1, size)]
    return _repeated(input, spaced, list(chain(*pairs)), [count * size for count, size in pairs])


def repeat_elements(x: Tensor, rep: int, axis: int = 0) -> Tensor:
    """Each index of an axis `rep` times in a row."""
    axis = positive_axis("repeat_elements", x, axis)
    if _arguments.of_type("repeat_elements", "rep", rep, int) < 0:
        raise ValueError(f"repeat_elements: the count cannot be negative, but got {rep}")
    before, size, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
    return _repeated(
        x, (*before, size, 1, *after), (*before, size, rep, *after), (*before, size * rep, *after)
    )


def interleave(input: Tensor, repeats: Ints, axis: int | None, total: int | None) -> Tensor:
    """`repeat_interleave`. Given the `total` of the counts, a graph's shapes need not wait for them."""
    op = "repeat_interleave"
    x = ravel(input) if axis is None else input
    total = None if total is None else as_int(total)
    axis = positive_axis(op, x, axis or 0)
    counts = integers(op, "repeats", repeats, 0, 1) if isinstance(repeats, Tensor) else as_ints(repeats)
    wrong_total = f"{op}: output_size is {total}, which is not the sum of the repeats"
    if (given := counts.size if isinstance(counts, Tensor) else len(counts)) == 1:
        count = as_int(counts if isinstance(counts, Tensor) else counts[0])
        if total is not None and total != count * x.shape[axis]:
            raise ValueError(wrong_total)
        return repeat_elements(x, count, axis)
    if given != x.shape[axis]:
        raise ValueError(f"{op}: expected 1 or {x.shape[axis]} counts, but got {given}")
    if not isinstance(counts, Tensor):
        total, counts = sum(counts) if total is None else total, sizes_as_tensor(counts)
    bounds = bounds_of(verified(counts, counts >= 0, f"{op}: the counts cannot be negative"))
    if total is None:
        total = as_int(bounds[-1])
    else:
        bounds = verified(bounds, bounds[-1] == total, wrong_total)
    return _core.gather(x, owners_of(bounds, total), axis)


def repeat_interleave(input: Tensor, repeats: Ints, axis: int | None = None) -> Tensor:
    """Each index of an axis (by default, each element) repeated; `repeats` is one count, or one for each."""
    return interleave(input, repeats, axis, None)


def roll(input: Tensor, shifts: Ints, dims: Axes = None) -> Tensor:
    """The elements moved along some axes (by default, in row-major order), wrapping round at the end."""
    if dims is None or not as_ints(dims):
        return _core.reshape(roll(ravel(input), shifts, 0), input.shape)
    if len(as_ints(shifts)) != len(as_ints(dims)):
        raise ValueError(f"roll: expected a shift for each axis, but got {shifts} for {dims}")
    for shift, axis in zip(as_ints(shifts), as_ints(dims), strict=True):
        size = checked_tensor("roll", input).shape[positive_axis("roll", input, axis)]
        wrapped = shift % size if size else 0
        input = cat(_core.split(input, [size - wrapped, wrapped], axis)[::-1], axis)
    return input


def _checked_indexing(op: str, indexing: str) -> str:
    return _arguments.one_of(op, "indexing", _arguments.of_type(op, "indexing", indexing, str), "xy", "ij")


def meshgrid(*inputs: Tensor, indexing: str = "xy") -> tuple[Tensor, ...]:
    """Each vector spread over the grid that they span. "xy" swaps the first two axes, and "ij" does not."""
    for vector in tensor_list("meshgrid", "inputs", inputs):
        of_rank("meshgrid", "each input", vector, 0, 1)
    axes = list(range(len(inputs)))
    if _checked_indexing("meshgrid", indexing) == "xy":
        axes[:2] = axes[1::-1]
    grid = [inputs[i].size for i in axes]
    spaced = ([size if i == axis else 1 for i, size in enumerate(grid)] for axis in axes)
    return tuple(_repeated(vector, shape, grid, grid) for vector, shape in zip(inputs, spaced, strict=True))


def cartesian_prod(*inputs: Tensor) -> Tensor:
    """A row for each way to take one element of every vector, in the order of `itertools.product`."""
    return stack([ravel(grid) for grid in meshgrid(*inputs, indexing="ij")], 1)


def combinations(input: Tensor, r: int = 2, with_replacement: bool = False) -> Tensor:
    """A row for each choice of `r` elements of a vector, in the order that `itertools` gives them."""
    size = int(of_rank("combinations", "input", input, 1).size)
    r = _arguments.integer("combinations", "r", r, at_least=0)
    repeats = _arguments.flag("combinations", "with_replacement", with_replacement)
    # Choice i is at least choice i - 1, and below `room`. Adding i to it makes the choices distinct.
    room = size if repeats else size - r + 1
    if r == 0 or room < 1:
        return _core.full((0, r) if r else (0,), input.dtype, 0)
    # Made first, so that an impossible size fails before any work is done.
    chosen = _core.full((r, math.comb(room + r - 1, r)), dtypes.int64, 0)
    levels = [(_core.iota(room), _core.iota(room))]
    for length in range(2, r + 1):
        last = levels[-1][1]
        prefixes, steps = spread(room - last, math.comb(room + length - 1, length))
        levels.append((prefixes, _core.gather(last, prefixes, 0) + steps))
    nodes = _core.iota(chosen.shape[1])
    for i, (prefixes, last) in reversed(list(enumerate(levels))):
        chosen[i] = _core.gather(last, nodes, 0) + (0 if repeats else i)
        nodes = _core.gather(prefixes, nodes, 0)
    return _core.gather(input, _core.swapaxes(chosen, 0, 1), 0)


concat = cat

IdentityN = class_of("IdentityN", _identity_n)
ParallelConcat = class_of("ParallelConcat", _parallel_concat)
Tile = class_of("Tile", tile)


class Concat(Primitive):
    """`cat` along a fixed axis."""

    def __init__(self, axis: int = 0) -> None:
        super().__init__("Concat", axis=_arguments.integer("Concat", "axis", axis))

    def __call__(self, tensors: Sequence[Tensor]) -> Tensor:
        return _core.concatenate(tensors, self.axis)


class Stack(Primitive):
    """`stack` along a fixed axis."""

    def __init__(self, axis: int = 0) -> None:
        super().__init__("Stack", axis=_arguments.integer("Stack", "axis", axis))

    def __call__(self, input_x: Sequence[Tensor]) -> Tensor:
        return stack(input_x, self.axis)


Pack = Stack


class Roll(Primitive):
    """`roll` by fixed shifts."""

    def __init__(self, shifts: Ints, dims: Axes = None) -> None:
        super().__init__("Roll", shifts=shifts, dims=dims)

    def __call__(self, input: Tensor) -> Tensor:
        return roll(input, self.shifts, self.dims)


class Meshgrid(Primitive):
    """`meshgrid` of a tuple or a list of vectors."""

    def __init__(self, indexing: str = "xy") -> None:
        super().__init__("Meshgrid", indexing=_checked_indexing("Meshgrid", indexing))

    def __call__(self, inputs: Sequence[Tensor]) -> tuple[Tensor, ...]:
        return meshgrid(*tensor_list("Meshgrid", "inputs", inputs), indexing=self.indexing)
