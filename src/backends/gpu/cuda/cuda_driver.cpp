#include "backends/gpu/cuda/cuda_driver.h"

#include <unistd.h>

#include <array>

#include "backends/gpu/cuda/api.h"
#include "backends/gpu/cuda/compiler.h"
#include "backends/gpu/cuda/library_kernels.h"
#include "backends/gpu/cuda/nccl.h"

namespace ascus::gpu::cuda {
namespace {

CUdeviceptr on_device(const std::byte* address) { return reinterpret_cast<CUdeviceptr>(address); }

/// Owns one of the driver's objects. A failure to destroy it would only repeat an error that is reported
/// elsewhere, and a forked process must leave the driver alone.
template <class Handle, class Destroy>
auto owned(Handle handle, const Destroy& destroy) {
  return std::shared_ptr<std::remove_pointer_t<Handle>>(handle,
                                                        [&destroy, process = getpid()](Handle doomed) {
                                                          if (process == getpid()) destroy.unchecked(doomed);
                                                        });
}

class StreamEvent final : public Event {
 public:
  StreamEvent(CUstream stream, bool is_timed) {
    CUevent event = nullptr;
    api().cuEventCreate(&event, is_timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
    event_ = owned(event, api().cuEventDestroy);
    api().cuEventRecord(event, stream);
  }

  bool is_done() const override {
    const CUresult status = api().cuEventQuery.unchecked(handle());
    if (status != CUDA_ERROR_NOT_READY) check(status, "cuEventQuery");
    return status == CUDA_SUCCESS;
  }
  void wait() const override { api().cuEventSynchronize(handle()); }
  double milliseconds_since(const Event& start) const override {
    float time = 0;
    api().elapsed_time(&time, dynamic_cast<const StreamEvent&>(start).handle(), handle());
    return time;
  }
  CUevent handle() const { return event_.get(); }

 private:
  std::shared_ptr<CUevent_st> event_;
};

struct ModuleFunction final : Function {
  CUfunction function = nullptr;
};

class StreamQueue final : public Queue {
 public:
  /// The driver brings the priority into the device's range.
  explicit StreamQueue(int priority) {
    api().cuStreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, priority);
  }

  void launch(const Function& function, std::int64_t groups, std::span<std::byte* const> addresses,
              std::span<const std::byte> numbers) override {
    // The driver copies what these point to before it returns, and writes none of it.
    SmallVector<void*, 16> arguments;
    for (std::byte* const& address : addresses) arguments.push_back(const_cast<std::byte**>(&address));
    arguments.push_back(const_cast<std::byte*>(numbers.data()));
    api().cuLaunchKernel(static_cast<const ModuleFunction&>(function).function, groups, 1, 1, kGroupSize, 1,
                         1, 0, stream, arguments.data(), nullptr);
  }

  void upload(std::byte* to, const std::byte* from, std::int64_t bytes) override {
    api().cuMemcpyHtoDAsync(on_device(to), from, bytes, stream);
  }
  void download(std::byte* to, const std::byte* from, std::int64_t bytes) override {
    api().cuMemcpyDtoHAsync(to, on_device(from), bytes, stream);
    finish();
  }
  void copy(std::byte* to, const std::byte* from, std::int64_t bytes) override {
    api().cuMemcpyDtoDAsync(on_device(to), on_device(from), bytes, stream);
  }

  EventPtr mark(bool is_timed) override { return std::make_shared<StreamEvent>(stream, is_timed); }
  void wait_for(const Event& event) override {
    api().cuStreamWaitEvent(stream, dynamic_cast<const StreamEvent&>(event).handle(), CU_EVENT_WAIT_DEFAULT);
  }
  void finish() override { api().cuStreamSynchronize(stream); }

  Recording record(FunctionRef<void()> launches) override {
    // The stricter modes would forbid every other thread, and NVIDIA's libraries, to allocate meanwhile.
    api().cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED);
    CUgraph graph = nullptr;
    try {
      launches();
    } catch (...) {
      if (api().cuStreamEndCapture.unchecked(stream, &graph) == CUDA_SUCCESS)
        api().cuGraphDestroy.unchecked(graph);
      throw;
    }
    api().cuStreamEndCapture(stream, &graph);
    const auto owner = owned(graph, api().cuGraphDestroy);
    CUgraphExec executable = nullptr;
    api().cuGraphInstantiateWithFlags(&executable, graph, 0);
    // One that is destroyed while it runs is freed when it has finished.
    return [kept = owned(executable, api().cuGraphExecDestroy)](Queue& queue) {
      api().cuGraphLaunch(kept.get(), stream_of(queue));
    };
  }

  CUstream stream = nullptr;
};

CUdevice device_at(std::size_t index) {
  CUdevice device = 0;
  api().cuDeviceGet(&device, static_cast<int>(index));
  return device;
}

Properties describe(CUdevice device) {
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    api().cuDeviceGetAttribute(&value, which, device);
    return value;
  };
  std::array<char, 256> name{};
  api().cuDeviceGetName(name.data(), name.size() - 1, device);
  std::size_t memory = 0;
  api().cuDeviceTotalMem(&memory, device);
  const int major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  const int minor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  return {.driver = "cuda",
          .name = name.data(),
          .target = text("sm_{}{} {}", major, minor, compiler_identity()),
          .memory_bytes = static_cast<std::int64_t>(memory),
          .units = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          .group_size = kGroupSize,
          .argument_bytes = 4096,
          .bytes_per_address = sizeof(CUdeviceptr),
          .has_doubles = true,
          .major = major,
          .minor = minor};
}

class CudaDriver final : public Driver {
 public:
  explicit CudaDriver(CUdevice device) : device_(device), properties_(describe(device)) {
    // The primary context is the one that NVIDIA's libraries, and other frameworks, use too.
    CUcontext context = nullptr;
    api().cuDevicePrimaryCtxRetain(&context, device);
    set_context(context);
  }

  const Properties& properties() const override { return properties_; }
  void abandon() override { api().cuDevicePrimaryCtxRelease(device_); }

  std::byte* allocate(std::int64_t bytes) override {
    CUdeviceptr address = 0;
    const CUresult status = api().cuMemAlloc.unchecked(&address, bytes);
    if (status == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
    check(status, "cuMemAlloc");
    return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr): never read.
  }
  void free(std::byte* address) override { api().cuMemFree(on_device(address)); }

  std::byte* allocate_pinned(std::int64_t bytes) override {
    void* memory = nullptr;
    api().cuMemHostAlloc(&memory, bytes, 0);
    return static_cast<std::byte*>(memory);
  }

  std::unique_ptr<Queue> make_queue(int priority) override { return std::make_unique<StreamQueue>(priority); }

  std::string compile(const std::string& source) override {
    return cuda::compile(source, 10 * properties_.major + properties_.minor);
  }

  std::unique_ptr<Function> load(const std::string& binary) override {
    CUmodule module = nullptr;
    const CUresult status = api().cuModuleLoadData.unchecked(&module, binary.c_str());
    if (status == CUDA_ERROR_INVALID_IMAGE || status == CUDA_ERROR_NO_BINARY_FOR_GPU) return nullptr;
    check(status, "cuModuleLoadData");
    auto loaded = std::make_unique<ModuleFunction>();
    api().cuModuleGetFunction(&loaded->function, module, "run");
    return loaded;
  }

  KernelPtr multiply(const Product& product, const Settings& settings) override {
    return multiply_by_cublas(product, settings);
  }
  bool convolves() override { return has_cudnn(); }
  KernelPtr convolve(const Conv& conv, const Lowering& operands, const Settings& settings) override {
    return convolve_by_cudnn(conv, operands, settings);
  }
  KernelPtr attend(const Type& query, const Type& value, bool is_gradient,
                   const Settings& settings) override {
    // cuDNN's gradient sums with atomics.
    return is_gradient && settings.is_deterministic ? nullptr : attend_by_cudnn(query, value, is_gradient);
  }

  bool links() override { return has_nccl(); }
  std::unique_ptr<DeviceLink> link(std::int32_t rank, std::int32_t size, Sharer share) override {
    return link_by_nccl(rank, size, share);
  }

 private:
  CUdevice device_;
  Properties properties_;
};

}  // namespace

CUstream stream_of(Queue& queue) { return static_cast<StreamQueue&>(queue).stream; }

std::vector<Properties> devices() {
  try {
    api();
  } catch (const RuntimeError& error) {
    throw RuntimeError("{}. It comes with NVIDIA's driver, which must be for CUDA 12 or later.",
                       error.what());
  }
  api().cuInit(0);
  int version = 0;
  api().cuDriverGetVersion(&version);
  if (version < 12000)
    throw RuntimeError("NVIDIA's driver is for CUDA {}, and 12 or later is needed.", version / 1000);
  int count = 0;
  api().cuDeviceGetCount(&count);
  if (count == 0) throw RuntimeError("NVIDIA's driver finds no GPU.");
  std::vector<Properties> all;
  all.reserve(count);
  for (int index = 0; index < count; ++index) all.push_back(describe(device_at(index)));
  return all;
}

std::unique_ptr<Driver> open(std::size_t index) {
  api().cuInit(0);
  return std::make_unique<CudaDriver>(device_at(index));
}

}  // namespace ascus::gpu::cuda
