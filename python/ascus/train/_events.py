"""Recording scalars, images, tensors and histograms in MindSpore's event files."""

import io
import os
import socket
import time
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, BinaryIO, NamedTuple, Self

import numpy as np

from ascus import _arguments, _io, communication, log, ops
from ascus import dtype as dtypes
from ascus._protobuf import message
from ascus._serialization.arguments import FileName
from ascus._tensor import Tensor
from ascus.nn import Cell
from ascus.ops import _recording
from ascus.train import _descriptions

#: The format numbers these from one.
_DTYPES = (
    dtypes.bool_,
    *(dtypes.int8, dtypes.int16, dtypes.int32, dtypes.int64),
    *(dtypes.uint8, dtypes.uint16, dtypes.uint32, dtypes.uint64),
    *(dtypes.float16, dtypes.float32, dtypes.float64),
)
_IMAGES_IN_A_ROW = 8
#: Protocol Buffers cannot hold a longer message.
_LARGEST_VALUE = 2**31 - 2**16


class _Encoded(NamedTuple):
    """A Summary of one value, for each of the two files."""

    mindspore: bytes
    tensorboard: bytes


def _summary(tag: str, field: int, value: Any) -> bytes:
    return message((1, message((1, tag), (field, value))))


def _scalar(tag: str, value: Tensor) -> _Encoded:
    return _Encoded(_io.scalar_summary(tag, float(value)), _summary(tag, 2, np.float32(value.float().item())))


def _tensor(tag: str, value: Tensor) -> _Encoded:
    if 4 * value.size > _LARGEST_VALUE:
        raise ValueError(f"SummaryRecord: {tag!r}, of shape {value.shape}, exceeds an event's 2 GiB")
    code, floats = (
        _DTYPES.index(value.dtype if value.dtype in _DTYPES else dtypes.float32) + 1,
        value.float().asnumpy(),
    )
    shape = message(*((2, message((1, size))) for size in value.shape))
    return _Encoded(
        _io.tensor_summary(tag, code, floats),
        _summary(tag, 8, message((1, 1), (2, shape), (4, floats.tobytes()))),
    )


def _histogram(tag: str, value: Tensor) -> _Encoded:
    doubles = value.astype(dtypes.float64).asnumpy()
    return _Encoded(_io.histogram_summary(tag, doubles, False), _io.histogram_summary(tag, doubles, True))


def _image(tag: str, value: Tensor) -> _Encoded:
    from PIL import Image

    count, _, height, width = value.shape
    columns = min(count, _IMAGES_IN_A_ROW)
    rows = -(-count // columns)
    images = value.float().broadcast_to((count, 3, height, width))
    grid = ops.cat([images, ops.zeros((rows * columns - count, 3, height, width))])
    canvas = grid.reshape(rows, columns, 3, height, width).permute(0, 3, 1, 4, 2)
    low, high = float(canvas.min()), float(canvas.max())
    levels = canvas * 255 if low >= 0 and high <= 1 else (canvas - low) * (255 / (high - low + 1))
    pixels = levels.astype(dtypes.uint8).reshape(rows * height, columns * width, 3)
    png = io.BytesIO()
    Image.fromarray(pixels.asnumpy()).save(png, "PNG")
    return _Encoded(*[_io.image_summary(tag, rows * height, columns * width, png.getvalue())] * 2)


_ENCODERS = {"scalar": _scalar, "image": _image, "tensor": _tensor, "histogram": _histogram}
#: The field of the lineage file's events for each kind.
_LINEAGE = {"train_lineage": 6, "eval_lineage": 7, "dataset_graph": 9, "custom_lineage_data": 10}
_GRAPH, _SUMMARY, _LANDSCAPE = 4, 5, 10


class _EventFile:
    """The first write makes it."""

    def __init__(self, path: str, version: str, limit: int | None) -> None:
        self.path, self._version, self._limit = path, version, limit
        self._file: BinaryIO | None = None

    def write(self, step: int, fields: Iterable[tuple[int, bytes]]) -> None:
        """An event for each field that is not empty."""
        if self._file is None:
            os.makedirs(os.path.dirname(self.path), exist_ok=True)
            self._file = open(self.path, "ab")  # noqa: SIM115  `close` closes it.
        size, now = self._file.tell(), time.time()
        events = [] if size else [message((1, now), (3, self._version))]
        events += [message((1, now), (2, step), field) for field in fields if field[1]]
        records = b"".join(map(_io.framed, events))
        if self._limit is not None and size + len(records) > self._limit:
            raise RuntimeError(f"{self.path} would exceed max_file_size, {self._limit} bytes")
        self._file.write(records)
        # So that a run that is killed loses no step.
        self._file.flush()

    def sync(self) -> None:
        if self._file is not None:
            os.fsync(self._file.fileno())

    def close(self) -> None:
        file, self._file = self._file, None
        if file is not None:
            file.close()


class SummaryRecord:
    """Writes values by step to an event file in `log_dir`: `add_value` for each, and then `record`.

    While it is open, it also takes what summary operators give. The folder `tensorboard` gets the same for
    TensorBoard. The graph of a `network` is recorded once that has been compiled. Records that would take the
    file past `max_file_size` bytes are dropped. A failure to write is logged, or with `raise_exception`
    raised. `export_options={"tensor_format": "npy"}` also saves tensors as `.npy`.
    """

    def __init__(
        self,
        log_dir: FileName,
        file_prefix: str = "events",
        file_suffix: str = "_MS",
        num_process: int = 32,
        network: Cell | None = None,
        max_file_size: int | None = None,
        raise_exception: bool = False,
        export_options: Mapping[str, Any] | None = None,
    ) -> None:
        owner = "SummaryRecord"
        for name, part in (("file_prefix", file_prefix), ("file_suffix", file_suffix)):
            if "/" in _arguments.of_type(owner, name, part, str):
                raise ValueError(f"{owner}: {name} cannot contain '/', but got {part!r}")
        _arguments.integer(owner, "num_process", num_process, at_least=1)
        self._network = _arguments.of_type(owner, "network", network, Cell, type(None))
        limit = -1 if max_file_size is None else _arguments.integer(owner, "max_file_size", max_file_size)
        most = None if limit < 0 else limit
        self._raises = _arguments.flag(owner, "raise_exception", raise_exception)
        options = _arguments.of_type(owner, "export_options", export_options or {}, dict)
        for name, value in options.items():
            _arguments.one_of(owner, "each key of export_options", name, "tensor_format")
            _arguments.one_of(owner, name, value, "npy", None)

        folder = os.path.realpath(_arguments.of_type(owner, "log_dir", log_dir, str, os.PathLike))
        os.makedirs(folder, exist_ok=True)
        now, rank = int(time.time()), communication.get_rank()
        host = socket.gethostname()
        stem = os.path.join(folder, f"{file_prefix}.out.events.summary.{now}.{rank}.{host}")
        board = os.path.join(folder, "tensorboard", f"events.out.tfevents.{now}.{host}.{rank}.{file_prefix}")
        self._events = _EventFile(stem + file_suffix, "MindSpore.Event:1", most)
        self._lineage = _EventFile(f"{stem}_lineage", "MindSpore.Event:1", most)
        self._board = _EventFile(board + file_suffix, "brain.Event:2", most)
        self._exports = os.path.join(folder, f"export_{now}", "tensor") if any(options.values()) else None
        self._pending: dict[tuple[str, str], tuple[_Encoded, Tensor | None]] = {}
        self._has_graph = self._is_closed = False
        self._inbox = _recording.open_inbox()
        self._close_inbox = weakref.finalize(self, _recording.close_inbox, self._inbox)
        self._mode = "train"

    @property
    def log_dir(self) -> str:
        """The path of the event file, which the first `record` creates."""
        return self._events.path

    def set_mode(self, mode: str) -> None:
        """Says whether the network is training or being evaluated.

        In "eval", summary operators go unheard.
        """
        self._mode = _arguments.one_of("SummaryRecord", "mode", mode, "train", "eval")

    def add_value(self, plugin: str, name: str, value: Any) -> None:
        """Keeps `value`, as it is now, for `record`: a "scalar", "image", "tensor" or "histogram".

        A "graph", a "LANDSCAPE" and the kinds of lineage are MindSpore's messages, or their bytes.
        """
        _arguments.one_of("SummaryRecord", "plugin", plugin, *_ENCODERS, *_LINEAGE, "graph", "LANDSCAPE")
        if not isinstance(name, str) or not name:
            raise TypeError(f"SummaryRecord: name must be a str that is not empty, but got {name!r}")
        if plugin in _ENCODERS:
            _recording.check_summary("SummaryRecord", plugin, name, value)
            is_exported = plugin == "tensor" and self._exports is not None
            self._pending[plugin, name] = (
                _ENCODERS[plugin](name, value),
                value.copy() if is_exported else None,
            )
            return
        given = value.SerializeToString() if hasattr(value, "SerializeToString") else value
        _arguments.of_type("SummaryRecord", f"a value of {plugin}", given, bytes)
        encoded = _summary(name, _LANDSCAPE, given) if plugin == "LANDSCAPE" else given
        self._pending[plugin, name] = _Encoded(encoded, b""), None

    def _add_graph(self, nodes: _descriptions.Nodes) -> None:
        if nodes:
            encoded = _Encoded(_descriptions.mindspore_graph(nodes), _descriptions.tensorboard_graph(nodes))
            self._pending["graph", "graph"], self._has_graph = (encoded, None), True

    def record(
        self, step: int, train_network: Cell | None = None, plugin_filter: Callable[[str], bool] | None = None
    ) -> bool:
        """Writes the values added since the last call, or the kinds that `plugin_filter` picks of them."""
        step = _arguments.integer("SummaryRecord", "step", step)
        _arguments.of_type("SummaryRecord", "train_network", train_network, Cell, type(None))
        network = self._network if train_network is None else train_network
        if network is not None and not self._has_graph:
            self._add_graph(_descriptions.nodes_of(network))
        is_wanted = plugin_filter or (lambda _: True)
        for kind, tag in list(self._inbox):
            value = self._inbox.pop((kind, tag))
            if self._mode == "train" and is_wanted(kind):
                self.add_value(kind, tag, value)
        pending, self._pending = self._pending, {}
        chosen = {key: item for key, item in pending.items() if is_wanted(key[0])}
        try:
            self._write(step, [(kind, encoded) for (kind, _), (encoded, _) in chosen.items()])
            for (_, name), (_, tensor) in chosen.items():
                self._export(f"{name.replace('/', '_')}_{step}.npy", tensor)
        except (OSError, RuntimeError) as error:
            if self._raises:
                raise
            log.error("SummaryRecord: step %d was not recorded: %s", step, error)
            return False
        return True

    def flush(self) -> None:
        """Waits until the disk has every record."""
        for file in (self._events, self._lineage, self._board):
            file.sync()

    def close(self) -> None:
        """Closes the files. Nothing can be recorded afterwards."""
        self._is_closed = True
        self._close_inbox()
        for file in (self._events, self._lineage, self._board):
            file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _write(self, step: int, values: Sequence[tuple[str, _Encoded]]) -> None:
        if self._is_closed:
            raise RuntimeError("the SummaryRecord is closed")
        for dialect, file in enumerate((self._events, self._board)):
            graphs = [(_GRAPH, encoded[dialect]) for kind, encoded in values if kind == "graph"]
            summary = b"".join(
                encoded[dialect] for kind, encoded in values if kind not in ("graph", *_LINEAGE)
            )
            file.write(step, [*graphs, (_SUMMARY, summary)])
        if lineage := [(_LINEAGE[kind], encoded.mindspore) for kind, encoded in values if kind in _LINEAGE]:
            self._lineage.write(step, lineage)

    def _export(self, name: str, tensor: Tensor | None) -> None:
        if self._exports is not None and tensor is not None:
            os.makedirs(self._exports, exist_ok=True)
            np.save(os.path.join(self._exports, name), tensor.asnumpy())
