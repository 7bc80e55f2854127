#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "backends/gpu/driver.h"

namespace ascus::gpu {

/// Compiles each source once. Binaries are kept in a folder beside their sources, for later runs. Any of its
/// files may be deleted or damaged, and it may be unwritable: that costs only the time to compile again.
class KernelCache {
 public:
  struct Counts {
    std::int64_t compiled = 0;
    std::int64_t loaded = 0;  ///< From the folder.
  };

  KernelCache(Driver& driver, std::filesystem::path folder) : driver_(driver), folder_(std::move(folder)) {}

  const Function& get(const std::string& source);
  Counts counts();
  /// Of all the kernels that this process has used.
  std::vector<std::string> sources();

 private:
  std::unique_ptr<Function> make(const std::string& source);

  Driver& driver_;
  std::filesystem::path folder_;
  std::mutex mutex_;
  std::unordered_map<std::string, std::unique_ptr<Function>> functions_;
  Counts counts_;
};

}  // namespace ascus::gpu
