#pragma once

#include "core/tensor.h"

// The elementary functions that are built on those of elementwise.h, and follow its rules for operands.

namespace ascus {

Tensor asin(const Tensor& x);
Tensor acos(const Tensor& x);
Tensor atan(const Tensor& x);
Tensor sinh(const Tensor& x);
Tensor cosh(const Tensor& x);
Tensor asinh(const Tensor& x);
Tensor acosh(const Tensor& x);
Tensor atanh(const Tensor& x);
/// Exact at the powers of their base.
Tensor log2(const Tensor& x);
Tensor log10(const Tensor& x);

Tensor atan2(const Tensor& y, const Tensor& x);
Tensor hypot(const Tensor& a, const Tensor& b);
Tensor logaddexp(const Tensor& a, const Tensor& b);
Tensor copysign(const Tensor& magnitude, const Tensor& sign_source);
/// The remainder with the sign of `a`. Integers stay integers, and give zero for a divisor of zero.
Tensor fmod(const Tensor& a, const Tensor& b);

}  // namespace ascus
