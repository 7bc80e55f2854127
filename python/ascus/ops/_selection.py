"""Functions whose results have as many elements as the values decide. In a graph that size is symbolic."""

from __future__ import annotations

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import checked_tensor
from ascus.ops._guards import index_dtype, same_dtype
from ascus.ops._primitive import Primitive, class_of
from ascus.ops._sorting import sort

__all__ = ["ListDiff", "MaskedSelect", "NonZero", "argwhere", "is_nonzero", "masked_select", "nonzero"]


def flattened(op: str, x: Tensor) -> Tensor:
    """The elements as a vector, in row-major order."""
    return _core.reshape(x, (checked_tensor(op, x).size,))


def coordinates(positions: Tensor, shape: tuple[int, ...]) -> tuple[Tensor, ...]:
    """Row-major positions in a shape, as a vector for each axis."""
    columns = []
    for size in shape[:0:-1]:
        outer = positions // size
        columns.append(positions - outer * size)
        positions = outer
    return (positions, *columns[::-1])


def masked_select(input: Tensor, mask: Tensor) -> Tensor:
    """The elements where the Bool `mask` is true, in row-major order. The two broadcast."""
    op = "masked_select"
    if checked_tensor(op, mask).dtype is not dtypes.bool_:
        raise TypeError(f"{op}: the mask must be Bool, but is {mask.dtype}")
    if mask.shape != checked_tensor(op, input).shape:
        mask = _core.logical_and(mask, _core.constant(input.shape, dtypes.bool_, True))
        input = _core.broadcast_to(input, mask.shape)
    return _core.gather(flattened(op, input), _core.true_positions(mask), 0)


def nonzero(input: Tensor, *, as_tuple: bool = False) -> Tensor | tuple[Tensor, ...]:
    """The Int64 coordinates of the elements that are not zero: a row for each, or a vector for each axis."""
    positions = _core.true_positions(_core.cast(checked_tensor("nonzero", input), dtypes.bool_))
    columns = coordinates(positions, input.shape)
    if _arguments.flag("nonzero", "as_tuple", as_tuple):
        return columns
    return _core.stack(columns, 1)[:, : input.ndim]


def argwhere(input: Tensor) -> Tensor | tuple[Tensor, ...]:
    """Another name for `nonzero`."""
    return nonzero(input)


def _nonzero_rows(input: Tensor) -> Tensor | tuple[Tensor, ...]:
    """`nonzero` of a tensor that has axes."""
    if checked_tensor("NonZero", input).ndim == 0:
        raise RuntimeError("NonZero: a tensor of rank 0 has no coordinates")
    return nonzero(input)


def is_nonzero(input: Tensor) -> bool:
    """Whether the only element is not zero."""
    if checked_tensor("is_nonzero", input).size != 1:
        raise ValueError(f"is_nonzero: needs exactly one element, but the shape is {input.shape}")
    return bool(input)


MaskedSelect = class_of("MaskedSelect", masked_select)
NonZero = class_of("NonZero", _nonzero_rows)


class ListDiff(Primitive):
    """The elements of the vector `x` that are not in the vector `y`, and their positions."""

    def __init__(self, out_idx: dtypes.Type = dtypes.int32) -> None:
        super().__init__("ListDiff", out_idx=index_dtype("ListDiff", "out_idx", out_idx))

    def __call__(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        op = self.name
        same_dtype(op, x=x, y=y)
        if x.ndim != 1 or y.ndim != 1:
            raise ValueError(f"{op}: needs two vectors, but the shapes are {x.shape} and {y.shape}")
        removed = sort(y)[0]
        is_absent = _core.searchsorted(removed, x, False) == _core.searchsorted(removed, x, True)
        positions = _core.true_positions(is_absent | _core.isnan(x))
        return _core.gather(x, positions, 0), _core.cast(positions, self.out_idx)
