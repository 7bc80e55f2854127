"""`NumpySlicesDataset` and `PaddedDataset`: rows that are given in memory."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ascus import _data, _sources
from ascus._arguments import of_type
from ascus.dataset import _checks as check
from ascus.dataset._generator import GeneratorDataset
from ascus.dataset._planner import Planner

_OWNER = "NumpySlicesDataset"


class _Rows:
    def __init__(self, columns: Sequence[Any]) -> None:
        self.columns = [_sliceable(column) for column in columns]
        lengths = [len(column) for column in self.columns]
        if len(set(lengths)) != 1 or not lengths[0]:
            raise ValueError(
                f"{_OWNER}: the columns need one length, above 0, but have the lengths {lengths}"
            )

    def __len__(self) -> int:
        return len(self.columns[0])

    def __getitem__(self, index: int) -> tuple[Any, ...]:
        return tuple(column[index] for column in self.columns)


def _sliceable(column: Any) -> Any:
    """One array if the items are numbers of one shape. Others, such as text and dicts, stay as they are."""
    if hasattr(column, "__array__"):
        column = np.asarray(column)
    if isinstance(of_type(_OWNER, "each column", column, list, tuple, range, np.ndarray), np.ndarray):
        if not column.ndim:
            raise TypeError(f"{_OWNER}: an array with no axes cannot be sliced")
        return column
    with suppress(ValueError):
        if (array := np.asarray(column)).dtype.kind in "biufc":
            return array
    return list(column)


def _engine_can_share(column: Any) -> bool:
    return (
        isinstance(column, np.ndarray)
        and column.dtype.char in "?bBhHiIlLefdFD"
        and column.flags.carray
        and column.dtype.isnative
    )


class NumpySlicesDataset(GeneratorDataset):
    """Slices `data` along axis 0. A tuple or a dict holds several columns, and a list or an array is one.

    The columns are named by a dict's keys, or else `column_0`, `column_1` and so on.
    """

    def __init__(
        self,
        data: Any,
        column_names: str | Sequence[str] | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = 1,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
    ) -> None:
        given = data
        if not isinstance(of_type(_OWNER, "data", data, list, tuple, dict, np.ndarray), dict):
            columns = data if isinstance(data, tuple) else (data,)
            data = {f"column_{position}": column for position, column in enumerate(columns)}
        rows = _Rows(list(data.values()))
        names = check.names(_OWNER, "column_names", list(data) if column_names is None else column_names)
        if len(names) != len(data):
            raise ValueError(f"{_OWNER}: got the column_names {names} for {len(data)} columns")
        self.data = given
        # A slice costs less than its way from another process would.
        super().__init__(
            rows,
            names,
            None,
            None,
            num_samples,
            num_parallel_workers,
            shuffle,
            sampler,
            num_shards,
            shard_id,
            False,
        )

    def _plan(self, planner: Planner) -> _data.Plan:
        if not all(map(_engine_can_share, self.source.columns)):
            return super()._plan(planner)
        columns = [_sources.dense_column(column) for column in self.source.columns]
        return self._sampled(_sources.joined(self.column_names, columns), planner)


class _Samples:
    def __init__(self, samples: list[dict[str, Any]]) -> None:
        self._samples = samples
        self.names = list(samples[0])

    def __len__(self) -> int:
        return len(self._samples)

    def __getitem__(self, index: int) -> tuple[Any, ...]:
        return tuple(self._samples[index][name] for name in self.names)


class PaddedDataset(GeneratorDataset):
    """The given rows, in their order: filler to add to a dataset so that it divides evenly into shards.

    Each is a dict, and the keys of the first name the columns.
    """

    def __init__(self, padded_samples: list[dict[str, Any]]) -> None:
        if not padded_samples:
            raise ValueError("PaddedDataset: padded_samples cannot be empty")
        for sample in of_type("PaddedDataset", "padded_samples", padded_samples, list):
            of_type("PaddedDataset", "each of padded_samples", sample, dict)
            if missing := padded_samples[0].keys() - sample.keys():
                raise ValueError(f"PaddedDataset: one of padded_samples lacks the column {missing.pop()!r}")
        self.padded_samples = padded_samples
        samples = _Samples(padded_samples)
        super().__init__(samples, samples.names, shuffle=False)
