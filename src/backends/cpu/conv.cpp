#include "backends/cpu/conv.h"

#include <bit>

#include "backends/cpu/balance.h"
#include "backends/cpu/composites.h"
#include "backends/cpu/gemm.h"
#include "backends/cpu/kernels.h"
#include "backends/cpu/onednn.h"
#include "core/strides.h"
#include "core/threads.h"

namespace ascus::cpu {
namespace {

using Role = Conv::Role;

/// Float64, which oneDNN lacks: plain loops over row-major operands.
class PlainConvolution final : public Kernel {
 public:
  PlainConvolution(const Conv& conv, const ConvProblem& problem)
      : problem_(problem),
        runs_(problem.windows, Runs::Direction::Forward),
        positions_{conv.position(Role::Input), conv.position(Role::Weight), conv.position(Role::Output)},
        result_size_(element_count(conv.shape)),
        depth_(problem.channels / problem.groups) {}

  void run(std::byte* const* operands, std::byte* /*scratch*/) const override {
    std::fill_n(elements<double>(operands[2]), result_size_, 0.0);
    // Threads split whichever of images and filters indexes the result.
    const bool by_filter = problem_.role == Role::Weight;
    const std::int64_t owned = by_filter ? problem_.filters : problem_.images;
    const std::int64_t others = by_filter ? problem_.images : problem_.filters;
    const std::int64_t work = others * depth_ * problem_.windows.output_pixels() * problem_.windows.taps();
    parallel_for(owned, grain_for(work), [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t own = first; own < last; ++own) {
        for (std::int64_t other = 0; other < others; ++other)
          accumulate(operands, by_filter ? other : own, by_filter ? own : other);
      }
    });
  }

 private:
  void accumulate(std::byte* const* operands, std::int64_t image, std::int64_t filter) const {
    const std::int64_t plane = problem_.windows.input_pixels();
    const std::int64_t taps = problem_.windows.taps();
    const std::int64_t group = filter / (problem_.filters / problem_.groups);
    double* const x =
        elements<double>(operands[positions_[0]]) + (image * problem_.channels + group * depth_) * plane;
    double* const w = elements<double>(operands[positions_[1]]) + filter * depth_ * taps;
    double* const y = elements<double>(operands[positions_[2]]) +
                      (image * problem_.filters + filter) * problem_.windows.output_pixels();
    runs_.for_each(0, runs_.lines(), [&](const Run& run) {
      for (const Tap& tap : run.taps) {
        for (std::int64_t c = 0; c < depth_; ++c) {
          for (std::int64_t i = 0; i < run.count; ++i) {
            add_term(x[c * plane + tap.source + i * runs_.source_step()], w[c * taps + tap.index],
                     y[run.target + i]);
          }
        }
      }
    });
  }

  void add_term(double& input, double& weight, double& output) const {
    if (problem_.role == Role::Input) input += weight * output;
    if (problem_.role == Role::Weight) weight += input * output;
    if (problem_.role == Role::Output) output += input * weight;
  }

  ConvProblem problem_;
  Runs runs_;
  std::array<std::size_t, 3> positions_;
  std::int64_t result_size_;
  std::int64_t depth_;
};

class Preparing final : public Kernel {
 public:
  Preparing(Preparation preparation, std::size_t operand_count)
      : preparation_(std::move(preparation)), operand_count_(operand_count) {}

  const Preparation* preparation() const override { return &preparation_; }
  std::int64_t scratch_bytes() const override { return preparation_.bytes; }

  void run(std::byte* const* operands, std::byte* scratch) const override {
    SmallVector<std::byte*, 8> addresses(operands, operands + operand_count_);
    const std::array packing{std::exchange(addresses[preparation_.input], scratch), scratch};
    preparation_.producer->run(packing.data(), nullptr);
    preparation_.consumer->run(addresses.data(), nullptr);
  }

 private:
  Preparation preparation_;
  std::size_t operand_count_;
};

/// With a window of one pixel, channels-last images are matrices, and each pass is one product.
KernelPtr pointwise_convolution(const ConvProblem& problem) {
  const std::int64_t pixels = problem.output_pixels();
  const std::int64_t channels = problem.channels;
  const std::int64_t filters = problem.filters;
  if (problem.role == Role::Input) {
    return float_kernel([=](FloatOperands operands) {
      multiply({pixels, channels, filters}, Matrix{operands[1], filters}, Matrix{operands[0], channels},
               {operands[2], channels});
    });
  }
  const auto matrix = [](std::int64_t rows, std::int64_t columns) {
    return Operand{{DType::Float32, {rows, columns}}, {columns, 1}};
  };
  Lowering product{{matrix(pixels, channels), matrix(filters, channels)}, {matrix(pixels, filters)}};
  return lower(Dot(true), product);
}

/// Null where oneDNN does better.
KernelPtr own_convolution(const ConvProblem& problem) {
  if (problem.groups > 1) {
    const bool is_depthwise = problem.groups == problem.channels && problem.groups == problem.filters;
    return is_depthwise ? depthwise_convolution(problem) : nullptr;
  }
  if (problem.windows.is_pointwise() && problem.role != Role::Weight && problem.finishing == Finishing())
    return pointwise_convolution(problem);
  if (KernelPtr kernel = winograd_convolution(problem)) return kernel;
  // Windows overlap, so threads can share out an input gradient only by whole images.
  const bool starves_threads =
      problem.role == Role::Input && problem.windows.taps() > 1 && problem.images < thread_count();
  return starves_threads ? nullptr : unfolded_convolution(problem);
}

KernelPtr lower_convolution(const Conv& conv, const Finishing& finishing, Lowering& lowering) {
  const auto operand = [&](Role role) -> Operand& {
    return role == conv.role ? lowering.outputs[0] : lowering.inputs[conv.position(role)];
  };
  const Shape& input = operand(Role::Input).type.shape;
  const Shape& weight = operand(Role::Weight).type.shape;
  const Shape& output = operand(Role::Output).type.shape;
  const Windows windows(input, output, spatial_axes(weight), conv.sliding);
  const ConvProblem problem{conv.role, input[0], input[1], weight[0], conv.groups, windows, finishing};
  if (lowering.outputs[0].type.dtype == DType::Float64) {
    require_layout(lowering, contiguous_strides);
    return std::make_shared<PlainConvolution>(conv, problem);
  }
  require_layout(lowering, channels_last_strides);
  operand(Role::Weight).strides = contiguous_strides(weight);
  if (KernelPtr kernel = own_convolution(problem)) return kernel;
  return onednn::convolution(conv, input, weight, output);
}

}  // namespace

KernelPtr with_preparation(Preparation preparation, std::size_t operand_count) {
  return std::make_shared<Preparing>(std::move(preparation), operand_count);
}

KernelPtr with_preparation(const ConvProblem& problem, Preparation preparation) {
  const std::size_t outputs = problem.finishing.measures ? 3 : 1;
  return with_preparation(std::move(preparation), 2 + problem.finishing.operand_count() + outputs);
}

Signature weight_format(const char* method, const ConvProblem& problem) {
  Signature format;
  format.add(Ints{std::bit_cast<std::int64_t>(method), static_cast<std::int64_t>(problem.role),
                  problem.filters, problem.channels, problem.windows.taps(), problem.windows.strides[2]});
  return format;
}

std::int64_t parts_for(std::int64_t count, std::int64_t least, std::int64_t ample, std::int64_t size) {
  constexpr std::int64_t kFloatsPerThread = 1 << 19;
  const std::int64_t threads = std::clamp<std::int64_t>(count / least, 1, available_threads());
  if (threads == 1) return 1;
  return threads * std::clamp<std::int64_t>(std::min(count / ample / threads, kFloatsPerThread / size), 1, 8);
}

void sum_in_parts(std::int64_t count, std::int64_t parts, std::int64_t size, float* total,
                  FunctionRef<void(std::int64_t, std::int64_t, float*)> body) {
  const std::int64_t pitch = round_up(size, kAlignment / sizeof(float));
  const FloatBlock others((parts - 1) * pitch);
  balanced_for(parts, 1, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t part = first; part < last; ++part) {
      body(count * part / parts, count * (part + 1) / parts,
           part == 0 ? total : others.data() + (part - 1) * pitch);
    }
  });
  parallel_for(parts > 1 ? size : 0, grain_for(parts), [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t part = 1; part < parts; ++part) {
      const float* const sums = others.data() + (part - 1) * pitch;
      for (std::int64_t i = first; i < last; ++i) total[i] += sums[i];
    }
  });
}

KernelPtr lower(const Conv& primitive, Lowering& lowering) {
  return lower_convolution(primitive, {}, lowering);
}

KernelPtr lower(const FinishedConv& composite, Lowering& lowering) {
  return lower_convolution(composite.conv, composite.finishing, lowering);
}

}  // namespace ascus::cpu
