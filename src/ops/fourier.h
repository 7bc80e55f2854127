#pragma once

#include "core/primitive.h"

namespace ascus {

/// The discrete Fourier transform along `axis`, times `scale`. With `inverse` the exponent is positive.
/// Float64 and Complex128 give Complex128, and every other dtype Complex64.
Tensor fourier(const Tensor& x, std::int64_t axis, bool inverse, double scale);

/// On complex operands.
struct Fourier final : Primitive {
  Fourier(std::int64_t along, bool is_inverse, double factor)
      : axis(along), inverse(is_inverse), scale(factor) {}
  std::string_view name() const override { return "fourier"; }
  Attributes attributes() const override { return {{"axis", axis}, {"inverse", inverse}, {"scale", scale}}; }
  Types infer(Inputs inputs) const override { return {inputs[0].type()}; }
  Saves saves() const override { return Saves::Nothing; }
  Tensors vjp(const Backward& backward) const override;
  Tensors batch(const Batch& batch) const override;

  std::int64_t axis;
  bool inverse;
  double scale;
};

}  // namespace ascus
