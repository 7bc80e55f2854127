"""The nonlinearities of networks. Those that take integers round their results towards zero."""

from __future__ import annotations

from collections.abc import Callable
from numbers import Integral

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, along_channels, as_ints, as_tensor, checked_tensor, positive_axis, widened
from ascus.ops._elementwise import clamp
from ascus.ops._pointwise import floating, is_inexact, setting, unary, write_back
from ascus.ops._primitive import Primitive, class_of

__all__ = [
    "GLU",
    "CeLU",
    "Elu",
    "FastGeLU",
    "FastGelu",
    "GeLU",
    "Gelu",
    "HShrink",
    "HSigmoid",
    "HSwish",
    "LogSoftmax",
    "LogSoftmaxExt",
    "Mish",
    "PReLU",
    "ReLU",
    "ReLU6",
    "SeLU",
    "Sigmoid",
    "SoftShrink",
    "Softmax",
    "Softplus",
    "Softsign",
    "celu",
    "elu",
    "fast_gelu",
    "gelu",
    "glu",
    "hardshrink",
    "hardsigmoid",
    "hardswish",
    "hardtanh",
    "inplace_sigmoid",
    "leaky_relu",
    "log_softmax",
    "logsigmoid",
    "mish",
    "prelu",
    "relu",
    "relu6",
    "selu",
    "sigmoid",
    "silu",
    "soft_shrink",
    "softmax",
    "softmin",
    "softplus",
    "softshrink",
    "softsign",
    "swiglu",
    "tanhshrink",
    "threshold",
]  # fmt: skip

# The fixed point of Klambauer et al., "Self-Normalizing Neural Networks" (2017).
_SELU_ALPHA = 1.6732632423543772
_SELU_SCALE = 1.0507009873554805

sigmoid = unary("sigmoid", _core.sigmoid, "1 / (1 + exp(-x)) for each element.")


def inplace_sigmoid(input: Tensor) -> Tensor:
    """`sigmoid`, in place."""
    return write_back("sigmoid_", input, _core.sigmoid(input))


def _in_own_dtype(op: str, function: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    if is_inexact(checked_tensor(op, x)):
        return function(x)
    return _core.cast(function(_core.cast(x, dtypes.float64)), x.dtype)


def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """max(x, 0)."""
    result = _core.relu(input)
    return input.copy_(result) if inplace else result


def relu6(x: Tensor) -> Tensor:
    """x brought between 0 and 6."""
    return _core.relu6(floating("relu6", x))


def leaky_relu(input: Tensor, alpha: float = 0.2) -> Tensor:
    """x where it is positive, and alpha * x elsewhere."""
    setting("leaky_relu", "the slope", alpha)
    return _in_own_dtype("leaky_relu", lambda x: _core.leaky_relu(x, alpha), input)


def prelu(input: Tensor, weight: Tensor) -> Tensor:
    """`leaky_relu` with the slopes in `weight`: one in all, or one for each channel (axis 1)."""
    if checked_tensor("prelu", weight).ndim > 1:
        raise ValueError(f"prelu: weight must be a scalar or a vector, but has shape {weight.shape}")
    floating("prelu", input)
    slopes = _core.reshape(weight, ()) if weight.size == 1 else along_channels("prelu", weight, input)
    return _core.leaky_relu(input, _core.cast(slopes, input.dtype))


def _checked_elu_alpha(op: str, alpha: float) -> float:
    if _arguments.of_type(op, "alpha", alpha, float) != 1:
        raise ValueError(f"{op}: alpha must be 1.0, but got {alpha}. mint.nn.functional.elu takes any.")
    return alpha


def elu(input_x: Tensor, alpha: float = 1.0) -> Tensor:
    """x where it is positive, and exp(x) - 1 elsewhere. `alpha` must be 1.0."""
    return _core.elu(floating("elu", input_x), _checked_elu_alpha("elu", alpha))


def _checked_celu_alpha(op: str, alpha: float) -> float:
    if _arguments.of_type(op, "alpha", alpha, float) == 0:
        raise ValueError(f"{op}: alpha must not be zero")
    return alpha


def celu(x: Tensor, alpha: float = 1.0) -> Tensor:
    """x where it is positive, and alpha * (exp(x / alpha) - 1) elsewhere."""
    return _core.celu(floating("celu", x), _checked_celu_alpha("celu", alpha))


def selu(input_x: Tensor) -> Tensor:
    """`elu`, scaled so that it keeps a mean of zero and a variance of one."""
    return _in_own_dtype(
        "selu", lambda x: _core.cast(_core.elu(widened(x), _SELU_ALPHA) * _SELU_SCALE, x.dtype), input_x
    )


def gelu(input: Tensor, approximate: str = "none") -> Tensor:
    """x times the normal distribution function of x; "tanh" takes the usual approximation of that."""
    return _core.gelu(input, _arguments.one_of("gelu", "approximate", approximate, "none", "tanh") == "tanh")


def _tanh_gelu(input: Tensor) -> Tensor:
    """`gelu` in its tanh approximation."""
    return _core.gelu(input, True)


def fast_gelu(x: Tensor) -> Tensor:
    """x * sigmoid(1.702 * x), an approximation of `gelu`."""
    return _core.fast_gelu(floating("fast_gelu", x))


def silu(input: Tensor) -> Tensor:
    """x * sigmoid(x)."""
    return _core.silu(input if checked_tensor("silu", input).is_complex() else floating("silu", input))


def mish(x: Tensor) -> Tensor:
    """x * tanh(softplus(x))."""
    return _core.mish(floating("mish", x))


def hardsigmoid(input: Tensor) -> Tensor:
    """A ramp from 0 at x = -3 to 1 at x = 3."""
    return _in_own_dtype("hardsigmoid", _core.hardsigmoid, input)


def hardswish(input: Tensor) -> Tensor:
    """x * hardsigmoid(x)."""
    return _in_own_dtype("hardswish", _core.hardswish, input)


def hardtanh(input: Tensor, min_val: float = -1.0, max_val: float = 1.0) -> Tensor:
    """x brought between `min_val` and `max_val`. Unlike in `clamp`, there is no gradient at a bound."""
    bounds = setting("hardtanh", "min_val", min_val), setting("hardtanh", "max_val", max_val)
    if not checked_tensor("hardtanh", input).is_floating_point():
        return clamp(input, *bounds)
    return _core.clamp(input, *bounds, is_flat_at_bounds=True)


def threshold(input: Tensor, thr: float, value: float) -> Tensor:
    """`value` where x is at most `thr`, and x elsewhere."""
    filling = as_tensor(setting("threshold", "value", value), checked_tensor("threshold", input).dtype)
    return _core.where(input <= setting("threshold", "the threshold", thr), filling, input)


def hardshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """Zero where |x| is at most `lambd`, and x elsewhere."""
    return _core.where(
        _core.abs(floating("hardshrink", input)) <= setting("hardshrink", "lambd", lambd), 0, input
    )


def softshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """x moved towards zero by `lambd`, but not past it."""
    if setting("softshrink", "lambd", lambd) < 0:
        raise ValueError(f"softshrink: lambd must not be negative, but got {lambd}")
    return input - _core.clamp(floating("softshrink", input), -lambd, lambd)


def tanhshrink(input: Tensor) -> Tensor:
    """x - tanh(x)."""
    return input - _core.tanh(input)


def softsign(x: Tensor) -> Tensor:
    """x / (1 + |x|)."""
    return _core.softsign(floating("softsign", x))


def logsigmoid(x: Tensor) -> Tensor:
    """log(sigmoid(x)), without overflow."""
    return _core.logsigmoid(floating("logsigmoid", x))


def softplus(input: Tensor, beta: float = 1, threshold: float = 20) -> Tensor:
    """log(1 + exp(beta * x)) / beta, and x itself where beta * x is above `threshold`."""
    floating("softplus", input)
    setting("softplus", "threshold", threshold)
    # Below double precision, the curve has met the line by then.
    if setting("softplus", "beta", beta) == 1 and threshold >= 20 and input.dtype is not dtypes.float64:
        return _core.softplus(input)
    scaled = widened(input) * beta
    return _core.where(scaled > threshold, input, _core.cast(_core.softplus(scaled) / beta, input.dtype))


def _softplus(input_x: Tensor) -> Tensor:
    """log(1 + exp(x)), without overflow."""
    return _core.softplus(floating("Softplus", input_x))


def _halves(op: str, x: Tensor, axis: int) -> tuple[Tensor, ...]:
    axis = positive_axis(op, floating(op, x), _arguments.integer(op, "the axis", axis))
    if x.shape[axis] % 2 != 0:
        raise ValueError(f"{op}: cannot halve axis {axis} of shape {x.shape}, whose size is odd")
    return _core.split(x, (x.shape[axis] // 2,) * 2, axis)


def glu(x: Tensor, axis: int = -1) -> Tensor:
    """The first half along an axis, times the sigmoid of the second."""
    values, gates = _halves("glu", x, axis)
    return values * _core.sigmoid(gates)


def swiglu(input: Tensor, dim: int = -1) -> Tensor:
    """The silu of the first half along an axis, times the second."""
    try:
        gates, values = _halves("swiglu", input, dim)
    except ValueError as error:
        raise RuntimeError(*error.args) from None
    return _core.silu(gates) * values


def _only_axis(op: str, axis: Ints) -> int:
    if type(axis) is int:
        return axis
    if len(axes := as_ints(_arguments.of_type(op, "axis", axis, Integral, tuple, list))) != 1:
        raise ValueError(f"{op}: expected one axis, but got {axis}")
    return axes[0]


def softmax(input: Tensor, axis: Ints = -1, *, dtype: dtypes.Type | None = None) -> Tensor:
    """exp(x), scaled to sum to one along an axis."""
    return _core.softmax(input if dtype is None else _core.cast(input, dtype), _only_axis("softmax", axis))


def softmin(x: Tensor, axis: Ints = -1, *, dtype: dtypes.Type | None = None) -> Tensor:
    """softmax(-x)."""
    return _core.softmax(
        _core.negative(x if dtype is None else _core.cast(x, dtype)), _only_axis("softmin", axis)
    )


def log_softmax(logits: Tensor, axis: int = -1) -> Tensor:
    """log(softmax(x)), without overflow."""
    return _core.log_softmax(
        logits, axis if type(axis) is int else _arguments.integer("log_softmax", "axis", axis)
    )


def log_softmax_ext(input: Tensor, dim: int | None = None, dtype: dtypes.Type | None = None) -> Tensor:
    """`log_softmax` in a given dtype. The default axis is 0 for ranks 1 and 3, and otherwise 1."""
    if dim is None:
        dim = 0 if checked_tensor("log_softmax", input).ndim in (1, 3) else 1
    return log_softmax(input if dtype is None else _core.cast(input, dtype), dim)


class Softmax(Primitive):
    """`softmax` along a fixed axis."""

    def __init__(self, axis: Ints = -1) -> None:
        super().__init__("Softmax", axis=_arguments.of_type("Softmax", "axis", axis, Integral, tuple, list))

    def __call__(self, input: Tensor) -> Tensor:
        return softmax(input, self.axis)


class LogSoftmax(Primitive):
    """`log_softmax` along a fixed axis."""

    def __init__(self, axis: int = -1) -> None:
        super().__init__("LogSoftmax", axis=_arguments.integer("LogSoftmax", "axis", axis))

    def __call__(self, logits: Tensor) -> Tensor:
        return _core.log_softmax(logits, self.axis)


class GLU(Primitive):
    """`glu` along a fixed axis."""

    def __init__(self, axis: int = -1) -> None:
        super().__init__("GLU", axis=_arguments.integer("GLU", "axis", axis))

    def __call__(self, x: Tensor) -> Tensor:
        return glu(x, self.axis)


class Elu(Primitive):
    """`elu`."""

    def __init__(self, alpha: float = 1.0) -> None:
        super().__init__("Elu", alpha=_checked_elu_alpha("Elu", alpha))

    def __call__(self, input_x: Tensor) -> Tensor:
        return elu(input_x, self.alpha)


class CeLU(Primitive):
    """`celu` with a fixed `alpha`."""

    def __init__(self, alpha: float = 1.0) -> None:
        super().__init__("CeLU", alpha=_checked_celu_alpha("CeLU", alpha))

    def __call__(self, x: Tensor) -> Tensor:
        return celu(x, self.alpha)


class HShrink(Primitive):
    """`hardshrink` with a fixed `lambd`."""

    def __init__(self, lambd: float = 0.5) -> None:
        super().__init__("HShrink", lambd=setting("HShrink", "lambd", lambd))

    def __call__(self, input: Tensor) -> Tensor:
        return hardshrink(input, self.lambd)


class SoftShrink(Primitive):
    """`softshrink` with a fixed `lambd`."""

    def __init__(self, lambd: float = 0.5) -> None:
        super().__init__("SoftShrink", lambd=setting("SoftShrink", "lambd", lambd))

    def __call__(self, input: Tensor) -> Tensor:
        return softshrink(input, self.lambd)


soft_shrink = softshrink

FastGeLU = class_of("FastGeLU", fast_gelu)
FastGelu = class_of("FastGelu", fast_gelu)
GeLU = class_of("GeLU", _tanh_gelu)
Gelu = class_of("Gelu", _tanh_gelu)
HSigmoid = class_of("HSigmoid", hardsigmoid)
HSwish = class_of("HSwish", hardswish)
LogSoftmaxExt = class_of("LogSoftmaxExt", log_softmax_ext)
Mish = class_of("Mish", mish)
PReLU = class_of("PReLU", prelu)
ReLU = class_of("ReLU", relu)
ReLU6 = class_of("ReLU6", relu6)
SeLU = class_of("SeLU", selu)
Sigmoid = class_of("Sigmoid", sigmoid)
Softplus = class_of("Softplus", _softplus)
Softsign = class_of("Softsign", softsign)
