"""The elementwise functions, with PyTorch's arguments."""

from __future__ import annotations

from typing import overload

from ascus import _core, ops
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.mint.nn.functional import _activations as activations
from ascus.ops._adapt import Operand, checked_tensor
from ascus.ops._pointwise import is_inexact, setting, unary

# isort: off
from ascus.ops import (
    abs, acos, acosh, arccos, arccosh, arcsin, arcsinh, arctan, arctan2, arctanh, asin, asinh, atan, atan2,
    atanh, bitwise_and, bitwise_or, bitwise_xor, ceil, cos, cosh, div, divide, eq, erf, erfc, erfinv, exp,
    exp2, expm1, float_power, floor, floor_divide, fmod, gcd, ge, greater, greater_equal, gt, isclose,
    isfinite, isinf, isneginf, le, lerp, less, less_equal, log, log1p, log2, log10, logaddexp, logaddexp2,
    logical_and, logical_not, logical_or, logical_xor, lt, maximum, minimum, mul, nan_to_num, ne, neg,
    negative, not_equal, polar, real, reciprocal, remainder, round, rsqrt, sigmoid, sign, sin, sinc, sinh,
    square, tan, tanh, trunc, xlogy,
)  # fmt: skip
# isort: on

__all__ = [
    "abs",
    "acos",
    "acosh",
    "add",
    "addcdiv",
    "addcmul",
    "arccos",
    "arccosh",
    "arcsin",
    "arcsinh",
    "arctan",
    "arctan2",
    "arctanh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "bitwise_and",
    "bitwise_not",
    "bitwise_or",
    "bitwise_xor",
    "ceil",
    "clamp",
    "clip",
    "cos",
    "cosh",
    "div",
    "divide",
    "eq",
    "erf",
    "erfc",
    "erfinv",
    "exp",
    "exp2",
    "expm1",
    "fix",
    "float_power",
    "floor",
    "floor_divide",
    "fmod",
    "frac",
    "gcd",
    "ge",
    "greater",
    "greater_equal",
    "gt",
    "imag",
    "isclose",
    "isfinite",
    "isinf",
    "isnan",
    "isneginf",
    "le",
    "lerp",
    "less",
    "less_equal",
    "log",
    "log1p",
    "log2",
    "log10",
    "logaddexp",
    "logaddexp2",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "lt",
    "maximum",
    "minimum",
    "mul",
    "nan_to_num",
    "ne",
    "neg",
    "negative",
    "not_equal",
    "polar",
    "pow",
    "real",
    "reciprocal",
    "remainder",
    "round",
    "rsqrt",
    "sigmoid",
    "sign",
    "sin",
    "sinc",
    "sinh",
    "softmax",
    "sqrt",
    "square",
    "sub",
    "tan",
    "tanh",
    "trunc",
    "where",
    "xlogy",
]  # fmt: skip

bitwise_not = unary("bitwise_not", _core.bitwise_not, "Each element with its bits flipped.")
sqrt = unary("sqrt", _core.sqrt, "The square root of each element.")
frac = unary("frac", ops.frac, "What each element has beyond its whole part, with its own sign.")
fix = trunc


def _scaled(op: str, input: Operand, other: Operand, alpha: float) -> Operand:
    """alpha * other, in the dtype that the operands have between them."""
    if type(alpha) is int and alpha == 1:
        return other
    other = _core.promoted(input, other, op)[1]
    is_bool = other.dtype is dtypes.bool_
    if (isinstance(alpha, bool) and not is_bool) or (isinstance(alpha, float) and not is_inexact(other)):
        raise TypeError(f"{op}: alpha cannot be a {type(alpha).__name__} when the operands are {other.dtype}")
    return other * (bool(alpha) if is_bool else setting(op, "alpha", alpha))


def add(input: Operand, other: Operand, *, alpha: float = 1) -> Tensor:
    """input + alpha * other."""
    return _core.add(input, _scaled("add", input, other, alpha))


def sub(input: Operand, other: Operand, *, alpha: float = 1) -> Tensor:
    """input - alpha * other."""
    return _core.subtract(input, _scaled("sub", input, other, alpha))


def addcmul(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: float = 1) -> Tensor:
    """input + value * tensor1 * tensor2."""
    return ops.addcmul(input, tensor1, tensor2, value)


def addcdiv(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: float = 1) -> Tensor:
    """input + value * tensor1 / tensor2."""
    return ops.addcdiv(input, tensor1, tensor2, value)


def pow(input: Operand, exponent: Operand) -> Tensor:
    """input ** exponent. Integers have no negative powers."""
    if isinstance(exponent, int) and exponent < 0 and not is_inexact(input):
        raise TypeError(f"pow: cannot raise integers to the negative power {exponent}")
    result = _core.power(input, exponent)
    if result.dtype is dtypes.bool_:
        raise TypeError("pow: the operands cannot both be bool")
    return result


def clamp(input: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    """Each element brought between `min` and `max`, with which it is promoted."""
    if not is_inexact(checked_tensor("clamp", input)) and all(
        b is None or type(b) is int for b in (min, max)
    ):
        return ops.clamp(input, min, max)
    return _core.clamp(input, min, max)


def isnan(tensor: Tensor) -> Tensor:
    """Whether each element is NaN."""
    return _core.isnan(tensor)


def imag(input: Tensor) -> Tensor:
    """The imaginary part of each complex element."""
    if not checked_tensor("imag", input).is_complex():
        raise TypeError(f"imag: needs a complex tensor, but got {input.dtype}")
    return _core.imag(input)


@overload
def where(condition: Tensor) -> tuple[Tensor, ...]: ...
@overload
def where(condition: Tensor, input: Operand, other: Operand) -> Tensor: ...
def where(
    condition: Tensor, input: Operand | None = None, other: Operand | None = None
) -> Tensor | tuple[Tensor, ...]:
    """`input` where `condition` holds, and `other` elsewhere. Given neither, the indices where it holds."""
    if input is None and other is None:
        return tuple(ops.nonzero(condition, as_tuple=True))
    if input is None or other is None:
        raise TypeError("where: give both input and other, or neither")
    return _core.where(condition, input, other)


def softmax(input: Tensor, dim: int, *, dtype: dtypes.Type | None = None) -> Tensor:
    """exp(x), scaled to sum to one along an axis."""
    return activations.softmax(input, dim, dtype)


clip = clamp
