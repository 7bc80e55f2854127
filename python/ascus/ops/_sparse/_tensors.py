"""The sparse tensor classes. They are dataclasses, so `jit`, `grad` and `vmap` look inside them."""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import Operand
from ascus.ops._guards import of_rank, of_rank_at_least
from ascus.ops._sparse._entries import Entries, joined, linear_combination, rows_of, sum_above


def _checked_shape(op: str, shape: Any) -> tuple[int, ...]:
    sizes: tuple[int, ...] = _arguments.of_type(op, "shape", shape, tuple)
    if any(_arguments.of_type(op, "each size", size, int) < 1 for size in sizes):
        raise ValueError(f"{op}: the sizes must be positive, but the shape is {shape}")
    return sizes


def _checked_indices(op: str, name: str, indices: Any, rank: int) -> Tensor:
    checked: Tensor = of_rank(op, name, indices)
    if checked.dtype not in (dtypes.int16, dtypes.int32, dtypes.int64):
        raise TypeError(f"{op}: {name} must be Int16, Int32 or Int64, but are {checked.dtype}")
    return _core.stop_gradient(of_rank(op, name, checked, rank))


def _shown(x: Tensor) -> str:
    """Within a sparse tensor's `repr`, elements have no commas between them."""
    head, _, elements = repr(x).partition("value=")
    return f"{head}value={elements.removeprefix(' ').replace(',', '')}"


@dataclass(init=False, repr=False, eq=False)
class _Sparse:
    _indices: Tensor
    _values: Tensor
    _shape: tuple[int, ...]

    def _copies(self, source: Any, kind: type, *parts: Any) -> bool:
        """Whether `source` is given, in place of the parts; if so, this becomes like it."""
        if source is None:
            return False
        if not isinstance(source, kind) or any(part is not None for part in parts):
            raise TypeError(
                f"{kind.__name__}: give either the parts or another {kind.__name__}, and not both"
            )
        vars(self).update(vars(source))
        return True

    def _holding(self, values: Tensor) -> Self:
        """Other values in the same places."""
        other = copy.copy(self)
        other._values = values
        return other

    def _as_gradient(self, derivatives: Self) -> Self:
        """A gradient has its values where this has; the derivatives by the indices mean nothing."""
        return self._holding(derivatives._values)

    @property
    def indices(self) -> Tensor:
        """Where the values are."""
        return self._indices

    @property
    def values(self) -> Tensor:
        """The stored elements."""
        return self._values

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the dense tensor that this stands for."""
        return self._shape

    @property
    def dtype(self) -> dtypes.Type:
        """The type of the values."""
        return self._values.dtype

    def __repr__(self) -> str:
        fields = vars(self)
        parts = (
            f"{name[1:]}={_shown(fields[name])}"
            for name in ("_indptr", "_indices", "_values")
            if name in fields
        )
        return f"{type(self).__name__}(shape={list(self._shape)}, dtype={self.dtype}, {', '.join(parts)})"


class _Arithmetic(_Sparse):
    """What COO and CSR tensors share. A dense factor or divisor broadcasts, and meets only stored values."""

    def _entries(self) -> Entries:
        raise NotImplementedError

    def _like(self, entries: Entries) -> Self:
        """Entries in this format, and with this dtype of indices."""
        raise NotImplementedError

    @property
    def size(self) -> int:
        """The number of stored elements."""
        return self._values.size

    @property
    def itemsize(self) -> int:
        """The bytes in one element."""
        return dtypes.type_size_in_bytes(self.dtype)

    @property
    def ndim(self) -> int:
        """The number of axes of the dense tensor."""
        return len(self._shape)

    def abs(self) -> Self:
        """The magnitude of each element."""
        return self._holding(abs(self._values))

    def astype(self, dtype: Any) -> Self:
        """The elements in another dtype, which may be named as NumPy does."""
        return self._holding(self._values.astype(dtype))

    def to_dense(self) -> Tensor:
        """With zeros where nothing is stored. Values in one place add up."""
        return self._entries().to_dense()

    def __abs__(self) -> Self:
        return self.abs()

    def __neg__(self) -> Self:
        return self._holding(-self._values)

    def __add__(self, other: Self | Tensor) -> Any:
        op = f"{type(self).__name__} +"
        if isinstance(other, Tensor):
            return self._entries().plus_dense(op, other)
        if not isinstance(other, type(self)):
            return NotImplemented
        return self._like(joined(op, self._entries(), other._entries()).coalesced())

    __radd__ = __add__

    def __sub__(self, other: Self | Tensor) -> Any:
        return self + -other if isinstance(other, Tensor | type(self)) else NotImplemented

    def __rsub__(self, other: Tensor) -> Any:
        return (-self).__add__(other)

    def _scaled(self, how: Callable[[Tensor, Operand], Tensor], other: Operand) -> Self:
        op = f"{type(self).__name__} {how.__name__}"
        _arguments.of_type(op, "the other operand", other, Tensor, int, float)
        return self._holding(
            how(self._values, self._entries().sample(op, other) if isinstance(other, Tensor) else other)
        )

    def __mul__(self, other: Operand) -> Self:
        return self._scaled(_core.multiply, other)

    __rmul__ = __mul__

    def __truediv__(self, other: Operand) -> Self:
        return self._scaled(_core.divide, other)


class COOTensor(_Arithmetic):
    """A sparse matrix that holds `values[i]` at the row and column in `indices[i]`."""

    __module__ = "ascus"

    def __init__(
        self,
        indices: Tensor | None = None,
        values: Tensor | None = None,
        shape: tuple[int, ...] | None = None,
        coo_tensor: COOTensor | None = None,
    ) -> None:
        if not self._copies(coo_tensor, COOTensor, indices, values, shape):
            self._hold(indices, values, shape)
            if self.ndim != 2:
                raise ValueError(f"COOTensor: the shape must have two axes, but is {shape}")

    def _hold(self, indices: Any, values: Any, shape: Any) -> None:
        op = type(self).__name__
        self._indices, self._values = (
            _checked_indices(op, "indices", indices, 2),
            of_rank(op, "values", values, 1),
        )
        self._shape = _checked_shape(op, shape)
        if indices.shape != (values.size, len(shape)):
            raise ValueError(
                f"{op}: indices {indices.shape} and values {values.shape} do not fit the shape {shape}"
            )

    def _entries(self) -> Entries:
        return Entries(_core.cast(self._indices, dtypes.int64), self._values, self._shape)

    def _like(self, entries: Entries) -> Self:
        other = self._holding(entries.values)
        other._indices, other._shape = (
            _narrowed(entries.coordinates, self._indices.dtype, entries.shape),
            entries.shape,
        )
        return other

    def to_tuple(self) -> tuple[Tensor, Tensor, tuple[int, ...]]:
        """The indices, the values and the shape."""
        return self._indices, self._values, self._shape

    def coalesce(self) -> Self:
        """In row-major order, with the values in one place added up."""
        return self._like(self._entries().coalesced())

    def to_csr(self) -> CSRTensor:
        """The same matrix by rows."""
        if self.ndim != 2:
            raise ValueError(f"to_csr: the shape must have two axes, but is {self._shape}")
        return as_csr(self._entries().ordered(), self._indices.dtype)

    def add(self, other: COOTensor, thresh: Tensor) -> Self:
        """The sum. Where two values meet, a magnitude below the scalar `thresh` is dropped."""
        op = "COOTensor.add"
        entries = _arguments.of_type(op, "other", other, COOTensor)._entries()
        return self._like(sum_above(op, self._entries(), entries, thresh))


class SparseTensor(COOTensor):
    """The older form of `COOTensor`, which may have any number of axes."""

    __module__ = "ascus"

    def __init__(
        self,
        indices: Tensor,
        values: Tensor,
        shape: tuple[int, ...] | None = None,
        *,
        dense_shape: tuple[int, ...] | None = None,
    ) -> None:
        self._hold(indices, values, _either_shape("SparseTensor", shape, dense_shape))

    @property
    def dense_shape(self) -> tuple[int, ...]:
        """The older name for `shape`."""
        return self._shape


class CSRTensor(_Arithmetic):
    """A sparse matrix whose row i holds `values[indptr[i]:indptr[i + 1]]`, at the columns in `indices`.

    Axes of `shape` after the second are dense: each of `values` has that shape.
    """

    __module__ = "ascus"

    def __init__(
        self,
        indptr: Tensor | None = None,
        indices: Tensor | None = None,
        values: Tensor | None = None,
        shape: tuple[int, ...] | None = None,
        csr_tensor: CSRTensor | None = None,
    ) -> None:
        if not self._copies(csr_tensor, CSRTensor, indptr, indices, values, shape):
            self._hold(indptr, indices, values, shape)

    def _hold(self, indptr: Any, indices: Any, values: Any, shape: Any) -> None:
        op = "CSRTensor"
        self._indptr, self._indices = (
            _checked_indices(op, "indptr", indptr, 1),
            _checked_indices(op, "indices", indices, 1),
        )
        self._values, self._shape = of_rank(op, "values", values), _checked_shape(op, shape)
        if len(shape) < 2 or indptr.size != shape[0] + 1 or values.shape != (indices.size, *shape[2:]):
            raise ValueError(
                f"{op}: indptr {indptr.shape}, indices {indices.shape} and values {values.shape} do not fit "
                f"the shape {shape}"
            )

    def _entries(self) -> Entries:
        rows = rows_of("CSRTensor", self._indptr, self._indices.size)
        return Entries(
            _core.stack([rows, _core.cast(self._indices, dtypes.int64)], 1), self._values, self._shape[:2]
        )

    def _like(self, entries: Entries) -> Self:
        other = copy.copy(self)
        vars(other).update(vars(as_csr(entries, self._indices.dtype)))
        return other

    @property
    def indptr(self) -> Tensor:
        """Where the values of each row start, and then where those of the last one end."""
        return self._indptr

    def to_tuple(self) -> tuple[Tensor, Tensor, Tensor, tuple[int, ...]]:
        """The row pointers, the indices, the values and the shape."""
        return self._indptr, self._indices, self._values, self._shape

    def to_coo(self) -> COOTensor:
        """The same matrix by coordinates."""
        if self.ndim != 2:
            raise ValueError(f"to_coo: the shape must have two axes, but is {self._shape}")
        return as_coo(self._entries(), self._indices.dtype)

    def add(self, b: CSRTensor, alpha: Tensor, beta: Tensor) -> Self:
        """alpha * self + beta * b. The factors are dense, and broadcast."""
        op = "CSRTensor.add"
        entries = _arguments.of_type(op, "b", b, CSRTensor)._entries()
        return self._like(linear_combination(op, self._entries(), entries, alpha, beta))

    def mm(self, matrix: Tensor | CSRTensor) -> Any:
        """The matrix product, which is dense or sparse as `matrix` is."""
        op = "CSRTensor.mm"
        if isinstance(matrix, CSRTensor):
            return self._like(self._entries().times(op, matrix._entries()))
        return self._entries().times_dense(op, of_rank(op, "matrix", matrix, 2))

    def mv(self, dense_vector: Tensor) -> Tensor:
        """The product with a dense matrix of one column."""
        if of_rank("CSRTensor.mv", "dense_vector", dense_vector, 2).shape[1] != 1:
            raise ValueError(f"CSRTensor.mv: needs one column, but the shape is {dense_vector.shape}")
        return self._entries().times_dense("CSRTensor.mv", dense_vector)

    def sum(self, axis: int) -> Tensor:
        """The dense sum over the rows (axis 0) or the columns (axis 1); that axis stays, with size one."""
        if _arguments.integer("CSRTensor.sum", "axis", axis) not in (0, 1, -self.ndim, 1 - self.ndim):
            raise ValueError(f"CSRTensor.sum: axis {axis} is not one of the two sparse axes of {self._shape}")
        return self._entries().summed(axis % self.ndim)


class RowTensor(_Sparse):
    """A tensor that is zero but for the rows in the vector `indices`, which hold `values`."""

    __module__ = "ascus"

    def __init__(
        self,
        indices: Tensor | None = None,
        values: Tensor | None = None,
        shape: tuple[int, ...] | None = None,
        row_tensor: RowTensor | None = None,
        *,
        dense_shape: tuple[int, ...] | None = None,
    ) -> None:
        shape = _either_shape("RowTensor", shape, dense_shape)
        if not self._copies(row_tensor, RowTensor, indices, values, shape):
            self._hold(indices, values, shape)

    def _hold(self, indices: Any, values: Any, shape: Any) -> None:
        op = "RowTensor"
        self._indices, self._values = (
            _checked_indices(op, "indices", indices, 1),
            of_rank_at_least(op, "values", values, 1),
        )
        self._shape = _checked_shape(op, shape)
        if not shape or values.shape != (indices.size, *shape[1:]):
            raise ValueError(
                f"{op}: indices {indices.shape} and values {values.shape} do not fit the shape {shape}"
            )

    @property
    def dense_shape(self) -> tuple[int, ...]:
        """Another name for `shape`."""
        return self._shape


def _either_shape(op: str, shape: Any, dense_shape: Any) -> Any:
    if shape is not None and dense_shape is not None:
        raise TypeError(f"{op}: dense_shape is another name for shape, but both were given")
    return dense_shape if shape is None else shape


def _narrowed(indices: Tensor, dtype: dtypes.Type, limits: tuple[int, ...]) -> Tensor:
    """Int64 indices in `dtype`, unless that cannot hold the largest of `limits`."""
    return (
        _core.cast(indices, dtype)
        if max(limits) < 2 ** (8 * dtypes.type_size_in_bytes(dtype) - 1)
        else indices
    )


def as_coo(entries: Entries, dtype: dtypes.Type) -> COOTensor:
    """A matrix's entries, with indices of `dtype`."""
    coo = object.__new__(COOTensor)
    coo._indices, coo._values = _narrowed(entries.coordinates, dtype, entries.shape), entries.values
    coo._shape = entries.shape
    return coo


def as_csr(entries: Entries, dtype: dtypes.Type) -> CSRTensor:
    """A matrix's entries, which are ordered, with indices of `dtype`."""
    limits = entries.shape[1], entries.values.shape[0]
    csr = object.__new__(CSRTensor)
    csr._indptr = _narrowed(entries.line_bounds(), dtype, limits)
    csr._indices, csr._values = _narrowed(entries.coordinates[:, 1], dtype, limits), entries.values
    csr._shape = entries.dense_shape()
    return csr
