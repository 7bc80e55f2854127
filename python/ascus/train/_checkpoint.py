"""Saving checkpoints during training: when, under what names, and for how long."""

import os
import re
import time
from collections.abc import Callable, Mapping, Sequence
from types import TracebackType
from typing import Any, NamedTuple

from ascus import _arguments, _storage, context
from ascus._serialization import background
from ascus._serialization.arguments import FileName, save_options
from ascus._serialization.random_state import RANDOM_STATE, random_state
from ascus._serialization.save import gather_entries, write_entries
from ascus.nn import Cell
from ascus.train._callback import Callback, RunContext, step_in_epoch

#: The keys of `append_info` that count the run's progress, each with the state that is added to it.
_COUNTERS = {"epoch_num": "cur_epoch_num", "step_num": "cur_step_num"}


class CheckpointConfig:
    """When `ModelCheckpoint` saves, what it saves, and which files it keeps.

    It saves every `save_checkpoint_steps`, or if that is 0 every `save_checkpoint_seconds`. It keeps the
    last `keep_checkpoint_max` files, or if that is 0 one for every `keep_checkpoint_per_n_minutes`.
    `append_info` lists `"epoch_num"`, `"step_num"`, `"random_state"` and dicts of further entries.
    """

    # The settings in force, which are None where another one overrides them.
    save_checkpoint_steps: int | None = 1
    save_checkpoint_seconds: int | None = None
    keep_checkpoint_max: int | None = 5
    keep_checkpoint_per_n_minutes: int | None = None
    integrated_save = True
    async_save: bool | str = False
    saved_network: Cell | None = None
    append_dict: dict[str, Any] | None = None
    enc_key: bytes | None = None
    enc_mode = "AES-GCM"
    crc_check = False
    map_param_inc = False

    def __init__(
        self,
        save_checkpoint_steps: int | None = 1,
        save_checkpoint_seconds: int | None = 0,
        keep_checkpoint_max: int | None = 5,
        keep_checkpoint_per_n_minutes: int | None = 0,
        integrated_save: bool = True,
        async_save: bool | str = False,
        saved_network: Cell | None = None,
        append_info: Sequence[str | Mapping[str, Any]] | None = None,
        enc_key: bytes | None = None,
        enc_mode: str = "AES-GCM",
        exception_save: bool = False,
        crc_check: bool = False,
        remove_redundancy: bool = False,
        format: str = "ckpt",
        **kwargs: Any,
    ) -> None:
        self._options = save_options(
            "CheckpointConfig",
            integrated_save,
            async_save,
            enc_key,
            enc_mode,
            crc_check,
            format,
            kwargs | {"remove_redundancy": remove_redundancy},
        )
        self.remove_redundancy = _arguments.flag("CheckpointConfig", "remove_redundancy", remove_redundancy)
        if not isinstance(saved_network, Cell | None):
            raise TypeError(f"CheckpointConfig: saved_network must be a Cell, but got {saved_network!r}")
        steps = _optional_count("save_checkpoint_steps", save_checkpoint_steps)
        seconds = _optional_count("save_checkpoint_seconds", save_checkpoint_seconds)
        most = _optional_count("keep_checkpoint_max", keep_checkpoint_max)
        minutes = _optional_count("keep_checkpoint_per_n_minutes", keep_checkpoint_per_n_minutes)
        if not (steps or seconds or most or minutes):
            raise ValueError("CheckpointConfig: the rules for saving and for keeping cannot all be 0 or None")

        self.save_checkpoint_steps = steps
        self.save_checkpoint_seconds = None if steps else seconds
        self.keep_checkpoint_max = most if most or minutes else 1
        self.keep_checkpoint_per_n_minutes = None if most else minutes
        self.integrated_save = integrated_save
        self.async_save = async_save
        self.saved_network = saved_network
        self.append_dict = _merge_append_info(append_info)
        self._saves_random_state = RANDOM_STATE in [
            item for item in append_info or () if isinstance(item, str)
        ]
        self.enc_key = enc_key
        self.enc_mode = enc_mode
        self.exception_save = exception_save
        self.crc_check = crc_check
        self.format = format

    def get_checkpoint_policy(self) -> dict[str, Any]:
        """The rules for saving and keeping, and the network to save."""
        rules = ("save_checkpoint_steps", "save_checkpoint_seconds", "keep_checkpoint_max")
        return {
            name: getattr(self, name) for name in (*rules, "keep_checkpoint_per_n_minutes", "saved_network")
        }


def _optional_count(name: str, value: int | None) -> int | None:
    return None if value is None else _arguments.integer("CheckpointConfig", name, value, at_least=0)


def _merge_append_info(items: object) -> dict[str, Any] | None:
    if not isinstance(items, list | tuple | None):
        raise TypeError(f"CheckpointConfig: append_info must be a list, but got {type(items).__name__}")
    merged: dict[str, Any] = {}
    for item in items or ():
        if isinstance(item, Mapping):
            merged.update(item)
        elif isinstance(item, str) and item in _COUNTERS:
            merged.setdefault(item, 0)
        elif isinstance(item, str) and item == RANDOM_STATE:
            merged[item] = random_state()
        else:
            error = ValueError if isinstance(item, str) else TypeError
            raise error(
                f"CheckpointConfig: append_info takes 'epoch_num', 'step_num' and dicts, or 'random_state', "
                f"not {item!r}"
            )
    gather_entries({}, merged)  # An unfit value should fail now, not at the first save.
    return merged or None


class _SavedFile(NamedTuple):
    path: str
    time: float


class ModelCheckpoint(Callback):
    """Saves the network and its optimizer as `<prefix>-<epoch>_<step>.ckpt`, and always at the last step.

    A prefix that an earlier run used in `directory` gets a number. Either may be a function of the run's
    state; such a prefix is the file's whole name, and none of its files is deleted.
    """

    def __init__(
        self,
        prefix: str | Callable[[Any], str] = "CKP",
        directory: FileName | Callable[[Any], FileName] | None = None,
        config: CheckpointConfig | None = None,
    ) -> None:
        if not callable(prefix) and (not isinstance(prefix, str) or "/" in prefix):
            raise ValueError(
                f"ModelCheckpoint: prefix must be a function or a str without '/', not {prefix!r}"
            )
        if not isinstance(config, CheckpointConfig | None):
            raise TypeError(f"ModelCheckpoint: config must be a CheckpointConfig, but got {config!r}")
        self._prefix = prefix
        self._directory = directory if callable(directory) else _storage.make_folder(directory or ".")
        self._config = config or CheckpointConfig()
        self._latest = ""
        self._kept: list[_SavedFile] = []
        self._state: Any = None
        self._saved_step = 0
        self._saved_time = time.monotonic()

    @property
    def latest_ckpt_file_name(self) -> str:
        """The path of the last file saved, or `''`."""
        return self._latest

    def on_train_begin(self, run_context: RunContext) -> None:
        """Starts the clock."""
        self._follow(run_context)
        super().on_train_begin(run_context)

    def step_end(self, run_context: RunContext) -> None:
        """Saves a checkpoint if one is due."""
        state = self._follow(run_context)
        steps, seconds = self._config.save_checkpoint_steps, self._config.save_checkpoint_seconds
        if (steps and state.cur_step_num >= self._saved_step + steps) or (
            seconds and time.monotonic() >= self._saved_time + seconds
        ):
            self._save(state)

    def end(self, run_context: RunContext) -> None:
        """Saves the last step unless that is done, and waits for the file."""
        state = self._follow(run_context)
        if state.cur_step_num > self._saved_step:
            self._save(state)
        background.wait()

    def on_eval_step_end(self, run_context: RunContext) -> None:
        """Evaluation changes nothing, so nothing is saved."""

    def on_eval_end(self, run_context: RunContext) -> None:
        """Evaluation changes nothing, so nothing is saved."""

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        state, self._state = self._state, None
        if error is not None and state is not None and self._config.exception_save:
            self._save(state, suffix="_breakpoint")
            background.wait()

    def _follow(self, run_context: RunContext) -> Any:
        """The run's state. Each new run counts its steps from the start."""
        state = run_context.original_args()
        if state is not self._state:
            self._state, self._saved_step, self._saved_time = (
                state,
                state.get("_resumed_step", 0),
                time.monotonic(),
            )
        return state

    def _save(self, state: Any, suffix: str = "") -> None:
        config = self._config
        directory = (
            _storage.make_folder(self._directory(state)) if callable(self._directory) else self._directory
        )
        if callable(self._prefix):
            name = self._prefix(state)
        else:
            if not self._latest:
                self._prefix = _unused_prefix(directory, self._prefix)
                if context.get_context("mode") == context.GRAPH_MODE:
                    _write_graph(state.train_network, os.path.join(directory, f"{self._prefix}-graph.meta"))
            name = f"{self._prefix}-{state.cur_epoch_num}_{step_in_epoch(state)}"
        path = os.path.join(directory, f"{name}{suffix}.{config.format}")

        extra = dict(config.append_dict or {})
        extra.update({key: extra[key] + state[counter] for key, counter in _COUNTERS.items() if key in extra})
        # A job that is restarted goes on from a file only if that holds all of its state.
        ledger = (
            state.get("_ledger")
            if config.saved_network is None and not (suffix or config.remove_redundancy)
            else None
        )
        if config._saves_random_state or (ledger and config.format == "ckpt"):
            extra[RANDOM_STATE] = random_state()
        network = state.train_network if config.saved_network is None else config.saved_network
        # After an error, the other ranks would not join in gathering.
        entries = gather_entries(
            network, extra, None, config._options._replace(is_integrated=False) if suffix else config._options
        )
        record = ledger and ledger.recorder(state, state.cur_step_num, path, config.integrated_save)
        # The state at an error may be the very thing that went wrong, so it displaces no earlier file.
        is_kept_for_good = callable(self._prefix) or bool(suffix)

        def then() -> None:
            if record:
                record()
            if not is_kept_for_good:
                self._keep(path)

        write_entries(path, entries, config._options, then)
        self._saved_step, self._saved_time = state.cur_step_num, time.monotonic()
        self._latest = state["latest_ckpt_file"] = path
        state["last_save_ckpt_step"] = state.cur_step_num

    def _keep(self, path: str) -> None:
        """Takes in a file that is safely written, and only then deletes the one that it displaces."""
        kept = [file for file in self._kept if file.path != path]
        self._kept = kept
        kept.append(_SavedFile(path, time.monotonic()))
        most, minutes = self._config.keep_checkpoint_max, self._config.keep_checkpoint_per_n_minutes
        if most and len(kept) > most:
            displaced = kept.pop(0)
        elif minutes and len(kept) >= 3 and kept[-2].time - kept[-3].time < 60 * minutes:
            displaced = kept.pop(-2)
        else:
            return
        _storage.remove(displaced.path)


def _unused_prefix(directory: str, prefix: str) -> str:
    """`prefix`, or `prefix_1`, `prefix_2`... where that would overwrite an earlier run."""
    pattern = re.compile(re.escape(prefix) + r"(?:_(\d+))?-\d+_\d+(?:_breakpoint)?\.(?:ckpt|safetensors)")
    runs = [int(match[1] or 0) for match in map(pattern.fullmatch, _storage.names_in(directory)) if match]
    return f"{prefix}_{max(runs) + 1}" if runs else prefix


def _write_graph(network: Cell, path: str) -> None:
    with _storage.writing(path) as local, open(local, "wb") as file:
        file.write(network.get_func_graph_proto())
