"""What users' functions return, as the arrays that the engine takes."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Row: TypeAlias = tuple[Array, ...]


def as_column(value: object) -> Array:
    """`value` as a row-major array of numbers, bools, text or bytes."""
    array = np.asarray(value, order="C")
    if array.dtype.kind in "biufcUS" or array.dtype.name == "bfloat16":
        return array
    what = f"an array of {array.dtype}" if isinstance(value, np.ndarray) else type(value).__name__
    raise TypeError(f"a column holds an array of numbers, bools, text or bytes, but got {what}")


def as_arguments(result: object) -> tuple[object, ...]:
    """The columns that a transform gave: a tuple is several, and anything else is one."""
    return result if isinstance(result, tuple) else (result,)
