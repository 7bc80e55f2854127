// The instructions that work in doubles or in 64-bit integers. Included once for each Highway target.

#if defined(ASCUS_WIDE_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ASCUS_WIDE_MATH_INL_H
#undef ASCUS_WIDE_MATH_INL_H
#else
#define ASCUS_WIDE_MATH_INL_H
#endif

#include <hwy/contrib/math/math-inl.h>

#include "backends/cpu/vector_compute-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {

using DoubleTag = hn::ScalableTag<double>;
using Doubles = hn::Vec<DoubleTag>;

HWY_INLINE Doubles wide_splat(double value) { return hn::Set(DoubleTag(), value); }

/// Whether all of `x` lies between the bounds, which NaN does not.
HWY_INLINE bool all_between(Doubles x, double low, double high) {
  return hn::AllTrue(DoubleTag(), hn::And(hn::Gt(x, wide_splat(low)), hn::Lt(x, wide_splat(high))));
}

/// Highway's functions hold only on part of the range. A vector that leaves it is given to libm.
HWY_NOINLINE inline Doubles by_lanes(double (*function)(double, double), Doubles a, Doubles b) {
  std::array<double, hn::MaxLanes(DoubleTag())> left{};
  std::array<double, hn::MaxLanes(DoubleTag())> right{};
  hn::StoreU(a, DoubleTag(), left.data());
  hn::StoreU(b, DoubleTag(), right.data());
  for (std::size_t i = 0; i < left.size(); ++i) left[i] = function(left[i], right[i]);
  return hn::LoadU(DoubleTag(), left.data());
}

HWY_INLINE Doubles wide_exp(Doubles x) {
  if (all_between(x, -700, 700)) return hn::Exp(DoubleTag(), x);
  return by_lanes([](double a, double) { return std::exp(a); }, x, x);
}

HWY_INLINE Doubles wide_log(Doubles x) {
  if (all_between(x, 1e-300, 1e300)) return hn::Log(DoubleTag(), x);
  return by_lanes([](double a, double) { return std::log(a); }, x, x);
}

/// For floats held as doubles, whose spare digits absorb the error of going through a logarithm.
HWY_INLINE Doubles power_of_floats(Doubles base, Doubles exponent) {
  const DoubleTag d;
  const auto has_real_power = hn::Or(hn::Gt(base, hn::Zero(d)), hn::Eq(hn::Round(exponent), exponent));
  if (!hn::AllTrue(d, has_real_power) || !all_between(hn::Abs(base), 0, 1e300) ||
      !all_between(exponent, -1e300, 1e300)) {
    return by_lanes([](double a, double b) { return std::pow(a, b); }, base, exponent);
  }
  const Doubles logarithm = hn::Mul(exponent, hn::Log(d, hn::Abs(base)));
  const Doubles size = hn::Exp(d, hn::Min(hn::Max(logarithm, wide_splat(-200)), wide_splat(200)));
  const Doubles half = hn::Mul(exponent, wide_splat(0.5));
  return hn::IfThenElse(hn::Eq(hn::Round(half), half), size, hn::CopySign(size, base));
}

/// For floats held as doubles. While the quotient is short, its product with the divisor is exact.
HWY_INLINE Doubles remainder_of_floats(Doubles a, Doubles b) {
  const Doubles quotient = hn::Trunc(hn::Div(a, b));
  if (!all_between(quotient, -0x1p28, 0x1p28) || !all_between(b, -1e300, 1e300))
    return by_lanes([](double x, double y) { return std::fmod(x, y); }, a, b);
  return hn::CopySign(hn::NegMulAdd(quotient, b, a), a);
}

/// Applies a function of doubles to floats, as many at a time as fit.
template <Doubles (*Function)(Doubles, Doubles)>
HWY_INLINE Floats through_doubles(Floats a, Floats b) {
  const DoubleTag d;
  const hn::Rebind<float, DoubleTag> part;
  std::array<float, hn::MaxLanes(FloatTag())> left;
  std::array<float, hn::MaxLanes(FloatTag())> right;
  hn::StoreU(a, FloatTag(), left.data());
  hn::StoreU(b, FloatTag(), right.data());
  for (std::size_t i = 0; i < left.size(); i += hn::Lanes(d)) {
    const Doubles result =
        Function(hn::PromoteTo(d, hn::LoadU(part, &left[i])), hn::PromoteTo(d, hn::LoadU(part, &right[i])));
    // Not every target's demotion overflows to infinity.
    std::array<double, hn::MaxLanes(DoubleTag())> wide;
    hn::StoreU(result, d, wide.data());
    for (std::size_t k = 0; k < wide.size(); ++k) left[i + k] = static_cast<float>(wide[k]);
  }
  return hn::LoadU(FloatTag(), left.data());
}

/// Integers wrap. Returns nothing for an instruction that has no vector form.
template <Opcode Op, class D, class V>
HWY_INLINE auto compute_integers(D d, V a, V b, V c) {
  using enum Opcode;
  constexpr bool kAsForFloats = Op == Negate || Op == Abs || Op == Add || Op == Subtract || Op == Multiply ||
                                (Op >= And && Op <= Less) || Op == Select;
  // clang-format off
  if constexpr (kAsForFloats) return compute<Op>(d, a, b, c);
  else if constexpr (Op == Max) return hn::Max(a, b);
  else if constexpr (Op == Min) return hn::Min(a, b);
  else if constexpr (Op == LessEqual) return hn::IfThenZeroElse(hn::Lt(b, a), hn::Set(d, 1));
  // clang-format on
}

/// `compute`, and the instructions that are too long to be worth chaining in registers.
template <Opcode Op, class D, class V>
HWY_INLINE auto compute_any(D d, V a, V b, V c) {
  using enum Opcode;
  constexpr bool kSingle = std::is_same_v<hn::TFromD<D>, float>;
  // clang-format off
  if constexpr (std::is_integral_v<hn::TFromD<D>>) return compute_integers<Op>(d, a, b, c);
  else if constexpr (Op == Tan && kSingle) return hn::Div(shifted_sine<0>(a), shifted_sine<1>(a));
  else if constexpr (Op == Power && kSingle) return through_doubles<power_of_floats>(a, b);
  else if constexpr (Op == Remainder && kSingle) return through_doubles<remainder_of_floats>(a, b);
  else if constexpr (Op == Exp && !kSingle) return wide_exp(a);
  else if constexpr (Op == Log && !kSingle) return wide_log(a);
  else return compute<Op>(d, a, b, c);
  // clang-format on
}

}  // namespace ascus::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
