#pragma once

#include <string_view>

namespace ascus::gpu {

/// While one lives, this user's other processes wait to build the kernel with the same `name`. They then
/// find it in a cache. PoCL needs that: it aborts when two of them fill one entry of its own cache at once.
/// Where the lock's file cannot be made, nobody waits.
class BuildLock {
 public:
  explicit BuildLock(std::string_view name);
  BuildLock(const BuildLock&) = delete;
  BuildLock& operator=(const BuildLock&) = delete;
  ~BuildLock();

 private:
  int file_;
};

}  // namespace ascus::gpu
