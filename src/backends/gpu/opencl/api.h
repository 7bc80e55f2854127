#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <type_traits>

#include "backends/gpu/imports.h"

namespace ascus::gpu::opencl {

void check(cl_int status, const char* function);

/// The functions of OpenCL 1.2 that we call.
struct Api {
  SharedLibrary library = load_any({"libOpenCL.so", "libOpenCL.so.1"});
  ASCUS_IMPORT(clGetPlatformIDs);
  ASCUS_IMPORT(clGetDeviceIDs);
  ASCUS_IMPORT(clGetDeviceInfo);
  ASCUS_IMPORT(clCreateContext);
  ASCUS_IMPORT(clCreateCommandQueue);
  ASCUS_IMPORT(clCreateBuffer);
  ASCUS_IMPORT(clReleaseMemObject);
  ASCUS_IMPORT(clCreateProgramWithSource);
  ASCUS_IMPORT(clCreateProgramWithBinary);
  ASCUS_IMPORT(clBuildProgram);
  ASCUS_IMPORT(clGetProgramInfo);
  ASCUS_IMPORT(clGetProgramBuildInfo);
  ASCUS_IMPORT(clReleaseProgram);
  ASCUS_IMPORT(clCreateKernel);
  ASCUS_IMPORT(clSetKernelArg);
  ASCUS_IMPORT(clEnqueueNDRangeKernel);
  ASCUS_IMPORT(clEnqueueWriteBuffer);
  ASCUS_IMPORT(clEnqueueReadBuffer);
  ASCUS_IMPORT(clEnqueueCopyBuffer);
  ASCUS_IMPORT(clEnqueueMapBuffer);
  ASCUS_IMPORT(clEnqueueMarkerWithWaitList);
  ASCUS_IMPORT(clEnqueueBarrierWithWaitList);
  ASCUS_IMPORT(clFlush);
  ASCUS_IMPORT(clFinish);
  ASCUS_IMPORT(clWaitForEvents);
  ASCUS_IMPORT(clGetEventInfo);
  ASCUS_IMPORT(clGetEventProfilingInfo);
  ASCUS_IMPORT(clReleaseEvent);
};

/// Throws RuntimeError if the machine has no OpenCL.
const Api& api();

}  // namespace ascus::gpu::opencl
