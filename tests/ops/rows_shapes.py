"""Rows for the functions that make, view, assemble, gather and scatter elements."""

import numpy as np

import ascus
from ascus import _core, ops
from tests.ops import references as ref
from tests.ops.row import EVERY, Input, N, Op, flags, indices, real

X, CUBE = real(N, 7), real(N, 4, 5)
FIXED = real(3, 4, 5)


def moving(op, like, *arguments, **options):
    """An op that only moves elements: exact, in every dtype."""
    return Op(op, like, *arguments, kinds=EVERY, **options)


def padded(mode, widths):
    return lambda x: np.pad(x, widths, mode)


# fmt: off
CREATION = [
    Op(ops.zeros, lambda: np.zeros((2, 3)), (2, 3)),
    Op(ops.ones, lambda: np.ones(3, int), 3, ascus.int8),
    Op(ops.full, lambda: np.full((2, 0), 1.5), (2, 0), 1.5),
    Op(ops.full, lambda x: np.full((2, 3), x), (2, 3), real()),
    Op(ops.fill, lambda: np.full(2, 7), ascus.uint16, (2,), 7),
    Op(ops.mixed_precision_cast, lambda i, x: (i, x), ascus.float64, [indices(N, below=3), Input((2,), 0, 1, ascus.float16)]),
    moving(ops.zeros_like, np.zeros_like, X),
    moving(ops.ones_like, np.ones_like, X),
    moving(ops.full_like, lambda x: np.full_like(x, 3), X, 3),
    Op(ops.eye, lambda: np.eye(4, 3), 4, 3),
    Op(ops.arange, lambda: np.arange(5), 5),
    Op(ops.arange, lambda: np.arange(1, -1, -0.3), 1, -1, -0.3),
    Op(ops.arange, lambda: np.arange(3, 1), 3, 1),
    Op(ops.range, lambda: np.arange(9, 0, -4), 9, 0, -4),
    Op(ops.linspace, lambda: np.linspace(-1, 2, 7), -1, 2, 7),
    Op(ops.linspace, lambda a, b: np.linspace(a, b, 4), real(), real(), 4),
    Op(ops.one_hot, lambda i: (i[:, None] == np.arange(4)).astype(int), indices(N, low=-1, below=6), 4),
    Op(ops.OneHot(0), lambda i, on, off: np.where(i == np.arange(4)[:, None], on, off), indices(N, below=4), 4, real(), real()),
    Op(ops.scalar_to_tensor, lambda: 2.0, 2),
    Op(ops.tuple_to_array, lambda: np.array([1, 2]), (1, 2)),
]

VIEWS = [
    moving(ops.reshape, lambda x: x.reshape(-1, 2, 10), CUBE, (-1, 2, 10)),
    moving(ops.ravel, np.ravel, CUBE),
    moving(ops.flatten, lambda x: x.reshape(len(x), 20), CUBE),
    moving(ops.flatten, lambda x: x.ravel("F"), CUBE, "F", start_dim=0),
    moving(ops.Flatten(), lambda x: x[:, None], real(N)),
    moving(ops.expand_dims, lambda x: x[..., None], X, -1),
    moving(ops.unsqueeze, lambda x: x[None], real(), 0),
    moving(ops.squeeze, np.squeeze, real(1, 3, 1)),
    moving(ops.Squeeze((1, 2)), lambda x: x[:, 0], real(N, 1, 2)),
    moving(ops.transpose, lambda x: x.transpose(2, 0, 1), CUBE, (2, 0, -2)),
    moving(ops.permute, np.transpose, real(N, 37), (1, 0)),
    moving(ops.swapaxes, lambda x: x.swapaxes(0, -1), CUBE, 0, -1),
    moving(ops.moveaxis, lambda x: np.moveaxis(x, (0, 1), (-1, 0)), CUBE, (0, 1), (-1, 0)),
    moving(_core.moveaxis, lambda x: np.moveaxis(x, -1, 0), CUBE, -1, 0),
    moving(ops.broadcast_to, lambda x: np.broadcast_to(x, (2, len(x), 4)), real(N, 1), (2, -1, 4)),
    moving(ops.BroadcastTo((2, 3)), lambda x: np.broadcast_to(x, (2, 3)), real()),
    moving(ops.narrow, lambda x: x[:, 2:5], X, 1, -5, 3),
    moving(ops.slice, lambda x: x[:, 1:3, 2:], CUBE, (0, 1, 2), (-1, 2, -1)),
    moving(ops.strided_slice, lambda x: x[1:3, 3:0:-2], FIXED, (1, 3), (3, 0), (1, -2)),
    moving(ops.StridedSlice(8, 0, 1, 2, 4), lambda x: x[..., None, 2, :4], CUBE, (0, 0, 2, 3), (0, 0, 3, 4), (1, 1, 1, 1)),
    moving(ops.flip, lambda x: x[::-1, :, ::-1], CUBE, (0, -1)),
    moving(ops.ReverseV2([1]), lambda x: x[:, ::-1], X),
    moving(ops.split, lambda x: np.split(x, [3, 6], 1), X, 3, 1),
    moving(ops.split, lambda x: np.split(x, [2, 2], 1), X, (2, 0, 5), -1),
    moving(ops.chunk, lambda x: np.split(x, [4], 1), X, 2, 1),
    moving(ops.Split(1, 2), lambda x: np.split(x, 2, 1), CUBE),
    moving(ops.unstack, list, FIXED),
    moving(ops.unbind, lambda x: list(x.swapaxes(0, 1)), CUBE, 1),
    moving(ops.Unstack(-1, 5), lambda x: list(np.moveaxis(x, -1, 0)), CUBE),
]

ASSEMBLY = [
    moving(ops.cat, lambda *xs: np.concatenate(xs), [X, real(1, 7), X]),
    moving(ops.Concat(-1), lambda *xs: np.concatenate(xs, -1), [X, real(N, 0), real(N, 2)]),
    moving(ops.stack, lambda *xs: np.stack(xs), [real(), real()]),
    moving(ops.Stack(-1), lambda *xs: np.stack(xs, -1), [X, X]),
    moving(ops.tile, lambda x: np.tile(x, (2, 1, 3)), X, (2, 1, 3)),
    moving(ops.tile, lambda x: np.tile(x, 2), X, (2,)),
    moving(ops.repeat_elements, lambda x: x.repeat(2, 1), CUBE, 2, 1),
    moving(ops.repeat_interleave, lambda x: x.repeat(2), X, 2),
    moving(ops.repeat_interleave, lambda x: x.repeat([2, 0, 1, 3], 1), CUBE, (2, 0, 1, 3), 1),
    moving(ops.roll, lambda x: np.roll(x, (1, -7), (0, 2)), CUBE, (1, -7), (0, 2)),
    moving(ops.roll, lambda x: np.roll(x, 4), X, 4),
    moving(ops.pad, lambda x: np.pad(x[:, 1:], [(0, 0), (0, 2), (3, 0)], constant_values=1), CUBE, (3, 0, -1, 2), value=1),
    moving(ops.pad, padded("reflect", [(0, 0), (3, 1), (2, 4)]), CUBE, (2, 4, 3, 1), "reflect"),
    moving(ops.pad, padded("edge", [(0, 0), (0, 0), (6, 1)]), CUBE, (6, 1), "replicate"),
    moving(ops.pad, padded("wrap", [(0, 0), (0, 0), (5, 2)]), CUBE, (5, 2), "circular"),
    moving(ops.Pad(((1, 0), (2, 3))), padded("constant", [(1, 0), (2, 3)]), X),
    moving(ops.tril, lambda x: np.tril(x, 1), CUBE, 1),
    moving(ops.triu, lambda x: np.triu(x, -1), CUBE, -1),
    moving(ops.meshgrid, np.meshgrid, real(N), real(2), real(4)),
    moving(ops.meshgrid, lambda x, y: np.meshgrid(x, y, indexing="ij"), real(N), real(2), indexing="ij"),
    moving(_core.update_slice, lambda x, y: ref.replaced_at(x, np.s_[1:, 3::-2, :], y), FIXED, (1, 3, 0), (2, 2, 5), (1, -2, 1), real(2, 1)),
]

PAIRS = indices(N, 2, below=3)
ROWS = indices(N, low=-3, below=3)
GATHERING = [
    moving(ops.gather, lambda x, i: x[i], real(6, 19), indices(N, 2, low=-6, below=6), 0),
    moving(ops.gather, lambda x, i: x[:, i], CUBE, indices(below=4, dtype=ascus.int64), 1),
    moving(ops.Gather(1), lambda x, i: np.take_along_axis(x, i[:, None], 2), CUBE, indices(N, 3, below=5), 2),
    moving(ops.index_select, lambda x, i: x[..., i], CUBE, -1, indices(6, below=5, dtype=ascus.uint8)),
    moving(ops.gather_elements, lambda x, i: np.take_along_axis(x[..., :3], i, 1), CUBE, 1, indices(N, 6, 3, below=4)),
    moving(ops.gather_nd, lambda x, i: x[ref.coordinates(i)], FIXED, PAIRS),
    Op(ops.tensor_scatter_add, lambda x, i, y: ref.added_at(x, ref.coordinates(i), y), FIXED, PAIRS, real(N, 5), kinds="iufc", slack=2),
    moving(ops.tensor_scatter_update, lambda x, i, y: ref.replaced_at(x, ref.coordinates(i), y), FIXED, PAIRS, real(N, 5)),
    Op(ops.scatter_nd, lambda i, y: ref.added_at(np.zeros((3, 4)), ref.coordinates(i), y), PAIRS, real(N), (3, 4), slack=2),
    Op(ops.unsorted_segment_sum, lambda x, i: ref.added_at(np.zeros((4, 7)), i[i >= 0], x[i >= 0]), X, ROWS, 4, slack=2),
    *(Op(op, ref.added_at, real(3, 7), ROWS, X, writes=1, slack=2) for op in (ops.scatter_add, ops.ScatterAdd())),
    moving(ops.scatter_update, ref.replaced_at, real(3, 7), ROWS, X, writes=1),
    moving(ops.scatter_nd_update, lambda x, i, y: ref.replaced_at(x, ref.coordinates(i), y), real(3, 4), PAIRS, real(N), writes=1),
    moving(_core.scatter, lambda x, i, y: ref.replaced_at(x, (np.arange(len(x))[:, None], i), y), X, indices(N, 3, below=7), real(3), _core.ScatterMode.Replace, 1, 1),
]


def subscripted(x, rows, columns):
    return x[rows, ::-2, columns]


def overwritten(x, rows, mask, y):
    x[1:, 0] = y
    x[rows, 2] = y
    x[mask] = 0
    x[..., 1][0] = x[1, :, 0]
    return x


INDEXING = [
    moving(subscripted, subscripted, FIXED, ROWS, indices(N, below=5)),
    moving(overwritten, overwritten, FIXED, ROWS, flags(3, 4), real(5), writes=1),
]
# fmt: on
