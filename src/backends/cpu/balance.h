#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>

#include "core/function_ref.h"

// Loops whose threads finish together even when they run at different speeds, as on shared or hybrid cores.

namespace ascus::cpu {

struct Range {
  std::int64_t first;
  std::int64_t last;

  std::int64_t size() const { return last - first; }
};

/// One thread's way through a loop: piece by piece through its own share, then through what others have left.
class Claims {
 public:
  struct alignas(64) Share {
    std::atomic<std::int64_t> next;
    std::int64_t last;
  };

  Claims(std::span<Share> shares, std::size_t own, std::int64_t piece)
      : shares_(shares), own_(own), piece_(piece) {}

  std::optional<Range> next();
  void for_each(FunctionRef<void(std::int64_t)> visit);

 private:
  std::span<Share> shares_;
  std::size_t own_;
  std::int64_t piece_;
  std::size_t finished_ = 0;
};

/// Calls `worker` once on each thread that gets at least `grain` of the `count` items.
void with_claims(std::int64_t count, std::int64_t grain, FunctionRef<void(Claims&)> worker);

/// `parallel_for`, except that a thread may get several ranges.
void balanced_for(std::int64_t count, std::int64_t grain, FunctionRef<void(std::int64_t, std::int64_t)> body);

}  // namespace ascus::cpu
