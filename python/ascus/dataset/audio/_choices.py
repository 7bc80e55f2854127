"""The enumerations that the audio transforms take."""

from enum import StrEnum


class BorderType(StrEnum):
    """What lies past the ends of `1 2 3`: zeros, `1 1|`, `3 2|` (REFLECT) or `2 1|` (SYMMETRIC)."""

    CONSTANT = "constant"
    EDGE = "edge"
    REFLECT = "reflect"
    SYMMETRIC = "symmetric"


class DensityFunction(StrEnum):
    """The distribution of dithering noise: triangular, rectangular or Gaussian."""

    TPDF = "TPDF"
    RPDF = "RPDF"
    GPDF = "GPDF"


class FadeShape(StrEnum):
    """The curve that the gain follows during a fade."""

    QUARTER_SINE = "quarter_sine"
    HALF_SINE = "half_sine"
    LINEAR = "linear"
    LOGARITHMIC = "logarithmic"
    EXPONENTIAL = "exponential"


class GainType(StrEnum):
    """The unit of a gain: a ratio of amplitudes, a ratio of powers, or decibels."""

    AMPLITUDE = "amplitude"
    POWER = "power"
    DB = "db"


class Interpolation(StrEnum):
    """How a delay line is read between its samples."""

    LINEAR = "linear"
    QUADRATIC = "quadratic"


class MelType(StrEnum):
    """The mel scale: HTK's is logarithmic throughout, and Slaney's is linear below 1 kHz."""

    HTK = "htk"
    SLANEY = "slaney"


class Modulation(StrEnum):
    """The wave that a sweeping delay follows."""

    SINUSOIDAL = "sinusoidal"
    TRIANGULAR = "triangular"


class NormMode(StrEnum):
    """Whether the vectors of a cosine transform have length 1."""

    ORTHO = "ortho"
    NONE = "none"


class NormType(StrEnum):
    """Whether mel filters have an area of 1 (SLANEY) or a height of 1."""

    SLANEY = "slaney"
    NONE = "none"


class ResampleMethod(StrEnum):
    """The window on a resampler's sinc: Hann's, or Kaiser's."""

    SINC_INTERPOLATION = "sinc_interpolation"
    KAISER_WINDOW = "kaiser_window"


class ScaleType(StrEnum):
    """Whether values are powers, with 10 dB to a decade, or magnitudes, with 20."""

    POWER = "power"
    MAGNITUDE = "magnitude"


class WindowType(StrEnum):
    """The window that multiplies each frame. Kaiser's has a beta of 12."""

    BARTLETT = "bartlett"
    BLACKMAN = "blackman"
    HAMMING = "hamming"
    HANN = "hann"
    KAISER = "kaiser"
