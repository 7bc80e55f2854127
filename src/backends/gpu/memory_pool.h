#pragma once

#include <map>
#include <mutex>
#include <span>
#include <unordered_map>
#include <vector>

#include "backends/gpu/stream.h"

namespace ascus::gpu {

/// A cache of device memory, ordered by stream: a block that is given back may still be in use by queued
/// work, so only the stream that took it gets it again. Its next work comes after that anyway.
class MemoryPool {
 public:
  /// What a stream does about a block that other streams may still be using.
  enum class IfBusy : std::uint8_t { WaitOnDevice, TakeAnother };

  /// `synchronize` waits for every stream.
  MemoryPool(Driver& driver, std::function<void()> synchronize)
      : driver_(driver), synchronize_(std::move(synchronize)), limit_(driver.properties().memory_bytes) {}

  std::byte* take(std::int64_t bytes, Stream& stream, IfBusy if_busy);
  /// `users` are the streams that may have been given its address.
  void give(std::byte* address, std::span<Stream* const> users);

  /// Returns every idle block to the driver.
  void release();
  void limit(std::int64_t bytes);
  MemoryStats stats();
  void reset_peaks(bool live, bool reserved);

 private:
  struct Live {
    Stream* stream;
    std::int64_t capacity;
    std::uint64_t taken_at;
  };
  struct Idle {
    std::byte* address;
    std::vector<EventPtr> last_uses;  ///< By other streams.
  };

  std::byte* reuse(std::int64_t capacity, Stream& stream, IfBusy if_busy);
  std::byte* allocate(std::int64_t capacity);
  void free_idle();

  Driver& driver_;
  std::function<void()> synchronize_;
  std::mutex mutex_;
  std::unordered_map<std::byte*, Live> live_;
  /// By stream and capacity. The last one given is the next one taken, which keeps a step's addresses steady.
  std::map<std::pair<std::uint64_t, std::int64_t>, std::vector<Idle>> idle_;
  MemoryStats stats_;
  std::int64_t limit_;
};

}  // namespace ascus::gpu
