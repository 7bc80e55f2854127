#include "data/vision/tone.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <opencv2/imgproc.hpp>
#include <span>

#include "core/error.h"
#include "data/vision/image.h"

namespace ascus::data {
namespace {

using std::int64_t;
using std::uint8_t;

constexpr int kLevels = 256;
constexpr int kWhite = kLevels - 1;
using Histogram = std::array<int64_t, kLevels>;

std::span<uint8_t> levels_of(const Tensor& image) {
  check_image(image);
  if (image.dtype() != DType::UInt8) throw TypeError("expected an image of UInt8, but got {}", image.type());
  return {image.data<uint8_t>(), static_cast<std::size_t>(static_cast<int64_t>(image.size()))};
}

/// Replaces each element of the UInt8 `pixels` by what `curve` gives for it, clipped and truncated.
void apply_curve(cv::Mat pixels, const std::function<double(int)>& curve) {
  std::array<uint8_t, kLevels> table{};
  for (int level = 0; level < kLevels; ++level) {
    table[level] = static_cast<uint8_t>(std::clamp<double>(curve(level), 0, kWhite));
  }
  cv::LUT(pixels, table, pixels);
}

Tensor curved(const Tensor& image, const std::function<double(int)>& curve) {
  const std::span<uint8_t> levels = levels_of(image);
  apply_curve(cv::Mat(1, as_int(std::ssize(levels)), CV_8U, levels.data()), curve);
  return image;
}

Tensor each_channel(const Tensor& image, const std::function<void(cv::Mat&)>& change) {
  check_one_image(image);
  levels_of(image);
  cv::Mat pixels = as_mat(image);
  std::vector<cv::Mat> channels;
  cv::split(pixels, channels);
  for (cv::Mat& channel : channels) change(channel);
  cv::merge(channels, pixels);
  return image;
}

/// For elements of any real type.
Tensor curved_exactly(const Tensor& image, const std::function<double(double)>& curve) {
  check_image(image);
  const Tensor wide = cast(image, DType::Float64);
  for (double& level : std::span(wide.data<double>(), wide.size())) level = curve(level);
  return cast(wide, image.dtype());
}

/// How many levels, counted from `first`, hold nothing once `dropped` pixels are gone.
template <class Iterator>
int levels_emptied(const Iterator& first, int64_t dropped) {
  int count = 0;
  for (; count < kLevels && first[count] <= dropped; ++count) dropped -= first[count];
  return count;
}

}  // namespace

Tensor inverted(const Tensor& image) {
  if (image.dtype() != DType::UInt8)
    return curved_exactly(image, [](double level) { return kWhite - level; });
  for (uint8_t& level : levels_of(image)) level = kWhite - level;
  return image;
}

Tensor posterized(const Tensor& image, int64_t bits) {
  const auto kept = static_cast<uint8_t>(0xFF00 >> bits);
  for (uint8_t& level : levels_of(image)) level &= kept;
  return image;
}

Tensor solarized(const Tensor& image, double low, double high) {
  const auto curve = [&](double level) { return low <= level && level <= high ? kWhite - level : level; };
  return image.dtype() == DType::UInt8 ? curved(image, curve) : curved_exactly(image, curve);
}

Tensor gamma_corrected(const Tensor& image, double gamma, double gain) {
  if (!is_floating(image.dtype())) {
    return curved(image, [&](int level) { return kWhite * gain * std::pow(level / 255.0, gamma); });
  }
  return curved_exactly(image,
                        [&](double level) { return std::clamp(gain * std::pow(level, gamma), 0.0, 1.0); });
}

Tensor stretched(const Tensor& image, double cutoff, const std::vector<uint8_t>& ignored) {
  return each_channel(image, [&](cv::Mat& channel) {
    Histogram counts{};
    for (const uint8_t level : std::span(channel.ptr<uint8_t>(), channel.total())) ++counts[level];
    for (const uint8_t level : ignored) counts[level] = 0;
    const int64_t total = std::accumulate(counts.begin(), counts.end(), int64_t{0});
    const auto dropped = static_cast<int64_t>(static_cast<double>(total) * cutoff / 100);
    const int darkest = levels_emptied(counts.begin(), dropped);
    const int lightest = kWhite - levels_emptied(counts.rbegin(), dropped);
    if (darkest >= lightest) return;
    apply_curve(channel, [&](int level) { return (level - darkest) * 255.0 / (lightest - darkest); });
  });
}

Tensor equalized(const Tensor& image) {
  return each_channel(image, [](cv::Mat& channel) { cv::equalizeHist(channel, channel); });
}

}  // namespace ascus::data
