"""`MindDataset` and `Dataset.save`."""

import copy
import io
import os

import numpy as np
import pytest
from PIL import Image

import ascus
from ascus import dataset as ds
from ascus.dataset import MindDataset, Shuffle
from ascus.mindrecord import FileReader
from tests.mindrecord.helpers import SCHEMA, column, dicts, make_rows, plain, read, write

FILES = [[0, 1, 2], [3, 4, 5], [6, 7], [8, 9]]


def test_columns_are_sorted_and_typed(ten):
    dataset = MindDataset(ten, shuffle=False)
    assert (len(dataset), dataset.get_col_names()) == (10, sorted(SCHEMA))
    row = dicts(dataset)[1]
    assert (row["data"].shape, row.pop("data").tobytes(), row.pop("name").item()) == ((1,), b"\1\0", "né1")
    assert plain([row])[0] == {
        "label": ("int64", (), 1),
        "n": ("int32", (), 1),
        "pairs": ("int64", (2, 2), [[1, -200], [2**20, -(2**63)]]),
        "point": ("float32", (2,), [1, 0.5]),
        "score": ("float64", (), 0.25),
    }


def test_chosen_columns_and_files(ten):
    dataset = MindDataset([ten[:-1] + "2", ten], ["point", "n"], shuffle=False)
    assert (dataset.get_col_names(), column(dataset)) == (["point", "n"], [6, 7, 0, 1, 2])
    assert column(copy.deepcopy(dataset)) == [6, 7, 0, 1, 2]
    with pytest.raises(RuntimeError, match="no column 'z'"):
        dicts(MindDataset(ten, ["z"]))
    with pytest.raises(ValueError, match="does not exist"):
        MindDataset(ten + "x")


def test_stored_images_decode(tmp_path):
    pixels = np.arange(24, dtype=np.uint8).reshape(2, 4, 3)
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    path = write(tmp_path / "a", [{"data": file.getvalue()}], {"data": {"type": "bytes"}})
    [(image,)] = MindDataset(path).map(ds.vision.Decode())
    np.testing.assert_array_equal(image.asnumpy(), pixels)


def test_levels_of_shuffling(ten):
    ds.config.set_seed(3)
    orders = {level: column(MindDataset(ten, shuffle=level)) for level in Shuffle}
    assert all(sorted(order) == list(range(10)) for order in orders.values())
    assert [level for level, order in orders.items() if order == sorted(order)] == [Shuffle.FALSE]
    assert column(MindDataset(ten, num_parallel_workers=1)) == orders[Shuffle.GLOBAL]
    in_file, files = orders[Shuffle.INFILE], orders[Shuffle.FILES]
    assert [sorted(in_file[run[0] : run[-1] + 1]) for run in FILES] == FILES
    assert all(files[files.index(run[0]) :][: len(run)] == run for run in FILES)


def test_shards_and_samplers(ten):
    shards = [column(MindDataset(ten, shuffle=False, num_shards=3, shard_id=i)) for i in range(3)]
    assert shards == [[0, 3, 6, 9], [1, 4, 7, 0], [2, 5, 8, 1]]
    assert sorted(n for i in (0, 1) for n in column(MindDataset(ten, num_shards=2, shard_id=i))) == list(
        range(10)
    )
    assert column(MindDataset(ten, shuffle=False, num_samples=3)) == [0, 1, 2]
    assert column(MindDataset(ten, sampler=ds.SubsetSampler([7, 2]))) == [7, 2]
    assert column(MindDataset(ten, sampler=ds.PKSampler(2)), "label") == [0, 0, 1, 1, 2, 2]
    assert column(MindDataset(ten, sampler=ds.PKSampler(1, class_column="name")), "name") == ["né0", "né1"]


def test_a_shuffled_sample_is_drawn_with_replacement(ten):
    ds.config.set_seed(1)
    drawn = column(MindDataset(ten, num_samples=25))
    assert len(set(drawn)) < len(drawn) == 10


def test_a_description_builds_the_same_dataset(ten):
    dataset = MindDataset(ten, ["n"], shuffle=Shuffle.FILES, num_shards=2, shard_id=1)
    assert column(ds.deserialize(ds.serialize(dataset))) == column(dataset)


def test_shards_by_block(ten, monkeypatch):
    monkeypatch.setenv("MS_DEV_MINDRECORD_SHARD_BY_BLOCK", "true")
    shards = [column(MindDataset(ten, shuffle=False, num_shards=3, shard_id=i)) for i in range(3)]
    assert shards == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 0, 1]]


def test_padding(ten):
    def shard(number, padded=2):
        sample = make_rows([-1])[0]
        return MindDataset(ten, list(SCHEMA), None, False, 4, number, padded_sample=sample, num_padded=padded)

    assert [column(shard(i)) for i in range(4)] == [[0, 4, 8], [1, 5, 9], [2, 6, -1], [3, 7, -1]]
    real, padding = dicts(shard(3))[1:]
    assert [(v.dtype, v.shape) for v in padding.values()] == [(v.dtype, v.shape) for v in real.values()]
    assert padding["data"].tobytes() == b"\xff\0"
    with pytest.raises(RuntimeError, match="not divisible"):
        dicts(shard(0, padded=1))
    with pytest.raises(RuntimeError, match="needs num_padded"):
        MindDataset(ten, ["n"], padded_sample={"n": 0})


def saved(tmp_path, *values, name="x", **options):
    ds.GeneratorDataset([(value,) for value in values], [name], shuffle=False).save(tmp_path / "a", **options)
    return tmp_path / "a"


@pytest.mark.parametrize(
    ("value", "field", "stored"),
    [
        (np.True_, {"type": "int32"}, 1),
        (np.uint32(2**32 - 1), {"type": "int64"}, 2**32 - 1),
        (np.float16(0.5), {"type": "float32"}, 0.5),
        (ascus.Tensor(0.5, ascus.bfloat16).asnumpy(), {"type": "float32"}, 0.5),
        (np.array("é"), {"type": "string"}, "é"),
        (np.array([b"a\0"]), {"type": "bytes"}, b"a\0"),
        (np.ones((1, 2), np.int8), {"type": "int32", "shape": [-1, 2]}, ("int32", (1, 2), [[1, 1]])),
    ],
)
def test_the_types_that_save_stores(tmp_path, value, field, stored):
    reader = FileReader(saved(tmp_path, value, name="x/y"))
    assert (reader.schema(), plain(reader.get_next())) == ({"x_y": field}, [{"x_y": stored}])


def test_save_keeps_every_row(ten, tmp_path):
    MindDataset(ten, shuffle=False).save(tmp_path / "copy")
    assert plain(read(tmp_path / "copy")) == plain(make_rows(range(10)))
    saved(tmp_path, *range(2500), num_files=2)
    assert sorted(row["x"] for row in read(tmp_path / "a1")) == list(range(2500))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([np.ones((2, 2)), np.ones((1, 4))], "may vary only in its first size"),
        ([1, 1.5], "may vary only"),
        ([np.array(["a", "b"])], "single strings"),
        ([np.uint64(1), np.uint64(2**63)], "row 1 .* out of the range"),
    ],
)
def test_a_save_that_fails_leaves_nothing(tmp_path, values, message):
    with pytest.raises(RuntimeError, match=message):
        saved(tmp_path, *values)
    assert os.listdir(tmp_path) == []
