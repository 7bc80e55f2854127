#pragma once

#include "backends/gpu/driver.h"

namespace ascus::gpu::opencl {

/// A kernel of CLBlast. Null if that is not installed, or would be slower than a generated one.
KernelPtr multiply_by_clblast(const Product& product);

}  // namespace ascus::gpu::opencl
