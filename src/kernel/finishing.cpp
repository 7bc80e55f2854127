#include "kernel/finishing.h"

#include "core/backend.h"
#include "core/interpreter.h"
#include "graph/whole_graph.h"
#include "ops/elementwise.h"
#include "ops/elementwise_family.h"
#include "ops/normalization.h"

namespace ascus {
namespace {

using Rectifier = Finishing::Rectifier;

class Joiner {
 public:
  explicit Joiner(Graph graph) : graph_(std::move(graph)), sole_reader_(graph_.nodes.size(), kUnread) {
    for (std::int32_t index = 0; index < std::ssize(graph_.nodes); ++index) {
      for (const Value input : graph_.nodes[index].inputs) {
        sole_reader_[input.node] = sole_reader_[input.node] == kUnread ? index : kShared;
      }
    }
    for (const Value output : graph_.outputs) sole_reader_[output.node] = kShared;
  }

  Graph run() && {
    for (std::int32_t index = 0; index < std::ssize(graph_.nodes); ++index) {
      const auto* const conv = graph_.nodes[index].as<Conv>();
      if (conv != nullptr && conv->role == Conv::Role::Output) join(index, *conv);
    }
    return eliminate_dead_code(std::move(graph_));
  }

 private:
  static constexpr std::int32_t kUnread = -1;
  static constexpr std::int32_t kShared = -2;

  void join(std::int32_t first, const Conv& conv) {
    std::int32_t last = first;
    Values inputs = graph_.nodes[first].inputs;
    // Takes the next step, if it is the op that `matches` and its other operand has this shape.
    const auto take = [&](const auto& matches, const Shape& other_shape) {
      const std::int32_t reader = sole_reader_[last];
      const auto* const op = reader >= 0 ? graph_.nodes[reader].as<Elementwise>() : nullptr;
      if (op == nullptr || !matches(*op)) return false;
      if (const Values& operands = graph_.nodes[reader].inputs; operands.size() == 2) {
        const bool leads = operands[0].node == last;
        const Value other = operands[leads ? 1 : 0];
        if (graph_.type(other).shape != other_shape || (!leads && op->instruction() == Opcode::Subtract))
          return false;
        inputs.push_back(other);
      }
      last = reader;
      return true;
    };
    const auto is = [](Opcode opcode) {
      return [opcode](const Elementwise& op) { return op.instruction() == opcode; };
    };
    const auto is_named = [](std::string_view name) {
      return [name](const Elementwise& op) { return op.name() == name; };
    };

    Shape per_channel(conv.shape.size(), 1);
    per_channel[1] = conv.shape[1];
    Finishing finishing{take(is(Opcode::Subtract), per_channel), take(is(Opcode::Multiply), per_channel),
                        take(is(Opcode::Add), per_channel), take(is(Opcode::Add), conv.shape)};
    if (take(is_named("relu"), {})) {
      finishing.rectifier = Rectifier::Relu;
    } else if (take(is_named("relu6"), {})) {
      finishing.rectifier = Rectifier::Relu6;
    }
    if (last == first) return;

    auto finished = std::make_shared<FinishedConv>(conv, finishing);
    if (!backend().accepts(*finished, placeholders(graph_, inputs))) return;
    // The convolution of a shortcut must not claim the same sum.
    for (const Value input : inputs) sole_reader_[input.node] = kShared;
    graph_.nodes[last].source = graph_.nodes[first].source;
    graph_.nodes[last].primitive = std::move(finished);
    graph_.nodes[last].inputs = std::move(inputs);
  }

  Graph graph_;
  std::vector<std::int32_t> sole_reader_;
};

}  // namespace

Attributes FinishedConv::attributes() const {
  Attributes all = conv.attributes();
  all.append(Attributes{{"centers", finishing.centers},
                        {"scales", finishing.scales},
                        {"shifts", finishing.shifts},
                        {"adds_residual", finishing.adds_residual},
                        {"rectifier", static_cast<std::int64_t>(finishing.rectifier)},
                        {"measures", finishing.measures}});
  return all;
}

Types FinishedConv::infer(Inputs inputs) const {
  Types types = conv.infer(inputs);
  const Type per_channel{types[0].dtype, {conv.shape[1]}};
  if (finishing.measures) types.append(Types{per_channel, per_channel});
  return types;
}

Tensors FinishedConv::decompose(Inputs inputs) const {
  Tensor y = apply<Conv>({inputs[0], inputs[1]}, conv);
  const Tensor* operand = &inputs[1];
  if (finishing.centers) y = y - *++operand;
  if (finishing.scales) y = y * *++operand;
  if (finishing.shifts) y = y + *++operand;
  if (finishing.adds_residual) y = y + *++operand;
  if (finishing.rectifier != Rectifier::None) y = finishing.rectifier == Rectifier::Relu ? relu(y) : relu6(y);
  Tensors results{y};
  if (finishing.measures) results.append(BatchMoments().decompose(results));
  return results;
}

Graph finish_convolutions(Graph graph) { return Joiner(std::move(graph)).run(); }

Graph measure_convolutions(Graph graph) {
  // For each node of moments, the convolution that takes its place.
  std::vector<std::int32_t> takers(graph.nodes.size(), -1);
  const auto redirect = [&](auto& values) {
    for (Value& value : values) {
      if (takers[value.node] >= 0) value = {takers[value.node], value.index + 1};
    }
  };
  for (std::size_t index = 0; index < graph.nodes.size(); ++index) {
    Node& node = graph.nodes[index];
    redirect(node.inputs);
    if (node.as<BatchMoments>() == nullptr) continue;
    Node& source = graph.nodes[node.inputs[0].node];
    const auto* const conv = source.as<Conv>();
    if (conv == nullptr || conv->role != Conv::Role::Output) continue;
    auto measured = std::make_shared<FinishedConv>(*conv, Finishing{.measures = true});
    if (!backend().accepts(*measured, placeholders(graph, source.inputs))) continue;
    source.primitive = std::move(measured);
    source.types.append(node.types);
    takers[index] = node.inputs[0].node;
  }
  redirect(graph.outputs);
  return graph;
}

}  // namespace ascus
