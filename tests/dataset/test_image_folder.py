import copy
import os
import pickle
import unicodedata
from pathlib import Path

import numpy as np
import pytest

from ascus import dataset as ds
from ascus.dataset import vision
from tests.dataset.corpora import picture, pixels, write
from tests.dataset.helpers import arrays, values


def rows(data):
    """The number of each row's picture, and its label."""
    numbers = {picture(number): number for number in range(10)}
    return [(numbers[image.tobytes()], int(label)) for image, label in arrays(data)]


def in_order(folder, **options):
    return ds.ImageFolderDataset(folder, shuffle=False, **options)


def test_folders_as_people_save_them(tmp_path):
    write(tmp_path, {"猫/一.JPG": 3, "猫/二.Jpeg": 4, "a b/IMG 1.PNG": 0, "a b/no suffix": 1, "Éa/é.jpg": 2})
    litter = [
        ".DS_Store",
        "a b/.DS_Store",
        "a b/._IMG 1.PNG",
        "猫/Thumbs.db",
        "猫/desktop.ini",
        "猫/notes.TXT",
    ]
    litter += ["__MACOSX/猫/._一.JPG", ".ipynb_checkpoints/x.jpg", "README.md", "Éa/é.jpg:Zone.Identifier"]
    write(tmp_path, dict.fromkeys(litter, "no image"))
    data = in_order(tmp_path)
    assert rows(data) == [(0, 0), (1, 0), (2, 1), (3, 2), (4, 2)]
    assert data.get_class_indexing() == {"a b": 0, "Éa": 1, "猫": 2}
    assert rows(in_order(tmp_path, extensions=[".jpg", ".JPEG"])) == [(2, 1), (3, 2), (4, 2)]


def test_class_indexing_finds_a_folder_that_macos_named(tmp_path):
    write(tmp_path, {unicodedata.normalize("NFD", "émeu/1.jpg"): 1, "cat/1.jpg": 2})
    assert rows(in_order(tmp_path, class_indexing={"émeu": 7})) == [(1, 7)]


def test_links_are_followed(tmp_path):
    write(tmp_path, {"store/1.jpg": 1})
    (tmp_path / "set/b").mkdir(parents=True)
    (tmp_path / "set/a").symlink_to(tmp_path / "store")
    (tmp_path / "set/b/2.jpg").symlink_to(tmp_path / "store/1.jpg")
    assert rows(in_order(tmp_path / "set")) == [(1, 0), (1, 1)]


def test_an_empty_folder_keeps_its_number(tmp_path):
    write(tmp_path, {"a/1.jpg": 0, "c/1.jpg": 1})
    (tmp_path / "b").mkdir()
    assert rows(in_order(tmp_path)) == [(0, 0), (1, 2)]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"1.jpg": 0}, "has no folders"),
        ({"train/cat/1.jpg": 0}, "train' holds only folders"),
        ({"a/.x": 0}, "no samples"),
    ],
)
def test_a_folder_of_the_wrong_depth(tmp_path, files, cause):
    write(tmp_path, files)
    with pytest.raises(RuntimeError, match=cause):
        len(in_order(tmp_path))


def test_images_further_down_are_reported(tmp_path, monkeypatch):
    warnings = []
    monkeypatch.setattr("ascus.log.warning", lambda message, *parts: warnings.append(message % parts))
    write(tmp_path, {"a/1.jpg": 0, "a/more/2.jpg": 1})
    assert rows(in_order(tmp_path)) == [(0, 0)]
    assert ["a/more" in warning for warning in warnings] == [True]


def read_bytes(path):
    return Path(path).read_bytes()


@pytest.mark.parametrize("content", [b"", b"<html>", picture(0)[:50]], ids=["empty", "page", "cut"])
@pytest.mark.parametrize("decrypt", [None, read_bytes])
@pytest.mark.parametrize("in_map", [False, True])
def test_a_corrupt_sample_names_its_file(tmp_path, content, decrypt, in_map):
    write(tmp_path, {"a/1.jpg": 0, "a/坏.jpg": content})
    data = in_order(tmp_path, decode=not in_map, decrypt=decrypt)
    iterator = arrays(data.map(vision.Decode()) if in_map else data)
    np.testing.assert_array_equal(next(iterator)[0], pixels(0))
    with pytest.raises(RuntimeError, match=r"a/坏\.jpg"):
        next(iterator)


def test_a_transform_after_decoding_names_the_file(tmp_path):
    write(tmp_path, {"a/small.jpg": 0})
    with pytest.raises(RuntimeError, match=r"small\.jpg"):
        values(in_order(tmp_path, decode=True).map(vision.Normalize([0, 0], [1, 1])))


@pytest.mark.parametrize("decrypt", [None, read_bytes])
def test_names_that_are_not_utf8(tmp_path, decrypt):
    name = os.fsdecode(b"caf\xe9/\xff.jpg")
    write(tmp_path, {name: 5})
    data = in_order(tmp_path, decrypt=decrypt)
    assert rows(data) == [(5, 0)]
    (tmp_path / name).unlink()
    with pytest.raises(RuntimeError, match=r"caf.*No such file|No such file.*caf"):
        rows(data)


def test_a_pipe_is_an_error_and_no_wait(tmp_path):
    write(tmp_path, {"a/1.jpg": 0})
    os.mkfifo(tmp_path / "a/2.jpg")
    with pytest.raises(RuntimeError, match=r"2\.jpg"):
        rows(in_order(tmp_path))


def test_decrypt(tmp_path):
    write(tmp_path, {"a/1.enc": picture(3)[::-1]})
    data = in_order(tmp_path, decode=True, decrypt=lambda path: read_bytes(path)[::-1])
    np.testing.assert_array_equal(next(arrays(data))[0], pixels(3))
    with pytest.raises(RuntimeError, match=r"decrypt failed on .*1\.enc.*ZeroDivisionError"):
        values(in_order(tmp_path, decrypt=lambda path: 1 / 0))


def test_order_is_the_same_for_any_number_of_workers(tmp_path):
    write(tmp_path, {f"{number % 3}/{number}.jpg": number for number in range(10)})
    ds.config.set_seed(4)
    orders = [rows(ds.ImageFolderDataset(tmp_path, num_parallel_workers=count)) for count in (1, 2, 40)]
    assert orders[0] == orders[1] == orders[2] != sorted(orders[0], key=lambda row: row[::-1])


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda data: pickle.loads(pickle.dumps(data))])
def test_a_used_source_can_be_copied(tmp_path, clone, monkeypatch):
    write(tmp_path, {"a/1.jpg": 1, "b/2.jpg": 2})
    monkeypatch.chdir(tmp_path)
    data = in_order(".")
    monkeypatch.chdir("/")
    assert rows(data) == rows(clone(data)) == [(1, 0), (2, 1)]


@pytest.mark.parametrize(
    "options",
    [
        {"extensions": ".jpg"},
        {"class_indexing": {"a": "0"}},
        {"class_indexing": ["a"]},
        {"decode": 1},
        {"decrypt": 1},
    ],
)
def test_arguments_of_the_wrong_type(tmp_path, options):
    with pytest.raises(TypeError, match=next(iter(options))):
        in_order(tmp_path, **options)
