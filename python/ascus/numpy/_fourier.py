"""Discrete Fourier transforms with NumPy's argument names. `ascus.ops.fft` and its kin do the work."""

from __future__ import annotations

from ascus import ops
from ascus._tensor import Tensor
from ascus.ops import fftfreq, rfftfreq
from ascus.ops._adapt import Axes
from ascus.ops._fourier import Several

__all__ = [
    "fft", "fft2", "fftfreq", "fftn", "fftshift", "hfft", "hfft2", "hfftn", "ifft", "ifft2", "ifftn",
    "ifftshift", "ihfft", "ihfft2", "ihfftn", "irfft", "irfft2", "irfftn", "rfft", "rfft2", "rfftfreq",
    "rfftn",
]  # fmt: skip


def fft(a: Tensor, n: int | None = None, axis: int = -1, norm: str | None = None) -> Tensor:
    """The Fourier transform along one axis."""
    return ops.fft(a, n, axis, norm)


def fft2(a: Tensor, s: Several = None, axes: Several = (-2, -1), norm: str | None = None) -> Tensor:
    """The Fourier transform along two axes."""
    return ops.fft2(a, s, axes, norm)


def fftn(a: Tensor, s: Several = None, axes: Several = None, norm: str | None = None) -> Tensor:
    """The Fourier transform along several axes, by default all."""
    return ops.fftn(a, s, axes, norm)


def ifft(a: Tensor, n: int | None = None, axis: int = -1, norm: str | None = None) -> Tensor:
    """The inverse of `fft`."""
    return ops.ifft(a, n, axis, norm)


def ifft2(a: Tensor, s: Several = None, axes: Several = (-2, -1), norm: str | None = None) -> Tensor:
    """The inverse of `fft2`."""
    return ops.ifft2(a, s, axes, norm)


def ifftn(a: Tensor, s: Several = None, axes: Several = None, norm: str | None = None) -> Tensor:
    """The inverse of `fftn`."""
    return ops.ifftn(a, s, axes, norm)


def rfft(a: Tensor, n: int | None = None, axis: int = -1, norm: str | None = None) -> Tensor:
    """The half of `fft` of a real signal that determines the rest."""
    return ops.rfft(a, n, axis, norm)


def rfft2(a: Tensor, s: Several = None, axes: Several = (-2, -1), norm: str | None = None) -> Tensor:
    """The half of `fft2` of a real signal that determines the rest."""
    return ops.rfft2(a, s, axes, norm)


def rfftn(a: Tensor, s: Several = None, axes: Several = None, norm: str | None = None) -> Tensor:
    """The half of `fftn` of a real signal that determines the rest."""
    return ops.rfftn(a, s, axes, norm)


def irfft(a: Tensor, n: int | None = None, axis: int = -1, norm: str | None = None) -> Tensor:
    """The inverse of `rfft`. By default the last length is even."""
    return ops.irfft(a, n, axis, norm)


def irfft2(a: Tensor, s: Several = None, axes: Several = (-2, -1), norm: str | None = None) -> Tensor:
    """The inverse of `rfft2`. By default the last length is even."""
    return ops.irfft2(a, s, axes, norm)


def irfftn(a: Tensor, s: Several = None, axes: Several = None, norm: str | None = None) -> Tensor:
    """The inverse of `rfftn`. By default the last length is even."""
    return ops.irfftn(a, s, axes, norm)


def hfft(a: Tensor, n: int | None = None, axis: int = -1, norm: str | None = None) -> Tensor:
    """The real `fft` of a Hermitian signal, from its first half."""
    return ops.hfft(a, n, axis, norm)


def hfft2(a: Tensor, s: Several = None, axes: Several = (-2, -1), norm: str | None = None) -> Tensor:
    """The real `fft2` of a Hermitian signal, from its first half."""
    return ops.hfft2(a, s, axes, norm)


def hfftn(a: Tensor, s: Several = None, axes: Several = None, norm: str | None = None) -> Tensor:
    """The real `fftn` of a Hermitian signal, from its first half."""
    return ops.hfftn(a, s, axes, norm)


def ihfft(a: Tensor, n: int | None = None, axis: int = -1, norm: str | None = None) -> Tensor:
    """The inverse of `hfft`."""
    return ops.ihfft(a, n, axis, norm)


def ihfft2(a: Tensor, s: Several = None, axes: Several = (-2, -1), norm: str | None = None) -> Tensor:
    """The inverse of `hfft2`."""
    return ops.ihfft2(a, s, axes, norm)


def ihfftn(a: Tensor, s: Several = None, axes: Several = None, norm: str | None = None) -> Tensor:
    """The inverse of `hfftn`."""
    return ops.ihfftn(a, s, axes, norm)


def fftshift(x: Tensor, axes: Axes = None) -> Tensor:
    """Moves the frequency zero to the middle of some axes, by default all."""
    return ops.fftshift(x, axes)


def ifftshift(x: Tensor, axes: Axes = None) -> Tensor:
    """The inverse of `fftshift`."""
    return ops.ifftshift(x, axes)
