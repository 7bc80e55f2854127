"""Creation, views, assembly, gathering and scattering."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus._tensor._conversions import placed
from ascus.ops import (
    broadcast_to,
    dstack,
    eye,
    flip,
    full_like,
    hstack,
    ones_like,
    ravel,
    reshape,
    roll,
    swapaxes,
    t,
    take,
    tile,
    tril,
    triu,
    unbind,
    unsqueeze,
    zeros_like,
)
from ascus.ops import gather_elements as gather
from ascus.ops import swapdims as transpose
from ascus.ops._adapt import Ints, Operand, checked_tensor
from ascus.ops._assembly import interleave
from ascus.ops._creation import evenly_spaced, progression
from ascus.ops._guards import of_rank, same_dtype
from ascus.ops._indexed_updates import scatter_elements, scatter_slices
from ascus.ops._slicing import select_index as select
from ascus.ops._views import merge_axes

__all__ = [
    "arange", "broadcast_to", "cat", "chunk", "clone", "concat", "diag", "dstack", "empty", "empty_like",
    "eye", "flatten", "flip", "full", "full_like", "gather", "hstack", "index_add", "index_select", "item",
    "linspace", "meshgrid", "narrow", "ones", "ones_like", "permute", "ravel", "repeat_interleave", "reshape",
    "roll", "scatter", "scatter_add", "select", "split", "squeeze", "stack", "swapaxes", "t", "take", "tile",
    "transpose", "tril", "triu", "unbind", "unsqueeze", "zeros", "zeros_like",
]  # fmt: skip


def zeros(size: Ints, *, dtype: dtypes.Type | None = None) -> Tensor:
    """Zeros, by default Float32."""
    return ops.zeros(size, dtype)


def ones(size: Ints, *, dtype: dtypes.Type | None = None) -> Tensor:
    """Ones, by default Float32."""
    return ops.ones(size, dtype)


def full(size: Sequence[int], fill_value: Operand, *, dtype: dtypes.Type | None = None) -> Tensor:
    """A tensor that holds `fill_value` everywhere, by default in the dtype that `Tensor` would give it."""
    return ops.full(
        _arguments.of_type("full", "size", size, tuple, list),
        fill_value,
        dtype=dtype or Tensor(fill_value).dtype,
    )


def empty(
    *size: Any,
    dtype: dtypes.Type | None = None,
    device: str | None = None,
    pin_memory: bool = False,
    **named: Ints,
) -> Tensor:
    """A tensor whose elements are yet to be written. The sizes come one by one, together, or as `size=`."""
    _arguments.flag("empty", "pin_memory", pin_memory)
    if named and (size or list(named) != ["size"]):
        raise TypeError(f"empty: unexpected keyword arguments {list(named)}")
    # Zeros, so that no result depends on what the memory last held.
    zeros = ops.zeros(named.get("size", size[0] if len(size) == 1 else size), dtype)
    return placed("empty", zeros, device)


def empty_like(
    input: Tensor, *, dtype: dtypes.Type | None = None, device: str | None = None, pin_memory: bool = False
) -> Tensor:
    """`empty` in the shape of `input`, and by default in its dtype."""
    shape = checked_tensor("empty_like", input).shape
    return empty(shape, dtype=dtype or input.dtype, device=device, pin_memory=pin_memory)


def arange(
    start: Operand = 0, end: Operand | None = None, step: Operand = 1, *, dtype: dtypes.Type | None = None
) -> Tensor:
    """start, start + step, ... short of `end`, which the step must lead towards; as Int64 or Float32."""
    return progression("arange", (0, start, step) if end is None else (start, end, step), dtype, True)


def linspace(start: Operand, end: Operand, steps: int, *, dtype: dtypes.Type | None = None) -> Tensor:
    """`steps` evenly spaced values, the first `start` and the last `end`; by default Float32."""
    values = evenly_spaced("linspace", start, end, steps, 0)
    return _core.cast(values, dtypes._checked("linspace", dtype or dtypes.float32))


def clone(input: Tensor) -> Tensor:
    """The same elements in memory of their own."""
    return _core.copy(input)


def item(input: Tensor) -> Any:
    """The only element, as a Python number."""
    if checked_tensor("item", input).size != 1:
        raise RuntimeError(f"item: needs one element, but the shape is {input.shape}")
    return input.item()


def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    """The axes from `start_dim` to `end_dim` merged into one."""
    return merge_axes(input, start_dim, end_dim)


def squeeze(input: Tensor, dim: Ints) -> Tensor:
    """Without those of the given axes that have size one; with `()`, without all such axes."""
    return ops.squeeze(input, dim)


def permute(input: Tensor, dims: Ints) -> Tensor:
    """The axes in the given order."""
    if dims is None:
        raise ValueError("permute: needs an order of the axes, but got None")
    return ops.transpose(input, dims)


def narrow(input: Tensor, dim: int, start: int | Tensor, length: int) -> Tensor:
    """`length` consecutive indices of one axis. A negative `start` counts from the end."""
    return ops.narrow(input, dim, start, length)


def split(tensor: Tensor, split_size_or_sections: int | Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
    """Consecutive parts of the listed sizes, or all of one size but for a shorter last one."""
    return ops.split(tensor, split_size_or_sections, dim)


def chunk(input: Tensor, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
    """At most `chunks` consecutive parts, all of one size but for a shorter last one."""
    return ops.chunk(input, chunks, dim)


def cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """The tensors end to end along an axis."""
    return _core.concatenate(tensors, dim)


concat = cat


def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Tensors of one shape side by side along a new axis."""
    return _core.stack(tensors, dim)


def repeat_interleave(
    input: Tensor, repeats: Ints, dim: int | None = None, *, output_size: int | None = None
) -> Tensor:
    """Each index of an axis (by default, each element) repeated. `output_size` is the sum of the counts."""
    return interleave(input, repeats, dim, output_size)


def meshgrid(*tensors: Any, indexing: str | None = None) -> tuple[Tensor, ...]:
    """Each vector spread over the grid that they span. "xy" swaps the first two axes; the default is "ij"."""
    is_listed = len(tensors) == 1 and isinstance(tensors[0], tuple | list)
    return ops.meshgrid(
        *(tensors[0] if is_listed else tensors), indexing="ij" if indexing is None else indexing
    )


def diag(input: Tensor, diagonal: int = 0) -> Tensor:
    """A square matrix with a vector on one diagonal, or a copy of that diagonal of a matrix."""
    if of_rank("diag", "input", input, 1, 2).ndim == 1:
        return ops.diag_embed(input, diagonal)
    return _core.copy(_core.diagonal(input, diagonal))


def index_select(input: Tensor, dim: int, index: Tensor) -> Tensor:
    """The indices of an axis that a vector lists."""
    return ops.index_select(input, dim, index)


def scatter(input: Tensor, dim: int, index: Tensor, src: Operand) -> Tensor:
    """A copy of `input` with each element of `src` in its own place, except along `dim`: `index` says."""
    return ops.scatter(input, dim, index, src)


def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    """`scatter`, which adds the elements rather than writing them."""
    op = "scatter_add"
    return scatter_elements(op, input, dim, index, checked_tensor(op, src), _core.ScatterMode.Add)


def index_add(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: float = 1) -> Tensor:
    """A copy of `input` with `alpha` times the slices of `source` added to the listed ones along an axis."""
    same_dtype("index_add", input=input, source=source)
    scaled = source if alpha == 1 else source * alpha
    return scatter_slices("index_add", input, dim, index, scaled, _core.ScatterMode.Add)
