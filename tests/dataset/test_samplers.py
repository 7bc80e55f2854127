"""The literal orders here are those that MindSpore 2.7.1 gives."""

import numpy as np
import pytest

import ascus
from ascus import dataset as ds
from tests.dataset.helpers import epochs, numbers, values


class EveryThird(ds.Sampler):
    def __iter__(self):
        return iter(range(0, self.dataset_size, 3))


@pytest.mark.parametrize(
    ("options", "order"),
    [
        ({"shuffle": None}, [0, 2, 1, 5, 9, 8, 4, 7, 6, 3]),
        ({"num_samples": 8}, [5, 5, 7, 8, 6, 8, 5, 8]),
        ({"num_samples": 20}, [5, 5, 7, 8, 6, 8, 5, 8, 4, 6]),
        ({"num_samples": 3, "shuffle": False}, [0, 1, 2]),
        ({"num_shards": 3, "shard_id": 2, "shuffle": False}, [2, 5, 8, 1]),
        ({"num_shards": 3, "shard_id": 2}, [2, 4, 1, 0]),
        ({"num_shards": 3, "shard_id": 1, "shuffle": False, "num_samples": 2}, [1, 4]),
        ({"sampler": [3, 1, 2]}, [3, 1, 2]),
        ({"sampler": np.array([3, 1, 2]), "num_samples": 2, "shuffle": True}, [3, 1]),
        ({"sampler": iter([3, 1])}, [3, 1]),
        ({"sampler": ds.SequentialSampler(3, 4)}, [3, 4, 5, 6]),
        ({"sampler": ds.SequentialSampler(8, 4)}, [8, 9]),
        ({"sampler": ds.RandomSampler(False, 4)}, [0, 2, 1, 5]),
        ({"sampler": ds.DistributedSampler(4, 0, False, offset=1)}, [3, 7]),
        ({"sampler": ds.DistributedSampler(4, 1, False, offset=1)}, [0, 4, 8]),
        ({"sampler": ds.DistributedSampler(4, 2, False, offset=4)}, [2, 6]),
        ({"sampler": EveryThird()}, [0, 3, 6, 9]),
        ({"sampler": EveryThird(2)}, [0, 3]),
    ],
)
def test_seeded_order(options, order):
    ds.config.set_seed(0)
    data = numbers(**options)
    assert data.get_dataset_size() == len(order)
    assert values(data) == order


@pytest.mark.parametrize(("seed", "order"), [(0, "2413069785"), (58, "0251369847")])
def test_seeded_shuffle_buffer(seed, order):
    ds.config.set_seed(seed)
    assert values(numbers().shuffle(4)) == [int(digit) for digit in order]


SHUFFLED = [lambda: numbers(50, shuffle=True), lambda: numbers(50).shuffle(20)]


@pytest.mark.parametrize("make", SHUFFLED)
def test_each_epoch_and_repeat_has_its_own_order(make):
    ds.config.set_seed(1)
    both = epochs(make().repeat(2), 2)
    passes = [tuple(epoch[start : start + 50]) for epoch in both for start in (0, 50)]
    assert len(set(passes)) == 4
    assert all(sorted(order) == list(range(50)) for order in passes)
    assert epochs(make().repeat(2), 2) == both


@pytest.mark.parametrize("make", SHUFFLED)
def test_unseeded_iterators_differ(make):
    data = make()
    assert values(data) != values(data)


def test_unseeded_shards_are_disjoint_in_every_epoch():
    shards = [epochs(numbers(30, num_shards=3, shard_id=shard), 2) for shard in range(3)]
    for parts in zip(*shards, strict=True):
        assert sorted(np.concatenate(parts)) == list(range(30))
    assert shards[0][0] != shards[0][1]


def test_more_shards_than_rows():
    assert values(numbers(2, num_shards=5, shard_id=3, shuffle=False)) == [1]
    assert values(numbers(2, sampler=ds.DistributedSampler(5, 3, offset=0))) == []


def test_global_seed_reaches_datasets():
    assert ds.config.get_seed() == 5489
    ascus.set_seed(0)
    assert ds.config.get_seed() == 0
    assert values(numbers(shuffle=True))[:4] == [0, 2, 1, 5]


def test_a_sampler_with_a_length_is_iterated_once_an_epoch():
    class Rotating:
        epoch = 0

        def __len__(self):
            return 2

        def __iter__(self):
            self.epoch += 1
            return iter([self.epoch, 0])

    data = numbers(sampler=Rotating())
    assert len(data) == 2
    assert epochs(data, 2) == [[1, 0], [2, 0]]


@pytest.mark.parametrize(
    ("sampler", "message"),
    [
        ([10], "index 10, but the dataset has 10 rows"),
        ([-1], "index -1"),
        ([1.5], "float"),
        (ds.SequentialSampler(10), "start_index is 10"),
        (ds.Sampler(), "does not define __iter__"),
    ],
)
def test_bad_indices(sampler, message):
    with pytest.raises(RuntimeError, match=message):
        values(numbers(sampler=sampler))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"sampler": ds.RandomSampler(), "shuffle": False}, ValueError, "replaces shuffle"),
        ({"sampler": ds.RandomSampler(), "num_samples": 2}, ValueError, "replaces num_samples"),
        ({"num_shards": 2}, ValueError, "together"),
        ({"num_shards": 2, "shard_id": 2}, ValueError, "shard_id"),
        ({"num_samples": -1}, ValueError, "num_samples"),
        ({"shuffle": 1}, TypeError, "shuffle"),
        ({"sampler": 1.5}, TypeError, "sampler"),
    ],
)
def test_bad_arguments(options, error, message):
    with pytest.raises(error, match=message):
        numbers(**options)


def test_a_global_seed_of_any_width_seeds_datasets():
    ascus.set_seed(2**40 + 7)
    assert ds.config.get_seed() == 7


def test_weights_are_chances():
    ds.config.set_seed(1)
    drawn = values(numbers(4000, sampler=ds.WeightedRandomSampler([1, 0, 3])))
    np.testing.assert_allclose(np.bincount(drawn) / 4000, [0.25, 0, 0.75], atol=0.03)
    firsts = epochs(numbers(3, sampler=ds.WeightedRandomSampler([1, 0, 3], 2, replacement=False)), 400)
    assert {frozenset(pair) for pair in firsts} == {frozenset([0, 2])}
    assert np.mean([first == 2 for first, _ in firsts]) == pytest.approx(0.75, abs=0.07)


def test_a_limited_random_subset_draws_from_all_its_indices():
    ds.config.set_seed(1)
    pairs = epochs(numbers(sampler=ds.SubsetRandomSampler([1, 3, 5, 7], 2)), 20)
    assert {len(set(pair)) for pair in pairs} == {2}
    assert set(np.ravel(pairs)) == {1, 3, 5, 7}


def test_added_and_replaced_samplers():
    data = numbers(sampler=ds.SubsetSampler([9, 7, 5, 3]))
    data.add_sampler(ds.SequentialSampler(1))
    assert (len(data), values(data)) == (3, [7, 5, 3])
    data.use_sampler(ds.DistributedSampler(2, 0, False))
    assert (len(data), values(data)) == (2, [9, 5])
    assert (data.sampler.is_sharded(), data.sampler.is_shuffled()) == (True, False)


def test_unseeded_shards_of_a_shuffling_child_are_disjoint():
    def shard(number):
        data = numbers(30, shuffle=True)
        data.add_sampler(ds.DistributedSampler(2, number, False))
        return values(data)

    assert sorted(shard(0) + shard(1)) == list(range(30))


def test_a_sampler_cannot_be_its_own_child():
    first, second = ds.RandomSampler(), ds.SequentialSampler()
    first.add_child(second)
    with pytest.raises(RuntimeError, match="its own rows"):
        second.add_child(first)


@pytest.mark.parametrize(
    ("sampler", "message"),
    [
        (ds.SubsetSampler([10]), "index 10"),
        (ds.WeightedRandomSampler([1] * 11), "11 weights for 10 rows"),
        (ds.WeightedRandomSampler([1, 2], 3, False), "without replacement"),
        (ds.PKSampler(1), "no classes"),
        (ds.RandomSampler(shuffle=ds.Shuffle.FILES), "cannot shuffle with Shuffle.FILES"),
    ],
)
def test_samplers_that_do_not_fit_the_source(sampler, message):
    with pytest.raises(RuntimeError, match=message):
        values(numbers(sampler=sampler))


@pytest.mark.parametrize("weights", [[], [0, 0], [1, -1], [1, float("nan")], [float("inf")]])
def test_bad_weights(weights):
    with pytest.raises(ValueError, match="weights"):
        ds.WeightedRandomSampler(weights)
