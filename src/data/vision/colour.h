#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "core/tensor.h"

// Changes of an RGB image's colours, and of the space that they are given in.

namespace ascus::data {

enum class Adjustment : std::uint8_t { Brightness, Contrast, Saturation, Hue, Sharpness };

/// The `amount` of hue is a share of a full turn. For the others, 1 changes nothing and 0 leaves none of it.
Tensor adjusted(const Tensor& image, Adjustment adjustment, double amount);

struct AdjustmentRange {
  Adjustment adjustment;
  double low;
  double high;
};

/// An amount from each range, in a random order.
std::vector<std::pair<Adjustment, double>> drawn(const std::vector<AdjustmentRange>& ranges);

/// Shifts all pixels along the principal components of ImageNet's colours, by normal draws of this deviation.
Tensor relit(const Tensor& image, double deviation);

/// By one of OpenCV's `ColorConversionCodes`. A grey result has no axis of channels.
Tensor converted(const Tensor& image, int code);

/// Its luminance, in each of `channels`; or, if that is 0, in as many as it has.
Tensor greyed(const Tensor& image, std::int64_t channels);

/// Hue and saturation are from 0 to 1. These take one image or a batch, in either layout, and give Float64.
Tensor rgb_to_hsv(const Tensor& image, bool channels_last);
Tensor hsv_to_rgb(const Tensor& image, bool channels_last);

}  // namespace ascus::data
