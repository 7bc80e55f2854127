"""The checks and small pieces that products, norms and decompositions share."""

from __future__ import annotations

from ascus import _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import checked_tensor
from ascus.ops._pointwise import require_same_dtype

VECTORS, MATRICES, BATCHES = range(1, 2), range(2, 3), range(2, 65)


def require_rank(op: str, wanted: str, fits: range, *operands: Tensor) -> None:
    """Raises unless the rank of every operand is in `fits`, which `wanted` puts in words."""
    for x in operands:
        if checked_tensor(op, x).ndim not in fits:
            shapes = " and ".join(str(checked_tensor(op, each).shape) for each in operands)
            raise ValueError(f"{op}: expected {wanted}, but got shape {shapes}")


def require_square(op: str, x: Tensor) -> None:
    """Raises unless the last two axes of `x` have one size."""
    if checked_tensor(op, x).ndim < 2 or x.shape[-1] != x.shape[-2]:
        raise ValueError(f"{op}: expected square matrices, but got shape {x.shape}")


def require_inexact(op: str, first: Tensor, *others: Tensor) -> None:
    """Raises unless all are tensors of one floating or complex dtype."""
    if not (checked_tensor(op, first).is_floating_point() or first.is_complex()):
        raise TypeError(f"{op}: expected floating or complex numbers, but got {first.dtype}")
    require_same_dtype(op, first, *others)


def rounded_like(result: Tensor, x: Tensor) -> Tensor:
    """A result that was worked in Float32, back in the half dtype of `x` if it has one."""
    return _core.cast(result, x.dtype) if x.dtype in (dtypes.float16, dtypes.bfloat16) else result


def transposed(x: Tensor) -> Tensor:
    """Each matrix transposed."""
    return _core.swapaxes(x, -1, -2)


def main_diagonal(x: Tensor) -> Tensor:
    """The diagonal of each matrix."""
    rows, columns = x.shape[-2:]
    flat = _core.reshape(x, (*x.shape[:-2], rows * columns))
    return flat[..., : min(rows, columns) * (columns + 1) : columns + 1]


def heights(rows: int, columns: int) -> Tensor:
    """How far above the main diagonal each element of a matrix lies."""
    return _core.iota(columns) - _core.expand_dims(_core.iota(rows), 1)


def identity(rows: int, columns: int, dtype: dtypes.Type) -> Tensor:
    """A matrix with ones on its diagonal."""
    return _core.cast(_core.equal(heights(rows, columns), 0), dtype)


def upper_part(x: Tensor, lowest: int = 0) -> Tensor:
    """Each matrix with zeros below the diagonal at height `lowest`."""
    return _core.where(heights(*x.shape[-2:]) >= lowest, x, 0)


def unit_lower_part(x: Tensor) -> Tensor:
    """Each matrix with ones on its diagonal and zeros above."""
    rows, columns = x.shape[-2:]
    return _core.where(heights(rows, columns) < 0, x, identity(rows, columns, x.dtype))


def mirrored(x: Tensor, lower: bool) -> Tensor:
    """The Hermitian matrices that have the lower, or the upper, triangle of `x`."""
    height = heights(*x.shape[-2:])
    return _core.where(height <= 0 if lower else height >= 0, x, _core.conj(transposed(x)))
