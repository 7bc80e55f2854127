"""The tile interpreter's chains, phrases and bands round exactly as NumPy does, op by op."""

import numpy as np
import pytest

import ascus
from ascus import Tensor, ops
from tests.kernels.precision import as_tuple, check, normal, threads

SIZES = [1, 7, 17, 33, 64, 97, 200, 1153, 4096, 70001]


def assert_same_bits(function, *arrays):
    with np.errstate(all="ignore"):
        wanted = as_tuple(function(np, *arrays))
    compiled = ascus.jit(lambda *args: function(ops, *args))
    for count in (1, 3):
        with threads(count):
            for got, reference in zip(as_tuple(compiled(*map(Tensor, arrays))), wanted, strict=True):
                np.testing.assert_array_equal(got.asnumpy(), reference)


def random_program(seed, with_choices):
    steps = [
        lambda _, a, b: a + b,
        lambda _, a, b: a - b,
        lambda _, a, b: b - a,
        lambda _, a, b: a + b,
        lambda _, a, b: a * b,
        lambda _, a, b: a / b,
        lambda _, a, _b: a * a,
        lambda _, a, _b: 0.75 * a,
    ]
    if with_choices:
        steps += [
            lambda _, a, b: b / a,
            lambda _, a, _b: 2 - a,
            lambda xp, a, b: xp.maximum(b, a),
            lambda xp, a, b: xp.minimum(a, b),
            lambda xp, a, _b: -xp.sqrt(xp.abs(a)),
            lambda xp, a, b: xp.where(b < a, b, a * 3),
            lambda xp, a, b: xp.where((a <= b) | (a == 0), a, xp.floor(b)),
        ]

    def program(xp, *inputs):
        rng, values = np.random.default_rng(seed), list(inputs)
        for _ in range(rng.integers(3, 20)):
            first = values[-1] if rng.random() < 0.8 else values[rng.integers(len(values))]
            second = values[rng.integers(len(inputs) if rng.random() < 0.8 else len(values))]
            values.append(steps[rng.integers(len(steps))](xp, first, second))
        return values[-1], values[-3]

    return program


@pytest.mark.parametrize("with_choices", [False, True])
@pytest.mark.parametrize("size", SIZES)
def test_random_programs(size, with_choices):
    arrays = [normal(size, seed=seed) for seed in range(4)]
    arrays[1][size // 2] = np.nan
    for seed in range(25):
        assert_same_bits(random_program(seed, with_choices), *arrays)


@pytest.mark.parametrize("columns", [3, 64, 131, 700])
def test_random_programs_that_broadcast(columns):
    arrays = normal(37, 1), normal(columns), normal(1), normal(37, columns)
    for seed in range(40):
        assert_same_bits(random_program(seed, with_choices=seed % 2), *arrays)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("floor", [None, -1.0])
def test_results_may_replace_their_operands(size, floor):
    def advance(xp, a, b):
        new_a = (a + b + b) * 0.5 - a
        return new_a if floor is None else xp.where(new_a < floor, a, new_a), b * a + b

    arrays = normal(size), normal(size, seed=1)
    state = [ascus.Parameter(Tensor(a)) for a in arrays]

    @ascus.jit
    def step():
        for parameter, value in zip(state, advance(ops, *state), strict=True):
            ops.assign(parameter, value)

    step()
    for parameter, wanted in zip(state, advance(np, *arrays), strict=True):
        np.testing.assert_array_equal(parameter.asnumpy(), wanted)


def two_stages(_, a, b, row):
    flux, other = a * a / b + row, a * b / (b + 3)
    return flux[2:, 1:-1] - flux[:-2, 1:-1] + other[1:-1, 2:], other[1:-1, :-2] * a[1:-1, 1:-1]


def three_stages(xp, a, b, row):
    first, second = two_stages(xp, a, b, row)
    ratio = first / second
    return ratio[5:, 3:] - ratio[:-5, :-3] + first[2:-3, 1:-2]


def with_a_stage_returned(_, a, b, _row):
    ratio = a / b
    return ratio[1:] - ratio[:-1], ratio


@pytest.mark.parametrize("stencil", [two_stages, three_stages, with_a_stage_returned])
@pytest.mark.parametrize("shape", [(9, 11), (331, 517), (70, 9001), (20011, 9)])
def test_stencils(stencil, shape):
    assert_same_bits(stencil, normal(*shape), normal(*shape, seed=1), normal(shape[1]))


def test_stencils_along_one_axis_and_on_transposed_operands():
    assert_same_bits(lambda _, a: (1 / a)[2:] - (1 / a)[:-2], normal(300_007))
    assert_same_bits(
        lambda xp, a, b, row: two_stages(xp, a.T, b.T, row),
        normal(517, 331),
        normal(517, 331, seed=1),
        normal(517),
    )


@pytest.mark.parametrize("shape", [(1, 5, 9, 7), (19, 70, 5, 3), (4099, 3)])
def test_batch_statistics_far_from_zero(shape):
    x = normal(*shape) + 300
    x[0] += 40

    def statistics(x):
        ones = ops.ones(shape[1], x.dtype)
        return ascus._core.batch_norm_training(x, ones, ones, 1e-5)[1:]

    check(statistics, x)


@pytest.mark.parametrize("size", [1, 511, 513, 200_003])
@pytest.mark.parametrize("dtype", [np.bool_, np.int8, np.int32, np.float16, np.float32, np.float64])
def test_whole_fills_and_casts(size, dtype):
    kind = ascus.pytype_to_dtype(dtype)
    np.testing.assert_array_equal(ops.fill(kind, (size,), 3).asnumpy(), np.full(size, 3, dtype))
    wide = np.round(normal(size) * 300).astype(np.int64 if np.dtype(dtype).kind == "i" else np.float32)
    narrow = Tensor(wide).astype(kind)
    np.testing.assert_array_equal(narrow.asnumpy(), wide.astype(dtype))
    np.testing.assert_array_equal(
        narrow.astype(Tensor(wide).dtype).asnumpy(), wide.astype(dtype).astype(wide.dtype)
    )
