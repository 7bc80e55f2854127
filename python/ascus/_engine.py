"""The few of MindSpore's engine objects that programs reach for."""

from collections.abc import Sequence
from typing import Any

from ascus import _core, _devices
from ascus._tensor import Tensor as Tensor


def init_exec_dataset(
    queue_name: str,
    size: int,
    batch_size: int,
    types: Sequence[Any],
    shapes: Sequence[Sequence[int]],
    input_indexs: Sequence[int],
    phase: str = "dataset",
    need_run: bool = True,
) -> bool:
    """Checks that `Dataset.device_que` has made that queue. It needs no more to start."""
    from ascus.dataset._queues import queue_named

    queue_named("init_exec_dataset", queue_name)
    return True


class _EagerMode:
    def sync(self) -> None:
        """Waits for the device."""
        _devices.synchronize()

    def enable_grad(self) -> bool:
        """False under `_no_grad`."""
        _core.resume_gradients(paused_at := _core.pause_gradients())
        return paused_at == 0


_pynative_executor = _EagerMode()
