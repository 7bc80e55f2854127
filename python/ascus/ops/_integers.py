"""Functions of integers, and of their bits."""

from __future__ import annotations

from ascus import _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._pointwise import binary, require_same_dtype, unary_of_x
from ascus.ops._primitive import class_of

__all__ = [
    "BitwiseAnd", "BitwiseOr", "BitwiseXor", "CompareAndBitpack", "Gcd", "Invert", "Lcm", "LeftShift",
    "PopulationCount", "RightShift", "bitwise_and", "bitwise_left_shift", "bitwise_or", "bitwise_right_shift",
    "bitwise_xor", "gcd", "invert", "lcm", "population_count",
]  # fmt: skip

invert = unary_of_x("invert", _core.bitwise_not, "Each element with its bits flipped.")
bitwise_and = binary("bitwise_and", _core.bitwise_and, "The bits set in both.")
bitwise_or = binary("bitwise_or", _core.bitwise_or, "The bits set in either.")
bitwise_xor = binary("bitwise_xor", _core.bitwise_xor, "The bits set in exactly one.")
bitwise_left_shift = binary(
    "bitwise_left_shift", _core.left_shift, "input << other. A count out of range shifts every bit out."
)
bitwise_right_shift = binary(
    "bitwise_right_shift", _core.right_shift, "input >> other. A count out of range leaves only the sign."
)
gcd = binary("gcd", _core.gcd, "The greatest common divisor of each pair.")
lcm = binary("lcm", _core.lcm, "The least common multiple of each pair.")


def population_count(input_x: Tensor) -> Tensor:
    """How many bits of each element are set, as UInt8."""
    return _core.population_count(input_x)


def _compare_and_bitpack(x: Tensor, threshold: Tensor) -> Tensor:
    """x > threshold, packed eight to a byte along the last axis, with the first in the highest bit."""
    require_same_dtype("CompareAndBitpack", x, threshold)
    if threshold.ndim != 0:
        raise ValueError(f"CompareAndBitpack: threshold must be a scalar, but has shape {threshold.shape}")
    if x.ndim == 0 or x.shape[-1] % 8 != 0:
        raise ValueError(
            f"CompareAndBitpack: the last size of x must be a multiple of 8, but it has shape {x.shape}"
        )
    # Bools are packed as they are.
    bits = _core.reshape(
        x if x.dtype is dtypes.bool_ else x > threshold, (*x.shape[:-1], x.shape[-1] // 8, 8)
    )
    values = Tensor([128, 64, 32, 16, 8, 4, 2, 1], dtypes.uint8)
    return _core.cast(_core.sum(bits * values, (-1,)), dtypes.uint8)


BitwiseAnd = class_of("BitwiseAnd", bitwise_and)
BitwiseOr = class_of("BitwiseOr", bitwise_or)
BitwiseXor = class_of("BitwiseXor", bitwise_xor)
CompareAndBitpack = class_of("CompareAndBitpack", _compare_and_bitpack)
Gcd = class_of("Gcd", gcd)
Invert = class_of("Invert", invert)
Lcm = class_of("Lcm", lcm)
LeftShift = class_of("LeftShift", bitwise_left_shift)
PopulationCount = class_of("PopulationCount", population_count)
RightShift = class_of("RightShift", bitwise_right_shift)
