"""The paths that the op table's sizes do not reach: printed sizes, several groups, libraries."""

import numpy as np
import pytest

import ascus
from ascus import Tensor, ops
from tests.gpu.devices import assert_agrees, draw, on_cpu


def test_a_large_kernel_with_broadcasts_and_strides():
    def chain(x, row, column):
        return ops.relu(x.swapaxes(0, 2)[::-1, 1:] * row + column)

    arrays = draw(67, 91, 103), draw(67, seed=1), draw(103, 1, 1, seed=2)
    assert_agrees(chain, *arrays)
    assert_agrees(ascus.jit(chain), *arrays)


@pytest.mark.parametrize("axes", [(0,), (1,), (2,), (0, 2), (0, 1, 2)], ids=str)
def test_large_folds(axes):
    x = draw(3, 6007, 37)
    x[1, 77, 5] = 100
    assert_agrees(ascus.jit(lambda x: (x.sum(axes), (x * x).sum(axes), x * 2)), x, tolerance=1e-6)
    assert_agrees(lambda x: x.amax(axes), x)


def test_more_folds_than_shared_memory_holds_at_once():
    assert_agrees(ascus.jit(lambda x: [(x * k).sum(1) for k in range(2, 14)]), draw(5, 700), tolerance=1e-6)


def test_more_strides_than_a_kernel_takes_as_arguments():
    parts = [draw(5, 7, seed=seed) for seed in range(50)]
    assert_agrees(
        ascus.jit(lambda *parts: sum(x.T[::-1] if i % 2 else x.T for i, x in enumerate(parts))), *parts
    )


@pytest.mark.parametrize("shape", [(1, 1), (700, 3), (3, 513), (2, 5000)], ids=str)
@pytest.mark.parametrize("descending", [False, True])
def test_sorting_is_stable_with_nan_last(shape, descending):
    x = np.round(3 * draw(*shape))
    x.flat[::7] = np.nan
    assert_agrees(lambda x: (*ops.sort(x, 1, descending), x.argmax(1), x.argmin(1), x.argmax(0)), x)


@pytest.mark.parametrize("axis", [0, 1])
def test_long_scans(axis):
    assert_agrees(
        lambda x: (x.cumsum(axis), ops.CumSum(reverse=True)(x, axis)), draw(700, 301), tolerance=1e-6
    )


def test_repeated_indices_are_applied_in_order():
    indices = np.random.default_rng(0).integers(-9, 9, (3000, 1))

    def scatters(x, indices, updates):
        x[indices[:, 0]] = updates
        return x, ops.tensor_scatter_add(x, indices % 9, updates)

    assert_agrees(scatters, draw(9, 200), indices, draw(3000, 200))


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_large_products(dtype):
    def products(a, b, bias):
        return a @ b, b[0].T @ a[0].T, a[:, 1:, 1:] @ b[:, 1:], ops.dense(a, b[0].T, bias)

    arrays = draw(3, 130, 171, dtype=dtype), draw(3, 171, 99, dtype=dtype, seed=1), draw(99, dtype=dtype)
    assert_agrees(products, *arrays, tolerance=2e-3 if dtype is np.float16 else 1e-5)


def test_a_product_does_not_read_what_its_memory_held():
    a = Tensor(draw(128, 128))
    ops.full((128, 128), np.nan).copy()
    assert not (a @ a).isnan().any()


@pytest.mark.parametrize(
    ("channels", "filters", "options"),
    [
        (16, 32, {"pad_mode": "same", "stride": 2}),
        (32, 64, {"groups": 2, "dilation": 2}),
        (24, 24, {"groups": 24}),
    ],
    ids=["same", "groups", "depthwise"],
)
@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_large_convolutions(channels, filters, options, dtype):
    def passes(x, weight):
        y, pull = ascus.vjp(lambda x, weight: ops.conv2d(x, weight, **options), x, weight)
        return y, *pull(y.sin())

    weight = draw(filters, channels // options.get("groups", 1), 3, 3, dtype=dtype) / 8
    assert_agrees(
        passes,
        draw(5, channels, 30, 26, dtype=dtype),
        weight,
        tolerance=2e-2 if dtype is np.float16 else 2e-5,
    )


def test_a_convolution_of_more_images_than_unfold_at_once():
    def passes(x, weight):
        y, pull = ascus.vjp(ops.conv1d, x, weight)
        return y, *pull(y)

    assert_agrees(passes, draw(3, 2, 7000), draw(1, 2, 1500), tolerance=1e-4)


@pytest.mark.parametrize("dtype", [ascus.float16, ascus.bfloat16], ids=str)
def test_attention_on_halves(dtype):
    def passes(*operands):
        halves = [x.astype(dtype) for x in operands]
        y, pull = ascus.vjp(lambda *qkv: ascus._core.attention(*qkv, None, 0.125), *halves)
        return [x.float() for x in (y, *pull(y))]

    assert_agrees(passes, *(draw(2, 3, 64, 64, seed=seed) for seed in range(3)), tolerance=3e-2)


@pytest.mark.parametrize(
    "sample",
    [
        lambda: ops.rand(100_003),
        lambda: ops.rand(1001, dtype=ascus.float64),
        lambda: ops.rand(1001, dtype=ascus.float16),
        lambda: ops.randn(100_003),
        lambda: ops.dropout(ops.ones(1001), 0.3),
    ],
    ids=["uniform", "double", "half", "normal", "dropout"],
)
def test_random_numbers_have_the_cpus_bits(sample):
    def seeded():
        ascus.set_seed(3)
        return sample(), sample()

    assert_agrees(seeded)


def test_normal_doubles_are_the_cpus_to_rounding():
    assert_agrees(lambda: ascus.set_seed(3) or ops.randn(1001, dtype=ascus.float64), tolerance=1e-14)


def test_an_index_out_of_range_is_raised_at_the_call_and_changes_nothing():
    table = ascus.Parameter(Tensor(draw(4, 3)), "table")

    @ascus.jit
    def step(indices):
        picked = table[indices].sum()
        table.add_(1)
        return picked

    for _ in range(6):
        step(Tensor([0, 3]))
    before = table.asnumpy()
    for call in (step, lambda indices: table[indices], lambda indices: table.__setitem__(indices, 0)):
        with pytest.raises(IndexError, match="index 4 is out of range for axis 0, which has size 4"):
            call(Tensor([0, 4]))
        np.testing.assert_array_equal(table.asnumpy(), before)
    assert float(step(Tensor([1, 1]))) == pytest.approx(2 * before[1].sum())


def test_a_compiled_function_follows_the_device():
    double = ascus.jit(lambda x: x * 2)
    x = Tensor([1.0, 2.0])
    on_gpu = double(x)
    with on_cpu():
        on_host = double(on_gpu)
    assert (on_gpu.device, on_host.device, double(on_host).tolist()) == ("GPU", "CPU", [8, 16])
