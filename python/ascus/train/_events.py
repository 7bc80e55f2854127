"""Recording scalars, images, tensors and histograms in MindSpore's event files."""

import io
import os
import socket
import time
from collections.abc import Callable, Mapping
from typing import Any, BinaryIO, Self

import numpy as np

from ascus import _arguments, _io, communication, log, ops
from ascus import dtype as dtypes
from ascus._serialization.arguments import FileName
from ascus._tensor import Tensor
from ascus.nn import Cell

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


def _scalar(tag: str, value: Tensor) -> bytes:
    if value.size != 1:
        raise ValueError(
            f"SummaryRecord: the scalar {tag!r} must have one element, but has shape {value.shape}"
        )
    return _io.scalar_summary(tag, float(value))


def _tensor(tag: str, value: Tensor) -> bytes:
    if 4 * value.size > _LARGEST_VALUE:
        raise ValueError(f"SummaryRecord: {tag!r}, of shape {value.shape}, exceeds an event's 2 GiB")
    code = _DTYPES.index(value.dtype if value.dtype in _DTYPES else dtypes.float32) + 1
    return _io.tensor_summary(tag, code, value.float().asnumpy())


def _histogram(tag: str, value: Tensor) -> bytes:
    return _io.histogram_summary(tag, value.astype(dtypes.float64).asnumpy())


def _image(tag: str, value: Tensor) -> bytes:
    from PIL import Image

    if value.ndim != 4 or value.shape[1] not in (1, 3) or value.size == 0:
        raise ValueError(
            f"SummaryRecord: the image {tag!r} must be [batch, 1 or 3, height, width], but is {value.shape}"
        )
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
    return _io.image_summary(tag, rows * height, columns * width, png.getvalue())


_ENCODERS = {"scalar": _scalar, "image": _image, "tensor": _tensor, "histogram": _histogram}
_UNSUPPORTED = ("graph", "train_lineage", "eval_lineage", "dataset_graph", "custom_lineage_data", "LANDSCAPE")


class SummaryRecord:
    """Writes values by step to an event file in `log_dir`: `add_value` for each, and then `record`.

    Records that would take the file past `max_file_size` bytes are dropped. A failure to write is logged,
    or with `raise_exception` raised. `export_options={"tensor_format": "npy"}` also saves tensors as `.npy`.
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
        _refuse_graph("network", network)
        limit = -1 if max_file_size is None else _arguments.integer(owner, "max_file_size", max_file_size)
        self._limit = None if limit < 0 else limit
        self._raises = _arguments.flag(owner, "raise_exception", raise_exception)
        options = _arguments.of_type(owner, "export_options", export_options or {}, dict)
        for name, value in options.items():
            _arguments.one_of(owner, "each key of export_options", name, "tensor_format")
            _arguments.one_of(owner, name, value, "npy", None)

        folder = os.path.realpath(_arguments.of_type(owner, "log_dir", log_dir, str, os.PathLike))
        os.makedirs(folder, exist_ok=True)
        now, rank = int(time.time()), communication.get_rank()
        name = f"{file_prefix}.out.events.summary.{now}.{rank}.{socket.gethostname()}{file_suffix}"
        self._path = os.path.join(folder, name)
        self._exports = os.path.join(folder, f"export_{now}", "tensor") if any(options.values()) else None
        self._pending: dict[tuple[str, str], tuple[bytes, Tensor | None]] = {}
        self._file: BinaryIO | None = None
        self._is_closed = False
        self._mode = "train"

    @property
    def log_dir(self) -> str:
        """The path of the event file, which the first `record` creates."""
        return self._path

    def set_mode(self, mode: str) -> None:
        """Says whether the network is training or being evaluated. `add_value` works in both."""
        self._mode = _arguments.one_of("SummaryRecord", "mode", mode, "train", "eval")

    def add_value(self, plugin: str, name: str, value: Tensor) -> None:
        """Keeps `value`, as it is now, for `record`: a "scalar", "image", "tensor" or "histogram"."""
        if plugin in _UNSUPPORTED:
            raise NotImplementedError(f"SummaryRecord: the plugin {plugin!r} is not supported")
        encode = _ENCODERS[_arguments.one_of("SummaryRecord", "plugin", plugin, *_ENCODERS)]
        if not isinstance(name, str) or not name:
            raise TypeError(f"SummaryRecord: name must be a str that is not empty, but got {name!r}")
        _arguments.of_type("SummaryRecord", "value", value, Tensor)
        is_exported = plugin == "tensor" and self._exports is not None
        self._pending[plugin, name] = encode(name, value), value.copy() if is_exported else None

    def record(
        self, step: int, train_network: Cell | None = None, plugin_filter: Callable[[str], bool] | None = None
    ) -> bool:
        """Writes the values added since the last call, or the kinds that `plugin_filter` picks of them."""
        step = _arguments.integer("SummaryRecord", "step", step)
        _refuse_graph("train_network", train_network)
        pending, self._pending = self._pending, {}
        chosen = {key: item for key, item in pending.items() if not plugin_filter or plugin_filter(key[0])}
        try:
            self._write(step, b"".join(summary for summary, _ in chosen.values()))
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
        if self._file is not None:
            os.fsync(self._file.fileno())

    def close(self) -> None:
        """Closes the file. Nothing can be recorded afterwards."""
        file, self._file, self._is_closed = self._file, None, True
        if file is not None:
            file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _write(self, step: int, summary: bytes) -> None:
        if self._is_closed:
            raise RuntimeError("the SummaryRecord is closed")
        if self._file is None:
            self._file = open(self._path, "ab")  # noqa: SIM115  `close` closes it.
        size = self._file.tell()
        records = b"" if size else _io.version_record(time.time())
        if summary:
            records += _io.summary_record(time.time(), step, summary)
        if self._limit is not None and size + len(records) > self._limit:
            raise RuntimeError(f"{self._path} would exceed max_file_size, {self._limit} bytes")
        self._file.write(records)
        # So that a run that is killed loses no step.
        self._file.flush()

    def _export(self, name: str, tensor: Tensor | None) -> None:
        if self._exports is not None and tensor is not None:
            os.makedirs(self._exports, exist_ok=True)
            np.save(os.path.join(self._exports, name), tensor.asnumpy())


def _refuse_graph(name: str, network: Cell | None) -> None:
    if _arguments.of_type("SummaryRecord", name, network, Cell, type(None)) is not None:
        raise NotImplementedError(f"SummaryRecord: {name} asks for the graph, which cannot be recorded")
