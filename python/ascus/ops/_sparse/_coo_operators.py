"""Operators that take a sparse tensor as three operands: a row of indices for each value, values, a shape."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from ascus import _arguments, _core
from ascus._core import ScatterMode
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, as_ints
from ascus.ops._gathering import coordinates_of
from ascus.ops._guards import integers, of_rank, same_dtype, tensor_list, verified
from ascus.ops._primitive import Primitive, class_of
from ascus.ops._queries import sizes_as_tensor
from ascus.ops._runs import tally
from ascus.ops._sparse._entries import (
    Entries,
    Groups,
    ascending,
    concatenated,
    inverse_of,
    joined,
    softmax_by_id,
    sum_above,
)
from ascus.ops._sparse._functions import oriented

__all__ = [
    "Coalesce", "SparseAdd", "SparseAddmm", "SparseConcat", "SparseDenseCwiseAdd", "SparseDenseCwiseDiv",
    "SparseDenseCwiseMul", "SparseFillEmptyRows", "SparseReorder", "SparseReshape", "SparseSlice",
    "SparseSoftmax", "SparseSparseMaximum", "SparseSparseMinimum", "SparseTensorDenseAdd",
    "SparseTensorDenseMatmul", "SparseToDense", "SparseToDenseV2", "Sspaddmm", "coalesce",
]  # fmt: skip

Tensors = tuple[Tensor, ...]


def _matrix(op: str, indices: Tensor, values: Tensor, shape: Ints) -> Entries:
    x = Entries.checked(op, indices, values, shape)
    if len(x.shape) != 2:
        raise ValueError(f"{op}: the sparse tensor must have two axes, but its shape is {x.shape}")
    return x


def _by_value(op: str, indices: Tensor) -> Tensor:
    """Indices that come with a row for each axis."""
    return _core.swapaxes(of_rank(op, "the indices", indices, 2), 0, 1)


def strictly_ordered(op: str, x: Entries) -> Entries:
    """`x`, if its entries are in row-major order, with one in each place."""
    positions = x.positions()
    message = f"{op}: the indices must be in row-major order, with no repeats"
    return Entries(verified(x.coordinates, positions[:-1] < positions[1:], message), x.values, x.shape)


def coalesce(x_indices: Tensor, x_values: Tensor, x_shape: Tensor) -> Tensors:
    """In row-major order, with the values in one place added up. The indices have a row for each axis."""
    op = "coalesce"
    indices, values, shape = (
        Entries.checked(op, _by_value(op, x_indices), x_values, x_shape).coalesced().operands()
    )
    return _by_value(op, indices), values, shape


def _to_dense(indices: Tensor, values: Tensor, sparse_shape: Ints) -> Tensor:
    """Zeros, with the values at their indices. Of several in one place, the last stands."""
    x = Entries.checked("SparseToDense", indices, values, sparse_shape)
    return x.written_into(_core.constant(x.shape, values.dtype, 0), ScatterMode.Replace)


def _reorder(indices: Tensor, values: Tensor, shape: Tensor) -> Tensors:
    """The indices and the values in row-major order."""
    return Entries.checked("SparseReorder", indices, values, shape).ordered()[:2]


def _reshape(indices: Tensor, shape: Tensor, new_shape: Tensor) -> Tensors:
    """The indices of the same elements in another shape, where one size may be -1, and that shape."""
    op = "SparseReshape"
    unused = _core.constant(of_rank(op, "indices", indices, 2).shape[:1], indices.dtype, 0)
    x, wanted = Entries.checked(op, indices, unused, shape), as_ints(integers(op, "new_shape", new_shape, 1))
    known = math.prod(size for size in wanted if size != -1)
    sizes = [math.prod(x.shape) // known if size == -1 and known > 0 else size for size in wanted]
    if wanted.count(-1) > 1 or min(sizes, default=-1) < 0 or math.prod(sizes) != math.prod(x.shape):
        raise RuntimeError(f"{op}: cannot give a tensor of shape {x.shape} the shape {wanted}")
    return coordinates_of(x.positions(), sizes, 1), sizes_as_tensor(sizes)


def _slice(indices: Tensor, values: Tensor, shape: Tensor, start: Tensor, size: Tensor) -> Tensors:
    """The part within the box of `size` at `start`, which is cut off at the end of each axis."""
    op = "SparseSlice"
    x = Entries.checked(op, indices, values, shape)
    start, size = integers(op, "start", start, 1), integers(op, "size", size, 1)
    if not start.size == size.size == len(x.shape):
        raise ValueError(f"{op}: start and size need an entry for each axis of {x.shape}")
    start = verified(start, (start >= 0) & (size >= 0), f"{op}: start and size cannot be negative")
    size = _core.minimum(size, _core.maximum(sizes_as_tensor(x.shape) - start, 0))
    moved = x.coordinates - start
    return *Entries(moved, values, x.shape).where(_core.all((moved >= 0) & (moved < size), (1,)))[:2], size


def _fill_empty_rows(indices: Tensor, values: Tensor, dense_shape: Tensor, default_value: Tensor) -> Tensors:
    """A matrix with `default_value` at the start of each empty row, in order of rows.

    Gives its indices and values, whether each row was empty, and where each of the old values went.
    """
    op = "SparseFillEmptyRows"
    same_dtype(op, values=values, default_value=default_value)
    x = _matrix(op, indices, values, dense_shape)
    is_empty = tally(x.lines(), x.shape[0]) == 0
    rows = _core.true_positions(is_empty)
    fillers = _core.broadcast_to(of_rank(op, "default_value", default_value, 0), rows.shape)
    filled = joined(op, x, Entries(_core.stack([rows, _core.zeros_like(rows)], 1), fillers, x.shape))
    order = ascending(filled.lines())
    return *filled.picked(order)[:2], is_empty, inverse_of(order)[: values.size]


def _softmax(indices: Tensor, values: Tensor, shape: Tensor) -> Tensor:
    """The softmax of the stored values along the last axis, in the order of `indices`."""
    x = Entries.checked("SparseSoftmax", indices, values, shape)
    if len(x.shape) < 2:
        raise ValueError(f"SparseSoftmax: needs at least two axes, but the shape is {x.shape}")
    return softmax_by_id(values, Groups(x.lines()).ids, values.size)


def _add(
    x1_indices: Tensor,
    x1_values: Tensor,
    x1_shape: Tensor,
    x2_indices: Tensor,
    x2_values: Tensor,
    x2_shape: Tensor,
    thresh: Tensor,
) -> Tensors:
    """The sum of two sparse tensors. Where two values meet, a magnitude below `thresh` is dropped."""
    op = "SparseAdd"
    a, b = (
        Entries.checked(op, x1_indices, x1_values, x1_shape),
        Entries.checked(op, x2_indices, x2_values, x2_shape),
    )
    return sum_above(op, a, b, thresh).operands()


def _with_sparse(op: str, choose: Callable[[Tensor, Tensor], Tensor]) -> Callable[..., Tensors]:
    def call(
        x1_indices: Tensor,
        x1_values: Tensor,
        x1_shape: Tensor,
        x2_indices: Tensor,
        x2_values: Tensor,
        x2_shape: Tensor,
    ) -> Tensors:
        a, b = (
            Entries.checked(op, x1_indices, x1_values, x1_shape),
            Entries.checked(op, x2_indices, x2_values, x2_shape),
        )
        # Each is spread over the places of both, as one of two dense columns.
        columns = (
            x.holding(_core.pad(_core.expand_dims(x.values, 1), (0, i), (0, 1 - i)))
            for i, x in enumerate((a, b))
        )
        coordinates, pairs, _ = joined(op, *columns).coalesced()
        return coordinates, choose(pairs[:, 0], pairs[:, 1])

    call.__doc__ = f"The indices and values of the elementwise {choose.__name__} of two sparse tensors."
    return call


def _with_dense(op: str, combine: Callable[[Tensor, Tensor], Tensor], verb: str) -> Callable[..., Tensor]:
    def call(x1_indices: Tensor, x1_values: Tensor, x1_shape: Tensor, x2: Tensor) -> Tensor:
        same_dtype(op, x1_values=x1_values, x2=x2)
        return combine(x1_values, Entries.checked(op, x1_indices, x1_values, x1_shape).sample(op, x2))

    call.__doc__ = f"Each stored value {verb} the element of the dense `x2`, which broadcasts, in its place."
    return call


def _quotient(a: Tensor, b: Tensor) -> Tensor:
    return (_core.divide if a.is_floating_point() or a.is_complex() else _core.truncate_divide)(a, b)


def _dense_add(x1_indices: Tensor, x1_values: Tensor, x1_shape: Ints, x2: Tensor) -> Tensor:
    """The dense sum of a sparse tensor and a dense one."""
    op = "SparseTensorDenseAdd"
    same_dtype(op, x1_values=x1_values, x2=x2)
    return Entries.checked(op, x1_indices, x1_values, x1_shape).plus_dense(op, x2)


def _scaled(op: str, x: Tensor, factor: Tensor) -> Tensor:
    """Times a factor of one element, in the dtype of `x`."""
    if of_rank(op, "each of alpha and beta", factor, 0, 1).size != 1:
        raise ValueError(f"{op}: alpha and beta must be one element each, but one has shape {factor.shape}")
    return _core.cast(x * (factor if factor.is_floating_point() else _core.cast(factor, x.dtype)), x.dtype)


def _addmm(
    x1_indices: Tensor,
    x1_values: Tensor,
    x1_shape: Tensor,
    x2: Tensor,
    x3: Tensor,
    alpha: Tensor,
    beta: Tensor,
) -> Tensor:
    """alpha * x1 @ x2 + beta * x3, where only x1 is sparse."""
    op = "SparseAddmm"
    same_dtype(op, x1_values=x1_values, x2=x2, x3=x3)
    product = _matrix(op, x1_indices, x1_values, x1_shape).times_dense(op, x2)
    if product.shape != x3.shape:
        raise ValueError(f"{op}: the product has shape {product.shape}, but x3 has {x3.shape}")
    return _scaled(op, product, alpha) + _scaled(op, x3, beta)


def _sspaddmm(
    x1_indices: Tensor,
    x1_values: Tensor,
    x1_shape: Tensor,
    x2_indices: Tensor,
    x2_values: Tensor,
    x2_shape: Tensor,
    x3_dense: Tensor,
    alpha: Tensor,
    beta: Tensor,
) -> Tensors:
    """beta * x1 + alpha * x2 @ x3, where only x3 is dense. Indices have a row for each axis.

    The entries of x1 come first, and then a full row for each row of x2 that is not empty.
    """
    op = "Sspaddmm"
    same_dtype(op, x1_values=x1_values, x2_values=x2_values, x3_dense=x3_dense)
    addend = _matrix(op, _by_value(op, x1_indices), x1_values, x1_shape)
    left = _matrix(op, _by_value(op, x2_indices), x2_values, x2_shape)
    groups = Groups(left.lines())
    firsts = groups.firsts()
    packed = Entries(
        _core.stack([groups.ids, left.coordinates[:, 1]], 1), x2_values, (firsts.size, left.shape[1])
    )
    order = ascending(firsts)
    values = _core.gather(packed.times_dense(op, x3_dense), order, 0)
    rows = _core.gather(left.lines(), _core.gather(firsts, order, 0), 0)
    grid = [
        _core.broadcast_to(x, values.shape) for x in (_core.expand_dims(rows, 1), _core.iota(values.shape[1]))
    ]
    product = Entries(
        _core.reshape(_core.stack(grid, 2), (values.size, 2)),
        _scaled(op, _core.reshape(values, (values.size,)), alpha),
        (left.shape[0], values.shape[1]),
    )
    indices, values, shape = joined(op, addend.holding(_scaled(op, x1_values, beta)), product).operands()
    return _by_value(op, indices), values, shape


Coalesce = class_of("Coalesce", coalesce)
SparseAdd = class_of("SparseAdd", _add)
SparseAddmm = class_of("SparseAddmm", _addmm)
SparseDenseCwiseAdd = class_of("SparseDenseCwiseAdd", _with_dense("SparseDenseCwiseAdd", _core.add, "plus"))
SparseDenseCwiseDiv = class_of("SparseDenseCwiseDiv", _with_dense("SparseDenseCwiseDiv", _quotient, "over"))
SparseDenseCwiseMul = class_of(
    "SparseDenseCwiseMul", _with_dense("SparseDenseCwiseMul", _core.multiply, "times")
)
SparseFillEmptyRows = class_of("SparseFillEmptyRows", _fill_empty_rows)
SparseReorder = class_of("SparseReorder", _reorder)
SparseReshape = class_of("SparseReshape", _reshape)
SparseSlice = class_of("SparseSlice", _slice)
SparseSoftmax = class_of("SparseSoftmax", _softmax)
SparseSparseMaximum = class_of("SparseSparseMaximum", _with_sparse("SparseSparseMaximum", _core.maximum))
SparseSparseMinimum = class_of("SparseSparseMinimum", _with_sparse("SparseSparseMinimum", _core.minimum))
SparseTensorDenseAdd = class_of("SparseTensorDenseAdd", _dense_add)
SparseToDense = class_of("SparseToDense", _to_dense)
Sspaddmm = class_of("Sspaddmm", _sspaddmm)


class SparseTensorDenseMatmul(Primitive):
    """The product of a sparse matrix and a dense one. Either may first be transposed and conjugated."""

    def __init__(self, adjoint_st: bool = False, adjoint_dt: bool = False) -> None:
        name = "SparseTensorDenseMatmul"
        super().__init__(name, **_arguments.flags(name, adjoint_st=adjoint_st, adjoint_dt=adjoint_dt))

    def __call__(self, indices: Tensor, values: Tensor, sparse_shape: Ints, dense: Tensor) -> Tensor:
        op = self.name
        same_dtype(op, values=values, dense=dense)
        left = oriented(op, _matrix(op, indices, values, sparse_shape), False, self.adjoint_st)
        return left.times_dense(op, oriented(op, of_rank(op, "dense", dense, 2), False, self.adjoint_dt))


class SparseToDenseV2(Primitive):
    """`default_value`, with the values (or one for all) at their indices. `validate_indices` checks order."""

    def __init__(self, validate_indices: bool = True) -> None:
        super().__init__(
            "SparseToDenseV2", **_arguments.flags("SparseToDenseV2", validate_indices=validate_indices)
        )

    def __call__(
        self, indices: Tensor, output_shape: Tensor, values: Tensor, default_value: Tensor
    ) -> Tensor:
        op = self.name
        same_dtype(op, values=values, default_value=default_value)
        if of_rank(op, "indices", indices, 0, 1, 2).ndim < 2:
            indices = _core.reshape(indices, (indices.size, 1))
        x = Entries.checked(
            op,
            indices,
            values if values.ndim else _core.broadcast_to(values, indices.shape[:1]),
            output_shape,
        )
        ground = _core.broadcast_to(of_rank(op, "default_value", default_value, 0), x.shape)
        return (strictly_ordered(op, x) if self.validate_indices else x).written_into(
            ground, ScatterMode.Replace
        )


class SparseConcat(Primitive):
    """Two or more sparse tensors end to end along an axis. Each operand lists one part of them all."""

    def __init__(self, concat_dim: int = 0) -> None:
        super().__init__(
            "SparseConcat", concat_dim=_arguments.integer("SparseConcat", "concat_dim", concat_dim)
        )

    def __call__(
        self,
        sp_input_indices: Sequence[Tensor],
        sp_input_values: Sequence[Tensor],
        sp_input_shape: Sequence[Tensor],
    ) -> Tensors:
        op = self.name
        lists = [
            tensor_list(op, "each operand", x) for x in (sp_input_indices, sp_input_values, sp_input_shape)
        ]
        if len(set(map(len, lists))) > 1:
            raise ValueError(f"{op}: the three lists must have one length, but have {list(map(len, lists))}")
        parts = [Entries.checked(op, *part) for part in zip(*lists, strict=True)]
        return concatenated(op, parts, self.concat_dim).operands()
