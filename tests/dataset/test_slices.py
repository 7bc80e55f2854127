import numpy as np
import pytest

from ascus.dataset import NumpySlicesDataset


@pytest.mark.parametrize(
    ("data", "names", "last"),
    [
        ([[1, 2], [3, 4]], None, {"column_0": [3, 4]}),
        (([1, 2], np.eye(2)), None, {"column_0": 2, "column_1": [0, 1]}),
        ({"a": [1, 2], "b": ["x", "y"]}, None, {"a": 2, "b": "y"}),
        ({"a": [1, 2]}, ["c"], {"c": 2}),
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
