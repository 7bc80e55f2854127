"""Small Protocol Buffers messages, as lists of fields."""

import numpy as np

from ascus import _io

#: An int is a varint, a float a double, and `np.float32` a float. None leaves the field out.
Value = int | float | np.float32 | str | bytes | None


def message(*fields: tuple[int, Value]) -> bytes:
    """The encoding of these numbered fields, in order."""
    return b"".join(_field(number, value) for number, value in fields)


def _field(number: int, value: Value) -> bytes:
    if value is None:
        return b""
    if isinstance(value, int):
        return _io.integer_field(number, value)
    if isinstance(value, float | np.float32):
        return _io.real_field(number, float(value), isinstance(value, float))
    return _io.bytes_field(
        number, value.encode(errors="backslashreplace") if isinstance(value, str) else value
    )
