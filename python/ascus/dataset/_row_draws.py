"""Gives the user's code for each row random generators of its own, so that no draw depends on the workers."""

import random
from collections.abc import Callable
from typing import Any

import numpy as np

from ascus import _data, _generator, _seed, _streams
from ascus._compile._state import is_tracing
from ascus.dataset._columns import Row
from ascus.dataset._planner import Planner

#: Streams that a function was compiled with, and which it therefore keeps beyond their row.
_compiled_in: set[_streams.Stream] = set()


class RowDraws:
    """The generators of one call of the user's code. Each is made at its first draw: most calls need none."""

    _drawn_seed: int | None = None
    _python: random.Random | None = None
    #: The state of NumPy's global generator, while another thread has that.
    numpy_state: Any = None
    is_over = False

    def __init__(self, rerun: int) -> None:
        self._rerun = rerun
        self._streams: dict[tuple[str, int | None], _streams.Stream] = {}

    def python(self) -> random.Random:
        """What stands in for the `random` module's generator."""
        if self._python is None:
            self._python = random.Random(self.seed())
        return self._python

    def numpy_seed(self) -> tuple[int, int]:
        """32-bit words. From one seed, Python's and NumPy's Mersenne Twisters would give the same numbers."""
        return divmod(_data.mixed_seed(self.seed() % 2**64, 1), 2**32)

    def stream(self, op: str, op_seed: int | None) -> _streams.Stream:
        """What stands in for the stream of one of our random ops."""
        if (op, op_seed) not in self._streams:
            self._streams[op, op_seed] = _streams.Stream(_streams.key_for(self.seed(), op, op_seed))
        if is_tracing():
            _compiled_in.add(self._streams[op, op_seed])
        return self._streams[op, op_seed]

    def seed(self) -> int:
        """Comes from the engine's generator for the row, as the draws of built-in transforms do."""
        if self._drawn_seed is None:
            self._drawn_seed = _data.mixed_seed(_data.random_bits(), self._rerun)
        return self._drawn_seed

    def restart(self, seed: int) -> None:
        """Follows an `ascus.set_seed` in the user's code."""
        self._drawn_seed = seed
        self._streams.clear()


class DrawingByRow:
    """`function`, with a `RowDraws` for each call. It needs `divert_global_generators`."""

    def __init__(self, function: Callable[..., Row], rerun: int) -> None:
        self._function = function
        self._rerun = rerun

    def __call__(self, *columns: Any) -> Row:
        outer, row = _seed.thread.row, RowDraws(self._rerun)
        _seed.thread.row = row
        try:
            return self._function(*columns)
        finally:
            row.is_over = True
            _seed.thread.row = outer


def on_threads(who: str, function: Callable[..., Row], planner: Planner) -> _data.Transform:
    """`function` as a transform for the engine's threads. Errors name `who`.

    Without a seed nothing is diverted, so that the user's own `np.random.seed` has its usual effect.
    """
    if planner._is_seeded:
        from ascus.dataset._diversion import divert_global_generators

        divert_global_generators()
        function = DrawingByRow(function, planner.rerun)
    return _data.callback_transform(planner.callback(who, function))


def part_from_parent() -> None:
    """Readies a worker process. What it draws outside a row, as on its own threads, repeats no other's."""
    from ascus.dataset._diversion import divert_global_generators

    _seed.thread.row = None
    divert_global_generators()
    np.random.seed()
    # Compiled functions hold on to these.
    for stream in (
        *_seed.op_streams.of_all_threads(),
        *_generator.default_streams.of_all_threads(),
        *_compiled_in,
    ):
        stream.key._replace(_streams.unpredictable_key())
