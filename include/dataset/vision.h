#pragma once

#include <cstdint>
#include <vector>

#include "include/dataset/transforms.h"

// Images are [height, width, channels]. A size is the height and the width, or one number for both.

namespace mindspore::dataset::vision {

/// The bytes of a JPEG, PNG or BMP file, as RGB. `rgb` must be true.
class MS_API Decode final : public TensorTransform {
 public:
  explicit Decode(bool rgb = true);
};

/// One number is the shorter side.
class MS_API Resize final : public TensorTransform {
 public:
  explicit Resize(const std::vector<std::int32_t>& size, InterpolationMode mode = InterpolationMode::kLinear);
};

class MS_API CenterCrop final : public TensorTransform {
 public:
  explicit CenterCrop(const std::vector<std::int32_t>& size);
};

/// `corner` is the top and the left.
class MS_API Crop final : public TensorTransform {
 public:
  Crop(const std::vector<std::int32_t>& corner, const std::vector<std::int32_t>& size);
};

/// `padding` is for all sides; or for left and right, then top and bottom; or for left, top, right and
/// bottom.
class MS_API Pad final : public TensorTransform {
 public:
  explicit Pad(const std::vector<std::int32_t>& padding, const std::vector<std::uint8_t>& fill = {0},
               BorderType border = BorderType::kConstant);
};

class MS_API HorizontalFlip final : public TensorTransform {
 public:
  HorizontalFlip();
};

class MS_API VerticalFlip final : public TensorTransform {
 public:
  VerticalFlip();
};

/// `image * scale + shift`.
class MS_API Rescale final : public TensorTransform {
 public:
  Rescale(float scale, float shift);
};

/// `(image - mean) / deviation`, for each channel.
class MS_API Normalize final : public TensorTransform {
 public:
  Normalize(const std::vector<float>& mean, const std::vector<float>& deviation, bool is_hwc = true);
};

class MS_API HWC2CHW final : public TensorTransform {
 public:
  HWC2CHW();
};

}  // namespace mindspore::dataset::vision
