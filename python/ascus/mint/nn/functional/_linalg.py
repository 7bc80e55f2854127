"""Dense layers and normalisation by a norm."""

from __future__ import annotations

from ascus._tensor import Tensor
from ascus.ops import dense as linear
from ascus.ops._adapt import Axes
from ascus.ops._norms import normalized

__all__ = ["linear", "normalize"]


def normalize(input: Tensor, p: float = 2.0, dim: Axes = 1, eps: float = 1e-12) -> Tensor:
    """Divides by the `p`-norm along `dim`, or by `eps` if that is larger."""
    return normalized("normalize", input, p, dim, eps)
