#include "backends/gpu/cuda/api.h"

#include <atomic>

namespace ascus::gpu::cuda {
namespace {

std::atomic<CUcontext> the_context = nullptr;

const Api& loaded() {
  static const Api functions;
  return functions;
}

}  // namespace

void check(CUresult status, const char* function) {
  if (status == CUDA_SUCCESS) return;
  const char* reason = nullptr;
  if (loaded().cuGetErrorString.unchecked(status, &reason) != CUDA_SUCCESS) reason = "an unknown error";
  if (status == CUDA_ERROR_OUT_OF_MEMORY) throw MemoryError("CUDA: {} failed: {}", function, reason);
  throw RuntimeError("CUDA: {} failed: {} ({}).", function, reason, static_cast<int>(status));
}

const Api& api() {
  // At each call, because another library in the process may have made another context current.
  if (CUcontext context = the_context) loaded().cuCtxSetCurrent(context);
  return loaded();
}

void set_context(CUcontext context) { the_context = context; }

}  // namespace ascus::gpu::cuda
