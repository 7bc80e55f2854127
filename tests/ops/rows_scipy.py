"""Rows for `ascus.scipy.linalg`, which takes no halves. test_scipy.py has the optimizers and the rest."""

import numpy as np
from numpy import linalg

from ascus import Tensor, scipy
from tests.ops.matrices import adjoint, definite, screened, shuffled, well_posed
from tests.ops.row import N, Op, covering, real
from tests.ops.rows_linalg import eigenvalues, eliminated, lu_with_matrix, substituted, triangles

ONE, VECTOR = real(3, 3), real(3)


def widened(function, **options):
    """`function` in at least single precision and without its check for NaN, both of which the laws need."""

    @covering(*getattr(function, "covers", [function]))
    def call(*operands):
        wide = [x.float() if x.itemsize == 2 else x for x in operands]
        results = function(*wide, **options, check_finite=False)
        results = [y for y in (results if isinstance(results, tuple) else [results]) if isinstance(y, Tensor)]
        return [y.astype(operands[0].dtype) if y.is_floating_point() else y for y in results]

    call.__name__ = function.__name__
    return call


@covering(scipy.linalg.cho_factor, scipy.linalg.cho_solve)
def by_cholesky(a, b, **options):
    return scipy.linalg.cho_solve(scipy.linalg.cho_factor(a, **options), b, **options)


@covering(scipy.linalg.lu_solve)
def by_transposed_lu(a, b, **options):
    return scipy.linalg.lu_solve(scipy.linalg.lu_factor(a, **options), b, 1, **options)


def unpacked(a):
    packed, _, permutation = screened(lu_with_matrix)(a)
    return permutation, *triangles(packed)


# fmt: off
LINALG = [
    well_posed(widened(scipy.linalg.cholesky), screened(lambda a: adjoint(linalg.cholesky(a))), ONE, made=definite),
    well_posed(widened(scipy.linalg.det), screened(linalg.det), ONE),
    well_posed(widened(scipy.linalg.inv), screened(linalg.inv), ONE),
    well_posed(widened(scipy.linalg.eigh, eigvals_only=True), eigenvalues, ONE, made=definite),
    well_posed(widened(scipy.linalg.lu_factor), screened(lambda a: eliminated(a)[:2]), ONE, made=shuffled),
    well_posed(widened(scipy.linalg.lu), unpacked, real(4, 3), made=shuffled),
    well_posed(widened(by_cholesky), screened(linalg.solve), ONE, VECTOR, made=definite),
    well_posed(widened(by_transposed_lu), screened(lambda a, b: linalg.solve(a.T, b)), ONE, VECTOR, made=shuffled),
    well_posed(scipy.ops.SolveTriangular(trans="C"), lambda a, b: substituted(adjoint(a), b[..., None])[..., 0], real(N, 3, 3), real(N, 3)),
    well_posed(widened(scipy.linalg.solve_triangular, lower=True), substituted, ONE, real(3, 2)),
    Op(scipy.linalg.block_diag, lambda a, b: np.block([[a, np.zeros((3, 3))], [np.zeros(3), b]]), ONE, VECTOR),
]
# fmt: on

# In test_scipy.py.
TESTED_ELSEWHERE = [
    scipy.linalg.lstsq, scipy.linalg.lu_pivots_to_permutation, scipy.ops.Eig, scipy.ops.LinearSumAssignment,
    scipy.optimize.line_search, scipy.optimize.linear_sum_assignment, scipy.optimize.minimize,
    scipy.sparse.linalg.bicgstab, scipy.sparse.linalg.cg, scipy.sparse.linalg.gmres,
]  # fmt: skip
