#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>

#include "core/tensor.h"
#include "data/border.h"
#include "data/transform.h"
#include "data/vision/resize.h"

// Every crop, pad, resize and flip is a `Cut`, and differs from the others only in how it chooses one. So all
// of them can move boxes, give several columns one draw, and tell a decoder which pixels they need.

namespace ascus::data {

struct Extent {
  std::int64_t height = 0;
  std::int64_t width = 0;

  bool operator==(const Extent&) const = default;
};

/// Throws as `check_image` does.
Extent extent_of(const Tensor& image);

struct Region {
  std::int64_t top = 0;
  std::int64_t left = 0;
  std::int64_t height = 0;
  std::int64_t width = 0;

  Extent extent() const { return {height, width}; }
  bool lies_in(Extent image) const {
    return top >= 0 && left >= 0 && top + height <= image.height && left + width <= image.width;
  }
};

/// The red, green and blue of pixels that come from outside an image.
using Fill = std::array<double, 3>;

/// What an image is taken to hold beyond its edges.
struct Outside {
  Border border = Border::Constant;
  Fill fill{};
};

enum class Mirror : std::uint8_t { No, LeftRight, TopBottom };

/// A region, which may reach outside the image, resized to `size` and then mirrored.
struct Cut {
  Region region;
  Extent size = region.extent();
  Interpolation interpolation = Interpolation::Linear;
  Outside outside;
  Mirror mirror = Mirror::No;
};

/// Cuts each frame alike.
Tensor cut_out(const Tensor& image, const Cut& cut);

/// Chooses the cut for an image of this size. It may draw from `row_random`.
struct Cutter {
  std::function<Cut(Extent)> choose;
};

/// How many columns a transform takes. Several get the same random draws.
enum class Columns : std::uint8_t { One, OfOneSize, OfAnySize };

/// The `recipe` of a transform that `cutting` made.
struct Cutting {
  std::string name;
  Cutter cutter;
};

Transform cutting(const std::string& name, const Cutter& cutter, Columns columns, bool takes_batches);

/// Gives a column for each patch of a grid, row by row. What does not divide evenly is filled, or dropped.
Transform slicing_patches(Extent grid, bool drops, double fill);

}  // namespace ascus::data
