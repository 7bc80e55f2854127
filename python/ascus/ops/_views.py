"""Functions that show a tensor's elements in another shape or order without copying them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._adapt import Axes, Ints, as_axes, as_ints, checked_tensor, positive_axis
from ascus.ops._guards import of_rank, of_rank_at_least
from ascus.ops._primitive import Primitive, class_of

__all__ = [
    "BroadcastTo", "ConjugateTranspose", "Expand", "ExpandDims", "Flatten", "Reshape", "ReverseV2", "Squeeze",
    "Transpose", "TransposeExtView", "TransposeView", "atleast_1d", "atleast_2d", "atleast_3d",
    "broadcast_to", "expand", "expand_as", "expand_dims", "flatten", "flip", "fliplr", "flipud", "moveaxis",
    "movedim", "permute", "ravel", "reshape", "reverse", "rot90", "squeeze", "swapaxes", "swapdims", "t",
    "transpose", "unsqueeze", "view_as",
]  # fmt: skip


def reshape(input: Tensor, shape: Ints) -> Tensor:
    """The same elements in another shape; one size may be -1."""
    return _core.reshape(input, as_ints(shape))


def view_as(input: Tensor, other: Tensor) -> Tensor:
    """Reshaped to the shape of `other`."""
    return _core.reshape(input, checked_tensor("view_as", other).shape)


def ravel(input: Tensor) -> Tensor:
    """All elements as a vector, in row-major order."""
    return _core.reshape(input, (checked_tensor("ravel", input).size,))


def merge_axes(x: Tensor, start_dim: int, end_dim: int) -> Tensor:
    """The axes from `start_dim` to `end_dim` as one. A scalar counts as a vector."""
    x = x if checked_tensor("flatten", x).ndim else ravel(x)
    first, last = positive_axis("flatten", x, start_dim), positive_axis("flatten", x, end_dim)
    if first > last:
        raise ValueError(f"flatten: start_dim {start_dim} comes after end_dim {end_dim} in shape {x.shape}")
    return _core.reshape(x, (*x.shape[:first], math.prod(x.shape[first : last + 1]), *x.shape[last + 1 :]))


def flatten(input: Tensor, order: str = "C", *, start_dim: int = 1, end_dim: int = -1) -> Tensor:
    """The axes from `start_dim` to `end_dim` merged into one. The order "F" reverses the axes first."""
    _arguments.one_of("flatten", "order", _arguments.of_type("flatten", "order", order, str), "C", "F")
    if checked_tensor("flatten", input).ndim < 2 and (start_dim, end_dim) == (1, -1):
        return ravel(input)
    return merge_axes(input.T if order == "F" else input, start_dim, end_dim)


def _flatten_rows(input_x: Tensor) -> Tensor:
    """A matrix with one row for each index of the first axis."""
    shape = checked_tensor("Flatten", input_x).shape
    return _core.reshape(input_x, (*(shape[:1] or (1,)), math.prod(shape[1:])))


def expand_dims(input_x: Tensor, axis: int) -> Tensor:
    """With a new axis of size one."""
    return _core.expand_dims(input_x, axis)


def unsqueeze(input: Tensor, dim: int) -> Tensor:
    """Another name for `expand_dims`."""
    return _core.expand_dims(input, dim)


def squeeze(input: Tensor, axis: Axes = None) -> Tensor:
    """Without those of the given axes that have size one; by default, without all such axes."""
    shape, axes = checked_tensor("squeeze", input).shape, []
    if type(axis) is int and -len(shape) <= axis < len(shape):  # The usual call, in half the time.
        return _core.squeeze(input, (axis,) if shape[axis] == 1 else ())
    for i in as_axes("squeeze", input, axis):
        if shape[positive_axis("squeeze", input, i)] == 1:
            axes.append(i)
    return _core.squeeze(input, axes)


def _raised(op: str, inputs: Any, shape_for: Callable[[tuple[int, ...]], tuple[int, ...]]) -> Any:
    if isinstance(_arguments.of_type(op, "inputs", inputs, Tensor, tuple, list), Tensor):
        return _core.reshape(inputs, shape_for(inputs.shape))
    return tuple(_raised(op, checked_tensor(op, x), shape_for) for x in inputs)


def _matrix_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    return (1,) * (2 - len(shape)) + shape


def atleast_1d(inputs: Tensor | Sequence[Tensor]) -> Any:
    """A tensor, or a tuple of several, with a scalar made a vector."""
    return _raised("atleast_1d", inputs, lambda shape: shape or (1,))


def atleast_2d(inputs: Tensor | Sequence[Tensor]) -> Any:
    """A tensor, or a tuple of several, with a scalar or a vector made a matrix of one row."""
    return _raised("atleast_2d", inputs, _matrix_shape)


def atleast_3d(inputs: Tensor | Sequence[Tensor]) -> Any:
    """`atleast_2d`, and then a matrix gets a last axis of size one."""
    return _raised(
        "atleast_3d", inputs, lambda shape: shape if len(shape) > 2 else (*_matrix_shape(shape), 1)
    )


def transpose(input: Tensor, dims: Ints) -> Tensor:
    """The axes in the given order."""
    return _core.transpose(input, as_ints(dims))


def permute(input: Tensor, axis: Ints) -> Tensor:
    """Another name for `transpose`."""
    return transpose(input, axis)


def _conjugate_transpose(x: Tensor, perm: Sequence[int]) -> Tensor:
    """The complex conjugates, with the axes in the given order."""
    return _core.conj(transpose(x, _arguments.of_type("ConjugateTranspose", "perm", perm, tuple, list)))


def swapaxes(input: Tensor, axis0: int, axis1: int) -> Tensor:
    """Two axes exchanged. A scalar has an axis 0, with which there is nothing to do."""
    if checked_tensor("swapaxes", input).ndim == 0 and {axis0, axis1} <= {0, -1}:
        return _core.reshape(input, ())
    return _core.swapaxes(input, axis0, axis1)


def swapdims(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """Another name for `swapaxes`."""
    return swapaxes(input, dim0, dim1)


def t(input: Tensor) -> Tensor:
    """A matrix transposed; a vector or a scalar as it is."""
    return swapaxes(of_rank("t", "input", input, 0, 1, 2), 0, -1)


def moveaxis(x: Tensor, source: Ints, destination: Ints) -> Tensor:
    """Some axes moved to new places, and the others left in their order."""
    sources, places = (
        [positive_axis("moveaxis", x, i) for i in as_ints(axes)] for axes in (source, destination)
    )
    if not len(sources) == len(places) == len(set(sources)) == len(set(places)):
        raise ValueError(
            f"moveaxis: needs distinct axes and a place for each, but got {source} and {destination}"
        )
    order = [axis for axis in range(checked_tensor("moveaxis", x).ndim) if axis not in sources]
    for place, axis in sorted(zip(places, sources, strict=True)):
        order.insert(place, axis)
    return _core.transpose(x, order)


def broadcast_to(input: Tensor, shape: Ints) -> Tensor:
    """A view that repeats the elements to fill `shape`, where -1 keeps a size."""
    sizes = as_ints(shape)
    added = len(sizes) - checked_tensor("broadcast_to", input).ndim
    if -1 not in sizes:
        return _core.broadcast_to(input, sizes)
    kept = [
        input.shape[i - added] if length == -1 and 0 <= added <= i else length
        for i, length in enumerate(sizes)
    ]
    return _core.broadcast_to(input, kept)


def expand(input_x: Tensor, size: Ints) -> Tensor:
    """An older name for `broadcast_to`."""
    return broadcast_to(input_x, size)


def expand_as(input: Tensor, other: Tensor) -> Tensor:
    """Broadcast to the shape of `other`."""
    return _core.broadcast_to(input, checked_tensor("expand_as", other).shape)


def flip(input: Tensor, dims: Ints) -> Tensor:
    """The elements in reverse order along the given axes."""
    return _core.flip(input, as_axes("flip", input, dims) if as_ints(dims) else ())


def reverse(x: Tensor, axis: Ints) -> Tensor:
    """An older name for `flip`."""
    return flip(x, axis)


def fliplr(input: Tensor) -> Tensor:
    """The columns, which are axis 1, in reverse order."""
    return _core.flip(of_rank_at_least("fliplr", "input", input, 2), (1,))


def flipud(input: Tensor) -> Tensor:
    """The rows, which are axis 0, in reverse order."""
    return _core.flip(of_rank_at_least("flipud", "input", input, 1), (0,))


def rot90(input: Tensor, k: int, dims: Sequence[int]) -> Tensor:
    """Turned `k` quarters in the plane of two axes, from the first of them towards the second."""
    turns = _arguments.integer("rot90", "k", k) % 4
    axes = [positive_axis("rot90", input, i) for i in _arguments.of_type("rot90", "dims", dims, tuple, list)]
    if len(axes) != 2 or axes[0] == axes[1]:
        raise ValueError(f"rot90: needs two different axes, but got {dims}")
    flipped = _core.flip(input, ([], axes[1:], axes, axes[:1])[turns])
    return _core.swapaxes(flipped, *axes) if turns % 2 else flipped


movedim = moveaxis

ConjugateTranspose = class_of("ConjugateTranspose", _conjugate_transpose)
Expand = class_of("Expand", expand)
ExpandDims = class_of("ExpandDims", expand_dims)
Flatten = class_of("Flatten", _flatten_rows)
Reshape = class_of("Reshape", reshape)
Transpose = class_of("Transpose", transpose)
TransposeExtView = class_of("TransposeExtView", swapdims)
TransposeView = class_of("TransposeView", transpose)


class Squeeze(Primitive):
    """`squeeze` with fixed axes."""

    def __init__(self, axis: Ints = ()) -> None:
        super().__init__("Squeeze", axis=axis)

    def __call__(self, input: Tensor) -> Tensor:
        return squeeze(input, self.axis)


class BroadcastTo(Primitive):
    """`broadcast_to` with a fixed shape."""

    def __init__(self, shape: Ints) -> None:
        super().__init__("BroadcastTo", shape=shape)

    def __call__(self, input: Tensor) -> Tensor:
        return broadcast_to(input, self.shape)


class ReverseV2(Primitive):
    """`flip` with fixed axes."""

    def __init__(self, axis: Ints) -> None:
        super().__init__("ReverseV2", axis=axis)

    def __call__(self, input: Tensor) -> Tensor:
        return flip(input, self.axis)
