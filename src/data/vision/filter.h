#pragma once

#include <array>

#include "core/tensor.h"

// What mixes each pixel with its neighbours.

namespace ascus::data {

/// Both pairs are for x, then y. The image is reflected at its edges.
Tensor gaussian_blur(const Tensor& image, std::array<int, 2> kernel, std::array<double, 2> deviation);

/// At 0 a smoothed image, at 1 the image itself, and beyond that a sharper one. The border is kept.
Tensor sharpened(const Tensor& image, double amount);

}  // namespace ascus::data
