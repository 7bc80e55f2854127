"""The error, gamma, zeta and Bessel functions. Outside its domain, a function is NaN."""

from __future__ import annotations

import math

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._adapt import widened
from ascus.ops._guards import verified
from ascus.ops._pointwise import (
    OfX,
    binary,
    floating,
    is_inexact,
    require_same_dtype,
    same_shape,
    unary,
    unary_of_x,
    write_back,
)
from ascus.ops._primitive import Primitive, class_of

__all__ = [
    "BesselI0", "BesselI0e", "BesselI1", "BesselI1e", "BesselJ0", "BesselJ1", "BesselK0", "BesselK0e",
    "BesselK1", "BesselK1e", "BesselY0", "BesselY1", "Betainc", "Digamma", "Erf", "Erfc", "Erfinv", "Igamma",
    "Igammac", "Lgamma", "Mvlgamma", "Polygamma", "Zeta", "bessel_i0", "bessel_i0e", "bessel_i1",
    "bessel_i1e", "bessel_j0", "bessel_j1", "bessel_k0", "bessel_k0e", "bessel_k1", "bessel_k1e", "bessel_y0",
    "bessel_y1", "digamma", "erf", "erfc", "erfinv", "erfinv_", "i0", "igamma", "igammac", "lgamma",
    "mvlgamma", "polygamma", "zeta",
]  # fmt: skip

erf = unary("erf", _core.erf, "The error function of each element.")
erfc = unary("erfc", _core.erfc, "1 - erf(x), accurate where that is small.")
erfinv = unary("erfinv", _core.erfinv, "The inverse of `erf`.")

igamma = binary("igamma", _core.igamma, "The lower incomplete gamma function P(input, other), regularized.")
igammac = binary("igammac", _core.igammac, "1 - igamma(input, other), accurate where that is small.")
zeta = binary(
    "zeta", _core.zeta, "Hurwitz's zeta function: the sum of (other + k) ** -input over k = 0, 1, ..."
)


def _bessel(name: str, doc: str) -> OfX:
    function = getattr(_core, name)
    return unary_of_x(name, lambda x: function(floating(name, x)), doc)


bessel_j0 = _bessel("bessel_j0", "J0(x), a Bessel function of the first kind.")
bessel_j1 = _bessel("bessel_j1", "J1(x), a Bessel function of the first kind.")
bessel_y0 = _bessel("bessel_y0", "Y0(x), a Bessel function of the second kind.")
bessel_y1 = _bessel("bessel_y1", "Y1(x), a Bessel function of the second kind.")
bessel_i0 = _bessel("bessel_i0", "I0(x), a modified Bessel function of the first kind.")
bessel_i1 = _bessel("bessel_i1", "I1(x), a modified Bessel function of the first kind.")
bessel_k0 = _bessel("bessel_k0", "K0(x), a modified Bessel function of the second kind.")
bessel_k1 = _bessel("bessel_k1", "K1(x), a modified Bessel function of the second kind.")
bessel_i0e = _bessel("bessel_i0e", "I0(x) * exp(-|x|), without overflow.")
bessel_i1e = _bessel("bessel_i1e", "I1(x) * exp(-|x|), without overflow.")
bessel_k0e = _bessel("bessel_k0e", "K0(x) * exp(x), without overflow.")
bessel_k1e = _bessel("bessel_k1e", "K1(x) * exp(x), without overflow.")
i0 = unary("i0", _core.bessel_i0, "`bessel_i0`, which here takes integers too.")


def erfinv_(input: Tensor) -> Tensor:
    """`erfinv`, in place."""
    return write_back("erfinv_", input, _core.erfinv(input))


def lgamma(input: Tensor) -> Tensor:
    """The logarithm of the magnitude of the gamma function."""
    return _core.lgamma(floating("lgamma", input))


def digamma(input: Tensor) -> Tensor:
    """The derivative of `lgamma`."""
    return _core.polygamma(0, floating("digamma", input))


def polygamma(n: Tensor | int, input: Tensor) -> Tensor:
    """The derivative of `digamma` of order `n`, an integer or a scalar tensor of one."""
    if not isinstance(n, Tensor):
        _arguments.integer("polygamma", "n", n, at_least=0)
    elif is_inexact(n):
        raise TypeError(f"polygamma: n must be an integer, but got {n.dtype}")
    elif n.ndim != 0:
        raise ValueError(f"polygamma: n must be a scalar, but has shape {n.shape}")
    return _core.polygamma(n, floating("polygamma", input))


def mvlgamma(input: Tensor, p: int) -> Tensor:
    """The logarithm of the gamma function of `p` dimensions. Elements must be above (p - 1) / 2."""
    _arguments.integer("mvlgamma", "p", p, at_least=1)
    x = widened(floating("mvlgamma", input))
    x = verified(
        x,
        ~(x <= (p - 1) / 2),
        f"mvlgamma: with p={p}, every element must be above {(p - 1) / 2}",
    )
    halves = _core.iota(p, x.dtype) / 2
    total = _core.sum(_core.lgamma(_core.reshape(x, (*x.shape, 1)) - halves), (x.ndim,))
    return _core.cast(total + p * (p - 1) / 4 * math.log(math.pi), input.dtype)


def _zeta(x: Tensor, q: Tensor) -> Tensor:
    """`zeta` of two floating tensors of one shape and dtype."""
    require_same_dtype("Zeta", x, q)
    same_shape("Zeta", x, q)
    return _core.zeta(floating("Zeta", x), q)


def _betainc(a: Tensor, b: Tensor, x: Tensor) -> Tensor:
    """The incomplete beta function, regularized, of floating tensors of one shape and dtype."""
    require_same_dtype("Betainc", a, b, x)
    same_shape("Betainc", a, b, x)
    return _core.betainc(floating("Betainc", a), b, x)


class Mvlgamma(Primitive):
    """`mvlgamma` of a fixed number of dimensions."""

    def __init__(self, p: int) -> None:
        super().__init__("Mvlgamma", p=_arguments.integer("Mvlgamma", "p", p, at_least=1))

    def __call__(self, x: Tensor) -> Tensor:
        return mvlgamma(x, self.p)


BesselI0 = class_of("BesselI0", bessel_i0)
BesselI0e = class_of("BesselI0e", bessel_i0e)
BesselI1 = class_of("BesselI1", bessel_i1)
BesselI1e = class_of("BesselI1e", bessel_i1e)
BesselJ0 = class_of("BesselJ0", bessel_j0)
BesselJ1 = class_of("BesselJ1", bessel_j1)
BesselK0 = class_of("BesselK0", bessel_k0)
BesselK0e = class_of("BesselK0e", bessel_k0e)
BesselK1 = class_of("BesselK1", bessel_k1)
BesselK1e = class_of("BesselK1e", bessel_k1e)
BesselY0 = class_of("BesselY0", bessel_y0)
BesselY1 = class_of("BesselY1", bessel_y1)
Betainc = class_of("Betainc", _betainc)
Digamma = class_of("Digamma", digamma)
Erf = class_of("Erf", erf)
Erfc = class_of("Erfc", erfc)
Erfinv = class_of("Erfinv", erfinv)
Igamma = class_of("Igamma", igamma)
Igammac = class_of("Igammac", igammac)
Lgamma = class_of("Lgamma", lgamma)
Polygamma = class_of("Polygamma", polygamma)
Zeta = class_of("Zeta", _zeta)
