"""The elementwise methods, but for the commonest, which Tensor inherits from C++."""

from __future__ import annotations

from typing import TYPE_CHECKING

import ascus
from ascus import dtype as dtypes
from ascus._tensor._spellings import InPlace, Spelling, either

if TYPE_CHECKING:
    from ascus._tensor import Tensor


class Elementwise:
    __slots__ = ()

    def round(self: Tensor, decimals: int = 0) -> Tensor:
        """Each element rounded to so many decimal places; halves go to the even neighbour."""
        return ascus.ops.round(self, decimals=decimals)

    def __round__(self: Tensor, ndigits: int = 0) -> Tensor:
        return self.round(ndigits)

    def where(self: Tensor, condition: Tensor, y: Tensor | float) -> Tensor:
        """These elements where `condition` holds, and those of `y` elsewhere."""
        return ascus.ops.where(condition, self, y)

    def softmax(
        self: Tensor, axis: int = -1, dtype: dtypes.Type | None = None, *, dim: int | None = None
    ) -> Tensor:
        """Exponentials that sum to one along `axis`, which may also be called `dim`."""
        if dim is not None:
            axis = either("softmax", None if axis == -1 else axis, dim)
        return ascus.ops.softmax(self, axis, dtype=dtype)

    # Arithmetic.
    absolute = Spelling("abs")
    add = Spelling(mint_if=("alpha",))
    addcdiv = Spelling()
    addcmul = Spelling()
    copysign = Spelling()
    div = Spelling()
    divide = Spelling()
    float_power = Spelling(other="exponent")
    floor_divide = Spelling()
    fmax = Spelling()
    fmin = Spelling()
    fmod = Spelling()
    frac = Spelling()
    gcd = Spelling()
    heaviside = Spelling()
    hypot = Spelling()
    inv = Spelling()
    lcm = Spelling()
    ldexp = Spelling()
    lerp = Spelling()
    maximum = Spelling()
    minimum = Spelling()
    mul = Spelling()
    multiply = Spelling(value="other")
    neg = Spelling()
    nextafter = Spelling()
    positive = Spelling()
    pow = Spelling()
    remainder = Spelling(divisor="other")
    sub = Spelling(mint_if=("alpha",), y="other")
    subtract = Spelling()
    true_divide = Spelling(other="divisor")
    xdivy = Spelling()

    # Elementary and special functions.
    acos = Spelling()
    acosh = Spelling()
    angle = Spelling()
    arccos = Spelling()
    arccosh = Spelling()
    arcsin = Spelling()
    arcsinh = Spelling()
    arctan = Spelling()
    arctan2 = Spelling()
    arctanh = Spelling()
    asin = Spelling()
    asinh = Spelling()
    atan = Spelling()
    atan2 = Spelling()
    atanh = Spelling()
    cosh = Spelling()
    deg2rad = Spelling()
    digamma = Spelling()
    erfc = Spelling()
    erfinv = Spelling()
    i0 = Spelling("bessel_i0")
    igamma = Spelling()
    igammac = Spelling()
    lgamma = Spelling()
    log2 = Spelling()
    log10 = Spelling()
    logaddexp = Spelling()
    logaddexp2 = Spelling()
    logit = Spelling()
    mvlgamma = Spelling()
    rad2deg = Spelling()
    sgn = Spelling()
    sinc = Spelling()
    sinh = Spelling()
    xlogy = Spelling()

    # Limits and replacements.
    clamp = Spelling()
    clip = Spelling(xmin="min", xmax="max")
    hardshrink = Spelling()
    masked_fill = Spelling()
    nan_to_num = Spelling()
    soft_shrink = Spelling()

    # Comparisons, logic and bits.
    approximate_equal = Spelling(other="y")
    bitwise_and = Spelling()
    bitwise_left_shift = Spelling()
    bitwise_or = Spelling()
    bitwise_right_shift = Spelling()
    bitwise_xor = Spelling()
    eq = Spelling()
    equal = Spelling()
    ge = Spelling()
    greater = Spelling()
    greater_equal = Spelling()
    gt = Spelling()
    invert = Spelling()
    isclose = Spelling(x2="other")
    isneginf = Spelling()
    isposinf = Spelling()
    isreal = Spelling()
    le = Spelling()
    less = Spelling()
    less_equal = Spelling()
    logical_and = Spelling()
    logical_or = Spelling()
    logical_xor = Spelling()
    lt = Spelling()
    ne = Spelling()
    not_equal = Spelling()
    signbit = Spelling()

    add_ = InPlace()
    clamp_ = InPlace()
    div_ = InPlace()
    erfinv_ = InPlace()
    exp_ = InPlace()
    floor_ = InPlace()
    floor_divide_ = InPlace()
    log_ = InPlace()
    masked_fill_ = InPlace()
    mul_ = InPlace()
    remainder_ = InPlace()
    sigmoid_ = InPlace()
    sign_ = InPlace()
    sub_ = InPlace()
    tanh_ = InPlace()
