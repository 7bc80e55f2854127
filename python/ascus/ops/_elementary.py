"""Exponentials, logarithms, and the circular and hyperbolic functions. Integers give Float32."""

from __future__ import annotations

import math

from ascus import _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import as_inexact, checked_tensor, widened
from ascus.ops._pointwise import binary, setting, unary, unary_of_x, write_back
from ascus.ops._primitive import Primitive, class_of

__all__ = [
    "ACos",
    "Acosh",
    "Asin",
    "Asinh",
    "Atan",
    "Atan2",
    "Atanh",
    "Cos",
    "Cosh",
    "Exp",
    "Expm1",
    "Hypot",
    "Log",
    "Log1p",
    "Logit",
    "NextAfter",
    "Sin",
    "Sinc",
    "Sinh",
    "Tan",
    "Tanh",
    "Xlogy",
    "acos",
    "acosh",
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
    "cos",
    "cosh",
    "deg2rad",
    "exp",
    "exp2",
    "expm1",
    "hypot",
    "ldexp",
    "log",
    "log1p",
    "log2",
    "log10",
    "logaddexp",
    "logaddexp2",
    "logit",
    "nextafter",
    "rad2deg",
    "sin",
    "sinc",
    "sinh",
    "tan",
    "tanh",
    "tanh_",
    "tensor_exp",
    "tensor_expm1",
    "xlogy",
]  # fmt: skip

exp = tensor_exp = unary("exp", _core.exp, "e to the power of each element.")
expm1 = tensor_expm1 = unary("expm1", _core.expm1, "exp(x) - 1, accurate near zero.")
log = unary("log", _core.log, "The natural logarithm of each element.")
log1p = unary("log1p", _core.log1p, "log(1 + x), accurate near zero.")
log2 = unary("log2", _core.log2, "The logarithm of each element to base 2.")
log10 = unary("log10", _core.log10, "The logarithm of each element to base 10.")
logaddexp = binary("logaddexp", _core.logaddexp, "log(exp(input) + exp(other)), without overflow.")
logaddexp2 = binary(
    "logaddexp2", _core.function_of_two("logaddexp2"), "log2(2 ** input + 2 ** other), without overflow."
)
xlogy = binary(
    "xlogy",
    _core.function_of_two("xlogy"),
    "input * log(other), but zero where input is, unless other is NaN.",
)

sin = unary("sin", _core.sin, "The sine of each element, in radians.")
cos = unary("cos", _core.cos, "The cosine of each element, in radians.")
tan = unary("tan", _core.tan, "The tangent of each element, in radians.")
sinc = unary("sinc", _core.function_of_one("sinc"), "sin(pi * x) / (pi * x), and 1 at zero.")
asin = unary("asin", _core.asin, "The angle in [-pi / 2, pi / 2] with each element for its sine.")
arcsin = unary_of_x("arcsin", _core.asin, "Another name for `asin`.")
acos = arccos = unary("acos", _core.acos, "The angle in [0, pi] with each element for its cosine.")
atan = arctan = unary("atan", _core.atan, "The angle in [-pi / 2, pi / 2] with each element for its tangent.")
atan2 = arctan2 = binary("atan2", _core.atan2, "The angle in [-pi, pi] of the point (other, input).")
hypot = binary("hypot", _core.hypot, "sqrt(input ** 2 + other ** 2), without overflow.")

sinh = unary("sinh", _core.sinh, "The hyperbolic sine of each element.")
cosh = unary("cosh", _core.cosh, "The hyperbolic cosine of each element.")
tanh = unary("tanh", _core.tanh, "The hyperbolic tangent of each element.")
asinh = arcsinh = unary("asinh", _core.asinh, "The inverse of `sinh`.")
acosh = arccosh = unary("acosh", _core.acosh, "The inverse of `cosh`.")
atanh = arctanh = unary("atanh", _core.atanh, "The inverse of `tanh`.")

nextafter = binary(
    "nextafter", _core.nextafter, "The Float32 or Float64 next to input, on the side of other."
)


def tanh_(input: Tensor) -> Tensor:
    """`tanh`, in place."""
    return write_back("tanh_", input, _core.tanh(input))


def exp2(input: Tensor) -> Tensor:
    """2 to the power of each element."""
    return _core.power(2, as_inexact("exp2", input))


def ldexp(x: Tensor, other: Tensor) -> Tensor:
    """x * 2 ** other."""
    dtype = _core.promoted(checked_tensor("ldexp", x), as_inexact("ldexp", other), "ldexp")[0].dtype
    exponent = _core.cast(other, dtypes.float64)
    # In two factors, since the power alone may be out of range.
    half = _core.clamp(_core.trunc(exponent / 2), -1000, 1000)
    return _core.cast(x * exp2(half) * exp2(exponent - half), dtype)


def _scaled(x: Tensor, factor: float) -> Tensor:
    return _core.cast(widened(x) * factor, x.dtype)


def deg2rad(x: Tensor) -> Tensor:
    """Degrees as radians."""
    return _scaled(as_inexact("deg2rad", x), math.pi / 180)


def rad2deg(x: Tensor) -> Tensor:
    """Radians as degrees."""
    return _scaled(as_inexact("rad2deg", x), 180 / math.pi)


def logit(input: Tensor, eps: float | None = None) -> Tensor:
    """log(x / (1 - x)), the inverse of `sigmoid`. Unless it is negative, `eps` keeps x in [eps, 1 - eps]."""
    input = as_inexact("logit", input)
    x = widened(input)
    if eps is not None and setting("logit", "eps", eps) >= 0:
        x = _core.where(x < eps, eps, _core.clamp(x, None, 1 - eps))
    return _core.cast(_core.log(x / (1 - x)), input.dtype)


class Logit(Primitive):
    """`logit` with a fixed `eps`."""

    def __init__(self, eps: float = -1.0) -> None:
        super().__init__("Logit", eps=setting("Logit", "eps", eps))

    def __call__(self, input: Tensor) -> Tensor:
        return logit(input, self.eps)


ACos = class_of("ACos", acos)
Acosh = class_of("Acosh", acosh)
Asin = class_of("Asin", asin)
Asinh = class_of("Asinh", asinh)
Atan = class_of("Atan", atan)
Atan2 = class_of("Atan2", atan2)
Atanh = class_of("Atanh", atanh)
Cos = class_of("Cos", cos)
Cosh = class_of("Cosh", cosh)
Exp = class_of("Exp", exp)
Expm1 = class_of("Expm1", expm1)
Hypot = class_of("Hypot", hypot)
Log = class_of("Log", log)
Log1p = class_of("Log1p", log1p)
NextAfter = class_of("NextAfter", nextafter)
Sin = class_of("Sin", sin)
Sinc = class_of("Sinc", sinc)
Sinh = class_of("Sinh", sinh)
Tan = class_of("Tan", tan)
Tanh = class_of("Tanh", tanh)
Xlogy = class_of("Xlogy", xlogy)
