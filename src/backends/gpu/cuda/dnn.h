#pragma once

#include <cudnn.h>

#include "backends/gpu/cuda/api.h"
#include "backends/gpu/cuda/libraries.h"

namespace ascus::gpu::cuda {

/// The functions of cuDNN 9 that we call, and its one handle. Use that under `library_mutex`.
struct Dnn {
  /// Whether cuDNN only says that it has nothing for what was asked.
  static bool is_refusal(cudnnStatus_t status) {
    return CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED;
  }

  static void check(cudnnStatus_t status, const char* function) {
    if (status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED)
      throw MemoryError("cuDNN: {} is out of memory", function);
    if (status != CUDNN_STATUS_SUCCESS)
      throw RuntimeError("cuDNN: {} failed with the status {}", function, static_cast<int>(status));
  }

  static cudnnDataType_t type_of(DType dtype) {
    if (is_half(dtype)) return dtype == DType::Float16 ? CUDNN_DATA_HALF : CUDNN_DATA_BFLOAT16;
    return dtype == DType::Float64 ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT;
  }

  Dnn() {
    api();
    cudnnCreate(&handle);
  }

  SharedLibrary library = load_library("cudnn", 9);
  ASCUS_IMPORT(cudnnCreate);
  ASCUS_IMPORT(cudnnSetStream);

  ASCUS_IMPORT(cudnnCreateTensorDescriptor);
  ASCUS_IMPORT(cudnnSetTensorNdDescriptorEx);
  ASCUS_IMPORT(cudnnDestroyTensorDescriptor);
  ASCUS_IMPORT(cudnnCreateFilterDescriptor);
  ASCUS_IMPORT(cudnnSetFilterNdDescriptor);
  ASCUS_IMPORT(cudnnDestroyFilterDescriptor);
  ASCUS_IMPORT(cudnnCreateConvolutionDescriptor);
  ASCUS_IMPORT(cudnnSetConvolutionNdDescriptor);
  ASCUS_IMPORT(cudnnSetConvolutionGroupCount);
  ASCUS_IMPORT(cudnnSetConvolutionMathType);
  ASCUS_IMPORT(cudnnDestroyConvolutionDescriptor);

  ASCUS_IMPORT(cudnnGetConvolutionForwardAlgorithm_v7);
  ASCUS_IMPORT(cudnnFindConvolutionForwardAlgorithm);
  ASCUS_IMPORT(cudnnGetConvolutionForwardWorkspaceSize);
  ASCUS_IMPORT(cudnnConvolutionForward);
  ASCUS_IMPORT(cudnnGetConvolutionBackwardDataAlgorithm_v7);
  ASCUS_IMPORT(cudnnFindConvolutionBackwardDataAlgorithm);
  ASCUS_IMPORT(cudnnGetConvolutionBackwardDataWorkspaceSize);
  ASCUS_IMPORT(cudnnConvolutionBackwardData);
  ASCUS_IMPORT(cudnnGetConvolutionBackwardFilterAlgorithm_v7);
  ASCUS_IMPORT(cudnnFindConvolutionBackwardFilterAlgorithm);
  ASCUS_IMPORT(cudnnGetConvolutionBackwardFilterWorkspaceSize);
  ASCUS_IMPORT(cudnnConvolutionBackwardFilter);

  ASCUS_IMPORT(cudnnBackendCreateDescriptor);
  ASCUS_IMPORT(cudnnBackendSetAttribute);
  ASCUS_IMPORT(cudnnBackendGetAttribute);
  ASCUS_IMPORT(cudnnBackendFinalize);
  ASCUS_IMPORT(cudnnBackendExecute);
  ASCUS_IMPORT(cudnnBackendDestroyDescriptor);

  cudnnHandle_t handle = nullptr;
};

/// Only where `has_cudnn()`.
inline const Dnn& dnn() { return *if_installed<Dnn>(); }

}  // namespace ascus::gpu::cuda
