#include "data/vision/cut.h"

#include <algorithm>
#include <cstring>
#include <opencv2/core.hpp>
#include <vector>

#include "core/error.h"
#include "data/random.h"
#include "data/vision/image.h"

namespace ascus::data {
namespace {

cv::Rect as_rect(const Region& region) {
  return {as_int(region.left), as_int(region.top), as_int(region.width), as_int(region.height)};
}

void fill_with(const Fill& fill, cv::Mat& image) {
  if (std::ranges::count(fill, fill[0]) == std::ssize(fill)) {
    image.reshape(1).setTo(fill[0]);
  } else if (image.channels() <= 4) {
    image.setTo(cv::Scalar(fill[0], fill[1], fill[2]));
  } else {
    throw ValueError("cannot fill {} channels with a colour of three", image.channels());
  }
}

/// Copies a region that reaches outside the image. Only the region is made, however wide the border.
void copy_with_border(const cv::Mat& from, cv::Mat& to, const Region& region, const Outside& outside) {
  const std::int64_t first = std::clamp<std::int64_t>(-region.left, 0, region.width);
  const std::int64_t end = std::clamp<std::int64_t>(from.cols - region.left, first, region.width);
  const auto pixel = static_cast<std::int64_t>(from.elemSize());
  const bool constant = outside.border == Border::Constant;
  if (constant) fill_with(outside.fill, to);
  for (int y = 0; y < to.rows; ++y) {
    const std::int64_t source_y = region.top + y;
    if (constant && (source_y < 0 || source_y >= from.rows)) continue;
    const std::uint8_t* source = from.ptr(as_int(folded(source_y, from.rows, outside.border)));
    std::uint8_t* row = to.ptr(y);
    if (first < end)
      std::memcpy(row + first * pixel, source + (region.left + first) * pixel, (end - first) * pixel);
    if (constant) continue;
    const auto copy_pixel = [&](std::int64_t x) {
      std::memcpy(row + x * pixel, source + folded(region.left + x, from.cols, outside.border) * pixel,
                  pixel);
    };
    for (std::int64_t x = 0; x < first; ++x) copy_pixel(x);
    for (std::int64_t x = end; x < region.width; ++x) copy_pixel(x);
  }
}

void mirror_left_right(const cv::Mat& from, cv::Mat& to) {
  if (from.elemSize() != 3 || from.cols < 3) {
    cv::flip(from, to, 1);
    return;
  }
  // OpenCV moves pixels of three bytes one byte at a time. Here each is moved with a fourth, which the next
  // overwrites; the two at the ends, where that would leave the row, are not.
  const std::int64_t last = (from.cols - std::int64_t{1}) * 3;
  for (int y = 0; y < from.rows; ++y) {
    const std::uint8_t* source = from.ptr(y);
    std::uint8_t* row = to.ptr(y);
    std::memcpy(row, source + last, 3);
    for (std::int64_t x = 3; x < last; x += 3) std::memcpy(row + x, source + last - x, 4);
    std::memcpy(row + last, source, 3);
  }
}

/// The cut without its mirroring.
Tensor cropped_and_resized(const Tensor& image, const Cut& cut) {
  const Extent extent = extent_of(image);
  const Region& region = cut.region;
  const bool resizes = cut.size != region.extent();
  if (!region.lies_in(extent)) {
    const Tensor padded = map_frames(
        image, region.height, region.width,
        [&](const cv::Mat& from, cv::Mat& to) { copy_with_border(from, to, region, cut.outside); });
    return cropped_and_resized(padded, {{0, 0, region.height, region.width}, cut.size, cut.interpolation});
  }
  if (!resizes && region.extent() == extent) return image;
  if (resizes) check_resizable(image.dtype(), cut.interpolation);
  return map_frames(image, cut.size.height, cut.size.width, [&](const cv::Mat& from, cv::Mat& to) {
    if (resizes) {
      resize(from(as_rect(region)), to, cut.interpolation);
    } else {
      from(as_rect(region)).copyTo(to);
    }
  });
}

}  // namespace

Extent extent_of(const Tensor& image) {
  const Frames frames = frames_of(image);
  return {frames.height, frames.width};
}

Tensor cut_out(const Tensor& image, const Cut& cut) {
  Tensor result = cropped_and_resized(image, cut);
  if (cut.mirror == Mirror::LeftRight) return map_frames(result, mirror_left_right);
  if (cut.mirror == Mirror::TopBottom) {
    return map_frames(result, [](const cv::Mat& from, cv::Mat& to) { cv::flip(from, to, 0); });
  }
  // A type that some draws would fail on fails on all.
  if (!opencv_depth(image.dtype())) as_mat(image);
  return result;
}

Transform cutting(const std::string& name, const Cutter& cutter, Columns columns, bool takes_batches) {
  Transform transform = on_images(name, [=](Row row) {
    if (row.empty() || (columns == Columns::One && row.size() > 1)) {
      throw ValueError("expected one column, but got {}", row.size());
    }
    const Extent first = extent_of(row[0]);
    const Random start = row_random();
    for (Tensor& image : row) {
      if (!takes_batches) check_one_image(image);
      const Extent extent = extent_of(image);
      if (columns == Columns::OfOneSize && extent != first) {
        throw ValueError("the columns must have the same height and width, but got {}x{} and {}x{}",
                         first.height, first.width, extent.height, extent.width);
      }
      row_random() = start;
      image = cut_out(image, cutter.choose(extent));
    }
    return row;
  });
  transform.recipe = Cutting{name, cutter};
  return transform;
}

Transform slicing_patches(Extent grid, bool drops, double fill) {
  return on_images("SlicePatches", [=](Row row) {
    check_one_image(only_column(row));
    const Extent image = extent_of(row[0]);
    if (grid.height > image.height || grid.width > image.width) {
      throw ValueError("cannot slice an image of {}x{} into {}x{} patches", image.height, image.width,
                       grid.height, grid.width);
    }
    const std::int64_t height = (image.height + (drops ? 0 : grid.height - 1)) / grid.height;
    const std::int64_t width = (image.width + (drops ? 0 : grid.width - 1)) / grid.width;
    Row patches;
    for (std::int64_t i = 0; i < grid.height * grid.width; ++i) {
      const Region region{i / grid.width * height, i % grid.width * width, height, width};
      patches.push_back(cut_out(row[0], {.region = region, .outside = {.fill = {fill, fill, fill}}}));
    }
    return patches;
  });
}

}  // namespace ascus::data
