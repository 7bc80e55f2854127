"""Choosing elements by index or by condition."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.numpy._adapt import ArrayLike, as_array, as_indices, flattened, integers_for, promoted, with_axis
from ascus.numpy._dtypes import INTEGERS
from ascus.numpy._shapes import broadcast_arrays
from ascus.ops._adapt import Ints, as_ints, checked_tensor
from ascus.ops._guards import verified

__all__ = [
    "choose", "piecewise", "ravel_multi_index", "select", "take", "take_along_axis", "unravel_index", "where",
]  # fmt: skip


def _in_range(op: str, indices: Tensor, length: int, mode: str) -> Tensor:
    """Indices brought into [0, length) as `mode` says; "raise" refuses those that are not."""
    if _arguments.one_of(op, "mode", mode, "clip", "wrap", "raise") == "raise":
        return verified(
            indices, (indices >= 0) & (indices < length), f"{op}: an index is not in [0, {length})"
        )
    return (
        indices % max(length, 1) if mode == "wrap" else _core.maximum(_core.minimum(indices, length - 1), 0)
    )


def take(a: Tensor, indices: ArrayLike, axis: int | None = None, mode: str = "clip") -> Tensor:
    """The slices along an axis, or the elements, at `indices`. "clip" takes a negative index for 0."""
    x, axis = with_axis("take", checked_tensor("take", a), axis)
    places = as_indices("take", indices)
    if mode == "raise":
        places = _core.where(places < 0, places + x.shape[axis], places)
    return _core.gather(x, _in_range("take", places, x.shape[axis], mode), axis)


def take_along_axis(arr: Tensor, indices: Tensor, axis: int | None) -> Tensor:
    """From each line along an axis, the elements that its line of `indices` names. Other axes broadcast."""
    op = "take_along_axis"
    x, axis = with_axis(op, checked_tensor(op, arr), axis)
    if checked_tensor(op, indices).ndim != x.ndim:
        raise ValueError(f"{op}: indices of shape {indices.shape} must have the rank of {x.shape}")
    common = [n if m == 1 else m for m, n in zip(x.shape, indices.shape, strict=True)]
    x, indices = (
        _core.broadcast_to(y, [*common[:axis], y.shape[axis], *common[axis + 1 :]]) for y in (x, indices)
    )
    return _core.take_along_axis(x, indices, axis)


def choose(a: ArrayLike, choices: ArrayLike, mode: str = "clip") -> Tensor:
    """In each place, the element of the choice that `a` names there. All of them broadcast."""
    options = (
        promoted(*choices) if isinstance(choices, (list, tuple)) else _core.unstack(as_array(choices), 0)
    )
    if as_array(a).dtype not in INTEGERS:
        raise ValueError(f"choose: the indices must be integers, but are {as_array(a).dtype}")
    places, *spread = broadcast_arrays(
        _in_range("choose", as_indices("choose", a), len(options), mode), *options
    )
    return _core.squeeze(_core.take_along_axis(_core.stack(spread, 0), _core.expand_dims(places, 0), 0), (0,))


def where(condition: ArrayLike, x: ArrayLike | None = None, y: ArrayLike | None = None) -> Tensor:
    """`x` where `condition` is non-zero, and `y` elsewhere."""
    if x is None or y is None:
        raise TypeError("where: needs both x and y; `argwhere` gives the places where a condition holds")
    if_true, if_false = promoted(x, y)
    return _core.where(as_array(condition, dtypes.bool_), if_true, if_false)


def _listed(items: ArrayLike) -> Sequence[Any]:
    if isinstance(items, (list, tuple)):
        return items
    if as_array(items).ndim == 0:
        raise ValueError(f"expected a list, or a tensor with a slice for each entry, but got {items}")
    return _core.unstack(as_array(items), 0)


def select(condlist: ArrayLike, choicelist: ArrayLike, default: ArrayLike = 0) -> Tensor:
    """In each place, the choice of the first condition that holds there, or else `default`."""
    conditions, choices = _listed(condlist), _listed(choicelist)
    if len(conditions) != len(choices) or not conditions:
        raise ValueError(
            f"select: needs a choice for each condition, but got {len(choices)} for {len(conditions)}"
        )
    result, *choices = promoted(default, *choices)
    for condition, choice in zip(conditions[::-1], choices[::-1], strict=True):
        result = where(condition, choice, result)
    return result


def piecewise(
    x: ArrayLike,
    condlist: ArrayLike,
    funclist: Sequence[Callable[..., ArrayLike] | float],
    *args: Any,
    **kw: Any,
) -> Tensor:
    """Each function, or constant, applied to the elements where its condition holds; later ones prevail.

    One function more than there are conditions serves where none holds. Without it, the result there is 0.
    """
    values, listed = as_array(x), _listed(condlist)
    is_one_condition = values.ndim > 0 and len(listed) > 0 and as_array(listed[0]).ndim == 0
    masks = [
        flattened(_core.broadcast_to(as_array(condition, dtypes.bool_), values.shape))
        for condition in ([condlist] if is_one_condition else listed)
    ]
    if len(funclist) == len(masks) + 1:
        masks.append(
            _core.logical_not(reduce(_core.logical_or, masks, _core.full((values.size,), dtypes.bool_, 0)))
        )
    if len(funclist) != len(masks):
        raise ValueError(
            f"piecewise: {len(masks)} conditions need as many functions or one more, not {len(funclist)}"
        )
    result = _core.full((values.size,), values.dtype, 0)
    for mask, piece in zip(masks, funclist, strict=True):
        if callable(piece):
            places = _core.true_positions(mask)
            found = as_array(piece(_core.gather(flattened(values), places, 0), *args, **kw), values.dtype)
            result = _core.scatter(
                result, places, _core.broadcast_to(found, places.shape), _core.ScatterMode.Replace, 0
            )
        else:
            result = _core.where(mask, as_array(piece, values.dtype), result)
    return _core.reshape(result, values.shape)


def _strides(op: str, shape: tuple[int, ...], order: str) -> list[int]:
    if not shape or min(shape) < 1 or math.prod(shape) >= 2**63:
        raise ValueError(f"{op}: the shape must have some elements, and fewer than 2^63, but is {shape}")
    is_row_major = _arguments.one_of(op, "order", order, "C", "F") == "C"
    return [math.prod(shape[axis + 1 :] if is_row_major else shape[:axis]) for axis in range(len(shape))]


def unravel_index(indices: ArrayLike, shape: Ints, order: str = "C") -> Tensor | tuple[Tensor, ...]:
    """The coordinates of flat indices, which are clipped to the shape. A bare size gives a bare tensor."""
    given, sizes = as_array(indices), as_ints(shape)
    strides = _strides("unravel_index", sizes, order)
    places = _in_range("unravel_index", _core.cast(given, dtypes.int64), math.prod(sizes), "clip")
    dtype = dtypes.int64 if given.dtype is dtypes.int64 else dtypes.int32
    coordinates = tuple(
        _core.cast(places // step % size, dtype) for step, size in zip(strides, sizes, strict=True)
    )
    return coordinates[0] if isinstance(shape, int) else coordinates


def ravel_multi_index(multi_index: ArrayLike, dims: Ints, mode: str = "clip", order: str = "C") -> Tensor:
    """The flat indices of coordinates, which are given an axis at a time. Int32, if the shape allows."""
    op = "ravel_multi_index"
    coordinates, sizes = _listed(multi_index), as_ints(dims)
    if len(coordinates) != len(sizes):
        raise ValueError(
            f"{op}: the shape {sizes} needs {len(sizes)} coordinates, but got {len(coordinates)}"
        )
    terms = (
        _in_range(op, as_indices(op, coordinate), size, mode) * step
        for coordinate, size, step in zip(coordinates, sizes, _strides(op, sizes, order), strict=True)
    )
    return _core.cast(reduce(_core.add, terms), integers_for(math.prod(sizes) - 1))
