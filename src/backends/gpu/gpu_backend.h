#pragma once

#include <functional>
#include <string>

#include "core/backend.h"

namespace ascus::gpu {

/// The back end of the GPU that has been opened.
const Backend& gpu_backend();

/// Sets who hears, once for each, of the ops that the GPU lacks and the host runs instead. It may throw.
void on_host_fallback(std::function<void(const std::string& op)> listener);

}  // namespace ascus::gpu
