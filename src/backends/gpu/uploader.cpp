#include "backends/gpu/uploader.h"

#include <algorithm>
#include <cstring>

namespace ascus::gpu {
namespace {

constexpr std::int64_t kRingBytes = std::int64_t{32} << 20;
/// While one piece crosses the bus, the next is copied.
constexpr std::int64_t kLargestPiece = kRingBytes / 8;
/// Each holds one of the driver's events.
constexpr std::size_t kMostPieces = 256;

}  // namespace

Uploader::Uploader(Driver& driver) : ring_(driver.allocate_pinned(kRingBytes)) {}

void Uploader::upload(Stream& stream, std::byte* to, const std::byte* from, std::int64_t bytes) {
  const std::lock_guard lock(mutex_);
  for (std::int64_t done = 0; done < bytes;) {
    const std::int64_t size = std::min({bytes - done, kLargestPiece, kRingBytes - head_ % kRingBytes});
    while (!in_flight_.empty() &&
           (in_flight_.size() >= kMostPieces || head_ + size > in_flight_.front().start + kRingBytes)) {
      in_flight_.front().sent->wait();
      in_flight_.pop_front();
    }
    std::byte* const staged = ring_ + head_ % kRingBytes;
    std::memcpy(staged, from + done, size);
    stream.submit([&](Queue& queue) { queue.upload(to + done, staged, size); });
    in_flight_.push_back({head_, stream.fence()});
    head_ += round_up(size, kAlignment);
    done += size;
  }
}

}  // namespace ascus::gpu
