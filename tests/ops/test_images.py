"""What the rows of images and boxes leave out: Float32 results, chance, extreme values and refusals."""

import numpy as np
import pytest

import ascus
from ascus import Tensor, ops
from tests.graph.helpers import compile_count
from tests.ops import window_references as wref

in_both_modes = pytest.mark.parametrize("wrap", [lambda f: f, ascus.jit], ids=["eager", "compiled"])
VALUES = np.random.default_rng(0).normal(size=(2, 4, 5, 3))
X, BOXES = Tensor(VALUES, ascus.float32), Tensor([[0.1, 0.2, 0.9, 0.7], [0.8, -0.4, 0.3, 1.2]])
SQUARES = (Tensor(np.arange(8.0)) ** 2).reshape(1, 1, 8, 1)


@in_both_modes
def test_crops_and_their_gradients_match_the_reference(wrap):
    def like(x, boxes):
        return wref.crop_and_resize(x, boxes, [1, 0], (3, 4), 0.5)

    def crop(x, boxes):
        return ops.crop_and_resize(x, boxes, Tensor([1, 0]), (3, 4), extrapolation_value=0.5)

    boxes = BOXES.asnumpy().astype(np.float64)
    result = wrap(crop)(Tensor(VALUES), BOXES)
    assert result.dtype is ascus.float32
    np.testing.assert_allclose(result, like(VALUES, boxes), atol=1e-5)
    by_pixel, by_box = wrap(ascus.grad(crop, (0, 1)))(X, Tensor(boxes + 0.01, ascus.float32))
    moved = like(VALUES * (1 + 1e-6), boxes + 0.01 + 1e-6 * boxes) - like(VALUES, boxes + 0.01)
    assert float((by_pixel * X).sum() + (by_box * BOXES).sum()) == pytest.approx(moved.sum() / 1e-6, 1e-3)


@pytest.mark.parametrize("size", range(2, 30, 3))
def test_a_crop_to_the_very_edge_is_inside(size):
    crops = ops.crop_and_resize(
        ops.ones((1, 7, 11, 1)), Tensor([[0.3, 0.1, 1, 1]]), Tensor([0]), (size, size)
    )
    np.testing.assert_allclose(crops, 1, 1e-6)


def moved(kernel, scale, antialias=True, shift=0.25):
    return lambda x: ops.ScaleAndTranslate(kernel, antialias)(
        x, (1, 4), Tensor([1, scale]), Tensor([0, shift])
    )


def cropped(method, x0, x1):
    return lambda x: ops.CropAndResize(method, -1.0)(x, Tensor([[0, x0, 0, x1]]), Tensor([0]), (1, 4))


@in_both_modes
@pytest.mark.parametrize(
    ("resize", "from_mindspore"),
    [
        (lambda x: ops.ResizeArea()(x[:, :, :5], (1, 3)), [0.4, 4.4, 13.2]),
        (lambda x: ops.ResizeArea(True)(x[:, :, :5], (1, 3)), [0.5, 6.5, 16]),
        (lambda x: ops.ResizeArea(True)(x[:, :, :3], (1, 5)), [0, 0, 1, 1, 4]),
        (moved("triangle", 0.5), [0.3333, 4.5, 16.5, 36.5]),
        (moved("box", 0.5), [0.3333, 4.5, 16.5, 36.5]),
        (moved("gaussian", 0.7, shift=0.2), [0.288, 2.3471, 8.1965, 18.3253]),
        (moved("keyscubic", 0.7, shift=0.2), [-0.0396, 1.8776, 7.6154, 17.9988]),
        (moved("lanczos1", 1.7, shift=2.2), [0, 0, 0, 0.1147]),
        (moved("mitchellcubic", 0.5, False), [0.0588, 4.1111, 16.1111, 36.1111]),
        (moved("lanczos3", 0.5), [0, 3.7497, 15.3751, 37.906]),
        (cropped("nearest", 0.1, 1.2), [1, 9, 36, -1]),
        (
            lambda x: ops.grid_sample(x.reshape(1, 1, 1, 8), Tensor([[[[-0.75, 0], [-0.25, 0]]]]), "nearest"),
            [1, 9],
        ),
        (
            lambda x: ops.ROIAlign(1, 1, 1.0, 0, 0)(
                ops.arange(16.0).reshape(1, 1, 4, 4) ** 2, Tensor([[0, 0, 0, 3, 2.5]])
            ),
            [52.1667],
        ),
        (cropped("bilinear_v2", 0.15, 0.72), [1.375, 5.875, 13.375, 23.875]),
        (lambda x: ops.ResizeLinear1D("half_pixel")(x[..., 0], (1,)), [0]),
    ],
)
def test_samples_lie_where_mindspore_puts_them(wrap, resize, from_mindspore):
    np.testing.assert_allclose(wrap(resize)(SQUARES.float()).asnumpy().ravel(), from_mindspore, atol=1e-4)


@in_both_modes
def test_regions_choose_their_own_numbers_of_samples(wrap):
    rois = [[1, 0.0, 0.5, 2.0, 4.0], [0, 1.0, 1.0, 1.5, 1.5]]
    result = wrap(lambda x, rois: ops.ROIAlign(2, 1, 1.0, 0)(x, rois))(X, Tensor(rois))
    np.testing.assert_allclose(result, wref.roi_align(VALUES, rois, (2, 1), 1, 0, 1), atol=1e-5)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: ops.interpolate(x, scale_factor=2.0),
        lambda x: ops.interpolate(x, (3, 4), mode="bilinear"),
        lambda x: ops.interpolate(x, scale_factor=2.0, mode="bicubic"),
        lambda x: ops.grid_sample(x, x[..., :2]),
        lambda x: ops.ROIAlign(2, 2, 1.0)(x, Tensor([[0.0, 1, 1, 6, 6]])),
        lambda x: ops.adaptive_max_pool2d(x, 3),
        lambda x: ops.adaptive_avg_pool2d(x, 3),
        lambda x: ops.fold(ops.unfold(x, 2), x.shape[2:], 2),
        lambda x: ops.max_unpool2d(*ops.max_pool2d(x, 2, return_indices=True), 2),
        lambda x: ops.pixel_shuffle(ops.group_norm(x, 2), 2),
    ],
)
def test_one_graph_serves_images_of_any_size(function):
    declared = ascus.enable_dynamic(x=Tensor(shape=[None, 4, None, None], dtype=ascus.float32))
    compiled = ascus.jit(declared(lambda x: function(x)), fullgraph=True)
    for shape in [(2, 4, 8, 10), (3, 4, 14, 16)]:
        x = Tensor(np.random.default_rng(3).normal(size=shape), ascus.float32)
        np.testing.assert_allclose(compiled(x), function(x), atol=1e-5)
    assert compile_count(compiled, x) == 1


def test_a_grid_may_hold_any_number():
    grid = Tensor([[[[np.inf, 0], [0, -1e30], [np.nan, 0]]]])
    np.testing.assert_array_equal(ops.grid_sample(ops.ones((1, 1, 2, 2)), grid).ravel(), [0, 0, np.nan])
    assert ops.grid_sample(ops.ones((1, 1, 2, 2)), grid[:, :, :2], padding_mode="border").sum() == 2


@pytest.mark.parametrize(("noise", "mean", "deviation"), [("uniform", 0, 3**-0.5), ("gaussian", 10, 0.5)])
def test_noise_surrounds_a_glimpse(noise, mean, deviation):
    ascus.set_seed(1)
    glimpse = ops.ExtractGlimpse(True, True, False, noise)(X[:1], (60, 61), Tensor([[0.0, 0.0]])).asnumpy()[0]
    np.testing.assert_array_equal(glimpse[28:32, 28:33], X[0])
    assert (glimpse[:28].mean(), glimpse[:28].std()) == pytest.approx((mean, deviation), abs=0.03)


@in_both_modes
def test_distorted_boxes_meet_their_constraints(wrap):
    sampler, seen = ops.SampleDistortedBoundingBoxV2(1, 2, (0.8, 1.25), (0.2, 0.6)), set()
    sample = wrap(lambda covered: sampler(Tensor([60, 40, 3]), Tensor([[[0.1, 0.1, 0.5, 0.6]]]), covered))
    for _ in range(10):
        begin, size, box = (result.asnumpy() for result in sample(Tensor([0.5])))
        corners = np.concatenate([begin[:2], begin[:2] + size[:2]])
        np.testing.assert_allclose(box.ravel() * [60, 40, 60, 40], corners, 1e-6)
        assert (begin[2], size[2]) == (0, -1)
        assert 0 <= box.min() <= box.max() <= 1
        assert 0.2 <= size[0] * size[1] / 2400 <= 0.6
        assert 0.78 < size[1] / size[0] < 1.28
        assert wref.shared_area(corners, np.array([6, 4, 30, 24])) >= 239.99
        seen.add(tuple(corners))
    assert len(seen) > 5


def test_the_whole_image_is_the_last_resort():
    sampler = ops.SampleDistortedBoundingBoxV2(area_range=(0.1, 0.2), use_image_if_no_bounding_boxes=True)
    begin, size, _ = sampler(Tensor([9, 8, 3]), ops.zeros((1, 0, 4)), Tensor([1.0]))
    assert (begin.tolist(), size.tolist()) == ([0, 0, 0], [9, 8, -1])


@pytest.mark.parametrize(
    ("query", "options", "expected"),
    [
        ([0, 0, 2, 2, 0], {}, 1),
        ([0, 0, 2, 2, 270], {}, 1),
        ([0, 0, 2, 2, 45], {}, 2**-0.5),
        ([2, 0, 2, 2, 0], {}, 0),
        ([0, 0, 0, 0, 0], {}, 0),
        ([1, 0, 2, 4, 0], {"mode": 1}, 0.5),
        ([1, 0, 3, 2, 90], {"trans": True}, 1 / 3),
    ],
)
def test_rotated_boxes_may_share_edges(query, options, expected):
    result = ops.rotated_iou(Tensor([[[0.0, 0, 2, 2, 0]]]), Tensor([[query]], ascus.float32), **options)
    assert result.item() == pytest.approx(expected, abs=1e-6)


def test_rotated_boxes_at_any_angle_match_clipping():
    boxes = np.random.default_rng(2).uniform([0, 0, 1, 1, -180], [3, 3, 4, 4, 180], (2, 1, 9, 5))
    expected = wref.rotated_iou(*boxes)
    np.testing.assert_allclose(ops.rotated_iou(*map(Tensor, boxes)), expected, atol=1e-12)
    np.testing.assert_allclose(
        ops.rotated_iou(*map(Tensor, boxes), is_cross=False), expected * np.eye(9), atol=1e-12
    )


def test_there_may_be_no_boxes():
    assert ops.NonMaxSuppressionV3()(BOXES[:0], BOXES[:0, 0], 3, 0.5, 0.0).shape == (0,)
    assert [part.shape for part in ops.NMSWithMask()(ops.zeros((0, 5)))] == [(0, 5), (0,), (0,)]
    assert ops.ROIAlign(2, 2, 1.0, 0)(X, ops.zeros((0, 5))).shape == (0, 4, 2, 2)
    assert (
        ops.CombinedNonMaxSuppression()(ops.zeros((1, 0, 1, 4)), ops.zeros((1, 0, 2)), 1, 2, 0.5, 0.0)[3] == 0
    )


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ops.grid_sample(X, X), ValueError, "grid"),
        (lambda: ops.grid_sample(X, X[..., :2].double()), TypeError, "Float64"),
        (lambda: ops.GridSampler2D("bicubic"), ValueError, "mode"),
        (lambda: ops.affine_grid(X[0], (4, 1, 2, 2)), ValueError, "theta"),
        (lambda: ops.DeformableOffsets((2, 1, 1, 1), (0,) * 4, (2, 2)), ValueError, "strides"),
        (lambda: ops.DeformableOffsets((1,) * 4, (0,) * 4, (2, 2))(X, X), ValueError, "offsets"),
        (lambda: ops.crop_and_resize(X, BOXES, Tensor([0, 2]), (2, 2)), ValueError, "batch lacks"),
        (lambda: ops.crop_and_resize(X, BOXES, Tensor([0, 1]), (2, 0)), ValueError, "crop_size"),
        (lambda: ops.ROIAlign(1, 1, 1.0)(X, Tensor([[-1.0, 0, 0, 1, 1]])), ValueError, "batch lacks"),
        (lambda: ops.ROIAlign(1, 1, 1.0, 0)(X, Tensor([[0, 0, 0, np.inf, 1]])), ValueError, "too large"),
        (lambda: ops.ResizeBicubic(True, True), ValueError, "cannot both"),
        (lambda: ops.UpsampleNearest3D()(X[None]), ValueError, "either size"),
        (lambda: moved("box", 0.0)(X), ValueError, "positive"),
        (lambda: ops.pixel_shuffle(X, 3), ValueError, "divisible by 9"),
        (lambda: ops.DepthToSpace(1), ValueError, "block_size"),
        (lambda: ops.space_to_batch_nd(X, 2, [[0, 0]]), ValueError, "whole blocks"),
        (lambda: ops.batch_to_space_nd(X, 2, [[3, 3]]), ValueError, "leave nothing"),
        (lambda: ops.IOU("giou"), KeyError, "mode"),
        (lambda: ops.iou(BOXES, BOXES.T), ValueError, "gt_boxes"),
        (lambda: ops.NonMaxSuppressionV3()(BOXES, BOXES[:, 0], 1, 1.5, 0.0), ValueError, "iou_threshold"),
        (lambda: ops.RGBToHSV()(BOXES), ValueError, "size 3"),
    ],
)
def test_bad_input_names_its_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()
