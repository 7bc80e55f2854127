#pragma once

#include "core/graph.h"

namespace ascus {

/// Throws unless every value is defined before its use, every input is listed once, and every node
/// has the types that its shape rule gives.
void verify(const Graph& graph);

}  // namespace ascus
