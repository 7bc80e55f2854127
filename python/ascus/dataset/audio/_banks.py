"""The matrices that turn a spectrum into bands, and bands into cepstral coefficients."""

import math
from typing import cast

import numpy as np
from numpy.typing import NDArray

from ascus import _audio
from ascus._arguments import number, of_type
from ascus.dataset._checks import bounded
from ascus.dataset.audio._base import NOT_NEGATIVE, POSITIVE
from ascus.dataset.audio._choices import MelType, NormMode, NormType

_MOST_FILTERS = 2**20

# Slaney's scale has 15 equal steps up to 1 kHz, and then 27 steps to each factor of 6.4.
_KNEE_HZ = 1000
_KNEE_MELS = 15
_LOG_STEP = math.log(6.4) / 27


def _to_mels(hertz: float, scale: MelType) -> float:
    if scale is MelType.HTK:
        return 2595 * math.log10(1 + hertz / 700)
    return (
        hertz / _KNEE_HZ * _KNEE_MELS
        if hertz < _KNEE_HZ
        else _KNEE_MELS + math.log(hertz / _KNEE_HZ) / _LOG_STEP
    )


def _to_hertz(mels: float, scale: MelType) -> float:
    if scale is MelType.HTK:
        return 700 * (math.pow(10, mels / 2595) - 1)
    return (
        mels / _KNEE_MELS * _KNEE_HZ
        if mels < _KNEE_MELS
        else _KNEE_HZ * math.exp((mels - _KNEE_MELS) * _LOG_STEP)
    )


def _corners(low: float, high: float, filters: int) -> list[float]:
    if filters > _MOST_FILTERS:
        raise RuntimeError(f"a bank has at most {_MOST_FILTERS} filters, but {filters} were asked for")
    return [low + (high - low) * i / (filters + 1) for i in range(filters + 2)]


def linear_bank(n_freqs: int, f_min: float, f_max: float, filters: int, sample_rate: int) -> _audio.Signal:
    return _audio.triangular_bank(n_freqs, sample_rate / 2, _corners(f_min, f_max, filters), False)


def mel_bank(
    n_freqs: int, f_min: float, f_max: float, filters: int, sample_rate: int, norm: NormType, scale: MelType
) -> _audio.Signal:
    mels = _corners(_to_mels(f_min, scale), _to_mels(f_max, scale), filters)
    corners = [_to_hertz(mel, scale) for mel in mels]
    return _audio.triangular_bank(n_freqs, sample_rate / 2, corners, norm is NormType.SLANEY)


def _as_array(matrix: _audio.Signal) -> NDArray[np.float32]:
    return cast(NDArray[np.float32], matrix.as_float32())


def _check_range(owner: str, n_freqs: int, f_min: float, f_max: float, sample_rate: int) -> None:
    bounded(owner, "n_freqs", n_freqs, 0)
    bounded(owner, "sample_rate", sample_rate, 1)
    if number(owner, "f_min", f_min, NOT_NEGATIVE) >= number(owner, "f_max", f_max, POSITIVE):
        raise ValueError(f"{owner}: f_min ({f_min}) must be less than f_max ({f_max})")


def linear_fbanks(
    n_freqs: int, f_min: float, f_max: float, n_filter: int, sample_rate: int
) -> NDArray[np.float32]:
    """A `(n_freqs, n_filter)` matrix of triangular filters, evenly spaced from `f_min` to `f_max` Hz."""
    _check_range("linear_fbanks", n_freqs, f_min, f_max, sample_rate)
    bounded("linear_fbanks", "n_filter", n_filter, 1)
    return _as_array(linear_bank(n_freqs, f_min, f_max, n_filter, sample_rate))


def melscale_fbanks(
    n_freqs: int,
    f_min: float,
    f_max: float,
    n_mels: int,
    sample_rate: int,
    norm: NormType = NormType.NONE,
    mel_type: MelType = MelType.HTK,
) -> NDArray[np.float32]:
    """A `(n_freqs, n_mels)` matrix of triangular filters from `f_min` to `f_max` Hz, even in mels."""
    owner = "melscale_fbanks"
    _check_range(owner, n_freqs, f_min, f_max, sample_rate)
    bounded(owner, "n_mels", n_mels, 1)
    of_type(owner, "norm", norm, NormType)
    of_type(owner, "mel_type", mel_type, MelType)
    return _as_array(mel_bank(n_freqs, f_min, f_max, n_mels, sample_rate, norm, mel_type))


def create_dct(n_mfcc: int, n_mels: int, norm: NormMode = NormMode.NONE) -> NDArray[np.float32]:
    """The `(n_mels, n_mfcc)` matrix that takes a row to the first coefficients of its DCT-II."""
    owner = "create_dct"
    is_orthonormal = of_type(owner, "norm", norm, NormMode) is NormMode.ORTHO
    shape = bounded(owner, "n_mels", n_mels, 1), bounded(owner, "n_mfcc", n_mfcc, 1)
    return _as_array(_audio.cosine_basis(*shape, is_orthonormal))
