"""Reading checkpoint files."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from ascus import _arguments, _core, _io, _storage, log
from ascus._parameter import Parameter
from ascus._serialization import background
from ascus._serialization.arguments import (
    FORMATS,
    FileName,
    encryption,
    full_path,
)
from ascus._serialization.random_state import RANDOM_STATE, restore_random_state
from ascus._serialization.restore import load_param_into_net
from ascus.nn import Cell

if TYPE_CHECKING:
    from concurrent.futures import Future

Prefixes: TypeAlias = str | Sequence[str] | None


def load_checkpoint(
    ckpt_file_name: FileName,
    net: Cell | None = None,
    strict_load: bool = False,
    filter_prefix: Prefixes = None,
    dec_key: bytes | None = None,
    dec_mode: str = "AES-GCM",
    specify_prefix: Prefixes = None,
    choice_func: Callable[[str], bool] | None = None,
    crc_check: bool = False,
    remove_redundancy: bool = False,
    format: str = "ckpt",
) -> dict[str, Any]:
    """Reads a checkpoint as a dict of Parameters and strings, and loads it into `net` if that is given.

    `choice_func` picks the names to read; the older `specify_prefix` and `filter_prefix` take its place.
    `crc_check` verifies the checksum. A file that is missing, damaged or no checkpoint is a ValueError.
    The file's contents tell its format.
    """
    _arguments.one_of("load_checkpoint", "format", format, *FORMATS)
    _arguments.flag("load_checkpoint", "remove_redundancy", remove_redundancy)
    decryption = encryption("load_checkpoint", "dec", dec_key, dec_mode)
    path = full_path("load_checkpoint", ckpt_file_name)
    is_wanted = name_filter(specify_prefix, filter_prefix, choice_func)
    background.wait()
    if not _storage.exists(path):
        suffixed = f"{path}.{format}"
        hint = f"; did you mean {suffixed!r}?" if os.path.isfile(suffixed) else ""
        raise ValueError(f"the checkpoint {path!r} does not exist{hint}")

    with _storage.reading(path) as local:
        arrays, has_checksum = _io.read_checkpoint(local, is_wanted, bool(crc_check), *decryption)
    values: dict[str, Any] = arrays
    if not values:
        raise ValueError(f"load_checkpoint: the filter leaves none of the names in {path!r}")
    if crc_check and not has_checksum:
        log.warning("load_checkpoint: %r has no checksum to verify", path)
    for name, value in values.items():
        if not isinstance(value, str):
            values[name] = Parameter._holding(_core.reclaim(value), name)
    if net is not None:
        _load_into(net, values, strict_load, remove_redundancy)
    return values


def _load_into(net: Cell, values: dict[str, Any], strict_load: bool, remove_redundancy: bool = False) -> None:
    load_param_into_net(net, values, strict_load, remove_redundancy)
    restore_random_state(values.get(RANDOM_STATE))


def name_filter(
    specify_prefix: Prefixes, filter_prefix: Prefixes, choice_func: Callable[[str], bool] | None
) -> Callable[[str], bool]:
    """Whether a name is wanted. Either prefix overrides the function."""
    if specify_prefix is None and filter_prefix is None:
        return lambda name: choice_func is None or bool(choice_func(name))

    def as_tuple(argument: str, given: Prefixes) -> tuple[str, ...]:
        items = (given,) if isinstance(given, str) else given
        if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
            raise TypeError(f"load_checkpoint: {argument} must be a str or a list of them, but got {given!r}")
        return tuple(items)

    kept = ("",) if specify_prefix is None else as_tuple("specify_prefix", specify_prefix)
    dropped = () if filter_prefix is None else as_tuple("filter_prefix", filter_prefix)
    return lambda name: name.startswith(kept) and not name.startswith(dropped)


def check_checkpoint(ckpt_file_name: FileName) -> bool:
    """Whether the file is a whole checkpoint, and matches its checksum if it has one."""
    path = full_path("check_checkpoint", ckpt_file_name)
    background.wait()
    try:
        with _storage.reading(path) as local:
            _io.read_checkpoint(local, lambda name: False, True)
    except (ValueError, OSError):
        return False
    return True


class PendingCheckpoint:
    """A checkpoint that a thread is reading."""

    def __init__(self, reading: "Future[dict[str, Any]]", net: Cell | None, strict_load: bool) -> None:
        self._reading, self._net, self._strict_load = reading, net, strict_load

    def result(self) -> dict[str, Any]:
        """Waits, and returns what `load_checkpoint` would. The first call loads it into the network."""
        values = self._reading.result()
        if self._net is not None:
            _load_into(self._net, values, self._strict_load)
            self._net = None
        return values


def load_checkpoint_async(
    ckpt_file_name: FileName,
    net: Cell | None = None,
    strict_load: bool = False,
    filter_prefix: Prefixes = None,
    dec_key: bytes | None = None,
    dec_mode: str = "AES-GCM",
    specify_prefix: Prefixes = None,
    choice_func: Callable[[str], bool] | None = None,
) -> PendingCheckpoint:
    """Starts `load_checkpoint` on a thread. `net` changes only at `result()` of what this returns."""
    from concurrent.futures import ThreadPoolExecutor

    path = full_path("load_checkpoint_async", ckpt_file_name)
    reader = ThreadPoolExecutor(1, "ascus-checkpoint")
    reading = reader.submit(
        load_checkpoint, path, None, False, filter_prefix, dec_key, dec_mode, specify_prefix, choice_func
    )
    reader.shutdown(wait=False)
    return PendingCheckpoint(reading, net, strict_load)
