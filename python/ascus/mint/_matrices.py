"""The contents of `mint.linalg`."""

from __future__ import annotations

from collections.abc import Sequence

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops import inverse as inv
from ascus.ops import norm
from ascus.ops._adapt import Axes

__all__ = ["inv", "matrix_norm", "norm", "qr", "vector_norm"]


def vector_norm(
    x: Tensor, ord: float = 2, dim: Axes = None, keepdim: bool = False, *, dtype: dtypes.Type | None = None
) -> Tensor:
    """`ops.vector_norm`."""
    return ops.vector_norm(x, ord, dim, keepdim, dtype=dtype)


def matrix_norm(
    A: Tensor,
    ord: float | str = "fro",
    dim: Sequence[int] = (-2, -1),
    keepdim: bool = False,
    *,
    dtype: dtypes.Type | None = None,
) -> Tensor:
    """`ops.matrix_norm`."""
    return ops.matrix_norm(A, ord, dim, keepdim, dtype=dtype)


def qr(A: Tensor, mode: str = "reduced") -> tuple[Tensor, Tensor]:
    """`ops.qr`. In the mode "r", an empty tensor stands for `Q`."""
    _arguments.one_of("qr", "mode", mode, "reduced", "complete", "r")
    q, r = _core.qr(A, mode == "complete")
    return _core.full((0,), A.dtype, 0) if mode == "r" else q, r
