#pragma once

#include "core/tensor.h"

namespace ascus {

/// NumPy's matmul: vectors are promoted and batch axes broadcast. The dtypes must be equal.
Tensor matmul(const Tensor& a, const Tensor& b);

/// `x @ weight.T + bias` over the last axis of `x`, for a weight of shape [out, in]. `bias` may be absent.
Tensor dense(const Tensor& x, const Tensor& weight, const Tensor& bias = {});

}  // namespace ascus
