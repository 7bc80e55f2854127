"""Arithmetic, rounding and choices, element by element. Operands broadcast, and numbers are weakly typed."""

from __future__ import annotations

import builtins
from collections.abc import Sequence
from functools import reduce
from typing import Any

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import Operand, as_tensor, checked_tensor, widened
from ascus.ops._limits import INTEGER_RANGES, as_int64, largest_finite
from ascus.ops._pointwise import (
    binary,
    binary_of_x_y,
    is_inexact,
    require_same_dtype,
    same_shape,
    setting,
    unary,
    unary_of_x,
    write_back,
)
from ascus.ops._primitive import Primitive, class_of

__all__ = [
    "Abs", "AccumulateNV2", "Add", "AddN", "Addcdiv", "Addcmul", "Cast", "Ceil", "Div", "DivNoNan", "Floor",
    "FloorDiv", "FloorMod", "Fmax", "Fmin", "Heaviside", "Inv", "Lerp", "LerpScalar", "MaskedFill", "Maximum",
    "Minimum", "Mod", "Mul", "MulNoNan", "NanToNum", "Neg", "Pow", "RealDiv", "Reciprocal", "Rint", "Round",
    "Rsqrt", "Select", "Sign", "Sqrt", "Square", "SquaredDifference", "Sub", "TensorAdd", "Trunc",
    "TruncateDiv", "TruncateMod", "Xdivy", "abs", "absolute", "accumulate_n", "add", "addcdiv", "addcmul",
    "addn", "cast", "ceil", "clamp", "clamp_", "clip", "clip_by_value", "copysign", "div", "divide",
    "float_power", "floor", "floor_div", "floor_divide", "floor_mod", "floordiv",
    "floormod", "fmax", "fmin", "fmod", "frac", "heaviside", "inv", "lerp", "masked_fill", "maximum",
    "minimum", "mul", "multiply", "nan_to_num", "neg", "negative", "positive", "pow", "pows", "reciprocal",
    "remainder", "round", "rsqrt", "select", "sgn", "sign", "sqrt", "square", "sub", "subtract", "tensor_add",
    "tensor_div", "tensor_floordiv", "tensor_mod", "tensor_mul", "tensor_muls", "tensor_pow", "tensor_sub",
    "true_divide", "trunc", "truncate_div", "truncate_mod", "where", "xdivy",
]  # fmt: skip

_LARGEST = {dtype: largest_finite(dtype) for dtype in dtypes.float_type}
_WIDE_OR_FLOATING = frozenset((dtypes.int32, dtypes.int64, *dtypes.float_type))

abs = absolute = unary("abs", _core.abs, "The magnitude of each element.")
neg = negative = unary("neg", _core.negative, "Each element with its sign changed.")
square = unary("square", _core.square, "Each element times itself.")
reciprocal = unary("reciprocal", _core.reciprocal, "One over each element.")
sqrt = unary_of_x("sqrt", _core.sqrt, "The square root of each element.")
rsqrt = unary("rsqrt", _core.rsqrt, "One over the square root of each element.")
floor = unary("floor", _core.floor, "Each element rounded down.")
ceil = unary("ceil", _core.ceil, "Each element rounded up.")
trunc = unary("trunc", _core.trunc, "Each element rounded towards zero.")

add = tensor_add = binary("add", _core.add, "input + other.")
sub = tensor_sub = binary("sub", _core.subtract, "input - other.")
mul = multiply = tensor_mul = tensor_muls = binary("mul", _core.multiply, "input * other.")
floor_divide = floordiv = tensor_floordiv = binary(
    "floor_divide", _core.floor_divide, "input / other, rounded down."
)
remainder = binary("remainder", _core.remainder, "input % other, which has the sign of other.")
fmod = binary("fmod", _core.fmod, "The remainder of input / other that has the sign of input.")
floor_div = binary_of_x_y("floor_div", _core.floor_divide, "x / y, rounded down.")
floor_mod = floormod = tensor_mod = binary_of_x_y(
    "floor_mod", _core.remainder, "x % y, which has the sign of y."
)
truncate_div = binary_of_x_y("truncate_div", _core.truncate_divide, "x / y, rounded towards zero.")
truncate_mod = binary_of_x_y("truncate_mod", _core.fmod, "The remainder of x / y that has the sign of x.")
maximum = binary("maximum", _core.maximum, "The larger of each pair; NaN if either is.")
minimum = binary("minimum", _core.minimum, "The smaller of each pair; NaN if either is.")


def positive(input: Tensor) -> Tensor:
    """The tensor itself."""
    return checked_tensor("positive", input)


def sign(input: Tensor) -> Tensor:
    """-1, 0 or 1 for each element; for a complex one, its direction. NaN gives 0, except in Float64."""
    if not checked_tensor("sign", input).is_complex():
        return _core.sign(input) if input.dtype is dtypes.float64 else _core.sign_or_zero(input)
    size = _core.abs(input)
    return input / _core.where(size == 0, 1, size)


def copysign(x: Tensor, other: Operand) -> Tensor:
    """The magnitudes of `x`, as floats, with the signs of `other`. Zeros have signs too."""
    result = _core.copysign(checked_tensor("copysign", x), other)
    return _core.cast(result, x.dtype) if x.is_floating_point() else result


def frac(x: Tensor) -> Tensor:
    """What each element has beyond its whole part, with its own sign."""
    return x - _core.trunc(x)


def round(input: Tensor, *, decimals: int = 0) -> Tensor:
    """Each element rounded to so many decimal places; halves go to the even neighbour."""
    if type(decimals) is int and decimals == 0:
        return _core.round(input)
    places = _arguments.integer("round", "decimals", decimals)
    if places >= 0 and not checked_tensor("round", input).is_floating_point():
        return _core.round(input)
    is_narrow = checked_tensor("round", input).is_floating_point() and builtins.abs(places) < 38
    wide = widened(input) if is_narrow else _core.cast(input, dtypes.float64)
    unit = 10.0 ** builtins.min(builtins.abs(places), 308)
    if places < 0:
        return _core.cast(_core.round(wide / unit) * unit, input.dtype)
    scaled = wide * unit
    # What overflows has no digits so far to the right.
    rounded = _core.where(_core.isinf(scaled), _core.stop_gradient(wide), _core.round(scaled) / unit)
    return _core.cast(rounded, input.dtype)


def _round(input: Tensor, decimals: int = 0) -> Tensor:
    """Each element rounded to so many decimal places; halves go to the even neighbour."""
    return round(input, decimals=decimals)


def subtract(input: Operand, other: Operand, *, alpha: float = 1) -> Tensor:
    """input - alpha * other."""
    return _core.subtract(input, other if type(alpha) is int and alpha == 1 else other * alpha)


def div(input: Operand, other: Operand, *, rounding_mode: str | None = None) -> Tensor:
    """input / other. With the mode "floor" or "trunc" it is rounded, and integers stay integers."""
    if rounding_mode is None:
        return _core.divide(input, other)
    _arguments.one_of("div", "rounding_mode", rounding_mode, None, "floor", "trunc")
    return (_core.floor_divide if rounding_mode == "floor" else _core.truncate_divide)(input, other)


def true_divide(dividend: Operand, divisor: Operand) -> Tensor:
    """dividend / divisor, as floats."""
    return _core.divide(dividend, divisor)


def tensor_div(x: Operand, y: Operand) -> Tensor:
    """x / y in the operands' dtype: integers are truncated."""
    return _core.divide(x, y) if is_inexact(x) or is_inexact(y) else _core.truncate_divide(x, y)


def inv(x: Tensor) -> Tensor:
    """One over each element, in its dtype: integers are truncated."""
    return _core.reciprocal(x) if is_inexact(checked_tensor("inv", x)) else _core.truncate_divide(1, x)


def xdivy(x: Operand, y: Operand) -> Tensor:
    """x / y, but zero where x is."""
    x, y = _core.promoted(x, y, "xdivy")
    return x / _core.where((x == 0) & ((y == 0) | _core.isnan(y)), 1, y)


def _div_no_nan(x1: Operand, x2: Operand) -> Tensor:
    """x1 / x2, but zero where x2 is."""
    x1, x2 = _core.promoted(x1, x2, "DivNoNan")
    is_zero = x2 == 0
    return _core.where(is_zero, 0, x1 / _core.where(is_zero, 1, x2))


def _mul_no_nan(x: Operand, y: Operand) -> Tensor:
    """x * y, but zero where y is, whatever x may be."""
    x, y = _core.promoted(x, y, "MulNoNan")
    return _core.where(_core.logical_or(y, _core.isfinite(x)), x, as_tensor(0, x.dtype)) * y


def _squared_difference(x: Operand, y: Operand) -> Tensor:
    """(x - y) ** 2."""
    return _core.square(_core.subtract(x, y))


def pow(input: Operand, exponent: Operand) -> Tensor:
    """input ** exponent."""
    return _core.power(input, exponent)


def float_power(input: Operand, exponent: Operand) -> Tensor:
    """input ** exponent, in double precision."""
    if not isinstance(input, Tensor) and not isinstance(exponent, Tensor):
        raise TypeError("float_power: one of the operands must be a Tensor")
    wide = (
        _core.cast(x, dtypes.complex128 if x.is_complex() else dtypes.float64) if isinstance(x, Tensor) else x
        for x in (input, exponent)
    )
    return _core.power(*wide)


def addn(x: Sequence[Tensor]) -> Tensor:
    """The sum of tensors of one shape and dtype."""
    if not _arguments.of_type("addn", "x", x, list, tuple):
        raise ValueError("addn: expected at least one tensor")
    same_shape("addn", *x)
    require_same_dtype("addn", *x)
    return reduce(_core.add, x) if len(x) > 1 else _core.copy(x[0])


def _add_scaled(op: str, input: Tensor, term: Tensor, value: Operand) -> Tensor:
    """`value` scales the term, but has no say in the dtype."""
    factor = _core.cast(value, term.dtype) if isinstance(value, Tensor) else setting(op, "value", value)
    return checked_tensor(op, input) + term * (factor if is_inexact(term) else as_tensor(factor, term.dtype))


def addcmul(input: Tensor, tensor1: Tensor, tensor2: Tensor, value: Operand = 1) -> Tensor:
    """input + value * tensor1 * tensor2."""
    term = checked_tensor("addcmul", tensor1) * checked_tensor("addcmul", tensor2)
    return _add_scaled("addcmul", input, term, value)


def addcdiv(input: Tensor, tensor1: Tensor, tensor2: Tensor, value: Operand = 1) -> Tensor:
    """input + value * tensor1 / tensor2."""
    term = checked_tensor("addcdiv", tensor1) / checked_tensor("addcdiv", tensor2)
    return _add_scaled("addcdiv", input, term, value)


def lerp(input: Tensor, end: Tensor, weight: Operand) -> Tensor:
    """The point `weight` of the way from `input` to `end`."""
    require_same_dtype("lerp", input, end)
    span = end - input
    # Measured from the nearer end, so that both ends are exact.
    if not isinstance(weight, Tensor):
        return input + span * weight if setting("lerp", "weight", weight) < 0.5 else end + span * (weight - 1)
    is_early = weight < 0.5
    return _core.where(is_early, input, end) + span * _core.where(is_early, weight, weight - 1)


def cast(input: Any, dtype: dtypes.Type) -> Tensor:
    """A tensor or a number in another dtype. A real dtype takes only the real part of a complex one."""
    if not isinstance(input, Tensor):
        return Tensor(input, dtype)
    return _core.cast(_core.real(input) if dtype is dtypes.bool_ and input.is_complex() else input, dtype)


def where(condition: Tensor, input: Operand, other: Operand) -> Tensor:
    """`input` where `condition` holds, and `other` elsewhere."""
    return _core.where(condition, input, other)


def masked_fill(input_x: Tensor, mask: Tensor, value: Operand) -> Tensor:
    """`value` where `mask` holds, and `input_x` elsewhere."""
    if isinstance(value, Tensor) and value.size != 1:
        raise ValueError(f"masked_fill: value must be one number, but has shape {value.shape}")
    return _core.where(mask, as_tensor(value, checked_tensor("masked_fill", input_x).dtype), input_x)


def fmax(input: Operand, other: Operand) -> Tensor:
    """The larger of each pair; NaN only if both are."""
    input, other = _core.promoted(input, other, "fmax")
    return _core.where((input >= other) | _core.isnan(other), input, other)


def fmin(input: Operand, other: Operand) -> Tensor:
    """The smaller of each pair; NaN only if both are."""
    input, other = _core.promoted(input, other, "fmin")
    return _core.where((input <= other) | _core.isnan(other), input, other)


def heaviside(input: Tensor, values: Tensor) -> Tensor:
    """0 where `input` is negative, `values` where it is zero, and 1 where it is positive."""
    require_same_dtype("heaviside", input, values)
    return _core.where(_core.logical_not(input), values, _core.relu(_core.sign(input)))


def _saturated(bound: Tensor, dtype: dtypes.Type) -> Tensor:
    """`bound` in an integer dtype, with the nearer end of that for what it cannot hold."""
    least, most = INTEGER_RANGES[dtype]
    wide, lowest = _core.cast(bound, dtypes.float64), _core.constant((), dtype, least)
    held = _core.where(wide > float(least), _core.cast(bound, dtype), lowest)
    return _core.where(wide >= float(most), _core.constant((), dtype, as_int64(most)), held)


def _bound_for(x: Tensor, bound: Operand | None) -> Operand | None:
    """A bound that does not promote `x`. One beyond the range of an integer dtype saturates."""
    dtype = x.dtype
    if type(bound) is int and dtype in _WIDE_OR_FLOATING and -(2**31) <= bound < 2**31:
        return bound  # The usual call, in a fifth of the time.
    if isinstance(bound, Tensor):
        if bound.dtype is dtype:
            return bound
        return _saturated(bound, dtype) if dtype in INTEGER_RANGES else _core.cast(bound, dtype)
    # A symbolic size is left alone, since comparing it would set a guard.
    if x.is_floating_point() or not (type(bound) is int or isinstance(bound, float)):
        return bound
    least, most = INTEGER_RANGES.get(dtype, (0, 1))
    return _core.constant((), dtype, as_int64(int(builtins.max(least, builtins.min(bound, most)))))


def clamp(input: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    """Each element brought between `min` and `max`, in its dtype. At a bound, it keeps its gradient."""
    if isinstance(input, Tensor) and input.is_floating_point() and type(min) is type(max) is float:
        return _core.clamp(input, min, max)
    result = _core.clamp(checked_tensor("clamp", input), _bound_for(input, min), _bound_for(input, max))
    return result if result.dtype is input.dtype else _core.cast(result, input.dtype)


def clamp_(input: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    """`clamp`, in place."""
    return write_back("clamp_", input, clamp(input, min, max))


def clip_by_value(
    x: Any, clip_value_min: Operand | None = None, clip_value_max: Operand | None = None
) -> Any:
    """`clamp` for a tensor, or for each of a list or tuple of them."""
    if not isinstance(x, (list, tuple)):
        return clamp(x, clip_value_min, clip_value_max)
    clipped = [clamp(item, clip_value_min, clip_value_max) for item in x]
    return clipped if isinstance(x, list) else tuple(clipped)


def nan_to_num(
    input: Tensor, nan: float | None = None, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    """Numbers in place of NaN and the infinities: by default zero, and the ends of the dtype's range."""
    if checked_tensor("nan_to_num", input).is_complex():
        parts = (nan_to_num(part(input), nan, posinf, neginf) for part in (_core.real, _core.imag))
        return _core.make_complex(*parts)
    largest = _LARGEST.get(input.dtype, 0.0)
    nan, posinf, neginf = (
        usual if given is None else setting("nan_to_num", name, given)
        for name, given, usual in (
            ("nan", nan, 0.0),
            ("posinf", posinf, largest),
            ("neginf", neginf, -largest),
        )
    )
    if not input.is_floating_point():
        return _core.copy(input)
    return _core.nan_to_num(input, nan, posinf, neginf)


class NanToNum(Primitive):
    """`nan_to_num` with fixed substitutes."""

    def __init__(
        self, nan: float | None = None, posinf: float | None = None, neginf: float | None = None
    ) -> None:
        super().__init__("NanToNum", nan=nan, posinf=posinf, neginf=neginf)

    def __call__(self, input: Tensor) -> Tensor:
        return nan_to_num(input, self.nan, self.posinf, self.neginf)


accumulate_n = addn
clip = clamp
divide = div
pows = tensor_pow = pow
select = where
sgn = sign

Abs = class_of("Abs", abs)
AccumulateNV2 = class_of("AccumulateNV2", addn)
Add = class_of("Add", add)
Addcdiv = class_of("Addcdiv", addcdiv)
Addcmul = class_of("Addcmul", addcmul)
AddN = class_of("AddN", addn)
Cast = class_of("Cast", cast)
Ceil = class_of("Ceil", ceil)
Div = class_of("Div", div)
DivNoNan = class_of("DivNoNan", _div_no_nan)
Floor = class_of("Floor", floor)
FloorDiv = class_of("FloorDiv", floor_divide)
FloorMod = class_of("FloorMod", floor_mod)
Fmax = class_of("Fmax", fmax)
Fmin = class_of("Fmin", fmin)
Heaviside = class_of("Heaviside", heaviside)
Inv = class_of("Inv", inv)
Lerp = class_of("Lerp", lerp)
LerpScalar = class_of("LerpScalar", lerp)
MaskedFill = class_of("MaskedFill", masked_fill)
Maximum = class_of("Maximum", maximum)
Minimum = class_of("Minimum", minimum)
Mod = class_of("Mod", truncate_mod)
Mul = class_of("Mul", mul)
MulNoNan = class_of("MulNoNan", _mul_no_nan)
Neg = class_of("Neg", neg)
Pow = class_of("Pow", pow)
RealDiv = class_of("RealDiv", tensor_div)
Reciprocal = class_of("Reciprocal", reciprocal)
Rint = class_of("Rint", round)
Round = class_of("Round", _round)
Rsqrt = class_of("Rsqrt", rsqrt)
Select = class_of("Select", where)
Sign = class_of("Sign", sign)
Sqrt = class_of("Sqrt", sqrt)
Square = class_of("Square", square)
SquaredDifference = class_of("SquaredDifference", _squared_difference)
Sub = class_of("Sub", sub)
TensorAdd = class_of("TensorAdd", add)
Trunc = class_of("Trunc", trunc)
TruncateDiv = class_of("TruncateDiv", truncate_div)
TruncateMod = class_of("TruncateMod", truncate_mod)
Xdivy = class_of("Xdivy", xdivy)
