"""Leaving the first layers out of some steps, which saves their backward pass."""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ascus import _arguments, _core, nn
from ascus import dtype as dtypes
from ascus._compile._flow import run_if
from ascus._parameter import Parameter, ParameterTuple
from ascus._tensor import Tensor
from ascus.boost.grad_accumulation import GradientAccumulation

__all__ = ["CONTINUOUS_STRATEGY", "INTERVAL_STRATEGY", "FreezeOpt", "GradientFreeze", "freeze_cell"]

#: A run of whole steps and then each of the others in turn; or the others spread evenly, drawn at random.
CONTINUOUS_STRATEGY, INTERVAL_STRATEGY = range(2)
Groups = Sequence[Sequence[Parameter]]


def _part_of(optimizer: nn.Optimizer, positions: Sequence[int]) -> nn.Optimizer:
    """An optimizer of some of the Parameters, which shares the state of `optimizer`."""
    part, count = copy.copy(optimizer), len(optimizer.parameters)
    # An argument such as `etas` is for all the Parameters, even if they are as many as its items.
    given = getattr(optimizer, "init_args", {})
    shared = {name for name, value in given.items() if isinstance(value, tuple | list)}
    for name, value in vars(optimizer).items():
        if isinstance(value, nn.Optimizer):
            setattr(part, name, _part_of(value, positions))
        elif isinstance(value, nn.CellList) and len(value) == count:
            setattr(part, name, nn.CellList([value[i] for i in positions], auto_prefix=False))
        elif isinstance(value, tuple) and len(value) == count and name not in shared:
            setattr(part, name, type(value)([value[i] for i in positions]))
    part.param_length = len(positions)
    return part


class FreezeOpt(nn.Cell):
    """At each step, updates only the one of `train_parameter_groups` that `train_strategy` names next.

    Without a strategy the groups take turns. All share the state of `opt`, and `opts` has each one's part.
    """

    def __init__(
        self,
        opt: nn.Optimizer,
        train_parameter_groups: Groups | None = None,
        train_strategy: Sequence[int] | Tensor | None = None,
    ) -> None:
        super().__init__(auto_prefix=False)
        owner = self.cls_name
        self.single_opt = _arguments.of_type(owner, "opt", opt, nn.Optimizer)
        self.parameters = opt.parameters
        groups = _arguments.of_type(
            owner, "train_parameter_groups", train_parameter_groups, list, tuple, type(None)
        )
        members = [set(map(id, group)) for group in groups or [opt.parameters]]
        self._positions = [[i for i, p in enumerate(opt.parameters) if id(p) in group] for group in members]
        if not all(self._positions):
            raise ValueError(f"{owner}: each of train_parameter_groups needs a Parameter that opt updates")
        self.opts = nn.CellList(
            [_part_of(opt, positions) for positions in self._positions], auto_prefix=False
        )

        _arguments.of_type(owner, "train_strategy", train_strategy, list, tuple, Tensor, type(None))
        order = train_strategy.tolist() if isinstance(train_strategy, Tensor) else train_strategy
        order = list(range(len(members)) if order is None else order)
        if not order or not all(type(index) is int and 0 <= index < len(members) for index in order):
            raise ValueError(
                f"{owner}: train_strategy must list numbers of groups, from 0 to {len(members) - 1}"
            )
        self.train_strategy = Tensor(order, dtypes.int32)
        self._turn = Parameter(Tensor(0, dtypes.int32), "freeze_step", requires_grad=False)

    @property
    def learning_rate(self) -> Any:
        """That of the optimizer."""
        return self.single_opt.learning_rate

    @property
    def global_step(self) -> Parameter:
        """That of the optimizer."""
        return self.single_opt.global_step

    def construct(self, gradients: Sequence[Tensor]) -> bool:
        group = self._next_group()
        for i, (part, positions) in enumerate(zip(self.opts, self._positions, strict=True)):
            run_if(group == i, partial(_update, part, tuple(gradients[j] for j in positions)))
        return True

    def _next_group(self) -> Tensor:
        """The number of this step's group. The strategy starts again when it runs out."""
        group = _core.copy(self.train_strategy[self._turn])
        self._turn._write((self._turn + 1) % self.train_strategy.size)
        return group


def _update(optimizer: nn.Cell, gradients: Sequence[Tensor]) -> None:
    optimizer(gradients)


class GradientFreeze:
    """Plans `total_steps` steps, of which the share `freeze_p` train every layer.

    The others leave out the first layers, in one of `param_groups` ways. `freeze_type` is a strategy above.
    """

    def __init__(self, param_groups: int, freeze_type: int, freeze_p: float, total_steps: int) -> None:
        self._plan = param_groups, freeze_type, freeze_p, total_steps

    def split_parameters_groups(self, net: nn.Cell, freeze_para_groups_number: int) -> list[list[Parameter]]:
        """Lists of trainable Parameters: all of them, and then ever fewer of the first layers'."""
        count = _arguments.integer("GradientFreeze", "param_groups", freeze_para_groups_number, at_least=1)
        weights = net.trainable_params()
        # A layer is a matrix or a kernel, with the biases and scales that follow it.
        starts = [i for i, weight in enumerate(weights) if i == 0 or weight.ndim > 1]
        return [weights[starts[i * (len(starts) // count)] :] for i in range(count)] if weights else []

    def generate_freeze_index_sequence(
        self, parameter_groups_number: int, freeze_strategy: int, freeze_p: float, total_steps: int
    ) -> list[int]:
        """The group of each step, with a hundredth more steps to spare."""
        owner = "GradientFreeze"
        count = _arguments.integer(owner, "param_groups", parameter_groups_number, at_least=1)
        _arguments.one_of(owner, "freeze_type", freeze_strategy, CONTINUOUS_STRATEGY, INTERVAL_STRATEGY)
        share = _arguments.number(owner, "freeze_p", freeze_p, "[0, 1]")
        steps = int(_arguments.integer(owner, "total_steps", total_steps, at_least=1) * 1.01)
        if count == 1 or share == 1:
            return [0] * steps
        if freeze_strategy == CONTINUOUS_STRATEGY:
            cycle = [0] * int(share * (count - 1) / (1 - share)) + list(range(1, count))
            return cycle * -(-steps // len(cycle))
        # The more layers a group leaves out, the more seldom it is drawn. `set_seed` seeds NumPy.
        urn = [group for group in range(1, count) for _ in range(count - group)]
        draws = iter(np.random.choice(urn, steps).tolist())
        sequence, whole = [0], 1
        for done in range(1, steps):
            is_whole = whole / done < share
            sequence.append(0 if is_whole else next(draws))
            whole += is_whole
        return sequence

    def freeze_generate(self, network: nn.Cell, optimizer: nn.Optimizer) -> tuple[nn.Cell, FreezeOpt]:
        """`network`, and the optimizer that follows the plan."""
        groups = self.split_parameters_groups(network, self._plan[0])
        return network, FreezeOpt(optimizer, groups, self.generate_freeze_index_sequence(*self._plan))


class _PartialStep(nn.TrainOneStepCell):
    """A step that may keep its gradients for a later one."""

    def __init__(self, network: nn.Cell, optimizer: nn.Optimizer, sens: float, accumulation: int) -> None:
        super().__init__(network, optimizer, sens)
        self.accumulate = GradientAccumulation(accumulation, optimizer) if accumulation > 1 else None

    def _apply_gradients(self, loss: Any, grads: Sequence[Tensor], inputs: Sequence[Any]) -> None:
        if self.accumulate is None:
            self.optimizer(grads)
        else:
            self.accumulate(loss, grads)


def freeze_cell(
    reducer_flag: bool,
    network: nn.Cell,
    optimizer: FreezeOpt,
    sens: float,
    grad: Callable[..., Any] | None,
    use_grad_accumulation: bool,
    mean: bool | None = None,
    degree: int | None = None,
    max_accumulation_step: int = 1,
) -> tuple[nn.Cell, ...]:
    """A step of training for each group of `optimizer`, which finds only that group's gradients.

    With `reducer_flag`, they are reduced over the ranks. Each step has a `grad` operation of its own.
    """
    parts: Any = _arguments.of_type("freeze_cell", "optimizer", optimizer, FreezeOpt).opts
    accumulation = max_accumulation_step if use_grad_accumulation else 1
    steps = tuple(_PartialStep(network, part, sens, accumulation) for part in parts)
    if reducer_flag:
        for step in steps:
            step.grad_reducer = nn.DistributedGradReducer(ParameterTuple(step.weights), mean, degree)
    return steps
