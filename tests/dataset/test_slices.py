import numpy as np
import pytest

from ascus.dataset import NumpySlicesDataset, PaddedDataset
from tests.dataset.helpers import arrays, epochs, values


@pytest.mark.parametrize(
    ("data", "names", "last"),
    [
        ([[1, 2], [3, 4]], None, {"column_0": [3, 4]}),
        (([1, 2], np.eye(2)), None, {"column_0": 2, "column_1": [0, 1]}),
        ({"a": [1, 2], "b": ["x", "y"]}, None, {"a": 2, "b": "y"}),
        ({"a": [1, 2]}, ["c"], {"c": 2}),
        ([[1], [2, 3]], None, {"column_0": [2, 3]}),
        (np.arange(4).reshape(2, 2).T, "t", {"t": [1, 3]}),
        (np.array([1, 2], ">i4"), "swapped", {"swapped": 2}),
    ],
)
def test_rows_are_slices_of_the_columns(data, names, last):
    _, row = NumpySlicesDataset(data, names, shuffle=False).create_dict_iterator(1, output_numpy=True)
    assert {name: column.tolist() for name, column in row.items()} == last


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ((([1, 2], [1]),), ValueError, "one length"),
        (([],), ValueError, "above 0"),
        (((1, 2),), TypeError, "each column"),
        (([1], ["a", "b"]), ValueError, "for 1 columns"),
    ],
)
def test_a_mistake_is_named(arguments, error, cause):
    with pytest.raises(error, match=cause):
        NumpySlicesDataset(*arguments)


def test_a_transform_cannot_write_to_the_sliced_array():
    def double(row):
        row *= 2
        return row

    data = NumpySlicesDataset(np.array([[1], [2]]), shuffle=False).map(double)
    assert epochs(data, 2) == [[[2], [4]]] * 2


def test_slices_are_sampled():
    assert values(NumpySlicesDataset(np.arange(5), shuffle=False, num_shards=2, shard_id=1)) == [1, 3, 0]
    shuffled = values(NumpySlicesDataset(np.arange(50)))
    assert shuffled != sorted(shuffled) == list(range(50))


def test_padded_rows_come_as_given():
    data = PaddedDataset([{"a": np.zeros(1), "b": 1}, {"b": 2, "a": np.ones(2)}])
    assert data.get_col_names() == ["a", "b"]
    assert [[column.tolist() for column in row] for row in arrays(data)] == [[[0], 1], [[1, 1], 2]]


@pytest.mark.parametrize(
    ("samples", "error", "cause"),
    [
        ([], ValueError, "empty"),
        (({"a": 1},), TypeError, "list"),
        ([1], TypeError, "dict"),
        ([{"a": 1}, {"b": 1}], ValueError, "lacks the column 'a'"),
    ],
)
def test_bad_padded_samples(samples, error, cause):
    with pytest.raises(error, match=cause):
        PaddedDataset(samples)
