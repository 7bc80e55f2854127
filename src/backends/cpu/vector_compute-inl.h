// What each instruction does to vectors. Included once for each Highway target.

#if defined(ASCUS_VECTOR_COMPUTE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ASCUS_VECTOR_COMPUTE_INL_H
#undef ASCUS_VECTOR_COMPUTE_INL_H
#else
#define ASCUS_VECTOR_COMPUTE_INL_H
#endif

#include "backends/cpu/simd_math-inl.h"
#include "core/scalar.h"

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {

/// Returns nothing for an instruction that has no vector form.
template <Opcode Op, class D, class V>
HWY_INLINE auto compute(D d, V a, V b, V c) {
  using enum Opcode;
  constexpr bool kSingle = std::is_same_v<hn::TFromD<D>, float>;
  // clang-format off
  if constexpr (Op == Negate) return hn::Neg(a);
  else if constexpr (Op == Abs) return hn::Abs(a);
  else if constexpr (Op == Sqrt) return hn::Sqrt(a);
  else if constexpr (Op == Floor) return hn::Floor(a);
  else if constexpr (Op == Ceil) return hn::Ceil(a);
  else if constexpr (Op == Trunc) return hn::Trunc(a);
  else if constexpr (Op == Round) return hn::Round(a);
  else if constexpr (Op == Exp && kSingle) return exp(a);
  else if constexpr (Op == Expm1 && kSingle) return expm1(a);
  else if constexpr (Op == Log && kSingle) return log(a);
  else if constexpr (Op == Log1p && kSingle) return log1p(a);
  else if constexpr (Op == Sin && kSingle) return shifted_sine<0>(a);
  else if constexpr (Op == Cos && kSingle) return shifted_sine<1>(a);
  else if constexpr (Op == Tanh && kSingle) return tanh(a);
  else if constexpr (Op == Erf && kSingle) return erf(a);
  else if constexpr (Op == Add) return hn::Add(a, b);
  else if constexpr (Op == Subtract) return hn::Sub(a, b);
  else if constexpr (Op == Multiply) return hn::Mul(a, b);
  else if constexpr (Op == Divide) return hn::Div(a, b);
  else if constexpr (Op == Max) return maximum(a, b);
  else if constexpr (Op == Min) return minimum(a, b);
  else if constexpr (Op == And) return hn::And(a, b);
  else if constexpr (Op == Or) return hn::Or(a, b);
  else if constexpr (Op == Xor) return hn::Xor(a, b);
  else if constexpr (Op == Equal) return hn::IfThenElseZero(hn::Eq(a, b), hn::Set(d, 1));
  else if constexpr (Op == NotEqual) return hn::IfThenZeroElse(hn::Eq(a, b), hn::Set(d, 1));
  else if constexpr (Op == Less) return hn::IfThenElseZero(hn::Lt(a, b), hn::Set(d, 1));
  else if constexpr (Op == LessEqual) return hn::IfThenElseZero(hn::Le(a, b), hn::Set(d, 1));
  else if constexpr (Op == Select) return hn::IfThenElse(hn::Eq(a, hn::Zero(d)), c, b);
  // clang-format on
}

}  // namespace ascus::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
