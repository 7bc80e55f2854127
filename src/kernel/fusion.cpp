#include "kernel/fusion.h"

#include <unordered_map>

#include "core/element.h"
#include "graph/whole_graph.h"
#include "kernel/fused.h"
#include "kernel/grouping.h"
#include "ops/elementwise_family.h"
#include "ops/reduce.h"

namespace ascus {
namespace {

/// One group as a kernel, in terms of the old graph's values.
struct Translation {
  std::shared_ptr<Fused> kernel;
  Values inputs;
  std::vector<std::int32_t> results;
};

class Translator {
 public:
  Translator(const Graph& graph, const Grouping& grouping, std::int32_t group)
      : graph_(graph), grouping_(grouping), group_(group) {}

  /// `is_stored` says which members are wanted, and is set for the values that this kernel loads.
  Translation run(std::vector<bool>& is_stored) && {
    const Grouping::Group& group = grouping_.groups[group_];
    Fused& kernel = *result_.kernel;
    kernel.domain = group.domain;
    for (const std::int32_t member : group.members) {
      if (!is_stored[member]) continue;
      const Node& node = graph_.nodes[member];
      if (const auto* const reduce = node.as<Reduce>()) {
        kernel.outputs.push_back({scalar_of(node.inputs[0]).index, node.types[0], reduce->fold});
      } else {
        kernel.outputs.push_back({scalar_of({member, 0}).index, node.types[0], std::nullopt});
      }
      result_.results.push_back(member);
    }
    for (const Value input : result_.inputs) is_stored[input.node] = true;
    return std::move(result_);
  }

 private:
  /// Recursion is no deeper than a group is large, which is bounded.
  Scalar scalar_of(Value value) {
    if (const auto known = scalars_.find(value.key()); known != scalars_.end()) return known->second;
    const Node& node = graph_.producer(value);
    Scalar scalar;
    if (is_computed_here(value)) {
      SmallVector<Scalar, 3> operands;
      for (const Value input : node.inputs) operands.push_back(scalar_of(input));
      scalar = node.as<Elementwise>()->formula(operands);
    } else if (node.constant && node.constant.size() == 1 && !is_complex(node.constant.dtype())) {
      scalar = immediate(node.constant);
    } else {
      scalar = result_.kernel->program.input(std::ssize(result_.inputs), graph_.type(value).dtype);
      result_.inputs.push_back(value);
    }
    return scalars_[value.key()] = scalar;
  }

  bool is_computed_here(Value value) const {
    return grouping_.group_of[value.node] == group_ ||
           (grouping_.is_recomputed[value.node] && graph_.type(value).shape == result_.kernel->domain);
  }

  Scalar immediate(const Tensor& constant) const {
    ScalarProgram& program = result_.kernel->program;
    return visit_numeric(constant.dtype(), [&]<class T>() {
      const T value = *constant.data<T>();
      return is_floating(constant.dtype())
                 ? program.constant(convert_element<double>(value), constant.dtype())
                 : program.integer(convert_element<std::int64_t>(value), constant.dtype());
    });
  }

  const Graph& graph_;
  const Grouping& grouping_;
  std::int32_t group_;
  Translation result_{std::make_shared<Fused>()};
  std::unordered_map<std::int64_t, Scalar> scalars_;
};

}  // namespace

Graph fuse(const Graph& graph) {
  const Grouping grouping = group_for_fusion(graph);
  const auto count = static_cast<std::int32_t>(graph.nodes.size());
  const auto ends_group = [&](std::int32_t node) {
    return grouping.group_of[node] != Grouping::kNone &&
           grouping.groups[grouping.group_of[node]].members.back() == node;
  };

  // Last to first, since a kernel stores only what later ones turn out to load.
  std::vector<Translation> kernels(grouping.groups.size());
  std::vector<bool> is_stored = grouping.escapes;
  for (std::int32_t node = count; node-- > 0;) {
    const std::int32_t group = grouping.group_of[node];
    if (ends_group(node)) kernels[group] = Translator(graph, grouping, group).run(is_stored);
  }

  Graph fused;
  ValueMap<Value> moved(graph);
  const auto renumbered = [&](auto values) {
    for (Value& value : values) value = moved[value];
    return values;
  };
  for (std::int32_t index = 0; index < count; ++index) {
    const std::int32_t group = grouping.group_of[index];
    if (group == Grouping::kNone) {
      Node node = graph.nodes[index];
      node.inputs = renumbered(node.inputs);
      const Value first = fused.append(std::move(node));
      for (std::int32_t i = 0; i < std::ssize(graph.nodes[index].types); ++i)
        moved[{index, i}] = {first.node, i};
    } else if (ends_group(index)) {
      const Translation& kernel = kernels[group];
      Value result = fused.append({.primitive = kernel.kernel,
                                   .inputs = renumbered(kernel.inputs),
                                   .types = kernel.kernel->infer({}),
                                   .source = graph.nodes[index].source});
      for (const std::int32_t member : kernel.results) moved[{member, 0}] = {result.node, result.index++};
    }
  }
  fused.inputs = renumbered(graph.inputs);
  fused.outputs = renumbered(graph.outputs);
  return eliminate_dead_code(std::move(fused));
}

}  // namespace ascus
