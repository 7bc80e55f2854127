"""The largest and smallest elements along some axes, and where they stand. NaN is both."""

from __future__ import annotations

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import Axes, Operand, as_tensor, checked_tensor
from ascus.ops._guards import index_dtype
from ascus.ops._primitive import Primitive
from ascus.ops._reductions import reduced_axes

__all__ = [
    "ArgMaxWithValue", "ArgMinWithValue", "Argmax", "Argmin", "amax", "amin", "aminmax", "argmax", "argmin",
    "max", "min",
]  # fmt: skip


def _bounded(op: str, x: Tensor, initial: Operand | None, where: Tensor | None) -> Tensor:
    """`x` with `initial` in place of what is masked out, or loses to it."""
    if initial is None:
        if where is not None:
            raise ValueError(f"{op}: `where` needs `initial`, for when it leaves out every element")
        return x
    bound = as_tensor(initial, checked_tensor(op, x).dtype)
    if bound.size != 1:
        raise ValueError(f"{op}: `initial` must be one number, but has the shape {bound.shape}")
    bound = _core.reshape(bound, ())
    x = (_core.maximum if op.endswith("max") else _core.minimum)(x, bound)
    return x if where is None else _core.where(_core.broadcast_to(where, x.shape), x, bound)


def _extreme(
    op: str, x: Tensor, axis: Axes, keepdims: bool, initial: Operand | None, where: Tensor | None
) -> Tensor:
    axes = reduced_axes(op, x, axis, keepdims)
    x = _bounded(op, x, initial, where)
    if initial is not None and x.size == 0:
        bound = _core.reshape(as_tensor(initial, x.dtype), ())
        return _core.copy(_core.broadcast_to(bound, _core.any(x, axes, keepdims).shape))
    return (_core.amax if op.endswith("max") else _core.amin)(x, axes, keepdims)


def amax(
    input: Tensor,
    axis: Axes = None,
    keepdims: bool = False,
    *,
    initial: Operand | None = None,
    where: Tensor | None = None,
) -> Tensor:
    """The largest of `initial` and the elements at which `where` holds."""
    return _extreme("amax", input, axis, keepdims, initial, where)


def amin(
    input: Tensor,
    axis: Axes = None,
    keepdims: bool = False,
    *,
    initial: Operand | None = None,
    where: Tensor | None = None,
) -> Tensor:
    """The smallest of `initial` and the elements at which `where` holds."""
    return _extreme("amin", input, axis, keepdims, initial, where)


def aminmax(input: Tensor, *, axis: int | None = 0, keepdims: bool = False) -> tuple[Tensor, Tensor]:
    """The minima along an axis, then the maxima."""
    axes = reduced_axes("aminmax", input, axis, keepdims)
    return _core.amin(input, axes, keepdims), _core.amax(input, axes, keepdims)


def position_of(op: str, x: Tensor, axis: int | None, keepdims: bool) -> Tensor:
    """The Int64 position of the first maximum, if `op` ends in "max", or else of the first minimum."""
    find = _core.argmax if op.endswith("max") else _core.argmin
    reduced_axes(
        op, x, axis if axis is None or type(axis) is int else _arguments.integer(op, "axis", axis), keepdims
    )
    if axis is not None and x.ndim > 0:
        return find(x, axis, keepdims)
    position = find(_core.reshape(x, (x.size,)), axis or 0, False)
    return _core.reshape(position, [1] * x.ndim) if keepdims else position


def argmax(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """The position of the first maximum along an axis, or among all elements in row-major order."""
    return position_of("argmax", input, dim, keepdim)


def argmin(input: Tensor, axis: int | None = None, keepdims: bool = False) -> Tensor:
    """The Int32 position of the first minimum along an axis, or among all elements in row-major order."""
    return _core.cast(position_of("argmin", input, axis, keepdims), dtypes.int32)


def elements_at(x: Tensor, positions: Tensor, axis: int, keepdims: bool) -> tuple[Tensor, Tensor]:
    """The elements that one position for each line along `axis` picks, and those positions."""
    values = _core.take_along_axis(x, positions, axis)
    if keepdims:
        return values, positions
    return _core.squeeze(values, (axis,)), _core.squeeze(positions, (axis,))


def _with_position(
    op: str, x: Tensor, axis: int | None, keepdims: bool, initial: Operand | None, where: Tensor | None
) -> tuple[Tensor, Tensor]:
    if axis is None or checked_tensor(op, x).ndim == 0:
        return _extreme(op, x, axis, keepdims, initial, where), _core.full((), dtypes.int64, 0)
    x = _bounded(op, x, initial, where)
    return elements_at(x, position_of(op, x, axis, True), axis, _arguments.flag(op, "keepdims", keepdims))


def max(
    input: Tensor,
    axis: int | None = None,
    keepdims: bool = False,
    *,
    initial: Operand | None = None,
    where: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """The maxima along an axis and their positions. With no axis, the position is always 0."""
    return _with_position("max", input, axis, keepdims, initial, where)


def min(
    input: Tensor,
    axis: int | None = None,
    keepdims: bool = False,
    *,
    initial: Operand | None = None,
    where: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """The minima along an axis and their positions. With no axis, the position is always 0."""
    return _with_position("min", input, axis, keepdims, initial, where)


class _Position(Primitive):
    def __init__(self, axis: int = -1, output_type: dtypes.Type = dtypes.int32) -> None:
        name = type(self).__name__
        super().__init__(
            name,
            axis=_arguments.integer(name, "axis", axis),
            output_type=index_dtype(name, "output_type", output_type),
        )


class Argmax(_Position):
    """The position of the first maximum along `axis`."""

    def __call__(self, input_x: Tensor) -> Tensor:
        return _core.cast(position_of("Argmax", input_x, self.axis, False), self.output_type)


class Argmin(_Position):
    """The position of the first minimum along `axis`."""

    def __call__(self, x: Tensor) -> Tensor:
        return _core.cast(position_of("Argmin", x, self.axis, False), self.output_type)


class _PositionWithValue(Primitive):
    def __init__(self, axis: int = 0, keep_dims: bool = False) -> None:
        name = type(self).__name__
        super().__init__(
            name,
            axis=_arguments.integer(name, "axis", axis),
            keep_dims=_arguments.flag(name, "keep_dims", keep_dims),
        )


class ArgMaxWithValue(_PositionWithValue):
    """The positions of the maxima along `axis`, then the maxima."""

    def __call__(self, input: Tensor) -> tuple[Tensor, Tensor]:
        return max(input, self.axis, self.keep_dims)[::-1]


class ArgMinWithValue(_PositionWithValue):
    """The positions of the minima along `axis`, then the minima."""

    def __call__(self, input: Tensor) -> tuple[Tensor, Tensor]:
        return min(input, self.axis, self.keep_dims)[::-1]
