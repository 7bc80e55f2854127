"""Products, with PyTorch's stricter shapes."""

from __future__ import annotations

from ascus import _core, ops
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops import addbmm, addmm, addmv, cross, einsum, matmul, mm, outer
from ascus.ops._adapt import checked_tensor
from ascus.ops._products import require_matching_batches

__all__ = [
    "addbmm", "addmm", "addmv", "baddbmm", "bmm", "cross", "dot", "einsum", "matmul", "mm", "mv", "outer",
    "trace",
]  # fmt: skip


def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    """The products of two batches, of as many matrices each."""
    require_matching_batches("bmm", input, mat2)
    return _core.matmul(input, mat2)


def baddbmm(input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
    """`beta * input + alpha * bmm(batch1, batch2)`."""
    require_matching_batches("baddbmm", batch1, batch2)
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
