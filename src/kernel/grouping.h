#pragma once

#include <cstdint>
#include <vector>

#include "core/graph.h"

namespace ascus {

/// Which elementwise and reduce nodes will share a kernel.
struct Grouping {
  struct Group {
    Shape domain;
    std::vector<std::int32_t> members;  ///< Ascending. The kernel runs in the place of the last.
  };

  static constexpr std::int32_t kNone = -1;

  std::vector<Group> groups;           ///< Some are empty.
  std::vector<std::int32_t> group_of;  ///< By node; kNone for those that do not fuse.
  /// By node: a graph output, or read by a node that does not fuse.
  std::vector<bool> escapes;
  /// By node: cheaper for another kernel over the same domain to compute again than to load.
  std::vector<bool> is_recomputed;
};

/// One greedy pass. A group stays open until something outside it reads one of its values. Open groups
/// have no readers, so merging them can never make a cycle.
Grouping group_for_fusion(const Graph& graph);

}  // namespace ascus
