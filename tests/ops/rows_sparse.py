"""Rows for sparse tensors. Where the values lie is fixed, the values vary, and the references are dense."""

import numpy as np

import ascus
from ascus import COOTensor, CSRTensor, Tensor, ops
from tests.ops import references as ref
from tests.ops.row import N, Op, positive, real

# Two 4 by 3 matrices. The first has an empty row; they share two places.
A = np.array([[0, 1], [0, 2], [2, 0], [3, 0], [3, 2]])
B = np.array([[0, 2], [1, 1], [3, 0]])
BOTH = np.array([[0, 1], [0, 2], [1, 1], [2, 0], [3, 0], [3, 2]])
# Out of order, and with one place twice.
JUMBLED = np.array([[3, 0], [0, 2], [3, 0], [1, 1], [0, 1]])
# A batch of the two.
BATCH = np.array([[0, *place] for place in A] + [[1, *place] for place in B])
SHAPE, BATCH_SHAPE = (4, 3), (2, 4, 3)
OF_A, OF_B, OF_BATCH = real(5), real(3), real(8)


def dense(places, values, shape=SHAPE):
    return ref.added_at(np.zeros(shape, values.dtype), tuple(places.T), values)


def at(x, places):
    return x[tuple(places.T)]


def coordinates(places, values, shape=SHAPE):
    return Tensor(places), values, Tensor(shape)


def pointers(places, rows=4):
    return np.searchsorted(places[:, 0], np.arange(rows + 1))


def coo(places, values):
    return COOTensor(Tensor(places), values, SHAPE)


def parts(places, values):
    return Tensor(pointers(places)), Tensor(places[:, 1]), values, SHAPE


def csr(places, values):
    return CSRTensor(*parts(places, values))


def vectors(x, pattern):
    """The five vectors of the elements of a dense batch where `pattern` is true."""
    counts = pattern.sum(2)
    rows = np.pad(counts.cumsum(1), ((0, 0), (1, 0)))
    starts = np.pad(counts.sum(1).cumsum(), (1, 0))
    return np.array(x.shape), starts, rows.ravel(), np.nonzero(pattern)[2], x[pattern]


PATTERN = dense(BATCH, np.ones(8), BATCH_SHAPE) > 0
PACKED = (*map(Tensor, vectors(PATTERN, PATTERN)[:4]), OF_BATCH)


def batch(values):
    return dense(BATCH, values, BATCH_SHAPE)


def softmax(places, shape=SHAPE):
    def like(values):
        powers = dense(places, np.exp(values), shape)
        return at(powers, places) / at(powers.sum(-1), places[:, :-1])

    return like


def sspaddmm(first, second, x):
    product = 2 * dense(JUMBLED, second) @ x
    places = np.concatenate([B, [[row, column] for row in (3, 0, 1) for column in range(3)]])
    return places.T, np.concatenate([3 * first, at(product, places[3:])]), SHAPE


def of_rows(ids, count, power):
    def like(x):
        sizes = np.maximum(np.bincount(ids, minlength=count), 1)[:, None, None]
        sums = ref.added_at(np.zeros((count, *x.shape[1:]), x.dtype), ids, x[[2, 0, 2, 1]])
        return sums / sizes**power if power else sums

    return like


def segment_row(op, ids, power, *count, kinds="f"):
    like = of_rows(ids, *count or [ids[-1] + 1], power)
    return Op(
        op, like, real(3, 2, N), Tensor([2, 0, 2, 1]), Tensor(ids), *map(Tensor, count), kinds=kinds, slack=2
    )


def method(name, call, like, *inputs, kinds="f"):
    call.__name__ = name
    return Op(call, like, *inputs, kinds=kinds, slack=4)


# fmt: off
METHODS = [
    method("coo_to_dense", lambda v: coo(JUMBLED, v).to_dense(), lambda v: dense(JUMBLED, v), OF_A, kinds="iufc"),
    method("coo_coalesce", lambda v: coo(JUMBLED, v).coalesce().to_tuple()[:2], lambda v: (BOTH[[0, 1, 2, 4]], at(dense(JUMBLED, v), BOTH[[0, 1, 2, 4]])), OF_A, kinds="iufc"),
    method("coo_to_csr", lambda v: coo(JUMBLED, v).to_csr().to_dense(), lambda v: dense(JUMBLED, v), OF_A),
    method("coo_minus_coo", lambda a, b: (coo(A, a) - coo(B, b)).to_tuple()[:2], lambda a, b: (BOTH, at(dense(A, a) - dense(B, b), BOTH)), OF_A, OF_B),
    method("dense_minus_coo", lambda a, x: x - coo(A, a), lambda a, x: x - dense(A, a), OF_A, real(4, 3)),
    method("coo_times_dense", lambda a, x: (2 * coo(A, a) * x).to_dense(), lambda a, x: dense(A, 2 * a * x[A[:, 1]]), OF_A, real(3)),
    method("coo_concat", lambda a, b: ops.coo_concat([coo(A, a), coo(B, b)], -1).to_dense(), lambda a, b: np.hstack([dense(A, a), dense(B, b)]), OF_A, OF_B),
    method("csr_add", lambda a, b, p, q: ops.csr_add(csr(A, a), csr(B, b), p, q).to_tuple()[:3], lambda a, b, p, q: (pointers(BOTH), BOTH[:, 1], at(dense(A, a * p) + dense(B, b) * q, BOTH)), OF_A, OF_B, real(), real(4, 1)),
    method("csr_to_coo", lambda a: ops.csr_to_coo(csr(A, a)).to_tuple()[:2], lambda a: (A, a), OF_A),
    method("csr_sum", lambda a: csr(A, a).sum(0), lambda a: dense(A, a).sum(0, keepdims=True), OF_A),
    method("csr_mm", lambda a, x: ops.csr_mm(csr(A, a), x, adjoint_a=True, trans_b=True), lambda a, x: dense(A, a).conj().T @ x.T, OF_A, real(2, 4), kinds="ifc"),
    method("csr_mm_csr", lambda a, b: ops.csr_mm(csr(A, a), csr(B, b), trans_b=True).values, lambda a, b: a[[1, 0, 2, 4, 3]] * b[[0, 1, 2, 0, 2]], OF_A, OF_B, kinds="ifc"),
    method("csr_softmax", lambda a: ops.csr_softmax(csr(A, a), a.dtype).values, softmax(A), OF_A),
]

CSR_PARTS = [
    Op(ops.CSRMM(), lambda a, x: dense(A, a) @ x, *parts(A, OF_A), real(3, N), kinds="iufc", slack=2),
    Op(ops.CSRMV(), lambda a, x: dense(A, a) @ x, *parts(A, OF_A), real(3, 1), slack=2),
    Op(ops.CSRMul(), lambda a, x: a * at(x, A), *parts(A, OF_A), real(4, 3)),
    Op(ops.CSRDiv(), lambda a, x: a / x[A[:, 0], 0], *parts(A, real(5, 2))[:3], (4, 3, 2), positive(4, 1, 1)),
    Op(ops.CSRReduceSum(), lambda a: dense(A, a).sum(1, keepdims=True), *parts(A, OF_A), 1, slack=2),
    Op(ops.csr_gather, lambda x: at(x, A), *parts(A, real(4, 3, 2))[:3], (4, 3, 2)),
    Op(ops.csr2coo, lambda: A[:, 0], Tensor(pointers(A)), 5),
    Op(ops.coo2csr, lambda: pointers(A), Tensor(A[:, 0]), 4),
]

COO_OPERATORS = [
    Op(ops.SparseToDense(), lambda v: ref.replaced_at(np.zeros(SHAPE, v.dtype), tuple(JUMBLED.T), v), Tensor(JUMBLED), OF_A, SHAPE, kinds="biufc"),
    Op(ops.SparseToDenseV2(), lambda v, d: ref.replaced_at(np.full(4, d), [1, 3], v), Tensor([1, 3]), Tensor([4]), real(), real()),
    Op(ops.SparseTensorDenseMatmul(), lambda v, x: dense(JUMBLED, v) @ x, Tensor(JUMBLED), OF_A, SHAPE, real(3, N), kinds="ifc", slack=4),
    Op(ops.SparseTensorDenseMatmul(True, True), lambda v, x: (x @ dense(A, v)).conj().T, *coordinates(A, OF_A), real(2, 4), kinds="fc", slack=4),
    Op(ops.SparseTensorDenseAdd(), lambda v, x: dense(JUMBLED, v) + x, *coordinates(JUMBLED, OF_A), real(4, 3), slack=2),
    Op(ops.coalesce, lambda v: (BOTH[[0, 1, 2, 4]].T, at(dense(JUMBLED, v), BOTH[[0, 1, 2, 4]]), SHAPE), *coordinates(JUMBLED.T, OF_A)),
    Op(ops.SparseReorder(), lambda v: (JUMBLED[[4, 1, 3, 0, 2]], v[[4, 1, 3, 0, 2]]), *coordinates(JUMBLED, OF_A)),
    Op(ops.SparseReshape(), lambda: (np.argwhere(dense(A, np.ones(5)).reshape(2, 3, 2)), (2, 3, 2)), Tensor(A), Tensor(SHAPE), Tensor([2, -1, 2])),
    Op(ops.SparseSlice(), lambda v: (A[2:4] - [2, 0], v[2:4], (2, 2)), *coordinates(A, OF_A), Tensor([2, 0]), Tensor([9, 2])),
    Op(ops.SparseFillEmptyRows(), lambda v, d: ([[0, 2], [0, 1], [1, 1], [2, 0], [3, 0], [3, 0]], np.append(v, d)[[1, 4, 3, 5, 0, 2]], np.arange(4) == 2, [4, 0, 5, 2, 1]), *coordinates(JUMBLED, OF_A), real()),
    Op(ops.SparseSoftmax(), softmax(BATCH[::-1], BATCH_SHAPE), *coordinates(BATCH[::-1], OF_BATCH, BATCH_SHAPE), slack=2),
    Op(ops.SparseConcat(), lambda a, b: (np.concatenate([A, B + np.array([4, 0])]), np.concatenate([a, b]), (8, 3)), [Tensor(A), Tensor(B)], [OF_A, OF_B], [Tensor(SHAPE)] * 2),
    *(
        Op(op, lambda a, b, like=like: (BOTH, at(like(dense(A, a), dense(B, b)), BOTH)), *coordinates(A, OF_A), *coordinates(B, OF_B), kinds="if")
        for op, like in [(ops.SparseSparseMaximum(), np.maximum), (ops.SparseSparseMinimum(), np.minimum)]
    ),
    *(
        Op(op, lambda a, x, like=like: like(a, x[A[:, 1]]), *coordinates(A, OF_A), positive(3))
        for op, like in [(ops.SparseDenseCwiseAdd(), np.add), (ops.SparseDenseCwiseMul(), np.multiply), (ops.SparseDenseCwiseDiv(), np.divide)]
    ),
    Op(ops.SparseAddmm(), lambda a, x, y, p, q: p * dense(A, a) @ x + q * y, *coordinates(A, OF_A), real(3, 2), real(4, 2), real(1), real(1), kinds="if", slack=4),
    Op(ops.Sspaddmm(), sspaddmm, *coordinates(B.T, OF_B), *coordinates(JUMBLED.T, OF_A), real(3, 3), Tensor(2), Tensor([3]), kinds="if", slack=4),
]

TRANSPOSED = PATTERN.swapaxes(1, 2)
CSR_OPERATORS = [
    Op(ops.CSRSparseMatrixToDense(), batch, *PACKED),
    Op(ops.CSRSparseMatrixToSparseTensor(), lambda v: (BATCH, v, BATCH_SHAPE), *PACKED),
    Op(ops.SparseTensorToCSRSparseMatrix(), lambda v: vectors(batch(v[::-1]), PATTERN), *coordinates(BATCH[::-1], OF_BATCH, BATCH_SHAPE)),
    Op(ops.DenseToCSRSparseMatrix(), lambda x: vectors(x, PATTERN), real(*BATCH_SHAPE), Tensor(BATCH)),
    Op(ops.SparseMatrixNNZ(), lambda v: np.array([5, 3]), *PACKED),
    Op(ops.SparseMatrixTranspose(True), lambda v: vectors(batch(v).swapaxes(1, 2).conj(), TRANSPOSED), *PACKED, kinds="fc"),
    Op(ops.SparseMatrixAdd(), lambda a, b, p, q: vectors(batch(p * a + q * b), PATTERN), *PACKED, *PACKED, real(), real(), slack=4),
    Op(ops.SparseMatrixMatMul(True, transpose_output=True), lambda v, x: x.swapaxes(1, 2) @ batch(v), *PACKED, real(2, 4, 2), slack=4),
    Op(ops.SparseMatrixMatMul(conjugate_output=True), lambda v, x: (batch(v) @ x).conj(), *PACKED, real(3, 2), kinds="fc", slack=4),
    Op(ops.SparseMatrixSparseMatMul(transpose_b=True), lambda a, b: vectors(batch(a) @ batch(b).swapaxes(1, 2), PATTERN @ TRANSPOSED), *PACKED, *PACKED, kinds="ic", slack=4),
]

SEGMENTS = [
    segment_row(ops.sparse_segment_mean, [1, 1, 1, 3], 1),
    segment_row(ops.SparseSegmentSum(), [0, 0, 1, 2], 0, kinds="iuf"),
    segment_row(ops.SparseSegmentSqrtN(), [0, 0, 0, 1], 0.5),
    segment_row(ops.SparseSegmentSumWithNumSegments(), [1, 1, 3, 3], 0, 5),
    segment_row(ops.SparseSegmentMeanWithNumSegments(), [0, 2, 2, 2], 1, 3),
    segment_row(ops.SparseSegmentSqrtNWithNumSegments(), [1, 1, 1, 1], 0.5, 4),
]

SETS = Tensor([[3, 1, 1, 7], [0, 0, 0, 0], [5, 4, 4, 4]])
OTHER_SETS = Tensor([[7, 2], [0, 0], [9, 5]])
SPARSE_SETS = coordinates(np.array([[0, 0], [0, 1], [2, 0], [2, 3]]), Tensor([7, 7, 9, 4]), (3, 4))
ONE_ROW = Tensor([1, 3]), Tensor([0, 2]), Tensor([0, 2]), Tensor([0, 2]), Tensor([1000.0, 1000])
SELECTIONS = [
    (ops.SparseAdd(), (*coordinates(A, Tensor([1.0, 2, 3, 4, 5])), *coordinates(B, Tensor([-1.0, 1, -1])), Tensor(3.0)), [BOTH[[0, 2, 3, 4, 5]].tolist(), [1, 1, 3, 3, 5], [4, 3]]),
    (ops.SparseMatrixSoftmax(ascus.float32), ONE_ROW, [[1, 3], [0, 2], [0, 2], [0, 2], [0.5, 0.5]]),
    (ops.SparseMatrixSoftmax(ascus.float64), (ONE_ROW[0], Tensor(2), *ONE_ROW[2:]), [[1, 3], 2, [0, 2], [0, 2], [0.5, 0.5]]),
    (ops.SetSize(), SPARSE_SETS, [[1, 0, 2]]),
    (ops.DenseToDenseSetOperation(), (SETS, OTHER_SETS), [[[0, 0], [0, 1], [2, 0]], [1, 3, 4], [3, 2]]),
    (ops.DenseToDenseSetOperation("B-A"), (SETS, OTHER_SETS), [[[0, 0], [2, 0]], [2, 9], [3, 1]]),
    (ops.DenseToDenseSetOperation("a-b"), (SETS, SETS), [[], [], [3, 0]]),
    (ops.DenseToSparseSetOperation("intersection"), (SETS, *SPARSE_SETS), [[[0, 0], [2, 0]], [7, 4], [3, 1]]),
    (ops.DenseToSparseSetOperation("union"), (OTHER_SETS, *SPARSE_SETS), [[[0, 0], [0, 1], [1, 0], [2, 0], [2, 1], [2, 2]], [2, 7, 0, 4, 5, 9], [3, 3]]),
    (ops.SparseCountSparseOutput(), (*SPARSE_SETS, Tensor([1.0, 2, 4, 8])), [[[0, 7], [2, 4], [2, 9]], [3, 8, 4], [3, 10]]),
    (ops.SparseCountSparseOutput(True, maxlength=8), (*SPARSE_SETS, Tensor([1.0])[:0]), [[[0, 7], [2, 4]], [1, 1], [3, 8]]),
    (ops.RaggedTensorToSparse(ascus.int64), ([Tensor([0, 0, 2]), Tensor([0, 1, 3])], Tensor([[5], [6], [7]])), [[[1, 0, 0, 0], [1, 1, 0, 0], [1, 1, 1, 0]], [5, 6, 7], [2, 2, 2, 1]]),
]
# fmt: on

# Their operands or results are sparse tensors: METHODS and test_sparse.py.
TESTED_ELSEWHERE = [
    getattr(ops, name) for name in dir(ops) if name.startswith(("coo_", "csr_", "dense_to_sparse"))
]
