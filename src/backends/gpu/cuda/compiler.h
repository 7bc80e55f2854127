#pragma once

#include <string>

namespace ascus::gpu::cuda {

inline constexpr int kGroupSize = 256;

/// All that, besides the source and the capability, decides what `compile` gives.
std::string compiler_identity();

}  // namespace ascus::gpu::cuda
