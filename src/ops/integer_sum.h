#pragma once

#include "core/tensor.h"

namespace ascus {

/// The Int64 sum of bools or integers, without an Int64 copy of them, which may be eight times their size.
Tensor integer_sum(const Tensor& x, const Axes& axes, bool keepdims = false);

}  // namespace ascus
