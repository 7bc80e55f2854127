"""`vmap` over a CellList."""

import copy

import numpy as np
import pytest

import ascus
from ascus import Tensor, nn, ops
from tests.transforms.helpers import close, either_way

pytestmark = pytest.mark.usefixtures("mode")
BATCHES = Tensor(np.random.default_rng(0).normal(size=(3, 4, 2)).astype(np.float32))


def looped(cells, batches):
    return ops.stack([cell(batch) for cell, batch in zip(cells, batches, strict=True)])


@either_way
def test_each_slice_has_its_own_cell(staged):
    cells = nn.CellList([nn.Dense(2, 5, activation="tanh") for _ in range(3)])
    mapped = staged(ascus.vmap(cells))
    close(mapped(BATCHES), looped(cells, BATCHES).asnumpy())
    cells[1].bias.set_data(ops.ones(5))
    close(mapped(BATCHES), looped(cells, BATCHES).asnumpy())
    shared = staged(ascus.vmap(cells, None, 1))(BATCHES[0])
    close(shared, looped(cells, [BATCHES[0]] * 3).asnumpy().swapaxes(0, 1))


@either_way
def test_gradients_reach_every_cell(staged):
    cells = nn.CellList([nn.Dense(2, 5, activation="tanh") for _ in range(3)])
    want = ascus.grad(lambda x: looped(cells, x), None, cells.trainable_params())(BATCHES)
    got = staged(ascus.grad(ascus.vmap(cells), None, cells.trainable_params()))(BATCHES)
    close(got, tuple(gradient.asnumpy() for gradient in want))


@either_way
@pytest.mark.parametrize("trains", [False, True])
def test_writes_reach_every_cell(staged, trains):
    def make():
        net = nn.SequentialCell(nn.Dense(2, 5), nn.BatchNorm1d(5), nn.Tanh())
        return nn.TrainOneStepCell(net, nn.Momentum(net.trainable_params(), 0.1, 0.9)) if trains else net

    cells = nn.CellList([make() for _ in range(3)]).set_train()
    twins = copy.deepcopy(cells)
    mapped = staged(ascus.vmap(cells))
    for _ in range(2):
        np.testing.assert_allclose(mapped(BATCHES).asnumpy(), looped(twins, BATCHES).asnumpy(), atol=1e-4)
    for got, want in zip(cells.get_parameters(), twins.get_parameters(), strict=True):
        np.testing.assert_allclose(got.asnumpy(), want.asnumpy(), atol=1e-4)


def test_plain_tensor_attributes_are_each_cells_own():
    class Scale(nn.Cell):
        def __init__(self, factor):
            super().__init__()
            self.factor = Tensor(factor)

        def construct(self, x):
            return x * self.factor

    cells = nn.CellList([Scale(1.0), Scale(2.0), Scale(3.0)])
    close(ascus.vmap(cells)(BATCHES), BATCHES.asnumpy() * np.reshape([1, 2, 3], (3, 1, 1)))
    close(cells[0](BATCHES), BATCHES.asnumpy())
