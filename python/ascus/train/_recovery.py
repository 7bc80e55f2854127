"""Callbacks that keep a run's work when it is interrupted."""

import os
import signal
from types import TracebackType
from typing import Self

from ascus import _arguments, _storage, log
from ascus._export import export
from ascus._serialization import load_checkpoint, save_checkpoint
from ascus._serialization.random_state import RANDOM_STATE, random_state
from ascus._text_files import read_json
from ascus.communication import _world
from ascus.train._callback import Callback, RunContext
from ascus.train._stop_request import StopRequest


class BackupAndRestore(Callback):
    """Saves the network and its optimizer every `save_freq` epochs, and loads them when training begins.

    With `delete_checkpoint`, the file goes when training ends without an error.
    """

    def __init__(
        self, backup_dir: str, save_freq: str | int = "epoch", delete_checkpoint: bool = True
    ) -> None:
        if not isinstance(backup_dir, str | os.PathLike):
            raise ValueError(f"BackupAndRestore: backup_dir must be a path, but got {backup_dir!r}")
        if save_freq != "epoch" and not (type(save_freq) is int and save_freq > 0):
            raise ValueError(
                f"BackupAndRestore: save_freq must be 'epoch' or a positive int, not {save_freq!r}"
            )
        if not isinstance(delete_checkpoint, bool):
            raise ValueError(f"BackupAndRestore: delete_checkpoint must be a bool, not {delete_checkpoint!r}")
        self.backup_file = os.path.join(_storage.make_folder(backup_dir), "backup.ckpt")
        self.save_freq = save_freq
        self.delete_checkpoint = delete_checkpoint

    def on_train_begin(self, run_context: RunContext) -> None:
        """Loads the backup, if there is one."""
        if _storage.exists(self.backup_file):
            load_checkpoint(self.backup_file, run_context.original_args().train_network)

    def on_train_epoch_end(self, run_context: RunContext) -> None:
        """Saves a backup if one is due."""
        state = run_context.original_args()
        if self.save_freq == "epoch" or state.cur_epoch_num % self.save_freq == 0:
            extra = {"epoch_num": state.cur_epoch_num, RANDOM_STATE: random_state()}
            save_checkpoint(state.train_network, self.backup_file, append_dict=extra)

    def on_train_end(self, run_context: RunContext) -> None:
        """Deletes the backup, if that was asked for."""
        if self.delete_checkpoint:
            _storage.remove(self.backup_file)


def _asks_to_exit(path: str) -> bool:
    settings = _arguments.of_type(path, "its contents", read_json(path, "config_file"), dict)
    return bool(_arguments.one_of(path, "GracefulExit", settings.get("GracefulExit", 0), 0, 1))


class OnRequestExit(Callback):
    """Ends a run after the current step, and saves it, when the signal `sig` comes.

    So does `{"GracefulExit": 1}` in the JSON file `config_file`. The checkpoint is
    `<directory>/<file_name>_train.ckpt`, or `_eval.ckpt`. Beside it goes the network's `.mindir`.
    In a job, every rank needs the callback: a request to one stops all, and each saves under `rank_<r>`.
    """

    def __init__(
        self,
        save_ckpt: bool = True,
        save_mindir: bool = True,
        file_name: str = "Net",
        directory: str = "./",
        config_file: str | None = None,
        sig: int = signal.SIGTERM,
    ) -> None:
        owner = "OnRequestExit"
        self.save_ckpt = _arguments.flag(owner, "save_ckpt", save_ckpt)
        self.save_mindir = _arguments.flag(owner, "save_mindir", save_mindir)
        own = f"rank_{_world.get_rank()}" if _world.is_connected() else ""
        self._stem = os.path.join(
            _storage.absolute(directory), own, _arguments.of_type(owner, "file_name", file_name, str)
        )
        self.config_file = config_file
        self.sig = _arguments.one_of(
            owner, "sig", sig, *signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}
        )
        self._request = StopRequest(owner, sig)
        self._is_stopping = False
        self._complaint = ""

    def __enter__(self) -> Self:
        self._is_stopping = False
        self._request.listen()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._request.close()

    def _read_config_file(self) -> None:
        if self.config_file is not None and not self._request.is_made:
            try:
                if _asks_to_exit(os.fspath(self.config_file)):
                    self._request.is_made = True
            except FileNotFoundError:
                pass
            except (OSError, TypeError, ValueError) as error:
                # It may only be half written, which must not cost the run.
                if self._complaint != str(error):
                    log.warning("OnRequestExit: %s", error)
                self._complaint = str(error)

    def step_end(self, run_context: RunContext) -> None:
        """Asks for a stop if one was requested."""
        self._read_config_file()
        is_training = run_context.original_args().get("mode") == "train"
        if self._request.is_made_of_any_rank() if is_training else self._request.is_made:
            self._is_stopping = True
            run_context.request_stop()

    def end(self, run_context: RunContext) -> None:
        """Saves the network if a stop was requested."""
        state = run_context.original_args()
        # The ranks of a job save together or not at all.
        if not (self._is_stopping if _world.is_connected() else self._request.is_made):
            return
        _storage.make_folder(os.path.dirname(self._stem))
        if self.save_ckpt:
            save_checkpoint(state[f"{state.mode}_network"], f"{self._stem}_{state.mode}.ckpt")
        if self.save_mindir and (row := state.get(f"{state.mode}_dataset_element")):
            network = state[f"{state.mode}_network"]
            with _storage.writing(f"{self._stem}_{state.mode}.mindir") as local:
                export(network, *row, file_name=local, file_format="MINDIR")
