#include "data/vision.h"

#include <algorithm>
#include <array>
#include <climits>
#include <opencv2/imgproc.hpp>
#include <optional>

#include "core/element.h"
#include "core/error.h"
#include "core/strides.h"
#include "data/transform.h"

namespace ascus::data {
namespace {

/// Rows already run in parallel; a pool of OpenCV's own would fight them for the cores, and not survive a
/// fork.
[[maybe_unused]] const bool kOpenCvIsSerial = (cv::setNumThreads(0), true);

std::optional<int> opencv_depth(DType dtype) {
  switch (dtype) {
    case DType::Bool:
    case DType::UInt8:
      return CV_8U;
    case DType::Int8:
      return CV_8S;
    case DType::UInt16:
      return CV_16U;
    case DType::Int16:
      return CV_16S;
    case DType::Int32:
      return CV_32S;
    case DType::Float16:
      return CV_16F;
    case DType::Float32:
      return CV_32F;
    case DType::Float64:
      return CV_64F;
    default:
      return std::nullopt;
  }
}

void check_real(const Tensor& image) {
  if (image.dtype() == DType::String || is_complex(image.dtype())) {
    throw TypeError("expected an image of real numbers, but got {}", image.type());
  }
}

void check_image(const Tensor& image) {
  check_real(image);
  if (image.rank() < 2 || image.size() == 0) {
    throw ValueError("expected an image, of shape (height, width) or (height, width, channels), but got {}",
                     image.type());
  }
}

/// OpenCV counts in `int`.
int as_int(std::int64_t size) {
  if (size > INT_MAX) throw ValueError("an image cannot have {} elements", size);
  return static_cast<int>(size);
}

int resize_depth(DType dtype, Interpolation interpolation) {
  const std::optional<int> depth = opencv_depth(dtype);
  const bool blends = depth && depth != CV_8S && depth != CV_32S && depth != CV_16F;
  if (blends || (depth && interpolation == Interpolation::Nearest)) return *depth;
  throw TypeError("cannot interpolate an image of {}. Cast it to UInt8 or Float32 first", dtype);
}

std::vector<float> tiled(const std::vector<float>& values, std::int64_t times) {
  std::vector<float> result(values.size() * times);
  for (auto to = result.begin(); to != result.end();) to = std::ranges::copy(values, to).out;
  return result;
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

Tensor rescale(const Tensor& image, float scale, float shift) {
  check_real(image);
  const Tensor source = opencv_depth(image.dtype()) ? image : cast(image, DType::Float64);
  Tensor result = image.dtype() == DType::Float32 ? image : Tensor::empty({DType::Float32, image.shape()});
  const int count = as_int(image.size());
  cv::Mat to(1, count, CV_32F, result.bytes());
  cv::Mat(1, count, *opencv_depth(source.dtype()), source.bytes()).convertTo(to, CV_32F, scale, shift);
  return result;
}

Tensor normalize(const Tensor& image, const std::vector<float>& mean, const std::vector<float>& deviation,
                 bool channels_last) {
  check_image(image);
  const std::int64_t channels = image.rank() == 2 ? Dim(1) : image.dim(channels_last ? -1 : -3);
  const std::int64_t given = std::ssize(mean);
  if (given != 1 && given != channels) {
    throw ValueError("there are {} means, but {} has {} channels when read as {}", given, image.type(),
                     channels, channels_last ? "HWC" : "CHW (is_hwc=False)");
  }
  Tensor result = rescale(image, 1, 0);
  auto* values = result.data<float>();
  const std::int64_t count = result.size();
  if (given == 1 || !channels_last) {
    const std::int64_t plane = given == 1 ? Dim(count) : image.dim(-2) * image.dim(-1);
    for (std::int64_t start = 0; start < count; start += plane) {
      const float centre = mean[start / plane % given];
      const float spread = deviation[start / plane % given];
      for (std::int64_t i = start; i < start + plane; ++i) values[i] = (values[i] - centre) / spread;
    }
    return result;
  }
  // A loop over three channels would not vectorise; one over a line of pixels does.
  const std::int64_t line = image.dim(-2) * channels;
  const std::vector<float> centres = tiled(mean, image.dim(-2));
  const std::vector<float> spreads = tiled(deviation, image.dim(-2));
  for (float* start = values; start < values + count; start += line) {
    for (std::int64_t i = 0; i < line; ++i) start[i] = (start[i] - centres[i]) / spreads[i];
  }
  return result;
}

Tensor channels_first(const Tensor& image) {
  check_image(image);
  if (image.rank() == 2) return image;
  if (image.rank() > 3)
    throw ValueError("expected one image, of shape (height, width, channels), but got {}", image.type());
  const std::int64_t channels = image.dim(2);
  const std::int64_t pixels = image.dim(0) * image.dim(1);
  const Type type{image.dtype(), {channels, image.dim(0), image.dim(1)}};
  if (channels == 1)
    return Tensor::over(image.storage(), type, contiguous_strides(type.shape), image.offset());
  Tensor result = Tensor::empty(type);
  visit_numeric(image.dtype(), [&]<class T>() {
    const T* from = image.data<T>();
    T* to = result.data<T>();
    for (std::int64_t channel = 0; channel < channels; ++channel) {
      for (std::int64_t i = 0; i < pixels; ++i) to[channel * pixels + i] = from[i * channels + channel];
    }
  });
  return result;
}

}  // namespace ascus::data
