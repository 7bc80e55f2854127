#pragma once

#include <cstdint>
#include <vector>

#include "core/tensor.h"

namespace ascus::data {

enum class Interpolation : std::uint8_t { Nearest, Linear, Cubic, Area };

/// The `(height, width)` that `size` asks of an image: two numbers are just that, and one is the shorter
/// side.
Shape resized_shape(std::int64_t height, std::int64_t width, const std::vector<std::int64_t>& size);
Tensor resize(const Tensor& image, const std::vector<std::int64_t>& size, Interpolation interpolation);

}  // namespace ascus::data
