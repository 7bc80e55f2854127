"""Feeding a dataset to a step by hand. Sinking groups steps, and sends rows to a GPU ahead of them."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from ascus import _arguments, _core, _devices, nn
from ascus._compile import JitConfig, jit
from ascus._tensor import Tensor

Row: TypeAlias = Sequence[Any]


def size_of(caller: str, dataset: Any) -> int:
    """The number of rows in `dataset`, which must have some."""
    if not hasattr(dataset, "create_tuple_iterator"):
        raise TypeError(f"{caller}: expected a Dataset, but got {type(dataset).__name__}")
    size: int = dataset.get_dataset_size()
    if size == 0:
        raise ValueError(f"{caller}: the dataset is empty; drop_remainder may have dropped its only batch")
    return size


def checked_sink_size(caller: str, sink_size: int) -> int:
    """`sink_size`, if it is -1 or positive."""
    return (
        -1 if sink_size == -1 else _arguments.integer(caller, "sink_size, unless -1,", sink_size, at_least=1)
    )


def epochs_from(dataset: Any, done: int, count: int) -> Any:
    """An iterator for `count` epochs (-1: any number), shuffled as those after the first `done` are."""
    iterator = dataset.create_tuple_iterator(num_epochs=count)
    if hasattr(iterator, "_skip_epochs"):
        iterator._skip_epochs(done)
    return iterator


def endless_rows(dataset: Any, epochs_done: int = 0) -> Iterator[Row]:
    """The rows of `dataset`, again and again."""
    iterator = epochs_from(dataset, epochs_done, -1)
    while True:
        row = None
        for row in iterator:
            yield row
        if row is None:
            raise RuntimeError("the dataset has run out, and gave no rows when it was restarted")


def is_endless(dataset: Any) -> bool:
    """Whether its first epoch never ends, though its size is that of one pass."""
    return hasattr(dataset, "_is_endless") and dataset._is_endless()


def _kept_between_calls(rows: Iterator[Row]) -> Iterator[Row]:
    """Endless `rows`. A generator ends once it has raised, which must not pass for the end of the data."""

    def refuse() -> Row:
        raise RuntimeError("the dataset was stopped by an earlier error; start feeding it anew")

    return itertools.chain(rows, iter(refuse, None))


def prefetched(rows: Iterable[Row]) -> Iterator[Row]:
    """`rows`, each on its way to the GPU, if one computes, before the one ahead of it is handed out."""
    if not _devices.is_gpu_active:
        yield from rows
        return
    waiting: list[Row] = []
    for row in rows:
        for column in row:
            if isinstance(column, Tensor):
                _core.send_to_device(column)
        yield from waiting
        waiting = [row]
    yield from waiting


class DatasetHelper:
    """Gives an epoch of rows each time that it is iterated; in sink mode, `sink_size` rows if that is set."""

    def __init__(
        self, dataset: Any, dataset_sink_mode: bool = True, sink_size: int = -1, epoch_num: int = 1
    ) -> None:
        size = size_of("DatasetHelper", dataset)
        self.dataset = dataset
        self._is_sinking = _arguments.flag("DatasetHelper", "dataset_sink_mode", dataset_sink_mode)
        self._is_sliced = checked_sink_size("DatasetHelper", sink_size) > 0 and dataset_sink_mode
        self._size = sink_size if self._is_sliced else size
        _arguments.integer("DatasetHelper", "epoch_num", epoch_num, at_least=-1)
        self._rows = _kept_between_calls(endless_rows(dataset))

    def __iter__(self) -> Iterator[Row]:
        if self._is_sliced:
            return prefetched(itertools.islice(self._rows, self._size))
        rows: Iterator[Row] = self.dataset.create_tuple_iterator(num_epochs=1)
        return prefetched(rows) if self._is_sinking else rows

    def types_shapes(self) -> tuple[list[Any], list[tuple[int, ...]]]:
        """The dtype and the shape of each column."""
        row = next(iter(self.dataset.create_tuple_iterator(num_epochs=1)))
        return [column.dtype for column in row], [column.shape for column in row]

    def sink_size(self) -> int:
        """The number of rows in one iteration."""
        return self._size

    def stop_send(self) -> None:
        """Has nothing to stop: rows are sent only while they are asked for."""

    def continue_send(self) -> None:
        """Has nothing to resume: rows are sent only while they are asked for."""

    def release(self) -> None:
        """Ends the dataset's workers. Another iteration starts from the first row."""
        self._rows = _kept_between_calls(endless_rows(self.dataset))


class _Connected(nn.Cell):
    def __init__(self, network: nn.Cell, helper: DatasetHelper) -> None:
        super().__init__(auto_prefix=False)
        self.network = network
        self._helper = helper

    def __call__(self, *row: Any) -> Any:
        inputs: Row = row
        return self.network(*(inputs or next(self._helper._rows)))


def connect_network_with_dataset(network: nn.Cell, dataset_helper: DatasetHelper) -> nn.Cell:
    """A Cell that, when it is called without inputs, runs `network` on the helper's next row."""
    owner = "connect_network_with_dataset"
    _arguments.of_type(owner, "network", network, nn.Cell)
    if not _arguments.of_type(owner, "dataset_helper", dataset_helper, DatasetHelper)._is_sinking:
        raise RuntimeError(f"{owner}: the DatasetHelper needs dataset_sink_mode=True")
    return _Connected(network, dataset_helper)


def data_sink(
    fn: Callable[..., Any],
    dataset: Any,
    sink_size: int = 1,
    jit_config: JitConfig | None = None,
    input_signature: Any = None,
) -> Callable[[], Any]:
    """A function that runs `fn` on the next `sink_size` rows, endlessly, and returns the last result.

    With `jit_config`, `fn` is compiled. `input_signature` is not needed: any shapes may come.
    """
    _arguments.function("data_sink", "fn", fn)
    _arguments.integer("data_sink", "sink_size", sink_size, at_least=1)
    _arguments.of_type("data_sink", "jit_config", jit_config, JitConfig, type(None))
    size_of("data_sink", dataset)
    step = fn if jit_config is None else jit(fn)
    rows = _kept_between_calls(prefetched(endless_rows(dataset)))

    def sink() -> Any:
        for row in itertools.islice(rows, sink_size):
            result = step(*row)
        return result

    return sink
