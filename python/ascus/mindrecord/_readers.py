"""`FileReader` and `MindPage`: rows of MindRecord files as dicts, outside any pipeline."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from ascus.dataset._folders import PathName
from ascus.mindrecord import _encryption
from ascus.mindrecord._fields import Schema, schema_of
from ascus.mindrecord._shards import Shards, checked_names
from ascus.mindrecord._status import ParamTypeError, ParamValueError, list_of_names, within


def _open(owner: str, file_name: PathName | Sequence[PathName], num_consumer: int) -> Shards:
    within(owner, "num_consumer", num_consumer, 1)
    return Shards(checked_names(owner, "file_name", file_name), _encryption.current())


class FileReader:
    """Reads a set of shards, named by any one of them, or just the shards in a list.

    Rows are read as they are asked for, on the caller's thread, whatever `num_consumer` is.
    """

    def __init__(
        self,
        file_name: PathName | Sequence[PathName],
        num_consumer: int = 4,
        columns: list[str] | None = None,
        operator: None = None,
    ) -> None:
        if operator is not None:
            raise ParamValueError("FileReader: operator must be None")
        wanted = None if columns is None else list_of_names("FileReader", "columns", columns)
        shards = _open("FileReader", file_name, num_consumer)
        self._header = shards.header
        self._columns = shards.columns("FileReader", wanted)
        self._reader = shards.reader(self._columns, widen=True)
        self._rows = self._reader.rows()
        self._position = 0

    def get_next(self) -> Iterator[dict[str, Any]]:
        """Yields the rows that have not been given yet, each a dict of numbers, text, bytes and arrays."""
        while self._position < self._rows:
            if not hasattr(self, "_reader"):
                raise RuntimeError("get_next: this FileReader is closed")
            values = self._reader.read(self._position)
            self._position += 1
            yield dict(zip(self._columns, values, strict=True))

    def close(self) -> None:
        """Closes the files. Dropping the reader does so too."""
        vars(self).pop("_reader", None)

    def schema(self) -> Schema:
        """The type, and any shape, of each field in the files."""
        return schema_of(self._header)

    def len(self) -> int:
        """The number of rows."""
        return self._rows


class MindPage:
    """Reads the rows that share a value of an index field, a page at a time."""

    def __init__(self, file_name: PathName | Sequence[PathName], num_consumer: int = 4) -> None:
        self._shards = _open("MindPage", file_name, num_consumer)
        self._reader = self._shards.reader(list(self._shards.fields), widen=True)
        self._field: str | None = None
        self._categories: dict[str, list[int]] = {}

    @property
    def candidate_fields(self) -> list[str]:
        """The index fields, any of which can be the `category_field`."""
        return self._shards.header.index_fields

    @property
    def category_field(self) -> str | None:
        """The index field whose values are the categories. It must be set before reading."""
        return self._field

    @category_field.setter
    def category_field(self, category_field: str) -> None:
        if category_field not in self.candidate_fields:
            raise ParamValueError(
                f"MindPage: category_field must be one of {self.candidate_fields}, but got {category_field!r}"
            )
        categories: dict[str, list[int]] = {}
        for row, value in enumerate(self._shards.scalars(category_field)):
            categories.setdefault(str(value), []).append(row)
        self._field, self._categories = category_field, dict(sorted(categories.items()))

    def read_category_info(self) -> str:
        """JSON with the field as `key`, and the `id`, `name` and `count` of each of its `categories`."""
        categories = [
            {"count": len(rows), "id": number, "name": name}
            for number, (name, rows) in enumerate(self._chosen("read_category_info").items())
        ]
        content = {"categories": categories, "key": f"{self._field}_0"}
        return json.dumps(content, separators=(",", ":"), ensure_ascii=False)

    def read_at_page_by_id(self, category_id: int, page: int, num_row: int) -> list[dict[str, Any]]:
        """Page `page`, counted from 0, of a category's rows cut into pages of `num_row`."""
        categories = list(self._chosen("read_at_page_by_id").values())
        number = within("read_at_page_by_id", "category_id", category_id, 0, len(categories) - 1)
        return self._page("read_at_page_by_id", categories[number], page, num_row)

    def read_at_page_by_name(self, category_name: str, page: int, num_row: int) -> list[dict[str, Any]]:
        """The same for the category whose value, as text, is `category_name`."""
        owner = "read_at_page_by_name"
        if not isinstance(category_name, str):
            raise ParamTypeError(
                f"{owner}: category_name must be str, but got {type(category_name).__name__}"
            )
        if category_name not in self._chosen(owner):
            raise ParamValueError(f"{owner}: no row has {category_name!r} as its '{self._field}'")
        return self._page(owner, self._categories[category_name], page, num_row)

    def _chosen(self, owner: str) -> dict[str, list[int]]:
        if self._field is None:
            raise RuntimeError(f"{owner}: first set category_field to one of {self.candidate_fields}")
        return self._categories

    def _page(self, owner: str, rows: list[int], page: int, num_row: int) -> list[dict[str, Any]]:
        size = within(owner, "num_row", num_row, 1)
        start = size * within(owner, "page", page, 0, (len(rows) - 1) // size)
        names = self._shards.fields
        return [dict(zip(names, self._reader.read(row), strict=True)) for row in rows[start : start + size]]
