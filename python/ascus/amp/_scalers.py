"""Loss scaling for a training step that is written as a function."""

from abc import ABC, abstractmethod
from typing import Any

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._parameter import Parameter
from ascus._tensor import Tensor
from ascus.nn._loss_scaling import as_flag, next_scale, scaled, unscaled


def _grad_scale_map(scale_value: Tensor, inputs: Any) -> Any:
    return scaled(inputs, scale_value)


def _grad_unscale_map(scale_value: Tensor, inputs: Any) -> Any:
    return unscaled(inputs, scale_value)


class LossScaler(ABC):
    """The base of scalers: `scale` the loss, `unscale` its gradients, and then `adjust`."""

    @abstractmethod
    def scale(self, inputs: Any) -> Any:
        """A tensor, or each of several, times the scale."""

    @abstractmethod
    def unscale(self, inputs: Any) -> Any:
        """A tensor, or each of several, divided by the scale."""

    @abstractmethod
    def adjust(self, grads_finite: Tensor) -> bool:
        """Hears whether this step's gradients were finite. Returns whether the scale can change."""


class _ByValue(LossScaler):
    def __init__(self, scale_value: float) -> None:
        value = _arguments.number(type(self).__name__, "scale_value", scale_value, "[1, inf)")
        self.scale_value = Parameter(Tensor(value, dtypes.float32), "scale_value")

    def scale(self, inputs: Any) -> Any:
        """A tensor, or each of several, times the scale."""
        return _grad_scale_map(self.scale_value, inputs)

    def unscale(self, inputs: Any) -> Any:
        """A tensor, or each of several, divided by the scale."""
        return _grad_unscale_map(self.scale_value, inputs)


class StaticLossScaler(_ByValue):
    """Scales by a constant."""

    def adjust(self, grads_finite: Tensor) -> bool:
        """Changes nothing, and returns False."""
        return False


class DynamicLossScaler(_ByValue):
    """Divides the scale by `scale_factor` at an overflow; multiplies it after `scale_window` clean steps."""

    def __init__(self, scale_value: float, scale_factor: int, scale_window: int) -> None:
        super().__init__(scale_value)
        self.scale_factor = _arguments.integer("DynamicLossScaler", "scale_factor", scale_factor, at_least=1)
        self.scale_window = _arguments.integer("DynamicLossScaler", "scale_window", scale_window, at_least=1)
        self.counter = Parameter(Tensor(0, dtypes.int32), "counter")

    def adjust(self, grads_finite: Tensor) -> bool:
        """Adjusts the scale after a step, and returns True."""
        overflow = ~as_flag(grads_finite)
        clean_steps = _core.where(overflow, 0, self.counter + 1)
        is_due = clean_steps >= self.scale_window
        self.scale_value._write(next_scale(self.scale_value, self.scale_factor, overflow, is_due))
        self.counter._write(_core.where(is_due, 0, clean_steps))
        return True
