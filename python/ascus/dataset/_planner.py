"""What the nodes of a pipeline share while they are turned into the engine's plan."""

from collections.abc import Callable
from typing import NoReturn

import numpy as np

from ascus import _data
from ascus.dataset import config
from ascus.dataset._columns import Array, Row


class Failure:
    """Carries an exception through the engine, which calls it on the consumer's thread."""

    def __init__(self, who: str, error: BaseException) -> None:
        self._who = who
        self._error = error

    def __call__(self) -> NoReturn:
        if not isinstance(self._error, Exception):
            raise self._error
        raise RuntimeError(
            f"{self._who} failed: {type(self._error).__name__}: {self._error}"
        ) from self._error


class Callback:
    """A Python function as the engine's threads call it: arrays in; a row, None or a `Failure` out."""

    def __init__(self, who: str, function: Callable[..., Row | None]) -> None:
        self._who = who
        self._function = function
        self._failures: list[Failure] = []

    def __call__(self, *arguments: Array) -> Row | Failure | None:
        try:
            return self._function(*arguments)
        except BaseException as error:
            failure = Failure(self._who, error)
            self._failures.append(failure)
            return failure


class Planner:
    """Fixes the settings of one plan, and owns its callbacks: the engine refers to them only weakly."""

    def __init__(self) -> None:
        self.seed = config._seed_for_iterator()
        self.default_workers = config.get_num_parallel_workers()
        self._callbacks: list[Callback] = []
        self._seeds_given = 0

    def next_seed(self) -> int:
        """A seed for one stage's random transforms, unlike every other stage's."""
        self._seeds_given += 1
        return _data.mixed_seed(self.seed, self._seeds_given)

    def callback(self, who: str, function: Callable[..., Row | None]) -> Callback:
        """A callback that lives as long as this planner. Its errors name `who`."""
        self._callbacks.append(Callback(who, function))
        return self._callbacks[-1]

    def integer_callback(self, who: str, function: Callable[..., int | list[int]]) -> Callback:
        """The same for a function that takes integers, and gives one or a list of them."""
        return self.callback(who, lambda *arguments: (np.array(function(*map(int, arguments)), np.int64),))
