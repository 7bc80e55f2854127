"""`FileWriter`."""

import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from ascus import _records
from ascus.dataset._folders import PathName
from ascus.mindrecord import _encryption
from ascus.mindrecord._drafts import Drafts
from ascus.mindrecord._fields import (
    MOST_INDEX_FIELDS,
    RowEncoder,
    Schema,
    fields_of,
    indexable,
    is_blob,
    parse_schema,
)
from ascus.mindrecord._shards import Shards
from ascus.mindrecord._status import (
    SUCCESS,
    MSRStatus,
    ParamTypeError,
    ParamValueError,
    file_path,
    list_of_names,
    within,
)

MOST_SHARDS = 1000
_BATCH_ROWS = 1024
_BATCH_BYTES = 32 << 20


class FileWriter:
    """Writes rows to `shard_num` MindRecord files, each with an index. They appear at `commit`.

    One shard is named `file_name`, and several have their numbers after it.
    """

    def __init__(self, file_name: PathName, shard_num: int = 1, overwrite: bool = False) -> None:
        path = file_path("FileWriter", "file_name", file_name)
        count = within("FileWriter", "shard_num", shard_num, 1, MOST_SHARDS)
        if not isinstance(overwrite, bool):
            raise ParamTypeError(f"FileWriter: overwrite must be bool, but got {type(overwrite).__name__}")
        if any("\ud800" <= sign <= "\udfff" for sign in os.path.basename(path)):
            raise ParamValueError(f"FileWriter: a header holds the file's name, so {path!r} must be UTF-8")
        digits = len(str(count - 1))
        self._paths = [path] if count == 1 else [f"{path}{shard:0{digits}}" for shard in range(count)]
        self._overwrite = overwrite
        self._header = _records.Header()
        self._header.header_size = 16 << 20
        self._header.page_size = 32 << 20
        self._originals: Shards | None = None
        self._versions: list[tuple[int, int]] = []
        self._started: tuple[_records.Writer, Drafts, list[str]] | None = None
        self._committed = False
        # The engine writes without the GIL.
        self._lock = threading.Lock()

    @classmethod
    def open_for_append(cls, file_name: PathName) -> Self:
        """A writer that adds rows to the set of shards that `file_name` is one of."""
        originals = Shards(file_path("open_for_append", "file_name", file_name), _encryption.current())
        writer = cls(file_name, overwrite=True)
        writer._paths, writer._header, writer._originals = originals.paths, originals.header, originals
        writer._versions = _versions_of(writer._paths)
        return writer

    def add_schema(self, content: Schema, desc: str | None = None) -> int:
        """Sets the fields, as `{name: {"type": ..., "shape": [...]}}`, and returns the schema's number, 0.

        The types are int32, int64, float32 and float64, which may have a shape, and string and bytes.
        """
        self._check_unstarted("add_schema")
        if fields_of(self._header):
            raise ParamValueError("add_schema: a file has one schema, and this one has been given it")
        if not isinstance(desc, str | None):
            raise ParamTypeError(f"add_schema: desc must be str, but got {type(desc).__name__}")
        fields = parse_schema("add_schema", content)
        self._header.description = desc or ""
        self._header.raw_fields = [field for field in fields if not is_blob(field)]
        self._header.blob_fields = [field for field in fields if is_blob(field)]
        return 0

    def add_index(self, index_fields: list[str]) -> MSRStatus:
        """Chooses the scalar fields that `MindPage` can group rows by; by default all."""
        self._check_unstarted("add_index")
        names = self._header.index_fields + list_of_names("add_index", "index_fields", index_fields)
        scalars = [field.name for field in self._header.raw_fields]
        if not index_fields or not set(names) <= set(scalars):
            raise ParamValueError(
                f"add_index: index_fields must be among the schema's numbers and strings without a shape, "
                f"{scalars}, but got {index_fields}"
            )
        if indexable(names) != names:
            raise ParamValueError(
                f"add_index: an index holds at most {MOST_INDEX_FIELDS} fields, none named 'inc', whose "
                f"names differ in more than case, but got {names}"
            )
        self._header.index_fields = names
        return SUCCESS

    def set_header_size(self, header_size: int) -> MSRStatus:
        """Sets the room for a shard's schema and list of pages: 16 KiB to 128 MiB; by default 16 MiB."""
        self._header.header_size = self._size("header_size", header_size, 16 << 10, 128 << 20)
        return SUCCESS

    def set_page_size(self, page_size: int) -> MSRStatus:
        """Sets the size of a page, which a row must fit in: 32 KiB to 256 MiB, and by default 32 MiB."""
        self._header.page_size = self._size("page_size", page_size, 32 << 10, 256 << 20)
        return SUCCESS

    def write_raw_data(
        self, raw_data: Sequence[Mapping[str, Any]], parallel_writer: bool = False
    ) -> MSRStatus:
        """Spreads rows over the shards, in parallel if asked. If one does not fit, none is added."""
        owner = "write_raw_data"
        if not isinstance(raw_data, list | tuple):
            raise ParamTypeError(
                f"{owner}: raw_data must be a list of dicts, but got {type(raw_data).__name__}"
            )
        if not isinstance(parallel_writer, bool):
            raise ParamTypeError(f"{owner}: parallel_writer must be bool, but got {parallel_writer!r}")
        self._write(owner, list(self._encoded(owner, raw_data)), parallel_writer)
        return SUCCESS

    def commit(self) -> MSRStatus:
        """Writes the indexes, encrypts the files if a key is set, and gives them their names."""
        with self._lock:
            if self._committed:
                return SUCCESS
            writer, drafts, shards = self._start("commit")
            indexes = [drafts.new() for _ in shards]
            writer.finish(map(os.fsencode, indexes))
            # An index may know of more rows than its shard, so an append that is cut short loses none.
            files = dict(
                zip([path + ".db" for path in self._paths] + self._paths, indexes + shards, strict=True)
            )
            settings = _encryption.current() if self._originals is None else self._originals.settings
            if settings.key:
                files = {path: settings.encrypt(draft, drafts.new()) for path, draft in files.items()}
            self._check_paths("commit")
            if self._originals is not None and self._versions != _versions_of(self._paths):
                raise RuntimeError(f"commit: '{self._paths[0]}' has changed since open_for_append")
            drafts.publish(files)
            self._committed, self._started, self._originals = True, None, None
        return SUCCESS

    def _write_all(self, owner: str, rows: Iterable[Mapping[str, Any]]) -> None:
        """Writes any number of rows in bounded memory, and commits them. A failure leaves no file."""
        try:
            self._start(owner)
            batch: list[tuple[Any, ...]] = []
            size = 0
            for row in self._encoded(owner, rows):
                batch.append(row)
                size += sum(memoryview(value).nbytes for value in row if not isinstance(value, int | float))
                if len(batch) == _BATCH_ROWS or size >= _BATCH_BYTES:
                    self._write(owner, batch, in_parallel=False)
                    batch, size = [], 0
            self._write(owner, batch, in_parallel=False)
            self.commit()
        finally:
            if self._started is not None:
                self._started[1].discard()

    def _encoded(self, owner: str, rows: Iterable[Mapping[str, Any]]) -> Iterable[tuple[Any, ...]]:
        encoder = RowEncoder(self._header)
        for number, row in enumerate(rows):
            try:
                yield encoder.encode(row)
            except ValueError as error:
                raise ParamTypeError(f"{owner}: row {number} does not fit the schema: {error}") from None

    def _write(self, owner: str, rows: list[tuple[Any, ...]], in_parallel: bool) -> None:
        with self._lock:
            self._start(owner)[0].write(rows, in_parallel)

    def _start(self, owner: str) -> tuple[_records.Writer, Drafts, list[str]]:
        if self._committed:
            raise RuntimeError(f"{owner}: '{self._paths[0]}' is committed; use open_for_append to add rows")
        if self._started is not None:
            return self._started
        if not fields_of(self._header):
            raise RuntimeError(f"{owner}: there is no schema; call add_schema first")
        self._check_paths(owner)
        drafts = Drafts(os.path.dirname(self._paths[0]))
        shards = [drafts.new() for _ in self._paths]
        if self._originals is not None:
            writer = _records.Writer.appending(self._originals.shards, map(os.fsencode, shards))
        else:
            header = self._header
            header.shard_names = [os.path.basename(path) for path in self._paths]
            header.index_fields = header.index_fields or indexable(field.name for field in header.raw_fields)
            writer = _records.Writer(header, map(os.fsencode, shards))
        self._started = writer, drafts, shards
        return self._started

    def _check_paths(self, owner: str) -> None:
        folder = os.path.dirname(self._paths[0])
        if not os.path.isdir(folder) or not os.access(folder, os.W_OK):
            raise RuntimeError(f"{owner}: the folder '{folder}' does not exist, or cannot be written to")
        for path in (shard + suffix for shard in self._paths for suffix in ("", ".db")):
            if os.path.isdir(path):
                raise RuntimeError(f"{owner}: '{path}' is a folder")
            if os.path.lexists(path) and not self._overwrite:
                raise RuntimeError(
                    f"{owner}: MindRecord files already exist, such as '{path}'; "
                    "remove them, or give FileWriter overwrite=True"
                )

    def _check_unstarted(self, owner: str) -> None:
        if self._started or self._committed or self._originals:
            raise RuntimeError(f"{owner}: '{self._paths[0]}' has been written to, so its layout is fixed")

    def _size(self, name: str, size: int, low: int, high: int) -> int:
        owner = f"set_{name}"
        within(owner, name, size, low, high)
        if size % 4:
            raise ParamValueError(f"{owner}: {name} must be a multiple of 4, but got {size}")
        if size != getattr(self._header, name):
            self._check_unstarted(owner)
        return int(size)


def _versions_of(paths: list[str]) -> list[tuple[int, int]]:
    return [(status.st_ino, status.st_mtime_ns) for status in map(os.stat, paths)]
