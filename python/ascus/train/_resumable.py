"""Training that a cluster may stop at any time."""

from __future__ import annotations

import os
import re
import signal
from typing import Any, Self

from ascus import _arguments, _storage, log
from ascus._serialization import load_checkpoint, save_checkpoint
from ascus._serialization.arguments import FileName
from ascus._serialization.random_state import RANDOM_STATE, random_state
from ascus.communication import _world
from ascus.communication._collectives import Meeting
from ascus.train._callback import Callback, RunContext
from ascus.train._restarts import restore
from ascus.train._stop_request import StopRequest


class Resumable(Callback):
    """Has training go on, with the same rows and random numbers, from the step in a folder or at a URL.

    It saves every `save_steps` steps, at the end, and on SIGTERM, after which all ranks exit with status 143.
    Each rank keeps its latest state there, so a job must resume with as many ranks.
    """

    def __init__(self, directory: FileName, save_steps: int | None = None) -> None:
        self._directory = _storage.make_folder(
            _arguments.of_type("Resumable", "directory", directory, str, os.PathLike)
        )
        if save_steps is not None:
            _arguments.integer("Resumable", "save_steps", save_steps, at_least=1)
        self._save_steps, self._saved_step = save_steps, 0
        self._request = StopRequest("Resumable", signal.SIGTERM)

    def __enter__(self) -> Self:
        self._request.listen()
        return self

    def __exit__(self, *error: object) -> None:
        self._request.close()

    def on_train_step_end(self, run_context: RunContext) -> None:
        """Saves if it is time, or if any rank has been told to stop."""
        state, stops = run_context.original_args(), self._request.is_made_of_any_rank()
        if stops or (self._save_steps and state.cur_step_num % self._save_steps == 0):
            self._save(state)
        if stops:
            log.warning(
                "Training stops after step %d, which is saved in %s.", state.cur_step_num, self._directory
            )
            raise SystemExit(128 + signal.SIGTERM)

    def on_train_end(self, run_context: RunContext) -> None:
        """Saves the last step, so that a finished run is not repeated."""
        if (state := run_context.original_args()).cur_step_num > self._saved_step:
            self._save(state)

    def _path(self, step: int) -> str:
        return os.path.join(
            self._directory, f"step_{step}-rank_{_world.get_rank()}_of_{_world.get_group_size()}.ckpt"
        )

    def _own_steps(self) -> set[int]:
        steps = set()
        for name in _storage.names_in(self._directory):
            if found := re.fullmatch(r"step_(\d+)-rank_(\d+)_of_(\d+)\.ckpt", name):
                if int(found[3]) != _world.get_group_size():
                    raise ValueError(
                        f"Resumable: {self._directory} is of a job of {found[3]} rank(s), "
                        f"not {_world.get_group_size()}"
                    )
                steps |= {int(found[1])} if int(found[2]) == _world.get_rank() else set()
        return steps

    def _save(self, state: Any) -> None:
        self._saved_step = step = state.cur_step_num
        save_checkpoint(
            state.train_network, self._path(step), False, append_dict={RANDOM_STATE: random_state()}
        )
        # No rank deletes an older step, or exits, before all have this one.
        if _world.is_connected():
            Meeting("Resumable").barrier()
        for other in self._own_steps() - {step}:
            _storage.remove(self._path(other))

    def _resume(self, state: Any) -> int:
        """Loads the latest step that all ranks have, and returns it; or 0."""
        own = self._own_steps()
        everyones = Meeting("Resumable").all_gather_objects(own) if _world.is_connected() else [own]
        self._saved_step = step = max(set.intersection(*everyones), default=0)
        if step:
            restore(state, load_checkpoint(self._path(step)))
            log.warning("Training goes on after step %d, from %s.", step, self._path(step))
        return step
