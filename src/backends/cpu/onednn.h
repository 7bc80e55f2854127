#pragma once

#include "core/backend.h"
#include "ops/quantized.h"
#include "ops/window_family.h"

// All use of oneDNN, for both its 2.6 and its 3.x API.

namespace ascus::cpu::onednn {

/// In Float32, for images that are channels-last and a weight that is row-major.
KernelPtr convolution(const Conv& conv, const Shape& input, const Shape& weight, const Shape& output);

/// Whether its sums are exact here. Without VNNI, x86 adds pairs of products in 16 bits, which saturate.
bool sums_exactly(const IntegerConv& conv);
KernelPtr convolution(const IntegerConv& conv, Lowering& lowering);

}  // namespace ascus::cpu::onednn
