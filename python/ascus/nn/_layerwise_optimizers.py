"""The optimizers that scale each Parameter's step by the size of that Parameter."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._compile import jit
from ascus._parameter import Parameter, ParameterTuple
from ascus._tensor import Tensor
from ascus.nn import _gradients, _optimizer_rules
from ascus.nn._cell import Cell
from ascus.nn._groups import Params
from ascus.nn._optimizer import Optimizer, opt_init_args_register
from ascus.nn._optimizers import AdamFamily
from ascus.nn._schedules import LearningRate
from ascus.ops._adapt import widened


class Lamb(AdamFamily):
    """Adam with decoupled decay, whose step is `learning_rate` times as long as the Parameter."""

    @opt_init_args_register
    def __init__(
        self,
        params: Params,
        learning_rate: LearningRate,
        beta1: float = 0.9,
        beta2: float = 0.999,
        eps: float = 1e-6,
        weight_decay: float | Cell = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay)
        self._set_coefficients(beta1, beta2, eps)
        self.moments1 = self.parameters.clone("lamb_m", "zeros")
        self.moments2 = self.parameters.clone("lamb_v", "zeros")

    @jit
    def construct(self, gradients: Sequence[Tensor]) -> bool:
        gradients = self.gradients_centralization(self._checked(gradients))
        settings = self._step_number(), self.beta1, self.beta2, self.eps
        for i, (rate, decay) in enumerate(zip(self._rates(), self._decays(), strict=True)):
            state = self.parameters[i], self.moments1[i], self.moments2[i]
            coefficients = rate, *settings, decay if self.decay_flags[i] else 0
            _gradients.advance(self.cls_name, _optimizer_rules.lamb, state, gradients[i], *coefficients)
        return self._finish_step()


def _is_no_bias_or_layer_norm(parameter: Parameter) -> bool:
    return "LayerNorm" not in parameter.name and "bias" not in parameter.name


class LARS(Optimizer):
    """Gives `optimizer` each decayed gradient times `coefficient * |w| / (|g| + decay * |w| + epsilon)`.

    It takes over that optimizer's weight decay and loss scale. `use_clip` divides the factor by the learning
    rate, up to one. Parameters that `lars_filter` rejects, or that are all zero, have a factor of one.
    """

    @opt_init_args_register
    def __init__(
        self,
        optimizer: Optimizer,
        epsilon: float = 1e-5,
        coefficient: float = 0.001,
        use_clip: bool = False,
        lars_filter: Callable[[Parameter], bool] = _is_no_bias_or_layer_norm,
    ) -> None:
        Cell.__init__(self, auto_prefix=False)
        owner = self.cls_name
        _arguments.of_type(owner, "optimizer", optimizer, Optimizer)
        self.lars = ops.LARSUpdate(
            _arguments.number(owner, "epsilon", epsilon, "[0, inf)"),
            _arguments.number(owner, "coefficient", coefficient, "[0, inf)"),
            _arguments.flag(owner, "use_clip", use_clip),
        )
        self.lars_flag = tuple(
            map(_arguments.function(owner, "lars_filter", lars_filter), optimizer.parameters)
        )
        self.global_step = optimizer.global_step
        # Unused, but in MindSpore's checkpoints.
        self._placeholders = ParameterTuple(Parameter(0.0, name) for name in ("fake_lr", "fake_param"))
        self.parameters = optimizer.parameters
        self.opt = optimizer
        for name in ("_treatments", "is_group", "is_group_lr", "dynamic_lr", "weight_decay"):
            setattr(self, name, getattr(optimizer, name))
        self.decay_flags, optimizer.decay_flags = optimizer.decay_flags, (False,) * len(self.parameters)
        self.loss_scale, optimizer.loss_scale = optimizer.loss_scale, 1.0
        optimizer._note_change()

    @property
    def learning_rate(self) -> Any:
        """That of the optimizer inside."""
        return self.opt.learning_rate

    @learning_rate.setter
    def learning_rate(self, rate: Any) -> None:
        self.opt.learning_rate = rate

    @jit
    def construct(self, gradients: Sequence[Tensor]) -> Any:
        gradients = self.scale_grad(self._checked(gradients))
        scaled = []
        for i, (rate, given_decay) in enumerate(zip(self._rates(), self._decays(), strict=True)):
            weight, gradient = widened(self.parameters[i]), widened(gradients[i])
            decay = given_decay if self.decay_flags[i] else 0.0
            result = _gradients.decayed(gradient, weight, decay)
            if self.lars_flag[i]:
                squares = weight.square().sum(), gradient.square().sum()
                result = _core.where(
                    squares[0] > 0, self.lars(weight, gradient, *squares, decay, rate), result
                )
            scaled.append(result)
        return self.opt(tuple(scaled))


class AdaFactor(Optimizer):
    """Keeps a matrix's second moment as one mean for each row and each column (Shazeer and Stern, 2018).

    With `relative_step` the rate is `min(0.01, 1 / sqrt(t))`, where `warmup_init` puts `1e-6 * t` for 0.01.
    `scale_parameter` multiplies it by the Parameter's root mean square, or by `eps[1]` if that is more.
    """

    @opt_init_args_register
    def __init__(
        self,
        params: Params,
        learning_rate: LearningRate | None = None,
        eps: tuple[float, float] = (1e-30, 1e-3),
        clip_threshold: float | Tensor = 1.0,
        decay_rate: float | Tensor = 0.8,
        beta1: float | None = 0.9,
        weight_decay: float | Cell = 0.0,
        scale_parameter: bool = True,
        relative_step: bool = True,
        warmup_init: bool = False,
        compression: bool = False,
        loss_scale: float = 1.0,
    ) -> None:
        super().__init__(0.0 if learning_rate is None else learning_rate, params, weight_decay, loss_scale)
        owner = self.cls_name
        self.relative_step = _arguments.flag(owner, "relative_step", relative_step)
        self.warmup_init = _arguments.flag(owner, "warmup_init", warmup_init)
        if relative_step and (learning_rate is not None or self.is_group_lr):
            raise ValueError(f"{owner}: relative_step sets the learning rate, so none can be given")
        if not relative_step and (learning_rate is None or warmup_init):
            raise ValueError(f"{owner}: without relative_step, it needs a learning_rate and no warmup_init")
        self.eps = _optimizer_rules.pair(owner, "eps", eps, "[0, inf)", "[0, inf)")
        self.clip_threshold = self._number("clip_threshold", clip_threshold, "(0, inf)")
        self.decay_rate = self._number("decay_rate", decay_rate, "[0, inf)")
        self.beta1 = 0.0 if beta1 is None else self._number("beta1", beta1, "[0, 1)")
        self.scale_parameter = _arguments.flag(owner, "scale_parameter", scale_parameter)
        self.compression = _arguments.flag(owner, "compression", compression)
        self._fused = ops.FusedAdaFactor(scale_parameter, self.beta1 > 0, any(self.decay_flags))
        if self.beta1 > 0:
            self.exp_avg = self.parameters.clone("exp_avg", "zeros")
        self.exp_avg_sq_row = self._zeros("exp_avg_sq_row", lambda s: s[:-1] if len(s) > 1 else None)
        self.exp_avg_sq_col = self._zeros("exp_avg_sq_col", lambda s: s[:-2] + s[-1:] if len(s) > 1 else None)
        self.exp_avg_sq = self._zeros("exp_avg_sq", lambda s: s if len(s) < 2 else None, compression)
        self.step = Parameter([0.0], "afactor_step")

    def _number(self, name: str, value: float | Tensor, interval: str) -> float:
        return _arguments.number(
            self.cls_name, name, float(value) if isinstance(value, Tensor) else value, interval
        )

    def _zeros(
        self,
        prefix: str,
        shape_for: Callable[[tuple[int, ...]], tuple[int, ...] | None],
        is_half: bool = False,
    ) -> ParameterTuple:
        """State for each Parameter. Where its rank calls for none, one element holds the place."""
        state = []
        for weight in self.parameters:
            shape = shape_for(weight.shape)
            dtype = dtypes.float16 if is_half and shape is not None else weight.dtype
            state.append(
                Parameter(ops.zeros((1,) if shape is None else shape, dtype), f"{prefix}_{weight.name}")
            )
        return ParameterTuple(state)

    @jit
    def construct(self, gradients: Sequence[Tensor]) -> bool:
        gradients = self.scale_grad(self.gradients_centralization(self._checked(gradients)))
        step = self.step + 1
        self.step._write(step)
        relative = _core.minimum(1 / step.sqrt(), 1e-6 * step if self.warmup_init else 0.01)
        settings = self.eps, self.clip_threshold, self.beta1, 1 - step**-self.decay_rate
        for i, (rate, decay) in enumerate(zip(self._rates(), self._decays(), strict=True)):
            weight = self.parameters[i]
            self._fused(
                *settings,
                decay if self.decay_flags[i] else 0.0,
                relative if self.relative_step else rate,
                gradients[i],
                weight,
                self.exp_avg[i] if self.beta1 > 0 else weight,
                self.exp_avg_sq_row[i],
                self.exp_avg_sq_col[i],
                self.exp_avg_sq[i],
            )
        return self._finish_step()
