"""The passes that keep a training step's memory down."""

import gc

import numpy as np

import ascus
from ascus import Tensor, nn, ops
from tests.kernels.precision import assert_near, normal


def arena_bytes(function, *args):
    return ascus.explain(function, *args).graphs[0].arena_bytes


def test_large_rectified_results_are_computed_again_rather_than_kept():
    layers, x = 10, Tensor(normal(2, 16, 384, 384))
    weights = Tensor(normal(layers, 16, 16, 1, 1))

    def loss(x, weights):
        ones = ops.ones(16, x.dtype)
        for i in range(layers):
            x = ops.relu(ascus._core.batch_norm_training(ops.conv2d(x, weights[i]), ones, ones, 1e-5)[0])
        return (x * x).mean()

    gradient = ascus.grad(loss, 1)
    compiled = ascus.jit(gradient)
    assert arena_bytes(compiled, x, weights) < 1.5 * layers * x.size * 4
    assert_near(compiled(x, weights).asnumpy(), gradient(x, weights).asnumpy())


def test_gradients_are_applied_as_they_appear():
    def train(jit):
        net = nn.SequentialCell(
            [nn.Dense(200, 200, Tensor(normal(200, 200, seed=i) / 15), "zeros") for i in range(12)]
        )
        optimizer = nn.Momentum(net.trainable_params(), [0.01, 0.02, 0.03], 0.9)
        gradients = ascus.grad(lambda x: net(x).square().mean(), None, optimizer.parameters)
        step, x = jit(lambda x: optimizer(gradients(x))), Tensor(normal(3, 200))
        step(x)
        step(x)
        return np.stack([layer.weight.asnumpy() for layer in net]), step, x

    weights, step, x = train(ascus.jit)
    assert_near(weights, train(lambda function: function)[0])
    assert arena_bytes(step, x) < weights.nbytes / 4


def test_an_eager_step_frees_its_tensors_without_the_collector():
    net = nn.Dense(100, 100)
    optimizer = nn.Adam(net.trainable_params())
    gradients, x = ascus.value_and_grad(net, 0, optimizer.parameters), Tensor(normal(3, 100))
    live = []
    gc.collect()
    gc.disable()
    try:
        for _ in range(4):
            optimizer(gradients(x)[1][1])
            live.append(ascus._core.memory_stats().live_bytes)
    finally:
        gc.enable()
    assert live[1] == live[3]
