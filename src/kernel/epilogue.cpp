#include "kernel/epilogue.h"

#include <unordered_map>

#include "graph/printer.h"
#include "graph/whole_graph.h"
#include "kernel/fused.h"
#include "ops/dot.h"
#include "ops/neural_family.h"
#include "ops/view_family.h"

namespace ascus {
namespace {

/// A product moves to its epilogue's place, and keeps its operands alive on the way.
constexpr std::int32_t kFarthestMove = 16;
/// Shorter rows take the epilogue too long to start on.
constexpr std::int64_t kFewestColumns = 64;

class Attacher {
 public:
  explicit Attacher(Graph graph)
      : graph_(std::move(graph)), readers_(readers_by_node(graph_)), is_read_(graph_.nodes.size()) {}

  Graph run() && {
    for (std::int32_t index = 0; index < std::ssize(graph_.nodes); ++index) {
      Node& node = graph_.nodes[index];
      for (Value& input : node.inputs) input = current(input);
      if (is_pointwise(node)) {
        const auto* const found =
            std::ranges::find_if(node.inputs, [&](Value input) { return can_move(input, index); });
        if (found != node.inputs.end()) attach(*found, index);
      }
      for (const Value input : node.inputs) is_read_[input.node] = true;
    }
    for (Value& output : graph_.outputs) output = current(output);
    return eliminate_dead_code(std::move(graph_));
  }

 private:
  Value current(Value value) const {
    const auto found = moved_.find(value.key());
    return found != moved_.end() ? found->second : value;
  }

  bool is_pointwise(const Node& node) const {
    if (node.as<Gelu>() != nullptr || node.as<GeluGradient>() != nullptr) return true;
    const auto* const kernel = node.as<Fused>();
    if (kernel == nullptr || kernel->domain.empty()) return false;
    const auto is_simple = [&](Value input) {
      const Shape& shape = graph_.type(input).shape;
      return shape == kernel->domain || shape.empty() || element_count(shape) == shape.back();
    };
    return std::ranges::all_of(node.inputs, is_simple) &&
           std::ranges::none_of(kernel->outputs,
                                [](const Fused::Output& output) { return output.fold.has_value(); });
  }

  /// The value itself, or what it is the only reshape of.
  Value behind(Value value) const {
    const Node& node = graph_.producer(value);
    return node.as<Reshape>() != nullptr && readers_[node.inputs[0].node] == 1 ? node.inputs[0] : value;
  }

  bool can_move(Value value, std::int32_t to) const {
    const Value source = behind(value);
    const Node& product = graph_.producer(source);
    const Type& type = graph_.type(source);
    const Shape& domain = graph_.nodes[to].types[0].shape;
    return (product.as<Dot>() != nullptr || product.as<Dense>() != nullptr) && type.dtype == DType::Float32 &&
           type.rank() == 2 && type.shape[0] > 0 && type.shape[1] >= kFewestColumns &&
           graph_.type(value).shape == domain && domain.back() == type.shape[1] && !is_read_[value.node] &&
           to - source.node <= kFarthestMove;
  }

  void attach(Value value, std::int32_t index) {
    Node& node = graph_.nodes[index];
    const Node& product = graph_.producer(behind(value));
    auto finished = std::make_shared<FinishedProduct>();
    finished->product = product.primitive;
    finished->epilogue = node.primitive;
    Values inputs = product.inputs;
    for (const Value input : node.inputs) {
      finished->reads.push_back(input == value ? std::nullopt : std::optional(inputs.size()));
      if (input != value) inputs.push_back(input);
    }
    finished->keeps_product = readers_[value.node] > 1 || node.types[0].dtype != DType::Float32;
    if (finished->keeps_product) {
      moved_[value.key()] = {index, static_cast<std::int32_t>(node.types.size())};
      node.types.push_back(graph_.type(value));
    }
    finished->types = node.types;
    node.primitive = std::move(finished);
    node.source = product.source;
    node.inputs = std::move(inputs);
  }

  Graph graph_;
  std::vector<std::int32_t> readers_;
  std::vector<bool> is_read_;  ///< By a node that has been passed.
  std::unordered_map<std::int64_t, Value> moved_;
};

}  // namespace

Attributes FinishedProduct::attributes() const {
  Ints positions;
  for (const std::optional<std::size_t>& read : reads)
    positions.push_back(read ? static_cast<std::int64_t>(*read) : -1);
  return {{"product", describe(*product)},
          {"epilogue", describe(*epilogue)},
          {"reads", positions},
          {"keeps_product", keeps_product}};
}

Graph attach_epilogues(Graph fused) { return Attacher(std::move(fused)).run(); }

}  // namespace ascus
