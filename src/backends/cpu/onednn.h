#pragma once

#include "backends/cpu/gemm.h"
#include "core/backend.h"
#include "ops/window_family.h"

// All use of oneDNN, for both its 2.6 and its 3.x API. Everything here is Float32.

namespace ascus::cpu::onednn {

/// Uses the thread pool, unless called from inside it.
void multiply(const Gemm& gemm, const float* a, const float* b, float* c);

/// For images that are channels-last and a weight that is row-major.
KernelPtr convolution(const Conv& conv, const Shape& input, const Shape& weight, const Shape& output);

}  // namespace ascus::cpu::onednn
