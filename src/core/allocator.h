#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace ascus {

inline constexpr std::int64_t kAlignment = 64;

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }
constexpr std::int64_t round_up(std::int64_t a, std::int64_t multiple) {
  return ceil_div(a, multiple) * multiple;
}

/// Uninitialised host memory from the caching allocator, to which it returns when destroyed.
/// Freed blocks are kept and reused, so a steady training step takes no page faults.
class Block {
 public:
  Block() = default;
  /// Throws MemoryError when the system has no room.
  explicit Block(std::int64_t bytes);
  Block(Block&& other) noexcept : data_(std::exchange(other.data_, nullptr)), capacity_(other.capacity_) {}
  Block& operator=(Block&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(capacity_, other.capacity_);
    return *this;
  }
  ~Block();

  std::byte* data() const { return data_; }

 private:
  std::byte* data_ = nullptr;
  std::int64_t capacity_ = 0;
};

struct MemoryStats {
  std::int64_t live_bytes = 0;
  std::int64_t peak_bytes = 0;
  std::int64_t cached_bytes = 0;
  std::int64_t system_allocations = 0;
};
MemoryStats memory_stats();

/// Returns every cached block to the system.
void release_cached_memory();

}  // namespace ascus
