"""Erasing, mixing and the automatic policies."""

import numpy as np
import pytest

from ascus import dataset as ds
from ascus.dataset import vision as v
from ascus.dataset.vision import py_transforms
from tests.dataset.helpers import values
from tests.dataset.images import assert_same, called, mapped, noise, photo

RGB = photo(20, 24) + noise(20, 24, 3) // 10
#: Each image is filled with its own number, so the mean of any mixture follows from its label.
BATCH = np.arange(8, dtype=np.float32).reshape(8, 1, 1, 1) * np.ones((3, 10, 12), np.float32)
LABELS = np.eye(8, dtype=np.int32)
NCHW, NHWC = v.ImageBatchFormat.NCHW, v.ImageBatchFormat.NHWC
either_way = pytest.mark.parametrize("run", [called, mapped])


@pytest.fixture(autouse=True)
def seeded(default_config):
    ds.config.set_seed(0)


def extent(mask):
    """The height and width of the rectangle that a mask must be."""
    lines, columns = mask.any(1), mask.any(0)
    assert_same(mask, np.outer(lines, columns))
    return int(lines.sum()), int(columns.sum())


@either_way
@pytest.mark.parametrize("value", [7, (1, 2, 3)])
def test_erase(run, value):
    expected = RGB.copy()
    expected[15:, 2:6] = value
    assert_same(run(v.Erase(15, 2, 9, 4, value), RGB), expected)
    assert_same(run(v.Erase(0, 99, 9, 4, value), RGB), RGB)


@pytest.mark.parametrize("inplace", [False, True])
def test_inplace(inplace):
    for transform in v.Erase(0, 0, 2, 2, inplace=inplace), v.RandomErasing(1, inplace=inplace):
        image = np.ones((3, 30, 30))
        result = transform(image)
        assert not result.all()
        assert (result is image, image.all()) == (inplace, not inplace)


@pytest.mark.parametrize(
    ("transform", "axis"), [(v.CutOut(3), 2), (v.CutOut(3, is_hwc=False), 0), (py_transforms.Cutout(3), 0)]
)
def test_cut_out(transform, axis):
    image = np.moveaxis(np.ones((2, 6, 8), np.uint8), 0, axis)
    masks = np.array([np.moveaxis(transform(image), axis, 0) == 0 for _ in range(300)])
    assert_same(masks[:, 0], masks[:, 1])
    assert {extent(mask) for mask in masks[:, 0]} - {(0, 0)} == {(h, w) for h in (1, 2, 3) for w in (1, 2, 3)}
    assert masks.any((1, 2, 3)).all() == isinstance(transform, py_transforms.Cutout)
    assert masks.any(0).all()
    assert 9 < (v.CutOut(3, 5)(np.ones((99, 99))) == 0).sum() <= 45


def test_random_erasing():
    zeros = np.zeros((3, 40, 40), np.float32)
    result = v.RandomErasing(1, (0.125, 0.125), (2, 2), (1, 2, 3))(zeros)
    assert extent(result[0] == 1) == (10, 20)
    assert_same(result, result[0] * np.float32([1, 2, 3])[:, None, None])
    patch = v.RandomErasing(1, (0.5, 0.5), (1, 1), "random")(zeros)
    assert (patch[patch != 0].mean(), patch[patch != 0].std()) == pytest.approx((0, 1), abs=0.1)
    assert_same(v.RandomErasing(1, (2, 2), value=1)(zeros), zeros)
    assert sum(v.RandomErasing(0.25, value=1)(zeros).any() for _ in range(400)) == pytest.approx(100, abs=30)


@either_way
@pytest.mark.parametrize(
    ("transform", "axes", "dtype"),
    [
        (v.MixUpBatch(), (0, 1, 2, 3), np.float32),
        (v.CutMixBatch(NCHW), (0, 1, 2, 3), np.float32),
        (v.CutMixBatch(NHWC, 2, 0.8), (0, 2, 3, 1), np.float32),
        (v.MixUp(8, 1), (0, 1, 2, 3), np.float64),
    ],
)
def test_labels_follow_images(run, transform, axes, dtype):
    images, labels = run(transform, BATCH.transpose(axes), LABELS)
    assert (images.shape, images.dtype, labels.dtype) == (BATCH.transpose(axes).shape, dtype, dtype)
    assert labels.sum(1) == pytest.approx(np.ones(8))
    assert 8 < np.count_nonzero(labels) <= 16
    assert images.mean((1, 2, 3)) == pytest.approx(labels @ np.arange(8), abs=1e-5)


def test_cut_mix_pastes_rectangles():
    images, _ = v.CutMixBatch(NHWC)(np.uint8(BATCH.transpose(0, 2, 3, 1)), LABELS)
    assert_same(images[..., 0], images[..., 2])
    assert max(extent(image[..., 0] != number) for number, image in enumerate(images)) > (0, 0)
    assert_same(v.CutMixBatch(NCHW, prob=0)(BATCH, LABELS)[0], BATCH)


def test_a_blend_of_equal_levels_is_that_level():
    images = np.tile(RGB, (8, 1, 1, 1))
    assert_same(v.MixUpBatch()(images, LABELS)[0], images)


@pytest.mark.parametrize("alpha", [1e-5, 0.2, 1, 8])
def test_shares_follow_the_beta_distribution(alpha):
    _, labels = v.MixUp(4000, alpha)(np.zeros((4000, 1, 1, 1)), np.eye(2)[np.arange(4000) % 2])
    shares = labels[np.arange(4000), np.arange(4000) % 2]
    assert (shares.mean(), shares.var()) == pytest.approx((0.5, 1 / (8 * alpha + 4)), rel=0.07)


def test_a_batch_size_of_one_draws_one_share():
    shares = v.MixUp(1, 1)(BATCH, LABELS)[1].diagonal()
    assert 0 < shares.min() == shares.max() < 1


def test_mix_up_with_the_last_batch():
    transform = v.MixUp(8, 1, is_single=False)
    first, _ = transform(BATCH * 0, LABELS * 0)
    first += 99
    images, labels = transform(BATCH, LABELS)
    assert_same(labels > 0, LABELS > 0)
    assert images.mean((1, 2, 3)) == pytest.approx(labels.diagonal() * np.arange(8))


def distinct(transform, count):
    return {transform(RGB).tobytes() for _ in range(count)}


def test_rand_augment_draws_from_its_operations():
    signs = [-1, 1]
    kinds = [v.AdjustBrightness, v.AdjustSaturation, v.AdjustContrast, v.AdjustSharpness]
    shear = np.degrees(0.15)
    operations = [kind(1 + sign * 0.45) for kind in kinds for sign in signs]
    operations += [v.ToNumpy(), v.Posterize(6), v.Solarize((127.5, 255)), v.AutoContrast(), v.Equalize()]
    for sign in signs:
        operations += [
            v.Rotate(sign * 15, fill_value=9),
            v.Affine(0, (0, 0), 1, (sign * shear, 0), fill_value=9),
            v.Affine(0, (0, 0), 1, (0, sign * shear), fill_value=9),
            v.Affine(0, (sign * 5 / 24, 0), 1, (0, 0), fill_value=9),
            v.Affine(0, (0, sign * 4 / 20), 1, (0, 0), fill_value=9),
        ]
    expected = {operation(RGB).tobytes() for operation in operations}
    assert distinct(v.RandAugment(1, 15, fill_value=9), 400) == expected
    assert len(distinct(v.RandAugment(2, 15), 400)) > 200
    assert distinct(v.RandAugment(0), 5) == {RGB.tobytes()}


def test_trivial_augment_reaches_its_wide_limits():
    results = distinct(v.TrivialAugmentWide(2, v.Inter.BILINEAR), 600)
    for operation in v.Posterize(2), v.AdjustBrightness(1.99), v.Rotate(-135, v.Inter.BILINEAR), v.Invert():
        assert operation(RGB).tobytes() in results


@pytest.mark.parametrize(
    ("policy", "first", "second"),
    [
        (v.AutoAugmentPolicy.IMAGENET, v.AdjustSaturation(1.4), v.AdjustContrast(1.8)),
        (v.AutoAugmentPolicy.CIFAR10, v.AdjustSharpness(1.1), v.AdjustSharpness(0.7)),
        (v.AutoAugmentPolicy.SVHN, v.Equalize(), v.Rotate(10)),
    ],
)
def test_each_policy_has_its_own_pairs(policy, first, second):
    pair = second(first(RGB)).tobytes()
    assert [other for other in v.AutoAugmentPolicy if pair in distinct(v.AutoAugment(other), 800)] == [policy]


@pytest.mark.parametrize("image", [RGB[:6, :6], RGB[:6, :6, :1], RGB[:6, :6, 0]], ids=["RGB", "grey", "flat"])
def test_augmentation_is_the_same_on_any_number_of_workers(image):
    def results(workers):
        ds.config.set_seed(1)
        steps = [
            v.AutoAugment(),
            v.RandAugment(),
            v.TrivialAugmentWide(),
            v.RandomColorAdjust(1, 1, 1, 0.5),
            v.CutOut(2),
        ]
        return np.array(values(ds.NumpySlicesDataset([image] * 60).map(steps, num_parallel_workers=workers)))

    alone = results(1)
    assert_same(results(4), alone)
    assert alone.shape[1:] == image.shape
    assert len(np.unique(alone, axis=0)) > 40


@either_way
@pytest.mark.parametrize(
    ("transform", "columns", "message"),
    [
        (v.CutOut(5), [RGB.T], "CutOut: length is 5.* height 3 .* HWC"),
        (v.Erase(0, 0, 1, 1, (1, 2, 3)), [RGB[..., :2]], "value is for 3 channels"),
        (v.RandomErasing(1), [BATCH], "one image"),
        (v.MixUpBatch(), [BATCH], "two columns"),
        (v.MixUpBatch(), [RGB, LABELS], r"after batch\(\)"),
        (v.CutMixBatch(NCHW), [BATCH, np.arange(8)], "one-hot label for each of the 8"),
        (v.MixUp(9, 1), [BATCH, LABELS], "batch_size is 9"),
        (v.AutoAugment(), [RGB / 2], "AutoAugment: expected one RGB or grey image of UInt8"),
    ],
)
def test_bad_columns(run, transform, columns, message):
    with pytest.raises(RuntimeError, match=message):
        run(transform, *columns)


@pytest.mark.parametrize(
    ("kind", "arguments", "error"),
    [
        (v.CutOut, [0], ValueError),
        (v.Erase, [-1, 0, 1, 1], ValueError),
        (v.Erase, [0, 0, 1, 1, (1, 2)], TypeError),
        (v.RandomErasing, [1, (0.3, 0.1)], ValueError),
        (v.RandomErasing, [1, (0, 1), (1, 1), "noise"], ValueError),
        (v.MixUpBatch, [0], ValueError),
        (v.CutMixBatch, ["NCHW"], TypeError),
        (v.AutoAugment, ["imagenet"], TypeError),
        (v.RandAugment, [2, 31], ValueError),
        (v.TrivialAugmentWide, [31, v.Inter.PILCUBIC], ValueError),
        (v.UniformAugment, [[abs], 2], ValueError),
        (v.RandomSelectSubpolicy, [[[]]], ValueError),
        (v.RandomSelectSubpolicy, [[[(abs, 2)]]], ValueError),
        (v.RandomSelectSubpolicy, [[[(1, 1)]]], TypeError),
    ],
)
def test_bad_arguments(kind, arguments, error):
    with pytest.raises(error, match=kind.__name__):
        kind(*arguments)
