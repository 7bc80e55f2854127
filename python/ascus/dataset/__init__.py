"""Datasets: sources of rows, the operations that chain onto them, and the iterators that run them."""

from ascus import compat
from ascus.dataset import config, transforms, vision
from ascus.dataset._cifar import Cifar10Dataset, Cifar100Dataset
from ascus.dataset._dataset import Dataset
from ascus.dataset._generator import GeneratorDataset
from ascus.dataset._image_folder import ImageFolderDataset
from ascus.dataset._mnist import (
    EMnistDataset,
    FashionMnistDataset,
    KMnistDataset,
    MnistDataset,
    QMnistDataset,
)
from ascus.dataset._operations import BatchInfo
from ascus.dataset._samplers import (
    DistributedSampler,
    PKSampler,
    RandomSampler,
    Sampler,
    SequentialSampler,
    Shuffle,
    SubsetRandomSampler,
    SubsetSampler,
    WeightedRandomSampler,
)
from ascus.dataset._schema import Schema
from ascus.dataset._slices import NumpySlicesDataset
from ascus.dataset._source import MappableDataset

__all__ = [
    "BatchInfo",
    "Cifar10Dataset",
    "Cifar100Dataset",
    "Dataset",
    "DistributedSampler",
    "EMnistDataset",
    "FashionMnistDataset",
    "GeneratorDataset",
    "ImageFolderDataset",
    "KMnistDataset",
    "MappableDataset",
    "MnistDataset",
    "NumpySlicesDataset",
    "PKSampler",
    "QMnistDataset",
    "RandomSampler",
    "Sampler",
    "Schema",
    "SequentialSampler",
    "Shuffle",
    "SubsetRandomSampler",
    "SubsetSampler",
    "WeightedRandomSampler",
    "config",
    "transforms",
    "vision",
]

compat.add_historical_names(__name__)
