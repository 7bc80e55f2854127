"""Callbacks that show or record a run's progress."""

import math
import time
from types import TracebackType
from typing import Any

from ascus import _arguments
from ascus.train._callback import Callback, RunContext, mean_loss, step_in_epoch


class LossMonitor(Callback):
    """Prints the loss every `per_print_times` steps (0: never), and raises ValueError if it is not finite.

    With a `sink_size`, a line that is due waits for the end of its epoch.
    """

    def __init__(self, per_print_times: int = 1) -> None:
        self._per_print_times = _arguments.integer(
            "LossMonitor", "per_print_times", per_print_times, at_least=0
        )

    def step_end(self, run_context: RunContext) -> None:
        """Checks this step's loss, and prints it if it is due."""
        state = run_context.original_args()
        loss = mean_loss(state.net_outputs)
        where = f"epoch: {state.get('cur_epoch_num', 1)} step: {step_in_epoch(state)}"
        if loss is not None and not math.isfinite(loss):
            raise ValueError(f"{where}, loss is {loss}, so LossMonitor has stopped the run")
        stride = state.batch_num if state.get("_is_sliced") else 1
        if (
            self._per_print_times
            and not state.cur_step_num % stride
            and state.cur_step_num % self._per_print_times < stride
        ):
            print(f"{where}, loss is {state.net_outputs if loss is None else loss}", flush=True)

    def on_eval_step_end(self, run_context: RunContext) -> None:
        """Keeps quiet during the validation of `Model.fit`, whose result is printed whole."""
        if not _is_validating(run_context):
            self.step_end(run_context)

    def on_train_epoch_end(self, run_context: RunContext) -> None:
        """Prints the metrics of this epoch's validation, if it had one."""
        state = run_context.original_args()
        if state.get("metrics"):
            print(f"Eval result: epoch {state.cur_epoch_num}, metrics: {state.metrics}", flush=True)
        super().on_train_epoch_end(run_context)


class TimeMonitor(Callback):
    """Prints the time of each epoch and of its average step; with `data_time`, also the wait for data.

    `data_size` stands in for the number of steps where the run does not give it.
    """

    def __init__(self, data_size: int | None = None, data_time: bool = False) -> None:
        if data_size is not None:
            _arguments.integer("TimeMonitor", "data_size", data_size, at_least=1)
        self.data_size = data_size
        self.data_time = _arguments.flag("TimeMonitor", "data_time", data_time)
        # By mode, because validation happens inside an epoch of training.
        self._epoch_starts: dict[str, tuple[float, int]] = {}
        self._idle_since = time.perf_counter()
        self._waited = 0.0

    def epoch_begin(self, run_context: RunContext) -> None:
        """Starts the clock."""
        state = run_context.original_args()
        self._idle_since = time.perf_counter()
        self._epoch_starts[state.get("mode", "train")] = (self._idle_since, state.get("cur_step_num", 0))

    def on_train_step_begin(self, run_context: RunContext) -> None:
        """Counts the time since the last step as waiting for data."""
        self._waited += time.perf_counter() - self._idle_since
        super().on_train_step_begin(run_context)

    def on_train_step_end(self, run_context: RunContext) -> None:
        """Notes when the wait for the next batch begins."""
        super().on_train_step_end(run_context)
        self._idle_since = time.perf_counter()

    def epoch_end(self, run_context: RunContext) -> None:
        """Prints the times."""
        state = run_context.original_args()
        mode = state.get("mode", "train")
        started, first_step = self._epoch_starts[mode]
        elapsed = 1000 * (time.perf_counter() - started)
        steps = state.get("cur_step_num", 0) - first_step or state.get("batch_num") or self.data_size
        if not steps:
            raise ValueError("TimeMonitor: the run does not count its steps, so data_size is needed")
        line = f"{mode.title()} epoch time: {elapsed:.3f} ms, per step time: {elapsed / steps:.3f} ms"
        if self.data_time and mode == "train":
            line += f" (data time: {1000 * self._waited / steps:.3f} ms)"
            self._waited = 0.0
        print(line, flush=True)


class ProgressBar(Callback):
    """Shows a bar for each epoch on stderr, with the mean loss so far and then any validation's metrics."""

    def __init__(self) -> None:
        # By mode, because validation happens inside an epoch of training.
        self._bars: dict[str, Any] = {}
        self._total_loss = 0.0

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        while self._bars:
            self._bars.popitem()[1].close()

    def epoch_begin(self, run_context: RunContext) -> None:
        """Opens a bar."""
        from tqdm import tqdm

        state = run_context.original_args()
        if state.mode == "train":
            self._total_loss = 0.0
        title = f"epoch {state.cur_epoch_num}/{state.epoch_num}" if state.mode == "train" else "eval"
        total = state.batch_num if state.batch_num > 0 else None
        self._bars[state.mode] = tqdm(desc=title, total=total, unit="step", leave=not self._bars)

    def step_end(self, run_context: RunContext) -> None:
        """Advances the bar."""
        state = run_context.original_args()
        bar = self._bars[state.mode]
        if state.mode == "train" and (loss := mean_loss(state.net_outputs)) is not None:
            self._total_loss += loss
            bar.set_postfix_str(f"loss={self._total_loss / (bar.n + 1):.4g}", refresh=False)
        bar.update()

    def epoch_end(self, run_context: RunContext) -> None:
        """Closes the bar."""
        state = run_context.original_args()
        bar = self._bars.pop(state.mode)
        if state.mode == "train" and state.get("metrics"):
            scores = (
                f"{name}={value:.4g}" for name, value in state.metrics.items() if isinstance(value, float)
            )
            bar.set_postfix_str(", ".join(filter(None, [bar.postfix, *scores])))
        bar.close()


class History(Callback):
    """Keeps each epoch's last loss, and its metrics, in `history`; `epoch` has the epochs' numbers."""

    def __init__(self) -> None:
        self.history: dict[str, list[Any]] = {}
        self.epoch: dict[str, list[int]] = {"epoch": []}

    def begin(self, run_context: RunContext) -> None:
        """Starts the list of epochs."""
        if not _is_validating(run_context):
            self.epoch = {"epoch": []}

    def epoch_end(self, run_context: RunContext) -> None:
        """Records this epoch."""
        if _is_validating(run_context):
            return
        state = run_context.original_args()
        self.epoch["epoch"].append(state.get("cur_epoch_num", 1))
        loss = mean_loss(state.net_outputs)
        record = {"net_output": state.net_outputs if loss is None else loss, **(state.get("metrics") or {})}
        for name, value in record.items():
            self.history.setdefault(name, []).append(value)


def _is_validating(run_context: RunContext) -> bool:
    state = run_context.original_args()
    return state.get("mode") == "eval" and "train_network" in state
