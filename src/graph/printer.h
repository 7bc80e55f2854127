#pragma once

#include <string>

#include "core/graph.h"

namespace ascus {

/// One node a line: `%3: Float32[2] = add(%1, %2)  # model.py:12`.
std::string to_string(const Graph& graph);

/// The name and the attributes: `sum{axes=(0,)}`.
std::string describe(const Primitive& primitive);

}  // namespace ascus
