"""Real files, against what independent parsers found in them."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

from ascus import dataset as ds
from tests.dataset.helpers import arrays, values

ROOT = Path("data/dataset")


@pytest.fixture
def expected(samples, monkeypatch):
    """Gives what is known of a file by its path."""
    # The paths in the manifest are relative to this folder.
    monkeypatch.chdir(samples)
    files = json.loads((samples / "expected.json").read_text())["files"]
    return lambda path: files[str(path)]


def check_images(expected, make, paths, column="image"):
    encoded, decoded = (arrays(make(shuffle=False, decode=flag).project(column)) for flag in (False, True))
    for (data,), (image,), facts in zip(encoded, decoded, map(expected, paths), strict=True):
        assert hashlib.sha256(data).hexdigest() == facts["sha256"]
        assert list(image.shape) == facts["rgb_shape"]
        assert image.mean() == pytest.approx(facts["rgb_mean"], abs=0.01)


def test_emnist(expected):
    folder = ROOT / "testEMnistDataset"
    images, labels = next(arrays(ds.EMnistDataset(folder, "mnist", "train").batch(99)))
    for array, name in [(images[..., 0], "images-idx3"), (labels, "labels-idx1")]:
        facts = expected(folder / f"emnist-mnist-train-{name}-ubyte")
        assert (list(array.shape), array.sum()) == (facts["shape"], facts["sum"])


def test_image_folder(expected):
    folder = ROOT / "testImageNetData4/train"
    check_images(
        expected, lambda **options: ds.ImageFolderDataset(folder, **options), sorted(folder.glob("*/*"))
    )
    assert values(ds.ImageFolderDataset(folder, shuffle=False)) == list(range(7))


@pytest.mark.parametrize("usage", ["train", "eval"])
def test_manifest(expected, usage):
    path = ROOT / "testManifestData/cpp.json"
    rows = [row for row in expected(path)["rows"] if row["usage"] == usage]
    paths = [Path(row["source"]) for row in rows]
    check_images(expected, lambda **options: ds.ManifestDataset(path, usage, **options), paths)
    data = ds.ManifestDataset(path, usage, shuffle=False)
    assert values(data) == [data.get_class_indexing()[row["names"][0]] for row in rows]


@pytest.mark.parametrize(("name", "task"), [("train", "Detection"), ("captions", "Captioning")])
def test_coco(expected, name, task):
    folder, path = ROOT / "testCOCO/train", ROOT / f"testCOCO/annotations/{name}.json"
    facts = expected(path)
    paths = [folder / image for image in facts["images"]]
    check_images(expected, lambda **options: ds.CocoDataset(folder, path, task, **options), paths)
    annotations = np.concatenate([row[1] for row in arrays(ds.CocoDataset(folder, path, task))])
    assert len(annotations) == facts["annotations"]
    assert task == "Captioning" or annotations.sum() == facts["bbox_sum"]


def test_voc_detection(expected):
    folder = ROOT / "testVOC2012"
    data = ds.VOCDataset(folder, "Detection", "val")
    ((image, *columns),) = arrays(data)
    assert hashlib.sha256(image).hexdigest() == expected(folder / "JPEGImages/15.jpg")["sha256"]
    assert list(zip(*(column.tolist() for column in columns), strict=True)) == [
        (
            item["bbox_xywh"],
            [data.get_class_indexing()[item["name"]]],
            [item["difficult"]],
            [item["truncated"]],
        )
        for item in expected(folder / "Annotations/15.xml")["objects"]
    ]


@pytest.mark.parametrize(
    ("column", "name"), [("image", "JPEGImages/{}.jpg"), ("target", "SegmentationClass/{}.png")]
)
def test_voc_segmentation(expected, column, name):
    folder = ROOT / "testVOC2012"
    paths = [
        folder / name.format(i) for i in (folder / "ImageSets/Segmentation/train.txt").read_text().split()
    ]
    check_images(expected, lambda **options: ds.VOCDataset(folder, **options), paths, column)


@pytest.mark.parametrize("name", ["apple.jpg", "apple.png", "apple_grayscale.jpg"])
def test_image_formats(expected, name):
    path = ROOT / "testFormats" / name
    image = ds.vision.Decode()(np.fromfile(path, np.uint8))
    assert list(image.shape) == expected(path)["rgb_shape"]
    assert image.mean() == pytest.approx(expected(path)["rgb_mean"], abs=0.01)
