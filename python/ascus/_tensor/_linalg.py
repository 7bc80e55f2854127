"""The methods that multiply, measure, decompose and solve."""

from __future__ import annotations

from typing import TYPE_CHECKING

import ascus
from ascus import _arguments
from ascus._tensor._spellings import InPlace, Spelling

if TYPE_CHECKING:
    from ascus._tensor import Tensor


class LinearAlgebra:
    __slots__ = ()

    def dot(self: Tensor, other: Tensor) -> Tensor:
        """The inner product of two vectors; for higher ranks, as `ops.dot`."""
        return ascus.mint.dot(self, other) if self.ndim == 1 else ascus.ops.dot(self, other)

    def addr(self: Tensor, vec1: Tensor, vec2: Tensor, beta: float = 1, alpha: float = 1) -> Tensor:
        """`beta` times this matrix, plus `alpha` times the outer product of two vectors."""
        return ascus.ops.addr(self, vec1, vec2, beta=beta, alpha=alpha)

    def qr(self: Tensor, some: bool = True) -> tuple[Tensor, ...]:
        """An orthonormal and an upper triangular factor. The first is square unless `some` is set."""
        return ascus.ops.qr(self, "reduced" if _arguments.flag("Tensor.qr", "some", some) else "complete")

    addbmm = Spelling()
    addmm = Spelling()
    addmm_ = InPlace()
    addmv = Spelling()
    adjoint = Spelling()
    baddbmm = Spelling()
    bmm = Spelling()
    cholesky = Spelling()
    cholesky_inverse = Spelling()
    cholesky_solve = Spelling()
    cross = Spelling()
    det = Spelling()
    eigvals = Spelling()
    geqrf = Spelling()
    ger = Spelling()
    inner = Spelling()
    inverse = Spelling()
    log_matrix_determinant = Spelling()
    logdet = Spelling()
    lstsq = Spelling()
    lu_solve = Spelling()
    matmul = Spelling(tensor2="other")
    matrix_determinant = Spelling()
    matrix_power = Spelling()
    mm = Spelling()
    norm = Spelling()
    orgqr = Spelling()
    ormqr = Spelling(input2="tau", input3="other")
    outer = Spelling()
    renorm = Spelling()
    slogdet = Spelling()
    svd = Spelling()
    triangular_solve = Spelling("mint.triangular_solve")
