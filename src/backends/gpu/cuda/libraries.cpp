#include "backends/gpu/cuda/libraries.h"

#include <filesystem>

#include "backends/gpu/cuda/api.h"
#include "backends/gpu/cuda/cuda_driver.h"

namespace ascus::gpu::cuda {
namespace {

std::vector<std::string>& library_folders() {
  static std::vector<std::string> folders;
  return folders;
}

/// Without a driver, code is only compiled, which any version can do.
std::vector<int> usable_versions() {
  int newest = 13000;
  if (const Api* const driver = if_installed<Api>()) driver->cuDriverGetVersion(&newest);
  return newest >= 13000 ? std::vector{13, 12} : std::vector{12};
}

/// NVRTC opens its other half by name, and in a wheel finds it only if that has been loaded already.
void preload_builtins(const std::filesystem::path& folder) {
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(folder, unreadable)) {
    if (entry.path().filename().string().starts_with("libnvrtc-builtins.so"))
      load_any({entry.path().string()});
  }
}

}  // namespace

void set_library_folders(std::vector<std::string> folders) { library_folders() = std::move(folders); }

SharedLibrary load_library(std::string_view name, std::optional<int> version) {
  std::vector<std::string> paths;
  for (const int major : version ? std::vector{*version} : usable_versions()) {
    const std::string file = text("lib{}.so.{}", name, major);
    for (const std::filesystem::path folder : library_folders()) {
      if (!std::filesystem::exists(folder / file)) continue;
      if (name == "nvrtc") preload_builtins(folder);
      paths.push_back(folder / file);
    }
    paths.push_back(file);
  }
  try {
    return load_any(paths);
  } catch (const RuntimeError& error) {
    throw RuntimeError("{}. The extra ascus[cuda] installs it, or ascus[cuda12] for a driver before 580.",
                       error.what());
  }
}

}  // namespace ascus::gpu::cuda
