#include "backends/gpu/kernel_cache.h"

#include <unistd.h>

#include <fstream>
#include <sstream>

#include "backends/gpu/build_lock.h"
#include "core/error.h"

namespace ascus::gpu {
namespace {

std::string digest(std::string_view bytes) { return text("{:016x}", std::hash<std::string_view>()(bytes)); }

/// Empty if the file cannot be read.
std::string contents(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(bytes).str();
}

/// Other processes see the whole file or none of it.
void store(const std::filesystem::path& path, const std::string& bytes) {
  std::error_code ignored;
  std::filesystem::create_directories(path.parent_path(), ignored);
  const std::filesystem::path partial = text("{}.{}.tmp", path.string(), getpid());
  std::ofstream file(partial, std::ios::binary);
  file << bytes;
  file.close();
  if (file) std::filesystem::rename(partial, path, ignored);
  std::filesystem::remove(partial, ignored);
}

}  // namespace

const Function& KernelCache::get(const std::string& source) {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<Function>& function = functions_[source];
  if (!function) function = make(source);
  return *function;
}

KernelCache::Counts KernelCache::counts() {
  const std::lock_guard lock(mutex_);
  return counts_;
}

std::vector<std::string> KernelCache::sources() {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> all;
  all.reserve(functions_.size());
  for (const auto& [source, function] : functions_) all.push_back(source);
  return all;
}

std::unique_ptr<Function> KernelCache::make(const std::string& source) {
  const std::string stem = digest(driver_.properties().target + source);
  const BuildLock lock(stem);
  const std::filesystem::path source_path = folder_ / (stem + ".c");
  const std::filesystem::path binary_path = folder_ / (stem + ".bin");
  // Drivers trust their binaries, and crash on a damaged one. So each starts with a digest of the rest.
  if (const std::string stored = contents(binary_path); stored.size() > stem.size()) {
    const std::string binary = stored.substr(stem.size());
    if (stored.starts_with(digest(binary)) && contents(source_path) == source) {
      if (std::unique_ptr<Function> function = driver_.load(binary)) {
        ++counts_.loaded;
        return function;
      }
    }
  }
  const std::string binary = driver_.compile(source);
  std::unique_ptr<Function> function = driver_.load(binary);
  if (!function)
    throw RuntimeError("{} refuses a kernel that was compiled for it", driver_.properties().name);
  ++counts_.compiled;
  store(source_path, source);
  store(binary_path, digest(binary) + binary);
  return function;
}

}  // namespace ascus::gpu
