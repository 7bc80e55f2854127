"""`Listing`: what a corpus holds, as columns that the engine reads without Python."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ascus import _data, _sources
from ascus.dataset._planner import Planner
from ascus.dataset._transform import Function, engine_transforms, steps_of


class Column:
    """A value for each row, which then passes through the transforms `then`."""

    #: Whether reading a row takes long enough to be worth other threads.
    is_slow = False

    def __init__(self, stored: _sources.Column, then: Sequence[Function] = ()) -> None:
        self._stored = stored
        self._then = list(then)
        self.is_slow = self.is_slow or bool(then)

    def __len__(self) -> int:
        return self._stored.rows

    def plan(self, planner: Planner) -> _sources.Column:
        """The column in the engine."""
        if not self._then:
            return self._stored
        return self._stored.transformed(engine_transforms(steps_of(self._then), planner))


class Dense(Column):
    """The slices of one array along its first axis."""

    def __init__(self, values: ArrayLike, dtype: DTypeLike | None = None) -> None:
        super().__init__(_sources.dense_column(np.ascontiguousarray(values, dtype)))


class Ragged(Column):
    """Arrays whose shapes may differ. `dtype` may be `str`."""

    def __init__(self, values: Iterable[ArrayLike], dtype: DTypeLike) -> None:
        arrays = [np.asarray(value, dtype) for value in values]
        rank = max((array.ndim for array in arrays), default=0)
        shapes = [array.shape + (-1,) * (rank - array.ndim) for array in arrays]
        elements = np.concatenate([np.empty(0, dtype), *(array.ravel() for array in arrays)])
        super().__init__(
            _sources.ragged_column(elements, np.array(shapes, np.int64).reshape(len(arrays), rank))
        )


class Text(Column):
    """One string for each row."""

    def __init__(self, strings: Iterable[str], then: Sequence[Function] = ()) -> None:
        super().__init__(
            _sources.text_column(item.encode(errors="surrogateescape") for item in strings), then
        )


class Files(Column):
    """The contents of one file for each row: a uint8 vector or, with `as_text`, a string.

    Relative `paths` are taken from `folder`. They may come from a generator, and are kept only as bytes.
    """

    is_slow = True

    def __init__(
        self, paths: Iterable[str], then: Sequence[Function] = (), folder: str = "", as_text: bool = False
    ) -> None:
        start = os.path.join(folder, "")
        names = (os.fsencode(path.removeprefix(start)) for path in paths)
        super().__init__(_sources.file_column(os.fsencode(start), names, as_text), then)


class Loaded(Column):
    """What the Python function `load` makes of each of `paths`."""

    def __init__(
        self, paths: Iterable[str], load: Callable[[str], Any], then: Sequence[Function] = ()
    ) -> None:
        def read(path: Any) -> Any:
            return load(os.fsdecode(path.item()))

        super().__init__(_sources.path_column(map(os.fsencode, paths)), [read, *then])


class Records(Column):
    """Images in records of `size` bytes, of which `counts` gives each file's number after `offset` bytes.

    An image has the `shape` (height, width, channels), and lies at `start` and `strides` in its record.
    """

    def __init__(
        self,
        counts: Mapping[str, int],
        size: int,
        shape: Sequence[int],
        strides: Sequence[int],
        start: int = 0,
        offset: int = 0,
    ) -> None:
        paths = map(os.fsencode, counts)
        super().__init__(
            _sources.record_column(paths, list(counts.values()), offset, size, shape, strides, start)
        )


def count_records(path: str, size: int) -> int:
    """The number of records of `size` bytes in a file that holds nothing else."""
    if not (total := os.path.getsize(path)) or total % size:
        raise ValueError(
            f"'{path}' is truncated or of another dataset: its {total} bytes are not records of {size}"
        )
    return total // size


class Noise(Column):
    """Uniform draws of the engine's `dtype`, fixed by `seed`. -1 in `shape` is drawn for each row."""

    is_slow = True

    def __init__(self, rows: int, dtype: str, shape: Sequence[int], seed: int) -> None:
        super().__init__(_sources.random_column(rows, dtype, shape, seed))


class Computed(Column):
    """What a transform makes of each index below `rows`."""

    def __init__(self, rows: int, transform: Callable[..., Any]) -> None:
        super().__init__(_sources.index_column(rows), [transform])


class Listing:
    """The columns of a corpus by name. A tuple of names is for a column whose transforms give several.

    `labels` gives each row's class to `PKSampler`, and `classes` maps the names of classes to their numbers.
    """

    def __init__(
        self,
        columns: Mapping[Any, Column],
        labels: ArrayLike | None = None,
        classes: Mapping[str, Any] | None = None,
    ) -> None:
        self.columns: dict[str | tuple[str, ...], Column] = dict(columns)
        self.labels = None if labels is None else np.asarray(labels)
        self.classes = None if classes is None else dict(classes)

    @property
    def rows(self) -> int:
        """The length of the first column."""
        return len(next(iter(self.columns.values())))

    def table(self, planner: Planner) -> _data.Table:
        """All columns in the engine."""
        names = [name for key in self.columns for name in ((key,) if isinstance(key, str) else key)]
        return _sources.joined(names, [column.plan(planner) for column in self.columns.values()])
