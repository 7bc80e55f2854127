#pragma once

#include <cstdint>
#include <optional>

#include "core/tensor.h"

// An image is row-major: `(height, width)`, or `(..., height, width, channels)`. It is a column of a Row, so
// a function of this folder may write its result over it.

namespace ascus::data {

/// OpenCV's number for the element type, if it has one.
std::optional<int> opencv_depth(DType dtype);

void check_real(const Tensor& image);
/// Throws unless it is a real image with some pixels.
void check_image(const Tensor& image);

/// OpenCV counts in `int`.
int as_int(std::int64_t size);

}  // namespace ascus::data
