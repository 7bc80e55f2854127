"""Callbacks that change a run as it goes: its learning rate, and when it ends."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ascus import _arguments, log
from ascus._parameter import Parameter
from ascus._tensor import Tensor
from ascus.train._callback import Callback, RunContext, mean_loss

#: The metrics, by name, of which more is better.
_SCORES = (
    "acc",
    "f1",
    "fbeta",
    "precision",
    "recall",
    "top",
    "dice",
    "auc",
    "roc",
    "bleu",
    "cosine_similarity",
)


def _learning_rate(owner: str, state: Any) -> Parameter:
    optimizer = state.get("optimizer") or getattr(state.get("train_network"), "optimizer", None)
    rate = getattr(optimizer, "learning_rate", None)
    if not isinstance(rate, Parameter) or rate.size != 1:
        raise ValueError(f"{owner} needs an optimizer with one fixed learning rate, not groups or a schedule")
    return rate


class LearningRateScheduler(Callback):
    """After each step, sets the learning rate to `learning_rate_function(rate, step)`."""

    def __init__(self, learning_rate_function: Callable[[float, int], float]) -> None:
        self.learning_rate_function = _arguments.function(
            "LearningRateScheduler", "learning_rate_function", learning_rate_function
        )

    def step_end(self, run_context: RunContext) -> None:
        """Sets the next step's rate."""
        state = run_context.original_args()
        rate = _learning_rate("LearningRateScheduler", state)
        rate.set_data(float(self.learning_rate_function(float(rate), state.cur_step_num)))

    def on_eval_step_end(self, run_context: RunContext) -> None:
        """Evaluation leaves the rate alone."""


class _Watching(Callback):
    """Follows one number from epoch to epoch: `"loss"`, `"eval_loss"` or the name of a metric."""

    def __init__(self, monitor: str, min_delta: float, patience: int, verbose: bool, mode: str) -> None:
        owner = type(self).__name__
        self.monitor = _arguments.of_type(owner, "monitor", monitor, str)
        self.min_delta = abs(_arguments.number(owner, "min_delta", min_delta))
        self.patience = _arguments.integer(owner, "patience", patience, at_least=0)
        self.verbose = _arguments.flag(owner, "verbose", verbose)
        self.mode = _arguments.one_of(owner, "mode", mode, "auto", "min", "max")
        name = monitor.lower()
        is_score = "loss" not in name and any(word in name for word in _SCORES)
        self._sign = -1 if mode == "max" or (mode == "auto" and is_score) else 1
        self._restart()

    def _restart(self) -> None:
        self.wait = 0
        self.best = self._sign * math.inf

    def on_train_begin(self, run_context: RunContext) -> None:
        """Forgets any earlier run."""
        self._restart()

    def _beats(self, value: float, other: float) -> bool:
        return self._sign * (value - other) < -self.min_delta

    def _read(self, state: Any) -> float | None:
        """This epoch's value, if it has one."""
        if self.monitor == "loss":
            return mean_loss(state.net_outputs)
        results = state.get("eval_results") or {}
        if self.monitor in results:
            return float(np.mean(results[self.monitor]))
        known = ", ".join(map(repr, ["loss", *results]))
        log.warning(f"{type(self).__name__}: this epoch has no {self.monitor!r} to watch, only {known}")
        return None


class EarlyStopping(_Watching):
    """Stops training when `monitor` has not improved by `min_delta` for `patience` epochs.

    An improvement restarts the wait only if it also beats `baseline`. `restore_best_weights` puts back the
    Parameters of the best epoch on stopping.
    """

    def __init__(
        self,
        monitor: str = "eval_loss",
        min_delta: float = 0,
        patience: int = 0,
        verbose: bool = False,
        mode: str = "auto",
        baseline: float | None = None,
        restore_best_weights: bool = False,
    ) -> None:
        super().__init__(monitor, min_delta, patience, verbose, mode)
        self.baseline = None if baseline is None else _arguments.number("EarlyStopping", "baseline", baseline)
        self.restore_best_weights = _arguments.flag(
            "EarlyStopping", "restore_best_weights", restore_best_weights
        )

    def _restart(self) -> None:
        super()._restart()
        self.stopped_epoch = 0
        self._best_weights: list[tuple[Parameter, Tensor]] = []

    def on_train_epoch_end(self, run_context: RunContext) -> None:
        """Asks for a stop if the wait is over."""
        state = run_context.original_args()
        if (value := self._read(state)) is None:
            return
        self.wait += 1
        if self._beats(value, self.best):
            self.best = value
            if self.restore_best_weights:
                self._best_weights = [(p, p.copy()) for p in state.train_network.get_parameters()]
            if self.baseline is None or self._beats(value, self.baseline):
                self.wait = 0
                return
        if self.wait >= self.patience:
            self.stopped_epoch = state.cur_epoch_num
            run_context.request_stop()
            for parameter, best in self._best_weights:
                parameter.set_data(best)

    def on_train_end(self, run_context: RunContext) -> None:
        """If `verbose`, says when it stopped the run."""
        if self.stopped_epoch and self.verbose:
            print(f"Epoch {self.stopped_epoch:05d}: early stopping", flush=True)


class ReduceLROnPlateau(_Watching):
    """Multiplies the learning rate by `factor` when `monitor` has not improved for `patience` epochs.

    The rate stays at or above `min_lr`, and after each change the wait begins `cooldown` epochs later.
    """

    def __init__(
        self,
        monitor: str = "eval_loss",
        factor: float = 0.1,
        patience: int = 10,
        verbose: bool = False,
        mode: str = "auto",
        min_delta: float = 1e-4,
        cooldown: int = 0,
        min_lr: float = 0,
    ) -> None:
        super().__init__(monitor, min_delta, patience, verbose, mode)
        self.factor = _arguments.number("ReduceLROnPlateau", "factor", factor, "(0, 1)")
        self.cooldown = _arguments.integer("ReduceLROnPlateau", "cooldown", cooldown, at_least=0)
        self.min_lr = _arguments.number("ReduceLROnPlateau", "min_lr", min_lr, "[0, inf)")

    def _restart(self) -> None:
        super()._restart()
        self.cooldown_counter = 0

    def on_train_epoch_end(self, run_context: RunContext) -> None:
        """Lowers the rate if the wait is over."""
        state = run_context.original_args()
        rate = _learning_rate("ReduceLROnPlateau", state)
        if (value := self._read(state)) is None:
            return
        self.cooldown_counter = max(self.cooldown_counter - 1, 0)
        if self._beats(value, self.best):
            self.best, self.wait = value, 0
        elif not self.cooldown_counter:
            self.wait += 1
            if self.wait >= self.patience and float(rate) > np.float32(self.min_lr):
                rate.set_data(max(float(rate) * self.factor, self.min_lr))
                self.cooldown_counter, self.wait = self.cooldown, 0
                if self.verbose:
                    print(
                        f"Epoch {state.cur_epoch_num:05d}: the learning rate is now {float(rate):g}",
                        flush=True,
                    )
