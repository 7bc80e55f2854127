"""Rows for the functions that make, view, assemble, gather and scatter elements."""

import itertools

import numpy as np

import ascus
from ascus import Tensor, _core, mint, ops
from tests.ops import references as ref
from tests.ops.row import EVERY, Input, N, Op, flags, indices, real

X, CUBE = real(N, 7), real(N, 4, 5)
FIXED = real(3, 4, 5)


def moving(op, like, *arguments, **options):
    """An op that only moves elements: exact, in every dtype."""
    return Op(op, like, *arguments, kinds=EVERY, **options)


def padded(mode, widths):
    return lambda x: np.pad(x, widths, mode)


def periodic(window, length):
    return lambda: window(length + 1)[:-1]


def blocks(a, b, c):
    result = np.zeros((4, 6), a.dtype)
    result[:2, :3], result[2, 3:5], result[3, 5] = a, b, c
    return result


def chosen(choose, r):
    return lambda x: x[np.array(list(choose(range(len(x)), r)), int).reshape(-1, r)]


# fmt: off
CREATION = [
    Op(ops.zeros, lambda: np.zeros((2, 3)), (2, 3)),
    Op(ops.ones, lambda: np.ones(3, int), 3, ascus.int8),
    Op(ops.full, lambda: np.full((2, 1), 1), (2, 1), 1.5),
    Op(mint.full, lambda x: np.full((2, 3), x), (2, 3), real()),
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
    Op(ops.scalar_to_array, lambda: 2, 2),
    Op(ops.tuple_to_array, lambda: np.array([1, 2]), (1, 2)),
    Op(ops.FillV2(), lambda x: np.full((2, 3), x), Tensor([2, 3]), real()),
    Op(ops.fills, lambda x: np.full_like(x, 3), real(2), 3),
    Op(ops.zero_, np.zeros_like, real(2, 3), writes=1),
    Op(ops.eps, lambda: np.full(2, 2.0**-7), Tensor([1, 2], ascus.bfloat16)),
    Op(ops.type_as, lambda i, x: i * 1.0, indices(3, below=9), real()),
    Op(ops.move_to, np.copy, real(2)),
    Op(ops.dyn_shape, lambda x: np.array(x.shape), X),
    Op(ops.DynamicShape(), lambda x: np.zeros(0, int), real()),
    Op(ops.Range(), lambda: np.arange(0.5, 2, 0.5), 0.5, 2.0, 0.5),
    Op(ops.logspace, lambda a, b: np.logspace(a, b, 4, base=2), Input((), -2, 2, ascus.float32), Input((), -2, 2, ascus.float32), 4, 2),
    Op(ops.LogSpace(3), lambda: np.array([0.1, 1, 10]), Tensor(-1.0), Tensor(1.0)),
    Op(ops.sequence_mask, lambda i: np.arange(4) < i[..., None], indices(N, 2, below=7), 4),
    Op(mint.zeros, lambda: np.zeros((2, 3), int), (2, 3), dtype=ascus.int8),
    Op(mint.ones, lambda: np.ones(3), 3),
    Op(mint.full, lambda: np.full(2, True), [2], True),
    Op(mint.empty, lambda: np.zeros((2, 3)), 2, 3),
    Op(mint.empty_like, np.zeros_like, real(2)),
    Op(mint.arange, lambda: np.arange(2, 9, 3), 2, 9, 3),
    Op(mint.linspace, lambda: np.arange(50), 0, 49, 50, dtype=ascus.int32),
    Op(mint.clone, np.copy, real(2)),
    Op(mint.nn.functional.one_hot, lambda i: np.eye(4, dtype=int)[i], indices(N, below=4), 4),
]

SIGNAL_WINDOWS = [
    Op(ops.bartlett_window, periodic(np.bartlett, 6), Tensor(6)),
    Op(ops.BartlettWindow(False), lambda: np.ones(1), Tensor(1)),
    Op(ops.blackman_window, lambda: np.blackman(7), Tensor(7), False, dtype=ascus.float64),
    Op(ops.BlackmanWindow(), lambda: np.zeros(0), Tensor(0)),
    Op(ops.hamming_window, periodic(np.hanning, 5), 5, True, 0.5, 0.5),
    Op(ops.HammingWindow(False), lambda: np.hamming(4), Tensor([4])),
    Op(ops.hann_window, periodic(np.hanning, 8), 8),
    Op(ops.kaiser_window, periodic(lambda n: np.kaiser(n, 5), 6), 6, beta=5.0),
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
    Op(ops.view_as, lambda x, y: x.reshape(y.shape), real(2, 3), real(6)),
    Op(ops.expand_as, lambda x, y: np.broadcast_to(x, y.shape), real(3), real(2, 3)),
    Op(ops.expand, lambda x: np.broadcast_to(x, (2, 3)), real(3), Tensor([2, -1])),
    Op(ops.atleast_1d, np.atleast_1d, real()),
    Op(ops.atleast_2d, np.atleast_2d, [real(), real(2), real(1, 2, 3)]),
    Op(ops.atleast_3d, np.atleast_3d, [real(), real(2), real(2, 3)]),
    Op(ops.ConjugateTranspose(), lambda x: x.conj().T, real(2, 3), (1, 0), kinds="ifc"),
    Op(ops.swapdims, np.transpose, real(2, 3), -1, 0),
    Op(ops.t, np.transpose, real(2, 3)),
    Op(ops.reverse, np.flip, real(3), (0,)),
    Op(ops.fliplr, np.fliplr, real(2, 3)),
    Op(ops.flipud, np.flipud, real(2, 3)),
    *(Op(ops.rot90, lambda x, k=k: np.rot90(x, k, (2, 0)), FIXED, k, (2, 0)) for k in (1, 2, -1)),
    Op(ops.SelectView(), lambda x: x[:, 2], real(2, 3), 2, 1),
    moving(ops.tensor_split, lambda x: np.array_split(x, 3, 1), X, 3, 1),
    Op(ops.vsplit, lambda x: np.split(x, [3, 1, 9]), real(4), [3, 1, 9]),
    Op(ops.hsplit, lambda x: np.hsplit(x, [-1]), real(2, 3), (-1,)),
    Op(ops.dsplit, lambda x: np.array_split(x, 6, 2), FIXED, 6),
    Op(ops.SplitV((2, -1, 1), 1, 3), lambda x: np.split(x, [2, 6], 1), X),
    moving(ops.slice_scatter, lambda x, y: ref.replaced_at(x, np.s_[:, -6::2], y), X, real(N, 3), 1, -6, None, 2),
    Op(ops.select_scatter, lambda x, y: ref.replaced_at(x, np.s_[:, -1], y), X, real(N), 1, -1),
    Op(mint.flatten, lambda x: x.reshape(12, 5), FIXED, 0, 1),
    Op(mint.squeeze, lambda x: x[0], real(1, 2, 1), 0),
    Op(mint.permute, np.transpose, real(2, 3), (1, 0)),
    Op(mint.narrow, lambda x: x[:, 1:], real(2, 3), 1, Tensor(-2), 2),
    Op(mint.select, lambda x: x[:, -2], real(2, 3), 1, -2),
    Op(mint.split, lambda x: np.split(x, [2], 1), real(2, 3), 2, dim=1),
    Op(mint.chunk, lambda x: np.split(x, 3), real(6), 4, dim=0),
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
    Op(ops.pad, lambda x: np.pad(x, (0, 2), "reflect")[1:], real(3), (-1, 2), "reflect"),
    Op(ops.pad, lambda x: np.pad(x[1:], (0, 2), "wrap"), real(3), (-1, 2), "circular"),
    Op(ops.PadV3("constant", False), lambda x, v: np.pad(x, [(2, 0), (1, 3)], constant_values=v), X, Tensor([1, 2, 3, 0]), real()),
    Op(ops.PadV3("edge"), padded("edge", [(0, 0), (0, 0), (1, 2)]), FIXED, Tensor([1, 2])),
    Op(ops.mirror_pad, padded("symmetric", [(2, 1), (0, 3)]), real(2, 3), Tensor([[2, 1], [0, 3]]), "SYMMETRIC"),
    Op(ops.MirrorPad(), padded("reflect", [(2, 1)]), real(3), Tensor([[2, 1]])),
    Op(ops.padding, padded("constant", [(0, 0), (0, 7)]), real(N, 1)),
    Op(ops.Padding(2), padded("constant", [(0, 0), (0, 1)]), real(2, 1)),
    Op(mint.nn.functional.pad, padded("edge", [(0, 0), (1, 2)]), real(2, 3), (1, 2), "replicate"),
    Op(ops.hstack, lambda *xs: np.hstack(xs), [real(), real(2)]),
    Op(ops.hstack, lambda *xs: np.hstack(xs), [real(2, 1), real(2, 2)]),
    Op(ops.vstack, lambda *xs: np.vstack(xs), [real(2), real(3, 2)]),
    Op(ops.row_stack, lambda *xs: np.vstack(xs), [real(), real()]),
    Op(ops.dstack, lambda *xs: np.dstack(xs), [real(2), real(1, 2, 3)]),
    Op(ops.column_stack, lambda *xs: np.column_stack(xs), [real(2), real(2, 3)]),
    Op(ops.ParallelConcat(), lambda *xs: np.concatenate(xs), [real(1, 2), real(1, 2)]),
    Op(ops.AllReduce("max"), lambda x: x, real(2, 3)),
    Op(ops.IdentityN(), lambda *xs: xs, [real(2), real()]),
    moving(ops.block_diag, blocks, real(2, 3), real(2), real()),
    Op(ops.Roll(2, 1), lambda x: np.roll(x, 2, 1), real(2, 3)),
    Op(ops.Meshgrid(), np.meshgrid, [real(2), real(3)]),
    Op(ops.cartesian_prod, lambda x, y: np.array(list(itertools.product(x, y))), real(2), real(3)),
    Op(ops.combinations, chosen(itertools.combinations, 3), real(5), 3),
    Op(ops.combinations, chosen(itertools.combinations, 3), real(2), 3),
    Op(ops.combinations, chosen(itertools.combinations_with_replacement, 3), real(2), 3, True),
    Op(mint.cat, lambda *xs: np.concatenate(xs, 1), [real(2, 1), real(2, 2)], dim=1),
    Op(mint.stack, lambda *xs: np.stack(xs, 1), [real(2), real(2)], dim=1),
    Op(mint.meshgrid, lambda x, y: np.meshgrid(x, y, indexing="ij"), real(2), real(3)),
    Op(mint.repeat_interleave, lambda x: x.repeat([0, 3, 1], 1), real(2, 3), Tensor([0, 3, 1]), 1, output_size=4),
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

MATRIX = Tensor([[1.0, 2], [3, 4]])
QUERIES = [
    (ops.is_floating_point, (MATRIX,), True),
    (ops.is_complex, (MATRIX,), False),
    (ops.typeof, (MATRIX,), ascus.dtype.TensorType(ascus.float32)),
    (ops.typeof, (1.5,), ascus.float32),
    (ops.typeof, ((1, 2),), ascus.dtype.tuple_),
    (ops.shape_mul, ((2, 3, 4),), 24),
    (ops.scalar_cast, (2.5, ascus.int64), 2),
    (ops.TensorToTuple(), (MATRIX[1],), (3, 4)),
    (ops.InvertPermutation(), ([2, 0, 3, 1],), (1, 3, 0, 2)),
    (mint.item, (MATRIX[:1, 1:],), 2),
]

SELECTIONS = [
    (ops.repeat_interleave, (MATRIX, Tensor([0, 2]), 0), [[[3, 4], [3, 4]]]),
    (ops.sequence_mask, (Tensor([1, 0, 2]),), [[[True, False], [False, False], [True, True]]]),
    (mint.nn.functional.one_hot, (Tensor([2, 0]),), [[[0, 0, 1], [1, 0, 0]]]),
    (ops.UnravelIndex(), (Tensor([1, 5, 3]), Tensor([2, 3])), [[[0, 1, 1], [1, 2, 0]]]),
    (ops.RaggedRange(ascus.int32), (Tensor([0, 5, 4]), Tensor([3, 2, 1]), Tensor([1, -2, 1])), [[0, 3, 5, 5], [0, 1, 2, 5, 3]]),
    (ops.RaggedRange(ascus.int64), (Tensor(0.0), Tensor(1.0), Tensor(0.375)), [[0, 3], [0, 0.375, 0.75]]),
]
# fmt: on
