"""Columns that have a row for each object in an image."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import DTypeLike

from ascus.dataset._listing import Column, Ragged

Numbers = Sequence[float]


def object_columns(images: Iterable[Sequence[Numbers]], **parts: tuple[int, DTypeLike]) -> dict[str, Column]:
    """Cuts the numbers of each image's objects into consecutive `parts`, each with a width and a dtype."""
    total = sum(width for width, _ in parts.values())
    tables = [np.array(objects, np.float64).reshape(len(objects), total) for objects in images]
    columns: dict[str, Column] = {}
    first = 0
    for name, (width, dtype) in parts.items():
        # -1 marks what is unknown, and only an integer wraps round in the same way on every processor.
        via = np.int64 if np.dtype(dtype).kind == "u" else dtype
        columns[name] = Ragged((table[:, first : first + width].astype(via) for table in tables), dtype)
        first += width
    return columns
