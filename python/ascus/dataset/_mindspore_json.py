"""Builds the pipeline in a description that MindSpore's `serialize` wrote.

Only what is listed here is built, as some of MindSpore's descriptions leave out arguments that change the
rows. An argument that is not known reaches a constructor, which refuses it.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from ascus._arguments import of_type
from ascus.dataset._combining import ConcatDataset, ZipDataset
from ascus.dataset._dataset import Dataset
from ascus.dataset._samplers import RandomSampler, Sampler, SequentialSampler, Shuffle

_SOURCES = (
    *("MnistDataset", "FashionMnistDataset", "KMnistDataset", "Cifar10Dataset", "Cifar100Dataset"),
    *("ImageFolderDataset", "ManifestDataset", "TextFileDataset"),
)
_OPERATIONS = ("Batch", "Map", "Project", "Rename", "Repeat", "Shuffle", "Skip", "Take")
_SAMPLERS = (
    *("SequentialSampler", "RandomSampler", "DistributedSampler", "PKSampler"),
    *("SubsetSampler", "SubsetRandomSampler", "WeightedRandomSampler"),
)
#: The package of each transform.
_TRANSFORMS = {
    name: package
    for package, names in {
        "vision": "CenterCrop Crop CutOut Decode Equalize GaussianBlur HorizontalFlip HWC2CHW Invert "
        "Normalize Pad RandomColorAdjust RandomCrop RandomCropDecodeResize RandomHorizontalFlip "
        "RandomResizedCrop RandomRotation RandomVerticalFlip Rescale Resize ToTensor VerticalFlip",
        "transforms": "Duplicate OneHot RandomApply RandomChoice TypeCast",
        "text": "ToNumber WhitespaceTokenizer",
    }.items()
    for name in names.split()
}
_LEFT_OUT = {
    "BucketBatchByLength": "its buckets",
    "CSVDataset": "the types of its columns",
    "Filter": "its predicate",
    "GeneratorDataset": "its rows",
    "MindDataDataset": "the names of its files",
}
#: Settings that Ascus has no argument for, each with the value that it behaves as.
_FIXED = {
    "callback": [],
    "device_target": "CPU",
    "even_dist": True,
    "recursive": False,
    "reset_each_epoch": True,
    "reshuffle_each_epoch": True,
    "rgb": True,
}
#: These hold the settings of the process that wrote them, or what it counted.
_NOT_ARGUMENTS = (
    *("connector_queue_size", "seed"),
    *("children_flag_and_nums", "children_sizes", "children_start_end_index"),
)
_SHUFFLES = {0: Shuffle.FALSE, 1: Shuffle.FILES, 2: Shuffle.GLOBAL}
_INTERPOLATIONS = {0: "BILINEAR", 1: "NEAREST", 2: "BICUBIC", 3: "AREA", 4: "PILCUBIC"}
_BORDERS = {0: "CONSTANT", 1: "EDGE", 2: "REFLECT", 3: "SYMMETRIC"}


def is_from_mindspore(stage: Any) -> bool:
    """Whether MindSpore wrote the description. It gives each source a key that Ascus never writes."""
    match stage:
        case {"connector_queue_size": _}:
            return True
        case {"children": [first, *_]}:
            return is_from_mindspore(first)
    return False


def build_pipeline(stage: Any) -> Dataset:
    """The dataset that ends with this stage."""
    name = of_type("the description", "each stage", stage, dict)["op_type"]
    if name in _LEFT_OUT:
        raise ValueError(f"MindSpore describes {name} without {_LEFT_OUT[name]}")
    _check_known("stage", name, (*_SOURCES, *_OPERATIONS, "Concat", "Zip"))
    arguments = _arguments(name, stage, "op_type", "children")
    children = [build_pipeline(child) for child in stage["children"]]
    if name == "Zip":
        return ZipDataset(children)
    if name == "Concat":
        return _concatenation(children, **arguments)
    if name in _SOURCES:
        return _source(name, arguments)
    [child] = children
    operation: Callable[..., Dataset] = getattr(child, name.lower())
    return operation(**arguments)


def _source(name: str, arguments: dict[str, Any]) -> Dataset:
    if name == "TextFileDataset":
        arguments["shuffle"] = _SHUFFLES[arguments["shuffle"]]
        if (arguments["num_shards"], arguments["shard_id"]) == (1, 0):
            del arguments["num_shards"], arguments["shard_id"]
    source: Dataset = _public("dataset", name)(**arguments)
    return source


def _concatenation(parts: list[Dataset], sampler: Sampler) -> Dataset:
    whole = ConcatDataset(parts)
    if isinstance(sampler, RandomSampler):
        whole.use_sampler(sampler)
    elif not isinstance(sampler, SequentialSampler) or sampler.start_index or sampler.get_num_samples():
        raise ValueError(f"Ascus cannot rebuild MindSpore's Concat with a {type(sampler).__name__}")
    return whole


def _sampler(description: Any) -> Sampler:
    if "sampler_name" not in of_type("the description", "each sampler", description, dict):
        raise ValueError("it needs a Python sampler, which MindSpore does not describe")
    _check_known("sampler", name := description["sampler_name"], _SAMPLERS)
    arguments = _arguments(name, description, "sampler_name", "child_sampler")
    if "shuffle_mode" in arguments:
        arguments["shuffle"] = _SHUFFLES[arguments.pop("shuffle_mode")]
    sampler: Sampler = _public("dataset", name)(**arguments)
    for child in description.get("child_sampler", ()):
        sampler.add_child(_sampler(child))
    return sampler


def _transform(description: Any) -> Any:
    name = of_type("the description", "each transform", description, dict)["tensor_op_name"]
    if "python_module" in description:
        raise ValueError(f"it needs {name}, which MindSpore runs in Python")
    name = "HWC2CHW" if name == "HwcToChw" else name
    _check_known("transform", name, tuple(_TRANSFORMS))
    parameters = of_type(name, "tensor_op_params", description["tensor_op_params"] or {}, dict)
    return _public(f"dataset.{_TRANSFORMS[name]}", name)(**_arguments(name, parameters))


def _arguments(owner: str, description: dict[str, Any], *taken: str) -> dict[str, Any]:
    """The keys besides those `taken`, as keyword arguments."""
    arguments = {}
    for key, value in description.items():
        if key in _FIXED:
            if value != _FIXED[key]:
                raise ValueError(f"Ascus cannot rebuild MindSpore's {owner} with {key}={value!r}")
        elif value == "pyfunc" and key == "per_batch_map":
            raise ValueError(f"MindSpore describes {owner} without its {key}")
        elif key not in (*taken, *_NOT_ARGUMENTS):
            arguments[key] = _argument(key, value)
    return arguments


def _argument(key: str, value: Any) -> Any:
    match key, value:
        case "sampler", _:
            return _sampler(value)
        case "operations" | "transforms", _:
            return [_transform(item) for item in value]
        case "interpolation" | "resample", _:
            return _public("dataset.vision", "Inter")[_INTERPOLATIONS[value]]
        case "padding_mode", _:
            return _public("dataset.vision", "Border")[_BORDERS[value]]
        case "coordinates", [left, top]:
            return top, left
        case "size" | "kernel_size" | "sigma", [only]:
            return only
        case "center" | "extensions" | "input_columns" | "output_columns", []:
            return None
        case "center" | "fill_value", list():
            return tuple(value)
    return value


def _check_known(kind: str, name: Any, known: tuple[str, ...]) -> None:
    if name not in known:
        raise ValueError(f"Ascus cannot rebuild MindSpore's {kind} {name}, only {', '.join(sorted(known))}")


def _public(package: str, name: str) -> Any:
    # A family of sources or transforms loads only when a pipeline uses it.
    return getattr(import_module(f"ascus.{package}"), name)
