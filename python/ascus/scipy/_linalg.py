"""Dense linear algebra with SciPy's arguments.

Int32 and Int64 are worked in Float64. `check_finite` makes an infinity or a NaN a ValueError. The arguments
`overwrite_*` only permit something: no operand is ever overwritten.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from numpy.linalg import LinAlgError

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops import Cholesky, Eigh, _solvers
from ascus.ops._adapt import checked_tensor
from ascus.ops._factorizations import hermitian_eig, row_picker, triangles_of
from ascus.ops._guards import verified
from ascus.ops._matrices import (
    MATRICES,
    heights,
    require_rank,
    require_square,
    transposed,
)
from ascus.ops._pointwise import require_same_dtype

__all__ = [
    "Cholesky", "Eigh", "block_diag", "cho_factor", "cho_solve", "cholesky", "det", "eigh", "inv", "lstsq",
    "lu", "lu_factor", "lu_pivots_to_permutation", "lu_solve", "solve_triangular",
]  # fmt: skip

_FORMS: dict[int | str, str] = {0: "N", 1: "T", 2: "C", "N": "N", "T": "T", "C": "C"}


def _finite(op: str, x: Tensor, check_finite: bool) -> Tensor:
    if _arguments.flag(op, "check_finite", check_finite):
        return verified(x, _core.isfinite(x), f"{op}: an operand holds an infinity or a NaN")
    return x


def _operand(op: str, x: Tensor, check_finite: bool, **flags: bool) -> Tensor:
    """`x` in a dtype that LAPACK has, if it passes the checks and `flags` are bools."""
    for name, flag in flags.items():
        _arguments.flag(op, name, flag)
    if checked_tensor(op, x).dtype in (dtypes.int32, dtypes.int64):
        x = _core.cast(x, dtypes.float64)
    if x.dtype not in (dtypes.float32, dtypes.float64, *dtypes.complex_type):
        raise TypeError(
            f"{op}: expected Int32, Int64, Float32, Float64 or complex numbers, but got {x.dtype}"
        )
    return _finite(op, x, check_finite)


def _square(op: str, a: Tensor, check_finite: bool, **flags: bool) -> Tensor:
    a = _operand(op, a, check_finite, **flags)
    require_rank(op, "a matrix", MATRICES, a)
    require_square(op, a)
    return a


def _on_columns(op: str, a: Tensor, b: Tensor, solve: Callable[[Tensor], Tensor]) -> Tensor:
    """`solve(b)`, where a `b` with one axis fewer than `a` holds vectors."""
    if b.ndim == 0:
        raise ValueError(f"{op}: the right side must have at least one axis")
    return _core.squeeze(solve(_core.expand_dims(b, -1)), [-1]) if b.ndim in (1, a.ndim - 1) else solve(b)


def block_diag(*arrs: Tensor) -> Tensor:
    """A matrix with the given ones along its diagonal. A vector or a scalar counts as a row."""
    return ops.block_diag(*arrs) if arrs else _core.full((1, 0), dtypes.float32, 0)


def cholesky(a: Tensor, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True) -> Tensor:
    """The upper triangular `U` for which `U.H @ U` is the positive definite `a`; with `lower`, `U.H`."""
    return ops.cholesky(_square("cholesky", a, check_finite, lower=lower, overwrite_a=overwrite_a), not lower)


def cho_factor(
    a: Tensor, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Tensor, bool]:
    """What `cho_solve` takes: `a` with one triangle replaced by its `cholesky` factor, and `lower`."""
    factor = cholesky(a, lower, overwrite_a, check_finite)
    height = heights(*a.shape)
    return _core.where(height <= 0 if lower else height >= 0, factor, _core.cast(a, factor.dtype)), lower


def cho_solve(
    c_and_lower: tuple[Tensor, bool], b: Tensor, overwrite_b: bool = False, check_finite: bool = True
) -> Tensor:
    """The `x` for which `a @ x = b`, from `cho_factor(a)`."""
    given, lower = c_and_lower
    factor = _square("cho_solve", given, check_finite, lower=lower)
    b = _operand("cho_solve", b, check_finite, overwrite_b=overwrite_b)
    return _on_columns("cho_solve", factor, b, lambda columns: ops.cholesky_solve(columns, factor, not lower))


def det(a: Tensor, overwrite_a: bool = False, check_finite: bool = True) -> Tensor:
    """The determinant."""
    return ops.det(_square("det", a, check_finite, overwrite_a=overwrite_a))


def inv(a: Tensor, overwrite_a: bool = False, check_finite: bool = True) -> Tensor:
    """The inverse. A singular matrix is a `numpy.linalg.LinAlgError`."""
    a = _square("inv", a, check_finite, overwrite_a=overwrite_a)
    try:
        return _core.solve(a, _solvers.identity_for("inv", a), "inv")
    except ValueError as error:
        raise LinAlgError(str(error)) from None


def eigh(
    a: Tensor,
    b: None = None,
    lower: bool = True,
    eigvals_only: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    turbo: bool = True,
    eigvals: None = None,
    type: int = 1,
    check_finite: bool = True,
) -> Tensor | tuple[Tensor, ...]:
    """The ascending eigenvalues of a Hermitian matrix, and its eigenvectors as columns, from one triangle.

    `b` and `eigvals` must be None. `turbo` and `type` concern only problems with a `b`.
    """
    flags = {"eigvals_only": eigvals_only, "overwrite_a": overwrite_a, "overwrite_b": overwrite_b}
    a = _square("eigh", a, check_finite, lower=lower, turbo=turbo, **flags)
    _arguments.one_of("eigh", "type", _arguments.integer("eigh", "type", type), 1, 2, 3)
    if b is not None or eigvals is not None:
        raise ValueError("eigh: b and eigvals must be None: it finds all the eigenvalues of one matrix")
    results = hermitian_eig("eigh", a, lower, not eigvals_only)
    return results[0] if eigvals_only else results


def lu_factor(a: Tensor, overwrite_a: bool = False, check_finite: bool = True) -> tuple[Tensor, ...]:
    """`L` and `U` packed in one matrix, and for each row the one, from zero, that it was exchanged with."""
    return _core.lu(_square("lu_factor", a, check_finite, overwrite_a=overwrite_a))


def lu(
    a: Tensor, permute_l: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Tensor, ...]:
    """The Int32 permutation `P`, `L` and `U`, whose product is `a`; with `permute_l`, `P @ L` and `U`."""
    a = _operand("lu", a, check_finite, permute_l=permute_l, overwrite_a=overwrite_a)
    require_rank("lu", "a matrix", MATRICES, a)
    packed, pivots = _core.lu(a)
    lower, upper = triangles_of(packed)
    permutation = transposed(row_picker(pivots, a.shape[0], dtypes.int32))
    return (permutation.astype(a.dtype) @ lower, upper) if permute_l else (permutation, lower, upper)


def lu_pivots_to_permutation(pivots: Tensor, permutation_size: int) -> Tensor:
    """The order in which the pivots of `lu_factor` leave so many rows."""
    size = _arguments.integer("lu_pivots_to_permutation", "permutation_size", permutation_size, at_least=0)
    return _core.cast(_core.row_order(pivots, size), dtypes.int32)


def lu_solve(
    lu_and_piv: Sequence[Tensor],
    b: Tensor,
    trans: int = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Tensor:
    """The `x` for which `a @ x = b`, from `lu_factor(a)`. `trans` 1 solves with `a.T`, and 2 with `a.H`."""
    given, pivots = lu_and_piv
    packed = _square("lu_solve", given, check_finite)
    b = _operand("lu_solve", b, check_finite, overwrite_b=overwrite_b)
    if _arguments.one_of("lu_solve", "trans", _arguments.integer("lu_solve", "trans", trans), 0, 1, 2) == 1:
        packed = _core.conj(packed)
    return _on_columns(
        "lu_solve", packed, b, lambda columns: _core.lu_solve(packed, pivots, columns, trans != 0)
    )


def solve_triangular(
    a: Tensor,
    b: Tensor,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    debug: Any = None,
    check_finite: bool = True,
) -> Tensor:
    """The `x` for which `a @ x = b`, from one triangle of each matrix of `a`.

    `trans` 1 or "T" solves with `a.T`, and 2 or "C" with `a.H`. Integers but Int64 are worked in Float32.
    """
    op = "solve_triangular"
    for name, flag in {"lower": lower, "unit_diagonal": unit_diagonal, "overwrite_b": overwrite_b}.items():
        _arguments.flag(op, name, flag)
    form = _FORMS[_arguments.one_of(op, "trans", _arguments.of_type(op, "trans", trans, int, str), *_FORMS)]
    require_same_dtype(op, a, b)
    if not (a.is_floating_point() or a.is_complex()):
        a, b = (_core.cast(x, dtypes.float64 if x.dtype is dtypes.int64 else dtypes.float32) for x in (a, b))
    a, b = _finite(op, a, check_finite), _finite(op, b, check_finite)
    return _on_columns(
        op, a, b, lambda sides: _solvers.triangular_solve(op, a, sides, lower, unit_diagonal, form)
    )


def lstsq(
    A: Tensor, B: Tensor, rcond: float | None = None, driver: str | None = None
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The shortest `x` for which `A @ x` is nearest to `B`, each column's squared error, the rank of `A`
    and its singular values. Those up to `rcond` times the largest count as zero.

    `driver` chooses which of the last three are empty: "gelsy" (the default) gives only the rank, "gels" only
    the errors, "gelss" and "gelsd" all. Errors are given only if there are more equations than unknowns.
    """
    _arguments.one_of("lstsq", "driver", driver, None, "gels", "gelsy", "gelss", "gelsd")
    is_vector = checked_tensor("lstsq", B).ndim == checked_tensor("lstsq", A).ndim - 1
    sides = _core.expand_dims(B, -1) if is_vector else B
    _solvers.require_system("lstsq", A, sides)
    cutoff = _solvers.rounding_level(A) if rcond is None or rcond < 0 else rcond
    solution = _core.matmul(ops.pinv(A, rtol=cutoff), sides)
    values = _core.svd(A, _core.SingularVectors.Omitted)[0]
    errors, ranks = _core.full((0,), values.dtype, 0), _core.full((0,), dtypes.int64, 0)
    if driver not in (None, "gelsy") and A.shape[-2] > A.shape[-1]:
        errors = _core.sum(_core.square(_core.abs(_core.matmul(A, solution) - sides)), [-2])
    if driver != "gels":
        ranks = _core.sum(values > values[..., :1] * cutoff, [-1])
    if driver not in ("gelss", "gelsd"):
        values = _core.full((0,), values.dtype, 0)
    return _core.squeeze(solution, [-1]) if is_vector else solution, errors, ranks, values
