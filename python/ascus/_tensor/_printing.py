"""The `repr` of a tensor, in MindSpore's format."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascus import dtype as dtypes

_EDGE = 3  # Items shown at each end of an elided axis.
_LONGEST_VECTOR = 1000


def describe(values: NDArray[Any], dtype: dtypes.Type) -> str:
    """`Tensor(shape=..., dtype=..., value= ...)`."""
    gap = " " if values.ndim < 2 else "\n"
    return f"Tensor(shape={list(values.shape)}, dtype={dtype}, value={gap}{_body(values, dtype)})"


def _short(item: Any) -> str:
    if isinstance(item, complex):
        return f"{item.real:g}{item.imag:+g}j"
    return f"{item:g}" if isinstance(item, float) else repr(item)


def _formatter(shown: list[Any], dtype: dtypes.Type) -> Callable[[Any], str]:
    if isinstance(dtype, dtypes.Float):
        return ("{:11.4e}" if dtype is dtypes.float16 else "{:15.8e}").format
    if isinstance(dtype, (dtypes.Complex, dtypes.String)):
        return _short
    width = 5 if dtype is dtypes.bool_ else max(len(_short(item)) for item in shown)
    return lambda item: _short(item).rjust(width)


def _body(values: NDArray[Any], dtype: dtypes.Type) -> str:
    if values.size == 0:
        return ""
    elided = [size > (_LONGEST_VECTOR if values.ndim == 1 else 2 * _EDGE) for size in values.shape]
    for axis in np.flatnonzero(elided):
        values = values.take([*range(_EDGE), *range(-_EDGE, 0)], axis)
    if dtype is dtypes.bfloat16:
        values = values.astype(np.float32)
    if values.ndim == 0:
        return _short(values.item())
    show = _formatter(values.ravel().tolist(), dtype)
    per_line = 24 if isinstance(dtype, (dtypes.Int, dtypes.UInt)) else 12

    def nested(items: list[Any], axis: int) -> str:
        if axis == values.ndim - 1:
            parts, separator, dots = [show(item) for item in items], ", ", " ... "
        else:
            indent = "\n" + " " * (axis + 1)
            parts = [nested(item, axis + 1) for item in items]
            separator, dots = f",{indent}", f",{indent}...{indent}"
        run, between = (_EDGE, dots) if elided[axis] else (per_line, ", \n ")
        return f"[{between.join(separator.join(parts[i : i + run]) for i in range(0, len(parts), run))}]"

    return nested(values.tolist(), 0)
