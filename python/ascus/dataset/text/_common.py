"""What the text transforms and vocabularies share: checks of arguments, and how they keep C++ objects."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from ascus import _data
from ascus._arguments import of_type
from ascus.dataset import _checks as check
from ascus.dataset._columns import engine_type
from ascus.dataset._dataset import Dataset
from ascus.dataset._folders import PathName
from ascus.dataset._transform import BuiltIn, Function

NO_LIMIT = 2**63 - 1


class HasNative:
    """Keeps its arguments as attributes, and makes `_native` from them on first use. A copy does so again."""

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_native"}


class TextTransform(HasNative, BuiltIn):
    """A transform whose subclass defines `_make`."""

    def _make(self) -> _data.Transform:
        raise NotImplementedError

    @cached_property
    def _native(self) -> _data.Transform:
        return self._make()

    def _steps(self) -> list[Function]:
        return [self._native]

    @property
    def _name(self) -> str:
        return type(self).__name__


def existing_file(owner: str, name: str, path: PathName, error: type[Exception] = ValueError) -> str:
    """The absolute path of a file."""
    if not os.path.isfile(of_type(owner, name, path, str, os.PathLike)):
        raise error(f"{owner}: {name} '{path}' does not exist, or is not a file")
    return os.path.abspath(path)


def strings(owner: str, name: str, values: Sequence[str]) -> list[str]:
    """A list of strings."""
    items = of_type(owner, name, values, list, tuple)
    return [str(of_type(owner, f"each of {name}", item, str)) for item in items]


def finite_columns(owner: str, dataset: Dataset, columns: str | Sequence[str] | None) -> Dataset:
    """The named columns, or all, of a dataset that ends."""
    of_type(owner, "dataset", dataset, Dataset)._check_ends(owner)
    return dataset if columns is None or columns == [] else dataset.project(columns)


def number_type(owner: str, data_type: Any, kinds: str) -> str:
    """The engine's name for a dtype that has one of NumPy's `kinds`, or is bfloat16."""
    dtype = check.numpy_dtype(owner, "data_type", data_type)
    if dtype.kind not in kinds and dtype.name != "bfloat16":
        raise TypeError(f"{owner}: data_type must be an integer or floating type, but got {data_type}")
    return engine_type(dtype)
