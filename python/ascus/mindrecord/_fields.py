"""The schema of a MindRecord file, and the check of a row against it."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

from ascus._records import Field, Header
from ascus.mindrecord._status import ParamTypeError, ParamValueError

Schema: TypeAlias = dict[str, dict[str, Any]]

_STORED_AS = {
    "int32": ("bool", "int8", "uint8", "int16", "uint16", "int32"),
    "int64": ("uint32", "int64", "uint64"),
    "float32": ("float16", "bfloat16", "float32"),
    "float64": ("float64",),
}
_TYPES = (*_STORED_AS, "string", "bytes")
_MOST_AXES = 32
#: SQLite allows 2000 columns, and each index field takes two.
MOST_INDEX_FIELDS = 900


def parse_schema(owner: str, content: Schema) -> list[Field]:
    """The fields of a user's schema, sorted by name."""
    if not isinstance(content, dict):
        raise ParamTypeError(f"{owner}: the schema must be a dict, but got {type(content).__name__}")
    if not content:
        raise ParamValueError(f"{owner}: the schema has no fields")
    fields = [_parse_field(owner, name, entry) for name, entry in content.items()]
    return sorted(fields, key=lambda field: field.name)


def _parse_field(owner: str, name: str, entry: dict[str, Any]) -> Field:
    def refuse(problem: str) -> ParamValueError:
        return ParamValueError(f"{owner}: the field {name!r} {problem}")

    if not isinstance(name, str) or not re.fullmatch(r"\w+", name, re.ASCII):
        raise refuse("must be named with ASCII letters, digits and underscores")
    if not isinstance(entry, dict) or "type" not in entry or entry.keys() - {"type", "shape"}:
        raise refuse(f"must be a dict with 'type' and perhaps 'shape', but got {entry!r}")
    if not isinstance(entry["type"], str) or entry["type"] not in _TYPES:
        raise refuse(f"has the type {entry['type']!r}, which is none of {', '.join(_TYPES)}")
    if "shape" not in entry:
        return Field(name, entry["type"], None)
    if entry["type"] not in _STORED_AS:
        raise refuse(f"has a shape, which {entry['type']} cannot have")
    shape = entry["shape"]
    if not isinstance(shape, list | tuple) or not all(isinstance(size, Integral) for size in shape):
        raise refuse(f"must have a list of integers as its shape, but got {shape!r}")
    sizes = [int(size) for size in shape]
    if sizes.count(-1) > 1 or len(sizes) > _MOST_AXES or any(n != -1 and not 0 < n < 2**63 for n in sizes):
        raise refuse(f"has the shape {sizes}: at most {_MOST_AXES} sizes, all positive but for one -1")
    return Field(name, entry["type"], sizes)


def stored_type(dtype_name: str) -> str | None:
    """The type of the field that holds numbers of that NumPy dtype, if any does."""
    return next((stored for stored, sources in _STORED_AS.items() if dtype_name in sources), None)


def is_blob(field: Field) -> bool:
    """Whether it is stored apart from the scalars, and so cannot be indexed."""
    return field.shape is not None or field.type == "bytes"


def fields_of(header: Header) -> dict[str, Field]:
    """By name, sorted."""
    fields = {field.name: field for field in header.raw_fields + header.blob_fields}
    return dict(sorted(fields.items()))


def schema_of(header: Header) -> Schema:
    """As `add_schema` takes it."""
    return {
        name: {"type": field.type} if field.shape is None else {"shape": field.shape, "type": field.type}
        for name, field in fields_of(header).items()
    }


def indexable(names: Iterable[str]) -> list[str]:
    """Those of `names` that one index can hold: its columns ignore case, and it has an `INC_0` of its own."""
    distinct: dict[str, str] = {}
    for name in names:
        if name.lower() != "inc":
            distinct.setdefault(name.lower(), name)
    return list(distinct.values())[:MOST_INDEX_FIELDS]


def converter(field: Field) -> Callable[[Any], Any]:
    """Gives a value as the engine writes it, or raises a ValueError that completes "its field ... "."""
    if field.shape is not None:
        return _array_converter(np.dtype(field.type), field.shape)
    if field.type in ("int32", "int64"):
        return _integer_converter(field.type)
    return {"string": _as_text, "bytes": _as_bytes}.get(field.type, _as_float)


def _unwrapped(value: Any, wanted: str, *types: type) -> Any:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if not isinstance(value, types):
        raise ValueError(f"must be {wanted}, but got {type(value).__name__}")
    return value


def _integer_converter(type_name: str) -> Callable[[Any], int]:
    limit = 2**31 if type_name == "int32" else 2**63

    def convert(value: Any) -> int:
        number = value if type(value) is int else int(_unwrapped(value, "an integer", Integral, np.bool_))
        if not -limit <= number < limit:
            raise ValueError(f"is {number}, which is out of the range of {type_name}")
        return number

    return convert


def _as_float(value: Any) -> float:
    if type(value) is float:
        return value
    # NumPy does not count a bfloat16 as a Real.
    is_bfloat16 = (
        isinstance(value, np.ndarray | np.generic) and not value.ndim and value.dtype.name == "bfloat16"
    )
    return float(value if is_bfloat16 else _unwrapped(value, "a number", Real))


def _as_text(value: Any) -> bytes:
    try:
        return str.encode(_unwrapped(value, "a str", str))
    except UnicodeEncodeError:
        raise ValueError("is not UTF-8 text; store it as bytes") from None


def _as_bytes(value: Any) -> bytes:
    if isinstance(value, np.ndarray) and (
        value.dtype == np.uint8 or (value.dtype.kind, value.size) == ("S", 1)
    ):
        # `item` would drop the zeros at the end.
        return value.tobytes()
    return bytes(_unwrapped(value, "bytes", bytes, bytearray, memoryview))


def _array_converter(dtype: np.dtype[Any], shape: list[int]) -> Callable[[Any], Any]:
    known = math.prod(size for size in shape if size != -1)

    def convert(value: Any) -> Any:
        array = np.asarray(value)
        if array.dtype.kind not in "biuf" and array.dtype.name != "bfloat16":
            raise ValueError(f"must be an array of numbers, but got {type(value).__name__} of {array.dtype}")
        if dtype.kind == "i" and array.size and array.dtype.kind not in "biu":
            raise ValueError(f"must be an array of integers, but got {array.dtype}")
        if array.size % known if -1 in shape else array.size != known:
            raise ValueError(f"has the shape {list(array.shape)}, which cannot become {shape}")
        if dtype.kind == "i" and array.size and not np.can_cast(array.dtype, dtype):
            limits = np.iinfo(dtype)
            if not limits.min <= array.min().item() <= array.max().item() <= limits.max:
                raise ValueError(f"has values from {array.min()} to {array.max()}, which {dtype} cannot hold")
        return np.ascontiguousarray(array, dtype)

    return convert


class RowEncoder:
    """Turns dicts into the tuples that the engine's writer takes."""

    def __init__(self, header: Header) -> None:
        self._converters = [
            (field.name, converter(field)) for field in header.raw_fields + header.blob_fields
        ]

    def encode(self, row: Mapping[str, Any]) -> tuple[Any, ...]:
        """Raises a ValueError that says what is wrong with the row. Keys outside the schema are left out."""
        if not isinstance(row, Mapping):
            raise ValueError(f"it must be a dict, but got {type(row).__name__}")
        values = []
        for name, convert in self._converters:
            if name not in row:
                raise ValueError(f"it lacks the field '{name}'")
            try:
                values.append(convert(row[name]))
            except (ValueError, OverflowError) as error:
                raise ValueError(f"its field '{name}' {error}") from None
        return tuple(values)
