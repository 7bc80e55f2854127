"""Datasets: sources of rows, the operations that chain onto them, and the iterators that run them."""

from importlib import import_module
from typing import Any

from ascus import compat
from ascus.dataset import config, debug, transforms, vision
from ascus.dataset._batching import BatchInfo
from ascus.dataset._cache import DatasetCache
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
from ascus.dataset._slices import NumpySlicesDataset, PaddedDataset
from ascus.dataset._source import MappableDataset

__all__ = [
    "BatchInfo",
    "Cifar10Dataset",
    "Cifar100Dataset",
    "Dataset",
    "DatasetCache",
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
    "PaddedDataset",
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
    "debug",
    "transforms",
    "vision",
]

#: The modules that load on first use, each with the names that it adds. A public one is a name itself.
_ON_FIRST_USE: dict[str, str] = {
    # Images.
    "_images._captions": "FlickrDataset SBUDataset",
    "_images._class_folders": "Caltech256Dataset LSUNDataset OmniglotDataset RenderedSST2Dataset",
    "_images._class_lists": "Food101Dataset Places365Dataset SUN397Dataset",
    "_images._coco": "CocoDataset",
    "_images._div2k": "DIV2KDataset",
    "_images._faces": "CelebADataset LFWDataset WIDERFaceDataset",
    "_images._manifest": "ManifestDataset",
    "_images._matlab": "Caltech101Dataset Flowers102Dataset SBDataset SVHNDataset",
    "_images._pixels": "PhotoTourDataset SemeionDataset STL10Dataset USPSDataset",
    "_images._streets": "CityscapesDataset KITTIDataset",
    "_images._synthetic": "FakeImageDataset RandomDataset",
    "_images._voc": "VOCDataset",
    "utils": "",
    # Text.
    "text": "",
    "_text_files": "CLUEDataset CSVDataset TextFileDataset",
    "_text_corpora": (
        "AGNewsDataset AmazonReviewDataset CoNLL2000Dataset DBpediaDataset EnWik9Dataset IMDBDataset "
        "PennTreebankDataset SQuADDataset SST2Dataset SogouNewsDataset UDPOSDataset WikiTextDataset "
        "YahooAnswersDataset YelpReviewDataset"
    ),
    "_translation_corpora": "IWSLT2016Dataset IWSLT2017Dataset Multi30kDataset",
    # Audio.
    "audio": "",
    "_audio_corpora": "CMUArcticDataset GTZANDataset LibriTTSDataset LJSpeechDataset SpeechCommandsDataset "
    "TedliumDataset YesNoDataset",
    # Records.
    "_mind": "MindDataset",
    "_obs": "OBSMindDataset",
    "_tfrecord": "TFRecordDataset",
    # Others.
    "_callbacks": "DSCallback",
    "_combining": "ConcatDataset ZipDataset zip",
    "_dataset": "BatchDataset PaddedBatchDataset",
    "_serialization": "compare deserialize serialize show",
    "_sync": "sync_wait_for_dataset",
    "_waited_callback": "WaitedDSCallback",
}
_HOMES = {name: module for module, names in _ON_FIRST_USE.items() for name in names.split()}
__all__ += list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return globals().setdefault(name, getattr(import_module(f"{__name__}.{_HOMES[name]}"), name))
    if name in _ON_FIRST_USE:
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES, *_ON_FIRST_USE})


compat.add_historical_names(__name__)
