"""Real files, which must read as `expected.json` says."""

import json

import numpy as np
import pytest

from ascus.dataset import MindDataset, Schema, TFRecordDataset
from ascus.mindrecord import FileReader
from tests.mindrecord.helpers import dicts


def expected(samples, kind):
    files = json.loads((samples / "expected.json").read_text())["files"]
    found = [(samples / name, entry) for name, entry in files.items() if entry["kind"] == kind]
    assert found
    return found


def check_column(values, wanted):
    if wanted["dtype"] == "string":
        assert values[0].item() == wanted["first"]
        assert sum(len(value.item().encode()) for value in values) == wanted["total_bytes"]
    elif wanted["dtype"] == "bytes":
        joined = b"".join(values)
        assert (len(joined), sum(joined)) == (wanted["total_bytes"], wanted["sum"])
    else:
        numbers = [number for value in values for number in value.ravel().tolist()]
        assert (values[0].dtype, list(values[0].shape)) == (wanted["dtype"], wanted["first_shape"])
        assert len(numbers) == wanted["elements"]
        assert sum(numbers) == (pytest.approx(wanted["sum"]) if "float" in wanted["dtype"] else wanted["sum"])


def test_mindrecord(samples):
    for path, entry in expected(samples, "mindrecord"):
        rows = dicts(MindDataset([path], shuffle=False))
        assert (len(rows), FileReader(path).schema()) == (entry["rows"], entry["schema"])
        assert len(MindDataset(path)) == entry["rows"] * len(entry["shards"])
        for name, wanted in entry["columns"].items():
            check_column(
                [row[name].tobytes() if wanted["dtype"] == "bytes" else row[name] for row in rows], wanted
            )


def test_tfrecord(samples):
    for path, entry in expected(samples, "tfrecord"):
        schema = Schema()
        for name, wanted in entry["columns"].items():
            schema.add_column(name, wanted["dtype"].replace("bytes", "string"))
        rows = dicts(TFRecordDataset(path, schema, shuffle=False, compression_type=entry["compression"]))
        assert len(rows) == entry["rows"]
        for name, wanted in entry["columns"].items():
            is_bytes = wanted["dtype"] == "bytes"
            check_column(["".join(row[name]).encode() if is_bytes else row[name] for row in rows], wanted)


def test_tfrecord_schema_files(samples):
    for path, entry in expected(samples, "tfrecord_schema"):
        file, stored = next(pair for pair in expected(samples, "tfrecord") if pair[0].parent == path.parent)
        rows = dicts(TFRecordDataset(file, path, compression_type=stored["compression"]))
        assert len(rows) == min(entry["numRows"], stored["rows"])
        assert list(rows[0]) == sorted(entry["columns"])
        for name, wanted in entry["columns"].items():
            value = rows[0][name]
            assert value.dtype.type == np.dtype(wanted["type"].replace("string", "U")).type
            assert list(value.shape) == wanted.get("shape", list(value.shape))


def test_bytes_are_padded_with_spaces_without_a_schema(samples):
    rows = dicts(TFRecordDataset(samples / "data/dataset/testTextTFRecord/text.tfrecord"))
    assert sum(int(row["words"].sum()) for row in rows) == 5076
