#pragma once

#include <string>
#include <vector>

#include "core/graph.h"

namespace ascus {

/// A primitive with graphs inside it, which are printed below its node.
class HasRegions {
 public:
  virtual ~HasRegions() = default;
  virtual std::vector<const Graph*> regions() const = 0;
};

/// One node a line: `%3: Float32[2] = add(%1, %2)  # model.py:12`.
std::string to_string(const Graph& graph);
std::string to_string(const Types& types);

/// The graph in Graphviz's language.
std::string to_dot(const Graph& graph);

/// The name and the attributes: `sum{axes=(0,)}`.
std::string describe(const Primitive& primitive);

}  // namespace ascus
