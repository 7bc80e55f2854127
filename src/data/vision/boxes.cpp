#include "data/vision/boxes.h"

#include <algorithm>
#include <opencv2/core.hpp>
#include <span>

#include "core/error.h"
#include "data/random.h"
#include "data/vision/image.h"

namespace ascus::data {
namespace {

std::span<float> box_at(const Tensor& boxes, std::int64_t index) {
  const std::int64_t length = boxes.dim(1);
  return {boxes.data<float>() + index * length, static_cast<std::size_t>(length)};
}

void check_image_and_boxes(const Row& row) {
  if (row.size() != 2)
    throw ValueError("expected two columns, an image and its boxes, but got {}", row.size());
  check_one_image(row[0]);
  const Tensor& boxes = row[1];
  if (boxes.dtype() != DType::Float32 || boxes.rank() != 2 || boxes.dim(1) < 4) {
    throw ValueError(
        "bounding boxes must be Float32, with at least 4 features (x, y, width, height) in each "
        "row, but got {}",
        boxes.type());
  }
  const Extent image = extent_of(row[0]);
  for (std::int64_t i = 0; i < boxes.dim(0); ++i) {
    const std::span<const float> box = box_at(boxes, i);
    // Rounding in an earlier transform may leave a box a hair beyond the edge.
    const auto fits = [](float start, float length, std::int64_t side) {
      return start + length <= static_cast<double>(side) * (1 + 1e-6);
    };
    const bool negative = std::ranges::any_of(box.first(4), [](float value) { return value < 0; });
    if (negative || !fits(box[0], box[2], image.width) || !fits(box[1], box[3], image.height)) {
      throw ValueError(
          "the bounding box (x={}, y={}, width={}, height={}) {} the image, which is {} high and {} wide",
          box[0], box[1], box[2], box[3],
          negative ? "has a negative value, and must lie in" : "is out of bounds of", image.height,
          image.width);
    }
  }
}

/// Moves one axis of a box into a cut's. Returns whether any of it is left.
bool move_axis(float& start, float& length, std::int64_t from, std::int64_t span, std::int64_t size,
               bool mirrored) {
  const auto room = static_cast<double>(span);
  const double low = start - static_cast<double>(from);
  const double high = low + length;
  const bool overlaps = length > 0 ? low < room && high > 0 : low >= 0 && low <= room;
  const double scale = static_cast<double>(size) / room;
  const double first = std::max(low, 0.0);
  const double last = std::min(high, room);
  start = static_cast<float>((mirrored ? room - last : first) * scale);
  length = static_cast<float>((last - first) * scale);
  return overlaps;
}

Tensor moved_boxes(const Tensor& boxes, const Cut& cut) {
  const Region& region = cut.region;
  std::int64_t kept = 0;
  for (std::int64_t i = 0; i < boxes.dim(0); ++i) {
    const std::span<float> box = box_at(boxes, i);
    if (move_axis(box[0], box[2], region.left, region.width, cut.size.width,
                  cut.mirror == Mirror::LeftRight) &&
        move_axis(box[1], box[3], region.top, region.height, cut.size.height,
                  cut.mirror == Mirror::TopBottom)) {
      if (kept < i) std::ranges::copy(box, box_at(boxes, kept).begin());
      ++kept;
    }
  }
  return kept == boxes.dim(0) ? boxes
                              : Tensor::copy_of(boxes.bytes(), {DType::Float32, {kept, boxes.dim(1)}});
}

}  // namespace

Transform cutting_with_boxes(const std::string& name, const Cutter& cutter) {
  return on_images(name, [=](Row row) {
    check_image_and_boxes(row);
    const Cut cut = cutter.choose(extent_of(row[0]));
    return Row{cut_out(row[0], cut), moved_boxes(row[1], cut)};
  });
}

Transform augmenting_boxes(const std::vector<Transform>& transforms, double probability) {
  return on_images("BoundingBoxAugment", [=](Row row) {
    check_image_and_boxes(row);
    const cv::Mat image = as_mat(row[0]);
    for (std::int64_t i = 0; i < row[1].dim(0); ++i) {
      const std::span<const float> box = box_at(row[1], i);
      const cv::Rect place = cv::Rect(cvFloor(box[0]), cvFloor(box[1]), cvFloor(box[2]), cvFloor(box[3])) &
                             cv::Rect({}, image.size());
      if (!row_random().chance(probability) || place.empty()) continue;
      Row patch{cut_out(row[0], {{place.y, place.x, place.height, place.width}})};
      for (const Transform& transform : transforms) patch = transform.apply(std::move(patch));
      if (patch.size() != 1 || patch[0].rank() > 3 || frames_of(patch[0]).channels != image.channels()) {
        throw ValueError("the transform must give one image with {} channels", image.channels());
      }
      const auto [height, width] = extent_of(patch[0]);
      const Tensor fitted = cut_out(patch[0], {{0, 0, height, width}, {place.height, place.width}});
      as_mat(fitted).convertTo(image(place), image.depth());
    }
    return row;
  });
}

}  // namespace ascus::data
