"""Reporting the norm of each rank's own term of each gradient, by which a faulty device shows."""

from __future__ import annotations

import itertools
import os
from collections.abc import Sequence

import numpy as np

from ascus import _callbacks, _core
from ascus import dtype as dtypes
from ascus._parameter import Parameter
from ascus._sharding.settings import Settings
from ascus._tensor import Tensor


class LocalNorms:
    """Is called by the planner with each such term, and has the graph report it."""

    def __init__(self, settings: Settings, parameters: Sequence[Parameter | None]) -> None:
        self._settings = settings
        self._names = [parameter.name if parameter is not None else "" for parameter in parameters]
        self._term_count = 0
        self._squares: list[float] = []
        self._file_numbers = itertools.count()

    @classmethod
    def if_wanted(cls, settings: Settings, parameters: Sequence[Parameter | None]) -> LocalNorms | None:
        is_wanted = (
            settings.dump_local_norm or settings.dump_local_norm_path or settings.dump_device_local_norm
        )
        return cls(settings, parameters) if is_wanted else None

    def __call__(self, position: int, term: Tensor) -> None:
        self._term_count += 1
        square = _core.sum(_core.cast(term, dtypes.float32) ** 2, tuple(range(term.ndim)), False)
        _callbacks.host_call(
            "local_norm", lambda x: self._hear(self._names[position], x.item()), [square], is_ordered=True
        )

    def _hear(self, name: str, square: float) -> tuple[()]:
        if self._settings.dump_local_norm or self._settings.dump_local_norm_path:
            self._report(f"local_norm__{name}", square)
        self._squares.append(square)
        if len(self._squares) == self._term_count:
            if self._settings.dump_device_local_norm:
                self._report("device_local_norm", sum(self._squares))
            self._squares.clear()
        return ()

    def _report(self, label: str, square: float) -> None:
        if not self._settings.dump_local_norm_path:
            print(f"{label}: {square**0.5:g}")
            return
        folder = os.path.join(
            self._settings.dump_local_norm_path, f"rank_{self._settings.get('global_rank')}"
        )
        os.makedirs(folder, exist_ok=True)
        name = f"{label.replace(os.sep, '_')}_float32_{next(self._file_numbers)}.npy"
        np.save(os.path.join(folder, name), np.float32(square**0.5))
