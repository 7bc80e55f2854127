"""Each thin layer of `nn` and `mint.nn`, with settings that are not the defaults, against NumPy."""

import math

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from ascus import COOTensor, Tensor, mint, nn
from tests.nn.helpers import assert_close, log_softmax, normal, sigmoid

m = mint.nn
X, Y, Z = (normal(4, 6, seed=seed) for seed in range(3))
LINE, IMAGE, VOLUME = normal(2, 4, 6), normal(2, 4, 6, 6), normal(1, 2, 4, 4, 6)
SQUARE, W = normal(3, 3) + 3 * np.eye(3, dtype=np.float32), abs(normal(6))
P, SIGNS, CLASSES = sigmoid(Y), np.sign(Y), np.array([0, 5, 2, 2])
ROWS = np.arange(4)
lgamma, erf = np.vectorize(math.lgamma), np.vectorize(math.erf)


def relu(x):
    return np.maximum(x, 0)


def softplus(x):
    return np.logaddexp(x, 0)


def windows(x, rank, size, step):
    """The elements of each window along a new last axis."""
    every = sliding_window_view(x, (size,) * rank, tuple(range(-rank, 0)))
    kept = every[(..., *[slice(None, None, step)] * rank, *[slice(None)] * rank)]
    return kept.reshape(*kept.shape[:-rank], -1)


def standard(x, groups):
    rows = x.reshape(len(x), groups, -1)
    return ((rows - rows.mean(2, keepdims=True)) / np.sqrt(rows.var(2, keepdims=True) + 0.1)).reshape(x.shape)


def padded(x, widths, mode, **settings):
    return np.pad(x, [(0, 0)] * (x.ndim - len(widths)) + widths, mode, **settings)


def distance(a, b):
    return np.linalg.norm(a - b, axis=-1)


def huber(x, delta):
    return np.where(abs(x) < delta, x * x / 2, delta * (abs(x) - delta / 2))


def dice(a, b, smooth=1e-5):
    return 1 - 2 * (a * b).sum() / ((a * a).sum() + (b * b).sum() + smooth)


SELU = 1.0507009873554805 * np.where(X > 0, X, 1.6732632423543772 * np.expm1(X))
LOG_P = log_softmax(X, 1)
TRUE = LOG_P[ROWS, CLASSES]
BCE = P * softplus(-X) + (1 - P) * softplus(X)
COSINES = (X * Y).sum(1) / distance(X, 0) / distance(Y, 0)
PATCHES = windows(IMAGE, 2, 2, 2)

ACTIVATIONS = [
    (nn.CELU(2.0), np.where(X > 0, X, 2 * np.expm1(X / 2))),
    (nn.SeLU(), SELU),
    (m.SELU(), SELU),
    (nn.RReLU(0.3, 0.3), np.where(X > 0, X, 0.3 * X)),
    (nn.FastGelu(), X * sigmoid(1.702 * X)),
    *((layer, X[:2] * sigmoid(X[2:])) for layer in (nn.GLU(0), m.GLU(0))),
    *((layer, X * np.tanh(softplus(X))) for layer in (nn.Mish(), m.Mish())),
    *((layer, X.clip(-0.2, 0.7)) for layer in (nn.Hardtanh(-0.2, 0.7), m.Hardtanh(-0.2, 0.7))),
    *((layer, X * (abs(X) > 0.8)) for layer in (nn.HShrink(0.8), m.Hardshrink(0.8))),
    *((layer, X - X.clip(-0.8, 0.8)) for layer in (nn.SoftShrink(0.8), m.Softshrink(0.8))),
    *((layer, np.where(X > 0.3, X, 7)) for layer in (nn.Threshold(0.3, 7), m.Threshold(0.3, 7))),
    (nn.Softsign(), X / (1 + abs(X))),
    (nn.Tanhshrink(), X - np.tanh(X)),
    (nn.Softmin(0), np.exp(log_softmax(-X, 0))),
    (m.ReLU(), relu(X)),
    (m.ReLU6(), X.clip(0, 6)),
    (m.ELU(2.0), np.where(X > 0, X, 2 * np.expm1(X))),
    (m.GELU(), X * (1 + erf(X / 2**0.5)) / 2),
    (m.SiLU(), X * sigmoid(X)),
    (m.Sigmoid(), sigmoid(X)),
    (m.LogSigmoid(), -softplus(-X)),
    (m.Tanh(), np.tanh(X)),
    (m.Hardsigmoid(), (X + 3).clip(0, 6) / 6),
    (m.Hardswish(), X * (X + 3).clip(0, 6) / 6),
    (m.Softmax(0), np.exp(log_softmax(X, 0))),
    (m.LogSoftmax(0), log_softmax(X, 0)),
    (m.PReLU(6, 0.4), np.where(X > 0, X, 0.4 * X)),
]
LOSSES = [
    (nn.MAELoss("sum"), (X, Y), abs(X - Y).sum()),
    (nn.RMSELoss(), (X, Y), np.sqrt(((X - Y) ** 2).mean())),
    (m.MSELoss("none"), (X, Y), (X - Y) ** 2),
    (nn.SmoothL1Loss(0.5), (X, Y), huber(X - Y, 0.5) * 2),
    (m.SmoothL1Loss("sum", 0.5), (X, Y), huber(X - Y, 0.5).sum() * 2),
    (nn.HuberLoss("none", 0.5), (X, Y), huber(X - Y, 0.5)),
    *(
        (kind(Tensor(W), 5, "sum"), (LOG_P, CLASSES), -(TRUE * W[CLASSES])[CLASSES != 5].sum())
        for kind in (nn.NLLLoss, m.NLLLoss)
    ),
    (m.CrossEntropyLoss(None, -1, "none", 0.1), (X, CLASSES), -0.9 * TRUE - 0.1 * LOG_P.mean(1)),
    *((kind(Tensor(Z), "none"), (sigmoid(X), P), Z * BCE) for kind in (nn.BCELoss, m.BCELoss)),
    *(
        (
            kind(weight=Tensor(Z), pos_weight=Tensor(W)),
            (X, P),
            (Z * (BCE + (W - 1) * P * softplus(-X))).mean(),
        )
        for kind in (nn.BCEWithLogitsLoss, m.BCEWithLogitsLoss)
    ),
    (nn.KLDivLoss("batchmean"), (X, P), (P * (np.log(P) - X)).sum() / 4),
    (m.KLDivLoss("none", True), (X, Y), np.exp(Y) * (Y - X)),
    (nn.GaussianNLLLoss(full=True), (X, Y, P), (np.log(2 * np.pi * P) + (X - Y) ** 2 / P).mean() / 2),
    (nn.PoissonNLLLoss(), (X, P), (np.exp(X) - P * X).mean()),
    (
        nn.PoissonNLLLoss(False, True),
        (P, P * 0 + 2),
        (P - 2 * np.log(P / 2) - 2 + np.log(4 * np.pi) / 2).mean(),
    ),
    (
        nn.CTCLoss(1, "sum"),
        (LOG_P[:2], np.array([2, 3]), np.array(2), np.array(2)),
        -LOG_P[0, 2] - LOG_P[1, 3],
    ),
    (nn.SoftMarginLoss("sum"), (X, SIGNS), softplus(-X * SIGNS).sum()),
    (nn.MultiLabelSoftMarginLoss(Tensor(W), "none"), (X, P), (W * BCE).mean(1)),
    (
        nn.MultilabelMarginLoss(),
        (X[0], np.array([0, -1, 0, 0, 0, 0], np.int32)),
        relu(1 - X[0, 0] + X[0, 1:]).sum() / 6,
    ),
    (
        nn.MultiMarginLoss(2, 0.5, "none"),
        (X, CLASSES),
        ((relu(0.5 - X[ROWS, CLASSES, None] + X) ** 2).sum(1) - 0.25) / 6,
    ),
    (nn.MarginRankingLoss(0.5, "none"), (X, Z, SIGNS), relu(0.5 - SIGNS * (X - Z))),
    (nn.HingeEmbeddingLoss(0.5, "none"), (X, SIGNS), np.where(SIGNS > 0, X, relu(0.5 - X))),
    (nn.CosineEmbeddingLoss(-0.5, "none"), (X, Y, -np.ones(4, np.int32)), relu(COSINES + 0.5)),
    (nn.TripletMarginLoss(margin=3.0), (X, Y, Z), relu(distance(X, Y) - distance(X, Z) + 3).mean()),
    (
        nn.TripletMarginWithDistanceLoss(None, True, "none", 2.0),
        (X, Y, Z),
        relu(distance(X, Y) - np.minimum(distance(X, Z), distance(Y, Z)) + 2),
    ),
    (nn.TripletMarginLoss(margin=3.0), (X, Y, Z, 1.0), relu(distance(X, Y) - distance(X, Z) + 1).mean()),
    (nn.DiceLoss(0.5), (X, P), dice(X, P, 0.5)),
    (
        nn.MultiClassDiceLoss(None, 0, "sigmoid"),
        (X, P),
        sum(dice(sigmoid(X[:, i]), P[:, i]) for i in range(1, 6)) / 6,
    ),
    (
        nn.FocalLoss(Tensor(W), 1.5, "none"),
        (X, CLASSES[:, None]),
        -W[CLASSES] * (1 - np.exp(TRUE)) ** 1.5 * TRUE,
    ),
    (nn.FocalLoss(), (X, P), (-P * (1 - np.exp(LOG_P)) ** 2 * LOG_P).mean()),
    # Class 0 is drawn and is also the label, so only class 3 competes with it.
    (
        nn.SampledSoftmaxLoss(2, 4, 1, (Tensor([0, 3]), Tensor([[0.5]]), Tensor([0.5, 0.5]))),
        (X, W[:4], np.array([0]), Y[:1]),
        -log_softmax((X @ Y[0] + W[:4])[[0, 3]], 0)[:1],
    ),
]
POOLS = [
    (nn.MaxPool1d(3, 2), LINE, windows(LINE, 1, 3, 2).max(-1)),
    (nn.MaxPool3d(2, 2), VOLUME[0], windows(VOLUME[0], 3, 2, 2).max(-1)),
    *((layer, LINE, windows(LINE, 1, 3, 2).mean(-1)) for layer in (nn.AvgPool1d(3, 2), m.AvgPool1d(3, 2))),
    *(
        (layer, VOLUME, windows(VOLUME, 3, 2, 2).mean(-1))
        for layer in (nn.AvgPool3d(2, 2), m.AvgPool3d(2), nn.AdaptiveAvgPool3d((2, 2, 3)))
    ),
    (nn.AvgPool3d(3, 2, "same"), VOLUME, windows(padded(VOLUME, [(0, 1)] * 3, "constant"), 3, 3, 2).mean(-1)),
    (m.AvgPool2d(2, divisor_override=1), IMAGE, PATCHES.sum(-1)),
    (nn.AdaptiveAvgPool2d(3), IMAGE, PATCHES.mean(-1)),
    *((layer, IMAGE, PATCHES.max(-1)) for layer in (m.MaxPool2d(2), nn.AdaptiveMaxPool2d(3))),
    (nn.AdaptiveAvgPool1d(2), LINE, windows(LINE, 1, 3, 3).mean(-1)),
    *(
        (kind(2), LINE, windows(LINE, 1, 3, 3).max(-1))
        for kind in (nn.AdaptiveMaxPool1d, m.AdaptiveMaxPool1d)
    ),
    (nn.AdaptiveMaxPool3d((2, 2, 3)), VOLUME, windows(VOLUME, 3, 2, 2).max(-1)),
    (nn.FractionalMaxPool2d(2, 5), IMAGE, windows(IMAGE, 2, 2, 1).max(-1)),
    (nn.FractionalMaxPool3d(2, (3, 3, 5)), VOLUME, windows(VOLUME, 3, 2, 1).max(-1)),
    (nn.LPPool1d(2, 3), LINE, distance(windows(LINE, 1, 3, 3), 0)),
    (nn.LPPool2d(2, 2), IMAGE, distance(PATCHES, 0)),
]
PADS = [
    (nn.Pad(((1, 0), (2, 3))), X, np.pad(X, ((1, 0), (2, 3)))),
    *(
        (nn.Pad(((1, 0), (2, 3)), how.upper()), X, np.pad(X, ((1, 0), (2, 3)), how))
        for how in ("reflect", "symmetric")
    ),
    (nn.ZeroPad2d((1, -1, 0, 2)), X, np.pad(X[:, :-1], ((0, 2), (1, 0)))),
    *(
        (getattr(m, f"ZeroPad{rank}d")(1), VOLUME, padded(VOLUME, [(1, 1)] * rank, "constant"))
        for rank in (1, 2, 3)
    ),
    *(
        (
            getattr(home, f"{kind}Pad{rank}d")((1, 2) * rank, *fill.values()),
            x,
            padded(x, [(1, 2)] * rank, how, **fill),
        )
        for home in (nn, m)
        for rank, x in ((1, IMAGE), (2, X), (3, VOLUME))
        for kind, how, fill in (
            ("Constant", "constant", {"constant_values": 2.5}),
            ("Reflection", "reflect", {}),
            ("Replication", "edge", {}),
        )
    ),
]
OTHERS = [
    *((kind(2, 4, 0.1), IMAGE, standard(IMAGE, 2)) for kind in (nn.GroupNorm, m.GroupNorm)),
    *(
        (kind(x.shape[1], 0.1).set_train(training), x, standard(x, x.shape[1]))
        for kind, x in ((nn.InstanceNorm1d, LINE), (nn.InstanceNorm2d, IMAGE), (nn.InstanceNorm3d, VOLUME))
        for training in (False, True)
    ),
    *((m.LayerNorm((6, 6), 0.1, affine), IMAGE, standard(IMAGE, 4)) for affine in (False, True)),
    (m.BatchNorm1d(6, 0.1, affine=False, track_running_stats=False), X, standard(X.T, 1).T),
    (m.BatchNorm3d(2, 3.0), VOLUME, VOLUME / 2),
    (nn.LRN(5, 2.0, 0.5, 0.75), IMAGE, IMAGE / (2 + 0.5 * (IMAGE**2).sum(1, keepdims=True)) ** 0.75),
    (nn.Softmax2d(), IMAGE, np.exp(log_softmax(IMAGE, 1))),
    (nn.Unflatten(-1, (2, 3)), X, X.reshape(4, 2, 3)),
    (m.Flatten(0, 1), LINE, LINE.reshape(8, 6)),
    (m.Linear(6, 4, True, Tensor(Y), 0.5), X, X @ Y.T + 0.5),
    (
        nn.BiDense(6, 6, 2, Tensor(IMAGE[:, 0]), 0.5),
        (X, Y),
        np.einsum("bi,kij,bj->bk", X, IMAGE[:, 0], Y) + 0.5,
    ),
    (nn.DenseBnAct(6, 4, Tensor(Y), has_bn=True, eps=3.0, activation="relu"), X, relu(X @ Y.T / 2)),
    (
        nn.Conv2dBnAct(4, 1, 1, weight_init=1, activation="leakyrelu", alpha=-1),
        IMAGE,
        abs(IMAGE.sum(1, keepdims=True)),
    ),
    (m.Embedding(4, 6, _weight=Tensor(X)), np.array([[3, 0]]), X[None, [3, 0]]),
    (
        nn.EmbeddingLookup(4, 6, Tensor(X), max_norm=0.1),
        np.array([1, 9]),
        [X[1] / distance(X[1], 0) / 10, X[0] * 0],
    ),
    *(
        (
            nn.MultiFieldEmbeddingLookup(4, 6, 2, Tensor(X), operator=how),
            (np.array([[1, 2, 3]]), np.float32([[1, 3, 0]]), np.array([[0, 0, 1]])),
            [[row, X[0] * 0]],
        )
        for how, row in (
            ("SUM", X[1] + 3 * X[2]),
            ("MEAN", (X[1] + 3 * X[2]) / 4),
            ("MAX", np.maximum(X[1], 3 * X[2])),
        )
    ),
    *(
        (layer, IMAGE, IMAGE.repeat(2, 2).repeat(2, 3))
        for layer in (nn.Upsample((12, 12)), m.Upsample(12), m.UpsamplingNearest2d(scale_factor=2.0))
    ),
    (m.UpsamplingBilinear2d(2), IMAGE, IMAGE[..., ::5, ::5]),
    (nn.ResizeBilinear(True), (IMAGE, (3, 3)), PATCHES.mean(-1)),
    (nn.PixelUnshuffle(2), IMAGE, np.moveaxis(PATCHES, -1, 2).reshape(2, 16, 3, 3)),
    (nn.PixelShuffle(2), np.moveaxis(PATCHES, -1, 2).reshape(2, 16, 3, 3), IMAGE),
    (nn.Unfold([1, 2, 2, 1], [1, 2, 2, 1], [1] * 4), IMAGE, np.moveaxis(PATCHES, -1, 1).reshape(2, 16, 3, 3)),
    (m.Unfold(2, stride=2), IMAGE, np.moveaxis(PATCHES, -1, 2).reshape(2, 16, 9)),
    (m.Fold(6, 2, stride=2), np.moveaxis(PATCHES, -1, 2).reshape(2, 16, 9), IMAGE),
    (nn.ChannelShuffle(2), IMAGE, IMAGE[:, [0, 2, 1, 3]]),
    (nn.CentralCrop(0.5), LINE, LINE[:, 1:3, 1:5]),
    (nn.ImageGradients(), IMAGE, tuple(np.diff(IMAGE, axis=a, append=IMAGE.take([-1], a)) for a in (2, 3))),
    (nn.PSNR(2.0), (IMAGE, IMAGE + 0.2), [20, 20]),
    (nn.ClipByNorm(1), (X, np.float32([2.0])), X * np.minimum(2 / distance(X, 0), 1)[:, None]),
    (nn.Norm(1), X, distance(X, 0)),
    (nn.Moments(0), X, (X.mean(0), X.var(0))),
    (nn.ReduceLogSumExp(1, True), X, (X - LOG_P)[:, :1]),
    (nn.L1Regularizer(0.5), X, abs(X).sum() / 2),
    (nn.MatMul(transpose_x2=True), (LINE, Y), LINE @ Y.T),
    (nn.MatInverse(), SQUARE, np.linalg.inv(SQUARE)),
    (nn.MatDet(), SQUARE, np.linalg.det(SQUARE)),
    (nn.MatrixDiag(), W, np.diag(W)),
    (nn.MatrixDiagPart(), SQUARE, np.diag(SQUARE)),
    (nn.MatrixSetDiag(), (SQUARE, W[:3]), SQUARE + np.diag(W[:3] - np.diag(SQUARE))),
    (nn.Tril(), (X, 1), np.tril(X, 1)),
    (nn.Triu(), (X, 1), np.triu(X, 1)),
    (nn.Roll(2, 1), X, np.roll(X, 2, 1)),
    (nn.LGamma(), W, lgamma(W)),
    (nn.DiGamma(), np.float32([1]), [-np.euler_gamma]),
    (nn.IGamma(), (W * 0 + 1, W), -np.expm1(-W)),
    (nn.LBeta(), (W * 0 + 1, W + 1e6), -np.log(W + 1e6)),
    (nn.OneHot(0, 6, 2.0, -1.0), CLASSES, 3 * np.eye(6)[:, CLASSES] - 1),
    (nn.Range(1, 8, 3), (), [1, 4, 7]),
    (nn.SparseTensorDenseMatmul(), (np.array([[1, 2]]), np.float32([3]), (2, 4), X), [X[0] * 0, 3 * X[2]]),
]
ALL = [*((layer, X, expected) for layer, expected in ACTIVATIONS), *LOSSES, *POOLS, *PADS, *OTHERS]


@pytest.mark.parametrize(("layer", "inputs", "expected"), ALL, ids=[row[0].cls_name for row in ALL])
def test_values(mode, layer, inputs, expected):
    inputs = inputs if isinstance(inputs, tuple) else (inputs,)
    actual = layer(*(Tensor(x) if isinstance(x, np.ndarray) else x for x in inputs))
    for pair in zip(actual, expected, strict=True) if isinstance(expected, tuple) else [(actual, expected)]:
        assert_close(*pair, 1e-4)


@pytest.mark.parametrize(
    ("home", "rank", "x"), [(nn, 1, LINE), (nn, 2, IMAGE), (m, 2, IMAGE), (nn, 3, VOLUME)]
)
def test_unpooling_puts_the_maxima_back(mode, home, rank, x):
    maxima, indices = getattr(home, f"MaxPool{rank}d")(2, 2, return_indices=True)(Tensor(x))
    spread = windows(x, rank, 2, 2).max(-1)
    for axis in range(-rank, 0):
        spread = spread.repeat(2, axis)
    assert_close(getattr(home, f"MaxUnpool{rank}d")(2)(maxima, indices), x * (x == spread))


@pytest.mark.parametrize(
    ("kind", "rank"),
    [(nn.Dropout1d, 1), (nn.Dropout2d, 2), (nn.Dropout3d, 3), (m.Dropout2d, 2), (m.Dropout, 0)],
)
def test_dropout_zeroes_whole_channels_in_training_only(mode, kind, rank):
    layer, x = kind(0.75), np.ones((20, 50, *[2] * rank), np.float32)
    assert_close(layer(Tensor(x)), x)
    channels = layer.set_train()(Tensor(x)).asnumpy().reshape(1000, -1)
    assert set(channels.mean(1)) == {0, 4}
    assert 0.65 < (channels == 0).mean() < 0.85


def test_sparse_to_dense():
    assert_close(nn.SparseToDense()(COOTensor(Tensor([[0, 1]]), Tensor([3.0]), (2, 2))), [[0, 3], [0, 0]])


def test_structural_similarity(mode):
    def terms(x, y):
        # A Gaussian window of two taps weights them alike.
        a, b = (windows(image, 2, 2, 1) for image in (x, y))
        covariance = (a * b).mean(-1) - a.mean(-1) * b.mean(-1)
        structure = (2 * covariance + 0.06**2) / (a.var(-1) + b.var(-1) + 0.06**2)
        light = (2 * a.mean(-1) * b.mean(-1) + 0.02**2) / (a.mean(-1) ** 2 + b.mean(-1) ** 2 + 0.02**2)
        return (light * structure).mean((2, 3)), structure.mean((2, 3))

    x, y = sigmoid(IMAGE), sigmoid(2 * IMAGE)
    assert_close(nn.SSIM(2.0, 2)(Tensor(x), Tensor(y)), terms(x, y)[0].mean(1), 1e-4)
    coarse = terms(*(windows(image, 2, 2, 2).mean(-1) for image in (x, y)))[0]
    assert_close(
        nn.MSSSIM(2.0, (0.3, 0.7), 2)(Tensor(x), Tensor(y)),
        (terms(x, y)[1] ** 0.3 * coarse**0.7).mean(1),
        1e-4,
    )


@pytest.mark.parametrize("momentum", [0.25, None])
def test_mint_batch_norm_tracks_its_batches(mode, momentum):
    layer = m.BatchNorm1d(6, 0.1, momentum).set_train()
    for x in (X, Y):
        assert_close(layer(Tensor(x)), standard(x.T, 1).T)
    first, second = (0.5, 0.5) if momentum is None else (0.75 * 0.25, 0.25)
    assert_close(layer.running_mean, first * X.mean(0) + second * Y.mean(0))
    assert_close(layer.running_var, 1 + first * (X.var(0, ddof=1) - 1) + second * (Y.var(0, ddof=1) - 1))
    assert int(layer.num_batches_tracked) == 2


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: nn.GroupNorm(3, 4), "must divide"),
        (lambda: nn.MultiheadAttention(4, 3), "must divide"),
        (lambda: nn.Conv2dTranspose(1, 1, 3, 2, output_padding=1), "needs pad_mode"),
        (lambda: m.Conv2d(1, 1, 3, 2, "same"), "stride of 1"),
        (lambda: m.Embedding(3, 2, sparse=True), "sparse"),
        (lambda: nn.ReflectionPad2d((1, 1)), "number of widths"),
        (lambda: nn.Hardtanh(1, 0), "max_val"),
        (lambda: nn.RNN(1, 1, nonlinearity="gelu"), "nonlinearity"),
        (lambda: nn.Unflatten(2, (2, 3))(Tensor(X)), "axis"),
        (lambda: nn.DiceLoss()(Tensor(X), Tensor(W)), "shape"),
    ],
)
def test_bad_settings_name_their_cause(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()
