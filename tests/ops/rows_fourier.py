"""Rows for Fourier and cosine transforms."""

from functools import partial

import numpy as np

from ascus import ops, scipy
from ascus.numpy import fft
from tests.ops.matrices import in_parts
from tests.ops.row import N, Op, real

X, CUBE = real(N, 7), real(N, 4, 5)


def hermitian(x, s, axes, inverse=False):
    """`hfftn` or `ihfftn`, which NumPy lacks."""
    if inverse:
        return np.fft.rfftn(x, s, axes, "forward").conj()
    return np.fft.irfftn(x.conj(), s, axes, "forward")


def cosines(x, axes, inverse=False):
    for axis in axes:
        n = x.shape[axis]
        matrix = np.cos(np.outer(np.arange(n), np.arange(n) + 0.5) * np.pi / n)
        matrix /= np.linalg.norm(matrix, axis=1, keepdims=True)
        x = np.moveaxis(np.tensordot(matrix.T if inverse else matrix, x, (1, axis)), 0, axis)
    return x


def short_time(x, window, n, hop, center=True):
    x = np.pad(x, [(0, 0), (n // 2, n // 2)], "reflect") if center else x
    frames = np.lib.stride_tricks.sliding_window_view(x, n, -1)[:, ::hop]
    return np.fft.fft(frames * np.pad(window, (n - len(window)) // 2)).swapaxes(1, 2)


def row(op, reference, x, *arguments, kinds="fc"):
    """Through `in_parts`, as the laws differentiate only real results."""
    return Op(in_parts(op), in_parts(lambda a: reference(a, *arguments)), x, *arguments, kinds=kinds, slack=2)


# fmt: off
TRANSFORMS = [
    row(fft.fft, np.fft.fft, X),
    row(fft.fft, np.fft.fft, CUBE, 6, 1, "ortho"),
    row(fft.ifft, np.fft.ifft, X, 11),
    row(fft.fft2, np.fft.fft2, CUBE, (3, 8)),
    row(fft.ifft2, np.fft.ifft2, real(3, 4), None, (1, 0), "forward"),
    row(fft.fftn, np.fft.fftn, real(2, 3, 4)),
    row(fft.ifftn, np.fft.ifftn, real(2, 3, 4), (4, 1), (0, 2)),
    row(fft.rfft, np.fft.rfft, X, kinds="f"),
    row(fft.rfft, np.fft.rfft, CUBE, 6, 1, kinds="f"),
    row(fft.rfft2, np.fft.rfft2, real(3, 4), kinds="f"),
    row(fft.rfftn, np.fft.rfftn, CUBE, (6, 3), (2, 1), "ortho", kinds="f"),
    row(fft.irfft, np.fft.irfft, X),
    row(fft.irfft2, np.fft.irfft2, CUBE, (3, 7)),
    row(fft.irfftn, np.fft.irfftn, real(2, 3, 4), (3, 9), (2, 0)),
    row(fft.hfft, np.fft.hfft, X, 9, 1, "ortho"),
    row(fft.hfft2, hermitian, real(3, 4), (3, 6), (0, 1)),
    row(fft.hfftn, hermitian, real(3, 4), (5,), (0,)),
    row(fft.ihfft, np.fft.ihfft, X, kinds="f"),
    row(fft.ihfft2, partial(hermitian, inverse=True), real(3, 4), (3, 4), (0, 1), kinds="f"),
    row(fft.ihfftn, partial(hermitian, inverse=True), real(3, 4), (5,), (0,), kinds="f"),
    Op(fft.fftshift, np.fft.fftshift, X, kinds="ifc"),
    Op(fft.ifftshift, partial(np.fft.ifftshift, axes=2), CUBE, 2),
    Op(fft.fftfreq, lambda: np.fft.fftfreq(6, 0.5), 6, 0.5),
    Op(fft.rfftfreq, lambda: np.fft.rfftfreq(7), 7),
    row(ops.FFTWithSize(2, False, True), np.fft.rfft2, CUBE, kinds="f"),
    Op(ops.FFTWithSize(1, False, True, "ortho", False), partial(np.fft.fft, norm="ortho"), X, kinds="i"),
    row(scipy.fft.dct, partial(cosines, axes=[1]), X),
    row(scipy.fft.idct, partial(cosines, axes=[2], inverse=True), CUBE),
    row(scipy.fft.dctn, partial(cosines, axes=[0, 1]), real(3, 4)),
    row(scipy.fft.idctn, partial(cosines, axes=[0, 1], inverse=True), real(3, 4)),
    Op(in_parts(ops.stft), in_parts(lambda x, w: short_time(x, w, 6, 2)[:, :4]), real(N, 11), 6, 2, 4, real(4), return_complex=True),
    Op(in_parts(ops.STFT(4, 3, 4, True, False, True)), in_parts(lambda x, w: short_time(x, w, 4, 3, False) / 2), real(2, 11), real(4), kinds="fc"),
]
# fmt: on

# The rows reach them through `in_parts`, and through `ascus.numpy.fft`, which only renames the arguments.
TESTED_ELSEWHERE = [getattr(module, name) for module in (ops, fft) for name in dir(fft) if "fft" in name]
TESTED_ELSEWHERE += [ops.STFT, ops.stft]
