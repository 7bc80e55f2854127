#include "graph/whole_graph.h"

#include <algorithm>
#include <vector>

#include "core/dimensions.h"
#include "core/error.h"
#include "core/interpreter.h"

namespace ascus {

Tensors replay(const Graph& graph, Inputs inputs, const std::function<void(const Node&)>& before) {
  ensure(inputs.size() == graph.inputs.size(), "a graph was given the wrong number of inputs");
  // Eagerly, a value's memory is free again once its last reader has run.
  ValueMap<std::int32_t> readers = readers_by_value(graph);

  ValueMap<Tensor> tensors(graph);
  for (std::size_t i = 0; i < inputs.size(); ++i) tensors[graph.inputs[i]] = inputs[i];
  const auto look_up = [&](const auto& values) {
    Tensors found;
    for (const Value value : values)
      found.push_back(--readers[value] > 0 ? tensors[value] : std::move(tensors[value]));
    return found;
  };
  for (std::int32_t index = 0; index < std::ssize(graph.nodes); ++index) {
    const Node& node = graph.nodes[index];
    if (node.constant) tensors[{index, 0}] = node.constant;
    if (!node.primitive) continue;
    if (before) before(node);
    const Crediting credit(node.source);
    std::int32_t result = 0;
    for (Tensor& output : ascus::bind(*node.primitive, look_up(node.inputs)))
      tensors[{index, result++}] = std::move(output);
  }
  return look_up(graph.outputs);
}

Graph resize(Graph graph, const Sizes& sizes) {
  for (Node& node : graph.nodes) {
    for (Type& type : node.types) type = sizes(type);
    if (PrimitivePtr resized = node.primitive ? node.primitive->resized(sizes) : nullptr)
      node.primitive = std::move(resized);
  }
  return graph;
}

bool has_opaque_derivative(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [](const Node& node) {
    return node.primitive && node.primitive->has_opaque_derivative();
  });
}

Tensors placeholders(const Graph& graph, const Values& values) {
  Tensors all;
  for (const Value value : values) all.push_back(Tensor::placeholder(graph.type(value)));
  return all;
}

ValueMap<std::int32_t> readers_by_value(const Graph& graph) {
  ValueMap<std::int32_t> readers(graph);
  for (const Node& node : graph.nodes) {
    for (const Value input : node.inputs) ++readers[input];
  }
  for (const Value output : graph.outputs) ++readers[output];
  return readers;
}

std::vector<std::int32_t> readers_by_node(const Graph& graph) {
  std::vector<std::int32_t> readers(graph.nodes.size());
  for (const Node& node : graph.nodes) {
    for (const Value input : node.inputs) ++readers[input.node];
  }
  for (const Value output : graph.outputs) ++readers[output.node];
  return readers;
}

Graph eliminate_dead_code(Graph graph) {
  std::vector<bool> live(graph.nodes.size());
  for (const Value value : graph.inputs) live[value.node] = true;
  for (const Value value : graph.outputs) live[value.node] = true;
  for (std::size_t index = graph.nodes.size(); index-- > 0;) {
    if (!live[index]) continue;
    for (const Value input : graph.nodes[index].inputs) live[input.node] = true;
  }

  std::vector<std::int32_t> moved_to(graph.nodes.size());
  std::int32_t kept = 0;
  const auto renumber = [&](auto& values) {
    for (Value& value : values) value.node = moved_to[value.node];
  };
  for (std::int32_t index = 0; index < std::ssize(graph.nodes); ++index) {
    if (!live[index]) continue;
    renumber(graph.nodes[index].inputs);
    if (kept != index) graph.nodes[kept] = std::move(graph.nodes[index]);
    moved_to[index] = kept++;
  }
  graph.nodes.resize(kept);
  renumber(graph.inputs);
  renumber(graph.outputs);
  return graph;
}

}  // namespace ascus
