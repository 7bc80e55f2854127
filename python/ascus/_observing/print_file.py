"""The file that graphs print to under `print_file_path`: one message, with an item for each value."""

import math
import os
import time
from collections.abc import Iterable
from typing import Any

import numpy as np

from ascus import _arguments, _io
from ascus import dtype as dtypes
from ascus._protobuf import message
from ascus._tensor import Tensor

_ITEM, _TEXT, _TENSOR = 1, 1, 2
_SIZE, _DTYPE, _ELEMENTS = 1, 2, 3
_DTYPES = {str(each): each for each in vars(dtypes).values() if isinstance(each, dtypes.Type)}


def unused_path(path: str) -> str:
    """A name that is taken gets the time after it."""
    os.makedirs(os.path.dirname(path := os.path.abspath(path)), exist_ok=True)
    while os.path.exists(path):
        path = f"{path}.{int(time.time())}"
    return path


def append(path: str, values: Iterable[object]) -> None:
    """Whatever is no tensor of numbers goes in as its text."""
    with open(path, "ab") as file:
        file.write(message(*((_ITEM, _item(value)) for value in values)))


def _item(value: object) -> bytes:
    if not isinstance(value, Tensor) or value.dtype is dtypes.string:
        return message((_TEXT, str(value)))
    fields = (_DTYPE, str(value.dtype)), (_ELEMENTS, value.asnumpy().tobytes())
    return message((_TENSOR, message(*((_SIZE, size) for size in value.shape), *fields)))


def parse_print(print_file_name: str | os.PathLike[str]) -> list[Any]:
    """The tensors and texts in a file of `print_file_path`, in order."""
    path = os.fspath(_arguments.of_type("parse_print", "print_file_name", print_file_name, str, os.PathLike))
    if not os.path.isfile(path):
        raise ValueError(f"parse_print: {path!r} does not exist")
    with open(path, "rb") as file:
        contents = file.read()
    try:
        return [_value(item) for number, item in _io.fields_of(contents) if number == _ITEM]
    except (KeyError, TypeError, ValueError, AttributeError):
        raise ValueError(f"parse_print: {path!r} is damaged, or is no print file") from None


def _value(item: Any) -> Tensor | str:
    ((number, contents),) = _io.fields_of(item)
    if number == _TEXT:
        return str(contents.decode())
    fields: list[tuple[int, Any]] = _io.fields_of(contents)
    named, shape = dict(fields), [size for number, size in fields if number == _SIZE]
    elements = np.frombuffer(named[_ELEMENTS], dtypes.dtype_to_nptype(_DTYPES[named[_DTYPE].decode()]))
    # MindSpore gives a scalar the sizes [0].
    if shape == [0] and elements.size == 1:
        shape = []
    if math.prod(shape) != elements.size:
        raise ValueError(shape)
    return Tensor(elements.reshape(shape))
