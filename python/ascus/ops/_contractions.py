"""Products of tensors along chosen axes."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, as_ints, checked_tensor, positive_axis, widened
from ascus.ops._matrices import BATCHES, require_rank, rounded_like, transposed
from ascus.ops._pointwise import require_same_dtype
from ascus.ops._primitive import Primitive

__all__ = ["Cross", "batch_dot", "cross", "dot", "inner", "kron", "tensor_dot", "vecdot"]

# How the class `Cross` says that no axis was chosen.
_NO_AXIS = -65530


def contract(
    a: Tensor, b: Tensor, summed: Sequence[Sequence[int]], paired: Sequence[Sequence[int]] = ((), ())
) -> Tensor:
    """One matrix product, over the `summed` axes of `a` and of `b`, for each index of their `paired` axes.

    The result has the paired axes, then the rest of `a`'s, then the rest of `b`'s.
    """
    batch = [a.shape[axis] for axis in paired[0]]
    depth = math.prod(a.shape[axis] for axis in summed[0])
    matrices, shape = [], list(batch)
    for x, leading, trailing in zip((a, b), paired, summed, strict=True):
        kept = [axis for axis in range(x.ndim) if axis not in leading and axis not in trailing]
        sizes = [x.shape[axis] for axis in kept]
        ordered = _core.transpose(x, [*leading, *kept, *trailing])
        matrices.append(_core.reshape(ordered, [*batch, math.prod(sizes), depth]))
        shape += sizes
    rows, columns = matrices[0], transposed(matrices[1])
    return _core.reshape(_core.matmul(rows, columns) if summed[0] else rows * columns, shape)


def _summed_axes(op: str, x1: Tensor, x2: Tensor, axes: Sequence[Ints]) -> list[list[int]]:
    """The axes of each operand, counted from the start, if they can be summed in pairs."""
    require_same_dtype(op, x1, x2)
    if len(axes) != 2:
        raise ValueError(f"{op}: axes must have an item for each of the two operands, but got {axes}")
    left, right = ([positive_axis(op, x, i) for i in as_ints(a)] for x, a in zip((x1, x2), axes, strict=True))
    if len(set(left)) != len(left) or len(set(right)) != len(right):
        raise ValueError(f"{op}: an axis is repeated in {axes}")
    if [x1.shape[axis] for axis in left] != [x2.shape[axis] for axis in right]:
        raise ValueError(f"{op}: axes {left} of {x1.shape} differ in size from axes {right} of {x2.shape}")
    return [left, right]


def tensor_dot(x1: Tensor, x2: Tensor, axes: int | Sequence[Ints]) -> Tensor:
    """The sum of products over pairs of axes: two lists, or so many last of `x1` and first of `x2`."""
    _arguments.of_type("tensor_dot", "axes", axes, int, tuple, list)
    if isinstance(axes, int):
        if min(checked_tensor("tensor_dot", x).ndim for x in (x1, x2)) < axes or axes < 0:
            raise ValueError(f"tensor_dot: shapes {x1.shape} and {x2.shape} have no {axes} axes to sum over")
        axes = (range(-axes, 0), range(axes))
    return contract(x1, x2, _summed_axes("tensor_dot", x1, x2, axes))


def dot(input: Tensor, other: Tensor) -> Tensor:
    """The sum of products over the last axis of `input` and the last but one (or only) axis of `other`."""
    axes = (-1, -min(checked_tensor("dot", other).ndim, 2))
    return contract(input, other, _summed_axes("dot", input, other, axes))


def inner(input: Tensor, other: Tensor) -> Tensor:
    """The sum of products over the last axis of each; the plain product if either is a scalar."""
    if 0 in (checked_tensor("inner", input).ndim, checked_tensor("inner", other).ndim):
        return input * other
    return contract(input, other, _summed_axes("inner", input, other, (-1, -1)))


def batch_dot(x1: Tensor, x2: Tensor, axes: int | Sequence[int] | None = None) -> Tensor:
    """`dot` of each pair of samples, or their sum of products over `axes`. Samples keep an axis."""
    require_rank("batch_dot", "a batch axis and at least one more", BATCHES, x1, x2)
    if axes is None:
        axes = (-1, max(x2.ndim - 2, 1))
    elif not isinstance(axes, (int, tuple, list)):
        raise ValueError(f"batch_dot: axes must be an int or two, but got {type(axes).__name__}")
    summed = _summed_axes("batch_dot", x1, x2, (axes, axes) if isinstance(axes, int) else axes)
    if 0 in summed[0] + summed[1]:
        raise ValueError(f"batch_dot: axis 0 is the batch and cannot be summed, but axes is {axes}")
    if x1.shape[0] != x2.shape[0]:
        raise ValueError(f"batch_dot: the batches of {x1.shape} and {x2.shape} differ in size")
    result = contract(x1, x2, summed, ([0], [0]))
    return _core.expand_dims(result, 1) if result.ndim == 1 else result


def vecdot(x: Tensor, y: Tensor, *, axis: int = -1) -> Tensor:
    """The sum of `conj(x) * y` along `axis`. The operands broadcast."""
    _arguments.integer("vecdot", "axis", axis)
    products = _core.conj(widened(checked_tensor("vecdot", x))) * checked_tensor("vecdot", y)
    total = _core.sum(products, (positive_axis("vecdot", products, axis),))
    return rounded_like(total, x) if x.dtype is y.dtype else total


def kron(input: Tensor, other: Tensor) -> Tensor:
    """The Kronecker product: a block `element * other` for each element of `input`."""
    rank = max(checked_tensor("kron", input).ndim, checked_tensor("kron", other).ndim)
    blocks, within = ((1,) * (rank - x.ndim) + x.shape for x in (input, other))
    spread = _core.reshape(input, [size for count in blocks for size in (count, 1)])
    products = spread * _core.reshape(other, [size for count in within for size in (1, count)])
    return _core.reshape(products, [a * b for a, b in zip(blocks, within, strict=True)])


def cross(input: Tensor, other: Tensor, dim: int | None = None) -> Tensor:
    """The cross product of the vectors along `dim`, by default the first axis of size three."""
    require_same_dtype("cross", input, other)
    if dim is None or dim == _NO_AXIS:
        if 3 not in input.shape:
            raise ValueError(f"cross: no axis of shape {input.shape} has size three")
        dim = input.shape.index(3)
    axis = positive_axis("cross", input, _arguments.integer("cross", "dim", dim))
    if input.ndim != other.ndim or input.shape[axis] != 3 or other.shape[axis] != 3:
        raise ValueError(f"cross: axis {dim} of both {input.shape} and {other.shape} must have size three")
    a, b = (_core.unstack(widened(x), axis) for x in (input, other))
    parts = [a[i] * b[j] - a[j] * b[i] for i, j in ((1, 2), (2, 0), (0, 1))]
    return rounded_like(_core.stack(parts, axis), input)


class Cross(Primitive):
    """`cross`."""

    def __init__(self, dim: int = _NO_AXIS) -> None:
        super().__init__("Cross", dim=_arguments.integer("Cross", "dim", dim))

    def __call__(self, input: Tensor, other: Tensor) -> Tensor:
        return cross(input, other, self.dim)
