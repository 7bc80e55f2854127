"""Where speech begins, and at what pitch."""

import math

from ascus import _audio
from ascus.dataset.audio._base import NOT_NEGATIVE, POSITIVE, AudioTransform


def _count(amount: float) -> int:
    """Rounds down. The cap, which is longer than any waveform, keeps the engine's products within 64 bits."""
    return math.floor(min(amount, 2**30))


def _rounded_up(amount: float) -> int:
    """The slack stops the error of a product such as `0.07 * 100` from adding one."""
    return math.ceil(max(min(amount * (1 - 1e-12), 2**30), 0))


class DetectPitchFrequency(AudioTransform):
    """The pitch, in Hz, of each `frame_time` seconds, by autocorrelation and a median of `win_length`."""

    _yields = _audio.Yield.FLOAT32_OF_FLOAT

    def __init__(
        self,
        sample_rate: int,
        frame_time: float = 0.01,
        win_length: int = 30,
        freq_low: float = 85,
        freq_high: float = 3400,
    ) -> None:
        self.sample_rate = self._not_zero("sample_rate", sample_rate)
        self.frame_time = self._real("frame_time", frame_time, POSITIVE)
        self.win_length = self._whole("win_length", win_length, 1)
        self.freq_low = self._real("freq_low", freq_low, POSITIVE)
        self.freq_high = self._real("freq_high", freq_high, POSITIVE)

    def _stages(self) -> list[_audio.Stage]:
        rate = self.sample_rate
        frame, least, most = map(
            _rounded_up, (rate * self.frame_time, rate / self.freq_high, rate / self.freq_low)
        )
        return [_audio.pitch(rate, frame, least, most, self.win_length)]


class Vad(AudioTransform):
    """Cuts the silence and noise before the first speech, as SoX's `vad` does. Times are in seconds.

    A measure of voicing is taken `measure_freq` times a second, and speech begins when its mean over
    `trigger_time` reaches `trigger_level`. Bursts up to `search_time` earlier are kept if no more than
    `allowed_gap` apart, and `pre_trigger_time` before them.
    """

    def __init__(
        self,
        sample_rate: int,
        trigger_level: float = 7.0,
        trigger_time: float = 0.25,
        search_time: float = 1.0,
        allowed_gap: float = 0.25,
        pre_trigger_time: float = 0.0,
        boot_time: float = 0.35,
        noise_up_time: float = 0.1,
        noise_down_time: float = 0.01,
        noise_reduction_amount: float = 1.35,
        measure_freq: float = 20.0,
        measure_duration: float | None = None,
        measure_smooth_time: float = 0.4,
        hp_filter_freq: float = 50.0,
        lp_filter_freq: float = 6000.0,
        hp_lifter_freq: float = 150.0,
        lp_lifter_freq: float = 2000.0,
    ) -> None:
        self.sample_rate = self._whole("sample_rate", sample_rate, 1)
        self.trigger_level = self._real("trigger_level", trigger_level)
        self.trigger_time = self._real("trigger_time", trigger_time, NOT_NEGATIVE)
        self.search_time = self._real("search_time", search_time, NOT_NEGATIVE)
        self.allowed_gap = self._real("allowed_gap", allowed_gap, NOT_NEGATIVE)
        self.pre_trigger_time = self._real("pre_trigger_time", pre_trigger_time, NOT_NEGATIVE)
        self.boot_time = self._real("boot_time", boot_time, NOT_NEGATIVE)
        self.noise_up_time = self._real("noise_up_time", noise_up_time, NOT_NEGATIVE)
        self.noise_down_time = self._real("noise_down_time", noise_down_time, NOT_NEGATIVE)
        if noise_up_time < noise_down_time:
            raise ValueError(
                f"{self._name}: noise_up_time ({noise_up_time}) cannot be less than "
                f"noise_down_time ({noise_down_time})"
            )
        self.noise_reduction_amount = self._real(
            "noise_reduction_amount", noise_reduction_amount, NOT_NEGATIVE
        )
        self.measure_freq = self._real("measure_freq", measure_freq, POSITIVE)
        duration = (
            0 if measure_duration is None else self._real("measure_duration", measure_duration, NOT_NEGATIVE)
        )
        self.measure_duration = duration or 2 / self.measure_freq
        self.measure_smooth_time = self._real("measure_smooth_time", measure_smooth_time, NOT_NEGATIVE)
        self.hp_filter_freq = self._real("hp_filter_freq", hp_filter_freq, POSITIVE)
        self.lp_filter_freq = self._real("lp_filter_freq", lp_filter_freq, POSITIVE)
        self.hp_lifter_freq = self._real("hp_lifter_freq", hp_lifter_freq, POSITIVE)
        self.lp_lifter_freq = self._real("lp_lifter_freq", lp_lifter_freq, POSITIVE)

    def _memory(self, seconds: float) -> float:
        """The weight of the past in a running mean that has this time constant."""
        return math.exp(-1 / seconds / self.measure_freq) if seconds else 0.0

    def _stages(self) -> list[_audio.Stage]:
        rate = self.sample_rate
        frame = _count(rate * self.measure_duration + 0.5)
        n_fft = max(1 << (frame - 1).bit_length(), 16)
        detector = _audio.VoiceDetector(
            frame,
            n_fft,
            _count(rate / self.measure_freq + 0.5),
            _count(self.pre_trigger_time * rate + 0.5),
            _rounded_up(self.search_time * self.measure_freq),
            _count(self.allowed_gap * self.measure_freq + 0.5),
            _count(max(self.boot_time * self.measure_freq - 0.5, 0)),
            max(_count(self.hp_filter_freq / rate * n_fft + 0.5), 1),
            min(_count(self.lp_filter_freq / rate * n_fft + 0.5), n_fft // 2),
            _rounded_up(rate / 2 / self.lp_lifter_freq),
            min(_count(rate / 2 / self.hp_lifter_freq), n_fft // 4),
            self.trigger_level,
            self.noise_reduction_amount,
            self._memory(self.trigger_time),
            self._memory(self.measure_smooth_time),
            self._memory(self.noise_up_time),
            self._memory(self.noise_down_time),
        )
        return [_audio.trim_to_voice(detector)]
