#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "include/api/types.h"

namespace mindspore {

enum DeviceType : std::uint8_t { kCPU = 0, kGPU = 1, kAscend = 3 };

/// A device to run on.
class DeviceInfoContext : public std::enable_shared_from_this<DeviceInfoContext> {
 public:
  virtual ~DeviceInfoContext() = default;
  virtual DeviceType GetDeviceType() const = 0;

  /// This, if it is a T; else null.
  template <class T>
  std::shared_ptr<T> Cast() {
    return GetDeviceType() == T().GetDeviceType() ? std::static_pointer_cast<T>(shared_from_this()) : nullptr;
  }

  /// Permits half precision. Ascus computes in the model's own dtypes all the same.
  void SetEnableFP16(bool is_enabled) { allows_half_ = is_enabled; }
  bool GetEnableFP16() const { return allows_half_; }
  void SetDeviceID(std::uint32_t id) { id_ = id; }
  std::uint32_t GetDeviceID() const { return id_; }

 private:
  bool allows_half_ = false;
  std::uint32_t id_ = 0;
};

class CPUDeviceInfo : public DeviceInfoContext {
 public:
  DeviceType GetDeviceType() const override { return kCPU; }
};

/// Through CUDA if that is present, else OpenCL.
class GPUDeviceInfo : public DeviceInfoContext {
 public:
  DeviceType GetDeviceType() const override { return kGPU; }
};

/// There is no such back end: the variable ASCUS_DEVICE may name a device to stand in.
class AscendDeviceInfo : public DeviceInfoContext {
 public:
  DeviceType GetDeviceType() const override { return kAscend; }
};
using Ascend310DeviceInfo = AscendDeviceInfo;
using Ascend910DeviceInfo = AscendDeviceInfo;

/// Where models run. The device and the number of threads are the whole process's.
class Context {
 public:
  /// The first that is present is used; with none, the CPU.
  std::vector<std::shared_ptr<DeviceInfoContext>>& MutableDeviceInfo() { return devices_; }

  /// Zero leaves it at what the machine allows.
  void SetThreadNum(std::int32_t count) { threads_ = count; }
  std::int32_t GetThreadNum() const { return threads_; }

  // These change no result, and are only kept: each operator uses all the threads, wherever the system puts
  // them.
  void SetInterOpParallelNum(std::int32_t count) { parallel_operators_ = count; }
  std::int32_t GetInterOpParallelNum() const { return parallel_operators_; }
  void SetThreadAffinity(int mode) { affinity_mode_ = mode; }
  int GetThreadAffinityMode() const { return affinity_mode_; }
  void SetThreadAffinity(const std::vector<int>& cores) { cores_ = cores; }
  std::vector<std::int32_t> GetThreadAffinityCoreList() const { return cores_; }
  void SetEnableParallel(bool is_enabled) { is_parallel_ = is_enabled; }
  bool GetEnableParallel() const { return is_parallel_; }

 private:
  std::vector<std::shared_ptr<DeviceInfoContext>> devices_;
  std::int32_t threads_ = 0;
  std::int32_t parallel_operators_ = 0;
  int affinity_mode_ = 0;
  std::vector<int> cores_;
  bool is_parallel_ = false;
};

}  // namespace mindspore
