#pragma once

#include "backends/cpu/gemm.h"
#include "backends/cpu/moments.h"
#include "backends/cpu/windows.h"
#include "core/backend.h"
#include "core/function_ref.h"
#include "core/signature.h"
#include "kernel/finishing.h"

// The Float32 convolution kernels. Images are channels-last, and weights row-major.

namespace ascus::cpu {

struct ConvProblem {
  std::int64_t output_pixels() const { return images * windows.output_pixels(); }
  std::int64_t weight_size() const { return filters * channels / groups * windows.taps(); }

  Conv::Role role;
  std::int64_t images;
  std::int64_t channels;  ///< Of the input, in all groups together.
  std::int64_t filters;
  std::int64_t groups;
  Windows windows;
  Finishing finishing;
};

/// A kernel's result, and the steps that finish each part of it while it is in cache.
struct Finisher {
  Finisher(const ConvProblem& problem, std::byte* const* operands);

  /// The finisher for some pixels of these channels. `number` tells it from others for the same channels.
  Finisher part(std::int64_t number, std::int64_t column, std::int64_t columns) const;
  /// Rows are pixels, and columns channels. Only a part can finish them.
  void operator()(const Region& region) const;
  /// Follows the last region.
  void conclude() const;

  float* result;
  const float* centers;
  const float* scales;
  const float* shifts;
  const float* residual;
  std::int64_t channels;
  Finishing::Rectifier rectifier;
  bool has_steps;
  float* means;
  float* variances;
  std::shared_ptr<Moments> moments;
  Moments::Part* tally = nullptr;
};

/// For one group: matrix products on a few windows at a time, each copied into a row.
KernelPtr unfolded_convolution(const ConvProblem& problem);
/// For one channel and one filter in each group.
KernelPtr depthwise_convolution(const ConvProblem& problem);
/// Null unless the problem has the form for Winograd's method, and is large enough to gain from it.
KernelPtr winograd_convolution(const ConvProblem& problem);

/// The kernel that prepares its weight at every run, unless the runtime has kept the result.
KernelPtr with_preparation(const ConvProblem& problem, Preparation preparation);
KernelPtr with_preparation(Preparation preparation, std::size_t operand_count);
/// Tells one way of preparing a weight from the others. `method` is a string literal.
Signature weight_format(const char* method, const ConvProblem& problem);

/// Adds up what `[0, count)` contribute to `size` floats. Each of `parts` ranges is left to one thread, for
/// which `body(first, last, sums)` must overwrite `sums`. With one part, `body` may use the thread pool.
void sum_in_parts(std::int64_t count, std::int64_t parts, std::int64_t size, float* total,
                  FunctionRef<void(std::int64_t, std::int64_t, float*)> body);

/// Into how many parts to cut such a sum. Parts of `least` items are worth a thread, and there are more than
/// threads, which evens out their load, only if each then has `ample` items and their results stay small.
std::int64_t parts_for(std::int64_t count, std::int64_t least, std::int64_t ample, std::int64_t size);

}  // namespace ascus::cpu
