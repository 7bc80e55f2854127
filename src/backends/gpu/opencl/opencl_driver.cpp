#include "backends/gpu/opencl/opencl_driver.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "backends/gpu/opencl/blas.h"
#include "backends/gpu/opencl/queue.h"

namespace ascus::gpu::opencl {
namespace {

/// What the loader gives where no driver is installed.
constexpr cl_int kNoPlatform = -1001;

constexpr std::string_view kPrelude = R"(
#pragma OPENCL FP_CONTRACT OFF
typedef char i8; typedef short i16; typedef int i32; typedef long i64;
typedef uchar u8; typedef ushort u16; typedef uint u32; typedef ulong u64;
typedef float f32;
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double f64;
#define bits_of_f64(x) as_ulong(x)
#define f64_of_bits(x) as_double(x)
#endif
#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#define FUNCTION static inline
#define BUFFER(n) __global char* buffer##n, const ulong offset##n
#define ADDRESS(n) (buffer##n + offset##n)
#define GLOBAL __global
#define LOCAL __local
#define SHARED __local
#define LANE ((i32)get_local_id(0))
#define GROUP_COUNT ((i32)get_num_groups(0))
#define GROUP_ID ((i32)get_group_id(0))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define bits_of_f32(x) as_uint(x)
#define f32_of_bits(x) as_float(x)
FUNCTION f32 from_f16(u16 bits) { return vload_half(0, (const __private half*)&bits); }
FUNCTION u16 to_f16(f32 x) { u16 bits; vstore_half_rte(x, 0, (__private half*)&bits); return bits; }
)";

template <class T>
T number_of(cl_device_id device, cl_device_info what) {
  T value{};
  api().clGetDeviceInfo(device, what, sizeof(value), &value, nullptr);
  return value;
}

/// `ask(bytes, buffer, needed)` is one of OpenCL's queries for a string.
template <class Ask>
std::string string_from(const Ask& ask) {
  std::size_t size = 0;
  ask(std::size_t{0}, nullptr, &size);
  std::vector<char> value(size + 1);
  ask(size, value.data(), nullptr);
  return value.data();
}

std::string text_of(cl_device_id device, cl_device_info what) {
  return string_from([&](auto... buffer) { api().clGetDeviceInfo(device, what, buffer...); });
}

Properties describe(cl_device_id device) {
  const auto largest_group = number_of<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  Properties properties{
      .driver = "opencl",
      .name = text_of(device, CL_DEVICE_NAME),
      .memory_bytes = static_cast<std::int64_t>(number_of<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE)),
      .units = number_of<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS),
      .group_size = static_cast<std::int64_t>(std::bit_floor(std::min<std::size_t>(largest_group, 256))),
      .argument_bytes =
          static_cast<std::int64_t>(number_of<std::size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE)),
      .bytes_per_address = 2 * sizeof(cl_ulong),
      .has_doubles = text_of(device, CL_DEVICE_EXTENSIONS).find("cl_khr_fp64") != std::string::npos};
  // The standard gives this the form "OpenCL 1.2 ...".
  const std::string version = text_of(device, CL_DEVICE_VERSION);
  if (version.size() >= 10) {
    properties.major = version[7] - '0';
    properties.minor = version[9] - '0';
  }
  properties.target =
      text("{}\n{}\n{}\n{}", properties.name, version, text_of(device, CL_DRIVER_VERSION), kPrelude);
  return properties;
}

std::vector<cl_device_id> find_devices(bool any_kind) {
  // PoCL would compile each kernel twice: for the binary that we keep, and again for its groups' size.
  setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 0);
  try {
    api();
  } catch (const RuntimeError& error) {
    throw RuntimeError("{}. It comes in the package ocl-icd-libopencl1.", error.what());
  }
  cl_uint count = 0;
  if (const cl_int status = api().clGetPlatformIDs.unchecked(0, nullptr, &count); status != kNoPlatform)
    check(status, "clGetPlatformIDs");
  if (count == 0) throw RuntimeError("no OpenCL driver is installed. Install the one for your GPU.");
  std::vector<cl_platform_id> platforms(count);
  api().clGetPlatformIDs(count, platforms.data(), nullptr);
  std::vector<cl_device_id> found;
  for (cl_platform_id platform : platforms) {
    const cl_int status = api().clGetDeviceIDs.unchecked(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
    if (status == CL_DEVICE_NOT_FOUND) continue;
    check(status, "clGetDeviceIDs");
    found.resize(found.size() + count);
    api().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, &found[found.size() - count], nullptr);
  }
  if (found.empty()) throw RuntimeError("the OpenCL drivers find no device.");
  std::vector<cl_device_id> gpus;
  std::vector<cl_device_id> others;
  for (cl_device_id device : found) {
    const bool is_gpu = (number_of<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0;
    (is_gpu ? gpus : others).push_back(device);
  }
  if (any_kind) gpus.insert(gpus.end(), others.begin(), others.end());
  if (gpus.empty()) {
    throw RuntimeError("the OpenCL drivers find no GPU, only '{}'. ASCUS_DEVICE=opencl runs on that.",
                       text_of(others[0], CL_DEVICE_NAME));
  }
  return gpus;
}

struct ReleaseProgram {
  void operator()(cl_program program) const { api().clReleaseProgram.unchecked(program); }
};
using Program = std::unique_ptr<std::remove_pointer_t<cl_program>, ReleaseProgram>;

class OpenClDriver final : public Driver {
 public:
  explicit OpenClDriver(cl_device_id device)
      : device_(device),
        properties_(describe(device)),
        context_(api().clCreateContext.create(nullptr, 1, &device_, nullptr, nullptr)) {
    const auto floats = number_of<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG);
    if ((floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0)
      options_ += " -cl-fp32-correctly-rounded-divide-sqrt";
  }

  const Properties& properties() const override { return properties_; }

  std::byte* allocate(std::int64_t bytes) override {
    cl_int status = CL_SUCCESS;
    cl_mem buffer = api().clCreateBuffer.unchecked(context_, CL_MEM_READ_WRITE, bytes, nullptr, &status);
    if (status == CL_INVALID_BUFFER_SIZE || status == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
        status == CL_OUT_OF_RESOURCES || status == CL_OUT_OF_HOST_MEMORY) {
      return nullptr;
    }
    check(status, "clCreateBuffer");
    return buffers_.add(buffer);
  }

  void free(std::byte* address) override { api().clReleaseMemObject(buffers_.remove(address)); }

  std::byte* allocate_pinned(std::int64_t bytes) override {
    cl_mem buffer = api().clCreateBuffer.create(context_, CL_MEM_ALLOC_HOST_PTR, bytes, nullptr);
    return static_cast<std::byte*>(api().clEnqueueMapBuffer.create(
        new_queue(), buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, nullptr, nullptr));
  }

  /// OpenCL 1.2 has no priorities, which change only when work runs.
  std::unique_ptr<Queue> make_queue(int /*priority*/) override {
    return std::make_unique<CommandQueue>(new_queue(), buffers_, properties_.group_size);
  }

  std::string compile(const std::string& source) override {
    const std::string whole = text("#define GROUP {}{}{}", properties_.group_size, kPrelude, source);
    const char* characters = whole.c_str();
    const Program program(api().clCreateProgramWithSource.create(context_, 1, &characters, nullptr));
    const cl_int status = build(program);
    if (status == CL_BUILD_PROGRAM_FAILURE) {
      const std::string log = string_from([&](auto... buffer) {
        api().clGetProgramBuildInfo(program.get(), device_, CL_PROGRAM_BUILD_LOG, buffer...);
      });
      throw RuntimeError("{} could not compile a kernel:\n{}\n{}", properties_.name, log, source);
    }
    check(status, "clBuildProgram");
    std::size_t size = 0;
    api().clGetProgramInfo(program.get(), CL_PROGRAM_BINARY_SIZES, sizeof(size), &size, nullptr);
    std::string binary(size, '\0');
    char* destination = binary.data();
    api().clGetProgramInfo(program.get(), CL_PROGRAM_BINARIES, sizeof(destination), &destination, nullptr);
    return binary;
  }

  std::unique_ptr<Function> load(const std::string& binary) override {
    const std::size_t size = binary.size();
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    cl_int status = CL_SUCCESS;
    const Program program(
        api().clCreateProgramWithBinary.unchecked(context_, 1, &device_, &size, &bytes, nullptr, &status));
    if (status == CL_SUCCESS) status = build(program);
    if (status == CL_INVALID_BINARY || status == CL_BUILD_PROGRAM_FAILURE) return nullptr;
    check(status, "clCreateProgramWithBinary");
    return std::make_unique<KernelFunction>(api().clCreateKernel.create(program.get(), "run"));
  }

  KernelPtr multiply(const Product& product, const Settings& /*settings*/) override {
    return multiply_by_clblast(product);
  }

 private:
  cl_command_queue new_queue() {
    return api().clCreateCommandQueue.create(context_, device_, CL_QUEUE_PROFILING_ENABLE);
  }

  cl_int build(const Program& program) const {
    return api().clBuildProgram.unchecked(program.get(), 1, &device_, options_.c_str(), nullptr, nullptr);
  }

  cl_device_id device_;
  Properties properties_;
  cl_context context_;
  std::string options_ = "-cl-std=CL1.2 -w";
  Buffers buffers_;
};

}  // namespace

std::vector<Properties> devices(bool any_kind) {
  std::vector<Properties> all;
  for (cl_device_id device : find_devices(any_kind)) all.push_back(describe(device));
  return all;
}

std::unique_ptr<Driver> open(std::size_t index, bool any_kind) {
  return std::make_unique<OpenClDriver>(find_devices(any_kind).at(index));
}

}  // namespace ascus::gpu::opencl
