"""What `Dataset.save` does."""

import re
from itertools import chain
from typing import Any

from ascus._arguments import one_of
from ascus.dataset._columns import Array
from ascus.dataset._dataset import Dataset
from ascus.dataset._folders import PathName
from ascus.mindrecord._fields import stored_type
from ascus.mindrecord._status import file_path, within
from ascus.mindrecord._writer import MOST_SHARDS, FileWriter


def save(dataset: Dataset, file_name: PathName, num_files: int, file_type: str) -> None:
    """The first row gives the schema."""
    one_of("save", "file_type", file_type, "mindrecord")
    dataset._check_ends("save")
    writer = FileWriter(
        file_path("save", "file_name", file_name), within("save", "num_files", num_files, 1, MOST_SHARDS)
    )
    rows = dataset._arrays()
    try:
        names = [re.sub(r"\W", "_", name, flags=re.ASCII) for name in rows.get_col_names()]
        if len(set(names)) < len(names):
            raise RuntimeError(f"save: once other signs become '_', two of the columns {names} have one name")
        if (first := next(rows, None)) is None:
            raise RuntimeError("save: the dataset has no rows")
        schema = {name: _field(name, column) for name, column in zip(names, first, strict=True)}
        writer.add_schema(schema, "Dataset.save")
        writer._write_all(
            "save",
            (
                {
                    name: _value(name, column, model)
                    for name, column, model in zip(names, row, first, strict=True)
                }
                for row in chain([first], rows)
            ),
        )
    finally:
        rows.stop()


def _field(name: str, column: Array) -> dict[str, Any]:
    dtype = getattr(column, "dtype", None)
    if dtype is not None and dtype.kind in "US" and column.size == 1:
        return {"type": "string" if dtype.kind == "U" else "bytes"}
    if dtype is None or (stored := stored_type(dtype.name)) is None:
        what = type(column).__name__ if dtype is None else f"{dtype} of shape {list(column.shape)}"
        raise RuntimeError(f"save: MindRecord holds real numbers and single strings, but '{name}' is {what}")
    return {"type": stored, "shape": [-1, *column.shape[1:]]} if column.ndim else {"type": stored}


def _value(name: str, column: Array, first: Array) -> Any:
    """The writer would cast and reshape a column that differs from the first row's."""
    if _field(name, column) != _field(name, first):
        raise RuntimeError(
            f"save: the column '{name}' may vary only in its first size, but it is {first.dtype} of shape "
            f"{list(first.shape)} in row 0, and {column.dtype} of shape {list(column.shape)} in another"
        )
    return column.item() if column.dtype.kind == "U" else column
