"""`DSCallback`: code that a `map` calls as its epochs and rows pass."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ascus._arguments import of_type
from ascus._data import Plan
from ascus.dataset._checks import bounded
from ascus.dataset._planner import Event, Planner


class DSRunContext(NamedTuple):
    """Where a `map` is. A step is a row, and all count from 1."""

    cur_epoch_num: int
    cur_step_num_in_epoch: int
    cur_step_num: int


class DSCallback:
    """Given as `callbacks=` to `map`, which then takes one row at a time. Override the events that you need.

    The step events come for an epoch's first row, and then for every `step_size`th.
    """

    # Subclasses often leave out `super().__init__()`.
    step_size = 1

    def __init__(self, step_size: int = 1) -> None:
        self.step_size = bounded(type(self).__name__, "step_size", step_size, 1)

    def ds_begin(self, ds_run_context: DSRunContext) -> None:
        """Before an iterator's first epoch."""

    def ds_epoch_begin(self, ds_run_context: DSRunContext) -> None:
        """Before each epoch."""

    def ds_epoch_end(self, ds_run_context: DSRunContext) -> None:
        """After each epoch."""

    def ds_step_begin(self, ds_run_context: DSRunContext) -> None:
        """Before a row is transformed."""

    def ds_step_end(self, ds_run_context: DSRunContext) -> None:
        """After a row is transformed."""

    def _join(self, planner: Planner) -> None:
        """Is called for each new iterator."""


def checked_callbacks(callbacks: DSCallback | Sequence[DSCallback] | None) -> list[DSCallback]:
    """The argument `callbacks` as a list."""
    given = [] if callbacks is None else callbacks if isinstance(callbacks, Sequence) else [callbacks]
    return [of_type("map", "each of callbacks", callback, DSCallback) for callback in given]


def with_callbacks(
    callbacks: list[DSCallback], plan: Plan, planner: Planner, stage: Callable[[Plan, Planner], Plan]
) -> Plan:
    """`plan` followed by `stage`, of whose work the callbacks are told."""
    for callback in callbacks:
        callback._join(planner)
    progress = _Progress(callbacks)
    # A `repeat` further on makes one epoch of several passes.
    planner.output_watchers.append(progress.at_output)
    before = planner.watched(plan, "map: ds_step_begin", progress.before_stage)
    return planner.watched(stage(before, planner), "map: ds_step_end", progress.after_stage)


class _Progress:
    def __init__(self, callbacks: list[DSCallback]) -> None:
        self._callbacks = callbacks
        self._now = DSRunContext(0, 0, 0)

    def at_output(self, event: Event) -> None:
        if event is Event.BEGIN:
            for callback in self._callbacks if self._now.cur_epoch_num == 0 else ():
                callback.ds_begin(self._now)
            self._now = DSRunContext(self._now.cur_epoch_num + 1, 0, self._now.cur_step_num)
            for callback in self._callbacks:
                callback.ds_epoch_begin(self._now)
        elif event is Event.END:
            for callback in self._callbacks:
                callback.ds_epoch_end(self._now)

    def before_stage(self, event: Event) -> None:
        if event is Event.ROW:
            epoch, in_epoch, in_all = self._now
            self._now = DSRunContext(epoch, in_epoch + 1, in_all + 1)
            for callback in self._due():
                callback.ds_step_begin(self._now)

    def after_stage(self, event: Event) -> None:
        for callback in self._due() if event is Event.ROW else ():
            callback.ds_step_end(self._now)

    def _due(self) -> list[DSCallback]:
        earlier_rows = self._now.cur_step_num_in_epoch - 1
        return [callback for callback in self._callbacks if earlier_rows % callback.step_size == 0]
