"""Arguments that saving and loading have in common."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from ascus import _arguments
from ascus._parameter import Parameter
from ascus.nn import Cell

FileName: TypeAlias = str | os.PathLike[str]


def check_save_options(
    caller: str,
    integrated_save: object,
    async_save: object,
    key: object,
    format: object,
    more: Mapping[str, Any],
) -> None:
    """Checks the arguments that `save_checkpoint` and `CheckpointConfig` share."""
    _arguments.of_type(caller, "integrated_save", integrated_save, bool)
    if async_save not in (False, True, "thread", "process"):
        error = ValueError if isinstance(async_save, str) else TypeError
        raise error(f"{caller}: async_save must be a bool, 'thread' or 'process', but got {async_save!r}")
    check_plain_file(caller, key, format, more.get("remove_redundancy", False))
    if unsupported := [name for name, value in more.items() if value]:
        raise NotImplementedError(f"{caller}: the option {unsupported[0]!r} is not supported")


def check_plain_file(
    caller: str, key: object = None, format: object = "ckpt", remove_redundancy: object = False
) -> None:
    """Refuses every kind of checkpoint but a whole, unencrypted `.ckpt` file."""
    if _arguments.one_of(caller, "format", format, "ckpt", "safetensors") == "safetensors":
        raise NotImplementedError(f"{caller}: the safetensors format is not supported; use format='ckpt'")
    if key is not None:
        raise NotImplementedError(f"{caller}: encrypted checkpoints are not supported")
    if remove_redundancy:
        raise NotImplementedError(f"{caller}: remove_redundancy, for parallel training, is not supported")


def full_path(caller: str, name: FileName) -> str:
    """The absolute path behind any symbolic links: renaming over a link would replace it, not its file."""
    return os.path.realpath(_arguments.of_type(caller, "ckpt_file_name", name, str, os.PathLike))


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
