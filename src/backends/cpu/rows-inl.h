// Loops over one contiguous row, for hand-fused kernels. Included once for each Highway target.

#if defined(ASCUS_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ASCUS_ROWS_INL_H
#undef ASCUS_ROWS_INL_H
#else
#define ASCUS_ROWS_INL_H
#endif

#include <algorithm>

#include "backends/cpu/gemm_tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {

/// Calls `visit(index, count)` for each vector of a row. The count is a constant for all but the last.
template <class Visit>
HWY_INLINE HWY_FLATTEN void for_each_vector(std::int64_t size, const Visit& visit) {
  std::int64_t i = 0;
  for (; i + kLanes <= size; i += kLanes) visit(i, kLanes);
  if (i < size) visit(i, size - i);
}

/// The first `count` lanes of `v`, then `padding`.
HWY_INLINE Floats padded(Floats v, std::int64_t count, float padding) {
  return count >= kLanes ? v : hn::IfThenElse(hn::FirstN(FloatTag(), count), v, splat(padding));
}

/// The sum of `term(index, count)` over a row, in blocks.
template <class Term>
HWY_INLINE HWY_FLATTEN float sum_over(std::int64_t size, const Term& term) {
  constexpr std::int64_t kBlock = 128 * kLanes;
  double total = 0;
  for (std::int64_t i = 0; i < size;) {
    const std::int64_t end = std::min(size, i + kBlock);
    Floats even = splat(0);
    Floats odd = even;
    for (; i + 2 * kLanes <= end; i += 2 * kLanes) {
      even = hn::Add(even, term(i, kLanes));
      odd = hn::Add(odd, term(i + kLanes, kLanes));
    }
    for (; i < end; i += kLanes) even = hn::Add(even, padded(term(i, std::min(kLanes, end - i)), end - i, 0));
    total += sum_of_lanes(hn::Add(even, odd));
  }
  return static_cast<float>(total);
}

/// The largest `term(index, count)` of a row. It is arbitrary if one is NaN.
template <class Term>
HWY_INLINE HWY_FLATTEN float max_over(std::int64_t size, const Term& term) {
  Floats peak = splat(-kInfinity);
  for_each_vector(size, [&](std::int64_t i, std::int64_t count)
                            HWY_ATTR { peak = hn::Max(peak, padded(term(i, count), count, -kInfinity)); });
  return max_of_lanes(peak);
}

/// `exp` for x that is NaN or at most 88, in half the time. Subnormal results become zero.
HWY_INLINE Floats bounded_exp(Floats x) {
  // Adding this rounds to an integer, and leaves the biased exponent in the low bits.
  const Floats shifter = splat(0x1.8p23F + 127);
  const Floats shifted = hn::MulAdd(x, splat(std::numbers::log2e_v<float>), shifter);
  const Floats n = hn::Sub(shifted, shifter);
  const Floats r = hn::NegMulAdd(n, splat(kLn2Low), hn::NegMulAdd(n, splat(kLn2High), x));
  const Floats power = hn::BitCast(FloatTag(), hn::ShiftLeft<23>(hn::BitCast(IntTag(), shifted)));
  const auto vanishes = hn::Lt(x, splat(-87));
  const Floats series = polynomial(r, 1., 1., 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720);
  return hn::Mul(hn::IfThenZeroElse(vanishes, series), hn::IfThenZeroElse(vanishes, power));
}

/// The logistic function and its derivative, both accurate in the tails.
struct Logistic {
  HWY_INLINE explicit Logistic(Floats x) {
    const Floats power = bounded_exp(hn::Neg(hn::Abs(x)));
    const Floats larger = hn::Div(splat(1), hn::Add(splat(1), power));
    const Floats smaller = hn::Mul(power, larger);
    value = hn::IfThenElse(hn::Lt(x, splat(0)), smaller, larger);
    slope = hn::Mul(smaller, larger);
  }

  Floats value;
  Floats slope;
};

}  // namespace ascus::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
