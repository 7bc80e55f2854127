"""Rows for reductions, statistics, differences and clipping by a norm."""

import numpy as np

import ascus
from ascus import Tensor, _core, mint, ops
from tests.ops import references as ref
from tests.ops.row import EVERY, N, Op, flags, indices, positive, real

X, Y, POSITIVE, CUBE = real(N, 7), real(7), positive(N, 7), real(N, 4, 5)
TABLE = real(3, 6)


def spread(x, axis, ddof, root, keepdims=False):
    count = np.ones(x.shape).sum(axis, keepdims=keepdims)
    variance = ref.variance(x, axis, keepdims) * count / (count - ddof)
    return np.sqrt(variance) if root else variance, ref.mean(x, axis, keepdims)


def nan_mean(x, axis):
    return np.nansum(x, axis) / (x == x).sum(axis)


def trapezoids(y, widths):
    return ((y[..., 1:] + y[..., :-1]) * widths).sum(-1) / 2


def clipped(bound, order):
    def like(*parts):
        norm = np.linalg.norm(np.concatenate([part.ravel() for part in parts]), order)
        return [part * (bound / (norm + 1e-6) if norm > bound else 1) for part in parts]

    return like


# fmt: off
REDUCTIONS = [
    Op(ops.sum, np.sum, POSITIVE, kinds=EVERY),
    Op(ops.sum, lambda x: x.sum(0), positive(N, 19), 0, kinds=EVERY),
    Op(ops.sum, lambda x: x.sum((0, 2), keepdims=True), positive(N, 4, 5), (0, -1), True),
    Op(ops.sum, lambda x: x, real(), 0),
    Op(ops.ReduceSum(), lambda x: x.sum(1), real(N, 67), 1, kinds="iufc"),
    Op(ops.ReduceSum(skip_mode=True), lambda x: x, X),
    Op(ops.prod, lambda x: x.prod(1), CUBE, 1, kinds=EVERY),
    Op(ops.ReduceProd(True), lambda x: x.prod(2, keepdims=True), CUBE, 2),
    Op(ops.mean, ref.mean, POSITIVE, kinds="bfc"),
    Op(ops.ReduceMean(), lambda x: ref.mean(x, (2, 3)), real(N, 5, 3, 3), (2, 3)),
    Op(ops.amax, lambda x: x.max(1), real(N, 37), 1, kinds="biuf"),
    Op(ops.amax, lambda x, mask: x.max(1, initial=0.5, where=mask), X, 1, initial=0.5, where=flags(7)),
    Op(ops.amin, lambda x: x.min(0), real(5, N), 0, kinds="biuf"),
    Op(ops.ReduceMax(), np.max, real(4, 5)),
    Op(ops.ReduceMin(True), lambda x: x.min((1, 2), keepdims=True), CUBE, (1, 2)),
    Op(ops.all, lambda x: x.all(1), real(N, 2), 1, kinds="biuf"),
    Op(ops.any, lambda x: x.any(1), real(N, 2), 1, kinds="biuf"),
    Op(ops.ReduceAll(), np.all, flags(N)),
    Op(ops.ReduceAny(), np.any, flags(N)),
    Op(ops.argmax, lambda x: x.argmax(1), real(N, 37), 1, kinds="biuf"),
    Op(ops.argmax, lambda x: x.argmax(keepdims=True), real(4, 5), None, True),
    Op(ops.argmin, lambda x: x.argmin(0), real(5, N), 0, kinds="biuf"),
    Op(ops.Argmax(), lambda x: x.argmax(-1), CUBE),
    Op(ops.Argmin(1), lambda x: x.argmin(1), CUBE),
    Op(ops.max, lambda x: (x.max(1), x.argmax(1)), CUBE, 1, kinds="iuf"),
    Op(ops.min, lambda x: (x.min(), 0), real(4, 5)),
    Op(ops.ArgMaxWithValue(2), lambda x: (x.argmax(2), x.max(2)), CUBE),
    Op(ops.ArgMinWithValue(1, True), lambda x: (x.argmin(1, keepdims=True), x.min(1, keepdims=True)), X),
    Op(ops.var, lambda x: ref.variance(x, 1), X, 1, kinds="ifc"),
    Op(ops.std, lambda x: np.sqrt(ref.variance(x, (1, 2)) * 20 / 19), CUBE, (1, 2), 1),
    Op(ops.logsumexp, lambda x: np.log(np.exp(x).sum(1)), CUBE, 1),
    Op(ops.clip_by_global_norm, lambda *xs: [x / np.sqrt(sum((x * x).sum() for x in xs)) for x in xs], [X, Y]),
    Op(ops.cumsum, lambda x: x.cumsum(1), X, 1, kinds="bifc"),
    Op(ops.cumsum, lambda x: x.cumsum(0), POSITIVE, 0),
    Op(_core.sum_to, lambda x: x.sum((0, 2))[:, None], positive(N, 4, 5), (4, 1)),
    Op(ops.mean, lambda x: np.trunc(x.sum(1) / 7).astype(int), real(N, 7, low=-120, high=120), 1, kinds="iu"),
    Op(ops.nansum, lambda x: np.nansum(x, 1), X, 1, kinds="bifc"),
    Op(ops.nanmean, lambda x: nan_mean(x, 1), X, 1, kinds="if"),
    Op(ops.count_nonzero, lambda x: np.count_nonzero(x, 1, keepdims=True), X, 1, True, kinds=EVERY),
    Op(ops.CountNonZero([0]), lambda x: np.count_nonzero(x, 0), X, kinds="i"),
    Op(ops.EqualCount(), lambda x, y: (x == y).sum()[None], indices(N, 2, below=3), indices(N, 2, below=3)),
    Op(ops.aminmax, lambda x: (x.min(0), x.max(0)), real(5, N), kinds="biuf"),
    Op(ops.Argmin(0, ascus.int64), lambda x: x.argmin(0), real(3, 300), kinds="if"),
]

STATISTICS = [
    Op(ops.var_mean, lambda x: spread(x, 1, 1, False, True), X, 1, True, True),
    Op(ops.std_mean, lambda x: spread(x, None, 2, True), TABLE, None, 2),
    Op(ops.ReduceStd(-1), lambda x: spread(x, -1, 1, True), X),
    Op(ops.cov, np.cov, TABLE, kinds="ifc"),
    Op(ops.cov, lambda x: np.cov(x, ddof=0), Y, correction=0),
    Op(ops.cov, lambda x, f, a: np.cov(x, fweights=f, aweights=a), TABLE, fweights=indices(6, low=1, below=4), aweights=positive(6)),
]

DIFFERENCES = [
    Op(ops.diff, np.diff, TABLE, kinds=EVERY),
    Op(ops.diff, lambda x, a, b: np.diff(x, 2, 0, a, b), TABLE, 2, 0, real(1, 6), real(2, 6), slack=2),
    Op(ops.trapz, lambda y: trapezoids(y, 0.5), X, dx=0.5, kinds="ifc"),
    Op(ops.trapz, lambda y, x: trapezoids(y.T, np.diff(x)), TABLE, real(3), dim=0),
    Op(ops.trapz, lambda y, x: trapezoids(y, np.diff(x)), CUBE, real(4, 5)),
]

CLIPPING = [
    Op(ops.clip_by_global_norm, lambda x: x * np.minimum(100 / np.linalg.norm(x), 1), TABLE, 100),
    Op(ops.clip_by_norm, clipped(1.5, 2), [X, Y], 1.5),
    Op(ops.clip_by_norm, clipped(0.5, np.inf), TABLE, 0.5, np.inf),
    Op(ops.clip_by_norm, clipped(100, 1), [TABLE], 100, 1),
]

IN_MINT = [
    Op(mint.mean, lambda x: ref.mean(x.astype(float), 1, True), indices(N, 7, below=9), 1, True, dtype=ascus.float64),
    Op(mint.prod, lambda x: x.prod(1), real(N, 3), 1, kinds="if"),
    Op(mint.nansum, lambda x: np.nansum(x, 1), real(N, 7, low=-120, high=120), 1, kinds="if"),
    Op(mint.all, lambda x: x.all(1), flags(N, 2), 1),
    Op(mint.any, lambda x: x.any(1, keepdims=True), flags(N, 2), 1, True),
    Op(mint.count_nonzero, np.count_nonzero, X, kinds="i"),
    Op(mint.amax, lambda x: x.max((1, 2)), CUBE, [1, 2]),
    Op(mint.amin, np.min, TABLE),
    Op(mint.argmax, np.argmax, TABLE, None, True),
    Op(mint.argmin, lambda x: x.argmin(1, keepdims=True), X, 1, True),
    Op(mint.max, np.max, TABLE),
    Op(mint.max, np.maximum, X, Y),
    Op(mint.min, lambda x: (x.min(1), x.argmin(1)), X, dim=1),
    Op(mint.var, lambda x: spread(x, 1, 1, False)[0], X, 1),
    Op(mint.std, lambda x: spread(x, 1, 0, True, True)[0], X, 1, correction=0, keepdim=True),
    Op(mint.var_mean, lambda x: spread(x, None, 1, False), TABLE),
    Op(mint.std_mean, lambda x: spread(x, 0, 1, True), TABLE, 0),
    Op(mint.diff, lambda x: np.diff(x, 3), X, 3, slack=4),
]

ROW = Tensor([1.0, float("nan")])
QUERIES = [
    (mint.allclose, (ROW[:1], ROW[:1] + 1e-6), True),
    (mint.allclose, (ROW, ROW), False),
    (mint.allclose, (ROW, ROW, 0, 0, True), True),
    (mint.equal, (ROW[:1], Tensor([1])), True),
    (mint.equal, (ROW[:1], Tensor([1.0, 1.0])), False),
    (ops.is_nonzero, (ROW[None, :1],), True),
    (ops.is_nonzero, (Tensor(0),), False),
]
# fmt: on
