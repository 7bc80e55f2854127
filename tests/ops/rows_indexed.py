"""Rows for the functions that pick or update along one axis, and for segments."""

import numpy as np

from ascus import Tensor, mint, ops
from tests.ops import references as ref
from tests.ops.row import EVERY, N, Op, flags, indices, real

X, SMALL = real(N, 5), real(3, 4)


def along_columns(update):
    def like(x, index, src):
        kept = (index >= -x.shape[1]) & (index < x.shape[1])
        rows, columns = np.nonzero(kept)
        return update(x, (rows, index[kept]), src[rows, columns])

    return like


def reversed_starts(x, lengths):
    result = x.copy()
    for i, length in enumerate(lengths):
        result[:length, :, i] = x[:length, :, i][::-1]
    return result


def masked(x, mask, source):
    mask = np.broadcast_to(mask, x.shape)
    return ref.replaced_at(x, mask, source.ravel()[: mask.sum()])


IDS = Tensor([0, 0, 2, 3, 3, 3])


def by_segment(reduce, of_nothing):
    return lambda x: np.stack([reduce(x[:2], 0), np.full_like(x[0], of_nothing), x[2], reduce(x[3:], 0)])


def truncated_mean(x, axis):
    return x.mean(axis).astype(x.dtype)


# fmt: off
PICKING = [
    Op(ops.take, np.take, SMALL, indices(N, 2, low=-12, below=12), kinds=EVERY),
    Op(ops.gather_d, lambda x, i: np.take_along_axis(x[:2], i, 1), SMALL, Tensor(-1), indices(2, 6, low=-4, below=4)),
    Op(ops.gather_nd, lambda x, i: x[ref.coordinates(i)], real(3, 4, 2), indices(N, 2, 2, low=-3, below=3)),
    Op(mint.index_select, lambda x, i: x[:, i], SMALL, 1, indices(2, below=4)),
    Op(ops.reverse_sequence, reversed_starts, real(4, 2, N), indices(N, below=5), 0, 2, kinds=EVERY),
    Op(ops.ReverseSequence(0, 2), reversed_starts, real(4, 1, 2), indices(2, below=5)),
]

UPDATING = [
    Op(mint.scatter, along_columns(ref.replaced_at), X, 1, indices(N, 3, below=5), real(N, 4), kinds=EVERY),
    Op(mint.scatter, lambda x, i: ref.replaced_at(x, (i, np.arange(2)), 7), SMALL, 0, indices(2, 2, below=3), 7),
    Op(mint.scatter_add, along_columns(ref.added_at), SMALL, -1, indices(2, 6, below=4), real(3, 6), slack=4),
    Op(ops.TensorScatterElements(1), along_columns(ref.replaced_at), X, indices(N, 4, low=-8, below=8), real(N, 4)),
    Op(ops.ScatterAddWithAxis(1), along_columns(ref.added_at), SMALL, indices(3, 2, below=6), real(3, 2), slack=2),
    Op(mint.index_add, lambda x, i, y: ref.added_at(x, np.s_[:, i], -2 * y), X, 1, indices(3, below=5), real(N, 3), alpha=-2, slack=4),
    *(Op(op, ref.added_at, SMALL, indices(2, below=3), real(2, 4), writes=1, slack=2) for op in (ops.IndexAdd(0), ops.InplaceIndexAdd(0))),
    Op(ops.inplace_index_add, ref.added_at, SMALL, indices(2, below=3), real(2, 4), 0, writes=1, slack=2),
    Op(ops.index_fill, lambda x, i, v: ref.replaced_at(x, np.s_[:, i], v), X, 1, indices(3, low=-5, below=5), real(), kinds=EVERY),
    Op(ops.inplace_update, lambda x, v: ref.replaced_at(x, [2, 0], v), SMALL, real(2, 4), (2, 0)),
    Op(ops.InplaceUpdate(1), lambda x, v: ref.replaced_at(x, [1], v), SMALL, real(1, 4)),
    Op(ops.InplaceUpdateV2(), ref.replaced_at, SMALL, indices(2, below=3), real(2, 4)),
    Op(ops.inplace_add, lambda x, v: ref.added_at(x, [1, 1], v), SMALL, real(2, 4), (1, 1), slack=2),
    Op(ops.InplaceAdd((2,)), lambda x, v: ref.added_at(x, [2], v), SMALL, real(1, 4)),
    Op(ops.inplace_sub, lambda x, v: ref.added_at(x, [0], -v), SMALL, real(1, 4), 0, kinds="iuf"),
    Op(ops.InplaceSub(0), lambda x, v: ref.added_at(x, [0], -v), SMALL, real(1, 4)),
    Op(ops.put_, lambda x, i, y: ref.added_at(x.ravel(), i, y.reshape(2, 2)).reshape(3, 4), SMALL, indices(2, 2, below=12), real(4), True, writes=1, slack=2),
    Op(ops.IndexPut(1), lambda x, v, i, j: ref.added_at(x, (i, j), v), SMALL, real(5), [indices(5, below=3), indices(1, below=4)], slack=4),
    Op(ops.IndexPut(), lambda x, v, i: ref.replaced_at(x, i, v), SMALL, real(4), [indices(2, below=3)]),
    Op(ops.MaskedScatter(), masked, X, flags(5), real(N, 6), kinds=EVERY),
]

SEGMENTS = [
    Op(ops.SegmentSum(), by_segment(np.sum, 0), real(6, N), IDS, kinds="ifc", slack=2),
    Op(ops.SegmentProd(), by_segment(np.prod, 1), real(6, 2), IDS, kinds="ifc", slack=2),
    Op(ops.SegmentMean(), by_segment(truncated_mean, 0), real(6, 2), IDS, kinds="iufc", slack=2),
    Op(ops.SegmentMax(), by_segment(np.max, 0), real(6, 2), IDS, kinds="iuf"),
    Op(ops.SegmentMin(), by_segment(np.min, 0), real(6), IDS, kinds="iuf"),
]
# fmt: on
