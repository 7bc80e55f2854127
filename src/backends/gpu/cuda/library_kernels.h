#pragma once

#include <cuda.h>

#include <functional>
#include <mutex>
#include <vector>

#include "backends/gpu/driver.h"

// The kernels of NVIDIA's libraries, with the contracts of `Driver`. Each is null if its library is missing.

namespace ascus::gpu::cuda {

KernelPtr multiply_by_cublas(const Product& product, const Settings& settings);
bool has_cudnn();
KernelPtr convolve_by_cudnn(const Conv& conv, const Lowering& operands, const Settings& settings);
KernelPtr attend_by_cudnn(const Type& query, const Type& value, bool is_gradient);

/// What the libraries are promised of every operand.
inline constexpr std::int64_t kOperandAlignment = 16;

using LibraryCall = std::function<void(CUstream stream, std::byte* const* operands, std::byte* workspace)>;

/// A kernel that makes `call`, one thread at a time, with a workspace aligned to 256 bytes. `inputs` and
/// `outputs` give each operand's bytes; one that is not aligned, as a slice may not be, goes through a copy.
KernelPtr library_kernel(LibraryCall call, std::vector<std::int64_t> inputs,
                         const std::vector<std::int64_t>& outputs, std::int64_t workspace_bytes);

/// Held while a library's handle is in use: it keeps the stream of the call.
std::recursive_mutex& library_mutex();

}  // namespace ascus::gpu::cuda
