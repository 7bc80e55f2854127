"""Gradient descent, and the optimizers that adapt its rate with no running mean of the gradient."""

from __future__ import annotations

from ascus import _core
from ascus._parameter import Parameter
from ascus._tensor import Tensor
from ascus.experimental.optim._optimizer import ByRule, Settings
from ascus.nn import _optimizer_rules as more_rules
from ascus.nn._gradients import advance
from ascus.nn._groups import Params
from ascus.ops import _update_rules as rules
from ascus.ops._update_rules import State, blend


class SGD(ByRule):
    """Gradient descent. With `momentum`, `v = momentum * v + (1 - dampening) * g`, and at first `v = g`."""

    _STATE = ("accum", "stat")

    def __init__(
        self,
        params: Params,
        lr: float | Tensor,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: float = 0.0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        super().__init__(
            params, lr=lr, momentum=momentum, dampening=dampening, weight_decay=weight_decay,
            nesterov=nesterov, maximize=maximize, grad_centralization=False,
        )  # fmt: skip

    def _admit(self, group: Settings) -> None:
        if group["nesterov"] and (group["momentum"] == 0 or group["dampening"] != 0):
            raise ValueError(f"{self.cls_name}: nesterov needs a positive momentum and zero dampening")
        super()._admit(group)

    def _new_state(self, name: str, weight: Parameter, group: Settings) -> Parameter:
        return weight.clone("ones" if name == "stat" else "zeros")

    def _update(self, state: list[Parameter], gradient: Tensor, step: Tensor, group: Settings) -> None:
        settings = group["lr"], group["momentum"], group["dampening"], 0
        advance(self.cls_name, rules.sgd, state, gradient, *settings, nesterov=group["nesterov"])


class Adadelta(ByRule):
    """Scales each gradient by the root mean square of recent steps over that of recent gradients."""

    _STATE = ("accum", "accum_update")

    def __init__(
        self,
        params: Params,
        lr: float | Tensor = 1.0,
        rho: float = 0.9,
        eps: float = 1e-6,
        weight_decay: float = 0.0,
        *,
        maximize: bool = False,
    ) -> None:
        super().__init__(params, lr=lr, rho=rho, eps=eps, weight_decay=weight_decay, maximize=maximize)

    def _update(self, state: list[Parameter], gradient: Tensor, step: Tensor, group: Settings) -> None:
        advance(self.cls_name, rules.adadelta, state, gradient, group["lr"], group["rho"], group["eps"])


class Adagrad(ByRule):
    """`w -= lr / (1 + (t - 1) * lr_decay) * g / (sqrt(s) + eps)`, where `s` sums the squared gradients."""

    _STATE = ("accum", "step_t")

    def __init__(
        self,
        params: Params,
        lr: float | Tensor = 1e-2,
        lr_decay: float = 0.0,
        weight_decay: float = 0.0,
        initial_accumulator_value: float = 0.0,
        eps: float = 1e-10,
        *,
        maximize: bool = False,
    ) -> None:
        super().__init__(
            params, lr=lr, lr_decay=lr_decay, eps=eps, weight_decay=weight_decay,
            initial_accumulator_value=initial_accumulator_value, maximize=maximize,
        )  # fmt: skip

    def _new_state(self, name: str, weight: Parameter, group: Settings) -> Parameter:
        return weight.clone(group["initial_accumulator_value"])

    def _update(self, state: list[Parameter], gradient: Tensor, step: Tensor, group: Settings) -> None:
        rate = group["lr"] / (1 + (step - 1) * group["lr_decay"])
        advance(self.cls_name, rules.adagrad, state, gradient, rate, group["eps"], update_slots=True)


def _rms_prop(
    var: Tensor,
    mean: Tensor,
    square: Tensor,
    moment: Tensor,
    grad: Tensor,
    lr: Tensor,
    alpha: Tensor,
    friction: Tensor,
    epsilon: Tensor,
    *,
    centered: bool,
) -> State:
    square = blend(square, grad.square(), alpha)
    mean = blend(mean, grad, alpha) if centered else mean
    spread = _core.relu(square - mean.square()) if centered else square
    moment = moment * friction + grad / (spread.sqrt() + epsilon)
    return var - lr * moment, mean, square, moment


class RMSprop(ByRule):
    """`m = momentum * m + g / (sqrt(s) + eps)`, then `w -= lr * m`.

    `s` is a running mean of `g**2` that starts at zero; with `centered`, less the square of that of `g`.
    """

    _STATE = ("mean_grad", "mean_square", "moment")

    def __init__(
        self,
        params: Params,
        lr: float | Tensor = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0.0,
        momentum: float = 0.0,
        centered: bool = False,
        maximize: bool = False,
    ) -> None:
        super().__init__(
            params, lr=lr, momentum=momentum, alpha=alpha, eps=eps, centered=centered,
            weight_decay=weight_decay, maximize=maximize,
        )  # fmt: skip

    def _update(self, state: list[Parameter], gradient: Tensor, step: Tensor, group: Settings) -> None:
        settings = group["lr"], group["alpha"], group["momentum"], group["eps"]
        advance(self.cls_name, _rms_prop, state, gradient, *settings, centered=group["centered"])


class Rprop(ByRule):
    """Steps by the gradient's sign alone, as `nn.Rprop` does."""

    _STATE = ("prev", "step_size", "step_t")

    def __init__(
        self,
        params: Params,
        lr: float | Tensor = 1e-2,
        etas: tuple[float, float] = (0.5, 1.2),
        step_sizes: tuple[float, float] = (1e-6, 50),
        *,
        maximize: bool = False,
    ) -> None:
        super().__init__(params, lr=lr, etas=etas, step_sizes=step_sizes, maximize=maximize, weight_decay=0.0)

    def _settings(self, group: Settings) -> tuple[float, ...]:
        return more_rules.rprop_settings(self.cls_name, group["etas"], group["step_sizes"])

    def _admit(self, group: Settings) -> None:
        self._settings(group)
        super()._admit(group)

    def _update(self, state: list[Parameter], gradient: Tensor, step: Tensor, group: Settings) -> None:
        advance(self.cls_name, more_rules.rprop, state, gradient, group["lr"], *self._settings(group))


class ASGD(ByRule):
    """Gradient descent at a falling rate. From step `t0` on, `ax` is the mean of the weights it visits."""

    _STATE = ("ax", "step_t", "eta")

    def __init__(
        self,
        params: Params,
        lr: float | Tensor = 1e-2,
        lambd: float = 1e-4,
        alpha: float = 0.75,
        t0: float = 1e6,
        weight_decay: float = 0.0,
        maximize: bool = False,
    ) -> None:
        super().__init__(
            params, lr=lr, lambd=lambd, alpha=alpha, t0=t0, weight_decay=weight_decay, maximize=maximize
        )

    def _new_state(self, name: str, weight: Parameter, group: Settings) -> Parameter:
        # Negative until the first step, since a scheduler may change `lr` before that.
        return Parameter(-1.0) if name == "eta" else weight.clone("zeros")

    def _update(self, state: list[Parameter], gradient: Tensor, step: Tensor, group: Settings) -> None:
        *averaged, eta = state
        settings = _core.where(eta < 0, group["lr"], eta), more_rules.averaging_share(step - 1, group["t0"])
        advance(self.cls_name, more_rules.averaged_descent, averaged, gradient, *settings, group["lambd"])
        eta._write(more_rules.averaging_rate(group["lr"], step, group["lambd"], group["alpha"]))
