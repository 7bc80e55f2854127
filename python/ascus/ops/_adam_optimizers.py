"""The optimizer operators of Adam's family. Each overwrites its state, and gives the new values.

`m` and `v` are running means of the gradient and of its square; a `_power` is its beta to the power of the
number of steps.
"""

from __future__ import annotations

from collections.abc import Sequence

from ascus import _core
from ascus._tensor import Tensor
from ascus.ops import _update_rules as rules
from ascus.ops._adapt import Operand, checked_tensor, widened
from ascus.ops._guards import wide_floating
from ascus.ops._loss_reduction import require_same_shape
from ascus.ops._update_rules import State, blend
from ascus.ops._updating import NesterovUpdate, PlainUpdate, Update, written

__all__ = [
    "Adam", "AdamNoUpdateParam", "AdamWeightDecay", "ApplyAdaMax", "ApplyAdamWithAmsgrad",
    "ApplyAdamWithAmsgradV2", "FusedAdaFactor", "FusedAdaFactorWithGlobalNorm", "FusedCastAdamWeightDecay",
]  # fmt: skip


class Adam(NesterovUpdate):
    """`var -= lr * sqrt(1 - beta2_power) / (1 - beta1_power) * m / (sqrt(v) + epsilon)`"""

    _takes_any_numbers = True

    def __call__(
        self,
        var: Tensor,
        m: Tensor,
        v: Tensor,
        beta1_power: Operand,
        beta2_power: Operand,
        lr: Operand,
        beta1: Operand,
        beta2: Operand,
        epsilon: Operand,
        gradient: Tensor,
    ) -> State:
        coefficients = beta1_power, beta2_power, lr, beta1, beta2, epsilon
        return self._apply(rules.adam, [var, m, v], gradient, *coefficients, nesterov=self.use_nesterov)


class AdamNoUpdateParam(NesterovUpdate):
    """`Adam` that overwrites only `m` and `v`, and gives what should be added to the weights."""

    def __call__(
        self,
        m: Tensor,
        v: Tensor,
        beta1_power: Operand,
        beta2_power: Operand,
        lr: Operand,
        beta1: Operand,
        beta2: Operand,
        epsilon: Operand,
        gradient: Tensor,
    ) -> Tensor:
        coefficients = beta1_power, beta2_power, lr, beta1, beta2, epsilon
        state = _core.zeros_like(checked_tensor(self.name, gradient)), m, v
        step, *moments = self._advanced(rules.adam, state, gradient, coefficients, nesterov=self.use_nesterov)
        written([m, v], moments)
        return step


class AdamWeightDecay(Update):
    """`var -= lr * (m / (sqrt(v) + epsilon) + decay * var)`, with no bias correction."""

    def __call__(
        self,
        var: Tensor,
        m: Tensor,
        v: Tensor,
        lr: Operand,
        beta1: Operand,
        beta2: Operand,
        epsilon: Operand,
        decay: Operand,
        gradient: Tensor,
    ) -> State:
        self._check_numbers(beta1=(beta1, "[0, 1)"), beta2=(beta2, "[0, 1)"))
        self._check_numbers(epsilon=(epsilon, "(0, inf)"), decay=(decay, "[0, inf)"))
        return self._apply(rules.adam_weight_decay, [var, m, v], gradient, lr, beta1, beta2, epsilon, decay)


class FusedCastAdamWeightDecay(Update):
    """`AdamWeightDecay` of `gradient / global_norm`."""

    def __call__(
        self,
        var: Tensor,
        m: Tensor,
        v: Tensor,
        lr: Operand,
        beta1: Operand,
        beta2: Operand,
        epsilon: Operand,
        decay: Operand,
        gradient: Tensor,
        global_norm: Operand = 1.0,
    ) -> State:
        grad = wide_floating(self.name, gradient)
        grad = grad / self._coefficient(global_norm, grad.dtype)
        return self._apply(rules.adam_weight_decay, [var, m, v], grad, lr, beta1, beta2, epsilon, decay)


class ApplyAdaMax(PlainUpdate):
    """Adam in which `v` is `max(beta2 * v, abs(grad))`, and divides the step with no root."""

    def __call__(
        self,
        var: Tensor,
        m: Tensor,
        v: Tensor,
        beta1_power: Operand,
        lr: Operand,
        beta1: Operand,
        beta2: Operand,
        epsilon: Operand,
        grad: Tensor,
    ) -> State:
        return self._apply(rules.adamax, [var, m, v], grad, beta1_power, lr, beta1, beta2, epsilon)


class ApplyAdamWithAmsgradV2(Update):
    """`Adam` that divides by the root of `vhat`, the largest `v` so far."""

    def __call__(
        self,
        var: Tensor,
        m: Tensor,
        v: Tensor,
        vhat: Tensor,
        beta1_power: Operand,
        beta2_power: Operand,
        lr: Operand,
        beta1: Operand,
        beta2: Operand,
        epsilon: Operand,
        grad: Tensor,
    ) -> State:
        coefficients = beta1_power, beta2_power, lr, beta1, beta2, epsilon
        return self._apply(rules.amsgrad, [var, m, v, vhat], grad, *coefficients)


class ApplyAdamWithAmsgrad(Update):
    """`ApplyAdamWithAmsgradV2` with fixed betas and epsilon."""

    def __init__(
        self, beta1: float = 0.9, beta2: float = 0.999, epsilon: float = 1e-8, use_locking: bool = False
    ) -> None:
        numbers = {"beta1": (beta1, "[0, 1]"), "beta2": (beta2, "[0, 1]"), "epsilon": (epsilon, "[0, inf)")}
        self._configure(numbers, use_locking=use_locking)

    def __call__(
        self,
        var: Tensor,
        m: Tensor,
        v: Tensor,
        vhat: Tensor,
        beta1_power: Operand,
        beta2_power: Operand,
        lr: Operand,
        grad: Tensor,
    ) -> State:
        coefficients = beta1_power, beta2_power, lr, self.beta1, self.beta2, self.epsilon
        return self._apply(rules.amsgrad, [var, m, v, vhat], grad, *coefficients)


def _root_mean_square(x: Tensor) -> Tensor:
    return x.square().mean().sqrt()


class FusedAdaFactor(Update):
    """A step of Adafactor, which keeps the second moment of a matrix as means of its rows and columns.

    `epsilon` is a pair: what is added to squared gradients, and the least scale of the weights. State that
    the settings or the rank of `param` do not call for is left alone.
    """

    def __init__(
        self,
        enable_scale_parameter: bool = False,
        enable_first_moment: bool = False,
        enable_weight_decay: bool = False,
    ) -> None:
        self._configure(
            enable_scale_parameter=enable_scale_parameter,
            enable_first_moment=enable_first_moment,
            enable_weight_decay=enable_weight_decay,
        )

    def __call__(
        self,
        epsilon: Tensor | Sequence[Operand],
        clip_threshold: Operand,
        beta1: Operand,
        beta2: Operand,
        weight_decay: Operand,
        learning_rate: Operand,
        gradient: Tensor,
        param: Tensor,
        exp_avg: Tensor,
        exp_avg_sq_row: Tensor,
        exp_avg_sq_col: Tensor,
        exp_avg_sq: Tensor,
        global_norm: Operand = 1.0,
    ) -> Tensor:
        require_same_shape(self.name, param, gradient)
        var = wide_floating(self.name, param)
        floor, least_scale, clip, keep_m, keep_v, decay, rate, norm = (
            self._coefficient(value, var.dtype)
            for value in (*epsilon, clip_threshold, beta1, beta2, weight_decay, learning_rate, global_norm)
        )
        grad = _core.cast(gradient, var.dtype) / norm
        changes: list[tuple[Tensor, Tensor]] = []

        def averaged(state: Tensor, sample: Tensor, keeping: Tensor) -> Tensor:
            if checked_tensor(self.name, state).shape != sample.shape:
                raise ValueError(
                    f"{self.name}: expected state of shape {sample.shape}, but got {state.shape}"
                )
            changes.append((state, blend(widened(state), sample, keeping)))
            return changes[-1][1]

        squares = grad.square() + floor
        if var.ndim < 2:
            spread = averaged(exp_avg_sq, squares, keep_v)
        else:
            rows = averaged(exp_avg_sq_row, squares.mean(-1), keep_v)
            columns = averaged(exp_avg_sq_col, squares.mean(-2), keep_v)
            spread = (rows / _core.mean(rows, (-1,), True))[..., None] * columns[..., None, :]
        if self.enable_scale_parameter:
            rate = rate * _core.maximum(_root_mean_square(var), least_scale)
        step = grad / spread.sqrt()
        step = step * (rate / _core.maximum(_root_mean_square(step) / clip, 1))
        if self.enable_first_moment:
            step = averaged(exp_avg, step, keep_m)
        changes.append((param, var - (step + decay * rate * var if self.enable_weight_decay else step)))
        return written([old for old, _ in changes], [_core.cast(new, old.dtype) for old, new in changes])[-1]


class FusedAdaFactorWithGlobalNorm(FusedAdaFactor):
    """`FusedAdaFactor` of the gradient divided by a last operand, `global_norm`."""
