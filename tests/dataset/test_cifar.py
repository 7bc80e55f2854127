import numpy as np
import pytest

from ascus import dataset as ds
from tests.dataset.corpora import pixels, write
from tests.dataset.helpers import arrays, values


def image(number):
    return pixels(number, (32, 32, 3))


def records(*labels):
    return b"".join(bytes(label) + image(label[-1]).transpose(2, 0, 1).tobytes() for label in labels)


@pytest.mark.parametrize(("usage", "labels"), [("train", [1, 2, 3]), ("test", [9]), (None, [1, 2, 3, 9])])
def test_cifar10(tmp_path, usage, labels):
    files = {"data_batch_2.bin": records([3]), "data_batch_1.bin": records([1], [2])}
    write(
        tmp_path, {**files, "test_batch.bin": records([9]), "._test_batch.bin": "", "batches.meta.txt": "a"}
    )
    data = ds.Cifar10Dataset(tmp_path, usage, shuffle=False)
    assert data.output_types() == [np.uint8, np.uint32]
    assert values(data) == labels
    np.testing.assert_array_equal([row[0] for row in arrays(data)], [image(label) for label in labels])


def test_cifar100(tmp_path):
    write(tmp_path, {"train.bin": records([1, 11], [2, 12]), "test.bin": records([3, 13])})
    data = ds.Cifar100Dataset(tmp_path, "train", shuffle=False)
    assert data.get_col_names() == ["image", "coarse_label", "fine_label"]
    assert [(int(coarse), int(fine)) for _, coarse, fine in arrays(data)] == [(1, 11), (2, 12)]
    np.testing.assert_array_equal(next(arrays(data))[0], image(11))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"test_batch.bin": records([1])[:-1]}, "test_batch.bin' is truncated"),
        ({"test_batch.bin": b""}, "test_batch.bin' is truncated"),
        ({"test_batch": "a pickle"}, "only the binary version"),
    ],
)
def test_bad_files(tmp_path, files, cause):
    write(tmp_path, files)
    with pytest.raises(RuntimeError, match=cause):
        len(ds.Cifar10Dataset(tmp_path))


def test_a_file_that_shrinks(tmp_path):
    write(tmp_path, {"test_batch.bin": records([1], [2])})
    data = ds.Cifar10Dataset(tmp_path)
    assert len(data) == 2
    write(tmp_path, {"test_batch.bin": records([1])})
    with pytest.raises(RuntimeError, match=r"test_batch\.bin"):
        values(data)
