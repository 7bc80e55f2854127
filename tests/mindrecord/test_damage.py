"""Files that are truncated, altered or of another kind name themselves, and never crash."""

import gzip
import os
import random
import shutil
from pathlib import Path

import pytest

from ascus.dataset import MindDataset, TFRecordDataset
from tests.mindrecord.helpers import dicts, example, framed, make_rows, read, tfrecords, write

FEATURES = {"a": [1, 300], "b": [b"xy", b"z"], "c": [0.5]}


def mutations(content, count):
    """Copies with a few of the bytes that are not padding changed."""
    draw = random.Random(0)
    places = [i for i in range(len(content)) if any(content[max(i - 7, 0) : i + 1])]
    for _ in range(count):
        changed = bytearray(content)
        for place in draw.sample(places, draw.randint(1, 3)):
            changed[place] = draw.choice([0, 0x7F, 0x80, 0xFF, ord("9"), draw.randrange(256)])
        yield bytes(changed)


def refusals(path, contents, load):
    """How many of the contents are refused. Each refusal must name the file."""
    messages = []
    for content in contents:
        path.write_bytes(content)
        try:
            load()
        except RuntimeError as error:
            messages.append(str(error))
    assert [message for message in messages if path.stem not in message] == []
    return len(messages)


@pytest.mark.parametrize("suffix", ["", ".db"])
def test_a_damaged_shard_or_index(tmp_path, suffix):
    shard = write(tmp_path / "victim", make_rows(range(8)))
    path = Path(shard + suffix)
    content = path.read_bytes()
    sizes = [0, 4, 8, 100, len(content) // 2, len(content) - 4096]
    assert refusals(path, [content[:size] for size in sizes], lambda: read(shard)) == len(sizes)
    assert refusals(path, mutations(content, 400), lambda: read(shard)) > 100
    assert refusals(path, mutations(content, 30), lambda: dicts(MindDataset(shard))) > 5


def test_missing_renamed_and_mixed_up_files(ten, tmp_path):
    with pytest.raises(RuntimeError, match=r"without \.db"):
        read(ten + ".db")
    for suffix in ("", ".db"):
        shutil.copy(ten + suffix, f"{tmp_path}/renamed{suffix}")
    with pytest.raises(RuntimeError, match="cannot be renamed"):
        read(tmp_path / "renamed")
    other = write(tmp_path / "other", [{"z": 1}], {"z": {"type": "int32"}})
    with pytest.raises(RuntimeError, match=r"schema of '.*other' is different"):
        read([ten, other])
    os.remove(tmp_path / "ten2.db")
    with pytest.raises(RuntimeError, match=r"ten2\.db"):
        read(ten)
    write(tmp_path / "ten1", make_rows([1]), overwrite=True)
    os.remove(tmp_path / "ten2")
    with pytest.raises(RuntimeError, match="ten2' does not exist"):
        read(ten)
    write(tmp_path / "ten2", make_rows([1]))
    with pytest.raises(RuntimeError, match="ten1' is not of the same set"):
        read(ten)


def test_a_shard_that_shrinks_while_it_is_open(ten):
    dataset = MindDataset(ten)
    assert len(dataset) == 10
    os.truncate(ten, 20_000)
    with pytest.raises(RuntimeError, match="ten0' became shorter"):
        dicts(dataset)


@pytest.mark.parametrize("compression", ["", "GZIP"])
def test_a_damaged_tfrecord_file(tmp_path, compression):
    path = tmp_path / "victim"
    content = tfrecords([FEATURES] * 2)
    content = gzip.compress(content, mtime=0) if compression else content

    def load():
        return dicts(TFRecordDataset(path, shuffle=False, compression_type=compression))

    sizes = [size for size in range(0, len(content), 3) if compression or size != len(content) // 2]
    assert refusals(path, [content[:size] for size in sizes], load) == len(sizes)
    assert refusals(path, mutations(content, 60), load) > 45


def test_damaged_examples_with_good_checksums(tmp_path):
    path = tmp_path / "victim"
    contents = map(framed, mutations(example(FEATURES), 300))
    assert refusals(path, contents, lambda: dicts(TFRecordDataset(path, shuffle=False))) > 100
