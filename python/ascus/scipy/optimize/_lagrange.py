"""Minimisation under inequalities, by Adam on an augmented Lagrangian."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ascus import _arguments, _core
from ascus._autodiff import grad
from ascus._tensor import Tensor

_BETAS = 0.9, 0.999


class LagrangeResults(NamedTuple):
    """The best point that met the constraints, or else the last, with the objective and constraints."""

    succeeded: bool
    best_value: NDArray[Any]
    object_value: NDArray[Any]
    loss_value: NDArray[Any]


def minimize_constrained(
    function: Callable[..., Tensor],
    x: Tensor,
    constraints: Sequence[Callable[..., Tensor]],
    *,
    save_tol: Sequence[float] | None = None,
    obj_weight: float = 1.0,
    lower: Tensor | None = None,
    upper: Tensor | None = None,
    learning_rate: float = 0.1,
    coincide_func: Callable[[Tensor], Any] | None = None,
    rounds: int = 10,
    steps: int = 1000,
    log_sw: bool = False,
) -> LagrangeResults:
    """Each round takes `steps` steps, then raises the price of each constraint that is still above zero."""
    if not constraints or (save_tol is not None and len(save_tol) != len(constraints)):
        raise ValueError("minimize: this method needs constraints, and save_tol a value for each")
    _arguments.integer("minimize", "rounds", rounds, at_least=1)
    _arguments.integer("minimize", "steps", steps, at_least=1)
    allowed = Tensor([0.0] * len(constraints) if save_tol is None else list(save_tol), x.dtype)

    def bounded(point: Tensor) -> Tensor:
        point = point if lower is None else _core.maximum(point, lower)
        return point if upper is None else _core.minimum(point, upper)

    def lagrangian(point: Tensor, prices: Tensor, stiffness: float) -> tuple[Tensor, Tensor, Tensor]:
        shared = () if coincide_func is None else (coincide_func(point),)
        value = function(point, *shared)
        excess = _core.stack([constraint(point, *shared).reshape(()) for constraint in constraints], 0)
        penalty = _core.square(_core.relu(prices + stiffness * excess)).sum() / (2 * stiffness)
        return obj_weight * value + penalty, value, excess

    gradient_of = grad(lagrangian, has_aux=True)
    x, prices, best, least = bounded(x), _core.zeros_like(allowed), None, math.inf
    for done in range(rounds):
        stiffness, mean, variance = (
            obj_weight * 2.0 ** min(done, 20),
            _core.zeros_like(x),
            _core.zeros_like(x),
        )
        for step in range(1, steps + 1):
            gradient, (value, excess) = gradient_of(x, prices, stiffness)
            last = x, value, excess
            if float(value) < least and (excess <= allowed).all():
                best, least = last, float(value)
            if log_sw:
                print(f"round {done + 1}, step {step}: objective {value}, constraints {excess}")
            # The rate falls to nothing in each round, so that the prices are set at a point of rest.
            rate = (
                learning_rate
                * (1 - (step - 1) / steps)
                * math.sqrt(1 - _BETAS[1] ** step)
                / (1 - _BETAS[0] ** step)
            )
            moved, mean, variance = _core.adam_update(
                x, mean, variance, None, gradient, _core.constant((), x.dtype, rate), *_BETAS, 1e-8
            )
            x = bounded(moved)
        prices = _core.relu(prices + stiffness * excess)
    return LagrangeResults(best is not None, *(part.asnumpy() for part in best or last))
