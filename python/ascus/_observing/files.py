"""Writing what tools find: arrays off the training thread, and names that stay names in paths and tables."""

from __future__ import annotations

import csv
import hashlib
import os
import re
import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascus import dtype as dtypes
from ascus import log
from ascus._tensor import Tensor

#: A program that gets this far ahead of the disk waits for it.
_MOST_PENDING_BYTES = 1 << 30
_LONGEST_NAME = 150


class _Writer:
    """Python waits for its thread before it exits."""

    def __init__(self) -> None:
        self.thread, self.lock = ThreadPoolExecutor(1, "ascus dumps"), threading.Lock()
        self.pending: deque[tuple[Future[None], int]] = deque()
        self.pending_bytes = 0

    def wait(self, bytes_left: int) -> None:
        with self.lock:
            while self.pending and (self.pending[0][0].done() or self.pending_bytes > bytes_left):
                job, size = self.pending.popleft()
                self.pending_bytes -= size
                job.result()


_writer = _Writer()
os.register_at_fork(after_in_child=_writer.__init__)  # type: ignore[misc]


def later(write: Callable[[], object], size: int = 0) -> None:
    """Calls `write` in its turn, on another thread. A failure is logged, and does not end the run."""

    def job() -> None:
        try:
            write()
        except OSError as error:
            log.error(f"a dump was not written: {error}")

    _writer.wait(_MOST_PENDING_BYTES)
    with _writer.lock:
        try:
            _writer.pending.append((_writer.thread.submit(job), size))
            _writer.pending_bytes += size
        except RuntimeError:
            # Python is exiting.
            job()


def flush() -> None:
    _writer.wait(-1)


def stored(x: Tensor) -> NDArray[Any]:
    """A copy of its elements that .npy can hold."""
    return np.array((x.float() if x.dtype is dtypes.bfloat16 else x).asnumpy(), order="C")


def save_array(path: str, array: NDArray[Any]) -> None:
    """The file appears whole, later."""

    def write() -> None:
        folder = os.path.dirname(path)
        os.makedirs(folder, exist_ok=True)
        with open(draft := os.path.join(folder, f".{os.getpid()}.draft"), "wb") as file:
            np.save(file, array)
        os.replace(draft, path)

    later(write, array.nbytes)


def file_safe(name: str) -> str:
    """One part of a file's name, which leads to no other folder. A long one keeps its end."""
    safe = re.sub(r"[^\w\-+,()]", "_", name)
    if len(encoded := safe.encode()) <= _LONGEST_NAME:
        return safe
    return f"{hashlib.sha256(encoded).hexdigest()[:8]}_{encoded[9 - _LONGEST_NAME :].decode(errors='ignore')}"


def write_table(
    path: str, header: Sequence[str], rows: Iterable[Sequence[object]], appends: bool = False
) -> None:
    """As CSV. A text that a spreadsheet would take for a formula gets an apostrophe before it."""

    def as_text(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and re.match(r"[\t\r]|\s*[=+\-@]", value) else value

    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "a" if appends else "w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        table = csv.writer(file)
        table.writerows([header] * (file.tell() == 0))
        table.writerows(map(as_text, row) for row in rows)
