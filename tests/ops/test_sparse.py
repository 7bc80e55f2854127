import copy
import pickle

import numpy as np
import pytest

import ascus
from ascus import COOTensor, CSRTensor, RowTensor, SparseTensor, Tensor, nn, ops

DENSE = np.array([[0, 0.5, 0], [0, 0, 0], [0.25, 0, -0.75]], np.float32)
INDICES, VALUES = Tensor([[0, 1], [2, 0], [2, 2]], ascus.int32), Tensor([0.5, 0.25, -0.75])
INDPTR, COLUMNS = Tensor([0, 1, 1, 3], ascus.int32), Tensor([1, 0, 2], ascus.int32)
COO, CSR = COOTensor(INDICES, VALUES, (3, 3)), CSRTensor(INDPTR, COLUMNS, VALUES, (3, 3))
ROWS = RowTensor(Tensor([2]), Tensor([[1.0, 2]]), (3, 2))
BOTH = pytest.mark.parametrize("x", [COO, CSR], ids=["coo", "csr"])
MODES = pytest.mark.parametrize(
    "mode", [lambda f: f, lambda f: ascus.jit(f, fullgraph=True)], ids=["eager", "compiled"]
)
ELEMENTWISE = [name[4:] for name in dir(ops) if name.startswith("coo_") and name[4:] not in ("add", "concat")]


def parts(x):
    return [(part.tolist(), part.dtype) if isinstance(part, Tensor) else part for part in x.to_tuple()]


@BOTH
def test_attributes(x):
    assert (x.shape, x.dtype, x.size, x.ndim, x.itemsize) == ((3, 3), ascus.float32, 3, 2, 4)
    assert x.values is VALUES
    assert x.astype("float64").dtype is ascus.float64
    np.testing.assert_array_equal(x.abs().to_dense(), abs(DENSE))
    np.testing.assert_array_equal((-x / 2).to_dense(), -DENSE / 2)
    assert parts(pickle.loads(pickle.dumps(x))) == parts(copy.deepcopy(x)) == parts(x)


def test_other_ways_to_build_them():
    assert parts(COOTensor(coo_tensor=COO)) == parts(COO)
    assert parts(CSRTensor(csr_tensor=CSR)) == parts(CSR)
    assert RowTensor(row_tensor=ROWS).dense_shape == (3, 2)
    assert RowTensor(ROWS.indices, ROWS.values, dense_shape=(5, 2)).shape == (5, 2)
    cube = SparseTensor(Tensor([[1, 0, 1]]), Tensor([4]), (2, 1, 2))
    assert (cube.dense_shape, cube.to_dense().tolist()) == ((2, 1, 2), [[[0, 0]], [[0, 4]]])


def test_repr():
    values = (
        "values=Tensor(shape=[3], dtype=Float32, value=[ 5.00000000e-01  2.50000000e-01 -7.50000000e-01]))"
    )
    assert str(COO) == (
        "COOTensor(shape=[3, 3], dtype=Float32, indices=Tensor(shape=[3, 2], dtype=Int32, value=\n"
        f"[[0 1]\n [2 0]\n [2 2]]), {values}"
    )
    assert repr(CSR) == (
        "CSRTensor(shape=[3, 3], dtype=Float32, indptr=Tensor(shape=[4], dtype=Int32, value=[0 1 1 3]), "
        f"indices=Tensor(shape=[3], dtype=Int32, value=[1 0 2]), {values}"
    )


@MODES
def test_conversions(mode):
    coo, csr = mode(lambda x: (ops.dense_to_sparse_coo(x), x.to_csr()))(Tensor(DENSE))
    assert parts(coo) == parts(mode(lambda x: x.to_coo())(CSR)) == parts(COO)
    assert parts(csr) == parts(mode(lambda x: x.to_csr())(COO)) == parts(CSR)
    np.testing.assert_array_equal(mode(lambda x: ops.csr_to_dense(x))(CSR), DENSE)


@pytest.mark.parametrize("name", ELEMENTWISE)
def test_elementwise_functions_touch_only_stored_values(name):
    for prefix, x in {"coo": COO, "csr": CSR}.items():
        result = getattr(ops, f"{prefix}_{name}")(x)
        assert (type(result), result.shape, result.indices.tolist()) == (type(x), x.shape, x.indices.tolist())
        np.testing.assert_array_equal(result.values, getattr(ops, name)(VALUES))
        with pytest.raises(TypeError, match=f"{prefix}_{name}.*Tensor"):
            getattr(ops, f"{prefix}_{name}")(VALUES)


@MODES
def test_functions_of_csr_tensors(mode):
    y = Tensor([[1.0], [2], [4]])
    functions = (
        ops.csr_mv,
        ops.csr_div,
        lambda x, y: ops.csr_mul(x, y).values,
        lambda x, y: ops.csr_reduce_sum(x, -1),
    )
    expected = [[1], [0], [-2.75]], [0.5, 0.0625, -0.1875], [0.5, 1, -3], [[0.5], [0], [-0.5]]
    assert tuple(mode(lambda x, y, f=f: f(x, y))(CSR, y).tolist() for f in functions) == expected


def test_one_compiled_function_serves_any_pattern():
    square = ascus.jit(lambda x: (x.mm(x) + x).to_coo().coalesce(), fullgraph=True)
    random = np.random.default_rng(0)
    for count in (6, 6, 6, 1, 1, 0):
        matrix = np.zeros((5, 5), np.float32)
        matrix.flat[random.permutation(25)[:count]] = random.integers(1, 9, count)
        np.testing.assert_array_equal(square(Tensor(matrix).to_csr()).to_dense(), matrix @ matrix + matrix)


@BOTH
@MODES
def test_a_gradient_has_the_pattern_of_its_argument(x, mode):
    weights = Tensor(np.arange(9, dtype=np.float32).reshape(3, 3))
    gradient = mode(ascus.grad(lambda x: (x * weights).to_dense()))(x)
    assert type(gradient) is type(x)
    np.testing.assert_array_equal(gradient.to_dense(), np.where(DENSE, weights, 0))
    _, tangent = ascus.jvp(lambda x: x * weights, (x,), (x,))
    np.testing.assert_array_equal(tangent.to_dense(), DENSE * weights.asnumpy())


@MODES
def test_no_gradient_passes_through_indices(mode):
    gradient = ops.GradOperation(get_all=True)(lambda indices, values: COOTensor(indices, values, (3, 3)))
    assert [part.tolist() for part in mode(gradient)(INDICES, VALUES)] == [[[0, 0]] * 3, [1] * 3]


def test_cells_build_and_return_them_in_graph_mode():
    class Doubling(nn.Cell):
        def construct(self, rows):
            return RowTensor(rows.indices, rows.values * 2, rows.dense_shape)

    result = ascus.jit(Doubling(), fullgraph=True)(ROWS)
    assert (result.indices.tolist(), result.values.tolist(), result.dense_shape) == ([2], [[2, 4]], (3, 2))


def test_nothing_is_made_dense():
    side = 2**30
    x = COOTensor(Tensor([[side - 1, 5], [7, side - 1], [side - 1, 5]]), Tensor([1.0, 2, 4]), (side, side))
    total = ops.coo_add(x, ops.coo_neg(x) * Tensor(3.0), Tensor(5.0))
    assert (total.indices.tolist(), total.values.tolist()) == ([[side - 1, 5]], [-10])
    assert ops.coo_concat([x, x], 1).shape == (side, 2 * side)
    assert ops.SparseSoftmax()(*x.coalesce().to_tuple()).tolist() == [1, 1]


def test_a_large_product_does_not_depend_on_the_threads():
    random = np.random.default_rng(0)
    matrix = random.normal(size=(301, 200)) * (random.random((301, 200)) < 0.2)
    x = random.normal(size=(200, 37))
    product = Tensor(matrix).to_csr().mm(Tensor(x))
    np.testing.assert_allclose(product, matrix @ x, atol=1e-12)
    before = ascus._core.thread_count()
    try:
        ascus._core.set_thread_count(3)
        np.testing.assert_array_equal(Tensor(matrix).to_csr().mm(Tensor(x)), product)
    finally:
        ascus._core.set_thread_count(before)


def test_narrow_indices_widen_rather_than_wrap():
    x = COOTensor(Tensor([[0, 29999]], ascus.int16), Tensor([1.0]), (1, 30000))
    assert ops.coo_concat([x, x], 1).indices.tolist() == [[0, 29999], [0, 59999]]


SHAPE = Tensor([3, 3])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: COOTensor([[0, 1]], VALUES, (3, 3)), TypeError, "indices.*list"),
        (lambda: COOTensor(INDICES.float(), VALUES, (3, 3)), TypeError, "Float32"),
        (lambda: COOTensor(INDICES, VALUES, [3, 3]), TypeError, "tuple"),
        (lambda: COOTensor(INDICES, VALUES, (3, 0)), ValueError, "positive"),
        (lambda: COOTensor(INDICES, VALUES[:2], (3, 3)), ValueError, "do not fit"),
        (lambda: COOTensor(INDICES[:, :1], VALUES, (3,)), ValueError, "two axes"),
        (lambda: COOTensor(INDICES, coo_tensor=COO), TypeError, "not both"),
        (lambda: COOTensor(INDICES, VALUES, (3, 2)).to_dense(), IndexError, "2 is out of range"),
        (lambda: COOTensor(-INDICES, VALUES, (3, 3)).coalesce(), IndexError, "-1 is out of range"),
        (lambda: COOTensor(INDICES, VALUES, (2**40, 2**40)).coalesce(), ValueError, "Int64"),
        (lambda: CSRTensor(INDPTR, COLUMNS, VALUES, (4, 3)), ValueError, "do not fit"),
        (lambda: CSRTensor(INDPTR[::-1], COLUMNS, VALUES, (3, 3)).to_dense(), ValueError, "row pointers"),
        (lambda: CSRTensor(INDPTR, COLUMNS + 1, VALUES, (3, 3)).mm(Tensor(DENSE)), IndexError, "3"),
        (lambda: RowTensor(ROWS.indices, ROWS.values, (3, 5)), ValueError, "do not fit"),
        (lambda: COO * COO, TypeError, "COOTensor"),
        (lambda: COO + CSR, TypeError, "CSRTensor"),
        (lambda: COO + VALUES, ValueError, r"\(3, 3\) and \(3,\)"),
        (lambda: COO + COO.astype(ascus.int32), TypeError, "one dtype"),
        (lambda: CSR * VALUES[:2], ValueError, "broadcast"),
        (lambda: CSR.mm(Tensor(DENSE[:2])), ValueError, "cannot multiply"),
        (lambda: CSR.sum(2), ValueError, "axis 2"),
        (lambda: COO.add(COO, VALUES), ValueError, "thresh"),
        (lambda: ops.coo_concat([COO]), ValueError, "at least two"),
        (lambda: ops.csr_mm(CSR, CSR, True, False, True), ValueError, "not both"),
        (lambda: ops.SparseToDense()(INDICES, VALUES, (2, 3)), ValueError, "outside"),
        (lambda: ops.SparseToDenseV2()(INDICES[::-1], SHAPE, VALUES, Tensor(0.0)), ValueError, "order"),
        (lambda: ops.SparseReshape()(INDICES, SHAPE, Tensor([2, -1])), RuntimeError, r"\(2, -1\)"),
        (lambda: ops.SparseSegmentSum()(VALUES, COLUMNS, Tensor([0, 2, 2])), ValueError, "leave none out"),
        (lambda: ops.sparse_segment_mean(VALUES, COLUMNS, COLUMNS), ValueError, "sorted"),
        (lambda: ops.sparse_segment_mean(VALUES, COLUMNS + 1, INDPTR[1:]), ValueError, "not a row"),
        (
            lambda: ascus.jit(lambda i: ops.SparseToDense()(i, VALUES, (2, 3)))(INDICES),
            ValueError,
            "outside",
        ),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call()
