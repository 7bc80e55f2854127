#pragma once

#include <vector>

#include "backends/gpu/driver.h"

namespace ascus::gpu::opencl {

/// The GPUs of every platform; with `any_kind`, then also the other devices, such as PoCL's. Throws
/// RuntimeError, saying what is missing, if there is none.
std::vector<Properties> devices(bool any_kind);

/// The driver for one of those.
std::unique_ptr<Driver> open(std::size_t index, bool any_kind);

}  // namespace ascus::gpu::opencl
