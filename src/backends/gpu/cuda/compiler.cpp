#include "backends/gpu/cuda/compiler.h"

#include <nvrtc.h>

#include <algorithm>
#include <array>

#include "backends/gpu/cuda/cuda_driver.h"
#include "backends/gpu/cuda/libraries.h"

namespace ascus::gpu::cuda {
namespace {

constexpr std::string_view kPrelude = R"(
typedef signed char i8; typedef short i16; typedef int i32; typedef long i64;
typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32; typedef unsigned long u64;
typedef float f32; typedef double f64;
#define KERNEL extern "C" __global__ __launch_bounds__(GROUP) void
#define FUNCTION static __device__ inline
#define BUFFER(n) char* const buffer##n
#define ADDRESS(n) buffer##n
#define GLOBAL
#define LOCAL
#define SHARED __shared__ __align__(16)
#define LANE ((i32)threadIdx.x)
#define GROUP_COUNT ((i32)gridDim.x)
#define GROUP_ID ((i32)blockIdx.x)
#define BARRIER __syncthreads()
#define bits_of_f32(x) __float_as_uint(x)
#define f32_of_bits(x) __uint_as_float(x)
#define bits_of_f64(x) ((u64)__double_as_longlong(x))
#define f64_of_bits(x) __longlong_as_double((long long)(x))
FUNCTION f32 from_f16(u16 bits) { f32 x; asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits)); return x; }
FUNCTION u16 to_f16(f32 x) { u16 bits; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x)); return bits; }
)";

struct Nvrtc {
  static void check(nvrtcResult status, const char* function) {
    if (status != NVRTC_SUCCESS)
      throw RuntimeError("NVRTC: {} failed with the status {}", function, static_cast<int>(status));
  }

  SharedLibrary library = load_library("nvrtc");
  ASCUS_IMPORT(nvrtcVersion);
  ASCUS_IMPORT(nvrtcGetNumSupportedArchs);
  ASCUS_IMPORT(nvrtcGetSupportedArchs);
  ASCUS_IMPORT(nvrtcCreateProgram);
  ASCUS_IMPORT(nvrtcDestroyProgram);
  ASCUS_IMPORT(nvrtcCompileProgram);
  ASCUS_IMPORT(nvrtcGetProgramLogSize);
  ASCUS_IMPORT(nvrtcGetProgramLog);
  ASCUS_IMPORT(nvrtcGetCUBINSize);
  ASCUS_IMPORT(nvrtcGetCUBIN);
  ASCUS_IMPORT(nvrtcGetPTXSize);
  ASCUS_IMPORT(nvrtcGetPTX);
};

const Nvrtc& nvrtc() {
  static const Nvrtc loaded;
  return loaded;
}

struct Destroy {
  void operator()(nvrtcProgram program) const { nvrtc().nvrtcDestroyProgram.unchecked(&program); }
};

/// The newest capability that NVRTC knows, up to the device's.
int nearest_known(int capability) {
  int count = 0;
  nvrtc().nvrtcGetNumSupportedArchs(&count);
  std::vector<int> ascending(count);
  nvrtc().nvrtcGetSupportedArchs(ascending.data());
  const auto later = std::ranges::upper_bound(ascending, capability);
  if (later == ascending.begin()) {
    throw RuntimeError("this NVRTC no longer compiles for sm_{}. The extra ascus[cuda12] has one that does.",
                       capability);
  }
  return *std::prev(later);
}

}  // namespace

std::string compiler_identity() {
  int major = 0;
  int minor = 0;
  nvrtc().nvrtcVersion(&major, &minor);
  return text("NVRTC {}.{}{}", major, minor, kPrelude);
}

std::string compile(const std::string& source, int capability) {
  const std::string whole = text("#define GROUP {}{}{}", kGroupSize, kPrelude, source);
  nvrtcProgram program = nullptr;
  nvrtc().nvrtcCreateProgram(&program, whole.c_str(), "kernel.cu", 0, nullptr, nullptr);
  const std::unique_ptr<std::remove_pointer_t<nvrtcProgram>, Destroy> owner(program);
  const auto fetch = [&](const auto& get_size, const auto& get) {
    std::size_t size = 0;
    get_size(program, &size);
    std::string bytes(size, '\0');
    get(program, bytes.data());
    return bytes;
  };

  // For a device that is newer than NVRTC, the driver finishes the job from PTX.
  const int known = nearest_known(capability);
  const std::string architecture =
      text("--gpu-architecture={}_{}", known == capability ? "sm" : "compute", known);
  // As on the CPU, every op rounds as it would alone.
  const std::array options{architecture.c_str(), "--std=c++17", "--fmad=false", "--disable-warnings"};
  const nvrtcResult status = nvrtc().nvrtcCompileProgram.unchecked(program, options.size(), options.data());
  if (status != NVRTC_SUCCESS) {
    throw RuntimeError("NVRTC could not compile a kernel (status {}):\n{}\n{}", static_cast<int>(status),
                       fetch(nvrtc().nvrtcGetProgramLogSize, nvrtc().nvrtcGetProgramLog).c_str(), source);
  }
  return known == capability ? fetch(nvrtc().nvrtcGetCUBINSize, nvrtc().nvrtcGetCUBIN)
                             : fetch(nvrtc().nvrtcGetPTXSize, nvrtc().nvrtcGetPTX);
}

}  // namespace ascus::gpu::cuda
