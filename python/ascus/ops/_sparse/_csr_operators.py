"""Operators that take a CSR matrix, or a batch of them, as five vectors.

Those are the dense shape, where the values of each matrix start, the row pointers of each matrix in turn
(counted from its own start), the columns, and the values.
"""

from __future__ import annotations

import math

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import as_ints
from ascus.ops._gathering import coordinates_of, gather_nd
from ascus.ops._guards import floating_dtype, integers, of_rank, same_dtype, verified
from ascus.ops._primitive import Primitive, class_of
from ascus.ops._queries import sizes_as_tensor
from ascus.ops._runs import bounds_of, tally
from ascus.ops._sparse._entries import Entries, linear_combination, rows_of, softmax_by_id
from ascus.ops._sparse._functions import oriented

__all__ = [
    "CSRSparseMatrixToDense", "CSRSparseMatrixToSparseTensor", "DenseToCSRSparseMatrix", "SparseMatrixAdd",
    "SparseMatrixMatMul", "SparseMatrixNNZ", "SparseMatrixSoftmax", "SparseMatrixSparseMatMul",
    "SparseMatrixTranspose", "SparseTensorToCSRSparseMatrix",
]  # fmt: skip

Tensors = tuple[Tensor, ...]


def _checked_shape(op: str, shape: tuple[int, ...]) -> tuple[int, ...]:
    if len(shape) not in (2, 3) or min(shape) < 0:
        raise ValueError(f"{op}: needs the shape of a matrix or of a batch of them, but got {shape}")
    return shape


def _counted(op: str, operands: Tensors, count: int) -> Tensors:
    if len(operands) != count:
        raise TypeError(f"{op}: takes {count} operands, but got {len(operands)}")
    return operands


def _unpacked(op: str, operands: Tensors) -> Entries:
    *structure, values = _counted(op, operands, 5)
    names = "dense_shape", "batch_pointers", "row_pointers", "col_indices"
    same_dtype(op, **dict(zip(names, structure, strict=True)))
    sizes, starts, pointers, columns = (
        integers(op, name, x, 1) for name, x in zip(names, structure, strict=True)
    )
    shape = _checked_shape(op, as_ints(sizes))
    batch, rows = math.prod(shape[:-2]), shape[-2]
    if (starts.size, pointers.size, columns.shape) != (
        batch + 1,
        batch * (rows + 1),
        of_rank(op, "values", values, 1).shape,
    ):
        raise ValueError(
            f"{op}: vectors of lengths {[x.size for x in operands[1:]]} do not fit the shape {shape}"
        )
    bounds = _core.reshape(pointers, (batch, rows + 1)) + _core.expand_dims(starts[:-1], 1)
    bounds = verified(bounds, bounds[:, -1] == starts[1:], f"{op}: the batch and the row pointers disagree")
    lines = rows_of(
        op, _core.concatenate([bounds[:, :-1].reshape(batch * rows), starts[-1:]], 0), values.size
    )
    coordinates = _core.concatenate([coordinates_of(lines, shape[:-1], 1), _core.expand_dims(columns, 1)], 1)
    return Entries.checked(op, coordinates, values, shape)


def _packed(op: str, x: Entries, dtype: dtypes.Type) -> Tensors:
    """The five vectors of entries that are ordered."""
    batch, rows = math.prod(_checked_shape(op, x.shape)[:-2]), x.shape[-2]
    lengths = _core.reshape(tally(x.lines(), batch * rows), (batch, rows))
    pointers = _core.pad(_core.cumsum(lengths, 1, False), (0, 1), (0, 0))
    structure = (
        sizes_as_tensor(x.shape),
        bounds_of(pointers[:, -1]),
        pointers.reshape(pointers.size),
        x.coordinates[:, -1],
    )
    return *(_core.cast(vector, dtype) for vector in structure), x.values


def _to_dense(*x: Tensor) -> Tensor:
    """A CSR matrix, or a batch, with zeros where nothing is stored."""
    return _unpacked("CSRSparseMatrixToDense", x).to_dense()


def _to_coordinates(*x: Tensor) -> Tensors:
    """The indices, the values and the shape of a CSR matrix, or of a batch."""
    indices, values, _ = _unpacked("CSRSparseMatrixToSparseTensor", x)
    return _core.cast(indices, x[0].dtype), values, _core.copy(x[0])


def _of_coordinates(x_indices: Tensor, x_values: Tensor, x_dense_shape: Tensor) -> Tensors:
    """The five vectors of the CSR matrix, or batch, that has these indices and values."""
    op = "SparseTensorToCSRSparseMatrix"
    return _packed(op, Entries.checked(op, x_indices, x_values, x_dense_shape).ordered(), x_indices.dtype)


def _of_dense(dense_input: Tensor, indices: Tensor) -> Tensors:
    """The five vectors of the CSR matrix, or batch, that has the elements at these indices."""
    op = "DenseToCSRSparseMatrix"
    values = gather_nd(of_rank(op, "dense_input", dense_input, 2, 3), integers(op, "indices", indices, 2))
    return _packed(op, Entries.checked(op, indices, values, dense_input.shape).ordered(), indices.dtype)


def _count_values(*x: Tensor) -> Tensor:
    """How many values each CSR matrix of a batch stores, as Int32."""
    _unpacked("SparseMatrixNNZ", x)
    return _core.cast(x[1][1:] - x[1][:-1], dtypes.int32)


def _add(*operands: Tensor) -> Tensors:
    """alpha * a + beta * b, from the five vectors of each of `a` and `b`, and then `alpha` and `beta`."""
    op = "SparseMatrixAdd"
    alpha, beta = _counted(op, operands, 12)[10:]
    total = linear_combination(op, _unpacked(op, operands[:5]), _unpacked(op, operands[5:10]), alpha, beta)
    return _packed(op, total, operands[0].dtype)


CSRSparseMatrixToDense = class_of("CSRSparseMatrixToDense", _to_dense)
CSRSparseMatrixToSparseTensor = class_of("CSRSparseMatrixToSparseTensor", _to_coordinates)
DenseToCSRSparseMatrix = class_of("DenseToCSRSparseMatrix", _of_dense)
SparseMatrixAdd = class_of("SparseMatrixAdd", _add)
SparseMatrixNNZ = class_of("SparseMatrixNNZ", _count_values)
SparseTensorToCSRSparseMatrix = class_of("SparseTensorToCSRSparseMatrix", _of_coordinates)


class _WithFlags(Primitive):
    def __init__(self, **flags: bool) -> None:
        super().__init__(type(self).__name__, **_arguments.flags(type(self).__name__, **flags))


class SparseMatrixTranspose(_WithFlags):
    """Each CSR matrix of a batch transposed, and with `conjugate` conjugated."""

    def __init__(self, conjugate: bool = False) -> None:
        super().__init__(conjugate=conjugate)

    def __call__(self, *x: Tensor) -> Tensors:
        return _packed(self.name, _unpacked(self.name, x).transposed(self.conjugate).ordered(), x[0].dtype)


class SparseMatrixSoftmax(Primitive):
    """The softmax of the stored values of each row of a CSR matrix, or of a batch, in `dtype`."""

    def __init__(self, dtype: dtypes.Type) -> None:
        super().__init__("SparseMatrixSoftmax", dtype=floating_dtype("SparseMatrixSoftmax", "dtype", dtype))

    def __call__(self, *x: Tensor) -> Tensors:
        shape, starts, *rest = _counted(self.name, x, 5)
        if of_rank(self.name, "batch_pointers", starts).ndim == 0:  # Of one matrix, just where it ends.
            starts = _core.pad(starts[None], (1,), (0,))
        logits = _unpacked(self.name, (shape, starts, *rest))
        values = _core.cast(logits.values, self.dtype)
        return *x[:4], softmax_by_id(values, logits.lines(), math.prod(logits.shape[:-1]))


class SparseMatrixMatMul(_WithFlags):
    """The dense product of a CSR matrix, or a batch, and the dense operand that follows its five vectors."""

    def __init__(
        self,
        transpose_x1: bool = False,
        transpose_x2: bool = False,
        adjoint_x1: bool = False,
        adjoint_x2: bool = False,
        transpose_output: bool = False,
        conjugate_output: bool = False,
    ) -> None:
        super().__init__(
            transpose_x1=transpose_x1,
            transpose_x2=transpose_x2,
            adjoint_x1=adjoint_x1,
            adjoint_x2=adjoint_x2,
            transpose_output=transpose_output,
            conjugate_output=conjugate_output,
        )

    def __call__(self, *operands: Tensor) -> Tensor:
        op = self.name
        dense = of_rank(op, "x2_dense", _counted(op, operands, 6)[5], 2, 3)
        left = oriented(op, _unpacked(op, operands[:5]), self.transpose_x1, self.adjoint_x1)
        product = left.times_dense(op, oriented(op, dense, self.transpose_x2, self.adjoint_x2))
        return oriented(
            op, _core.conj(product) if self.conjugate_output else product, self.transpose_output, False
        )


class SparseMatrixSparseMatMul(_WithFlags):
    """The sparse product of two CSR matrices, or batches, from the five vectors of each."""

    def __init__(
        self,
        transpose_a: bool = False,
        transpose_b: bool = False,
        adjoint_a: bool = False,
        adjoint_b: bool = False,
    ) -> None:
        super().__init__(
            transpose_a=transpose_a, transpose_b=transpose_b, adjoint_a=adjoint_a, adjoint_b=adjoint_b
        )

    def __call__(self, *operands: Tensor) -> Tensors:
        op = self.name
        left = oriented(op, _unpacked(op, _counted(op, operands, 10)[:5]), self.transpose_a, self.adjoint_a)
        right = oriented(op, _unpacked(op, operands[5:]), self.transpose_b, self.adjoint_b)
        return _packed(op, left.times(op, right), operands[0].dtype)
