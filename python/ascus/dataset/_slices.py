"""`NumpySlicesDataset`: rows from arrays in memory."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ascus._arguments import of_type
from ascus.dataset import _checks as check
from ascus.dataset._generator import GeneratorDataset

_OWNER = "NumpySlicesDataset"


class _Rows:
    def __init__(self, columns: Sequence[Any]) -> None:
        self._columns = [
            np.asarray(of_type(_OWNER, "each column", column, list, tuple, np.ndarray)) for column in columns
        ]
        lengths = [len(column) if column.ndim else 0 for column in self._columns]
        if len(set(lengths)) != 1 or not lengths[0]:
            raise ValueError(
                f"{_OWNER}: the columns need one length, above 0, but have the lengths {lengths}"
            )

    def __len__(self) -> int:
        return len(self._columns[0])

    def __getitem__(self, index: int) -> tuple[Any, ...]:
        return tuple(column[index] for column in self._columns)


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
        if not isinstance(of_type(_OWNER, "data", data, list, tuple, dict, np.ndarray), dict):
            columns = data if isinstance(data, tuple) else (data,)
            data = {f"column_{position}": column for position, column in enumerate(columns)}
        rows = _Rows(list(data.values()))
        names = check.names(_OWNER, "column_names", list(data) if column_names is None else column_names)
        if len(names) != len(data):
            raise ValueError(f"{_OWNER}: got the column_names {names} for {len(data)} columns")
        super().__init__(
            rows, names, None, None, num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id
        )
