// Float32 functions within a few units in the last place, over the whole range: they overflow, underflow
// and pass NaN on as libm does, which Highway's own do not. Included once for each Highway target.

#if defined(ASCUS_SIMD_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ASCUS_SIMD_MATH_INL_H
#undef ASCUS_SIMD_MATH_INL_H
#else
#define ASCUS_SIMD_MATH_INL_H
#endif

#include <hwy/highway.h>

#include <array>
#include <cmath>
#include <limits>
#include <numbers>

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::ScalableTag<float>;
using IntTag = hn::RebindToSigned<FloatTag>;
using Floats = hn::Vec<FloatTag>;
using Integers = hn::Vec<IntTag>;

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
// ln 2 in two parts, the first short enough for its multiples to be exact (Cody and Waite).
inline constexpr float kLn2High = 0.693359375F;  // NOLINT(modernize-use-std-numbers): short on purpose.
inline constexpr float kLn2Low = static_cast<float>(std::numbers::ln2 - double{kLn2High});

HWY_INLINE Floats splat(float value) { return hn::Set(FloatTag(), value); }

/// first + x * (rest...), by Horner's rule.
template <class... Rest>
HWY_INLINE Floats polynomial(Floats x, double first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return splat(static_cast<float>(first));
  } else {
    return hn::MulAdd(polynomial(x, rest...), x, splat(static_cast<float>(first)));
  }
}

/// Whether the processor's own maximum and minimum give their second operand where either is NaN.
constexpr bool kExtremesFavourSecond = HWY_ARCH_X86 != 0 && HWY_TARGET <= HWY_SSE4;

/// The processors' own instructions drop NaN.
template <class V>
HWY_INLINE V maximum(V a, V b) {
  if constexpr (kExtremesFavourSecond) return hn::IfThenElse(hn::IsNaN(a), a, hn::Max(a, b));
  return hn::IfThenElse(hn::Or(hn::Gt(a, b), hn::IsNaN(a)), a, b);
}
template <class V>
HWY_INLINE V minimum(V a, V b) {
  if constexpr (kExtremesFavourSecond) return hn::IfThenElse(hn::IsNaN(a), a, hn::Min(a, b));
  return hn::IfThenElse(hn::Or(hn::Lt(a, b), hn::IsNaN(a)), a, b);
}

HWY_INLINE Floats power_of_two(Integers exponent) {
  return hn::BitCast(FloatTag(), hn::ShiftLeft<23>(hn::Add(exponent, hn::Set(IntTag(), 127))));
}

/// Highway's portable reductions start from the finite extremes, and so never give an infinity back.
HWY_INLINE float max_of_lanes(Floats x) {
  const bool all_lowest = hn::AllTrue(FloatTag(), hn::Eq(x, splat(-kInfinity)));
  return all_lowest ? -kInfinity : hn::GetLane(hn::MaxOfLanes(FloatTag(), x));
}

/// exp(x) = 2^exponent * (1 + the result), from the Taylor series on [-ln 2 / 2, ln 2 / 2].
HWY_INLINE Floats split_exp(Floats x, Integers& exponent) {
  exponent = hn::NearestInt(hn::Mul(x, splat(std::numbers::log2e_v<float>)));
  const Floats n = hn::ConvertTo(FloatTag(), exponent);
  const Floats r = hn::NegMulAdd(n, splat(kLn2Low), hn::NegMulAdd(n, splat(kLn2High), x));
  return hn::MulAdd(hn::Mul(r, r), polynomial(r, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040), r);
}

HWY_INLINE Floats exp(Floats x) {
  // Lanes that would underflow to zero are kept out of the arithmetic, where they are very slow.
  const auto vanishes = hn::Lt(x, splat(-104));
  Integers exponent;
  const Floats fraction = split_exp(hn::IfThenZeroElse(vanishes, minimum(x, splat(89))), exponent);
  // Two factors, since 2^exponent alone may be out of range.
  const Integers half = hn::ShiftRight<1>(exponent);
  const Floats scaled = hn::Mul(hn::Add(fraction, splat(1)), power_of_two(half));
  return hn::IfThenZeroElse(vanishes, hn::Mul(scaled, power_of_two(hn::Sub(exponent, half))));
}

/// For |x| <= 80.
HWY_INLINE Floats moderate_expm1(Floats x) {
  Integers exponent;
  const Floats fraction = split_exp(x, exponent);
  const Floats scale = power_of_two(exponent);
  return hn::MulAdd(scale, fraction, hn::Sub(scale, splat(1)));
}

HWY_INLINE Floats expm1(Floats x) {
  const Floats moderate = moderate_expm1(maximum(minimum(x, splat(80)), splat(-80)));
  return hn::CopySign(hn::IfThenElse(hn::Gt(x, splat(80)), exp(x), moderate), x);
}

HWY_INLINE Floats tanh(Floats x) {
  const Floats magnitude = minimum(hn::Abs(x), splat(10));
  const Floats t = moderate_expm1(hn::Add(magnitude, magnitude));
  return hn::CopySign(hn::Div(t, hn::Add(t, splat(2))), x);
}

HWY_INLINE Floats log(Floats x) {
  const auto is_subnormal = hn::Lt(x, splat(std::numeric_limits<float>::min()));
  const Integers bits = hn::BitCast(IntTag(), hn::IfThenElse(is_subnormal, hn::Mul(x, splat(0x1p24F)), x));
  // x = 2^n * m, with m in [sqrt(1/2), sqrt(2)); then log m = 2 atanh(s) for s = (m - 1) / (m + 1).
  const Integers exponent =
      hn::ShiftRight<23>(hn::Sub(bits, hn::BitCast(IntTag(), splat(std::numbers::sqrt2_v<float> / 2))));
  const Floats m = hn::BitCast(FloatTag(), hn::Sub(bits, hn::ShiftLeft<23>(exponent)));
  const Floats n = hn::Sub(hn::ConvertTo(FloatTag(), exponent), hn::IfThenElseZero(is_subnormal, splat(24)));
  const Floats excess = hn::Sub(m, splat(1));
  const Floats s = hn::Div(excess, hn::Add(m, splat(1)));
  const Floats square = hn::Mul(s, s);
  // The series starts with 2s = excess - s * excess, so the rounding of s touches only small terms.
  const Floats of_m = hn::NegMulAdd(
      s, hn::NegMulAdd(square, polynomial(square, 2. / 3, 2. / 5, 2. / 7, 2. / 9), excess), excess);
  Floats result = hn::MulAdd(n, splat(kLn2High), hn::MulAdd(n, splat(kLn2Low), of_m));
  result = hn::IfThenElse(hn::Lt(x, splat(kInfinity)), result, x);
  result = hn::IfThenElse(hn::Eq(x, splat(0)), splat(-kInfinity), result);
  return hn::IfThenElse(hn::Lt(x, splat(0)), splat(std::numeric_limits<float>::quiet_NaN()), result);
}

HWY_INLINE Floats log1p(Floats x) {
  // What rounding 1 + x lost is added back, along the tangent.
  const Floats u = hn::Add(x, splat(1));
  const Floats corrected =
      hn::Add(log(u), hn::IfThenElseZero(hn::Gt(u, splat(0)), hn::Div(hn::Sub(x, hn::Sub(u, splat(1))), u)));
  return hn::IfThenElse(hn::Or(hn::Eq(u, splat(1)), hn::Eq(u, splat(kInfinity))), x, corrected);
}

HWY_INLINE Floats erf(Floats x) {
  const Floats a = minimum(hn::Abs(x), splat(6));
  const Floats square = hn::Mul(a, a);
  const Floats series = polynomial(square, 1., -1. / 3, 1. / 10, -1. / 42, 1. / 216, -1. / 1320, 1. / 9360,
                                   -1. / 75600, 1. / 685440, -1. / 6894720);
  const Floats near_zero = hn::Mul(hn::Mul(a, splat(2 * std::numbers::inv_sqrtpi_v<float>)), series);
  // Abramowitz and Stegun, 7.1.26.
  const Floats t = hn::Div(splat(1), hn::MulAdd(a, splat(0.3275911F), splat(1)));
  const Floats tail =
      hn::Mul(t, polynomial(t, 0.254829592, -0.284496736, 1.421413741, -1.453152027, 1.061405429));
  const Floats beyond = hn::NegMulAdd(tail, exp(hn::Neg(square)), splat(1));
  return hn::CopySign(hn::IfThenElse(hn::Lt(a, splat(1)), near_zero, beyond), x);
}

/// sin(x + QuarterTurns * pi / 2)
template <int QuarterTurns>
HWY_INLINE Floats shifted_sine(Floats x) {
  if (!hn::AllTrue(FloatTag(), hn::Lt(hn::Abs(x), splat(512)))) {
    // Far from zero, reducing the argument takes more bits of pi than the four parts below hold.
    std::array<float, 16> lanes{};
    hn::StoreU(x, FloatTag(), lanes.data());
    for (float& lane : lanes) lane = QuarterTurns == 0 ? std::sin(lane) : std::cos(lane);
    return hn::LoadU(FloatTag(), lanes.data());
  }
  const Integers quarters = hn::NearestInt(hn::Mul(x, splat(2 * std::numbers::inv_pi_v<float>)));
  const Floats n = hn::ConvertTo(FloatTag(), quarters);
  Floats r = x;
  // pi / 2, in parts of which all but the last are short enough for their multiples to be exact.
  for (const float part : {0x1.92p0F, 0x1.FB4p-12F, 0x1.444p-24F, 0x2.D18469898p-40F}) {
    r = hn::NegMulAdd(n, splat(part), r);
  }
  const Floats square = hn::Mul(r, r);
  const Floats sine = hn::Mul(r, polynomial(square, 1., -1. / 6, 1. / 120, -1. / 5040, 1. / 362880));
  const Floats cosine = polynomial(square, 1., -1. / 2, 1. / 24, -1. / 720, 1. / 40320, -1. / 3628800);
  const Integers quadrant = hn::Add(quarters, hn::Set(IntTag(), QuarterTurns));
  const auto is_odd = hn::RebindMask(FloatTag(), hn::TestBit(quadrant, hn::Set(IntTag(), 1)));
  const Floats sign = hn::BitCast(FloatTag(), hn::ShiftLeft<31>(hn::ShiftRight<1>(quadrant)));
  return hn::Xor(hn::IfThenElse(is_odd, cosine, sine), sign);
}

}  // namespace ascus::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
