"""Steps that meet the strong Wolfe conditions: Nocedal and Wright, Numerical Optimization, section 3.5."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from ascus import _arguments
from ascus._autodiff import value_and_grad
from ascus._tensor import Tensor
from ascus.ops._adapt import checked_tensor

Function = Callable[[Tensor], Tensor]

_FOUND, _NO_STEP_IN_BRACKET, _OUT_OF_ITERATIONS = 0, 1, 3
_MOST_NARROWINGS = 30


class Objective:
    """A function with its gradient, which counts how often they are worked out."""

    def __init__(self, function: Function, gradient: Function | None) -> None:
        self._both = value_and_grad(function) if gradient is None else lambda x: (function(x), gradient(x))
        self.evaluations = 0

    def __call__(self, x: Tensor) -> tuple[float, Tensor]:
        self.evaluations += 1
        value, gradient = self._both(x)
        return float(value), gradient


def dot(a: Tensor, b: Tensor) -> float:
    """The sum of the products of the elements."""
    return float((a * b).sum())


class LineSearchResults(NamedTuple):
    """The step `a_k`, with the value `f_k` and the gradient `g_k` there.

    `status` is 0, or 1 if the direction leads uphill or a bracket held no fit step, or 3 if `maxiter`
    doublings found no bracket. After a failure the step is the best that was tried. `nit` counts the
    doublings, `k` is one more, and `nfev` and `ngev` count evaluations.
    """

    failed: bool
    nit: int
    nfev: int
    ngev: int
    k: int
    a_k: float
    f_k: float
    g_k: Tensor
    status: int


class _Trial(NamedTuple):
    step: float
    value: float
    slope: float
    gradient: Tensor


def _least_between(low: _Trial, high: _Trial, spare: _Trial | None) -> float:
    """The minimum of a cubic through the trials, or else of a parabola, unless it is close to either end."""
    span = high.step - low.step

    def bend(trial: _Trial) -> float:
        distance = trial.step - low.step
        return ((trial.value - low.value) / distance - low.slope) / distance

    # Both are `low.value + low.slope * t + square * t**2 + cube * t**3`, at a distance t from `low`.
    models = [(bend(high), 0.0, 0.1)]
    if spare is not None:
        cube = (bend(spare) - bend(high)) / (spare.step - high.step)
        models.insert(0, (bend(high) - cube * span, cube, 0.2))
    for square, cube, margin in models:
        radicand = square * square - 3 * cube * low.slope
        if radicand >= 0 and (divisor := square + math.sqrt(radicand)) > 0:
            offset = -low.slope / divisor
            if margin <= offset / span <= 1 - margin:
                return low.step + offset
    return low.step + span / 2


class Line:
    """An objective along a direction from a point, where it has the given value and gradient."""

    def __init__(
        self,
        objective: Objective,
        point: Tensor,
        direction: Tensor,
        start: tuple[float, Tensor],
        *wolfe: float,
    ) -> None:
        self._objective, self._point, self._direction = objective, point, direction
        self._start = _Trial(0.0, start[0], dot(start[1], direction), start[1])
        self._decrease, self._curvature = wolfe or (1e-4, 0.9)
        # Values this close differ by rounding alone, and only their slopes tell which is better.
        self._noise = abs(start[0]) * 4 * 2.0 ** -(52 if point.itemsize == 8 else 23)

    def _try(self, step: float) -> _Trial:
        value, gradient = self._objective(self._point + self._direction * step)
        return _Trial(step, value, dot(gradient, self._direction), gradient)

    def _is_too_far(self, trial: _Trial, best: _Trial) -> bool:
        promised = self._start.value + self._decrease * trial.step * self._start.slope
        return not trial.value <= min(promised, best.value) + self._noise

    def _is_flat(self, trial: _Trial) -> bool:
        return abs(trial.slope) <= -self._curvature * self._start.slope

    def _narrow(self, low: _Trial, high: _Trial) -> tuple[_Trial, int]:
        """Searches a bracket, whose end `low` has the least value so far and slopes down towards `high`."""
        spare = None
        for _ in range(_MOST_NARROWINGS):
            step = _least_between(low, high, spare)
            if step in (low.step, high.step):
                break
            trial = self._try(step)
            if self._is_too_far(trial, low):
                spare, high = high, trial
            elif self._is_flat(trial):
                return trial, _FOUND
            elif trial.slope * (high.step - low.step) >= 0:
                spare, high, low = high, low, trial
            else:
                spare, low = low, trial
        return low, _NO_STEP_IN_BRACKET

    def search(self, earlier_value: float | None, most_doublings: int) -> LineSearchResults:
        """The first step expects to gain as much as was gained since `earlier_value`, and is at most one."""
        best, step, status, count = self._start, 1.0, _OUT_OF_ITERATIONS, 0
        if not best.slope < 0:
            best, status, count = self._try(step), _NO_STEP_IN_BRACKET, 1
        elif earlier_value is not None and earlier_value > best.value:
            step = min(step, 2.02 * (best.value - earlier_value) / best.slope) or step
        while status == _OUT_OF_ITERATIONS and count < most_doublings:
            trial, count = self._try(step), count + 1
            if self._is_too_far(trial, best):
                best, status = self._narrow(best, trial)
            elif self._is_flat(trial):
                best, status = trial, _FOUND
            elif trial.slope >= 0:
                best, status = self._narrow(trial, best)
            else:
                best, step = trial, 2 * step
        calls = self._objective.evaluations
        return LineSearchResults(
            status != _FOUND, count, calls, calls, count + 1, best.step, best.value, best.gradient, status
        )


def line_search(
    f: Function,
    xk: Tensor,
    pk: Tensor,
    jac: Function | None = None,
    gfk: Tensor | None = None,
    old_fval: Tensor | float | None = None,
    old_old_fval: Tensor | float | None = None,
    c1: float = 1e-4,
    c2: float = 0.9,
    maxiter: int = 20,
) -> LineSearchResults:
    """A step from `xk` along `pk` that gains `c1` of what the slope promises, and leaves `c2` of the slope.

    `jac` is the gradient of `f`, by default found by differentiation. `old_fval` and `gfk`, the value and the
    gradient at `xk`, save an evaluation. `old_old_fval`, the value one step earlier, guides the first trial.
    """
    if checked_tensor("line_search", xk).shape != checked_tensor("line_search", pk).shape:
        raise ValueError(f"line_search: the point {xk.shape} and the direction {pk.shape} differ in shape")
    objective = Objective(_arguments.function("line_search", "f", f), jac)
    start = objective(xk) if old_fval is None or gfk is None else (float(old_fval), gfk)
    earlier = None if old_old_fval is None else float(old_old_fval)
    return Line(objective, xk, pk, start, c1, c2).search(earlier, maxiter)
