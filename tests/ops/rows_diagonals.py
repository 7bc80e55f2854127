"""Rows for diagonals, triangles and bands."""

import numpy as np

import ascus
from ascus import Tensor, mint, ops
from tests.ops.row import EVERY, N, Op, real

CUBE, WIDE = real(N, 4, 5), real(3, 4)


def with_diagonal(offset):
    def like(x, values):
        result = x.copy()
        result[:, np.eye(*x.shape[1:], offset, dtype=bool)] = values
        return result

    return like


def embedded(x):
    return with_diagonal(-1)(np.zeros((len(x), 4, 4), x.dtype), x)


def places_in_band(shape, low, high, align):
    """Pairs of a place in the packed band and one in the matrix."""
    diagonals = [np.argwhere(np.eye(*shape, offset)) for offset in range(high, low - 1, -1)]
    width = max(map(len, diagonals))
    for row, places in enumerate(diagonals):
        side = align.split("_")[high - row < 0]
        for i, place in enumerate(places):
            yield (row, i + (width - len(places) if side == "RIGHT" else 0)), tuple(place)


def packed(low, high, align, width):
    def like(x, filler):
        result = np.full((*x.shape[:-2], high - low + 1, width), filler)
        for in_band, in_matrix in places_in_band(x.shape[-2:], low, high, align):
            result[(..., *in_band)] = x[(..., *in_matrix)]
        return result

    return like


def unpacked(low, high, align):
    def like(x, band):
        result = x.copy()
        for in_band, in_matrix in places_in_band(x.shape[-2:], low, high, align):
            result[(..., *in_matrix)] = band[(..., *in_band)]
        return result

    return like


def filled(wrap):
    def like(x):
        result = x.copy()
        np.fill_diagonal(result, 9, wrap)
        return result

    return like


# fmt: off
DIAGONALS = [
    Op(ops.diagonal, lambda x: x.diagonal(-1, 2, 1), CUBE, -1, 2, 1, kinds=EVERY),
    Op(ops.diagonal, lambda x: x.diagonal(1), WIDE, 1),
    Op(ops.diagonal, lambda x: x.diagonal(4), WIDE, 4),
    Op(ops.diagonal_scatter, with_diagonal(2), CUBE, real(N, 3), 2, 1, 2, kinds=EVERY),
    Op(ops.diag_embed, lambda x: embedded(x).transpose(2, 0, 1), real(N, 3), -1, 2, 0, kinds=EVERY),
    Op(ops.diagflat, lambda x: np.diagflat(x, 2), real(2, 2), 2),
    Op(ops.diag, lambda x: np.diagflat(x).reshape(2, 3, 2, 3), real(2, 3)),
    Op(ops.DiagPart(), lambda x: np.einsum("ijij->ij", x), real(2, 3, 2, 3)),
    Op(mint.diag, lambda x: np.diag(x, -1), real(3), -1),
    Op(mint.diag, lambda x: np.diag(x, -1), WIDE, -1),
    Op(ops.FillDiagonal(9.0, True), filled(True), real(8, 3)),
    Op(ops.FillDiagonal(9.0), filled(False), real(3, 3, 3)),
]

TRIANGLES = [
    Op(ops.tril, lambda x: np.tril(x, 1), CUBE, 1, kinds=EVERY),
    Op(ops.triu, lambda x: np.triu(x, -1), CUBE, -1, kinds=EVERY),
    Op(ops.Tril(-1), lambda x: np.tril(x, -1), WIDE),
    Op(ops.Triu(), np.triu, WIDE),
    Op(ops.matrix_band_part, lambda x: np.tril(np.triu(x, -1), 2), CUBE, 1, Tensor(2)),
    Op(ops.matrix_band_part, np.tril, WIDE, Tensor([-1]), 0),
    *(Op(ops.tril_indices, lambda k=k: np.array(np.tril_indices(5, k, 3)), 5, 3, k) for k in (-9, -2, 1, 9)),
    *(Op(ops.triu_indices, lambda k=k: np.array(np.triu_indices(4, k, 5)), 4, 5, k) for k in (-9, -2, 2, 9)),
    Op(ops.TrilIndices(3, 3), lambda: np.array(np.tril_indices(3))),
    Op(ops.TriuIndices(3, 0, dtype=ascus.int64), lambda: np.zeros((2, 0), int)),
]

BANDS = [
    Op(ops.matrix_diag_part, packed(-2, 2, "RIGHT_LEFT", 4), CUBE, Tensor([-2, 2]), real(), kinds="ifc"),
    Op(ops.MatrixDiagPartV3("LEFT_RIGHT"), packed(-2, 3, "LEFT_RIGHT", 3), WIDE, Tensor([-2, 3]), real()),
    Op(ops.matrix_diag_part, lambda x: x.diagonal(-1), WIDE, -1, 0),
    Op(ops.matrix_set_diag, unpacked(1, 3, "LEFT_LEFT"), CUBE, real(N, 3, 4), Tensor([1, 3]), "LEFT_LEFT", kinds="bif"),
    Op(ops.MatrixSetDiagV3("RIGHT_RIGHT"), unpacked(-2, 2, "RIGHT_RIGHT"), WIDE, real(5, 3), Tensor([-2, 2])),
    Op(ops.matrix_diag, embedded, real(N, 3), -1),
    Op(ops.MatrixDiagV3(), lambda x, v: unpacked(-1, 1, "RIGHT_LEFT")(np.full((5, 3), v), x), real(3, 3), Tensor([-1, 1]), Tensor(5), Tensor(-1), real()),
]
# fmt: on
