"""The short-time Fourier transform."""

from __future__ import annotations

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._adapt import as_inexact, checked_tensor, widened
from ascus.ops._fourier import fft, rfft
from ascus.ops._padding import pad
from ascus.ops._primitive import Primitive

__all__ = ["STFT", "stft"]


def _frames(x: Tensor, length: int, hop: int) -> Tensor:
    """Stretches of the last axis, `hop` apart, as the rows of a matrix."""
    if not 0 < length <= x.shape[-1]:
        raise ValueError(f"stft: n_fft must be from 1 to the signal's length {x.shape[-1]}, but is {length}")
    starts = _core.iota((x.shape[-1] - length) // hop + 1) * hop
    return _core.gather(x, _core.expand_dims(starts, 1) + _core.iota(length), -1)


def _padded(x: Tensor, margin: int, mode: str) -> Tensor:
    rows = _core.reshape(x, (1, 1 if x.ndim == 1 else x.shape[0], x.shape[-1]))
    padded = pad(rows, (margin, margin), mode.lower())
    return _core.reshape(padded, (*x.shape[:-1], padded.shape[-1]))


def stft(
    x: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    pad_mode: str = "REFLECT",
    normalized: bool = False,
    onesided: bool | None = None,
    return_complex: bool | None = None,
) -> Tensor:
    """The spectra of frames of `n_fft` samples, `hop_length` apart, as [..., frequency, frame].

    Each frame is weighted by `window`, whose `win_length` elements lie in its middle, between zeros. With
    `center` the signal is first padded by half a frame. For real operands the default is half of each
    spectrum, with the real and imaginary parts along a further axis.
    """
    _arguments.integer("stft", "n_fft", n_fft, at_least=1)
    hop = _arguments.integer(
        "stft", "hop_length", n_fft // 4 if hop_length is None else hop_length, at_least=1
    )
    width = _arguments.integer("stft", "win_length", n_fft if win_length is None else win_length, at_least=1)
    for name, flag in {"onesided": onesided, "return_complex": return_complex}.items():
        _arguments.of_type("stft", name, flag, bool, type(None))
    _arguments.of_type("stft", "pad_mode", pad_mode, str)
    x = widened(as_inexact("stft", x))
    window = _core.constant((width,), x.dtype, 1) if window is None else checked_tensor("stft", window)
    if x.ndim not in (1, 2) or window.ndim != 1:
        raise TypeError(
            f"stft: expected one or two axes and a vector window, but got {x.shape}, {window.shape}"
        )
    if window.shape[0] != width or width > n_fft:
        raise ValueError(
            f"stft: a window of shape {window.shape} must have win_length {width} <= n_fft {n_fft}"
        )
    if _arguments.flag("stft", "center", center):
        x = _padded(x, n_fft // 2, pad_mode)
    before = (n_fft - width) // 2
    frames = _frames(x, n_fft, hop) * _core.pad(window, [before], [n_fft - width - before])
    if onesided and frames.is_complex():
        raise ValueError("stft: the spectrum of complex frames has no symmetry, so it cannot be onesided")
    transform = fft if onesided is False or frames.is_complex() else rfft
    norm = "ortho" if _arguments.flag("stft", "normalized", normalized) else None
    spectra = _core.swapaxes(transform(frames, norm=norm), -1, -2)
    if return_complex or (return_complex is None and frames.is_complex()):
        return spectra
    return _core.stack([_core.real(spectra), _core.imag(spectra)], -1)


class STFT(Primitive):
    """`stft` without padding."""

    def __init__(
        self,
        n_fft: int,
        hop_length: int,
        win_length: int,
        normalized: bool,
        onesided: bool,
        return_complex: bool,
    ) -> None:
        super().__init__(
            "STFT",
            n_fft=_arguments.integer("STFT", "n_fft", n_fft),
            hop_length=_arguments.integer("STFT", "hop_length", hop_length),
            win_length=_arguments.integer("STFT", "win_length", win_length),
            normalized=_arguments.flag("STFT", "normalized", normalized),
            onesided=_arguments.flag("STFT", "onesided", onesided),
            return_complex=_arguments.flag("STFT", "return_complex", return_complex),
        )

    def __call__(self, x: Tensor, window: Tensor) -> Tensor:
        sizes = self.n_fft, self.hop_length, self.win_length
        return stft(x, *sizes, window, False, "REFLECT", self.normalized, self.onesided, self.return_complex)
