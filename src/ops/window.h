#pragma once

#include "core/primitive.h"

// Sliding windows over tensors laid out as [batch, channels, 1 to 3 spatial axes].

namespace ascus {

/// How a window slides. Every list has one entry per spatial axis.
struct Sliding {
  Ints strides;
  Ints dilations;
  Ints pad_before;
  Ints pad_after;

  /// How many windows fit along each spatial axis of `input`. Throws, in the name of `op`, if none does.
  Shape positions(const Type& input, const Shape& window, std::string_view op) const;
  Attributes attributes() const {
    return {
        {"strides", strides}, {"dilations", dilations}, {"pad_before", pad_before}, {"pad_after", pad_after}};
  }
};

/// Cross-correlation with a weight of shape [out, in / groups, window...]. The dtypes must be equal.
Tensor conv(const Tensor& x, const Tensor& weight, const Sliding& sliding, Dim groups = 1);

/// The transpose of the `conv` that would take images with these `spatial` axes to the shape of `x`.
Tensor conv_transpose(const Tensor& x, const Tensor& weight, const Shape& spatial, const Sliding& sliding,
                      Dim groups = 1);

/// Padding never wins; NaN does. The first maximum of a window takes its gradient.
Tensor max_pool(const Tensor& x, const Shape& window, const Sliding& sliding);
/// Padding is zero, and counts towards the divisor only if `count_padding`.
Tensor avg_pool(const Tensor& x, const Shape& window, const Sliding& sliding, bool count_padding);

}  // namespace ascus
