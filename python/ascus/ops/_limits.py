"""The ranges of the dtypes."""

from __future__ import annotations

import math

from ascus import dtype as dtypes

#: For each floating dtype, the bits of its significand and the power of two that it stays below.
_FORMATS: dict[dtypes.Type, tuple[int, int]] = {
    dtypes.float16: (11, 16),
    dtypes.bfloat16: (8, 128),
    dtypes.float32: (24, 128),
    dtypes.float64: (53, 1024),
}


def largest_finite(dtype: dtypes.Type) -> float:
    """The largest finite number of a floating dtype."""
    if dtype not in _FORMATS:
        raise TypeError(f"expected a floating dtype, but got {dtype}")
    digits, exponent = _FORMATS[dtype]
    return math.ldexp(1 - 2.0**-digits, exponent)


def spacing_at_one(dtype: dtypes.Type) -> float:
    """The gap between 1 and the next number of a floating dtype."""
    return math.ldexp(1, 1 - _FORMATS[dtype][0])


def whole_range(op: str, dtype: dtypes.Type) -> tuple[int, int]:
    """The least and the greatest of the consecutive integers that `dtype` holds."""
    if dtype in _FORMATS:
        return -(1 << _FORMATS[dtype][0]), 1 << _FORMATS[dtype][0]
    if dtype is dtypes.bool_:
        return 0, 1
    if dtype not in dtypes.int_type + dtypes.uint_type:
        raise TypeError(f"{op}: expected a real dtype, but got {dtype!r}")
    count = 1 << 8 * dtypes.type_size_in_bytes(dtype)
    return (0, count - 1) if dtype in dtypes.uint_type else (-count // 2, count // 2 - 1)


#: The `whole_range` of each integer dtype.
INTEGER_RANGES = {dtype: whole_range("", dtype) for dtype in dtypes.int_type + dtypes.uint_type}


def as_int64(whole: int) -> int:
    """The Int64 with the same bits, which is how the engine takes the upper half of UInt64."""
    return (whole + 2**63) % 2**64 - 2**63
