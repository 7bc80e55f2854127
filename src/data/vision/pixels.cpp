#include "data/vision/pixels.h"

#include <algorithm>
#include <opencv2/core.hpp>

#include "core/element.h"
#include "core/error.h"
#include "core/strides.h"
#include "data/transform.h"
#include "data/vision/image.h"

namespace ascus::data {
namespace {

std::vector<float> tiled(const std::vector<float>& values, std::int64_t times) {
  std::vector<float> result(values.size() * times);
  for (auto to = result.begin(); to != result.end();) to = std::ranges::copy(values, to).out;
  return result;
}

}  // namespace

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
