"""What the audio transforms must do by their mathematics, and how they treat bad input."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

from ascus import dataset as ds
from ascus.dataset import audio
from tests.dataset.audio_cases import NOISE, PAIRS, POWERS, SPEECH, VOWEL, cases
from tests.dataset.helpers import arrays

RANDOM = [
    (audio.Dither(), NOISE),
    (audio.MaskAlongAxisIID(5, -1.0, 1), POWERS),
    (audio.FrequencyMasking(True, 5), POWERS),
    (audio.TimeMasking(True, 5), POWERS),
    (audio.GriffinLim(16, 2), POWERS),
    (audio.InverseMelScale(20, 9, max_iter=3), POWERS),
]
# One call of each transform.
EACH = {name: (getattr(audio, name)(*arguments), x) for name, arguments, x in cases(audio) if x is not None}
EACH |= {
    type(transform).__name__: (transform, x)
    for transform, x in RANDOM
    if type(transform).__name__ not in EACH
}


def tone(hertz, rate, count):
    return np.sin(2 * np.pi * hertz / rate * np.arange(count))


def test_every_transform_has_a_case():
    assert set(EACH) == {name for name in audio.__all__ if hasattr(getattr(audio, name), "_stages")}


def test_audio_loads_on_first_use():
    code = "import sys, ascus.dataset as ds; assert 'ascus._audio' not in sys.modules; ds.audio.Gain"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("name", sorted(EACH.keys() - {"Dither", "MaskAlongAxisIID", "InverseMelScale"}))
def test_a_pipeline_gives_what_a_call_gives(name):
    transform, x = EACH[name]
    columns = ["a", "b"] if name == "Magphase" else ["a"]
    data = ds.NumpySlicesDataset(x[None], "a").map(pickle.loads(pickle.dumps(transform)), "a", columns)
    (row,) = arrays(data)
    np.testing.assert_array_equal(row if name == "Magphase" else row[0], transform(x))


@pytest.mark.parametrize("name", sorted(EACH))
def test_odd_inputs_give_a_result_or_an_error_that_names_the_transform(name):
    transform, x = EACH[name]
    for refused in np.zeros((2, 0, 2)), np.array(1.0), np.array([["a", "b"]]):
        with pytest.raises(RuntimeError, match=name):
            transform(refused)
    filled = [np.full_like(x, value) for value in (0, np.nan, np.inf, 1e308)]
    for odd in *filled, x[..., :1], x[..., :2], np.ones((1, 1, 2)), np.ones(1), x.astype(np.int16):
        try:
            outcome = transform(odd)
        except RuntimeError as error:
            outcome = str(error)
        assert (
            outcome.startswith(name) if isinstance(outcome, str) else np.asarray(outcome).dtype.kind in "fi"
        )


@pytest.mark.parametrize(("transform", "x"), RANDOM, ids=lambda value: type(value).__name__)
def test_draws_differ_by_row_and_not_by_the_number_of_workers(transform, x):
    def rows(workers):
        ds.config.set_seed(3)
        data = ds.NumpySlicesDataset(np.stack([x] * 6), "x", shuffle=False)
        return [row[0].tobytes() for row in arrays(data.map(transform, num_parallel_workers=workers))]

    assert rows(1) == rows(3)
    assert len(set(rows(3))) == 6


@pytest.mark.parametrize("n_fft", [1, 2, 3, 16, 37, 74, 75, 202, 400])
def test_a_spectrogram_is_the_fourier_transform_of_each_frame(n_fft):
    window = np.hamming(n_fft + 1)[:-1] if n_fft > 1 else 1
    frames = np.lib.stride_tricks.sliding_window_view(NOISE, n_fft, -1)[:, ::7]
    options = {"window": audio.WindowType.HAMMING, "center": False, "onesided": False}
    pairs = audio.Spectrogram(n_fft, hop_length=7, power=0.0, **options)(NOISE)
    np.testing.assert_allclose(pairs @ [1, 1j], np.fft.fft(frames * window).swapaxes(1, 2), atol=1e-11)


@pytest.mark.parametrize("n_fft", [16, 37, 74, 75])
@pytest.mark.parametrize("window", audio.WindowType)
def test_the_inverse_spectrogram_restores_the_waveform(n_fft, window):
    options = {"n_fft": n_fft, "hop_length": 4, "pad": 3, "window": window, "normalized": True}
    pairs = audio.Spectrogram(power=0.0, **options)(NOISE)
    np.testing.assert_allclose(audio.InverseSpectrogram(601, **options)(pairs), NOISE, atol=1e-10)


def test_griffin_lim_finds_a_waveform_with_the_given_magnitudes():
    ds.config.set_seed(0)
    magnitudes = audio.Spectrogram(64, hop_length=16, power=1.0)
    wanted = magnitudes(VOWEL[:800])
    found = magnitudes(audio.GriffinLim(64, 100, hop_length=16, power=1.0)(wanted))
    assert np.linalg.norm(found - wanted) < 0.15 * np.linalg.norm(wanted)


def test_griffin_lim_steps_as_the_fast_method_does():
    options = {"n_fft": 16, "hop_length": 4}
    forth, back = audio.Spectrogram(power=0.0, **options), audio.InverseSpectrogram(**options)
    lengths = POWERS[0, 0, ..., None]
    estimate, previous = lengths * [1, 0], 0
    for _ in range(4):
        rebuilt = forth(back(estimate))
        direction = rebuilt + 0.9 * (rebuilt - previous)
        estimate, previous = lengths * direction / np.linalg.norm(direction, axis=-1, keepdims=True), rebuilt
    found = audio.GriffinLim(n_iter=4, power=1.0, momentum=0.9, rand_init=False, **options)(POWERS[0, 0])
    np.testing.assert_allclose(found, back(estimate), atol=1e-9)


@pytest.mark.parametrize(("n_fft", "center", "onesided"), [(16, False, True), (9, True, False)])
def test_the_inverse_spectrogram_honours_the_framing(n_fft, center, onesided):
    options = {"n_fft": n_fft, "hop_length": 3, "window": audio.WindowType.HAMMING}
    options |= {"center": center, "onesided": onesided}
    pairs = audio.Spectrogram(power=0.0, **options)(NOISE)
    np.testing.assert_allclose(audio.InverseSpectrogram(**options)(pairs), NOISE, atol=1e-10)


def test_a_negative_shift_mirrors_a_positive_one():
    np.testing.assert_array_equal(audio.DCShift(-0.5, 0.05)(NOISE), -audio.DCShift(0.5, 0.05)(-NOISE))


def test_no_stretch_takes_any_number_of_frequencies():
    np.testing.assert_array_equal(audio.TimeStretch()(PAIRS), PAIRS)


def test_a_shift_of_no_steps_changes_nothing():
    np.testing.assert_allclose(audio.PitchShift(400, 0, n_fft=64)(NOISE), NOISE, atol=1e-10)


def test_vad_cuts_the_noise_before_the_first_word():
    # The word starts at sample 9600, and a measurement covers 800.
    np.testing.assert_array_equal(audio.Vad(8000)(SPEECH), SPEECH[:, 8800:])
    np.testing.assert_array_equal(audio.Vad(8000, pre_trigger_time=0.5)(SPEECH), SPEECH[:, 4800:])


def test_the_inverse_mel_scale_finds_a_spectrogram_with_the_given_bands():
    ds.config.set_seed(0)
    bands = audio.MelScale(4, n_stft=9)
    wanted = bands(POWERS[0])
    found = audio.InverseMelScale(9, 4)(wanted)
    assert found.min() >= 0
    np.testing.assert_allclose(bands(found), wanted, atol=0.02)


@pytest.mark.parametrize("method", audio.ResampleMethod)
@pytest.mark.parametrize("rate", [3000, 11025, 4410.5])
def test_resampling_keeps_a_tone(method, rate):
    result = audio.Resample(8000, rate, method, 16)(tone(440, 8000, 2000))
    np.testing.assert_allclose(result[50:-50], tone(440, rate, len(result))[50:-50], atol=1e-3)


@pytest.mark.parametrize("steps", [-12, 7])
def test_a_pitch_shift_moves_a_tone(steps):
    result = audio.PitchShift(8000, steps)(tone(440, 8000, 8000))
    assert np.abs(np.fft.rfft(result)).argmax() == round(440 * 2 ** (steps / 12))


@pytest.mark.parametrize("density", audio.DensityFunction)
def test_dither_gives_16_bit_values_near_the_input_and_can_shape_its_error(density):
    ds.config.set_seed(0)
    wave = tone(440, 8000, 8000) / 100
    for shapes in False, True:
        steps = audio.Dither(density, shapes)(wave) * 32768
        error = steps - wave * 32768
        np.testing.assert_array_equal(steps, steps.round())
        assert 0.3 < error.std() < 1
        low, high = np.abs(np.fft.rfft(error))[:4000].reshape(2, -1).mean(1)
        assert high / low == pytest.approx(2.4 if shapes else 1, rel=0.1)


def test_random_masks_are_bands_of_every_width_up_to_the_limit():
    ds.config.set_seed(0)
    masked = audio.TimeMasking(True, 3, 0, 7.0)(np.zeros((200, 2, 6))) == 7
    np.testing.assert_array_equal(masked[:, 0], masked[:, 1])
    bands = {tuple(np.flatnonzero(line)) for line in masked[:, 0]}
    assert bands == {tuple(range(start, start + width)) for width in range(4) for start in range(7 - width)}


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: audio.Gain("1"), TypeError, "Gain: gain_db"),
        (lambda: audio.Gain()([1.0]), TypeError, "NumPy array"),
        (lambda: audio.Gain(float("nan")), ValueError, "gain_db"),
        (lambda: audio.Spectrogram(16, 17), ValueError, "win_length"),
        (lambda: audio.Spectrogram(window="hann"), TypeError, "window"),
        (lambda: audio.MelScale(f_min=9000.0), ValueError, "f_min"),
        (lambda: audio.MFCC(melkwargs={"nfft": 3}), ValueError, "nfft"),
        (lambda: audio.LFilter([1.0], [1.0, 2.0]), ValueError, "b_coeffs has 2"),
        (lambda: audio.LFilter([0.0], [1.0])(NOISE), RuntimeError, "not 0"),
        (lambda: audio.LowpassBiquad(8000, 100.0)(np.ones(3, int)), RuntimeError, "floating-point"),
        (lambda: audio.MelScale()(POWERS), RuntimeError, "201 frequencies, but the input has 9"),
        (lambda: audio.TimeStretch(fixed_rate=2.0)(PAIRS), RuntimeError, "201 frequencies"),
        (lambda: audio.Angle()(NOISE), RuntimeError, "complex=2"),
        (lambda: audio.Fade(602)(NOISE), RuntimeError, "601"),
        (lambda: audio.TimeMasking(False, 10, 3)(POWERS), RuntimeError, "time axis, of size 12"),
        (lambda: audio.Spectrogram(1000, center=False)(NOISE), RuntimeError, "only 601 samples"),
        (lambda: audio.Spectrogram(2**31 - 1)(NOISE), RuntimeError, "the limit"),
        (lambda: audio.Resample(1, 2**24)(NOISE), RuntimeError, "the limit"),
        (lambda: audio.TimeStretch(4, 9, 1e-9)(PAIRS), RuntimeError, "the limit"),
        (lambda: audio.PitchShift(8000, 2**20)(NOISE), RuntimeError, "the limit"),
    ],
)
def test_a_mistake_is_named(make, error, words):
    with pytest.raises(error, match=words):
        make()
