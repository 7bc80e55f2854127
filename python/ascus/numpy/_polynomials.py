"""Polynomials, as vectors of coefficients with the highest power first."""

from __future__ import annotations

from ascus import _arguments, _core, ops
from ascus._tensor import Tensor
from ascus.numpy._adapt import ArrayLike, as_array, as_floating, as_vector, promoted
from ascus.numpy._products import convolve
from ascus.ops._adapt import widened

__all__ = ["polyadd", "polyder", "polyint", "polymul", "polysub", "polyval", "vander"]


def _aligned(op: str, a1: ArrayLike, a2: ArrayLike) -> list[Tensor]:
    pair = promoted(as_vector(op, "a1", a1), as_vector(op, "a2", a2))
    length = max(p.size for p in pair)
    return [_core.pad(p, (length - p.size,), (0,)) for p in pair]


def polyadd(a1: ArrayLike, a2: ArrayLike) -> Tensor:
    """The sum of two polynomials."""
    return _core.add(*_aligned("polyadd", a1, a2))


def polysub(a1: ArrayLike, a2: ArrayLike) -> Tensor:
    """The difference of two polynomials."""
    return _core.subtract(*_aligned("polysub", a1, a2))


def polymul(a1: ArrayLike, a2: ArrayLike) -> Tensor:
    """The product of two polynomials. Leading zeros are kept."""
    return convolve(as_vector("polymul", "a1", a1), as_vector("polymul", "a2", a2))


def polyval(p: ArrayLike, x: ArrayLike) -> Tensor:
    """The value of a polynomial at each `x`, by Horner's rule. Integers give Float32."""
    coefficients, places = map(as_floating, promoted(as_vector("polyval", "p", p), x))
    value = _core.zeros_like(widened(places))
    for coefficient in _core.unstack(coefficients, 0):
        value = value * places + coefficient
    return _core.cast(value, places.dtype)


def _countdown(p: Tensor) -> Tensor:
    """n, ..., 2, 1 for a vector of n."""
    return _core.cast(p.size - _core.iota(p.size), p.dtype)


def polyder(p: ArrayLike, m: int = 1) -> Tensor:
    """The derivative of order `m`."""
    coefficients = promoted(as_vector("polyder", "p", p), 1)[0]
    for _ in range(min(_arguments.integer("polyder", "m", m, at_least=0), coefficients.size)):
        coefficients = coefficients[:-1] * _countdown(coefficients[:-1])
    return coefficients


def polyint(p: ArrayLike, m: int = 1, k: ArrayLike | None = None) -> Tensor:
    """The antiderivative of order `m`. `k` is the constant of each integration in turn, or of all."""
    coefficients = as_floating(as_vector("polyint", "p", p))
    constants = as_vector("polyint", "k", as_array(0 if k is None else k, coefficients.dtype))
    m = _arguments.integer("polyint", "m", m, at_least=0)
    if constants.size != 1 and constants.size < m:
        raise ValueError(
            f"polyint: needs one constant, or one for each of {m} integrations, but got {constants.size}"
        )
    if constants.size == 1:
        constants = _core.copy(_core.broadcast_to(constants, (m,)))
    for i in range(m):
        constant = _core.narrow(constants, 0, i, 1)
        coefficients = _core.concatenate([coefficients / _countdown(coefficients), constant], 0)
    return coefficients


def vander(x: ArrayLike, N: int | None = None, increasing: bool = False) -> Tensor:
    """A row of the first `N` powers of each element, highest first. By default the matrix is square."""
    if isinstance(x, (int, float)):
        raise TypeError(f"vander: x must be a tensor or a list, but got {x}")
    bases = as_array(x)
    if bases.ndim != 1:
        raise ValueError(f"vander: x must be a vector, but its shape is {bases.shape}")
    count = bases.size if N is None else _arguments.integer("vander", "N", N, at_least=0)
    powers = ops.vander(bases, count) if count else _core.full((bases.size, 0), bases.dtype, 0)
    return _core.flip(powers, (1,)) if _arguments.flag("vander", "increasing", increasing) else powers
