"""`FileWriter`, as `FileReader` and `MindPage` see its files."""

import json
import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from ascus.mindrecord import SUCCESS, FileReader, FileWriter, MindPage
from tests.mindrecord.helpers import SCHEMA, make_rows, plain, read, small_writer, write


def numbers(path):
    return [row["n"] for row in read(path)]


def test_every_kind_of_field_comes_back(ten):
    reader = FileReader(ten)
    assert (reader.len(), reader.schema()) == (10, SCHEMA)
    assert plain(reader.get_next()) == plain(make_rows(range(10)))


def test_the_default_sizes_and_what_calls_return(tmp_path):
    writer = FileWriter(str(tmp_path / "a"))
    assert writer.add_schema(SCHEMA) == 0
    assert [writer.add_index(["n"]), writer.write_raw_data(make_rows([7])), writer.commit()] == [SUCCESS] * 3
    assert sorted(os.listdir(tmp_path)) == ["a", "a.db"]
    assert os.path.getsize(tmp_path / "a") // 2**20 == 16 + 32
    assert numbers(tmp_path / "a") == [7]


def test_any_shard_names_the_set_and_a_list_only_its_own(ten):
    assert numbers(ten[:-1] + "2") == list(range(10))
    assert numbers([ten[:-1] + "3", ten]) == [8, 9, 0, 1, 2]


def test_a_link_to_a_shard_names_its_set(ten, tmp_path):
    (tmp_path / "link").symlink_to(ten)
    assert numbers(tmp_path / "link") == list(range(10))


def test_more_shards_than_are_held_open_or_have_rows(tmp_path):
    first = write(tmp_path / "a", make_rows(range(5)), shards=130)
    assert first.endswith("a000")
    before = len(os.listdir("/proc/self/fd"))
    reader = FileReader(first)
    assert len(os.listdir("/proc/self/fd")) < before + 5
    assert [row["n"] for row in reader.get_next()] == list(range(5))


def test_rows_written_one_at_a_time_fill_the_shards_evenly(tmp_path):
    writer = small_writer(tmp_path / "a", shards=3)
    for row in make_rows(range(7)):
        writer.write_raw_data([row])
    writer.commit()
    assert [numbers([f"{tmp_path}/a{i}"]) for i in range(3)] == [[0, 3, 6], [1, 4], [2, 5]]


@pytest.mark.parametrize("parallel", [False, True])
def test_rows_over_many_pages_from_several_threads(tmp_path, parallel):
    rows = [row | {"data": b"d" * 900, "name": "x" * 400} for row in make_rows(range(400))]
    writer = small_writer(tmp_path / "a", shards=2)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda i: writer.write_raw_data(rows[i : i + 50], parallel), range(0, 400, 50)))
    writer.commit()
    assert plain(sorted(read(tmp_path / "a0"), key=lambda row: row["n"])) == plain(rows)


def test_append_shows_nothing_until_commit_and_spares_open_readers(ten):
    early = FileReader(ten)
    os.chmod(ten, 0o640)
    writer = FileWriter.open_for_append(ten)
    writer.write_raw_data(make_rows(range(10, 14)))
    assert numbers(ten) == list(range(10))
    writer.commit()
    assert numbers(ten) == [0, 1, 2, 10, 3, 4, 5, 11, 6, 7, 12, 8, 9, 13]
    assert plain(early.get_next()) == plain(make_rows(range(10)))
    assert os.stat(ten).st_mode & 0o777 == 0o640
    with pytest.raises(RuntimeError, match="layout is fixed"):
        FileWriter.open_for_append(ten).add_schema(SCHEMA)


def test_an_append_cut_short_between_index_and_shard_keeps_the_old_rows(tmp_path):
    path = write(tmp_path / "a", make_rows(range(3)))
    old = (tmp_path / "a").read_bytes()
    writer = FileWriter.open_for_append(path)
    writer.write_raw_data(make_rows([3]))
    writer.commit()
    (tmp_path / "a").write_bytes(old)
    assert numbers(path) == [0, 1, 2]


def test_of_two_appends_at_once_the_later_is_refused(ten):
    writers = [FileWriter.open_for_append(ten) for _ in range(2)]
    for n, writer in enumerate(writers, 10):
        writer.write_raw_data(make_rows([n]))
    writers[0].commit()
    with pytest.raises(RuntimeError, match="changed since"):
        writers[1].commit()
    assert sorted(numbers(ten)) == list(range(11))


def test_files_are_replaced_only_on_request_and_only_at_commit(tmp_path):
    path = write(tmp_path / "a", make_rows([1]))
    with pytest.raises(RuntimeError, match="already exist"):
        write(path, make_rows([2]))
    writer = small_writer(path, overwrite=True)
    writer.write_raw_data(make_rows([3]))
    del writer
    assert (numbers(path), sorted(os.listdir(tmp_path))) == ([1], ["a", "a.db"])
    assert numbers(write(path, make_rows([4]), overwrite=True)) == [4]


def test_a_set_may_be_empty(tmp_path):
    assert read(write(tmp_path / "a", [])) == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"n": 1.5}, "'n' must be an integer"),
        ({"n": 2**31}, "out of the range of int32"),
        ({"score": "1"}, "'score' must be a number"),
        ({"name": b"a"}, "'name' must be a str"),
        ({"name": "\udc80"}, "not UTF-8"),
        ({"data": "a"}, "'data' must be bytes"),
        ({"pairs": np.arange(3)}, r"cannot become \[-1, 2\]"),
        ({"pairs": np.array([2**63, 0], np.uint64)}, "int64 cannot hold"),
        ({"pairs": np.array([0.5, 0])}, "array of integers"),
        ({"point": ["a", "b"]}, "array of numbers"),
        ({"data": bytes(40_000)}, "set_page_size"),
    ],
)
def test_a_bad_row_is_named_and_its_call_adds_nothing(tmp_path, change, message):
    writer = small_writer(tmp_path / "a", shards=2)
    with pytest.raises(RuntimeError, match=message):
        writer.write_raw_data([*make_rows(range(3)), make_rows([3])[0] | change])
    writer.write_raw_data(make_rows([8, 9]))
    writer.commit()
    assert plain(read(tmp_path / "a0")) == plain(make_rows([8, 9]))


def test_values_take_the_types_of_their_fields(tmp_path):
    row = {"n": np.uint8(1), "label": True, "score": 2, "name": np.str_("a"), "data": bytearray(b"b")}
    row |= {"pairs": [1, 2], "point": np.ones((1, 2)), "ignored": None}
    assert plain(read(write(tmp_path / "a", [row]))) == [
        {"n": 1, "label": 1, "score": 2.0, "name": "a", "data": b"b"}
        | {"pairs": ("int64", (1, 2), [[1, 2]]), "point": ("float32", (2,), [1, 1])}
    ]


@pytest.mark.parametrize(
    "schema",
    [
        {},
        {"a-b": {"type": "int32"}},
        {"a": {"type": "int8"}},
        {"a": {"type": "int32", "size": 1}},
        {"a": {"type": "string", "shape": [-1]}},
        {"a": {"type": "int32", "shape": [-1, -1]}},
        {"a": {"type": "int32", "shape": [0]}},
    ],
)
def test_bad_schemas(tmp_path, schema):
    with pytest.raises(ValueError, match="add_schema"):
        FileWriter(tmp_path / "a").add_schema(schema)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda w: w.add_index(["data"]), "without a shape"),
        (lambda w: w.add_index("n"), "list of str"),
        (lambda w: w.add_schema(SCHEMA), "one schema"),
        (lambda w: w.set_page_size(2**15 + 1), "multiple of 4"),
        (lambda w: w.set_header_size(1), "from 16384"),
        (lambda w: w.write_raw_data([{}]), "row 0 .* lacks the field"),
        (lambda w: (w.commit(), w.write_raw_data([])), "is committed"),
        (lambda w: FileWriter("a", 1001), "from 1 to 1000"),
        (lambda w: FileWriter("a/"), "name of a file"),
        (lambda w: FileWriter("a").commit(), "add_schema first"),
        (lambda w: small_writer(w._paths[0] + "/b").commit(), "does not exist"),
    ],
)
def test_misuse(tmp_path, call, message):
    with pytest.raises(RuntimeError, match=message):
        call(small_writer(tmp_path / "a"))


def test_a_full_header_is_reported_by_the_write_that_fills_it(tmp_path):
    writer = small_writer(tmp_path / "a", {"data": {"type": "bytes"}})
    writer.write_raw_data([{"data": b"kept"}])
    with pytest.raises(RuntimeError, match="set_header_size"):
        writer.write_raw_data([{"data": bytes(20_000)}] * 200)
    writer.commit()
    assert read(tmp_path / "a") == [{"data": b"kept"}]


def test_the_index_holds_its_fields(tmp_path):
    writer = small_writer(tmp_path / "a")
    writer.add_index(["name", "score"])
    writer.write_raw_data(make_rows([1, 2]))
    writer.commit()
    with closing(sqlite3.connect(tmp_path / "a.db")) as index:
        rows = index.execute("SELECT ROW_ID, name_0, score_0 FROM INDEXES").fetchall()
    assert rows == [(0, "né1", 0.25), (1, "né0", 0.5)]


def test_names_that_sqlite_confuses(tmp_path):
    row = {"a": 1, "A": 2, "inc": 3, "1st": 4}
    assert read(write(tmp_path / "a", [row], dict.fromkeys(row, SCHEMA["n"]))) == [row]


def test_a_reader_keeps_its_place_until_closed(ten):
    reader = FileReader(ten, columns=["n"])
    assert [next(reader.get_next()) for _ in range(2)] == [{"n": 0}, {"n": 1}]
    reader.close()
    with pytest.raises(RuntimeError, match="closed"):
        next(reader.get_next())
    with pytest.raises(ValueError, match="no column 'z'"):
        FileReader(ten, columns=["z"])


def test_pages_of_categories(ten):
    pages = MindPage(ten)
    assert pages.candidate_fields == ["label", "n", "name", "score"]
    with pytest.raises(RuntimeError, match="first set category_field"):
        pages.read_category_info()
    pages.category_field = "label"
    categories = json.loads(pages.read_category_info())["categories"]
    assert [(c["id"], c["name"], c["count"]) for c in categories] == [(0, "0", 4), (1, "1", 3), (2, "2", 3)]
    assert plain(pages.read_at_page_by_id(0, 1, 3)) == plain(make_rows([9]))
    assert plain(pages.read_at_page_by_name("2", 0, 2)) == plain(make_rows([2, 5]))
    for call in (
        lambda: pages.read_at_page_by_id(3, 0, 1),
        lambda: pages.read_at_page_by_id(0, 2, 2),
        lambda: pages.read_at_page_by_name("7", 0, 1),
        lambda: setattr(pages, "category_field", "data"),
    ):
        with pytest.raises(ValueError, match=r"must be|no row has"):
            call()
