#pragma once

#include "core/tensor.h"

// Elementwise functions. Operands broadcast and are promoted to one dtype; functions that need
// fractions (exp, divide, ...) turn integers and bools into Float32.

namespace ascus {

/// `x` itself when it already has the dtype.
Tensor cast(const Tensor& x, DType dtype);
/// `x` in the dtype in which it computes.
inline Tensor widen(const Tensor& x) { return cast(x, compute_type(x.dtype())); }
/// The same elements in new storage.
Tensor copy(const Tensor& x);

Tensor negative(const Tensor& x);
Tensor abs(const Tensor& x);
Tensor sign(const Tensor& x);
Tensor square(const Tensor& x);
Tensor reciprocal(const Tensor& x);
Tensor sqrt(const Tensor& x);
Tensor rsqrt(const Tensor& x);
Tensor exp(const Tensor& x);
Tensor expm1(const Tensor& x);
Tensor log(const Tensor& x);
Tensor log1p(const Tensor& x);
Tensor sin(const Tensor& x);
Tensor cos(const Tensor& x);
Tensor tan(const Tensor& x);
Tensor tanh(const Tensor& x);
Tensor erf(const Tensor& x);
Tensor sigmoid(const Tensor& x);
Tensor relu(const Tensor& x);
Tensor relu6(const Tensor& x);
Tensor floor(const Tensor& x);
Tensor ceil(const Tensor& x);
Tensor trunc(const Tensor& x);
/// Halves go to the even neighbour.
Tensor round(const Tensor& x);
Tensor conj(const Tensor& x);
Tensor real(const Tensor& x);
Tensor imag(const Tensor& x);

Tensor isnan(const Tensor& x);
Tensor isinf(const Tensor& x);
Tensor isfinite(const Tensor& x);
Tensor logical_not(const Tensor& x);
Tensor bitwise_not(const Tensor& x);

Tensor add(const Tensor& a, const Tensor& b);
Tensor subtract(const Tensor& a, const Tensor& b);
Tensor multiply(const Tensor& a, const Tensor& b);
Tensor divide(const Tensor& a, const Tensor& b);
/// These three keep integer dtypes; an integer divided by zero gives zero.
Tensor truncate_divide(const Tensor& a, const Tensor& b);
Tensor floor_divide(const Tensor& a, const Tensor& b);
/// Has the sign of `b`, like Python's `%`.
Tensor remainder(const Tensor& a, const Tensor& b);
Tensor power(const Tensor& a, const Tensor& b);
/// As `power` with a tensor, but common exponents (2, 3, 0.5, -1) become cheaper ops.
Tensor power(const Tensor& a, const Number& b);
/// NaN if either operand is.
Tensor maximum(const Tensor& a, const Tensor& b);
Tensor minimum(const Tensor& a, const Tensor& b);

Tensor equal(const Tensor& a, const Tensor& b);
Tensor not_equal(const Tensor& a, const Tensor& b);
Tensor less(const Tensor& a, const Tensor& b);
Tensor less_equal(const Tensor& a, const Tensor& b);
Tensor greater(const Tensor& a, const Tensor& b);
Tensor greater_equal(const Tensor& a, const Tensor& b);
Tensor logical_and(const Tensor& a, const Tensor& b);
Tensor logical_or(const Tensor& a, const Tensor& b);
Tensor logical_xor(const Tensor& a, const Tensor& b);
Tensor bitwise_and(const Tensor& a, const Tensor& b);
Tensor bitwise_or(const Tensor& a, const Tensor& b);
Tensor bitwise_xor(const Tensor& a, const Tensor& b);

/// `condition` must be Bool.
Tensor where(const Tensor& condition, const Tensor& if_true, const Tensor& if_false);

/// `value` as a scalar of the dtype of `x`.
inline Tensor scalar_like(const Tensor& x, double value) { return Tensor::scalar(value, x.dtype()); }

inline Tensor operator-(const Tensor& x) { return negative(x); }
inline Tensor operator+(const Tensor& a, const Tensor& b) { return add(a, b); }
inline Tensor operator-(const Tensor& a, const Tensor& b) { return subtract(a, b); }
inline Tensor operator*(const Tensor& a, const Tensor& b) { return multiply(a, b); }
inline Tensor operator/(const Tensor& a, const Tensor& b) { return divide(a, b); }
inline Tensor operator+(const Tensor& a, double b) { return a + scalar_like(a, b); }
inline Tensor operator-(const Tensor& a, double b) { return a - scalar_like(a, b); }
inline Tensor operator*(const Tensor& a, double b) { return a * scalar_like(a, b); }
inline Tensor operator/(const Tensor& a, double b) { return a / scalar_like(a, b); }
inline Tensor operator+(double a, const Tensor& b) { return scalar_like(b, a) + b; }
inline Tensor operator-(double a, const Tensor& b) { return scalar_like(b, a) - b; }
inline Tensor operator*(double a, const Tensor& b) { return scalar_like(b, a) * b; }
inline Tensor operator/(double a, const Tensor& b) { return scalar_like(b, a) / b; }

}  // namespace ascus
