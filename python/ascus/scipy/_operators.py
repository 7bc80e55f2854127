"""The operator classes behind `ascus.scipy`."""

from __future__ import annotations

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._factorizations import row_picker
from ascus.ops._matrices import transposed
from ascus.ops._primitive import PlainPrimitive, Primitive
from ascus.scipy.linalg import solve_triangular
from ascus.scipy.optimize import linear_sum_assignment

__all__ = ["LU", "Eig", "LinearSumAssignment", "SolveTriangular"]


class Eig(ops.Eig):
    """`ops.Eig`, with eigenvectors by default."""

    def __init__(self, compute_v: bool = True) -> None:
        super().__init__(compute_v)


class LU(PlainPrimitive):
    """The packed factors and the pivots of `linalg.lu_factor`, and the permutation matrix of `linalg.lu`."""

    def __call__(self, a: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        packed, pivots = _core.lu(a)
        return packed, pivots, transposed(row_picker(pivots, a.shape[-2], dtypes.int32))


class SolveTriangular(Primitive):
    """`linalg.solve_triangular`."""

    def __init__(self, lower: bool = False, unit_diagonal: bool = False, trans: str = "N") -> None:
        super().__init__(
            "SolveTriangular",
            lower=_arguments.flag("SolveTriangular", "lower", lower),
            unit_diagonal=_arguments.flag("SolveTriangular", "unit_diagonal", unit_diagonal),
            trans=_arguments.of_type("SolveTriangular", "trans", trans, str),
        )

    def __call__(self, a: Tensor, b: Tensor) -> Tensor:
        return solve_triangular(a, b, self.trans, self.lower, self.unit_diagonal, check_finite=False)


class LinearSumAssignment(PlainPrimitive):
    """`optimize.linear_sum_assignment`, with each result as a matrix of one row."""

    def __call__(self, cost_matrix: Tensor, dimension_limit: Tensor, maximize: bool) -> tuple[Tensor, ...]:
        matched = linear_sum_assignment(cost_matrix, maximize, dimension_limit)
        return tuple(_core.expand_dims(positions, 0) for positions in matched)
