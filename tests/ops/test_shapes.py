"""What the op table cannot say about views, creation, padding and scattering."""

import numpy as np
import pytest

import ascus
from ascus import Parameter, Tensor, mint, ops
from tests.graph.helpers import compile_count

X = Tensor(np.arange(6, dtype=np.float32).reshape(2, 3))
ROW, FIRST = X[:1], Tensor([0])
# Large enough to be written where it lies.
TABLE = (5000, 8)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ops.zeros(2, np.float32), TypeError, "dtype"),
        (lambda: ops.eye(-1), ValueError, "negative"),
        (lambda: ops.arange("3"), TypeError, "str"),
        (lambda: ops.arange(0, np.inf), ValueError, "inf"),
        (lambda: mint.arange(3, 1), ValueError, "from 3 to 1"),
        (lambda: ops.range(0, 30, 1, 5), RuntimeError, "maxlen"),
        (lambda: ops.linspace(0, 1, 0), ValueError, "steps"),
        (lambda: ops.linspace(X, X, 2), ValueError, "rank 0"),
        (lambda: ops.LogSpace(dtype=ascus.int32), TypeError, "floating"),
        (lambda: ops.FillV2()((2,), X), ValueError, "rank 0"),
        (lambda: ops.eps(FIRST), TypeError, "Int64"),
        (lambda: ops.one_hot(FIRST, 2, axis=-2), ValueError, "axis"),
        (lambda: ops.one_hot(FIRST, -1), ValueError, "depth"),
        (lambda: ops.OneHot()(FIRST, 2, 1.0, 0.0), TypeError, "on_value"),
        (lambda: ops.RaggedRange(ascus.int32)(FIRST, FIRST, FIRST), ValueError, "zero"),
        (lambda: mint.empty(2, device="TPU"), ValueError, "device"),
        (lambda: mint.empty(2, device="Ascend"), RuntimeError, "ASCUS_DEVICE"),
        (lambda: mint.empty(2, shape=3), TypeError, "shape"),
        (lambda: ops.hann_window(-1), ValueError, "length"),
        (lambda: ops.HammingWindow()(Tensor(3)), ValueError, "rank 1"),
        (lambda: ops.flatten(X, 0), TypeError, "order"),
        (lambda: mint.flatten(X[0], 1), ValueError, "no axis 1"),
        (lambda: ops.moveaxis(X, (0, 0), (0, 1)), ValueError, "distinct"),
        (lambda: ops.rot90(X, 1, (0, -2)), ValueError, "different"),
        (lambda: ops.t(X[None]), ValueError, "rank"),
        (lambda: mint.narrow(X, 1, 4, 0), ValueError, "do not fit"),
        (lambda: mint.select(X, 1, 3), ValueError, "index 3"),
        (lambda: ops.slice(X, (0, -1), (1, 1)), ValueError, "within"),
        (lambda: ops.strided_slice(X, (0, 0, 0), (1, 1, 1), (1, 1, 1)), ValueError, "more entries"),
        (lambda: ops.slice_scatter(X, X[0], 1, -1), ValueError, r"\(2, 1\)"),
        (lambda: ops.hsplit(X[0], 3), ValueError, "rank 2"),
        (lambda: ops.SplitV((1, 1), 1, 2)(X), ValueError, "sizes"),
        (lambda: ops.hstack([]), ValueError, "at least one"),
        (lambda: ops.ParallelConcat()([X, X]), ValueError, "starts with 1"),
        (lambda: ops.repeat_interleave(X, Tensor([1, -1]), 0), ValueError, "negative"),
        (lambda: mint.repeat_interleave(X, [1, 2], 0, output_size=4), ValueError, "output_size"),
        (lambda: ops.combinations(ops.arange(90), 45), (ValueError, MemoryError), None),
        (lambda: ops.pad(X, (3, 0), "reflect"), ValueError, "too short"),
        (lambda: ops.pad(X, (-2, -2)), ValueError, "crop"),
        (lambda: ops.pad(X, (1, 1), "replicate", 2), ValueError, "no value"),
        (lambda: ops.Pad([(0, 1), (0, 0)]), TypeError, "tuple"),
        (lambda: ops.MirrorPad()(X, Tensor([[1, 1]])), ValueError, r"\(2, 2\)"),
        (lambda: ops.padding(X), ValueError, "size 1"),
        (lambda: ops.diagonal(X, 0, 1, -1), ValueError, "differ"),
        (lambda: ops.DiagPart()(X), ValueError, "halves"),
        (lambda: ops.tril_indices(2, 2, dtype=ascus.float32), TypeError, "Int32 or Int64"),
        (lambda: ops.matrix_diag(X[0], 0, 4, 4), ValueError, "not 3 long"),
        (lambda: ops.matrix_diag_part(X, Tensor([1, 0]), 0), ValueError, "lowest"),
        (lambda: ops.matrix_diag_part(X, 3, 0), ValueError, "cross"),
        (lambda: ops.matrix_set_diag(X, X[0]), ValueError, r"\(2,\)"),
        (lambda: mint.gather(X, 1, Tensor([[0], [0], [0]])), ValueError, "within"),
        (lambda: ops.gather_nd(X, Tensor([[0, -4]])), IndexError, "-4 is out of range for axis 1"),
        (lambda: ops.reverse_sequence(X, Tensor([1, 4]), 1), RuntimeError, "longer"),
        (lambda: ops.UnravelIndex()(Tensor([6]), Tensor([2, 3])), ValueError, "beyond"),
        (lambda: ops.InvertPermutation()((1, 1)), ValueError, "once"),
        (lambda: mint.scatter(X, 0, Tensor([[0]]), Tensor([[1]])), TypeError, "one dtype"),
        (lambda: mint.scatter(X, 0, Tensor([[2]]), 1.0), IndexError, "2"),
        (lambda: mint.index_add(X, 0, FIRST, X), ValueError, r"\(1, 3\)"),
        (lambda: ops.MaskedScatter()(X, X > 0, ROW), ValueError, "more elements"),
        (lambda: ops.scatter_div(FIRST.copy(), FIRST, FIRST), ValueError, "zero"),
        (lambda: ops.unsorted_segment_sum(X, Tensor([0, 2]), 2), IndexError, "2 is out of range.*size 2"),
        (lambda: ops.SegmentSum()(X, Tensor([1, 0])), ValueError, "sorted"),
        (lambda: ops.SegmentMax()(X, Tensor([-1, 0])), ValueError, "negative"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_default_dtypes():
    made = (
        ops.full((1,), 1.5),
        mint.full((1,), 1.5),
        ops.hann_window(2),
        ops.hamming_window(2),
        ops.TrilIndices(1, 1)(),
    )
    assert [x.dtype for x in made] == [ascus.int64, ascus.float32, ascus.float64, ascus.float32, ascus.int32]


def test_extreme_ranges_and_windows_stay_finite():
    widest = ops.linspace(Tensor(-1e308, ascus.float64), Tensor(1e308, ascus.float64), 5)
    assert widest.tolist() == pytest.approx([-1e308, -5e307, 0, 5e307, 1e308])
    assert ops.kaiser_window(3, False, 1000.0).tolist() == [0, 1, 0]


def test_infinities_stay_where_they_are():
    infinite = Tensor([np.inf, -np.inf])
    assert ops.diag(infinite).tolist() == [[np.inf, 0], [0, -np.inf]]
    assert ops.triu(infinite.tile((2, 1))).tolist() == [[np.inf, -np.inf], [0, -np.inf]]
    assert ops.SegmentMax()(infinite, Tensor([0, 2])).tolist() == [np.inf, 0, -np.inf]


@pytest.mark.parametrize("mode", [lambda f: f, ascus.jit], ids=["eager", "compiled"])
def test_a_write_to_a_diagonal_reaches_its_matrix(mode):
    matrix = Parameter(X)
    mode(lambda: ops.assign(ops.diagonal(matrix, 1), Tensor([8.0, 9])))()
    assert matrix.tolist() == [[0, 8, 2], [3, 4, 9]]


@pytest.mark.parametrize("dtype", [ascus.float16, ascus.bfloat16])
def test_half_precision_scatters_do_not_stall(dtype):
    ones, ids = ops.ones((4096, 2), dtype), ops.zeros(4096, ascus.int32)
    sums = (
        ops.scatter_add(ops.zeros((1, 2), dtype), ids, ones),
        ops.unsorted_segment_sum(ones, ids, 1),
        ascus.grad(lambda table: ops.gather(table, ids, 0))(ones[:1]),
    )
    assert [x.tolist() for x in sums] == [[[4096, 4096]]] * 3


def set_item(table, rows, updates):
    table[rows] = updates


@pytest.mark.parametrize(
    "write",
    [
        ops.scatter_update,
        ops.scatter_add,
        ops.scatter_max,
        lambda table, rows, updates: ops.scatter_nd_sub(table, rows[:, None], -updates),
        lambda table, rows, updates: ops.index_add(table, rows, updates, -2),
        lambda table, rows, updates: ops.put_(table, rows[:, None] * 8 + ops.arange(8), updates),
        set_item,
    ],
)
def test_scatters_into_a_large_tensor_touch_only_their_rows(write):
    table, expected = Parameter(ops.zeros(TABLE)), np.zeros(TABLE)
    view, updates = table[-1], ops.ones((2, 8))
    _, pull_back = ascus.vjp(lambda x: x * table, table.copy().value())
    with pytest.raises(IndexError):
        write(table, Tensor([3, TABLE[0]]), updates)
    write(table, Tensor([1, -1]), updates)
    expected[[1, -1]] = 1
    np.testing.assert_array_equal(table, expected)
    assert view.tolist() == [1] * 8
    assert not pull_back(ops.ones(TABLE))[0].any()


def test_a_scatter_in_place_reads_its_updates_before_it_writes():
    table = ops.arange(40000).reshape(TABLE)
    ops.scatter_update(table, Tensor([1, 0]), table[:2])
    assert table[:2, 0].tolist() == [8, 0]


def test_a_scatter_in_place_makes_no_copy_of_the_tensor():
    table = ops.zeros((2**21, 2))
    ascus._core.release_cached_memory()
    held = ascus._core.memory_stats().cached_bytes
    ops.scatter_add(table, FIRST, ops.ones((1, 2)))
    table[FIRST, FIRST] = 5
    assert ascus._core.memory_stats().cached_bytes - held < table.nbytes
    assert table[0].tolist() == [5, 1]


@pytest.mark.parametrize(
    "function",
    [
        ops.dyn_shape,
        ops.tril,
        lambda x: ops.diag_embed(x, 1),
        lambda x: ops.diagonal(x, -1),
        lambda x: ops.eye(x.shape[0]),
        lambda x: ops.pad(x, (1, 2, 2, 1), "reflect"),
        lambda x: ops.roll(x, 1, 0),
        lambda x: ops.vstack([x, x[0]]),
        lambda x: ops.repeat_interleave(x, x.shape[0], 1),
        lambda x: ops.sequence_mask(Tensor([1, 3]), x.shape[0]),
        lambda x: ops.gather_nd(x, Tensor([[-1, 0]])),
        lambda x: mint.scatter_add(x, 1, ops.zeros(x.shape, ascus.int32), x),
        lambda x: ops.unsorted_segment_sum(x, ops.arange(x.shape[0]) // 2, x.shape[0]),
    ],
)
def test_one_trace_serves_every_size(function):
    @ascus.enable_dynamic(x=Tensor(shape=[None, 3], dtype=ascus.float32))
    @ascus.jit(fullgraph=True)
    def compiled(x):
        return function(x)

    for rows in (6, 9, 7):
        x = ops.arange(3.0 * rows).reshape(rows, 3)
        np.testing.assert_array_equal(compiled(x), function(x))
    assert compile_count(compiled, x) == 1


@pytest.mark.parametrize(("start", "step"), [(2**63 - 1, 1), (-(2**63), -1)])
def test_a_slice_whose_last_index_wraps_around_is_refused(start, step):
    with pytest.raises(IndexError, match="do not fit in axis 0"):
        ascus._core.slice(ops.ones(4), (start,), (2,), (step,))
