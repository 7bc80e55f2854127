"""Diagonals and triangles. Diagonal `k` lies above the main one if `k` is positive, and below if negative."""

from __future__ import annotations

from collections.abc import Callable

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.numpy._adapt import ArrayLike, as_array, flattened
from ascus.numpy._dtypes import DTypeLike, as_dtype
from ascus.numpy._reductions import sum
from ascus.ops._adapt import LARGEST_RANK, as_int, checked_tensor

__all__ = [
    "diag", "diag_indices", "diagflat", "diagonal", "eye", "identity", "trace", "tri", "tril", "tril_indices",
    "tril_indices_from", "triu", "triu_indices", "triu_indices_from",
]  # fmt: skip


def _pattern(
    holds: Callable[[Tensor, Tensor], Tensor], rows: int, columns: int | None, k: int, dtype: DTypeLike
) -> Tensor:
    """Ones where `holds(column, the column of diagonal k in that row)`."""
    on_diagonal = _core.expand_dims(_core.iota(as_int(rows)) + as_int(k), 1)
    return _core.cast(
        holds(_core.iota(as_int(rows if columns is None else columns)), on_diagonal), as_dtype(dtype)
    )


def eye(N: int, M: int | None = None, k: int = 0, dtype: DTypeLike = dtypes.float32) -> Tensor:
    """A matrix of `N` rows, by default square, with ones on diagonal `k`."""
    return _pattern(_core.equal, N, M, k, dtype)


def identity(n: int, dtype: DTypeLike = dtypes.float32) -> Tensor:
    """A square matrix with ones on the main diagonal."""
    return eye(n, dtype=dtype)


def tri(N: int, M: int | None = None, k: int = 0, dtype: DTypeLike = dtypes.float32) -> Tensor:
    """A matrix of `N` rows, by default square, with ones on and below diagonal `k`."""
    return _pattern(_core.less_equal, N, M, k, dtype)


def _as_matrices(op: str, m: ArrayLike) -> Tensor:
    x = as_array(m)
    if x.ndim == 0:
        raise ValueError(f"{op}: a tensor of rank 0 has no triangle")
    return _core.broadcast_to(x, x.shape * 2) if x.ndim == 1 else x


def tril(m: ArrayLike, k: int = 0) -> Tensor:
    """Matrices with zeros above diagonal `k`. A vector stands for a square matrix with it in every row."""
    return ops.tril(_as_matrices("tril", m), k)


def triu(m: ArrayLike, k: int = 0) -> Tensor:
    """Matrices with zeros below diagonal `k`. A vector stands for a square matrix with it in every row."""
    return ops.triu(_as_matrices("triu", m), k)


def diagonal(a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    """The diagonals of the matrices that two axes span, along a new last axis."""
    x = as_array(a)
    if x.ndim < 2:
        raise ValueError(f"diagonal: needs at least two axes, but the shape is {x.shape}")
    return ops.diagonal(x, offset, axis1, axis2)


def trace(
    a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike | None = None
) -> Tensor:
    """The sums of what `diagonal` gives."""
    return sum(diagonal(a, offset, axis1, axis2), -1, dtype)


def diag(v: Tensor, k: int = 0) -> Tensor:
    """Diagonal `k` of a matrix, or the matrix that has a vector there."""
    if checked_tensor("diag", v).ndim not in (1, 2):
        raise ValueError(f"diag: needs a vector or a matrix, but the shape is {v.shape}")
    return ops.diag_embed(v, k) if v.ndim == 1 else diagonal(v, k)


def diagflat(v: Tensor, k: int = 0) -> Tensor:
    """The square matrix with all the elements of `v` on diagonal `k`."""
    return diag(flattened(checked_tensor("diagflat", v)), k)


def diag_indices(n: int, ndim: int = 2) -> tuple[Tensor, ...]:
    """The indices of the main diagonal of a tensor with `ndim` axes of size `n`."""
    return (_core.iota(as_int(n), dtypes.int32),) * _arguments.integer(
        "diag_indices", "ndim", ndim, 0, LARGEST_RANK
    )


def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Tensor, ...]:
    """The rows and the columns of the elements on and below diagonal `k` of an `n` by `m` matrix."""
    return _core.unstack(ops.tril_indices(n, n if m is None else m, k, dtype=dtypes.int32), 0)


def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Tensor, ...]:
    """The rows and the columns of the elements on and above diagonal `k` of an `n` by `m` matrix."""
    return _core.unstack(ops.triu_indices(n, n if m is None else m, k, dtype=dtypes.int32), 0)


def _matrix_shape(op: str, arr: ArrayLike) -> tuple[int, ...]:
    shape = as_array(arr).shape
    if len(shape) != 2:
        raise ValueError(f"{op}: needs a matrix, but the shape is {shape}")
    return shape


def tril_indices_from(arr: ArrayLike, k: int = 0) -> tuple[Tensor, ...]:
    """`tril_indices` for the shape of a matrix."""
    rows, columns = _matrix_shape("tril_indices_from", arr)
    return tril_indices(rows, k, columns)


def triu_indices_from(arr: ArrayLike, k: int = 0) -> tuple[Tensor, ...]:
    """`triu_indices` for the shape of a matrix."""
    rows, columns = _matrix_shape("triu_indices_from", arr)
    return triu_indices(rows, k, columns)
