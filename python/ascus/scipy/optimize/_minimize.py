"""The entry to the minimisers."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ascus import _arguments
from ascus._tensor import Tensor
from ascus.ops._adapt import as_inexact
from ascus.ops._matrices import VECTORS, require_rank
from ascus.scipy.optimize._lagrange import LagrangeResults, minimize_constrained
from ascus.scipy.optimize._line_search import Objective
from ascus.scipy.optimize._quasi_newton import OptimizeResults, RecentInverse, WholeInverse, descend


def _refuse(method: str, **arguments: Any) -> None:
    if given := [name for name, value in arguments.items() if value is not None]:
        raise ValueError(f"minimize: the method {method} cannot use {' or '.join(given)}")


def minimize(
    func: Callable[..., Tensor],
    x0: Tensor,
    args: tuple[Any, ...] = (),
    method: str | None = None,
    jac: Callable[..., Tensor] | None = None,
    hess: None = None,
    hessp: None = None,
    bounds: None = None,
    constraints: Callable[..., Tensor] | Sequence[Callable[..., Tensor]] = (),
    tol: float | None = None,
    callback: Callable[[Tensor], Any] | None = None,
    options: Mapping[str, Any] | None = None,
) -> OptimizeResults | LagrangeResults:
    """A local minimum of `func(x, *args)`, from the vector `x0`.

    "BFGS" and "LBFGS" take the gradient `jac(x, *args)`, by default found by differentiation, and call
    `callback(x)` after each step. Their options are `maxiter`, `gtol` (by default `tol`), the `norm` of the
    gradient that it bounds, `line_search_maxiter` and, for "LBFGS", `history_size`.

    "LAGRANGE" keeps each of `constraints` at most zero, or its `save_tol`, and `x` from `lower` to `upper`.
    Its other options are `obj_weight`, `learning_rate`, `rounds`, `steps`, `log_sw` to print each step, and
    `coincide_func`, whose result for `x` is passed after `x` to `func` and to the constraints.
    """
    name = str(method).upper()
    if name not in ("BFGS", "LBFGS", "LAGRANGE"):
        raise ValueError(f"minimize: method must be 'BFGS', 'LBFGS' or 'LAGRANGE', but got {method!r}")
    _arguments.function("minimize", "func", func)
    _arguments.of_type("minimize", "args", args, tuple)
    require_rank("minimize", "a vector", VECTORS, x0)
    _refuse(name, hess=hess, hessp=hessp, bounds=bounds)
    x, settings = as_inexact("minimize", x0), dict(options or {})

    def function(*variables: Any) -> Tensor:
        return func(*variables, *args)

    if name == "LAGRANGE":
        _refuse(name, jac=jac, tol=tol, callback=callback)
        return minimize_constrained(
            function, x, [constraints] if callable(constraints) else constraints, **settings
        )
    _refuse(name, constraints=constraints or None)
    if tol is not None:
        settings.setdefault("gtol", tol)
    inverse = WholeInverse(x) if name == "BFGS" else RecentInverse(settings.pop("history_size", 20))
    objective = Objective(function, None if jac is None else lambda point: jac(point, *args))
    return descend(objective, x, inverse, callback, **settings)
