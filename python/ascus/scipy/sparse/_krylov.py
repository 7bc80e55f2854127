"""Krylov solvers of `A @ x = b` for a vector `b`.

`A`, and the preconditioner `M` that approximates its inverse, are matrices, sparse tensors or functions of a
vector. Each solver starts at `x0` and stops once the residual's norm is at most `atol`, or `tol` times that
of `b`. It returns `x`, and 0 if it converged, the number of iterations if `maxiter` ran out, or -1 if it
broke down.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from ascus import _arguments, _core, ops
from ascus._tensor import Tensor
from ascus.ops._matrices import VECTORS, require_inexact, require_rank
from ascus.ops._solvers import rounding_level

__all__ = ["bicgstab", "cg", "gmres"]

_Map: TypeAlias = Callable[[Tensor], Tensor]
#: Each approximation in turn, with its residual.
_Iterates: TypeAlias = Iterator[tuple[Tensor, Tensor]]


def _as_function(op: str, matrix: Any) -> _Map:
    if matrix is None:
        return lambda x: x
    if isinstance(matrix, Tensor):
        return lambda x: ops.mv(matrix, x)
    if hasattr(matrix, "to_csr"):
        return _as_function(op, matrix.to_csr())
    if hasattr(matrix, "mv"):
        return lambda x: _core.squeeze(matrix.mv(_core.expand_dims(x, 1)), [1])
    function: _Map = _arguments.function(op, "an operator that is no tensor", matrix)
    return function


def _solve(
    op: str,
    method: Callable[[_Map, _Map, Tensor, Tensor], _Iterates],
    operators: tuple[Any, Any],
    b: Tensor,
    x0: Tensor | None,
    tolerances: tuple[float, float],
    maxiter: int | None,
    callback: Callable[[Tensor], Any] | None,
) -> tuple[Tensor, int]:
    x = _core.copy(_core.zeros_like(b) if x0 is None else x0)
    require_inexact(op, b, x)
    require_rank(op, "vectors", VECTORS, b, x)
    apply, precondition = (_as_function(op, operator) for operator in operators)
    most = 10 * b.size if maxiter is None else _arguments.integer(op, "maxiter", maxiter, at_least=1)
    goal = max(tolerances[0] * float(ops.norm(b)), tolerances[1])
    residual = b - apply(x)
    iterates = method(apply, precondition, x, residual)
    for _ in range(most):
        if float(ops.norm(residual)) <= goal:
            return x, 0
        closer, residual = next(iterates)
        if not math.isfinite(float(ops.norm(residual))):
            return x, -1
        x = closer
        if callback is not None:
            callback(x)
    return x, 0 if float(ops.norm(residual)) <= goal else most


def _conjugate_gradients(apply: _Map, precondition: _Map, x: Tensor, residual: Tensor) -> _Iterates:
    direction = precondition(residual)
    energy = ops.vecdot(residual, direction)
    while True:
        image = apply(direction)
        step = energy / ops.vecdot(direction, image)
        x, residual = x + step * direction, residual - step * image
        yield x, residual
        smoothed = precondition(residual)
        earlier, energy = energy, ops.vecdot(residual, smoothed)
        direction = smoothed + energy / earlier * direction


def _stabilized_biconjugate(apply: _Map, precondition: _Map, x: Tensor, residual: Tensor) -> _Iterates:
    shadow = direction = residual
    overlap = ops.vecdot(shadow, residual)
    while True:
        first = precondition(direction)
        first_image = apply(first)
        step = overlap / ops.vecdot(shadow, first_image)
        halfway = residual - step * first_image
        second = precondition(halfway)
        second_image = apply(second)
        # If the first half solved the system, the second has nothing to divide by.
        size = ops.vecdot(second_image, second_image)
        weight = ops.vecdot(second_image, halfway) / _core.where(_core.equal(size, 0), 1, size)
        x, residual = x + step * first + weight * second, halfway - weight * second_image
        yield x, residual
        earlier, overlap = overlap, ops.vecdot(shadow, residual)
        direction = residual + overlap / earlier * step / weight * (direction - weight * first_image)


def _minimal_residuals(apply: _Map, precondition: _Map, x: Tensor, residual: Tensor, depth: int) -> _Iterates:
    while True:
        basis, images = _core.expand_dims(residual / ops.norm(residual), 0), []
        while True:
            fresh = apply(precondition(basis[-1]))
            images.append(fresh)
            # Once is not enough to make it orthogonal in floating point.
            for _ in range(2):
                fresh = fresh - (_core.conj(basis) @ fresh) @ basis
            if len(images) == depth or not ops.norm(fresh) > ops.norm(images[-1]) * rounding_level(basis):
                break
            basis = _core.concatenate([basis, _core.expand_dims(fresh / ops.norm(fresh), 0)], 0)
        columns = _core.stack(images, 1)
        weights = ops.pinv(columns) @ residual
        x, residual = x + precondition(weights @ basis), residual - columns @ weights
        yield x, residual


def cg(
    A: Any,
    b: Tensor,
    x0: Tensor | None = None,
    *,
    tol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callable[[Tensor], Any] | None = None,
) -> tuple[Tensor, int]:
    """Conjugate gradients, for a Hermitian positive definite `A`."""
    return _solve("cg", _conjugate_gradients, (A, M), b, x0, (tol, atol), maxiter, callback)


def bicgstab(
    A: Any,
    b: Tensor,
    x0: Tensor | None = None,
    *,
    tol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callable[[Tensor], Any] | None = None,
) -> tuple[Tensor, int]:
    """Stabilised biconjugate gradients, for any square `A`."""
    return _solve("bicgstab", _stabilized_biconjugate, (A, M), b, x0, (tol, atol), maxiter, callback)


def gmres(
    A: Any,
    b: Tensor,
    x0: Tensor | None = None,
    *,
    tol: float = 1e-5,
    atol: float = 0.0,
    restart: int = 20,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callable[[Tensor], Any] | None = None,
) -> tuple[Tensor, int]:
    """Generalised minimal residuals, for any square `A`. An iteration searches `restart` directions."""
    depth = _arguments.integer("gmres", "restart", restart, at_least=1)

    def method(apply: _Map, precondition: _Map, x: Tensor, residual: Tensor) -> _Iterates:
        return _minimal_residuals(apply, precondition, x, residual, min(depth, x.size))

    return _solve("gmres", method, (A, M), b, x0, (tol, atol), maxiter, callback)
