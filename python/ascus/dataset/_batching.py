"""The operations that stack rows along a new first axis."""

import itertools
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from ascus import _data
from ascus._arguments import flag, function, of_type
from ascus.dataset import _checks as check
from ascus.dataset._columns import Array, Row, as_arguments, as_column, as_row
from ascus.dataset._operations import Names, Operation
from ascus.dataset._planner import Planner
from ascus.dataset._processes import Processes, checked_rowsize, on_workers

#: For each column, None or a pair of its shape and the value to pad with; either may be None.
PadInfo: TypeAlias = Mapping[str, Any]

_LONGEST = -1
_WHOLE_COLUMN = -1


class BatchInfo:
    """Tells a callable `batch_size`, or a `per_batch_map`, which batch it is called for."""

    def __init__(self, epoch_num: int, batch_num: int) -> None:
        self._epoch_num = epoch_num
        self._batch_num = batch_num

    def get_epoch_num(self) -> int:
        """The epoch, from 0."""
        return self._epoch_num

    def get_batch_num(self) -> int:
        """The batch within its epoch, from 0."""
        return self._batch_num


BatchSize: TypeAlias = int | Callable[[BatchInfo], int]


class Grouped(Operation):
    """An operation whose batches are consecutive rows."""

    def __init__(
        self, owner: str, batch_size: BatchSize, drop_remainder: bool, num_parallel_workers: int | None
    ) -> None:
        self.batch_size = (
            batch_size if callable(batch_size) else check.bounded(owner, "batch_size", batch_size, 1)
        )
        self.drop_remainder = flag(owner, "drop_remainder", drop_remainder)
        self.num_parallel_workers = check.worker_count(owner, num_parallel_workers)

    def _grouping(self, planner: Planner) -> _data.Grouping:
        if not callable(size := self.batch_size):
            return _data.Grouping.fixed(size, self.drop_remainder)

        def choose(epoch: int, batch: int) -> int:
            return check.bounded("batch", "each size", size(BatchInfo(epoch, batch)), 1)

        return _data.Grouping.by_callback(planner.integer_callback("batch_size", choose), self.drop_remainder)


class Batch(Grouped):
    def __init__(
        self,
        batch_size: BatchSize,
        drop_remainder: bool = False,
        num_parallel_workers: int | None = None,
        per_batch_map: Callable[..., Any] | None = None,
        input_columns: Names | None = None,
        output_columns: Names | None = None,
        python_multiprocessing: bool = False,
        max_rowsize: int | list[int] | None = None,
    ) -> None:
        super().__init__("batch", batch_size, drop_remainder, num_parallel_workers)
        self.per_batch_map = (
            None if per_batch_map is None else function("batch", "per_batch_map", per_batch_map)
        )
        self.input_columns = check.optional_names("batch", "input_columns", input_columns)
        self.output_columns = check.optional_names("batch", "output_columns", output_columns)
        if per_batch_map is None and (self.input_columns or self.output_columns):
            raise ValueError("batch: input_columns and output_columns can be given only with a per_batch_map")
        self.python_multiprocessing = flag("batch", "python_multiprocessing", python_multiprocessing)
        self.max_rowsize = checked_rowsize("batch", max_rowsize)

    def extend(self, plan: _data.Plan, planner: Planner) -> _data.Plan:
        grouping, workers = self._grouping(planner), self.num_parallel_workers or 1
        if self.per_batch_map is None:
            return plan.batch(grouping, workers)
        inputs = self.input_columns or plan.columns()
        collate = _PerBatchMap(self.per_batch_map, len(inputs))
        processes = Processes(workers, self.max_rowsize)
        transform = on_workers(
            "batch: per_batch_map", collate, planner, self.python_multiprocessing, processes
        )
        return plan.mapped_batch(
            grouping, transform, inputs, self.output_columns or [], workers, planner.next_seed()
        )


class _PerBatchMap:
    """The user's function as the engine calls it; see `mapped_batch` in batch.h."""

    def __init__(self, per_batch_map: Callable[..., Any], columns: int) -> None:
        self._per_batch_map = per_batch_map
        self._columns = columns

    def __call__(self, epoch: Array, batch: Array, *items: Any) -> Row:
        size = len(items) // self._columns
        columns = [list(items[first : first + size]) for first in range(0, len(items), size)]
        counts: list[int] = []
        values: list[object] = []
        for result in as_arguments(self._per_batch_map(*columns, BatchInfo(int(epoch), int(batch)))):
            rows = list(result) if isinstance(result, list | tuple) else []
            counts.append(len(rows) or _WHOLE_COLUMN)
            values += rows or [result]
        return (np.array(counts, np.int64), *as_row(values))


class PaddedBatch(Grouped):
    def __init__(
        self,
        batch_size: BatchSize,
        drop_remainder: bool = False,
        num_parallel_workers: int | None = None,
        pad_info: PadInfo | None = None,
    ) -> None:
        super().__init__("padded_batch", batch_size, drop_remainder, num_parallel_workers)
        self.pad_info = _checked_pad_info("padded_batch", pad_info)

    def extend(self, plan: _data.Plan, planner: Planner) -> _data.Plan:
        grouping, workers = self._grouping(planner), self.num_parallel_workers or 1
        if self.pad_info is None:
            return plan.batch(grouping, workers)
        return plan.padded_batch(grouping, _engine_pad_info(self.pad_info), workers)


class BucketBatchByLength(Operation):
    needs_counting = True

    def __init__(
        self,
        column_names: Names,
        bucket_boundaries: Sequence[int],
        bucket_batch_sizes: Sequence[int],
        element_length_function: Callable[..., int] | None = None,
        pad_info: PadInfo | None = None,
        pad_to_bucket_boundary: bool = False,
        drop_remainder: bool = False,
    ) -> None:
        owner = "bucket_batch_by_length"
        self.column_names = check.names(owner, "column_names", column_names)
        self.bucket_boundaries = _positive(owner, "bucket_boundaries", bucket_boundaries)
        self.bucket_batch_sizes = _positive(owner, "bucket_batch_sizes", bucket_batch_sizes)
        if not bucket_boundaries or any(a >= b for a, b in itertools.pairwise(bucket_boundaries)):
            raise ValueError(
                f"{owner}: bucket_boundaries must be some increasing numbers, but got {bucket_boundaries}"
            )
        if len(bucket_batch_sizes) != len(bucket_boundaries) + 1:
            raise ValueError(
                f"{owner}: {len(bucket_boundaries)} boundaries make {len(bucket_boundaries) + 1} buckets, "
                f"but there are {len(bucket_batch_sizes)} bucket_batch_sizes"
            )
        if element_length_function is not None:
            function(owner, "element_length_function", element_length_function)
        elif len(self.column_names) != 1:
            raise ValueError(f"{owner}: several column_names need an element_length_function")
        self.element_length_function = element_length_function
        self.pad_info = _checked_pad_info(owner, pad_info)
        self.pad_to_bucket_boundary = flag(owner, "pad_to_bucket_boundary", pad_to_bucket_boundary)
        self.drop_remainder = flag(owner, "drop_remainder", drop_remainder)

    def extend(self, plan: _data.Plan, planner: Planner) -> _data.Plan:
        return plan.bucket_batch(
            self.column_names,
            self.bucket_boundaries,
            self.bucket_batch_sizes,
            self._measure(planner),
            _engine_pad_info(self.pad_info or {}),
            self.pad_to_bucket_boundary,
            self.drop_remainder,
        )

    def _measure(self, planner: Planner) -> _data.Transform:
        if (length_of := self.element_length_function) is None:
            return _data.first_axis()

        def measure(*columns: Any) -> Row:
            return (np.array(operator.index(np.asarray(length_of(*columns)).item()), np.int64),)

        return _data.callback_transform(
            planner.callback("bucket_batch_by_length: element_length_function", measure)
        )


def _positive(owner: str, name: str, values: Sequence[int]) -> list[int]:
    return [
        check.bounded(owner, f"each of {name}", value, 1)
        for value in of_type(owner, name, values, list, tuple)
    ]


def _checked_pad_info(owner: str, pad_info: PadInfo | None) -> PadInfo | None:
    if pad_info is None:
        return None
    return {
        of_type(owner, "each key of pad_info", column, str): _checked_padding(
            owner, f"pad_info['{column}']", padding
        )
        for column, padding in of_type(owner, "pad_info", pad_info, dict).items()
    }


def _checked_padding(owner: str, name: str, padding: Any) -> tuple[list[int | None] | None, Any]:
    if padding is None:
        return None, None
    if len(of_type(owner, name, padding, tuple, list)) != 2:
        raise ValueError(f"{owner}: {name} must be a shape and a value, but got {padding!r}")
    shape, value = padding
    if shape is not None:
        of_type(owner, f"the shape in {name}", shape, list, tuple)
        shape = [
            None if size is None else check.bounded(owner, f"each size in {name}", size, 1) for size in shape
        ]
    if value is not None:
        of_type(owner, f"the value in {name}", value, bool, int, float, str, bytes, np.generic)
    return shape, value


def _engine_pad_info(pad_info: PadInfo) -> _data.PadInfo:
    info = _data.PadInfo()
    for column, (shape, value) in pad_info.items():
        info.add(
            column, [size or _LONGEST for size in shape or ()], () if value is None else (as_column(value),)
        )
    return info
