"""Rows for losses, decoders, embeddings and the overflow flags."""

from functools import partial

import numpy as np

import ascus
from ascus import Tensor, _core, ops
from ascus.mint.nn import functional
from tests.ops import alignments
from tests.ops import references as ref
from tests.ops.row import Input, N, Op, chances, indices, positive, real

X = real(N, 7)
SIGNS = indices(N, low=-1, below=2)


def hinge(x):
    return np.maximum(x, 0)


def by_sign(signs, if_one, if_minus_one):
    return np.select([signs == 1, signs == -1], [if_one, if_minus_one], 0)


def cosine_embedding(a, b, signs):
    cosine = (a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)
    return by_sign(signs, 1 - cosine, hinge(cosine + 0.3))


def multi_margin(x, y, weight=None, *, p, margin):
    shortfalls = np.where(
        np.arange(x.shape[1]) == y[:, None], 0, hinge(margin - ref.picked(x, y)[:, None] + x)
    )
    return (shortfalls**p).mean(1) * (1 if weight is None else weight[y])


def multilabel_margin(x, y):
    losses, marks = [], np.zeros(x.shape, int)
    for scores, row, marked in zip(x, y.tolist(), marks, strict=True):
        targets = row[: [label < 0 for label in [*row, -1]].index(True)]
        marked[targets] = 1
        losses.append(sum(hinge(1 - scores[j] + scores[marked == 0]).sum() for j in targets) / len(row))
    return np.array(losses), marks


def triplet(a, near, far, margin=1.0, *, p=2, eps=1e-6, swap=False):
    def distance(x, y):
        return (abs(x - y + eps) ** p).sum(1) ** (1 / p)

    return hinge(
        distance(a, near) - np.minimum(distance(a, far), distance(near if swap else a, far)) + margin
    )


def gaussian(x, y, variance):
    return (np.log(variance) + (x - y) ** 2 / variance) / 2


def softmax_slopes(x, y):
    return ref.softmax(x) - np.eye(x.shape[1])[y]


def with_chances(op):
    """Takes logits, and gives the partial alignments as chances: the laws need finite results."""

    def ctc(logits, *others):
        losses, partial = op(_core.log_softmax(logits, -1), *others)
        return losses, partial.exp()

    return ctc


def ints(values):
    return Tensor(values, ascus.int32)


def shard(table, rows):
    exists = (rows >= 2) & (rows < 2 + len(table))
    return np.where(exists[..., None], table[np.where(exists, rows - 2, 0)], 0)


# fmt: off
LABELS = indices(N, below=7)
LOSSES = [
    Op(ops.mse_loss, lambda x, y: ref.mean((x - y) ** 2), X, real(7)),
    Op(ops.l1_loss, lambda x, y: abs(x - y).sum(), X, X, "sum"),
    Op(ops.smooth_l1_loss, partial(ref.smooth_l1, beta=0.5), X, X, 0.5),
    Op(ops.SmoothL1Loss(1.0, "mean"), lambda x, y: ref.mean(ref.smooth_l1(x, y, 1)), X, X),
    Op(ops.binary_cross_entropy, lambda p, y, w: ref.mean(w * ref.binary_cross_entropy(p, y)), chances(N, 7), chances(N, 7), positive(7)),
    Op(ops.BinaryCrossEntropy("none"), ref.binary_cross_entropy, chances(N, 7), chances(N, 7)),
    Op(ops.binary_cross_entropy_with_logits, lambda x, y, w, p: (w * ref.binary_cross_entropy(ref.sigmoid(x), y, p)).sum(), X, chances(N, 7), positive(7), positive(7), "sum", slack=10),
    Op(ops.SigmoidCrossEntropyWithLogits(), lambda x, y: np.logaddexp(0, x) - x * y, X, chances(N, 7)),
    Op(ops.nll_loss, lambda x, y: -ref.picked(x, y), real(N, 7, 2), indices(N, 2, below=7), reduction="none"),
    Op(ops.cross_entropy, lambda x, y: -ref.mean(ref.picked(ref.log_softmax(x), y)), X, LABELS),
    Op(ops.cross_entropy, lambda x, y, w: ref.weighted_nll(ref.log_softmax(x), y, w, 2, 0.1), X, LABELS, positive(7), 2, "mean", 0.1),
    Op(ops.cross_entropy, lambda x, y: -ref.picked(ref.log_softmax(x), y), X, indices(N, below=7, dtype=ascus.uint32), reduction="none"),
    Op(ops.cross_entropy, lambda x, p: -ref.mean((ref.log_softmax(x) * p).sum(1)), X, chances(N, 7)),
    Op(ops.cross_entropy, lambda x, y: -ref.log_softmax(x)[y], real(7), indices(below=7), reduction="none"),
    Op(ops.SoftmaxCrossEntropyWithLogits(), lambda x, p: (-(ref.log_softmax(x) * p).sum(1), ref.softmax(x) - p), X, chances(N, 7)),
    Op(_core.softmax_cross_entropy, lambda x, y: -ref.picked(ref.log_softmax(x), y), real(N, 37), indices(N, below=37), True),
]

ELEMENTWISE = [
    Op(ops.huber_loss, lambda x, y: np.where(abs(x - y) < 1.5, (x - y) ** 2 / 2, 1.5 * (abs(x - y) - 0.75)), X, real(7), "none", 1.5),
    Op(ops.gaussian_nll_loss, lambda x, y, v: ref.mean(gaussian(x, y, v[:, None])) + np.log(2 * np.pi) / 2, X, X, positive(N), True),
    Op(ops.gaussian_nll_loss, lambda x, y, v: gaussian(x, y, np.maximum(v, 1)), X, X, positive(N, 1), eps=1.0, reduction="none"),
    Op(ops.BCEWithLogitsLoss("none"), lambda x, y, w, p: w * ref.binary_cross_entropy(ref.sigmoid(x), y, p), X, chances(N, 7), positive(7), positive(7), slack=2),
    Op(ops.multilabel_soft_margin_loss, lambda x, y, w: (w * (np.logaddexp(0, x) - x * y)).mean(1), X, chances(N, 7), positive(7), "none"),
    Op(ops.soft_margin_loss, lambda x, y: ref.mean(np.logaddexp(0, -x * y)), X, X),
    Op(ops.SoftMarginLoss("none"), lambda x, y: np.logaddexp(0, -x * y), X, X),
    Op(ops.kl_div, lambda x, p: ref.mean((p * (np.log(p) - x)).sum(1)), real(N, 7, high=0), chances(N, 7), "batchmean"),
    Op(ops.KLDivLoss("none"), lambda x, p: p * (np.log(p) - x), X, chances(N, 7)),
    Op(ops.L2Loss(), lambda x: (x**2).sum() / 2, real(4, 7)),
    Op(ops.SquareSumAll(), lambda x, y: ((x**2).sum(), (y**2).sum()), real(4, 7), real(4, 7)),
    Op(functional.binary_cross_entropy, lambda p, y: ref.mean(ref.binary_cross_entropy(p, y)), chances(N, 7), chances(N, 7)),
    Op(functional.binary_cross_entropy_with_logits, lambda x, y, p: ref.binary_cross_entropy(ref.sigmoid(x), y, p), X, chances(N, 7), None, "none", positive(7), slack=2),
    Op(functional.kl_div, lambda x, y: np.exp(y) * (y - x), X, real(7), "none", True),
    Op(functional.smooth_l1_loss, partial(ref.smooth_l1, beta=0.5), X, X, "none", 0.5),
]

CLASSES = [
    Op(ops.nll_loss, lambda x, y: -x[y[0]], real(7), indices(1, below=7)),
    Op(functional.nll_loss, lambda x, y, w: ref.weighted_nll(x, y, w, 2, 0), real(N, 7, high=0), LABELS, positive(7), 2),
    Op(ops.NLLLoss("none"), lambda x, y, w: (-ref.picked(x, y) * w[y], w[y].sum()), real(5, 7), indices(5, below=7), positive(7)),
    Op(ops.SparseSoftmaxCrossEntropyWithLogits(), lambda x, y: -ref.mean(ref.picked(ref.log_softmax(x), y)), X, LABELS),
    Op(ops.SparseSoftmaxCrossEntropyWithLogits(True), lambda x, y: softmax_slopes(x, y) / 5, real(5, 7), indices(5, below=7)),
    Op(ops.SparseSoftmaxCrossEntropyWithLogitsV2(), lambda x, y: (-ref.picked(ref.log_softmax(x), y), softmax_slopes(x, y)), X, LABELS),
]

ROWS, LISTS = real(6, 5), indices(6, 5, low=-1, below=5)
MARGINS = [
    Op(ops.hinge_embedding_loss, lambda x, y: by_sign(y, x, hinge(0.5 - x)), X, indices(7, low=-1, below=2), 0.5, "none"),
    Op(ops.cosine_embedding_loss, cosine_embedding, X, X, SIGNS, -0.3, "none"),
    Op(ops.margin_ranking_loss, lambda a, b, y: hinge(0.5 - y * (a - b)), X, X, X, 0.5, "none"),
    Op(ops.multi_margin_loss, partial(multi_margin, p=2, margin=2), X, LABELS, 2, 2, positive(7), "none"),
    Op(ops.MultiMarginLoss(), lambda x, y: ref.mean(multi_margin(x, y, p=1, margin=1)), ROWS, indices(6, below=5)),
    Op(ops.multilabel_margin_loss, lambda x, y: multilabel_margin(x[None], y[None])[0][0], real(5), indices(5, below=3)),
    Op(ops.MultilabelMarginLoss("none"), multilabel_margin, ROWS, LISTS),
    Op(ops.triplet_margin_loss, lambda *xs: triplet(*xs).mean(), ROWS, ROWS, real(5), slack=4),
    Op(ops.TripletMarginLoss(3, True, 0.1, "none"), partial(triplet, p=3, eps=0.1, swap=True), ROWS, ROWS, ROWS, positive(), slack=4),
]

FRAMES, COUNTS, LOGITS = [5, 4, 2], [2, 2, 0], real(5, 3, 3)
CHANCES = np.random.default_rng(0).dirichlet([1, 1, 1], (5, 3))
LISTED = Tensor([[0, 0], [0, 1], [0, 2], [1, 0], [1, 1]]), ints([0, 0, 1, 1, 2]), ints(FRAMES)
ALIGNMENTS = [
    Op(_core.log_path_sums, alignments.log_path_sums, real(N, 4, 3), real(N, 4, 3, 2)),
    Op(_core.edit_distance, alignments.edit_distances, indices(4, 6, below=3), indices(4, 5, below=3), indices(4, below=7), indices(4, below=6)),
    Op(with_chances(ops.ctc_loss), lambda x, y: alignments.ctc(x, y, FRAMES, COUNTS, 0, "mean"), LOGITS, indices(3, 2, low=1, below=3), FRAMES, COUNTS, slack=4),
    Op(with_chances(ops.CTCLossV2(2)), lambda x, y: alignments.ctc(x, y, FRAMES, COUNTS, 2, "none"), LOGITS, indices(3, 2, below=2), ints(FRAMES), ints(COUNTS), slack=4),
    Op(ops.CTCLossV2Grad(2), lambda w: w[:, None] * alignments.sparse_ctc(np.log(CHANCES), [[0, 1], [1, 1], []], FRAMES)[1], Input((3,), -2, 2, ascus.float64), Tensor(np.log(CHANCES)), ints([[0, 1], [1, 1], [0, 0]]), FRAMES, COUNTS, None, None),
    Op(ops.CTCLoss(), partial(alignments.sparse_ctc, targets=[[0, 0, 1], [1], []], frames=FRAMES), LOGITS, *LISTED, slack=4),
    Op(ops.CTCLoss(True, False), partial(alignments.sparse_ctc, targets=[[0, 1], [1], []], frames=FRAMES, merges=False), LOGITS, *LISTED, slack=4),
    Op(ops.RNNTLoss(1), partial(alignments.transducer, frames=[3, 2, 1], counts=[2, 0, 1], blank=1), real(3, 3, 3, 4), indices(3, 2, low=2, below=4), ints([3, 2, 1]), ints([2, 0, 1]), slack=4),
]

TABLES = [
    Op(ops.embedding, lambda i, w: w[i], indices(N, 2, below=5), real(5, 3), kinds="if"),
    Op(ops.EmbeddingLookup(), shard, real(4, 3), indices(N, 2, below=8), 2, kinds="if"),
    Op(ops.MapUniform(), lambda x: np.fmod(x, 3) * 4 + np.trunc(x / 3).astype(int), indices(N, low=-9, below=9), 4, 3),
    Op(ops.CheckNumerics(), np.copy, Input((N, 3), -2, 2, ascus.float32)),
    Op(ops.FloatStatus(), lambda x: np.zeros(1), Input((N, 3), -2, 2, ascus.float16)),
    Op(ops.AllFinite(), lambda x, y: ~(np.isfinite(x).all() & np.isfinite(y).all()), [real(2), real(3)]),
    Op(ops.NPUAllocFloatStatus(), lambda: np.zeros(8)),
    Op(ops.NPUClearFloatStatus(), np.zeros_like, real(8)),
]

SCORES = Tensor([[[3.0, 1, 2], [0, 0, 5]], [[4, 1, 2], [0, 2, 1]], [[0, 1, 2], [0, 2, 1]], [[1, 0, 0], [9, 0, 0]]])
GUESSES = Tensor([[0, 0, 0], [0, 0, 1], [1, 0, 0]]), Tensor([1.0, 2, 3]), (2, 2, 2)
TRUTHS = Tensor([[0, 0, 0], [0, 1, 0], [0, 1, 1]]), Tensor([1.0, 2, 3]), (2, 3, 2)
LOWEST = float(np.finfo(np.float32).min)
SELECTIONS = [
    (ops.ctc_greedy_decoder, (SCORES, ints([4, 3])), [[[0, 0], [0, 1], [1, 0]], [0, 0, 1], [2, 2], [[-10], [-9]]]),
    (ops.CTCGreedyDecoder(False), (SCORES, ints([3, 0])), [[[0, 0], [0, 1]], [0, 0], [2, 2], [[-9], [0]]]),
    (ops.EditDistance(), (*GUESSES, *TRUTHS), [[[1, 1, 0], [np.inf, 0, 0]]]),
    (ops.EditDistance(False), (*GUESSES, *TRUTHS), [[[1, 2, 0], [1, 0, 0]]]),
    (ops.SubAndFilter(), (ints([7, 2, 4, 9]), 4, 4), [[3, 0], [0, 2]]),
    (ops.PadAndShift(), (ints([7, 2, 4]), ints([0, 1, 3, 4]), 1), [[-1, 7, 2, -1]]),
    (ops.NoRepeatNGram(3), (ints([[[1, 2, 3, 2, 3]]]), Tensor([[[1.0, 2, 3, 4]]])), [[[[1, 2, LOWEST, 4]]]]),
    (ops.NoRepeatNGram(1), (ints([[[1, 3]]]), Tensor([[[1.0, 2, 3, 4]]])), [[[[1, LOWEST, 3, LOWEST]]]]),
]

TESTED_ELSEWHERE = [ops.CTCLossV2, ops.NPUGetFloatStatus, ops.UpdateCache, ops.ctc_loss, ops.Assert, ops.PyFunc, ops.get_vm_impl_fn, ops.kernel]
# fmt: on
