"""`TFRecordToMR`."""

import os
from collections.abc import Iterator
from typing import Any

from ascus import _records
from ascus.dataset._folders import PathName
from ascus.mindrecord._converters import Converter
from ascus.mindrecord._fields import Schema, stored_type
from ascus.mindrecord._status import SUCCESS, MSRStatus, ParamTypeError, ParamValueError, list_of_names

#: Numbers are read as wide as they can be, so that the writer sees those which do not fit their field.
_READ_AS = {"int32": "Int64", "int64": "Int64", "float32": "Float64", "float64": "Float64"}
_READ_AS |= {"string": "String", "bytes": "Bytes"}


class TFRecordToMR(Converter):
    """Converts the features of a TFRecord file that `feature_dict` names. A `/` in a name becomes `_`.

    A feature is described by a `tf.io.FixedLenFeature`, or anything with its `shape` and `dtype`, and perhaps
    a `default_value`. Strings are stored as text, unless they are among `bytes_fields`.
    """

    def __init__(
        self,
        source: PathName,
        destination: PathName,
        feature_dict: dict[str, Any],
        bytes_fields: list[str] | None = None,
    ) -> None:
        super().__init__(destination)
        self.source = self._existing("source", source, "file")
        if not isinstance(feature_dict, dict) or not feature_dict:
            raise ParamTypeError(
                f"{self._name}: feature_dict must be a dict of features, got {feature_dict!r}"
            )
        self.feature_dict = dict(feature_dict)
        self._schema: Schema = {}
        for name, feature in feature_dict.items():
            if (field := _field_name(name)) in self._schema:
                raise ParamValueError(f"{self._name}: two features would both be named '{field}'")
            self._schema[field] = self._entry(name, feature)
        for name in [] if bytes_fields is None else list_of_names(self._name, "bytes_fields", bytes_fields):
            if self._schema.get(_field_name(name)) != {"type": "string"}:
                raise ParamValueError(f"{self._name}: '{name}' of bytes_fields is no string in feature_dict")
            self._schema[_field_name(name)] = {"type": "bytes"}

    def transform(self) -> MSRStatus:
        """Writes a row for each record."""
        self._write(self._schema, self._rows(), None)
        return SUCCESS

    def _entry(self, name: str, feature: Any) -> dict[str, Any]:
        if (
            not hasattr(feature, "shape")
            or not hasattr(feature, "dtype")
            or hasattr(feature, "allow_missing")
        ):
            raise ParamTypeError(f"{self._name}: '{name}' must be a FixedLenFeature, but got {feature!r}")
        dtype = getattr(feature.dtype, "name", None) or getattr(feature.dtype, "__name__", feature.dtype)
        kind = "string" if str(dtype).lower() == "string" else stored_type(str(dtype).lower())
        shape = list(feature.shape)
        if kind is None or (kind == "string" and shape):
            raise ParamValueError(
                f"{self._name}: '{name}' is {dtype} of shape {shape}, which cannot be stored"
            )
        return {"type": kind, "shape": shape} if shape else {"type": kind}

    def _rows(self) -> Iterator[dict[str, Any]]:
        defaults = [getattr(feature, "default_value", None) for feature in self.feature_dict.values()]
        columns = [
            _records.ExampleColumn(
                name, _READ_AS[entry["type"]], 0, entry.get("shape", []), default is not None
            )
            for name, entry, default in zip(self.feature_dict, self._schema.values(), defaults, strict=True)
        ]
        rows = _records.Rows(_records.example_reader(columns, True), os.fsencode(self.source))
        while (values := rows.next()) is not None:
            yield {
                field: _default(entry, default) if value is None else value
                for (field, entry), value, default in zip(self._schema.items(), values, defaults, strict=True)
            }


def _field_name(feature: str) -> str:
    return str(feature).replace("/", "_")


def _default(entry: dict[str, Any], value: Any) -> Any:
    if entry["type"] == "bytes" and isinstance(value, str):
        return value.encode()
    if entry["type"] == "string" and isinstance(value, bytes):
        return value.decode()
    return value
