"""The samples were written by a release, and must open in every later one. Never write them anew."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from ascus.dataset import MindDataset
from ascus.mindrecord import FileReader, FileWriter, MindPage, set_enc_key
from tests.mindrecord.helpers import column, plain

PATH = Path(__file__).with_name("sample.mindrecord")
ROWS = [
    {
        "bytes": b"\0\xff\0",
        "float32": 0.25,
        "float32s": np.array([[1.5, -np.inf]], np.float32),
        "float64": 1e-300,
        "float64s": np.array([0.1]),
        "int32": -(2**31),
        "int32s": np.array([1, -200, 2**31 - 1], np.int32),
        "int64": 2**63 - 1,
        "int64s": np.array([[0, 2**15], [-(2**63), -129]]),
        "string": "señal 🍄",
    },
    {
        "bytes": b"",
        "float32": -2.0,
        "float32s": np.array([[0, 1], [2, 3]], np.float32),
        "float64": 3.0,
        "float64s": np.array([]),
        "int32": 7,
        "int32s": np.array([], np.int32),
        "int64": -1,
        "int64s": np.array([[1, 2], [3, 4]]),
        "string": "",
    },
]


@pytest.mark.parametrize(
    ("name", "key"), [(PATH.name, None), ("sample-aes-gcm.mindrecord", "0123456789abcdef")]
)
def test_the_stored_file_opens(request, name, key):
    path = PATH.with_name(name)
    request.addfinalizer(lambda: set_enc_key(None))
    set_enc_key(key)
    assert plain(FileReader(path).get_next()) == plain(ROWS)
    assert column(MindDataset(path, shuffle=False), "int32") == [-(2**31), 7]
    assert MindPage(path).candidate_fields == ["int32", "string"]


def test_the_stored_file_takes_more_rows(tmp_path):
    shutil.copy(f"{PATH}.db", tmp_path)
    writer = FileWriter.open_for_append(path := shutil.copy(PATH, tmp_path))
    writer.write_raw_data(ROWS)
    writer.commit()
    assert plain(FileReader(path).get_next()) == plain(ROWS * 2)
