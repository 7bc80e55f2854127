#include "backends/gpu/opencl/api.h"

namespace ascus::gpu::opencl {

void check(cl_int status, const char* function) {
  if (status == CL_SUCCESS) return;
  // Many drivers find memory for a buffer only when it is first used.
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY)
    throw MemoryError("the OpenCL device is out of memory ({} gave {})", function, status);
  throw RuntimeError("OpenCL: {} failed with the status {}", function, status);
}

const Api& api() {
  static const Api loaded;
  return loaded;
}

}  // namespace ascus::gpu::opencl
