"""Writing checkpoint files."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ascus import _io, _storage
from ascus._parameter import Parameter
from ascus._serialization import background
from ascus._serialization.arguments import (
    FileName,
    SaveOptions,
    full_path,
    parameters_by_name,
    save_options,
    unique,
)
from ascus._serialization.copies import is_redundant
from ascus._tensor import Tensor
from ascus.nn import Cell

Entry: TypeAlias = Tensor | NDArray[Any] | str
_USUAL = SaveOptions()


def save_checkpoint(
    save_obj: Cell | Mapping[str, Any] | Sequence[Parameter | Mapping[str, Any]],
    ckpt_file_name: FileName,
    integrated_save: bool = True,
    async_save: bool | str = False,
    append_dict: Mapping[str, Any] | None = None,
    enc_key: bytes | None = None,
    enc_mode: str = "AES-GCM",
    choice_func: Callable[[str], bool] | None = None,
    crc_check: bool = False,
    format: str = "ckpt",
    **kwargs: Any,
) -> None:
    """Writes a Cell, a dict by name, or a list of Parameters or of `{"name", "data"}` to a checkpoint.

    The file appears whole or not at all. `choice_func` picks names, `append_dict` adds numbers, strings
    and tensors, `crc_check` adds a checksum, `enc_key` encrypts, and `async_save` writes
    a copy in the background. With `integrated_save` sharded Parameters are gathered, so all ranks must save.
    """
    options = save_options(
        "save_checkpoint", integrated_save, async_save, enc_key, enc_mode, crc_check, format, kwargs
    )
    path = full_path("save_checkpoint", ckpt_file_name)
    if os.path.isdir(path):
        raise IsADirectoryError(f"save_checkpoint: {path!r} is a directory; name a file in it")
    # As in MindSpore, "model_ckpt" counts as having the suffix.
    if not os.fspath(ckpt_file_name).endswith(format):
        path = full_path("save_checkpoint", f"{os.fspath(ckpt_file_name)}.{format}")
    write_entries(path, gather_entries(save_obj, append_dict, choice_func, options), options)


def gather_entries(
    source: object,
    extra: Mapping[str, Any] | None,
    wanted: Callable[[str], bool] | None = None,
    options: SaveOptions = _USUAL,
) -> dict[str, Entry]:
    """What a checkpoint of `source` holds, in order."""
    if isinstance(source, Cell):
        source = parameters_by_name(source)
    elif isinstance(source, list | tuple):
        source = unique(map(_name_and_data, source))
    if not isinstance(source, Mapping):
        raise TypeError(f"save_checkpoint: expected a Cell, list or dict, but got {type(source).__name__}")
    if not isinstance(extra, Mapping | None):
        raise TypeError(f"save_checkpoint: append_dict must be a dict, but got {type(extra).__name__}")
    chosen = {}
    for name, value in source.items():
        if wanted is None or wanted(name):
            part = value._part if isinstance(value, Parameter) else None
            entry = value if part is None else part.saved(value, options.is_integrated)
            if (part is None or entry is not None) and not (
                options.skips_copies and is_redundant(value, options.is_integrated)
            ):
                chosen[name] = entry
    return {name: _as_entry(name, value) for name, value in {**chosen, **(extra or {})}.items()}


def _name_and_data(item: object) -> tuple[str, Any]:
    if isinstance(item, Parameter):
        return item.name, item
    if isinstance(item, Mapping) and "name" in item and "data" in item:
        return item["name"], item["data"]
    raise TypeError(
        "save_checkpoint: each item of a list must be a Parameter or a dict with 'name' and 'data', "
        f"but got {type(item).__name__}"
    )


def _as_entry(name: object, value: object) -> Entry:
    if not isinstance(name, str):
        raise TypeError(f"save_checkpoint: a name must be a str, but got {name!r}")
    if isinstance(value, Tensor | np.ndarray | str):
        return value
    if isinstance(value, int | float | np.generic):
        return Tensor(value)
    raise TypeError(
        f"save_checkpoint: {name!r} must be a tensor, a number or a str, but got {type(value).__name__}"
    )


def write_entries(
    path: str, entries: Mapping[str, Entry], options: SaveOptions, then: Callable[[], None] | None = None
) -> None:
    """Writes the file, after any that is still being written.

    `then` is called once the file is on the disk itself, so it may delete older ones.
    """
    texts = [name for name, value in entries.items() if isinstance(value, str)]
    if options.format == "safetensors" and texts:
        raise ValueError(f"a safetensors file cannot hold {texts[0]!r}, which is a str; use format='ckpt'")
    background.wait()
    contents: Iterable[tuple[str, NDArray[Any] | str]] = (
        (name, value.asnumpy() if isinstance(value, Tensor) else value) for name, value in entries.items()
    )
    if options.in_background:
        # Training goes on to change the arrays in place.
        contents = [(name, value if isinstance(value, str) else value.copy()) for name, value in contents]

    def write() -> None:
        with _storage.writing(path) as local:
            if options.format == "safetensors":
                _io.write_safetensors(local, contents, options.checksum, then is not None)
            else:
                _io.write_checkpoint(local, contents, options.checksum, then is not None, *options.encryption)
        if then is not None:
            then()

    if options.in_background:
        background.start(write)
    else:
        write()
