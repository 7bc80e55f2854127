"""Going on from the last whole checkpoint, when `msrun` has started a job again.

The scheduler outlasts the ranks, so each notes there which files it has finished writing.
"""

from __future__ import annotations

import itertools
import json
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from ascus import _storage, log
from ascus._serialization import load_checkpoint, load_param_into_net
from ascus._serialization.copies import ranks_with_copies
from ascus._serialization.random_state import RANDOM_STATE, restore_random_state
from ascus._sharding.slices import slice_of
from ascus.communication import _launch, _world
from ascus.communication._collectives import Meeting
from ascus.train._feeding import endless_rows

if TYPE_CHECKING:
    from ascus import _job

#: A restart repeats the script, so its runs of training come in the same order.
_runs = itertools.count()
_REMEMBERED = 64


class _Entry(NamedTuple):
    step: int
    path: str
    #: The ranks whose whole state it holds.
    serves: list[int]


class Ledger:
    """The checkpoints of one run of training."""

    def __init__(self, store: _job.StoreClient) -> None:
        self._store, self._key = store, f"checkpoints/{next(_runs)}/{_world.get_rank()}"

    @classmethod
    def if_restartable(cls) -> Ledger | None:
        job = _world.membership.job if _world.membership else None
        return cls(job.store) if job is not None and _launch.RESTART_COUNT in os.environ else None

    def _entries(self) -> list[_Entry]:
        return [_Entry(*entry) for entry in json.loads(self._store.get(self._key) or "[]")]

    def recorder(self, state: Any, step: int, path: str, is_integrated: bool) -> Callable[[], None]:
        """A function to call once the file of all of `state.train_network` is whole."""
        parameters = list(state.train_network.get_parameters())
        kinds = {
            (part and part.arrangement, x.layerwise_parallel): x for x in parameters for part in [slice_of(x)]
        }
        serves = set(_world.ranks_of("Model.train", None))
        for x in kinds.values():
            part = slice_of(x)
            if part is None or part.is_present:
                serves &= set(ranks_with_copies(x, is_integrated))
        entry = _Entry(step, path, sorted(serves))
        return lambda: self._store.set(
            self._key, json.dumps([*self._entries()[-_REMEMBERED:], entry]).encode()
        )

    def resume(self, state: Any, decryption: tuple[bytes | None, str]) -> int:
        """A collective that loads the latest step with files for all ranks, and returns it; or 0."""
        if os.environ[_launch.RESTART_COUNT] == "0":
            return 0
        meeting = Meeting("resuming")
        everyones = meeting.all_gather_objects(
            [entry for entry in self._entries() if _storage.exists(entry.path)]
        )
        # For each step, where each rank gets its state: from its own latest file, or else from a peer's.
        sources: dict[int, dict[int, tuple[int, _Entry]]] = {}
        for owner, entries in enumerate(everyones):
            for entry in entries:
                known = sources.setdefault(entry.step, {})
                known |= {rank: (owner, entry) for rank in entry.serves if rank == owner or rank not in known}
        if not (
            step := max((step for step, known in sources.items() if len(known) == meeting.size), default=0)
        ):
            log.warning(
                "The job was restarted, and has no whole checkpoint of this run. Training starts afresh."
            )
            return 0
        chosen, own = sources[step], meeting.rank
        paths = {entry.path for owner, entry in chosen.values() if owner == own}
        read = {path: load_checkpoint(path, dec_key=decryption[0], dec_mode=decryption[1]) for path in paths}
        wanted = {rank: read[entry.path] for rank, (owner, entry) in chosen.items() if owner == own != rank}
        owner, entry = chosen[own]
        (values,) = meeting.swap_objects(wanted, [owner] * (owner != own)) or [read[entry.path]]
        restore(state, values)
        log.warning("The job was restarted, and goes on after step %d, from %s.", step, entry.path)
        return step


def restore(state: Any, values: dict[str, Any]) -> None:
    """Puts this rank's checkpoint into a run that has yet to take a step."""
    if state.train_network._is_divided():
        # Parameters take slices only once a plan has placed them.
        state.train_network.set_train(True).compile(*next(endless_rows(state.train_dataset)))
    load_param_into_net(state.train_network, values)
    restore_random_state(values.get(RANDOM_STATE))
