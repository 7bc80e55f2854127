"""Linear systems, inverses and least squares, for each matrix of a batch. Batch axes broadcast."""

from __future__ import annotations

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops import _products
from ascus.ops._adapt import Operand, as_tensor, checked_tensor, widened
from ascus.ops._factorizations import pivots_from_zero
from ascus.ops._matrices import (
    BATCHES,
    MATRICES,
    heights,
    identity,
    mirrored,
    require_inexact,
    require_rank,
    require_square,
    rounded_like,
    transposed,
)
from ascus.ops._primitive import Primitive, class_of

__all__ = [
    "CholeskyInverse", "CholeskySolve", "Lstsq", "LuSolve", "MatrixInverse", "MatrixSolve", "MatrixSolveLs",
    "MatrixTriangularSolve", "TridiagonalSolve", "cholesky_inverse", "cholesky_solve", "inverse", "lstsq",
    "lu_solve", "matrix_solve", "pinv",
]  # fmt: skip


def identity_for(op: str, x: Tensor) -> Tensor:
    """The identity of the size and dtype of the square matrices `x`."""
    require_square(op, x)
    return identity(x.shape[-1], x.shape[-1], x.dtype)


def inverse(input: Tensor) -> Tensor:
    """The inverse of each matrix. A singular one is a ValueError."""
    return _core.solve(input, identity_for("inverse", input), "inverse")


def matrix_solve(matrix: Tensor, rhs: Tensor, adjoint: bool = False) -> Tensor:
    """The `x` for which `matrix @ x = rhs`; with `adjoint`, `matrix.H @ x`. It must not be singular."""
    if checked_tensor("matrix_solve", matrix).ndim != checked_tensor("matrix_solve", rhs).ndim:
        raise ValueError(f"matrix_solve: the shapes {matrix.shape} and {rhs.shape} must have one rank")
    is_adjoint = _arguments.flag("matrix_solve", "adjoint", adjoint)
    return _core.solve(_products.adjoint(matrix) if is_adjoint else matrix, rhs, "matrix_solve")


def triangular_solve(
    op: str, a: Tensor, b: Tensor, lower: bool, unit: bool = False, form: str = "N"
) -> Tensor:
    """Solves with one triangle of `a`: as it is ("N"), transposed ("T"), or conjugated too ("C")."""
    require_square(op, a)
    if form != "N":
        a, lower = transposed(a) if form == "T" else _products.adjoint(a), not lower
    return _core.triangular_solve(a, b, lower, unit, op)


def cholesky_solve(input: Tensor, input2: Tensor, upper: bool = False) -> Tensor:
    """The `x` for which `A @ x = input`, where `input2` is `cholesky(A, upper)`."""
    require_inexact("cholesky_solve", input, input2)
    factor, x = widened(input2), widened(input)
    for form in "CN" if _arguments.flag("cholesky_solve", "upper", upper) else "NC":
        x = triangular_solve("cholesky_solve", factor, x, not upper, form=form)
    return rounded_like(x, input)


def cholesky_inverse(input_x: Tensor, upper: bool = False) -> Tensor:
    """The inverse of `A`, from `cholesky(A, upper)`."""
    return cholesky_solve(identity_for("cholesky_inverse", input_x), input_x, upper)


def lu_solve(b: Tensor, LU_data: Tensor, LU_pivots: Tensor) -> Tensor:
    """The `x` for which `A @ x = b`, from the packed LU factors of `A` and pivots that count from one."""
    return _core.lu_solve(LU_data, pivots_from_zero("lu_solve", LU_pivots), b, False)


def rounding_level(x: Tensor) -> float:
    """The share of the largest singular value of `x` below which the others may be mere rounding."""
    is_double = x.dtype in (dtypes.float64, dtypes.complex128)
    return max(x.shape[-2:]) * (2.0**-52 if is_double else 2.0**-23)


def pinv(
    x: Tensor, *, atol: Operand | None = None, rtol: Operand | None = None, hermitian: bool = False
) -> Tensor:
    """The Moore-Penrose pseudo-inverse. With `hermitian`, only the lower triangle is read.

    Singular values count as zero up to `atol`, or `rtol` times the largest; tensors of these broadcast with
    the batch axes. Unless one is given, `rtol` is the dtype's precision times the longer side.
    """
    require_inexact("pinv", x)
    require_rank("pinv", "matrices", BATCHES, x)
    if _arguments.flag("pinv", "hermitian", hermitian):
        require_square("pinv", x)
        x = mirrored(x, True)
    for name, tolerance in {"atol": atol, "rtol": rtol}.items():
        _arguments.of_type("pinv", name, tolerance, float, int, Tensor, type(None))
    absolute = as_tensor(0 if atol is None else atol, dtypes.float64)
    usual = _core.cast(absolute <= 0, dtypes.float64) * rounding_level(x)
    relative = usual if rtol is None else as_tensor(rtol, dtypes.float64)
    batch = (absolute + relative + _core.constant(x.shape[:-2], dtypes.float64, 0)).shape
    return _core.pseudo_inverse(_core.broadcast_to(x, batch + x.shape[-2:]), absolute, relative)


def require_system(op: str, a: Tensor, b: Tensor) -> None:
    """Raises unless `a @ x = b` is a system of equations, in a floating or complex dtype."""
    require_inexact(op, a, b)
    require_rank(op, "matrices", BATCHES, a, b)
    if a.shape[-2] != b.shape[-2]:
        raise ValueError(f"{op}: the matrix {a.shape} and the right side {b.shape} must have as many rows")


def _least_squares(op: str, a: Tensor, b: Tensor, penalty: Tensor | None) -> Tensor:
    """The shortest `x` that minimises `|a @ x - b|² + penalty * |x|²`."""
    require_system(op, a, b)
    rows, columns = a.shape[-2:]
    wide = widened(a)
    if penalty is not None:
        # The penalty is the error of further equations, `sqrt(penalty) * x = 0`.
        weights = identity(columns, columns, wide.dtype) * _core.cast(_core.sqrt(penalty), wide.dtype)
        wide = _core.concatenate([wide, _core.broadcast_to(weights, (*a.shape[:-2], columns, columns))], -2)
    return rounded_like(_core.matmul(pinv(wide)[..., :rows], widened(b)), a)


def lstsq(input: Tensor, A: Tensor) -> Tensor:
    """The shortest `x` for which `input @ x` is nearest to `A`. A vector `A` counts as a column."""
    return Lstsq()(input, A)


class Lstsq(Primitive):
    """`lstsq`, with `l2_regularizer` times the square of the solution added to the error.

    Singular values are used whatever `fast` says: they give the same solution, more accurately.
    """

    def __init__(self, fast: bool = True, l2_regularizer: float = 0.0) -> None:
        _arguments.number("Lstsq", "l2_regularizer", l2_regularizer, "[0, inf)")
        super().__init__("Lstsq", fast=_arguments.flag("Lstsq", "fast", fast), l2_regularizer=l2_regularizer)

    def __call__(self, x: Tensor, a: Tensor) -> Tensor:
        sides = _core.expand_dims(a, 1) if checked_tensor("lstsq", a).ndim == 1 else a
        require_rank("lstsq", "matrices", MATRICES, x, sides)
        penalty = as_tensor(self.l2_regularizer, dtypes.float64) if self.l2_regularizer else None
        return _least_squares("lstsq", x, sides, penalty)


class MatrixSolveLs(Primitive):
    """`Lstsq` for batches. As in MindSpore, the regularizer counts only with `fast`."""

    def __init__(self, fast: bool = True) -> None:
        super().__init__("MatrixSolveLs", fast=_arguments.flag("MatrixSolveLs", "fast", fast))

    def __call__(self, matrix: Tensor, rhs: Tensor, l2_regularizer: Tensor) -> Tensor:
        if checked_tensor(self.name, l2_regularizer).dtype is not dtypes.float64:
            raise TypeError(f"{self.name}: l2_regularizer must be Float64, but is {l2_regularizer.dtype}")
        penalty = _core.reshape(_core.stop_gradient(l2_regularizer), ())
        return _least_squares(self.name, matrix, rhs, penalty if self.fast else None)


class MatrixInverse(Primitive):
    """`inverse`, or with `adjoint` its conjugate transpose."""

    def __init__(self, adjoint: bool = False) -> None:
        super().__init__("MatrixInverse", adjoint=_arguments.flag("MatrixInverse", "adjoint", adjoint))

    def __call__(self, x: Tensor) -> Tensor:
        return inverse(_products.adjoint(x) if self.adjoint else x)


class MatrixSolve(Primitive):
    """`matrix_solve`."""

    def __init__(self, adjoint: bool = False) -> None:
        super().__init__("MatrixSolve", adjoint=_arguments.flag("MatrixSolve", "adjoint", adjoint))

    def __call__(self, matrix: Tensor, rhs: Tensor) -> Tensor:
        return matrix_solve(matrix, rhs, self.adjoint)


class MatrixTriangularSolve(Primitive):
    """`matrix_solve` with the lower, or else the upper, triangle of `matrix`."""

    def __init__(self, lower: bool = True, adjoint: bool = False) -> None:
        name = "MatrixTriangularSolve"
        _arguments.flag(name, "adjoint", adjoint)
        super().__init__(name, lower=_arguments.flag(name, "lower", lower), adjoint=adjoint)

    def __call__(self, matrix: Tensor, rhs: Tensor) -> Tensor:
        return triangular_solve(self.name, matrix, rhs, self.lower, form="C" if self.adjoint else "N")


class TridiagonalSolve(Primitive):
    """`matrix_solve` with the matrix whose upper, main and lower diagonals are the rows of `diagonals`.

    It is solved as a dense matrix, always with pivoting, which changes only the rounding.
    """

    def __init__(self, partial_pivoting: bool = True) -> None:
        _arguments.flag("TridiagonalSolve", "partial_pivoting", partial_pivoting)
        super().__init__("TridiagonalSolve", partial_pivoting=partial_pivoting)

    def __call__(self, diagonals: Tensor, rhs: Tensor) -> Tensor:
        if checked_tensor(self.name, diagonals).shape[-2:-1] != (3,):
            raise ValueError(f"{self.name}: expected three diagonals, but got shape {diagonals.shape}")
        height = heights(diagonals.shape[-1], diagonals.shape[-1])
        above, middle, below = _core.unstack(_core.expand_dims(diagonals, -1), -3)
        beside = _core.where(height == 1, above, _core.where(height == -1, below, 0))
        return matrix_solve(_core.where(height == 0, middle, beside), rhs)


class CholeskySolve(Primitive):
    """`cholesky_solve`."""

    def __init__(self, upper: bool = False) -> None:
        super().__init__("CholeskySolve", upper=_arguments.flag("CholeskySolve", "upper", upper))

    def __call__(self, x1: Tensor, x2: Tensor) -> Tensor:
        return cholesky_solve(x1, x2, self.upper)


class CholeskyInverse(Primitive):
    """`cholesky_inverse`."""

    def __init__(self, upper: bool = False) -> None:
        super().__init__("CholeskyInverse", upper=_arguments.flag("CholeskyInverse", "upper", upper))

    def __call__(self, x: Tensor) -> Tensor:
        return cholesky_inverse(x, self.upper)


LuSolve = class_of("LuSolve", lu_solve)
