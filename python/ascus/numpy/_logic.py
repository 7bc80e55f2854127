"""Comparisons, truth values and bits."""

from __future__ import annotations

import numpy as np

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.numpy._adapt import ArrayLike, as_array, as_floating, cast_if_asked, promoted
from ascus.numpy._dtypes import DTypeLike, as_dtype
from ascus.numpy._elementwise import binary, has_sign_bit, unary
from ascus.ops._adapt import as_inexact

__all__ = [
    "array_equal", "array_equiv", "bitwise_and", "bitwise_not", "bitwise_or", "bitwise_xor", "equal",
    "greater", "greater_equal", "invert", "isclose", "isfinite", "isinf", "isnan", "isneginf", "isposinf",
    "isscalar", "less", "less_equal", "logical_and", "logical_not", "logical_or", "logical_xor", "not_equal",
    "signbit",
]  # fmt: skip

equal = binary("equal", _core.equal, "x1 == x2.")
not_equal = binary("not_equal", _core.not_equal, "x1 != x2.")
less = binary("less", _core.less, "x1 < x2.")
less_equal = binary("less_equal", _core.less_equal, "x1 <= x2.")
greater = binary("greater", _core.greater, "x1 > x2.")
greater_equal = binary("greater_equal", _core.greater_equal, "x1 >= x2.")
logical_and = binary("logical_and", _core.logical_and, "Whether both are non-zero.")
logical_or = binary("logical_or", _core.logical_or, "Whether either is non-zero.")
logical_xor = binary("logical_xor", _core.logical_xor, "Whether exactly one is non-zero.")
bitwise_and = binary("bitwise_and", _core.bitwise_and, "The bits set in both.")
bitwise_or = binary("bitwise_or", _core.bitwise_or, "The bits set in either.")
bitwise_xor = binary("bitwise_xor", _core.bitwise_xor, "The bits set in exactly one.")
invert = bitwise_not = unary("invert", _core.bitwise_not, "Each element with its bits flipped.")
isnan = unary("isnan", _core.isnan, "Whether each element is NaN.")
isinf = unary("isinf", _core.isinf, "Whether each element is infinite.")
isfinite = unary("isfinite", _core.isfinite, "Whether each element is neither infinite nor NaN.")


def logical_not(a: ArrayLike, dtype: DTypeLike | None = None) -> Tensor:
    """Whether each element is zero."""
    return cast_if_asked(_core.logical_not(as_array(a)), dtype)


def isposinf(x: Tensor) -> Tensor:
    """Whether each element is plus infinity."""
    return ops.isposinf(as_inexact("isposinf", x))


def isneginf(x: Tensor) -> Tensor:
    """Whether each element is minus infinity."""
    return ops.isneginf(as_inexact("isneginf", x))


def signbit(x: ArrayLike, dtype: DTypeLike | None = None) -> Tensor:
    """Whether each element has its sign bit set, as -0.0 does."""
    if dtype is not None and as_dtype(dtype) is not dtypes.bool_:
        raise TypeError(f"signbit: dtype must be None or Bool, but got {dtype}")
    return has_sign_bit(x)


def isclose(
    a: ArrayLike, b: ArrayLike, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False
) -> Tensor:
    """Whether |a - b| <= atol + rtol * |b|, for each pair."""
    first, second = map(as_floating, promoted(a, b))
    rtol, atol = _arguments.number("isclose", "rtol", rtol), _arguments.number("isclose", "atol", atol)
    return ops.isclose(first, second, rtol, atol, _arguments.flag("isclose", "equal_nan", equal_nan))


def _all_equal(a: Tensor, b: Tensor, equal_nan: bool) -> Tensor:
    same = equal(a, b) | (isnan(a) & isnan(b)) if equal_nan else equal(a, b)
    return ops.all(same)


def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> Tensor:
    """Whether the shapes and all the elements are equal, as a tensor of rank 0."""
    _arguments.flag("array_equal", "equal_nan", equal_nan)
    a, b = as_array(a1), as_array(a2)
    return _all_equal(a, b, equal_nan) if a.shape == b.shape else as_array(False)


def array_equiv(a1: ArrayLike, a2: ArrayLike) -> Tensor:
    """Whether the two broadcast and are then equal everywhere, as a tensor of rank 0."""
    a, b = as_array(a1), as_array(a2)
    broadcasts = all(m == n or 1 in (m, n) for m, n in zip(a.shape[::-1], b.shape[::-1], strict=False))
    return _all_equal(a, b, False) if broadcasts else as_array(False)


def isscalar(element: object) -> bool:
    """Whether `element` is one number or a string. A tensor never is."""
    return isinstance(element, (int, float, complex, str, np.generic))
