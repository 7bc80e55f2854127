#include "core/allocator.h"

#include <malloc.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <limits>
#include <mutex>
#include <vector>

#include "core/error.h"
#include "core/fork.h"
#include "core/page_heap.h"
#include "core/poison.h"

namespace ascus {
namespace {

constexpr std::int64_t kLargestRequest = std::int64_t{1} << 60;
/// Blocks up to this size are kept in lists by size. Larger ones are cut from the page heap.
constexpr std::int64_t kLargestListed = 32 << 10;
/// Beyond its share of the peak, the cache may always hold this much.
constexpr std::int64_t kCacheAllowance = std::int64_t{16} << 20;

/// Each time that the peak has grown by this much, `malloc` is told to return what it holds idle.
constexpr std::int64_t kGrowthBetweenTrims = std::int64_t{64} << 20;

struct Diversion {
  Allocator* usual = nullptr;
  Allocator* substitute = nullptr;
};
thread_local Diversion diversion;
/// Spares most programs the look at a thread's own variable.
std::atomic<bool> has_diverted = false;

/// Made as the library loads, since the first allocation may come under another lock.
std::mutex& allocator_mutex = fork_safe_mutex(LockRank::Allocator);

class Cache {
 public:
  /// Never destroyed: tensors held by other static objects may be freed after it would be.
  static Cache& instance() {
    static auto* const cache = new Cache;
    return *cache;
  }

  std::byte* take(std::int64_t capacity) {
    const std::lock_guard lock(mutex_);
    if (live_bytes_ + capacity > limit_) {
      throw MemoryError("cannot allocate {} bytes; tensors already hold {}, and the limit is {}", capacity,
                        live_bytes_, limit_);
    }
    std::byte* data = reuse(capacity);
    if (data == nullptr) data = allocate(capacity);
    live_bytes_ += capacity;
    peak_bytes_ = std::max(peak_bytes_, live_bytes_);
    peak_reserved_bytes_ = std::max(peak_reserved_bytes_, live_bytes_ + cached_bytes());
    return data;
  }

  void give(std::byte* data, std::int64_t capacity) {
    const std::lock_guard lock(mutex_);
    live_bytes_ -= capacity;
    if (capacity > kLargestListed) {
      heap_.give(data, capacity);
    } else {
      lists_[capacity / kAlignment].push_back(data);
      listed_bytes_ += capacity;
    }
  }

  void release() {
    const std::lock_guard lock(mutex_);
    free_all();
  }

  MemoryStats stats() {
    const std::lock_guard lock(mutex_);
    const std::int64_t reserved = std::max(peak_reserved_bytes_, live_bytes_ + cached_bytes());
    return {live_bytes_, peak_bytes_, cached_bytes(), system_allocations_, reserved};
  }

  void reset_peaks(bool live, bool reserved) {
    const std::lock_guard lock(mutex_);
    if (live) peak_bytes_ = live_bytes_;
    if (reserved) peak_reserved_bytes_ = 0;
  }

  void limit(std::int64_t bytes) {
    const std::lock_guard lock(mutex_);
    limit_ = bytes;
  }

 private:
  Cache() = default;

  std::int64_t cached_bytes() const { return listed_bytes_ + heap_.idle_bytes(); }

  std::byte* reuse(std::int64_t capacity) {
    if (capacity > kLargestListed) return heap_.take(capacity);
    std::vector<std::byte*>& list = lists_[capacity / kAlignment];
    if (list.empty()) return nullptr;
    std::byte* const data = list.back();
    list.pop_back();
    listed_bytes_ -= capacity;
    return data;
  }

  std::byte* allocate(std::int64_t capacity) {
    // Shapes that keep changing would otherwise strand blocks that are too small for what comes next.
    const std::int64_t peak = std::max(peak_bytes_, live_bytes_ + capacity);
    // If freeing them has not helped at this peak, a steady step needs the gaps, and must not fault them in
    // each time.
    const std::int64_t slack = peak == peak_when_freed_ ? peak : peak / 4;
    if (live_bytes_ + capacity + cached_bytes() > peak + slack + kCacheAllowance) {
      free_all();
      peak_when_freed_ = peak;
    }
    // The NumPy arrays that weights and data came from would otherwise count towards the peak for ever.
    if (peak >= peak_when_trimmed_ + kGrowthBetweenTrims) {
      malloc_trim(0);
      peak_when_trimmed_ = peak;
    }
    std::byte* data = from_system(capacity);
    if (data == nullptr) {
      free_all();
      data = from_system(capacity);
    }
    if (data == nullptr)
      throw MemoryError("cannot allocate {} bytes; tensors already hold {}", capacity, live_bytes_);
    ++system_allocations_;
    return data;
  }

  std::byte* from_system(std::int64_t capacity) {
    if (capacity <= kLargestListed) return static_cast<std::byte*>(std::aligned_alloc(kAlignment, capacity));
    return heap_.grow(capacity) ? heap_.take(capacity) : nullptr;
  }

  void free_all() {
    for (std::vector<std::byte*>& list : lists_) {
      for (std::byte* data : std::exchange(list, {})) std::free(data);
    }
    listed_bytes_ = 0;
    heap_.trim();
  }

  std::mutex& mutex_ = allocator_mutex;
  std::array<std::vector<std::byte*>, kLargestListed / kAlignment + 1> lists_;
  PageHeap heap_;
  std::int64_t listed_bytes_ = 0;
  std::int64_t live_bytes_ = 0;
  std::int64_t peak_bytes_ = 0;
  std::int64_t peak_reserved_bytes_ = 0;
  std::int64_t peak_when_freed_ = 0;
  std::int64_t peak_when_trimmed_ = 0;
  std::int64_t limit_ = std::numeric_limits<std::int64_t>::max();
  std::int64_t system_allocations_ = 0;
};

}  // namespace

std::int64_t size_class(std::int64_t bytes) {
  const auto floor = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(bytes)));
  return round_up(bytes, std::max(kAlignment, floor / 8));
}

Block::Block(std::int64_t bytes, Allocator* allocator) : allocator_(allocator) {
  if (bytes > kLargestRequest) throw MemoryError("cannot allocate {} bytes", bytes);
  if (bytes == 0) return;
  if (has_diverted.load(std::memory_order_relaxed) && diversion.substitute != nullptr &&
      diversion.usual == allocator) {
    allocator_ = diversion.substitute;
  }
  if (allocator_ != nullptr) {
    capacity_ = bytes;
    data_ = allocator_->take(bytes);
    return;
  }
  capacity_ = bytes <= kLargestListed ? size_class(bytes) : staggered(bytes);
  data_ = Cache::instance().take(capacity_);
  set_poisoned(data_, bytes, false);
  set_poisoned(data_ + bytes, capacity_ - bytes, true);
}

Block::~Block() {
  if (data_ == nullptr) return;
  if (allocator_ != nullptr) {
    allocator_->give(data_, capacity_);
  } else {
    set_poisoned(data_, capacity_, true);
    Cache::instance().give(data_, capacity_);
  }
}

Allocator* divert_allocations(Allocator* usual, Allocator* substitute) {
  has_diverted = true;
  return std::exchange(diversion, {usual, substitute}).substitute;
}

void reset_memory_peaks(bool live, bool reserved) { Cache::instance().reset_peaks(live, reserved); }

void limit_memory(std::int64_t bytes) { Cache::instance().limit(bytes); }

MemoryStats memory_stats() { return Cache::instance().stats(); }

void release_cached_memory() { Cache::instance().release(); }

}  // namespace ascus
