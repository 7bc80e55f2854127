"""The shards that a name stands for, opened and checked."""

import os
from collections.abc import Sequence
from typing import Any

from ascus import _records
from ascus.dataset._folders import PathName
from ascus.mindrecord import _encryption
from ascus.mindrecord._fields import fields_of
from ascus.mindrecord._status import ParamValueError, file_path

#: Larger sets open a file for each read, as a process may hold only about a thousand.
_MOST_HELD_OPEN = 128


def checked_names(owner: str, name: str, files: PathName | Sequence[PathName]) -> str | list[str]:
    """The argument `name` as one absolute path, or a list of them."""
    if not isinstance(files, list | tuple):
        return file_path(owner, name, files)  # type: ignore[arg-type]
    if not files:
        raise ParamValueError(f"{owner}: {name} is empty")
    return [file_path(owner, f"each of {name}", file) for file in files]


class Shards:
    """Open shards. One path stands for every shard of its set, and a list for just those in it."""

    def __init__(self, files: str | list[str], settings: _encryption.Settings) -> None:
        self.settings = settings
        if isinstance(files, list):
            self.paths = [_located(path) for path in files]
            self.shards = [self._open(path, len(files)) for path in self.paths]
        else:
            self.paths, self.shards = self._open_set(_located(files))
        self.header = self.shards[0].header()
        self.fields = fields_of(self.header)
        self.lengths = [shard.header().rows() for shard in self.shards]

    def columns(self, owner: str, wanted: list[str] | None) -> list[str]:
        """`wanted`, if the files have them; without any, all that they have."""
        for name in wanted or ():
            if name not in self.fields:
                raise ParamValueError(
                    f"{owner}: '{self.paths[0]}' has no column '{name}', only {', '.join(self.fields)}"
                )
        return wanted or list(self.fields)

    def reader(self, columns: list[str], widen: bool) -> _records.Reader:
        """With `widen`, numeric scalars are Python's own."""
        return _records.Reader(self.shards, columns, widen)

    def scalars(self, column: str) -> list[Any]:
        """The value of one scalar column in each row."""
        reader = self.reader([column], widen=True)
        return [reader.read(row)[0] for row in range(reader.rows())]

    def _open(self, path: str, among: int) -> _records.Shard:
        if not os.path.isfile(path) or not os.access(path, os.R_OK):
            raise RuntimeError(
                f"Invalid file: the MindRecord file '{path}' does not exist, or cannot be read"
            )
        with self.settings.readable(path) as (file, key):
            # A decrypted copy loses its name when this block ends.
            return _records.Shard(os.fsencode(file), key, among <= _MOST_HELD_OPEN or file != path)

    def _open_set(self, path: str) -> tuple[list[str], list[_records.Shard]]:
        first = self._open(path, 1)
        header = first.header()
        names = header.shard_names
        if (stored := names[header.shard_id]) != os.path.basename(path):
            raise RuntimeError(f"Invalid file: the header of '{path}' gives its name as {stored!r}")
        paths = [os.path.join(os.path.dirname(path), name) for name in names]
        shards = [first if other == path else self._open(other, len(paths)) for other in paths]
        for position, shard in enumerate(shards):
            if (shard.header().shard_id, shard.header().shard_names) != (position, names):
                raise RuntimeError(f"Invalid file: '{paths[position]}' is not of the same set as '{path}'")
        return paths, shards


def _located(path: str) -> str:
    """A link to a shard stands for its target, unless an index lies beside the link."""
    return path if os.path.exists(path + ".db") or not os.path.islink(path) else os.path.realpath(path)
