"""Comparisons and tests of elements, and the logic that combines their results."""

from __future__ import annotations

import math

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import checked_tensor, widened
from ascus.ops._pointwise import binary, is_inexact, require_same_dtype, same_shape, setting, unary
from ascus.ops._primitive import Primitive, class_of

__all__ = [
    "ApproximateEqual", "Equal", "Greater", "GreaterEqual", "IsClose",
    "IsFinite", "IsInf", "IsNan", "Less", "LessEqual", "LogicalAnd", "LogicalNot", "LogicalOr", "LogicalXor",
    "NotEqual", "approximate_equal", "eq", "equal", "ge", "greater", "greater_equal", "gt", "isclose",
    "isfinite", "isinf", "isnan", "isneginf", "isposinf", "le", "less", "less_equal", "logical_and",
    "logical_not", "logical_or", "logical_xor", "lt", "ne", "not_equal", "signbit", "tensor_ge", "tensor_gt",
    "tensor_le", "tensor_lt",
]  # fmt: skip

equal = eq = binary("equal", _core.equal, "input == other.")
not_equal = ne = binary("not_equal", _core.not_equal, "input != other.")
less = lt = tensor_lt = binary("less", _core.less, "input < other.")
less_equal = le = tensor_le = binary("less_equal", _core.less_equal, "input <= other.")
greater = gt = tensor_gt = binary("greater", _core.greater, "input > other.")
greater_equal = ge = tensor_ge = binary("greater_equal", _core.greater_equal, "input >= other.")

logical_not = unary("logical_not", _core.logical_not, "Whether each element is zero.")
logical_and = binary("logical_and", _core.logical_and, "Whether both are non-zero.")
logical_or = binary("logical_or", _core.logical_or, "Whether either is non-zero.")
logical_xor = binary("logical_xor", _core.logical_xor, "Whether exactly one is non-zero.")

isnan = unary("isnan", _core.isnan, "Whether each element is NaN.")
isinf = unary("isinf", _core.isinf, "Whether each element is infinite.")
isfinite = unary("isfinite", _core.isfinite, "Whether each element is neither infinite nor NaN.")


def isposinf(input: Tensor) -> Tensor:
    """Whether each element is plus infinity."""
    return _core.greater_equal(checked_tensor("isposinf", input), math.inf)


def isneginf(input: Tensor) -> Tensor:
    """Whether each element is minus infinity."""
    return _core.less_equal(checked_tensor("isneginf", input), -math.inf)


def signbit(input: Tensor) -> Tensor:
    """Whether each element is below zero, which -0.0 is not."""
    return _core.less(input, _core.constant((), checked_tensor("signbit", input).dtype, 0))


def _measurable(x: Tensor) -> Tensor:
    """`x` in a dtype in which differences neither wrap nor overflow early."""
    return widened(x) if is_inexact(x) else _core.cast(x, dtypes.float64)


def isclose(
    input: Tensor, other: Tensor, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False
) -> Tensor:
    """Whether |input - other| <= atol + rtol * |other|. An infinity is close only to itself."""
    require_same_dtype("isclose", input, other)
    if setting("isclose", "rtol", rtol) < 0 or setting("isclose", "atol", atol) < 0:
        raise ValueError(f"isclose: the tolerances must not be negative, but got rtol={rtol} and atol={atol}")
    a, b = _measurable(input), _measurable(other)
    distance = _core.abs(a - b)
    close: Tensor = (input == other) | (_core.isfinite(distance) & (distance <= _core.abs(b) * rtol + atol))
    if _arguments.flag("isclose", "equal_nan", equal_nan):
        return close | (_core.isnan(input) & _core.isnan(other))
    return close


def approximate_equal(x: Tensor, y: Tensor, tolerance: float = 1e-05) -> Tensor:
    """Whether |x - y| < tolerance, for tensors of one shape."""
    same_shape("approximate_equal", x, y)
    distance = _core.abs(_measurable(x) - _measurable(y))
    return distance < _arguments.of_type("approximate_equal", "tolerance", tolerance, float)


class IsClose(Primitive):
    """`isclose` with fixed tolerances."""

    def __init__(self, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False) -> None:
        super().__init__(
            "IsClose",
            rtol=setting("IsClose", "rtol", rtol),
            atol=setting("IsClose", "atol", atol),
            equal_nan=_arguments.flag("IsClose", "equal_nan", equal_nan),
        )

    def __call__(self, input: Tensor, other: Tensor) -> Tensor:
        return isclose(input, other, self.rtol, self.atol, self.equal_nan)


class ApproximateEqual(Primitive):
    """`approximate_equal` with a fixed tolerance."""

    def __init__(self, tolerance: float = 1e-05) -> None:
        super().__init__(
            "ApproximateEqual",
            tolerance=_arguments.of_type("ApproximateEqual", "tolerance", tolerance, float),
        )

    def __call__(self, x: Tensor, y: Tensor) -> Tensor:
        return approximate_equal(x, y, self.tolerance)


Equal = class_of("Equal", equal)
Greater = class_of("Greater", greater)
GreaterEqual = class_of("GreaterEqual", greater_equal)
IsFinite = class_of("IsFinite", isfinite)
IsInf = class_of("IsInf", isinf)
IsNan = class_of("IsNan", isnan)
Less = class_of("Less", less)
LessEqual = class_of("LessEqual", less_equal)
LogicalAnd = class_of("LogicalAnd", logical_and)
LogicalNot = class_of("LogicalNot", logical_not)
LogicalOr = class_of("LogicalOr", logical_or)
LogicalXor = class_of("LogicalXor", logical_xor)
NotEqual = class_of("NotEqual", not_equal)
