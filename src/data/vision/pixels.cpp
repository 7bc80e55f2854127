#include "data/vision/pixels.h"

#include <algorithm>
#include <cstring>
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

Tensor reshaped(const Tensor& tensor, const Shape& shape) {
  return Tensor::over(tensor.storage(), {tensor.dtype(), shape}, contiguous_strides(shape), tensor.offset());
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
  if (channels == 1) return reshaped(image, type.shape);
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

Tensor with_zero_channel(const Tensor& image, bool channels_last) {
  check_one_image(image);
  Type type = image.type();
  if (image.rank() == 2) type.shape.insert_at(channels_last ? 2 : 0, 1);
  Dim& channels = type.shape[channels_last ? 2 : 0];
  const std::int64_t run = channels_last ? channels : image.size();
  channels = channels + 1;
  Tensor result = Tensor::empty(std::move(type));
  const std::int64_t runs = image.size() / run;
  const std::int64_t padded = result.size() / runs;
  const auto* from = image.data<float>();
  auto* to = result.data<float>();
  std::memset(to, 0, byte_count(result.type()));
  for (std::int64_t i = 0; i < runs; ++i) std::copy_n(from + i * run, run, to + i * padded);
  return result;
}

Tensor as_unit_planes(const Tensor& image) {
  check_one_image(image);
  const Tensor planes =
      channels_first(image.rank() == 2 ? reshaped(image, {image.dim(0), image.dim(1), 1}) : image);
  return rescale(planes, 1.0F / 255, 0);
}

Tensor linearly_transformed(const Tensor& image, const Tensor& matrix, const Tensor& mean) {
  check_real(image);
  if (image.size() != mean.size()) {
    throw ValueError("the matrix is for {} elements, but the image is {}", mean.size(), image.type());
  }
  const Tensor line = reshaped(cast(image, matrix.dtype()), {1, image.size()});
  const Tensor result = Tensor::empty(line.type());
  const cv::Mat centred = as_mat(line) - as_mat(reshaped(mean, line.shape()));
  cv::gemm(centred, as_mat(matrix), 1, cv::noArray(), 0, as_mat(result));
  return reshaped(result, image.shape());
}

}  // namespace ascus::data
