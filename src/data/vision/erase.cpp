#include "data/vision/erase.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/error.h"
#include "data/random.h"
#include "data/vision/image.h"

namespace ascus::data {
namespace {

using std::int64_t;

Planes planes_of(const Tensor& image, bool channels_last) {
  check_one_image(image);
  return {image.shape(), channels_last};
}

void check_colour(const Tensor& image, const Planes& planes, const std::vector<double>& colour) {
  if (colour.size() > 1 && std::ssize(colour) != planes.count * planes.depth) {
    throw ValueError("value is for {} channels, but {} has {}", colour.size(), image.type(),
                     planes.count * planes.depth);
  }
}

/// One line of a patch in one plane.
Tensor line_of(const std::vector<double>& colour, int64_t plane, int64_t depth, int64_t width, DType dtype) {
  const Tensor line = Tensor::empty({DType::Float64, {width * depth}});
  auto* values = line.data<double>();
  for (int64_t i = 0; i < width * depth; ++i) {
    values[i] = colour.empty() ? row_random().normal() : colour[(plane + i % depth) % colour.size()];
    if (is_integer(dtype)) values[i] = std::nearbyint(values[i]);
  }
  return cast(line, dtype);
}

}  // namespace

Planes::Planes(const Shape& shape, bool channels_last) : height(shape[0]), width(shape[1]) {
  if (shape.size() == 2) return;
  if (channels_last) {
    depth = shape[2];
    return;
  }
  count = shape[0];
  height = shape[1];
  width = shape[2];
}

Patch Planes::clipped(const Patch& patch) const {
  const int64_t top = std::clamp<int64_t>(patch.top, 0, height);
  const int64_t left = std::clamp<int64_t>(patch.left, 0, width);
  return {top, left, std::clamp(patch.top + patch.height, top, height) - top,
          std::clamp(patch.left + patch.width, left, width) - left};
}

int64_t Planes::start_of(const Patch& patch, int64_t plane, int64_t line) const {
  return ((plane * height + patch.top + line) * width + patch.left) * depth;
}

Tensor erased(const Tensor& image, const Patch& patch, const std::vector<double>& colour,
              bool channels_last) {
  const Planes planes = planes_of(image, channels_last);
  check_colour(image, planes, colour);
  const Patch inside = planes.clipped(patch);
  if (inside.width == 0) return image;
  const int64_t item = itemsize(image.dtype());
  for (int64_t plane = 0; plane < planes.count; ++plane) {
    Tensor line;
    for (int64_t y = 0; y < inside.height; ++y) {
      if (y == 0 || colour.empty()) line = line_of(colour, plane, planes.depth, inside.width, image.dtype());
      std::memcpy(image.bytes() + planes.start_of(inside, plane, y) * item, line.bytes(),
                  byte_count(line.type()));
    }
  }
  return image;
}

Tensor cut_out(const Tensor& image, int64_t side, int64_t count, bool channels_last, bool is_centred) {
  const Planes planes = planes_of(image, channels_last);
  if (side > planes.height || side > planes.width) {
    throw ValueError("length is {}, but {} has height {} and width {} when read as {}", side, image.type(),
                     planes.height, planes.width, channels_last ? "HWC" : "CHW");
  }
  const auto start = [&](int64_t size) {
    return is_centred ? row_random().integer(0, size) - side / 2 : row_random().integer(-side, size);
  };
  for (int64_t i = 0; i < count; ++i) {
    const int64_t top = start(planes.height);
    const int64_t left = start(planes.width);
    erased(image, {top, left, side, side}, {0}, channels_last);
  }
  return image;
}

Tensor randomly_erased(const Tensor& image, std::array<double, 2> share, std::array<double, 2> ratio,
                       const std::vector<double>& colour, int64_t attempts) {
  const Planes planes = planes_of(image, false);
  check_colour(image, planes, colour);
  Random& random = row_random();
  for (int64_t attempt = 0; attempt < attempts; ++attempt) {
    const double area =
        random.uniform(share[0], share[1]) * static_cast<double>(planes.height * planes.width);
    const double aspect = random.uniform(ratio[0], ratio[1]);
    const double width = std::nearbyint(std::sqrt(area * aspect));
    const double height = std::nearbyint(width / aspect);
    if (!(width < static_cast<double>(planes.width) && height < static_cast<double>(planes.height))) continue;
    Patch patch{0, 0, static_cast<int64_t>(height), static_cast<int64_t>(width)};
    patch.top = random.integer(0, planes.height - patch.height);
    patch.left = random.integer(0, planes.width - patch.width);
    return erased(image, patch, colour, false);
  }
  return image;
}

}  // namespace ascus::data
