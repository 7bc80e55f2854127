import numpy as np
import pytest

import ascus
from ascus import dataset as ds
from tests.dataset.helpers import arrays, numbers


def records(items, **options):
    return ds.GeneratorDataset(items, "record", shuffle=False, **options)


@pytest.mark.parametrize("workers", [1, 2])
def test_functions_get_the_dict_and_iterators_convert_its_leaves(workers):
    def add_kind(record):
        return {**record, "kind": type(record["id"]).__name__}

    data = records([{"id": 3, "inner": {"pair": [1.5, "a"]}, "none": None}], num_parallel_workers=workers)
    data = data.map(add_kind, num_parallel_workers=workers, python_multiprocessing=True)
    [[record]] = arrays(data)
    assert record == {"id": 3, "inner": {"pair": [1.5, "a"]}, "none": None, "kind": "int"}
    assert type(record["id"]) is type(record["inner"]["pair"][0]) is np.ndarray
    assert (data.output_shapes(), data.output_types()) == ([[0]], [object])
    [row] = data.create_dict_iterator(1)
    assert type(row["record"]["inner"]["pair"][0]) is ascus.Tensor


def test_a_source_may_reuse_its_dict():
    def source():
        record = {}
        for record["n"] in range(3):
            yield record

    assert [record["n"] for [record] in list(arrays(records(source)))] == [0, 1, 2]


def test_a_batch_is_a_dict_of_arrays():
    data = numbers(4).map(lambda n: {"n": n, "twice": [n, n]}).batch(2).batch(2)
    [[batch]] = arrays(data)
    assert batch["n"].tolist() == [[0, 1], [2, 3]]
    assert batch["twice"].shape == (2, 2, 2)


def test_per_batch_map_gets_and_gives_dicts():
    def total(items, _):
        return ({"total": sum(item["n"] for item in items)},)

    data = records([{"n": n} for n in range(4)]).batch(2, per_batch_map=total)
    assert [batch["total"] for [batch] in arrays(data)] == [1, 5]


@pytest.mark.parametrize(
    ("items", "message"),
    [([{"a": 1}, {"b": 1}], "keys do not match"), ([{"a": [1]}, {"a": [1, 2]}], "of the key 'a'")],
)
def test_dicts_that_cannot_be_batched(items, message):
    with pytest.raises(RuntimeError, match=message):
        list(arrays(records(items).batch(2)))


def test_a_built_in_transform_refuses_a_dict():
    with pytest.raises(RuntimeError, match="TypeCast"):
        list(arrays(records([{"a": 1}]).map(ds.transforms.TypeCast(np.int32))))
