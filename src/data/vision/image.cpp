#include "data/vision/image.h"

#include <algorithm>
#include <array>
#include <climits>
#include <opencv2/core.hpp>
#include <utility>

#include "core/error.h"

namespace ascus::data {
namespace {

/// Rows already run in parallel; a pool of OpenCV's own would fight them for the cores, and not survive a
/// fork.
[[maybe_unused]] const bool kOpenCvIsSerial = (cv::setNumThreads(0), true);

std::int64_t height_axis(const Tensor& image) { return std::max<std::int64_t>(image.rank() - 3, 0); }

}  // namespace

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
  if (holds_strings(image.dtype()) || is_complex(image.dtype())) {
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

void check_one_image(const Tensor& image) {
  check_image(image);
  if (image.rank() > 3) {
    throw ValueError("expected one image, of shape (height, width) or (height, width, channels), but got {}",
                     image.type());
  }
}

int as_int(std::int64_t size) {
  if (size > INT_MAX) throw ValueError("an image cannot have {} elements", size);
  return static_cast<int>(size);
}

Frames frames_of(const Tensor& image) {
  check_image(image);
  const std::int64_t axis = height_axis(image);
  Frames frames{1, image.dim(axis), image.dim(axis + 1), image.rank() == 2 ? Dim(1) : image.dim(-1)};
  frames.count = image.size() / frames.size();
  return frames;
}

Tensor empty_frames(const Tensor& image, std::int64_t height, std::int64_t width) {
  const std::int64_t channels = frames_of(image).channels;
  if (height < 1 || width < 1 || height > INT_MAX / width / channels) {
    throw ValueError("cannot make an image of height {} and width {} from {}", height, width, image.type());
  }
  Type type = image.type();
  type.shape[height_axis(image)] = height;
  type.shape[height_axis(image) + 1] = width;
  return Tensor::empty(std::move(type));
}

cv::Mat as_mat(const Tensor& image, std::int64_t frame) {
  const Frames frames = frames_of(image);
  const std::optional<int> depth = opencv_depth(image.dtype());
  if (!depth)
    throw TypeError("cannot work on an image of {}. Cast it to UInt8 or Float32 first", image.dtype());
  if (frames.channels > CV_CN_MAX) {
    throw ValueError("an image has at most {} channels, in its last axis, but got {}", CV_CN_MAX,
                     image.type());
  }
  return {as_int(frames.height), as_int(frames.width), CV_MAKETYPE(*depth, as_int(frames.channels)),
          image.bytes() + frame * as_int(frames.size()) * itemsize(image.dtype())};
}

Tensor from_mat(const cv::Mat& mat, bool channel_axis) {
  constexpr std::array kByDepth{DType::UInt8, DType::Int8,    DType::UInt16,  DType::Int16,
                                DType::Int32, DType::Float32, DType::Float64, DType::Float16};
  Type type{kByDepth[mat.depth()], {mat.rows, mat.cols}};
  if (channel_axis || mat.channels() > 1) type.shape.push_back(mat.channels());
  Tensor result = Tensor::empty(std::move(type));
  mat.copyTo(as_mat(result));
  return result;
}

Tensor map_frames(const Tensor& image, std::int64_t height, std::int64_t width,
                  const FrameFunction& function) {
  Tensor result = empty_frames(image, height, width);
  const std::int64_t count = frames_of(image).count;
  for (std::int64_t frame = 0; frame < count; ++frame) {
    const cv::Mat place = as_mat(result, frame);
    cv::Mat to = place;
    function(as_mat(image, frame), to);
    // An assignment to a Mat makes it point elsewhere.
    if (to.data != place.data) to.copyTo(place);
  }
  return result;
}

Tensor map_frames(const Tensor& image, const FrameFunction& function) {
  const Frames frames = frames_of(image);
  return map_frames(image, frames.height, frames.width, function);
}

Transform on_images(std::string name, std::function<Row(Row)> function) {
  return on_columns(std::move(name), [function = std::move(function)](Row row) {
    try {
      return function(std::move(row));
    } catch (const cv::Exception& error) {
      throw ValueError("OpenCV cannot work on an image of this shape or type: {}", error.err);
    }
  });
}

Transform on_one_image(std::string name, std::function<Tensor(const Tensor&)> function) {
  return on_images(std::move(name), [function = std::move(function)](Row row) {
    row[0] = function(only_column(row));
    return row;
  });
}

}  // namespace ascus::data
