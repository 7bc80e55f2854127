"""Reductions, orderings and counts at the values, and with the arguments, that the op table never tries."""

import numpy as np
import pytest

import ascus
from ascus import Tensor, mint, ops

INF, NAN = np.inf, np.nan
FLOATS = [ascus.float16, ascus.bfloat16, ascus.float32, ascus.float64]


@pytest.fixture(params=["eager", "compiled"])
def run(request):
    return lambda function, *inputs: (ascus.jit(function) if request.param == "compiled" else function)(
        *inputs
    )


def values(x):
    return x.astype(ascus.float64).asnumpy()


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("length", [3, 67, 5000])
def test_nan_passes_through_extremes_wherever_it_stands(run, dtype, length):
    places = [0, length // 2, length - 1]
    array = np.tile(np.linspace(-1, 1, length), (3, 1))
    array[range(3), places] = NAN

    def extremes(x):
        along = [(f, y, axis) for f in (ops.max, ops.min, ops.median) for y, axis in ((x, 1), (x.T, 0))]
        pairs = [f(y, axis) for f, y, axis in along]
        others = [ops.amax(x, 1), ops.amin(x.T, 0), ops.ReduceMax()(x), mint.min(x), ops.logsumexp(x, 1)]
        return pairs, [*others, ops.cummax(x, 1)[0][:, -1], ops.quantile(x, 0.0, 1)]

    pairs, others = run(extremes, Tensor(array, dtype))
    assert [positions.tolist() for _, positions in pairs] == [places] * 6
    assert all(np.isnan(values(y)).all() for y in [*others, *(y for y, _ in pairs)])


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_reductions_of_nothing(run, dtype):
    def reduced(x):
        undefined = [ops.mean(x, 0), ops.ReduceMean()(x), ops.nanmean(x, 0), ops.var(x, 0), mint.std(x)]
        return undefined, [ops.sum(x, 0), ops.prod(x, 0), ops.logsumexp(x, 0), ops.amax(x, 0, initial=2)]

    undefined, defined = run(reduced, ops.zeros((0, 2), dtype))
    assert all(y.dtype is dtype and np.isnan(values(y)).all() for y in undefined)
    assert [values(y).tolist() for y in defined] == [[0, 0], [1, 1], [-INF, -INF], [2, 2]]


@pytest.mark.parametrize("dtype", FLOATS[:2], ids=str)
@pytest.mark.parametrize(("shape", "axis"), [((32768,), 0), ((32768, 3), 0), ((3, 32768), 1)])
def test_half_sums_neither_stall_nor_overflow(run, dtype, shape, axis):
    def reduced(ones):
        large = ones * 49152
        signed = ops.cat([large, -large, ones], axis)
        totals = [f(x, axis) for f in (ops.sum, ops.ReduceSum(), ops.nansum) for x in (ones, signed)]
        means = [
            ops.mean(large, axis),
            ops.nanmean(large, axis),
            ops.std(ops.cat([large, -large], axis), axis),
        ]
        return [*totals[::2], ops.trapz(ones, dim=axis)], totals[1::2], means

    totals, cancelled, means = run(reduced, ops.ones(shape, dtype))
    assert {y.dtype for y in totals + cancelled + means} == {dtype}
    assert all((values(y) == 32768).all() for y in totals + cancelled)
    assert all((values(y) == 49152).all() for y in means)


def test_half_products_and_norms_do_not_overflow_on_the_way():
    assert ops.prod(Tensor([1024, 1024, 1 / 1024], ascus.float16)).item() == 1024
    clipped = ops.clip_by_global_norm([Tensor([30000, 40000], ascus.float16)] * 4, 10)
    np.testing.assert_allclose(values(clipped[0]), [3, 4], 1e-3)


def test_the_mean_of_integers_keeps_their_dtype_and_is_exact(run):
    for dtype in (np.int8, np.uint8, np.int32, np.int64, np.uint64):
        least, most = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
        x = Tensor(np.array([[most, most, most - 1], [least, least, least + 1]], dtype))
        for mean in (ops.mean, ops.ReduceMean(), mint.mean):
            result = run(lambda x, mean=mean: mean(x, 1), x)
            assert (result.dtype, result.tolist()) == (x.dtype, [most - 1, least + (least < 0)])


def test_variance_survives_a_large_mean():
    assert ops.var(Tensor([1e6, 1e6 + 1, 1e6 + 2]), ddof=1).item() == 1


@pytest.mark.parametrize(
    ("function", "point", "gradient"),
    [
        (ops.std, [2, 2], [0, 0]),
        (lambda x: ops.clip_by_global_norm([x])[0], [0, 0], [1, 1]),
        (lambda x: ops.clip_by_norm(x, 1), [0, 0], [1, 1]),
        (lambda x: ops.logsumexp(x, 0), [-INF, 3], [0, 1]),
        (ops.nansum, [NAN, 3], [0, 1]),
        (ops.nanmean, [NAN, 3, 4], [0, 0.5, 0.5]),
        (lambda x: ops.nanquantile(x, 0.25), [4, NAN, 2], [0.25, 0, 0.75]),
        (lambda x: mint.max(x, 0)[0], [1, 1], [1, 0]),
        (mint.max, [1, 1], [0.5, 0.5]),
    ],
)
def test_gradients_at_singular_points(run, function, point, gradient):
    assert run(ascus.grad(function), Tensor(point, ascus.float32)).tolist() == gradient


def test_quantiles_of_infinities_and_of_nan_alone():
    x = Tensor([[-INF, 1, INF], [NAN, NAN, NAN]])
    expected = [[-INF, NAN], [-INF, NAN], [1, NAN], [INF, NAN]]
    np.testing.assert_array_equal(values(ops.nanquantile(x, Tensor([0, 0.25, 0.5, 1]), 1)), expected)


def test_an_exclusive_log_total_starts_at_the_lowest_number():
    for dtype in (np.float16, np.float32, np.float64):
        result = ops.CumulativeLogsumexp(True)(Tensor(np.array([1, 2], dtype)), Tensor(0))
        assert result.tolist() == [np.finfo(dtype).min, 1]


def test_histograms_of_one_value_and_of_none():
    assert ops.histc(Tensor([2.0, 2.0]), 4).tolist() == [0, 0, 2, 0]
    assert ops.histc(Tensor([1, NAN, 3, 3]), 2).tolist() == [1, 2]
    assert ops.histc(Tensor([1e30]), 3).tolist() == [0, 1, 0]
    assert ops.histc(Tensor([NAN]), 2).tolist() == ops.histc(ops.zeros(0), 2).tolist() == [0, 0]


def test_unique_slices_match_numpy():
    array = np.random.default_rng(0).integers(-1, 1, (300, 7))
    expected = np.unique(array, return_inverse=True, return_counts=True, axis=0)
    for got, wanted in zip(mint.unique(Tensor(array), True, True, True, 0), expected, strict=True):
        np.testing.assert_array_equal(got.asnumpy().ravel(), wanted.ravel())


def test_the_dtypes_of_counts_and_positions():
    x, i = Tensor([1.0, 2.0], ascus.float16), Tensor([1, 2], ascus.int32)
    by_dtype = {
        ascus.int32: [
            ops.argmin(x),
            ops.sort(x)[1],
            ops.count_nonzero(x),
            ops.nansum(i),
            ops.histc(i),
            ops.clip_by_global_norm(i),
        ],
        ascus.int64: [
            mint.argmin(x),
            mint.sort(x)[1],
            mint.cummin(x, 0)[1],
            mint.nansum(i),
            mint.bincount(i),
        ],
        ascus.float16: [mint.histc(x), ops.nanmean(i, dtype=ascus.float16)],
        ascus.float32: [
            ops.histc(x),
            ops.bincount(i),
            ops.trapz(i),
            ops.clip_by_global_norm([x.float(), x.double()])[0],
        ],
        ascus.float64: [mint.bincount(i, x)],
    }
    for dtype, results in by_dtype.items():
        assert [y.dtype for y in results] == [dtype] * len(results)


def test_lengths_may_be_dynamic():
    class Statistics(ascus.nn.Cell):
        def construct(self, x):
            return ops.mean(x), mint.var(x), ops.argmax(x), ops.median(x)[0], ops.diff(x), mint.unique(x)

    net = Statistics()
    net.set_inputs(Tensor(shape=[None], dtype=ascus.int64))
    compiled = ascus.jit(net)
    for x in (Tensor([4, 9, 1, 4]), Tensor([7, 2, 2, 8, 1, 0, 5])):
        assert [y.tolist() for y in compiled(x)] == [y.tolist() for y in Statistics().construct(x)]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: ops.sum(x, 0, 1), TypeError, "keep dimensions"),
        (lambda x: ops.sum(x, True), TypeError, "bool"),
        (lambda x: mint.amax(x, (0, -2)), RuntimeError, "twice"),
        (lambda x: ops.ReduceMean(1), TypeError, "keep_dims"),
        (lambda x: ops.mean(x[:0].int()), ValueError, "no NaN"),
        (lambda x: ops.argmax(x[:0], 0), ValueError, "no elements"),
        (lambda x: ops.max(x, (0, 1)), TypeError, "axis"),
        (lambda x: ops.amax(x, initial=x), ValueError, "one number"),
        (lambda x: ops.Argmin(output_type=ascus.float32), TypeError, "Int32 or Int64"),
        (lambda x: mint.max(x, 0, other=x), TypeError, "either"),
        (lambda x: ops.var(x, 0, 1.0), TypeError, "correction"),
        (lambda x: ops.cov(x[None]), ValueError, "two axes"),
        (lambda x: ops.cov(x, fweights=x[0]), TypeError, "integers"),
        (lambda x: ops.cov(x, aweights=x[:, 0]), ValueError, "3 observations"),
        (lambda x: ops.diff(x[:0]), ValueError, "elements"),
        (lambda x: mint.diff(x, -1), ValueError, "negative"),
        (lambda x: ops.trapz(x, x[:, 0]), ValueError, "3 values but 2"),
        (lambda x: ops.clip_by_norm(x / 0, 1, error_if_nonfinite=True), RuntimeError, "not finite"),
        (lambda x: ops.clip_by_global_norm([x], 0), ValueError, "clip_norm"),
        (lambda x: ops.clip_by_global_norm([]), ValueError, "no tensors"),
        (lambda x: ops.quantile(x, 2.0), ValueError, r"\[0, 1\]"),
        (lambda x: ops.quantile(x, x[1]), ValueError, r"\[0, 1\]"),
        (lambda x: mint.kthvalue(x, 4), RuntimeError, "from 1 to 3"),
        (lambda x: ops.NthElement()(x, 3), ValueError, "n must be"),
        (lambda x: ops.LowerBound()(x, x.int()), TypeError, "dtype"),
        (lambda x: ops.bincount(x.int()), ValueError, "vector"),
        (lambda x: mint.bincount(-x[1].int()), ValueError, "negative"),
        (lambda x: ops.bincount(x[0].int(), x), ValueError, "weights"),
        (lambda x: ops.histc(x, 0), ValueError, "bins"),
        (lambda x: ops.histc(x, 2, 1, 0), ValueError, "above max"),
        (lambda x: ops.histc(x / 0), ValueError, "not finite"),
        (lambda x: ops.is_nonzero(x), ValueError, "one element"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call(Tensor([[0.0, 1, 2], [3, 4, 5]]))


@pytest.mark.parametrize("dtype", [np.int8, np.int64, np.uint64, np.float16, np.float32, np.float64])
@pytest.mark.parametrize("length", [1, 31, 32, 1000, 70_000])
def test_long_lines_with_ties_are_ordered_and_searched_as_in_numpy(dtype, length):
    random = np.random.default_rng(0)
    if np.issubdtype(dtype, np.integer):
        limits = np.iinfo(dtype)
        pools = [[limits.min, limits.max, 0, 1, 5], range(100)]
    else:
        pools = [[NAN, -NAN, INF, -INF, 0.0, -0.0, 1], random.normal(size=100)]
    for pool in pools:
        array = random.choice(np.array(pool, dtype), length)
        x, ordered = Tensor(array), np.sort(array)
        assert mint.argsort(x).tolist() == np.argsort(array, kind="stable").tolist()
        assert (ops.argmax(x).item(), ops.argmin(x).item()) == (array.argmax(), array.argmin())
        for side in ("left", "right"):
            found = ops.searchsorted(Tensor(ordered), x[:50], side=side)
            assert found.tolist() == np.searchsorted(ordered, array[:50], side).tolist()
