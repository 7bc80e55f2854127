"""The special functions from their defining integrals, which shares nothing with how the engine gets them."""

import math

import numpy as np

erfc = np.vectorize(math.erfc, otypes=[float])
lgamma = np.vectorize(math.lgamma, otypes=[float])

# The double exponential rule of Takahasi and Mori, which is at ease with a singularity at either end.
STEP = 1 / 16
GRID = np.arange(-72, 73) * STEP
HALF_LINE = np.exp(np.pi / 2 * np.sinh(GRID))
HALF_LINE_WEIGHTS = STEP * np.pi / 2 * np.cosh(GRID) * HALF_LINE


def to_infinity(integrand):
    return sum(weight * integrand(t) for t, weight in zip(HALF_LINE, HALF_LINE_WEIGHTS, strict=True))


def to_one(integrand):
    return to_infinity(lambda t: integrand(t * t / (1 + t * t)) * 2 * t / (1 + t * t) ** 2)


def mean_over_half_turn(integrand):
    return sum(integrand(angle) for angle in (np.arange(32) + 0.5) * np.pi / 32) / 32


def erfinv(y):
    x = np.zeros_like(y)
    for _ in range(9):
        x = x - (1 - erfc(x) - y) * np.sqrt(np.pi) / 2 * np.exp(x * x)
    return x


def digamma(x):
    def integrand(t):
        # Written so that nothing cancels near zero, where 1 - exp(-t) is a factor of the numerator.
        return -np.expm1((1 - x) * t) * np.exp(-t) / -np.expm1(-t) if t < 200 else 0 * x

    return to_infinity(integrand) - np.euler_gamma


def zeta(s, q):
    return to_infinity(lambda t: np.exp((s - 1) * np.log(t) - q * t) / -np.expm1(-t)) / np.exp(lgamma(s))


def polygamma(n, x):
    return digamma(x) if n == 0 else (-1) ** (n + 1) * math.factorial(n) * zeta(n + 1, x)


def mvlgamma(x, p):
    return p * (p - 1) / 4 * np.log(np.pi) + sum(lgamma(x - i / 2) for i in range(p))


def igamma(a, x):
    return to_one(lambda u: u ** (a - 1) * np.exp(-x * u)) * np.exp(a * np.log(x) - lgamma(a))


def betainc(a, b, x):
    scale = np.exp(a * np.log(x) + lgamma(a + b) - lgamma(a) - lgamma(b))
    return to_one(lambda u: u ** (a - 1) * (1 - x * u) ** (b - 1)) * scale


def bessel_i(n, x):
    return mean_over_half_turn(lambda angle: np.exp(x * np.cos(angle)) * np.cos(n * angle))


def bessel_j(n, x):
    return mean_over_half_turn(lambda angle: np.cos(n * angle - x * np.sin(angle)))


def bessel_k(n, x):
    return sum(np.exp(-x * np.cosh(t)) * np.cosh(n * t) for t in (np.arange(40) + 0.5) / 6) / 6


def bessel_y(n, x):
    def tail(t):
        growth = t + np.hypot(t, 1)
        return (growth**n + (-growth) ** -n) * np.exp(-x * t) / np.hypot(t, 1)

    return to_one(lambda u: np.sin(x * np.sin(np.pi * u) - n * np.pi * u)) - to_infinity(tail) / np.pi
