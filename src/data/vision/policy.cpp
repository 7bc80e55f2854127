#include "data/vision/policy.h"

#include <cmath>
#include <numbers>

#include "core/error.h"
#include "data/random.h"
#include "data/vision/colour.h"
#include "data/vision/image.h"
#include "data/vision/tone.h"

namespace ascus::data {
namespace {

using std::int64_t;

/// Only AutoAugment has the last.
enum class Change : std::uint8_t {
  None,
  ShearX,
  ShearY,
  ShiftX,
  ShiftY,
  Rotate,
  Brightness,
  Colour,
  Contrast,
  Sharpness,
  Posterize,
  Solarize,
  AutoContrast,
  Equalize,
  Invert
};
using enum Change;

struct Step {
  Change change;
  double probability;
  /// From 0 to 9.
  int level = 0;
};
constexpr int kPairs = 25;
using Pairs = Step[kPairs][2];

constexpr Pairs kImageNet = {
    {{Posterize, 0.4, 8}, {Rotate, 0.6, 9}}, {{Solarize, 0.6, 5}, {AutoContrast, 0.6}},
    {{Equalize, 0.8}, {Equalize, 0.6}},      {{Posterize, 0.6, 7}, {Posterize, 0.6, 6}},
    {{Equalize, 0.4}, {Solarize, 0.2, 4}},   {{Equalize, 0.4}, {Rotate, 0.8, 8}},
    {{Solarize, 0.6, 3}, {Equalize, 0.6}},   {{Posterize, 0.8, 5}, {Equalize, 1}},
    {{Rotate, 0.2, 3}, {Solarize, 0.6, 8}},  {{Equalize, 0.6}, {Posterize, 0.4, 6}},
    {{Rotate, 0.8, 8}, {Colour, 0.4, 0}},    {{Rotate, 0.4, 9}, {Equalize, 0.6}},
    {{Equalize, 0}, {Equalize, 0.8}},        {{Invert, 0.6}, {Equalize, 1}},
    {{Colour, 0.6, 4}, {Contrast, 1, 8}},    {{Rotate, 0.8, 8}, {Colour, 1, 2}},
    {{Colour, 0.8, 8}, {Solarize, 0.8, 7}},  {{Sharpness, 0.4, 7}, {Invert, 0.6}},
    {{ShearX, 0.6, 5}, {Equalize, 1}},       {{Colour, 0.4, 0}, {Equalize, 0.6}},
    {{Equalize, 0.4}, {Solarize, 0.2, 4}},   {{Solarize, 0.6, 5}, {AutoContrast, 0.6}},
    {{Invert, 0.6}, {Equalize, 1}},          {{Colour, 0.6, 4}, {Contrast, 1, 8}},
    {{Equalize, 0.8}, {Equalize, 0.6}},
};

constexpr Pairs kCifar10 = {
    {{Invert, 0.1}, {Contrast, 0.2, 6}},        {{Rotate, 0.7, 2}, {ShiftX, 0.3, 9}},
    {{Sharpness, 0.8, 1}, {Sharpness, 0.9, 3}}, {{ShearY, 0.5, 8}, {ShiftY, 0.7, 9}},
    {{AutoContrast, 0.5}, {Equalize, 0.9}},     {{ShearY, 0.2, 7}, {Posterize, 0.3, 7}},
    {{Colour, 0.4, 3}, {Brightness, 0.6, 7}},   {{Sharpness, 0.3, 9}, {Brightness, 0.7, 9}},
    {{Equalize, 0.6}, {Equalize, 0.5}},         {{Contrast, 0.6, 7}, {Sharpness, 0.6, 5}},
    {{Colour, 0.7, 7}, {ShiftX, 0.5, 8}},       {{Equalize, 0.3}, {AutoContrast, 0.4}},
    {{ShiftY, 0.4, 3}, {Sharpness, 0.2, 6}},    {{Brightness, 0.9, 6}, {Colour, 0.2, 8}},
    {{Solarize, 0.5, 2}, {Invert, 0}},          {{Equalize, 0.2}, {AutoContrast, 0.6}},
    {{Equalize, 0.2}, {Equalize, 0.6}},         {{Colour, 0.9, 9}, {Equalize, 0.6}},
    {{AutoContrast, 0.8}, {Solarize, 0.2, 8}},  {{Brightness, 0.1, 3}, {Colour, 0.7, 0}},
    {{Solarize, 0.4, 5}, {AutoContrast, 0.9}},  {{ShiftY, 0.9, 9}, {ShiftY, 0.7, 9}},
    {{AutoContrast, 0.9}, {Solarize, 0.8, 3}},  {{Equalize, 0.8}, {Invert, 0.1}},
    {{ShiftY, 0.7, 9}, {AutoContrast, 0.9}},
};

constexpr Pairs kSvhn = {
    {{ShearX, 0.9, 4}, {Invert, 0.2}},      {{ShearY, 0.9, 8}, {Invert, 0.7}},
    {{Equalize, 0.6}, {Solarize, 0.6, 6}},  {{Invert, 0.9}, {Equalize, 0.6}},
    {{Equalize, 0.6}, {Rotate, 0.9, 3}},    {{ShearX, 0.9, 4}, {AutoContrast, 0.8}},
    {{ShearY, 0.9, 8}, {Invert, 0.4}},      {{ShearY, 0.9, 5}, {Solarize, 0.2, 6}},
    {{Invert, 0.9}, {AutoContrast, 0.8}},   {{Equalize, 0.6}, {Rotate, 0.9, 3}},
    {{ShearX, 0.9, 4}, {Solarize, 0.3, 3}}, {{ShearY, 0.8, 8}, {Invert, 0.7}},
    {{Equalize, 0.9}, {ShiftY, 0.6, 6}},    {{Invert, 0.9}, {Equalize, 0.6}},
    {{Contrast, 0.3, 3}, {Rotate, 0.8, 4}}, {{Invert, 0.8}, {ShiftY, 0, 2}},
    {{ShearY, 0.7, 6}, {Solarize, 0.4, 8}}, {{Invert, 0.6}, {Rotate, 0.8, 4}},
    {{ShearY, 0.3, 7}, {ShiftX, 0.9, 3}},   {{ShearX, 0.1, 6}, {Invert, 0.6}},
    {{Solarize, 0.7, 2}, {ShiftY, 0.6, 7}}, {{ShearY, 0.8, 4}, {Invert, 0.8}},
    {{ShearX, 0.7, 9}, {ShiftY, 0.8, 3}},   {{ShearY, 0.8, 5}, {AutoContrast, 0.7}},
    {{ShearX, 0.7, 2}, {Invert, 0.1}},
};

/// What the operations do at their highest level.
struct Limits {
  double shear_radians;
  double shift_x;
  double shift_y;
  double degrees;
  double adjustment;
  double bits_lost;
};

constexpr Limits kWideLimits{0.99, 32, 32, 135, 0.99, 6};

Frames checked_frames(const Tensor& image) {
  const Frames frames = frames_of(image);
  // Up front, or a bad image would fail on some draws only.
  if (image.dtype() != DType::UInt8 || image.rank() > 3 || (frames.channels != 1 && frames.channels != 3)) {
    throw ValueError("expected one RGB or grey image of UInt8, with its channels last, but got {}",
                     image.type());
  }
  return frames;
}

Limits usual_limits(const Frames& frames) {
  // AutoAugment's paper shifts images of 331 pixels by up to 150.
  constexpr double kShare = 150.0 / 331;
  return {
      0.3, kShare * static_cast<double>(frames.width), kShare * static_cast<double>(frames.height), 30, 0.9,
      4};
}

/// `strength` is from 0 to 1. An operation that has two directions takes either.
Tensor changed(const Tensor& image, Change change, double strength, const Limits& limits,
               const Sampling& sampling) {
  const double signed_strength = row_random().chance(0.5) ? strength : -strength;
  const double shear = signed_strength * limits.shear_radians * 180 / std::numbers::pi;
  const auto moved = [&](const Motion& motion) {
    return affine(image, motion, sampling.interpolation, sampling.fill);
  };
  const auto adjust = [&](Adjustment adjustment) {
    return adjusted(image, adjustment, 1 + signed_strength * limits.adjustment);
  };
  switch (change) {
    case ShearX:
      return moved({.shear_x = shear});
    case ShearY:
      return moved({.shear_y = shear});
    case ShiftX:
      return moved({.shift_x = std::trunc(signed_strength * limits.shift_x)});
    case ShiftY:
      return moved({.shift_y = std::trunc(signed_strength * limits.shift_y)});
    case Rotate:
      return rotate(image, signed_strength * limits.degrees, sampling.interpolation, sampling.fill);
    case Brightness:
      return adjust(Adjustment::Brightness);
    case Colour:
      return adjust(Adjustment::Saturation);
    case Contrast:
      return adjust(Adjustment::Contrast);
    case Sharpness:
      return adjust(Adjustment::Sharpness);
    case Posterize:
      return posterized(image, 8 - std::lround(strength * limits.bits_lost));
    case Solarize:
      // Rounding must not lift a whole threshold past its own level.
      return solarized(image, 255 * (1 - strength) - 1e-9, 255);
    case AutoContrast:
      return stretched(image, 0, {});
    case Equalize:
      return equalized(image);
    case Invert:
      return inverted(image);
    case None:
      break;
  }
  return image;
}

Change any_change() { return static_cast<Change>(row_random().integer(0, static_cast<int64_t>(Equalize))); }

double strength_of(int64_t level, int64_t levels) {
  return static_cast<double>(level) / static_cast<double>(levels - 1);
}

const Pairs& pairs_of(Policy policy) {
  if (policy == Policy::ImageNet) return kImageNet;
  return policy == Policy::Cifar10 ? kCifar10 : kSvhn;
}

}  // namespace

Tensor auto_augmented(const Tensor& image, Policy policy, const Sampling& sampling) {
  const Limits limits = usual_limits(checked_frames(image));
  Tensor result = image;
  for (const Step& step : pairs_of(policy)[row_random().integer(0, kPairs - 1)]) {
    if (!row_random().chance(step.probability)) continue;
    result = changed(result, step.change, strength_of(step.level, 10), limits, sampling);
  }
  return result;
}

Tensor rand_augmented(const Tensor& image, int64_t count, int64_t level, int64_t levels,
                      const Sampling& sampling) {
  const Limits limits = usual_limits(checked_frames(image));
  Tensor result = image;
  for (int64_t i = 0; i < count; ++i)
    result = changed(result, any_change(), strength_of(level, levels), limits, sampling);
  return result;
}

Tensor trivially_augmented(const Tensor& image, int64_t levels, const Sampling& sampling) {
  checked_frames(image);
  const Change change = any_change();
  return changed(image, change, strength_of(row_random().integer(0, levels - 1), levels), kWideLimits,
                 sampling);
}

}  // namespace ascus::data
