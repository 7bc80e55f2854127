"""`Dataset`: the operations, iterators and queries that every pipeline has."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from ascus._arguments import flag, function, of_type
from ascus._data import Plan
from ascus.dataset import _checks as check
from ascus.dataset import _operations, config
from ascus.dataset._batching import Batch, BatchSize, BucketBatchByLength, Grouped, PaddedBatch, PadInfo
from ascus.dataset._cache import DatasetCache, checked_cache
from ascus.dataset._columns import dtype_of, shape_of
from ascus.dataset._folders import PathName
from ascus.dataset._iterators import DictIterator, TupleIterator
from ascus.dataset._mapping import Filter, Map
from ascus.dataset._operations import Names, Operation
from ascus.dataset._planner import Planner
from ascus.dataset._queues import Queue
from ascus.dataset._sync import SyncWait
from ascus.dataset._transform import Function

if TYPE_CHECKING:
    from ascus.dataset._combining import ConcatDataset
    from ascus.dataset._profile import Profile
    from ascus.dataset.text import SentencePieceModel, SentencePieceVocab, Vocab

Kind = TypeVar("Kind", bound=Operation)

_PROCESS_OPTIONS = ("python_multiprocessing", "max_rowsize")


class Dataset:
    """A lazy pipeline of rows with named columns. Each operation returns a new one."""

    _input_indexs: Any = ()
    _children: Sequence[Dataset] = ()

    def __init__(
        self,
        children: Dataset | Sequence[Dataset] | None = None,
        num_parallel_workers: int | None = None,
        cache: DatasetCache | None = None,
    ) -> None:
        """For subclasses that give rows in ways of their own, such as by overriding the iterators."""
        inputs = [children] if isinstance(children, Dataset) else children or ()
        self._children = [of_type("Dataset", "each of children", child, Dataset) for child in inputs]
        self.num_parallel_workers: Any = check.worker_count("Dataset", num_parallel_workers)
        self.cache = checked_cache("Dataset", cache)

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
        MindSpore 1's `column_order` is a `project` of the result.
        """
        column_order = kwargs.pop("column_order", None)
        check.known_options("map", kwargs, "cache", "callbacks", "offload", *_PROCESS_OPTIONS)
        mapped = Derived(self, Map(operations, input_columns, output_columns, num_parallel_workers, **kwargs))
        return mapped if column_order is None else mapped.project(column_order)

    def filter(
        self,
        predicate: Callable[..., Any],
        input_columns: Names | None = None,
        num_parallel_workers: int | None = None,
    ) -> Dataset:
        """The rows for whose `input_columns` (by default all) `predicate` is true."""
        return Derived(self, Filter(predicate, input_columns, num_parallel_workers))

    def flat_map(self, func: Callable[..., Dataset]) -> Dataset:
        """Concatenates the datasets that `func` makes, at once, of each row's columns."""
        function("flat_map", "func", func)
        self._check_ends("flat_map")
        parts = [of_type("flat_map", "each result of func", func(*row), Dataset) for row in self._arrays()]
        if not parts:
            raise RuntimeError("flat_map: the dataset has no rows, so the result would have no columns")
        return parts[0].concat(parts[1:])

    def apply(self, apply_func: Callable[[Dataset], Dataset]) -> Dataset:
        """`apply_func(self)`, which must be a dataset."""
        return of_type(
            "apply", "the result of apply_func", function("apply", "apply_func", apply_func)(self), Dataset
        )

    def batch(
        self,
        batch_size: BatchSize,
        drop_remainder: bool = False,
        num_parallel_workers: int | None = None,
        **kwargs: Any,
    ) -> Dataset:
        """Stacks consecutive rows along a new first axis. `drop_remainder` leaves out a short last batch.

        A `per_batch_map` gets a list of arrays for each of `input_columns` (by default all), then a
        `BatchInfo`. It returns a tuple with a list or a whole array for each of `output_columns`.
        """
        check.known_options(
            "batch", kwargs, "per_batch_map", "input_columns", "output_columns", "pad_info", *_PROCESS_OPTIONS
        )
        pad_info = kwargs.pop("pad_info", None)
        unpadded = BatchDataset(self, batch_size, drop_remainder, num_parallel_workers, **kwargs)
        if pad_info is None:
            return unpadded
        if kwargs.get("per_batch_map") is not None:
            raise ValueError("batch: pad_info cannot be combined with a per_batch_map")
        return self.padded_batch(batch_size, drop_remainder, num_parallel_workers, pad_info)

    def padded_batch(
        self,
        batch_size: BatchSize,
        drop_remainder: bool = False,
        num_parallel_workers: int | None = None,
        pad_info: PadInfo | None = None,
    ) -> Dataset:
        """Like `batch`, with each column padded or cut to its `(shape, value)` in `pad_info`.

        A size of None is the longest in the batch; other columns are padded to that with zeros. With no
        `pad_info` at all, nothing is padded.
        """
        return PaddedBatchDataset(self, batch_size, drop_remainder, num_parallel_workers, pad_info)

    def bucket_batch_by_length(
        self,
        column_names: Names,
        bucket_boundaries: Sequence[int],
        bucket_batch_sizes: Sequence[int],
        element_length_function: Callable[..., int] | None = None,
        pad_info: PadInfo | None = None,
        pad_to_bucket_boundary: bool = False,
        drop_remainder: bool = False,
    ) -> Dataset:
        """Padded batches of rows with similar lengths: by default, sizes of the named column's first axis.

        A bucket takes the lengths from one boundary to below the next. With `pad_to_bucket_boundary`, a size
        of None in `pad_info` is the longest length that the bucket could hold.
        """
        buckets = column_names, bucket_boundaries, bucket_batch_sizes, element_length_function
        return Derived(self, BucketBatchByLength(*buckets, pad_info, pad_to_bucket_boundary, drop_remainder))

    def shuffle(self, buffer_size: int) -> Dataset:
        """Draws each row at random from a sliding buffer of `buffer_size` rows, anew in each epoch."""
        if self._conditions():
            raise RuntimeError("shuffle: its buffer would read past a sync_wait; shuffle before that")
        return Derived(self, _operations.Shuffle(buffer_size))

    def repeat(self, count: int | None = None) -> Dataset:
        """Makes an epoch `count` passes through this dataset; with None or -1, it never ends."""
        return Derived(self, _operations.Repeat(count))

    def take(self, count: int = -1) -> Dataset:
        """The first `count` rows; with -1, all."""
        return Derived(self, _operations.Take(count))

    def skip(self, count: int) -> Dataset:
        """The rows after the first `count`."""
        return Derived(self, _operations.Skip(count))

    def project(self, columns: Names) -> Dataset:
        """Only the named columns, in the order given."""
        return Derived(self, _operations.Project(columns))

    def rename(self, input_columns: Names, output_columns: Names) -> Dataset:
        """Gives each of `input_columns` the name at its place in `output_columns`."""
        return Derived(self, _operations.Rename(input_columns, output_columns))

    def zip(self, datasets: Dataset | Sequence[Dataset]) -> Dataset:
        """Its columns and those of one dataset or several, side by side until the shortest ends."""
        from ascus.dataset._combining import ZipDataset

        return ZipDataset(self._and(datasets))

    def concat(self, datasets: Dataset | Sequence[Dataset]) -> ConcatDataset:
        """Its rows, then those of one dataset or several with the same columns. `+` does so too."""
        from ascus.dataset._combining import ConcatDataset

        return ConcatDataset(self._and(datasets))

    def __add__(self, datasets: Dataset | Sequence[Dataset]) -> ConcatDataset:
        return self.concat(datasets)

    def split(self, sizes: Sequence[float], randomize: bool = True) -> tuple[Dataset, ...]:
        """Parts with the given numbers or fractions of the rows, drawn at random or else taken in turn.

        A part has the same rows in every epoch and, for one `config.get_seed()`, in every process.
        """
        from ascus.dataset._splitting import split

        return split(self, sizes, randomize)

    def sync_wait(
        self, condition_name: str, num_batch: int = 1, callback: Callable[[Any], object] | None = None
    ) -> Dataset:
        """Holds rows here, once the whole pipeline has given `num_batch` batches, until `sync_update`."""
        operation = SyncWait(condition_name, num_batch, callback)
        if condition_name in self._conditions():
            raise RuntimeError(f"sync_wait: the condition name '{condition_name}' is already in use")
        return Derived(self, operation)

    def sync_update(self, condition_name: str, num_batch: int | None = None, data: Any = None) -> None:
        """Calls the named `sync_wait`'s callback with `data`, then lets `num_batch` more batches pass."""
        conditions = self._conditions()
        if of_type("sync_update", "condition_name", condition_name, str) not in conditions:
            raise RuntimeError(
                f"sync_update: there is no condition '{condition_name}'; the pipeline has {list(conditions)}"
            )
        conditions[condition_name].update(num_batch, data)

    def build_vocab(
        self,
        columns: Names | None,
        freq_range: tuple[int | None, int | None] | None,
        top_k: int | None,
        special_tokens: Sequence[str] | None,
        special_first: bool,
    ) -> Vocab:
        """`text.Vocab.from_dataset` of this dataset."""
        from ascus.dataset.text import Vocab

        return Vocab.from_dataset(self, columns, freq_range, top_k, special_tokens, special_first)

    def build_sentencepiece_vocab(
        self,
        columns: Names,
        vocab_size: int,
        character_coverage: float,
        model_type: SentencePieceModel,
        params: dict[str, Any] | None,
    ) -> SentencePieceVocab:
        """`text.SentencePieceVocab.from_dataset` of this dataset."""
        from ascus.dataset.text import SentencePieceVocab

        return SentencePieceVocab.from_dataset(
            self, columns, vocab_size, character_coverage, model_type, params
        )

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
        return TupleIterator(
            dataset, self._iterator_planner(), *_iteration("create_tuple_iterator", num_epochs, output_numpy)
        )

    def create_dict_iterator(
        self, num_epochs: int = -1, output_numpy: bool = False, do_copy: bool = False
    ) -> DictIterator:
        """Like `create_tuple_iterator`, with each row a dict from column names to columns."""
        return DictIterator(
            self, self._iterator_planner(), *_iteration("create_dict_iterator", num_epochs, output_numpy)
        )

    def __iter__(self) -> Iterator[list[Any]]:
        return self.create_tuple_iterator(num_epochs=1)

    def __len__(self) -> int:
        return self.get_dataset_size()

    def get_dataset_size(self) -> int:
        """The number of rows (batches, after `batch`) in an epoch. An endless `repeat` counts once."""
        planner = Planner(is_query=True)
        return planner.plan(self).rows()

    def get_col_names(self) -> list[str]:
        """The names of the columns, in their order."""
        return Planner(is_query=True).plan_output(self).columns()

    def get_batch_size(self) -> int:
        """The size of the last `batch`: 1 without one, and -1 if a function chooses it."""
        size = next((operation.batch_size for operation in self._operations(Grouped)), None)
        if size is None:
            return self.children[0].get_batch_size() if self.children else 1
        return -1 if callable(size) else size

    def get_repeat_count(self) -> int:
        """The count of the last `repeat`: 1 without one, and -1 if it is endless."""
        return next((operation.count for operation in self._operations(_operations.Repeat)), 1)

    def num_classes(self) -> int | None:
        """The number of classes that the first source names, or None."""
        return self.children[0].num_classes() if self.children else None

    def get_class_indexing(self) -> dict[str, Any]:
        """The number of each class that the first source names."""
        return self.children[0].get_class_indexing() if self.children else {}

    def output_shapes(self, estimate: bool = False) -> list[list[int | None]]:
        """The shapes of the first row's columns. `estimate` reads all rows; sizes that vary are None."""
        rows = self.take(max(len(self), 1) if flag("output_shapes", "estimate", estimate) else 1)._arrays()
        shapes: list[list[int | None]] = [list(shape_of(column)) for column in next(rows, [])]
        for row in rows if shapes else ():
            for shape, column, name in zip(shapes, row, rows.get_col_names(), strict=True):
                if len(found := shape_of(column)) != len(shape):
                    raise RuntimeError(
                        f"output_shapes: column '{name}' has ranks {len(shape)} and {len(found)}"
                    )
                shape[:] = [size if size == found[axis] else None for axis, size in enumerate(shape)]
        return shapes

    def output_types(self) -> list[np.dtype[Any]]:
        """The NumPy dtypes of the first row's columns."""
        return [dtype_of(column) for row in self.take(1)._arrays() for column in row]

    def is_shuffled(self) -> bool:
        """Whether some stage gives its rows in a random order."""
        return any(child.is_shuffled() for child in self.children)

    def is_sharded(self) -> bool:
        """Whether some stage gives one of several shards."""
        return any(child.is_sharded() for child in self.children)

    @property
    def children(self) -> list[Dataset]:
        """The datasets that this one reads; none for a source."""
        return list(self._children)

    @property
    def input_indexs(self) -> Any:
        """What was set here or on an earlier stage: by convention, which columns the network takes."""
        is_unset = isinstance(self._input_indexs, tuple) and not self._input_indexs
        return self.children[0].input_indexs if is_unset and self.children else self._input_indexs

    @input_indexs.setter
    def input_indexs(self, value: Any) -> None:
        self._input_indexs = value

    def profile(self, count: int | None = None) -> Profile:
        """Times each stage over `count` rows (by default an epoch). Printed, the result names the slowest."""
        from ascus.dataset._profile import profile

        return profile(
            self, max(len(self), 1) if count is None else check.bounded("profile", "count", count, 1)
        )

    def to_json(self, filename: str = "") -> dict[str, Any]:
        """The pipeline as `serialize` describes it, also written to `filename` if given."""
        from ascus.dataset._serialization import serialize

        return serialize(self, filename)

    def save(self, file_name: PathName, num_files: int = 1, file_type: str = "mindrecord") -> None:
        """Writes one epoch to `num_files` MindRecord shards, which `MindDataset` reads."""
        from ascus.mindrecord._save import save

        save(self, file_name, num_files, file_type)

    def device_que(
        self, send_epoch_end: bool = True, create_data_info_queue: bool = False, queue_name: str = ""
    ) -> Queue:
        """A queue of its rows, for `ops.GetNext` to read by the queue's name."""
        return Queue(self, queue_name)

    def reset(self) -> None:
        """Does nothing: a dataset has no position, since each iterator keeps its own."""

    def _and(self, datasets: Dataset | Sequence[Dataset]) -> list[Any]:
        return [self, *datasets] if isinstance(datasets, list | tuple) else [self, datasets]

    def _arrays(self) -> TupleIterator:
        return TupleIterator(self, Planner(is_query=True), 1, True)

    def _operations(self, kind: type[Kind]) -> Iterator[Kind]:
        """From the last back to the first source."""
        dataset: Dataset | None = self
        while dataset is not None:
            if isinstance(dataset, Derived) and isinstance(dataset._operation, kind):
                yield dataset._operation
            dataset = next(iter(dataset.children), None)

    def _is_endless(self) -> bool:
        return any(child._is_endless() for child in self.children)

    def _check_ends(self, owner: str) -> None:
        """For what reads every row."""
        if self._is_endless():
            raise ValueError(f"{owner}: the dataset repeats for ever. Give repeat a count, or take some rows")

    def _conditions(self) -> dict[str, SyncWait]:
        return {name: condition for child in self.children for name, condition in child._conditions().items()}

    def _iterator_planner(self) -> Planner:
        from ascus.dataset._profile import new_planner

        planner, made = new_planner(), config._settings.iterators_made
        planner.rerun = made.get(self, 0)
        made[self] = planner.rerun + 1
        return planner

    def _cached(self, cache: DatasetCache, planner: Planner) -> Plan:
        from ascus.dataset._cache_plan import cached_plan

        return cached_plan(self, cache, planner)

    def _stage_name(self) -> str:
        return type(self).__name__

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
        self._counted: int | None = None

    @property
    def children(self) -> list[Dataset]:
        """The dataset that this one reads."""
        return [self._input]

    def is_shuffled(self) -> bool:
        """Whether some stage gives its rows in a random order."""
        return isinstance(self._operation, _operations.Shuffle) or super().is_shuffled()

    def _is_endless(self) -> bool:
        match self._operation:
            case _operations.Repeat(count=-1):
                return True
            case _operations.Take(count=count) if count != -1:
                return False
        return self._input._is_endless()

    def _conditions(self) -> dict[str, SyncWait]:
        own = (
            {self._operation.condition_name: self._operation} if isinstance(self._operation, SyncWait) else {}
        )
        return super()._conditions() | own

    def _stage_name(self) -> str:
        return str(self._operation)

    def _plan(self, planner: Planner) -> Plan:
        if isinstance(self._operation, Map) and self._operation.cache is not None:
            return self._cached(self._operation.cache, planner)
        plan = self._operation.extend(planner.plan(self._input), planner)
        if not self._operation.needs_counting:
            return plan
        return plan.counted(planner.integer_callback("counting the rows", self._count))

    def _count(self) -> int:
        if self._counted is None:
            self._counted = sum(1 for _ in self._arrays())
        return self._counted


class BatchDataset(Derived):
    """`input_dataset.batch(...)`."""

    def __init__(
        self,
        input_dataset: Dataset,
        batch_size: BatchSize,
        drop_remainder: bool = False,
        num_parallel_workers: int | None = None,
        per_batch_map: Callable[..., Any] | None = None,
        input_columns: Names | None = None,
        output_columns: Names | None = None,
        python_multiprocessing: bool = False,
        max_rowsize: int | list[int] | None = None,
    ) -> None:
        mapping = per_batch_map, input_columns, output_columns, python_multiprocessing, max_rowsize
        super().__init__(input_dataset, Batch(batch_size, drop_remainder, num_parallel_workers, *mapping))


class PaddedBatchDataset(Derived):
    """`input_dataset.padded_batch(...)`."""

    def __init__(
        self,
        input_dataset: Dataset,
        batch_size: BatchSize,
        drop_remainder: bool = False,
        num_parallel_workers: int | None = None,
        pad_info: PadInfo | None = None,
    ) -> None:
        super().__init__(
            input_dataset, PaddedBatch(batch_size, drop_remainder, num_parallel_workers, pad_info)
        )


def _iteration(caller: str, num_epochs: int, output_numpy: bool) -> tuple[int | None, bool]:
    return check.count_or_endless(caller, "num_epochs", num_epochs), flag(
        caller, "output_numpy", output_numpy
    )
