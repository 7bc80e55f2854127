#pragma once

#include <unordered_map>

#include "core/graph.h"
#include "core/interpreter.h"
#include "core/signature.h"

namespace ascus {

/// Records primitives as a graph. Those whose operands are all concrete are evaluated on the spot,
/// unless that would make a large constant out of small ones.
class Tracer : public Interpreter {
 public:
  Tensor add_input(Type type);

  /// The graph so far, with these outputs, and without the nodes that they do not need.
  Graph finish(Inputs outputs);

  const Graph& graph() const { return graph_; }
  /// The graph's value for a tensor. A concrete one becomes a constant.
  virtual Value value_of(const Tensor& tensor);
  Tensor tensor_of(Value value) const;

  Tensors process(const Primitive& primitive, Inputs inputs) override;
  bool follows(const Tensor& /*tensor*/) const override { return true; }
  std::optional<Dim> observe(const Tensor& /*count*/) override { return std::nullopt; }

 protected:
  std::vector<Value>& inputs() { return graph_.inputs; }
  virtual SourceLine source_line() const { return current_source(); }
  /// Adds the node, or finds one that will do in its place. Returns its index.
  virtual std::int32_t record(Node node) { return graph_.append(std::move(node)).node; }

 private:
  Graph graph_;
  std::unordered_map<Signature, Value, Signature::Hash> constants_;
};

bool holds_symbolic_size(const Primitive& primitive);

/// Whether a tracer evaluates this application on the spot.
bool is_folded(const Primitive& primitive, Inputs inputs, const Types& results);

/// Traces `function`, apart from whatever interpreters are active, on inputs of the examples' types.
Graph trace(const std::function<Tensors(Inputs)>& function, Inputs examples);

}  // namespace ascus
