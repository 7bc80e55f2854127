#include "kernel/layouts.h"

#include <limits>
#include <vector>

#include "core/strides.h"

namespace ascus {

void require_layout(Lowering& lowering, Strides (*layout)(const Shape&)) {
  for (Operands* group : {&lowering.inputs, &lowering.outputs}) {
    for (Operand& operand : *group) operand.strides = layout(operand.type.shape);
  }
}

Strides laid_out_like(const Shape& shape, const Operand& model) {
  if (repeats_elements(model.type.shape, model.strides) || is_contiguous(model.type.shape, model.strides)) {
    return contiguous_strides(shape);
  }
  return dense_strides(shape, memory_order(model.strides));
}

std::optional<MatrixLayout> as_matrix(const Operand& operand) {
  const std::size_t rank = operand.type.shape.size();
  const std::int64_t rows = operand.type.shape[rank - 2];
  const std::int64_t columns = operand.type.shape[rank - 1];
  const std::int64_t down = operand.strides[rank - 2];
  const std::int64_t across = operand.strides[rank - 1];
  if ((across == 1 || columns == 1) && (down >= columns || rows == 1))
    return MatrixLayout{false, rows == 1 ? columns : down};
  if ((down == 1 || rows == 1) && (across >= rows || columns == 1))
    return MatrixLayout{true, columns == 1 ? rows : across};
  return std::nullopt;
}

Axes order_of(const Shape& shape, Strides strides) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) strides[axis] = std::numeric_limits<std::int64_t>::max();
  }
  return memory_order(strides);
}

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

Axes lay_out(const Fused& kernel, Lowering& lowering) {
  Axes order = vote_on_order(kernel.domain, lowering);
  for (std::size_t i = 0; i < lowering.outputs.size(); ++i) {
    Operand& output = lowering.outputs[i];
    if (output.strides.empty() || kernel.outputs[i].fold || !is_dense(output.type.shape, output.strides)) {
      output.strides = dense_strides(output.type.shape, order);
    }
  }
  return order;
}

}  // namespace ascus
