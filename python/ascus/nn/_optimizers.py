"""Momentum, Adam and their kin. Each `construct` is compiled in both modes, so an update is one call."""

from __future__ import annotations

from collections.abc import Sequence

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._compile import jit
from ascus._parameter import Parameter
from ascus._tensor import Tensor
from ascus.nn._cell import Cell
from ascus.nn._gradients import advance
from ascus.nn._groups import Params
from ascus.nn._optimizer import Optimizer, once_each, opt_init_args_register
from ascus.nn._schedules import LearningRate
from ascus.ops import _update_rules as rules
from ascus.ops._updating import Rule


def _write(targets: Sequence[Tensor], values: Sequence[Tensor]) -> None:
    for target, value in zip(targets, values, strict=True):
        target._write(value)


def _momentum(owner: str, momentum: float) -> Parameter:
    return Parameter(_arguments.number(owner, "momentum", momentum, "[0, inf)"), "momentum")


class Momentum(Optimizer):
    """Gradient descent with momentum: `v = momentum * v + g`, then `w -= learning_rate * v`."""

    @opt_init_args_register
    def __init__(
        self,
        params: Params,
        learning_rate: LearningRate,
        momentum: float,
        weight_decay: float | Cell = 0.0,
        loss_scale: float = 1.0,
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.use_nesterov = _arguments.flag(self.cls_name, "use_nesterov", use_nesterov)
        self.momentum = _momentum(self.cls_name, momentum)
        self.moments = self.parameters.clone("moments", "zeros")

    @jit
    def construct(self, gradients: Sequence[Tensor]) -> bool:
        gradients = self._prepared(gradients)
        for *state, gradient, rate in zip(
            self.parameters, self.moments, gradients, self._rates(), strict=True
        ):
            weight, velocity = state
            _write(
                state,
                _core.momentum_update(weight, velocity, gradient, rate, self.momentum, self.use_nesterov),
            )
        return self._finish_step()


class SGD(Optimizer):
    """Gradient descent. With `momentum`, `v = momentum * v + (1 - dampening) * g`, and at first `v = g`."""

    @opt_init_args_register
    def __init__(
        self,
        params: Params,
        learning_rate: LearningRate = 0.1,
        momentum: float = 0.0,
        dampening: float = 0.0,
        weight_decay: float = 0.0,
        nesterov: bool = False,
        loss_scale: float = 1.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        owner = self.cls_name
        self.dampening = _arguments.number(owner, "dampening", dampening, "[0, inf)")
        self.nesterov = _arguments.flag(owner, "nesterov", nesterov)
        self.momentum = _momentum(owner, momentum)
        if nesterov and (momentum == 0 or dampening != 0):
            raise ValueError(f"{owner}: nesterov needs a positive momentum and zero dampening")
        self.accum = self.parameters.clone("accum", "zeros")
        # One until `accum` holds a velocity.
        self.stat = self.parameters.clone("stat", "ones")

    @jit
    def construct(self, gradients: Sequence[Tensor]) -> bool:
        gradients = self.scale_grad(
            self.decay_weight(self.gradients_centralization(self._checked(gradients)))
        )
        moving = self.momentum > 0
        for weight, velocity, fresh, gradient, rate in zip(
            self.parameters, self.accum, self.stat, gradients, self._rates(), strict=True
        ):
            damped = gradient * (1 - (1 - fresh) * moving * self.dampening) if self.dampening else gradient
            moved, faster = _core.momentum_update(
                weight, velocity, damped, rate, self.momentum, self.nesterov
            )
            _write((weight, velocity, fresh), (moved, faster * moving, fresh * _core.logical_not(moving)))
        return self._finish_step()


class AdamFamily(Optimizer):
    """The optimizers that keep running means at the rates `beta1` and `beta2`."""

    def _set_coefficients(self, beta1: float, beta2: float, eps: float) -> None:
        self.beta1 = _arguments.number(self.cls_name, "beta1", beta1, "[0, 1)")
        self.beta2 = _arguments.number(self.cls_name, "beta2", beta2, "[0, 1)")
        self.eps = _arguments.number(self.cls_name, "eps", eps, "(0, inf)")


class Adam(AdamFamily):
    """Adam: `w -= learning_rate * sqrt(1 - beta2**t) / (1 - beta1**t) * m / (sqrt(v) + eps)`.

    Weight decay is added to the gradient. Updates never overlap, whatever `use_locking` says. With
    `use_lazy`, the rows that a RowTensor gradient does not list keep their weights and their moments.
    """

    _powers_shape: tuple[int, ...] = ()

    @opt_init_args_register
    def __init__(
        self,
        params: Params,
        learning_rate: LearningRate = 1e-3,
        beta1: float = 0.9,
        beta2: float = 0.999,
        eps: float = 1e-8,
        use_locking: bool = False,
        use_nesterov: bool = False,
        weight_decay: float | Cell = 0.0,
        loss_scale: float = 1.0,
        use_amsgrad: bool = False,
        *,
        use_lazy: bool = False,
        use_offload: bool = False,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        owner = self.cls_name
        self._set_coefficients(beta1, beta2, eps)
        self.use_lazy = self._updates_rows = _arguments.flag(owner, "use_lazy", use_lazy)
        self.use_offload = _arguments.flag(owner, "use_offload", use_offload)
        self.use_locking = _arguments.flag(owner, "use_locking", use_locking)
        self.use_nesterov = _arguments.flag(owner, "use_nesterov", use_nesterov)
        self.use_amsgrad = _arguments.flag(owner, "use_amsgrad", use_amsgrad)
        self.beta1_power = Parameter(_core.full(self._powers_shape, dtypes.float32, 1), "beta1_power")
        self.beta2_power = Parameter(_core.full(self._powers_shape, dtypes.float32, 1), "beta2_power")
        self.moment1 = self.parameters.clone("moment1", "zeros")
        self.moment2 = self.parameters.clone("moment2", "zeros")
        if use_amsgrad:
            self.vhat = self.parameters.clone("vhat", "zeros")

    @jit
    def construct(self, gradients: Sequence[Tensor]) -> bool:
        gradients = self._prepared(gradients)
        rates = self._rates()
        powers = self.beta1_power * self.beta1, self.beta2_power * self.beta2
        correction = _core.sqrt(1 - powers[1]) / (1 - powers[0])
        if self._powers_shape:
            correction = _core.reshape(correction, ())
        rates = once_each(lambda rate: rate * correction, rates)
        settings = self.beta1, self.beta2, self.eps, self.use_nesterov
        for i, (gradient, rate) in enumerate(zip(gradients, rates, strict=True)):
            weight, mean, variance = state = self.parameters[i], self.moment1[i], self.moment2[i]
            peak = self.vhat[i] if self.use_amsgrad else None
            written = state if peak is None else (*state, peak)
            if isinstance(gradient, Tensor):
                _write(written, _core.adam_update(weight, mean, variance, peak, gradient, rate, *settings))
            else:
                # Powers of zero, as the rate is already corrected.
                rule: Rule = rules.adam if peak is None else rules.amsgrad
                coefficients = 0, 0, rate, self.beta1, self.beta2, self.eps
                advance(self.cls_name, rule, written, gradient, *coefficients, nesterov=self.use_nesterov)
        _write((self.beta1_power, self.beta2_power), powers)
        return self._finish_step()


class AdamOffload(Adam):
    """`Adam` with its state on the host, where on the CPU it always is."""

    _powers_shape = (1,)

    @opt_init_args_register
    def __init__(
        self,
        params: Params,
        learning_rate: LearningRate = 1e-3,
        beta1: float = 0.9,
        beta2: float = 0.999,
        eps: float = 1e-8,
        use_locking: bool = False,
        use_nesterov: bool = False,
        weight_decay: float | Cell = 0.0,
        loss_scale: float = 1.0,
    ) -> None:
        settings = beta1, beta2, eps, use_locking, use_nesterov, weight_decay, loss_scale
        super().__init__(params, learning_rate, *settings, use_lazy=self._updates_rows)


class LazyAdam(AdamOffload):
    """`Adam` that touches only the rows that a RowTensor gradient lists."""

    _updates_rows = True


class AdamWeightDecay(AdamFamily):
    """Adam without bias correction, and with decoupled decay.

    `w -= learning_rate * (m / (sqrt(v) + eps) + weight_decay * w)`
    """

    @opt_init_args_register
    def __init__(
        self,
        params: Params,
        learning_rate: LearningRate = 1e-3,
        beta1: float = 0.9,
        beta2: float = 0.999,
        eps: float = 1e-6,
        weight_decay: float | Cell = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay)
        self._set_coefficients(beta1, beta2, eps)
        self.moments1 = self.parameters.clone("adam_m", "zeros")
        self.moments2 = self.parameters.clone("adam_v", "zeros")

    @jit
    def construct(self, gradients: Sequence[Tensor]) -> bool:
        gradients = self.gradients_centralization(self._checked(gradients))
        settings = self.beta1, self.beta2, self.eps, False
        for i, (gradient, rate, decay) in enumerate(
            zip(gradients, self._rates(), self._decays(), strict=True)
        ):
            weight, mean, variance = state = self.parameters[i], self.moments1[i], self.moments2[i]
            shrunk = (
                _core.cast(weight - weight * (rate * decay), weight.dtype) if self.decay_flags[i] else weight
            )
            _write(state, _core.adam_update(shrunk, mean, variance, None, gradient, rate, *settings))
        return self._finish_step()
