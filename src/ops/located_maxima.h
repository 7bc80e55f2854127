#pragma once

#include "ops/window.h"

namespace ascus {

/// `max_pool` of a floating tensor, and the Int32 position of each maximum in the flattened spatial axes.
Tensors max_pool_with_positions(const Tensor& x, const Shape& window, const Sliding& sliding);

}  // namespace ascus
