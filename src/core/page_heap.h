#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>

#include "core/allocator.h"

namespace ascus {

/// The room to give a buffer that lies among others. Large tensors of one size would otherwise start in the
/// same cache sets, and a kernel that walks several of them would evict its own lines.
constexpr std::int64_t staggered(std::int64_t bytes) {
  constexpr std::int64_t kWay = 4096;
  constexpr std::int64_t kShift = 9 * kAlignment;
  return bytes < 8 * kWay ? round_up(bytes, kAlignment) : round_up(bytes - kShift, kWay) + kShift;
}

/// Huge pages from the system, cut to any size. Free neighbours merge, so memory that held small tensors can
/// hold a large one next. It takes no lock.
class PageHeap {
 public:
  /// The best fit among the free ranges; null if none is large enough.
  std::byte* take(std::int64_t bytes);
  void give(std::byte* data, std::int64_t bytes);

  /// Adds a free range of at least this size. False if the system has no room.
  bool grow(std::int64_t bytes);
  /// Returns to the system every huge page that is wholly free.
  void trim();
  /// What `trim` would return.
  std::int64_t idle_bytes() const { return idle_bytes_; }

 private:
  void insert(std::byte* data, std::int64_t bytes);
  std::int64_t erase(std::byte* data);

  std::map<std::byte*, std::int64_t> by_address_;
  std::set<std::pair<std::int64_t, std::byte*>> by_size_;
  std::int64_t idle_bytes_ = 0;
};

}  // namespace ascus
