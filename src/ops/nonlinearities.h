#pragma once

#include "core/tensor.h"

// Activations and other piecewise functions, each one elementwise op. At infinite arguments, they and their
// slopes take their limits.

namespace ascus {

/// Either bound may be absent; where they cross, `high` wins. At a bound the gradient goes to `x`, unless
/// `is_flat_at_bounds`.
Tensor clamp(const Tensor& x, const Tensor& low, const Tensor& high, bool is_flat_at_bounds = false);
Tensor nan_to_num(const Tensor& x, double nan, double highest, double lowest);
/// As `sign`, but zero for NaN.
Tensor sign_or_zero(const Tensor& x);

Tensor leaky_relu(const Tensor& x, const Tensor& slope);
Tensor elu(const Tensor& x, const Tensor& alpha);
Tensor celu(const Tensor& x, const Tensor& alpha);
Tensor hardsigmoid(const Tensor& x);
Tensor hardswish(const Tensor& x);
Tensor silu(const Tensor& x);
/// x * sigmoid(1.702 x)
Tensor fast_gelu(const Tensor& x);
Tensor mish(const Tensor& x);
Tensor softplus(const Tensor& x);
Tensor logsigmoid(const Tensor& x);
Tensor softsign(const Tensor& x);

}  // namespace ascus
