#pragma once

#include <cstdint>

#include "data/vision/image.h"

namespace ascus::data {

/// The first four are OpenCV's. The last two are Pillow's, which widen as an image shrinks and so do not
/// alias; they can only resize.
enum class Interpolation : std::uint8_t { Nearest, Linear, Cubic, Area, PillowCubic, Lanczos };

/// OpenCV's flag for the method. Throws for Pillow's.
int opencv_flag(Interpolation interpolation);

/// Throws unless the method can resize elements of this type.
void check_resizable(DType dtype, Interpolation interpolation);

/// Fills `to`, whose size is the one wanted.
void resize(const cv::Mat& from, cv::Mat& to, Interpolation interpolation);

}  // namespace ascus::data
