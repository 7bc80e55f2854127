"""Determinants, powers, exponentials and logarithms of square matrices."""

from __future__ import annotations

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._adapt import checked_tensor, widened
from ascus.ops._matrices import rounded_like
from ascus.ops._primitive import Primitive, class_of
from ascus.ops._solvers import identity_for

__all__ = [
    "LogMatrixDeterminant", "MatrixDeterminant", "MatrixExp", "MatrixLogarithm", "MatrixPower", "det",
    "log_matrix_determinant", "logdet", "matrix_determinant", "matrix_exp", "matrix_power", "slogdet",
]  # fmt: skip


def det(input: Tensor) -> Tensor:
    """The determinant of each matrix."""
    return _core.determinant(input, "det")


def slogdet(input: Tensor) -> tuple[Tensor, Tensor]:
    """The sign of each determinant and the logarithm of its magnitude, both in the dtype of `input`."""
    sign, logarithm = _core.log_determinant(input, "slogdet")
    return sign, _core.cast(logarithm, input.dtype)


def logdet(input: Tensor) -> Tensor:
    """The logarithm of each determinant, without overflow; NaN for a real one that is negative."""
    sign, logarithm = _core.log_determinant(input, "logdet")
    return logarithm + _core.log(sign)


def matrix_power(input: Tensor, n: int) -> Tensor:
    """Each matrix multiplied by itself `n` times; for a negative `n`, its inverse."""
    exponent = _arguments.integer("matrix_power", "n", n)
    base = widened(checked_tensor("matrix_power", input))
    ones = identity_for("matrix_power", base)
    if exponent < 0:
        if not (base.is_floating_point() or base.is_complex()):
            raise ValueError(f"matrix_power: matrices of {input.dtype} have no negative power {n}")
        base = _core.solve(base, ones, "matrix_power")
    result = _core.copy(base if exponent else _core.broadcast_to(ones, base.shape))
    for bit in f"{abs(exponent):b}"[1:]:
        result = _core.matmul(result, result)
        if bit == "1":
            result = _core.matmul(result, base)
    return rounded_like(result, input)


def matrix_exp(input: Tensor) -> Tensor:
    """The sum of `matrix_power(input, k) / k!` over all `k`."""
    return _core.matrix_exp(input)


def _matrix_logarithm(x: Tensor) -> Tensor:
    """The principal inverse of `matrix_exp`, for complex matrices. It is NaN for a singular one."""
    return _core.matrix_log(x)


class MatrixPower(Primitive):
    """`matrix_power`."""

    def __init__(self, n: int) -> None:
        super().__init__("MatrixPower", n=_arguments.integer("MatrixPower", "n", n))

    def __call__(self, x: Tensor) -> Tensor:
        return matrix_power(x, self.n)


matrix_determinant, log_matrix_determinant = det, slogdet

LogMatrixDeterminant = class_of("LogMatrixDeterminant", slogdet)
MatrixDeterminant = class_of("MatrixDeterminant", det)
MatrixExp = class_of("MatrixExp", matrix_exp)
MatrixLogarithm = class_of("MatrixLogarithm", _matrix_logarithm)
