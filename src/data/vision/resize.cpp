#include "data/vision/resize.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <opencv2/imgproc.hpp>
#include <vector>

#include "core/error.h"

namespace ascus::data {
namespace {

/// Weights are fixed-point, with as many bits as leave room for a byte and for overshoot.
constexpr int kWeightBits = 22;

/// Keys' kernel, with a = -1/2.
double cubic(double x) {
  x = std::abs(x);
  if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
  return x < 2 ? ((2.5 - 0.5 * x) * x - 4) * x + 2 : 0;
}

double lanczos(double x) {
  if (x == 0) return 1;
  const double angle = x * std::numbers::pi;
  return std::abs(x) < 3 ? 3 * std::sin(angle) * std::sin(angle / 3) / (angle * angle) : 0;
}

/// The rows of `from` blended into `height` rows. Whole rows at a time vectorise, whatever the channels.
cv::Mat with_height(const cv::Mat& from, int height, Interpolation interpolation) {
  if (from.rows == height) return from;
  const bool is_cubic = interpolation == Interpolation::PillowCubic;
  const double step = static_cast<double>(from.rows) / height;
  const double stretch = std::max(step, 1.0);
  const double reach = (is_cubic ? 2 : 3) * stretch;
  const int length = from.cols * from.channels();
  cv::Mat to(height, from.cols, from.type());
  std::vector<double> weights;
  std::vector<int> sums(length);
  for (int y = 0; y < height; ++y) {
    const double centre = (y + 0.5) * step;
    const int first = static_cast<int>(std::max(std::round(centre - reach), 0.0));
    const int end = static_cast<int>(std::min<double>(std::round(centre + reach), from.rows));
    weights.clear();
    for (int i = first; i < end; ++i)
      weights.push_back((is_cubic ? cubic : lanczos)((i + 0.5 - centre) / stretch));
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    std::ranges::fill(sums, 1 << (kWeightBits - 1));
    for (int i = first; i < end; ++i) {
      const auto weight = static_cast<int>(std::lround(weights[i - first] / total * (1 << kWeightBits)));
      const std::uint8_t* row = from.ptr(i);
      for (int x = 0; x < length; ++x) sums[x] += weight * row[x];
    }
    std::uint8_t* row = to.ptr(y);
    for (int x = 0; x < length; ++x) row[x] = std::clamp(sums[x] >> kWeightBits, 0, 255);
  }
  return to;
}

}  // namespace

int opencv_flag(Interpolation interpolation) {
  if (interpolation > Interpolation::Area) {
    throw ValueError("Inter.PILCUBIC and Inter.ANTIALIAS only resize. Use NEAREST, LINEAR, CUBIC or AREA");
  }
  constexpr std::array kFlags{cv::INTER_NEAREST, cv::INTER_LINEAR, cv::INTER_CUBIC, cv::INTER_AREA};
  return kFlags[static_cast<std::size_t>(interpolation)];
}

void check_resizable(DType dtype, Interpolation interpolation) {
  if (interpolation > Interpolation::Area && dtype != DType::UInt8) {
    throw TypeError("Inter.{} needs a uint8 image, but got one of {}",
                    interpolation == Interpolation::Lanczos ? "ANTIALIAS" : "PILCUBIC", dtype);
  }
  const std::optional<int> depth = opencv_depth(dtype);
  const bool blends = depth && depth != CV_8S && depth != CV_32S && depth != CV_16F;
  if (blends || (depth && interpolation == Interpolation::Nearest)) return;
  throw TypeError("cannot interpolate an image of {}. Cast it to UInt8 or Float32 first", dtype);
}

void resize(const cv::Mat& from, cv::Mat& to, Interpolation interpolation) {
  if (interpolation <= Interpolation::Area) {
    cv::resize(from, to, to.size(), 0, 0, opencv_flag(interpolation));
    return;
  }
  if (from.channels() > 4)
    throw ValueError("this method takes at most 4 channels, but got {}", from.channels());
  as_int(std::int64_t{from.rows} * to.cols * from.channels());
  // Pillow rounds to bytes after the width, so the order of the two passes shows in the result.
  cv::Mat turned;
  cv::Mat narrowed;
  cv::transpose(from, turned);
  cv::transpose(with_height(turned, to.cols, interpolation), narrowed);
  with_height(narrowed, to.rows, interpolation).copyTo(to);
}

}  // namespace ascus::data
