"""Mathematical functions as Cells, as older models spell them."""

from __future__ import annotations

from typing import Any

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.nn._cell import Cell
from ascus.ops._adapt import Ints, checked_tensor, widened


def _shortened(x: Tensor, limit: Tensor | float, axis: Ints | None) -> Tensor:
    length = ops.vector_norm(widened(x), 2, axis, True)
    return _core.cast(x * limit / ops.maximum(length, limit), x.dtype)


class ClipByNorm(Cell):
    """Scales `x` down until its Euclidean norm over `axis`, by default all, is at most `clip_norm`."""

    def __init__(self, axis: Ints | None = None) -> None:
        super().__init__()
        self.axis = axis

    def construct(self, x: Tensor, clip_norm: Tensor | float) -> Tensor:
        return _shortened(checked_tensor("ClipByNorm", x), clip_norm, None if self.axis == () else self.axis)


class Norm(Cell):
    """The Euclidean norm over `axis`, by default all."""

    def __init__(self, axis: Ints = (), keep_dims: bool = False) -> None:
        super().__init__()
        self.axis = axis
        self.keep_dims = _arguments.flag(self.cls_name, "keep_dims", keep_dims)

    def construct(self, x: Tensor) -> Tensor:
        return ops.vector_norm(x, 2, None if self.axis == () else self.axis, self.keep_dims)


class Moments(Cell):
    """The mean and the biased variance over `axis`, by default all."""

    def __init__(self, axis: Ints | None = None, keep_dims: bool | None = None) -> None:
        super().__init__()
        self.axis = axis
        self.keep_dims = keep_dims

    def construct(self, x: Tensor) -> tuple[Tensor, Tensor]:
        axis, keep = None if self.axis == () else self.axis, bool(self.keep_dims)
        return ops.mean(x, axis, keep), ops.var(x, axis, 0, keep)


class ReduceLogSumExp(Cell):
    """`log(sum(exp(x)))` over `axis`, without overflow."""

    def __init__(self, axis: Ints, keep_dims: bool = False) -> None:
        super().__init__()
        self.axis = axis
        self.keep_dims = _arguments.flag(self.cls_name, "keep_dims", keep_dims)

    def construct(self, x: Tensor) -> Tensor:
        return ops.logsumexp(x, self.axis, self.keep_dims)


class L1Regularizer(Cell):
    """`scale * sum(|weights|)`."""

    def __init__(self, scale: float) -> None:
        super().__init__()
        self.scale = _arguments.number(self.cls_name, "scale", scale, "(0, inf)")

    def construct(self, weights: Tensor) -> Tensor:
        return self.scale * ops.abs(weights).sum()


class MatMul(Cell):
    """The matrix product, of operands that may first be transposed. Batch axes broadcast."""

    def __init__(self, transpose_x1: bool = False, transpose_x2: bool = False) -> None:
        super().__init__()
        self.transpose_x1 = _arguments.flag(self.cls_name, "transpose_x1", transpose_x1)
        self.transpose_x2 = _arguments.flag(self.cls_name, "transpose_x2", transpose_x2)

    def construct(self, x1: Tensor, x2: Tensor) -> Tensor:
        left = x1.mT if self.transpose_x1 and x1.ndim > 1 else x1
        return ops.matmul(left, x2.mT if self.transpose_x2 and x2.ndim > 1 else x2)


class MatInverse(Cell):
    """The inverse of each matrix."""

    def construct(self, a: Tensor) -> Tensor:
        return ops.inverse(a)


class MatDet(Cell):
    """The determinant of each matrix."""

    def construct(self, a: Tensor) -> Tensor:
        return ops.det(a)


class MatrixDiag(Cell):
    """Matrices with the last axis of the input on their diagonals."""

    def construct(self, input_x: Tensor) -> Tensor:
        return ops.diag_embed(input_x)


class MatrixDiagPart(Cell):
    """The diagonal of each matrix."""

    def construct(self, input_x: Tensor) -> Tensor:
        return ops.diagonal(input_x, 0, -2, -1)


class MatrixSetDiag(Cell):
    """Each matrix with `diagonal` for its own."""

    def construct(self, input_x: Tensor, diagonal: Tensor) -> Tensor:
        return ops.diagonal_scatter(input_x, diagonal, 0, -2, -1)


class Tril(Cell):
    """Zeroes what lies above diagonal `k`."""

    def construct(self, x: Tensor, k: int = 0) -> Tensor:
        return ops.tril(x, k)


class Triu(Cell):
    """Zeroes what lies below diagonal `k`."""

    def construct(self, x: Tensor, k: int = 0) -> Tensor:
        return ops.triu(x, k)


class Roll(Cell):
    """Moves elements `shift` places along `axis`, with those at the end coming round."""

    def __init__(self, shift: Ints, axis: Ints) -> None:
        super().__init__()
        self.shift = shift
        self.axis = axis

    def construct(self, input_x: Tensor) -> Tensor:
        return ops.roll(input_x, self.shift, self.axis)


class LGamma(Cell):
    """The logarithm of the absolute value of the gamma function."""

    def construct(self, x: Tensor) -> Tensor:
        return ops.lgamma(x)


class DiGamma(Cell):
    """The derivative of `LGamma`."""

    def construct(self, x: Tensor) -> Tensor:
        return ops.digamma(x)


class IGamma(Cell):
    """The regularised lower incomplete gamma function."""

    def construct(self, a: Tensor, x: Tensor) -> Tensor:
        return ops.igamma(a, x)


class LBeta(Cell):
    """The logarithm of the beta function."""

    def construct(self, x: Tensor, y: Tensor) -> Tensor:
        # The three terms nearly cancel where an operand is large.
        a, b = (_core.cast(operand, dtypes.float64) for operand in (x, y))
        return _core.cast(ops.lgamma(a) + ops.lgamma(b) - ops.lgamma(a + b), x.dtype)


class OneHot(Cell):
    """A new axis of `depth` elements: `on_value` at each index, and `off_value` elsewhere."""

    def __init__(
        self,
        axis: int = -1,
        depth: int = 1,
        on_value: float = 1.0,
        off_value: float = 0.0,
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__()
        self.axis = _arguments.integer(self.cls_name, "axis", axis)
        self.depth = _arguments.integer(self.cls_name, "depth", depth)
        self.on_value = _arguments.number(self.cls_name, "on_value", on_value)
        self.off_value = _arguments.number(self.cls_name, "off_value", off_value)
        self.dtype = dtype

    def construct(self, indices: Tensor) -> Tensor:
        on, off = (_core.full((), self.dtype, value) for value in (self.on_value, self.off_value))
        return ops.one_hot(indices, self.depth, on, off, self.axis)


class Range(Cell):
    """Numbers from `start` up to `limit` in steps of `delta`, or from 0 up to `start`."""

    def __init__(self, start: int | float, limit: int | float | None = None, delta: int | float = 1) -> None:
        super().__init__()
        self.start = start
        self.limit = limit
        self.delta = delta

    def construct(self) -> Tensor:
        ends = (0, self.start) if self.limit is None else (self.start, self.limit)
        is_whole = all(isinstance(number, int) for number in (*ends, self.delta))
        return ops.arange(*ends, self.delta, dtype=dtypes.int32 if is_whole else dtypes.float32)


class LinSpace(Cell):
    """`num` evenly spaced numbers, the first `start` and the last `stop`."""

    def __init__(self, start: int | float, stop: int | float, num: int) -> None:
        super().__init__()
        self.start = start
        self.stop = stop
        self.num = num

    def construct(self) -> Tensor:
        return ops.linspace(self.start, self.stop, self.num)


class SparseToDense(Cell):
    """The dense form of a sparse tensor."""

    def construct(self, sparse_tensor: Any) -> Tensor:
        dense: Tensor = ops.SparseToDense()(sparse_tensor.indices, sparse_tensor.values, sparse_tensor.shape)
        return dense


class SparseTensorDenseMatmul(Cell):
    """The product of a sparse matrix and a dense one. Either may first be transposed and conjugated."""

    def __init__(self, adjoint_st: bool = False, adjoint_dt: bool = False) -> None:
        super().__init__()
        self.adjoint_st = _arguments.flag(self.cls_name, "adjoint_st", adjoint_st)
        self.adjoint_dt = _arguments.flag(self.cls_name, "adjoint_dt", adjoint_dt)

    def construct(self, indices: Tensor, values: Tensor, sparse_shape: Ints, dense: Tensor) -> Tensor:
        return ops.SparseTensorDenseMatmul(self.adjoint_st, self.adjoint_dt)(
            indices, values, sparse_shape, dense
        )
