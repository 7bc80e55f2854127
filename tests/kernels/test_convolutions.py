"""The Float32 convolutions and pools, in all three passes, against Float64."""

import numpy as np
import pytest

import ascus
from ascus import Tensor, ops
from tests.kernels.precision import as_tuple, assert_near, normal, threads, with_gradients

CONVOLUTIONS = {1: ops.conv1d, 2: ops.conv2d, 3: ops.conv3d}


def case(x, weight, stride=1, padding=0, dilation=1, groups=1):
    def convolve(x, weight):
        return CONVOLUTIONS[x.ndim - 2](x, weight, None, stride, "pad", padding, dilation, groups)

    return pytest.param(
        convolve, x, weight, id=f"{x}*{weight},{stride},{padding},{dilation}".replace(" ", "")
    )


WINOGRAD = [
    case((3, 17, 13, 18), (19, 17, 3, 3), padding=1),
    case((2, 32, 14, 10), (48, 32, 3, 3)),
    case((2, 24, 9, 12), (16, 24, 3, 3), padding=(0, 3, 4, 1)),
    case((9, 37, 20, 19), (33, 37, 3, 3), padding=1),
    case((1, 163, 8, 7), (139, 163, 3, 3), padding=1),
    case((11, 200, 15, 16), (170, 200, 3, 3), padding=1),
    case((2, 67, 31, 16), (70, 67, 3, 3), 2, 1),
    case((2, 64, 17, 33), (81, 64, 3, 3), 2),
    case((2, 72, 16, 16), (64, 72, 3, 3), 2, (0, 1, 0, 1)),
    case((2, 72, 14, 15), (64, 72, 3, 3), 2, (2, 1, 2, 0)),
    case((2, 72, 14, 15), (64, 72, 3, 3), 2, (1, 1, 2, 0)),
    case((1, 150, 8, 8), (131, 150, 3, 3), 2, 1),
]
UNFOLDED = [
    case((5, 1, 32, 29), (6, 1, 5, 5)),
    case((7, 6, 14, 13), (16, 6, 5, 5)),
    case((3, 2, 11, 47), (3, 2, 2, 3), (3, 2), 0, (2, 3)),
    case((2, 3, 6, 5, 23), (1, 3, 2, 2, 3), (2, 1, 2)),
    case((3, 2, 9, 20), (4, 2, 3, 3), 1, (0, 1, 0, 0)),
    case((2, 3, 7001), (2, 3, 4)),
    case((2, 3, 37, 41), (35, 3, 7, 7), 2, 3),
    case((6, 3, 9, 8), (5, 3, 2, 3), (3, 1), (4, 0, 1, 5), (2, 3)),
    case((3, 37, 21, 11), (53, 37, 1, 1)),
    case((1, 350, 3, 3), (333, 350, 1, 1)),
    case((3, 19, 9, 10), (23, 19, 1, 1), 2),
    case((2, 5, 3, 3), (7, 5, 1, 1), 1, 1),
    case((2, 5, 1, 1), (7, 5, 1, 1), 3, 1),
    case((5, 70, 2, 2), (90, 70, 3, 3), padding=1),
    case((5, 9, 2001), (11, 9, 5), 2, 3),
    case((5, 4, 5, 7, 6), (9, 4, 3, 2, 3), (1, 2, 1), 1),
]
GROUPED = [
    case((3, 43, 17, 15), (43, 1, 3, 3), padding=1, groups=43),
    case((2, 80, 16, 19), (80, 1, 3, 3), 2, 1, groups=80),
    case((1, 35, 4, 7), (35, 1, 3, 3), padding=1, groups=35),
    case((1, 35, 5, 11), (35, 1, 2, 3), 2, groups=35),
    case((1, 18, 5, 23), (18, 1, 3, 6), padding=2, groups=18),
    case((1, 18, 9, 23), (18, 1, 3, 3), 2, 1, 2, groups=18),
    case((2, 3, 300, 9), (3, 1, 5, 4), (1, 3), 2, (2, 1), groups=3),
    case((2, 21, 50), (21, 1, 7), 3, 8, groups=21),
    case((2, 9, 4, 5, 7), (9, 1, 2, 3, 3), 2, 1, groups=9),
    case((2, 12, 7, 9), (18, 4, 3, 3), padding=1, groups=3),
]


def run(function, arrays, dtype):
    return [result.asnumpy() for result in as_tuple(function(*[Tensor(a.astype(dtype)) for a in arrays]))]


@pytest.mark.parametrize(("convolve", "x", "weight"), WINOGRAD + UNFOLDED + GROUPED)
def test_every_pass_is_accurate_and_repeatable(convolve, x, weight):
    arrays = normal(*x), normal(*weight)
    passes = with_gradients(convolve, 2)
    wanted = run(passes, arrays, np.float64)
    for count in (1, 2, 5, 24):
        with threads(count):
            compiled = ascus.jit(passes)
            first, second = run(compiled, arrays, np.float32), run(compiled, arrays, np.float32)
        for got, again, reference in zip(first, second, wanted, strict=True):
            assert_near(got, reference)
            np.testing.assert_array_equal(again, got)


def test_a_mean_far_from_zero_costs_no_accuracy():
    arrays = np.abs(normal(2, 512, 8, 8)) + 1, normal(64, 512, 3, 3)
    passes = with_gradients(lambda x, weight: ops.conv2d(x, weight, pad_mode="same"), 2)
    for got, reference in zip(run(passes, arrays, np.float32), run(passes, arrays, np.float64), strict=True):
        assert_near(got, reference)


@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("poison", [np.nan, np.inf])
@pytest.mark.parametrize("operand", ["input", "weight", "gradient"])
def test_a_nan_or_an_infinity_reaches_only_its_own_sums(stride, poison, operand):
    side = 15 // stride + 1
    arrays = {
        "input": normal(2, 64, 18, 18),
        "weight": normal(72, 64, 3, 3),
        "gradient": normal(2, 72, side, side),
    }
    arrays[operand][1, 3, 2, 1] = poison

    def passes(x, weight, gradient):
        y, pull = ascus.vjp(lambda x, weight: ops.conv2d(x, weight, stride=stride), x, weight)
        return (y, *pull(gradient))

    wanted = run(passes, arrays.values(), np.float64)
    assert sum(not np.isfinite(reference).all() for reference in wanted) == 2
    for got, reference in zip(run(passes, arrays.values(), np.float32), wanted, strict=True):
        assert_near(got, reference)


def test_values_that_would_overflow_only_in_the_transforms_stay_finite():
    arrays = np.sign(normal(1, 32, 12, 12)) * 2e38, normal(32, 32, 3, 3) * 1e-30
    assert_near(*(run(ops.conv2d, arrays, dtype)[0] for dtype in (np.float32, np.float64)))


@pytest.mark.parametrize("channels", [1, 3, 6, 19, 40])
@pytest.mark.parametrize(("window", "stride", "padding"), [(2, 2, 0), (3, 2, 1), (3, 1, 1)])
def test_max_pool(channels, window, stride, padding):
    x = np.round(normal(3, channels, 11, 14) * 2)
    x[1, 0, 4, 5] = np.nan
    passes = with_gradients(ascus.nn.MaxPool2d(window, stride, "pad", padding), 1)
    results = run(passes, [x], np.float32)
    padded = np.pad(x, [(0, 0), (0, 0), (padding,) * 2, (padding,) * 2], constant_values=-np.inf)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (window, window), (2, 3))
    np.testing.assert_array_equal(results[0], windows[:, :, ::stride, ::stride].max((4, 5)))
    assert_near(results[1], run(passes, [x], np.float64)[1])


def finish(y, steps, statistics, residual):
    if "norm" in steps:
        y = ops.batch_norm(y, statistics[0], statistics[1] ** 2, statistics[2], statistics[3])
    if "bias" in steps:
        y = y + statistics[0].reshape(1, -1, *[1] * (y.ndim - 2))
    if "residual" in steps:
        y = residual + y
    if "relu" in steps:
        y = ops.relu(y)
    return ops.relu6(y) if "relu6" in steps else y


@pytest.mark.parametrize(
    "steps", [("norm", "residual", "relu"), ("bias", "relu6"), ("residual",), ("relu",)], ids="+".join
)
@pytest.mark.parametrize(("convolve", "x", "weight"), WINOGRAD[::2] + UNFOLDED + GROUPED)
def test_steps_that_join_a_convolution(convolve, x, weight, steps):
    def layer(x, weight, statistics, residual):
        return finish(convolve(x, weight), steps, statistics, residual)

    arrays = [normal(*x), normal(*weight) * 0.3, normal(4, weight[0])]
    arrays.append(normal(*run(convolve, arrays[:2], np.float32)[0].shape, seed=1))
    arrays[3].flat[1] = np.nan
    assert_near(run(ascus.jit(layer), arrays, np.float32)[0], run(layer, arrays, np.float64)[0])


@pytest.mark.parametrize("case", ["plain", "far from zero", "not finite"])
@pytest.mark.parametrize(("convolve", "x", "weight"), WINOGRAD + UNFOLDED + GROUPED)
def test_moments_that_a_convolution_takes(convolve, x, weight, case):
    def layer(x, weight):
        ones = ops.ones(weight.shape[0], x.dtype)
        return ascus._core.batch_norm_training(convolve(x, weight), ones, ones, 1e-5)[1:]

    arrays = [normal(*x) + (10 if case == "far from zero" else 1), normal(*weight)]
    if case == "not finite":
        arrays[0][0, 0] = np.nan
    compiled = ascus.jit(layer)
    results = run(compiled, arrays, np.float32)
    for got, again, wanted in zip(
        results, run(compiled, arrays, np.float32), run(layer, arrays, np.float64), strict=True
    ):
        assert_near(got, wanted)
        np.testing.assert_array_equal(got, again)


def test_a_convolution_before_a_training_batch_norm_takes_its_moments():
    net = ascus.nn.SequentialCell(ascus.nn.Conv2d(3, 32, 3), ascus.nn.BatchNorm2d(32)).set_train()
    kernels = ascus.explain(net, Tensor(normal(2, 3, 8, 8))).graphs[0].kernels
    assert "finished_conv" in [kernel.name for kernel in kernels]
    assert not any("fold" in step for kernel in kernels for step in kernel.instructions)


def test_both_branches_of_a_residual_block_and_a_result_that_is_also_returned():
    def block(x, main, shortcut, statistics):
        first = finish(ops.conv2d(x, main, pad_mode="same"), ["norm"], statistics, None)
        second = ops.conv2d(x, shortcut)
        third = ops.conv2d(x, shortcut * 2)
        return ops.relu(first + finish(second, ["norm"], statistics, None)), third, ops.relu(third)

    arrays = normal(2, 24, 9, 10), normal(20, 24, 3, 3), normal(20, 24, 1, 1), normal(4, 20)
    for got, wanted in zip(
        run(ascus.jit(block), arrays, np.float32), run(block, arrays, np.float64), strict=True
    ):
        assert_near(got, wanted)


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("writer", ["assign", "asnumpy", "asnumpy held", "from_numpy"])
def test_a_packed_weight_follows_every_write(compiled, writer):
    x, values = Tensor(normal(1, 3, 9, 9)), normal(5, 3, 3, 3)
    weight = Tensor.from_numpy(values) if writer == "from_numpy" else Tensor(values)
    shared = weight.asnumpy() if writer == "asnumpy held" else values
    convolve = ascus.jit(ops.conv2d) if compiled else ops.conv2d
    first = convolve(x, weight).asnumpy()
    for factor in (2, 4):
        if writer == "assign":
            weight.copy_(weight * 2)
        else:
            (weight.asnumpy() if writer == "asnumpy" else shared)[...] *= 2
        for _ in range(3):
            np.testing.assert_array_equal(convolve(x, weight).asnumpy(), first * factor)
