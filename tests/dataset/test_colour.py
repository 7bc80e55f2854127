import colorsys
import pickle
import subprocess
from collections import Counter
from functools import reduce
from itertools import product

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps

from ascus import _transforms
from ascus import dataset as ds
from ascus.dataset import vision as v
from ascus.dataset._transform import steps_of
from ascus.dataset.vision import py_transforms
from tests.dataset import colour_script
from tests.dataset.images import assert_near, assert_same, called, mapped, noise, photo

RGB = photo(13, 17) + noise(13, 17, 3) // 10
FLOATS = RGB / np.float32(255)
PICTURE = Image.fromarray(RGB)
GREY = RGB @ [[0.299], [0.587], [0.114]]
RAMP = np.arange(256, dtype=np.uint8).reshape(16, 16)
MEAN, STD = [121, 115, 100], [70, 68, 71]
either_way = pytest.mark.parametrize("run", [called, mapped])


def levels(values):
    return np.clip(np.round(values), 0, 255).astype(np.uint8)


def each_pixel(function, image):
    return np.apply_along_axis(lambda pixel: function(*pixel), -1, image.astype(float))


def turned(red, green, blue):
    hue, saturation, value = colorsys.rgb_to_hsv(red, green, blue)
    return colorsys.hsv_to_rgb((hue - 0.3) % 1, saturation, value)


def blurred(image, axis, size, sigma):
    offsets = np.arange(size) - size // 2
    weights = np.exp(-(offsets**2) / (2 * sigma**2))
    return np.apply_along_axis(
        lambda line: np.convolve(np.pad(line, size // 2, "reflect"), weights / weights.sum(), "valid"),
        axis,
        image,
    )


@either_way
@pytest.mark.parametrize(
    ("transform", "image", "expected", "tolerance"),
    [
        (v.AdjustBrightness(1.7), RGB, levels(RGB * 1.7), 1),
        (v.AdjustBrightness(0.5), FLOATS, FLOATS / 2, 0),
        (v.AdjustContrast(0.4), RGB, levels(0.4 * RGB + 0.6 * GREY.mean()), 1),
        (v.AdjustContrast(0), RAMP // 5, np.full_like(RAMP, 25), 0),
        (v.AdjustSaturation(1.5), RGB, levels(1.5 * RGB - 0.5 * GREY), 1),
        (v.AdjustSaturation(3), RAMP, RAMP, 0),
        (v.AdjustHue(-0.3), FLOATS, np.float32(each_pixel(turned, FLOATS)), 1e-5),
        # A uint8 hue has 256 steps, each of up to 6 levels.
        (v.AdjustHue(-0.3), RGB, levels(each_pixel(turned, RGB)), 9),
        (v.AdjustSharpness(1.8), RGB, np.array(ImageEnhance.Sharpness(PICTURE).enhance(1.8)), 1),
        (v.AdjustSharpness(0), RGB[:2], RGB[:2], 0),
        (v.AdjustGamma(2, 1.5), RAMP, levels(255 * 1.5 * (RAMP / 255) ** 2), 1),
        (v.AdjustGamma(1), RAMP, RAMP, 0),
        (v.AdjustGamma(0.5, 1.2), FLOATS, np.minimum(FLOATS**0.5 * 1.2, 1), 1e-6),
        (
            v.GaussianBlur((5, 3), (2, 0)),
            FLOATS,
            np.float32(blurred(blurred(FLOATS, 1, 5, 2), 0, 3, 0.8)),
            1e-6,
        ),
        (v.Invert(), RGB, 255 - RGB, 0),
        (v.Invert(), FLOATS, 255 - FLOATS, 0),
        (v.Solarize(100), np.int32(RAMP), np.int32(np.where(RAMP >= 100, 255 - RAMP, RAMP)), 0),
        (v.Posterize(3), RAMP, RAMP // 32 * 32, 0),
        (v.Posterize(0), RAMP, RAMP * 0, 0),
        (v.Solarize((60, 99.5)), RAMP, np.where((RAMP >= 60) & (RAMP < 100), 255 - RAMP, RAMP), 0),
        (v.Equalize(), np.uint8([[5, 6, 6, 9]]), np.uint8([[0, 170, 170, 255]]), 0),
        (v.AutoContrast(), RGB, np.array(ImageOps.autocontrast(PICTURE)), 1),
        (v.AutoContrast(20, [0, 99]), RGB, np.array(ImageOps.autocontrast(PICTURE, 20, [0, 99])), 1),
        (v.AutoContrast(ignore=7), np.full_like(RGB, 7), np.full_like(RGB, 7), 0),
        (v.ConvertColor(v.ConvertMode.COLOR_RGB2BGR), RGB, RGB[..., ::-1], 0),
        (v.ConvertColor(v.ConvertMode.COLOR_RGB2GRAY), RGB, levels(GREY[..., 0]), 1),
        (v.ConvertColor(v.ConvertMode.COLOR_GRAY2RGBA), RAMP, np.dstack([RAMP] * 3 + [RAMP | 255]), 0),
        (v.Grayscale(), RGB, levels(GREY), 1),
        (v.Grayscale(3), RAMP, np.dstack([RAMP] * 3), 0),
        (v.RandomGrayscale(1), RGB, levels(GREY.repeat(3, 2)), 1),
        (v.RandomGrayscale(1), RAMP, RAMP, 0),
        (v.RgbToHsv(is_hwc=True), FLOATS, each_pixel(colorsys.rgb_to_hsv, FLOATS), 1e-6),
        (v.HsvToRgb(is_hwc=True), FLOATS, each_pixel(colorsys.hsv_to_rgb, FLOATS), 1e-6),
        (v.RgbToHsv(), FLOATS.T[None], each_pixel(colorsys.rgb_to_hsv, FLOATS).T[None], 1e-6),
        (v.ToTensor(), RGB, FLOATS.transpose(2, 0, 1), 1e-7),
        (v.ToTensor(np.float64), RAMP, RAMP[None] / 255, 1e-7),
        (v.ToType(np.int16), RGB, np.int16(RGB), 0),
        (v.ToNumpy(), RGB, RGB, 0),
        (v.NormalizePad([1], [2], "float16"), RGB, np.float16(np.dstack([RGB / 2 - 0.5, GREY * 0])), 0),
        (py_transforms.NormalizePad([0], [1]), RAMP[None], np.float32([RAMP, RAMP * 0]), 0),
        (
            v.LinearTransformation(np.triu(np.ones((4, 4))), np.ones(4)),
            RAMP[:2, :2],
            np.array([[-1.0, -1], [14, 30]]),
            0,
        ),
    ],
)
def test_pixels(run, transform, image, expected, tolerance):
    before = image.copy()
    result = run(transform, image)
    assert_near(result, expected, tolerance)
    assert_same(pickle.loads(pickle.dumps(transform))(image), result)
    assert_same(image, before)


@pytest.mark.parametrize(
    ("transform", "expected"),
    [
        (v.AdjustBrightness(1.5), ImageEnhance.Brightness(PICTURE).enhance(1.5)),
        (v.RandomColorAdjust(contrast=(2, 2)), ImageEnhance.Contrast(PICTURE).enhance(2)),
        (v.RandomColor((0.5, 0.5)), ImageEnhance.Color(PICTURE).enhance(0.5)),
        (v.RandomSharpness((3, 3)), ImageEnhance.Sharpness(PICTURE).enhance(3)),
        (v.AdjustGamma(1, 0), PICTURE.point(lambda level: 0)),
        (v.AutoContrast(5), ImageOps.autocontrast(PICTURE, 5)),
        (v.Equalize(), ImageOps.equalize(PICTURE)),
        (v.Invert(), ImageOps.invert(PICTURE)),
        (v.Grayscale(), PICTURE.convert("L")),
        (v.RandomGrayscale(1), PICTURE.convert("L").convert("RGB")),
        (v.RandomLighting(0), PICTURE),
        (v.ToPIL(), PICTURE),
    ],
)
def test_pillow_images_stay_so(transform, expected):
    assert transform(PICTURE) == expected
    assert_same(mapped([v.ToPIL(), transform], RGB), np.array(expected))


def test_the_hue_of_pillow_images():
    assert v.AdjustHue(1 / 3)(Image.new("RGBA", (1, 1), (255, 0, 0, 9))).getpixel((0, 0)) == (0, 255, 0, 9)
    assert v.AdjustHue(0.2)(Image.fromarray(RAMP)) == Image.fromarray(RAMP)


def test_to_pil():
    assert v.ToPIL()(RAMP[..., None]) == Image.fromarray(RAMP)
    with pytest.raises(ValueError, match="up to 4 channels"):
        v.ToPIL()(RGB.T)
    with pytest.raises(TypeError, match="uint8 first"):
        v.ToPIL()(FLOATS)


FUSABLE = [
    v.Rescale(0.25, -3),
    v.Normalize([3], [7]),
    v.Normalize(MEAN, STD),
    v.Normalize(MEAN, STD, is_hwc=False),
    v.HWC2CHW(),
    v.ToTensor(),
]


@pytest.mark.parametrize(
    "image",
    [noise(3, 3, 3), RGB, RGB[..., :1], RAMP, FLOATS, RGB[None], RGB[:0]],
    ids=lambda x: f"{x.dtype}{x.shape}",
)
def test_fusion_changes_no_result_and_no_error(image):
    def outcome(transforms):
        try:
            result = reduce(lambda row, transform: transform(row), transforms, (image,))[0]
        except RuntimeError as error:
            return str(error)
        return result.dtype, result.shape, result.tobytes()

    for transforms in product(FUSABLE, repeat=3):
        steps = steps_of(transforms)
        assert outcome([_transforms.chain(steps)]) == outcome(steps), transforms


def test_fusion_across_maps():
    steps = [v.Rescale(1 / 255, 0), v.Rescale(3.25, -0.42), v.HWC2CHW()]
    data = reduce(lambda data, step: data.map(step, "image"), steps, ds.GeneratorDataset([RGB], "image"))
    [[result]] = data.create_tuple_iterator(num_epochs=1, output_numpy=True)
    assert_near(result, FLOATS.transpose(2, 0, 1) * 3.25 - 0.42, 1e-6)


def draws(transform, image, count=600):
    ds.config.set_seed(0)
    return np.array([transform(image) for _ in range(count)])


@pytest.mark.parametrize("wrap", [np.array, Image.fromarray])
@pytest.mark.parametrize(("brightness", "low", "high"), [(0.4, 60, 140), (1.5, 0, 250), ((1, 2), 100, 200)])
def test_factors_are_drawn_evenly(wrap, brightness, low, high):
    results = draws(v.RandomColorAdjust(brightness), wrap(np.full((1, 1, 3), 100, np.uint8)))
    assert np.percentile(results, [0, 50, 100]) == pytest.approx(
        [low, (low + high) / 2, high], abs=(high - low) / 15
    )


def test_adjustments_come_in_either_order():
    steps = [v.AdjustBrightness(3), v.AdjustContrast(0.5)]
    orders = {steps[1](steps[0](RGB)).tobytes(), steps[0](steps[1](RGB)).tobytes()}
    assert len(orders) == 2
    assert {result.tobytes() for result in draws(v.RandomColorAdjust((3, 3), (0.5, 0.5)), RGB, 30)} == orders


@pytest.mark.parametrize(
    ("transform", "always"),
    [
        (v.RandomInvert(0.25), v.Invert()),
        (v.RandomEqualize(0.25), v.Equalize()),
        (v.RandomAutoContrast(9, 3, 0.25), v.AutoContrast(9, 3)),
        (v.RandomAdjustSharpness(3, 0.25), v.AdjustSharpness(3)),
        (v.RandomGrayscale(0.25), v.Grayscale(3)),
    ],
)
def test_probabilities(transform, always):
    counts = Counter(result.tobytes() for result in draws(transform, RGB, 400))
    assert counts == pytest.approx({always(RGB).tobytes(): 100, RGB.tobytes(): 300}, abs=30)


def test_random_curves():
    assert {len(np.unique(result)) for result in draws(v.RandomPosterize((2, 4)), RAMP, 50)} == {4, 8, 16}
    inverted = {tuple(RAMP[result != RAMP]) for result in draws(v.RandomSolarize((10, 11)), RAMP, 50)}
    assert inverted == {tuple(range(10, 256)), tuple(range(11, 256)), (10, 11)}


def test_lighting_shifts_all_pixels_alike():
    results = draws(v.RandomLighting(0.5), np.full((1, 2, 3), 128, np.uint8))[:, 0]
    assert_same(results[:, 0], results[:, 1])
    assert results.std((0, 1)) == pytest.approx([15.8, 16.1, 16.3], rel=0.1)


@either_way
@pytest.mark.parametrize(
    ("transform", "image", "message"),
    [
        (v.AdjustBrightness(2), RGB.T, "AdjustBrightness: expected an RGB or grey image"),
        (v.RandomColorAdjust(), RGB[None], "one image"),
        (v.AdjustHue(0.1), RGB / 2, "UInt8 or Float32"),
        (v.AdjustSaturation(2), np.int32(RGB), "UInt8, UInt16 or Float32"),
        (v.AdjustBrightness(2), RGB > 9, "Bool"),
        (v.AdjustSharpness(2), np.int64(RGB), "Int64"),
        (v.Posterize(2), FLOATS, "Posterize: expected an image of UInt8"),
        (v.Equalize(), np.zeros((0, 4), np.uint8), "expected an image"),
        (v.ConvertColor(v.ConvertMode.COLOR_GRAY2RGB), RGB, "needs 1 channel"),
        (v.RgbToHsv(), RGB, "3 channels, as CHW"),
        (v.RandomLighting(), RAMP, "RGB image"),
        (v.ToTensor(), RGB[None], "one image"),
        (v.NormalizePad([1, 2], [1, 2]), RGB, "NormalizePad: there are 2 means"),
        (v.LinearTransformation(np.eye(2), np.ones(2)), RGB, "for 2 elements"),
    ],
)
def test_bad_images(run, transform, image, message):
    with pytest.raises(RuntimeError, match=message):
        run(transform, image)


@pytest.mark.parametrize(
    ("kind", "arguments", "error"),
    [
        (v.AdjustBrightness, [-1], ValueError),
        (v.AdjustHue, [0.6], ValueError),
        (v.AdjustGamma, ["1"], TypeError),
        (v.RandomColorAdjust, [(2, 1)], ValueError),
        (v.RandomColorAdjust, [0, 0, 0, 0.6], ValueError),
        (v.RandomColor, [2], TypeError),
        (v.GaussianBlur, [4], ValueError),
        (v.GaussianBlur, [3, (1, 2, 3)], TypeError),
        (v.AutoContrast, [50], ValueError),
        (v.RandomAutoContrast, [0, 256], ValueError),
        (v.RandomInvert, [1.5], ValueError),
        (v.Posterize, [9], ValueError),
        (v.RandomPosterize, [(4, 2)], ValueError),
        (v.Solarize, [256], ValueError),
        (v.Grayscale, [2], ValueError),
        (v.ConvertColor, [4], TypeError),
        (v.ToTensor, [str], TypeError),
        (v.NormalizePad, [[1], [1], "int8"], ValueError),
        (v.LinearTransformation, [np.ones((2, 3)), np.ones(2)], ValueError),
    ],
)
def test_bad_arguments(kind, arguments, error):
    with pytest.raises(error, match=kind.__name__):
        kind(*arguments)


def test_pixels_are_mindspores(mindspore_python, tmp_path):
    image = photo(37, 53) + noise(37, 53, 3) // 10
    np.save(tmp_path / "image.npy", image)
    command = [mindspore_python, "-I", colour_script.__file__, "image.npy", "results.npz"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    theirs, ours = dict(np.load(tmp_path / "results.npz")), colour_script.results(image)
    assert ours.keys() == theirs.keys()
    for label, expected in theirs.items():
        assert (ours[label].shape, ours[label].dtype) == (expected.shape, expected.dtype), label
        tolerance = 1 if expected.dtype == np.uint8 and expected.ndim > 1 else 1e-5
        np.testing.assert_allclose(ours[label].astype(float), expected, rtol=0, atol=tolerance, err_msg=label)
