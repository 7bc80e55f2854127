#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/graph.h"

// Plain walks over a finished graph.

namespace ascus {

/// Applies the graph's primitives in order, through `bind`, each credited to its line. `before` sees each
/// node first.
Tensors replay(const Graph& graph, Inputs inputs, const std::function<void(const Node&)>& before = nullptr);

/// The graph with numbers for its symbolic sizes.
Graph resize(Graph graph, const Sizes& sizes);

bool has_opaque_derivative(const Graph& graph);

/// Stand-ins for some of the graph's values, to ask a primitive's rules with.
Tensors placeholders(const Graph& graph, const Values& values);

/// How often each value is read, as an operand or as an output.
ValueMap<std::int32_t> readers_by_value(const Graph& graph);
/// The same, for all of a node's results together.
std::vector<std::int32_t> readers_by_node(const Graph& graph);

/// Drops the nodes that no output needs. Inputs stay.
Graph eliminate_dead_code(Graph graph);

}  // namespace ascus
