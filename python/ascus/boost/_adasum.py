"""Adaptive summation of the steps that groups of ranks take."""

from collections.abc import Sequence

from ascus import _arguments, nn
from ascus._parameter import Parameter
from ascus._tensor import Tensor
from ascus.communication import _world
from ascus.communication._collectives import gathered
from ascus.nn._ranks import adaptive_sum


class AdaSum(nn.Cell):
    """Joins the steps of `group_number` groups of `device_number` ranks: averaged within, adaptively between.

    It takes `(delta_weights, parameters, old_parameters)`, and writes and returns the new Parameters.
    """

    def __init__(
        self, rank: int, device_number: int, group_number: int, parameter_tuple: Sequence[Parameter]
    ) -> None:
        super().__init__(auto_prefix=False)
        owner, size = self.cls_name, _world.get_group_size()
        self.rank = _arguments.one_of(owner, "rank", rank, _world.get_rank())
        self.device_number = _arguments.integer(owner, "device_number", device_number, at_least=1)
        self.group_number = _arguments.integer(owner, "group_number", group_number, at_least=1)
        if device_number * group_number != size:
            raise ValueError(
                f"{owner}: {group_number} groups of {device_number} ranks, but the job has {size}"
            )
        self._shapes = [parameter.shape for parameter in parameter_tuple]

    def construct(
        self,
        delta_weights: Sequence[Tensor],
        parameters: Sequence[Parameter],
        old_parameters: Sequence[Tensor],
    ) -> tuple[Tensor, ...]:
        if [delta.shape for delta in delta_weights] != self._shapes:
            raise ValueError(f"{self.cls_name}: delta_weights must match parameter_tuple in number and shape")
        count = self.device_number
        for delta, parameter, old in zip(delta_weights, parameters, old_parameters, strict=True):
            steps = gathered(delta)
            means = [sum(steps[i + 1 : i + count], steps[i]) / count for i in range(0, len(steps), count)]
            parameter._write(old + adaptive_sum(means))
        return tuple(parameters)
