"""Functions applied to each element. Operands broadcast, and Python numbers are weakly typed."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, TypeVar

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import Operand, as_inexact, as_tensor, checked_tensor, widened
from ascus.ops._primitive import class_of

__all__ = [
    "Abs", "Add", "AddN", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "Cast", "Ceil", "Cos", "Div", "Equal",
    "Erf", "Exp", "Expm1", "Floor", "FloorDiv", "FloorMod", "Greater", "GreaterEqual", "IsFinite", "IsInf",
    "IsNan", "Less", "LessEqual", "Log", "Log1p", "LogicalAnd", "LogicalNot", "LogicalOr", "MaskedFill",
    "Maximum", "Minimum", "Mul", "Neg", "NotEqual", "Pow", "RealDiv", "Reciprocal", "Rint", "Round", "Rsqrt",
    "Select", "Sigmoid", "Sign", "Sin", "Sqrt", "Square", "Sub", "Tan", "Tanh", "abs", "absolute", "add",
    "addn", "bitwise_and", "bitwise_or", "bitwise_xor", "cast", "ceil", "clamp", "clip", "clip_by_value",
    "conj", "cos", "div", "divide", "eq", "equal", "erf", "exp", "expm1", "floor", "floor_div",
    "floor_divide", "floor_mod", "ge", "greater", "greater_equal", "gt", "imag", "invert", "isfinite",
    "isinf", "isnan", "le", "lerp", "less", "less_equal", "log", "log1p", "log2", "log10", "logical_and",
    "logical_not", "logical_or", "logical_xor", "lt", "masked_fill", "maximum", "minimum", "mul", "multiply",
    "ne", "neg", "negative", "not_equal", "pow", "pows", "real", "reciprocal", "remainder", "round", "rsqrt",
    "select", "sigmoid", "sign", "sin", "sqrt", "square", "sub", "subtract", "tan", "tanh", "tensor_add",
    "tensor_pow", "trunc", "where",
]  # fmt: skip

_F = TypeVar("_F", bound=Callable[..., Any])


def _named(function: _F, name: str, doc: str | None) -> _F:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    return function


def _unary(name: str, op: Callable[[Tensor], Tensor], doc: str) -> Callable[[Tensor], Tensor]:
    def function(input: Tensor) -> Tensor:
        return op(input)

    return _named(function, name, doc)


def _binary(
    name: str, op: Callable[[Operand, Operand], Tensor], doc: str
) -> Callable[[Operand, Operand], Tensor]:
    def function(input: Operand, other: Operand) -> Tensor:
        return op(input, other)

    return _named(function, name, doc)


abs = absolute = _unary("abs", _core.abs, "The magnitude of each element.")
neg = negative = _unary("neg", _core.negative, "Each element with its sign changed.")
sign = _unary("sign", _core.sign, "-1, 0 or 1 for each element.")
square = _unary("square", _core.square, "Each element times itself.")
reciprocal = _unary("reciprocal", _core.reciprocal, "One over each element.")
rsqrt = _unary("rsqrt", _core.rsqrt, "One over the square root of each element.")
exp = _unary("exp", _core.exp, "e to the power of each element.")
expm1 = _unary("expm1", _core.expm1, "exp(x) - 1, accurate near zero.")
log = _unary("log", _core.log, "The natural logarithm of each element.")
log1p = _unary("log1p", _core.log1p, "log(1 + x), accurate near zero.")
sin = _unary("sin", _core.sin, "The sine of each element, in radians.")
cos = _unary("cos", _core.cos, "The cosine of each element, in radians.")
tan = _unary("tan", _core.tan, "The tangent of each element, in radians.")
tanh = _unary("tanh", _core.tanh, "The hyperbolic tangent of each element.")
erf = _unary("erf", _core.erf, "The error function of each element.")
sigmoid = _unary("sigmoid", _core.sigmoid, "1 / (1 + exp(-x)) for each element.")
floor = _unary("floor", _core.floor, "Each element rounded down.")
ceil = _unary("ceil", _core.ceil, "Each element rounded up.")
trunc = _unary("trunc", _core.trunc, "Each element rounded towards zero.")
conj = _unary("conj", _core.conj, "The complex conjugate of each element.")
real = _unary("real", _core.real, "The real part of each element.")
imag = _unary("imag", _core.imag, "The imaginary part of each element.")
isnan = _unary("isnan", _core.isnan, "Whether each element is NaN.")
isinf = _unary("isinf", _core.isinf, "Whether each element is infinite.")
isfinite = _unary("isfinite", _core.isfinite, "Whether each element is neither infinite nor NaN.")
logical_not = _unary("logical_not", _core.logical_not, "Whether each element is zero.")

add = tensor_add = _binary("add", _core.add, "input + other.")
sub = subtract = _binary("sub", _core.subtract, "input - other.")
mul = multiply = _binary("mul", _core.multiply, "input * other.")
floor_divide = _binary("floor_divide", _core.floor_divide, "input / other, rounded down.")
remainder = _binary("remainder", _core.remainder, "input % other, which has the sign of other.")
maximum = _binary("maximum", _core.maximum, "The larger of each pair; NaN if either is.")
minimum = _binary("minimum", _core.minimum, "The smaller of each pair; NaN if either is.")
equal = eq = _binary("equal", _core.equal, "input == other.")
not_equal = ne = _binary("not_equal", _core.not_equal, "input != other.")
less = lt = _binary("less", _core.less, "input < other.")
less_equal = le = _binary("less_equal", _core.less_equal, "input <= other.")
greater = gt = _binary("greater", _core.greater, "input > other.")
greater_equal = ge = _binary("greater_equal", _core.greater_equal, "input >= other.")
logical_and = _binary("logical_and", _core.logical_and, "Whether both are non-zero.")
logical_or = _binary("logical_or", _core.logical_or, "Whether either is non-zero.")
logical_xor = _binary("logical_xor", _core.logical_xor, "Whether exactly one is non-zero.")
bitwise_and = _binary("bitwise_and", _core.bitwise_and, "The bits set in both.")
bitwise_or = _binary("bitwise_or", _core.bitwise_or, "The bits set in either.")
bitwise_xor = _binary("bitwise_xor", _core.bitwise_xor, "The bits set in exactly one.")


def sqrt(x: Tensor) -> Tensor:
    """The square root of each element."""
    return _core.sqrt(x)


def invert(x: Tensor) -> Tensor:
    """Each element with its bits flipped."""
    return _core.bitwise_not(x)


def _logarithm(op: str, x: Tensor, base: float) -> Tensor:
    x = as_inexact(op, x)
    # Worked in float32, log10(1000) would fall short of 3, which matters to whoever rounds it down.
    wide = x if x.is_complex() else _core.cast(x, dtypes.float64)
    return _core.cast(_core.log(wide) / math.log(base), x.dtype)


def log2(input: Tensor) -> Tensor:
    """The logarithm of each element to base 2."""
    return _logarithm("log2", input, 2)


def log10(input: Tensor) -> Tensor:
    """The logarithm of each element to base 10."""
    return _logarithm("log10", input, 10)


def round(input: Tensor, *, decimals: int = 0) -> Tensor:
    """Each element rounded to so many decimal places; halves go to the even neighbour."""
    if decimals == 0 or (decimals > 0 and not checked_tensor("round", input).is_floating_point()):
        return _core.round(input)
    wide = widened(input) if input.is_floating_point() else _core.cast(input, dtypes.float64)
    if decimals > 0:
        return _core.cast(_core.round(wide * 10.0**decimals) / 10.0**decimals, input.dtype)
    return _core.cast(_core.round(wide / 10.0**-decimals) * 10.0**-decimals, input.dtype)


def div(input: Operand, other: Operand, *, rounding_mode: str | None = None) -> Tensor:
    """input / other. With the mode "floor" or "trunc" it is rounded, and integers stay integers."""
    if rounding_mode is None:
        return _core.divide(input, other)
    _arguments.one_of("div", "rounding_mode", rounding_mode, None, "floor", "trunc")
    return (_core.floor_divide if rounding_mode == "floor" else _core.truncate_divide)(input, other)


def _real_div(x: Operand, y: Operand) -> Tensor:
    """x / y in the operands' dtype: integers are truncated."""
    inexact = (
        isinstance(a, float) or (isinstance(a, Tensor) and (a.is_floating_point() or a.is_complex()))
        for a in (x, y)
    )
    return _core.divide(x, y) if any(inexact) else _core.truncate_divide(x, y)


def floor_div(x: Operand, y: Operand) -> Tensor:
    """Another name for `floor_divide`."""
    return _core.floor_divide(x, y)


def floor_mod(x: Operand, y: Operand) -> Tensor:
    """Another name for `remainder`."""
    return _core.remainder(x, y)


def pow(input: Operand, exponent: Operand) -> Tensor:
    """input ** exponent."""
    return _core.power(input, exponent)


def addn(x: Sequence[Tensor]) -> Tensor:
    """The sum of tensors of one shape."""
    if len({checked_tensor("addn", term).shape for term in x}) != 1:
        raise ValueError(f"addn: expected tensors of one shape, but got {[term.shape for term in x]}")
    return reduce(_core.add, x) if len(x) > 1 else _core.copy(x[0])


def lerp(input: Tensor, end: Tensor, weight: Operand) -> Tensor:
    """The point `weight` of the way from `input` to `end`."""
    return input + weight * (end - input)


def cast(input: Any, dtype: dtypes.Type) -> Tensor:
    """A tensor or a number in another dtype."""
    return _core.cast(input, dtype) if isinstance(input, Tensor) else Tensor(input, dtype)


def where(condition: Tensor, input: Operand, other: Operand) -> Tensor:
    """`input` where `condition` holds, and `other` elsewhere."""
    return _core.where(condition, input, other)


def masked_fill(input_x: Tensor, mask: Tensor, value: Operand) -> Tensor:
    """`value` where `mask` holds, and `input_x` elsewhere."""
    return _core.where(mask, as_tensor(value, checked_tensor("masked_fill", input_x).dtype), input_x)


def clamp(input: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    """Each element brought between `min` and `max`. At a bound, the gradient goes to the element."""
    if min is None and max is None:
        raise ValueError("clamp: give at least one of the bounds")
    checked_tensor("clamp", input)
    if min is not None:
        input = _core.where(input < min, min, input)
    return input if max is None else _core.where(input > max, max, input)


def clip_by_value(
    x: Any, clip_value_min: Operand | None = None, clip_value_max: Operand | None = None
) -> Any:
    """`clamp` that keeps the dtype, for a tensor or each of a list or tuple of them."""
    if isinstance(x, (list, tuple)):
        clipped = [clip_by_value(item, clip_value_min, clip_value_max) for item in x]
        return clipped if isinstance(x, list) else tuple(clipped)
    return _core.cast(clamp(x, clip_value_min, clip_value_max), x.dtype)


divide = div
pows = tensor_pow = pow
select = where
clip = clamp

Abs = class_of("Abs", abs)
Add = class_of("Add", add)
AddN = class_of("AddN", addn)
BitwiseAnd = class_of("BitwiseAnd", bitwise_and)
BitwiseOr = class_of("BitwiseOr", bitwise_or)
BitwiseXor = class_of("BitwiseXor", bitwise_xor)
Cast = class_of("Cast", cast)
Ceil = class_of("Ceil", ceil)
Cos = class_of("Cos", cos)
Div = class_of("Div", div)
Equal = class_of("Equal", equal)
Erf = class_of("Erf", erf)
Exp = class_of("Exp", exp)
Expm1 = class_of("Expm1", expm1)
Floor = class_of("Floor", floor)
FloorDiv = class_of("FloorDiv", floor_divide)
FloorMod = class_of("FloorMod", remainder)
Greater = class_of("Greater", greater)
GreaterEqual = class_of("GreaterEqual", greater_equal)
IsFinite = class_of("IsFinite", isfinite)
IsInf = class_of("IsInf", isinf)
IsNan = class_of("IsNan", isnan)
Less = class_of("Less", less)
LessEqual = class_of("LessEqual", less_equal)
Log = class_of("Log", log)
Log1p = class_of("Log1p", log1p)
LogicalAnd = class_of("LogicalAnd", logical_and)
LogicalNot = class_of("LogicalNot", logical_not)
LogicalOr = class_of("LogicalOr", logical_or)
MaskedFill = class_of("MaskedFill", masked_fill)
Maximum = class_of("Maximum", maximum)
Minimum = class_of("Minimum", minimum)
Mul = class_of("Mul", mul)
Neg = class_of("Neg", neg)
NotEqual = class_of("NotEqual", not_equal)
Pow = class_of("Pow", pow)
RealDiv = class_of("RealDiv", _real_div)
Reciprocal = class_of("Reciprocal", reciprocal)
Rint = class_of("Rint", round)
Round = class_of("Round", round)
Rsqrt = class_of("Rsqrt", rsqrt)
Select = class_of("Select", where)
Sigmoid = class_of("Sigmoid", sigmoid)
Sign = class_of("Sign", sign)
Sin = class_of("Sin", sin)
Sqrt = class_of("Sqrt", sqrt)
Square = class_of("Square", square)
Sub = class_of("Sub", sub)
Tan = class_of("Tan", tan)
Tanh = class_of("Tanh", tanh)
