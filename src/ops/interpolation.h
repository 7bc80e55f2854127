#pragma once

#include "core/dimensions.h"
#include "core/primitive.h"

namespace ascus {

/// Reads images `x` [batch, channels, 1 to 3 spatial axes], surrounded by zeros, linearly between their
/// pixels. `points` [lists, count, spatial axes] holds coordinates in pixels, and the integers `images`
/// [lists] say which image each list is for; one that the batch lacks is all zeros. The result is
/// [lists, channels, count].
Tensor interpolate(const Tensor& x, const Tensor& images, const Tensor& points);

/// (x, Int64 images, Float64 points); or its transpose, which takes samples in the place of `x` and adds
/// them into images. It is linear in each coordinate between pixels, so its derivatives are of its own kind.
struct Interpolate final : Primitive {
  Interpolate(Shape result, std::int64_t differentiated, bool is_transpose)
      : shape(std::move(result)), slopes(differentiated), transposed(is_transpose) {}
  std::string_view name() const override { return transposed ? "interpolate_transposed" : "interpolate"; }
  Attributes attributes() const override { return {{"shape", shape}, {"slopes", slopes}}; }
  PrimitivePtr resized(const Sizes& sizes) const override {
    return std::make_shared<Interpolate>(sizes(shape), slopes, transposed);
  }
  Types infer(Inputs inputs) const override { return {{inputs[0].dtype(), shape}}; }
  Tensors vjp(const Backward& backward) const override;
  Tensors batch(const Batch& batch) const override;

  Shape shape;
  /// A bit for each spatial axis along which it gives the slope instead of the value.
  std::int64_t slopes;
  bool transposed;
};

}  // namespace ascus
