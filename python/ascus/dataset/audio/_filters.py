"""Recursive filters. The biquads are those of Bristow-Johnson's Audio EQ Cookbook, and of SoX."""

import cmath
import math
from collections.abc import Sequence
from typing import TypeAlias

from ascus import _audio
from ascus._arguments import of_type, one_of
from ascus.dataset.audio._base import AudioTransform, amplitude_of

Coefficients: TypeAlias = tuple[float, float, float]
#: The numerator and the denominator.
Design: TypeAlias = tuple[Coefficients, Coefficients]


class LFilter(AudioTransform):
    """Solves `sum(a[k] * y[n-k]) = sum(b[k] * x[n-k])` for y, and with `clamp` clips it to [-1, 1]."""

    _yields = _audio.Yield.SAME_FLOAT

    def __init__(self, a_coeffs: Sequence[float], b_coeffs: Sequence[float], clamp: bool = True) -> None:
        self.a_coeffs = self._coefficients("a_coeffs", a_coeffs)
        self.b_coeffs = self._coefficients("b_coeffs", b_coeffs)
        if len(a_coeffs) != len(b_coeffs):
            raise ValueError(
                f"{self._name}: a_coeffs has {len(a_coeffs)} values and b_coeffs has {len(b_coeffs)}; "
                "pad the shorter with zeros"
            )
        self.clamp = self._flag("clamp", clamp)

    def _coefficients(self, name: str, values: Sequence[float]) -> list[float]:
        of_type(self._name, name, values, list, tuple)
        return [self._real(f"{name}[{i}]", value) for i, value in enumerate(values)]

    def _stages(self) -> list[_audio.Stage]:
        if not self.a_coeffs or self.a_coeffs[0] == 0:
            raise RuntimeError(f"{self._name}: a_coeffs must start with a number that is not 0")
        return [_audio.linear_filter(self.a_coeffs, self.b_coeffs), *[_audio.clip()] * self.clamp]


class Filtfilt(LFilter):
    """Runs `LFilter` forwards and then backwards, so that no frequency is delayed."""

    def _stages(self) -> list[_audio.Stage]:
        backwards = super()._stages()
        return [backwards[0], _audio.reverse(), *backwards, _audio.reverse()]


class _SecondOrder(AudioTransform):
    _yields = _audio.Yield.SAME_FLOAT

    def _design(self) -> Design:
        raise NotImplementedError

    def _stages(self) -> list[_audio.Stage]:
        try:
            b, a = self._design()
        except ArithmeticError as error:
            raise RuntimeError(f"{self._name}: these arguments give no finite filter ({error})") from None
        return [_audio.linear_filter(a, b), _audio.clip()]


class Biquad(_SecondOrder):
    """The filter `(b0 + b1/z + b2/z²) / (a0 + a1/z + a2/z²)`. Like all biquads here, it clips to [-1, 1]."""

    _takes_lists = True

    def __init__(self, b0: float, b1: float, b2: float, a0: float, a1: float, a2: float) -> None:
        self.b0, self.b1, self.b2 = self._real("b0", b0), self._real("b1", b1), self._real("b2", b2)
        self.a0, self.a1, self.a2 = self._real("a0", a0), self._real("a1", a1), self._real("a2", a2)
        if a0 == 0:
            raise ValueError(f"{self._name}: a0 cannot be 0")

    def _design(self) -> Design:
        return (self.b0, self.b1, self.b2), (self.a0, self.a1, self.a2)


class _Tuned(_SecondOrder):
    """A biquad with one frequency of its own, and a quality factor."""

    def __init__(self, sample_rate: int, Q: float) -> None:
        self.sample_rate = self._not_zero("sample_rate", sample_rate)
        self.Q = self._real("Q", Q, "(0, 1]")

    def _angle(self, frequency: float) -> float:
        return math.tau * frequency / self.sample_rate

    def _prototype(
        self, frequency: float, numerator: Coefficients, denominator: Coefficients | None = None
    ) -> Design:
        """The bilinear transform of a ratio of quadratics in s, which is 1j at `frequency`.

        The denominator is `s² + s/Q + 1` by default.
        """
        sine, cosine = math.sin(self._angle(frequency)), math.cos(self._angle(frequency))

        def digital(square: float, linear: float, constant: float) -> Coefficients:
            high, low = square * (1 + cosine), constant * (1 - cosine)
            return high + low + linear * sine, 2 * (low - high), high + low - linear * sine

        return digital(*numerator), digital(*denominator or (1, 1 / self.Q, 1))

    def _shelf(self, frequency: float, gain: float, raises_bass: bool) -> Design:
        level = amplitude_of(gain / 2)
        slope = math.sqrt(level) / self.Q
        near, far = (level, 1.0) if raises_bass else (1.0, level)
        return self._prototype(frequency, (level * far, level * slope, level * near), (near, slope, far))


class _Centred(_Tuned):
    def __init__(self, sample_rate: int, central_freq: float, Q: float = 0.707) -> None:
        super().__init__(sample_rate, Q)
        self.central_freq = self._real("central_freq", central_freq)


class AllpassBiquad(_Centred):
    """Turns the phase by half a cycle at `central_freq`, and changes the level of no frequency."""

    def _design(self) -> Design:
        return self._prototype(self.central_freq, (1, -1 / self.Q, 1))


class BandrejectBiquad(_Centred):
    """Removes `central_freq`, and weakens a band round it of width `central_freq / Q`."""

    def _design(self) -> Design:
        return self._prototype(self.central_freq, (1, 0, 1))


class BandpassBiquad(_Centred):
    """Keeps a band round `central_freq`, where the gain is 1 or, with `const_skirt_gain`, Q."""

    def __init__(
        self, sample_rate: int, central_freq: float, Q: float = 0.707, const_skirt_gain: bool = False
    ) -> None:
        super().__init__(sample_rate, central_freq, Q)
        self.const_skirt_gain = self._flag("const_skirt_gain", const_skirt_gain)

    def _design(self) -> Design:
        return self._prototype(self.central_freq, (0, 1 if self.const_skirt_gain else 1 / self.Q, 0))


class BandBiquad(_Centred):
    """A two-pole resonator, which keeps the level of a tone at `central_freq` or, with `noise`, of noise."""

    def __init__(self, sample_rate: int, central_freq: float, Q: float = 0.707, noise: bool = False) -> None:
        super().__init__(sample_rate, central_freq, Q)
        self.noise = self._flag("noise", noise)

    def _design(self) -> Design:
        angle = self._angle(self.central_freq)
        a2 = math.exp(-angle / self.Q)
        a1 = -4 * a2 / (1 + a2) * math.cos(angle)
        if self.noise:
            square = ((1 + a2) ** 2 - a1**2) * (1 - a2) / (1 + a2)
            return (math.sqrt(square) if square >= 0 else math.nan, 0, 0), (1, a1, a2)
        return (math.sqrt(max(1 - a1**2 / (4 * a2), 0)) * (1 - a2), 0, 0), (1, a1, a2)


class _Cutting(_Tuned):
    def __init__(self, sample_rate: int, cutoff_freq: float, Q: float = 0.707) -> None:
        super().__init__(sample_rate, Q)
        self.cutoff_freq = self._real("cutoff_freq", cutoff_freq)


class LowpassBiquad(_Cutting):
    """Weakens what lies above `cutoff_freq` by 12 dB an octave."""

    def _design(self) -> Design:
        return self._prototype(self.cutoff_freq, (0, 0, 1))


class HighpassBiquad(_Cutting):
    """Weakens what lies below `cutoff_freq` by 12 dB an octave."""

    def _design(self) -> Design:
        return self._prototype(self.cutoff_freq, (1, 0, 0))


class BassBiquad(_Centred):
    """A shelf that adds `gain` dB below `central_freq`."""

    def __init__(self, sample_rate: int, gain: float, central_freq: float = 100.0, Q: float = 0.707) -> None:
        super().__init__(sample_rate, central_freq, Q)
        self.gain = self._real("gain", gain)

    def _design(self) -> Design:
        return self._shelf(self.central_freq, self.gain, raises_bass=True)


class TrebleBiquad(_Centred):
    """A shelf that adds `gain` dB above `central_freq`."""

    def __init__(self, sample_rate: int, gain: float, central_freq: float = 3000, Q: float = 0.707) -> None:
        super().__init__(sample_rate, central_freq, Q)
        self.gain = self._real("gain", gain)

    def _design(self) -> Design:
        return self._shelf(self.central_freq, self.gain, raises_bass=False)


class EqualizerBiquad(_Tuned):
    """A peak or dip of `gain` dB at `center_freq`."""

    def __init__(self, sample_rate: int, center_freq: float, gain: float, Q: float = 0.707) -> None:
        super().__init__(sample_rate, Q)
        self.center_freq = self._real("center_freq", center_freq)
        self.gain = self._real("gain", gain)

    def _design(self) -> Design:
        level = amplitude_of(self.gain / 2)
        return self._prototype(self.center_freq, (1, level / self.Q, 1), (1, 1 / (level * self.Q), 1))


class DeemphBiquad(_Tuned):
    """Undoes the treble emphasis of a compact disc. `sample_rate` is 44100 or 48000."""

    #: The frequency, slope and gain of the shelf that SoX fits to IEC 60908's curve.
    _SHELVES = ((44100, (5283, 0.4845, -9.477)), (48000, (5356, 0.479, -9.62)))

    def __init__(self, sample_rate: int) -> None:
        shelves = dict(self._SHELVES)
        one_of(self._name, "sample_rate", self._whole("sample_rate", sample_rate), *shelves)
        self._frequency, slope, self._gain = shelves[sample_rate]
        level = amplitude_of(self._gain / 2)
        super().__init__(sample_rate, ((level + 1 / level) * (1 / slope - 1) + 2) ** -0.5)

    def _design(self) -> Design:
        return self._shelf(self._frequency, self._gain, raises_bass=False)


#: The zeros and poles that SoX fits to the RIAA curve at each sample rate.
_RIAA_ROOTS = {
    44100: ((-0.2014898, 0.9233820), (0.7083149, 0.9924091)),
    48000: ((-0.1766069, 0.9321590), (0.7396325, 0.9931330)),
    88200: ((-0.1168735, 0.9648312), (0.8590646, 0.9964002)),
    96000: ((-0.1141486, 0.9676817), (0.8699137, 0.9966946)),
}


class RiaaBiquad(_SecondOrder):
    """The playback curve of vinyl, with a gain of 1 at 1 kHz. `sample_rate` is 44.1, 48, 88.2 or 96 kHz."""

    def __init__(self, sample_rate: int) -> None:
        self.sample_rate = one_of(
            self._name, "sample_rate", self._whole("sample_rate", sample_rate), *_RIAA_ROOTS
        )

    def _design(self) -> Design:
        (zero1, zero2), (pole1, pole2) = _RIAA_ROOTS[self.sample_rate]
        z = cmath.exp(1j * math.tau * 1000 / self.sample_rate)
        gain = abs((z - pole1) * (z - pole2) / ((z - zero1) * (z - zero2)))
        return (gain, -gain * (zero1 + zero2), gain * zero1 * zero2), (1, -pole1 - pole2, pole1 * pole2)
