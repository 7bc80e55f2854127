#include "core/allocator.h"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <map>
#include <mutex>
#include <vector>

#include "core/error.h"

namespace ascus {
namespace {

constexpr std::int64_t kHugePage = std::int64_t{2} << 20;
constexpr std::int64_t kLargestRequest = std::int64_t{1} << 60;
/// The cache may always hold this much beyond its share of the peak.
constexpr std::int64_t kCacheAllowance = std::int64_t{32} << 20;

/// Eight classes per doubling: similar sizes share blocks, and at most an eighth is wasted.
std::int64_t size_class(std::int64_t bytes) {
  const auto floor = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(bytes)));
  return round_up(bytes, std::max(kAlignment, floor / 8));
}

std::byte* system_allocate(std::int64_t bytes) {
  const bool huge = bytes >= kHugePage;
  void* data = nullptr;
  if (posix_memalign(&data, huge ? kHugePage : kAlignment, bytes) != 0) return nullptr;
  if (huge) madvise(data, bytes, MADV_HUGEPAGE);
  return static_cast<std::byte*>(data);
}

class Cache {
 public:
  /// Never destroyed: tensors held by other static objects may be freed after it would be.
  static Cache& instance() {
    static auto* const cache = new Cache;
    return *cache;
  }

  std::byte* take(std::int64_t capacity) {
    const std::lock_guard lock(mutex_);
    std::byte* data = nullptr;
    if (auto& blocks = free_[capacity]; !blocks.empty()) {
      data = blocks.back();
      blocks.pop_back();
      stats_.cached_bytes -= capacity;
    } else {
      data = allocate(capacity);
    }
    stats_.live_bytes += capacity;
    stats_.peak_bytes = std::max(stats_.peak_bytes, stats_.live_bytes);
    return data;
  }

  void give(std::byte* data, std::int64_t capacity) {
    const std::lock_guard lock(mutex_);
    free_[capacity].push_back(data);
    stats_.live_bytes -= capacity;
    stats_.cached_bytes += capacity;
  }

  void release() {
    const std::lock_guard lock(mutex_);
    free_all();
  }

  MemoryStats stats() {
    const std::lock_guard lock(mutex_);
    return stats_;
  }

 private:
  Cache() {
    // A child forked while another thread allocates would inherit a lock that nobody releases.
    const auto unlock = [] { instance().mutex_.unlock(); };
    pthread_atfork([] { instance().mutex_.lock(); }, unlock, unlock);
  }

  std::byte* allocate(std::int64_t capacity) {
    // Shapes that keep changing would otherwise strand a block in every class.
    const std::int64_t peak = std::max(stats_.peak_bytes, stats_.live_bytes + capacity);
    if (stats_.live_bytes + capacity + stats_.cached_bytes > peak + peak / 2 + kCacheAllowance) free_all();
    std::byte* data = system_allocate(capacity);
    if (data == nullptr) {
      free_all();
      data = system_allocate(capacity);
    }
    if (data == nullptr) {
      throw MemoryError("cannot allocate {} bytes; tensors already hold {}", capacity, stats_.live_bytes);
    }
    ++stats_.system_allocations;
    return data;
  }

  void free_all() {
    for (const auto& [capacity, blocks] : free_) {
      for (std::byte* data : blocks) std::free(data);
    }
    free_.clear();
    stats_.cached_bytes = 0;
  }

  std::mutex mutex_;
  std::map<std::int64_t, std::vector<std::byte*>> free_;
  MemoryStats stats_;
};

}  // namespace

Block::Block(std::int64_t bytes) {
  if (bytes > kLargestRequest) throw MemoryError("cannot allocate {} bytes", bytes);
  if (bytes == 0) return;
  capacity_ = size_class(bytes);
  data_ = Cache::instance().take(capacity_);
}

Block::~Block() {
  if (data_ != nullptr) Cache::instance().give(data_, capacity_);
}

MemoryStats memory_stats() { return Cache::instance().stats(); }

void release_cached_memory() { Cache::instance().release(); }

}  // namespace ascus
