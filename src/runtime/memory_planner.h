#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace ascus {

/// A buffer that is in use from one step to another, both included.
struct Lifetime {
  std::int64_t bytes;
  std::int64_t first;
  std::int64_t last;
};

struct MemoryPlan {
  std::vector<std::int64_t> offsets;  ///< One per buffer, each a multiple of kAlignment.
  std::int64_t bytes = 0;
};

/// Packs the buffers into one arena, so that those in use together never overlap. Best fit, in step order.
MemoryPlan plan_memory(std::span<const Lifetime> buffers);

}  // namespace ascus
