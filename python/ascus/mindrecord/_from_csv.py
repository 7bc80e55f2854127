"""`CsvToMR`."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from ascus._text_files import read_text
from ascus.dataset._folders import PathName
from ascus.mindrecord._converters import Converter
from ascus.mindrecord._status import SUCCESS, MSRStatus, ParamValueError, list_of_names

_INTEGER = re.compile(r"[-+]?\d{1,19}", re.ASCII)
_REAL = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)", re.ASCII | re.IGNORECASE)
_MISSING = {"", "na", "n/a", "nan", "null"}


class _Kind(NamedTuple):
    type: str
    accepts: Callable[[str], object]
    parse: Callable[[str], Any]


def _is_real(cell: str) -> bool:
    # A long run of digits is an identifier, which a float would round.
    too_long = cell.lstrip("+-").isdecimal() and not _is_integer(cell)
    return cell.lower() in _MISSING or (_REAL.fullmatch(cell) is not None and not too_long)


def _is_integer(cell: str) -> bool:
    return _INTEGER.fullmatch(cell) is not None and -(2**63) <= int(cell) < 2**63


#: A column is of the first kind that accepts all its cells.
_KINDS = [
    _Kind("int64", _is_integer, int),
    _Kind("float64", _is_real, lambda cell: math.nan if cell.strip().lower() in _MISSING else float(cell)),
    _Kind(
        "int32", lambda cell: cell.lower() in ("true", "false"), lambda cell: cell.strip().lower() == "true"
    ),
    _Kind("string", lambda cell: True, str),
]


class CsvToMR(Converter):
    """Converts a CSV file whose first line names its columns; with `columns_list`, only those.

    A column becomes int64, float64 (a missing value is NaN), int32 for true and false, or else string.
    """

    def __init__(
        self,
        source: PathName,
        destination: PathName,
        columns_list: list[str] | None = None,
        partition_number: int = 1,
    ) -> None:
        super().__init__(destination, partition_number)
        self.source = self._existing("source", source, "file")
        self.columns_list = (
            [] if columns_list is None else list_of_names(self._name, "columns_list", columns_list)
        )

    def transform(self) -> MSRStatus:
        """Writes a row for each line that is not blank."""
        text = read_text(self.source)
        with _cells_up_to(len(text)):
            kinds: dict[str, list[_Kind]] = {}
            for row in self._rows(text):
                for name, cell in row.items():
                    kinds[name] = [kind for kind in kinds.get(name, _KINDS) if kind.accepts(cell.strip())]
            if not kinds:
                raise ParamValueError(f"{self._name}: '{self.source}' has no rows")
            rows = (
                {name: kinds[name][0].parse(cell) for name, cell in row.items()} for row in self._rows(text)
            )
            self._write({name: {"type": left[0].type} for name, left in kinds.items()}, rows, None)
        return SUCCESS

    def _rows(self, text: str) -> Iterator[dict[str, str]]:
        # No name of a field can hold one of these.
        first_line = text.lstrip("\r\n").partition("\n")[0]
        delimiter = next((mark for mark in ",;\t" if mark in first_line), ",")
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
        lines = filter(None, reader)
        try:
            names = [name.strip() for name in next(lines, [])]
            places: dict[str, int] = {}
            for cells in lines:
                if len(cells) != len(names):
                    raise csv.Error(
                        f"it has {len(cells)} cells, but the first line names {len(names)}: {names}"
                    )
                places = places or {name: self._position(names, name) for name in self.columns_list or names}
                yield {name: cells[place] for name, place in places.items()}
        except csv.Error as error:
            raise ParamValueError(
                f"{self._name}: line {reader.line_num} of '{self.source}': {error}"
            ) from None

    def _position(self, names: list[str], name: str) -> int:
        if (count := names.count(name)) != 1:
            raise ParamValueError(
                f"{self._name}: '{self.source}' has {count} columns named '{name}': {names}"
            )
        return names.index(name)


@contextmanager
def _cells_up_to(length: int) -> Iterator[None]:
    """The limit is the whole process's, and by default refuses a long document."""
    before = csv.field_size_limit(max(length, csv.field_size_limit()))
    try:
        yield
    finally:
        csv.field_size_limit(before)
