"""Datasets: sources of rows, the operations that chain onto them, and the iterators that run them."""

from ascus import compat
from ascus.dataset import config, transforms, vision
from ascus.dataset._dataset import Dataset, MappableDataset
from ascus.dataset._generator import GeneratorDataset
from ascus.dataset._mnist import FashionMnistDataset, MnistDataset
from ascus.dataset._operations import BatchInfo
from ascus.dataset._samplers import DistributedSampler, RandomSampler, Sampler, SequentialSampler, Shuffle
from ascus.dataset._schema import Schema
from ascus.dataset._slices import NumpySlicesDataset

__all__ = [
    "BatchInfo",
    "Dataset",
    "DistributedSampler",
    "FashionMnistDataset",
    "GeneratorDataset",
    "MappableDataset",
    "MnistDataset",
    "NumpySlicesDataset",
    "RandomSampler",
    "Sampler",
    "Schema",
    "SequentialSampler",
    "Shuffle",
    "config",
    "transforms",
    "vision",
]

compat.add_historical_names(__name__)
