"""What the nodes of a pipeline share while they are turned into the engine's plan."""

from __future__ import annotations

import contextlib
import enum
import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from ascus import _data
from ascus.dataset import config
from ascus.dataset._columns import Array, Row
from ascus.dataset._waiting import Waiting

if TYPE_CHECKING:
    from ascus.dataset._dataset import Dataset

_HIDDEN_PREFIX = "_meta-"


class Event(enum.IntEnum):
    """What a watcher is told: a pass is about to open, has read a row, or has found no more."""

    BEGIN = 0
    ROW = 1
    END = 2


class Failure:
    """Carries an exception through the engine, which calls it on the consumer's thread."""

    def __init__(self, who: str, error: BaseException, owner: set[Failure]) -> None:
        self._who = who
        self._error = error
        self._owner = owner
        owner.add(self)

    def __call__(self, path: Array, is_tolerated: Array) -> Row | Failure:
        """Raises. If a `map` would tolerate it, gives its message's bytes instead, and is forgotten."""
        if not isinstance(self._error, Exception):
            if is_tolerated:
                return self
            raise self._error
        message = f"{self._who} failed: {type(self._error).__name__}: {self._error}"
        if path.size:
            message += f" (in the file '{os.fsdecode(path.tobytes())}')"
        if not is_tolerated:
            raise RuntimeError(message) from self._error
        self._owner.discard(self)
        return (np.frombuffer(message.encode(errors="replace"), np.uint8),)


class Callback:
    """A Python function as the engine's threads call it: arrays in; a row, None or a `Failure` out."""

    def __init__(self, who: str, function: Callable[..., Row | None]) -> None:
        self._who = who
        self._function = function
        self._failures: set[Failure] = set()

    def __call__(self, *arguments: Array) -> Row | Failure | None:
        try:
            return self._function(*arguments)
        except BaseException as error:
            return Failure(self._who, error, self._failures)


class Planner:
    """Fixes the settings of one plan, and owns its callbacks: the engine refers to them only weakly.

    A query's plan neither waits for a consumer nor tells `DSCallback`s and debug hooks of its rows.
    """

    def __init__(self, is_query: bool = False) -> None:
        settings = config._settings
        self.is_query = is_query
        #: Whether all stages run on one thread.
        self.is_serial = settings.debug_hooks is not None
        self.debug_hooks = [] if is_query else settings.debug_hooks or []
        self.error_samples_mode = (
            config.ErrorSamplesMode.RETURN if self.is_serial else settings.error_samples_mode
        )
        self.default_workers = config._cores() if settings.auto_num_workers else settings.workers
        #: Chooses the order of the rows.
        self.seed = int.from_bytes(os.urandom(4)) if settings.seed is None else settings.seed
        #: How many iterators the dataset has had since the seed was set. Python's draws differ for each.
        self.rerun = 0
        #: Called on the consumer's thread: before each epoch, and when the iterator has ended.
        self.on_start: list[Callable[[], object]] = []
        self.on_stop: list[Callable[[], object]] = []
        #: They see each epoch at the end of the pipeline, before the consumer does.
        self.output_watchers: list[Callable[[Event], None]] = []
        self.waiting = Waiting(settings.callback_timeout)
        self._is_seeded = settings.seed is not None
        self._transform_seed = self.seed
        self._seeds_given = 0
        self._callbacks: list[Callback] = []

    def plan(self, dataset: Dataset) -> _data.Plan:
        """One stage and all before it."""
        return dataset._plan(self)

    def plan_each(self, datasets: list[Dataset]) -> list[_data.Plan]:
        """The inputs of one stage. They shuffle alike, as in MindSpore, only if a seed is set."""
        plans = []
        for position, dataset in enumerate(datasets):
            with self.ordering_by(self.seed if self._is_seeded else _data.mixed_seed(self.seed, position)):
                plans.append(self.plan(dataset))
        return plans

    def plan_output(self, dataset: Dataset) -> _data.Plan:
        """A whole pipeline, as its consumer sees it."""
        plan = self.plan(dataset)
        shown = [name for name in plan.columns() if not name.startswith(_HIDDEN_PREFIX)]
        if 0 < len(shown) < len(plan.columns()):
            plan = plan.project(shown)
        for watcher in self.output_watchers:
            plan = self.watched(plan, "a dataset callback", watcher)
        return plan

    @contextlib.contextmanager
    def ordering_by(self, seed: int) -> Iterator[None]:
        """What is planned within takes its order from `seed`. Its transforms draw as they otherwise would."""
        outer, self.seed = self.seed, seed
        try:
            yield
        finally:
            self.seed = outer

    def next_seed(self) -> int:
        """A seed for one stage's random transforms, unlike every other stage's."""
        self._seeds_given += 1
        return _data.mixed_seed(self._transform_seed, self._seeds_given)

    def callback(self, who: str, function: Callable[..., Row | None]) -> Callback:
        """A callback that lives as long as this planner. Its errors name `who`."""
        self._callbacks.append(Callback(who, function))
        return self._callbacks[-1]

    def integer_callback(self, who: str, function: Callable[..., int | list[int]]) -> Callback:
        """The same for a function that takes integers, and gives one or a list of them."""
        return self.callback(who, lambda *arguments: (np.array(function(*map(int, arguments)), np.int64),))

    def watched(self, plan: _data.Plan, who: str, watcher: Callable[[Event], None]) -> _data.Plan:
        """`plan`, with `watcher` told of its passes. It may wait, as no later stage reads ahead."""
        return plan.watched(self.callback(who, lambda event: watcher(Event(int(event)))))
