import pickle
import subprocess

import numpy as np
import pytest
from PIL import Image, ImageOps

from ascus import dataset as ds
from ascus.dataset import vision as v
from ascus.dataset.vision import Border, Inter
from tests.dataset import geometry_script
from tests.dataset.helpers import arrays
from tests.dataset.images import assert_near, assert_same, called, encoded, mapped, noise, photo, places

RGB = noise(12, 18, 3)
SQUARE = noise(11, 11, 3)
PICTURE = Image.fromarray(RGB)
PLACES = places(40, 60)
IMAGES = {
    "RGB": RGB,
    "2-D": noise(12, 18),
    "grey": noise(12, 18, 1, dtype=np.int16),
    "five channels": noise(12, 18, 5, dtype=np.float32),
    "half": noise(12, 18, 3, dtype=np.float16),
}


@pytest.fixture(params=[called, mapped])
def run(request):
    return request.param


@pytest.fixture(params=IMAGES.values(), ids=IMAGES)
def image(request):
    return request.param


@pytest.fixture(autouse=True)
def seeded(default_config):
    ds.config.set_seed(0)


def padded(image, rows, columns, mode="constant", **options):
    return np.pad(image, [rows, columns, (0, 0)][: image.ndim], mode, **options)


def test_crops(run, image):
    assert_same(run(v.Crop((2, 3), (4, 15)), image), image[2:6, 3:])
    assert_same(run(v.CenterCrop(5), image), image[3:8, 6:11])
    assert_same(run(v.CenterCrop((15, 4)), image), padded(image, (2, 1), (0, 0))[:, 7:11])
    assert_same(
        run(v.ResizedCrop(1, 2, 3, 4, (6, 8), Inter.NEAREST), image),
        image[1:4, 2:6].repeat(2, 0).repeat(2, 1),
    )


def test_flips(run, image):
    for transform in (v.HorizontalFlip(), v.RandomHorizontalFlip(1)):
        assert_same(run(transform, image), image[:, ::-1])
    for transform in (v.VerticalFlip(), v.RandomVerticalFlip(1)):
        assert_same(run(transform, image), image[::-1])
    assert_same(run(v.RandomHorizontalFlip(0), image), image)


@pytest.mark.parametrize("width", [1, 2, 3, 4])
def test_flipping_a_narrow_image(width):
    assert_same(v.HorizontalFlip()(RGB[:, :width]), RGB[:, :width][:, ::-1])


@pytest.mark.parametrize("border", Border)
def test_pads(run, image, border):
    options = {"constant_values": 7} if border is Border.CONSTANT else {}
    assert_same(
        run(v.Pad((1, 2, 50, 30), 7, border), image), padded(image, (2, 30), (1, 50), border, **options)
    )
    assert_same(
        run(v.PadToSize((15, 20), None, 7, border), image), padded(image, (1, 2), (1, 1), border, **options)
    )


def test_forms_of_padding():
    assert_same(v.Pad((1, 2))(RGB), padded(RGB, (2, 2), (1, 1)))
    assert_same(v.PadToSize(20, (3, 1))(RGB), padded(RGB, (3, 5), (1, 1)))
    assert v.Pad(1, (10, 20, 30))(RGB)[0, 0].tolist() == [10, 20, 30]


@pytest.mark.parametrize("transform", [v.CenterCrop(5), v.HorizontalFlip(), v.VerticalFlip(), v.Rotate(30)])
def test_each_frame_of_a_clip_is_treated_alike(transform):
    assert_same(transform(np.stack([RGB, 255 - RGB])), np.stack([transform(RGB), transform(255 - RGB)]))


def test_patches():
    for patches in (
        v.SlicePatches(2, 4, fill_value=9)(RGB),
        mapped(v.SlicePatches(2, 4, fill_value=9), RGB, outputs=8),
    ):
        whole = padded(RGB, (0, 0), (0, 2), constant_values=9)
        assert_same(np.stack(patches), whole.reshape(2, 6, 4, 5, 3).swapaxes(1, 2).reshape(8, 6, 5, 3))
    for image in (RGB, PICTURE):
        assert_same(np.hstack(v.SlicePatches(1, 4, v.SliceMode.DROP)(image)), RGB[:, :16])


def test_random_crop_reaches_every_place():
    crop = v.RandomCrop((38, 57))
    crops = [crop(PLACES) for _ in range(200)]
    assert {tuple(result[0, 0, :2]) for result in crops} == {(y, x) for y in range(3) for x in range(4)}
    top, left, _ = crops[0][0, 0]
    assert_same(crops[0], PLACES[top : top + 38, left : left + 57])


def test_random_crop_pads(run):
    assert_same(
        run(v.RandomCrop((14, 22), (2, 1), padding_mode=Border.EDGE), RGB),
        padded(RGB, (1, 1), (2, 2), "edge"),
    )
    crop = v.RandomCrop((13, 18), pad_if_needed=True)
    expected = {padded(RGB, rows, (0, 0)).tobytes() for rows in [(0, 1), (1, 0)]}
    assert {crop(RGB).tobytes() for _ in range(30)} == expected


def test_random_resized_crop_keeps_to_its_ranges():
    crop = v.RandomResizedCrop(64, (0.2, 0.5), (1, 2), Inter.NEAREST)
    corners = np.array([crop(PLACES)[[0, -1], [0, -1], :2] for _ in range(300)], int)
    height, width = (corners[:, 1] - corners[:, 0] + 1).T
    shares, ratios = height * width / 2400, width / height
    np.testing.assert_allclose([shares.min(), shares.max(), shares.mean()], [0.2, 0.5, 0.35], atol=0.02)
    np.testing.assert_allclose([ratios.min(), ratios.max()], [1, 2], atol=0.1)
    assert (corners.min((0, 1)).tolist(), corners.max((0, 1)).tolist()) == ([0, 0], [39, 59])


def test_random_resized_crop_takes_the_centre_when_nothing_fits(run):
    assert_same(
        run(v.RandomResizedCrop(40, (2, 3), (1, 1), max_attempts=2**31 - 1), PLACES), PLACES[:, 10:50]
    )


def test_random_resize_draws_its_method():
    image, resize = photo(40, 60), v.RandomResize(14)
    methods = [Inter.NEAREST, Inter.LINEAR, Inter.CUBIC, Inter.AREA]
    assert {resize(image).tobytes() for _ in range(60)} == {
        v.Resize(14, each)(image).tobytes() for each in methods
    }


@pytest.mark.parametrize("kind", [v.RandomHorizontalFlip, v.RandomVerticalFlip])
def test_flips_happen_as_often_as_asked(kind):
    flip = kind(0.25)
    assert 70 < sum(not np.array_equal(flip(RGB), RGB) for _ in range(400)) < 130


RANDOM_CUTS = [
    v.RandomCrop(20, 3),
    v.RandomResizedCrop(9),
    v.RandomResize(9),
    v.RandomHorizontalFlip(),
    v.RandomVerticalFlip(),
]


@pytest.mark.parametrize("transform", RANDOM_CUTS)
def test_an_image_and_its_mask_get_the_same_draw(transform):
    image = photo(40, 60)
    rows = ds.GeneratorDataset([(image, image[..., 1].copy())] * 20, ["image", "mask"]).map(
        transform, ["image", "mask"]
    )
    pairs = list(arrays(rows))
    assert len({mask.tobytes() for _, mask in pairs}) > 1
    for result, mask in pairs:
        assert_near(result[..., 1], mask, 1)


def test_draws_do_not_depend_on_the_workers():
    transforms = [v.Decode(), v.RandomRotation(20), v.RandomAffine(10, (0, 0.2), (1, 2), 5), *RANDOM_CUTS]
    rows = ds.GeneratorDataset([encoded(photo(40, 60), "JPEG")] * 30, "image")
    alone, shared = (
        [row[0].tobytes() for row in arrays(rows.map(transforms, num_parallel_workers=n))] for n in (1, 5)
    )
    assert alone == shared
    assert len(set(alone)) == 30


def test_rotations(run):
    assert_same(run(v.Rotate(90), SQUARE), np.rot90(SQUARE))
    assert_same(run(v.Rotate(-90, expand=True), RGB), np.rot90(RGB, -1))
    assert_same(run(v.RandomRotation((180, 180), Inter.LINEAR), RGB), RGB[::-1, ::-1])
    about_a_corner = run(v.Rotate(180, center=(1, 0), fill_value=(1, 2, 3)), RGB)
    assert_same(about_a_corner[0, :3], RGB[0, 2::-1])
    assert (about_a_corner[1:] == [1, 2, 3]).all()


def test_random_rotation_goes_either_way():
    rotation, image = v.RandomRotation(30, Inter.LINEAR), places(41, 41).astype(np.float32)
    angles = [np.degrees(np.arctan2(*(rotation(image)[20, 35, :2] - 20))) for _ in range(200)]
    np.testing.assert_allclose([min(angles), max(angles)], [-30, 30], atol=1.5)


def test_affine_maps(run):
    shifted = padded(RGB, (0, 3), (9, 0), constant_values=5)[3:, :18]
    assert_same(run(v.Affine(0, (0.5, -0.25), 1, 0, fill_value=5), RGB), shifted)
    assert_same(run(v.RandomAffine(0, (0.5, 0.5, -0.25, -0.25), fill_value=5), RGB), shifted)
    assert_same(run(v.Affine(90, (0, 0), 1, 0), SQUARE), np.rot90(SQUARE, -1))
    assert_same(run(v.Affine(0, (0, 0), 2, 0), SQUARE)[1::2, 1::2], SQUARE[3:8, 3:8])
    assert_same(run(v.Affine(0, (0, 0), 1, 45), SQUARE)[6, :-1], SQUARE[6, 1:])
    assert_same(run(v.RandomAffine(0, shear=(0, 0, 45, 45)), SQUARE)[:-1, 6], SQUARE[1:, 6])


def test_two_shears_slide_the_rows_and_then_the_columns():
    dot = np.zeros((11, 11), np.uint8)
    dot[6, 5] = 1
    assert np.argwhere(v.Affine(0, (0, 0), 1, (45, 45))(dot)).tolist() == [[7, 4]]


def test_two_shifts_are_a_range_for_an_array_and_two_reaches_for_a_pillow_image():
    def shifts(translate, image):
        return {
            tuple(20 - np.array(v.RandomAffine(0, translate)(image))[20, 20, :2].astype(int))
            for _ in range(300)
        }

    image = places(40, 40)
    assert shifts((0.025, 0.05), image) == {(0, 1), (0, 2)}
    assert shifts((0.05, 0.025), Image.fromarray(image)) == {(y, x) for y in (-1, 0, 1) for x in range(-2, 3)}
    with pytest.raises(ValueError, match=r"translate must be \(min, max\)"):
        shifts((0.05, 0.025), image)


CORNERS = [[0, 0], [17, 0], [17, 11], [0, 11]]


def test_perspective(run):
    assert_same(run(v.Perspective(CORNERS, CORNERS[::-1], Inter.NEAREST), RGB), RGB[::-1])
    ends = [[2, 1], [15, 3], [13, 10], [4, 8]]
    result = run(v.Perspective(CORNERS, ends), RGB)
    assert_same([result[y, x] for x, y in ends], [RGB[y, x] for x, y in CORNERS])


def test_random_perspective_draws_the_corners_inwards():
    white = Image.new("L", (40, 40), 255)
    assert v.RandomPerspective(prob=0.0)(white) == white
    results = np.array([v.RandomPerspective(0.5, 1.0)(white) for _ in range(20)])
    assert results[:, 12:28, 12:28].min() == 255
    assert results[:, 0, 0].mean() < 50


@pytest.mark.parametrize(
    ("transform", "expected"),
    [
        (v.CenterCrop((4, 6)), PICTURE.crop((6, 4, 12, 8))),
        (v.RandomCrop((14, 20), 1, fill_value=(1, 2, 3)), ImageOps.expand(PICTURE, 1, (1, 2, 3))),
        (v.Pad((1, 2), padding_mode=Border.REFLECT), Image.fromarray(padded(RGB, (2, 2), (1, 1), "reflect"))),
        (v.RandomHorizontalFlip(1), ImageOps.mirror(PICTURE)),
        (v.RandomVerticalFlip(1), ImageOps.flip(PICTURE)),
        (v.RandomResizedCrop(5, (1, 1), (1.5, 1.5)), PICTURE.resize((5, 5), Image.Resampling.BILINEAR)),
        (v.RandomRotation((30, 30), expand=True), PICTURE.rotate(30, expand=True)),
        (v.RandomAffine(0), PICTURE),
        (v.Perspective(CORNERS, CORNERS, Inter.NEAREST), PICTURE),
    ],
)
def test_a_pillow_image_stays_one(transform, expected):
    assert pickle.loads(pickle.dumps(transform))(PICTURE) == expected


@pytest.mark.parametrize("mode", ["P", "1", "L", "RGBA"])
def test_padding_keeps_a_pillow_images_mode(mode):
    picture = PICTURE.convert(mode)
    result = v.Pad(2, padding_mode=Border.EDGE)(picture)
    assert result.mode == mode
    assert_same(
        np.array(result.convert("RGB")), padded(np.array(picture.convert("RGB")), (2, 2), (2, 2), "edge")
    )


def test_five_and_ten_crops():
    def five(image):
        return [image[:4, :6], image[:4, -6:], image[-4:, :6], image[-4:, -6:], image[4:8, 6:12]]

    assert_same(np.array(v.FiveCrop((4, 6))(PICTURE)), five(RGB))
    assert_same(np.array(v.TenCrop((4, 6), True)(PICTURE)), five(RGB) + five(RGB[::-1]))
    steps = [v.Decode(to_pil=True), v.TenCrop((4, 6)), lambda *crops: np.stack(crops)]
    assert_same(mapped(steps, encoded(RGB, "PNG")), five(RGB) + five(RGB[:, ::-1]))
    with pytest.raises(TypeError, match="expected one PIL image"):
        v.FiveCrop(4)(RGB)
    with pytest.raises(ValueError, match="larger than the image"):
        v.FiveCrop(13)(PICTURE)


BOXES = np.float32([[2, 1, 6, 4, 7], [10, 6, 8, 6, 8]])


@pytest.mark.parametrize(
    ("transform", "alone", "boxes"),
    [
        (v.ResizeWithBBox((6, 36)), v.Resize((6, 36)), BOXES * [2, 0.5, 2, 0.5, 1]),
        (v.RandomResizeWithBBox(12), v.Resize(12), BOXES),
        (v.RandomHorizontalFlipWithBBox(1), v.HorizontalFlip(), [[10, 1, 6, 4, 7], [0, 6, 8, 6, 8]]),
        (v.RandomVerticalFlipWithBBox(1), v.VerticalFlip(), [[2, 7, 6, 4, 7], [10, 0, 8, 6, 8]]),
        (v.RandomCropWithBBox((16, 20), (1, 2)), v.Pad((1, 2)), np.add(BOXES, [1, 2, 0, 0, 0])),
        (
            v.RandomResizedCropWithBBox(12, (2, 2), (1, 1)),
            v.CenterCrop(12),
            [[0, 1, 5, 4, 7], [7, 6, 5, 6, 8]],
        ),
    ],
)
def test_boxes_follow_the_image(run, transform, alone, boxes):
    image, moved = run(transform, RGB, BOXES)
    assert_same(image, alone(RGB))
    assert_same(moved, np.float32(boxes))
    assert run(transform, RGB, BOXES[:0])[1].shape == (0, 5)


def test_a_crop_clips_boxes_and_drops_those_outside():
    marked = np.zeros((12, 18), np.uint8)
    marked[1:5, 2:8], marked[6:, 10:] = 7, 8
    counts = set()
    for _ in range(100):
        image, boxes = v.RandomCropWithBBox(4)(marked, BOXES)
        painted = np.zeros_like(image)
        for x, y, width, height, label in boxes.astype(int):
            assert width > 0 and height > 0 and x + width <= 4 and y + height <= 4
            painted[y : y + height, x : x + width] = label
        assert_same(painted, image)
        counts.add(len(boxes))
    assert counts >= {0, 1}


def test_augmenting_the_inside_of_boxes(run):
    expected = RGB.copy()
    expected[1:5, 2:8], expected[6:, 10:] = RGB[1:5, 7:1:-1], RGB[6:, :9:-1]
    image, boxes = run(v.BoundingBoxAugment(v.HorizontalFlip(), 1), RGB, BOXES)
    assert_same(image, expected)
    assert_same(boxes, BOXES)
    assert_same(run(v.BoundingBoxAugment(v.HorizontalFlip(), 0), RGB, BOXES)[0], RGB)


@pytest.mark.parametrize(
    ("transform", "columns", "message"),
    [
        (v.Crop((10, 0), 5), [RGB], "Crop: a region of 5x5 at top 10 .* 12x18"),
        (v.RandomCrop(13), [RGB], "larger than the image.*pad_if_needed"),
        (v.RandomCrop(2), [RGB, SQUARE], "same height and width"),
        (v.CenterCrop(12), [RGB.transpose(2, 0, 1)], "3 times the image"),
        (v.PadToSize(20, (0, 3)), [RGB], "does not fit"),
        (v.Pad(2**31 - 1), [RGB], "cannot make an image"),
        (v.Pad(1), [RGB[None]], "one image"),
        (v.Pad(1), [RGB, RGB], "one column"),
        (v.RandomHorizontalFlip(0), [RGB.astype(np.int64)], "Int64"),
        (v.HorizontalFlip(), [encoded(RGB, "PNG")], "expected an image"),
        (v.Rotate(1, Inter.ANTIALIAS), [RGB], "only resize"),
        (v.SlicePatches(13, 1), [RGB], "cannot slice"),
        (v.ResizeWithBBox(4), [RGB], "two columns"),
        (v.ResizeWithBBox(4), [RGB, BOXES[:, :3]], "at least 4"),
        (v.ResizeWithBBox(4), [RGB, BOXES + 1], "out of bounds"),
        (v.ResizeWithBBox(4), [RGB, BOXES * np.nan], "out of bounds"),
        (v.ResizeWithBBox(4), [RGB, -BOXES], "negative"),
    ],
)
def test_bad_images(run, transform, columns, message):
    with pytest.raises(RuntimeError, match=message):
        run(transform, *columns)


@pytest.mark.parametrize(
    ("kind", "arguments", "error"),
    [
        (v.CenterCrop, [0], ValueError),
        (v.CenterCrop, [2.5], TypeError),
        (v.Crop, [(-1, 0), 2], ValueError),
        (v.Pad, [(1, 2, 3)], ValueError),
        (v.Pad, [1, 256], ValueError),
        (v.Pad, [1, 0, "edge"], TypeError),
        (v.RandomHorizontalFlip, [1.5], ValueError),
        (v.RandomResizedCrop, [8, (1, 0.5)], ValueError),
        (v.RandomResizedCrop, [8, (0.5, 1), (0, 1)], ValueError),
        (v.RandomRotation, [-1], ValueError),
        (v.Rotate, [float("nan")], ValueError),
        (v.Affine, [0, (2, 0), 1, 0], ValueError),
        (v.RandomAffine, [0, None, (0, 0)], ValueError),
        (v.Perspective, [CORNERS[:3], CORNERS], TypeError),
        (v.BoundingBoxAugment, [np.flip], TypeError),
        (v.Decode, [1], TypeError),
    ],
)
def test_bad_arguments(kind, arguments, error):
    with pytest.raises(error, match=kind.__name__):
        kind(*arguments)


def test_pixels_are_mindspores(mindspore_python, tmp_path):
    colour = photo(37, 53) + noise(37, 53, 3) // 10
    picture = Image.fromarray(colour)
    inputs = {"colour": colour, "boxes": np.float32([[3, 4, 20, 10, 1], [30.5, 10.25, 22.5, 20, 2]])}
    inputs["progressive"] = encoded(picture, "JPEG", progressive=True)
    for kind, modes in {"JPEG": "RGB L CMYK", "PNG": "RGB RGBA L P", "BMP": "RGB P"}.items():
        inputs |= {f"{mode} {kind}": encoded(picture.convert(mode), kind) for mode in modes.split()}
    np.savez(tmp_path / "inputs.npz", **inputs)
    command = [mindspore_python, "-I", geometry_script.__file__, "inputs.npz", "results.npz"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    theirs, ours = dict(np.load(tmp_path / "results.npz")), geometry_script.as_arrays(inputs)
    assert ours.keys() == theirs.keys()
    for label, expected in theirs.items():
        assert (ours[label].shape, ours[label].dtype) == (expected.shape, expected.dtype), label
        tolerance = 1 if expected.dtype == np.uint8 else 1e-3
        np.testing.assert_allclose(ours[label].astype(float), expected, rtol=0, atol=tolerance, err_msg=label)
