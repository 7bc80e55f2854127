"""Products of matrices and tensors. Both operands must have the same dtype."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, along_channels, as_ints, checked_tensor, positive_axis
from ascus.ops._primitive import Primitive

__all__ = [
    "BatchMatMul", "BiasAdd", "MatMul", "bias_add", "bmm", "dense", "dot", "matmul", "mm", "outer",
    "tensor_dot",
]  # fmt: skip


def _require_rank(op: str, wanted: str, fits: range, *operands: Tensor) -> None:
    if any(checked_tensor(op, x).ndim not in fits for x in operands):
        raise ValueError(
            f"{op}: expected {wanted}, but got shapes {' and '.join(str(x.shape) for x in operands)}"
        )


_VECTORS, _MATRICES, _BATCHES = range(1, 2), range(2, 3), range(2, 65)


def matmul(input: Tensor, other: Tensor) -> Tensor:
    """The matrix product over the last two axes, as in NumPy: vectors are promoted, batches broadcast."""
    return _core.matmul(input, other)


def mm(input: Tensor, mat2: Tensor) -> Tensor:
    """The product of two matrices."""
    _require_rank("mm", "matrices", _MATRICES, input, mat2)
    return _core.matmul(input, mat2)


def bmm(input_x: Tensor, mat2: Tensor) -> Tensor:
    """The products of two batches of matrices."""
    _require_rank("bmm", "batches of matrices", _BATCHES, input_x, mat2)
    return _core.matmul(input_x, mat2)


def outer(input: Tensor, vec2: Tensor) -> Tensor:
    """The matrix of the products of each element of one vector with each of another."""
    _require_rank("outer", "vectors", _VECTORS, input, vec2)
    return _core.expand_dims(input, 1) * vec2


def tensor_dot(x1: Tensor, x2: Tensor, axes: int | Sequence[Ints]) -> Tensor:
    """The sum of products over pairs of axes: two lists, or so many last of `x1` and first of `x2`."""
    given = (range(-axes, 0), range(axes)) if isinstance(axes, int) else axes
    left, right = (
        [positive_axis("tensor_dot", x, i) for i in as_ints(a)] for x, a in zip((x1, x2), given, strict=True)
    )
    summed = [x1.shape[axis] for axis in left]
    if summed != [x2.shape[axis] for axis in right]:
        raise ValueError(
            f"tensor_dot: axes {left} of {x1.shape} differ in size from axes {right} of {x2.shape}"
        )

    def as_matrix(x: Tensor, axes: list[int]) -> tuple[Tensor, list[int]]:
        kept = [axis for axis in range(x.ndim) if axis not in axes]
        sizes = [x.shape[axis] for axis in kept]
        return x.permute(kept + axes).reshape(math.prod(sizes), math.prod(summed)), sizes

    (rows, row_shape), (columns, column_shape) = as_matrix(x1, left), as_matrix(x2, right)
    return _core.reshape(_core.matmul(rows, columns.T), row_shape + column_shape)


def dot(input: Tensor, other: Tensor) -> Tensor:
    """The sum of products over the last axis of `input` and the last but one (or only) axis of `other`."""
    return tensor_dot(input, other, (-1, -min(checked_tensor("dot", other).ndim, 2)))


def dense(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`input @ weight.T + bias`."""
    if checked_tensor("dense", weight).ndim != 1:
        return _core.dense(input, weight, bias)
    product = _core.matmul(input, weight)
    return product if bias is None else product + bias


def bias_add(input_x: Tensor, bias: Tensor) -> Tensor:
    """Adds a value to each channel, which is axis 1."""
    return input_x + along_channels("bias_add", bias, input_x)


class BatchMatMul(Primitive):
    """`bmm`, with either operand's matrices transposed first."""

    _multiply = staticmethod(bmm)

    def __init__(self, transpose_a: bool = False, transpose_b: bool = False) -> None:
        super().__init__(type(self).__name__, transpose_a=transpose_a, transpose_b=transpose_b)

    def __call__(self, x: Tensor, y: Tensor) -> Tensor:
        x = _core.swapaxes(x, -1, -2) if self.transpose_a else x
        return self._multiply(x, _core.swapaxes(y, -1, -2) if self.transpose_b else y)


class MatMul(BatchMatMul):
    """`mm`, with either operand transposed first."""

    _multiply = staticmethod(mm)  # type: ignore[assignment]


class BiasAdd(Primitive):
    """`bias_add`; with the format "NHWC" the channels are the last axis."""

    def __init__(self, data_format: str = "NCHW") -> None:
        _arguments.one_of("BiasAdd", "data_format", data_format, "NCHW", "NCDHW", "NHWC")
        super().__init__("BiasAdd", data_format=data_format)

    def __call__(self, input_x: Tensor, bias: Tensor) -> Tensor:
        if self.data_format == "NHWC":
            return _core.moveaxis(bias_add(_core.moveaxis(input_x, -1, 1), bias), 1, -1)
        return bias_add(input_x, bias)
