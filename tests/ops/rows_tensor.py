"""The methods of Tensor that do more than call the function of their name, in each of their forms."""

import numpy as np

import ascus
from ascus import Tensor
from tests.ops.row import DRAWN_SHAPE, EVERY, N, Op, flags, indices, positive, real

X = real(N, 4)
MATRIX = real(3, 4)
CUBE = real(2, 3, 4)
ROWS = Tensor([2, 0])
COLUMNS = Tensor([[3], [0], [1]])
PAIRS = Tensor([[0, 1], [2, 3]])
MASK = np.array([True, False, True, True])
ZEROS = Tensor(np.zeros(DRAWN_SHAPE, np.float32))


def changed(x, key, change):
    """`x`, with the part at `key` passed through `change`."""
    x = x.copy()
    x[key] = change(x[key])
    return x


def at_columns(change):
    return lambda x, y: changed(x, (range(3), [3, 0, 1]), lambda part: change(part, y[:, 0]))


def at_pairs(change):
    return lambda x, y: changed(x, ([0, 2], [1, 3]), lambda part: change(part, y))


def with_positions(pick, find, axis, keepdims=False):
    return lambda x: (pick(x, axis, keepdims=keepdims), find(x, axis, keepdims=keepdims))


def softmax(x, axis):
    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)


ELEMENTWISE = [
    Op(Tensor.add, lambda x, y: x + 2 * y, X, real(4), alpha=2),
    Op(Tensor.sub, lambda x, y: x - 2 * y, X, real(4), alpha=2),
    Op(Tensor.sub, np.subtract, X, y=real(4)),
    Op(Tensor.clip, lambda x: x.clip(-1, 0.5), X, xmin=-1, xmax=0.5),
    Op(Tensor.round, np.round, X),
    Op(Tensor.where, lambda x, condition, y: np.where(condition, x, y), X, flags(4), real(N, 1)),
    Op(Tensor.softmax, lambda x: softmax(x, 0), MATRIX, dim=0),
    Op(Tensor.mul_, np.multiply, X, real(4), writes=1),
    Op(Tensor.add_, lambda x, y: x + 3 * y, X, real(4), alpha=3, writes=1),
    Op(Tensor.tanh_, np.tanh, X, writes=1),
]  # fmt: skip

SHAPES = [
    Op(Tensor.t, np.transpose, X),
    Op(Tensor.flatten, lambda x: x.reshape(2, 12), CUBE, 1),
    Op(Tensor.flatten, lambda x: x.ravel("F"), CUBE, "F"),
    Op(Tensor.squeeze, lambda x: x[0, :, 0], real(1, 2, 1, 1), 0, 2),
    Op(Tensor.broadcast_to, lambda x: np.stack([x, x]), MATRIX, shape=(2, -1, 4)),
    Op(Tensor.expand, lambda x: np.stack([x, x]), MATRIX, 2, -1, 4),
    Op(Tensor.tile, lambda x: np.tile(x, 2), X, reps=(2,)),
    Op(Tensor.repeat, lambda x: np.tile(x, (2, 1, 2)), X, 2, 1, 2),
    Op(Tensor.repeat, lambda x: x.repeat(2, 1), X, 2, axis=1),
    Op(Tensor.repeat_interleave, lambda x: x.repeat([1, 0, 2], 0), MATRIX, [1, 0, 2], 0),
    Op(Tensor.repeat_interleave, lambda x: x.repeat(2, 1), X, 2, dim=1, output_size=8),
    Op(Tensor.resize, lambda x: np.append(x, [0] * 3).reshape(5, 3), MATRIX, 5, 3, kinds="if"),
    Op(Tensor.resize, lambda x: x.ravel()[:4].reshape(2, 2), MATRIX, (2, 2)),
    Op(Tensor.diag, np.diag, real(3)),
    Op(Tensor.diag, lambda x: np.diag(x, 1), MATRIX, 1),
    Op(Tensor.diagonal, lambda x: x.diagonal(1, 2, 0), CUBE, 1, axis1=2, axis2=0),
    Op(Tensor.reverse_sequence, lambda x: changed(x, (slice(2), 1), np.flip), real(3, 2), Tensor([1, 2]), batch_dim=1),
    Op(Tensor.split, lambda x: np.split(x, 2, 1), X, split_size=2, dim=1),
    Op(Tensor.narrow, lambda x: x[:, 1:3], X, dim=1, start=-3, length=2),
    Op(Tensor.reshape, lambda x: x.reshape(2, 6), MATRIX, shape=(2, -1)),
    Op(Tensor.view, lambda x: x.reshape(2, 6), MATRIX, 2, -1),
    Op(Tensor.permute, lambda x: x.transpose(2, 0, 1), CUBE, dims=(2, 0, 1)),
    Op(Tensor.transpose, lambda x: x.swapaxes(0, 2), CUBE, dim0=0, dim1=-1),
    Op(Tensor.unsqueeze, lambda x: x[:, None], X, dim=1),
    Op(Tensor.contiguous, np.transpose, X).after(Tensor.t),
    Op(Tensor.clone, np.copy, X, kinds=EVERY),
]  # fmt: skip

REDUCTIONS = [
    Op(Tensor.sum, lambda x: x.sum(1, keepdims=True), X, 1, True, kinds="bif"),
    Op(Tensor.sum, lambda x: x.sum(0) + 2, X, axis=0, initial=2),
    Op(Tensor.mean, lambda x: x.mean(1, keepdims=True), X, dim=1, keepdim=True),
    Op(Tensor.max, with_positions(np.max, np.argmax, 1), X, 1),
    Op(Tensor.max, lambda x: x.max((0, 2)), CUBE, axis=(0, 2)),
    Op(Tensor.min, np.min, MATRIX, keepdims=True),
    Op(Tensor.min, with_positions(np.min, np.argmin, 1, True), X, dim=1, keepdim=True),
    Op(Tensor.argmax_with_value, with_positions(np.max, np.argmax, None), MATRIX, None),
    Op(Tensor.argmin_with_value, with_positions(np.min, np.argmin, 1, True), X, 1, True),
    Op(Tensor.std, lambda x: x.std(1), X, 1, slack=4),
    Op(Tensor.std, lambda x: x.std(1, ddof=1), X, dim=1, slack=4),
    Op(Tensor.var, lambda x: x.var(1, ddof=1, keepdims=True), X, 1, keepdim=True, slack=4),
    Op(Tensor.cumsum, np.cumsum, MATRIX, kinds="bif", slack=4),
    Op(Tensor.cumsum, lambda x: x.cumsum(1), X, dim=1, slack=2),
    Op(Tensor.count_nonzero, lambda x: np.count_nonzero(x, 1), X, dim=1, kinds="bif"),
    Op(Tensor.sum_to_size, lambda x: x.sum((0, 2))[:, None], CUBE, 3, 1, slack=2),
    Op(Tensor.sort, lambda x: (np.sort(x, 0), x.argsort(0, kind="stable")), MATRIX, dim=0),
    Op(Tensor.argsort, lambda x: x.argsort(0, kind="stable"), MATRIX, 0, False, True),
    Op(Tensor.searchsorted, lambda v: np.searchsorted([-1, 0, 1], v, "right"), Tensor([-1, 0, 1]), indices(N, low=-2, below=3), "right"),
    Op(Tensor.trace, lambda x: x.trace(1, 1, 2), CUBE, 1, 1, 2, kinds="if", slack=2),
]  # fmt: skip

PRODUCTS = [
    Op(Tensor.dot, np.dot, positive(4), positive(4), slack=2),
    Op(Tensor.dot, np.dot, X, real(4, 2), slack=2),
    Op(Tensor.addr, lambda x, u, v: 2 * x + 3 * np.outer(u, v), MATRIX, real(3), real(4), 2, 3, slack=2),
]  # fmt: skip

INDEXED = [
    Op(Tensor.gather, lambda x: x[:, [2, 0]], X, ROWS, axis=1),
    Op(Tensor.gather, lambda x: x[range(3), [3, 0, 1], None], MATRIX, dim=1, index=COLUMNS),
    Op(Tensor.select, lambda x: x[:, -2], X, 1, -2),
    Op(Tensor.select, lambda x, condition: np.where(condition, x, 1), X, flags(4), 1.0),
    Op(Tensor.take, lambda x: x.ravel()[[0, 11, 10]], MATRIX, Tensor([0, 99, -2])),
    Op(Tensor.take, lambda x: x[:, [1, 3]], X, Tensor([5, -1]), 1, "wrap"),
    Op(Tensor.take, lambda x: x.ravel()[[-2]], MATRIX, index=Tensor([-2])),
    Op(Tensor.scatter, at_columns(lambda old, new: new), MATRIX, axis=1, index=COLUMNS, src=real(3, 1)),
    Op(Tensor.scatter_add, at_columns(np.add), MATRIX, 1, COLUMNS, real(3, 1)),
    Op(Tensor.scatter_add, at_pairs(np.add), MATRIX, PAIRS, real(2)),
    Op(Tensor.scatter_add_, at_columns(np.add), MATRIX, 1, COLUMNS, real(3, 1), writes=1),
    Op(Tensor.scatter_, lambda x: at_columns(lambda old, new: 7)(x, x), MATRIX, 1, COLUMNS, value=7, writes=1),
    Op(Tensor.scatter_, at_columns(np.multiply), MATRIX, 1, COLUMNS, real(3, 2), reduce="multiply", writes=1),
    Op(Tensor.scatter_, lambda x: at_columns(lambda old, new: old + 7)(x, x), MATRIX, 1, COLUMNS, 7, reduce="add", writes=1),
    Op(Tensor.index_add, lambda x, y: changed(x, [2, 0], lambda part: part + 2 * y), MATRIX, 0, ROWS, real(2, 4), alpha=2),
    Op(Tensor.index_add, lambda x, y: changed(x, [2, 0], lambda part: part + y), MATRIX, ROWS.int(), real(2, 4), 0, writes=1),
    Op(Tensor.index_add_, lambda x, y: changed(x, [2, 0], lambda part: part + y), MATRIX, 0, ROWS, real(2, 4), writes=1),
    Op(Tensor.index_copy_, lambda x, y: changed(x, (..., [2, 0]), lambda _: y), MATRIX, -1, ROWS, real(3, 2), writes=1),
    Op(Tensor.index_put, at_pairs(lambda old, new: new), MATRIX, tuple(PAIRS.T), real(2)),
    Op(Tensor.index_put_, lambda x, y: changed(x, 1, lambda part: part + 2 * y), MATRIX, (Tensor([1, -2]),), real(4), True, writes=1, slack=2),
    Op(Tensor.masked_scatter, lambda x, y: changed(x, (..., MASK), lambda _: y[:9].reshape(3, 3)), MATRIX, Tensor(MASK), real(10)),
    Op(Tensor.fill_diagonal, lambda x: changed(x, ([0, 1, 3], [0, 1, 0]), lambda _: 7), real(4, 2), 7.0, True),
    Op(Tensor.itemset, lambda x: changed(x, (1, 2), lambda _: 7), MATRIX, 6, 7),
    Op(Tensor.itemset, lambda x: changed(x, (1, -1), lambda _: 7), MATRIX, (1, -1), 7),
]  # fmt: skip

DRAWS = [
    (Tensor.bernoulli, (ZEROS + 0.25,), 0.25, 0.1875),
    (Tensor.bernoulli, (ZEROS, 0.75), 0.75, 0.1875),
    (Tensor.uniform, (ZEROS, 1, 4), 2.5, 0.75),
    (Tensor.log_normal, (ZEROS, 0.0, 0.25), np.exp(1 / 32), np.expm1(1 / 16) * np.exp(1 / 16)),
]

QUERIES = [
    (Tensor.dim, (ZEROS,), 2),
    (Tensor.numel, (ZEROS,), 60200),
    (Tensor.is_complex, (ZEROS,), False),
    (Tensor.is_floating_point, (ZEROS,), True),
    (Tensor.is_signed, (ZEROS,), True),
    (Tensor.is_signed, (Tensor(1, ascus.uint8),), False),
    (Tensor.is_contiguous, (ZEROS.T,), False),
    (Tensor.stride, (ZEROS.T,), [1, 301]),
    (Tensor.stride, (ZEROS, -2), 301),
    (Tensor.type, (ZEROS,), "Float32"),
    (Tensor.flush_from_cache, (ZEROS,), None),
]
