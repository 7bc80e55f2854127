import io
import os
import pickle
from types import SimpleNamespace as Feature

import numpy as np
import pytest
from PIL import Image

from ascus import mindrecord as mr
from tests.dataset.helpers import write_idx
from tests.mindrecord.helpers import plain, read, tfrecords

COLOUR = [200, 100, 30]
PIXELS = np.tile(np.repeat(np.uint8(COLOUR), 1024), (2, 1))


def decoded(row):
    return np.asarray(Image.open(io.BytesIO(row.pop("data"))), int)


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_cifar10(tmp_path, protocol):
    for name, labels in {
        "data_batch_1": [1, 2],
        "data_batch_2": np.array([3, 4]),
        "test_batch": [5, 6],
    }.items():
        (tmp_path / name).write_bytes(pickle.dumps({b"data": PIXELS, b"labels": labels}, protocol))
    assert mr.Cifar10ToMR(tmp_path, tmp_path / "out").transform(["label"]) == mr.SUCCESS
    rows = read(tmp_path / "out")
    assert all(image.shape == (32, 32, 3) and abs(image - COLOUR).max() <= 2 for image in map(decoded, rows))
    assert rows == [{"id": i, "label": i + 1} for i in range(4)]
    assert [row["label"] for row in read(tmp_path / "out_test")] == [5, 6]
    assert mr.MindPage(tmp_path / "out").candidate_fields == ["label"]


def test_cifar100_as_python_2_pickled_it(tmp_path):
    pixels = (
        b"cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85U\x01b\x87R"
        b"(K\x01K\x01M\x00\x0c\x86cnumpy\ndtype\nU\x02u1K\x00K\x01\x87R"
        b"(K\x03U\x01|NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\x00tb\x89T\x00\x0c\x00\x00"
        + PIXELS[0].tobytes()
        + b"tb"
    )
    content = b"\x80\x02}(U\x04data" + pixels + b"U\x0bfine_labels]K\x63aU\x0dcoarse_labels]K\x13au."
    for name in ("train", "test"):
        (tmp_path / name).write_bytes(content)
    mr.Cifar100ToMR(tmp_path, tmp_path / "out").transform()
    [row] = read(tmp_path / "out_test")
    assert abs(decoded(row) - COLOUR).max() <= 2
    assert row == {"id": 0, "fine_label": 99, "coarse_label": 19}


def test_a_cifar_file_runs_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    whole = pickle.dumps({"data": PIXELS, "labels": [1, 2]})
    objects = pickle.dumps({"data": PIXELS.astype(object), "labels": [1, 2]})
    (tmp_path / "test_batch").write_bytes(whole)
    for content in (pickle.dumps({"data": Trap()}), whole[:-99], objects):
        (tmp_path / "data_batch_1").write_bytes(content)
        with pytest.raises(ValueError, match="data_batch_1' is not a batch"):
            mr.Cifar10ToMR(tmp_path, tmp_path / "out").transform()
        assert sorted(os.listdir(tmp_path)) == ["data_batch_1", "test_batch"]


def test_mnist(tmp_path):
    for split, labels in {"train": [1, 2, 3], "t10k": [9]}.items():
        write_idx(
            tmp_path / f"{split}-images-idx3-ubyte.gz", np.multiply.outer(labels, np.full((28, 28), 20))
        )
        write_idx(tmp_path / f"{split}-labels-idx1-ubyte.gz", np.array(labels))
    mr.MnistToMR(tmp_path, tmp_path / "out", 2).transform()
    rows = read(tmp_path / "out_train.mindrecord0") + read(tmp_path / "out_test.mindrecord0")
    assert [row["label"] for row in rows] == [1, 2, 3, 9]
    np.testing.assert_allclose(
        [decoded(row) for row in rows], np.multiply.outer([1, 2, 3, 9], np.full((28, 28), 20)), atol=1
    )


def test_imagenet(tmp_path):
    for name in ("cat/1.JPEG", "cat/.DS_Store", "cat/notes.txt", "big dog/é.jpg", "unlisted/1.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    (tmp_path / "map").write_bytes(b"cat 7\r\n\r\nbig dog 3\r\nabsent 1\r\n")
    mr.ImageNetToMR(tmp_path / "map", tmp_path, tmp_path / "out").transform()
    assert read(tmp_path / "out") == [
        {"file_name": f"{tmp_path}/{name}", "image": name.encode(), "label": label}
        for name, label in [("cat/1.JPEG", 7), ("big dog/é.jpg", 3)]
    ]
    (tmp_path / "map").write_text("cat 7\ndog\n")
    with pytest.raises(ValueError, match="line 2 of"):
        mr.ImageNetToMR(tmp_path / "map", tmp_path, tmp_path / "again").transform()


@pytest.mark.parametrize(("encoding", "mark"), [("utf-8", ","), ("utf-8-sig", ";"), ("utf-16", "\t")])
def test_csv(tmp_path, encoding, mark):
    text = f'n,x,ok,text,id\r\n1,2,True,"é\n""",{10**30}\r\n\r\n-2,,false,7,1\r\n'
    (tmp_path / "a.csv").write_bytes(text.replace(",", mark).encode(encoding))
    mr.CsvToMR(tmp_path / "a.csv", tmp_path / "out").transform()
    first, second = read(tmp_path / "out")
    assert np.isnan(second.pop("x"))
    assert first == {"n": 1, "x": 2.0, "ok": 1, "text": 'é\n"', "id": str(10**30)}
    assert second == {"n": -2, "ok": 0, "text": "7", "id": "1"}
    mr.CsvToMR(tmp_path / "a.csv", tmp_path / "few", ["ok", "n"], 2).transform()
    assert mr.FileReader(tmp_path / "few1").schema() == {"n": {"type": "int64"}, "ok": {"type": "int32"}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\na,b\n1,2\n", "line 2 .* 2 cells"),
        ('a\n"open\n', "line 2"),
        ("a,a\n1,2\n", "2 columns"),
        ("a\n", "no rows"),
    ],
)
def test_bad_csv(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        mr.CsvToMR(tmp_path / "a.csv", tmp_path / "out").transform()


def test_tfrecord(tmp_path):
    source = tmp_path / "a.tf"
    source.write_bytes(tfrecords([{"image/raw": [b"\xff\0"], "name": [b"cat"], "ids": [1, 2], "x": [0.5]}]))
    features = {
        "image/raw": Feature(shape=[], dtype=Feature(name="string")),
        "name": Feature(shape=[], dtype="string"),
        "ids": Feature(shape=[2], dtype=np.int16),
        "x": Feature(shape=[], dtype="float32"),
        "absent": Feature(shape=[], dtype="int64", default_value=-1),
    }
    mr.TFRecordToMR(source, tmp_path / "out", features, ["image/raw"]).transform()
    assert plain(read(tmp_path / "out")) == [
        {"image_raw": b"\xff\0", "name": "cat", "ids": ("int32", (2,), [1, 2]), "x": 0.5, "absent": -1}
    ]
    with pytest.raises(RuntimeError, match="'image_raw' is not UTF-8"):
        mr.TFRecordToMR(source, tmp_path / "again", features).transform()
    with pytest.raises(RuntimeError, match="'x' holds floats"):
        mr.TFRecordToMR(source, tmp_path / "again", {"x": Feature(shape=[], dtype="int64")}).transform()
    with pytest.raises(ValueError, match="no string"):
        mr.TFRecordToMR(source, tmp_path / "again", features, ["x"])
