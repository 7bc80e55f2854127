#pragma once

#include "core/tensor.h"

// Counter-based random numbers (Philox 4x32-10). A key is an Int64[2] tensor: a seed, and the
// number of the draw. Element i depends only on the key and i, whatever the thread count or mode.

namespace ascus {

/// In [0, 1), for any floating dtype.
Tensor random_uniform(const Tensor& key, const Type& type);
/// Standard normal, for any floating dtype.
Tensor random_normal(const Tensor& key, const Type& type);
/// Standard normal restricted to [low, high].
Tensor random_truncated_normal(const Tensor& key, const Type& type, double low, double high);

/// The key of the next draw.
Tensor advance_key(const Tensor& key);

}  // namespace ascus
