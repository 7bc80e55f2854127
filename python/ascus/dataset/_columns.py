"""What users' functions return, as the columns that the engine takes: arrays, and dicts of anything."""

import pickle
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
#: Each item is an `Array` or a dict.
Row: TypeAlias = tuple[Any, ...]


def as_column(value: object) -> Array:
    """`value` as a row-major array of numbers, bools, text or bytes."""
    array = np.asarray(value, order="C")
    if _is_plain(array):
        return array
    what = f"an array of {array.dtype}" if isinstance(value, np.ndarray) else type(value).__name__
    raise TypeError(f"a column holds an array of numbers, bools, text or bytes, but got {what}")


def as_row(values: Iterable[object]) -> Row:
    """Each value as a column. A dict stays one."""
    return tuple([value if isinstance(value, dict) else as_column(value) for value in values])


def as_arguments(result: object) -> tuple[object, ...]:
    """The columns that a transform gave: a tuple is several, and anything else is one."""
    return result if isinstance(result, tuple) else (result,)


def as_output(column: Any, convert: Callable[[Array], object]) -> Any:
    """A dict column as an iterator gives it: each number, text or array in it, however deep, is converted."""
    if isinstance(column, dict):
        return {key: as_output(value, convert) for key, value in column.items()}
    if type(column) in (list, tuple):
        return type(column)(as_output(value, convert) for value in column)
    if isinstance(column, int | float | str | np.generic | np.ndarray) and _is_plain(
        array := np.asarray(column)
    ):
        return convert(array)
    return column


def shape_of(column: Any) -> tuple[int, ...]:
    """The shape of a column; as in MindSpore, a dict's is `(0,)`."""
    return (0,) if isinstance(column, dict) else tuple(column.shape)


def dtype_of(column: Any) -> np.dtype[Any]:
    """The dtype of a column; a dict's is `object`."""
    return np.dtype(object if isinstance(column, dict) else column.dtype)


def engine_type(dtype: np.dtype[Any]) -> str:
    """The engine's name for a dtype: NumPy's `uint8` and `bfloat16` are its `UInt8` and `BFloat16`."""
    return "String" if dtype.kind == "U" else dtype.name.capitalize().replace("Ui", "UI").replace("Bf", "BF")


def stacked(values: list[Any]) -> Any:
    """The values of one column as a batch: an array, or for dicts one dict with an array for each key."""
    if not all(isinstance(value, dict) for value in values):
        return _stacked_array(values, "")
    for value in values:
        if value.keys() != values[0].keys():
            raise ValueError(f"the dicts' keys do not match: {list(values[0])} and {list(value)}")
    return {
        key: _stacked_array([value[key] for value in values], f" of the key {key!r}") for key in values[0]
    }


def _stacked_array(values: list[Any], where: str) -> Array:
    try:
        return as_column([np.asarray(value) for value in values])
    except (TypeError, ValueError):
        kinds = {
            f"{value.dtype}{list(value.shape)}" if isinstance(value, np.ndarray) else type(value).__name__
            for value in values
        }
        raise ValueError(
            f"cannot make one array of the values{where}, which are {' and '.join(sorted(kinds))}. "
            "Combine them in a per_batch_map or collate_fn"
        ) from None


def _is_plain(array: Array) -> bool:
    return array.dtype.kind in "biufcUS" or array.dtype.name == "bfloat16"


# The engine calls the next two on its own threads, and so takes a message in place of an exception.


def pickled(column: dict[Any, Any]) -> bytes | str:
    """A dict as the engine holds it. As a copy, it is safe from a source that reuses its dict."""
    try:
        return pickle.dumps(column, pickle.HIGHEST_PROTOCOL)
    except Exception:
        import cloudpickle  # It is slower, but takes lambdas and local classes.

    try:
        return bytes(cloudpickle.dumps(column))
    except Exception as error:
        return _message("a dict in a column must hold what can be pickled", error)


def unpickled(pickles: Array) -> dict[Any, Any] | str:
    """The dict that an array of pickles stands for. `batch` only stacks the pickles, and leaves the rest."""

    def load(part: Any) -> dict[Any, Any]:
        loaded: dict[Any, Any] = (
            stacked([load(item) for item in part]) if part.ndim else pickle.loads(part.item())
        )
        return loaded

    try:
        return load(pickles)
    except Exception as error:
        return _message(
            "batch: failed to batch a column of dicts" if pickles.ndim else "cannot read a dict", error
        )


def _message(what: str, error: Exception) -> str:
    return f"{what}: {error}".encode(errors="backslashreplace").decode()
