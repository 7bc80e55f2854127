"""Arguments that saving and loading have in common."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

from ascus import _arguments, _io, _storage
from ascus._parameter import Parameter
from ascus.nn import Cell

FileName: TypeAlias = str | os.PathLike[str]

FORMATS = ("ckpt", "safetensors")
#: The first is honoured. The others concern map parameters, of which there are none.
_MORE_OPTIONS = ("remove_redundancy", "incremental", "map_param_inc", "exception_save", "global_step_num")


class Encryption(NamedTuple):
    """An empty key is none."""

    key: bytes = b""
    mode: str = "AES-GCM"


def encryption(caller: str, kind: str, key: object, mode: object) -> Encryption:
    """The checked arguments `<kind>_key` and `<kind>_mode`."""
    _arguments.of_type(caller, f"{kind}_key", key, bytes, type(None))
    _arguments.of_type(caller, f"{kind}_mode", mode, str)
    if not isinstance(key, bytes):
        return Encryption()
    try:
        _io.check_encryption(key, str(mode))
    except ValueError as error:
        raise ValueError(f"{caller}: {error}") from None
    return Encryption(key, str(mode))


class SaveOptions(NamedTuple):
    """How a checkpoint is written."""

    format: str = "ckpt"
    checksum: bool = False
    encryption: Encryption = Encryption()
    in_background: bool = False
    #: Whether slices are gathered, and whether what an earlier rank has a copy of is left out.
    is_integrated: bool = True
    skips_copies: bool = False


def save_options(
    caller: str,
    integrated_save: bool,
    async_save: object,
    key: object,
    mode: object,
    checksum: bool,
    format: str,
    more: Mapping[str, Any],
) -> SaveOptions:
    """Checks the arguments that `save_checkpoint` and `CheckpointConfig` share."""
    _arguments.flag(caller, "integrated_save", integrated_save)
    if async_save not in (False, True, "thread", "process"):
        error = ValueError if isinstance(async_save, str) else TypeError
        raise error(f"{caller}: async_save must be a bool, 'thread' or 'process', but got {async_save!r}")
    if unknown := [name for name, value in more.items() if value and name not in _MORE_OPTIONS]:
        raise TypeError(f"{caller}: there is no option {unknown[0]!r}")
    if _arguments.one_of(caller, "format", format, *FORMATS) == "safetensors" and key is not None:
        raise ValueError(f"{caller}: a safetensors file cannot be encrypted; use format='ckpt'")
    return SaveOptions(
        format,
        bool(checksum),
        encryption(caller, "enc", key, mode),
        bool(async_save),
        integrated_save,
        bool(more.get("remove_redundancy")),
    )


def full_path(caller: str, name: FileName) -> str:
    """An absolute path, or a URL."""
    return _storage.absolute(_arguments.of_type(caller, "ckpt_file_name", name, str, os.PathLike))


def parameters_by_name(net: Cell) -> dict[str, Parameter]:
    """The Parameters of `net`, under the names that they have once it has been called."""
    net.check_names_and_refresh_name()
    return unique((parameter.name, parameter) for parameter in net.get_parameters())


def unique(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """The pairs as a dict, provided that this loses none of the values."""
    values: dict[str, Any] = {}
    for name, value in pairs:
        if values.setdefault(name, value) is not value:
            raise ValueError(f"a checkpoint holds one value for each name, but two are named {name!r}")
    return values
