"""`LineReader`: any line of a large text file, without holding the file in memory."""

import os
from typing import Any

from ascus._arguments import of_type
from ascus.dataset._checks import bounded
from ascus.dataset._folders import PathName


class LineReader:
    """Finds the lines of `filename` once, and then reads each by its number. Threads may share it."""

    def __init__(self, filename: PathName) -> None:
        from ascus import _text

        self.filename = os.path.abspath(of_type("LineReader", "filename", filename, str, os.PathLike))
        if not os.path.isfile(self.filename):
            raise RuntimeError(f"LineReader: '{filename}' does not exist, or is not a file")
        self._index: _text.LineIndex | None = _text.LineIndex(os.fsencode(self.filename))
        self._lines = self._index.size()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.filename,)

    def len(self) -> int:
        """The number of lines, blank ones included."""
        return self._lines

    def readline(self, line: int) -> str:
        """The line with the number `line`, counted from 1, without its end."""
        number = bounded("LineReader.readline", "line", line, 1, self._lines)
        if (index := self._index) is None:
            raise RuntimeError(f"LineReader: '{self.filename}' was closed")
        return index.line(number - 1)

    def close(self) -> None:
        """Closes the file."""
        self._index = None
