"""What the user's code draws from the global generators of Python, NumPy and Ascus."""

import copy
import pickle
import random
import time
from random import randint

import numpy as np
import pytest
from numpy.random import rand

import ascus
from ascus import dataset as ds
from tests.dataset.helpers import Calls, arrays, epochs, numbers, values


def draw(_):
    draws = []
    for source in (
        random.random,
        lambda: random.gauss(0, 1),
        lambda: randint(0, 2**50),
        rand,
        np.random.normal,
        lambda: random.gauss(0, 1),
        np.random.normal,
        np.random.normal,
        lambda: ascus.ops.rand(2).asnumpy() @ [1, 1e-9],
        lambda: ascus.mint.rand(2).asnumpy() @ [1, 1e-9],
    ):
        draws.append(float(source()))
        time.sleep(0)  # Other threads draw in between.
    return draws


def in_source(workers, processes):
    options = {"num_parallel_workers": workers, "python_multiprocessing": processes}
    return ds.GeneratorDataset(Calls(draw, 12), "draws", **options)


def in_map(workers, processes):
    chain = [draw, ds.transforms.TypeCast(np.float64), lambda earlier: np.append(earlier, draw(0))]
    return numbers(12).map(chain, num_parallel_workers=workers, python_multiprocessing=processes)


def in_batch(workers, processes):
    options = {"num_parallel_workers": workers, "python_multiprocessing": processes}
    return numbers(12).batch(2, per_batch_map=lambda items, _: ([draw(n) for n in items],), **options)


each_stage = pytest.mark.parametrize("make", [in_source, in_map, in_batch])


def all_differ(draws):
    return len(np.unique(draws)) == np.size(draws)


@each_stage
def test_a_seed_fixes_the_draws_for_any_workers(make):
    ds.config.set_seed(5)
    expected = epochs(make(1, False), 2)
    assert all_differ(expected)
    for workers, processes in [(3, False), (2, True), (3, True)]:
        assert epochs(make(workers, processes), 2) == expected
    ds.config.set_seed(6)
    assert all_differ([expected, epochs(make(2, True), 2)])


@each_stage
def test_unseeded_workers_repeat_nobody(make):
    draw(0)  # They inherit generators that are in use.
    assert all_differ([epochs(make(3, True), 2) for _ in range(2)])


@pytest.mark.parametrize("workers", [1, 2])
def test_a_new_iterator_draws_anew_until_the_seed_is_set_again(workers):
    data = in_source(workers, True)
    ds.config.set_seed(5)
    first, second = values(data), values(data)
    assert all_differ([first, second])
    ds.config.set_seed(5)
    assert [values(data), values(data)] == [first, second]


@pytest.mark.parametrize("first_call", ["in a row", "outside", "in the workers"])
def test_workers_never_repeat_a_compiled_functions_draws(first_call):
    ds.config.set_seed(1)
    compiled = ascus.jit(lambda: ascus.ops.concat([ascus.ops.rand(1), ascus.mint.rand(1)]))
    if first_call == "outside":
        compiled()
    elif first_call == "in a row":
        values(numbers(1).map(lambda _: compiled()))
    draws = values(numbers(4).map(lambda _: compiled(), num_parallel_workers=2, python_multiprocessing=True))
    assert all_differ(draws)


def test_the_training_loop_keeps_its_own_streams():
    np.random.seed(1)
    random.seed(1)
    ds.config.set_seed(5)
    found = [(np.random.normal(), random.gauss(0, 1)) for _ in arrays(in_map(3, False).repeat(3))]
    numpy, python = np.random.RandomState(1), random.Random(1)
    assert found == [(numpy.normal(), python.gauss(0, 1)) for _ in range(36)]


@pytest.mark.parametrize("processes", [False, True])
def test_a_row_may_seed_and_restore_the_generators(processes):
    def seeded(index):
        np.random.seed(index)
        random.seed(index)
        states = np.random.get_state(), random.getstate()
        draw(0)
        np.random.set_state(states[0])
        random.setstate(states[1])
        return [np.random.rand(), random.random()]

    ds.config.set_seed(5)
    options = {"num_parallel_workers": 3, "python_multiprocessing": processes, "shuffle": False}
    assert values(ds.GeneratorDataset(Calls(seeded, 9), "x", **options)) == [
        [np.random.RandomState(index).rand(), random.Random(index).random()] for index in range(9)
    ]


def test_without_a_seed_one_thread_follows_numpys_own():
    np.random.seed(3)
    assert values(numbers(4).map(lambda _: np.random.rand())) == np.random.RandomState(3).rand(4).tolist()


def test_the_global_generators_can_still_be_copied():
    ds.config.set_seed(5)
    values(in_map(1, False))
    for twin in (copy.deepcopy, lambda method: pickle.loads(pickle.dumps(method))):
        assert twin(np.random.rand.__self__).rand() == np.random.rand()
        assert twin(random.seed.__self__).random() == random.random()
