#pragma once

#include <string>
#include <vector>

#include "backends/gpu/driver.h"

// Each of these throws RuntimeError, saying what is missing, where it cannot work.

namespace ascus::gpu::cuda {

/// Where to look for NVIDIA's libraries before the system's own folders: in their wheels.
void set_library_folders(std::vector<std::string> folders);

std::vector<Properties> devices();
/// The driver for one of those.
std::unique_ptr<Driver> open(std::size_t index);

/// What a device of this compute capability (90 for 9.0) loads, for a source in the dialect of source.h. It
/// takes only NVRTC, and no GPU.
std::string compile(const std::string& source, int capability);

}  // namespace ascus::gpu::cuda
