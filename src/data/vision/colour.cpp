#include "data/vision/colour.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "core/error.h"
#include "data/random.h"
#include "data/vision/filter.h"
#include "data/vision/image.h"

namespace ascus::data {
namespace {

using std::int64_t;
using Triple = std::array<double, 3>;

/// Whether it is RGB. Throws unless it is that, or grey.
bool has_colour(const Tensor& image) {
  check_one_image(image);
  const int64_t channels = frames_of(image).channels;
  if (channels != 1 && channels != 3) {
    throw ValueError("expected an RGB or grey image, with its channels last, but got {}", image.type());
  }
  return channels == 3;
}

cv::Mat converted(const cv::Mat& pixels, int code) {
  if (pixels.depth() != CV_8U && pixels.depth() != CV_16U && pixels.depth() != CV_32F) {
    throw TypeError("expected an image of UInt8, UInt16 or Float32. Cast it to one of them first");
  }
  cv::Mat result;
  cv::cvtColor(pixels, result, code);
  return result;
}

void adjust_contrast(cv::Mat& pixels, double amount) {
  double mean = cv::mean(pixels.channels() == 3 ? converted(pixels, cv::COLOR_RGB2GRAY) : pixels)[0];
  if (pixels.depth() < CV_32F) mean = std::nearbyint(mean);
  pixels.convertTo(pixels, -1, amount, mean * (1 - amount));
}

void adjust_saturation(cv::Mat& pixels, double amount) {
  const cv::Mat grey = converted(converted(pixels, cv::COLOR_RGB2GRAY), cv::COLOR_GRAY2RGB);
  cv::addWeighted(pixels, amount, grey, 1 - amount, 0, pixels);
}

void adjust_hue(cv::Mat& pixels, double turns) {
  if (pixels.depth() != CV_8U && pixels.depth() != CV_32F) {
    throw TypeError("expected an image of UInt8 or Float32. Cast it to one of them first");
  }
  cv::Mat hsv = converted(pixels, cv::COLOR_RGB2HSV_FULL);
  const std::size_t count = hsv.total();
  if (hsv.depth() == CV_8U) {
    const auto shift = static_cast<int>(static_cast<float>(turns) * 255);
    auto* hues = hsv.ptr<std::uint8_t>();
    for (std::size_t i = 0; i < count; ++i) hues[3 * i] += shift;
  } else {
    const auto degrees = static_cast<float>(360 * (turns + 1));
    auto* hues = hsv.ptr<float>();
    for (std::size_t i = 0; i < count; ++i) hues[3 * i] = std::fmod(hues[3 * i] + degrees, 360.0F);
  }
  cv::cvtColor(hsv, pixels, cv::COLOR_HSV2RGB_FULL);
}

Triple as_hsv(const Triple& rgb) {
  const auto [red, green, blue] = rgb;
  const double value = std::ranges::max(rgb);
  const double chroma = value - std::ranges::min(rgb);
  if (chroma == 0) return {0, 0, value};
  double sixths = 4 + (red - green) / chroma;
  if (value == green) sixths = 2 + (blue - red) / chroma;
  if (value == red) sixths = (green - blue) / chroma;
  return {(sixths < 0 ? sixths + 6 : sixths) / 6, chroma / value, value};
}

Triple as_rgb(const Triple& hsv) {
  const auto part = [&](double offset) {
    const double sixths = std::fmod(offset + 6 * (hsv[0] - std::floor(hsv[0])), 6);
    return hsv[2] * (1 - hsv[1] * std::clamp(std::min(sixths, 4 - sixths), 0.0, 1.0));
  };
  return {part(5), part(3), part(1)};
}

/// OpenCV's own HSV is for interleaved Float32 alone, and adds an epsilon to its divisors.
Tensor each_pixel(const Tensor& image, bool channels_last, Triple (*function)(const Triple&)) {
  check_image(image);
  if (image.rank() < 3 || image.dim(channels_last ? -1 : -3) != 3) {
    throw ValueError("expected an image or a batch with 3 channels, as {}, but got {}",
                     channels_last ? "HWC" : "CHW (is_hwc=False)", image.type());
  }
  Tensor wide = cast(image, DType::Float64);
  const int64_t plane = channels_last ? Dim(1) : image.dim(-2) * image.dim(-1);
  const int64_t count = image.size();
  for (int64_t start = 0; start < count; start += 3 * plane) {
    double* first = wide.data<double>() + start;
    for (double* pixel = first; pixel < first + plane; ++pixel) {
      const Triple result = function({pixel[0], pixel[plane], pixel[2 * plane]});
      for (int64_t channel = 0; channel < 3; ++channel) pixel[channel * plane] = result[channel];
    }
  }
  return wide;
}

}  // namespace

Tensor adjusted(const Tensor& image, Adjustment adjustment, double amount) {
  if (image.dtype() == DType::Bool) throw TypeError("expected an image of numbers, but got {}", image.type());
  if (adjustment == Adjustment::Sharpness) return sharpened(image, amount);
  const bool is_rgb = has_colour(image);
  cv::Mat pixels = as_mat(image);
  if (adjustment == Adjustment::Brightness) pixels.convertTo(pixels, -1, amount);
  if (adjustment == Adjustment::Contrast) adjust_contrast(pixels, amount);
  if (adjustment == Adjustment::Saturation && is_rgb) adjust_saturation(pixels, amount);
  if (adjustment == Adjustment::Hue && is_rgb) adjust_hue(pixels, amount);
  return image;
}

std::vector<std::pair<Adjustment, double>> drawn(const std::vector<AdjustmentRange>& ranges) {
  std::vector<std::pair<Adjustment, double>> amounts;
  for (const auto& [adjustment, low, high] : ranges) {
    const int64_t place = amounts.empty() ? 0 : row_random().integer(0, std::ssize(amounts));
    amounts.emplace(amounts.begin() + place, adjustment, low == high ? low : row_random().uniform(low, high));
  }
  return amounts;
}

Tensor relit(const Tensor& image, double deviation) {
  if (!has_colour(image) || image.dtype() == DType::Bool)
    throw ValueError("expected an RGB image, but got {}", image.type());
  // Eigenvectors as columns, and eigenvalues for levels up to 255 (the augmentation of AlexNet).
  const cv::Matx33d components(-0.5675, 0.7192, 0.4009, -0.5808, -0.0045, -0.8140, -0.5836, -0.6948, 0.4203);
  cv::Vec3d weights(55.46, 4.794, 1.148);
  for (double& weight : weights.val) weight *= deviation * row_random().normal();
  const cv::Vec3d shift = components * weights;
  cv::Mat pixels = as_mat(image);
  cv::add(pixels, cv::Scalar(shift[0], shift[1], shift[2]), pixels);
  return image;
}

Tensor converted(const Tensor& image, int code) {
  check_one_image(image);
  const bool from_grey = code == cv::COLOR_GRAY2BGR || code == cv::COLOR_GRAY2BGRA;
  const int64_t channels = frames_of(image).channels;
  if (from_grey ? channels != 1 : channels != 3 && channels != 4) {
    throw ValueError("this mode needs {}, but got {}", from_grey ? "1 channel" : "3 or 4 channels",
                     image.type());
  }
  return from_mat(converted(as_mat(image), code), false);
}

Tensor greyed(const Tensor& image, int64_t channels) {
  const Tensor grey = has_colour(image) ? converted(image, cv::COLOR_RGB2GRAY) : image;
  if (channels == 0 && frames_of(image).channels == 1) return image;
  return channels == 1 ? from_mat(as_mat(grey)) : converted(grey, cv::COLOR_GRAY2RGB);
}

Tensor rgb_to_hsv(const Tensor& image, bool channels_last) {
  return each_pixel(image, channels_last, as_hsv);
}

Tensor hsv_to_rgb(const Tensor& image, bool channels_last) {
  return each_pixel(image, channels_last, as_rgb);
}

}  // namespace ascus::data
