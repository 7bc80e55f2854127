"""Rows for windows, normalizations, losses and the engine's composites."""

from functools import partial

import numpy as np

from ascus import _core, ops
from tests.ops import references as ref
from tests.ops.row import N, Op, chances, positive, real

X = real(N, 7)
IMAGES = real(N, 4, 7, 6)


def small(*shape):
    """Weights that keep sums of many products near one."""
    return real(*shape, low=-0.3, high=0.3)


def conv(x, weight, strides=1, dilations=1, before=0, after=None, groups=1):
    settings = (strides, dilations, before, before if after is None else after)
    sliding = [(value,) * (len(x.shape) - 2) if isinstance(value, int) else value for value in settings]
    return Op(_core.conv, lambda x, w: ref.conv(x, w, *sliding, groups), x, weight, *sliding, groups)


def pools(x, window, *sliding):
    return [
        Op(_core.max_pool, lambda x: ref.max_pool(x, window, *sliding), x, window, *sliding),
        *(
            Op(
                _core.avg_pool,
                lambda x, counts=counts: ref.avg_pool(x, window, *sliding, count_padding=counts),
                x,
                window,
                *sliding,
                counts,
            )
            for counts in (False, True)
        ),
    ]


def gru(steps, batch, width, hidden, *, has_bias, reverse):
    state, bias = real(batch, hidden, low=-1, high=1), small(3 * hidden) if has_bias else None
    weights = small(3 * hidden, width), small(3 * hidden, hidden), bias, bias
    return Op(
        _core.gru,
        partial(ref.gru, reverse=reverse),
        real(steps, batch, width),
        state,
        *weights,
        reverse,
        slack=2,
    )


def lstm(steps, batch, width, hidden, *, has_bias, reverse):
    state = real(batch, hidden, low=-1, high=1)
    weights = small(4 * hidden, width), small(4 * hidden, hidden), small(4 * hidden) if has_bias else None
    like = partial(ref.lstm, reverse=reverse)
    return Op(_core.lstm, like, real(steps, batch, width), state, state, *weights, reverse, slack=2)


def padded_ceiling_pool(x):
    """Windows of 3, 2 apart, over one element of padding that counts and an overhang that does not."""
    padded = np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)])
    return ref.avg_pool(padded, (3, 3), (2, 2), ONES, NONE, (0, 1), count_padding=False)


ONES, NONE = (1, 1), (0, 0)

# fmt: off
WINDOWS = [
    Op(ops.conv_transpose2d, lambda x, w, b: ref.conv_transpose(x, w, 2, 1, 1, 1) + b[:, None, None], real(N, 3, 4, 3), real(3, 2, 3, 3), real(2), 2, 1, 1, slack=8),
    Op(ops.conv_transpose2d, lambda x, w: ref.conv_transpose(x[None], w, 1, 0, 1, 2)[0], real(2, 3, 3), real(2, 3, 2, 2), output_padding=1, dilation=2, slack=8),
    Op(ops.Conv2DBackpropInput(3, 3, stride=2), lambda x, w: ref.conv_transpose(x, w, 2, 0, 1, 1), real(2, 3, 2, 2), real(3, 2, 3, 3), (2, 2, 6, 6), slack=8),
    Op(ops.Conv2DTranspose(3, 3, "same"), lambda x, w: ref.conv_transpose(x, w, 1, 1, 0, 1), real(2, 3, 4, 4), real(3, 2, 3, 3), (2, 2, 4, 4), slack=8),
    conv(real(N, 3, 11), real(4, 3, 3), 2, 2, 3, 1),
    conv(IMAGES, real(6, 2, 3, 2), (2, 1), (1, 2), (1, 0), (2, 3), groups=2),
    conv(IMAGES, real(8, 1, 3, 3), before=1, groups=4),
    conv(IMAGES, real(5, 4, 1, 1), strides=2),
    conv(IMAGES, real(5, 4, 2, 2), strides=3, before=3),
    conv(IMAGES, real(5, 4, 7, 6)),
    conv(real(N, 1, 19, 21), real(6, 1, 5, 5)),
    conv(real(N, 6, 14, 14), small(16, 6, 5, 5)),
    conv(real(N, 3, 17, 16), real(32, 3, 3, 3), before=1),
    conv(real(N, 32, 13, 18), small(48, 32, 3, 3), before=1),
    conv(real(N, 67, 8, 8), small(35, 67, 3, 3), before=1),
    conv(real(N, 32, 9, 9), small(64, 32, 3, 3), strides=2, before=1),
    conv(real(N, 2, 5, 4, 6), real(4, 1, 2, 3, 2), (2, 1, 1), (1, 1, 3), (0, 1, 2), (1, 1, 0), groups=2),
    Op(ops.conv1d, lambda x, w: ref.conv(x, w, [2], [1], [1], [1]), real(N, 2, 7), real(3, 2, 3), None, 2, "same"),
    Op(ops.conv2d, lambda x, w, b: ref.conv(x, w, (2, 2), ONES, (1, 0), ONES) + b[:, None, None], IMAGES, real(5, 4, 3, 3), real(5), 2, "same", slack=2),
    Op(ops.conv2d, lambda x, w: ref.conv(x, w, ONES, (2, 2), (1, 2), (1, 2)), IMAGES, real(5, 4, 3, 3), None, 1, "pad", (1, 2), 2),
    Op(ops.conv3d, lambda x, w: ref.conv(x, w, *[[1] * 3] * 2, *[[0] * 3] * 2), real(N, 2, 3, 4, 5), real(3, 2, 2, 2, 2)),
    Op(ops.Conv2D(5, 3, 1, "pad", (1, 2, 3, 0)), lambda x, w: ref.conv(x, w, ONES, ONES, (1, 3), (2, 0)), IMAGES, real(5, 4, 3, 3)),
    *pools(real(N, 3, 11), (3,), (2,), (2,), (1,), (2,)),
    *pools(real(N, 19, 9, 8), (2, 2), (2, 2), ONES, NONE, NONE),
    *pools(IMAGES, (3, 3), (2, 1), ONES, (1, 0), (1, 2)),
    *pools(real(N, 2, 4, 5, 3), (2, 3, 2), (1, 2, 1), (1, 1, 1), (1, 1, 0), (0, 1, 1)),
    Op(ops.max_pool2d, lambda x: ref.max_pool(x, (2, 2), (2, 2), ONES, NONE, (1, 0)), IMAGES, 2, ceil_mode=True),
    Op(ops.MaxPool(3, 2, "same"), lambda x: ref.max_pool(x, (3, 3), (2, 2), ONES, (1, 0), ONES), IMAGES),
    Op(ops.avg_pool2d, padded_ceiling_pool, IMAGES, 3, 2, 1, True),
    Op(ops.avg_pool2d, lambda x: 2 * ref.avg_pool(x, (2, 2), ONES, ONES, ONES, ONES, count_padding=True), IMAGES, 2, 1, 1, divisor_override=2),
    Op(ops.AvgPool(2, 2, "same"), lambda x: ref.avg_pool(x, (2, 2), (2, 2), ONES, NONE, (1, 0), count_padding=False), IMAGES),
    Op(ops.adaptive_avg_pool2d, lambda x: ref.adaptive_avg_pool(x, (3, 2)), IMAGES, (3, 2)),
    Op(ops.AdaptiveAvgPool2D((1, None)), lambda x: ref.adaptive_avg_pool(x, (1, 6)), IMAGES),
]

CHANNELS = real(4)
NORMALIZATIONS = [
    Op(ops.layer_norm, lambda x, g, b: ref.standardized(x, 1, 1e-5) * g + b, real(N, 37), 37, real(37), real(37)),
    Op(ops.layer_norm, lambda x: ref.standardized(x, (2, 3), 0.1), IMAGES, (7, 6), eps=0.1),
    Op(_core.layer_norm, lambda x, g, b: ref.standardized(x, (1, 2), 1e-7) * g + b, real(N, 4, 5), real(5), real(5), 1, 1e-7),
    Op(_core.batch_norm_training, ref.batch_norm_training, real(N, 19, 5, 3, low=-1), real(19), real(19), 1e-5),
    Op(_core.batch_norm_training, ref.batch_norm_training, real(9, 4), CHANNELS, CHANNELS, 1e-5),
    # A float32 mean near 100 is off by up to 8e-6, which gamma's gradient sums over 30 samples and divides by 0.6.
    Op(_core.batch_norm_training, ref.batch_norm_training, real(5, 4, 6, low=99, high=101), CHANNELS, CHANNELS, 1e-5, slack=20),
    Op(_core.batch_norm_inference, ref.batch_norm_inference, IMAGES, CHANNELS, CHANNELS, CHANNELS, positive(4), 1e-5),
    Op(ops.batch_norm, lambda x, m, v, g, b: ref.batch_norm_inference(x, g, b, m, v), real(N, 4), CHANNELS, positive(4), CHANNELS, CHANNELS),
]

RATE, ADAM = chances(), (0.9, 0.99, 1e-3)
COMPOSITES = [
    Op(_core.attention, ref.attention, real(N, 2, 5, 4), real(N, 2, 7, 4), real(N, 2, 7, 3), None, 0.3),
    Op(_core.attention, ref.attention, real(N, 67, 16), real(N, 67, 16), real(N, 67, 16), real(67, 67), 0.3, slack=2),
    gru(4, N, 3, 5, has_bias=True, reverse=False),
    gru(5, 9, 19, 33, has_bias=False, reverse=True),
    lstm(4, N, 3, 5, has_bias=True, reverse=False),
    lstm(5, 9, 19, 33, has_bias=False, reverse=True),
    lstm(1, 1, 1, 1, has_bias=True, reverse=True),
    Op(_core.momentum_update, ref.momentum_update, X, X, X, RATE, RATE, False),
    Op(_core.momentum_update, partial(ref.momentum_update, nesterov=True), X, X, X, RATE, chances(1), True),
    Op(_core.adam_update, ref.adam_update, X, X, positive(N, 7), None, X, RATE, *ADAM),
    Op(_core.adam_update, partial(ref.adam_update, nesterov=True), X, X, positive(N, 7), None, X, RATE, *ADAM, True),
    Op(_core.adam_update, lambda w, m, v, peak, g, rate: ref.adam_update(w, m, v, g, rate, peak), X, X, positive(N, 7), positive(N, 7), X, RATE, *ADAM),
]
# fmt: on
