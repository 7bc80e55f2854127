#pragma once

#include "core/graph.h"

namespace ascus {

/// Replaces the elementwise and reduce nodes by `Fused` ones, and drops the values that then stay in
/// registers.
Graph fuse(const Graph& graph);

}  // namespace ascus
