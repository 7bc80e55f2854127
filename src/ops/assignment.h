#pragma once

#include "ops/matrices.h"

namespace ascus {

/// The Int64 rows and columns of the cheapest matching in each matrix of `costs`, by ascending row. Only the
/// first `columns` columns take part, and -1 fills the places left over.
Tensors cheapest_assignment(const Tensor& costs, const Tensor& columns);

/// (Float64 costs, Int64 columns)
struct Assignment final : MatrixPrimitive {
  std::string_view name() const override { return "assignment"; }
  Types infer(Inputs inputs) const override;
  bool may_fail() const override { return true; }
  bool is_differentiable() const override { return false; }
  Tensors vjp(const Backward& /*backward*/) const override { return Tensors(2); }
};

}  // namespace ascus
