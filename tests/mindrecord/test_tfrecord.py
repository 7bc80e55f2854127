import gzip
import json
import zlib

import pytest

from ascus.dataset import Schema, TFRecordDataset, deserialize, serialize
from tests.mindrecord.helpers import column, dicts, plain, tfrecords

FEATURES = {"n": [-5], "words": [b"ab", b"c"], "grid": [1.0, 2.0, 3.0, 4.5]}


@pytest.fixture
def one(tmp_path):
    (tmp_path / "one").write_bytes(tfrecords([FEATURES] * 3))
    return tmp_path / "one"


@pytest.fixture
def three(tmp_path):
    """A pattern for files of the rows 0-3, 4-5 and 6."""
    for name, numbers in enumerate([range(4), [4, 5], [6]]):
        (tmp_path / f"{name}.tf").write_bytes(tfrecords({"n": [n]} for n in numbers))
    return f"{tmp_path}/*.tf"


def test_without_a_schema(one):
    dataset = TFRecordDataset(one)
    assert (len(dataset), dataset.get_col_names()) == (3, ["grid", "n", "words"])
    assert plain(dicts(dataset))[0] == {
        "grid": ("float32", (4,), [1, 2, 3, 4.5]),
        "n": ("int64", (1,), [-5]),
        "words": ("uint8", (4,), list(b"abc ")),
    }
    assert TFRecordDataset(one, columns_list=["n", "grid"]).get_col_names() == ["n", "grid"]


def test_a_schema_gives_types_and_shapes(one):
    schema = Schema()
    schema.add_column("n", "int16", [])
    schema.add_column("grid", "float32", [-1, 2])
    schema.add_column("words", "string")
    row = dicts(TFRecordDataset(one, schema))[0]
    assert row.pop("words").tolist() == ["ab", "c"]
    assert plain([row]) == [{"n": ("int16", (), -5), "grid": ("float32", (2, 2), [[1, 2], [3, 4.5]])}]


def test_a_schema_file_limits_the_rows(one, tmp_path):
    path = tmp_path / "schema.json"
    path.write_text(json.dumps({"numRows": 2, "columns": {"n": {"type": "int32", "rank": 1}}}))
    assert plain(dicts(TFRecordDataset(one, path))) == [{"n": ("int32", (1,), [-5])}] * 2
    assert len(TFRecordDataset(one, path, num_samples=3)) == 3
    assert column(deserialize(serialize(TFRecordDataset(one, path)))) == [-5] * 2


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (("z", "int32"), "no feature 'z'"),
        (("n", "string"), "holds numbers"),
        (("grid", "float32", [3]), "shape"),
    ],
)
def test_a_schema_that_does_not_fit(one, entry, message):
    schema = Schema()
    schema.add_column(*entry)
    with pytest.raises(RuntimeError, match=f"record 0 of '.*one'.*{message}"):
        dicts(TFRecordDataset(one, schema))


@pytest.mark.parametrize(("kind", "compress"), [("GZIP", gzip.compress), ("ZLIB", zlib.compress)])
def test_compression(tmp_path, kind, compress):
    path = tmp_path / "a"
    path.write_bytes(compress(tfrecords([{"n": [1], "long": [b"x" * 999]}]) * 200))
    dataset = TFRecordDataset(path, compression_type=kind)
    assert (len(dataset), column(dataset)) == (200, [1] * 200)
    with pytest.raises(RuntimeError, match=f"compression_type='{kind}'"):
        dicts(TFRecordDataset(path))


def test_order_and_shards(three):
    def numbers(**options):
        return column(TFRecordDataset(three, shuffle=False, num_parallel_workers=1, **options))

    assert numbers() == sorted(column(TFRecordDataset(three))) == list(range(7))
    assert [numbers(num_shards=2, shard_id=i) for i in (0, 1)] == [[0, 1, 2, 3, 6], [4, 5]]
    assert numbers(num_shards=2, shard_id=1, shard_equal_rows=True) == [4, 5, 6, 0]
    with pytest.raises(RuntimeError, match="too few for 4 shards"):
        numbers(num_shards=4, shard_id=0)
    with pytest.raises(RuntimeError, match="no column 'z'"):
        numbers(columns_list=["z"])
