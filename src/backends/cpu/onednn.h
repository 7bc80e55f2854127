#pragma once

#include "core/backend.h"
#include "ops/window_family.h"

// All use of oneDNN, for both its 2.6 and its 3.x API. Everything here is Float32.

namespace ascus::cpu::onednn {

/// For images that are channels-last and a weight that is row-major.
KernelPtr convolution(const Conv& conv, const Shape& input, const Shape& weight, const Shape& output);

}  // namespace ascus::cpu::onednn
