"""Norms of vectors and matrices, and scaling by them. At a norm of zero the gradient is zero."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Real

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import Axes, Ints, as_axes, as_inexact, as_ints, checked_tensor, positive_axis, widened
from ascus.ops._matrices import identity, require_inexact, require_square, rounded_like
from ascus.ops._primitive import Primitive

__all__ = [
    "EuclideanNorm", "L2Normalize", "LpNorm", "NuclearNorm", "Renorm", "cond", "matrix_norm", "norm",
    "renorm", "vector_norm",
]  # fmt: skip

_MATRIX_ORDERS = ("fro", "nuc", 1, -1, 2, -2, math.inf, -math.inf)


def _converted(op: str, x: Tensor, dtype: dtypes.Type | None) -> Tensor:
    return as_inexact(op, x if dtype is None else _core.cast(checked_tensor(op, x), dtype))


def vector_norm(
    x: Tensor, ord: float = 2, axis: Axes = None, keepdims: bool = False, *, dtype: dtypes.Type | None = None
) -> Tensor:
    """`sum(abs(x) ** ord) ** (1 / ord)` over some axes, by default all. Order zero counts nonzeros."""
    if not isinstance(ord, Real):
        raise ValueError(f"vector_norm: the order must be a number, but got {ord!r}")
    x = _converted("vector_norm", x, dtype)
    return _core.vector_norm(x, float(ord), as_axes("vector_norm", x, axis), keepdims)


def matrix_norm(
    A: Tensor,
    ord: float | str = "fro",
    axis: Sequence[int] = (-2, -1),
    keepdims: bool = False,
    *,
    dtype: dtypes.Type | None = None,
) -> Tensor:
    """A norm of the matrices whose rows and columns lie along `axis`.

    "fro" is the root of the sum of squares and "nuc" the sum of the singular values. 1, 2 and `inf` are the
    largest column sum, singular value and row sum; their negatives are the smallest.
    """
    A = _converted("matrix_norm", A, dtype)
    _arguments.one_of("matrix_norm", "ord", ord, *_MATRIX_ORDERS)
    _arguments.of_type("matrix_norm", "axis", axis, tuple, list)
    axes = [positive_axis("matrix_norm", A, each) for each in axis]
    if len(axes) != 2 or axes[0] == axes[1]:
        raise ValueError(f"matrix_norm: expected two different axes, but got {axis}")
    if ord == "fro":
        return _core.vector_norm(A, 2, axes, keepdims)
    x = _core.transpose(widened(A), [*(each for each in range(A.ndim) if each not in axes), *axes])
    if isinstance(ord, str) or abs(ord) == 2:
        sizes = _core.svd(x, _core.SingularVectors.Omitted)[0]
    else:
        sizes = _core.vector_norm(x, 1, [-2 if abs(ord) == 1 else -1], False)
    result = _core.vector_norm(
        sizes, 1 if isinstance(ord, str) else math.copysign(math.inf, ord), [-1], False
    )
    if keepdims:
        result = _core.reshape(result, [1 if i in axes else size for i, size in enumerate(A.shape)])
    return rounded_like(result, A)


def norm(
    A: Tensor,
    ord: float | str | None = None,
    dim: Axes = None,
    keepdim: bool = False,
    *,
    dtype: dtypes.Type | None = None,
) -> Tensor:
    """`vector_norm` over one axis, `matrix_norm` over two; by default the root of the sum of all squares."""
    axes = as_axes("norm", A, dim)
    if ord is None and (dim is None or len(axes) <= 2):
        return vector_norm(A, 2, axes, keepdim, dtype=dtype)
    if ord is None or len(axes) > 2:
        raise ValueError(
            f"norm: a norm is over one axis or two, but {A.shape} and dim={dim} give {len(axes)}"
        )
    if len(axes) == 2:
        return matrix_norm(A, ord, axes, keepdim, dtype=dtype)
    if isinstance(ord, str):
        raise TypeError(f"norm: the order for vectors must be a number, but got {ord!r}")
    return vector_norm(A, ord, axes, keepdim, dtype=dtype)


def cond(A: Tensor, p: float | str | None = None) -> Tensor:
    """The condition number of each matrix in the `matrix_norm` of order `p`, by default 2.

    It is infinite for a singular matrix. Only the orders 2 and -2 take matrices that are not square.
    """
    require_inexact("cond", A)
    x = widened(A)
    if p is None or p in (2, -2):
        values = _core.svd(x, _core.SingularVectors.Omitted)[0]
        if values.shape[-1] == 0:
            raise ValueError(f"cond: matrices of shape {A.shape} are empty, and have no condition number")
        result = values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]
    else:
        require_square("cond", A)
        ones = identity(A.shape[-1], A.shape[-1], x.dtype)
        result = matrix_norm(x, p) * matrix_norm(_core.solve(x, ones, ""), p)
    is_singular = _core.isnan(result) & _core.all(_core.isfinite(x), (-2, -1))
    return rounded_like(_core.where(is_singular, math.inf, result), A)


def renorm(input: Tensor, p: float, axis: int, maxnorm: float) -> Tensor:
    """Shrinks each slice along `axis` whose `p`-norm is above `maxnorm`, until it is `maxnorm`."""
    require_inexact("renorm", input)
    order = _arguments.number("renorm", "p", p, "(0, inf]")
    limit = _arguments.number("renorm", "maxnorm", maxnorm, "[0, inf]")
    along = positive_axis("renorm", input, axis)
    x = widened(input)
    norms = _core.vector_norm(x, order, [each for each in range(x.ndim) if each != along], True)
    fits = norms <= limit
    return rounded_like(x * _core.where(fits, 1, limit / _core.where(fits, 1, norms)), input)


def _checked_axis(op: str, axis: Ints) -> Ints:
    for each in axis if isinstance(axis, (tuple, list)) else [axis]:
        _arguments.of_type(op, "axis", each, int)
    return axis


class Renorm(Primitive):
    """`renorm`."""

    def __init__(self, p: int, dim: int, maxnorm: float) -> None:
        _arguments.number("Renorm", "p", p, "(0, inf]")
        _arguments.number("Renorm", "maxnorm", maxnorm, "[0, inf]")
        super().__init__("Renorm", p=p, dim=_arguments.integer("Renorm", "dim", dim), maxnorm=maxnorm)

    def __call__(self, x: Tensor) -> Tensor:
        return renorm(x, self.p, self.dim, self.maxnorm)


class LpNorm(Primitive):
    """The `p`-norm over `axis`, or `epsilon` if that is larger."""

    def __init__(self, axis: Ints, p: int = 2, keep_dims: bool = False, epsilon: float = 1e-12) -> None:
        super().__init__(
            "LpNorm",
            axis=_checked_axis("LpNorm", axis),
            p=_arguments.integer("LpNorm", "p", p),
            keep_dims=_arguments.flag("LpNorm", "keep_dims", keep_dims),
            epsilon=_arguments.number("LpNorm", "epsilon", epsilon),
        )

    def __call__(self, input: Tensor) -> Tensor:
        require_inexact("LpNorm", input)
        return _core.maximum(vector_norm(input, self.p, self.axis, self.keep_dims), self.epsilon)


class EuclideanNorm(Primitive):
    """The root of the sum of squares over `axes`, in the dtype of `x`."""

    def __init__(self, keep_dims: bool = False) -> None:
        super().__init__("EuclideanNorm", keep_dims=_arguments.flag("EuclideanNorm", "keep_dims", keep_dims))

    def __call__(self, x: Tensor, axes: Ints) -> Tensor:
        is_inexact = checked_tensor("EuclideanNorm", x).is_floating_point() or x.is_complex()
        result = vector_norm(x, 2, axes, self.keep_dims, dtype=None if is_inexact else dtypes.float64)
        return _core.cast(result, x.dtype)


class NuclearNorm(Primitive):
    """The sum of the singular values of a matrix, or of those that lie along the two axes `dim`."""

    def __init__(self, dim: Sequence[int] | None = None, keepdim: bool = False) -> None:
        _arguments.of_type("NuclearNorm", "dim", dim, tuple, list, type(None))
        super().__init__("NuclearNorm", dim=dim, keepdim=_arguments.flag("NuclearNorm", "keepdim", keepdim))

    def __call__(self, x: Tensor) -> Tensor:
        require_inexact("NuclearNorm", x)
        return matrix_norm(x, "nuc", tuple(range(x.ndim)) if self.dim is None else self.dim, self.keepdim)


class L2Normalize(Primitive):
    """Divides by the Euclidean norm along `axis`, whose square counts as at least `epsilon`."""

    def __init__(self, axis: Ints = 0, epsilon: float = 1e-4) -> None:
        _arguments.number("L2Normalize", "epsilon", epsilon)
        super().__init__("L2Normalize", axis=_checked_axis("L2Normalize", axis), epsilon=epsilon)

    def __call__(self, x: Tensor) -> Tensor:
        return normalized("L2Normalize", x, 2, as_ints(self.axis), math.sqrt(max(self.epsilon, 0)))


def normalized(op: str, x: Tensor, order: float, axes: Axes, least: float) -> Tensor:
    """`x` over its norm along `axes`, or over `least` if that is larger."""
    require_inexact(op, x)
    wide = widened(x)
    return rounded_like(wide / _core.maximum(vector_norm(wide, order, axes, True), least), x)
