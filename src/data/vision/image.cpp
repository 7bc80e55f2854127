#include "data/vision/image.h"

#include <climits>
#include <opencv2/core.hpp>

#include "core/error.h"

namespace ascus::data {
namespace {

/// Rows already run in parallel; a pool of OpenCV's own would fight them for the cores, and not survive a
/// fork.
[[maybe_unused]] const bool kOpenCvIsSerial = (cv::setNumThreads(0), true);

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

int as_int(std::int64_t size) {
  if (size > INT_MAX) throw ValueError("an image cannot have {} elements", size);
  return static_cast<int>(size);
}

}  // namespace ascus::data
