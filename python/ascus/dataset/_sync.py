"""`sync_wait`: a stage that lets rows pass only as its consumer allows."""

import weakref
from collections.abc import Callable
from typing import Any

from ascus import log
from ascus._arguments import function, of_type
from ascus._data import Plan
from ascus.dataset._checks import bounded
from ascus.dataset._operations import Operation
from ascus.dataset._planner import Event, Planner
from ascus.dataset._waiting import Count


class SyncWait(Operation):
    def __init__(
        self, condition_name: str, num_batch: int = 1, callback: Callable[[Any], object] | None = None
    ) -> None:
        self.condition_name = of_type("sync_wait", "condition_name", condition_name, str)
        self.num_batch = bounded("sync_wait", "num_batch", num_batch, 1)
        self.callback = None if callback is None else function("sync_wait", "callback", callback)
        self._gates: weakref.WeakSet[_Gate] = weakref.WeakSet()

    def __reduce__(self) -> tuple[Any, ...]:
        return SyncWait, (self.condition_name, self.num_batch, self.callback)

    def extend(self, plan: Plan, planner: Planner) -> Plan:
        if planner.is_query:
            return plan
        gate = _Gate(self.condition_name, self.num_batch, Count(planner.waiting))
        self._gates.add(gate)
        planner.output_watchers.append(gate.count)
        return planner.watched(plan, "sync_wait", gate.hold)

    def update(self, num_batch: int | None, data: Any) -> None:
        """Calls the callback, and then lets every iterator go on."""
        try:
            batches = (
                self.num_batch if num_batch is None else bounded("sync_update", "num_batch", num_batch, 1)
            )
        except ValueError as error:
            raise RuntimeError(*error.args) from None
        if self.callback is not None:
            self.callback(data)
        for gate in list(self._gates):
            gate.allowed.add(batches)


class _Gate:
    """One iterator's. Batches are counted where they leave the pipeline, so their sizes do not matter."""

    def __init__(self, name: str, first_batches: int, allowed: Count) -> None:
        self.allowed = allowed
        self._name = name
        self._first_batches = first_batches
        self._has_given_up = False

    def count(self, event: Event) -> None:
        if event is Event.BEGIN:
            self.allowed.add(0, at_least=self._first_batches)
        elif event is Event.ROW:
            self.allowed.add(-1)

    def hold(self, event: Event) -> None:
        waiting = self.allowed.waiting
        if (
            event is Event.ROW
            and not self._has_given_up
            and not waiting.until(lambda: self.allowed.value > 0)
        ):
            self._has_given_up = True
            log.warning(
                f"sync_wait: sync_update('{self._name}') was not called for {waiting.timeout} s, so this "
                "iterator no longer waits for it"
            )


def sync_wait_for_dataset(rank_id: int, rank_size: int, current_epoch: int) -> None:
    """Returns at once: no rank waits for another's downloads, since each makes its own."""
    bounded("sync_wait_for_dataset", "rank_size", rank_size, 1)
    bounded("sync_wait_for_dataset", "rank_id", rank_id, 0, rank_size - 1)
    bounded("sync_wait_for_dataset", "current_epoch", current_epoch, 0)
