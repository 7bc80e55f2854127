"""Rows for products of vectors, matrices and tensors."""

from functools import partial

import numpy as np

from ascus import mint, ops
from tests.ops.row import N, Op, positive, real

X, IMAGES = real(N, 7), real(N, 4, 7, 6)


def einsum_row(equation, *operands, **options):
    return Op(ops.einsum, partial(np.einsum, equation), equation, *operands, **options)


def tridiagonal_product(above, middle, below, rhs):
    result = middle[:, 0, :, None] * rhs
    result[:, :-1] += above[:, 0, :-1, None] * rhs[:, 1:]
    result[:, 1:] += below[:, 0, 1:, None] * rhs[:, :-1]
    return result


# fmt: off
PRODUCTS = [
    Op(ops.matmul, np.matmul, X, real(7, 5), kinds="iufc"),
    Op(ops.matmul, np.matmul, positive(4, N), positive(N, 5)),
    Op(ops.matmul, np.matmul, real(N, 1, 3, 4), real(2, 4, 5), kinds="ifc"),
    Op(ops.matmul, np.matmul, real(4), real(N, 4, 5)),
    Op(ops.matmul, np.matmul, real(N, 3, 4), real(4)),
    Op(ops.matmul, np.matmul, positive(N), positive(N)),
    Op(ops.matmul, np.matmul, real(N, 1), real(1, 33)),
    Op(ops.mm, np.matmul, real(N, 131), real(131, 67)),
    Op(ops.bmm, np.matmul, real(N, 17, 9), real(N, 9, 33)),
    Op(ops.MatMul(True, True), lambda a, b: a.T @ b.T, real(7, N), real(5, 7)),
    Op(ops.BatchMatMul(transpose_b=True), lambda a, b: a @ b.swapaxes(1, 2), real(N, 2, 4), real(N, 5, 4)),
    Op(ops.outer, np.outer, real(N), real(4), kinds="ifc"),
    Op(ops.dot, np.dot, X, real(2, 7, 3)),
    Op(ops.tensor_dot, np.tensordot, real(N, 2, 4), real(2, 4, 5), 2),
    Op(ops.tensor_dot, lambda a, b: np.tensordot(a, b, ((2, 0), (0, 1))), real(2, N, 4), real(4, 2), ((2, 0), (0, 1))),
    Op(ops.dense, lambda x, w, b: x @ w.T + b, real(N, 2, 19), real(33, 19), real(33)),
    Op(ops.dense, lambda x, w: x @ w.T, X, real(1, 7)),
    Op(ops.dense, lambda x, w, b: x @ w + b, X, real(7), real()),
    Op(ops.bias_add, lambda x, b: x + b[:, None, None], IMAGES, real(4)),
    Op(ops.BiasAdd("NHWC"), np.add, IMAGES, real(6)),
    Op(ops.mv, np.matmul, X, real(7)),
    Op(ops.ger, np.outer, real(N), real(4)),
    Op(ops.addmm, lambda x, a, b: x + a @ b, real(5), X, real(7, 5), kinds="ifc"),
    Op(ops.addmm, lambda x, a, b: 0.5 * x - 2 * a @ b, real(N, 5), X, real(7, 5), beta=0.5, alpha=-2),
    Op(ops.addmv, lambda x, a, b: a @ b, real(N), X, real(7), beta=0),
    Op(ops.addr, lambda x, a, b: 2 * x + np.outer(a, b), real(N, 1), real(N), real(4), beta=2, kinds="if"),
    Op(ops.addbmm, lambda x, a, b: x + 3 * (a @ b).sum(0), real(5), real(2, N, 4), real(2, 4, 5), alpha=3),
    Op(ops.baddbmm, lambda x, a, b: 2 * x + 3 * a @ b, real(2, 5), real(N, 2, 4), real(N, 4, 5), 2, 3),
    Op(ops.bidense, lambda a, b, w, c: np.einsum("nmi,oij,nmj->nmo", a, w, b) + c, real(N, 2, 4), real(N, 2, 5), real(6, 4, 5), real(6)),
    Op(ops.adjoint, lambda x: x.conj().swapaxes(1, 2), real(N, 2, 4), kinds="ifc"),
    Op(ops.trace, np.trace, real(N, 4), kinds="ifc"),
    Op(ops.vander, lambda x: np.vander(x, 4), real(N), 4, kinds="if"),
    Op(ops.TridiagonalMatMul(), tridiagonal_product, real(N, 1, 4), real(N, 1, 4), real(N, 1, 4), real(N, 4, 2), kinds="fc"),
    Op(mint.addbmm, lambda x, a, b: x + (a @ b).sum(0), real(5), real(2, N, 4), real(2, 4, 5)),
    Op(mint.einsum, np.trace, "ii", real(4, 4)),
    Op(mint.bmm, np.matmul, real(N, 2, 4), real(N, 4, 5)),
    Op(mint.baddbmm, lambda x, a, b: x + 3 * a @ b, real(5), real(N, 2, 4), real(N, 4, 5), alpha=3),
    Op(mint.mv, np.matmul, X, real(7)),
    Op(mint.dot, np.dot, positive(N), positive(N)),
    Op(mint.trace, np.trace, real(3, 4), kinds="bif"),
]

CONTRACTIONS = [
    Op(ops.inner, np.inner, real(N, 2, 4), real(5, 4), kinds="ifc"),
    Op(ops.inner, np.inner, X, real()),
    Op(ops.batch_dot, partial(np.einsum, "bik,bjkl->bijl"), real(N, 2, 4), real(N, 3, 4, 5)),
    Op(ops.batch_dot, lambda a, b: (a * b).sum(1, keepdims=True), X, X, -1),
    Op(ops.vecdot, lambda a, b: (a.conj() * b).sum(1), real(N, 4, 2), real(4, 1), axis=1, kinds="ifc"),
    Op(ops.kron, np.kron, real(N, 2, 3), real(4, 2), kinds="ifc"),
    Op(ops.cross, np.cross, real(N, 3), real(1, 3), -1, kinds="ifc"),
    Op(ops.Cross(), partial(np.cross, axis=1), real(2, 3, 3), real(2, 3, 3)),
    einsum_row("bij,bjk->bik", real(N, 2, 4), real(N, 4, 5), kinds="bifc"),
    einsum_row("...ij,...j", real(N, 1, 2, 4), real(5, 4)),
    einsum_row("iji->j", real(4, N, 4), kinds="if"),
    einsum_row("ba, Ac", real(N, 2), real(4, 5)),
    einsum_row("ab,cd,bc,->da", real(N, 2), real(4, 5), real(2, 4), real()),
    einsum_row("ij,ijk->i", real(N, 1), real(N, 4, 2)),
    Op(ops.Einsum("ij,ij->j"), partial(np.einsum, "ij,ij->j"), [real(4, N), real(4, N)]),
]
# fmt: on
