#pragma once

#include "ops/window_family.h"

// Real numbers as small integers: x is about `scale * (q - zero)`.

namespace ascus {

/// The integers that stand for one tensor of activations.
struct Grid {
  double scale = 1;
  std::int64_t zero = 0;  ///< From 0 to 255.

  /// The UInt8 grid that covers this range, and zero.
  static Grid covering(double low, double high);
};

/// The nearest of `scale * (q - zero)` for the integers q from `low` to `high`. `scale` and `zero` broadcast
/// to `x`. Within that range the gradient passes as if nothing were rounded.
Tensor fake_quantize(const Tensor& x, const Tensor& scale, const Tensor& zero, std::int64_t low,
                     std::int64_t high);

/// A Float32 weight as Int8 from `-peak` to `peak`, and the scale of each index of its first axis.
Tensors quantize_weight(const Tensor& weight, std::int64_t peak);
/// The inverse.
Tensor dequantize_weight(const Tensor& integers, const Tensor& scales);

/// `conv` of `x`, rounded to `grid`, with what `quantize_weight` gave. The sums are of integers.
/// A weight `is_narrow` if it keeps within 64, which processors without 8-bit dot products need.
/// With no axes to slide along, it is `x` [m, k] times the transpose of a weight [n, k].
Tensor quantized_product(const Tensor& x, const Tensor& integers, const Tensor& scales, const Grid& grid,
                         const Sliding& sliding, bool is_narrow);

/// (x, integers, scales)
struct QuantizedProduct final : Composite {
  QuantizedProduct(Grid of_input, Sliding how, bool narrow)
      : grid(of_input), sliding(std::move(how)), is_narrow(narrow) {}
  std::string_view name() const override { return "quantized_product"; }
  Attributes attributes() const override;
  Tensors decompose(Inputs inputs) const override;
  /// The same result from floating numbers.
  Tensor emulate(Inputs inputs) const;
  Tensors vjp(const Backward& backward) const override;

  Grid grid;
  Sliding sliding;
  bool is_narrow;
};

/// A convolution of UInt8 images with an Int8 weight, in one group, whose exact sums are given as Float32.
struct IntegerConv final : Composite {
  IntegerConv(Sliding how, bool narrow) : sliding(std::move(how)), is_narrow(narrow) {}
  std::string_view name() const override { return "integer_conv"; }
  Attributes attributes() const override;
  Tensors decompose(Inputs inputs) const override;
  bool is_differentiable() const override { return false; }

  Sliding sliding;
  bool is_narrow;
};

}  // namespace ascus
