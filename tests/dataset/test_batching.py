"""Batches that are written in place, mapped, padded or bucketed."""

import threading

import numpy as np
import pytest

from ascus import dataset as ds
from ascus.dataset.transforms import TypeCast
from tests.dataset.helpers import epochs, numbers, table, values


def ragged(count=4):
    """Row i has 1 to i + 1 in the columns "a" and "b"."""
    return ds.GeneratorDataset([(np.arange(1, i + 2),) * 2 for i in range(count)], ["a", "b"], shuffle=False)


def abc():
    return ds.GeneratorDataset([(i, 10 + i, 20 + i) for i in range(2)], ["a", "b", "c"], shuffle=False)


@pytest.mark.parametrize("workers", [1, 2, 64])
@pytest.mark.parametrize("size", [1, 7, 300])
@pytest.mark.parametrize("transform", [TypeCast(np.float32), abs], ids=["native", "python"])
def test_workers_write_each_row_to_its_place(workers, size, transform):
    batches = values(numbers(500).map(transform, num_parallel_workers=workers).batch(size))
    assert batches == [list(range(500))[first : first + size] for first in range(0, 500, size)]


def test_the_rows_of_one_batch_are_worked_on_at_once():
    everyone = threading.Barrier(3, timeout=30)
    data = numbers(6).map(lambda n: (everyone.wait(), n)[1], num_parallel_workers=3)
    assert values(data.batch(3)) == [[0, 1, 2], [3, 4, 5]]


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("drop_remainder", [False, True])
def test_an_error_comes_after_the_whole_batches_before_it(workers, drop_remainder):
    data = numbers(10).map(lambda n: 1 // int(n != 8), num_parallel_workers=workers).batch(4, drop_remainder)
    iterator = data.create_tuple_iterator(output_numpy=True)
    assert [next(iterator)[0].shape for _ in range(2)] == [(4,), (4,)]
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        next(iterator)


def test_text_is_batched():
    data = ds.GeneratorDataset(["a", "bcd", "é"], "text", shuffle=False).batch(2, num_parallel_workers=2)
    assert values(data) == [["a", "bcd"], ["é"]]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"per_batch_map": lambda a, b, c, info: (c, a, b)}, {"a": [20, 21], "b": [0, 1], "c": [10, 11]}),
        (
            {
                "per_batch_map": lambda b, info: ([x * 2 for x in b],),
                "input_columns": "b",
                "output_columns": "x",
            },
            {"a": [0, 1], "x": [20, 22], "c": [20, 21]},
        ),
        (
            {
                "per_batch_map": lambda b, info: (b, np.sum(b)),
                "input_columns": "b",
                "output_columns": ["x", "y"],
            },
            {"x": [10, 11], "y": 21, "a": [0, 1], "c": [20, 21]},
        ),
        (
            {"per_batch_map": lambda c, b, info: c + b, "input_columns": ["c", "b"], "output_columns": "x"},
            {"x": [20, 21, 10, 11], "a": [0, 1]},
        ),
    ],
)
def test_per_batch_map(options, expected):
    data = abc().batch(2, **options)
    assert table(data) == [list(expected.values())]
    assert data.get_col_names() == list(expected)


@pytest.mark.parametrize("workers", [1, 3])
def test_per_batch_map_knows_its_batch_and_takes_ragged_rows(workers):
    def summary(a, info):
        return ([[info.get_epoch_num(), info.get_batch_num(), len(x)] for x in a],)

    data = ragged(3).project("a").batch(2, False, workers, per_batch_map=summary)
    assert epochs(data, 2) == [[[[epoch, 0, 1], [epoch, 0, 2]], [[epoch, 1, 3]]] for epoch in range(2)]


@pytest.mark.parametrize(
    ("pad_info", "a"),
    [
        ({}, [[1, 0, 0], [1, 2, 0], [1, 2, 3]]),
        ({"a": None}, [[1, 0, 0], [1, 2, 0], [1, 2, 3]]),
        ({"a": ([None], -1)}, [[1, -1, -1], [1, 2, -1], [1, 2, 3]]),
        ({"a": ([2], 9.0)}, [[1, 9], [1, 2], [1, 2]]),
        ({"a": ([4], None)}, [[1, 0, 0, 0], [1, 2, 0, 0], [1, 2, 3, 0]]),
    ],
)
def test_padded_batch(pad_info, a):
    expected = [[a, [[1, 0, 0], [1, 2, 0], [1, 2, 3]]]]
    assert table(ragged(3).padded_batch(3, pad_info=pad_info)) == expected
    assert table(ragged(3).batch(3, pad_info=pad_info)) == expected


def test_padding_of_matrices_text_and_scalars():
    rows = [(np.ones((1, 3)), np.array(["a"]), 1), (np.full((3, 1), 2.0), np.array(["b", "cc"]), 2)]
    data = ds.GeneratorDataset(rows, ["m", "t", "s"], shuffle=False)
    assert table(data.padded_batch(2, pad_info={"m": ([None, 2], 7), "t": (None, "<pad>")})) == [
        [[[[1, 1], [7, 7], [7, 7]], [[2, 7], [2, 7], [2, 7]]], [["a", "<pad>"], ["b", "cc"]], [1, 2]]
    ]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [[[1, 2, 3, 0], [1, 2, 3, 4]], [[1, 0], [1, 2]], [[1, 2, 3, 4, 5]]]),
        ({"drop_remainder": True}, [[[1, 2, 3, 0], [1, 2, 3, 4]]]),
        (
            {"pad_info": {"b": ([None], 9)}, "pad_to_bucket_boundary": True, "drop_remainder": True},
            [[[1, 2, 3, 9, 9, 9], [1, 2, 3, 4, 9, 9]]],
        ),
        (
            {"element_length_function": lambda a: 3 * (a[-1] % 2), "drop_remainder": True},
            [[[1, 0, 0], [1, 2, 3]]],
        ),
    ],
)
def test_buckets(options, expected):
    data = ragged(5).bucket_batch_by_length(["a"], [3, 7], [3, 2, 1], **options)
    assert values(data) == expected
    assert len(data) == len(expected)


@pytest.mark.parametrize(
    ("extend", "message"),
    [
        (lambda d: d.batch(2), "padded_batch pads them"),
        (lambda d: d.padded_batch(2), "one shape and dtype"),
        (lambda d: d.padded_batch(2, pad_info={"q": None}), "no column 'q'"),
        (lambda d: d.padded_batch(2, pad_info={"a": ([1, 1], 0)}), "a shape of 2 axes"),
        (lambda d: d.padded_batch(2, pad_info={"a": (None, "x")}), "cannot pad column 'a'"),
        (lambda d: d.batch(1, per_batch_map=lambda a, b, info: (a,)), "gave 1 columns"),
        (lambda d: d.batch(1, per_batch_map=lambda a, b, info: ()), "gave 0 columns"),
        (lambda d: d.batch(2, per_batch_map=lambda a, b, info: (a, b)), "column 'a' has"),
        (lambda d: d.batch(2, per_batch_map=lambda a, b: (a, b)), "per_batch_map failed: TypeError"),
        (
            lambda d: d.bucket_batch_by_length("a", [2], [1, 1], None, {"a": ([None], 0)}, True),
            "last boundary",
        ),
        (lambda d: d.bucket_batch_by_length("a", [2], [1, 1], lambda a: 1.5), "element_length_function"),
    ],
)
def test_errors_when_run(extend, message):
    with pytest.raises(RuntimeError, match=message):
        table(extend(ragged()))


@pytest.mark.parametrize(
    ("extend", "error", "message"),
    [
        (lambda d: d.batch(2, input_columns="a"), ValueError, "only with a per_batch_map"),
        (lambda d: d.batch(2, per_batch_map=abs, pad_info={}), ValueError, "cannot be combined"),
        (lambda d: d.padded_batch(2, pad_info={"a": ([0], 0)}), ValueError, "each size"),
        (lambda d: d.padded_batch(2, pad_info={"a": 3}), TypeError, "pad_info"),
        (lambda d: d.bucket_batch_by_length("a", [3, 3], [1, 1, 1]), ValueError, "increasing"),
        (lambda d: d.bucket_batch_by_length("a", [3], [1]), ValueError, "2 buckets"),
        (lambda d: d.bucket_batch_by_length(["a", "b"], [3], [1, 1]), ValueError, "element_length_function"),
    ],
)
def test_errors_when_built(extend, error, message):
    with pytest.raises(error, match=message):
        extend(ragged())
