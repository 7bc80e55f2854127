import threading

import numpy as np
import pytest

from ascus import dataset as ds
from ascus.dataset.transforms import TypeCast
from tests.dataset.helpers import arrays, epochs, numbers, values


def abc():
    return ds.GeneratorDataset([(1, 2, 3)], ["a", "b", "c"])


@pytest.mark.parametrize(
    ("extend", "expected"),
    [
        (lambda d: d.batch(2), [[0, 1], [2, 3], [4]]),
        (lambda d: d.batch(2, drop_remainder=True), [[0, 1], [2, 3]]),
        (lambda d: d.batch(5, drop_remainder=True), [[0, 1, 2, 3, 4]]),
        (lambda d: d.batch(2**31 - 1, drop_remainder=True), []),
        (lambda d: d.batch(2).batch(2, True), [[[0, 1], [2, 3]]]),
        (lambda d: d.batch(lambda info: info.get_batch_num() + 1), [[0], [1, 2], [3, 4]]),
        (lambda d: d.batch(lambda info: info.get_batch_num() + 1, True), [[0], [1, 2]]),
        (lambda d: d.batch(3).repeat(2), [[0, 1, 2], [3, 4]] * 2),
        (lambda d: d.repeat(2).batch(4), [[0, 1, 2, 3], [4, 0, 1, 2], [3, 4]]),
        (lambda d: d.take(2).repeat(2).repeat(3), [0, 1] * 6),
        (lambda d: d.repeat().take(7), [0, 1, 2, 3, 4, 0, 1]),
        (lambda d: d.repeat(-1).skip(9).batch(6, True).take(1), [[4, 0, 1, 2, 3, 4]]),
        (lambda d: d.take(), [0, 1, 2, 3, 4]),
        (lambda d: d.take(9).skip(3), [3, 4]),
        (lambda d: d.skip(9), []),
        (lambda d: d.skip(9).repeat().shuffle(2).batch(2), []),
        (lambda d: d.apply(lambda d: d.skip(4)), [4]),
    ],
)
def test_rows_and_size(extend, expected):
    data = extend(numbers(5))
    assert values(data) == expected
    assert data.get_dataset_size() == len(expected)


def test_batch_size_by_epoch():
    data = numbers(3).batch(lambda info: info.get_epoch_num() + 2)
    assert epochs(data, 2) == [[[0, 1], [2]], [[0, 1, 2]]]


def test_queries():
    data = numbers()
    assert (data.get_batch_size(), data.get_repeat_count()) == (1, 1)
    data = data.batch(4).repeat(3).take(5)
    assert (data.get_batch_size(), data.get_repeat_count()) == (4, 3)
    assert (data.output_shapes(), data.output_shapes(estimate=True)) == ([[4]], [[None]])
    assert data.output_types() == [np.int64]
    endless = numbers().repeat().batch(lambda info: 2)
    assert (len(endless), endless.get_batch_size(), endless.get_repeat_count()) == (5, -1, -1)


@pytest.mark.parametrize(
    ("extend", "expected"),
    [
        (lambda d: d.map(lambda a: a * 10), {"a": 10, "b": 2, "c": 3}),
        (lambda d: d.map(lambda b: b * 10, "b", "z"), {"a": 1, "z": 20, "c": 3}),
        (lambda d: d.map(lambda b: (b * 10, b), "b", ["y", "z"]), {"y": 20, "z": 2, "a": 1, "c": 3}),
        (lambda d: d.map(lambda c, b: c * 10, ["c", "b"], "z"), {"z": 30, "a": 1}),
        (lambda d: d.map(lambda c, b: (c * 10, b), ["c", "b"], ["y", "z"]), {"a": 1, "z": 2, "y": 30}),
        (lambda d: d.map([lambda a: {"k": a}, lambda a: [a["k"], 5]]), {"a": [1, 5], "b": 2, "c": 3}),
        (lambda d: d.map([lambda a: a + 1.5, TypeCast(int), str]).project("a"), {"a": "2"}),
        (lambda d: d.project(["c", "a"]), {"c": 3, "a": 1}),
        (lambda d: d.rename(["a", "b"], ["b", "a"]), {"b": 1, "a": 2, "c": 3}),
    ],
)
def test_columns(extend, expected):
    data = extend(abc())
    [row] = data.create_dict_iterator(output_numpy=True)
    assert [(name, column.tolist()) for name, column in row.items()] == list(expected.items())
    assert data.get_col_names() == list(expected)


def test_tuple_iterator_chooses_columns():
    assert list(abc().create_tuple_iterator(["c", "a"], output_numpy=True)) == [[3, 1]]


@pytest.mark.parametrize("workers", [1, 2, 7])
def test_map_keeps_order(workers):
    data = numbers(3000).map(TypeCast(np.float32), num_parallel_workers=workers)
    data = data.skip(0).map(lambda n: n * 2, num_parallel_workers=workers).batch(1000)
    np.testing.assert_array_equal(np.ravel(values(data)), np.arange(3000) * 2)


def test_map_workers_overlap_and_finish_out_of_order():
    second_is_done = threading.Event()

    def first_waits(n):
        if n == 1:
            second_is_done.set()
        assert second_is_done.wait(30)
        return n

    assert values(numbers(4).map(first_waits, num_parallel_workers=2)) == [0, 1, 2, 3]


def test_python_stages_draw_random_numbers_in_a_fixed_order():
    def run():
        random = np.random.default_rng(0)
        data = numbers(500).map(lambda n: random.random()).map(TypeCast(np.float32))
        return values(data.map(lambda x: x + random.random()))

    assert run() == run()


def test_map_may_write_to_its_input():
    source = np.zeros((2, 3))
    data = ds.GeneratorDataset(source, "x").map(lambda x: np.add(x, 1, out=x))
    assert epochs(data, 2) == [[[1, 1, 1]] * 2] * 2
    assert not source.any()


@pytest.mark.parametrize(
    ("extend", "message"),
    [
        (lambda d: d.map(abs, "q"), "map: there is no column 'q'; the dataset has 'a', 'b', 'c'"),
        (lambda d: d.map(lambda a: (a, a)), "gave 2 columns.*output_columns"),
        (lambda d: d.map(lambda a: None), "NoneType"),
        (lambda d: d.map(abs, "a", "b"), "two columns named 'b'"),
        (lambda d: d.map(TypeCast(int), ["a", "b"]), "TypeCast: expected one column"),
        (lambda d: d.project("q"), "project: there is no column 'q'"),
        (lambda d: d.rename("a", "b"), "two columns named 'b'"),
        (lambda d: d.batch(lambda info: 0), "each size must be from 1"),
        (lambda d: numbers().map(np.arange).batch(2), r"'n' has Int64\[0\] and Int64\[1\]"),
        (lambda d: ds.GeneratorDataset([1, 2.5], "x", shuffle=False).batch(2), "Int64.* and Float64"),
    ],
)
def test_errors_when_run(extend, message):
    with pytest.raises(RuntimeError, match=message):
        list(arrays(extend(abc())))


@pytest.mark.parametrize(
    ("extend", "error", "message"),
    [
        (lambda d: d.batch(0), ValueError, "batch_size"),
        (lambda d: d.batch(2.0), TypeError, "batch_size"),
        (lambda d: d.batch(2, 1), TypeError, "drop_remainder"),
        (lambda d: d.batch(2, per_batch_map=3), TypeError, "per_batch_map"),
        (lambda d: d.shuffle(1), ValueError, "buffer_size"),
        (lambda d: d.repeat(0), ValueError, "positive or -1"),
        (lambda d: d.take(0), ValueError, "positive or -1"),
        (lambda d: d.skip(-1), ValueError, "count"),
        (lambda d: d.map(3), ValueError, "callable"),
        (lambda d: d.map([]), ValueError, "callable"),
        (lambda d: d.map(abs, num_parallel_workers=0), ValueError, "num_parallel_workers"),
        (lambda d: d.batch(2, column_order=["a"]), TypeError, r"use project\(\)"),
        (lambda d: d.map(abs, cache=object()), TypeError, "cache"),
        (lambda d: d.rename(["a", "b"], "c"), ValueError, "2 input_columns but 1"),
        (lambda d: d.create_dict_iterator(0), ValueError, "num_epochs"),
        (lambda d: ds.config.set_seed(-1), ValueError, "seed"),
        (lambda d: ds.config.set_prefetch_size(0), ValueError, "size"),
    ],
)
def test_errors_when_built(extend, error, message):
    with pytest.raises(error, match=message):
        extend(abc())
