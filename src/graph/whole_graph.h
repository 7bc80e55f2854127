#pragma once

#include <functional>

#include "core/graph.h"

// Plain walks over a finished graph.

namespace ascus {

/// Applies the graph's primitives in order, through `bind`, each credited to its line. `before` sees each
/// node first.
Tensors replay(const Graph& graph, Inputs inputs, const std::function<void(const Node&)>& before = nullptr);

/// The graph with numbers for its symbolic sizes.
Graph resize(Graph graph, const Sizes& sizes);

bool has_opaque_derivative(const Graph& graph);

/// Drops the nodes that no output needs. Inputs stay.
Graph eliminate_dead_code(Graph graph);

}  // namespace ascus
