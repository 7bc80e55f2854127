"""Resampling, and the effects that take their controls from SoX's."""

import math

from ascus import _audio
from ascus.dataset.audio._base import POSITIVE, AudioTransform, amplitude_of
from ascus.dataset.audio._choices import Interpolation, Modulation, ResampleMethod

_KAISER_BETA = 14.769656459379492


class Resample(AudioTransform):
    """Changes the sample rate with a sinc of `lowpass_filter_width` zeros a side.

    It keeps frequencies up to `rolloff` times half the lower rate. `beta` shapes the Kaiser window.
    """

    def __init__(
        self,
        orig_freq: float = 16000,
        new_freq: float = 16000,
        resample_method: ResampleMethod = ResampleMethod.SINC_INTERPOLATION,
        lowpass_filter_width: int = 6,
        rolloff: float = 0.99,
        beta: float | None = None,
    ) -> None:
        self.orig_freq = self._real("orig_freq", orig_freq, POSITIVE)
        self.new_freq = self._real("new_freq", new_freq, POSITIVE)
        self.resample_method = self._a("resample_method", resample_method, ResampleMethod)
        self.lowpass_filter_width = self._whole("lowpass_filter_width", lowpass_filter_width, 1)
        self.rolloff = self._real("rolloff", rolloff, "(0, 1]")
        self.beta = _KAISER_BETA if beta is None else self._real("beta", beta)

    def _stages(self) -> list[_audio.Stage]:
        beta = self.beta if self.resample_method is ResampleMethod.KAISER_WINDOW else None
        return [_audio.resample(self.orig_freq, self.new_freq, self.lowpass_filter_width, self.rolloff, beta)]


class Overdrive(AudioTransform):
    """Distorts as an amplifier does when driven `gain` dB too hard. `color` adds even harmonics."""

    def __init__(self, gain: float = 20.0, color: float = 20.0) -> None:
        self.gain = self._real("gain", gain, "[0, 100]")
        self.color = self._real("color", color, "[0, 100]")

    def _stages(self) -> list[_audio.Stage]:
        return [_audio.overdrive(amplitude_of(self.gain), self.color / 200), _audio.clip()]


class Phaser(AudioTransform):
    """Feeds `decay` of the output back through a delay that sweeps up to `delay_ms`, at `mod_speed` Hz."""

    def __init__(
        self,
        sample_rate: int,
        gain_in: float = 0.4,
        gain_out: float = 0.74,
        delay_ms: float = 3.0,
        decay: float = 0.4,
        mod_speed: float = 0.5,
        sinusoidal: bool = True,
    ) -> None:
        self.sample_rate = self._whole("sample_rate", sample_rate)
        self.gain_in = self._real("gain_in", gain_in, "[0, 1]")
        self.gain_out = self._real("gain_out", gain_out, "[0, 1e9]")
        self.delay_ms = self._real("delay_ms", delay_ms, "[0, 5]")
        self.decay = self._real("decay", decay, "[0, 0.99]")
        self.mod_speed = self._real("mod_speed", mod_speed, "[0.1, 2]")
        self.sinusoidal = self._flag("sinusoidal", sinusoidal)

    def _stages(self) -> list[_audio.Stage]:
        longest = math.floor(self.delay_ms / 1000 * self.sample_rate + 0.5)
        if longest < 1:
            raise RuntimeError(
                f"{self._name}: {self.delay_ms} ms at {self.sample_rate} Hz is less than a sample"
            )
        sweep = _audio.Sweep(math.floor(self.sample_rate / self.mod_speed + 0.5), 1, longest, self.sinusoidal)
        return [_audio.phaser(sweep, self.gain_in, self.decay), _audio.amplify(self.gain_out), _audio.clip()]


class Flanger(AudioTransform):
    """Mixes in a copy whose delay sweeps from `delay` to `delay + depth` ms, at `speed` Hz.

    `width` is the copy's level, `regen` its feedback, and `phase` the sweep's lead in each next channel, all
    in percent. The input is `(..., channel, time)`, with at most four channels.
    """

    _layout = _audio.Layout.CHANNEL_TIME
    _yields = _audio.Yield.SAME

    def __init__(
        self,
        sample_rate: int,
        delay: float = 0.0,
        depth: float = 2.0,
        regen: float = 0.0,
        width: float = 71.0,
        speed: float = 0.5,
        phase: float = 25.0,
        modulation: Modulation = Modulation.SINUSOIDAL,
        interpolation: Interpolation = Interpolation.LINEAR,
    ) -> None:
        self.sample_rate = self._not_zero("sample_rate", sample_rate)
        self.delay = self._real("delay", delay, "[0, 30]")
        self.depth = self._real("depth", depth, "[0, 10]")
        self.regen = self._real("regen", regen, "[-95, 95]")
        self.width = self._real("width", width, "[0, 100]")
        self.speed = self._real("speed", speed, "[0.1, 10]")
        self.phase = self._real("phase", phase, "[0, 100]")
        self.modulation = self._a("modulation", modulation, Modulation)
        self.interpolation = self._a("interpolation", interpolation, Interpolation)

    def _stages(self) -> list[_audio.Stage]:
        period = int(self.sample_rate / self.speed)
        if period < 1:
            raise RuntimeError(
                f"{self._name}: a sweep at {self.speed} Hz needs a sample_rate above {self.sample_rate}"
            )
        least, most = (
            int(ms / 1000 * self.sample_rate + 0.5) for ms in (self.delay, self.delay + self.depth)
        )
        sweep = _audio.Sweep(period, least, most, self.modulation is Modulation.SINUSOIDAL)
        dry, feedback = 100 / (100 + self.width), self.regen / 100
        wet = (1 - dry) * (1 - abs(feedback))
        is_quadratic = self.interpolation is Interpolation.QUADRATIC
        return [_audio.flanger(sweep, dry, wet, feedback, self.phase / 100, is_quadratic), _audio.clip()]
