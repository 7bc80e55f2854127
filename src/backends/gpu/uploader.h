#pragma once

#include <deque>
#include <mutex>

#include "backends/gpu/stream.h"

namespace ascus::gpu {

/// Sends bytes through a ring of pinned memory, so that the caller waits only for a copy on the host.
class Uploader {
 public:
  explicit Uploader(Driver& driver);

  void upload(Stream& stream, std::byte* to, const std::byte* from, std::int64_t bytes);

 private:
  struct Piece {
    std::int64_t start;  ///< In bytes ever sent; the ring's size divides it out.
    EventPtr sent;
  };

  std::mutex mutex_;
  std::byte* ring_;
  std::int64_t head_ = 0;
  std::deque<Piece> in_flight_;
};

}  // namespace ascus::gpu
