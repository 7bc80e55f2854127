"""Transforms that treat each value by itself: gains, scales, codes and masks."""

import math

from ascus import _audio
from ascus.dataset._transform import Function
from ascus.dataset.audio._base import ANY, FLOAT32_WHOLE, NOT_NEGATIVE, POSITIVE, AudioTransform, amplitude_of
from ascus.dataset.audio._choices import DensityFunction, FadeShape, GainType, ScaleType


class Gain(AudioTransform):
    """Adds `gain_db` decibels, without clipping."""

    def __init__(self, gain_db: float = 1.0) -> None:
        self.gain_db = self._real("gain_db", gain_db)

    def _stages(self) -> list[_audio.Stage]:
        return [_audio.amplify(amplitude_of(self.gain_db))]


class Vol(AudioTransform):
    """Changes the volume by `gain`, whose unit is `gain_type`, and clips to [-1, 1]."""

    def __init__(self, gain: float, gain_type: GainType = GainType.AMPLITUDE) -> None:
        self.gain_type = self._a("gain_type", gain_type, GainType)
        interval = {GainType.AMPLITUDE: NOT_NEGATIVE, GainType.POWER: POSITIVE, GainType.DB: ANY}[gain_type]
        self.gain = self._real("gain", gain, interval)

    def _stages(self) -> list[_audio.Stage]:
        if self.gain_type is GainType.DB:
            factor = amplitude_of(self.gain)
        else:
            factor = math.sqrt(self.gain) if self.gain_type is GainType.POWER else self.gain
        return [_audio.amplify(factor), _audio.clip()]


class Contrast(AudioTransform):
    """Makes a waveform sound louder by bending it through a sine. `enhancement_amount` is from 0 to 100."""

    def __init__(self, enhancement_amount: float = 75.0) -> None:
        self.enhancement_amount = self._real("enhancement_amount", enhancement_amount, "[0, 100]")

    def _stages(self) -> list[_audio.Stage]:
        return [_audio.contrast(self.enhancement_amount)]


class DCShift(AudioTransform):
    """Adds `shift` and clips to [-1, 1]. With a small `limiter_gain`, peaks are held lower instead."""

    def __init__(self, shift: float, limiter_gain: float | None = None) -> None:
        self.shift = self._real("shift", shift, "[-2, 2]")
        self.limiter_gain = (
            self.shift if limiter_gain is None else self._real("limiter_gain", limiter_gain, "(-inf, inf)")
        )

    def _stages(self) -> list[_audio.Stage]:
        return [_audio.dc_shift(self.shift, None if self.limiter_gain == self.shift else self.limiter_gain)]


class Fade(AudioTransform):
    """Brings the first `fade_in_len` samples up from silence, and the last `fade_out_len` down to it."""

    def __init__(
        self, fade_in_len: int = 0, fade_out_len: int = 0, fade_shape: FadeShape = FadeShape.LINEAR
    ) -> None:
        self.fade_in_len = self._whole("fade_in_len", fade_in_len, 0)
        self.fade_out_len = self._whole("fade_out_len", fade_out_len, 0)
        self.fade_shape = self._a("fade_shape", fade_shape, FadeShape)

    def _stages(self) -> list[_audio.Stage]:
        return [_audio.fade(self.fade_in_len, self.fade_out_len, _audio.FadeShape[self.fade_shape.name])]


class Dither(AudioTransform):
    """Rounds to 16 bits after adding noise. `noise_shaping` moves the error towards high frequencies."""

    def __init__(
        self, density_function: DensityFunction = DensityFunction.TPDF, noise_shaping: bool = False
    ) -> None:
        self.density_function = self._a("density_function", density_function, DensityFunction)
        self.noise_shaping = self._flag("noise_shaping", noise_shaping)

    def _stages(self) -> list[_audio.Stage]:
        return [_audio.dither(_audio.Density[self.density_function.name], self.noise_shaping)]


class AmplitudeToDB(AudioTransform):
    """Decibels above `ref_value`. Values count as at least `amin`, and at most `top_db` below the peak."""

    _layout = _audio.Layout.FREQUENCY_TIME

    def __init__(
        self,
        stype: ScaleType = ScaleType.POWER,
        ref_value: float = 1.0,
        amin: float = 1e-10,
        top_db: float = 80.0,
    ) -> None:
        self.stype = self._a("stype", stype, ScaleType)
        self.ref_value = self._real("ref_value", ref_value, POSITIVE)
        self.amin = self._real("amin", amin, POSITIVE)
        self.top_db = self._real("top_db", top_db, POSITIVE)

    def _stages(self) -> list[_audio.Stage]:
        multiplier = 10 if self.stype is ScaleType.POWER else 20
        return [_audio.to_decibels(multiplier, self.amin, self.ref_value, self.top_db, 3)]


class DBToAmplitude(AudioTransform):
    """`ref * 10 ** (power * x / 10)`: a power when `power` is 1, and an amplitude when it is 0.5."""

    def __init__(self, ref: float, power: float) -> None:
        self.ref = self._real("ref", ref)
        self.power = self._real("power", power)

    def _stages(self) -> list[_audio.Stage]:
        return [_audio.from_decibels(self.ref, self.power)]


class _MuLaw(AudioTransform):
    def __init__(self, quantization_channels: int = 256) -> None:
        self.quantization_channels = self._whole("quantization_channels", quantization_channels, 1)


class MuLawEncoding(_MuLaw):
    """Turns samples in [-1, 1] into int32 codes below `quantization_channels`, finest near silence."""

    _yields = _audio.Yield.INT32

    def _stages(self) -> list[_audio.Stage]:
        return [_audio.mu_law_encode(self.quantization_channels)]


class MuLawDecoding(_MuLaw):
    """Turns the codes of `MuLawEncoding` back into samples."""

    def _stages(self) -> list[_audio.Stage]:
        return [_audio.mu_law_decode(self.quantization_channels)]


class Angle(AudioTransform):
    """The phases of complex numbers, whose two parts lie along the last axis."""

    _layout = _audio.Layout.PAIRS

    def _stages(self) -> list[_audio.Stage]:
        return [_audio.angle()]


class ComplexNorm(AudioTransform):
    """The magnitudes, raised to `power`, of complex numbers whose two parts lie along the last axis."""

    _layout = _audio.Layout.PAIRS

    def __init__(self, power: float = 1.0) -> None:
        self.power = self._real("power", power, NOT_NEGATIVE)

    def _stages(self) -> list[_audio.Stage]:
        return [_audio.magnitude(self.power)]


class Magphase(ComplexNorm):
    """Two columns from one: its `ComplexNorm` and its `Angle`."""

    def _steps(self) -> list[Function]:
        return [_audio.forked(self._name, self._layout, [*self._stages(), _audio.angle()])]


class _Mask(AudioTransform):
    _layout = _audio.Layout.FREQUENCY_TIME


class MaskAlongAxis(_Mask):
    """Sets `mask_width` frequencies (`axis` 1) or frames (2), from `mask_start`, to `mask_value`."""

    def __init__(self, mask_start: int, mask_width: int, mask_value: float, axis: int) -> None:
        self.mask_start = self._whole("mask_start", mask_start, 0)
        self.mask_width = self._whole("mask_width", mask_width, 1)
        self.mask_value = self._real("mask_value", mask_value)
        self.axis = self._whole("axis", axis, 1, 2)

    def _stages(self) -> list[_audio.Stage]:
        return [_audio.mask(self.axis - 3, self.mask_start, self.mask_width, self.mask_value)]


class MaskAlongAxisIID(_Mask):
    """In each spectrogram, masks a random band of up to `mask_param` frequencies (`axis` 1) or frames (2)."""

    def __init__(self, mask_param: int, mask_value: float, axis: int) -> None:
        self.mask_param = self._whole("mask_param", mask_param, 0)
        self.mask_value = self._real("mask_value", mask_value)
        self.axis = self._whole("axis", axis, 1, 2)

    def _stages(self) -> list[_audio.Stage]:
        return [_audio.mask(self.axis - 3, None, self.mask_param, self.mask_value)]


class _Masking(_Mask):
    def __init__(self, iid_masks: bool, mask_start: int, mask_value: float) -> None:
        self.iid_masks = self._flag("iid_masks", iid_masks)
        self.mask_start = self._whole("mask_start", mask_start, 0, FLOAT32_WHOLE)
        self.mask_value = self._real("mask_value", mask_value, NOT_NEGATIVE)

    def _mask(self, axis: int, width: int) -> list[_audio.Stage]:
        return [_audio.mask(axis, None if self.iid_masks else self.mask_start, width, self.mask_value)]


class FrequencyMasking(_Masking):
    """Masks `freq_mask_param` frequencies from `mask_start` or, with `iid_masks`, up to so many anywhere."""

    def __init__(
        self, iid_masks: bool = False, freq_mask_param: int = 0, mask_start: int = 0, mask_value: float = 0.0
    ) -> None:
        super().__init__(iid_masks, mask_start, mask_value)
        self.freq_mask_param = self._whole("freq_mask_param", freq_mask_param, 0, FLOAT32_WHOLE)

    def _stages(self) -> list[_audio.Stage]:
        return self._mask(-2, self.freq_mask_param)


class TimeMasking(_Masking):
    """Masks `time_mask_param` frames from `mask_start` or, with `iid_masks`, up to so many anywhere."""

    def __init__(
        self, iid_masks: bool = False, time_mask_param: int = 0, mask_start: int = 0, mask_value: float = 0.0
    ) -> None:
        super().__init__(iid_masks, mask_start, mask_value)
        self.time_mask_param = self._whole("time_mask_param", time_mask_param, 0, FLOAT32_WHOLE)

    def _stages(self) -> list[_audio.Stage]:
        return self._mask(-1, self.time_mask_param)
