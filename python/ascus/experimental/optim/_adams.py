"""Adam and its kin."""

from __future__ import annotations

import math

from ascus import _core
from ascus._parameter import Parameter
from ascus._tensor import Tensor
from ascus.experimental.optim._optimizer import ByRule, Settings
from ascus.nn._gradients import advance
from ascus.nn._groups import Params
from ascus.nn._optimizer_rules import unbiasing
from ascus.ops import _update_rules as rules
from ascus.ops._update_rules import State, blend

Betas = tuple[float, float]


def _adam(var: Tensor, m: Tensor, v: Tensor, *operands: Tensor, amsgrad: bool, corrects_first: bool) -> State:
    """Adam with decoupled decay. `corrects_first` adds `epsilon` to a root that is corrected for bias."""
    *peak, grad, lr, step, beta1, beta2, epsilon, decay = operands
    root, zero = unbiasing(beta2, step).sqrt(), _core.zeros_like(lr)
    settings = lr * root / unbiasing(beta1, step), beta1, beta2, epsilon * root if corrects_first else epsilon
    return rules.adam(
        var - lr * decay * var, m, v, grad, zero, zero, *settings, peak=peak[0] if amsgrad else None
    )


class Adam(ByRule):
    """`w -= lr * sqrt(1 - beta2**t) / (1 - beta1**t) * m / (sqrt(v) + eps)`, with decay in the gradient."""

    _STATE = ("exp_avg", "exp_avg_sq", "max_exp_avg_sq", "state_step")
    _COUNTER = "state_step"
    _CORRECTS_FIRST = False

    def __init__(
        self,
        params: Params,
        lr: float | Tensor = 1e-3,
        betas: Betas = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        super().__init__(
            params, lr=lr, betas=betas, eps=eps, weight_decay=weight_decay, amsgrad=amsgrad, maximize=maximize
        )

    def _update(self, state: list[Parameter], gradient: Tensor, step: Tensor, group: Settings) -> None:
        if group["amsgrad"] and len(state) < 4:
            raise ValueError(f"{self.cls_name}: amsgrad cannot be turned on in a group that began without it")
        decay = group["weight_decay"] if self._DECOUPLES else 0
        settings = group["lr"], step, *group["betas"], group["eps"], decay
        options = {"amsgrad": group["amsgrad"], "corrects_first": self._CORRECTS_FIRST}
        advance(
            self.cls_name, _adam, state if group["amsgrad"] else state[:3], gradient, *settings, **options
        )


class AdamW(Adam):
    """`w -= lr * (m / (sqrt(v) + eps) + weight_decay * w)`, with `m` and `v` corrected for bias."""

    _DECOUPLES = _CORRECTS_FIRST = True

    def __init__(
        self,
        params: Params,
        lr: float | Tensor = 1e-3,
        betas: Betas = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        super().__init__(params, lr, betas, eps, weight_decay, amsgrad, maximize=maximize)


def _adamax(
    var: Tensor,
    m: Tensor,
    peak: Tensor,
    grad: Tensor,
    lr: Tensor,
    step: Tensor,
    beta1: Tensor,
    beta2: Tensor,
    epsilon: Tensor,
) -> State:
    m, peak = blend(m, grad, beta1), _core.maximum(beta2 * peak, grad.abs() + epsilon)
    return var - lr / unbiasing(beta1, step) * m / peak, m, peak


class Adamax(ByRule):
    """Adam that divides by a decaying maximum of `abs(g) + eps`."""

    _STATE = ("step_t", "exp_avg", "exp_inf")

    def __init__(
        self,
        params: Params,
        lr: float | Tensor = 2e-3,
        betas: Betas = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
        *,
        maximize: bool = False,
    ) -> None:
        super().__init__(params, lr=lr, betas=betas, eps=eps, weight_decay=weight_decay, maximize=maximize)

    def _update(self, state: list[Parameter], gradient: Tensor, step: Tensor, group: Settings) -> None:
        advance(self.cls_name, _adamax, state, gradient, group["lr"], step, *group["betas"], group["eps"])


def _nadam(
    var: Tensor,
    m: Tensor,
    v: Tensor,
    grad: Tensor,
    of_grad: Tensor,
    of_mean: Tensor,
    step: Tensor,
    beta1: Tensor,
    beta2: Tensor,
    epsilon: Tensor,
) -> State:
    m, v = blend(m, grad, beta1), blend(v, grad.square(), beta2)
    return var - (of_grad * grad + of_mean * m) / ((v / unbiasing(beta2, step)).sqrt() + epsilon), m, v


class NAdam(ByRule):
    """Adam with Nesterov's momentum, which rises to `betas[0]` as `momentum_decay` says (Dozat, 2016)."""

    _STATE = ("step_t", "exp_avg", "exp_avg_sq", "mu_product")

    def __init__(
        self,
        params: Params,
        lr: float | Tensor = 2e-3,
        betas: Betas = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
        momentum_decay: float = 4e-3,
    ) -> None:
        super().__init__(
            params, lr=lr, betas=betas, eps=eps, weight_decay=weight_decay, momentum_decay=momentum_decay
        )

    def _new_state(self, name: str, weight: Parameter, group: Settings) -> Parameter:
        return Parameter(1.0) if name == "mu_product" else weight.clone("zeros")

    def _update(self, state: list[Parameter], gradient: Tensor, step: Tensor, group: Settings) -> None:
        *moving, product = state
        now, after = (
            group["betas"][0] * (1 - 0.5 * 0.96 ** (t * group["momentum_decay"])) for t in (step, step + 1)
        )
        product._write(product * now)
        rates = group["lr"] * (1 - now) / (1 - product), group["lr"] * after / (1 - product * after)
        advance(self.cls_name, _nadam, moving, gradient, *rates, step, *group["betas"], group["eps"])


def _radam(
    var: Tensor,
    m: Tensor,
    v: Tensor,
    grad: Tensor,
    lr: Tensor,
    step: Tensor,
    rectifier: Tensor,
    beta1: Tensor,
    beta2: Tensor,
    epsilon: Tensor,
) -> State:
    m, v = blend(m, grad, beta1), blend(v, grad.square(), beta2)
    adaptive = rectifier * unbiasing(beta2, step).sqrt() / (v.sqrt() + epsilon)
    return var - lr / unbiasing(beta1, step) * m * _core.where(rectifier > 0, adaptive, 1), m, v


def _rectifier(step: Tensor, beta2: float) -> Tensor:
    """RAdam's factor on the adaptive rate; zero while that has too few samples to be used."""
    if beta2 == 0:
        return _core.zeros_like(step)
    # The count is a small difference of large numbers, which float32 would lose.
    step, limit = step.double(), 2 / (1 - beta2) - 1
    count = limit - 2 * step / (-math.log(beta2) * step).expm1()
    ratio = (count - 4) * (count - 2) * limit / ((limit - 4) * (limit - 2) * count)
    return _core.where(count > 5, ratio, 0).sqrt()


class RAdam(ByRule):
    """Adam that is plain momentum until its second moment can be trusted (Liu et al., 2020)."""

    _STATE = ("step_t", "exp_avg", "exp_avg_sq")

    def __init__(
        self,
        params: Params,
        lr: float | Tensor = 1e-3,
        betas: Betas = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(params, lr=lr, betas=betas, eps=eps, weight_decay=weight_decay)

    def _update(self, state: list[Parameter], gradient: Tensor, step: Tensor, group: Settings) -> None:
        settings = group["lr"], step, _rectifier(step, group["betas"][1]), *group["betas"], group["eps"]
        advance(self.cls_name, _radam, state, gradient, *settings)
