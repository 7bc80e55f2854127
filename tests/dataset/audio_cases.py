"""Calls of every deterministic audio transform, on inputs that MindSpore handles correctly.

Run by MindSpore's Python, it saves the results in the working folder: `audio.npz`, and the
`audio_summaries.json` that is kept beside this file.
"""

import json
from itertools import product
from pathlib import Path

import numpy as np

random = np.random.default_rng(0)
NOISE = random.uniform(-1, 1, (2, 601))
POWERS = random.uniform(0, 1, (2, 2, 9, 12)) ** 8 * np.array([1, 1e-3, 1e-2, 1e-5]).reshape(2, 2, 1, 1)
PAIRS = random.uniform(-1, 1, (2, 9, 12, 2))
TIME = np.arange(24000) / 8000
VOWEL = sum(np.sin(2 * np.pi * 180 * k * TIME) / k for k in range(1, 12)) / 4
SPEECH = VOWEL * ((TIME > 1.6) | ((TIME > 1.2) & (TIME < 1.4))) + random.normal(0, 0.003, (2, 24000))


def cases(A):
    """Each is a name, its arguments and an input."""
    hann = A.WindowType.HANN
    for name in "Allpass", "Band", "Bandpass", "Bandreject", "Highpass", "Lowpass":
        yield f"{name}Biquad", (16000, 900.0, 0.5), NOISE
    for name in "Band", "Bandpass":
        yield f"{name}Biquad", (44100, 200.0, 0.7, True), NOISE
    for name, gain in product(("Bass", "Treble"), (-7.0, 9.0)):
        yield f"{name}Biquad", (16000, gain), NOISE
    yield "EqualizerBiquad", (16000, 1500.0, 5.5, 0.6), NOISE
    yield "Biquad", (0.4, 0.2, 0.9, 1.1, 0.2, 0.1), NOISE
    for rate in 44100, 48000:
        yield "DeemphBiquad", (rate,), NOISE
    for rate in 44100, 48000, 88200, 96000:
        yield "RiaaBiquad", (rate,), NOISE / 4
    for name, clamp in product(("LFilter", "Filtfilt"), (False, True)):
        yield name, ([0.7, 0.2, 0.1, 0.05], [0.6, 0.4, 0.9, 0.0], clamp), NOISE

    yield "Gain", (6.0,), NOISE
    for unit in A.GainType:
        yield "Vol", (2.5, unit), NOISE
    yield "Contrast", (40.0,), NOISE
    for arguments in (0.5,), (0.5, 0.05), (0.0, 0.1), (0.3, 0.6), (-1.5,):
        yield "DCShift", arguments, NOISE
    for shape, lengths in product(A.FadeShape, ((400, 300), (1, 1))):
        yield "Fade", (*lengths, shape), NOISE
    for scale, powers in product(A.ScaleType, (POWERS, POWERS[0], POWERS[0, 0])):
        yield "AmplitudeToDB", (scale, 2.0, 1e-9, 40.0), powers
    yield "DBToAmplitude", (2.0, 0.5), NOISE * 40
    yield "MuLawEncoding", (128,), NOISE * 1.2
    yield "MuLawDecoding", (128,), np.arange(128.0)
    yield "Angle", (), PAIRS
    yield "ComplexNorm", (1.5,), PAIRS
    yield "Magphase", (2.0,), PAIRS
    for axis in 1, 2:
        yield "MaskAlongAxis", (2, 3, -1.0, axis), POWERS
    for name in "FrequencyMasking", "TimeMasking":
        yield name, (False, 3, 2, 5.0), POWERS

    yield "Overdrive", (), NOISE
    yield "Overdrive", (5.0, 70.0), NOISE
    for is_sine in True, False:
        yield "Phaser", (1000, 0.5, 0.8, 5.0, 0.6, 2.0, is_sine), NOISE
    yield "Phaser", (44100,), NOISE
    for wave, reading in product(A.Modulation, A.Interpolation):
        yield "Flanger", (2000, 3.0, 8.0, 40.0, 60.0, 5.0, 30.0, wave, reading), NOISE
    yield "Flanger", (44100,), NOISE
    for rates, method in product(((16000, 12000), (44100, 48000), (8, 8), (3, 1)), A.ResampleMethod):
        yield "Resample", (*rates, method), NOISE
    yield "Resample", (48000, 16000, A.ResampleMethod.KAISER_WINDOW, 16, 0.8, 8.0), NOISE

    for window in A.WindowType:
        yield "Spectrogram", (64, 51, 20, 3, window, 1.0, True), NOISE
    for border in A.BorderType:
        yield "Spectrogram", (63, None, None, 0, hann, 2.0, False, True, border), NOISE
        yield "ComputeDeltas", (8, border), POWERS
    for n_fft in 74, 75:
        yield "Spectrogram", (n_fft, 60, 20, 0, hann, 2.0, False, False, A.BorderType.EDGE, False), NOISE
    yield "Spectrogram", (), NOISE[0]
    yield "Spectrogram", (64, None, None, 0, hann, 0.0), NOISE
    yield "Spectrogram", (8, 1, 3), NOISE
    yield "SpectralCentroid", (44101, 64, 50, 10, 2), NOISE
    for window in A.WindowType:
        yield "InverseSpectrogram", (None, 16, 13, 4, 0, window, True), PAIRS
    for length, pad in (None, 0), *product((70, 92), (0, 2)):
        yield "InverseSpectrogram", (length, 16, None, None, pad), PAIRS
    for powers, length in (POWERS[0], None), (POWERS[0, :1], None), (POWERS[0, 0], 46):
        yield "GriffinLim", (16, 4, 14, 4, hann, 2.0, 0.0, length, False), powers
    for rate in 0.75, 1.25, 1.0:
        yield "PhaseVocoder", (rate, np.linspace(0, 9, 9, dtype=np.float32)[:, None]), PAIRS
        yield "TimeStretch", (4, 9, rate), PAIRS
    for steps in 4, -3, 12:
        yield "PitchShift", (400, steps, 12, 64), NOISE

    for norm, scale in product(A.NormType, A.MelType):
        yield "melscale_fbanks", (40, 30.0, 7000.0, 9, 16001, norm, scale), None
        yield "MelScale", (4, 16000, 30.0, 7000.0, 9, norm, scale), POWERS
    yield "linear_fbanks", (40, 30.0, 7000.0, 9, 16001), None
    yield "MelSpectrogram", (), NOISE
    yield "MelSpectrogram", (8000, 64, 50, 20, 100.0, 3000.0, 3, 10, A.WindowType.HAMMING, 1.0, True), NOISE
    for norm, takes_logarithm in product(A.NormMode, (False, True)):
        yield "create_dct", (5, 9, norm), None
        yield "MFCC", (16000, 13, 2, norm, takes_logarithm), NOISE * [[1], [1e-3]]
        yield "LFCC", (16000, 30, 13, 50.0, 7000.0, 2, norm, takes_logarithm), NOISE * [[1], [1e-5]]
    options = {"n_fft": 64, "win_length": 50, "hop_length": 20, "pad": 2, "window": hann, "power": 1.0}
    options |= {"normalized": True, "center": True, "pad_mode": A.BorderType.CONSTANT, "onesided": True}
    yield "LFCC", (8000, 12, 5, 0.0, None, 2, A.NormMode.ORTHO, False, options), NOISE
    options = options | {"f_min": 20.0, "f_max": 3000.0, "n_mels": 12}
    options |= {"norm": A.NormType.SLANEY, "mel_scale": A.MelType.SLANEY}
    yield "MFCC", (8000, 5, 2, A.NormMode.ORTHO, False, options), NOISE
    for sizes, centred, scales in product(((4, 2), (3, 6), (600, 100)), (False, True), (False, True)):
        yield "SlidingWindowCmn", (*sizes, centred, scales), PAIRS[..., 0]
    yield "DetectPitchFrequency", (8000,), SPEECH[:, 8000:16000]
    yield "DetectPitchFrequency", (1000, 0.02, 4, 20, 300), NOISE
    yield "Vad", (8000,), SPEECH[0, :9500]
    yield "Vad", (8000, 20.0, 0.5, 0.5, 0.05, 0.1), SPEECH


def results(A):
    """By a name that says which call gave each."""
    found = {}
    for name, arguments, signal in cases(A):
        made = getattr(A, name)(*arguments)
        number = sum(key.split()[0] == name for key in found)
        found[f"{name} {number}"] = made if signal is None else np.asarray(made(signal.astype(np.float32)))
    return found


def summary(array):
    """The dtype, the shape, the largest magnitude and a few of the values."""
    values = [np.abs(array).max(), *array.ravel()[np.linspace(0, array.size - 1, 8).astype(int)[1:]]]
    return [array.dtype.name, list(array.shape), *(float(f"{value:.6g}") for value in values)]


if __name__ == "__main__":
    from mindspore.dataset import audio

    theirs = results(audio)
    np.savez("audio.npz", **theirs)
    lines = (f'"{name}": {json.dumps(summary(array))}' for name, array in theirs.items())
    Path("audio_summaries.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
