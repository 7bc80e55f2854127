"""The short-time Fourier transform, the ways back from it, and what stretches it."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascus import _audio, _data
from ascus.dataset.audio._base import NOT_NEGATIVE, POSITIVE, AudioTransform
from ascus.dataset.audio._choices import BorderType, WindowType

#: More than any array that the engine would hold has along one axis.
_MOST_FREQUENCIES = 2**24


class Framed(AudioTransform):
    """A transform that cuts a waveform into frames of `n_fft` samples, `hop_length` apart."""

    #: The default hop is this many times shorter than the window.
    _overlap = 2

    def __init__(
        self,
        n_fft: int,
        win_length: int | None,
        hop_length: int | None,
        window: WindowType,
        pad: int = 0,
        normalized: bool = False,
        center: bool = True,
        pad_mode: BorderType = BorderType.REFLECT,
        onesided: bool = True,
    ) -> None:
        self.n_fft = self._whole("n_fft", n_fft, 1)
        self.win_length = (
            self.n_fft if win_length is None else self._whole("win_length", win_length, 1, n_fft)
        )
        default_hop = max(self.win_length // self._overlap, 1)
        self.hop_length = default_hop if hop_length is None else self._whole("hop_length", hop_length, 1)
        self.window = self._a("window", window, WindowType)
        self.pad = self._whole("pad", pad, 0)
        self.normalized = self._flag("normalized", normalized)
        self.center = self._flag("center", center)
        self.pad_mode = self._a("pad_mode", pad_mode, BorderType)
        self.onesided = self._flag("onesided", onesided)

    def _framing(self) -> _audio.Framing:
        return _audio.Framing(
            self.n_fft,
            self.win_length,
            self.hop_length,
            _audio.Window[self.window.name],
            self.pad,
            self.normalized,
            self.center,
            _data.Border[self.pad_mode.name],
            self.onesided,
        )

    def _magnitudes(self, power: float) -> list[_audio.Stage]:
        return [_audio.stft(self._framing()), _audio.magnitude(power)]


class Spectrogram(Framed):
    """From `(..., time)` to `(..., freq, frames)`: the magnitudes of each frame's spectrum, to the `power`.

    `pad` adds zeros at both ends. `center` then adds half a frame by `pad_mode`. `normalized` divides by the
    window's norm. A `power` of 0 keeps the complex values, along a last axis of size 2.
    """

    _takes_lists = True

    def __init__(
        self,
        n_fft: int = 400,
        win_length: int | None = None,
        hop_length: int | None = None,
        pad: int = 0,
        window: WindowType = WindowType.HANN,
        power: float = 2.0,
        normalized: bool = False,
        center: bool = True,
        pad_mode: BorderType = BorderType.REFLECT,
        onesided: bool = True,
    ) -> None:
        super().__init__(n_fft, win_length, hop_length, window, pad, normalized, center, pad_mode, onesided)
        self.power = self._real("power", power, NOT_NEGATIVE)

    def _stages(self) -> list[_audio.Stage]:
        return self._magnitudes(self.power) if self.power else [_audio.stft(self._framing())]


class InverseSpectrogram(Framed):
    """The waveform of a complex spectrogram `(..., freq, frames, 2)` that was made with these arguments."""

    _layout = _audio.Layout.FREQUENCY_TIME_PAIRS

    def __init__(
        self,
        length: int | None = None,
        n_fft: int = 400,
        win_length: int | None = None,
        hop_length: int | None = None,
        pad: int = 0,
        window: WindowType = WindowType.HANN,
        normalized: bool = False,
        center: bool = True,
        pad_mode: BorderType = BorderType.REFLECT,
        onesided: bool = True,
    ) -> None:
        super().__init__(n_fft, win_length, hop_length, window, pad, normalized, center, pad_mode, onesided)
        self.length = 0 if length is None else self._whole("length", length, 0)

    def _stages(self) -> list[_audio.Stage]:
        return [_audio.inverse_stft(self._framing(), self.length or None)]


class GriffinLim(Framed):
    """A waveform for a `Spectrogram` of this `power`, whose lost phases it estimates in `n_iter` rounds."""

    _layout = _audio.Layout.FREQUENCY_TIME

    def __init__(
        self,
        n_fft: int = 400,
        n_iter: int = 32,
        win_length: int | None = None,
        hop_length: int | None = None,
        window_type: WindowType = WindowType.HANN,
        power: float = 2.0,
        momentum: float = 0.99,
        length: int | None = None,
        rand_init: bool = True,
    ) -> None:
        self.window_type = self._a("window_type", window_type, WindowType)
        win_length, hop_length = self._given("win_length", win_length), self._given("hop_length", hop_length)
        super().__init__(n_fft, win_length, hop_length, window_type)
        self.n_iter = self._whole("n_iter", n_iter, 1)
        self.power = self._real("power", power, POSITIVE)
        self.momentum = self._real("momentum", momentum, NOT_NEGATIVE)
        self.length = self._given("length", length)
        self.rand_init = self._flag("rand_init", rand_init)

    def _given(self, name: str, size: int | None) -> int | None:
        """None for 0 too, which here asks for the default."""
        return None if size is None else self._whole(name, size, 0) or None

    def _stages(self) -> list[_audio.Stage]:
        return [
            _audio.griffin_lim(
                self._framing(), self.length, self.power, self.n_iter, self.momentum, self.rand_init
            )
        ]


class SpectralCentroid(Framed):
    """The mean frequency of each frame, in Hz and weighted by magnitude, as `(..., 1, frames)`."""

    _takes_lists = True

    def __init__(
        self,
        sample_rate: int,
        n_fft: int = 400,
        win_length: int | None = None,
        hop_length: int | None = None,
        pad: int = 0,
        window: WindowType = WindowType.HANN,
    ) -> None:
        super().__init__(n_fft, win_length, hop_length, window, pad)
        self.sample_rate = self._whole("sample_rate", sample_rate, 0)

    def _stages(self) -> list[_audio.Stage]:
        return [*self._magnitudes(1), _audio.centroid(self.sample_rate // 2)]


class PitchShift(Framed):
    """Raises the pitch by `n_steps`, of which `bins_per_octave` make an octave, and keeps the length."""

    _overlap = 4

    def __init__(
        self,
        sample_rate: int,
        n_steps: int,
        bins_per_octave: int = 12,
        n_fft: int = 512,
        win_length: int | None = None,
        hop_length: int | None = None,
        window: WindowType = WindowType.HANN,
    ) -> None:
        super().__init__(n_fft, win_length, hop_length, window)
        self.sample_rate = self._whole("sample_rate", sample_rate, 0)
        self.n_steps = self._whole("n_steps", n_steps)
        self.bins_per_octave = self._not_zero("bins_per_octave", bins_per_octave)

    def _stages(self) -> list[_audio.Stage]:
        octaves = self.n_steps / self.bins_per_octave
        return [
            _audio.pitch_shift(self._framing(), 2**octaves if octaves < 1000 else math.inf, self.sample_rate)
        ]


class PhaseVocoder(AudioTransform):
    """Plays a complex spectrogram `(..., freq, frames, 2)` at `rate` times the speed, and the same pitch.

    `phase_advance`, of shape `(freq, 1)`, is the phase that each frequency gains from frame to frame.
    """

    _layout = _audio.Layout.FREQUENCY_TIME_PAIRS

    def __init__(self, rate: float, phase_advance: NDArray[Any]) -> None:
        self.rate = self._real("rate", rate, POSITIVE)
        self.phase_advance = self._a("phase_advance", phase_advance, np.ndarray).copy()

    def _stages(self) -> list[_audio.Stage]:
        advance = self.phase_advance
        if advance.shape[1:] != (1,) or advance.dtype.kind not in "iuf":
            raise RuntimeError(
                f"{self._name}: phase_advance must be numbers of shape (freq, 1), "
                f"but is {advance.dtype} of shape {advance.shape}"
            )
        return [_audio.phase_vocoder(self.rate, advance.ravel().tolist())]


class TimeStretch(AudioTransform):
    """`PhaseVocoder` at `fixed_rate`, for `n_freq` frequencies that were made with this `hop_length`."""

    _layout = _audio.Layout.FREQUENCY_TIME_PAIRS

    def __init__(
        self, hop_length: int | None = None, n_freq: int = 201, fixed_rate: float | None = None
    ) -> None:
        self.n_freq = self._whole("n_freq", n_freq, 1)
        self.hop_length = self.n_freq - 1 if hop_length is None else self._whole("hop_length", hop_length, 1)
        self.fixed_rate = 1.0 if fixed_rate is None else self._real("fixed_rate", fixed_rate, POSITIVE)

    def _stages(self) -> list[_audio.Stage]:
        if self.n_freq > _MOST_FREQUENCIES:
            raise RuntimeError(f"{self._name}: n_freq cannot be above {_MOST_FREQUENCIES}")
        step = math.pi * self.hop_length / max(self.n_freq - 1, 1)
        return [_audio.phase_vocoder(self.fixed_rate, [k * step for k in range(self.n_freq)])]
