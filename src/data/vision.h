#pragma once

#include <cstdint>
#include <vector>

#include "core/tensor.h"

// Functions of row-major images: `(height, width)`, or `(..., height, width, channels)`. An image is a
// column of a Row, so the result may be written over it.

namespace ascus::data {

enum class Interpolation : std::uint8_t { Nearest, Linear, Cubic, Area };

/// The `(height, width)` that `size` asks of an image: two numbers are just that, and one is the shorter
/// side.
Shape resized_shape(std::int64_t height, std::int64_t width, const std::vector<std::int64_t>& size);
Tensor resize(const Tensor& image, const std::vector<std::int64_t>& size, Interpolation interpolation);

/// `image * scale + shift`, as Float32.
Tensor rescale(const Tensor& image, float scale, float shift);

/// `(image - mean) / deviation`, as Float32. The two have one value, or one for each channel.
Tensor normalize(const Tensor& image, const std::vector<float>& mean, const std::vector<float>& deviation,
                 bool channels_last);

/// `(height, width, channels)` as `(channels, height, width)`.
Tensor channels_first(const Tensor& image);

}  // namespace ascus::data
