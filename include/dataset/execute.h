#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "include/dataset/transforms.h"

namespace mindspore::dataset {

/// Applies transforms in turn. It keeps what it needs of them, and any thread may call it.
class MS_API Execute {
 public:
  using Device = MapTargetDevice;

  explicit Execute(const std::vector<TensorTransform*>& steps, Device device = Device::kCpu,
                   std::uint32_t id = 0);
  explicit Execute(const std::vector<std::shared_ptr<TensorTransform>>& steps, Device device = Device::kCpu,
                   std::uint32_t id = 0);
  explicit Execute(const std::vector<std::reference_wrapper<TensorTransform>>& steps,
                   Device device = Device::kCpu, std::uint32_t id = 0);
  explicit Execute(TensorTransform* step, Device device = Device::kCpu, std::uint32_t id = 0)
      : Execute(std::vector{step}, device, id) {}
  explicit Execute(const std::shared_ptr<TensorTransform>& step, Device device = Device::kCpu,
                   std::uint32_t id = 0)
      : Execute(step.get(), device, id) {}
  explicit Execute(TensorTransform& step, Device device = Device::kCpu, std::uint32_t id = 0)
      : Execute(&step, device, id) {}
  // A braced list of two would otherwise pass for a pair of iterators.
  Execute(std::initializer_list<std::shared_ptr<TensorTransform>> steps) : Execute(std::vector(steps)) {}
  Execute(std::initializer_list<TensorTransform*> steps) : Execute(std::vector(steps)) {}
  Execute(std::initializer_list<std::reference_wrapper<TensorTransform>> steps)
      : Execute(std::vector(steps)) {}

  /// `output` may be `input`.
  Status operator()(const MSTensor& input, MSTensor* output) const;
  /// The columns of one row.
  Status operator()(const std::vector<MSTensor>& inputs, std::vector<MSTensor>* outputs) const;

  /// Empty: it configures a unit that only Ascend chips have.
  static std::string AippCfgGenerator() { return {}; }

 private:
  std::vector<TensorTransform> steps_;
};

}  // namespace mindspore::dataset
