"""Arithmetic and elementary functions of each element. Operands broadcast; `dtype` is that of the result."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.numpy._adapt import (
    ArrayLike,
    as_array,
    as_floating,
    cast_if_asked,
    exact_operands,
    operands,
    promoted,
)
from ascus.numpy._dtypes import DTypeLike, result_type
from ascus.ops._adapt import as_inexact, checked_tensor

__all__ = [
    "abs", "absolute", "add", "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctan2", "arctanh",
    "around", "cbrt", "ceil", "clip", "copysign", "cos", "cosh", "deg2rad", "divide", "divmod", "exp", "exp2",
    "expm1", "fabs", "fix", "float_power", "floor", "floor_divide", "fmod", "gcd", "heaviside", "hypot",
    "lcm", "log", "log1p", "log2", "log10", "logaddexp", "logaddexp2", "maximum", "minimum", "mod",
    "multiply", "negative", "positive", "power", "rad2deg", "radians", "reciprocal", "remainder", "rint",
    "round", "sign", "sin", "sinh", "sqrt", "square", "subtract", "tan", "tanh", "true_divide", "trunc",
]  # fmt: skip

_F = TypeVar("_F", bound=Callable[..., Any])


def _named(function: _F, name: str, doc: str) -> _F:
    function.__name__ = function.__qualname__ = name
    function.__doc__, function.__module__ = doc, "ascus.numpy"
    return function


def _floating(name: str, x: ArrayLike) -> Tensor:
    return as_floating(x)


def _any_array(name: str, x: ArrayLike) -> Tensor:
    return as_array(x)


def unary(
    name: str, op: Callable[[Tensor], Tensor], doc: str, convert: Callable[[str, Any], Tensor] = _any_array
) -> Callable[..., Tensor]:
    """`op` with this namespace's signature for functions of one operand."""

    def function(x: ArrayLike, dtype: DTypeLike | None = None) -> Tensor:
        return cast_if_asked(op(convert(name, x)), dtype)

    return _named(function, name, doc)


def binary(
    name: str, op: Callable[..., Tensor], doc: str, convert: Callable[[Any, Any], Any] = operands
) -> Callable[..., Tensor]:
    """`op` with this namespace's signature for functions of two operands."""

    def function(x1: ArrayLike, x2: ArrayLike, dtype: DTypeLike | None = None) -> Tensor:
        return cast_if_asked(op(*convert(x1, x2)), dtype)

    return _named(function, name, doc)


def _both_floating(x1: ArrayLike, x2: ArrayLike) -> list[Tensor]:
    return [as_floating(x) for x in promoted(x1, x2)]


def _cube_root(x: Tensor) -> Tensor:
    # A third is inexact, and in Float32 that error would show: the root of 64 must be 4.
    wide = _core.cast(x, dtypes.float64)
    return _core.cast(ops.copysign(_core.abs(wide) ** (1 / 3), wide), x.dtype)


def _reciprocal(x: Tensor) -> Tensor:
    return _core.reciprocal(x) if x.is_floating_point() or x.is_complex() else _core.truncate_divide(1, x)


def _float_power(x1: Tensor, x2: Tensor) -> Tensor:
    dtype = result_type(x1, dtypes.float32)
    return _core.power(_core.cast(x1, dtype), _core.cast(x2, dtype))


abs = absolute = fabs = unary("absolute", _core.abs, "The magnitude of each element.")
sign = unary("sign", _core.sign, "-1, 0 or 1 for each element.")
square = unary("square", _core.square, "Each element times itself.")
reciprocal = unary("reciprocal", _reciprocal, "One over each element; for integers, rounded towards zero.")
sqrt = unary("sqrt", _core.sqrt, "The square root of each element.", _floating)
cbrt = unary("cbrt", _cube_root, "The real cube root of each element.", _floating)
exp = unary("exp", _core.exp, "e to the power of each element.", _floating)
exp2 = unary("exp2", ops.exp2, "2 to the power of each element.", _floating)
expm1 = unary("expm1", _core.expm1, "exp(x) - 1, accurate near zero.", _floating)
log = unary("log", _core.log, "The natural logarithm of each element.", _floating)
log2 = unary("log2", ops.log2, "The logarithm of each element to base 2.", _floating)
log10 = unary("log10", ops.log10, "The logarithm of each element to base 10.", _floating)
log1p = unary("log1p", _core.log1p, "log(1 + x), accurate near zero.", _floating)
sin = unary("sin", _core.sin, "The sine of each element, in radians.", _floating)
cos = unary("cos", _core.cos, "The cosine of each element, in radians.", _floating)
# Those that convert with `as_inexact` are documented to refuse all but tensors.
tan = unary("tan", _core.tan, "The tangent of each element, in radians.", as_inexact)
sinh = unary("sinh", ops.sinh, "The hyperbolic sine of each element.", _floating)
cosh = unary("cosh", ops.cosh, "The hyperbolic cosine of each element.", _floating)
tanh = unary("tanh", _core.tanh, "The hyperbolic tangent of each element.", _floating)
arcsin = unary("arcsin", ops.asin, "The angle with each sine.", as_inexact)
arctan = unary("arctan", ops.atan, "The angle with each tangent.", _floating)
arcsinh = unary("arcsinh", ops.asinh, "The inverse of `sinh`.", _floating)
arccosh = unary("arccosh", ops.acosh, "The inverse of `cosh` that is not negative.", _floating)
arctanh = unary("arctanh", ops.atanh, "The inverse of `tanh`.", _floating)
deg2rad = radians = unary("deg2rad", ops.deg2rad, "Degrees as radians.", as_inexact)
rad2deg = unary("rad2deg", ops.rad2deg, "Radians as degrees.", _floating)
floor = unary("floor", _core.floor, "Each element rounded down.", _floating)
ceil = unary("ceil", _core.ceil, "Each element rounded up.", _floating)
trunc = unary("trunc", _core.trunc, "Each element rounded towards zero.", _floating)
rint = unary("rint", _core.round, "The nearest whole numbers; halves go to the even neighbour.", _floating)

add = binary("add", _core.add, "x1 + x2.")
subtract = binary("subtract", _core.subtract, "x1 - x2.")
multiply = binary("multiply", _core.multiply, "x1 * x2.")
divide = true_divide = binary("divide", _core.divide, "x1 / x2. Integers give Float32.")
floor_divide = binary("floor_divide", _core.floor_divide, "x1 / x2, rounded down.", exact_operands)
remainder = mod = binary("remainder", _core.remainder, "x1 % x2, which has the sign of x2.", exact_operands)
fmod = binary("fmod", ops.fmod, "The remainder that has the sign of x1.", promoted)
power = binary("power", _core.power, "x1 ** x2.")
float_power = binary("float_power", _float_power, "x1 ** x2, in Float32 at least.", promoted)
maximum = binary("maximum", _core.maximum, "The larger of each pair; NaN if either is.", exact_operands)
minimum = binary("minimum", _core.minimum, "The smaller of each pair; NaN if either is.", exact_operands)
gcd = binary("gcd", ops.gcd, "The greatest common divisor of each pair of integers.", promoted)
lcm = binary("lcm", ops.lcm, "The least common multiple of each pair of integers.", promoted)
heaviside = binary(
    "heaviside", ops.heaviside, "0 where x1 is negative, x2 where it is zero, else 1.", promoted
)
hypot = binary("hypot", ops.hypot, "The root of x1 ** 2 + x2 ** 2, without overflow.", _both_floating)
arctan2 = binary("arctan2", ops.atan2, "The angle of the point (x2, x1).", _both_floating)
logaddexp = binary("logaddexp", ops.logaddexp, "log(exp(x1) + exp(x2)), without overflow.", _both_floating)
logaddexp2 = binary(
    "logaddexp2", ops.logaddexp2, "log2(2 ** x1 + 2 ** x2), without overflow.", _both_floating
)


def arccos(input: Tensor, dtype: DTypeLike | None = None) -> Tensor:
    """The angle with each cosine."""
    return cast_if_asked(ops.acos(as_inexact("arccos", input)), dtype)


def negative(a: ArrayLike, dtype: DTypeLike | None = None) -> Tensor:
    """Each element with its sign changed."""
    return cast_if_asked(_core.negative(as_array(a)), dtype)


def positive(a: ArrayLike, dtype: DTypeLike | None = None) -> Tensor:
    """A copy of each element."""
    return _core.copy(as_array(a, dtype))


def fix(x: Tensor) -> Tensor:
    """Each element rounded towards zero."""
    return trunc(checked_tensor("fix", x))


def around(a: ArrayLike, decimals: int = 0) -> Tensor:
    """Each element rounded to so many decimal places; halves go to the even neighbour."""
    return ops.round(as_array(a), decimals=_arguments.integer("around", "decimals", decimals))


round = around


def has_sign_bit(x: ArrayLike) -> Tensor:
    """Unlike `ops.signbit`, this counts -0.0 too."""
    return _core.copysign(1, as_floating(x)) < 0


def copysign(x1: ArrayLike, x2: ArrayLike, dtype: DTypeLike | None = None) -> Tensor:
    """The magnitude of x1 with the sign of x2, by default in the dtype of x1."""
    x = as_array(x1)
    magnitude = _core.abs(x)
    return cast_if_asked(_core.where(has_sign_bit(x2), -magnitude, magnitude), dtype)


def divmod(x1: ArrayLike, x2: ArrayLike, dtype: DTypeLike | None = None) -> tuple[Tensor, Tensor]:
    """`floor_divide` and `remainder`."""
    return floor_divide(x1, x2, dtype), remainder(x1, x2, dtype)


def clip(
    x: ArrayLike, xmin: ArrayLike | None, xmax: ArrayLike | None, dtype: DTypeLike | None = None
) -> Tensor:
    """Each element raised to `xmin`, then lowered to `xmax`. Either bound may be None."""
    if xmin is None and xmax is None:
        raise ValueError("clip: at least one of xmin and xmax must be given")
    result = as_array(x) if xmin is None else maximum(x, xmin)
    return cast_if_asked(result if xmax is None else minimum(result, xmax), dtype)
