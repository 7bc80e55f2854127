"""Rows for scans, sorting, and results whose sizes depend on values."""

import numpy as np

import ascus
from ascus import Tensor, mint, ops
from tests.ops.row import Input, N, Op, chances, indices, positive, real

X, CUBE = real(N, 7), real(4, N, 5)
ORDERED = "biuf"


def running(better):
    def like(x):
        positions = np.zeros(x.shape, int)
        rows = np.arange(len(x))
        for i in range(1, x.shape[1]):
            wins = better(x[:, i], x[rows, positions[:, i - 1]]) | (x[:, i] != x[:, i])
            positions[:, i] = np.where(wins, i, positions[:, i - 1])
        return np.take_along_axis(x, positions, 1), positions

    return like


def first(count, axis, descending=False):
    def like(x):
        # A stable descending sort is the mirror image of an ascending one of the mirror image.
        order = np.argsort(np.flip(x, axis) if descending else x, axis, kind="stable")
        order = x.shape[axis] - 1 - np.flip(order, axis) if descending else order
        order = np.take(order, range(x.shape[axis] if count is None else count), axis)
        return np.take_along_axis(x, order, axis), order

    return like


def middle(ignores_nan):
    def like(x):
        values, order = first(None, 1)(x)
        numbers = (x == x).sum(1)
        rank = np.where(ignores_nan | (numbers == x.shape[1]), (numbers - 1) // 2, numbers)
        return values[np.arange(len(x)), rank], order[np.arange(len(x)), rank]

    return like


# fmt: off
SCANS = [
    Op(ops.cumsum, lambda x: x.cumsum(1), CUBE, 1, kinds="bifc"),
    Op(ops.cumprod, lambda x: x.cumprod(1), real(N, 4), 1, kinds="bifc", slack=2),
    Op(ops.cumprod, lambda x: (x * [1, 0, 1, 0, 1]).cumprod(-1), real(N, 5), -1).after(lambda x: x * (1, 0, 1, 0, 1)),
    Op(ops.CumSum(True, True), lambda x: np.pad(x[:, :0:-1].cumsum(1), ((0, 0), (1, 0)))[:, ::-1], X, 1),
    Op(ops.CumProd(True), lambda x: np.pad(x[:-1].cumprod(0), ((1, 0), (0, 0), (0, 0)), constant_values=1), CUBE, 0),
    Op(ops.CumProd(reverse=True), lambda x: x[::-1].cumprod(0)[::-1], CUBE, 0),
    Op(ops.logcumsumexp, lambda x: np.logaddexp.accumulate(x, 1), real(N, 7, low=-300, high=300), 1),
    Op(ops.logcumsumexp, lambda x: np.logaddexp.accumulate(x, 0), CUBE, 0),
    Op(ops.cummax, running(np.greater_equal), X, 1, kinds=ORDERED),
    Op(ops.cummin, running(np.less_equal), X, -1, kinds=ORDERED),
    Op(ops.Cummax(1), running(np.greater_equal), X),
    Op(ops.Cummin(1), running(np.less_equal), X),
    Op(ops.CumulativeLogsumexp(reverse=True), lambda x: np.logaddexp.accumulate(x[:, ::-1], 1)[:, ::-1], X, Tensor(1)),
    Op(mint.cumsum, lambda x: x.cumsum(1), X, -1, kinds="if"),
    Op(mint.cummax, running(np.greater_equal), X, 1),
    Op(mint.cummin, running(np.less_equal), X, 1),
]

SORTING = [
    Op(ops.sort, first(None, -1), X, kinds=ORDERED),
    Op(ops.Sort(0, True), first(None, 0, True), CUBE, kinds=ORDERED),
    Op(ops.argsort, lambda x: first(None, 1)(x)[1], CUBE, 1),
    Op(ops.msort, lambda x: np.sort(x, 0), X),
    Op(ops.topk, first(3, 1, True), X, 3, kinds=ORDERED),
    Op(ops.topk, first(2, 0), CUBE, 2, 0, False),
    Op(ops.top_k, first(0, 1, True), X, 0),
    Op(ops.TopK(), first(2, 1, True), real(N, 200), 2, kinds="if"),
    Op(ops.intopk, lambda x, i: ((x > x[np.arange(len(x)), i, None]).sum(1) < 3) & np.isfinite(x[np.arange(len(x)), i]), X, indices(N, below=7), 3),
    Op(ops.InTopK(7), lambda i: (i >= 0) & (i < 7), Tensor(np.zeros((5, 7))), indices(5, low=-2, below=9)),
    Op(ops.median, middle(False), real(N, 6), kinds=ORDERED),
    Op(ops.nanmedian, middle(True), X),
    Op(ops.Median(True), lambda x: (np.median(x), 0), real(3, 5)),
    Op(ops.searchsorted, lambda v: np.searchsorted([-1, 0, 0, 1], v), Tensor([-1, 0, 0, 1], ascus.int8), X, kinds="if"),
    Op(ops.SearchSorted(right=True), lambda s, v: np.array([np.sort(a).searchsorted(b, "right") for a, b in zip(s, v, strict=True)], int).reshape(v.shape), X, real(N, 3), kinds="if").after(lambda x: ops.sort(x)[0]),
    Op(ops.bucketize, lambda x: np.searchsorted([-1, 0.5, 1], x, "right"), X, (-1, 0.5, 1), right=True, kinds="if"),
    Op(ops.Bucketize([-1.0, 1.0]), lambda x: np.searchsorted([-1, 1], x, "right"), X, kinds="if"),
    Op(ops.LowerBound(), lambda s, v: (s[:, None] < v[..., None]).sum(2), X, real(N, 3), kinds="i").after(lambda x: ops.sort(x)[0]),
    Op(ops.UpperBound(), lambda s, v: (s[:, None] <= v[..., None]).sum(2), X, real(N, 3), kinds="i").after(lambda x: ops.sort(x)[0]),
    Op(mint.sort, first(None, 0, True), X, dim=0, descending=True, stable=True),
    Op(mint.argsort, lambda x: first(None, 1)(x)[1], X),
    Op(mint.topk, first(2, 1), X, 2, largest=False),
]

RANKS = [
    Op(ops.NthElement(True), lambda x: first(3, 1, True)(x)[0][:, 2], X, 2, kinds="if"),
    Op(mint.kthvalue, lambda x: [y[2:] for y in first(3, 0)(x)], CUBE, 3, 0, True, kinds="if"),
    Op(mint.median, np.median, real(3, 5)),
    Op(mint.median, middle(False), X, 1),
    Op(ops.quantile, lambda x: np.quantile(x, 0.3, keepdims=True), real(3, 5), 0.3, None, True, kinds="if"),
    Op(ops.quantile, lambda x, q: np.quantile(x, q, 1), real(2, 6, 3), chances(4), 1, slack=4),
    Op(ops.nanquantile, lambda x: np.nanquantile(x, [0, 0.25, 1], 0, keepdims=True), real(6, 3), Tensor([0, 0.25, 1]), 0, True),
    Op(ops.Quantile(-1, ignore_nan=True), lambda x: np.nanquantile(x, 0.7, -1), real(3, 6), 0.7),
]

COUNTS = [
    Op(ops.histc, lambda x: np.histogram(x, 4, (-1, 1))[0].astype(x.dtype), X, 4, -1, 1, kinds="i"),
    Op(ops.Histogram(4), lambda x: np.histogram(x[x == x], 4)[0].astype(float), Input((5, 7), -2, 2, ascus.float16)),
    Op(mint.histc, lambda x: np.histogram(x, 2, (0, 2))[0].astype(x.dtype), real(5, 7), 2, 0, 2, kinds="if"),
    Op(ops.HistogramFixedWidth(4), lambda x: np.histogram(x.clip(-1, 1), 4, (-1, 1))[0], X, Tensor([-1.0, 1.0])),
    Op(ops.Bincount(), lambda i, w: np.bincount(i.ravel(), w.ravel(), 6)[:4].astype(float), indices(N, 3, below=6), Tensor(4, ascus.int32), positive(N, 3)),
    Op(ops.ConfusionMatrix(3), lambda a, b, w: np.bincount(3 * a + b, w, 9).reshape(3, 3).astype(int), indices(N, below=3), indices(N, below=3), indices(N, below=9)),
]

MATRIX = Tensor([[3.0, 1, 3, 0], [0, 5, 5, -1]])
RUNS = Tensor([2, 2, 1, 5, 1, 1])

# A function, its arguments, and its results as lists. vmap cannot stack results whose sizes differ.
SELECTIONS = [
    (ops.masked_select, (MATRIX, Tensor([True, False, True, False])), [[3, 3, 0, 5]]),
    (ops.masked_select, (RUNS[:2], Tensor([[True], [False], [True]])), [[2, 2, 2, 2]]),
    (ops.nonzero, (MATRIX[:, 2:],), [[[0, 0], [1, 0], [1, 1]]]),
    (ops.argwhere, (RUNS * 0,), [[]]),
    (ops.unique, (MATRIX,), [[3, 1, 0, 5, -1], [[0, 1, 0, 2], [2, 3, 3, 4]]]),
    (ops.unique, (RUNS[:0],), [[], []]),
    (ops.UniqueWithPad(), (RUNS, 9), [[2, 1, 5, 9, 9, 9], [0, 0, 1, 2, 1, 1]]),
    (ops.unique_consecutive, (RUNS, True, True), [[2, 1, 5, 1], [0, 0, 1, 2, 3, 3], [2, 1, 1, 2]]),
    (ops.unique_consecutive, (RUNS[:0], False, True), [[], []]),
    (ops.UniqueConsecutive(dim=1), (Tensor([[1, 1, 1], [2, 2, 3]]),), [[[1, 1], [2, 3]], [0, 0, 1], [2, 1]]),
    (ops.NonZero(), (RUNS - 1,), [[[0], [1], [3]]]),
    (ops.nonzero, (Tensor(3),), [[[]]]),
    (ops.nonzero, (MATRIX.reshape(2, 2, 2) > 3,), [[[1, 0, 1], [1, 1, 0]]]),
    (ops.ListDiff(), (RUNS, Tensor([7, 1])), [[2, 2, 5], [0, 1, 3]]),
    (mint.unique, (MATRIX, True, True, True), [[-1, 0, 1, 3, 5], [[3, 2, 3, 1], [1, 4, 4, 0]], [1, 2, 1, 2, 2]]),
    (mint.unique, (Tensor([[2, 1, 2, 1], [0, 5, 0, 5], [4, 9, 4, 3]]), True, True, True, 1), [[[1, 1, 2], [5, 5, 0], [3, 9, 4]], [2, 1, 2, 0], [1, 1, 2]]),
    (mint.unique, (RUNS[:0], True, True, True), [[], [], []]),
    (ops.bincount, (RUNS,), [[0, 3, 2, 0, 0, 1]]),
    (ops.bincount, (RUNS[:3], Tensor([0.5, 2, 4]), 4), [[0, 4, 2.5, 0]]),
    (mint.bincount, (RUNS, RUNS), [[0, 3, 4, 0, 0, 5]]),
    (mint.bincount, (RUNS[:0],), [[]]),
    (ops.ComputeAccidentalHits(2), (Tensor([[1, 2], [7, 0]]), Tensor([0, 2, 2])), [[0, 0, 1], [1, 2, 0], [float(np.finfo(np.float32).min)] * 3]),
]
# fmt: on
