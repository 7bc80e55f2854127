"""A large tape computes cheap results again rather than keep them, and no gradient shows it."""

import numpy as np
import pytest

import ascus
from ascus import Tensor, nn, ops, runtime

SHAPE = (8, 8, 64, 64)
MEGABYTE = 1 << 20


def ballast(x):
    """Zero, from ops that make the tape large without taking memory: they save one tensor many times."""
    wide = ops.broadcast_to(x.sum(), (1 << 24,))
    return 0 * sum(ops.dot(wide[None], wide[:, None]).sum() for _ in range(4)).clamp(0, 1)


def no_ballast(x):
    return 0


def drawn(seed):
    return Tensor(np.random.default_rng(seed).standard_normal(SHAPE, np.float32))


def layers(count):
    ascus.set_seed(0)
    return nn.SequentialCell(
        [cell for _ in range(count) for cell in (nn.Conv2d(8, 8, 1), nn.BatchNorm2d(8), nn.ReLU())]
    ).set_train()


def same(first, second):
    for a, b in zip(first, second, strict=True):
        np.testing.assert_array_equal(a.asnumpy(), b.asnumpy())


@pytest.mark.parametrize("is_large_at_once", [True, False])
def test_it_keeps_half_as_much_and_gives_the_same_bits(is_large_at_once):
    net, x = layers(6), drawn(0)

    def held_and_gradients(extra):
        def loss(x):
            early = extra(x) if is_large_at_once else 0
            return (net(x) ** 2).mean() + (early if is_large_at_once else extra(x))

        before = runtime.memory_allocated()
        _, pull_back = ascus.vjp(loss, x, weights=net.trainable_params())
        held = runtime.memory_allocated() - before
        first, again = (pull_back(Tensor(1.0)) for _ in range(2))
        same(first[1], again[1])
        return held, [*first[0], *first[1]]

    (usual, expected), (thrifty, gradients) = map(held_and_gradients, (no_ballast, ballast))
    assert usual - thrifty > 5.5 * MEGABYTE
    same(gradients, expected)


def test_second_derivatives_pass_through_what_is_computed_again():
    net, x = layers(2), drawn(0)

    def curvature(extra):
        slope = ascus.grad(lambda x: extra(x) + (net(x) ** 3).mean())
        return ascus.grad(lambda x: (slope(x) ** 2).sum())(x).asnumpy()

    expected = curvature(no_ballast)
    np.testing.assert_allclose(curvature(ballast), expected, atol=1e-4 * abs(expected).max())


@pytest.mark.parametrize("dtype", [ascus.float32, ascus.float16])
def test_a_rectified_sum_of_two_norms(dtype):
    norms = [nn.BatchNorm2d(8).set_train() for _ in range(2)]

    def gradients(extra):
        def loss(x, y):
            joined = ops.relu(norms[0](x.astype(dtype)) + norms[1](y.astype(dtype)))
            return extra(x) + (joined * joined).astype(ascus.float32).sum()

        return ascus.grad(loss, (0, 1))(drawn(0), drawn(1))

    same(gradients(ballast), gradients(no_ballast))


def test_a_long_chain_of_cheap_ops():
    def gradient(extra):
        def loss(x):
            total, y = extra(x), x
            for _ in range(12):
                y = ops.relu(y * x + 0.5)
            return total + y.clamp(0, 1).sum()

        return ascus.grad(loss)(drawn(0))

    same([gradient(ballast)], [gradient(no_ballast)])


def overwrite_the_result(product, factor):
    product[0] = 1.0


def overwrite_the_result_through_numpy(product, factor):
    product.asnumpy()[0] = 1.0


def overwrite_an_operand(product, factor):
    factor[0] = 1.0


@pytest.mark.parametrize(
    "write", [overwrite_the_result, overwrite_the_result_through_numpy, overwrite_an_operand]
)
def test_writes_in_place_have_the_usual_effect(write):
    def gradient(extra):
        def loss(x):
            total, factor = extra(x), drawn(1)
            product = x * factor
            write(product, factor)
            return total + (product * x).sum()

        return ascus.grad(loss)(drawn(0))

    same([gradient(ballast)], [gradient(no_ballast)])
