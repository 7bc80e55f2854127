"""Moving blocks of pixels between the spatial axes, the channels and the batch."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TypeAlias

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, as_ints, checked_tensor
from ascus.ops._guards import index_dtype, of_rank
from ascus.ops._images import checked_format
from ascus.ops._primitive import Primitive, class_of

__all__ = [
    "BatchToSpace", "BatchToSpaceND", "BatchToSpaceNDV2", "ChannelShuffle", "DataFormatDimMap",
    "DataFormatVecPermute", "DepthToSpace", "SpaceToBatch", "SpaceToBatchND", "SpaceToDepth",
    "batch_to_space_nd", "channel_shuffle", "pixel_shuffle", "pixel_unshuffle", "space_to_batch_nd",
]  # fmt: skip

Margins: TypeAlias = Sequence[Sequence[int]] | Tensor


def _regrouped(x: Tensor, parts: Sequence[int], order: Sequence[int], shape: Sequence[int]) -> Tensor:
    """The last axes of `x` split into `parts`, which are put in `order` and joined into `shape`."""
    lead = x.shape[: x.ndim - len(shape)]
    permutation = (*range(len(lead)), *(len(lead) + axis for axis in order))
    # The copy is the one that reordering needs anyway, and leaves no case in which the result is a view.
    moved = _core.copy(_core.transpose(_core.reshape(x, (*lead, *parts)), permutation))
    return _core.reshape(moved, (*lead, *shape))


def _divided(op: str, x: Tensor, axis: int, factor: int) -> int:
    if checked_tensor(op, x).ndim < 3:
        raise ValueError(f"{op}: needs channels, a height and a width, but the shape is {x.shape}")
    if x.shape[axis] % factor:
        raise ValueError(f"{op}: axis {axis} of the shape {x.shape} is not divisible by {factor}")
    return x.shape[axis] // factor


def _to_space(op: str, x: Tensor, side: int, channels_vary_fastest: bool) -> Tensor:
    depth, (height, width) = _divided(op, x, -3, side * side), x.shape[-2:]
    shape = depth, height * side, width * side
    if channels_vary_fastest:
        return _regrouped(x, (side, side, depth, height, width), (2, 3, 0, 4, 1), shape)
    return _regrouped(x, (depth, side, side, height, width), (0, 3, 1, 4, 2), shape)


def _to_depth(op: str, x: Tensor, side: int, channels_vary_fastest: bool) -> Tensor:
    height, width, depth = _divided(op, x, -2, side), _divided(op, x, -1, side), x.shape[-3]
    order = (2, 4, 0, 1, 3) if channels_vary_fastest else (0, 2, 4, 1, 3)
    return _regrouped(x, (depth, height, side, width, side), order, (depth * side * side, height, width))


def pixel_shuffle(input: Tensor, upscale_factor: int) -> Tensor:
    """Spreads each run of `upscale_factor` squared channels over a square of pixels."""
    side = _arguments.integer("pixel_shuffle", "upscale_factor", upscale_factor, at_least=1)
    return _to_space("pixel_shuffle", input, side, channels_vary_fastest=False)


def pixel_unshuffle(input: Tensor, downscale_factor: int) -> Tensor:
    """Undoes `pixel_shuffle`."""
    side = _arguments.integer("pixel_unshuffle", "downscale_factor", downscale_factor, at_least=1)
    return _to_depth("pixel_unshuffle", input, side, channels_vary_fastest=False)


class _Depth(Primitive):
    def __init__(self, block_size: int) -> None:
        name = type(self).__name__
        super().__init__(name, block_size=_arguments.integer(name, "block_size", block_size, at_least=2))


class DepthToSpace(_Depth):
    """Spreads channels over squares of pixels. Unlike in `pixel_shuffle`, each pixel gets a run of them."""

    def __call__(self, x: Tensor) -> Tensor:
        return _to_space(
            self.name, of_rank(self.name, "x", x, 4), self.block_size, channels_vary_fastest=True
        )


class SpaceToDepth(_Depth):
    """Undoes `DepthToSpace`."""

    def __call__(self, x: Tensor) -> Tensor:
        return _to_depth(
            self.name, of_rank(self.name, "x", x, 4), self.block_size, channels_vary_fastest=True
        )


def channel_shuffle(x: Tensor, groups: int) -> Tensor:
    """Interleaves equal groups of the channels (axis 1): the first of each, then the second of each."""
    op = "channel_shuffle"
    members = _divided(op, x, 1, _arguments.integer(op, "groups", groups, at_least=1))
    return _regrouped(x, (groups, members, *x.shape[2:]), (1, 0, *range(2, x.ndim)), x.shape[1:])


class ChannelShuffle(Primitive):
    """`channel_shuffle` with a fixed number of groups."""

    def __init__(self, group: int) -> None:
        super().__init__(
            "ChannelShuffle", group=_arguments.integer("ChannelShuffle", "group", group, at_least=1)
        )

    def __call__(self, x: Tensor) -> Tensor:
        return channel_shuffle(x, self.group)


def _blocks(op: str, block: Ints, margins: Margins) -> tuple[Sequence[int], Sequence[int], Sequence[int]]:
    """For each spatial axis: the block's side, and the margins before and after."""
    pairs = [as_ints(pair) for pair in _arguments.of_type(op, "the margins", margins, tuple, list, Tensor)]
    sides = as_ints(block) * (len(pairs) if isinstance(block, int) else 1)
    if not pairs or len(sides) != len(pairs) or min(sides) < 1:
        raise ValueError(f"{op}: the block {block} must have a positive side for each pair in {margins}")
    if any(len(pair) != 2 or min(pair) < 0 for pair in pairs):
        raise ValueError(f"{op}: each axis needs two margins, neither negative, but got {margins}")
    return sides, [pair[0] for pair in pairs], [pair[1] for pair in pairs]


def _leading(op: str, x: Tensor, rank: int) -> int:
    if checked_tensor(op, x).ndim <= rank:
        raise ValueError(f"{op}: needs a batch and {rank} spatial axes, but the shape is {x.shape}")
    return x.ndim - rank


def space_to_batch_nd(input_x: Tensor, block_size: Ints, paddings: Margins) -> Tensor:
    """Pads the last axes with zeros, and makes a batch of images out of each place within their blocks."""
    op = "space_to_batch_nd"
    sides, before, after = _blocks(op, block_size, paddings)
    lead = _leading(op, input_x, len(sides))
    x = _core.pad(input_x, (*[0] * lead, *before), (*[0] * lead, *after))
    if any(size % side for size, side in zip(x.shape[lead:], sides, strict=True)):
        raise ValueError(f"{op}: the padded shape {x.shape} is not made of whole blocks of {sides}")
    counts = [size // side for size, side in zip(x.shape[lead:], sides, strict=True)]
    parts = (*x.shape[:lead], *(size for pair in zip(counts, sides, strict=True) for size in pair))
    order = (*range(lead + 1, len(parts), 2), *range(lead), *range(lead, len(parts), 2))
    return _regrouped(x, parts, order, (x.shape[0] * math.prod(sides), *x.shape[1:lead], *counts))


def batch_to_space_nd(input_x: Tensor, block_shape: Ints, crops: Margins) -> Tensor:
    """Undoes `space_to_batch_nd`, with `crops` for its paddings."""
    op = "batch_to_space_nd"
    sides, before, after = _blocks(op, block_shape, crops)
    rank, lead = len(sides), _leading(op, input_x, len(sides))
    if input_x.shape[0] % math.prod(sides):
        raise ValueError(f"{op}: the batch of {input_x.shape} is not made of whole blocks of {sides}")
    outer, counts = (input_x.shape[0] // math.prod(sides), *input_x.shape[1:lead]), input_x.shape[lead:]
    spatial = [count * side for count, side in zip(counts, sides, strict=True)]
    kept = [size - a - b for size, a, b in zip(spatial, before, after, strict=True)]
    if min(kept) < 1:
        raise ValueError(f"{op}: the crops {crops} leave nothing of the sizes {tuple(spatial)}")
    order = (*range(rank, rank + lead), *(axis for i in range(rank) for axis in (rank + lead + i, i)))
    whole = _regrouped(input_x, (*sides, *outer, *counts), order, (*outer, *spatial))
    return _core.slice(whole, (*[0] * lead, *before), (*outer, *kept), [1] * whole.ndim)


BatchToSpaceNDV2 = class_of("BatchToSpaceNDV2", batch_to_space_nd)


class SpaceToBatchND(Primitive):
    """`space_to_batch_nd` with fixed settings."""

    def __init__(self, block_shape: Ints, paddings: Margins) -> None:
        name = type(self).__name__
        super().__init__(name, block_shape=_blocks(name, block_shape, paddings)[0], paddings=paddings)

    def __call__(self, input_x: Tensor) -> Tensor:
        return space_to_batch_nd(input_x, self.block_shape, self.paddings)


class BatchToSpaceND(Primitive):
    """`batch_to_space_nd` with fixed settings."""

    def __init__(self, block_shape: Ints, crops: Margins) -> None:
        name = type(self).__name__
        super().__init__(name, block_shape=_blocks(name, block_shape, crops)[0], crops=crops)

    def __call__(self, input_x: Tensor) -> Tensor:
        return batch_to_space_nd(input_x, self.block_shape, self.crops)


class SpaceToBatch(SpaceToBatchND):
    """`SpaceToBatchND` for square blocks of images."""

    def __init__(self, block_size: int, paddings: Margins) -> None:
        super().__init__(
            [_arguments.integer("SpaceToBatch", "block_size", block_size, at_least=2)] * 2, paddings
        )
        self.add_prim_attr("block_size", block_size)


class BatchToSpace(BatchToSpaceND):
    """`BatchToSpaceND` for square blocks of images."""

    def __init__(self, block_size: int, crops: Margins) -> None:
        super().__init__(
            [_arguments.integer("BatchToSpace", "block_size", block_size, at_least=2)] * 2, crops
        )
        self.add_prim_attr("block_size", block_size)


class _Formats(Primitive):
    def __init__(self, src_format: str = "NHWC", dst_format: str = "NCHW") -> None:
        name = type(self).__name__
        source, target = (checked_format(name, layout, "NHWC", "NCHW") for layout in (src_format, dst_format))
        super().__init__(name, src_format=source, dst_format=target)

    def _sources(self) -> Tensor:
        return Tensor([self.src_format.index(axis) for axis in self.dst_format])

    def _integers(self, x: Tensor) -> Tensor:
        index_dtype(self.name, "the input", checked_tensor(self.name, x).dtype)
        return x


class DataFormatDimMap(_Formats):
    """For each number of an axis in `dst_format`, the axis of `src_format` that it comes from."""

    def __call__(self, input_x: Tensor) -> Tensor:
        axes = self._integers(input_x) % 4
        return _core.gather(_core.cast(self._sources(), axes.dtype), axes, 0)


class DataFormatVecPermute(_Formats):
    """One value or a pair for each axis in `src_format`, reordered for `dst_format`."""

    def __call__(self, input_x: Tensor) -> Tensor:
        if self._integers(input_x).shape not in ((4,), (4, 2)):
            raise ValueError(f"{self.name}: the shape must be (4,) or (4, 2), but is {input_x.shape}")
        return _core.gather(input_x, self._sources(), 0)
