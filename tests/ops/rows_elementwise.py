"""Rows for the elementwise arithmetic and comparisons."""

import numpy as np

import ascus
from ascus import mint, ops
from tests.ops import references as ref
from tests.ops.row import EVERY, N, Op, flags, positive, real

X, Y = real(N, 7), real(7)
POSITIVE, DIVISOR = positive(N, 7), positive(7)
CUBE = real(N, 4, 5)


def unary(op, like, x=X, kinds="if", **options):
    return Op(op, like, x, kinds=kinds, edges=True, **options)


def binary(op, like, y=Y, kinds="iuf", edges=True, **options):
    return Op(op, like, X, y, kinds=kinds, edges=edges, **options)


def truncated_quotient(x, y):
    return np.trunc(x / y).astype(x.dtype)


# fmt: off
ELEMENTWISE = [
    unary(ops.abs, np.abs, kinds="iufc"),
    unary(ops.neg, np.negative, kinds="ifc"),
    Op(ops.sign, lambda x: np.nan_to_num(np.sign(x)), X, kinds="iuf"),
    unary(ops.square, np.square, kinds="iufc"),
    unary(ops.reciprocal, lambda x: 1 / x, POSITIVE, "ifc"),
    unary(ops.sqrt, np.sqrt, POSITIVE, "ifc"),
    unary(ops.rsqrt, lambda x: 1 / np.sqrt(x), POSITIVE),
    unary(ops.exp, np.exp, kinds="ifc"),
    unary(ops.expm1, np.expm1),
    unary(ops.log, np.log, POSITIVE, "ifc"),
    unary(ops.log1p, np.log1p, POSITIVE),
    unary(ops.log2, np.log2, POSITIVE),
    unary(ops.log10, np.log10, POSITIVE),
    unary(ops.sin, np.sin, kinds="ifc"),
    unary(ops.cos, np.cos, kinds="ifc"),
    unary(ops.tan, np.tan, real(N, 7, low=-1.2, high=1.2)),
    unary(ops.tanh, np.tanh, kinds="ifc"),
    unary(ops.erf, ref.erf),
    unary(ops.sigmoid, ref.sigmoid),
    unary(ops.floor, np.floor, kinds="f"),
    unary(ops.ceil, np.ceil, kinds="f"),
    unary(ops.trunc, np.trunc, kinds="f"),
    unary(ops.round, np.round),
    Op(ops.round, lambda x: np.round(x, 1), real(3, 7), decimals=1),
    Op(ops.round, lambda x: np.round(x, -1), real(3, 7, low=-90, high=90), decimals=-1, kinds="if"),
    unary(ops.conj, np.conj, kinds="fc"),
    unary(ops.real, np.real, kinds="fc"),
    unary(ops.imag, np.imag, kinds="fc"),
    unary(ops.isnan, np.isnan, kinds=EVERY),
    unary(ops.isinf, np.isinf, kinds=EVERY),
    unary(ops.isfinite, np.isfinite, kinds=EVERY),
    unary(ops.logical_not, np.logical_not, kinds="biuf"),
    Op(ops.invert, np.invert, X, kinds="biu"),
    unary(ops.deepcopy, np.copy, kinds=EVERY),
    unary(ops.identity, np.copy, kinds=EVERY),
    Op(ops.cast, lambda x: x.real != 0, X, ascus.bool_, kinds=EVERY),
    Op(ops.cast, lambda x: x.astype(np.float64), X, ascus.float64, kinds="biu"),
    Op(ops.cast, lambda x: x.astype(np.int16), X, ascus.int16, kinds="biu"),

    binary(ops.add, np.add, kinds="iufc"),
    binary(ops.sub, np.subtract, kinds="iufc"),
    binary(ops.mul, np.multiply, kinds=EVERY),
    binary(ops.div, np.divide, DIVISOR, "ifc"),
    binary(ops.div, truncated_quotient, DIVISOR, edges=False, rounding_mode="trunc"),
    binary(ops.div, np.floor_divide, DIVISOR, edges=False, rounding_mode="floor"),
    binary(ops.RealDiv(), lambda x, y: (x / y).astype(x.dtype), DIVISOR),
    binary(ops.floor_divide, np.floor_divide, DIVISOR),
    binary(ops.floor_div, np.floor_divide, real(7, low=-3, high=-1), "f", edges=False),
    binary(ops.remainder, np.remainder, DIVISOR),
    binary(ops.floor_mod, np.remainder, real(7, low=-3, high=-1), "f", edges=False),
    Op(ops.pow, np.power, POSITIVE, real(7, low=0), kinds="ifc", edges=True, slack=4),
    *(Op(ops.pow, lambda x, power=power: x**power, POSITIVE, power, slack=2) for power in (0, 1, 2, 3, 0.5, -1, -0.5, 2.5)),
    Op(ops.pow, lambda x: 2.0**x, 2.0, X),
    binary(ops.maximum, np.maximum),
    binary(ops.minimum, np.minimum),
    binary(ops.equal, np.equal, kinds=EVERY),
    binary(ops.not_equal, np.not_equal, kinds=EVERY),
    binary(ops.less, np.less),
    binary(ops.less_equal, np.less_equal),
    binary(ops.greater, np.greater),
    binary(ops.greater_equal, np.greater_equal),
    binary(ops.logical_and, np.logical_and, kinds="bif"),
    binary(ops.logical_or, np.logical_or, kinds="bif"),
    binary(ops.logical_xor, np.logical_xor, kinds="bif"),
    binary(ops.bitwise_and, np.bitwise_and, kinds="biu", edges=False),
    binary(ops.bitwise_or, np.bitwise_or, kinds="biu", edges=False),
    binary(ops.bitwise_xor, np.bitwise_xor, kinds="biu", edges=False),
    Op(ops.add, np.add, real(N, 1, 5), real(4, 1)),
    Op(ops.mul, np.multiply, real(), real()),
    Op(ops.sub, lambda x: 3 - x, 3, X, kinds="ifc"),
    Op(ops.addn, lambda x, y, z: x + y + z, [X, X, X], kinds="ifc"),
    Op(ops.lerp, lambda x, y, w: x + w * (y - x), X, Y, real(), slack=2),
    Op(ops.where, np.where, flags(N, 1), X, Y, kinds=EVERY),
    Op(ops.masked_fill, lambda x, mask: np.where(mask, 1, x), X, flags(7), 1, kinds="iufc"),
    Op(ops.clamp, lambda x: np.clip(x, 0, 1), X, 0, 1, kinds="if", edges=True),
    Op(ops.clip_by_value, lambda x, y, low: (np.maximum(x, low), np.maximum(y, low)), [X, Y], real()),
    Op(ops.assign, lambda x, y: y, X, X, writes=1, kinds=EVERY),
    Op(ops.assign_add, np.add, X, X, writes=1, kinds="iufc"),
    Op(ops.assign_sub, np.subtract, X, X, writes=1, kinds="iufc"),
]

MORE_ARITHMETIC = [
    unary(ops.positive, np.positive, kinds="ifc"),
    unary(ops.inv, lambda x: (1 / x).astype(x.dtype), POSITIVE, "ifc"),
    unary(ops.frac, lambda x: x - np.trunc(x).astype(x.dtype)),
    unary(ops.nan_to_num, lambda x: np.nan_to_num(x, posinf=2, neginf=-3), kinds="ifc", posinf=2, neginf=-3),
    unary(ops.NanToNum(1, 2, 3), lambda x: np.nan_to_num(x, nan=1, posinf=2, neginf=3)),
    Op(ops.Round(), lambda x: np.round(x, 1), real(3, 7), 1),
    binary(ops.subtract, lambda x, y: x - 3 * y, kinds="ifc", edges=False, alpha=3),
    binary(ops.true_divide, np.divide, DIVISOR, "ifc"),
    binary(ops.truncate_div, truncated_quotient, DIVISOR, edges=False),
    binary(ops.truncate_mod, np.fmod, DIVISOR, edges=False),
    binary(ops.fmod, np.fmod, DIVISOR),
    binary(ops.copysign, lambda x, y: np.copysign(x, np.where(np.isnan(y), 1, y)), kinds="if"),
    binary(ops.fmax, np.fmax),
    binary(ops.fmin, np.fmin),
    binary(ops.heaviside, lambda x, y: np.heaviside(x, y).astype(x.dtype)),
    binary(ops.xdivy, lambda x, y: np.where(x == 0, 0, x / y), DIVISOR, "ifc"),
    binary(ops.DivNoNan(), lambda x, y: np.where(y == 0, 0, x / y), DIVISOR, "ifc"),
    binary(ops.MulNoNan(), lambda x, y: np.where(y == 0, 0, x * y), kinds="ifc"),
    binary(ops.SquaredDifference(), lambda x, y: (x - y) ** 2, kinds="ifc"),
    Op(ops.float_power, lambda x, y: np.float_power(x, y), real(N, 7, low=1), Y, kinds="ic"),
    Op(ops.addcmul, lambda x, y, z: x + 2 * y * z, X, Y, X, 2, kinds="ifc", slack=2),
    Op(ops.addcdiv, lambda x, y, z, v: x + v * y / z, X, Y, POSITIVE, real(1), slack=2),
    Op(ops.lerp, lambda x, y: x + 0.75 * (y - x), X, Y, 0.75, slack=2),
    Op(ops.clamp, lambda x, low, high: np.minimum(np.maximum(x, low), high), X, Y, real(N, 1), kinds="iuf", edges=True),
    Op(ops.clamp, np.minimum, X, None, Y, kinds="iuf"),
    Op(ops.clamp_, lambda x: np.maximum(x, 1), X, 1, kinds="if", writes=1),
]

TESTS = [
    unary(ops.isposinf, np.isposinf, kinds="bif"),
    unary(ops.isneginf, np.isneginf, kinds="bif"),
    unary(ops.signbit, lambda x: x < 0, kinds="biuf"),
    binary(ops.isclose, lambda x, y: np.isclose(x, y, 0.25, 0.5), kinds="iufc", rtol=0.25, atol=0.5),
    binary(ops.IsClose(equal_nan=True), lambda x, y: np.isclose(x, y, equal_nan=True)),
    Op(ops.approximate_equal, lambda x, y: abs(x - y) < 1, X, X, 1.0),
    Op(ops.ApproximateEqual(0.5), lambda x, y: abs(x - y) < 0.5, X, X),
]

MINT = [
    binary(mint.add, lambda x, y: x + 2 * y, kinds="ifc", edges=False, alpha=2),
    binary(mint.sub, lambda x, y: x - 0.5 * y, kinds="f", edges=False, alpha=0.5),
    Op(mint.addcmul, lambda x, y, z: x - y * z, X, Y, X, value=-1, kinds="i"),
    Op(mint.addcdiv, lambda x, y, z: x + 3 * y / z, X, Y, POSITIVE, value=3, slack=2),
    Op(mint.pow, lambda x: x**3, X, 3, kinds="ifc", slack=2),
    Op(mint.clamp, lambda x: np.clip(x, -0.5, 1), X, -0.5, 1, kinds="if"),
    Op(mint.where, np.where, flags(N, 7), X, Y, kinds="if"),
    unary(mint.sqrt, np.sqrt, POSITIVE),
    unary(mint.frac, lambda x: x - np.trunc(x), kinds="f"),
    unary(mint.isnan, np.isnan),
    unary(mint.special.round, np.round),
]
# fmt: on
