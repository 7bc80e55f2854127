#pragma once

#include <vector>

#include "core/tensor.h"

// What makes an image a network's input: its values' scale, and its layout.

namespace ascus::data {

/// `image * scale + shift`, as Float32.
Tensor rescale(const Tensor& image, float scale, float shift);

/// `(image - mean) / deviation`, as Float32. The two have one value, or one for each channel.
Tensor normalize(const Tensor& image, const std::vector<float>& mean, const std::vector<float>& deviation,
                 bool channels_last);

/// `(height, width, channels)` as `(channels, height, width)`.
Tensor channels_first(const Tensor& image);

/// A normalised image with a channel of zeros after its own.
Tensor with_zero_channel(const Tensor& image, bool channels_last);

/// `image / 255`, as Float32 and of shape `(channels, height, width)`.
Tensor as_unit_planes(const Tensor& image);

/// `(image - mean) @ matrix` on the flattened image, in its shape. Both are of the type that it computes in.
Tensor linearly_transformed(const Tensor& image, const Tensor& matrix, const Tensor& mean);

}  // namespace ascus::data
