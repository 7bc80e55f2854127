#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <type_traits>

#include "backends/gpu/imports.h"

namespace ascus::gpu::cuda {

/// `lib<name>.so.<version>`, from a wheel or the system. Without a `version` it is that of CUDA: 13 or 12,
/// whichever is the newest that the driver runs.
SharedLibrary load_library(std::string_view name, std::optional<int> version = std::nullopt);

/// One of a library's descriptors, which lies on the host.
template <class Handle, class Create, class Destroy, class... Args>
auto make_descriptor(const Create& create, const Destroy& destroy, Args... args) {
  Handle handle = nullptr;
  create(&handle, args...);
  return std::shared_ptr<std::remove_pointer_t<Handle>>(handle, destroy.unchecked);
}

}  // namespace ascus::gpu::cuda
