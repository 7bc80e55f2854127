"""MindRecord files that pass between Ascus and the real MindSpore."""

import pickle
import subprocess

import pytest

from ascus import mindrecord
from tests.mindrecord.helpers import SCHEMA, make_rows, plain, read, small_writer, write

KEY = "0123456789abcdef"
# Long enough for several pages of both kinds in each shard.
ROWS = [row | {"data": b"d" * 900, "name": "é" * 200} for row in make_rows(range(300))]
ONLY_SCALARS, ONLY_BYTES = {"n": SCHEMA["n"]}, {"data": SCHEMA["data"]}

# One process does both directions, since MindSpore takes seconds to start.
PEER = """
import pickle, sys
import numpy as np
from mindspore import dataset, mindrecord as mr

assert "ascus" not in sys.modules
schema, rows, key = pickle.load(open("given", "rb"))
rows = [row | {k: np.array(row[k], schema[k]["type"]) for k in ("pairs", "point")} for row in rows]

def read(name):
    return list(mr.FileReader(name).get_next())

def write(writer, rows):
    for start in range(0, len(rows), 70):
        writer.write_raw_data(rows[start : start + 70])
    writer.commit()

def create(name, shards):
    writer = mr.FileWriter(name, shards)
    writer.set_header_size(1 << 14)
    writer.set_page_size(1 << 15)
    writer.add_schema(schema)
    write(writer, rows)

seen = {name: read(name) for name in ("ours0", "scalars", "bytes")}
stream = dataset.MindDataset("ours1", shuffle=False).create_dict_iterator(num_epochs=1, output_numpy=True)
seen["stream"] = [(int(row["n"]), row["pairs"].tolist()) for row in stream]
pages = mr.MindPage("ours0")
pages.category_field = "label"
seen["page"] = pages.read_category_info(), [row["n"] for row in pages.read_at_page_by_id(1, 2, 5)]
write(mr.FileWriter.open_for_append("grown"), rows[150:])
create("theirs", 2)
mr.set_enc_key(key)
seen["secret"] = read("secret")
create("their_secret", 1)
pickle.dump(seen, open("seen", "wb"))
"""


def by_number(rows):
    return plain(sorted(rows, key=lambda row: row["n"]))


@pytest.fixture(scope="module")
def exchange(mindspore_python, tmp_path_factory):
    """The folder of both sides' files, and what MindSpore read."""
    folder = tmp_path_factory.mktemp("exchange")
    writer = small_writer(folder / "ours", shards=2)
    writer.write_raw_data(ROWS[:100])
    writer.commit()
    writer = mindrecord.FileWriter.open_for_append(folder / "ours0")
    writer.write_raw_data(ROWS[100:])
    writer.commit()
    write(folder / "grown", ROWS[:150])
    write(folder / "scalars", ROWS[:2], ONLY_SCALARS)
    write(folder / "bytes", ROWS[:2], ONLY_BYTES)
    mindrecord.set_enc_key(KEY)
    try:
        write(folder / "secret", ROWS[:3])
    finally:
        mindrecord.set_enc_key(None)
    # The peer's NumPy may be too old for this one's pickles.
    lists = [row | {name: row[name].tolist() for name in ("pairs", "point")} for row in ROWS]
    (folder / "given").write_bytes(pickle.dumps((SCHEMA, lists, KEY)))
    subprocess.run([mindspore_python, "-I", "-c", PEER], cwd=folder, check=True, timeout=300)
    return folder, pickle.loads((folder / "seen").read_bytes())


def test_mindspore_reads_ours(exchange):
    folder, seen = exchange
    assert plain(seen["ours0"]) == plain(read(folder / "ours0"))
    assert by_number(seen["ours0"]) == plain(ROWS)
    assert sorted(seen["stream"]) == [(row["n"], row["pairs"].tolist()) for row in ROWS]
    assert (seen["scalars"], seen["bytes"]) == ([{"n": 0}, {"n": 1}], [{"data": b"d" * 900}] * 2)
    assert plain(seen["secret"]) == plain(ROWS[:3])


def test_pages_agree(exchange):
    folder, seen = exchange
    pages = mindrecord.MindPage(folder / "ours0")
    pages.category_field = "label"
    assert seen["page"] == (
        pages.read_category_info(),
        [row["n"] for row in pages.read_at_page_by_id(1, 2, 5)],
    )


def test_we_read_and_extend_mindspores(exchange):
    folder, _ = exchange
    assert plain(read(folder / "grown")) == plain(ROWS)
    assert by_number(read(folder / "theirs0")) == plain(ROWS)
    writer = mindrecord.FileWriter.open_for_append(folder / "theirs1")
    writer.write_raw_data(make_rows(range(300, 310)))
    writer.commit()
    assert by_number(read(folder / "theirs0")) == plain(ROWS + make_rows(range(300, 310)))
    mindrecord.set_enc_key(KEY)
    try:
        assert plain(read(folder / "their_secret")) == plain(ROWS)
    finally:
        mindrecord.set_enc_key(None)
