"""Checks of the arguments that many sources and operations share."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ascus._arguments import integer, of_type

INT32_MAX = 2**31 - 1


def bounded(owner: str, name: str, value: int, low: int, high: int = INT32_MAX) -> int:
    """`value` as a Python int, if it is from `low` to `high`."""
    if not low <= integer(owner, name, value) <= high:
        raise ValueError(f"{owner}: {name} must be from {low} to {high}, but got {value}")
    return int(value)


def count_or_endless(owner: str, name: str, value: int) -> int | None:
    """A positive count, or None for -1."""
    if integer(owner, name, value) < 1 and value != -1:
        raise ValueError(f"{owner}: {name} must be positive or -1, but got {value}")
    return None if value == -1 else bounded(owner, name, value, 1)


def sample_limit(owner: str, num_samples: int | None) -> int | None:
    """A positive limit, or None for all rows, which 0 means too."""
    return None if num_samples is None else bounded(owner, "num_samples", num_samples, 0, 2**63 - 1) or None


def worker_count(owner: str, num_parallel_workers: int | None) -> int | None:
    """A positive count, or None for the default."""
    if num_parallel_workers is None:
        return None
    return bounded(owner, "num_parallel_workers", num_parallel_workers, 1)


def names(owner: str, name: str, value: str | Sequence[str]) -> list[str]:
    """One column name or several, as a list of distinct names."""
    of_type(owner, name, value, str, list, tuple)
    result = [value] if isinstance(value, str) else [of_type(owner, name, item, str) for item in value]
    if not result or not all(result) or len(set(result)) < len(result):
        raise ValueError(f"{owner}: {name} must be distinct names that are not empty, but got {value!r}")
    return result


def optional_names(owner: str, name: str, value: str | Sequence[str] | None) -> list[str] | None:
    """As `names`, or None."""
    return None if value is None else names(owner, name, value)


def numpy_dtype(owner: str, name: str, value: Any) -> np.dtype[Any]:
    """An Ascus dtype, or anything that names a NumPy one, as the NumPy dtype."""
    from ascus import dtype

    if isinstance(value, dtype.Type):
        value = dtype.dtype_to_nptype(value)
    if value is not None:
        with suppress(TypeError):
            result: np.dtype[Any] = np.dtype(value)
            return result
    raise TypeError(f"{owner}: {name} must be an Ascus or NumPy dtype, but got {value!r}")


def known_options(owner: str, options: dict[str, Any], *known: str) -> dict[str, Any]:
    """The `**kwargs` of an operation, if all are among `known`."""
    if unknown := options.keys() - known:
        hint = "; use project() to order the columns" if "column_order" in unknown else ""
        raise TypeError(f"{owner}: unexpected argument {min(unknown)}{hint}")
    return options
