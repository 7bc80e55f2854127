"""Pipelines as JSON. A source, operation, sampler or transform is its class's name and its arguments."""

import enum
import inspect
import json
import os
from importlib import import_module
from typing import Any

import numpy as np

from ascus import dtype, log
from ascus._arguments import integer, of_type
from ascus._text_files import read_json
from ascus.dataset import _batching, _mapping, _operations, _samplers, _sync
from ascus.dataset._cache import DatasetCache
from ascus.dataset._combining import ConcatDataset, ZipDataset
from ascus.dataset._dataset import BatchDataset, Dataset, Derived, PaddedBatchDataset
from ascus.dataset._folders import PathName
from ascus.dataset._mindspore_json import build_pipeline, is_from_mindspore
from ascus.dataset._operations import Operation
from ascus.dataset._samplers import Sampler
from ascus.dataset._transform import BuiltIn
from ascus.dataset.debug import _name_of

#: Reading a file builds only classes from here, so it runs no code that the file chooses.
_PACKAGES = (
    "dataset",
    "dataset.vision",
    "dataset.transforms",
    "dataset.text",
    "dataset.audio",
    "dataset.vision.c_transforms",
)
_OPERATIONS = {
    name: kind
    for module in (_batching, _mapping, _operations, _sync)
    for name, kind in vars(module).items()
    if isinstance(kind, type) and issubclass(kind, Operation)
}
_RESULT_TYPES = {"Batch": BatchDataset, "PaddedBatch": PaddedBatchDataset}
#: The arguments that hold rows, which do not belong in a description.
_DATA_ARGUMENTS = ("source", "data", "padded_samples")
_OPAQUE = "python_object"


def serialize(dataset: Dataset, json_filepath: PathName = "") -> dict[str, Any]:
    """The pipeline as nested dicts, also written to `json_filepath` if given. Functions are only named."""
    of_type("serialize", "json_filepath", json_filepath, str, os.PathLike)
    description = _describe_stage(of_type("serialize", "dataset", dataset, Dataset))
    if json_filepath:
        with open(json_filepath, "w", encoding="utf-8") as file:
            json.dump(description, file, indent=2)
    return description


def deserialize(input_dict: dict[str, Any] | None = None, json_filepath: PathName | None = None) -> Dataset:
    """The pipeline that `serialize`, or MindSpore's, described. Python functions and sources are refused."""
    if (input_dict is None) == (json_filepath is None):
        raise ValueError("deserialize: needs either input_dict or json_filepath")
    try:
        stage = input_dict if json_filepath is None else read_json(os.fspath(json_filepath), "the file")
        return build_pipeline(stage) if is_from_mindspore(stage) else _build_stage(stage)
    except (OSError, KeyError, TypeError, ValueError, RecursionError) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        where = "input_dict" if json_filepath is None else f"'{json_filepath}'"
        raise RuntimeError(f"deserialize: cannot build a pipeline from {where}: {cause}") from error


def show(dataset: Dataset, indentation: int = 2) -> None:
    """Logs the pipeline's description at the level INFO."""
    log.info(json.dumps(serialize(dataset), indent=integer("show", "indentation", indentation, 0)))


def compare(pipeline1: Dataset, pipeline2: Dataset) -> bool:
    """Whether both have the same description, in which Python functions and sources count only by name."""
    return serialize(pipeline1) == serialize(pipeline2)


def _describe_stage(dataset: Dataset) -> dict[str, Any]:
    stage = dataset._operation if isinstance(dataset, Derived) else dataset
    description: dict[str, Any] = {"op_type": type(stage).__name__}
    if isinstance(stage, Operation) or (not dataset.children and _package_of(type(stage))):
        description |= _describe_arguments(stage)
    elif not isinstance(stage, ZipDataset | ConcatDataset):
        description[_OPAQUE] = type(stage).__name__
    if hasattr(stage, "sampler"):
        description["sampler"] = _describe(stage.sampler)
    return description | {"children": [_describe_stage(child) for child in dataset.children]}


def _describe_arguments(value: object) -> dict[str, Any]:
    """The arguments of its constructor, each of which it keeps as an attribute."""
    arguments = {}
    for name in inspect.signature(type(value)).parameters:
        # These are methods of every dataset.
        renamed = {"shuffle": "shuffle_flag", "num_classes": "class_count"}
        attribute = renamed.get(name, name) if isinstance(value, Dataset) else name
        is_kept = hasattr(value, attribute) and name not in _DATA_ARGUMENTS
        arguments[name] = (
            _describe(getattr(value, attribute))
            if is_kept
            else {_OPAQUE: f"the {name} of {type(value).__name__}"}
        )
    return arguments


def _package_of(kind: type) -> str | None:
    # Looking in a family loads it, so only the class's own is tried.
    family = kind.__module__.split(".")[:3]
    for package in _PACKAGES:
        parts = ["ascus", *package.split(".")][:3]
        if (
            family[: len(parts)] == parts
            and getattr(import_module(f"ascus.{package}"), kind.__name__, None) is kind
        ):
            return package
    return None


def _describe(value: Any) -> Any:
    name = type(value).__name__
    if isinstance(value, enum.Enum) and (package := _package_of(type(value))):
        return {"package": package, "enum": name, "member": value.name}
    if isinstance(value, BuiltIn) and (package := _package_of(type(value))):
        return {"package": package, "tensor_op_name": name, "tensor_op_params": _describe_arguments(value)}
    if isinstance(value, Sampler) and getattr(_samplers, name, None) is type(value):
        return {
            "sampler_name": name,
            **_describe_arguments(value),
            "child_sampler": _describe(value.child_sampler),
        }
    match value:
        case np.generic():
            return _describe(value.item())
        case None | bool() | int() | float() | str():
            return value
        case os.PathLike():
            return os.fspath(value)
        case bytes():
            return {"bytes": value.hex()}
        case list():
            return [_describe(item) for item in value]
        case slice():
            return {"slice": _describe([value.start, value.stop, value.step])}
        case tuple():
            return {"tuple": _describe(list(value))}
        case dict():
            return {"dict": [[_describe(key), _describe(item)] for key, item in value.items()]}
        case np.ndarray():
            return {
                "array": _describe(value.ravel().tolist()),
                "shape": list(value.shape),
                **_describe(value.dtype),
            }
        case DatasetCache():
            return {"dataset_cache": _describe_arguments(value)}
        case np.dtype():
            return {"dtype": value.str if value.kind in "US" else value.name}
        case dtype.Type():
            return {"ascus_dtype": np.dtype(dtype.dtype_to_nptype(value)).name}
    return {_OPAQUE: _name_of(value)}


def _build_stage(description: Any) -> Dataset:
    arguments = dict(of_type("the description", "each stage", description, dict))
    _refuse_opaque(arguments)
    name = arguments.pop("op_type")
    children = [_build_stage(child) for child in arguments.pop("children")]
    sampler = _build(arguments.pop("sampler", None))
    dataset: Any
    if name in _RESULT_TYPES:
        [child] = children
        dataset = _construct(_RESULT_TYPES[name], {**arguments, "input_dataset": child})
    elif name in _OPERATIONS:
        [child] = children
        dataset = Derived(child, _construct(_OPERATIONS[name], arguments))
    elif children:
        dataset = {"ZipDataset": ZipDataset, "ConcatDataset": ConcatDataset}[name](children)
    else:
        dataset = _construct(_class_named("dataset", name, Dataset), arguments)
    if sampler is not None:
        dataset.sampler = of_type(name, "sampler", sampler, Sampler)
    return of_type(name, "the stage", dataset, Dataset)  # type: ignore[no-any-return]


def _refuse_opaque(description: dict[str, Any]) -> None:
    if _OPAQUE in description:
        raise ValueError(f"it needs a Python object that was only named: {description[_OPAQUE]}")


def _class_named(package: str, name: str, base: type) -> Any:
    kind = getattr(import_module(f"ascus.{package}"), name, None) if package in _PACKAGES else None
    if not (isinstance(kind, type) and issubclass(kind, base)):
        raise KeyError(f"{package}.{name}")
    return kind


def _construct(kind: Any, arguments: dict[str, Any]) -> Any:
    of_type(kind.__name__, "the arguments", arguments, dict)
    built = {name: _build(value) for name, value in arguments.items()}
    parameters = inspect.signature(kind).parameters.values()
    starred = [
        item for each in parameters if each.kind is each.VAR_POSITIONAL for item in built.pop(each.name)
    ]
    return kind(*starred, **built)


def _build_sampler(sampler_name: str, child_sampler: Any, **arguments: Any) -> Any:
    is_public = sampler_name != "IterableSampler"
    kind = _class_named("dataset", sampler_name, Sampler) if is_public else _samplers.IterableSampler
    sampler = _construct(kind, arguments)
    if child_sampler is not None:
        sampler.add_child(_build(child_sampler))
    return sampler


def _build(description: Any) -> Any:
    match description:
        case list():
            return [_build(item) for item in description]
        case {"package": package, "enum": name, "member": member}:
            return _class_named(package, name, enum.Enum)[member]
        case {"package": package, "tensor_op_name": name, "tensor_op_params": arguments}:
            return _construct(_class_named(package, name, BuiltIn), arguments)
        case {"sampler_name": _}:
            return _build_sampler(**description)
        case {"dataset_cache": arguments}:
            return _construct(DatasetCache, arguments)
        case {"bytes": digits}:
            return bytes.fromhex(digits)
        case {"slice": bounds}:
            return slice(*_build(bounds))
        case {"tuple": items}:
            return tuple(_build(items))
        case {"dict": pairs}:
            return dict(_build(pairs))
        case {"array": items, "shape": shape, "dtype": name}:
            return np.array(_build(items), name).reshape(shape)
        case {"dtype": name}:
            return np.dtype(name)
        case {"ascus_dtype": name}:
            return dtype.pytype_to_dtype(np.dtype(name).type)
        case dict():
            _refuse_opaque(description)
            raise ValueError(f"{description} describes no known value")
    return description
