#pragma once

#include "core/graph.h"

namespace ascus {

/// The same function, with the composites that have no sharding rule decomposed, and without what would make
/// ranks gather tensors needlessly.
Graph prepare_for_sharding(const Graph& graph);

}  // namespace ascus
