#pragma once

#include <span>

#include "core/graph.h"

namespace ascus {

/// Moves each node that computes new state to the first place where it can overwrite the old. A weight is
/// then updated while its gradient is in cache, and the gradients never all exist at once. The graph's last
/// outputs belong in the inputs listed in `updated`.
Graph update_early(const Graph& graph, std::span<const std::int32_t> updated);

}  // namespace ascus
