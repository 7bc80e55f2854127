#include "data/vision/resize.h"

#include <algorithm>
#include <array>
#include <opencv2/imgproc.hpp>

#include "core/error.h"
#include "data/vision/image.h"

namespace ascus::data {
namespace {

int resize_depth(DType dtype, Interpolation interpolation) {
  const std::optional<int> depth = opencv_depth(dtype);
  const bool blends = depth && depth != CV_8S && depth != CV_32S && depth != CV_16F;
  if (blends || (depth && interpolation == Interpolation::Nearest)) return *depth;
  throw TypeError("cannot interpolate an image of {}. Cast it to UInt8 or Float32 first", dtype);
}

}  // namespace

Shape resized_shape(std::int64_t height, std::int64_t width, const std::vector<std::int64_t>& size) {
  if (size.size() == 2) return {size[0], size[1]};
  const std::int64_t shorter = std::max<std::int64_t>(std::min(height, width), 1);
  return {height * size[0] / shorter, width * size[0] / shorter};
}

Tensor resize(const Tensor& image, const std::vector<std::int64_t>& size, Interpolation interpolation) {
  check_image(image);
  const std::int64_t height_axis = std::max<std::int64_t>(image.rank() - 3, 0);
  const std::int64_t height = image.dim(height_axis);
  const std::int64_t width = image.dim(height_axis + 1);
  const std::int64_t channels = image.rank() == 2 ? Dim(1) : image.dim(-1);
  if (channels > CV_CN_MAX) {
    throw ValueError("an image has at most {} channels, in its last axis, but got {}", CV_CN_MAX,
                     image.type());
  }
  const int pixel = CV_MAKETYPE(resize_depth(image.dtype(), interpolation), static_cast<int>(channels));

  const Shape target = resized_shape(height, width, size);
  Type type = image.type();
  std::ranges::copy(target, type.shape.begin() + height_axis);
  const std::int64_t from_size = as_int(height * width * channels);
  const std::int64_t to_size = as_int(byte_count({DType::UInt8, {target[0], target[1], channels}}));
  Tensor result = Tensor::empty(std::move(type));

  constexpr std::array kFlags{cv::INTER_NEAREST, cv::INTER_LINEAR, cv::INTER_CUBIC, cv::INTER_AREA};
  const std::int64_t item = itemsize(image.dtype());
  for (std::int64_t frame = 0; frame < image.size() / from_size; ++frame) {
    const cv::Mat from(as_int(height), as_int(width), pixel, image.bytes() + frame * from_size * item);
    cv::Mat to(as_int(target[0]), as_int(target[1]), pixel, result.bytes() + frame * to_size * item);
    try {
      cv::resize(from, to, to.size(), 0, 0, kFlags[static_cast<std::size_t>(interpolation)]);
    } catch (const cv::Exception& error) {
      throw ValueError("OpenCV cannot resize {} to {}: {}", image.type(), target, error.err);
    }
  }
  return result;
}

}  // namespace ascus::data
