"""What optimizers share: groups, learning rates, weight decay and loss scaling."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar, cast

from ascus import _arguments, _core, _devices, _parameter, ops
from ascus import dtype as dtypes
from ascus._parameter import Parameter, ParameterTuple
from ascus._tensor import Tensor
from ascus.nn import _gradients, _groups
from ascus.nn._cell import Cell
from ascus.nn._containers import CellList
from ascus.nn._groups import Params
from ascus.nn._schedules import FixedRate, LearningRate, ListedRate, rate_source

T = TypeVar("T")
Constructor = TypeVar("Constructor", bound=Callable[..., None])
Tensors = tuple[Tensor, ...]


def once_each(function: Callable[[T], Tensor], items: Sequence[T]) -> Tensors:
    """`function` of each item. Many Parameters share a rate, and so share what is computed from it."""
    distinct = {id(item): item for item in items}
    results = {key: function(item) for key, item in distinct.items()}
    return tuple(results[id(item)] for item in items)


def opt_init_args_register(fn: Constructor) -> Constructor:
    """Makes an optimizer's `__init__` keep its arguments, so that one like it can be built.

    They become `init_params`, `init_learning_rate` and, for the rest, `init_args`.
    """
    signature = inspect.signature(fn)

    @functools.wraps(fn)
    def recording(self: Cell, /, *args: Any, **kwargs: Any) -> None:
        args = tuple(map(_readable_again, args))
        kwargs = {name: _readable_again(value) for name, value in kwargs.items()}
        fn(self, *args, **kwargs)
        bound = signature.bind(self, *args, **kwargs)
        bound.apply_defaults()
        given = dict(list(bound.arguments.items())[1:])
        self.init_params = {"params": given.pop("params", None) or given.pop("optimizer", None)}
        rate = given.pop("learning_rate", None)
        # A Parameter here would become a member, and be saved.
        self.init_learning_rate = rate.value() if isinstance(rate, Parameter) else rate
        self.init_args = given

    return cast(Constructor, recording)


def _readable_again(value: Any) -> Any:
    """`value`, with a list for each iterator: itself, or the `params` of its groups."""
    if isinstance(value, dict):
        return {key: list(item) if isinstance(item, Iterator) else item for key, item in value.items()}
    if isinstance(value, Iterator) or type(value) is list:
        return [_readable_again(item) if isinstance(item, dict) else item for item in value]
    return value


class Stepper(Cell):
    """A Cell that updates `parameters`, given their gradients."""

    parameters: ParameterTuple
    _is_optimizer = True

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not (_parameter.has_parts and args and any(weight._part for weight in self.parameters)):
            return super().__call__(*args, **kwargs)
        from ascus._sharding.stepping import step

        return step(self, super().__call__, *args, **kwargs)


class Optimizer(Stepper):
    """The base of optimizers: Cells that take one gradient for each of `parameters`, and update them.

    `parameters` is a list of Parameters, or of groups: dicts of `params` and, optionally, `lr`,
    `weight_decay` and `grad_centralization`. A learning rate is a number, a list with one rate for each
    step, or a LearningRateSchedule. Gradients are divided by `loss_scale`.
    """

    # Optimizers written for MindSpore expect these of their base.
    assignadd = ops.AssignAdd()
    global_step_increase_tensor = 1
    hyper_map = ops.HyperMap()
    hyper_map_reverse = ops.HyperMap(reverse=True)
    map_ = ops.Map()
    map_reverse = ops.Map(reverse=True)
    use_parallel = False

    #: Whether a RowTensor gradient leaves the other rows alone, rather than count as zeros for them.
    _updates_rows = False
    _target = "CPU"
    _unique = True

    def __init__(
        self,
        learning_rate: LearningRate,
        parameters: Params,
        weight_decay: float | Cell = 0.0,
        loss_scale: float = 1.0,
    ) -> None:
        super().__init__(auto_prefix=False)
        owner = self.cls_name
        self.loss_scale = _arguments.number(owner, "loss_scale", loss_scale, "(0, inf)")
        self.global_step = Parameter(Tensor([0], dtypes.int32), "global_step")
        rate = rate_source(owner, learning_rate, "learning_rate")
        decay = _groups.checked_decay(owner, weight_decay)

        if not isinstance(parameters, Iterable) or isinstance(parameters, Tensor | dict):
            raise TypeError(f"{owner}: params must be a list, but got {type(parameters).__name__}")
        items: list[Any] = list(parameters)
        self.is_group = bool(items) and isinstance(items[0], dict)
        for item in items:
            _arguments.of_type(owner, "each of params", item, dict if self.is_group else Parameter)
        treatments = (
            _groups.of_groups(owner, items, rate, decay)
            if self.is_group
            else _groups.of_list(items, rate, decay)
        )
        if not treatments:
            raise ValueError(f"{owner}: params is empty")
        self.is_group_lr = self.is_group and any("lr" in group for group in items)
        self._treatments = tuple(treatments)
        self._attach_rates([treatment.rate for treatment in treatments])
        self.parameters = ParameterTuple(treatment.parameter for treatment in treatments)
        if len({id(parameter) for parameter in self.parameters}) < len(self.parameters):
            raise ValueError(f"{owner}: a Parameter appears twice in params, and would be updated twice")
        self.decay_flags = tuple(isinstance(t.decay, Cell) or t.decay > 0 for t in treatments)
        self.weight_decay = tuple(t.decay for t in treatments) if self.is_group else decay
        self.param_length = len(self.parameters)
        self.optim_filter = (True,) * self.param_length
        self.need_scale = self.loss_scale != 1
        self.reciprocal_scale = Tensor(1 / self.loss_scale, dtypes.float32)

    @property
    def _parameters(self) -> ParameterTuple:
        """The name by which many optimizers written for MindSpore read `parameters`."""
        return self.parameters

    @property
    def exec_weight_decay(self) -> bool:
        """Whether any Parameter decays."""
        return any(self.decay_flags)

    @property
    def dynamic_weight_decay(self) -> bool:
        """Whether any weight decay is a schedule."""
        return any(isinstance(treatment.decay, Cell) for treatment in self._treatments)

    def _is_dynamic_lr_or_weight_decay(self) -> bool:
        """Some optimizers written for MindSpore count their steps only if this holds."""
        return self.dynamic_lr or self.dynamic_weight_decay

    def _grad_sparse_indices_deduplicate(self, gradients: T) -> T:
        """Optimizers written for MindSpore call this. Here, repeated rows add up as they are applied."""
        return gradients

    @property
    def target(self) -> str:
        """Where row-sparse updates run. Setting "CPU" moves the tables that ask for the host off a GPU."""
        return self._target

    @target.setter
    def target(self, value: str) -> None:
        _arguments.of_type(self.cls_name, "target", value, str)
        self._target = _arguments.one_of(self.cls_name, "target", value, "CPU", "Ascend", "GPU")
        for weight in self.parameters if value == "CPU" and _devices.is_gpu_active else ():
            if weight._prefers_host and weight._part is None:
                from ascus._servers.remote import keep_off_the_device

                keep_off_the_device(weight)

    @property
    def unique(self) -> bool:
        """False promises that no RowTensor lists a row twice. Repeated rows add up in either case."""
        return self._unique

    @unique.setter
    def unique(self, value: bool) -> None:
        self._unique = _arguments.flag(self.cls_name, "unique", value)

    def flatten_gradients(self, gradients: T) -> T:
        """The gradients as they are, since Parameters are never packed into one buffer."""
        return gradients

    def broadcast_params(self, optim_result: Any) -> Tensors:
        """The Parameters.

        Ranks that share an update exchange its results in the plan, so nothing is left to send.
        """
        return tuple(self.parameters)

    def _attach_rates(self, rates: list[Parameter | Cell]) -> None:
        """Makes the rates members, so that checkpoints hold them."""
        self.dynamic_lr = any(isinstance(rate, Cell) for rate in rates)
        self.learning_rate: Parameter | ParameterTuple | Cell
        if not self.is_group_lr:
            self.learning_rate = rates[0]
        elif self.dynamic_lr:
            schedules = (rate if isinstance(rate, Cell) else FixedRate(rate) for rate in rates)
            self.learning_rate = CellList(schedules, auto_prefix=False)
        else:
            self.learning_rate = ParameterTuple(rate for rate in rates if isinstance(rate, Parameter))

    def get_lr(self) -> Tensor | Tensors:
        """This step's learning rate; one for each Parameter if groups have their own."""
        rates = self._rates()
        return rates if self.is_group_lr else rates[0]

    def get_lr_parameter(self, param: Parameter | Sequence[Parameter]) -> Any:
        """The Parameter or schedule that holds the learning rate of `param`, or a list for a list."""
        if isinstance(param, list | tuple):
            return [self.get_lr_parameter(item) for item in param]
        _arguments.of_type(self.cls_name, "param", param, Parameter)
        for treatment in self._treatments:
            if treatment.parameter is param:
                rate = treatment.rate
                return rate.learning_rate if isinstance(rate, ListedRate) else rate
        raise ValueError(f"{self.cls_name}: {param} is not among this optimizer's parameters")

    def get_weight_decay(self) -> Tensor | Tensors:
        """This step's weight decay; one for each Parameter if there are groups."""
        decay = self.weight_decay
        return once_each(self._now, decay) if isinstance(decay, tuple) else self._now(decay)

    def decay_weight(self, gradients: Sequence[Tensor]) -> Tensors:
        """Adds each weight's decay to its gradient, scaled as the gradient is until `scale_grad`."""
        decays = once_each(lambda decay: decay * self.loss_scale, self._decays())
        return tuple(
            _gradients.decayed(gradient, weight, decay) if decaying else gradient
            for gradient, weight, decay, decaying in zip(
                gradients, self.parameters, decays, self.decay_flags, strict=True
            )
        )

    def gradients_centralization(self, gradients: Sequence[Tensor]) -> Tensors:
        """Gives mean zero to the gradient of each output channel, in the groups that ask for it."""
        return tuple(
            _gradients.centralized(gradient) if treatment.centralized else gradient
            for gradient, treatment in zip(gradients, self._treatments, strict=True)
        )

    def scale_grad(self, gradients: Sequence[Tensor]) -> Tensors:
        """Divides the gradients by `loss_scale`."""
        return tuple(
            gradient if self.loss_scale == 1 else _gradients.divided(gradient, self.loss_scale)
            for gradient in gradients
        )

    def _now(self, source: float | Tensor | Cell) -> Tensor:
        """The scalar that a constant or a schedule gives at this step."""
        if isinstance(source, Cell):
            return _core.reshape(self._now(source(_core.reshape(self.global_step, ()))), ())
        return _core.cast(source, dtypes.float32) if isinstance(source, Tensor) else Tensor(float(source))

    def _rates(self) -> Tensors:
        # Read from the attribute, since users may put another Parameter or schedule there.
        rate: Any = self.learning_rate
        return once_each(self._now, list(rate) if self.is_group_lr else [rate] * len(self.parameters))

    def _decays(self) -> Tensors:
        decay = self.get_weight_decay()
        return decay if isinstance(decay, tuple) else (decay,) * len(self.parameters)

    def _checked(self, gradients: Sequence[Tensor]) -> Sequence[Tensor]:
        """`gradients`, if they match the Parameters."""
        return _gradients.checked(self.cls_name, gradients, self.parameters, self._updates_rows)

    def _prepared(self, gradients: Sequence[Tensor]) -> Tensors:
        """The gradients that most optimizers step by: checked, decayed, centralised and unscaled."""
        return self.scale_grad(self.gradients_centralization(self.decay_weight(self._checked(gradients))))

    def _step_number(self) -> Tensor:
        """The number of the step under way, from one."""
        return _core.cast(_core.reshape(self.global_step, ()), dtypes.float32) + 1

    def _finish_step(self) -> bool:
        self.global_step._write(self.global_step + 1)
        return True
