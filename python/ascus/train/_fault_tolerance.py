"""Saving the last good step when another rank fails."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable
from types import TracebackType
from typing import Any

from ascus import _arguments, _storage, log
from ascus._serialization import save_checkpoint
from ascus._serialization.random_state import RANDOM_STATE, random_state
from ascus.communication import _world
from ascus.train._callback import Callback, RunContext, step_in_epoch


class TrainFaultTolerance(Callback):
    """When the job fails, each rank that is left saves the state that it had after its last whole step.

    The file is `tft_saved_checkpoints-step_<n>/rank_<r>/ttp_rank_<r>-<epoch>_<step>.ckpt` under
    `ckpt_save_path`, and holds the rank's own slices. `ckpt_save_fn(state, append_dict)`, if given, saves in
    its place.
    """

    def __init__(self, ckpt_save_path: str | None = None, **kwargs: Any) -> None:
        owner = "TrainFaultTolerance"
        for key in kwargs:
            _arguments.one_of(owner, "an option", key, "ckpt_save_fn", "ckpt_load_fn", "initial_step")
        self.ckpt_save_path = _arguments.of_type(
            owner, "ckpt_save_path", ckpt_save_path, str, os.PathLike, type(None)
        )
        self._save: Callable[..., object] | None = kwargs.get("ckpt_save_fn")
        if self._save is not None:
            _arguments.function(owner, "ckpt_save_fn", self._save)
        if kwargs.get("ckpt_load_fn") is not None:
            raise NotImplementedError(
                f"{owner}: ckpt_load_fn is not supported. A restart runs the script again, so load there."
            )
        self._first_step = _arguments.integer(
            owner, "initial_step", kwargs.get("initial_step", 0), at_least=0
        )
        if ckpt_save_path is None and self._save is None:
            raise ValueError(f"{owner}: give ckpt_save_path or ckpt_save_fn")
        self._state: Any = None
        self._last: tuple[int, int, int, str] | None = None

    @classmethod
    def get_optimizer_wrapper(cls, origin_opt_cls: type) -> type:
        """The class itself.

        No weight changes before all of a step's collectives are through, so none needs guarding.
        """
        return _arguments.of_type("get_optimizer_wrapper", "origin_opt_cls", origin_opt_cls, type)

    def on_train_begin(self, run_context: RunContext) -> None:
        """Starts to follow the run."""
        self._state, self._last = run_context.original_args(), None

    def on_train_step_end(self, run_context: RunContext) -> None:
        """Notes the step as whole."""
        state = run_context.original_args()
        self._last = state.cur_step_num, state.cur_epoch_num, step_in_epoch(state), random_state()

    def end(self, run_context: RunContext) -> None:
        """A run that ends well leaves nothing to save."""
        if run_context.original_args().mode == "train":
            self._last = None

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        state, self._state = self._state, None
        job = _world.membership.job if _world.membership else None
        if self._last is None or job is None or not job.has_failed:
            return
        step, epoch, step_of_epoch, random = self._last
        extra = {"epoch_num": epoch, "step_num": self._first_step + step, RANDOM_STATE: random}
        # The launcher waits for ranks that are saving. It may be out of reach.
        with contextlib.suppress(RuntimeError):
            job.store.add("saving", 1)
        try:
            if self._save is not None:
                self._save(state, extra)
                return
            path = self._write(state, extra, f"{epoch}_{step_of_epoch}")
            log.warning("The job has failed. The state after step %d is in %s.", step, path)
            with contextlib.suppress(RuntimeError):
                if state.get("_ledger") is not None:
                    state["_ledger"].recorder(state, step, path, is_integrated=False)()
        finally:
            with contextlib.suppress(RuntimeError):
                job.store.add("saving", -1)

    def _write(self, state: Any, extra: dict[str, Any], position: str) -> str:
        """The file appears whole or not at all."""
        rank = _world.get_rank()
        folder = os.path.join(
            self.ckpt_save_path or "", f"tft_saved_checkpoints-step_{extra['step_num']}", f"rank_{rank}"
        )
        path = os.path.join(_storage.make_folder(folder), f"ttp_rank_{rank}-{position}.ckpt")
        save_checkpoint(state.train_network, path, integrated_save=False, append_dict=extra)
        return path
