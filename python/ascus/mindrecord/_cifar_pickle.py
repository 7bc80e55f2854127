"""Reads the pickled batches of CIFAR without running anything that they name."""

import io
import pickle
from typing import Any

import numpy as np

from ascus.dataset._columns import Array

_NUMPY_NAMES = ("_reconstruct", "_frombuffer", "ndarray", "dtype", "scalar")


class _Call:
    """Stands for NumPy's classes and functions, and only remembers what the file gives them."""

    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] == "numpy" and name in _NUMPY_NAMES:
            # A class of its own, since a file can set attributes on whatever it is given.
            return type(name, (_Call,), {})
        if (module, name) == ("_codecs", "encode"):
            return lambda text, encoding: str.encode(text, "latin-1")
        raise pickle.UnpicklingError(f"it names {module}.{name}, which is no part of CIFAR")


def _text(value: str | bytes) -> str:
    """Python 2, which wrote the originals, had one type for both."""
    return value.decode("latin-1") if isinstance(value, bytes) else value


def _array(value: Any) -> Array:
    if isinstance(value, list):
        return np.array([item if type(item) is int else _array(item) for item in value], np.int64)
    kind = type(value).__name__
    if kind == "scalar":
        (dtype, memory), shape, order = value.arguments, (), "C"
    elif kind == "_frombuffer":
        memory, dtype, shape, order = value.arguments[:4]
    else:
        _, shape, dtype, by_column, memory = value.state
        order = "F" if by_column else "C"
    code, byte_order = _text(dtype.arguments[0]), _text(dtype.state[1])
    if code not in [sign + size for sign in "iu" for size in "1248"] or byte_order not in ("<", ">", "|"):
        raise ValueError(f"it has an array of {code!r}, not of integers")
    return np.frombuffer(memory, byte_order + code).reshape(shape, order="F" if order == "F" else "C")


def read_batch(path: str, label_keys: list[str]) -> tuple[Array, list[Array]]:
    """The images of one file, as (n, 32, 32, 3), and a vector of n labels for each key."""
    with open(path, "rb") as file:
        stream = io.BytesIO(file.read())
    try:
        content = {_text(key): value for key, value in _Unpickler(stream, encoding="bytes").load().items()}
        if missing := [key for key in ("data", *label_keys) if key not in content]:
            raise ValueError(f"it has no '{missing[0]}'")
        pixels, labels = _array(content["data"]), [_array(content[key]) for key in label_keys]
        images = pixels.reshape(len(pixels), 3, 32, 32).transpose(0, 2, 3, 1)
        if images.dtype != np.uint8 or any(column.shape != (len(images),) for column in labels):
            raise ValueError("it does not have one label for each image of uint8")
    # A damaged pickle raises nearly any kind of error.
    except Exception as error:
        raise ValueError(f"'{path}' is not a batch of the Python version of CIFAR: {error}") from error
    return images, labels
