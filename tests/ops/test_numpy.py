"""What the op table does not say of `ascus.numpy`: default dtypes, histograms, edge cases and errors."""

import inspect
import pickle

import numpy as np
import pytest

import ascus
from ascus import Tensor
from ascus import numpy as mnp

INTS, HALVES = Tensor([1, 2, 3], ascus.int32), Tensor([1, 2, 3], ascus.float16)
MATRIX = Tensor([[0.0, 1, 2], [3, 4, 5]])
POINTS = np.random.default_rng(0).normal(size=(200, 2))
WEIGHTS = np.random.default_rng(1).random(200)


def assert_same(actual, expected):
    if isinstance(expected, (list, tuple)):
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair)
    else:
        assert actual.shape == np.shape(expected)
        np.testing.assert_allclose(actual.asnumpy(), expected, 1e-6, 1e-7)


@pytest.mark.parametrize(
    ("make", "dtype"),
    [
        (lambda: mnp.array([1, 2]), ascus.int32),
        (lambda: mnp.array([2**40]), ascus.int64),
        (lambda: mnp.array([1, 2.5]), ascus.float32),
        (lambda: mnp.array([]), ascus.float32),
        (lambda: mnp.array(np.ones(2)), ascus.float32),
        (lambda: mnp.asarray(Tensor(np.ones(2))), ascus.float64),
        (lambda: mnp.zeros(2, int), ascus.int32),
        (lambda: mnp.ones(2, "float"), ascus.float32),
        (lambda: mnp.ones(2, np.float64), ascus.float64),
        (lambda: mnp.full(2, True), ascus.bool_),
        (lambda: mnp.arange(3), ascus.int32),
        (lambda: mnp.arange(2**31, 2**31 + 2), ascus.int64),
        (lambda: mnp.arange(3.0), ascus.float32),
        (lambda: mnp.linspace(0, 1), ascus.float32),
        (lambda: mnp.add(1, 2), ascus.int32),
        (lambda: mnp.add(INTS, 0.5), ascus.float32),
        (lambda: mnp.add(INTS, INTS, dtype="int8"), ascus.int8),
        (lambda: mnp.add(INTS.astype(ascus.uint32), 1), ascus.uint32),
        (lambda: mnp.maximum(HALVES, 1.5), ascus.float16),
        (lambda: mnp.where(INTS > 1, 1, 0), ascus.int32),
        (lambda: mnp.where(INTS > 1, 1.0, 0), ascus.float32),
        (lambda: mnp.concatenate([INTS, HALVES]), ascus.float16),
        (lambda: mnp.sum(INTS), ascus.int64),
        (lambda: mnp.cumsum(INTS > 1), ascus.int32),
        (lambda: mnp.count_nonzero(MATRIX), ascus.int32),
        (lambda: mnp.searchsorted(INTS, 2), ascus.int32),
        (lambda: mnp.bincount(INTS), ascus.float32),
        (lambda: mnp.tril_indices(2)[0], ascus.int32),
    ],
)
def test_dtype(make, dtype):
    assert make().dtype is dtype


def test_numbers_reach_float64_unrounded():
    doubles = Tensor(np.zeros(2))
    assert mnp.array([0.1], "float64").tolist() == [0.1]
    assert mnp.where([True, False], 0.1, doubles).tolist() == [0.1, 0]
    assert mnp.linspace(0.1, 0.3, 2, dtype="float64").tolist() == [0.1, 0.3]
    assert mnp.pad(doubles, (1, 0), constant_values=(0.1, 0)).tolist() == [0.1, 0, 0]


def test_array_copies_and_asarray_shares():
    x = mnp.zeros(2)
    copied, shared, grid = mnp.array(x), mnp.asarray(x), mnp.meshgrid(x)[0]
    x[0] = 1
    assert (copied.tolist(), shared.tolist(), grid.tolist()) == ([0, 0], [1, 0], [0, 0])


@pytest.mark.parametrize("keys", [np.s_[:3], np.s_[-1:1:5j], np.s_[0:4:2, 1:2:3j], np.s_[1:3, :2, 5:0:-2]])
def test_sliced_grids(keys):
    assert_same(mnp.mgrid[keys], np.mgrid[keys])
    assert_same(mnp.ogrid[keys], np.ogrid[keys])


@pytest.mark.parametrize(
    ("name", "arguments", "keywords"),
    [
        ("histogram", (POINTS,), {}),
        ("histogram", (POINTS[:, 0], 4, (-1, 1)), {"weights": WEIGHTS, "density": True}),
        ("histogram", (POINTS, [-1, 0.1, 0.1, 3]), {}),
        ("histogram", (np.array([0.1, 0.3]), [0.1, 0.2, 0.3]), {}),
        ("histogram", (np.ones(3), 2), {}),
        ("histogram", (np.ones(0), 2), {}),
        ("histogram_bin_edges", (POINTS, 3), {}),
        ("histogram2d", (*POINTS.T, (2, 3)), {"weights": WEIGHTS, "density": True}),
        ("histogram2d", (*POINTS.T, [-1, 0, 2]), {}),
        ("histogramdd", (POINTS, (2, [-1, 0, 2]), [(-1, 1), None]), {}),
        ("histogramdd", (POINTS[:, 0], 3), {}),
        ("bincount", (np.array([4, 0, 4]), np.array([0.5, 1, 2]), 7), {}),
        ("bincount", (np.zeros(0, int),), {}),
        ("isin", (np.array([np.nan, 0.0, 2]), np.array([np.nan, -0.0])), {}),
        ("isin", (np.ones(2), np.ones(0)), {}),
        ("intersect1d", (np.ones(2), np.ones(0)), {"return_indices": True}),
        (
            "interp",
            (np.array([-np.inf, 0, 1, 1.5, np.inf, np.nan]), [0, 1, 1, 2], [1, 2, 4, 8]),
            {"right": 9},
        ),
        ("interp", (0.5, [1], [3]), {}),
        ("unwrap", (np.array([0, np.pi, 0, 4, 4 - 3 * np.pi, 1]),), {}),
        ("unwrap", (np.array([0, 4.0, 10]), 5), {}),
        ("digitize", (np.arange(5), [1, 3, 3]), {}),
        ("linspace", (0, 1, 0), {}),
        ("linspace", (2, 5, 1), {}),
        ("geomspace", (-1000, -1, 4), {}),
        ("cbrt", (np.array([64.0, -27, 0]),), {}),
        ("convolve", (np.array([2**40 + 1, 1]), np.array([2**20 + 1, 3])), {}),
        ("pad", (np.arange(1), 2, "reflect"), {"reflect_type": "odd"}),
        ("pad", (np.ones((0, 2)), ((0, 0), (1, 1)), "edge"), {}),
        ("diff", (np.arange(2), 5), {}),
        ("array_split", (np.arange(2), 4), {}),
        ("cov", (POINTS[:, 0],), {"bias": True}),
        ("convolve", (WEIGHTS[:4], WEIGHTS[4:11], "same"), {}),
        ("correlate", (WEIGHTS[:4], WEIGHTS[4:11], "same"), {}),
        ("float_power", (np.float16([3, 0.5]), np.float16([20, -1.5])), {}),
        ("signbit", (np.array([-0.0, 0.0]),), {}),
        ("vander", (np.arange(3), 2, True), {}),
        ("vander", (np.arange(3), 0), {}),
        ("hanning", (1,), {}),
        ("hamming", (-1,), {}),
    ],
)
def test_matches_numpy(name, arguments, keywords):
    def converted(item):
        return Tensor(item) if isinstance(item, np.ndarray) else item

    actual = getattr(mnp, name)(*map(converted, arguments), **{k: converted(v) for k, v in keywords.items()})
    assert_same(actual, getattr(np, name)(*arguments, **keywords))


def test_a_variable_is_exactly_correlated_with_itself():
    assert mnp.corrcoef([3, 1, 2, 1]).item() == 1


def test_bincount_has_a_fixed_length_on_request():
    assert mnp.bincount([-3, 1, 7], length=3).tolist() == [1, 1, 0]


def test_reductions_of_nothing_but_nan_are_nan():
    for reduce in (mnp.nanmax, mnp.nanmin, mnp.nanmean, mnp.nanvar, mnp.nanstd):
        assert np.isnan(reduce([[mnp.nan, mnp.nan], [1, mnp.nan]], 1).tolist()).tolist() == [True, False]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: mnp.array([[1], [1, 2]]), ValueError, "shape"),
        (lambda: mnp.array({1, 2}), TypeError, "nested lists"),
        (lambda: mnp.zeros(-1), ValueError, "negative"),
        (lambda: mnp.zeros(2, None), TypeError, "dtype"),
        (lambda: mnp.rand(2, dtype=int), ValueError, "dtype"),
        (lambda: mnp.randint(3, 3), ValueError, "no integer"),
        (lambda: mnp.linspace(0, 1, -1), ValueError, "at least 0"),
        (lambda: mnp.meshgrid(INTS, indexing="yx"), TypeError, "indexing"),
        (lambda: mnp.amax([1]), TypeError, "Tensor"),
        (lambda: mnp.amax(MATRIX, where=MATRIX > 1), ValueError, "initial"),
        (lambda: mnp.sum(MATRIX, (0, -2)), ValueError, "twice"),
        (lambda: mnp.mean(MATRIX, 2), ValueError, r"\[-2, 2\)"),
        (lambda: mnp.average(MATRIX, 0, INTS), ValueError, "weights"),
        (lambda: mnp.clip(INTS, None, None), ValueError, "at least one"),
        (lambda: mnp.where(INTS), TypeError, "both x and y"),
        (lambda: mnp.hstack([]), ValueError, "at least one"),
        (lambda: mnp.split(INTS, 2), ValueError, "equal pieces"),
        (lambda: mnp.split(INTS, 1.0), TypeError, "sections"),
        (lambda: mnp.roll(MATRIX, (1, 2, 3), (0, 1)), ValueError, "broadcast"),
        (lambda: mnp.take(INTS, [3], mode="raise"), ValueError, "index"),
        (lambda: mnp.take(INTS, [0.5]), TypeError, "integers"),
        (lambda: mnp.take(INTS[:0], [0]), (IndexError, ValueError), "0"),
        (lambda: mnp.pad(INTS, -1), ValueError, "negative"),
        (lambda: mnp.pad(INTS, (1, 2, 3)), ValueError, "broadcast"),
        (lambda: mnp.pad(INTS[:0], 1, "wrap"), ValueError, "no elements"),
        (lambda: mnp.pad(INTS, 1, value=2), ValueError, "value"),
        (lambda: mnp.histogram([1, mnp.nan]), ValueError, "finite"),
        (lambda: mnp.histogram(INTS, [2, 1]), ValueError, "decrease"),
        (lambda: mnp.histogram(INTS, "auto"), NotImplementedError, "auto"),
        (lambda: mnp.gradient(INTS, edge_order=2), NotImplementedError, "edge_order"),
        (lambda: mnp.cross([1], [1]), ValueError, "2 or 3"),
        (lambda: mnp.convolve([], [1]), ValueError, "empty"),
        (lambda: mnp.piecewise(INTS, [INTS > 1], [1, 2, 3]), ValueError, "functions"),
    ],
)
def test_error(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_every_function_pickles():
    functions = [item for name in mnp.__all__ if inspect.isfunction(item := getattr(mnp, name))]
    assert [pickle.loads(pickle.dumps(function)) for function in functions] == functions


@pytest.mark.parametrize("number", [356, -1, 2**40, np.float64(100.5)])
@pytest.mark.parametrize(
    "call",
    [
        lambda space, x, n: space.greater(n, x),
        lambda space, x, n: space.divide(n, x),
        lambda space, x, n: space.maximum(x, n),
        lambda space, x, n: space.minimum(n, x),
        lambda space, x, n: space.clip(x, -1, n),
        lambda space, x, n: space.floor_divide(x, n),
        lambda space, x, n: space.remainder(n, x),
        lambda space, x, n: space.hypot(x, n),
        lambda space, x, n: space.isin(x, n),
        lambda space, x, n: space.searchsorted(x, n),
        lambda space, x, n: space.where(x > 1, x, n),
    ],
)
def test_a_number_that_the_tensor_s_dtype_cannot_hold_keeps_its_value(call, number):
    values = np.array([1, 100, 200])
    found = call(mnp, Tensor(values, ascus.uint8), number)
    np.testing.assert_allclose(found.asnumpy(), call(np, values, number), rtol=1e-6)
