#include "api/library/engine.h"

#include <cstdlib>
#include <filesystem>
#include <optional>

#include "api/initialize.h"
#include "api/library/inside.h"
#include "backends/gpu/cuda/cuda_driver.h"
#include "backends/gpu/gpu.h"
#include "backends/gpu/gpu_backend.h"
#include "backends/gpu/opencl/opencl_driver.h"
#include "core/error.h"
#include "core/threads.h"

namespace mindspore {
namespace {

namespace gpu = ascus::gpu;

struct Choice {
  DeviceType type = kCPU;
  std::uint32_t number = 0;

  bool operator==(const Choice&) const = default;
};

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::filesystem::path kernel_folder() {
  if (const std::filesystem::path chosen = variable("MS_COMPILER_CACHE_PATH"); !chosen.empty())
    return chosen / "kernel_meta";
  const std::filesystem::path cache = variable("XDG_CACHE_HOME");
  return (cache.empty() ? std::filesystem::path(variable("HOME")) / ".cache" : cache) / "ascus/kernels";
}

std::unique_ptr<gpu::Driver> open_gpu(std::uint32_t number) {
  const std::string wanted = variable("ASCUS_DEVICE");
  std::string lacks;
  const auto offers = [&](const char* driver, const auto& list) {
    std::size_t count = 0;
    const Status status = guarded([&] { count = list().size(); });
    lacks += ascus::text(" {}: {}", driver,
                         status.IsOk() ? ascus::text("{} device(s).", count) : status.ToString());
    return number < count;
  };
  if (wanted != "opencl" && offers("CUDA", gpu::cuda::devices)) return gpu::cuda::open(number);
  if (wanted != "cuda" && offers("OpenCL", [&] { return gpu::opencl::devices(wanted == "opencl"); }))
    return gpu::opencl::open(number, wanted == "opencl");
  throw ascus::RuntimeError("there is no GPU {}.{}", number, lacks);
}

Choice choice_for(const DeviceInfoContext& device) {
  const std::string wanted = variable("ASCUS_DEVICE");
  if (device.GetDeviceType() == kCPU || wanted == "cpu") return {};
  if (device.GetDeviceType() != kGPU && wanted.empty())
    throw ascus::NotImplementedError(
        "there is no Ascend back end. ASCUS_DEVICE=cpu or gpu names a device to stand in.");
  return {kGPU, device.GetDeviceID()};
}

void activate(Choice choice) {
  static std::optional<Choice> active;
  if (active && *active != choice)
    throw ascus::ValueError("a process uses one device, and an earlier model chose another");
  if (!active && choice.type == kGPU) {
    gpu::Gpu::open(open_gpu(choice.number), kernel_folder());
    ascus::set_backend(gpu::gpu_backend());
  }
  active = choice;
}

}  // namespace

std::unique_lock<std::recursive_mutex> lock_engine() {
  static std::recursive_mutex& mutex = []() -> std::recursive_mutex& {
    ascus::initialize();
    return *new std::recursive_mutex;
  }();
  return std::unique_lock(mutex);
}

void apply_context(Context* context) {
  Context plain;
  Context& chosen = context != nullptr ? *context : plain;
  if (chosen.GetThreadNum() < 0)
    throw ascus::ValueError("the number of threads is {}", chosen.GetThreadNum());
  if (chosen.GetThreadNum() > 0) ascus::set_thread_count(chosen.GetThreadNum());
  const auto& devices = chosen.MutableDeviceInfo();
  if (devices.empty()) activate({});
  for (const std::shared_ptr<DeviceInfoContext>& device : devices) {
    try {
      activate(choice_for(required(device.get(), "a device of the context")));
      return;
    } catch (const ascus::Error&) {
      if (&device == &devices.back()) throw;
    }
  }
}

bool has_gpu() {
  // A driver that is absent throws.
  bool is_found = false;
  guarded([&] { is_found = !gpu::cuda::devices().empty(); });
  if (!is_found)
    guarded([&] { is_found = !gpu::opencl::devices(variable("ASCUS_DEVICE") == "opencl").empty(); });
  return is_found;
}

}  // namespace mindspore
