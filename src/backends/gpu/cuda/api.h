#pragma once

#include <cuda.h>

#include "backends/gpu/driver.h"
#include "backends/gpu/imports.h"

namespace ascus::gpu::cuda {

void check(CUresult status, const char* function);

/// The functions of the driver that we call. All of them are in CUDA 12.0 under the same names.
struct Api {
  SharedLibrary library = load_any({"libcuda.so.1"});
  ASCUS_IMPORT(cuInit);
  ASCUS_IMPORT(cuGetErrorString);
  ASCUS_IMPORT(cuDriverGetVersion);
  ASCUS_IMPORT(cuDeviceGetCount);
  ASCUS_IMPORT(cuDeviceGet);
  ASCUS_IMPORT(cuDeviceGetName);
  ASCUS_IMPORT(cuDeviceGetAttribute);
  ASCUS_IMPORT(cuDeviceTotalMem);
  ASCUS_IMPORT(cuDevicePrimaryCtxRetain);
  ASCUS_IMPORT(cuDevicePrimaryCtxRelease);
  ASCUS_IMPORT(cuCtxSetCurrent);
  ASCUS_IMPORT(cuMemAlloc);
  ASCUS_IMPORT(cuMemFree);
  ASCUS_IMPORT(cuMemHostAlloc);
  ASCUS_IMPORT(cuMemcpyHtoDAsync);
  ASCUS_IMPORT(cuMemcpyDtoHAsync);
  ASCUS_IMPORT(cuMemcpyDtoDAsync);
  ASCUS_IMPORT(cuModuleLoadData);
  ASCUS_IMPORT(cuModuleGetFunction);
  ASCUS_IMPORT(cuLaunchKernel);
  ASCUS_IMPORT(cuStreamCreateWithPriority);
  ASCUS_IMPORT(cuStreamSynchronize);
  ASCUS_IMPORT(cuStreamWaitEvent);
  ASCUS_IMPORT(cuStreamBeginCapture);
  ASCUS_IMPORT(cuStreamEndCapture);
  ASCUS_IMPORT(cuGraphInstantiateWithFlags);
  ASCUS_IMPORT(cuGraphLaunch);
  ASCUS_IMPORT(cuGraphDestroy);
  ASCUS_IMPORT(cuGraphExecDestroy);
  ASCUS_IMPORT(cuEventCreate);
  ASCUS_IMPORT(cuEventRecord);
  ASCUS_IMPORT(cuEventQuery);
  ASCUS_IMPORT(cuEventSynchronize);
  ASCUS_IMPORT(cuEventDestroy);
  /// The header names a second version, with the same parameters, which drivers have only since 12.8.
  Imported<decltype(::cuEventElapsedTime), check> elapsed_time{library, "cuEventElapsedTime"};
};

/// Once a device has been opened, this also makes its context current on the calling thread, as every call to
/// the driver and to NVIDIA's libraries requires.
const Api& api();
void set_context(CUcontext context);

/// The stream of one of this driver's queues.
CUstream stream_of(Queue& queue);

}  // namespace ascus::gpu::cuda
