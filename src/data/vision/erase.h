#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/tensor.h"

// Rectangles of an image that are painted over, or taken from another image.

namespace ascus::data {

/// It may reach beyond the image.
struct Patch {
  std::int64_t top;
  std::int64_t left;
  std::int64_t height;
  std::int64_t width;
};

/// An image of either layout, as planes of lines of pixels: one plane of whole pixels, or one per channel.
struct Planes {
  /// `shape` is that of one image.
  Planes(const Shape& shape, bool channels_last);

  /// The part of the patch that is in the image.
  Patch clipped(const Patch& patch) const;
  /// The position, in elements, of the first pixel that a line of the patch has in a plane.
  std::int64_t start_of(const Patch& patch, std::int64_t plane, std::int64_t line) const;

  std::int64_t count = 1;
  std::int64_t height;
  std::int64_t width;
  /// The elements that a pixel has in one plane.
  std::int64_t depth = 1;
};

/// `colour` has one value, or one for each channel. With none, every element is a standard normal draw.
Tensor erased(const Tensor& image, const Patch& patch, const std::vector<double>& colour, bool channels_last);

/// Zeroes `count` squares at random places, which may overhang the edges: by half, if each `is_centred` on
/// the image.
Tensor cut_out(const Tensor& image, std::int64_t side, std::int64_t count, bool channels_last,
               bool is_centred);

/// Erases a patch of a CHW image, with a share of its area and a ratio of width to height drawn from these
/// intervals. If `attempts` draws do not fit in the image, it erases nothing.
Tensor randomly_erased(const Tensor& image, std::array<double, 2> share, std::array<double, 2> ratio,
                       const std::vector<double>& colour, std::int64_t attempts);

}  // namespace ascus::data
