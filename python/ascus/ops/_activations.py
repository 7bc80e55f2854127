"""The nonlinearities of networks."""

from __future__ import annotations

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, as_inexact, as_ints
from ascus.ops._primitive import Primitive, class_of

__all__ = [
    "GeLU", "HSigmoid", "HSwish", "LogSoftmax", "ReLU", "ReLU6", "Softmax", "Softplus", "elu", "gelu",
    "hardsigmoid", "hardswish", "leaky_relu", "log_softmax", "logsigmoid", "relu", "relu6", "silu", "softmax",
    "softplus",
]  # fmt: skip


def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """max(x, 0)."""
    result = _core.relu(input)
    return input.copy_(result) if inplace else result


def relu6(x: Tensor) -> Tensor:
    """x brought between 0 and 6."""
    return _core.relu6(x)


def leaky_relu(input: Tensor, alpha: float = 0.2) -> Tensor:
    """x where it is positive, and alpha * x elsewhere."""
    return _core.where(_core.greater(input, 0), input, input * alpha)


def elu(input_x: Tensor, alpha: float = 1.0) -> Tensor:
    """x where it is positive, and alpha * (exp(x) - 1) elsewhere."""
    is_positive = _core.greater(input_x, 0)
    # The side that is not chosen must stay finite, or its gradient would be 0 * inf.
    return _core.where(is_positive, input_x, alpha * _core.expm1(_core.where(is_positive, 0, input_x)))


def gelu(input: Tensor, approximate: str = "none") -> Tensor:
    """x times the normal distribution function of x; "tanh" takes the usual approximation of that."""
    return _core.gelu(input, _arguments.one_of("gelu", "approximate", approximate, "none", "tanh") == "tanh")


def _tanh_gelu(x: Tensor) -> Tensor:
    """`gelu` in its tanh approximation."""
    return _core.gelu(x, True)


def silu(input: Tensor) -> Tensor:
    """x * sigmoid(x)."""
    return _core.sigmoid(input) * input


def hardsigmoid(input: Tensor) -> Tensor:
    """A ramp from 0 at x = -3 to 1 at x = 3."""
    return relu6(input + 3) / 6


def hardswish(input: Tensor) -> Tensor:
    """x * hardsigmoid(x)."""
    return hardsigmoid(input) * input


def logsigmoid(x: Tensor) -> Tensor:
    """log(sigmoid(x)), without overflow."""
    x = as_inexact("logsigmoid", x)
    # One test chooses both parts, so that the derivatives are right at zero too.
    is_negative = _core.less(x, 0)
    return _core.where(is_negative, x, 0) - _core.log1p(_core.exp(_core.where(is_negative, x, -x)))


def softplus(input: Tensor, beta: float = 1, threshold: float = 20) -> Tensor:
    """log(1 + exp(beta * x)) / beta, and x itself where beta * x is above `threshold`."""
    scaled = as_inexact("softplus", input) * beta
    return _core.where(scaled > threshold, input, logsigmoid(-scaled) / -beta)


def softmax(input: Tensor, axis: Ints = -1, *, dtype: dtypes.Type | None = None) -> Tensor:
    """exp(x), scaled to sum to one along an axis."""
    if len(axes := as_ints(axis)) != 1:
        raise ValueError(f"softmax: expected one axis, but got {axis}")
    return _core.softmax(input if dtype is None else _core.cast(input, dtype), axes[0])


def log_softmax(logits: Tensor, axis: int = -1) -> Tensor:
    """log(softmax(x)), without overflow."""
    return _core.log_softmax(logits, axis)


GeLU = class_of("GeLU", _tanh_gelu)
HSigmoid = class_of("HSigmoid", hardsigmoid)
HSwish = class_of("HSwish", hardswish)
ReLU = class_of("ReLU", relu)
ReLU6 = class_of("ReLU6", relu6)
Softplus = class_of("Softplus", softplus)


class Softmax(Primitive):
    """`softmax` along a fixed axis."""

    def __init__(self, axis: Ints = -1) -> None:
        super().__init__("Softmax", axis=axis)

    def __call__(self, input: Tensor) -> Tensor:
        return softmax(input, self.axis)


class LogSoftmax(Primitive):
    """`log_softmax` along a fixed axis."""

    def __init__(self, axis: int = -1) -> None:
        super().__init__("LogSoftmax", axis=axis)

    def __call__(self, logits: Tensor) -> Tensor:
        return _core.log_softmax(logits, self.axis)
