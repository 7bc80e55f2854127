#pragma once

#include <map>
#include <vector>

#include "core/graph.h"

namespace ascus {

/// A whole graph as one primitive: what a compiled function is to an eager gradient or vmap.
class Call final : public Composite {
 public:
  explicit Call(Graph graph) : graph_(std::move(graph)) {}

  const Graph& graph() const { return graph_; }

  std::string_view name() const override { return "call"; }
  Attributes attributes() const override { return {{"graph", serial_}}; }
  bool has_opaque_derivative() const override;
  Types infer(Inputs inputs) const override;
  Tensors decompose(Inputs inputs) const override;
  std::optional<Passes> split(Inputs inputs, const Mask& wanted) const override;

  /// What the evaluator has made of the graph. It is kept here so that it goes when the graph does.
  struct Plans;
  mutable std::shared_ptr<Plans> plans;

 private:
  Graph graph_;
  std::int64_t serial_ = static_cast<std::int64_t>(next_serial());
  mutable std::map<std::vector<bool>, std::optional<Passes>> passes_;
};

}  // namespace ascus
