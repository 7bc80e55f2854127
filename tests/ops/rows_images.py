"""Rows for warping, cropping and rearranging images, for their colours, and for boxes."""

import colorsys

import numpy as np

import ascus
from ascus import Tensor, ops
from tests.ops import references as ref
from tests.ops import window_references as wref
from tests.ops.row import EVERY, Input, N, Op, chances, indices, positive, real

IMAGES, COLORS = real(2, 2, 4, 5), chances(2, 2, 3, 3)
UNIT_GRID = real(2, 3, 2, 2, low=-1.3, high=1.3)
ROIS = [[1, 1.0, 0.5, 7.0, 4.0], [0, -5.0, 3.0, 2.5, 12.0], [1, 3.0, 3.0, 3.5, 3.5]]
MEANS, STDS = (0.1, 0.0, -0.2, 0.3), (0.5, 1.0, 2.0, 1.5)


def shuffled(x, side):
    result = np.zeros(
        (*x.shape[:-3], x.shape[-3] // side**2, x.shape[-2] * side, x.shape[-1] * side), x.dtype
    )
    for i, j in np.ndindex(side, side):
        result[..., i::side, j::side] = x[..., i * side + j :: side**2, :, :]
    return result


def phases(x, sides):
    """The images made of each place within the blocks."""
    return [x[..., *map(slice, place, [None] * len(sides), sides)] for place in np.ndindex(*sides)]


def interleaved(parts, sides):
    lead, spatial = parts[0].shape[: -len(sides)], parts[0].shape[-len(sides) :]
    result = np.zeros((*lead, *np.multiply(spatial, sides)), parts[0].dtype)
    for view, part in zip(phases(result, sides), parts, strict=True):
        view[...] = part
    return result


def by_pixel(function):
    """A NaN in one channel spoils what depends on all three."""
    return lambda x, *amounts: np.apply_along_axis(
        lambda pixel: np.full(3, np.nan) if np.isnan(pixel).any() else function(*pixel, *amounts), -1, x
    )


def turned(r, g, b, delta):
    hue, *rest = colorsys.rgb_to_hsv(r, g, b)
    return colorsys.hsv_to_rgb((hue + delta) % 1, *rest)


def saturated(r, g, b, scale):
    hue, saturation, value = colorsys.rgb_to_hsv(r, g, b)
    return colorsys.hsv_to_rgb(hue, min(saturation * scale, 1), value)


def encoded(anchors, truths):
    sides, true_sides = (b[:, 2:] - b[:, :2] + 1 for b in (anchors, truths))
    moves = (truths[:, :2] + true_sides / 2 - anchors[:, :2] - sides / 2) / sides
    return (np.concatenate([moves, np.log(true_sides / sides)], 1) - MEANS) / STDS


def decoded(anchors, deltas):
    deltas, sides = deltas * STDS + MEANS, anchors[:, 2:] - anchors[:, :2] + 1
    centres = (anchors[:, :2] + anchors[:, 2:]) / 2 + sides * deltas[:, :2]
    reaches = (sides * np.clip(np.exp(deltas[:, 2:]), 0.25, 4) - 1) / 2
    return np.clip(np.concatenate([centres - reaches, centres + reaches], 1), 0, [4, 3, 4, 3])


def ranked_and_suppressed(rows):
    rows = rows[np.argsort(-np.nan_to_num(rows[:, 4], nan=np.inf), kind="stable")]
    return rows, np.arange(len(rows)), wref.suppressed(rows, 0.2)


class Boxes(Input):
    """Rows whose second corner lies beyond their first."""

    def draw(self, random, dtype, batch):
        rows = super().draw(random, dtype, batch)
        rows[:, 2:4] += rows[:, :2]
        return rows


def boxes(count, width=4):
    return Boxes((count, width), 0.5, 3.0)


def fixed(rows):
    """An operand that the laws leave alone."""
    return Tensor(rows, ascus.float64)


# fmt: off
WARPING = [
    Op(ops.grid_sample, wref.grid_sample, IMAGES, UNIT_GRID, slack=4),
    Op(ops.grid_sample, lambda x, g: wref.grid_sample(x, g, True, "border", True), IMAGES, UNIT_GRID, "nearest", "border", True),
    Op(ops.GridSampler2D(padding_mode="reflection"), lambda x, g: wref.grid_sample(x, g, padding="reflection"), IMAGES, real(2, 3, 2, 2, low=-6, high=6), slack=4),
    Op(ops.GridSampler3D(align_corners=True), lambda x, g: wref.grid_sample(x, g, corners=True), real(1, 2, 3, 2, 4), real(1, 2, 2, 2, 3, low=-1.2, high=1.2), slack=4),
    Op(ops.affine_grid, lambda t: wref.affine_grid(t, (3, 4), False), real(2, 2, 3), (2, 1, 3, 4)),
    Op(ops.AffineGrid(True), lambda t: wref.affine_grid(t, (2, 3, 4), True), real(2, 3, 4), (2, 1, 2, 3, 4)),
    Op(ops.DeformableOffsets((1, 1, 2, 2), (1, 1, 1, 1), (2, 2), deformable_groups=2), lambda x, o: wref.deformed(x, o, 2, 1, 2), real(1, 4, 3, 4), real(1, 24, 2, 3), slack=4),
    Op(ops.deformable_conv2d, lambda x, w, o: ref.conv(wref.deformed(x, o, 1, 0, 1), w, (2, 2), (1, 1), (0, 0), (0, 0)), real(2, 2, 3, 3), real(3, 2, 2, 2), real(2, 12, 2, 2), (2, 2), (1, 1, 1, 1), (0, 0, 0, 0), slack=4),
]

CROPPING = [
    Op(ops.ROIAlign(2, 3, 0.5), lambda x: wref.roi_align(x, ROIS, (2, 3), 0.5, 2, 1), IMAGES, fixed(ROIS), slack=2),
    Op(ops.ROIAlign(2, 1, 0.5, 3, 0), lambda x: wref.roi_align(x, ROIS, (2, 1), 0.5, 3, 0), IMAGES, fixed(ROIS), slack=2),
    Op(ops.ExtractGlimpse(False, False, False, "zero"), lambda x: np.stack([np.pad(x[0, :2, 1:3], ((1, 0), (0, 0), (0, 0))), x[1, 1:4, :2]]), real(2, 4, 3, 2), (3, 2), fixed([[0.0, 2.0], [2.5, 1.0]])),
]

REARRANGING = [
    Op(ops.pixel_shuffle, lambda x: shuffled(x, 2), real(N, 8, 2, 3), 2, kinds=EVERY),
    Op(ops.pixel_unshuffle, lambda x: np.stack(phases(x, (2, 2)), 1).reshape(8, 2, 3), real(2, 4, 6), 2),
    Op(ops.DepthToSpace(2), lambda x: interleaved(np.split(x, 4, 1), (2, 2)), real(N, 8, 2, 3)),
    Op(ops.SpaceToDepth(2), lambda x: np.concatenate(phases(x, (2, 2)), 1), real(N, 2, 4, 6)),
    Op(ops.channel_shuffle, lambda x: x[:, [0, 3, 1, 4, 2, 5]], real(N, 6, 2, 1), 2),
    Op(ops.ChannelShuffle(3), lambda x: x[:, [0, 2, 4, 1, 3, 5]], real(1, 6, 2, 1, 2)),
    Op(ops.space_to_batch_nd, lambda x: np.concatenate(phases(np.pad(x, ((0, 0), (0, 0), (1, 0), (0, 2))), (2, 3))), real(N, 2, 3, 4), (2, 3), [[1, 0], [0, 2]], kinds=EVERY),
    Op(ops.SpaceToBatchND(3, [[0, 0]]), lambda x: np.concatenate(phases(x, (3,))), real(2, 6)),
    Op(ops.SpaceToBatch(2, [[0, 0], [0, 0]]), lambda x: np.concatenate(phases(x, (2, 2))), real(2, 1, 2, 4)),
    Op(ops.batch_to_space_nd, lambda x: interleaved(np.split(x, 6), (2, 3))[..., 1:, :-2], real(12, 2, 2, 2), (2, 3), [[1, 0], [0, 2]]),
    Op(ops.BatchToSpaceND(3, [[0, 1]]), lambda x: interleaved(np.split(x, 3), (3,))[:, :-1], real(6, 2)),
    Op(ops.BatchToSpace(2, [[0, 0], [0, 0]]), lambda x: interleaved(np.split(x, 4), (2, 2)), real(4, 1, 2, 3)),
    Op(ops.DataFormatDimMap(), lambda x: np.array([0, 3, 1, 2])[x], indices(9, low=-4, below=4)),
    Op(ops.DataFormatVecPermute(), lambda x: x[[0, 3, 1, 2]], indices(4, 2, below=99)),
]

COLOR_SPACES = [
    Op(ops.RGBToHSV(), by_pixel(colorsys.rgb_to_hsv), COLORS),
    Op(ops.HSVToRGB(), by_pixel(colorsys.hsv_to_rgb), COLORS, slack=2),
    Op(ops.AdjustHue(), by_pixel(turned), COLORS, real(low=-1, high=1), slack=2),
    Op(ops.AdjustSaturation(), by_pixel(saturated), COLORS, positive(), slack=2),
    Op(ops.AdjustContrastv2(), lambda x, k: x * k + x.mean((1, 2), keepdims=True) * (1 - k), COLORS, positive()),
]

BOXES = [
    Op(ops.iou, wref.iou, boxes(4), boxes(3)),
    Op(ops.IOU("iof"), lambda a, b: wref.iou(a, b, True), boxes(2), boxes(3)),
    Op(ops.rotated_iou, wref.rotated_iou, positive(2, 3, 5), Input((2, 2, 5), 1.0, 3.0), slack=4),
    Op(ops.bounding_box_encode, encoded, boxes(N), boxes(N), MEANS, STDS),
    Op(ops.BoundingBoxEncode(MEANS, STDS), encoded, boxes(2), boxes(2)),
    Op(ops.bounding_box_decode, decoded, boxes(N), real(N, 4, low=-1, high=1), (3, 4), MEANS, STDS, 0.25, slack=2),
    Op(ops.BoundingBoxDecode((3, 4), MEANS, STDS, 0.25), decoded, boxes(2), real(2, 4, low=-1, high=1), slack=2),
    Op(ops.check_valid, lambda b: (b[:, :2] >= 0).all(1) & (b[:, 2:] <= [2, 1]).all(1), real(N, 4, low=-1), fixed([4, 6, 0.5])),
    Op(ops.NMSWithMask(0.2), ranked_and_suppressed, boxes(12, 5)),
]

RIVALS, SCORES = Tensor([[0.0, 0, 2, 1], [1, 1, 0, 0], [4, 4, 5, 5], [7, 7, 8, 8]]), Tensor([0.5, 0.75, 0.25, 0.125])
SELECTIONS = [
    (ops.NonMaxSuppressionV3(), (RIVALS, SCORES, Tensor(5), Tensor(0.5), Tensor(0.125)), [[1, 0, 2]]),
    (ops.NonMaxSuppressionV3(), (RIVALS, SCORES, 2, 0.4, 0.0), [[1, 2]]),
    (ops.NonMaxSuppressionWithOverlaps(), (Tensor([[1, 0.5, 0], [0, 1, 0.9], [0, 0, 1]]), SCORES[:3], Tensor(5), 0.5, 0.0), [[1, 2]]),
    (
        ops.CombinedNonMaxSuppression(True, False),
        (RIVALS[None, :3, None], Tensor([[[0.5, 0.25], [0.75, 0.125], [0.125, 1]]]), Tensor(2), Tensor(6), Tensor(0.4), Tensor(0.125)),
        [[[[4, 4, 5, 5], [1, 1, 0, 0], [0, 0, 2, 1], [0, 0, 0, 0]]], [[1, 0.75, 0.25, 0]], [[1, 0, 1, 0]], [3]],
    ),
]
# fmt: on

# These give Float32 whatever they take, or draw at random: see test_images.py.
TESTED_ELSEWHERE = [
    ops.CropAndResize,
    ops.crop_and_resize,
    ops.ResizeArea,
    ops.ScaleAndTranslate,
    ops.SampleDistortedBoundingBoxV2,
]
