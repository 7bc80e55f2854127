"""Products of vectors and matrices. Those that sum take operands of one dtype."""

from __future__ import annotations

from collections.abc import Callable

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import along_channels, checked_tensor, widened
from ascus.ops._matrices import (
    BATCHES,
    MATRICES,
    VECTORS,
    main_diagonal,
    require_rank,
    rounded_like,
    transposed,
)
from ascus.ops._pointwise import require_same_dtype
from ascus.ops._primitive import PlainPrimitive, Primitive, class_of

__all__ = [
    "BatchMatMul", "BiasAdd", "Dense", "Ger", "MatMul", "Trace", "TridiagonalMatMul", "addbmm", "addmm",
    "addmv", "addr", "adjoint", "baddbmm", "bias_add", "bidense", "bmm", "dense", "ger", "matmul", "mm", "mv",
    "outer", "trace", "vander",
]  # fmt: skip


def matmul(input: Tensor, other: Tensor) -> Tensor:
    """The matrix product over the last two axes, as in NumPy: vectors are promoted, batches broadcast."""
    return _core.matmul(input, other)


def mm(input: Tensor, mat2: Tensor) -> Tensor:
    """The product of two matrices."""
    require_rank("mm", "matrices", MATRICES, input, mat2)
    return _core.matmul(input, mat2)


def bmm(input_x: Tensor, mat2: Tensor) -> Tensor:
    """The products of two batches of matrices."""
    require_rank("bmm", "batches of matrices", BATCHES, input_x, mat2)
    return _core.matmul(input_x, mat2)


def mv(mat: Tensor, vec: Tensor) -> Tensor:
    """The product of a matrix and a vector."""
    require_rank("mv", "a matrix", MATRICES, mat)
    require_rank("mv", "a vector", VECTORS, vec)
    return _core.matmul(mat, vec)


def outer(input: Tensor, vec2: Tensor) -> Tensor:
    """The matrix of the products of each element of one vector with each of another."""
    require_rank("outer", "vectors", VECTORS, input, vec2)
    return _core.expand_dims(input, 1) * vec2


def ger(input: Tensor, vec2: Tensor) -> Tensor:
    """`outer`, for vectors of one dtype."""
    require_same_dtype("ger", input, vec2)
    return outer(input, vec2)


def _scaled_sum(
    op: str, x: Tensor, multiply: Callable[[Tensor, Tensor], Tensor], a: Tensor, b: Tensor, *scales: float
) -> Tensor:
    """`beta * x + alpha * multiply(a, b)`, rounded once. With `beta` zero, not even a NaN in `x` counts."""
    require_same_dtype(op, x, a, b)
    beta, alpha = (
        _arguments.of_type(op, "each of beta and alpha", s, int, float, bool, Tensor) for s in scales
    )
    product = multiply(widened(a), widened(b))
    if isinstance(alpha, Tensor) or alpha != 1:
        product = product * alpha
    if isinstance(beta, Tensor) or beta not in (0, 1):
        added = widened(x) * beta
    else:
        added = x if beta else _core.zeros_like(x)
    return _core.cast(added + product, x.dtype)


def addmm(input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
    """`beta * input + alpha * mm(mat1, mat2)`."""
    require_rank("addmm", "matrices", MATRICES, mat1, mat2)
    return _scaled_sum("addmm", input, _core.matmul, mat1, mat2, beta, alpha)


def addmv(input: Tensor, mat: Tensor, vec: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
    """`beta * input + alpha * mv(mat, vec)`."""
    return _scaled_sum("addmv", input, mv, mat, vec, beta, alpha)


def addr(x: Tensor, vec1: Tensor, vec2: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
    """`beta * x + alpha * outer(vec1, vec2)`."""
    return _scaled_sum("addr", x, outer, vec1, vec2, beta, alpha)


def baddbmm(input: Tensor, batch1: Tensor, batch2: Tensor, beta: float = 1, alpha: float = 1) -> Tensor:
    """`beta * input + alpha * bmm(batch1, batch2)`."""
    return _scaled_sum("baddbmm", input, bmm, batch1, batch2, beta, alpha)


def _summed_products(batch1: Tensor, batch2: Tensor) -> Tensor:
    if batch1.ndim != 3 or batch2.ndim != 3 or batch1.shape[::2] != batch2.shape[:2]:
        return _core.sum(bmm(batch1, batch2), (0,))
    # As one product, no batch of results is stored.
    count, rows, depth = batch1.shape
    side_by_side = _core.reshape(_core.swapaxes(batch1, 0, 1), (rows, count * depth))
    return _core.matmul(side_by_side, _core.reshape(batch2, (count * depth, batch2.shape[2])))


def addbmm(input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
    """`beta * input + alpha * bmm(batch1, batch2).sum(0)`."""
    return _scaled_sum("addbmm", input, _summed_products, batch1, batch2, beta, alpha)


def adjoint(x: Tensor) -> Tensor:
    """The conjugate transpose of each matrix."""
    require_rank("adjoint", "matrices", BATCHES, x)
    return _core.conj(transposed(x)) if x.is_complex() else transposed(x)


def trace(input: Tensor) -> Tensor:
    """The sum of the diagonal of a matrix."""
    require_rank("trace", "a matrix", MATRICES, input)
    return _core.sum(main_diagonal(input), (0,))


def vander(x: Tensor, N: int | None = None) -> Tensor:
    """Columns of the powers of a vector, from `N - 1` down to zero. Integers become Int64."""
    require_rank("vander", "a vector", VECTORS, x)
    count = x.shape[0] if N is None else _arguments.integer("vander", "N", N, at_least=1)
    base = x if x.is_floating_point() or x.is_complex() else _core.cast(x, dtypes.int64)
    factors = _core.where(_core.iota(count) < count - 1, _core.expand_dims(base, 1), 1)
    return _core.cumprod(factors, 1, True)


def dense(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`input @ weight.T + bias`."""
    if checked_tensor("dense", weight).ndim != 1:
        return _core.dense(input, weight, bias)
    product = _core.matmul(input, weight)
    return product if bias is None else product + checked_tensor("dense", bias)


def bidense(input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """A bilinear form for each output channel `c`: `input1 @ weight[c] @ input2 + bias[c]`."""
    require_same_dtype("bidense", input1, input2, weight, *([] if bias is None else [bias]))
    if input1.shape[:-1] != input2.shape[:-1]:
        raise ValueError(
            f"bidense: the inputs {input1.shape} and {input2.shape} differ before their last axis"
        )
    if weight.ndim != 3 or weight.shape[1:] != input1.shape[-1:] + input2.shape[-1:]:
        raise ValueError(f"bidense: a weight {weight.shape} does not join {input1.shape} and {input2.shape}")
    channels, left, right = weight.shape
    if bias is not None and bias.shape not in ((), (1,), (channels,)):
        raise ValueError(f"bidense: expected a bias of shape ({channels},), but got {bias.shape}")
    halfway = _core.dense(widened(input2), _core.reshape(widened(weight), (channels * left, right)))
    halfway = _core.reshape(halfway, (*input2.shape[:-1], channels, left))
    result = _core.sum(halfway * _core.expand_dims(input1, -2), (-1,))
    return rounded_like(result if bias is None else result + bias, weight)


def bias_add(input_x: Tensor, bias: Tensor) -> Tensor:
    """Adds a value to each channel, which is axis 1."""
    require_same_dtype("bias_add", input_x, bias)
    return input_x + along_channels("bias_add", bias, input_x)


class BatchMatMul(Primitive):
    """`bmm`, with either operand's matrices transposed first."""

    _ranks = BATCHES

    def __init__(self, transpose_a: bool = False, transpose_b: bool = False) -> None:
        name = type(self).__name__
        super().__init__(
            name,
            transpose_a=_arguments.flag(name, "transpose_a", transpose_a),
            transpose_b=_arguments.flag(name, "transpose_b", transpose_b),
        )

    def __call__(self, x: Tensor, y: Tensor) -> Tensor:
        require_rank(self.name, "matrices", self._ranks, x, y)
        return _core.matmul(
            transposed(x) if self.transpose_a else x, transposed(y) if self.transpose_b else y
        )


class MatMul(BatchMatMul):
    """`mm`, with either operand transposed first."""

    _ranks = MATRICES


class BiasAdd(Primitive):
    """`bias_add`; with the format "NHWC" the channels are the last axis."""

    def __init__(self, data_format: str = "NCHW") -> None:
        _arguments.of_type("BiasAdd", "data_format", data_format, str)
        _arguments.one_of("BiasAdd", "data_format", data_format, "NCHW", "NCDHW", "NHWC")
        super().__init__("BiasAdd", data_format=data_format)

    def __call__(self, input_x: Tensor, bias: Tensor) -> Tensor:
        if self.data_format == "NHWC":
            return _core.moveaxis(bias_add(_core.moveaxis(input_x, -1, 1), bias), 1, -1)
        return bias_add(input_x, bias)


class TridiagonalMatMul(PlainPrimitive):
    """Multiplies `rhs` [..., m, n] by a tridiagonal matrix, given as three rows [..., 1, m].

    The last element of `superdiag` and the first of `subdiag` lie outside the matrix.
    """

    def __call__(self, superdiag: Tensor, maindiag: Tensor, subdiag: Tensor, rhs: Tensor) -> Tensor:
        diagonals = (superdiag, maindiag, subdiag)
        require_same_dtype(self.name, rhs, *diagonals)
        require_rank(self.name, "matrices", BATCHES, rhs)
        wanted = (*rhs.shape[:-2], 1, rhs.shape[-2])
        if any(diagonal.shape != wanted for diagonal in diagonals):
            shapes = [diagonal.shape for diagonal in diagonals]
            raise ValueError(f"{self.name}: each diagonal must have shape {wanted}, but they have {shapes}")
        above, middle, below = (transposed(widened(diagonal)) for diagonal in diagonals)
        none = _core.zeros_like(rhs[..., :1, :])
        from_next = _core.concatenate([above[..., :-1, :] * rhs[..., 1:, :], none], -2)
        from_previous = _core.concatenate([none, below[..., 1:, :] * rhs[..., :-1, :]], -2)
        return rounded_like(middle * rhs + from_next + from_previous, rhs)


Dense = class_of("Dense", dense)
Ger = class_of("Ger", ger)
Trace = class_of("Trace", trace)
