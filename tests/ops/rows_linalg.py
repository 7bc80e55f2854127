"""Rows for factorizations, solvers and functions of matrices."""

import math
from functools import partial

import numpy as np
from numpy import linalg

from ascus import Tensor, mint, ops, scipy
from tests.ops.matrices import (
    adjoint,
    definite,
    in_parts,
    like,
    screened,
    shuffled,
    through_complex,
    well_posed,
)
from tests.ops.row import N, Op, real

SQUARE, TALL, WIDE, SIDES = real(N, 3, 3), real(N, 4, 2), real(N, 2, 4), real(N, 3, 2)
ONE = real(3, 3)
COMPLEX_SQUARE, COMPLEX_TALL, COMPLEX_WIDE = real(2, 2, 3, 3), real(2, 2, 4, 2), real(2, 2, 2, 4)
PIVOTS, ORDER = Tensor([3, 3, 3]), [2, 0, 1]


def substituted(a, b, lower=True, unit=False):
    """Substitution, in which a NaN spoils only the unknowns that come after it."""
    x, size = np.zeros((*a.shape[:-2], *b.shape[-2:]), np.result_type(a, b)), a.shape[-1]
    for i in range(size) if lower else reversed(range(size)):
        known = slice(0, i) if lower else slice(i + 1, size)
        rest = b[..., i, :] - (a[..., i, known, None] * x[..., known, :]).sum(-2)
        x[..., i, :] = rest if unit else rest / a[..., i, i, None]
    return x


def by_cholesky(factor, b):
    return substituted(adjoint(factor), substituted(factor, b), lower=False)


def by_lu(packed, b):
    return substituted(packed, substituted(packed, b[..., ORDER, :], unit=True), lower=False)


def eliminated(a):
    """Gaussian elimination: the packed factors, the pivots and the order of the rows."""
    work, items = a.reshape(math.prod(a.shape[:-2]), *a.shape[-2:]).copy(), np.arange(math.prod(a.shape[:-2]))
    order, pivots = np.tile(np.arange(a.shape[-2]), (len(items), 1)), []
    for j in range(min(a.shape[-2:])):
        pivots.append(j + abs(work[:, j:, j]).argmax(1))
        for x in (work, order):
            x[items, j], x[items, pivots[-1]] = x[items, pivots[-1]], x[items, j]
        work[:, j + 1 :, j] /= work[:, j, j, None]
        work[:, j + 1 :, j + 1 :] -= work[:, j + 1 :, j, None] * work[:, None, j, j + 1 :]
    pivots = np.stack(pivots, -1).reshape(*a.shape[:-2], len(pivots))
    return work.reshape(a.shape), pivots, order.reshape(a.shape[:-1])


def packed_lu(a):
    return scipy.ops.LU()(a)[0]


def lu_with_matrix(a):
    packed, pivots, order = eliminated(a)
    return packed, pivots, np.eye(a.shape[-2], dtype=int)[order].swapaxes(-1, -2)


def triangles(packed):
    side = min(packed.shape[-2:])
    return np.tril(packed[..., :side], -1) + np.eye(packed.shape[-2], side), np.triu(packed[..., :side, :])


def householder(a):
    packed, scales = linalg.qr(a, "raw")
    return packed.swapaxes(-1, -2), scales


def projectors(vectors, others=None):
    """The outer product of each column with that of `others`, which does not depend on their common phase."""
    return vectors[..., :, None, :] * (vectors if others is None else others).conj()[..., None, :, :]


def svd_terms(a, full=False):
    side = min(a.shape[-2:])
    if isinstance(a, Tensor):
        s, u, v = ops.Svd(full)(a)
    else:
        u, s, v = linalg.svd(a, full)
        s, v = s.astype(a.dtype), adjoint(v)
    rest = [x[..., side:] @ adjoint(x[..., side:]) for x in (u, v) if x.shape[-1] > side]
    return s, projectors(u[..., :side], v[..., :side]), *rest


def eigh_terms(a):
    values, vectors = ops.Eigh()(a) if isinstance(a, Tensor) else linalg.eigh(a)
    return values.astype(a.dtype), projectors(vectors)


def eig_terms(a):
    """Sums over the eigenvalues, as they come in no order."""
    values, vectors = ops.eig(a) if isinstance(a, Tensor) else linalg.eig(a)
    alone = ops.eigvals(a) if isinstance(a, Tensor) else values
    return (projectors(vectors) * values[..., None, None, :]).sum(-1), (alone * alone).sum(-1)


def rotating(x):
    """Real matrices with a pair of complex eigenvalues."""
    return x * 0.125 + like(x, np.array([[1.0, -2, 0], [2, 1, 0], [0, 0, 4]]))


def of_eigenvalues(function):
    def reference(a):
        values, vectors = linalg.eig(a)
        result = vectors * function(values.astype(complex))[..., None, :] @ linalg.inv(vectors)
        return result if np.iscomplexobj(a) else result.real

    return screened(reference)


def eigenvalues(a, side="L"):
    used = np.tril(a) if side == "L" else np.triu(a)
    return screened(lambda x: linalg.eigvalsh(x, side).astype(a.dtype))(used)


def ridge(a, b, penalty=0.5):
    return linalg.solve(adjoint(a) @ a + penalty * np.eye(a.shape[-1]), adjoint(a) @ b)


def tridiagonal(rows):
    return np.stack([np.diag(a[:-1], 1) + np.diag(b) + np.diag(c[1:], -1) for a, b, c in rows])


def with_scales(function):
    return lambda a, *rest: function(*(ops.geqrf(a) if isinstance(a, Tensor) else householder(a)), *rest)


def first_columns(a):
    return with_scales(ops.orgqr)(a)


def times_adjoint_q(a, b):
    return with_scales(ops.Ormqr(False, True))(a, b)


cholesky, inv, solve = screened(linalg.cholesky), screened(linalg.inv), screened(linalg.solve)
upper_cholesky = screened(lambda a: adjoint(linalg.cholesky(a)))
det, pinv, qr = screened(linalg.det), screened(linalg.pinv), screened(linalg.qr)

# fmt: off
FACTORIZATIONS = [
    well_posed(ops.cholesky, cholesky, SQUARE, made=definite),
    well_posed(ops.Cholesky(True), upper_cholesky, ONE, made=definite),
    through_complex(ops.cholesky, cholesky, COMPLEX_SQUARE, made=definite),
    well_posed(ops.Lu(), lambda a: (screened(eliminated)(a)[0], screened(eliminated)(a)[2]), SQUARE, made=shuffled),
    *(well_posed(scipy.ops.LU(), screened(lu_with_matrix), x, made=shuffled) for x in (TALL, WIDE)),
    *(through_complex(packed_lu, screened(lambda a: eliminated(a)[0]), x, made=shuffled) for x in (COMPLEX_TALL, COMPLEX_WIDE)),
    Op(ops.lu_unpack, lambda x: (np.eye(3)[ORDER].T, *triangles(x)), real(3, 4), PIVOTS),
    Op(ops.LuUnpack(), lambda x: (np.eye(3)[ORDER].T, *triangles(x)), ONE, PIVOTS),
    *(well_posed(ops.qr, qr, x) for x in (TALL, WIDE)),
    *(through_complex(ops.qr, qr, x) for x in (COMPLEX_TALL, COMPLEX_WIDE)),
    well_posed(ops.Qr(True), lambda a: (screened(partial(linalg.qr, mode="complete"))(a)[0], np.triu(screened(householder)(a)[0])), TALL),
    well_posed(mint.linalg.qr, qr, ONE),
    *(well_posed(ops.geqrf, screened(householder), x) for x in (SQUARE, TALL, WIDE)),
    *(through_complex(ops.geqrf, screened(householder), x) for x in (COMPLEX_TALL, COMPLEX_WIDE)),
    well_posed(first_columns, screened(lambda a: linalg.qr(a)[0]), TALL),
    well_posed(times_adjoint_q, screened(lambda a, b: b @ adjoint(linalg.qr(a, "complete")[0])), TALL, real(N, 3, 4)),
    well_posed(ops.svd, screened(lambda a: linalg.svd(a, compute_uv=False).astype(a.dtype)), WIDE, compute_uv=False),
    well_posed(svd_terms, screened(svd_terms), TALL),
    *(well_posed(svd_terms, screened(partial(svd_terms, full=True)), x, True, slack=8) for x in (real(4, 2), real(2, 4))),
    *(through_complex(svd_terms, screened(svd_terms), x) for x in (COMPLEX_SQUARE, COMPLEX_WIDE)),
    well_posed(ops.Eigh(False, False), partial(eigenvalues, side="U"), real(2, 3, 3), made=definite),
    well_posed(eigh_terms, screened(eigh_terms), SQUARE, made=definite),
    through_complex(eigh_terms, screened(eigh_terms), COMPLEX_SQUARE, made=definite),
    well_posed(in_parts(eig_terms), in_parts(screened(lambda a: [y + 0j for y in eig_terms(a)])), SQUARE, made=rotating),
    through_complex(eig_terms, screened(eig_terms), COMPLEX_SQUARE),
]

SOLVERS = [
    well_posed(ops.inverse, inv, SQUARE, made=shuffled),
    well_posed(ops.MatrixInverse(True), lambda a: inv(adjoint(a)), ONE),
    well_posed(ops.matrix_solve, solve, SQUARE, real(1, 3, 2), made=shuffled),
    through_complex(ops.MatrixSolve(True), lambda a, b: solve(adjoint(a), b), COMPLEX_SQUARE, real(2, 3, 2)),
    well_posed(ops.MatrixTriangularSolve(), substituted, SQUARE, SIDES),
    through_complex(ops.MatrixTriangularSolve(False, True), lambda a, b: substituted(adjoint(a), b), COMPLEX_SQUARE, real(3, 2)),
    well_posed(lambda a, b: mint.triangular_solve(b, a, False, True, True), lambda a, b: (substituted(a.T, b, False, True), a), ONE, real(3, 2)),
    well_posed(lambda a, b: ops.cholesky_solve(b, a), by_cholesky, SQUARE, SIDES),
    well_posed(lambda a, b: ops.CholeskySolve(True)(b, a), lambda a, b: by_cholesky(adjoint(a), b), ONE, real(3, 2)),
    well_posed(ops.cholesky_inverse, lambda a: by_cholesky(a, np.eye(3)), SQUARE),
    well_posed(ops.CholeskyInverse(True), lambda a: by_cholesky(adjoint(a), np.eye(3)), ONE),
    well_posed(lambda a, b: ops.lu_solve(b, a, PIVOTS), by_lu, ONE, real(3, 2)),
    well_posed(ops.TridiagonalSolve(), lambda a, b: solve(tridiagonal(a), b), real(2, 3, 3), real(2, 3, 2), made=lambda x: x + like(x, np.array([[0.0], [9], [0]]))),
    *(well_posed(ops.pinv, pinv, x) for x in (TALL, WIDE)),
    through_complex(ops.pinv, pinv, COMPLEX_WIDE),
    well_posed(ops.lstsq, screened(lambda a, b: linalg.lstsq(a, b, None)[0]), real(2, 4), real(2, 3)),
    well_posed(ops.Lstsq(l2_regularizer=0.5), screened(ridge), real(4, 2), real(4, 3)),
    well_posed(ops.MatrixSolveLs(), screened(ridge), TALL, real(N, 4, 3), Tensor(np.float64(0.5))),
]

FUNCTIONS = [
    well_posed(ops.det, det, SQUARE, made=shuffled),
    through_complex(ops.det, det, COMPLEX_SQUARE, made=shuffled),
    well_posed(ops.slogdet, screened(lambda a: [y.astype(a.dtype) for y in linalg.slogdet(a)]), real(N, 4, 4), made=shuffled),
    well_posed(ops.logdet, lambda a: np.log(det(a)[0]), SQUARE),
    through_complex(ops.logdet, lambda a: np.log(det(a)[0]), COMPLEX_SQUARE),
    Op(ops.matrix_power, lambda a: a @ a @ a @ a @ a, SQUARE, 5, kinds="ifc", slack=4),
    well_posed(ops.MatrixPower(-2), screened(partial(linalg.matrix_power, n=-2)), ONE),
    well_posed(ops.matrix_exp, of_eigenvalues(np.exp), SQUARE, made=rotating, slack=8),
    through_complex(ops.MatrixLogarithm(), of_eigenvalues(np.log), COMPLEX_SQUARE, made=rotating),
]
# fmt: on

# Their rows reach them through a wrapper that orders the operands or takes out a choice of phase.
TESTED_ELSEWHERE = [
    ops.CholeskySolve, ops.MatrixLogarithm, ops.MatrixSolve, ops.Ormqr, ops.Svd, ops.cholesky_solve, ops.eig,
    ops.eigvals, ops.lu_solve, ops.orgqr, ops.ormqr, mint.triangular_solve,
    # See test_linalg.py.
    ops.Eig, ops.SelfAdjointEig,
]  # fmt: skip
