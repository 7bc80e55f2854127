#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace ascus {

inline constexpr std::int64_t kAlignment = 64;

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) {
  return a > 0 ? (a - 1) / b + 1 : (a + b - 1) / b;
}
constexpr std::int64_t round_up(std::int64_t a, std::int64_t multiple) {
  return ceil_div(a, multiple) * multiple;
}

struct MemoryStats {
  std::int64_t live_bytes = 0;
  std::int64_t peak_bytes = 0;
  std::int64_t cached_bytes = 0;
  std::int64_t system_allocations = 0;
  std::int64_t peak_reserved_bytes = 0;  ///< Of the live and the cached together.
};

/// A source of memory other than the host's own cache. It outlives its blocks.
class Allocator {
 public:
  virtual ~Allocator() = default;

  /// Aligned to `kAlignment` at least. Throws MemoryError when there is no room.
  virtual std::byte* take(std::int64_t bytes) = 0;
  virtual void give(std::byte* data, std::int64_t bytes) noexcept = 0;
};

/// Uninitialised memory, which returns to its allocator when destroyed. That of the host keeps freed blocks
/// and reuses them, so a steady training step takes no page faults.
class Block {
 public:
  Block() = default;
  /// From the host, if there is no `allocator`. Throws MemoryError when there is no room.
  explicit Block(std::int64_t bytes, Allocator* allocator = nullptr);
  /// Adopts what was taken from `allocator`.
  Block(std::byte* data, std::int64_t bytes, Allocator& allocator)
      : data_(data), capacity_(bytes), allocator_(&allocator) {}
  Block(Block&& other) noexcept { *this = std::move(other); }
  Block& operator=(Block&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(capacity_, other.capacity_);
    std::swap(allocator_, other.allocator_);
    return *this;
  }
  ~Block();

  std::byte* data() const { return data_; }

 private:
  std::byte* data_ = nullptr;
  std::int64_t capacity_ = 0;
  Allocator* allocator_ = nullptr;
};

/// Eight classes per doubling: similar sizes share blocks, and at most an eighth is wasted.
std::int64_t size_class(std::int64_t bytes);

/// Has this thread take from `substitute` the blocks that it would take from `usual`, which is null for the
/// host. Null ends that. Returns the substitute that held before.
Allocator* divert_allocations(Allocator* usual, Allocator* substitute);

// These are about the host's cache.

MemoryStats memory_stats();
/// Starts either peak again from the present figure.
void reset_memory_peaks(bool live, bool reserved);
/// The most that live blocks may hold.
void limit_memory(std::int64_t bytes);

/// Returns every cached block to the system.
void release_cached_memory();

}  // namespace ascus
