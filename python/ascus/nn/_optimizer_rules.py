"""The update rules that no operator has. They have the form of those in `ops._update_rules`."""

from __future__ import annotations

from collections.abc import Sequence

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._update_rules import State, blend


def pair(owner: str, name: str, value: Sequence[float], first: str, second: str) -> tuple[float, float]:
    """`value`, if it is two numbers in the intervals `first` and `second`."""
    if len(_arguments.of_type(owner, name, value, tuple, list)) != 2:
        raise ValueError(f"{owner}: {name} must be two numbers, but got {value}")
    return (
        _arguments.number(owner, f"{name}[0]", value[0], first),
        _arguments.number(owner, f"{name}[1]", value[1], second),
    )


def rprop_settings(owner: str, etas: Sequence[float], step_sizes: Sequence[float]) -> tuple[float, ...]:
    """The factors by which a step shrinks and grows, and its least and greatest size, if they are valid."""
    least, most = pair(owner, "step_sizes", step_sizes, "[0, inf)", "[0, inf]")
    if most < least:
        raise ValueError(f"{owner}: step_sizes must be the least and then the greatest, but got {step_sizes}")
    return *pair(owner, "etas", etas, "(0, 1)", "(1, inf)"), least, most


def rprop(
    var: Tensor,
    previous: Tensor,
    size: Tensor,
    grad: Tensor,
    lr: Tensor,
    shrink: Tensor,
    grow: Tensor,
    least: Tensor,
    most: Tensor,
) -> State:
    """A step that grows while the gradient keeps its sign. A `size` of zero starts at `lr`."""
    agreement = grad.sign() * previous.sign()
    factor = _core.where(agreement > 0, grow, _core.where(agreement < 0, shrink, 1))
    size = _core.minimum(_core.maximum(_core.where(size == 0, lr, size) * factor, least), most)
    grad = _core.where(agreement < 0, 0, grad)
    return var - size * grad.sign(), grad, size


def averaged_descent(
    var: Tensor, average: Tensor, grad: Tensor, eta: Tensor, mu: Tensor, lambd: Tensor
) -> State:
    """A decayed step at the rate `eta`, whose result has the share `mu` in `average` (Polyak, 1992)."""
    var = var * (1 - lambd * eta) - eta * grad
    return var, average + (var - average) * mu


def averaging_rate(lr: Tensor, step: Tensor, lambd: float, alpha: float) -> Tensor:
    """The `eta` of `averaged_descent` after `step` steps."""
    return lr / (1 + lambd * lr * step) ** alpha


def averaging_share(step: Tensor, t0: float) -> Tensor:
    """The `mu` of `averaged_descent` after `step` steps."""
    return 1 / _core.maximum(step - t0, 1)


def lamb(
    var: Tensor,
    m: Tensor,
    v: Tensor,
    grad: Tensor,
    lr: Tensor,
    step: Tensor,
    beta1: Tensor,
    beta2: Tensor,
    epsilon: Tensor,
    decay: Tensor,
) -> State:
    """Adam's decayed direction, at the length `lr` times the norm of the weights (You et al., 2020)."""
    m, v = blend(m, grad, beta1), blend(v, grad.square(), beta2)
    direction = m / unbiasing(beta1, step) / ((v / unbiasing(beta2, step)).sqrt() + epsilon) + decay * var
    size, length = var.square().sum().sqrt(), direction.square().sum().sqrt()
    return var - lr * _core.where((size > 0) & (length > 0), size / length, 1) * direction, m, v


def unbiasing(beta: Tensor, step: Tensor) -> Tensor:
    """`1 - beta**step`, without the cancellation that a `beta` near one would bring."""
    return -(beta.log() * step).expm1()
