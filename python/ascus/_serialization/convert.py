"""Turning checkpoints of one format into the other."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from ascus import _arguments, _io
from ascus._serialization import background
from ascus._serialization.arguments import FileName, SaveOptions, unique
from ascus._serialization.save import write_entries


def ckpt_to_safetensors(
    file_path: FileName,
    save_path: FileName | None = None,
    name_map: Mapping[str, str] | None = None,
    file_name_regex: str | None = None,
    processes_num: int = 1,
) -> None:
    """Converts a `.ckpt` file, or those in a folder and below it whose names `file_name_regex` finds.

    Results go beside their sources, or to the same places under `save_path`. `name_map` renames tensors.
    """
    arguments = file_path, save_path, name_map, file_name_regex, processes_num
    _convert_all("ckpt", "safetensors", *arguments)


def safetensors_to_ckpt(
    file_path: FileName,
    save_path: FileName | None = None,
    name_map: Mapping[str, str] | None = None,
    file_name_regex: str | None = None,
    processes_num: int = 1,
) -> None:
    """The inverse of `ckpt_to_safetensors`."""
    arguments = file_path, save_path, name_map, file_name_regex, processes_num
    _convert_all("safetensors", "ckpt", *arguments)


def _convert_all(
    old: str,
    new: str,
    file_path: FileName,
    save_path: FileName | None,
    names: Mapping[str, str] | None,
    pattern: str | None,
    workers: int,
) -> None:
    from concurrent.futures import ThreadPoolExecutor

    caller = f"{old}_to_{new}"
    _arguments.of_type(caller, "name_map", names, Mapping, type(None))
    _arguments.integer(caller, "processes_num", workers, at_least=1)
    given = Path(file_path)
    background.wait()
    if not (given.is_dir() or (given.is_file() and given.suffix == f".{old}")):
        raise ValueError(f"{caller}: '{given}' is neither a folder nor a .{old} file")
    root = given if given.is_dir() else given.parent
    target = root if save_path is None else Path(save_path)
    if target.is_file() or (target.suffix in (".ckpt", ".safetensors") and not target.is_dir()):
        raise ValueError(f"{caller}: save_path must be a folder, but got '{target}'")
    found = sorted(given.rglob(f"*.{old}")) if given.is_dir() else [given]
    sources = [path for path in found if path.is_file() and re.search(pattern or "", path.name)]
    if not sources:
        raise ValueError(
            f"{caller}: '{given}' has no .{old} file" + (f" like {pattern!r}" if pattern else "")
        )

    def convert(source: Path) -> None:
        values, _ = _io.read_checkpoint(source, lambda _: True, True)
        renamed = unique(((names or {}).get(name, name), value) for name, value in values.items())
        path = (target / source.relative_to(root)).with_suffix(f".{new}")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_entries(os.path.realpath(path), renamed, SaveOptions(new))

    with ThreadPoolExecutor(workers) as pool:
        list(pool.map(convert, sources))
