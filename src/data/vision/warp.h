#pragma once

#include <array>
#include <optional>

#include "core/tensor.h"
#include "data/vision/resize.h"

namespace ascus::data {

/// The red, green and blue of pixels that come from outside an image.
using Fill = std::array<double, 3>;
/// `(x, y)`, in pixels from the top left corner.
using Point = std::array<double, 2>;

/// A motion about an image's centre. Angles are in degrees, and shifts in pixels.
struct Motion {
  double degrees = 0;
  double shift_x = 0;
  double shift_y = 0;
  double scale = 1;
  double shear_x = 0;
  double shear_y = 0;
};

Tensor affine(const Tensor& image, const Motion& motion, Interpolation interpolation, const Fill& fill);

/// Turns it anticlockwise about `centre`. With `expand`, the result grows to hold all of it.
Tensor rotate(const Tensor& image, double degrees, Interpolation interpolation, const Fill& fill,
              bool expand = false, const std::optional<Point>& centre = std::nullopt);

}  // namespace ascus::data
