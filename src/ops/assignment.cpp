#include "ops/assignment.h"

#include <algorithm>

#include "core/interpreter.h"
#include "ops/elementwise.h"
#include "ops/view.h"

namespace ascus {

Types Assignment::infer(Inputs inputs) const {
  const Tensor& costs = inputs[0];
  const Type positions{DType::Int64, matrices::each(costs, {std::min(costs.dim(-2), costs.dim(-1))})};
  return {positions, positions};
}

Tensors cheapest_assignment(const Tensor& costs, const Tensor& columns) {
  const Tensor wide = matrices::general(cast(costs, DType::Float64), "linear_sum_assignment");
  return ascus::bind(*std::make_shared<Assignment>(),
                     Tensors{wide, broadcast_to(cast(columns, DType::Int64), matrices::batch_of(costs))});
}

}  // namespace ascus
