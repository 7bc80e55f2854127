"""Distances and similarities of vectors. At a distance of zero the gradient is zero."""

from __future__ import annotations

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._adapt import as_inexact, widened
from ascus.ops._matrices import BATCHES, require_inexact, require_rank, rounded_like
from ascus.ops._norms import vector_norm
from ascus.ops._primitive import Primitive

__all__ = ["Cdist", "Pdist", "cdist", "cosine_similarity", "dist", "pdist"]


def _order(op: str, p: float) -> float:
    return _arguments.number(op, "p", p, "[0, inf]")


def dist(input: Tensor, other: Tensor, p: float = 2) -> Tensor:
    """The `p`-norm of all of `input - other`."""
    for x in (input, other):
        require_inexact("dist", x)
    return vector_norm(input - other, _arguments.number("dist", "p", p, "[-inf, inf]"))


def cdist(x1: Tensor, x2: Tensor, p: float = 2.0) -> Tensor:
    """The `p`-norm distance from each row of `x1` to each row of `x2`. Batch axes broadcast."""
    require_inexact("cdist", x1, x2)
    require_rank("cdist", "matrices", BATCHES, x1, x2)
    if x1.ndim != x2.ndim or x1.shape[-1] != x2.shape[-1]:
        raise ValueError(f"cdist: the shapes {x1.shape} and {x2.shape} must have one rank and one last size")
    return _core.row_distances(x1, x2, _order("cdist", p))


def pdist(input: Tensor, p: float = 2.0) -> Tensor:
    """The `p`-norm distance from each row to each later one, in a vector."""
    require_inexact("pdist", input)
    require_rank("pdist", "matrices", BATCHES, input)
    count = input.shape[-2]
    rows, pairs = _core.iota(count), _core.iota(count * (count - 1) // 2)
    # Up to the end of row i, the diagonal and what lies left of it take 1 + 2 + ... + (i + 1) places.
    skipped = (rows + 1) * (rows + 2) // 2
    row_of_pair = _core.searchsorted((rows + 1) * count - skipped, pairs, True)
    table = _core.row_distances(input, input, _order("pdist", p))
    flat = _core.reshape(table, (*input.shape[:-2], count * count))
    return _core.gather(flat, pairs + _core.gather(skipped, row_of_pair, 0), -1)


def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    """The cosine of the angle between vectors along `dim`. The divisor is at least `eps`."""
    _arguments.integer("cosine_similarity", "dim", dim)
    a, b = (widened(as_inexact("cosine_similarity", x)) for x in (x1, x2))
    products = a * b
    first, second = (vector_norm(_core.broadcast_to(x, products.shape), 2, dim) for x in (a, b))
    result = _core.sum(products, [dim]) / _core.maximum(first * second, eps)
    return rounded_like(result, x1) if x1.dtype is x2.dtype else result


class Cdist(Primitive):
    """`cdist`."""

    def __init__(self, p: float = 2.0) -> None:
        super().__init__("Cdist", p=_order("Cdist", p))

    def __call__(self, x1: Tensor, x2: Tensor) -> Tensor:
        return cdist(x1, x2, self.p)


class Pdist(Primitive):
    """`pdist`."""

    def __init__(self, p: float = 2.0) -> None:
        super().__init__("Pdist", p=_order("Pdist", p))

    def __call__(self, x: Tensor) -> Tensor:
        return pdist(x, self.p)
