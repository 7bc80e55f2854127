#pragma once

#include <limits>

#include "ops/elementwise.h"
#include "ops/elementwise_family.h"

// Shorthand for writing the formulas of elementwise functions, and their derivatives.

namespace ascus::formulas {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

inline Scalar operator+(Scalar a, double b) { return a + a.like(b); }
inline Scalar operator-(Scalar a, double b) { return a - a.like(b); }
inline Scalar operator*(Scalar a, double b) { return a * a.like(b); }
inline Scalar operator/(Scalar a, double b) { return a / a.like(b); }
inline Scalar operator-(double a, Scalar b) { return b.like(a) - b; }
inline Scalar operator/(double a, Scalar b) { return b.like(a) / b; }
inline Scalar operator==(Scalar a, double b) { return a == a.like(b); }
inline Scalar operator<(Scalar a, double b) { return a < a.like(b); }
inline Scalar operator>(Scalar a, double b) { return a.like(b) < a; }

inline Scalar at_least(Scalar x, double low) { return emit(Opcode::Max, x, x.like(low)); }
inline Scalar at_most(Scalar x, double high) { return emit(Opcode::Min, x, x.like(high)); }

/// Whether the sign is minus, for zeros too.
inline Scalar has_minus_sign(Scalar x) { return x + 1 / x < 0; }

inline Tensor equals(const Tensor& x, double value) { return equal(x, scalar_like(x, value)); }
inline Tensor is_below(const Tensor& x, double value) { return less(x, scalar_like(x, value)); }
inline Tensor is_above(const Tensor& x, double value) { return greater(x, scalar_like(x, value)); }
/// `x`, with `value` where `condition` holds.
inline Tensor filled(const Tensor& x, const Tensor& condition, double value) {
  return where(condition, scalar_like(x, value), x);
}
/// A divisor for quotients that are zero wherever it is.
inline Tensor nonzero(const Tensor& x) { return filled(x, equals(x, 0), 1); }

/// The derivative of a function of one operand, given its slope.
template <Tensor (*Slope)(const Tensor&)>
Derivative with_slope() {
  return {Saves::Operands, [](const Point& p) { return p.g * Slope(p.a); }};
}

}  // namespace ascus::formulas
