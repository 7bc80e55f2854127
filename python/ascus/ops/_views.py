"""Functions that ask about a tensor's shape, or show its elements in another without copying them."""

from __future__ import annotations

import builtins
import math
from collections.abc import Sequence
from typing import Any

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import Axes, Ints, as_axes, as_ints, checked_tensor, positive_axis
from ascus.ops._primitive import Primitive, class_of

__all__ = [
    "BroadcastTo", "DType", "ExpandDims", "Flatten", "Rank", "Reshape", "ReverseV2", "Shape", "Size", "Slice",
    "Split", "Squeeze", "StridedSlice", "Transpose", "Unstack", "broadcast_to", "chunk", "dtype",
    "expand_dims", "flatten", "flip", "is_tensor", "moveaxis", "movedim", "narrow", "numel", "permute",
    "rank", "ravel", "reshape", "shape", "size", "slice", "split", "squeeze", "strided_slice", "swapaxes",
    "transpose", "unbind", "unsqueeze", "unstack",
]  # fmt: skip


def shape(input_x: Tensor) -> tuple[int, ...]:
    """The size of each axis."""
    return checked_tensor("shape", input_x).shape


def rank(input_x: Tensor) -> int:
    """The number of axes."""
    return checked_tensor("rank", input_x).ndim


def size(input_x: Tensor) -> int:
    """The number of elements."""
    return checked_tensor("size", input_x).size


def numel(input: Tensor) -> int:
    """The number of elements."""
    return checked_tensor("numel", input).size


def dtype(x: Tensor) -> dtypes.Type:
    """The type of the elements."""
    return checked_tensor("dtype", x).dtype


def is_tensor(obj: object) -> bool:
    """Whether `obj` is a Tensor."""
    return isinstance(obj, Tensor)


def reshape(input: Tensor, shape: Ints) -> Tensor:
    """The same elements in another shape; one size may be -1."""
    return _core.reshape(input, as_ints(shape))


def ravel(input: Tensor) -> Tensor:
    """All elements as a vector, in row-major order."""
    return _core.reshape(input, (numel(input),))


def flatten(input: Tensor, order: str = "C", *, start_dim: int = 1, end_dim: int = -1) -> Tensor:
    """The axes from `start_dim` to `end_dim` merged into one. The order "F" reverses the axes first."""
    _arguments.one_of("flatten", "order", order, "C", "F")
    if checked_tensor("flatten", input).ndim < 2 and {start_dim, end_dim} <= {-1, 0, 1}:
        return ravel(input)
    x = input.T if order == "F" else input
    first, last = positive_axis("flatten", x, start_dim), positive_axis("flatten", x, end_dim)
    if first > last:
        raise ValueError(f"flatten: start_dim {start_dim} comes after end_dim {end_dim} in shape {x.shape}")
    return _core.reshape(x, (*x.shape[:first], math.prod(x.shape[first : last + 1]), *x.shape[last + 1 :]))


def _flatten_rows(x: Tensor) -> Tensor:
    """A matrix with one row for each index of the first axis."""
    return _core.reshape(x, (*(shape(x)[:1] or (1,)), math.prod(x.shape[1:])))


def expand_dims(input_x: Tensor, axis: int) -> Tensor:
    """With a new axis of size one."""
    return _core.expand_dims(input_x, axis)


def unsqueeze(input: Tensor, dim: int) -> Tensor:
    """Another name for `expand_dims`."""
    return _core.expand_dims(input, dim)


def squeeze(input: Tensor, axis: Axes = None) -> Tensor:
    """Without those of the given axes that have size one; by default, without all such axes."""
    axes = [positive_axis("squeeze", input, i) for i in as_axes("squeeze", input, axis)]
    return _core.squeeze(input, [i for i in axes if input.shape[i] == 1])


def transpose(input: Tensor, dims: Ints) -> Tensor:
    """The axes in the given order."""
    return _core.transpose(input, as_ints(dims))


def permute(input: Tensor, axis: Ints) -> Tensor:
    """Another name for `transpose`."""
    return transpose(input, axis)


def swapaxes(input: Tensor, axis0: int, axis1: int) -> Tensor:
    """Two axes exchanged."""
    return _core.swapaxes(input, axis0, axis1)


def moveaxis(x: Tensor, source: Ints, destination: Ints) -> Tensor:
    """Some axes moved to new places, and the others left in their order."""
    sources, places = (
        [positive_axis("moveaxis", x, i) for i in as_ints(axes)] for axes in (source, destination)
    )
    if len(sources) != len(places) or len(set(places)) != len(places):
        raise ValueError(
            f"moveaxis: each of the axes {source} needs a place of its own, but got {destination}"
        )
    order = [axis for axis in range(x.ndim) if axis not in sources]
    for place, axis in sorted(zip(places, sources, strict=True)):
        order.insert(place, axis)
    return _core.transpose(x, order)


def broadcast_to(input: Tensor, shape: Ints) -> Tensor:
    """A view that repeats the elements to fill `shape`, where -1 keeps a size."""
    sizes = as_ints(shape)
    added = len(sizes) - rank(input)
    kept = [
        input.shape[i - added] if length == -1 and 0 <= added <= i else length
        for i, length in enumerate(sizes)
    ]
    return _core.broadcast_to(input, kept)


def narrow(input: Tensor, axis: int, start: int, length: int) -> Tensor:
    """`length` consecutive indices of one axis."""
    axis = positive_axis("narrow", input, axis)
    return _core.narrow(input, axis, start + input.shape[axis] if start < 0 else start, length)


def slice(input_x: Tensor, begin: Ints, size: Ints) -> Tensor:
    """The box of the given sizes that starts at `begin`; a size of -1 reaches the end."""
    starts, sizes = as_ints(begin), as_ints(size)
    if not len(starts) == len(sizes) == rank(input_x):
        raise ValueError(f"slice: begin {starts} and size {sizes} need an entry per axis of {input_x.shape}")
    box = [
        whole - start if n == -1 else n for whole, start, n in zip(input_x.shape, starts, sizes, strict=True)
    ]
    return _core.slice(input_x, starts, box, [1] * len(box))


def strided_slice(
    input_x: Tensor,
    begin: Ints,
    end: Ints,
    strides: Ints,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Tensor:
    """`x[begin:end:strides, ...]`. Bit i of a mask drops item i's bound, or makes it ..., None or an int."""
    starts, stops, steps = as_ints(begin), as_ints(end), as_ints(strides)
    if not len(starts) == len(stops) == len(steps):
        raise ValueError(f"strided_slice: begin {starts}, end {stops} and strides {steps} differ in length")

    def item(i: int) -> Any:
        for mask, meaning in ((ellipsis_mask, ...), (new_axis_mask, None), (shrink_axis_mask, starts[i])):
            if mask >> i & 1:
                return meaning
        return builtins.slice(
            None if begin_mask >> i & 1 else starts[i], None if end_mask >> i & 1 else stops[i], steps[i]
        )

    return checked_tensor("strided_slice", input_x)[tuple(map(item, range(len(starts))))]


def flip(input: Tensor, dims: Ints) -> Tensor:
    """The elements in reverse order along the given axes."""
    return _core.flip(input, as_ints(dims))


def split(tensor: Tensor, split_size_or_sections: int | Sequence[int], axis: int = 0) -> tuple[Tensor, ...]:
    """Consecutive parts of the listed sizes, or all of one size but for a shorter last one."""
    if isinstance(split_size_or_sections, Sequence):
        return _core.split(tensor, split_size_or_sections, axis)
    part = _arguments.integer("split", "split_size_or_sections", split_size_or_sections, at_least=1)
    whole = shape(tensor)[positive_axis("split", tensor, axis)]
    return _core.split(tensor, [min(part, whole - start) for start in range(0, whole, part)] or [0], axis)


def chunk(input: Tensor, chunks: int, axis: int = 0) -> tuple[Tensor, ...]:
    """At most `chunks` consecutive parts, all of one size but for a shorter last one."""
    whole = shape(input)[positive_axis("chunk", input, axis)]
    return split(
        input, -(-whole // _arguments.integer("chunk", "chunks", chunks, at_least=1)) or [0] * chunks, axis
    )


def unstack(input_x: Tensor, axis: int = 0) -> tuple[Tensor, ...]:
    """Every index of an axis, with that axis dropped."""
    return _core.unstack(input_x, axis)


def unbind(input: Tensor, dim: int = 0) -> tuple[Tensor, ...]:
    """Another name for `unstack`."""
    return _core.unstack(input, dim)


movedim = moveaxis

DType = class_of("DType", dtype)
ExpandDims = class_of("ExpandDims", expand_dims)
Flatten = class_of("Flatten", _flatten_rows)
Rank = class_of("Rank", rank)
Reshape = class_of("Reshape", reshape)
Shape = class_of("Shape", shape)
Size = class_of("Size", size)
Slice = class_of("Slice", slice)
Transpose = class_of("Transpose", transpose)


class Squeeze(Primitive):
    """`squeeze` with fixed axes."""

    def __init__(self, axis: Ints = ()) -> None:
        super().__init__("Squeeze", axis=axis)

    def __call__(self, input_x: Tensor) -> Tensor:
        return squeeze(input_x, self.axis)


class BroadcastTo(Primitive):
    """`broadcast_to` with a fixed shape."""

    def __init__(self, shape: Ints) -> None:
        super().__init__("BroadcastTo", shape=shape)

    def __call__(self, input: Tensor) -> Tensor:
        return broadcast_to(input, self.shape)


class StridedSlice(Primitive):
    """`strided_slice` with fixed masks."""

    def __init__(
        self,
        begin_mask: int = 0,
        end_mask: int = 0,
        ellipsis_mask: int = 0,
        new_axis_mask: int = 0,
        shrink_axis_mask: int = 0,
    ) -> None:
        super().__init__(
            "StridedSlice",
            begin_mask=begin_mask,
            end_mask=end_mask,
            ellipsis_mask=ellipsis_mask,
            new_axis_mask=new_axis_mask,
            shrink_axis_mask=shrink_axis_mask,
        )

    def __call__(self, input_x: Tensor, begin: Ints, end: Ints, strides: Ints) -> Tensor:
        masks = self.begin_mask, self.end_mask, self.ellipsis_mask, self.new_axis_mask, self.shrink_axis_mask
        return strided_slice(input_x, begin, end, strides, *masks)


class ReverseV2(Primitive):
    """`flip` with fixed axes."""

    def __init__(self, axis: Ints) -> None:
        super().__init__("ReverseV2", axis=axis)

    def __call__(self, input: Tensor) -> Tensor:
        return flip(input, self.axis)


class Split(Primitive):
    """Cuts an axis into `output_num` equal parts."""

    def __init__(self, axis: int = 0, output_num: int = 1) -> None:
        super().__init__(
            "Split", axis=axis, output_num=_arguments.integer("Split", "output_num", output_num, at_least=1)
        )

    def __call__(self, input_x: Tensor) -> tuple[Tensor, ...]:
        part, rest = divmod(shape(input_x)[positive_axis("Split", input_x, self.axis)], self.output_num)
        if rest:
            raise ValueError(
                f"Split: axis {self.axis} of {input_x.shape} does not divide into {self.output_num} parts"
            )
        return _core.split(input_x, [part] * self.output_num, self.axis)


class Unstack(Primitive):
    """`unstack` along a fixed axis, which must have size `num` if that is given."""

    def __init__(self, axis: int = 0, num: int | None = None) -> None:
        super().__init__("Unstack", axis=axis, num=num)

    def __call__(self, input_x: Tensor) -> tuple[Tensor, ...]:
        parts = _core.unstack(input_x, self.axis)
        if self.num not in (None, len(parts)):
            raise ValueError(f"Unstack: num is {self.num}, but axis {self.axis} has size {len(parts)}")
        return parts
