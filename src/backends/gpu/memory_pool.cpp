#include "backends/gpu/memory_pool.h"

#include <algorithm>

#include "core/error.h"

namespace ascus::gpu {
namespace {

constexpr std::int64_t kSmallestBlock = 512;
/// Beyond twice the peak, the cache may always hold this much.
constexpr std::int64_t kCacheAllowance = std::int64_t{256} << 20;

}  // namespace

std::byte* MemoryPool::take(std::int64_t bytes, Stream& stream, IfBusy if_busy) {
  const std::int64_t capacity = size_class(round_up(bytes, kSmallestBlock));
  const std::lock_guard lock(mutex_);
  std::byte* address = reuse(capacity, stream, if_busy);
  if (address == nullptr) address = allocate(capacity);
  if (address == nullptr) {
    const Properties& device = driver_.properties();
    throw MemoryError(
        "cannot allocate {} bytes on the GPU ({}): tensors already hold {} of its {}{}", bytes, device.name,
        stats_.live_bytes, device.memory_bytes,
        limit_ < device.memory_bytes ? text(", and set_memory allows {}", limit_) : std::string());
  }
  live_.emplace(address, Live{&stream, capacity, next_serial()});
  stats_.live_bytes += capacity;
  stats_.peak_bytes = std::max(stats_.peak_bytes, stats_.live_bytes);
  stats_.peak_reserved_bytes = std::max(stats_.peak_reserved_bytes, stats_.live_bytes + stats_.cached_bytes);
  return address;
}

void MemoryPool::give(std::byte* address, std::span<Stream* const> users) {
  const std::lock_guard lock(mutex_);
  const Live block = live_.extract(address).mapped();
  stats_.live_bytes -= block.capacity;
  Idle idle{address};
  for (Stream* const user : users) {
    if (user != block.stream && user->was_used_since(block.taken_at)) idle.last_uses.push_back(user->fence());
  }
  idle_[{block.stream->id(), block.capacity}].push_back(std::move(idle));
  stats_.cached_bytes += block.capacity;
}

std::byte* MemoryPool::reuse(std::int64_t capacity, Stream& stream, IfBusy if_busy) {
  const auto found = idle_.find({stream.id(), capacity});
  if (found == idle_.end()) return nullptr;
  std::vector<Idle>& blocks = found->second;
  const auto block = std::ranges::find_if(blocks.rbegin(), blocks.rend(), [&](const Idle& idle) {
    return if_busy == IfBusy::WaitOnDevice || std::ranges::all_of(idle.last_uses, &Event::is_done);
  });
  if (block == blocks.rend()) return nullptr;
  for (const EventPtr& use : block->last_uses) stream.wait_for(*use);
  std::byte* const address = block->address;
  blocks.erase(std::next(block).base());
  stats_.cached_bytes -= capacity;
  return address;
}

std::byte* MemoryPool::allocate(std::int64_t capacity) {
  if (stats_.live_bytes + capacity > limit_) return nullptr;
  // Shapes that keep changing would otherwise strand blocks until other programs have no memory left.
  if (stats_.live_bytes + stats_.cached_bytes + capacity > limit_ ||
      stats_.cached_bytes > 2 * stats_.peak_bytes + kCacheAllowance) {
    free_idle();
  }
  std::byte* address = driver_.allocate(capacity);
  if (address == nullptr) {
    free_idle();
    address = driver_.allocate(capacity);
  }
  if (address != nullptr) ++stats_.system_allocations;
  return address;
}

void MemoryPool::free_idle() {
  synchronize_();
  stats_.cached_bytes = 0;
  for (const auto& [kind, blocks] : std::exchange(idle_, {})) {
    for (const Idle& block : blocks) driver_.free(block.address);
  }
}

void MemoryPool::release() {
  const std::lock_guard lock(mutex_);
  free_idle();
}

void MemoryPool::limit(std::int64_t bytes) {
  const std::lock_guard lock(mutex_);
  limit_ = std::min(bytes, driver_.properties().memory_bytes);
  if (stats_.live_bytes + stats_.cached_bytes > limit_) free_idle();
}

MemoryStats MemoryPool::stats() {
  const std::lock_guard lock(mutex_);
  return stats_;
}

void MemoryPool::reset_peaks(bool live, bool reserved) {
  const std::lock_guard lock(mutex_);
  if (live) stats_.peak_bytes = stats_.live_bytes;
  if (reserved) stats_.peak_reserved_bytes = stats_.live_bytes + stats_.cached_bytes;
}

}  // namespace ascus::gpu
