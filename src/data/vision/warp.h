#pragma once

#include <array>
#include <optional>

#include "core/tensor.h"
#include "data/vision/cut.h"
#include "data/vision/resize.h"

namespace ascus::data {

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

/// Each part drawn between its two values, whose shifts are shares of the width and the height.
Motion drawn_motion(const Motion& low, const Motion& high, Extent image);

/// The two rows of the matrix that takes each pixel of the result to its source, as Pillow wants it. As in
/// MindSpore, a shear here turns one axis and keeps its length, where `affine` slides the rows or columns.
std::array<double, 6> pillow_matrix(const Motion& motion, Extent image);

Tensor affine(const Tensor& image, const Motion& motion, Interpolation interpolation, const Fill& fill);

/// Turns it anticlockwise about `centre`. With `expand`, the result grows to hold all of it.
Tensor rotate(const Tensor& image, double degrees, Interpolation interpolation, const Fill& fill,
              bool expand = false, const std::optional<Point>& centre = std::nullopt);

using Corners = std::array<Point, 4>;

/// The three rows of the projective matrix that takes each corner to its counterpart.
std::array<double, 9> perspective_matrix(const Corners& from, const Corners& to);

Tensor perspective(const Tensor& image, const Corners& from, const Corners& to, Interpolation interpolation);

}  // namespace ascus::data
