"""How much of a device's peak a run of training uses."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from ascus import _arguments, log
from ascus.communication import _world
from ascus.communication._collectives import Meeting
from ascus.train._callback import Callback, RunContext

if TYPE_CHECKING:
    from ascus.profiler._recording import Recording


class FlopsUtilizationCollector(Callback):
    """Counts the flops of the first step, and prints their share of `computility` every `data_size` steps.

    Products, convolutions, attention and recurrent layers count. The model's figure (MFU) leaves out what is
    recomputed, and the hardware's (HFU) does not. With `full_flops`, they are means over the ranks.
    """

    def __init__(
        self,
        data_size: int,
        computility: float = 1,
        full_flops: bool = True,
        enable_ma_collector: bool = False,
    ) -> None:
        owner = "FlopsUtilizationCollector"
        self.data_size = _arguments.integer(owner, "data_size", data_size, at_least=1)
        self.computility = _arguments.number(owner, "computility", computility, "(0, inf)")
        self.full_flops = _arguments.flag(owner, "full_flops", full_flops)
        self._logs = _arguments.flag(owner, "enable_ma_collector", enable_ma_collector)
        self._recording: Recording | None = None
        self._flops: list[float] = []
        self._seconds: list[float] = []
        self._began = 0.0

    def __exit__(self, *error: object) -> None:
        if self._recording is not None:
            self._recording.finish()
        self._recording = None

    def step_begin(self, run_context: RunContext) -> None:
        """Starts the clock, and the count at the first step."""
        from ascus.profiler._recording import Recording

        if not self._flops:
            self._recording = Recording()
        self._began = time.perf_counter()

    def step_end(self, run_context: RunContext) -> None:
        """Prints, when it is time."""
        self._seconds.append(time.perf_counter() - self._began)
        if self._recording is not None:
            self._count(self._recording)
        if len(self._seconds) == self.data_size:
            seconds, self._seconds = sum(self._seconds) / self.data_size, []
            model, hardware = (100 * flops / seconds / self.computility for flops in self._flops)
            self._say(f"Train per step time: {1e3 * seconds:.3f} ms, mfu:{model:.2f}% hfu:{hardware:.2f}%")

    def on_eval_step_begin(self, run_context: RunContext) -> None:
        """Steps of evaluation do not count."""

    on_eval_step_end = on_eval_step_begin

    def _count(self, recording: Recording) -> None:
        events, self._recording = recording.finish().events, None
        own = [sum(e.flops for e in events if e.kind != "again"), sum(e.flops for e in events)]
        is_shared = self.full_flops and _world.is_connected()
        everyones = Meeting("FlopsUtilizationCollector").all_gather_objects(own) if is_shared else [own]
        full = [sum(column) for column in zip(*everyones, strict=True)]
        self._flops = [flops / len(everyones) for flops in full]
        self._say(
            f"Full model flops is {full[0]:.0f}, Full hardware flops is {full[1]:.0f}, "
            f"Shard model flops is {own[0]:.0f}, Shard hardware flops is {own[1]:.0f}"
        )

    def _say(self, text: str) -> None:
        print(text)
        if self._logs:
            log.warning(text)
