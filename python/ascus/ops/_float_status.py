"""Detecting overflow, for training with a loss scale."""

from __future__ import annotations

from collections.abc import Sequence

from ascus import _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import checked_tensor
from ascus.ops._guards import wide_floating
from ascus.ops._primitive import class_of

__all__ = [
    "AllFinite", "CheckNumerics", "FloatStatus", "NPUAllocFloatStatus", "NPUClearFloatStatus",
    "NPUGetFloatStatus",
]  # fmt: skip


def _is_finite(op: str, x: Tensor) -> Tensor:
    return _core.all(wide_floating(op, x).isfinite(), tuple(range(x.ndim)))


def _float_status(x: Tensor) -> Tensor:
    """A Float32 vector of one element: 1 if `x` holds a NaN or an infinity, else 0."""
    return (~_is_finite("FloatStatus", x)).float().reshape(1)


def _any_overflow(tensors: Sequence[Tensor]) -> Tensor:
    """Whether any of the tensors holds a NaN or an infinity: despite the name, false if all are finite."""
    finite = _core.constant((), dtypes.bool_, True)
    for x in tensors:
        finite = finite & _is_finite("AllFinite", x)
    return ~finite


def _check_numerics(x: Tensor) -> Tensor:
    """`x`, unless it holds a NaN or an infinity, which is a RuntimeError."""
    return _core.checked(
        x, _is_finite("CheckNumerics", x), "CheckNumerics: the tensor holds NaN or an infinity"
    )


def _new_status() -> Tensor:
    """Room for the flags of Ascend's overflow register: eight zeros."""
    return _core.full((8,), dtypes.float32, 0)


def _cleared_status(x: Tensor) -> Tensor:
    """Zeros in the shape of the flags."""
    return _core.full(checked_tensor("NPUClearFloatStatus", x).shape, x.dtype, 0)


def _read_status(x: Tensor) -> Tensor:
    """Reads Ascend's overflow register, and so raises NotImplementedError."""
    checked_tensor("NPUGetFloatStatus", x)
    raise NotImplementedError(
        "NPUGetFloatStatus: reads a register that only Ascend has; apply FloatStatus to the gradients"
    )


AllFinite = class_of("AllFinite", _any_overflow)
CheckNumerics = class_of("CheckNumerics", _check_numerics)
FloatStatus = class_of("FloatStatus", _float_status)
NPUAllocFloatStatus = class_of("NPUAllocFloatStatus", _new_status)
NPUClearFloatStatus = class_of("NPUClearFloatStatus", _cleared_status)
NPUGetFloatStatus = class_of("NPUGetFloatStatus", _read_status)
