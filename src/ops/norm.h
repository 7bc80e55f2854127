#pragma once

#include "core/tensor.h"

namespace ascus {

/// `sum(abs(x) ** order) ** (1 / order)`, or its limit; order zero counts what is not zero. The result is
/// real, and integers give Float32. The gradient is zero where the norm is.
Tensor vector_norm(const Tensor& x, double order, const Axes& axes, bool keepdims);

/// The norm of the difference of each row of `a` [..., p, m] and each of `b` [..., r, m], as [..., p, r].
Tensor row_distances(const Tensor& a, const Tensor& b, double order);

}  // namespace ascus
