"""Text files of the user's own: lines, CSV, and the JSON lines of CLUE."""

import os
from collections.abc import Sequence
from typing import Any

from ascus import _sources, _text
from ascus._arguments import of_type
from ascus.dataset._folders import PathName
from ascus.dataset._samplers import Shuffle
from ascus.dataset._source import StreamedSource

_FIELD_TYPES = {str: "String", int: "Int32", float: "Float32"}

#: The keys of each task for training and evaluation, and for the test.
_SPANS = "target/span1_index target/span1_text target/span2_index target/span2_text"
_CLUE_KEYS = {
    "AFQMC": ("label sentence1 sentence2", "id sentence1 sentence2"),
    "TNEWS": ("keywords label label_desc sentence", "id keywords sentence"),
    "IFLYTEK": ("label label_des sentence", "id sentence"),
    "CMNLI": ("label sentence1 sentence2", "id sentence1 sentence2"),
    "WSC": (f"idx label {_SPANS} text", f"idx {_SPANS} text"),
    "CSL": ("abst id keyword label", "abst id keyword"),
}


class TextFileDataset(StreamedSource):
    """The column "text": one row for each line that is not empty, in files or glob patterns."""

    def __init__(
        self,
        dataset_files: PathName | Sequence[PathName],
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | Shuffle = Shuffle.GLOBAL,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        super().__init__(num_samples, num_parallel_workers, shuffle, num_shards, shard_id, cache)
        self.dataset_files = self._matching(dataset_files)

    def _files(self) -> list[str]:
        return self.dataset_files

    def _reader(self) -> _sources.FileReader:
        return _text.line_reader(False)


class CSVDataset(StreamedSource):
    """One row for each record of CSV files. Without `column_names`, each file starts with a header.

    A column is text, int32 or float32, as its entry in `column_defaults` is a str, an int or a float.
    """

    def __init__(
        self,
        dataset_files: PathName | Sequence[PathName],
        field_delim: str | None = ",",
        column_defaults: Sequence[str | int | float] | None = None,
        column_names: Sequence[str] | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | Shuffle = Shuffle.GLOBAL,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        super().__init__(num_samples, num_parallel_workers, shuffle, num_shards, shard_id, cache)
        self.dataset_files = self._matching(dataset_files)
        self.field_delim = of_type(
            self._name, "field_delim", "," if field_delim is None else field_delim, str
        )
        if len(self.field_delim) != 1 or not self.field_delim.isascii() or self.field_delim in '"\r\n':
            raise ValueError(
                f"{self._name}: field_delim must be one ASCII character, and no quote or line end, "
                f"but got {field_delim!r}"
            )
        self.column_defaults = self._list("column_defaults", column_defaults, *_FIELD_TYPES)
        self.column_names = self._list("column_names", column_names, str)
        defaults, names = len(self.column_defaults), len(self.column_names)
        if defaults > names > 0:
            raise ValueError(f"{self._name}: got {names} column_names, but {defaults} column_defaults")

    def _list(self, name: str, values: Sequence[Any] | None, *types: type) -> list[Any]:
        items = () if values is None else of_type(self._name, name, values, list, tuple)
        return [of_type(self._name, f"each of {name}", item, *types) for item in items]

    def _files(self) -> list[str]:
        return self.dataset_files

    def _reader(self) -> _sources.FileReader:
        types = [
            name
            for default in self.column_defaults
            for kind, name in _FIELD_TYPES.items()
            if isinstance(default, kind)
        ]
        return _text.csv_reader(
            os.fsencode(self.dataset_files[0]), self.field_delim, self.column_names, types
        )


class CLUEDataset(StreamedSource):
    """The JSON lines of a `task` of the Chinese benchmark CLUE, for the `usage` "train", "eval" or "test"."""

    def __init__(
        self,
        dataset_files: PathName | Sequence[PathName],
        task: str = "AFQMC",
        usage: str = "train",
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | Shuffle = Shuffle.GLOBAL,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        super().__init__(num_samples, num_parallel_workers, shuffle, num_shards, shard_id, cache)
        self.dataset_files = self._matching(dataset_files)
        self.task = self._choice("task", task, *_CLUE_KEYS)
        self.usage = self._choice("usage", usage, "train", "eval", "test")

    def _files(self) -> list[str]:
        return self.dataset_files

    def _reader(self) -> _sources.FileReader:
        return _text.json_lines_reader(_CLUE_KEYS[self.task][self.usage == "test"].split())
