"""Rows for the elementary and special functions, and those of complex numbers and integers."""

import numpy as np

import ascus
from ascus import Tensor, mint, ops
from tests.ops import integrals
from tests.ops.row import Input, N, Op, chances, positive, real

X, Y, POSITIVE = real(N, 7), real(7), positive(N, 7)
UNIT, ABOVE_ONE = real(N, 7, low=-0.9, high=0.9), real(N, 7, low=1.2, high=4)
WHOLE = real(N, 7, low=-60, high=60)
# Their references are slow, so few of these rows have a size that grows.
FEW, FEW_POSITIVE, FEW_ABOVE_ONE = real(3, 7, low=-6, high=6), positive(3, 7), real(3, 7, low=1.5, high=4)


def edged(op, like, *arguments, **options):
    return Op(op, like, *arguments, edges=True, **options)


def sinc(x):
    """NumPy's multiplies by a rounded pi, and so misses the zeros."""
    return np.where((x == np.round(x.real)) & (x != 0), 0, np.sinc(x))


def xlogy(x, y):
    return np.where((x == 0) & ~np.isnan(y), 0, x * np.log(y))


def logit(x):
    return np.log(x) - np.log1p(-x)


# fmt: off
ELEMENTARY = [
    edged(ops.asin, np.arcsin, UNIT, kinds="fc"),
    Op(ops.arcsin, np.arcsin, real(N, 7, low=-1, high=1), kinds="i"),
    edged(ops.acos, np.arccos, UNIT, kinds="fc"),
    edged(ops.atan, np.arctan, X, kinds="ifc"),
    edged(ops.sinh, np.sinh, X, kinds="ifc"),
    edged(ops.cosh, np.cosh, X, kinds="ifc"),
    edged(ops.asinh, np.arcsinh, X, kinds="ifc"),
    edged(ops.acosh, np.arccosh, ABOVE_ONE, kinds="ifc"),
    edged(ops.atanh, np.arctanh, UNIT, kinds="fc"),
    edged(ops.sinc, sinc, X, kinds="ifc"),
    Op(ops.sinc, sinc, real(3, 7, low=-0.06, high=0.06)),
    edged(ops.exp2, np.exp2, X, kinds="ifc"),
    Op(ops.expm1, np.expm1, UNIT, kinds="c"),
    Op(ops.log1p, np.log1p, UNIT, kinds="c"),
    Op(ops.log2, np.log2, POSITIVE, kinds="c"),
    edged(ops.atan2, np.arctan2, X, Y, kinds="if"),
    edged(ops.hypot, np.hypot, X, Y, kinds="if"),
    edged(ops.logaddexp, np.logaddexp, X, Y, kinds="if"),
    edged(ops.logaddexp2, np.logaddexp2, X, Y, kinds="if"),
    edged(ops.xlogy, xlogy, X, positive(7), kinds="ifc"),
    Op(ops.ldexp, lambda x, y: x * 2.0**y, X, Y, kinds="if"),
    edged(ops.deg2rad, np.deg2rad, WHOLE, kinds="if"),
    edged(ops.rad2deg, np.rad2deg, X, kinds="if"),
    edged(ops.logit, logit, chances(N, 7)),
    Op(ops.Logit(0.25), lambda x: logit(np.clip(x, 0.25, 0.75)), chances(N, 7)),
    Op(ops.tanh_, np.tanh, X, writes=1),
]

SPECIAL = [
    edged(ops.erfc, integrals.erfc, X, kinds="if"),
    Op(ops.erfinv, integrals.erfinv, real(3, 7, low=-0.9, high=0.9)),
    Op(ops.erfinv_, integrals.erfinv, chances(3, 7), writes=1),
    Op(ops.lgamma, integrals.lgamma, POSITIVE),
    Op(ops.digamma, integrals.digamma, FEW_POSITIVE),
    Op(ops.polygamma, lambda x: integrals.polygamma(2, x), Tensor(2), FEW_POSITIVE),
    Op(ops.mvlgamma, lambda x: integrals.mvlgamma(x, 3), FEW_ABOVE_ONE, 3),
    Op(ops.Mvlgamma(1), integrals.lgamma, POSITIVE),
    Op(ops.zeta, integrals.zeta, FEW_ABOVE_ONE, positive(7), slack=2),
    Op(ops.Zeta(), integrals.zeta, FEW_ABOVE_ONE, FEW_POSITIVE, slack=2),
    Op(ops.igamma, integrals.igamma, FEW_POSITIVE, positive(7)),
    Op(ops.igammac, lambda a, x: 1 - integrals.igamma(a, x), FEW_POSITIVE, positive(7)),
    Op(ops.Betainc(), integrals.betainc, FEW_POSITIVE, FEW_POSITIVE, chances(3, 7)),
    Op(ops.i0, lambda x: integrals.bessel_i(0, x), FEW, kinds="if"),
    *(row for n in (0, 1) for row in [
        Op(getattr(ops, f"bessel_i{n}"), lambda x, n=n: integrals.bessel_i(n, x), FEW),
        Op(getattr(ops, f"bessel_i{n}e"), lambda x, n=n: integrals.bessel_i(n, x) * np.exp(-abs(x)), FEW),
        Op(getattr(ops, f"bessel_j{n}"), lambda x, n=n: integrals.bessel_j(n, x), FEW),
        Op(getattr(ops, f"bessel_k{n}"), lambda x, n=n: integrals.bessel_k(n, x), FEW_POSITIVE),
        Op(getattr(ops, f"bessel_k{n}e"), lambda x, n=n: integrals.bessel_k(n, x) * np.exp(x), FEW_POSITIVE),
        Op(getattr(ops, f"bessel_y{n}"), lambda x, n=n: integrals.bessel_y(n, x), FEW_POSITIVE),
    ]),
]

DOUBLES = Input((N, 7), -2, 2, ascus.float64), Input((7,), -2, 2, ascus.float64)
COMPLEX = [
    Op(ops.Complex(), lambda x, y: x + 1j * y, *DOUBLES),
    Op(ops.polar, lambda r, angle: r * np.exp(1j * angle), *DOUBLES),
    Op(ops.angle, np.angle, X, kinds="c"),
    Op(ops.ComplexAbs(), np.abs, X, kinds="c"),
    Op(ops.sgn, lambda z: z / abs(z), X, kinds="c"),
    Op(ops.isreal, np.isreal, X, kinds="bifc"),
    Op(ops.view_as_real, lambda z: np.stack([z.real, z.imag], -1), X, kinds="c"),
    Op(mint.imag, np.imag, X, kinds="c"),
]

COUNTS = real(7, low=0, high=6)
INTEGERS = [
    Op(ops.gcd, np.gcd, WHOLE, real(7, low=-12, high=12), kinds="iu"),
    Op(ops.lcm, np.lcm, WHOLE, real(7, low=-12, high=12), kinds="iu"),
    Op(ops.bitwise_left_shift, np.left_shift, WHOLE, COUNTS, kinds="iu"),
    Op(ops.bitwise_right_shift, np.right_shift, WHOLE, COUNTS, kinds="iu"),
    Op(ops.population_count, np.vectorize(int.bit_count, otypes=[int]), real(3, 7, low=0, high=127), kinds="iu"),
    Op(ops.CompareAndBitpack(), lambda x, bar: np.packbits(x > bar, -1), real(N, 16), real(), kinds="i"),
    Op(ops.CompareAndBitpack(), lambda x: np.packbits(x > 0.5, -1), Input((N, 8), 0, 1, ascus.float32), Tensor(0.5)),
    Op(mint.bitwise_not, np.invert, X, kinds="biu"),
]
# fmt: on

TESTED_ELSEWHERE = [ops.nextafter]
