"""Mel spectrograms, cepstral coefficients, and what is done to such features."""

from inspect import signature
from typing import Any

from ascus import _audio, _data
from ascus._arguments import one_of
from ascus.dataset.audio._banks import linear_bank, mel_bank
from ascus.dataset.audio._base import NOT_NEGATIVE, POSITIVE, AudioTransform
from ascus.dataset.audio._choices import BorderType, MelType, NormMode, NormType, WindowType
from ascus.dataset.audio._spectra import Framed, Spectrogram


class _Banded(AudioTransform):
    """A transform with filters from `f_min` to `f_max`, which is half the sample rate by default."""

    def _set_range(
        self, sample_rate: int, f_min: float, f_max: float | None, may_be_empty: bool = False
    ) -> None:
        self.sample_rate = self._whole("sample_rate", sample_rate, 1)
        self.f_min = self._real("f_min", f_min, NOT_NEGATIVE)
        self.f_max = sample_rate // 2 if f_max is None else self._real("f_max", f_max, NOT_NEGATIVE)
        if self.f_min > self.f_max or (self.f_min == self.f_max and not (may_be_empty and f_max is not None)):
            raise ValueError(f"{self._name}: f_min ({f_min}) must be less than f_max ({self.f_max})")


class MelScale(_Banded):
    """From a spectrogram `(..., n_stft, time)` to `(..., n_mels, time)`, by `melscale_fbanks`."""

    _layout = _audio.Layout.FREQUENCY_TIME

    def __init__(
        self,
        n_mels: int = 128,
        sample_rate: int = 16000,
        f_min: float = 0.0,
        f_max: float | None = None,
        n_stft: int = 201,
        norm: NormType = NormType.NONE,
        mel_type: MelType = MelType.HTK,
    ) -> None:
        self.n_mels = self._whole("n_mels", n_mels, 1)
        self._set_range(sample_rate, f_min, f_max)
        self.n_stft = self._whole("n_stft", n_stft, 1)
        self.norm = self._a("norm", norm, NormType)
        self.mel_type = self._a("mel_type", mel_type, MelType)

    def _bank(self) -> _audio.Signal:
        return mel_bank(
            self.n_stft, self.f_min, self.f_max, self.n_mels, self.sample_rate, self.norm, self.mel_type
        )

    def _stages(self) -> list[_audio.Stage]:
        return [_audio.project(self._bank())]


class InverseMelScale(MelScale):
    """Searches by gradient descent, from a random start, for a spectrogram that has this `MelScale`.

    It stops after `max_iter` steps, or when the loss or its change is below the tolerance. `sgdargs` may set
    "sgd_lr" (0.1) and "sgd_momentum" (0.9).
    """

    def __init__(
        self,
        n_stft: int,
        n_mels: int = 128,
        sample_rate: int = 16000,
        f_min: float = 0.0,
        f_max: float | None = None,
        max_iter: int = 100000,
        tolerance_loss: float = 1e-5,
        tolerance_change: float = 1e-8,
        sgdargs: dict[str, float] | None = None,
        norm: NormType = NormType.NONE,
        mel_type: MelType = MelType.HTK,
    ) -> None:
        super().__init__(n_mels, sample_rate, f_min, f_max, n_stft, norm, mel_type)
        self.max_iter = self._whole("max_iter", max_iter, 1)
        self.tolerance_loss = self._real("tolerance_loss", tolerance_loss, POSITIVE)
        self.tolerance_change = self._real("tolerance_change", tolerance_change, POSITIVE)
        defaults = {"sgd_lr": 0.1, "sgd_momentum": 0.9}
        given = defaults | self._options("sgdargs", sgdargs, set(defaults))
        self.sgdargs = {name: self._real(name, value, NOT_NEGATIVE) for name, value in given.items()}

    def _stages(self) -> list[_audio.Stage]:
        rate, momentum = self.sgdargs["sgd_lr"], self.sgdargs["sgd_momentum"]
        descent = _audio.Descent(self.max_iter, self.tolerance_loss, self.tolerance_change, rate, momentum)
        return [_audio.unproject(self._bank(), descent)]


class MelSpectrogram(Framed, _Banded):
    """`Spectrogram` and then `MelScale`: from `(..., time)` to `(..., n_mels, frames)`."""

    def __init__(
        self,
        sample_rate: int = 16000,
        n_fft: int = 400,
        win_length: int | None = None,
        hop_length: int | None = None,
        f_min: float = 0.0,
        f_max: float | None = None,
        pad: int = 0,
        n_mels: int = 128,
        window: WindowType = WindowType.HANN,
        power: float = 2.0,
        normalized: bool = False,
        center: bool = True,
        pad_mode: BorderType = BorderType.REFLECT,
        onesided: bool = True,
        norm: NormType = NormType.NONE,
        mel_scale: MelType = MelType.HTK,
    ) -> None:
        super().__init__(n_fft, win_length, hop_length, window, pad, normalized, center, pad_mode, onesided)
        self._set_range(sample_rate, f_min, f_max, may_be_empty=True)
        self.n_mels = self._whole("n_mels", n_mels, 0)
        self.power = self._real("power", power, POSITIVE)
        self.norm = self._a("norm", norm, NormType)
        self.mel_scale = self._a("mel_scale", mel_scale, MelType)

    def _stages(self) -> list[_audio.Stage]:
        bins = self.n_fft // 2 + 1
        bank = mel_bank(
            bins, self.f_min, self.f_max, self.n_mels, self.sample_rate, self.norm, self.mel_scale
        )
        return [*self._magnitudes(self.power), _audio.project(bank)]


class _Cepstral(AudioTransform):
    _yields = _audio.Yield.FLOAT32

    def __init__(self, dct_type: int, norm: NormMode) -> None:
        self.dct_type = one_of(self._name, "dct_type", dct_type, 2)
        self.norm = self._a("norm", norm, NormMode)

    def _cepstrum(self, bands: int, count: int, takes_logarithm: bool) -> list[_audio.Stage]:
        if count > bands:
            raise RuntimeError(f"{self._name}: {bands} filters cannot give {count} coefficients")
        scale = _audio.logarithm(1e-6) if takes_logarithm else _audio.to_decibels(10, 1e-10, 1, 80, 3)
        return [scale, _audio.project(_audio.cosine_basis(bands, count, self.norm is NormMode.ORTHO))]


class MFCC(_Cepstral):
    """Mel-frequency cepstral coefficients, `(..., n_mfcc, frames)`.

    They are the cosine transform of a `MelSpectrogram(sample_rate, **melkwargs)`, in decibels or, with
    `log_mels`, in natural logarithms.
    """

    def __init__(
        self,
        sample_rate: int = 16000,
        n_mfcc: int = 40,
        dct_type: int = 2,
        norm: NormMode = NormMode.ORTHO,
        log_mels: bool = False,
        melkwargs: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(dct_type, norm)
        self.sample_rate = self._whole("sample_rate", sample_rate, 0)
        self.n_mfcc = self._whole("n_mfcc", n_mfcc, 0)
        self.log_mels = self._flag("log_mels", log_mels)
        self.melkwargs = self._options(
            "melkwargs", melkwargs, set(signature(MelSpectrogram).parameters) - {"sample_rate"}
        )
        self._mels = MelSpectrogram(sample_rate, **self.melkwargs)

    def _stages(self) -> list[_audio.Stage]:
        return [*self._mels._stages(), *self._cepstrum(self._mels.n_mels, self.n_mfcc, self.log_mels)]


class LFCC(_Cepstral, _Banded):
    """As `MFCC`, from `n_filter` evenly spaced filters over a `Spectrogram(**speckwargs)`."""

    def __init__(
        self,
        sample_rate: int = 16000,
        n_filter: int = 128,
        n_lfcc: int = 40,
        f_min: float = 0.0,
        f_max: float | None = None,
        dct_type: int = 2,
        norm: NormMode = NormMode.ORTHO,
        log_lf: bool = False,
        speckwargs: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(dct_type, norm)
        self._set_range(sample_rate, f_min, f_max, may_be_empty=True)
        self.n_filter = self._whole("n_filter", n_filter, 1)
        self.n_lfcc = self._whole("n_lfcc", n_lfcc, 1)
        self.log_lf = self._flag("log_lf", log_lf)
        self.speckwargs = self._options("speckwargs", speckwargs, set(signature(Spectrogram).parameters))
        self._spectrogram = Spectrogram(**self.speckwargs)

    def _stages(self) -> list[_audio.Stage]:
        spectrogram = self._spectrogram
        bank = linear_bank(
            spectrogram.n_fft // 2 + 1, self.f_min, self.f_max, self.n_filter, self.sample_rate
        )
        bands = [*spectrogram._magnitudes(spectrogram.power), _audio.project(bank)]
        return [*bands, *self._cepstrum(self.n_filter, self.n_lfcc, self.log_lf)]


class ComputeDeltas(AudioTransform):
    """The slope in time of features `(..., freq, time)`, fitted over `win_length` frames."""

    _layout = _audio.Layout.FREQUENCY_TIME

    def __init__(self, win_length: int = 5, pad_mode: BorderType = BorderType.EDGE) -> None:
        self.win_length = self._whole("win_length", win_length, 3)
        self.pad_mode = self._a("pad_mode", pad_mode, BorderType)

    def _stages(self) -> list[_audio.Stage]:
        return [_audio.deltas((self.win_length - 1) // 2, _data.Border[self.pad_mode.name])]


class SlidingWindowCmn(AudioTransform):
    """Subtracts from features `(..., time, freq)` their mean over `cmn_window` frames.

    These are round each frame with `center`, and otherwise before it, though at least `min_cmn_window` at the
    start. `norm_vars` also divides by their standard deviation.
    """

    _layout = _audio.Layout.FREQUENCY_TIME

    def __init__(
        self, cmn_window: int = 600, min_cmn_window: int = 100, center: bool = False, norm_vars: bool = False
    ) -> None:
        self.cmn_window = self._whole("cmn_window", cmn_window, 0)
        self.min_cmn_window = self._whole("min_cmn_window", min_cmn_window, 0)
        self.center = self._flag("center", center)
        self.norm_vars = self._flag("norm_vars", norm_vars)

    def _stages(self) -> list[_audio.Stage]:
        return [_audio.sliding_normalize(self.cmn_window, self.min_cmn_window, self.center, self.norm_vars)]
