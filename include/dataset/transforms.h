#pragma once

#include <cstdint>
#include <memory>

#include "include/api/types.h"
#include "include/dataset/constants.h"

namespace mindspore::dataset {

/// Turns a tensor into another, as its namesake in Python does. An unfit setting is an error when it runs.
class MS_API TensorTransform {
 public:
  virtual ~TensorTransform() = default;

  struct Impl;

 private:
  friend struct Inside;
  std::shared_ptr<const Impl> impl_;
};

namespace transforms {

class MS_API TypeCast final : public TensorTransform {
 public:
  explicit TypeCast(DataType type);
};

class MS_API OneHot final : public TensorTransform {
 public:
  explicit OneHot(std::int32_t classes, double smoothing_rate = 0);
};

}  // namespace transforms
}  // namespace mindspore::dataset
