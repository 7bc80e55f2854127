#pragma once

#include "core/tensor.h"

// Functions whose results' shapes depend on their operands' values. In a graph those sizes are symbolic.
namespace ascus {

/// The row-major positions at which the Bool `mask` is true, as an ascending Int64 vector.
Tensor true_positions(const Tensor& mask);

}  // namespace ascus
