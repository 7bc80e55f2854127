"""Rows for the operators that MindSpore keeps in `ops.operations` alone, and for batch statistics."""

import math

import numpy as np

import ascus
from ascus import Tensor, mint, ops
from tests.ops import references as ref
from tests.ops import window_references as wref
from tests.ops.row import DRAWN_SHAPE, EVERY, N, Op, covering, indices, positive, real
from tests.ops.rows_images import fixed
from tests.ops.rows_resizing import IMAGE, LINE, corners, cubic, edges, linear, nearest, resized, start

X, PAIR, PER_IMAGE, UNUSED = real(N, 4), real(2), real(2, 3, 1, 1), Tensor([0.0])
REGIONS = [[1, 1.0, 0.6, 7.0, 9.0], [0, -9.0, 3.0, 2.5, 14.0], [1, 5.0, 5.0, 3.0, 3.0], [0, 0, 0, 10, 8]]
BOXES, BOX_IMAGES = np.array([[0.1, 0.2, 0.7, 0.9], [0.9, -0.3, 0.15, 0.6]]), Tensor([1, 0], ascus.int32)
COUNTS = np.array([2.0, 5.0, 3.0])


def position_pooled(x):
    def span(low, high, cell):
        low, high = (math.trunc(end / 2 + math.copysign(0.5, end)) for end in (low, high))
        side = max(high - low, 0.1) / 2
        return slice(max(math.floor(low + cell * side), 0), max(math.ceil(low + (cell + 1) * side), 0))

    result = np.zeros((len(REGIONS), 2, 2, 2))
    for r, d, i, j in np.ndindex(result.shape):
        image, x0, y0, x1, y1 = REGIONS[r]
        cell = x[image, 4 * d + 2 * i + j, :-1, :-1][span(y0, y1, i), span(x0, x1, j)]
        result[r, d, i, j] = cell.mean() if cell.size else 0
    return result


def crop_samples(count, height, width):
    """For each sample inside its image: where it is in the crops, its share of its box, and its place."""
    for b, i, j in np.ndindex(len(BOXES), count, count):
        share = np.array([i, j]) / (count - 1)
        point = BOXES[b, :2] * (1 - share) + BOXES[b, 2:] * share
        if ((point >= 0) & (point <= 1)).all():
            yield (b, i, j), share, point * (height - 1, width - 1)


def image_gradient(grads):
    result = np.zeros((2, 3, 4, 2))
    for at, _, point in crop_samples(3, 3, 4):
        for pixel in np.floor(point).astype(int) + list(np.ndindex(2, 2)):
            result[int(BOX_IMAGES[at[0]]), *pixel] += grads[at] * np.prod(1 - abs(point - pixel))
    return result


def box_gradient(grads, images):
    result = np.zeros(BOXES.shape)
    for at, share, point in crop_samples(3, 3, 4):
        image = np.moveaxis(images[int(BOX_IMAGES[at[0]])], -1, 0)
        for axis, step in enumerate(np.eye(2)):
            before = np.where(step, np.floor(point), point)
            slope = (wref.read(image, before + step) - wref.read(image, before)) @ grads[at]
            slope *= image.shape[axis + 1] - 1
            # The last sample is the box's end itself, so not even a NaN reaches the start from it.
            result[at[0], axis] += slope * (1 - share[axis]) if share[axis] < 1 else 0
            result[at[0], axis + 2] += slope * share[axis]
    return result


@covering(ops.CropAndResizeGradImage)
def of_images(grads):
    return ops.CropAndResizeGradImage(grads.dtype)(grads, fixed(BOXES), BOX_IMAGES, Tensor([2, 3, 4, 2]))


def in_dtype_of_input(op, *constants):
    """For an op that gives halves in Float32, or its result in the dtype of a constant operand."""

    @covering(op)
    def call(x, *others, **keywords):
        results = op(x, *others, *constants, **keywords)
        return [y.astype(x.dtype) for y in (results if isinstance(results, tuple) else [results])]

    call.__name__ = getattr(op, "__name__", type(op).__name__)
    return call


@covering(ops.InstanceNormV2)
def instance_norm_in_training(x, gamma, beta):
    return ops.InstanceNormV2()(x, gamma, beta, ops.zeros_like(gamma), ops.ones_like(gamma))


def standardized(x, axes, gamma, beta):
    """With the mean, and one over the deviation."""
    mean, scale = ref.mean(x, axes, True), (ref.variance(x, axes, True) + 1e-5) ** -0.5
    return (x - mean) * scale * gamma + beta, mean, scale


def gathered(_, means, scales):
    mean = COUNTS @ means / COUNTS.sum()
    return mean, (COUNTS @ (scales**-2 + means**2) / COUNTS.sum() - mean**2) ** -0.5


def added_down(x, where, updates):
    return ref.added_at(x, (where, np.arange(4)), updates)


# fmt: off
VARIANTS = [
    Op(ops.AddV2(), np.add, X, X, kinds="ifc"),
    Op(ops.DivMod(), np.divide, X, positive(4)),
    Op(ops.DivMod(), np.floor_divide, real(N, 4, low=-9, high=9), positive(4), "floor", kinds="i"),
    Op(ops.ReLUV3(), lambda x: np.maximum(x, 0), X),
    Op(ops.TanhGrad(), lambda y, dy: dy * np.conj(1 - y * y), X, X, kinds="fc", slack=2),
    Op(ops.ScaleGrad(), lambda a, b, scale: (a * scale, b * scale), [X, PAIR], real(1)),
    Op(ops.RangeV2(), lambda: np.arange(1, 8, 3), Tensor(1), Tensor(8), Tensor(3)),
    Op(ops.ConcatOffsetV1(), lambda: tuple(np.array([[0, 0], [0, 2], [0, 7]])), Tensor(-1), (Tensor([3, 2]), Tensor([3, 5]), Tensor([3, 4]))),
    Op(ops.TensorScatterElementsExt(reduce="add"), added_down, real(3, 4), indices(2, 4, below=3), real(2, 4), slack=2),
    Op(ops.MaxPoolV1(2), lambda x: ref.max_pool(x, (2, 2), (1, 1), (1, 1), (0, 0), (0, 0)), IMAGE),
    Op(ops.AvgPoolV1(2, 2, "same"), lambda x: ref.avg_pool(x, (2, 2), (2, 2), (1, 1), (0, 0), (1, 0), count_padding=False), IMAGE),
    Op(ops.Conv3DBackpropInput(2, (1, 2, 3), pad_mode="same", stride=2), lambda w, x: wref.spread(x, w, 2, (0, 0, 1), (3, 4, 5)), real(2, 1, 1, 2, 3), real(1, 2, 2, 2, 3), (1, 1, 3, 4, 5), slack=2),
]
RESIZING = [
    Op(ops.UpsampleNearest1D(), resized(nearest(start, 0), 8), LINE, (8,), kinds=EVERY),
    Op(ops.UpsampleNearest2D(), resized(nearest(start, 0), 10, 2), IMAGE, None, (2.0, 0.5)),
    Op(ops.UpsampleLinear1D(), resized(linear(edges), 8), LINE, (8,), slack=2),
    Op(ops.UpsampleBilinear2D(), resized(linear(corners), 3, 6), IMAGE, (3, 6), None, True, slack=2),
    Op(ops.ResizeV2(), resized(nearest(start, 0), 1, 7), real(2, 2, 2, 4), UNUSED, UNUSED, Tensor([2, 2, 1, 7]), kinds="if"),
    Op(ops.ResizeV2("align_corners", "linear"), resized(linear(corners), 1, 7), real(2, 1, 1, 4), UNUSED, UNUSED, Tensor([2, 1, 1, 7]), slack=2),
    Op(ops.ResizeV2(mode="cubic"), resized(cubic(edges, -0.75), 7, 3), real(1, 2, 5, 4), UNUSED, UNUSED, Tensor([1, 2, 7, 3]), slack=4),
]
REGIONAL = [
    Op(ops.PSROIPooling(0.5, 2, 2), position_pooled, real(2, 8, 5, 5), fixed(np.reshape(REGIONS, (2, 2, 5)).swapaxes(1, 2))),
    Op(of_images, image_gradient, real(2, 3, 3, 2), slack=2),
    Op(in_dtype_of_input(ops.CropAndResizeGradBoxes(), fixed(BOXES), BOX_IMAGES), box_gradient, real(2, 3, 3, 2), real(2, 3, 4, 2), slack=2),
]
NORMALIZING = [
    Op(ops.LayerNormExt(), lambda x, g, b: standardized(x, (1, 2), g, b), real(N, 3, 4), (3, 4), real(3, 4), real(3, 4), slack=2),
    Op(instance_norm_in_training, lambda x, g, b: standardized(x, (2, 3), g, b), real(2, 3, 2, 4), PER_IMAGE, PER_IMAGE, slack=2),
    Op(ops.InstanceNormV2(False), lambda x, g, b, m, v: ((x - m) / np.sqrt(v + 1e-5) * g + b, 0 * m, 0 * v), real(2, 3, 2, 4), PER_IMAGE, PER_IMAGE, PER_IMAGE, positive(2, 3, 1, 1), slack=2),
    Op(in_dtype_of_input(mint.batch_norm_stats), lambda x: [y.ravel() for y in standardized(x, (0, 2), 1, 0)[1:]], real(3, 2, 4), 1e-5),
    Op(mint.batch_norm_elemt, lambda x, g, b, m, s: (x - m) * s * g + b, real(N, 2), PAIR, PAIR, PAIR, positive(2), slack=2),
    Op(in_dtype_of_input(mint.batch_norm_gather_stats_with_counts), gathered, real(4, 2), real(3, 2), positive(3, 2), counts=fixed(COUNTS)),
]
# fmt: on

DRAWS = [(ops.Uniform(1.0, 4.0), (Tensor(np.zeros(DRAWN_SHAPE, np.float32)),), 2.5, 0.75)]
