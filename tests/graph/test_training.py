"""The forward-then-gradient idiom, and recomputation."""

import numpy as np
import pytest

import ascus
from ascus import _core, nn, ops
from tests.graph.helpers import assert_same, tensor


def noisy():
    return nn.SequentialCell(nn.BatchNorm1d(64), nn.Dropout(p=0.5)).set_train()


@pytest.mark.parametrize("compiled", [False, True])
def test_a_gradient_reuses_the_forward_pass_before_it(compiled):
    net, x = noisy(), ops.ones((1, 64)) * tensor([[1.0], [3.0]])
    net.set_grad(not compiled)

    def step(x):
        y = net(x)
        return y, ops.GradOperation(get_by_list=True, sens_param=True)(net, [net[0].beta])(x, y)

    y, (by_beta,) = (ascus.jit(step, fullgraph=True) if compiled else step)(x)
    # With the same mask, each kept output is scaled by 2 again.
    np.testing.assert_allclose(by_beta.asnumpy(), 2 * y.asnumpy().sum(0), atol=1e-5)
    np.testing.assert_allclose(net[0].moving_mean.asnumpy(), 0.2, rtol=1e-6)


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("changed", ["input", "weight"])
def test_a_change_in_between_makes_a_second_pass(compiled, changed):
    net = nn.Dense(1, 1, "ones", has_bias=False).set_grad()

    def step(x):
        net(x)
        ops.assign_add(x if changed == "input" else net.weight, 2.0)
        return ascus.grad(net, 0, net.weight)(x)

    got = (ascus.jit(step) if compiled else step)(tensor([[5.0]]))
    assert [x.item() for x in got] == ([1, 7] if changed == "input" else [3, 5])


def deep_network(recomputed):
    ascus.set_seed(0)
    blocks = [
        nn.SequentialCell(
            nn.Dense(32, 128), nn.GELU(), nn.Dropout(p=0.1), nn.Dense(128, 32), nn.BatchNorm1d(32), nn.Tanh()
        )
        for _ in range(12)
    ]
    for block in blocks if recomputed else ():
        block.recompute()
    return nn.SequentialCell(blocks).set_train()


@pytest.mark.parametrize("compiled", [False, True])
def test_recompute_halves_activation_memory_and_changes_no_result(compiled):
    x = ascus.Tensor(np.random.default_rng(0).normal(size=(1024, 32)).astype(np.float32))
    memory, results = [], []
    for net in (deep_network(False), deep_network(True)):
        ascus.set_seed(1)
        step = ascus.grad(lambda x, net=net: (net(x) * x).mean(), None, net.trainable_params())
        if compiled:
            step = ascus.jit(step, fullgraph=True)
        results.append((step(x), [p * 1 for p in net.untrainable_params()]))
        if compiled:
            memory.append(ascus.explain(step, x).graphs[0].arena_bytes)
        else:
            before = _core.memory_stats().live_bytes
            kept = ascus.vjp(net, x, weights=net.trainable_params())
            memory.append(_core.memory_stats().live_bytes - before)
            del kept
    assert_same(*results)
    assert memory[1] < memory[0] / 2


def test_an_array_that_changed_in_between_makes_a_second_pass():
    class Scaled(nn.Cell):
        def construct(self, x, factor):
            return x * ascus.Tensor(factor)

    net, x, factor = Scaled().set_grad(), tensor([1.0]), np.ones(1, np.float32)
    net(x, factor)
    factor *= 5
    assert ascus.grad(net)(x, factor).item() == 5
    net(x, np.float32(2))
    assert ascus.grad(net)(x, np.float32(3)).item() == 3
