#pragma once

#include "core/primitive.h"
#include "ops/dividing.h"

namespace ascus {

/// A product of halves, summed in Float32 and rounded once. It stays one node, because matrix units compute
/// just that without widening their operands first.
struct Widened final : Composite {
  explicit Widened(PrimitivePtr of_singles) : product(std::move(of_singles)) {}
  std::string_view name() const override { return "widened"; }
  Attributes attributes() const override;
  PrimitivePtr resized(const Sizes& sizes) const override;
  Types infer(Inputs inputs) const override { return product->infer(inputs); }
  Tensors decompose(Inputs inputs) const override;
  Tensors vjp(const Backward& backward) const override { return product->vjp(backward); }
  std::optional<Division> divide(Inputs inputs, const Types& results) const override {
    return product->divide(inputs, results);
  }
  Tensors apply_to(const Slices& slices) const override;

  PrimitivePtr product;  ///< A Dot or a Conv.
};

/// Applies a Dot or a Conv to operands of one floating or complex dtype.
Tensor multiply_by(const PrimitivePtr& product, const Tensor& a, const Tensor& b);

}  // namespace ascus
