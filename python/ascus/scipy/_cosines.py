"""The orthonormal discrete cosine transform of type 2, and its inverse."""

from __future__ import annotations

import math

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._fourier import Several, along, axes_and_lengths, fitted, one_axis

__all__ = ["dct", "dctn", "idct", "idctn"]


def _weights(length: int, dtype: dtypes.Type) -> Tensor:
    """For each frequency, a shift by half a sample, and half the factor that gives its cosine length one."""
    frequencies = _core.iota(length, dtypes.float64)
    sizes = _core.sqrt((_core.minimum(frequencies, 1) + 1) / (4 * length))
    angles = frequencies * (-math.pi / 2) / length
    return _core.cast(_core.make_complex(sizes * _core.cos(angles), sizes * _core.sin(angles)), dtype)


def _along_axis(x: Tensor, axis: int, length: int, inverse: bool) -> Tensor:
    """Cosines are what the Fourier transform finds in a signal that is followed by its mirror image."""
    is_double = x.dtype in (dtypes.float64, dtypes.complex128)
    weights = along(_weights(length, dtypes.complex128 if is_double else dtypes.complex64), axis, x)
    signal = fitted(_core.cast(x, weights.dtype), axis, length)
    if inverse:
        doubled = _core.fourier(fitted(signal * weights, axis, 2 * length), axis, False, 1)
        result = _core.narrow(doubled, axis, 0, length) + _core.narrow(
            _core.flip(doubled, [axis]), axis, 0, length
        )
    else:
        doubled = _core.fourier(_core.concatenate([signal, _core.flip(signal, [axis])], axis), axis, False, 1)
        result = _core.narrow(doubled, axis, 0, length) * weights
    return result if x.is_complex() else _core.real(result)


def _transform(op: str, x: Tensor, kind: int, s: Several, axes: Several, norm: str | None) -> Tensor:
    _arguments.one_of(op, "type", kind, 2)
    _arguments.one_of(op, "norm", norm, None, "ortho", "ORTHO")
    for axis, length in axes_and_lengths(op, x, s, axes).items():
        x = _along_axis(x, axis, length, op.startswith("idct"))
    return x


def dct(x: Tensor, type: int = 2, n: int | None = None, axis: int = -1, norm: str | None = None) -> Tensor:
    """The cosine transform along one axis, cut or padded to length `n`. A `norm` of None means "ortho"."""
    return _transform("dct", x, type, *one_axis("dct", n, axis), norm)


def idct(x: Tensor, type: int = 2, n: int | None = None, axis: int = -1, norm: str | None = None) -> Tensor:
    """The inverse of `dct`."""
    return _transform("idct", x, type, *one_axis("idct", n, axis), norm)


def dctn(
    x: Tensor, type: int = 2, s: Several = None, axes: Several = None, norm: str | None = None
) -> Tensor:
    """`dct` along several axes, by default all."""
    return _transform("dctn", x, type, s, axes, norm)


def idctn(
    x: Tensor, type: int = 2, s: Several = None, axes: Several = None, norm: str | None = None
) -> Tensor:
    """The inverse of `dctn`."""
    return _transform("idctn", x, type, s, axes, norm)
