"""Rows for convolutions, pools, patches and normalisation, beyond the 2-D ones that networks rest on."""

import numpy as np

import ascus
from ascus import ops
from ascus.mint.nn import functional as F
from tests.ops import references as ref
from tests.ops import window_references as wref
from tests.ops.row import EVERY, Input, N, Op, indices, positive, real
from tests.ops.window_references import adaptive_taps, located_maxima, maxima, means, sliding_taps

LINES, IMAGES, VOLUMES = real(N, 2, 7), real(N, 2, 5, 4), real(2, 2, 3, 4, 3)
PAIR, FOUR = real(2), real(4)
ONES, NONE = (1, 1), (0, 0)


def conv(x, weight, before=0, after=None, stride=1, groups=1):
    rank = x.ndim - 2
    widths = ([width] * rank for width in (before, before if after is None else after))
    return ref.conv(x, weight, [stride] * rank, [1] * rank, *widths, groups)


def channels_last(function):
    return lambda *xs: np.moveaxis(function(*(np.moveaxis(x, -1, 1) for x in xs)), 1, -1)


def sums(x, *axes):
    return wref.over_windows(x, axes, lambda values, _: values.sum(-1))


def across_channels(x):
    best, places = located_maxima(x, sliding_taps(5, 2, 2, count=3), sliding_taps(4, 2, 2))
    return best, places + 20 * np.arange(2)[:, None, None]


def samples(*shape):
    return Input(shape, 0, 0.99, ascus.float64)


def dilated(x, weights):
    patches = ref.windows(x, (2, 3), (2, 1), ONES, (0, 1), ONES, -np.inf)
    return (patches + weights[:, None, None]).max((-2, -1))


def group_norm(x, gamma, beta):
    groups = [ref.standardized(group, (1, 2), 1e-5) for group in np.split(x, 2, 1)]
    return np.concatenate(groups, 1) * gamma[:, None] + beta[:, None]


def rms_norm(x, gamma):
    scale = 1 / np.sqrt(ref.mean(x**2, tuple(range(-gamma.ndim, 0)), True) + 1e-6)
    return x * scale * gamma, scale


def add_layer_norm(a, b, gamma, beta):
    x = a + b
    return (
        ref.standardized(x, 1, 1e-5) * gamma + beta,
        ref.mean(x, 1, True),
        (ref.variance(x, 1, True) + 1e-5) ** -0.5,
        x,
    )


def lrn(x):
    squares = np.stack([(x[:, max(c - 1, 0) : c + 2] ** 2).sum(1) for c in range(x.shape[1])], 1)
    return x / (2 + 0.3 * squares) ** 0.75


# fmt: off
CONVOLUTIONS = [
    Op(F.conv1d, lambda x, w: conv(x[None], w, 0, 1)[0], real(2, 6), real(3, 2, 2), padding="same"),
    Op(F.conv2d, lambda x, w, b: conv(x, w, 1, stride=2) + b[:, None, None], IMAGES, real(2, 2, 3, 3), PAIR, 2, 1, slack=2),
    Op(F.conv3d, lambda x, w: conv(x, w, groups=2), VOLUMES, real(2, 1, 2, 2, 2), None, 1, "valid", 1, 2),
    Op(ops.Conv2D(3, 2, data_format="NHWC"), channels_last(conv), real(2, 4, 3, 2), real(3, 2, 2, 2)),
    Op(ops.Conv3D(2, 2, pad_mode="same"), lambda x, w: conv(x, w, 0, 1), VOLUMES, real(2, 2, 2, 2, 2)),
    Op(ops.DepthwiseConv2dNative(3, 2), lambda x, w: np.concatenate([conv(x[:, [c]], w[:, [c]]) for c in (0, 1)], 1), IMAGES, real(3, 2, 2, 2)),
    Op(ops.Conv3DTranspose(2, 1, (1, 3, 4), pad_mode="same", stride=2), lambda x, w: wref.spread(x, w, 2, (0, 0, 1), (4, 4, 6)), real(1, 2, 2, 2, 3), real(2, 1, 1, 3, 4)),
    Op(ops.conv3d_transpose, lambda x, w: wref.spread(x, w, 2, 1, (3, 3, 5)), real(1, 2, 2, 2, 3), real(2, 3, 2, 2, 2), "pad", 1, 2, output_padding=1),
]

POOLS = [
    Op(ops.max_pool2d, lambda x: located_maxima(x, sliding_taps(5, 2, 2, 2, 1), sliding_taps(4, 3, 2, 1, 1, 3)), IMAGES, (2, 3), 2, 1, (2, 1), True, True, kinds="iuf"),
    Op(ops.max_pool3d, lambda x: maxima(x, *(sliding_taps(n, 2, 1) for n in (3, 4, 3))), VOLUMES, 2, 1, kinds="iuf"),
    Op(F.max_pool2d, lambda x: located_maxima(x, sliding_taps(5, 2, 2), sliding_taps(4, 2, 2)), real(2, 5, 4), 2, return_indices=True),
    Op(ops.MaxPool(2, 1, data_format="NHWC"), channels_last(lambda x: maxima(x, sliding_taps(3, 2), sliding_taps(4, 2))), real(2, 3, 4, 2)),
    Op(ops.MaxPool3D(2, 2, "pad", (1, 1, 0, 0, 0, 0), True), lambda x: maxima(x, [[0], [1, 2]], [[0, 1], [2, 3]], [[0, 1], [2]]), VOLUMES),
    Op(ops.MaxPoolWithArgmax(2, 2, "same"), across_channels, IMAGES),
    Op(ops.MaxPoolWithArgmaxV2(3, 2, 1), lambda x: located_maxima(x, sliding_taps(5, 3, 2, 1, 1), sliding_taps(4, 3, 2, 1, 1)), IMAGES),
    Op(ops.MaxPool3DWithArgmax(2, 1, 0), lambda x: located_maxima(x, *(sliding_taps(n, 2) for n in (3, 4, 3))), VOLUMES),
    Op(ops.avg_pool1d, lambda x: means(x, sliding_taps(7, 3, 2, 1, 1)), LINES, 3, 2, 1, count_include_pad=False),
    Op(ops.avg_pool3d, lambda x: sums(x, *(sliding_taps(n, 2, 2, 1, 1) for n in (3, 4, 3))) / 8, VOLUMES, 2, 2, 1),
    Op(ops.AvgPool3D(3, 1, "same"), lambda x: sums(x, *(sliding_taps(n, 3, 1, 1, 1) for n in (3, 4, 3))) / 27, VOLUMES, slack=2),
    Op(F.avg_pool1d, lambda x: means(x, sliding_taps(7, 2, 2, count=4)), real(2, 7), 2, ceil_mode=True),
    Op(F.avg_pool2d, lambda x: sums(x, sliding_taps(5, 2, 2, 1, 1), sliding_taps(4, 2, 2)) / 3, IMAGES, 2, None, (1, 0), divisor_override=3),
    Op(F.avg_pool3d, lambda x: means(x, *(sliding_taps(n, 2, 2) for n in (3, 4, 3))), VOLUMES, 2),
    Op(ops.lp_pool1d, lambda x: np.sqrt(2 * means(x**2, sliding_taps(7, 2, 2, count=4))), LINES, 2, 2, ceil_mode=True),
    Op(ops.lp_pool2d, lambda x: np.cbrt(sums(x**3, sliding_taps(4, 2), sliding_taps(3, 2))), positive(2, 4, 3), 3, 2, 1),
    Op(ops.Dilation2D((2, 1), 1), dilated, IMAGES, real(2, 2, 3), kinds="f"),
]

ADAPTIVE_POOLS = [
    Op(ops.adaptive_avg_pool1d, lambda x: means(x, adaptive_taps(7, 3)), LINES, 3),
    Op(F.adaptive_avg_pool1d, lambda x: means(x, adaptive_taps(3, 5)), real(2, 3), (5,)),
    Op(ops.adaptive_avg_pool3d, lambda x: means(x, *map(adaptive_taps, (3, 4, 3), (2, 2, 3))), VOLUMES, (2, 2, None)),
    Op(ops.AdaptiveAvgPool3D(1), lambda x: x.mean((2, 3, 4), keepdims=True), VOLUMES),
    Op(ops.adaptive_max_pool1d, lambda x: maxima(x, adaptive_taps(7, 3)), LINES, 3),
    Op(F.adaptive_max_pool1d, lambda x: located_maxima(x, adaptive_taps(6, 2)), real(2, 6), 2, True),
    Op(ops.adaptive_max_pool2d, lambda x: located_maxima(x, adaptive_taps(5, 3), adaptive_taps(4, 3)), IMAGES, 3, True),
    Op(ops.adaptive_max_pool3d, lambda x: located_maxima(x, *map(adaptive_taps, (3, 4, 3), (2, 2, 4))), VOLUMES, (2, 2, 4), True, kinds="iuf"),
    Op(ops.AdaptiveMaxPool2D((1, 2)), lambda x: located_maxima(x, adaptive_taps(5, 1), adaptive_taps(4, 2)), real(2, 5, 4)),
    Op(ops.AdaptiveMaxPool3D(), lambda x: located_maxima(x, *map(adaptive_taps, (3, 4, 3), (1, 2, 1))), VOLUMES, (1, 2, 1)),
    Op(ops.fractional_max_pool2d, lambda x, u: wref.fractional_maxima(x, u[..., ::-1], (2, 2), (4, 4))[0], real(1, 2, 9, 9), 2, None, 0.5, _random_samples=samples(1, 2, 2)),
    Op(ops.fractional_max_pool3d, lambda x, u: wref.fractional_maxima(x, u, (2, 1, 2), (2, 3, 3)), real(1, 2, 3, 6, 7), (2, 1, 2), (2, 3, 3), None, True, samples(1, 2, 3)),
    Op(ops.FractionalMaxPoolWithFixedKsize(2, 3), lambda x, u: wref.fractional_maxima(x, u[..., ::-1], (2, 2), (3, 3)), real(2, 1, 7, 7), samples(2, 1, 2), kinds="if"),
    Op(ops.FractionalMaxPool3DWithFixedKsize(2.0, 2), lambda x, u: wref.fractional_maxima(x, u, (2,) * 3, (2,) * 3), VOLUMES, samples(2, 2, 3)),
    # Whole ratios leave nothing to chance. Others are tested with the bounds that they give.
    Op(ops.FractionalMaxPool([1.0, 2.0, 1.0, 1.0], overlapping=True), lambda x: (channels_last(lambda x: maxima(x, [[0, 1, 2], [2, 3]], [[0, 1], [1]]))(x), [0, 2, 4], [0, 1, 2]), real(2, 4, 2, 2)),
    Op(ops.FractionalAvgPool([1.0, 2.0, 3.0, 1.0], True), lambda x: (x.reshape(2, 2, 2, 1, 3, 2).mean((2, 4)), [0, 2, 4], [0, 3]), real(2, 4, 3, 2)),
]

UNPOOLING = [
    Op(ops.max_unpool1d, lambda x, i: wref.unpooled(x, i, 7), real(2, 3), indices(2, 3, below=7), 2, output_size=(2, 7), kinds=EVERY),
    Op(ops.max_unpool2d, lambda x, i: wref.unpooled(x, i, 3, 5), real(2, 1, 2, 3), indices(2, 1, 2, 3, below=15), 3, 2, 1),
    Op(ops.max_unpool3d, lambda x, i: wref.unpooled(x, i, 2, 4, 2), real(2, 1, 2, 1), indices(2, 1, 2, 1, below=16), 2),
    Op(F.max_unpool2d, lambda x, i: wref.unpooled(x, i, 5, 4), real(2, 2, 2), indices(2, 2, 2, below=20), 2, output_size=(5, 4)),
    Op(ops.MaxUnpool2D(2, output_shape=(1, 5, 4, 3), data_format="NHWC"), channels_last(lambda x, i: wref.unpooled(x, i, 5, 4)), real(1, 2, 2, 3), indices(1, 2, 2, 3, below=20)),
    Op(ops.MaxUnpool3D(2, 1), lambda x, i: wref.unpooled(x, i, 2, 3, 3), real(1, 2, 1, 2, 2), indices(1, 2, 1, 2, 2, below=18)),
]

PATCHES = [
    Op(ops.unfold, lambda x: wref.columns(x, (2, 3), (2, 1), (2, 1), (0, 1)).reshape(len(x), 12, 8), IMAGES, (2, 3), (2, 1), (0, 1), (2, 1), kinds=EVERY),
    Op(ops.Im2Col(2, 2, pads=1), lambda x: wref.columns(x, (2, 2), (2, 2), ONES, ONES), IMAGES),
    Op(ops.fold, lambda x: wref.folded(x.reshape(len(x), 2, 4, 12), (3, 4), (2, 2), ONES, ONES, (1, 0)), real(N, 8, 12), (3, 4), 2, padding=(1, 0), kinds="fc"),
    Op(ops.col2im, lambda x: wref.folded(x, (5, 4), (2, 2), (2, 1), (1, 2), NONE), real(2, 1, 4, 4), (5, 4), 2, (1, 2), 0, (2, 1)),
    Op(ops.Col2Im(2), lambda x: wref.folded(x, (3, 3), (2, 2), ONES, ONES, NONE), real(1, 2, 4, 4), (3, 3)),
    Op(ops.ExtractImagePatches([1, 1, 2, 2], [1, 1, 1, 2], [1, 1, 2, 1], "same"), lambda x: wref.patches_as_channels(x, (2, 2), (1, 2), (2, 1), (1, 0), (1, 0)), IMAGES),
    Op(ops.ExtractVolumePatches(2, (1, 2, 1), "valid"), lambda x: wref.patches_as_channels(x, (2, 2, 2), (1, 2, 1), (1,) * 3, (0,) * 3, (0,) * 3), VOLUMES),
]

NORMALIZATIONS = [
    Op(ops.group_norm, group_norm, real(N, 4, 5), 2, FOUR, FOUR, slack=2),
    Op(ops.rms_norm, rms_norm, real(N, 3, 4), real(3, 4)),
    Op(ops.RmsNorm(), rms_norm, real(N, 4), FOUR),
    Op(ops.add_rms_norm, lambda a, b, g: (*rms_norm(a + b, g), a + b), real(N, 4), real(N, 4), FOUR, slack=2),
    Op(ops.add_layer_norm, add_layer_norm, real(3, 7), real(3, 7), real(7), real(7), slack=2),
    Op(ops.LayerNorm(1, 2), lambda x, g, b: (ref.standardized(x, (1, 2), 1e-7) * g + b, ref.mean(x, (1, 2), True), ref.variance(x, (1, 2), True)), real(N, 3, 4), FOUR, FOUR),
    Op(ops.BatchNorm(), lambda x, g, b, m, v: (ref.batch_norm_inference(x, g, b, m, v), m, v, m, v), IMAGES, PAIR, PAIR, PAIR, positive(2)),
    Op(F.batch_norm, lambda x: ref.standardized(x, (0, 2), 1e-5), real(3, 2, 4), None, None, training=True),
    Op(ops.lrn, lrn, real(N, 4, 2, 3), 1, 2.0, 0.3, 0.75),
    Op(ops.LRN(1, 2.0, 0.3, 0.75), lrn, real(1, 2, 2, 3)),
]
# fmt: on

# It writes its running statistics: see test_windows.py.
TESTED_ELSEWHERE = [ops.InstanceNorm]
