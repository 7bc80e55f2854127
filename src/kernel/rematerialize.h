#pragma once

#include "core/graph.h"

namespace ascus {

/// Where temporaries take much memory, drops those that wait across the peak but follow cheaply from others
/// which wait too, such as a BatchNorm's rectified result, and computes them again afterwards. No bit of a
/// result changes.
Graph rematerialize(Graph graph);

}  // namespace ascus
