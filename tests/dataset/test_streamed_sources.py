"""The order, shards and length of files that are read from start to end."""

import os

import pytest

from ascus import _sources
from ascus import dataset as ds
from ascus.dataset._listing import Dense, Listing
from ascus.dataset._planner import Planner
from ascus.dataset._source import StreamedSource
from tests.dataset.helpers import epochs, values

FILES = {"a": [0, 1, 2], "b": [], "c": [10, 11, 12, 13, 14], "d": [20, 21]}
ROWS = [row for rows in FILES.values() for row in rows]


class Numbers(StreamedSource):
    def _files(self):
        return list(FILES)

    def _reader(self):
        tables = [Listing({"n": Dense(rows, "int64")}).table(Planner()) for rows in FILES.values()]
        return _sources.table_reader(map(os.fsencode, FILES), tables)


class WholeFiles(Numbers):
    shard_equal_rows = False


@pytest.mark.parametrize(
    ("source", "options", "order"),
    [
        (Numbers, {}, ROWS),
        (Numbers, {"num_samples": 4}, ROWS[:4]),
        (Numbers, {"num_samples": 40}, ROWS),
        (Numbers, {"num_parallel_workers": 2}, [0, 20, 1, 21, 2, 10, 11, 12, 13, 14]),
        (Numbers, {"num_shards": 3, "shard_id": 0}, [0, 1, 2, 10]),
        (Numbers, {"num_shards": 3, "shard_id": 2}, [20, 21, 0, 1]),
        (Numbers, {"num_shards": 30, "shard_id": 13}, [10]),
        (WholeFiles, {"num_shards": 2, "shard_id": 0}, ROWS[:8]),
        (WholeFiles, {"num_shards": 5, "shard_id": 4}, []),
    ],
)
def test_unshuffled_order(source, options, order):
    data = source(shuffle=False, **{"num_parallel_workers": 1, **options})
    assert len(data) == len(order)
    assert epochs(data, 2) == [order, order]


def files_of(order):
    return [row // 10 for row in order]


@pytest.mark.parametrize("level", [True, ds.Shuffle.FILES, ds.Shuffle.INFILE])
def test_shuffling_depends_on_the_seed_and_epoch_alone(level):
    ds.config.set_seed(3)
    orders = epochs(Numbers(shuffle=level, num_parallel_workers=1), 6)
    assert epochs(Numbers(shuffle=level, num_parallel_workers=4), 6) == orders
    assert all(sorted(order) == ROWS for order in orders)
    assert len(set(map(tuple, orders))) > 1
    files_in_order = all(files_of(order) == files_of(ROWS) for order in orders)
    rows_in_order = all(sorted(order, key=lambda row: row // 10) == ROWS for order in orders)
    assert (files_in_order, rows_in_order) == (level is ds.Shuffle.INFILE, level is ds.Shuffle.FILES)


@pytest.mark.parametrize("source", [Numbers, WholeFiles])
def test_unseeded_shards_cover_every_row_once(source):
    shards = [epochs(source(num_shards=2, shard_id=shard), 4) for shard in range(2)]
    assert [sorted(first + second) for first, second in zip(*shards, strict=True)] == [ROWS] * 4


def test_patterns(tmp_path):
    for name in ("b.txt", "a.txt", "[a].txt"):
        (tmp_path / name).touch()
    data = Numbers()
    found = data._matching([tmp_path / "?.txt", tmp_path / "[a].txt"])
    assert [os.path.basename(path) for path in found] == ["[a].txt", "a.txt", "b.txt"]
    with pytest.raises(ValueError, match=r"no file matches .*\*\.csv"):
        data._matching(tmp_path / "*.csv")
    assert sorted(values(data)) == ROWS
