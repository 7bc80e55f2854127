"""Named queues of rows, which `ops.GetNext` reads."""

from __future__ import annotations

import uuid
import weakref
from collections.abc import Iterator
from typing import Any

from ascus import _arguments

_queues: weakref.WeakValueDictionary[str, Queue] = weakref.WeakValueDictionary()


def queue_named(owner: str, name: str) -> Queue:
    if (queue := _queues.get(name)) is None:
        raise ValueError(
            f"{owner}: there is no queue named {name!r}. Make it with Dataset.device_que, and keep it."
        )
    return queue


class Queue:
    """What `Dataset.device_que` gives. Rows are read as they are asked for, epoch after epoch."""

    def __init__(self, dataset: Any, name: str) -> None:
        self._dataset = dataset
        self.queue_name = _arguments.of_type("device_que", "queue_name", name, str) or str(uuid.uuid4())
        _queues[self.queue_name] = self
        self.send()

    def send(self, num_epochs: int = -1) -> None:
        """Starts again from the first row, for that many epochs."""
        self._epochs = _arguments.integer("send", "num_epochs", num_epochs, at_least=-1)
        self._rows: Iterator[Any] | None = None

    def stop_send(self) -> None:
        """Has nothing to stop."""

    def continue_send(self) -> None:
        """Has nothing to resume."""

    def release(self) -> None:
        """Ends the dataset's workers."""
        self.send(0)

    def _next(self) -> Any:
        for _ in range(2):
            if self._rows is None and self._epochs != 0:
                self._rows = self._dataset.create_tuple_iterator(num_epochs=-1)
            if self._epochs == 0 or self._rows is None:
                break
            if (row := next(self._rows, None)) is not None:
                return row
            self._epochs -= self._epochs > 0
        raise RuntimeError(f"the queue {self.queue_name!r} has no row left")
