"""Optimizers with PyTorch's arguments and rules. They are Cells, called with the gradients."""

from __future__ import annotations

from ascus import _core
from ascus._parameter import Parameter as _Parameter
from ascus._tensor import Tensor as _Tensor
from ascus.experimental import optim as _optim
from ascus.experimental.optim._optimizer import Settings as _Settings
from ascus.nn._gradients import advance as _advance
from ascus.ops import _update_rules as _rules

__all__ = ["SGD", "Adam", "AdamW"]


def _sgd(
    var: _Tensor,
    velocity: _Tensor,
    grad: _Tensor,
    step: _Tensor,
    lr: _Tensor,
    friction: _Tensor,
    dampening: _Tensor,
    *,
    nesterov: bool,
) -> _rules.State:
    fresh, decay = _core.cast(step == 1, var.dtype), _core.zeros_like(lr)
    return _rules.sgd(var, velocity, fresh, grad, lr, friction, dampening, decay, nesterov=nesterov)[:2]


class SGD(_optim.SGD):
    """Gradient descent. With `momentum`, `v = momentum * v + (1 - dampening) * g`, and at first `v = g`."""

    _STATE = ("momentum_buf", "step_t")

    def _update(self, state: list[_Parameter], gradient: _Tensor, step: _Tensor, group: _Settings) -> None:
        settings = step, group["lr"], group["momentum"], group["dampening"]
        _advance(self.cls_name, _sgd, state, gradient, *settings, nesterov=group["nesterov"])


class _LeanAdam(_optim.Adam):
    """Keeps the peaks of `amsgrad` only for the groups that ask for them."""

    _STATE = ("exp_avg", "exp_avg_sq", "state_step", "max_exp_avg_sq")

    def _keeps(self, name: str, group: _Settings) -> bool:
        return name != "max_exp_avg_sq" or bool(group["amsgrad"])


class Adam(_LeanAdam):
    """`w -= lr * m / (sqrt(v) + eps)`, with `m` and `v` corrected for bias, and decay in the gradient."""

    _CORRECTS_FIRST = True

    def _new_counter(self) -> _Tensor:
        return _Tensor([0.0])


class AdamW(_LeanAdam, _optim.AdamW):
    """`Adam`, but that decay shrinks the weights by `lr * weight_decay`, and stays out of the moments."""

    # MindSpore's checkpoints hold one less than the number of steps.
    def _new_counter(self) -> _Tensor:
        return _Tensor([-1.0])

    def _count_step(self) -> _Tensor:
        return super()._count_step() + 1
