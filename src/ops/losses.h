#pragma once

#include "core/primitive.h"

// The loss of each element, as one fused op. Operands broadcast; results are in their compute type.

namespace ascus {

/// The size of the error less `width / 2`, rounded off by a parabola where it is below `width`.
Tensor smooth_l1(const Tensor& x, const Tensor& target, double width);

/// The cross-entropy of `sigmoid(x)`. `positive_weight`, which may be absent, scales the term of the target.
Tensor logistic_loss(const Tensor& x, const Tensor& target, const Tensor& positive_weight);

/// (x, target)
struct SmoothL1 final : Composite {
  explicit SmoothL1(double beta) : width(beta) {}
  std::string_view name() const override { return "smooth_l1"; }
  Attributes attributes() const override { return {{"width", width}}; }
  Tensors decompose(Inputs inputs) const override;

  double width;
};

}  // namespace ascus
