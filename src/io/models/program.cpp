#include "io/models/program.h"

#include "core/error.h"
#include "graph/whole_graph.h"
#include "ops/host_call.h"

namespace ascus::io {

Program Program::from(const CapturedFunction& function, const std::vector<std::string>& names, Item nesting,
                      Inputs fixed) {
  Program program{function.whole(), {}, function.written(), function.symbols(), std::move(nesting)};
  for (const Tensor& value : fixed) program.weights.push_back({"", value.frozen()});
  for (std::size_t& position : program.written) position += fixed.size();
  for (std::size_t i = 0; i < function.state().size(); ++i) {
    if (function.state()[i] == effects_token()) program.token = program.weights.size();
    program.weights.push_back({names.at(i), function.state()[i]->read().frozen()});
  }
  const auto first = program.graph.outputs.begin();
  program.graph.outputs.erase(first + std::ssize(leaves_of(program.nesting)),
                              first + static_cast<std::ptrdiff_t>(program.result_count()));
  return program;
}

Graph Program::graph_for(Inputs arguments) const {
  if (symbols.observed_count > 0)
    throw NotImplementedError("a model whose shapes depend on its values cannot be calibrated");
  if (arguments.size() != argument_count())
    throw ValueError("the model takes {} input(s), but got {}", argument_count(), arguments.size());
  std::vector<std::int64_t> values;
  values.reserve(symbols.argument_axes.size());
  for (const auto& [argument, axis] : symbols.argument_axes) {
    const Shape& shape = arguments[argument].shape();
    values.push_back(axis < shape.size() ? shape[axis] : Dim(0));
  }
  Graph resized = resize(graph, symbols.dimensions.evaluate(values));
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (const Type& wanted = resized.type(resized.inputs[i]); wanted != arguments[i].type())
      throw ValueError("input {} of the model is {}, but got {}", i, wanted, arguments[i].type());
  }
  return resized;
}

Tensors walk(const Graph& graph, Inputs inputs, FunctionRef<Tensors(std::int32_t, Inputs)> apply) {
  ValueMap<Tensor> tensors(graph);
  for (std::size_t i = 0; i < inputs.size(); ++i) tensors[graph.inputs[i]] = inputs[i];
  const auto look_up = [&](const auto& values) {
    Tensors found;
    for (const Value value : values) found.push_back(tensors[value]);
    return found;
  };
  for (std::int32_t index = 0; index < std::ssize(graph.nodes); ++index) {
    const Node& node = graph.nodes[index];
    if (node.constant) tensors[{index, 0}] = node.constant;
    if (!node.primitive) continue;
    std::int32_t result = 0;
    for (Tensor& output : apply(index, look_up(node.inputs))) tensors[{index, result++}] = std::move(output);
  }
  return look_up(graph.outputs);
}

}  // namespace ascus::io
