import pickle
import subprocess

import numpy as np
import pytest
from PIL import Image

import ascus
from ascus import dataset as ds
from ascus.dataset.transforms import Compose, TypeCast
from ascus.dataset.vision import HWC2CHW, Inter, Normalize, Rescale, Resize
from tests.dataset.helpers import arrays

RGB = np.random.default_rng(0).integers(0, 256, (12, 18, 3), np.uint8)


def in_pipeline(transform, image):
    [[result]] = arrays(ds.GeneratorDataset([image], "image").map(transform))
    return result


@pytest.fixture(params=[lambda transform, image: transform(image), in_pipeline], ids=["called", "mapped"])
def run(request):
    return request.param


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def test_resize_nearest_and_area(run):
    assert_same(run(Resize((24, 36), Inter.NEAREST), RGB), RGB.repeat(2, 0).repeat(2, 1))
    means = RGB.reshape(4, 3, 6, 3, 3).mean((1, 3))
    assert_same(run(Resize(4, Inter.AREA), RGB), means.round().astype(np.uint8))


@pytest.mark.parametrize(
    ("method", "expected"), [(Inter.LINEAR, [0, 16, 48, 64]), (Inter.CUBIC, [-6.75, 14.5, 49.5, 70.75])]
)
def test_resize_samples_at_pixel_centres(run, method, expected):
    assert_same(run(Resize((1, 4), method), np.float32([[0, 64]])), np.float32([expected]))


@pytest.mark.parametrize(
    ("shape", "size", "expected"),
    [
        ((200, 356, 3), 320, (320, 569, 3)),
        ((30, 20), 10, (15, 10)),
        ((28, 28, 1), [32, 32], (32, 32, 1)),
        ((2, 9, 13, 5), (4, 6), (2, 4, 6, 5)),
    ],
)
def test_resize_shapes(run, shape, size, expected):
    assert_same(run(Resize(size), np.full(shape, 7, np.uint8)), np.full(expected, 7, np.uint8))


def test_resize_treats_each_frame_alone():
    resize = Resize((5, 7))
    assert_same(resize(np.stack([RGB, RGB[::-1]])), np.stack([resize(RGB), resize(RGB[::-1])]))


@pytest.mark.parametrize(("method", "name"), [(Inter.PILCUBIC, "BICUBIC"), (Inter.ANTIALIAS, "LANCZOS")])
def test_resize_with_pillows_filters(run, method, name):
    expected = np.array(Image.fromarray(RGB).resize((7, 5), Image.Resampling[name]))
    assert_same(run(Resize((5, 7), method), RGB), expected)
    assert_same(run(Resize((5, 7), method), RGB[..., :1]), expected[..., :1])


def test_pillow_images():
    picture = Image.fromarray(RGB)
    assert Resize(6)(picture) == picture.resize((9, 6), Image.Resampling.BILINEAR)
    assert_same(HWC2CHW()(picture), RGB.transpose(2, 0, 1))
    assert_same(in_pipeline([Image.fromarray, Resize(6)], RGB), Resize(6)(RGB))


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint32", "int64", "float16", "float32", "float64"])
def test_pixel_transforms(run, dtype):
    image = RGB.astype(dtype)
    mean, std = np.float32([121, 115, 100]), np.float32([70, 68, 71])
    chw = image.transpose(2, 0, 1)
    assert_same(run(Rescale(0.25, -3), image), RGB.astype(np.float32) / 4 - 3)
    assert_same(run(Normalize([*mean], [*std]), image), (RGB - mean) / std)
    assert_same(run(Normalize([*mean], [*std], is_hwc=False), chw), ((RGB - mean) / std).transpose(2, 0, 1))
    assert_same(run(Normalize([121], [70]), image), (RGB - mean[:1]) / std[:1])
    assert_same(run(HWC2CHW(), image), chw)
    assert_same(run(HWC2CHW(), image[..., :1]), chw[:1])
    assert_same(run(HWC2CHW(), image[..., 0]), chw[0])
    assert_same(image, RGB.astype(dtype))


@pytest.mark.parametrize(
    ("dtype", "expected"),
    [
        (np.int32, np.int32([-1, 0, 300])),
        ("uint8", np.uint8([255, 0, 44])),
        (bool, np.array([True, False, True])),
        (np.dtype("float16"), np.float16([-1.5, 0, 300])),
    ],
)
def test_type_cast(run, dtype, expected):
    assert_same(run(TypeCast(dtype), np.array([-1.5, 0, 300])), expected)


def test_type_cast_to_ascus_dtypes(run):
    assert_same(run(TypeCast(ascus.uint16), 1.7), np.array(1, np.uint16))
    assert run(TypeCast(ascus.bfloat16), 1.5).dtype.name == "bfloat16"


def test_compose(run):
    inner = Compose([lambda image: (image, 2), lambda image, factor: image * factor])
    assert_same(
        run(Compose([Rescale(1, 1), inner, HWC2CHW()]), RGB), (RGB.T.swapaxes(1, 2) + np.float32(1)) * 2
    )


def test_a_subclass_keeps_its_own_call(run):
    class Negative(Rescale):
        def __call__(self, image):
            return -super().__call__(image)

    assert_same(run(Negative(2, 0), RGB), RGB * np.float32(-2))


@pytest.mark.parametrize(
    ("transform", "image", "message"),
    [
        (Resize(4), np.zeros(9), r"Resize: expected an image.*Float64\[9\]"),
        (Resize(4), np.zeros((0, 3)), "Resize: expected an image"),
        (Resize(4), RGB.astype(np.int64), "Resize: cannot interpolate an image of Int64"),
        (Resize(4), np.zeros((3, 4, 600)), "at most 512 channels"),
        (Resize(4, Inter.AREA), np.zeros((9, 9, 5)), "OpenCV cannot work on an image of this shape"),
        (Resize(2**24), RGB, "cannot make an image of height 16777216"),
        (Resize(4, Inter.PILCUBIC), RGB / 2, "needs a uint8 image"),
        (Rescale(1, 0), np.array(["a"]), "real numbers"),
        (Normalize([1, 2], [1, 2]), RGB, "2 means.* 3 channels"),
        (HWC2CHW(), RGB[None], "one image"),
        (TypeCast(int), np.array(["1"]), "cannot convert String to Int64"),
    ],
)
def test_bad_images(run, transform, image, message):
    with pytest.raises(RuntimeError, match=message):
        run(transform, image)


@pytest.mark.parametrize(
    ("make", "error"),
    [
        (lambda: Resize(0), ValueError),
        (lambda: Resize((1, 2, 3)), TypeError),
        (lambda: Resize(8, 2), TypeError),
        (lambda: Resize(8)([[1]]), TypeError),
        (lambda: Rescale("1", 0), TypeError),
        (lambda: Normalize([1], [0]), ValueError),
        (lambda: Normalize([1, 2], [1]), ValueError),
        (lambda: TypeCast(3), TypeError),
        (lambda: TypeCast(object), TypeError),
        (lambda: Compose([]), ValueError),
        (lambda: Compose([3]), TypeError),
    ],
)
def test_bad_arguments(make, error):
    with pytest.raises(error):
        make()


PIXELS = """
import pickle, sys
import numpy as np
from mindspore.dataset import vision as v

random = np.random.default_rng(0)
images = [random.integers(0, 256, shape).astype(dtype) for dtype in ("uint8", "float32")
          for shape in [(28, 28, 1), (37, 53, 3)]]
transforms = [v.Resize(size, v.Inter[name]) for size in [(32, 32), 7]
              for name in ["NEAREST", "LINEAR", "CUBIC", "AREA"]]
transforms += [v.Rescale(1 / 0.3081, -0.4242), v.Normalize([0.1307], [0.3081]), v.HWC2CHW()]
results = [transform(image) for transform in transforms for image in images]
with open(sys.argv[1], "wb") as file:
    pickle.dump([(result.tolist(), result.dtype.name) for result in results], file)
"""


def test_pixels_are_mindspores(mindspore_python, tmp_path, monkeypatch):
    subprocess.run(
        [mindspore_python, "-I", "-c", PIXELS, tmp_path / "theirs"], check=True, capture_output=True
    )
    monkeypatch.setattr("sys.argv", ["", tmp_path / "ours"])
    exec(PIXELS, {})
    theirs, ours = (pickle.loads((tmp_path / name).read_bytes()) for name in ("theirs", "ours"))
    for actual, expected in zip(ours, theirs, strict=True):
        assert_same(np.array(*actual), np.array(*expected))
