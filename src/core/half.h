#pragma once

#include <bit>
#include <cstdint>

namespace ascus {

/// IEEE binary16, as a storage format: arithmetic happens in float.
struct Float16 {
  std::uint16_t bits = 0;

  Float16() = default;
  explicit Float16(float value) {
    const auto word = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t magnitude = word & 0x7FFFFFFFU;
    std::uint32_t half = 0;
    if (magnitude >= 0x47800000U) {
      half = magnitude > 0x7F800000U ? 0x7E00U : 0x7C00U;
    } else if (magnitude < 0x38800000U) {
      // Floats near 0.5 are spaced like subnormal halves, so the addition does the rounding.
      half = std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - 0x3F000000U;
    } else {
      half = (magnitude - 0x38000000U + 0xFFFU + ((magnitude >> 13) & 1U)) >> 13;
    }
    bits = static_cast<std::uint16_t>(half | ((word >> 16) & 0x8000U));
  }

  explicit operator float() const {
    const std::uint32_t magnitude = bits & 0x7FFFU;
    std::uint32_t word = (magnitude << 13) + 0x38000000U;
    if (magnitude >= 0x7C00U) word |= 0x7F800000U;
    if (magnitude < 0x400U) word = std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
    return std::bit_cast<float>(word | ((bits & 0x8000U) << 16));
  }
};

/// The upper half of a float, rounded to nearest even.
struct BFloat16 {
  std::uint16_t bits = 0;

  BFloat16() = default;
  explicit BFloat16(float value) {
    const auto word = std::bit_cast<std::uint32_t>(value);
    const bool is_nan = (word & 0x7FFFFFFFU) > 0x7F800000U;
    bits =
        static_cast<std::uint16_t>((is_nan ? word | 0x400000U : word + 0x7FFFU + ((word >> 16) & 1U)) >> 16);
  }

  explicit operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
};

}  // namespace ascus
