"""Functions that cut a tensor into views of its parts, or give a copy with one part replaced."""

from __future__ import annotations

import builtins
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, as_int, as_ints, checked_tensor, positive_axis
from ascus.ops._guards import of_rank_at_least
from ascus.ops._primitive import Primitive, class_of

__all__ = [
    "SelectView", "Slice", "Split", "SplitV", "StridedSlice", "Unpack", "Unstack", "chunk", "dsplit",
    "hsplit", "narrow", "select_scatter", "slice", "slice_scatter", "split", "strided_slice", "tensor_slice",
    "tensor_split", "unbind", "unstack", "vsplit",
]  # fmt: skip

Parts = tuple[Tensor, ...]
# Each is a Python object, so a wild count would fill the memory before it failed.
_MOST_EMPTY_PARTS = 2**20


def narrow(input: Tensor, axis: int, start: int | Tensor, length: int) -> Tensor:
    """`length` consecutive indices of one axis. A negative `start` counts from the end."""
    axis, given, length = positive_axis("narrow", input, axis), as_int(start), as_int(length)
    first = given + input.shape[axis] if given < 0 else given
    if not 0 <= first <= first + length <= input.shape[axis]:
        raise ValueError(f"narrow: {length} indices from {given} do not fit in axis {axis} of {input.shape}")
    return _core.narrow(input, axis, first, length)


def _position(op: str, x: Tensor, axis: int, index: int) -> int:
    if not -x.shape[axis] <= (index := as_int(index)) < x.shape[axis]:
        raise ValueError(f"{op}: index {index} is out of range for axis {axis} of {x.shape}")
    return index + x.shape[axis] if index < 0 else index


def select_index(input: Tensor, dim: int, index: int) -> Tensor:
    """One index of an axis, with that axis dropped."""
    dim = positive_axis("select", input, dim)
    return _core.squeeze(_core.narrow(input, dim, _position("select", input, dim, index), 1), (dim,))


def _select_view(input: Tensor, index: int, dim: int) -> Tensor:
    """One index of an axis, with that axis dropped."""
    return select_index(input, dim, index)


def slice(input_x: Tensor, begin: Ints, size: Ints) -> Tensor:
    """The box of the given sizes that starts at `begin`; a size of -1 reaches the end."""
    starts, sizes, shape = as_ints(begin), as_ints(size), checked_tensor("slice", input_x).shape
    if not len(starts) == len(sizes) == len(shape):
        raise ValueError(f"slice: begin {starts} and size {sizes} need an entry per axis of {shape}")
    box = [whole - start if n == -1 else n for whole, start, n in zip(shape, starts, sizes, strict=True)]
    if not all(0 <= start <= start + n <= whole for whole, start, n in zip(shape, starts, box, strict=True)):
        raise ValueError(f"slice: the box of size {sizes} at {starts} does not lie within {shape}")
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
    masks = begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
    if min(masks) < 0 or ellipsis_mask & (ellipsis_mask - 1):
        raise ValueError(f"strided_slice: no mask may be negative, nor mark two ellipses, but got {masks}")

    def item(i: int) -> Any:
        for mask, meaning in ((ellipsis_mask, ...), (new_axis_mask, None), (shrink_axis_mask, starts[i])):
            if mask >> i & 1:
                return meaning
        return builtins.slice(
            None if begin_mask >> i & 1 else starts[i], None if end_mask >> i & 1 else stops[i], steps[i]
        )

    items = tuple(map(item, range(len(starts))))
    if sum(i is not None and i is not ... for i in items) > checked_tensor("strided_slice", input_x).ndim:
        raise ValueError(f"strided_slice: begin {starts} has more entries than {input_x.shape} has axes")
    return input_x[items]


def slice_scatter(
    input: Tensor, src: Tensor, axis: int = 0, start: int | None = None, end: int | None = None, step: int = 1
) -> Tensor:
    """A copy of `input` with `src` in place of the slice `start:end:step` of one axis."""
    axis = positive_axis("slice_scatter", input, axis)
    span = range(input.shape[axis])[
        start : end : _arguments.integer("slice_scatter", "step", step, at_least=1)
    ]
    starts, sizes, steps = [0] * input.ndim, list(input.shape), [1] * input.ndim
    starts[axis], sizes[axis], steps[axis] = span.start, len(span), step
    if checked_tensor("slice_scatter", src).shape != tuple(sizes):
        raise ValueError(f"slice_scatter: the slice has shape {tuple(sizes)}, but src has {src.shape}")
    return _core.update_slice(input, starts, sizes, steps, src)


def select_scatter(input: Tensor, src: Tensor, axis: int, index: int) -> Tensor:
    """A copy of `input` with `src` in place of one index of an axis."""
    axis = positive_axis("select_scatter", input, axis)
    index, wanted = (
        _position("select_scatter", input, axis, index),
        input.shape[:axis] + input.shape[axis + 1 :],
    )
    if checked_tensor("select_scatter", src).shape != wanted:
        raise ValueError(f"select_scatter: src must have shape {wanted}, but has {src.shape}")
    return slice_scatter(input, _core.expand_dims(src, axis), axis, index, index + 1)


def _length(op: str, x: Tensor, axis: int) -> int:
    return checked_tensor(op, x).shape[positive_axis(op, x, axis)]


def _check_count(op: str, x: Tensor, count: int, whole: int) -> None:
    """Empty parts take no elements, so no lack of memory would end their making."""
    if count > _MOST_EMPTY_PARTS and count - _MOST_EMPTY_PARTS > min(whole, x.size):
        raise ValueError(f"{op}: {count} parts are too many for an axis of size {whole} of {x.shape}")


def split(tensor: Tensor, split_size_or_sections: int | Sequence[int], axis: int = 0) -> Parts:
    """Consecutive parts of the listed sizes, or all of one size but for a shorter last one."""
    if isinstance(split_size_or_sections, tuple | list):
        return _core.split(tensor, split_size_or_sections, axis)
    part = _arguments.integer("split", "split_size_or_sections", split_size_or_sections, at_least=1)  # type: ignore[arg-type]
    whole = _length("split", tensor, axis)
    starts = range(0, whole, part)
    _check_count("split", tensor, len(starts), whole)
    return _core.split(tensor, [min(part, whole - start) for start in starts] or [0], axis)


def chunk(input: Tensor, chunks: int, axis: int = 0) -> Parts:
    """At most `chunks` consecutive parts, all of one size but for a shorter last one."""
    whole, chunks = _length("chunk", input, axis), _arguments.integer("chunk", "chunks", chunks, at_least=1)
    if whole % chunks != 0:
        return split(input, whole // chunks + 1, axis)
    _check_count("chunk", input, chunks, whole)
    return split(input, [whole // chunks] * chunks, axis)


def tensor_split(input: Tensor, indices_or_sections: int | Sequence[int], axis: int = 0) -> Parts:
    """The parts between the listed indices, or so many parts whose sizes differ by at most one."""
    whole, cuts = _length("tensor_split", input, axis), indices_or_sections
    if isinstance(cuts, tuple | list):
        before = (builtins.slice(None),) * (axis % input.ndim)
        return tuple(input[(*before, builtins.slice(*ends))] for ends in pairwise((0, *as_ints(cuts), None)))
    count = _arguments.integer("tensor_split", "indices_or_sections", cuts, at_least=1)  # type: ignore[arg-type]
    _check_count("tensor_split", input, count, whole)
    size, longer = whole // count, int(whole % count)
    return _core.split(input, [size + 1] * longer + [size] * (count - longer), axis)


def vsplit(input: Tensor, indices_or_sections: int | Sequence[int]) -> Parts:
    """`tensor_split` along axis 0."""
    return tensor_split(of_rank_at_least("vsplit", "input", input, 1), indices_or_sections, 0)


def hsplit(input: Tensor, indices_or_sections: int | Sequence[int]) -> Parts:
    """`tensor_split` along axis 1."""
    return tensor_split(of_rank_at_least("hsplit", "input", input, 2), indices_or_sections, 1)


def dsplit(input: Tensor, indices_or_sections: int | Sequence[int]) -> Parts:
    """`tensor_split` along axis 2."""
    return tensor_split(of_rank_at_least("dsplit", "input", input, 3), indices_or_sections, 2)


def unstack(input_x: Tensor, axis: int = 0) -> Parts:
    """Every index of an axis, with that axis dropped."""
    return _core.unstack(input_x, axis)


def unbind(input: Tensor, dim: int = 0) -> Parts:
    """Another name for `unstack`."""
    return _core.unstack(input, dim)


tensor_slice = slice

SelectView = class_of("SelectView", _select_view)
Slice = class_of("Slice", slice)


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


class Split(Primitive):
    """Cuts an axis into `output_num` equal parts."""

    def __init__(self, axis: int = 0, output_num: int = 1) -> None:
        super().__init__(
            "Split",
            axis=_arguments.integer("Split", "axis", axis),
            output_num=_arguments.integer("Split", "output_num", output_num, at_least=1),
        )

    def __call__(self, input_x: Tensor) -> Parts:
        whole = _length("Split", input_x, self.axis)
        if whole % self.output_num:
            raise ValueError(
                f"Split: axis {self.axis} of {input_x.shape} does not divide into {self.output_num} parts"
            )
        return _core.split(input_x, [whole // self.output_num] * self.output_num, self.axis)


class SplitV(Primitive):
    """Cuts an axis into parts of the listed sizes, of which one may be -1 for the rest."""

    def __init__(self, size_splits: Sequence[int], split_dim: int, num_split: int) -> None:
        for size in _arguments.of_type("SplitV", "size_splits", size_splits, tuple, list):
            _arguments.integer("SplitV", "each size", size, at_least=-1)
        _arguments.integer("SplitV", "split_dim", split_dim)
        if _arguments.integer("SplitV", "num_split", num_split, at_least=1) != len(size_splits):
            raise ValueError(f"SplitV: num_split is {num_split}, but the sizes are {size_splits}")
        if size_splits.count(-1) > 1:
            raise ValueError(f"SplitV: only one size may be -1, but got {size_splits}")
        super().__init__("SplitV", size_splits=size_splits, split_dim=split_dim, num_split=num_split)

    def __call__(self, input_x: Tensor) -> Parts:
        rest = _length("SplitV", input_x, self.split_dim) - sum(self.size_splits) - 1
        return _core.split(input_x, [rest if n == -1 else n for n in self.size_splits], self.split_dim)


class Unstack(Primitive):
    """`unstack` along a fixed axis, which must have size `num` if that is given."""

    def __init__(self, axis: int = 0, num: int | None = None) -> None:
        super().__init__("Unstack", axis=_arguments.integer("Unstack", "axis", axis), num=num)

    def __call__(self, input_x: Tensor) -> Parts:
        parts = _core.unstack(input_x, self.axis)
        if self.num not in (None, len(parts)):
            raise ValueError(f"Unstack: num is {self.num}, but axis {self.axis} has size {len(parts)}")
        return parts


Unpack = Unstack
