"""Bands of neighbouring diagonals, packed as the rows of a matrix with the highest diagonal first.

`k` is one offset, or the lowest and the highest. `align` says to which side the shorter rows are pushed:
its first word is for the diagonals above the main one, and its second for those below.
"""

from __future__ import annotations

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, Operand, as_int, as_ints, as_tensor
from ascus.ops._guards import integers, of_rank_at_least, same_dtype
from ascus.ops._primitive import Primitive
from ascus.ops._views import merge_axes

__all__ = [
    "MatrixDiagPartV3", "MatrixDiagV3", "MatrixSetDiagV3", "matrix_diag", "matrix_diag_part",
    "matrix_set_diag",
]  # fmt: skip


def _checked_align(op: str, align: str) -> str:
    return _arguments.one_of(op, "align", align, "RIGHT_LEFT", "LEFT_RIGHT", "LEFT_LEFT", "RIGHT_RIGHT")


def _ends(op: str, k: Ints) -> tuple[int, int]:
    ends = as_ints(integers(op, "k", k, 0, 1) if isinstance(k, Tensor) else k)
    if len(ends) not in (1, 2) or ends[0] > ends[-1]:
        raise ValueError(f"{op}: k must be one offset, or the lowest and the highest, but got {ends}")
    return ends[0], ends[-1]


def _places(op: str, matrices: Tensor, k: Ints, align: str) -> tuple[Tensor, Tensor]:
    """For each element of the packed band, its row-major position in a matrix, and whether it has one."""
    rows, columns = of_rank_at_least(op, "x", matrices, 2).shape[-2:]
    low, high = _ends(op, k)
    if (low != 0 and low <= -rows) or (high != 0 and high >= columns):
        raise ValueError(f"{op}: the diagonals {low} to {high} do not all cross a {rows} by {columns} matrix")
    above, below = (word == "RIGHT" for word in _checked_align(op, align).split("_"))
    width = min(rows + min(high, 0), columns - max(low, 0))
    offsets = Tensor(low) if low == high else _core.expand_dims(high - _core.iota(high - low + 1), 1)
    first_row, first_column = _core.maximum(-offsets, 0), _core.maximum(offsets, 0)
    lengths = _core.minimum(rows - first_row, columns - first_column)
    steps = _core.iota(width) - (width - lengths) * _core.where(offsets > 0, int(above), int(below))
    return (first_row + steps) * columns + first_column + steps, (steps >= 0) & (steps < lengths)


def _lone(op: str, value: Operand, like: Tensor) -> Tensor:
    if isinstance(value, Tensor) and value.size != 1:
        raise ValueError(f"{op}: padding_value must be one element, but has shape {value.shape}")
    return _core.reshape(as_tensor(value, like.dtype), ())


def matrix_diag_part(x: Tensor, k: Ints, padding_value: Operand, align: str = "RIGHT_LEFT") -> Tensor:
    """A diagonal of each matrix, or a band of them whose shorter rows are filled with `padding_value`."""
    positions, exists = _places("matrix_diag_part", x, k, align)
    band = _core.gather(merge_axes(x, -2, -1), positions * exists, -1)
    return _core.where(exists, band, _lone("matrix_diag_part", padding_value, x))


def _with_band(op: str, x: Tensor, band: Tensor, k: Ints, align: str) -> Tensor:
    positions, exists = _places(op, x, k, align)
    if band.shape != (wanted := x.shape[:-2] + positions.shape):
        raise ValueError(f"{op}: the diagonals of {x.shape} have shape {wanted}, but got {band.shape}")
    # What only fills the shorter rows goes to a spare element at the end.
    flat = merge_axes(x, -2, -1)
    roomy = _core.pad(flat, (0,) * flat.ndim, (0,) * (flat.ndim - 1) + (1,))
    written = _core.scatter(roomy, _core.where(exists, positions, -1), band, _core.ScatterMode.Replace, -1)
    return _core.reshape(written[..., :-1], x.shape)


def matrix_set_diag(x: Tensor, diagonal: Tensor, k: Ints = 0, align: str = "RIGHT_LEFT") -> Tensor:
    """A copy of `x` with `diagonal` in place of what `matrix_diag_part` gives."""
    same_dtype("matrix_set_diag", x=x, diagonal=diagonal)
    return _with_band("matrix_set_diag", x, diagonal, k, align)


def matrix_diag(
    x: Tensor,
    k: Ints = 0,
    num_rows: int | Tensor = -1,
    num_cols: int | Tensor = -1,
    padding_value: Operand = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    """Matrices that hold the band `x`, and `padding_value` elsewhere.

    A size of -1 is the least that fits, and two of them give a square.
    """
    op = "matrix_diag"
    low, high = _ends(op, k)
    band_rank = 1 if low == high else 2
    width = of_rank_at_least(op, "x", x, band_rank).shape[-1]
    least = width - min(high, 0), width + max(low, 0)
    given = as_int(num_rows), as_int(num_cols)
    sizes = [fewest if size == -1 else size for size, fewest in zip(given, least, strict=True)]
    if given == (-1, -1):
        sizes = [max(least)] * 2
    if min(sizes[0] - least[0], sizes[1] - least[1]) != 0:
        raise ValueError(
            f"{op}: the diagonals {low} to {high} of a matrix of shape {given} are not {width} long"
        )
    ground = _core.broadcast_to(_lone(op, padding_value, x), (*x.shape[:-band_rank], *sizes))
    return _with_band(op, ground, x, (low, high), align)


class _Aligning(Primitive):
    def __init__(self, align: str = "RIGHT_LEFT") -> None:
        super().__init__(type(self).__name__, align=_checked_align(type(self).__name__, align))


class MatrixDiagV3(_Aligning):
    """`matrix_diag` with a fixed alignment."""

    def __call__(
        self,
        x: Tensor,
        k: Ints = 0,
        num_rows: int | Tensor = -1,
        num_cols: int | Tensor = -1,
        padding_value: Operand = 0,
    ) -> Tensor:
        return matrix_diag(x, k, num_rows, num_cols, padding_value, self.align)


class MatrixDiagPartV3(_Aligning):
    """`matrix_diag_part` with a fixed alignment."""

    def __call__(self, x: Tensor, k: Ints, padding_value: Operand) -> Tensor:
        return matrix_diag_part(x, k, padding_value, self.align)


class MatrixSetDiagV3(_Aligning):
    """`matrix_set_diag` with a fixed alignment."""

    def __call__(self, x: Tensor, diagonal: Tensor, k: Tensor) -> Tensor:
        return matrix_set_diag(x, diagonal, integers("MatrixSetDiagV3", "k", k), self.align)
