"""Labelled images: Fashion-MNIST, CIFAR-10, or a folder for each class."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ascus
from ascus import dataset
from ascus.dataset import Dataset, transforms, vision


def add_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        type=Path,
        default="/usr/share/datasets/fashion-mnist",
        help="Fashion-MNIST's files, CIFAR-10's .bin files, or train/ and val/ with a folder for each class",
    )


def load(folder: Path, is_training: bool, limit: int | None = None) -> tuple[Dataset, int]:
    """Rows of a decoded image and a label, and the number of classes."""
    usage = "train" if is_training else "test"
    rows: Dataset
    if (folder / "train").is_dir():
        names = sorted(path.name for path in (folder / "train").iterdir() if path.is_dir())
        numbers, classes = {name: number for number, name in enumerate(names)}, len(names)
        part = folder / ("train" if is_training else "val")
        rows = dataset.ImageFolderDataset(str(part), limit, shuffle=True, class_indexing=numbers, decode=True)
    elif any(folder.glob("data_batch_*.bin")):
        rows, classes = dataset.Cifar10Dataset(str(folder), usage, limit, shuffle=is_training), 10
    else:
        rows, classes = dataset.FashionMnistDataset(str(folder), usage, limit, shuffle=is_training), 10
    return rows.map(transforms.TypeCast(ascus.int32), "label"), classes


def channel_count(rows: Dataset) -> int:
    return int(next(iter(rows))[0].shape[-1])


def normalized(mean: list[float], deviation: list[float]) -> list[Callable[..., Any]]:
    """From bytes, channels last. The statistics are of values from 0 to 1."""
    return [vision.Normalize([255 * x for x in mean], [255 * x for x in deviation]), vision.HWC2CHW()]
