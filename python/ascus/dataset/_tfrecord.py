"""`TFRecordDataset`."""

import os
from collections.abc import Sequence
from typing import Any

from ascus import _records, _sources
from ascus._arguments import flag
from ascus.dataset import _checks as check
from ascus.dataset._folders import PathName
from ascus.dataset._samplers import Shuffle
from ascus.dataset._schema import Schema, as_schema
from ascus.dataset._source import StreamedSource


class TFRecordDataset(StreamedSource):
    """The features of the `Example` messages in TFRecord files, which may be "GZIP" or "ZLIB" compressed.

    A `schema` chooses features and gives them types and shapes. Without one, they are those of the first
    record, as vectors of int64, float32 or uint8. Shards get whole files, unless `shard_equal_rows`.
    """

    def __init__(
        self,
        dataset_files: PathName | Sequence[PathName],
        schema: Schema | PathName | None = None,
        columns_list: list[str] | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | Shuffle | None = Shuffle.GLOBAL,
        num_shards: int | None = None,
        shard_id: int | None = None,
        shard_equal_rows: bool = False,
        cache: Any = None,
        compression_type: str | None = None,
    ) -> None:
        super().__init__(num_samples, num_parallel_workers, shuffle, num_shards, shard_id, cache)
        self.dataset_files = self._matching(dataset_files)
        self.schema = schema
        self._schema = Schema() if schema is None else as_schema(self._name, schema)
        self.columns_list = check.names(self._name, "columns_list", columns_list) if columns_list else None
        self.shard_equal_rows = flag(self._name, "shard_equal_rows", shard_equal_rows)
        self.compression_type = self._choice("compression_type", compression_type, "", "GZIP", "ZLIB")
        self.num_samples = self.num_samples or self._schema.num_rows or None

    def _files(self) -> list[str]:
        if not self.shard_equal_rows and len(self.dataset_files) < (self.num_shards or 1):
            raise ValueError(
                f"{len(self.dataset_files)} files are too few for {self.num_shards} shards of whole files; "
                "pass shard_equal_rows=True"
            )
        return self.dataset_files

    def _reader(self) -> _sources.FileReader:
        compressed = bool(self.compression_type)
        if self._schema.columns:
            origin = "the schema"
            columns = [
                _records.ExampleColumn(column.name, column.dtype, column.rank, column.shape, False)
                for column in self._schema.columns
            ]
        else:
            for path in self.dataset_files:
                if columns := _records.example_columns(os.fsencode(path), compressed) or []:
                    break
            else:
                raise ValueError(f"found no features in '{self.dataset_files[0]}' or any other file")
            origin = f"the first record of '{path}'"
        try:
            by_name = {column.name: column for column in columns}
        except UnicodeDecodeError:
            raise ValueError(f"{origin} has a feature whose name is not UTF-8") from None
        for name in self.columns_list or ():
            if name not in by_name:
                raise ValueError(f"{origin} has no column '{name}', only {', '.join(by_name)}")
        return _records.example_reader([by_name[name] for name in self.columns_list or by_name], compressed)
