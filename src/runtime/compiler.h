#pragma once

#include <span>

#include "core/graph.h"
#include "runtime/executable.h"

namespace ascus {

/// Sees the graph after each pass.
using PassObserver = std::function<void(std::string_view pass, const Graph&)>;

/// The passes that do not depend on strides: decompose what the back end declines, simplify, fuse.
Graph optimize(const Graph& graph, const PassObserver& observer = nullptr);

/// Chooses kernels and layouts for an optimized graph, and plans its memory. The graph's last outputs
/// are not returned, but written to the inputs listed in `updated`.
Executable lower(const Graph& optimized, const Operands& inputs, std::span<const std::int32_t> updated = {});

}  // namespace ascus
