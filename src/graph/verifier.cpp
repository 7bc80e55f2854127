#include "graph/verifier.h"

#include "core/error.h"
#include "graph/whole_graph.h"

namespace ascus {
namespace {

void require_defined(const Graph& graph, Value value, std::int64_t before) {
  if (value.node < 0 || value.node >= before || value.index < 0 ||
      value.index >= std::ssize(graph.producer(value).types)) {
    throw RuntimeError("invalid graph: result {} of node {} is used where it is not defined", value.index,
                       value.node);
  }
}

}  // namespace

void verify(const Graph& graph) {
  const std::int64_t count = std::ssize(graph.nodes);
  std::vector<int> listings(count);
  for (const Value input : graph.inputs) {
    require_defined(graph, input, count);
    ++listings[input.node];
  }
  for (std::int64_t index = 0; index < count; ++index) {
    const Node& node = graph.nodes[index];
    if (listings[index] != (node.is_input() ? 1 : 0)) {
      throw RuntimeError("invalid graph: node {} is listed as an input {} times", index, listings[index]);
    }
    if (node.is_input()) continue;
    for (const Value input : node.inputs) require_defined(graph, input, index);
    const Tensors operands = placeholders(graph, node.inputs);
    if (node.types != (node.constant ? Types{node.constant.type()} : node.primitive->infer(operands))) {
      throw RuntimeError("invalid graph: node {} does not have the types that its shape rule gives", index);
    }
  }
  for (const Value output : graph.outputs) require_defined(graph, output, count);
}

}  // namespace ascus
