"""Complex numbers, made from their parts and taken apart."""

from __future__ import annotations

from ascus import _core
from ascus._tensor import Tensor
from ascus.ops._adapt import Operand, checked_tensor
from ascus.ops._pointwise import require_same_dtype, unary
from ascus.ops._primitive import class_of

__all__ = [
    "Angle", "Complex", "ComplexAbs", "Conj", "Imag", "Polar", "Real", "angle", "conj", "imag", "isreal",
    "polar", "real", "view_as_real",
]  # fmt: skip

conj = unary("conj", _core.conj, "The complex conjugate of each element.")
real = unary("real", _core.real, "The real part of each element.")
imag = unary("imag", _core.imag, "The imaginary part of each element.")


def _checked_complex(op: str, x: Tensor) -> Tensor:
    if not checked_tensor(op, x).is_complex():
        raise TypeError(f"{op}: needs a complex tensor, but got {x.dtype}")
    return x


def angle(input: Tensor) -> Tensor:
    """The angle of each complex element, in [-pi, pi]."""
    return _core.atan2(_core.imag(_checked_complex("angle", input)), _core.real(input))


def isreal(input: Tensor) -> Tensor:
    """Whether each element has no imaginary part."""
    return _core.logical_not(_core.imag(input))


def polar(abs: Operand, angle: Operand) -> Tensor:
    """The complex numbers with these magnitudes and angles."""
    if isinstance(abs, Tensor) and isinstance(angle, Tensor):
        require_same_dtype("polar", abs, angle)
    abs, angle = _core.promoted(abs, angle, "polar")
    return _core.make_complex(abs * _core.cos(angle), abs * _core.sin(angle))


def view_as_real(input: Tensor) -> Tensor:
    """A copy of the real and imaginary parts, along a new last axis."""
    return _core.stack((_core.real(_checked_complex("view_as_real", input)), _core.imag(input)), input.ndim)


def _from_parts(real: Tensor, imag: Tensor) -> Tensor:
    """real + imag * 1j, from Float32 or Float64."""
    require_same_dtype("Complex", real, imag)
    return _core.make_complex(real, imag)


def _complex_abs(x: Tensor) -> Tensor:
    """The magnitude of each complex element."""
    return _core.abs(_checked_complex("ComplexAbs", x))


Angle = class_of("Angle", angle)
Complex = class_of("Complex", _from_parts)
ComplexAbs = class_of("ComplexAbs", _complex_abs)
Conj = class_of("Conj", conj)
Imag = class_of("Imag", imag)
Polar = class_of("Polar", polar)
Real = class_of("Real", real)
