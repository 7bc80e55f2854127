"""Joining, splitting and repeating. Tensors that are joined are first promoted to one dtype."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from ascus import _arguments, _core, ops
from ascus._tensor import Tensor
from ascus.numpy._adapt import ArrayLike, as_indices, flattened, promoted, with_axis, with_rank
from ascus.numpy._shapes import as_volume
from ascus.ops._adapt import Ints, as_int, as_ints, checked_tensor, positive_axis

__all__ = [
    "append", "array_split", "column_stack", "concatenate", "dsplit", "dstack", "hsplit", "hstack", "repeat",
    "split", "stack", "tile", "vsplit", "vstack",
]  # fmt: skip

Parts: TypeAlias = Tensor | Sequence[ArrayLike]

# NumPy 1 took its limit on the rank, and anything above, to mean no axis.
_FIRST_AXIS_MEANING_NONE = 32


def _parts(op: str, arrays: Parts) -> list[Tensor]:
    """The tensors to join. One tensor stands for its slices along the first axis."""
    _arguments.of_type(op, "the tensors to join", arrays, Tensor, list, tuple)
    if (isinstance(arrays, Tensor) and arrays.ndim == 0) or len(arrays) == 0:
        raise ValueError(f"{op}: needs at least one tensor to join")
    return list(_core.unstack(arrays, 0)) if isinstance(arrays, Tensor) else promoted(*arrays)


def concatenate(arrays: Parts, axis: int | None = 0) -> Tensor:
    """Tensors joined along an axis that they have; with None, their flattened elements."""
    if isinstance(arrays, Tensor) and arrays.ndim == 1:
        return _core.copy(with_axis("concatenate", arrays, axis)[0])
    parts = _parts("concatenate", arrays)
    if axis is None or as_int(axis) >= _FIRST_AXIS_MEANING_NONE:
        return _core.concatenate([flattened(x) for x in parts], 0)
    return _core.concatenate(parts, axis)


def append(arr: Tensor, values: ArrayLike, axis: int | None = None) -> Tensor:
    """`values` joined to the end of `arr`; by default, both flattened."""
    return concatenate([checked_tensor("append", arr), values], axis)


def stack(arrays: Parts, axis: int = 0) -> Tensor:
    """Tensors of one shape joined along a new axis."""
    if not isinstance(arrays, (Tensor, list, tuple)):
        raise ValueError(f"stack: needs a tensor, a list or a tuple, but got {type(arrays).__name__}")
    return _core.stack(_parts("stack", arrays), axis)


def hstack(tup: Parts) -> Tensor:
    """Tensors joined along the second axis; vectors, end to end."""
    parts = [with_rank(x, 1) for x in _parts("hstack", tup)]
    return _core.concatenate(parts, min(parts[0].ndim - 1, 1))


def vstack(tup: Parts) -> Tensor:
    """Tensors joined along the first axis; vectors, as rows."""
    return _core.concatenate([with_rank(x, 2) for x in _parts("vstack", tup)], 0)


def dstack(tup: Parts) -> Tensor:
    """Tensors joined along the third axis, after `atleast_3d`."""
    return _core.concatenate([as_volume(x) for x in _parts("dstack", tup)], 2)


def column_stack(tup: Parts) -> Tensor:
    """Tensors joined along the second axis; vectors, as columns."""
    parts = _parts("column_stack", tup)
    return _core.concatenate([x if x.ndim > 1 else _core.reshape(x, (x.size, 1)) for x in parts], 1)


def array_split(x: Tensor, indices_or_sections: int | Sequence[int], axis: int = 0) -> Sequence[Tensor]:
    """A tuple of so many nearly equal pieces, the longer ones first, or a list of those between indices."""
    axis = positive_axis("array_split", x, axis)
    if isinstance(indices_or_sections, Sequence):
        cuts = as_ints(indices_or_sections)
        spans = zip((0, *cuts), (*cuts, None), strict=True)
        return [x[(slice(None),) * axis + (slice(*span),)] for span in spans]
    return tuple(
        ops.tensor_split(x, _arguments.integer("array_split", "sections", indices_or_sections, 1), axis)
    )


def split(x: Tensor, indices_or_sections: int | Sequence[int], axis: int = 0) -> Sequence[Tensor]:
    """`array_split`, where a number of pieces must divide the axis."""
    length = checked_tensor("split", x).shape[positive_axis("split", x, axis)]
    if not isinstance(indices_or_sections, Sequence):
        sections = _arguments.integer("split", "sections", indices_or_sections, at_least=1)
        if length % sections:
            raise ValueError(f"split: axis {axis} of the shape {x.shape} has no {sections} equal pieces")
    return array_split(x, indices_or_sections, axis)


def vsplit(x: Tensor, indices_or_sections: int | Sequence[int]) -> Sequence[Tensor]:
    """`split` along the first axis."""
    return split(x, indices_or_sections, 0)


def hsplit(x: Tensor, indices_or_sections: int | Sequence[int]) -> Sequence[Tensor]:
    """`split` along the second axis, or the only one."""
    return split(x, indices_or_sections, 0 if checked_tensor("hsplit", x).ndim == 1 else 1)


def dsplit(x: Tensor, indices_or_sections: int | Sequence[int]) -> Sequence[Tensor]:
    """`split` along the third axis."""
    return split(x, indices_or_sections, 2)


def tile(a: Tensor, reps: Ints) -> Tensor:
    """Copies of the whole, so many along each of the last axes."""
    counts = as_ints(reps)
    return ops.tile(a, (1,) * (checked_tensor("tile", a).ndim - len(counts)) + counts)


def repeat(a: Tensor, repeats: Ints, axis: int | None = None) -> Tensor:
    """Each slice along an axis, or each element, so many times: one count for all, or one for each."""
    x, axis = with_axis("repeat", checked_tensor("repeat", a), axis)
    if isinstance(repeats, Tensor) and repeats.size != 1:
        return ops.repeat_interleave(x, as_indices("repeat", repeats), axis)
    counts = as_ints(repeats)
    return ops.repeat_interleave(x, counts[0] if len(counts) == 1 else counts, axis)
