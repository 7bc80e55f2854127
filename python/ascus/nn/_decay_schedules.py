"""The learning-rate schedules that are Cells. Steps count from zero."""

from __future__ import annotations

import math

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.nn._schedules import LearningRateSchedule


def _as_float(step: Tensor | int) -> Tensor:
    return _core.cast(step if isinstance(step, Tensor) else Tensor(step), dtypes.float32)


class _Decay(LearningRateSchedule):
    def __init__(
        self, learning_rate: float, decay_rate: float, decay_steps: int, is_stair: bool = False
    ) -> None:
        super().__init__()
        owner = self.cls_name
        self.learning_rate = _arguments.number(owner, "learning_rate", learning_rate, "(0, inf)")
        self.decay_rate = _arguments.number(owner, "decay_rate", decay_rate, "(0, inf)")
        self.decay_steps = _arguments.integer(owner, "decay_steps", decay_steps, at_least=1)
        self.is_stair = _arguments.flag(owner, "is_stair", is_stair)

    def _steps(self, step: Tensor) -> Tensor:
        """The steps that count: with `is_stair`, those of whole periods."""
        return _as_float(step - step % self.decay_steps if self.is_stair else step)


class ExponentialDecayLR(_Decay):
    """`learning_rate * decay_rate ** (step / decay_steps)`. `is_stair` rounds the exponent down."""

    def construct(self, global_step: Tensor) -> Tensor:
        return self.learning_rate * self.decay_rate ** (self._steps(global_step) / self.decay_steps)


class NaturalExpDecayLR(_Decay):
    """`learning_rate * exp(-decay_rate * step)`. `is_stair` rounds the step down to whole `decay_steps`."""

    def construct(self, global_step: Tensor) -> Tensor:
        return self.learning_rate * (-self.decay_rate * self._steps(global_step)).exp()


class InverseDecayLR(_Decay):
    """`learning_rate / (1 + decay_rate * (step / decay_steps))`. `is_stair` rounds the ratio down."""

    def construct(self, global_step: Tensor) -> Tensor:
        return self.learning_rate / (1 + self.decay_rate * self._steps(global_step) / self.decay_steps)


def cosine_range(owner: str, min_lr: float, max_lr: float) -> tuple[float, float]:
    """The two ends of a cosine schedule, if they are in order."""
    low = _arguments.number(owner, "min_lr", min_lr, "[0, inf)")
    high = _arguments.number(owner, "max_lr", max_lr, "(0, inf)")
    if low >= high:
        raise ValueError(f"{owner}: min_lr must be less than max_lr, but they are {min_lr} and {max_lr}")
    return low, high


class CosineDecayLR(LearningRateSchedule):
    """Half a cosine from `max_lr` down to `min_lr` over `decay_steps`, and then `min_lr`."""

    def __init__(self, min_lr: float, max_lr: float, decay_steps: int) -> None:
        super().__init__()
        self.min_lr, self.max_lr = cosine_range(self.cls_name, min_lr, max_lr)
        self.decay_steps = _arguments.integer(self.cls_name, "decay_steps", decay_steps, at_least=1)

    def construct(self, global_step: Tensor) -> Tensor:
        progress = _core.minimum(_as_float(global_step), self.decay_steps) / self.decay_steps
        return self.min_lr + (self.max_lr - self.min_lr) / 2 * (1 + (math.pi * progress).cos())


class PolynomialDecayLR(LearningRateSchedule):
    """Falls to `end_learning_rate` as `(1 - step / decay_steps) ** power` does to zero, and stays there.

    With `update_decay_steps`, the horizon instead moves on by `decay_steps` each time it is passed.
    """

    def __init__(
        self,
        learning_rate: float,
        end_learning_rate: float,
        decay_steps: int,
        power: float,
        update_decay_steps: bool = False,
    ) -> None:
        super().__init__()
        owner = self.cls_name
        self.learning_rate = _arguments.number(owner, "learning_rate", learning_rate, "(0, inf)")
        self.end_learning_rate = _arguments.number(owner, "end_learning_rate", end_learning_rate, "[0, inf)")
        self.decay_steps = _arguments.integer(owner, "decay_steps", decay_steps, at_least=1)
        self.power = _arguments.number(owner, "power", power, "(0, inf)")
        self.update_decay_steps = _arguments.flag(owner, "update_decay_steps", update_decay_steps)

    def construct(self, global_step: Tensor) -> Tensor:
        step, period = _as_float(global_step), self.decay_steps
        horizon = _core.maximum(step + -step % period, period) if self.update_decay_steps else period
        remaining = _core.relu(horizon - step) / horizon
        return (self.learning_rate - self.end_learning_rate) * remaining**self.power + self.end_learning_rate


class WarmUpLR(LearningRateSchedule):
    """Rises evenly from zero to `learning_rate` over `warmup_steps`, and stays there."""

    def __init__(self, learning_rate: float, warmup_steps: int) -> None:
        super().__init__()
        self.learning_rate = _arguments.number(self.cls_name, "learning_rate", learning_rate, "[0, inf)")
        self.warmup_steps = _arguments.integer(self.cls_name, "warmup_steps", warmup_steps, at_least=1)

    def construct(self, global_step: Tensor) -> Tensor:
        return (
            _core.minimum(_as_float(global_step), self.warmup_steps) / self.warmup_steps * self.learning_rate
        )
