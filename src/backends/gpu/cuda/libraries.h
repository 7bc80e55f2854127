#pragma once

#include <optional>
#include <string_view>

#include "backends/gpu/imports.h"

namespace ascus::gpu::cuda {

/// `lib<name>.so.<version>`, from a wheel or the system. Without a `version` it is that of CUDA: 13 or 12,
/// whichever is the newest that the driver runs.
SharedLibrary load_library(std::string_view name, std::optional<int> version = std::nullopt);

/// The functions of a library that Ascus can do without; null if it is not installed.
template <class Functions>
const Functions* if_installed() {
  static const Functions* const loaded = []() -> const Functions* {
    try {
      return new Functions();
    } catch (const RuntimeError&) {
      return nullptr;
    }
  }();
  return loaded;
}

}  // namespace ascus::gpu::cuda
