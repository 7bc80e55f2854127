"""Folders and small text files as people save them: with the litter of file managers, in any encoding."""

import os
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import TypeAlias, TypeVar

from ascus._text_files import read_text

T = TypeVar("T")
PathName: TypeAlias = str | os.PathLike[str]

_LITTER = {"thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "@eadir", "icon\r", "$recycle.bin"}


def is_litter(name: str) -> bool:
    """Whether a file or folder is hidden, or one that a file manager or an archiver leaves behind."""
    return name.startswith(".") or name.lower() in _LITTER or name.endswith(":Zone.Identifier")


def composed(name: str) -> str:
    """`name` with its accents as they are typed. macOS stores them as characters of their own."""
    return unicodedata.normalize("NFC", name)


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


def numbered_lines(path: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, each with its number from 1."""
    lines = map(str.strip, re.split(r"\r\n?|\n", read_text(path)))
    return ((number, line) for number, line in enumerate(lines, 1) if line)


def read_lines(path: str) -> list[str]:
    """The lines that are not blank, stripped."""
    return [line for _, line in numbered_lines(path)]


@contextmanager
def reading(path: str, line: int | None = None) -> Iterator[None]:
    """Whatever goes wrong while a file's contents are taken apart becomes a ValueError that says where."""
    try:
        yield
    except (ValueError, LookupError, TypeError, OverflowError, SyntaxError, RecursionError) as error:
        place = f"'{path}'" if line is None else f"line {line} of '{path}'"
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ValueError(f"cannot read {place}: {cause}") from error


def parsed_lines(path: str, parse: Callable[[str], T], skip: int = 0) -> list[T]:
    """What `parse` makes of each line that is not blank, after the first `skip`."""
    results = []
    for number, line in list(numbered_lines(path))[skip:]:
        with reading(path, number):
            results.append(parse(line))
    return results


def fields(line: str, *counts: int) -> list[str]:
    """The words of `line`, whose number must be one of `counts`."""
    if len(words := line.split()) not in counts:
        wanted = " or ".join(map(str, counts))
        raise ValueError(f"expected {wanted} fields between spaces, but found {len(words)} in {line[:60]!r}")
    return words
