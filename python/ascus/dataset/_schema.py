"""`Schema`: the names, types and shapes of the columns that a source gives."""

import json
import os
from dataclasses import dataclass
from typing import Any

from ascus._arguments import integer, of_type
from ascus._text_files import read_json

# Each type by its name in a schema, with the engine's name for it.
_TYPES = {
    "bool": "Bool",
    "string": "String",
    **{f"int{bits}": f"Int{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"UInt{bits}" for bits in (8, 16, 32, 64)},
    **{f"float{bits}": f"Float{bits}" for bits in (16, 32, 64)},
}


class UnknownTypeError(TypeError, ValueError):
    """MindSpore documents one base, and raises the other."""


@dataclass(frozen=True)
class SchemaColumn:
    """One column. Without a `shape`, only its `rank` is known; -1 in a shape is any size."""

    name: str
    type: str
    rank: int
    shape: tuple[int, ...] | None

    @property
    def dtype(self) -> str:
        """The engine's name for the type."""
        return _TYPES[self.type]


class Schema:
    """The columns that `TFRecordDataset` or `RandomDataset` gives, read from a JSON file or added by hand."""

    def __init__(self, schema_file: str | os.PathLike[str] | None = None) -> None:
        self.schema_file = "" if schema_file is None else _existing(schema_file)
        self.columns: list[SchemaColumn] = []
        self.dataset_type = ""
        self.num_rows = 0
        if self.schema_file:
            self.from_json(_load(self.schema_file))

    def add_column(self, name: str, de_type: Any, shape: list[int] | None = None) -> None:
        """Adds a column of an Ascus dtype, or one named like "int32". With no `shape` it is any vector."""
        from ascus import dtype

        if not of_type("add_column", "name", name, str):
            raise TypeError("add_column: expected a non-empty string for the column's name")
        type_name = str(de_type).lower() if isinstance(de_type, dtype.Type) else de_type
        if not isinstance(type_name, str) or type_name not in _TYPES:
            raise UnknownTypeError(f"add_column: unknown column type {de_type!r}; use {', '.join(_TYPES)}")
        sizes = None
        if shape is not None:
            of_type("add_column", "shape", shape, list)
            sizes = tuple(integer("add_column", "each size in shape", size) for size in shape)
        self.columns.append(SchemaColumn(name, type_name, 1 if sizes is None else len(sizes), sizes))

    def parse_columns(self, columns: Any) -> None:
        """Takes as its columns a list of dicts with `name`, `type` and `shape`, or such dicts by name."""
        self.columns = [_column(entry, by_rank=False) for entry in _entries(columns)]

    def to_json(self) -> str:
        """The text of a schema file."""
        columns = [
            {"name": column.name, "rank": column.rank, "type": column.type}
            | ({} if column.shape is None else {"shape": list(column.shape)})
            for column in self.columns
        ]
        extras = {"datasetType": self.dataset_type, "numRows": self.num_rows}
        content = {"columns": columns or None, **{key: value for key, value in extras.items() if value}}
        return json.dumps(content, indent=2, sort_keys=True)

    def from_json(self, json_obj: dict[str, Any]) -> None:
        """Takes `columns`, `numRows` and `datasetType` from a parsed schema file."""
        if not isinstance(json_obj, dict) or not json_obj.get("columns"):
            raise RuntimeError("Schema: the columns are missing: expected an object with the key 'columns'")
        if unknown := json_obj.keys() - {"columns", "numRows", "datasetType"}:
            raise RuntimeError(f"Schema: unknown field {min(map(str, unknown))}")
        rows = json_obj.get("numRows", 0)
        if type(rows) is not int or not 0 <= rows < 2**63:
            raise RuntimeError(f"Schema: numRows must be greater than or equal to 0, but got {rows!r}")
        self.parse_columns(json_obj["columns"])
        self.num_rows, self.dataset_type = rows, str(json_obj.get("datasetType", ""))

    @staticmethod
    def get_num_rows(schema: "Schema | str") -> int:
        """The `numRows` of a schema or a schema file, or 0 if it has none."""
        return (schema if isinstance(schema, Schema) else Schema(schema)).num_rows


def as_schema(owner: str, schema: Schema | str | os.PathLike[str]) -> Schema:
    """A source's argument `schema`. The columns of a file keep their `rank`, which `Schema` leaves out."""
    of_type(owner, "schema", schema, Schema, str, os.PathLike)
    result = Schema()
    if isinstance(schema, Schema):
        vars(result).update(vars(schema), columns=list(schema.columns))
    else:
        content = _load(_existing(schema))
        result.from_json(content)
        result.columns = [_column(entry, by_rank=True) for entry in _entries(content["columns"])]
    return result


def _existing(schema_file: str | os.PathLike[str]) -> str:
    path = os.fspath(of_type("Schema", "schema_file", schema_file, str, os.PathLike))
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        raise ValueError(f"Schema: the file '{path}' does not exist or permission denied")
    return path


def _load(path: str) -> Any:
    try:
        return read_json(path, "the file")
    except ValueError as error:
        raise RuntimeError(f"Schema: the schema file failed to load: {error}") from None


def _entries(columns: Any) -> list[dict[str, Any]]:
    if isinstance(columns, dict) and all(isinstance(entry, dict) for entry in columns.values()):
        return [{**columns[name], "name": name} for name in sorted(columns)]
    if isinstance(columns, list | tuple) and all(isinstance(entry, dict) for entry in columns):
        return list(columns)
    raise RuntimeError("Schema: columns must be a dict or list of dicts with name, type and optionally shape")


def _column(entry: dict[str, Any], by_rank: bool) -> SchemaColumn:
    for key in ("name", "type"):
        if not entry.get(key) or not isinstance(entry[key], str):
            raise RuntimeError(f"Schema: the column's {key} is missing in {entry}")
    name, shape, rank = entry["name"], entry.get("shape", []), entry.get("rank", 0)
    if entry["type"] not in _TYPES:
        raise RuntimeError(f"Schema: the column '{name}' has the unknown type '{entry['type']}'")
    if not isinstance(shape, list | tuple) or any(type(size) is not int for size in shape):
        raise RuntimeError(f"Schema: the shape of the column '{name}' must be a list of integers")
    if not by_rank:
        return SchemaColumn(name, entry["type"], len(shape), tuple(shape))
    if unknown := entry.keys() - {"name", "type", "rank", "shape", "t_impl"}:
        raise RuntimeError(f"Schema: the column '{name}' has the unknown field {min(unknown)}")
    if type(rank) is not int or rank < 0:
        raise RuntimeError(f"Schema: the rank of the column '{name}' must be 0 or more, but got {rank!r}")
    return SchemaColumn(name, entry["type"], len(shape) or rank, tuple(shape) or None)
