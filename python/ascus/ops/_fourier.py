"""Discrete Fourier transforms. Float64 and Complex128 keep their precision; all else is worked in single.

A length, `n` or `s`, cuts the signal or pads it with zeros. `norm` says which direction divides by the
length: "backward" (the default), "forward", or "ortho" for both by its root.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import Axes, as_axes, as_ints, checked_tensor, positive_axis
from ascus.ops._assembly import roll
from ascus.ops._primitive import Primitive

__all__ = [
    "FFTWithSize", "fft", "fft2", "fftfreq", "fftn", "fftshift", "hfft", "hfft2", "hfftn", "ifft", "ifft2",
    "ifftn", "ifftshift", "ihfft", "ihfft2", "ihfftn", "irfft", "irfft2", "irfftn", "rfft", "rfft2",
    "rfftfreq", "rfftn",
]  # fmt: skip

Several: TypeAlias = Sequence[int] | None

# For each norm, the power of the length that divides the forward transform.
_FORWARD_POWERS = {"backward": 0.0, "ortho": 0.5, "forward": 1.0}


def axes_and_lengths(op: str, x: Tensor, s: Several, dim: Several, halved: bool = False) -> dict[int, int]:
    """The length of the signal along each axis to transform. With `halved`, `x` has half of the last."""
    rank = checked_tensor(op, x).ndim
    lengths = None if s is None else as_ints(s)
    listed = range(-(rank if lengths is None else len(lengths)), 0) if dim is None else as_ints(dim)
    axes = [positive_axis(op, x, axis) for axis in listed]
    if not axes or len(set(axes)) != len(axes):
        raise ValueError(f"{op}: expected one or more different axes of shape {x.shape}, but got {axes}")
    if lengths is None:
        *others, last = (x.shape[axis] for axis in axes)
        lengths = (*others, 2 * (last - 1) if halved else last)
    if len(lengths) != len(axes) or min(lengths) < 1:
        raise ValueError(f"{op}: expected a positive length for each of the axes {axes}, but got {lengths}")
    return dict(zip(axes, lengths, strict=True))


def one_axis(op: str, n: int | None, dim: int) -> tuple[Several, Several]:
    """`s` and `dim` for a transform along one axis."""
    return None if n is None else [_arguments.integer(op, "n", n)], [_arguments.integer(op, "the axis", dim)]


def fitted(x: Tensor, axis: int, length: int) -> Tensor:
    """`x` cut, or padded with zeros, to `length` along `axis`."""
    if length <= x.shape[axis]:
        return x if length == x.shape[axis] else _core.narrow(x, axis, 0, length)
    return _core.pad(x, [0] * x.ndim, [length - x.shape[axis] if i == axis else 0 for i in range(x.ndim)])


def along(values: Tensor, axis: int, x: Tensor) -> Tensor:
    """A vector shaped to broadcast along an axis of `x`."""
    return _core.reshape(values, [values.shape[0] if i == axis else 1 for i in range(x.ndim)])


def _power(op: str, norm: str | None, inverse: bool) -> float:
    name = "backward" if norm is None else _arguments.of_type(op, "norm", norm, str).lower()
    power = _FORWARD_POWERS[_arguments.one_of(op, "norm", name, *_FORWARD_POWERS)]
    return 1 - power if inverse else power


def _along_axis(x: Tensor, axis: int, length: int, inverse: bool, power: float) -> Tensor:
    return _core.fourier(fitted(x, axis, length), axis, inverse, float(length) ** -power)


def _complex(op: str, x: Tensor, s: Several, dim: Several, *, norm: str | None, inverse: bool) -> Tensor:
    for axis, length in axes_and_lengths(op, x, s, dim).items():
        x = _along_axis(x, axis, length, inverse, _power(op, norm, inverse))
    return x


def _from_real(op: str, x: Tensor, s: Several, dim: Several, *, norm: str | None, inverse: bool) -> Tensor:
    """The first half, along the last axis, of a transform whose other half mirrors it."""
    *others, (last, length) = axes_and_lengths(op, x, s, dim).items()
    if x.is_complex():
        raise TypeError(f"{op}: expected real numbers, but got {x.dtype}")
    power = _power(op, norm, inverse)
    x = _core.fourier_from_real(fitted(x, last, length), last, False, float(length) ** -power)
    for axis, size in others:
        x = _along_axis(x, axis, size, False, power)
    # For a real signal, the two directions give conjugates.
    return _core.conj(x) if inverse else x


def _to_real(op: str, x: Tensor, s: Several, dim: Several, *, norm: str | None, inverse: bool) -> Tensor:
    """The transform of the signal whose first half, along the last axis, is `x`."""
    *others, (last, length) = axes_and_lengths(op, x, s, dim, halved=True).items()
    power = _power(op, norm, inverse)
    x = fitted(x if x.dtype is dtypes.float64 or x.is_complex() else x.float(), last, length // 2 + 1)
    for axis, size in others:
        x = _along_axis(x, axis, size, inverse, power)
    # An element and its mirror image add up to twice the real part of either.
    has_image = _core.iota(length // 2 + 1) * 2 % length != 0
    doubled = _core.where(along(has_image, last, x), x + x, x)
    return _core.fourier_to_real(doubled, last, length, inverse, float(length) ** -power)


def fft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """The Fourier transform along one axis."""
    return _complex("fft", input, *one_axis("fft", n, dim), norm=norm, inverse=False)


def fft2(input: Tensor, s: Several = None, dim: Several = (-2, -1), norm: str | None = None) -> Tensor:
    """The Fourier transform along two axes."""
    return _complex("fft2", input, s, dim, norm=norm, inverse=False)


def fftn(input: Tensor, s: Several = None, dim: Several = None, norm: str | None = None) -> Tensor:
    """The Fourier transform along several axes, by default all."""
    return _complex("fftn", input, s, dim, norm=norm, inverse=False)


def ifft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """The inverse of `fft`."""
    return _complex("ifft", input, *one_axis("ifft", n, dim), norm=norm, inverse=True)


def ifft2(input: Tensor, s: Several = None, dim: Several = (-2, -1), norm: str | None = None) -> Tensor:
    """The inverse of `fft2`."""
    return _complex("ifft2", input, s, dim, norm=norm, inverse=True)


def ifftn(input: Tensor, s: Several = None, dim: Several = None, norm: str | None = None) -> Tensor:
    """The inverse of `fftn`."""
    return _complex("ifftn", input, s, dim, norm=norm, inverse=True)


def rfft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """The half of `fft` of a real signal that determines the rest."""
    return _from_real("rfft", input, *one_axis("rfft", n, dim), norm=norm, inverse=False)


def rfft2(input: Tensor, s: Several = None, dim: Several = (-2, -1), norm: str | None = None) -> Tensor:
    """The half of `fft2` of a real signal that determines the rest."""
    return _from_real("rfft2", input, s, dim, norm=norm, inverse=False)


def rfftn(input: Tensor, s: Several = None, dim: Several = None, norm: str | None = None) -> Tensor:
    """The half of `fftn` of a real signal that determines the rest."""
    return _from_real("rfftn", input, s, dim, norm=norm, inverse=False)


def irfft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """The inverse of `rfft`. By default the last length is even."""
    return _to_real("irfft", input, *one_axis("irfft", n, dim), norm=norm, inverse=True)


def irfft2(input: Tensor, s: Several = None, dim: Several = (-2, -1), norm: str | None = None) -> Tensor:
    """The inverse of `rfft2`. By default the last length is even."""
    return _to_real("irfft2", input, s, dim, norm=norm, inverse=True)


def irfftn(input: Tensor, s: Several = None, dim: Several = None, norm: str | None = None) -> Tensor:
    """The inverse of `rfftn`. By default the last length is even."""
    return _to_real("irfftn", input, s, dim, norm=norm, inverse=True)


def hfft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """The real `fft` of a Hermitian signal, from its first half."""
    return _to_real("hfft", input, *one_axis("hfft", n, dim), norm=norm, inverse=False)


def hfft2(input: Tensor, s: Several = None, dim: Several = (-2, -1), norm: str | None = None) -> Tensor:
    """The real `fft2` of a Hermitian signal, from its first half."""
    return _to_real("hfft2", input, s, dim, norm=norm, inverse=False)


def hfftn(input: Tensor, s: Several = None, dim: Several = None, norm: str | None = None) -> Tensor:
    """The real `fftn` of a Hermitian signal, from its first half."""
    return _to_real("hfftn", input, s, dim, norm=norm, inverse=False)


def ihfft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """The inverse of `hfft`."""
    return _from_real("ihfft", input, *one_axis("ihfft", n, dim), norm=norm, inverse=True)


def ihfft2(input: Tensor, s: Several = None, dim: Several = (-2, -1), norm: str | None = None) -> Tensor:
    """The inverse of `hfft2`."""
    return _from_real("ihfft2", input, s, dim, norm=norm, inverse=True)


def ihfftn(input: Tensor, s: Several = None, dim: Several = None, norm: str | None = None) -> Tensor:
    """The inverse of `hfftn`."""
    return _from_real("ihfftn", input, s, dim, norm=norm, inverse=True)


def _rolled_by_half(op: str, x: Tensor, dim: Axes, direction: int) -> Tensor:
    for axis in as_axes(op, x, dim):
        length = x.shape[positive_axis(op, x, axis)]
        x = roll(x, direction * (length // 2), axis)
    return x


def fftshift(input: Tensor, dim: Axes = None) -> Tensor:
    """Moves the frequency zero to the middle of some axes, by default all."""
    return _rolled_by_half("fftshift", input, dim, 1)


def ifftshift(input: Tensor, dim: Axes = None) -> Tensor:
    """The inverse of `fftshift`."""
    return _rolled_by_half("ifftshift", input, dim, -1)


def _frequencies(op: str, cycles: Tensor, n: int, d: float, dtype: dtypes.Type | None) -> Tensor:
    duration = n * _arguments.number(op, "d", d)
    return _core.cast(
        _core.cast(cycles, dtypes.float64) / duration, dtypes.float32 if dtype is None else dtype
    )


def fftfreq(n: int, d: float = 1.0, dtype: dtypes.Type | None = None) -> Tensor:
    """The frequency of each element of the `fft` of `n` samples that are `d` apart."""
    cycles = _core.iota(_arguments.integer("fftfreq", "n", n, at_least=1))
    return _frequencies("fftfreq", _core.where(cycles * 2 < n, cycles, cycles - n), n, d, dtype)


def rfftfreq(n: int, d: float = 1.0, dtype: dtypes.Type | None = None) -> Tensor:
    """The frequency of each element of the `rfft` of `n` samples that are `d` apart."""
    cycles = _core.iota(_arguments.integer("rfftfreq", "n", n, at_least=1) // 2 + 1)
    return _frequencies("rfftfreq", cycles, n, d, dtype)


class FFTWithSize(Primitive):
    """`fftn`, `ifftn`, `rfftn` or `irfftn` of the last `signal_ndim` axes; the last takes `signal_sizes`.

    Without `onesided`, the spectrum of a real signal has both its halves.
    """

    def __init__(
        self,
        signal_ndim: int,
        inverse: bool,
        real: bool,
        norm: str = "backward",
        onesided: bool = True,
        signal_sizes: Sequence[int] = (),
    ) -> None:
        name = "FFTWithSize"
        _arguments.integer(name, "signal_ndim", signal_ndim)
        super().__init__(
            name,
            signal_ndim=_arguments.one_of(name, "signal_ndim", signal_ndim, 1, 2, 3),
            inverse=_arguments.flag(name, "inverse", inverse),
            real=_arguments.flag(name, "real", real),
            norm=_arguments.one_of(name, "norm", norm, *_FORWARD_POWERS),
            onesided=_arguments.flag(name, "onesided", onesided),
            signal_sizes=_arguments.of_type(name, "signal_sizes", signal_sizes, tuple, list),
        )

    def __call__(self, x: Tensor) -> Tensor:
        takes_complex = self.inverse or not self.real
        if checked_tensor(self.name, x).is_complex() != takes_complex:
            wanted = "complex" if takes_complex else "real"
            raise TypeError(f"{self.name}: this transform takes {wanted} numbers, but got {x.dtype}")
        axes = range(-self.signal_ndim, 0)
        if not (self.real and self.onesided):
            result = _complex(self.name, x, None, axes, norm=self.norm, inverse=self.inverse)
            return _core.real(result) if self.real and self.inverse else result
        if not self.inverse:
            return _from_real(self.name, x, None, axes, norm=self.norm, inverse=False)
        sizes = self.signal_sizes or None
        if sizes and (*sizes[:-1], sizes[-1] // 2 + 1) != x.shape[-self.signal_ndim :]:
            raise ValueError(
                f"{self.name}: a signal of sizes {sizes} has no half spectrum of shape {x.shape}"
            )
        return _to_real(self.name, x, sizes, axes, norm=self.norm, inverse=True)
