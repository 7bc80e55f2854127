"""THOR: momentum of gradients that an estimate of each layer's curvature has preconditioned."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ascus import _arguments, _core, ops
from ascus._compile import jit
from ascus._compile._flow import run_if
from ascus._parameter import Parameter, ParameterTuple
from ascus._tensor import Tensor
from ascus.nn import _gradients
from ascus.nn._cell import Cell
from ascus.nn._optimizer import Optimizer
from ascus.nn._thor_layers import measure_layers
from ascus.ops import _update_rules as rules


def _damped_inverse(factor: Tensor, damping: Tensor) -> Tensor:
    """`factor` is a matrix, or the diagonal of one."""
    if factor.ndim == 1:
        return 1 / (factor + damping)
    return ops.inverse(factor + damping * ops.eye(factor.shape[0]))


class Thor(Optimizer):
    """The optimizer that `thor` builds."""

    def __init__(
        self,
        net: Cell,
        learning_rate: Tensor,
        damping: Tensor,
        momentum: float,
        weight_decay: float,
        loss_scale: float,
        batch_size: int,
        use_nesterov: bool,
        decay_filter: Callable[[Parameter], bool],
        enable_clip_grad: bool,
        frequency: int,
    ) -> None:
        owner = "thor"
        weights = _arguments.of_type(owner, "net", net, Cell).trainable_params()
        _arguments.of_type(owner, "learning_rate", learning_rate, Tensor)
        super().__init__(learning_rate, weights, weight_decay, loss_scale)
        self.damping = _arguments.of_type(owner, "damping", damping, Tensor).value().float()
        if damping.ndim > 1 or damping.size == 0 or not (damping > 0).all():
            raise ValueError(
                f"{owner}: damping must be a positive number, or a vector with one for each step"
            )
        self.batch_size = _arguments.integer(owner, "batch_size", batch_size, at_least=1)
        self.frequency = _arguments.integer(owner, "frequency", frequency, at_least=2)
        self.use_nesterov = _arguments.flag(owner, "use_nesterov", use_nesterov)
        self.enable_clip_grad = _arguments.flag(owner, "enable_clip_grad", enable_clip_grad)
        decays = _arguments.function(owner, "decay_filter", decay_filter)
        self.decay_flags = tuple(weight_decay > 0 and bool(decays(weight)) for weight in weights)
        self.momentum = Parameter(_arguments.number(owner, "momentum", momentum, "[0, inf)"), "momentum")
        self.moments = self.parameters.clone("moments", "zeros")

        # Of layers that share a weight, the last preconditions it.
        self._layers = tuple({id(layer._weight()): layer for layer in measure_layers(net)}.values())
        position = {id(weight): i for i, weight in enumerate(weights)}
        self._positions = tuple(position[id(layer._weight())] for layer in self._layers)
        for layer in self._layers:
            layer._clock = self.global_step, frequency
            layer._note_change()
        self.matrix_a = ParameterTuple(
            Parameter(layer.matrix_a, f"matrix_a_inv_{i}") for i, layer in enumerate(self._layers)
        )
        self.matrix_g = ParameterTuple(
            Parameter(layer.matrix_g, f"matrix_g_inv_{i}") for i, layer in enumerate(self._layers)
        )

    def _invert_factors(self, step: Tensor) -> None:
        damping = self.damping
        if damping.ndim:
            complaint = (
                f"damping lists a value for each of {len(damping)} steps, and this step is past its end"
            )
            damping = _core.gather(damping, _core.checked(step, step < len(damping), complaint), 0)
        # The loss is a scaled mean, and the Fisher matrix is of the gradients of single samples.
        scale = self.batch_size / self.loss_scale**2
        for layer, a_inverse, g_inverse in zip(self._layers, self.matrix_a, self.matrix_g, strict=True):
            a_inverse._write(_damped_inverse(layer.matrix_a, damping))
            g_inverse._write(_damped_inverse(layer.matrix_g * scale, damping))

    @jit
    def construct(self, gradients: Sequence[Tensor]) -> bool:
        directions, rates = list(self.scale_grad(self._checked(gradients))), self._rates()
        step = _core.reshape(self.global_step, ())
        run_if(step % self.frequency == 0, lambda: self._invert_factors(step))
        for i, layer, *inverses in zip(
            self._positions, self._layers, self.matrix_a, self.matrix_g, strict=True
        ):
            directions[i] = layer._precondition(directions[i].float(), *inverses)
        for i, decay in enumerate(self._decays()):
            if self.decay_flags[i]:
                directions[i] = _gradients.decayed(directions[i], self.parameters[i], decay)
        if self.enable_clip_grad:
            directions = list(ops.clip_by_global_norm(directions, 1.0))
        for *state, direction, rate in zip(self.parameters, self.moments, directions, rates, strict=True):
            _gradients.advance(
                "thor", rules.momentum, state, direction, rate, self.momentum, nesterov=self.use_nesterov
            )
        return self._finish_step()


def _always(_: Parameter) -> bool:
    return True


def thor(
    net: Cell,
    learning_rate: Tensor,
    damping: Tensor,
    momentum: float,
    weight_decay: float = 0.0,
    loss_scale: float = 1.0,
    batch_size: int = 32,
    use_nesterov: bool = False,
    decay_filter: Callable[[Parameter], bool] = _always,
    split_indices: list[int] | None = None,
    enable_clip_grad: bool = False,
    frequency: int = 100,
) -> Optimizer:
    """A second-order optimizer for `net`, whose Dense, Conv2d and Embedding layers it converts in place.

    Their gradients become `inv(G + damping) @ g @ inv(A + damping)`, with factors that are measured every
    `frequency` steps. The loss must be a mean over `batch_size` samples. `enable_clip_grad` limits the joint
    norm of the results to one. `split_indices` concerns only communication.
    """
    _arguments.of_type("thor", "split_indices", split_indices, list, tuple, type(None))
    settings = momentum, weight_decay, loss_scale, batch_size, use_nesterov, decay_filter
    return Thor(net, learning_rate, damping, *settings, enable_clip_grad, frequency)
