"""The methods that read or replace elements by their positions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import ascus
from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor._spellings import InPlace, Spelling

if TYPE_CHECKING:
    from ascus._tensor import Tensor

_INDEX_TYPES = (dtypes.int32, dtypes.int64, dtypes.bool_, dtypes.uint8)
_SCATTER_MODES = {
    None: _core.ScatterMode.Replace,
    "add": _core.ScatterMode.Add,
    "multiply": _core.ScatterMode.Multiply,
}


def _starts_with_axis(args: tuple[Any, ...], keywords: dict[str, Any]) -> bool:
    """Whether a call has PyTorch's form, which begins with `dim` and not with a tensor."""
    return not isinstance(args[0], _core.TensorBase) if args else "dim" in keywords


class Indexed:
    __slots__ = ()

    def gather(self: Tensor, *args: Any, **keywords: Any) -> Tensor:
        """`(dim, index)` as `ops.gather_elements`, or `(input_indices, axis, batch_dims)` as `ops.gather`."""
        if _starts_with_axis(args, keywords):
            return ascus.ops.gather_elements(self, *args, **keywords)
        return ascus.ops.gather(self, *args, **keywords)

    def select(self: Tensor, *args: Any, **keywords: Any) -> Tensor:
        """`(dim, index)` views one slice, and `(condition, y)` is `where`."""
        if _starts_with_axis(args, keywords):
            return ascus.mint.select(self, *args, **keywords)
        return self.where(*args, **keywords)

    def scatter_add(self: Tensor, *args: Any, **keywords: Any) -> Tensor:
        """`(dim, index, src)` as `mint.scatter_add`, or `(indices, updates)` as `ops.tensor_scatter_add`."""
        if _starts_with_axis(args, keywords):
            return ascus.mint.scatter_add(self, *args, **keywords)
        return ascus.ops.tensor_scatter_add(self, *args, **keywords)

    def index_add(self: Tensor, *args: Any, **keywords: Any) -> Tensor:
        """`(dim, index, source)` as `mint.index_add`, or `(indices, y, axis)` as `ops.index_add`."""
        if _starts_with_axis(args, keywords):
            return ascus.mint.index_add(self, *args, **keywords)
        return ascus.ops.index_add(self, *args, **keywords)

    def take(self: Tensor, *args: Any, **keywords: Any) -> Tensor:
        """`(indices, axis=None, mode="clip")` as `numpy.take`, or `index=` as `mint.take`.

        A lone tensor fits both forms: its negative positions count from the end, and the large are clipped.
        """
        if len(args) == 1 and not keywords and isinstance(args[0], ascus.Tensor):
            positions = args[0].long() if args[0].dtype in dtypes.int_type else args[0]
            args = (_core.where(positions < 0, positions + self.size, positions),)
        take: Any = ascus.mint.take if "index" in keywords else ascus.numpy.take
        taken: Tensor = take(self, *args, **keywords)
        return taken

    def scatter_(
        self: Tensor,
        dim: int,
        index: Tensor,
        src: Tensor | float | None = None,
        *,
        value: float | None = None,
        reduce: str | None = None,
    ) -> Tensor:
        """`scatter` in place, of a tensor or a `value`. `reduce` may be "add" or "multiply"."""
        source = value if src is None else src
        if source is None or (src is not None and value is not None):
            raise TypeError("Tensor.scatter_: give either src or value")
        mode = _SCATTER_MODES[_arguments.one_of("Tensor.scatter_", "reduce", reduce, *_SCATTER_MODES)]
        scatter = ascus.ops._indexed_updates.scatter_elements
        return self.copy_(scatter("Tensor.scatter_", self, dim, index, source, mode))

    def index_put(
        self: Tensor, indices: Sequence[Tensor], values: Tensor, accumulate: bool = False
    ) -> Tensor:
        """A copy with `values` assigned at the subscript `indices`, or with `accumulate` added there."""
        op = "Tensor.index_put"
        _arguments.of_type(op, "indices", indices, tuple, list)
        if _arguments.of_type(op, "values", values, ascus.Tensor).dtype is not self.dtype:
            raise TypeError(f"{op}: the values must be {self.dtype}, but are {values.dtype}")
        if len(indices) > self.ndim:
            raise ValueError(f"{op}: {len(indices)} indices are too many for a tensor of shape {self.shape}")
        for index in indices:
            if _arguments.of_type(op, "each index", index, ascus.Tensor).dtype not in _INDEX_TYPES:
                raise TypeError(f"{op}: an index must be Int32, Int64, Bool or UInt8, but is {index.dtype}")
        key = tuple(index.bool() if index.dtype is dtypes.uint8 else index for index in indices)
        # A subscript would raise IndexError for this.
        np.broadcast_shapes(*(index.shape for index in key if index.dtype is not dtypes.bool_))
        if not _arguments.flag(op, "accumulate", accumulate):
            result = _core.copy(self)
            result[key] = values
            return result
        positions = _core.reshape(_core.iota(self.size), self.shape)[key]
        updates = _core.broadcast_to(values, positions.shape)
        return _core.reshape(
            _core.scatter(self.ravel(), positions, updates, _core.ScatterMode.Add, 0), self.shape
        )

    def index_put_(
        self: Tensor, indices: Sequence[Tensor], values: Tensor, accumulate: bool = False
    ) -> Tensor:
        """`index_put`, in place."""
        return self.copy_(self.index_put(indices, values, accumulate))

    def index_add_(self: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: float = 1) -> Tensor:
        """Adds `alpha` times the slices of `source` to those at `index` along `dim`."""
        return self.copy_(ascus.mint.index_add(self, dim, index, source, alpha=alpha))

    def scatter_add_(self: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
        """`scatter_add`, in place."""
        return self.copy_(ascus.mint.scatter_add(self, dim, index, src))

    def index_copy_(self: Tensor, dim: int, index: Tensor, tensor: Tensor) -> Tensor:
        """Overwrites the slices at `index` along `dim` with those of `tensor`."""
        self[(slice(None),) * ascus.ops._adapt.positive_axis("Tensor.index_copy_", self, dim) + (index,)] = (
            tensor
        )
        return self

    def masked_scatter(self: Tensor, mask: Tensor, source: Tensor) -> Tensor:
        """A copy in which the places where `mask` is true take the elements of `source`, in order."""
        return ascus.ops._indexed_updates._masked_scatter(self, mask, source)

    def fill_diagonal(self: Tensor, fill_value: float, wrap: bool = False) -> Tensor:
        """A copy with the main diagonal filled. With `wrap`, it starts again below in a tall matrix."""
        return ascus.ops.FillDiagonal(fill_value, wrap)(self)

    def itemset(self: Tensor, *args: Any) -> Tensor:
        """A copy with one element changed: `(value)`, `(flat_position, value)` or `(subscript, value)`."""
        if not 1 <= len(args) <= 2:
            raise ValueError(
                f"Tensor.itemset: expected a position and a value, but got {len(args)} arguments"
            )
        if len(args) == 1 and self.size != 1:
            raise IndexError(f"Tensor.itemset: a tensor of shape {self.shape} needs a position")
        position = _arguments.of_type("Tensor.itemset", "the position", (0, *args)[-2], int, tuple)
        if isinstance(position, tuple) and len(position) != self.ndim:
            raise ValueError(f"Tensor.itemset: {position} is no position in a tensor of shape {self.shape}")
        result = _core.copy(self if isinstance(position, tuple) else self.ravel())
        result[position] = args[-1]
        return _core.reshape(result, self.shape)

    choose = Spelling("numpy.choose")
    diagonal_scatter = Spelling()
    fill_diagonal_ = InPlace()
    gather_elements = Spelling()
    gather_nd = Spelling()
    index_fill = Spelling()
    index_fill_ = InPlace()
    index_select = Spelling(dim="axis")
    inplace_update = Spelling()
    masked_scatter_ = InPlace()
    masked_select = Spelling()
    put_ = Spelling()
    scatter = Spelling("mint.scatter", axis="dim", value="src")
    scatter_div = Spelling("tensor_scatter_div")
    scatter_max = Spelling("tensor_scatter_max")
    scatter_min = Spelling("tensor_scatter_min")
    scatter_mul = Spelling("tensor_scatter_mul")
    scatter_sub = Spelling("tensor_scatter_sub")
    select_scatter = Spelling()
    slice_scatter = Spelling()
    unsorted_segment_max = Spelling()
    unsorted_segment_min = Spelling()
    unsorted_segment_prod = Spelling()
