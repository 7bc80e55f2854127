"""`Dataset`: the operations, iterators and queries that every pipeline has."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from ascus._arguments import flag, of_type
from ascus._data import Plan
from ascus.dataset import _checks as check
from ascus.dataset import _operations as operations
from ascus.dataset._iterators import DictIterator, TupleIterator
from ascus.dataset._operations import BatchInfo, Map, Operation
from ascus.dataset._planner import Planner
from ascus.dataset._transform import Function

Names: TypeAlias = str | Sequence[str]


class Dataset:
    """A lazy pipeline of rows with named columns. Each operation returns a new one."""

    def map(
        self,
        operations: Function | Sequence[Function],
        input_columns: Names | None = None,
        output_columns: Names | None = None,
        num_parallel_workers: int | None = None,
        **kwargs: Any,
    ) -> Dataset:
        """Replaces `input_columns` (by default the first) with what a chain of transforms makes of them.

        Rows keep their order. Python functions get NumPy arrays, and return a tuple for several columns.
        """
        check.extra_options("map", kwargs, refused={"cache", "callbacks", "offload"})
        chain = list(operations) if isinstance(operations, Sequence) else [operations]
        if not chain or not all(callable(operation) for operation in chain):
            raise ValueError(f"map: operations must be a callable or a list of them, but got {operations!r}")
        inputs = [] if input_columns is None else check.names("map", "input_columns", input_columns)
        outputs = [] if output_columns is None else check.names("map", "output_columns", output_columns)
        workers = check.worker_count("map", num_parallel_workers)
        return Derived(self, Map(chain, inputs, outputs, workers))

    def batch(
        self,
        batch_size: int | Callable[[BatchInfo], int],
        drop_remainder: bool = False,
        num_parallel_workers: int | None = None,
        **kwargs: Any,
    ) -> Dataset:
        """Stacks consecutive rows along a new first axis. `drop_remainder` leaves out a short last batch."""
        refused = {"per_batch_map", "input_columns", "output_columns", "pad_info"}
        check.extra_options("batch", kwargs, refused)
        check.worker_count("batch", num_parallel_workers)
        size = batch_size if callable(batch_size) else check.bounded("batch", "batch_size", batch_size, 1)
        return Derived(self, operations.Batch(size, flag("batch", "drop_remainder", drop_remainder)))

    def shuffle(self, buffer_size: int) -> Dataset:
        """Draws each row at random from a sliding buffer of `buffer_size` rows, anew in each epoch."""
        return Derived(self, operations.Shuffle(check.bounded("shuffle", "buffer_size", buffer_size, 2)))

    def repeat(self, count: int | None = None) -> Dataset:
        """Makes an epoch `count` passes through this dataset; with None or -1, it never ends."""
        times = None if count is None else check.count_or_endless("repeat", "count", count)
        return Derived(self, operations.Repeat(times))

    def take(self, count: int = -1) -> Dataset:
        """The first `count` rows; with -1, all."""
        return Derived(self, operations.Take(check.count_or_endless("take", "count", count)))

    def skip(self, count: int) -> Dataset:
        """The rows after the first `count`."""
        return Derived(self, operations.Skip(check.bounded("skip", "count", count, 0)))

    def project(self, columns: Names) -> Dataset:
        """Only the named columns, in the order given."""
        return Derived(self, operations.Project(check.names("project", "columns", columns)))

    def rename(self, input_columns: Names, output_columns: Names) -> Dataset:
        """Gives each of `input_columns` the name at its place in `output_columns`."""
        old_names = check.names("rename", "input_columns", input_columns)
        new_names = check.names("rename", "output_columns", output_columns)
        if len(old_names) != len(new_names):
            raise ValueError(
                f"rename: got {len(old_names)} input_columns but {len(new_names)} output_columns"
            )
        return Derived(self, operations.Rename(old_names, new_names))

    def apply(self, apply_func: Callable[[Dataset], Dataset]) -> Dataset:
        """`apply_func(self)`, which must be a dataset."""
        return of_type("apply", "the result of apply_func", apply_func(self), Dataset)

    def create_tuple_iterator(
        self,
        columns: Names | None = None,
        num_epochs: int = -1,
        output_numpy: bool = False,
        do_copy: bool = False,
    ) -> TupleIterator:
        """Iterates over rows as lists of Tensors or arrays, for `num_epochs` epochs; -1 is any number.

        A row never shares memory with its source, whatever `do_copy` is.
        """
        dataset = self if columns is None else self.project(columns)
        return TupleIterator(dataset._plan, *_iteration("create_tuple_iterator", num_epochs, output_numpy))

    def create_dict_iterator(
        self, num_epochs: int = -1, output_numpy: bool = False, do_copy: bool = False
    ) -> DictIterator:
        """Like `create_tuple_iterator`, with each row a dict from column names to columns."""
        return DictIterator(self._plan, *_iteration("create_dict_iterator", num_epochs, output_numpy))

    def __iter__(self) -> Iterator[list[Any]]:
        return self.create_tuple_iterator(num_epochs=1)

    def __len__(self) -> int:
        return self.get_dataset_size()

    def get_dataset_size(self) -> int:
        """The number of rows (batches, after `batch`) in an epoch. An endless `repeat` counts once."""
        planner = Planner()
        return self._plan(planner).rows()

    def get_col_names(self) -> list[str]:
        """The names of the columns, in their order."""
        return self._plan(Planner()).columns()

    def get_batch_size(self) -> int:
        """The size of the last `batch`: 1 without one, and -1 if a function chooses it."""
        sizes = (step.size for step in self._operations() if isinstance(step, operations.Batch))
        size = next(sizes, 1)
        return -1 if callable(size) else size

    def get_repeat_count(self) -> int:
        """The count of the last `repeat`: 1 without one, and -1 if it is endless."""
        counts = (step.times for step in self._operations() if isinstance(step, operations.Repeat))
        return next(counts, 1) or -1

    def output_shapes(self, estimate: bool = False) -> list[list[int | None]]:
        """The shapes of the first row's columns. `estimate` reads all rows; sizes that vary are None."""
        rows = (self if flag("output_shapes", "estimate", estimate) else self.take(1))._arrays()
        shapes: list[list[int | None]] = [list(column.shape) for column in next(rows, [])]
        for row in rows if shapes else ():
            for shape, column, name in zip(shapes, row, rows.get_col_names(), strict=True):
                if column.ndim != len(shape):
                    raise RuntimeError(
                        f"output_shapes: column '{name}' has ranks {len(shape)} and {column.ndim}"
                    )
                shape[:] = [size if size == column.shape[axis] else None for axis, size in enumerate(shape)]
        return shapes

    def output_types(self) -> list[np.dtype[Any]]:
        """The NumPy dtypes of the first row's columns."""
        return [column.dtype for row in self.take(1)._arrays() for column in row]

    def reset(self) -> None:
        """Does nothing: a dataset has no position, since each iterator keeps its own."""

    def _arrays(self) -> TupleIterator:
        return self.create_tuple_iterator(num_epochs=1, output_numpy=True)

    def _operations(self) -> Iterator[Operation]:
        """From the last to the first."""
        dataset = self
        while isinstance(dataset, Derived):
            yield dataset._operation
            dataset = dataset._input

    def _plan(self, planner: Planner) -> Plan:
        """This pipeline in the engine. Its callbacks work for as long as `planner` lives."""
        raise NotImplementedError(
            f"{type(self).__name__} is no source: use GeneratorDataset for your own data"
        )


class Derived(Dataset):
    """A dataset followed by one operation."""

    def __init__(self, dataset: Dataset, operation: Operation) -> None:
        self._input = dataset
        self._operation = operation

    def _plan(self, planner: Planner) -> Plan:
        return self._operation.extend(self._input._plan(planner), planner)


def _iteration(caller: str, num_epochs: int, output_numpy: bool) -> tuple[int | None, bool]:
    return check.count_or_endless(caller, "num_epochs", num_epochs), flag(
        caller, "output_numpy", output_numpy
    )
