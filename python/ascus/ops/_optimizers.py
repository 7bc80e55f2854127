"""Optimizer steps as operators. Each overwrites its leading operands, and gives their new values.

Coefficients are numbers or tensors of one element. Halves are worked in float32.
"""

from __future__ import annotations

from ascus._tensor import Tensor
from ascus.ops import _update_rules as rules
from ascus.ops._adapt import Operand, checked_tensor, widened
from ascus.ops._guards import integers
from ascus.ops._update_rules import State
from ascus.ops._updating import NesterovUpdate, PlainUpdate, Update

__all__ = [
    "SGD", "ApplyAdadelta", "ApplyAdagrad", "ApplyAdagradDA", "ApplyAdagradV2", "ApplyAddSign",
    "ApplyCenteredRMSProp", "ApplyFtrl", "ApplyGradientDescent", "ApplyKerasMomentum", "ApplyMomentum",
    "ApplyPowerSign", "ApplyProximalAdagrad", "ApplyProximalGradientDescent", "ApplyRMSProp",
    "FusedWeightScaleApplyMomentum", "LARSUpdate",
]  # fmt: skip


class ApplyGradientDescent(PlainUpdate):
    """`var -= alpha * delta`"""

    _takes_any_numbers = True

    def __call__(self, var: Tensor, alpha: Operand, delta: Tensor) -> Tensor:
        return self._apply(rules.gradient_descent, [var], delta, alpha)[0]


class ApplyProximalGradientDescent(PlainUpdate):
    """Gradient descent, after which `var` shrinks by `alpha * l1` and is divided by `1 + alpha * l2`."""

    def __call__(self, var: Tensor, alpha: Operand, l1: Operand, l2: Operand, delta: Tensor) -> Tensor:
        return self._apply(rules.proximal_descent, [var], delta, alpha, l1, l2)[0]


class ApplyMomentum(Update):
    """`accumulation = momentum * accumulation + gradient_scale * gradient`, and a step against that."""

    _takes_any_numbers = True

    def __init__(
        self, use_nesterov: bool = False, use_locking: bool = False, gradient_scale: float = 1.0
    ) -> None:
        self._configure(
            {"gradient_scale": (gradient_scale, "(-inf, inf)")},
            use_nesterov=use_nesterov,
            use_locking=use_locking,
        )

    def __call__(
        self,
        variable: Tensor,
        accumulation: Tensor,
        learning_rate: Operand,
        gradient: Tensor,
        momentum: Operand,
    ) -> Tensor:
        if self.gradient_scale != 1:
            gradient = widened(checked_tensor(self.name, gradient)) * self.gradient_scale
        state = variable, accumulation
        return self._apply(
            rules.momentum, state, gradient, learning_rate, momentum, nesterov=self.use_nesterov
        )[0]


class FusedWeightScaleApplyMomentum(PlainUpdate):
    """`ApplyMomentum` of `(gradient + weight_decay * variable) * loss_scale`."""

    def __call__(
        self,
        weight_decay: Operand,
        loss_scale: Operand,
        variable: Tensor,
        accumulation: Tensor,
        learning_rate: Operand,
        gradient: Tensor,
        momentum: Operand,
    ) -> Tensor:
        state = variable, accumulation
        return self._apply(
            rules.scaled_momentum, state, gradient, weight_decay, loss_scale, learning_rate, momentum
        )[0]


class ApplyKerasMomentum(NesterovUpdate):
    """`accum = momentum * accum - lr * grad`, and `var += accum`."""

    def __call__(self, var: Tensor, accum: Tensor, lr: Operand, grad: Tensor, momentum: Operand) -> State:
        return self._apply(rules.keras_momentum, [var, accum], grad, lr, momentum, nesterov=self.use_nesterov)


class SGD(Update):
    """A step of `nn.SGD`. Where `stat` is positive, `accum` holds no velocity yet."""

    def __init__(self, dampening: float = 0.0, weight_decay: float = 0.0, nesterov: bool = False) -> None:
        numbers = {"dampening": (dampening, "(-inf, inf)"), "weight_decay": (weight_decay, "(-inf, inf)")}
        self._configure(numbers, nesterov=nesterov)
        if nesterov and dampening != 0:
            raise ValueError(f"SGD: nesterov needs zero dampening, but got {dampening}")

    def __call__(
        self,
        parameters: Tensor,
        gradient: Tensor,
        learning_rate: Operand,
        accum: Tensor,
        momentum: Operand,
        stat: Tensor,
    ) -> Tensor:
        coefficients = learning_rate, momentum, self.dampening, self.weight_decay
        return self._apply(
            rules.sgd, [parameters, accum, stat], gradient, *coefficients, nesterov=self.nesterov
        )[0]


class ApplyAdadelta(PlainUpdate):
    """A step of Adadelta. `accum` and `accum_update` are running means of squared gradients and steps."""

    def __call__(
        self,
        var: Tensor,
        accum: Tensor,
        accum_update: Tensor,
        lr: Operand,
        rho: Operand,
        epsilon: Operand,
        grad: Tensor,
    ) -> State:
        return self._apply(rules.adadelta, [var, accum, accum_update], grad, lr, rho, epsilon)


class ApplyAdagrad(Update):
    """`accum += grad**2`, unless `update_slots` is off, and `var -= lr * grad / sqrt(accum)`."""

    _takes_any_numbers = True
    epsilon = 0.0

    def __init__(self, update_slots: bool = True) -> None:
        self._configure(update_slots=update_slots)

    def __call__(self, var: Tensor, accum: Tensor, lr: Operand, grad: Tensor) -> State:
        return self._apply(
            rules.adagrad, [var, accum], grad, lr, self.epsilon, update_slots=self.update_slots
        )


class ApplyAdagradV2(ApplyAdagrad):
    """`ApplyAdagrad` that divides by `sqrt(accum) + epsilon`."""

    def __init__(self, epsilon: float, update_slots: bool = True) -> None:
        self._configure({"epsilon": (epsilon, "(-inf, inf)")}, update_slots=update_slots)


class ApplyAdagradDA(Update):
    """A step of Adagrad with dual averaging: `var` is computed afresh from the sums of all gradients."""

    def __call__(
        self,
        var: Tensor,
        gradient_accumulator: Tensor,
        gradient_squared_accumulator: Tensor,
        grad: Tensor,
        lr: Operand,
        l1: Operand,
        l2: Operand,
        global_step: Operand,
    ) -> Tensor:
        state = var, gradient_accumulator, gradient_squared_accumulator
        integers(self.name, "global_step", Tensor(global_step))
        return self._apply(rules.adagrad_dual_averaging, state, grad, lr, l1, l2, global_step)[0]


class ApplyProximalAdagrad(Update):
    """`accum += grad**2`, and proximal gradient descent at the rate `lr / sqrt(accum)`."""

    def __call__(
        self, var: Tensor, accum: Tensor, lr: Operand, l1: Operand, l2: Operand, grad: Tensor
    ) -> State:
        return self._apply(rules.proximal_adagrad, [var, accum], grad, lr, l1, l2)


class ApplyFtrl(Update):
    """A step of FTRL-proximal, at the rate `lr * accum**lr_power`."""

    _takes_any_numbers = True

    def __call__(
        self,
        var: Tensor,
        accum: Tensor,
        linear: Tensor,
        grad: Tensor,
        lr: Operand = 0.001,
        l1: Operand = 0.0,
        l2: Operand = 0.0,
        lr_power: Operand = -0.5,
    ) -> Tensor:
        return self._apply(rules.ftrl, [var, accum, linear], grad, lr, l1, l2, lr_power)[0]


class ApplyRMSProp(Update):
    """`moment = momentum * moment + learning_rate * grad / sqrt(mean_square + epsilon)`; `var -= moment`."""

    _takes_any_numbers = True

    def __call__(
        self,
        var: Tensor,
        mean_square: Tensor,
        moment: Tensor,
        learning_rate: Operand,
        grad: Tensor,
        decay: Operand,
        momentum: Operand,
        epsilon: Operand,
    ) -> Tensor:
        state = var, mean_square, moment
        return self._apply(rules.rms_prop, state, grad, learning_rate, decay, momentum, epsilon)[0]


class ApplyCenteredRMSProp(Update):
    """`ApplyRMSProp` with `mean_square - mean_gradient**2` under the root."""

    _takes_any_numbers = True

    def __call__(
        self,
        var: Tensor,
        mean_gradient: Tensor,
        mean_square: Tensor,
        moment: Tensor,
        grad: Tensor,
        learning_rate: Operand,
        decay: Operand,
        momentum: Operand,
        epsilon: Operand,
    ) -> Tensor:
        state = var, mean_gradient, mean_square, moment
        return self._apply(rules.centered_rms_prop, state, grad, learning_rate, decay, momentum, epsilon)[0]


class ApplyAddSign(PlainUpdate):
    """`var -= lr * (alpha + sign_decay * sign(grad) * sign(m)) * grad`, where `m` is a running mean."""

    def __call__(
        self,
        var: Tensor,
        m: Tensor,
        lr: Operand,
        alpha: Operand,
        sign_decay: Operand,
        beta: Operand,
        grad: Tensor,
    ) -> State:
        return self._apply(rules.add_sign, [var, m], grad, lr, alpha, sign_decay, beta)


class ApplyPowerSign(PlainUpdate):
    """`var -= lr * exp(logbase * sign_decay * sign(grad) * sign(m)) * grad`, where `m` is a running mean."""

    def __call__(
        self,
        var: Tensor,
        m: Tensor,
        lr: Operand,
        logbase: Operand,
        sign_decay: Operand,
        beta: Operand,
        grad: Tensor,
    ) -> State:
        return self._apply(rules.power_sign, [var, m], grad, lr, logbase, sign_decay, beta)


class LARSUpdate(Update):
    """The decayed gradient, scaled by the ratio of the weight's norm to its own. Nothing is overwritten.

    The two `norm_` operands are sums of squares. `use_clip` keeps the step within that of `learning_rate`.
    """

    def __init__(self, epsilon: float = 1e-5, hyperpara: float = 0.001, use_clip: bool = False) -> None:
        numbers = {"epsilon": (epsilon, "(-inf, inf)"), "hyperpara": (hyperpara, "(-inf, inf)")}
        self._configure(numbers, use_clip=use_clip)
        self.del_prim_attr("side_effect_mem")

    def __call__(
        self,
        weight: Tensor,
        gradient: Tensor,
        norm_weight: Tensor,
        norm_gradient: Tensor,
        weight_decay: Operand,
        learning_rate: Operand,
    ) -> Tensor:
        norms = checked_tensor(self.name, norm_weight), checked_tensor(self.name, norm_gradient)
        coefficients = *norms, weight_decay, learning_rate, self.hyperpara, self.epsilon
        return self._advanced(rules.lars, [weight], gradient, coefficients, clips=self.use_clip)[0]
