"""The activations, with PyTorch's arguments."""

from __future__ import annotations

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops import hardshrink, hardsigmoid, hardswish, prelu, relu, sigmoid, softplus, softshrink, tanh
from ascus.ops._activations import log_softmax_ext
from ascus.ops._adapt import checked_tensor
from ascus.ops._pointwise import floating, setting, unary

__all__ = [
    "elu", "elu_", "gelu", "glu", "hardshrink", "hardsigmoid", "hardswish", "hardtanh", "hardtanh_",
    "leaky_relu", "log_softmax", "logsigmoid", "mish", "prelu", "relu", "relu6", "relu_", "selu", "sigmoid",
    "sigmoid_", "silu", "softmax", "softplus", "softshrink", "tanh", "threshold", "threshold_",
]  # fmt: skip

logsigmoid = unary("logsigmoid", ops.logsigmoid, "log(sigmoid(x)), without overflow.")
mish = unary("mish", ops.mish, "x * tanh(softplus(x)).")
sigmoid_ = ops.inplace_sigmoid


def _result(op: str, input: Tensor, result: Tensor, inplace: bool) -> Tensor:
    return input.copy_(result) if inplace is not False and _arguments.flag(op, "inplace", inplace) else result


def _supported(op: str, input: Tensor) -> Tensor:
    """Some of these functions document a RuntimeError for a wrong dtype."""
    if not checked_tensor(op, input).is_floating_point():
        raise RuntimeError(f"{op}: needs a floating tensor, but got {input.dtype}")
    return input


def relu_(input: Tensor) -> Tensor:
    """`relu`, in place."""
    return relu(input, True)


def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    """x brought between 0 and 6."""
    return _result("relu6", input, _core.relu6(input), inplace)


def leaky_relu(input: Tensor, negative_slope: float = 0.01) -> Tensor:
    """x where it is positive, and negative_slope * x elsewhere."""
    return ops.leaky_relu(input, negative_slope)


def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """x where it is positive, and alpha * (exp(x) - 1) elsewhere."""
    return _result("elu", input, _core.elu(_supported("elu", input), setting("elu", "alpha", alpha)), inplace)


def elu_(input: Tensor, alpha: float = 1.0) -> Tensor:
    """`elu`, in place."""
    return elu(input, alpha, True)


def selu(input: Tensor) -> Tensor:
    """`elu`, scaled so that it keeps a mean of zero and a variance of one."""
    return ops.selu(floating("selu", input))


def gelu(input: Tensor, *, approximate: str = "none") -> Tensor:
    """x times the normal distribution function of x; "tanh" takes the usual approximation of that."""
    return ops.gelu(input, approximate)


def silu(input: Tensor, inplace: bool = False) -> Tensor:
    """x * sigmoid(x)."""
    return _result("silu", input, ops.silu(input), inplace)


def glu(input: Tensor, dim: int = -1) -> Tensor:
    """The first half along an axis, times the sigmoid of the second."""
    if not -_supported("glu", input).ndim <= _arguments.integer("glu", "dim", dim) < input.ndim:
        raise IndexError(f"glu: a tensor of shape {input.shape} has no axis {dim}")
    try:
        return ops.glu(input, dim)
    except ValueError as error:
        raise RuntimeError(*error.args) from None


def hardtanh(input: Tensor, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False) -> Tensor:
    """x brought between `min_val` and `max_val`. Unlike in `clamp`, there is no gradient at a bound."""
    return _result("hardtanh", input, ops.hardtanh(input, min_val, max_val), inplace)


def hardtanh_(input: Tensor, min_val: float = -1, max_val: float = 1) -> Tensor:
    """`hardtanh`, in place."""
    return hardtanh(input, min_val, max_val, True)


def threshold(input: Tensor, threshold: float, value: float, inplace: bool = False) -> Tensor:
    """`value` where x is at most `threshold`, and x elsewhere."""
    return _result("threshold", input, ops.threshold(input, threshold, value), inplace)


def threshold_(input: Tensor, threshold: float, value: float) -> Tensor:
    """`threshold`, in place."""
    result = ops.threshold(input, threshold, value)
    return input.copy_(result)


def softmax(input: Tensor, dim: int | None = None, dtype: dtypes.Type | None = None) -> Tensor:
    """exp(x), scaled to sum to one along an axis, by default the last."""
    axis = -1 if dim is None else dim if type(dim) is int else _arguments.integer("softmax", "dim", dim)
    return _core.softmax(input if dtype is None else _core.cast(input, dtype), axis)


def log_softmax(input: Tensor, dim: int | None = None, *, dtype: dtypes.Type | None = None) -> Tensor:
    """log(softmax(x)), without overflow. The default axis is 0 for ranks 1 and 3, and otherwise 1."""
    return log_softmax_ext(input, dim, dtype)
