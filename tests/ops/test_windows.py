"""What the rows of convolutions, pools and norms leave out: state, chance, extreme values and refusals."""

import numpy as np
import pytest

import ascus
from ascus import Parameter, Tensor, ops
from ascus.mint.nn import functional as F
from tests.ops import references as ref
from tests.ops import window_references as wref

in_both_modes = pytest.mark.parametrize("wrap", [lambda f: f, ascus.jit], ids=["eager", "compiled"])
VALUES = np.random.default_rng(0).normal(size=(3, 2, 4, 5)).astype(np.float32)
X, PAIR = Tensor(VALUES), Tensor([1.0, 2.0])
PLACES = Tensor(np.zeros(X.shape, np.int32))


def statistics():
    return Parameter(Tensor([1.0, 2.0])), Parameter(Tensor([3.0, 4.0]))


@in_both_modes
def test_batch_norm_gives_the_batch_statistics_and_moves_the_running_ones(wrap):
    mean, variance = statistics()
    norm = ops.BatchNorm(True, momentum=0.25, data_format="NHWC")
    results = wrap(lambda x: norm(x, PAIR, PAIR, mean, variance))(X.permute(0, 2, 3, 1))
    y, batch_mean, batch_variance = ref.batch_norm_training(VALUES, PAIR.asnumpy(), PAIR.asnumpy())
    for got, wanted in zip(
        results, [y.transpose(0, 2, 3, 1), *[batch_mean, batch_variance] * 2], strict=True
    ):
        np.testing.assert_allclose(got, wanted, atol=1e-5)
    np.testing.assert_allclose(mean, [0.75, 1.5] + batch_mean / 4, 1e-5)
    np.testing.assert_allclose(variance, [2.25, 3] + batch_variance * 60 / 59 / 4, 1e-5)


@in_both_modes
def test_instance_norm_moves_its_statistics_by_the_mean_over_the_samples(wrap):
    mean, variance = statistics()
    y, means, variances = wrap(lambda x: ops.InstanceNorm(momentum=0.5)(x, PAIR, PAIR, mean, variance))(X)
    np.testing.assert_allclose(y, (ref.standardized(VALUES, (2, 3), 1e-5) + 1) * [[[1]], [[2]]], atol=1e-5)
    each = np.add([1, 2], VALUES.mean((2, 3))) / 2, np.add([3, 4], VALUES.var((2, 3), ddof=1)) / 2
    for result, running, wanted in zip((means, variances), (mean, variance), each, strict=True):
        np.testing.assert_allclose(result, wanted.ravel(), 1e-5)
        np.testing.assert_allclose(running, wanted.mean(0), 1e-5)


@in_both_modes
@pytest.mark.parametrize("pseudo_random", [False, True])
@pytest.mark.parametrize(
    ("kind", "reduce"), [(ops.FractionalMaxPool, wref.maxima), (ops.FractionalAvgPool, wref.means)]
)
def test_fractional_cells_are_nearly_equal_and_vary(wrap, pseudo_random, kind, reduce):
    values = np.random.default_rng(1).normal(size=(1, 17, 10, 1))
    pool, seen = kind([1.0, 1.4, 2.6, 1.0], pseudo_random, seed=3), set()
    call = wrap(lambda x: pool(x))
    for _ in range(6):
        y, rows, columns = (result.asnumpy() for result in call(Tensor(values)))
        assert (rows[0], rows[-1], sorted(np.diff(rows))) == (0, 17, [1] * 7 + [2] * 5)
        assert (columns[0], columns[-1], sorted(np.diff(columns))) == (0, 10, [3, 3, 4])
        cells = [list(map(range, bounds[:-1], bounds[1:])) for bounds in (rows, columns)]
        np.testing.assert_allclose(y[..., 0], reduce(values[..., 0], *cells))
        seen.add(tuple(rows))
    assert len(seen) > 1


def test_deterministic_fractional_cells_stay():
    pool = ops.FractionalMaxPool([1.0, 1.4, 1.0, 1.0], deterministic=True)
    assert len({str(pool(ops.ones((1, 30, 1, 1)))[1]) for _ in range(4)}) == 1


def test_fractional_means_of_integers_are_exact():
    x = Tensor(np.array([[1, 0, 0], [1, 1, 0], [2, 2, 2]], np.int32)[None, ..., None] * 7)
    assert ops.FractionalAvgPool([1.0, 3.0, 3.0, 1.0])(x)[0].item() == 7


def test_maxima_of_wide_integers_are_exact():
    x = Tensor([[[[2**62, 2**62 + 1, -(2**62), -(2**62) - 1]]]])
    maxima, places = ops.max_pool2d(x, (1, 2), return_indices=True)
    assert (maxima.ravel().tolist(), places.ravel().tolist()) == ([2**62 + 1, -(2**62)], [1, 2])
    assert ops.Dilation2D(1, 1)(x, Tensor([[[0, 0]]])).ravel().tolist()[2:] == [-(2**62), -(2**62) - 1]


def test_power_pools_at_their_extremes():
    x = Tensor([[0.0, 0.0, 3.0, 4.0]])
    np.testing.assert_allclose(ascus.grad(lambda x: ops.lp_pool1d(x, 2, 2))(x), [[0, 0, 0.6, 0.8]], 1e-6)
    assert ops.lp_pool1d(x, float("inf"), 2).tolist() == [[0, 4]]


def test_halves_are_normalised_without_overflow():
    x = ops.full((1, 4), 60000, dtype=ascus.float16)
    assert ops.rms_norm(x, ops.ones(4, ascus.float16))[0].tolist() == [[1] * 4]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ops.Conv2D(2, 2.0), TypeError, "kernel_size"),
        (lambda: ops.Conv2D(2.0, 2), TypeError, "out_channel"),
        (lambda: ops.Conv2D(2, 2, pad_mode="pad", pad=(1, 1)), ValueError, "4 of them"),
        (lambda: ops.Conv2D(4, 4)(X, X), ValueError, "4 filters"),
        (lambda: ops.Conv3D(2, 2, data_format="NDHWC"), ValueError, "data_format"),
        (lambda: ops.Conv3DTranspose(2, 2, 2, stride=2, output_padding=1), ValueError, "pad_mode='pad'"),
        (lambda: F.conv2d(X, X, stride=2, padding="same"), ValueError, "stride of 1"),
        (lambda: F.conv_transpose2d(X, X, output_padding=1), ValueError, "less than the stride"),
        (lambda: F.conv_transpose2d(X, ops.ones((2, 1, 1, 1)), padding=2), ValueError, "leaves nothing"),
        (lambda: ops.max_pool2d(X, 2, padding=2), ValueError, "more than half"),
        (lambda: ops.max_pool2d(X, 2, ceil_mode=1), TypeError, "ceil_mode"),
        (lambda: ops.max_pool2d(PLACES, 9, return_indices=True), ValueError, "does not fit"),
        (lambda: ops.MaxPool3D(ceil_mode=True), ValueError, "ceil_mode"),
        (lambda: ops.MaxPoolWithArgmaxV2(2, argmax_type=ascus.float32), ValueError, "argmax_type"),
        (lambda: F.avg_pool2d(X, 2, divisor_override=0), ValueError, "divisor_override"),
        (lambda: ops.lp_pool2d(X, 0, 2), ValueError, "norm_type"),
        (lambda: ops.adaptive_avg_pool2d(X, (1, 2, 3)), ValueError, "output_size"),
        (lambda: ops.adaptive_avg_pool2d(PLACES, 1), TypeError, "floating"),
        (lambda: ops.adaptive_max_pool2d(X[:, :, :0], 1), ValueError, "no pixels"),
        (lambda: ops.fractional_max_pool2d(X, 2), ValueError, "output_size"),
        (lambda: ops.fractional_max_pool2d(X, 2, 4), ValueError, "do not fit"),
        (lambda: ops.FractionalMaxPool([2.0, 1.0, 1.0, 1.0]), ValueError, "pooling_ratio"),
        (lambda: ops.max_unpool2d(X, PLACES - 1, 2), ValueError, "outside the image"),
        (lambda: ops.max_unpool2d(X, PLACES, 2, output_size=(8, 12)), ValueError, r"\(8, 12\)"),
        (lambda: ops.max_unpool2d(X, X, 2), TypeError, "indices"),
        (lambda: ops.unfold(X, 6), ValueError, "does not fit"),
        (lambda: ops.fold(X[0], (3, 3), 2), ValueError, "columns"),
        (lambda: ops.group_norm(X, 3), ValueError, "3 groups"),
        (lambda: ops.rms_norm(X, PAIR), ValueError, "gamma"),
        (lambda: ops.LayerNorm()(X, PAIR, PAIR), ValueError, "gamma"),
        (lambda: F.batch_norm(X, None, None), TypeError, "running_mean"),
    ],
)
def test_bad_input_names_its_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()
