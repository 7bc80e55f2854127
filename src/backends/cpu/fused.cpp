#include "backends/cpu/kernels.h"
#include "backends/cpu/tile_kernel.h"
#include "core/strides.h"

namespace ascus::cpu {
namespace {

/// The order of the axes in memory, with those of size one (whose strides mean nothing) first.
Axes order_of(const Shape& shape, Strides strides) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) strides[axis] = std::numeric_limits<std::int64_t>::max();
  }
  return memory_order(strides);
}

}  // namespace

Axes vote_on_order(const Shape& domain, const Lowering& lowering) {
  std::vector<Axes> votes;
  for (const Operands* group : {&lowering.outputs, &lowering.inputs}) {
    for (const Operand& operand : *group) {
      if (operand.type.shape == domain && !operand.strides.empty() &&
          !repeats_elements(domain, operand.strides)) {
        votes.push_back(order_of(domain, operand.strides));
      }
    }
  }
  if (votes.empty()) return all_axes(domain.size());
  return *std::ranges::max_element(votes, {},
                                   [&](const Axes& order) { return std::ranges::count(votes, order); });
}

KernelPtr lower(const Fused& primitive, Lowering& lowering) {
  const Axes order = vote_on_order(primitive.domain, lowering);
  for (std::size_t i = 0; i < lowering.outputs.size(); ++i) {
    Operand& output = lowering.outputs[i];
    if (output.strides.empty() || primitive.outputs[i].fold || !is_dense(output.type.shape, output.strides)) {
      output.strides = dense_strides(output.type.shape, order);
    }
  }
  return std::make_shared<TileKernel>(primitive, lowering, order);
}

KernelPtr copier(const Operand& from, const Operand& to) {
  Fused copy;
  copy.domain = to.type.shape;
  copy.outputs.push_back({copy.program.input(0, from.type.dtype).index, to.type, std::nullopt});
  return std::make_shared<TileKernel>(copy, Lowering{{from}, {to}}, order_of(copy.domain, to.strides));
}

}  // namespace ascus::cpu
