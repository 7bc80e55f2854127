"""Optimizer steps in one launch, and the gradients of embeddings as lists of rows."""

import numpy as np
import pytest

import ascus
from ascus import Parameter, Tensor, nn, ops
from tests.kernels.precision import assert_near, check, normal, threads

OPTIMIZERS = {
    "momentum": lambda weights: nn.Momentum(weights, 0.1, 0.9, use_nesterov=True),
    "adam": lambda weights: nn.Adam(weights, 0.1),
    "decayed": lambda weights: nn.AdamWeightDecay(weights, 0.1, weight_decay=0.1),
    "sgd": lambda weights: nn.SGD(weights, 0.1, 0.5),
}


def training_step(optimizer, loss, arrays, dtype=np.float32):
    weights = [Parameter(Tensor(a.astype(dtype)), f"w{i}") for i, a in enumerate(arrays)]
    update = OPTIMIZERS[optimizer](weights)
    gradients = ascus.grad(lambda *args: loss(weights, *args), None, weights)
    return weights, lambda *args: update(gradients(*args))


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("count", [1, 3])
def test_weights_of_many_sizes_in_one_launch(optimizer, count):
    arrays = [normal(*shape) for shape in [(3,), (301, 77), (1,), (5, 7), (40000,), (17,)]]

    def loss(weights):
        return sum(w.sin().sum() for w in weights) + weights[3].T[0, 1] * weights[2][0]

    weights, step = training_step(optimizer, loss, arrays)
    wanted, plain_step = training_step(optimizer, loss, arrays, np.float64)
    compiled = ascus.jit(step)
    for run in (compiled, step, compiled):
        with threads(count):
            run()
        plain_step()
    for got, reference in zip(weights, wanted, strict=True):
        assert_near(got.asnumpy(), reference.asnumpy())


def lookups(weights, ids):
    return sum((weights[0][row] * (i + 1)).sin().sum() for i, row in enumerate(ids))


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("shape", [(5000, 13), (40, 2500), (900, 3, 7)])
def test_sparse_rows_give_the_bits_of_the_dense_gradient(optimizer, shape):
    weights, step = training_step(optimizer, lookups, [normal(*shape)])
    wanted, dense_step = training_step(optimizer, lookups, [normal(*shape)])
    compiled = ascus.jit(step)
    for ids in ([[0, 7, 7, -1], [7, 39, -40, 3]], [[1, 1, 1, 1], [20, 19, 18, 17]]):
        with threads(3):
            compiled(Tensor(ids))
        dense_step(Tensor(ids))
    np.testing.assert_array_equal(weights[0].asnumpy(), wanted[0].asnumpy())


@pytest.mark.parametrize("optimizer", ["momentum", "adam"])
def test_the_dense_gradient_of_a_table_is_never_made(optimizer):
    table = normal(20000, 16)
    _, step = training_step(optimizer, lookups, [table])
    assert ascus.explain(step, Tensor([[1, 2], [3, 4]])).graphs[0].arena_bytes < table.nbytes / 4


def test_a_bad_index_changes_no_weight_even_if_the_lookup_is_dead_code():
    def loss(weights, ids):
        return weights[0][ids].sum() + weights[1].square().sum()

    arrays = [normal(100, 16), normal(300, 300)]
    weights, step = training_step("adam", loss, arrays)
    with pytest.raises(IndexError, match="100"):
        ascus.jit(step)(Tensor([3, 100]))
    for weight, array in zip(weights, arrays, strict=True):
        np.testing.assert_array_equal(weight.asnumpy(), array)


def test_rows_gathered_in_several_ways_add_up():
    def reads(table, ids):
        tied = table @ table.T
        return table[ids], table[ids[0]], ops.gather(table, ids, 1), table[2:4], table[ids.T], tied

    check(reads, normal(30, 11), np.array([[0, 3, 3], [10, 0, 5]]), differentiated=1)

    ids, table = np.array([[0, 3, 3], [10, 0, 5]]), normal(30, 11)
    wanted = np.zeros_like(table)
    np.add.at(wanted, ids.ravel(), 1)
    np.add.at(wanted, ids[0], 2)
    np.add.at(wanted.T, ids.ravel(), 3)
    got = ascus.grad(lambda t, i: t[i].sum() + 2 * t[i[0]].sum() + 3 * ops.gather(t, i, 1).sum())
    np.testing.assert_array_equal(got(Tensor(table), Tensor(ids)).asnumpy(), wanted)
