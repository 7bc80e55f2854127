"""Products, norms and solvers, with PyTorch's arguments and stricter shapes."""

from __future__ import annotations

from typing import Any

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops import _solvers, addmm, addmv, cross, inverse, matmul, mm, outer
from ascus.ops._adapt import Axes, checked_tensor
from ascus.ops._einsum import summation
from ascus.ops._matrices import require_rank

__all__ = [
    "addbmm", "addmm", "addmv", "baddbmm", "bmm", "cdist", "cross", "dot", "einsum", "inverse", "matmul",
    "mm", "mv", "norm", "outer", "trace", "triangular_solve",
]  # fmt: skip


def einsum(equation: str | Tensor, *operands: Any) -> Tensor:
    """`ops.einsum`, except that a single number comes as a scalar."""
    return summation(equation, *operands)


def _require_matching_batches(op: str, batch1: Tensor, batch2: Tensor) -> None:
    require_rank(op, "three axes", range(3, 4), batch1, batch2)
    if batch1.shape[::2] != batch2.shape[:2]:
        raise ValueError(f"{op}: cannot multiply the batches of shapes {batch1.shape} and {batch2.shape}")


def addbmm(input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
    """`beta * input + alpha * bmm(batch1, batch2).sum(0)`."""
    _require_matching_batches("addbmm", batch1, batch2)
    return ops.addbmm(input, batch1, batch2, beta=beta, alpha=alpha)


def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    """The products of two batches, of as many matrices each."""
    _require_matching_batches("bmm", input, mat2)
    return _core.matmul(input, mat2)


def baddbmm(input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
    """`beta * input + alpha * bmm(batch1, batch2)`."""
    _require_matching_batches("baddbmm", batch1, batch2)
    return ops.baddbmm(input, batch1, batch2, beta, alpha)


def mv(input: Tensor, vec: Tensor) -> Tensor:
    """The product of a matrix and a vector."""
    return ops.mv(input, vec)


def dot(input: Tensor, other: Tensor) -> Tensor:
    """The sum of the products of two vectors' elements."""
    fits = checked_tensor("dot", input).shape == checked_tensor("dot", other).shape and input.ndim == 1
    if not fits or input.dtype is not other.dtype:
        a, b = (f"{x.dtype}{list(x.shape)}" for x in (input, other))
        raise RuntimeError(f"dot: expected two vectors of one length and dtype, but got {a} and {b}")
    return _core.matmul(input, other)


def trace(input: Tensor) -> Tensor:
    """The sum of the diagonal of a matrix; in Int64 for integers and bools."""
    is_inexact = checked_tensor("trace", input).is_floating_point() or input.is_complex()
    return ops.trace(input if is_inexact else _core.cast(input, dtypes.int64))


def norm(
    input: Tensor,
    p: float | str | None = "fro",
    dim: Axes = None,
    keepdim: bool = False,
    *,
    dtype: dtypes.Type | None = None,
) -> Tensor:
    """The `p`-norm of the elements along any axes, as of a vector. Only "nuc" is a norm of matrices."""
    if p == "nuc":
        return ops.norm(input, p, dim, keepdim, dtype=dtype)
    if isinstance(p, str) and p != "fro":
        raise ValueError(f"norm: p must be a number, 'fro' or 'nuc', but got {p!r}")
    return ops.vector_norm(input, 2 if p is None or isinstance(p, str) else p, dim, keepdim, dtype=dtype)


def cdist(
    x1: Tensor, x2: Tensor, p: float = 2.0, compute_mode: str = "use_mm_for_euclid_dist_if_necessary"
) -> Tensor:
    """`ops.cdist`. Every `compute_mode` takes differences, as a matrix product loses close rows' distance."""
    modes = "use_mm_for_euclid_dist_if_necessary", "use_mm_for_euclid_dist", "donot_use_mm_for_euclid_dist"
    _arguments.one_of("cdist", "compute_mode", compute_mode, *modes)
    return ops.cdist(x1, x2, p)


def triangular_solve(
    b: Tensor, A: Tensor, upper: bool = True, transpose: bool = False, unitriangular: bool = False
) -> tuple[Tensor, Tensor]:
    """The `x` for which `A @ x = b`, from one triangle of `A`, and `A` with the batch axes of `x`."""
    for name, flag in {"upper": upper, "transpose": transpose, "unitriangular": unitriangular}.items():
        _arguments.flag("triangular_solve", name, flag)
    x = _solvers.triangular_solve(
        "triangular_solve", A, b, not upper, unitriangular, "T" if transpose else "N"
    )
    return x, _core.copy(_core.broadcast_to(A, x.shape[:-2] + A.shape[-2:]))
