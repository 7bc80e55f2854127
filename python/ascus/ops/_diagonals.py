"""Diagonals and triangles of matrices. Offset 0 is the main diagonal, and 1 the next above it."""

from __future__ import annotations

import math

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import as_int, checked_tensor, positive_axis
from ascus.ops._guards import index_dtype, integers, of_rank_at_least
from ascus.ops._primitive import Primitive, class_of
from ascus.ops._runs import spread
from ascus.ops._views import moveaxis, ravel

__all__ = [
    "Diag", "DiagPart", "FillDiagonal", "MatrixBandPart", "Tril", "TrilIndices", "Triu", "TriuIndices",
    "diag", "diag_embed", "diagflat", "diagonal", "diagonal_scatter", "matrix_band_part", "tril",
    "tril_indices", "triu", "triu_indices",
]  # fmt: skip

_LAST_TWO = (-2, -1)


def _plane(op: str, x: Tensor, dim1: int, dim2: int) -> tuple[int, int]:
    of_rank_at_least(op, "input", x, 2)
    rows, columns = positive_axis(op, x, dim1), positive_axis(op, x, dim2)
    if rows == columns:
        raise ValueError(f"{op}: dim1 and dim2 must differ, but both are axis {rows} of {x.shape}")
    return rows, columns


def diagonal(input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """A view of a diagonal of the matrices in two axes, which give way to a last axis that runs along it."""
    return _core.diagonal(moveaxis(input, _plane("diagonal", input, dim1, dim2), _LAST_TWO), offset)


def diagonal_scatter(input: Tensor, src: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """A copy of `input` with `src` in place of what `diagonal` shows."""
    plane = _plane("diagonal_scatter", input, dim1, dim2)
    x = moveaxis(input, plane, _LAST_TWO)
    if (wanted := _core.diagonal(x, offset).shape) != checked_tensor("diagonal_scatter", src).shape:
        raise ValueError(f"diagonal_scatter: the diagonal has shape {wanted}, but src has {src.shape}")
    return moveaxis(_core.with_diagonal(x, src, offset), _LAST_TWO, plane)


def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """Square matrices in the axes `dim1` and `dim2`, zero but for a diagonal that holds the last axis."""
    *batch, length = of_rank_at_least("diag_embed", "input", input, 1).shape
    side = length + abs(_arguments.integer("diag_embed", "offset", offset))
    zeros = _core.constant((*batch, side, side), input.dtype, 0)
    return moveaxis(
        _core.with_diagonal(zeros, input, offset), _LAST_TWO, _plane("diag_embed", zeros, dim1, dim2)
    )


def diagflat(input: Tensor, offset: int = 0) -> Tensor:
    """A square matrix that is zero but for a diagonal, which holds all the elements."""
    return diag_embed(ravel(input), offset)


def diag(input: Tensor) -> Tensor:
    """A tensor of twice the rank, with `result[i..., i...] = input[i...]` and zeros elsewhere."""
    return _core.reshape(diagflat(of_rank_at_least("diag", "input", input, 1)), input.shape * 2)


def _diag_part(input_x: Tensor) -> Tensor:
    """The inverse of `diag`."""
    half = checked_tensor("DiagPart", input_x).shape[: input_x.ndim // 2]
    if not half or input_x.shape != half * 2:
        raise ValueError(f"DiagPart: the shape must be two equal halves, but is {input_x.shape}")
    return _core.reshape(_core.copy(diagonal(_core.reshape(input_x, (math.prod(half),) * 2))), half)


def _numbered(op: str, x: Tensor) -> tuple[Tensor, Tensor]:
    """The row and the column of each element of a matrix, as a column and a row."""
    rows, columns = of_rank_at_least(op, "input", x, 2).shape[-2:]
    # Float32 compares fastest, and tells integers apart up to 2^24.
    dtype = dtypes.float32 if rows + columns < 2**23 else dtypes.int64
    return _core.expand_dims(_core.iota(rows, dtype), 1), _core.iota(columns, dtype)


def tril(input: Tensor, diagonal: int = 0) -> Tensor:
    """Each matrix with zeros above a diagonal."""
    rows, columns = _numbered("tril", input)
    return _core.where(columns <= rows + as_int(diagonal), input, False)


def triu(input: Tensor, diagonal: int = 0) -> Tensor:
    """Each matrix with zeros below a diagonal."""
    rows, columns = _numbered("triu", input)
    return _core.where(columns >= rows + as_int(diagonal), input, False)


def matrix_band_part(x: Tensor, lower: int | Tensor, upper: int | Tensor) -> Tensor:
    """Each matrix with zeros beyond so many diagonals below and above the main one. A negative keeps all."""
    op = "matrix_band_part"

    def within(distances: Tensor, name: str, limit: int | Tensor) -> Tensor:
        if not isinstance(limit, Tensor):
            limit = Tensor(_arguments.integer(op, name, limit))
        if limit.size != 1:
            raise ValueError(f"{op}: {name} must be one integer, but has shape {limit.shape}")
        limit = integers(op, name, limit, 0, 1)
        return _core.logical_or(limit < 0, distances <= limit)

    rows, columns = _numbered(op, x)
    offsets = columns - rows
    return _core.where(within(-offsets, "lower", lower) & within(offsets, "upper", upper), x, False)


def _triangle_settings(op: str, row: int, col: int, offset: int, dtype: dtypes.Type) -> dict[str, object]:
    return {
        "row": _arguments.integer(op, "row", row, at_least=0),
        "col": _arguments.integer(op, "col", col, at_least=0),
        "offset": _arguments.integer(op, "offset", offset),
        "dtype": index_dtype(op, "dtype", dtype),
    }


def _triangle(op: str, row: int, col: int, offset: int, dtype: dtypes.Type, is_lower: bool) -> Tensor:
    _triangle_settings(op, row, col, offset, dtype)
    # In row i the lower triangle ends, or the upper one starts, at column i + shift, kept within the matrix.
    shift = min(max(offset, -row - 1), col) + is_lower
    edges = _core.minimum(_core.maximum(_core.iota(row) + shift, 0), col)

    def ramp(count: int) -> int:
        """The sum of min(i, col) over 0 <= i < count."""
        rising = min(max(count, 0), col)
        return rising * (rising - 1) // 2 + max(count - col, 0) * col

    left = ramp(row + shift) - ramp(shift)
    rows, places = spread(edges, left) if is_lower else spread(col - edges, row * col - left)
    columns = places if is_lower else places + _core.gather(edges, rows, 0)
    return _core.cast(_core.stack([rows, columns], 0), dtype)


def tril_indices(row: int, col: int, offset: int = 0, *, dtype: dtypes.Type = dtypes.int64) -> Tensor:
    """The rows, and below them the columns, of the elements that `tril` keeps, in row-major order."""
    return _triangle("tril_indices", row, col, offset, dtype, True)


def triu_indices(row: int, col: int, offset: int = 0, *, dtype: dtypes.Type = dtypes.int64) -> Tensor:
    """The rows, and below them the columns, of the elements that `triu` keeps, in row-major order."""
    return _triangle("triu_indices", row, col, offset, dtype, False)


Diag = class_of("Diag", diag)
DiagPart = class_of("DiagPart", _diag_part)
MatrixBandPart = class_of("MatrixBandPart", matrix_band_part)


class Tril(Primitive):
    """`tril` at a fixed diagonal."""

    def __init__(self, diagonal: int = 0) -> None:
        super().__init__("Tril", diagonal=_arguments.integer("Tril", "diagonal", diagonal))

    def __call__(self, x: Tensor) -> Tensor:
        return tril(x, self.diagonal)


class Triu(Primitive):
    """`triu` at a fixed diagonal."""

    def __init__(self, diagonal: int = 0) -> None:
        super().__init__("Triu", diagonal=_arguments.integer("Triu", "diagonal", diagonal))

    def __call__(self, x: Tensor) -> Tensor:
        return triu(x, self.diagonal)


class _TriangleIndices(Primitive):
    def __init__(self, row: int, col: int, offset: int = 0, dtype: dtypes.Type = dtypes.int32) -> None:
        name = type(self).__name__
        super().__init__(name, **_triangle_settings(name, row, col, offset, dtype))


class TrilIndices(_TriangleIndices):
    """`tril_indices`, with every argument a setting."""

    def __call__(self) -> Tensor:
        return tril_indices(self.row, self.col, self.offset, dtype=self.dtype)


class TriuIndices(_TriangleIndices):
    """`triu_indices`, with every argument a setting."""

    def __call__(self) -> Tensor:
        return triu_indices(self.row, self.col, self.offset, dtype=self.dtype)


class FillDiagonal(Primitive):
    """A copy with `fill_value` where all coordinates are equal.

    With `wrap`, the diagonal of a tall matrix starts again after each gap of one row.
    """

    def __init__(self, fill_value: float, wrap: bool = False) -> None:
        super().__init__(
            "FillDiagonal",
            fill_value=_arguments.of_type("FillDiagonal", "fill_value", fill_value, float, int, bool),
            wrap=_arguments.flag("FillDiagonal", "wrap", wrap),
        )

    def __call__(self, input_x: Tensor) -> Tensor:
        shape = of_rank_at_least("FillDiagonal", "input_x", input_x, 2).shape
        if len(shape) > 2 and len(set(shape)) > 1:
            raise ValueError(f"FillDiagonal: more than two axes must all have one size, but got {shape}")
        step = sum(shape[1] ** power for power in range(len(shape)))
        count = -(-input_x.size // step) if self.wrap else min(shape)
        value = _core.constant((), input_x.dtype, self.fill_value)
        return _core.reshape(_core.update_slice(ravel(input_x), (0,), (count,), (step,), value), shape)
