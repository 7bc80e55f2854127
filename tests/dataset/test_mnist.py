import copy
import gzip
import os
import pickle
import struct

import numpy as np
import pytest

import ascus
from ascus import dataset as ds
from ascus.dataset import transforms, vision
from tests.dataset.helpers import arrays, idx_bytes, pictures, values, write_idx, write_mnist

IMAGES, LABELS = "train-images-idx3-ubyte", "train-labels-idx1-ubyte"


@pytest.fixture
def folder(tmp_path):
    write_mnist(tmp_path, range(10))
    write_mnist(tmp_path, [100, 101], "t10k-images-idx3-ubyte.gz", "t10k-labels-idx1-ubyte.gz")
    return tmp_path


@pytest.mark.parametrize("source", [ds.MnistDataset, ds.FashionMnistDataset])
@pytest.mark.parametrize(
    ("usage", "labels"), [("train", [*range(10)]), ("test", [100, 101]), (None, [100, 101, *range(10)])]
)
def test_rows(folder, source, usage, labels):
    data = source(str(folder), usage, shuffle=False)
    assert data.get_col_names() == ["image", "label"]
    assert data.output_shapes() == [[28, 28, 1], []]
    assert data.output_types() == [np.uint8, np.uint32]
    assert len(data) == len(labels)
    assert values(data) == labels
    np.testing.assert_array_equal([image[..., 0] for image, _ in arrays(data)], pictures(labels))


@pytest.mark.parametrize(
    "spell",
    [
        lambda name: name + ".gz",
        lambda name: name.replace("-idx", ".idx"),
        lambda name: name.replace("-", "_") + ".gz",
        lambda name: name.upper() + ".GZ",
        lambda name: "emnist-mnist-" + name,
    ],
)
def test_spellings_of_names(tmp_path, spell):
    write_mnist(tmp_path, [3, 1], spell(IMAGES), spell(LABELS))
    assert values(ds.MnistDataset(tmp_path, shuffle=False)) == [3, 1]


def test_contents_decide_whether_a_file_is_gzipped(tmp_path):
    (tmp_path / f"{IMAGES}.gz").write_bytes(idx_bytes(pictures([4])))
    (tmp_path / LABELS).write_bytes(gzip.compress(idx_bytes(np.array([4]))))
    assert values(ds.MnistDataset(tmp_path)) == [4]


def test_copies_and_strays_are_not_read(tmp_path):
    write_mnist(tmp_path, [3, 1])
    write_mnist(tmp_path, [3, 1], f"{IMAGES}.gz", f"{LABELS}.gz")
    (tmp_path / f"._{IMAGES}").write_text("Finder's")
    (tmp_path / f"{LABELS}.md5").write_text("0123")
    (tmp_path / "t10k-images-idx3-ubyte").mkdir()
    assert values(ds.MnistDataset(tmp_path, shuffle=False)) == [3, 1]


def test_folder_name_that_is_not_utf8(tmp_path):
    folder = tmp_path / os.fsdecode(b"caf\xe9")
    folder.mkdir()
    with pytest.raises(RuntimeError, match="missing"):
        len(ds.MnistDataset(folder))
    write_mnist(folder, [5])
    assert values(ds.MnistDataset(folder)) == [5]


def flip_checksum(data):
    packed = bytearray(gzip.compress(data))
    packed[-6] ^= 1
    return packed


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: b"", "truncated"),
        (lambda data: data[:10], "truncated"),
        (lambda data: data[:-1], "truncated.*7840 bytes, but 7839"),
        (lambda data: gzip.compress(data[:-1]), "truncated.*7840 bytes, but 7839"),
        (lambda data: gzip.compress(data)[:100], "truncated"),
        (lambda data: gzip.compress(data)[:-2], "truncated"),
        (flip_checksum, "corrupt"),
        (lambda data: data + b"\0", "longer"),
        (lambda data: b"<html>Not found</html>", "not an IDX file: it is a web page"),
        (lambda data: gzip.compress(gzip.compress(data)), "compressed with gzip"),
        (lambda data: b"\xef\xbb\xbf" + data, "starts with ef bb bf"),
        (lambda data: idx_bytes(np.arange(10)), "rank 1, but rank 3"),
        (lambda data: data[:4] + struct.pack(">3I", 2**31, 28, 28) + data[16:], "truncated"),
        (lambda data: data[:4] + b"\xff" * 12, "impossible shape"),
    ],
)
def test_damaged_file(folder, damage, cause):
    path = folder / IMAGES
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(RuntimeError, match=f"{IMAGES}' .*{cause}"):
        values(ds.MnistDataset(folder))


def test_counts_that_differ(folder):
    write_idx(folder / LABELS, np.arange(9))
    with pytest.raises(RuntimeError, match=f"{IMAGES}' has 10 images, but .*{LABELS}' has 9 labels"):
        len(ds.MnistDataset(folder))


@pytest.mark.parametrize("names", [[IMAGES], [LABELS], [IMAGES, LABELS]])
def test_missing_file(folder, names):
    for name in names:
        (folder / name).unlink()
    with pytest.raises(RuntimeError, match="missing") as error:
        len(ds.MnistDataset(folder, "train"))
    assert f"'{names[0]}'" in str(error.value)
    assert str(folder) in str(error.value)


def test_bad_arguments(folder):
    with pytest.raises(ValueError, match=r"nowhere.* does not exist"):
        ds.MnistDataset(folder / "nowhere")
    with pytest.raises(ValueError, match="usage"):
        ds.MnistDataset(folder, "valid")
    with pytest.raises(RuntimeError, match="sampler replaces shuffle"):
        ds.MnistDataset(folder, sampler=[1], shuffle=True)
    with pytest.raises(TypeError, match="cache"):
        ds.MnistDataset(folder, cache=object())


def test_writing_to_a_row_leaves_the_source_alone(folder):
    data = ds.MnistDataset(folder, "train", shuffle=False)
    for image, _ in arrays(data):
        image[...] = 0
    np.testing.assert_array_equal(next(arrays(data))[0][..., 0], pictures([0])[0])


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda data: pickle.loads(pickle.dumps(data))])
def test_a_used_pipeline_can_be_copied(folder, clone):
    data = ds.MnistDataset(folder, "test", shuffle=False).map([vision.Resize(4), vision.HWC2CHW()]).batch(2)
    assert values(data) == values(clone(data)) == [[100, 101]]


def test_quick_start_pipeline(fashion_mnist):
    data = ds.MnistDataset(str(fashion_mnist), "test").map(transforms.TypeCast(ascus.int32), "label")
    for transform in [vision.Resize((32, 32)), vision.Rescale(1 / 255, 0), vision.HWC2CHW()]:
        data = data.map(transform, "image")
    data = data.shuffle(1000).batch(40, drop_remainder=True)
    batches = list(data)
    assert len(batches) == data.get_dataset_size() == 250
    assert {(x.shape, x.dtype, y.shape, y.dtype) for x, y in batches} == {
        ((40, 1, 32, 32), ascus.float32, (40,), ascus.int32)
    }
    assert np.bincount(np.concatenate([y.asnumpy() for _, y in batches])).tolist() == [1000] * 10
