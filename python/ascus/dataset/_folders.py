"""Folders and small text files as people save them: with the litter of file managers, in any encoding."""

import codecs
import os
import re
from collections.abc import Collection, Iterator
from typing import TypeAlias

PathName: TypeAlias = str | os.PathLike[str]

_LITTER = {"thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "@eadir", "icon\r", "$recycle.bin"}


def is_litter(name: str) -> bool:
    """Whether a file or folder is hidden, or one that a file manager or an archiver leaves behind."""
    return name.startswith(".") or name.lower() in _LITTER or name.endswith(":Zone.Identifier")


def entries(folder: str) -> list[os.DirEntry[str]]:
    """What is in `folder`, without litter, in order of name."""
    with os.scandir(folder) as found:
        return sorted((entry for entry in found if not is_litter(entry.name)), key=lambda entry: entry.name)


def folders_in(folder: str) -> list[str]:
    """The names of the folders in `folder`, sorted."""
    return [entry.name for entry in entries(folder) if entry.is_dir()]


def files_in(folder: str, suffixes: Collection[str] | None = None, recursive: bool = False) -> list[str]:
    """The sorted paths of the files in `folder`. `suffixes`, such as ".jpg", match in any case."""
    endings = tuple(suffix.lower() for suffix in suffixes or [""])
    paths = _walk(folder, ()) if recursive else (e.path for e in entries(folder) if not e.is_dir())
    return sorted(path for path in paths if path.lower().endswith(endings))


def _walk(folder: str, above: tuple[str, ...]) -> Iterator[str]:
    # A link may lead back to a folder above it.
    if (real := os.path.realpath(folder)) in above:
        return
    for entry in entries(folder):
        if entry.is_dir():
            yield from _walk(entry.path, (*above, real))
        else:
            yield entry.path


def read_text(path: str) -> str:
    """A file in UTF-8, or in UTF-16 with a byte-order mark. Other bytes survive, as in file names."""
    with open(path, "rb") as file:
        data = file.read()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        try:
            return data.decode("utf-16")
        except UnicodeDecodeError as error:
            raise ValueError(f"'{path}' starts as UTF-16, but is not: {error.reason}") from None
    return data.decode("utf-8-sig", "surrogateescape")


def numbered_lines(path: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, each with its number from 1."""
    lines = map(str.strip, re.split(r"\r\n?|\n", read_text(path)))
    return ((number, line) for number, line in enumerate(lines, 1) if line)


def read_lines(path: str) -> list[str]:
    """The lines that are not blank, stripped."""
    return [line for _, line in numbered_lines(path)]
