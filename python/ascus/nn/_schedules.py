"""Learning rates as functions of the step."""

from __future__ import annotations

from collections.abc import Iterable
from numbers import Real
from typing import TypeAlias

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._parameter import Parameter
from ascus._tensor import Tensor
from ascus.nn._cell import Cell

LearningRate: TypeAlias = float | Tensor | Iterable[float] | Cell


class LearningRateSchedule(Cell):
    """The base of schedules. `construct(global_step)` returns the rate for that step, counted from zero."""


class ListedRate(LearningRateSchedule):
    """One rate for each step."""

    def __init__(self, rates: Parameter) -> None:
        super().__init__()
        self.learning_rate = rates

    def construct(self, global_step: Tensor) -> Tensor:
        count = len(self.learning_rate)
        complaint = f"learning_rate lists a rate for each of {count} steps, and this step is past its end"
        return _core.gather(self.learning_rate, _core.checked(global_step, global_step < count, complaint), 0)


class FixedRate(LearningRateSchedule):
    """A constant, for a group whose neighbours have schedules."""

    def __init__(self, rate: Parameter) -> None:
        super().__init__()
        self.learning_rate = rate

    def construct(self, global_step: Tensor) -> Tensor:
        return self.learning_rate


def rate_source(owner: str, rate: LearningRate, name: str) -> Parameter | Cell:
    """What an optimizer keeps for `rate`: a scalar Parameter called `name`, or a schedule."""
    if isinstance(rate, Cell):
        return rate
    if isinstance(rate, Tensor):
        rates = _core.cast(rate, dtypes.float32)
    elif isinstance(rate, Iterable) and not isinstance(rate, str):
        rates = Tensor(
            [_arguments.number(owner, "each learning rate", r, "[0, inf)") for r in rate], dtypes.float32
        )
    elif isinstance(rate, Real):
        rates = Tensor(_arguments.number(owner, "learning_rate", rate, "[0, inf)"), dtypes.float32)
    else:
        raise TypeError(
            f"{owner}: learning_rate must be a number, a Tensor, a list or a LearningRateSchedule, "
            f"but got {type(rate).__name__}"
        )
    if rates.ndim > 1 or rates.size == 0:
        raise ValueError(
            f"{owner}: learning_rate must be one rate or a list of them, but has shape {rates.shape}"
        )
    return ListedRate(Parameter(rates, name)) if rates.ndim else Parameter(rates, name)
