"""The optimizers that apply one rule to each element, at a rate that its own history sets."""

from __future__ import annotations

from collections.abc import Sequence

from ascus import _arguments, _core
from ascus._compile import jit
from ascus._parameter import Parameter, ParameterTuple
from ascus._tensor import Tensor
from ascus.nn import _optimizer_rules as more_rules
from ascus.nn._cell import Cell
from ascus.nn._gradients import advance
from ascus.nn._groups import Params
from ascus.nn._optimizer import Optimizer, opt_init_args_register
from ascus.nn._optimizers import AdamFamily
from ascus.nn._schedules import LearningRate
from ascus.ops import _update_rules as rules


class _ByRule(Optimizer):
    @jit
    def construct(self, gradients: Sequence[Tensor]) -> bool:
        for i, (gradient, rate) in enumerate(zip(self._prepared(gradients), self._rates(), strict=True)):
            self._update(i, gradient, rate)
        return self._finish_step()

    def _update(self, i: int, gradient: Tensor, rate: Tensor) -> None:
        """Advances Parameter `i` and its state."""
        raise NotImplementedError

    def _not_negative(self, name: str, value: float) -> float:
        return _arguments.number(self.cls_name, name, value, "[0, inf)")


class Adagrad(_ByRule):
    """`w -= learning_rate * g / sqrt(s)`, where `s` is `accum` plus all squared gradients so far."""

    @opt_init_args_register
    def __init__(
        self,
        params: Params,
        accum: float = 0.1,
        learning_rate: LearningRate = 0.001,
        update_slots: bool = True,
        loss_scale: float = 1.0,
        weight_decay: float | Cell = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.update_slots = _arguments.flag(self.cls_name, "update_slots", update_slots)
        self.accum = self.parameters.clone("accum", self._not_negative("accum", accum))

    def _update(self, i: int, gradient: Tensor, rate: Tensor) -> None:
        state = self.parameters[i], self.accum[i]
        advance(self.cls_name, rules.adagrad, state, gradient, rate, 0, update_slots=self.update_slots)


class ProximalAdagrad(_ByRule):
    """`Adagrad`, after which the penalties `l1` and `l2` pull each weight towards zero."""

    _updates_rows = True

    @opt_init_args_register
    def __init__(
        self,
        params: Params,
        accum: float = 0.1,
        learning_rate: LearningRate = 0.001,
        l1: float = 0.0,
        l2: float = 0.0,
        use_locking: bool = False,
        loss_scale: float = 1.0,
        weight_decay: float | Cell = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.l1, self.l2 = self._not_negative("l1", l1), self._not_negative("l2", l2)
        self.use_locking = _arguments.flag(self.cls_name, "use_locking", use_locking)
        self.accum = self.parameters.clone("accum", self._not_negative("accum", accum))

    def _update(self, i: int, gradient: Tensor, rate: Tensor) -> None:
        state = self.parameters[i], self.accum[i]
        advance(self.cls_name, rules.proximal_adagrad, state, gradient, rate, self.l1, self.l2)


class FTRL(_ByRule):
    """Follow the regularised leader: sparse weights from the sum of all gradients, at one constant rate."""

    _updates_rows = True

    @opt_init_args_register
    def __init__(
        self,
        params: Params,
        initial_accum: float = 0.1,
        learning_rate: float = 0.001,
        lr_power: float = -0.5,
        l1: float = 0.0,
        l2: float = 0.0,
        use_locking: bool = False,
        loss_scale: float = 1.0,
        weight_decay: float | Cell = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        owner = self.cls_name
        if self.dynamic_lr or self.is_group_lr:
            raise ValueError(f"{owner}: takes one constant learning rate, not a schedule or a group's own")
        _arguments.number(owner, "learning_rate", float(learning_rate), "(0, inf)")
        if not self.is_group:
            # Unlike the other optimizers, this spares no names from decay.
            self.decay_flags = (isinstance(weight_decay, Cell) or weight_decay > 0,) * len(self.parameters)
        self.lr_power = _arguments.number(owner, "lr_power", lr_power, "(-inf, 0]")
        self.l1, self.l2 = self._not_negative("l1", l1), self._not_negative("l2", l2)
        self.use_locking = _arguments.flag(owner, "use_locking", use_locking)
        self.moments = self.parameters.clone("moments", self._not_negative("initial_accum", initial_accum))
        self.linear = self.parameters.clone("linear", "zeros")

    def _update(self, i: int, gradient: Tensor, rate: Tensor) -> None:
        state = self.parameters[i], self.moments[i], self.linear[i]
        advance(self.cls_name, rules.ftrl, state, gradient, rate, self.l1, self.l2, self.lr_power)


class Adadelta(_ByRule):
    """Scales each gradient by the root mean square of recent steps over that of recent gradients."""

    @opt_init_args_register
    def __init__(
        self,
        params: Params,
        learning_rate: LearningRate = 1.0,
        rho: float = 0.9,
        epsilon: float = 1e-6,
        loss_scale: float = 1.0,
        weight_decay: float | Cell = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.rho = _arguments.number(self.cls_name, "rho", rho, "[0, 1]")
        self.epsilon = self._not_negative("epsilon", epsilon)
        self.accum = self.parameters.clone("accum", "zeros")
        self.accum_update = self.parameters.clone("accum_update", "zeros")

    def _update(self, i: int, gradient: Tensor, rate: Tensor) -> None:
        state = self.parameters[i], self.accum[i], self.accum_update[i]
        advance(self.cls_name, rules.adadelta, state, gradient, rate, self.rho, self.epsilon)


class RMSProp(_ByRule):
    """`m = momentum * m + learning_rate * g / sqrt(s + epsilon)`, then `w -= m`.

    `s` is a running mean of `g**2` that starts at one; with `centered`, less the square of that of `g`.
    """

    @opt_init_args_register
    def __init__(
        self,
        params: Params,
        learning_rate: LearningRate = 0.1,
        decay: float = 0.9,
        momentum: float = 0.0,
        epsilon: float = 1e-10,
        use_locking: bool = False,
        centered: bool = False,
        loss_scale: float = 1.0,
        weight_decay: float | Cell = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        owner = self.cls_name
        self.decay = self._not_negative("decay", decay)
        self.momentum = self._not_negative("momentum", momentum)
        self.epsilon = _arguments.number(owner, "epsilon", epsilon, "(0, inf)")
        self.use_locking = _arguments.flag(owner, "use_locking", use_locking)
        self.centered = _arguments.flag(owner, "centered", centered)
        if centered:
            self.mg = self.parameters.clone("mean_grad", "zeros")
        self.ms = self.parameters.clone("mean_square", "ones")
        self.moment = self.parameters.clone("moment", "zeros")

    def _update(self, i: int, gradient: Tensor, rate: Tensor) -> None:
        state = self.parameters[i], *([self.mg[i]] if self.centered else []), self.ms[i], self.moment[i]
        rule = rules.centered_rms_prop if self.centered else rules.rms_prop
        advance(self.cls_name, rule, state, gradient, rate, self.decay, self.momentum, self.epsilon)


class AdaMax(_ByRule, AdamFamily):
    """Adam that divides by a decaying maximum of the gradients' sizes."""

    @opt_init_args_register
    def __init__(
        self,
        params: Params,
        learning_rate: LearningRate = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        eps: float = 1e-8,
        weight_decay: float | Cell = 0.0,
        loss_scale: float = 1.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self._set_coefficients(beta1, beta2, eps)
        self.beta1_power = Parameter([1.0], "beta1_power")
        self.moment1 = self.parameters.clone("moment1", "zeros")
        self.moment2 = self.parameters.clone("moment2", "zeros")

    def _update(self, i: int, gradient: Tensor, rate: Tensor) -> None:
        state = self.parameters[i], self.moment1[i], self.moment2[i]
        power = self.beta1_power * self.beta1
        advance(self.cls_name, rules.adamax, state, gradient, power, rate, self.beta1, self.beta2, self.eps)

    def _finish_step(self) -> bool:
        self.beta1_power._write(self.beta1_power * self.beta1)
        return super()._finish_step()


class Rprop(_ByRule):
    """Steps by the gradient's sign alone. `learning_rate` is the first size of each element's step.

    That shrinks or grows by `etas`, within `step_sizes`, as the sign changes or stays.
    """

    @opt_init_args_register
    def __init__(
        self,
        params: Params,
        learning_rate: LearningRate = 0.1,
        etas: tuple[float, float] = (0.5, 1.2),
        step_sizes: tuple[float, float] = (1e-6, 50.0),
        weight_decay: float | Cell = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay)
        settings = more_rules.rprop_settings(self.cls_name, etas, step_sizes)
        self.etas, self.step_sizes = settings[:2], settings[2:]
        self.prev = self.parameters.clone("prev", "zeros")
        self.step_size = self.parameters.clone("step_size", "zeros")

    def _update(self, i: int, gradient: Tensor, rate: Tensor) -> None:
        state = self.parameters[i], self.prev[i], self.step_size[i]
        advance(self.cls_name, more_rules.rprop, state, gradient, rate, *self.etas, *self.step_sizes)


class ASGD(_ByRule):
    """Gradient descent at a falling rate. From step `t0` on, `ax` is the mean of the weights it visits."""

    @opt_init_args_register
    def __init__(
        self,
        params: Params,
        learning_rate: LearningRate = 0.1,
        lambd: float = 1e-4,
        alpha: float = 0.75,
        t0: float = 1e6,
        weight_decay: float | Cell = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay)
        self.lambd = _arguments.number(self.cls_name, "lambd", lambd)
        self.alpha = _arguments.number(self.cls_name, "alpha", alpha)
        self.t0 = _arguments.number(self.cls_name, "t0", t0)
        self.mu = ParameterTuple(Parameter(1.0, f"mu_{weight.name}") for weight in self.parameters)
        self.eta = ParameterTuple(Parameter(0.0, f"eta_{weight.name}") for weight in self.parameters)
        self.ax = self.parameters.clone("ax_", "zeros")

    def _update(self, i: int, gradient: Tensor, rate: Tensor) -> None:
        step, state = self._step_number(), (self.parameters[i], self.ax[i])
        eta = _core.where(step == 1, rate, self.eta[i])
        advance(self.cls_name, more_rules.averaged_descent, state, gradient, eta, self.mu[i], self.lambd)
        self.eta[i]._write(more_rules.averaging_rate(rate, step, self.lambd, self.alpha))
        self.mu[i]._write(more_rules.averaging_share(step, self.t0))
