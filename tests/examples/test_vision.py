"""The examples that look at pictures."""

import numpy as np
import pytest
from PIL import Image

from ascus.dataset import FashionMnistDataset


@pytest.fixture
def clothes(fashion_mnist):
    """Trousers and sandals, in colour: 32 by 32 pixels and a label."""
    rows = FashionMnistDataset(str(fashion_mnist), "test", 4000, shuffle=False).create_tuple_iterator(
        output_numpy=True
    )
    return [
        (np.pad(image, ((2, 2), (2, 2), (0, 0))).repeat(3, -1), int(label))
        for image, label in rows
        if label in (1, 5)
    ]


@pytest.mark.parametrize("optimizer", ["momentum", "thor"])
def test_a_resnet_learns(example, fashion_mnist, optimizer):
    assert example("resnet", "--optimizer", optimizer).figure("Test accuracy:") > 30


def test_a_resnet_learns_from_a_folder_for_each_class(example, clothes, tmp_path):
    for number, (image, label) in enumerate(clothes):
        folder = tmp_path / ("train" if number % 8 else "val") / f"kind {label}"
        folder.mkdir(parents=True, exist_ok=True)
        for copy in range(5 if number % 8 else 1):
            Image.fromarray(image).save(folder / f"{number}-{copy}.png")
    assert example("resnet", "--data", tmp_path).figure("Test accuracy:") > 85


def test_a_resnet_learns_from_files_in_the_format_of_cifar10(example, clothes, tmp_path):
    records = [bytes([label]) + image.transpose(2, 0, 1).tobytes() for image, label in clothes]
    (tmp_path / "test_batch.bin").write_bytes(b"".join(records[:100]))
    for number in range(1, 6):
        (tmp_path / f"data_batch_{number}.bin").write_bytes(b"".join(records[100:]))
    assert example("resnet", "--data", tmp_path).figure("Test accuracy:") > 85


def test_missing_data_ends_with_one_line(example, tmp_path):
    assert "absent" in example("resnet", "--data", tmp_path / "absent", fails=True).splitlines()[-1]


@pytest.mark.parametrize("model", ["resnet50", "mobilenetv2"])
def test_a_cat_is_known(example, hub, model):
    assert example("classify", "--model", model).splitlines()[0].endswith(("cat", "tabby"))


def test_a_frozen_backbone_learns_new_classes(example, hub, fashion_mnist):
    assert example("fine_tune").figure("Test accuracy:") > 45
