"""BFGS and its limited-memory form: Nocedal and Wright, Numerical Optimization, sections 6.1 and 7.2."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from ascus import _arguments, ops
from ascus._tensor import Tensor
from ascus.ops._matrices import identity
from ascus.scipy.optimize._line_search import Line, Objective, dot

_CONVERGED, _OUT_OF_ITERATIONS, _LINE_SEARCH_FAILED = 0, 1, 2


class OptimizeResults(NamedTuple):
    """The last point `x`, with the value `fun`, the gradient `jac` and, from BFGS, the inverse Hessian there.

    `status` is 0 on success, 1 after `maxiter` iterations, and else 2 plus that of the failed line search.
    """

    x: Tensor
    success: bool
    status: int
    fun: float
    jac: Tensor
    hess_inv: Tensor | None
    nfev: int
    njev: int
    nit: int


class WholeInverse:
    """An estimate of the inverse Hessian, as a matrix."""

    def __init__(self, x: Tensor) -> None:
        self.matrix = identity(x.size, x.size, x.dtype)

    def times(self, gradient: Tensor) -> Tensor:
        return self.matrix @ gradient

    def learn(self, move: Tensor, change: Tensor, curvature: float) -> None:
        """Takes in that `move` brought the gradient this `change`; `curvature` is their product."""
        predicted = self.matrix @ change
        half = ops.outer(move * ((1 + dot(change, predicted) / curvature) / 2) - predicted, move / curvature)
        self.matrix = self.matrix + half + half.T


class RecentInverse:
    """The same, as the last few moves and changes."""

    matrix = None

    def __init__(self, history_size: int) -> None:
        length = _arguments.integer("minimize", "history_size", history_size, at_least=1)
        self._history: deque[tuple[Tensor, Tensor, float]] = deque(maxlen=length)

    def times(self, gradient: Tensor) -> Tensor:
        shares = []
        for move, change, curvature in reversed(self._history):
            shares.append(dot(move, gradient) / curvature)
            gradient = gradient - change * shares[-1]
        if self._history:
            _, change, curvature = self._history[-1]
            gradient = gradient * curvature / (change * change).sum()
        for move, change, curvature in self._history:
            gradient = gradient + move * (shares.pop() - dot(change, gradient) / curvature)
        return gradient

    def learn(self, move: Tensor, change: Tensor, curvature: float) -> None:
        self._history.append((move, change, curvature))


def descend(
    objective: Objective,
    x: Tensor,
    inverse: WholeInverse | RecentInverse,
    callback: Callable[[Tensor], Any] | None,
    *,
    maxiter: int | None = None,
    norm: float = math.inf,
    gtol: float = 1e-5,
    line_search_maxiter: int = 10,
) -> OptimizeResults:
    """Takes Newton's steps with an estimated Hessian, until the gradient's `norm` is at most `gtol`."""
    value, gradient = objective(x)
    # With this the first trial moves by about one.
    earlier_value = value + math.sqrt(dot(gradient, gradient)) / 2
    status, count = _CONVERGED, 0
    while not float(ops.vector_norm(gradient, norm)) <= gtol:
        if count >= (200 * x.size if maxiter is None else maxiter):
            status = _OUT_OF_ITERATIONS
            break
        direction = -inverse.times(gradient)
        found = Line(objective, x, direction, (value, gradient)).search(earlier_value, line_search_maxiter)
        move, change = direction * found.a_k, found.g_k - gradient
        if not found.failed or found.f_k < value:
            x, earlier_value, value, gradient, count = x + move, value, found.f_k, found.g_k, count + 1
        if found.failed:
            status = _LINE_SEARCH_FAILED + found.status
            break
        if (curvature := dot(move, change)) > 0:
            inverse.learn(move, change, curvature)
        if callback is not None:
            callback(x)
    calls = objective.evaluations
    return OptimizeResults(
        x, status == _CONVERGED, status, value, gradient, inverse.matrix, calls, calls, count
    )
