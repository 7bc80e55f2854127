"""Filters, and datasets that are joined or split."""

import pickle

import numpy as np
import pytest

from ascus import dataset as ds
from tests.dataset.helpers import epochs, numbers, table, values


def named(name, items, **options):
    return ds.GeneratorDataset(items, name, **(options or {"shuffle": False}))


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda: numbers(7).filter(lambda n: n % 3 == 0), [0, 3, 6]),
        (lambda: numbers(70).filter(lambda n: n > 66, "n", 4).batch(2), [[67, 68], [69]]),
        (lambda: numbers(3).filter(lambda n: False).repeat(), []),
        (lambda: numbers(3).repeat().filter(lambda n: n == 1).take(4), [1] * 4),
        (lambda: numbers(2) + numbers(3), [0, 1, 0, 1, 2]),
        (lambda: numbers(1).concat([numbers(2).skip(2), numbers(2)]).repeat(2), [0, 0, 1] * 2),
        (lambda: (numbers(1) + numbers(2).repeat()).take(4), [0, 0, 1, 0]),
        (lambda: sum([numbers(1)] * 1200, numbers(1)), [0] * 1201),
        (lambda: numbers(3).flat_map(lambda n: numbers(int(n) + 1)), [0, 0, 1, 0, 1, 2]),
        (lambda: numbers(2).zip(named("m", [5, 6, 7])), [5, 6]),
        (lambda: ds.zip((numbers(3), named("m", [5, 6]).repeat())), [5, 6, 5]),
    ],
)
def test_rows_and_size(make, expected):
    data = make()
    assert values(data) == expected
    assert len(data) == len(expected)


WHOLE_READS = {
    "save": lambda data, folder: data.save(folder / "saved") or len(ds.MindDataset(folder / "saved")),
    "flat_map": lambda data, folder: len(data.flat_map(lambda *row: numbers(1))),
    "vocabulary": lambda data, folder: len(ds.text.Vocab.from_dataset(data, "word").vocab()),
}


@pytest.mark.parametrize("read", WHOLE_READS.values(), ids=WHOLE_READS)
def test_what_reads_every_row_needs_a_dataset_that_ends(read, tmp_path):
    words = named("word", ["a", "b", "c"])
    for endless in (words.repeat(), words.repeat().repeat(2).take(), words + words.repeat()):
        with pytest.raises(ValueError, match="repeats for ever"):
            read(endless, tmp_path)
    ending = words.repeat().take(2), words.repeat().zip(numbers(2)), words.repeat().split([2, 1], False)[0]
    for number, data in enumerate(ending):
        (folder := tmp_path / str(number)).mkdir()
        assert read(data, folder) == 2


def test_filter_sees_the_columns_that_it_names():
    data = ds.zip((numbers(3), named("m", [5, 1, 7])))
    assert table(data.filter(lambda n, m: n == m)) == [[1, 1]]
    assert table(data.filter(lambda m: m > 5, "m")) == [[2, 7]]


def test_zipped_sources_shuffle_alike_only_with_a_seed():
    data = ds.zip((named("a", range(50), shuffle=True), named("b", range(50), shuffle=True)))
    assert any(a != b for a, b in table(data))
    ds.config.set_seed(1)
    assert all(a == b for a, b in table(data))


def test_queries_reach_through_operations(tmp_path):
    for name in ("cat", "dog"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "1.jpg").write_bytes(b"\xff\xd8\xff")
    source = ds.ImageFolderDataset(str(tmp_path))
    source.input_indexs = (0,)
    data = (source.batch(2) + source.batch(2)).repeat(3)
    assert (data.num_classes(), data.get_class_indexing()) == (2, {"cat": 0, "dog": 1})
    assert (data.get_batch_size(), data.input_indexs, data.is_shuffled(), data.is_sharded()) == (
        2,
        (0,),
        True,
        False,
    )
    assert (numbers().num_classes(), numbers().get_class_indexing()) == (None, {})


def test_metadata_is_hidden_until_it_is_renamed():
    data = ds.GeneratorDataset([(1, 2)], ["a", "_meta-b"])
    assert (table(data), data.get_col_names()) == ([[1]], ["a"])
    assert table(data.rename("_meta-b", "b")) == [[1, 2]]


@pytest.mark.parametrize("shuffle", [False, True])
def test_shards_of_a_concatenation_cover_it_once(shuffle):
    shards = []
    for shard_id in range(3):
        data = named("n", range(7), shuffle=shuffle).map(abs) + named("n", range(7, 11))
        data.use_sampler(ds.DistributedSampler(3, shard_id, shuffle=False))
        shards.append(values(data))
        assert len(data) == len(shards[-1])
    assert sorted(np.concatenate(shards)) == list(range(11))
    assert (shards == [[0, 3, 6, 9], [1, 4, 7, 10], [2, 5, 8]]) != shuffle


def test_a_random_sampler_interleaves_a_concatenation():
    data = numbers(30) + named("n", range(30, 60))
    data.use_sampler(ds.RandomSampler())
    first, second = epochs(data, 2)
    assert list(range(60)) != first != second
    assert [n for n in first if n < 30] + [n for n in first if n >= 30] == list(range(60))


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [([3, 7], [3, 7]), ([0.5, 0.5], [5, 5]), ([0.33, 0.33, 0.34], [4, 3, 3]), ([0.15, 0.15, 0.7], [1, 2, 7])],
)
def test_split_sizes(sizes, expected):
    parts = [values(part) for part in numbers(10).split(sizes, randomize=False)]
    assert [len(part) for part in parts] == expected
    assert np.concatenate(parts).tolist() == list(range(10))


SPLIT_INPUTS = {
    "ordered": lambda: numbers(60),
    "shuffled": lambda: numbers(60, shuffle=True),
    "mapped": lambda: numbers(60, shuffle=True).map(abs),
    "buffered": lambda: numbers(60).shuffle(20),
    "joined": lambda: numbers(30, shuffle=True) + named("n", range(30, 60), shuffle=True),
    "iterable": lambda: ds.GeneratorDataset(lambda: iter(range(60)), "n"),
}


@pytest.mark.parametrize("randomize", [False, True])
@pytest.mark.parametrize("name", SPLIT_INPUTS)
def test_parts_never_share_a_row(name, randomize):
    whole = SPLIT_INPUTS[name]()
    train, test = whole.split([0.75, 0.25], randomize)
    assert (len(train), len(test), len(whole)) == (45, 15, 60)
    passes = [*epochs(train, 2), values(train)]
    for rows in passes:
        assert sorted(rows + values(test)) == list(range(60))
    assert len(set(map(tuple, passes))) == (3 if whole.is_shuffled() else 1)
    assert (passes[0] == list(range(45))) == (name in ("ordered", "iterable") and not randomize)


def test_a_part_maps_only_its_own_rows():
    seen = []
    _, test = numbers(50).map(lambda n: (seen.append(int(n)), n)[1]).split([45, 5])
    assert values(test) == seen


def test_a_part_of_a_source_can_be_sharded():
    shards = []
    for shard_id in range(2):
        train, test = numbers(20, shuffle=True).split([16, 4])
        train.use_sampler(ds.DistributedSampler(2, shard_id))
        shards += values(train)
    assert sorted(shards + values(test)) == list(range(20))


def test_combined_datasets_pickle():
    _, part = (numbers(4) + numbers(4).filter(bool).sync_wait("ready", 9)).split([3, 4])
    assert values(pickle.loads(pickle.dumps(part))) == values(part)


@pytest.mark.parametrize(
    ("run", "error", "message"),
    [
        (lambda: values(numbers().filter(lambda n: "yes")), RuntimeError, "must give one bool"),
        (lambda: len(numbers().filter(lambda n: 1 // 0)), RuntimeError, "ZeroDivisionError"),
        (lambda: values(numbers().zip(numbers())), RuntimeError, "two columns named 'n'"),
        (lambda: values(numbers() + named("m", [1])), RuntimeError, "the same columns"),
        (lambda: values(numbers() + named("n", [1.5])), RuntimeError, "one dtype and rank"),
        (lambda: numbers() + 3, TypeError, "each dataset"),
        (lambda: ds.zip((numbers(),)), ValueError, "at least two"),
        (lambda: numbers().flat_map(lambda row: row), TypeError, "each result of func"),
        (
            lambda: (numbers() + numbers()).use_sampler(ds.DistributedSampler(2, 0)),
            ValueError,
            "shuffle=False",
        ),
        (
            lambda: (numbers() + numbers()).use_sampler(ds.SequentialSampler()),
            TypeError,
            "DistributedSampler",
        ),
        (lambda: numbers().split([1, 2]), RuntimeError, "10 rows"),
        (lambda: numbers().split([0.01, 0.99]), RuntimeError, "empty"),
        (lambda: numbers().split([0.5, 0.4]), ValueError, "add up to 1"),
        (lambda: numbers().split([5, 0.5]), ValueError, "ints or some floats"),
        (lambda: numbers(num_shards=2, shard_id=0).split([2, 3]), RuntimeError, "sharded"),
    ],
)
def test_errors(run, error, message):
    with pytest.raises(error, match=message):
        run()
