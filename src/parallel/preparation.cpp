#include "parallel/preparation.h"

#include <algorithm>

#include "graph/printer.h"
#include "graph/rewriter.h"
#include "graph/whole_graph.h"
#include "ops/elementwise.h"
#include "ops/normalization.h"
#include "ops/reduce.h"
#include "ops/view_family.h"

namespace ascus {
namespace {

/// The decomposition starts from the first few samples, which only one rank has.
Tensors moments_in_two_passes(const Tensor& images) {
  const Tensor x = cast(images, compute_type(images.dtype()));
  Axes samples = all_axes(x.shape().size());
  samples.erase_at(1);
  const Tensor centre = mean(x, samples, true);
  return {reshape(centre, {x.dim(1)}), mean(square(x - centre), samples)};
}

bool is_harmless(const Graph* branch) {
  return std::ranges::none_of(branch->nodes,
                              [](const Node& node) { return node.primitive && node.primitive->may_fail(); });
}

/// A branch runs whole, so an update that is skipped on overflow would gather every weight and its state.
/// Nothing, unless there are two branches, and both can safely run.
Tensors both_branches(const HasRegions& cond, Inputs inputs) {
  const std::vector<const Graph*> branches = cond.regions();
  if (branches.size() != 2 || inputs[0].rank() != 0 || !std::ranges::all_of(branches, is_harmless)) return {};
  const Tensors first = replay(*branches[0], inputs.subspan(1, branches[0]->inputs.size()));
  Tensors results = replay(*branches[1], inputs.last(branches[1]->inputs.size()));
  const Tensor is_second = cast(bitwise_and(inputs[0], scalar_like(inputs[0], 1)), DType::Bool);
  for (std::size_t i = 0; i < results.size(); ++i) results[i] = where(is_second, results[i], first[i]);
  return results;
}

Tensors expand(const Primitive& primitive, Inputs inputs) {
  if (dynamic_cast<const Identity*>(&primitive) != nullptr) return {inputs[0]};
  if (dynamic_cast<const BatchMoments*>(&primitive) != nullptr) return moments_in_two_passes(inputs[0]);
  if (primitive.name() == "cond") return both_branches(dynamic_cast<const HasRegions&>(primitive), inputs);
  return {};
}

}  // namespace

Graph prepare_for_sharding(const Graph& graph) {
  const auto has_rule = [](const Composite& composite, Inputs inputs) {
    return composite.divide(inputs, composite.infer(inputs)).has_value();
  };
  return rewrite(graph, {.keeps = has_rule, .expand = expand});
}

}  // namespace ascus
