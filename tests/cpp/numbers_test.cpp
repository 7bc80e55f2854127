#include <gtest/gtest.h>

#include <cmath>

#include "backends/cpu/philox.h"
#include "core/half.h"

namespace ascus {
namespace {

template <class Half>
float decoded(int bits) {
  Half half;
  half.bits = static_cast<std::uint16_t>(bits);
  return static_cast<float>(half);
}

/// Visits every pair of finite neighbours, of either sign, and the floats around their midpoint.
template <class Half>
void expect_rounding_to_nearest_even(int infinity_bits) {
  for (const int sign : {0, 0x8000}) {
    for (int bits = sign; bits < sign + infinity_bits - 1; ++bits) {
      const float inner = decoded<Half>(bits);
      const float outer = decoded<Half>(bits + 1);
      const float middle = inner + ((outer - inner) / 2);
      ASSERT_EQ(Half(inner).bits, bits);
      ASSERT_EQ(Half(std::nextafter(middle, inner)).bits, bits);
      ASSERT_EQ(Half(middle).bits, bits + (bits & 1));
      ASSERT_EQ(Half(std::nextafter(middle, outer)).bits, bits + 1);
    }
  }
}

TEST(Half, Float16RoundsToNearestEven) { expect_rounding_to_nearest_even<Float16>(0x7C00); }
TEST(Half, BFloat16RoundsToNearestEven) { expect_rounding_to_nearest_even<BFloat16>(0x7F80); }

TEST(Half, DecodesLandmarks) {
  EXPECT_EQ(decoded<Float16>(0x0001), 0x1p-24F);
  EXPECT_EQ(decoded<Float16>(0x3C00), 1.0F);
  EXPECT_EQ(decoded<Float16>(0xFBFF), -65504.0F);
  EXPECT_EQ(decoded<Float16>(0x7C00), INFINITY);
  EXPECT_EQ(decoded<BFloat16>(0xC020), -2.5F);
}

TEST(Half, OverflowsToInfinityAndKeepsNaN) {
  EXPECT_EQ(Float16(65519.0F).bits, 0x7BFF);
  EXPECT_EQ(Float16(65520.0F).bits, 0x7C00);
  EXPECT_EQ(Float16(-1e30F).bits, 0xFC00);
  EXPECT_EQ(BFloat16(3.4e38F).bits, 0x7F80);
  // Truncating the first payload would give infinity; rounding the second would carry into the sign.
  for (const std::uint32_t nan : {0x7F800001U, 0x7FFFFFFFU}) {
    EXPECT_TRUE(std::isnan(static_cast<float>(Float16(std::bit_cast<float>(nan)))));
    EXPECT_TRUE(std::isnan(static_cast<float>(BFloat16(std::bit_cast<float>(nan)))));
  }
}

// The known answers that Philox's authors publish for 4x32-10: zeros, ones, and the digits of pi.
TEST(Philox, GivesTheKnownAnswers) {
  using cpu::philox;
  using cpu::PhiloxBlock;
  EXPECT_EQ(philox(0, 0, 0), (PhiloxBlock{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(philox(UINT64_MAX, UINT64_MAX, UINT64_MAX),
            (PhiloxBlock{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  EXPECT_EQ(philox(0x299f31d0a4093822, 0x0370734413198a2e, 0x85a308d3243f6a88),
            (PhiloxBlock{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

}  // namespace
}  // namespace ascus
