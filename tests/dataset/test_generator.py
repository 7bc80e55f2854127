import itertools
import threading

import numpy as np
import pytest

import ascus
from ascus import dataset as ds
from tests.dataset.helpers import arrays, epochs, values


def count_to_three():
    yield from [(0,), (1,), (2,)]


class Iterable:
    def __iter__(self):
        return count_to_three()


class Rewinding:
    def __init__(self, length=3):
        self.length = length

    def __iter__(self):
        self.position = -1
        return self

    def __next__(self):
        self.position += 1
        if self.position == self.length:
            raise StopIteration
        return self.position


class Indexable:
    def __len__(self):
        return 3

    def __getitem__(self, index):
        assert type(index) is int
        return np.array(index)


def reusing_its_buffer():
    buffer = np.zeros((), int)
    for buffer[...] in range(3):
        yield buffer


SOURCES = {
    "function": lambda: count_to_three,
    "generator": count_to_three,
    "built-in iterator": lambda: iter(range(3)),
    "iterable": Iterable,
    "iterable class": lambda: Iterable,
    "iterator": Rewinding,
    "indexable": Indexable,
    "list": lambda: [[0], [1], [2]],
    "array": lambda: np.arange(3),
    "function with a buffer": lambda: reusing_its_buffer,
    "generator with a buffer": reusing_its_buffer,
}


@pytest.mark.parametrize("kind", SOURCES)
def test_each_kind_of_source(kind):
    data = ds.GeneratorDataset(SOURCES[kind](), ["n"], shuffle=False)
    assert data.output_shapes() == [[]]
    assert data.get_dataset_size() == 3
    assert epochs(data, 2) == [[0, 1, 2]] * 2
    assert values(data.repeat(2).batch(6)) == [[0, 1, 2] * 2]


def test_indices_as_a_sampler_can_be_limited_but_not_sharded():
    assert values(ds.GeneratorDataset(range(5), "n", sampler=[3, 1, 4], num_samples=2)) == [3, 1]
    with pytest.raises(ValueError, match="a sampler replaces num_shards"):
        ds.GeneratorDataset(range(5), "n", sampler=[3, 1, 4], num_shards=2, shard_id=1)


def test_iterables_keep_their_order_and_can_be_limited():
    data = ds.GeneratorDataset(itertools.count(), "n", num_samples=20, shuffle=True)
    assert len(data) == 20
    assert values(data) == list(range(20))


@pytest.mark.parametrize(
    "value",
    [
        1,
        1.5,
        True,
        "héllo",
        np.float16(2),
        [[1, 2]],
        np.arange(6).reshape(2, 3).T,
        np.zeros((0, 2)),
        ["a", "bc"],
    ],
    ids=repr,
)
def test_columns_are_what_numpy_makes_of_them(value):
    [[column]] = arrays(ds.GeneratorDataset([(value,)], "x").batch(1))
    np.testing.assert_array_equal(column, np.array([value]), strict=True)


def test_tensors_in_and_out():
    data = ds.GeneratorDataset([(ascus.Tensor([1.0, 2.0]), 1.5, "a")], ["x", "y", "s"])
    [row] = data.create_dict_iterator()
    assert all(type(column) is ascus.Tensor for column in row.values())
    assert [column.dtype for column in row.values()] == [ascus.float32, ascus.float64, ascus.string]
    assert {name: column.asnumpy().tolist() for name, column in row.items()} == {
        "x": [1, 2],
        "y": 1.5,
        "s": "a",
    }


def test_column_types_are_checked():
    assert values(ds.GeneratorDataset([1], "n", [ascus.int64])) == [1]
    with pytest.raises(RuntimeError, match="'n' is int64, but column_types says int32"):
        values(ds.GeneratorDataset([1], "n", [ascus.int32]))


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ((1, 2), "2 items"),
        (None, "NoneType"),
        ({"a": threading.Lock()}, "can be pickled"),
        (([1, [2]],), "inhomogeneous"),
    ],
)
def test_bad_rows(item, message):
    with pytest.raises(RuntimeError, match=message):
        values(ds.GeneratorDataset([item], "x"))


def test_a_wrong_length_is_reported():
    class Boasting(Iterable):
        def __len__(self):
            return 7

    with pytest.raises(RuntimeError, match="gave 3 rows, but its __len__ is 7"):
        values(ds.GeneratorDataset(Boasting(), "n"))


def test_a_generator_that_failed_fails_in_every_pass():
    data = ds.GeneratorDataset((1 // n for n in [1, 0]), "n")
    for _ in range(2):
        with pytest.raises(RuntimeError, match="ZeroDivisionError"):
            values(data)


def test_passes_that_share_a_position_are_reported():
    data = ds.GeneratorDataset(Rewinding(1000), "n")
    first = arrays(data)
    next(first)
    assert len(data) == 1000
    with pytest.raises(RuntimeError, match="restarted the source"):
        list(first)


def test_a_source_is_shared_between_threads_only_on_request():
    class Meeting:
        def __init__(self, parties):
            self.barrier = threading.Barrier(parties, timeout=30)

        def __len__(self):
            return 8

        def __getitem__(self, index):
            self.barrier.wait()
            return threading.get_ident()

    shared = ds.GeneratorDataset(Meeting(2), "thread", num_parallel_workers=2, python_multiprocessing=False)
    assert len(set(values(shared))) == 2
    alone = ds.GeneratorDataset(Meeting(1), "thread")
    assert len(set(values(alone.map(ds.transforms.TypeCast(np.int64), num_parallel_workers=2)))) == 1


def test_a_schema_names_and_types_the_columns():
    schema = ds.Schema()
    schema.add_column("x", ascus.int32)
    schema.add_column("s", "string")
    data = ds.GeneratorDataset([(np.int32(1), "a")], schema=schema)
    assert (data.get_col_names(), values(data)) == (["x", "s"], ["a"])
    with pytest.raises(RuntimeError, match="'x' is float64"):
        values(ds.GeneratorDataset([(1.0, "a")], schema=schema))


@pytest.mark.parametrize("workers", [1, 2])
def test_a_batch_sampler_makes_batches(workers):
    source = [(n, [n] * n) for n in range(5)]
    options = {"batch_sampler": [[4, 4], [2]], "num_parallel_workers": workers}
    data = ds.GeneratorDataset(source, ["n", "run"], **options)
    assert (len(data), data.take(1).get_batch_size()) == (2, -1)
    assert epochs(data, 2) == [[[[4] * 4] * 2, [[2, 2]]]] * 2

    options["batch_sampler"] = (indices for indices in [[1, 2], [3]])
    joined = ds.GeneratorDataset(
        source, ["n", "run"], collate_fn=lambda ns, runs: (ns, np.concatenate(runs)), **options
    )
    assert [[column.tolist() for column in row] for row in arrays(joined)] == [
        [[1, 2], [1, 2, 2]],
        [[3], [3, 3, 3]],
    ]


@pytest.mark.parametrize(
    ("batches", "message"),
    [
        ([[1, 2]], "collate_fn"),
        ([1], "lists of at least one index"),
        ([[]], "at least one"),
        ([[9]], "IndexError"),
    ],
)
def test_bad_batches(batches, message):
    with pytest.raises(RuntimeError, match=message):
        values(ds.GeneratorDataset([([n] * n,) for n in range(3)], "run", batch_sampler=batches))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"source": 3}, TypeError, "callable, iterable or indexable"),
        ({"source": type("Unsized", (), {"__getitem__": None})()}, RuntimeError, "__len__"),
        ({"column_names": None}, ValueError, "column_names"),
        ({"column_names": ["a", "a"]}, ValueError, "distinct"),
        ({"column_types": []}, ValueError, "column_types"),
        ({"sampler": [0]}, ValueError, "__getitem__"),
        ({"num_shards": 2, "shard_id": 0}, ValueError, "__getitem__"),
        ({"collate_fn": sum}, ValueError, "only with a batch_sampler"),
        ({"batch_sampler": [[0]]}, ValueError, "__getitem__"),
        ({"source": [0], "batch_sampler": 3}, TypeError, "batch_sampler"),
        ({"source": [0], "batch_sampler": [[0]], "shuffle": True}, ValueError, "mutually exclusive"),
        ({"max_rowsize": -2}, ValueError, "max_rowsize"),
    ],
)
def test_bad_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        ds.GeneratorDataset(**{"source": count_to_three, "column_names": "n", **arguments})
