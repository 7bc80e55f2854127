#include "backends/cpu/kernels.h"
#include "backends/cpu/onednn.h"
#include "backends/cpu/windows.h"
#include "core/strides.h"
#include "core/threads.h"

namespace ascus::cpu {
namespace {

using Role = Conv::Role;

/// Float64, which oneDNN lacks: plain loops over row-major operands.
class DirectConvolution final : public Kernel {
 public:
  DirectConvolution(const Conv& conv, const Shape& input, const Shape& weight, const Shape& output)
      : role_(conv.role),
        positions_{conv.position(Role::Input), conv.position(Role::Weight), conv.position(Role::Output)},
        windows_(input, output, spatial_axes(weight), conv.sliding),
        result_size_(element_count(conv.shape)),
        images_(input[0]),
        filters_(weight[0]),
        depth_(weight[1]),
        groups_(conv.groups) {}

  void run(std::byte* const* operands, std::byte* /*scratch*/) const override {
    std::fill_n(elements<double>(operands[2]), result_size_, 0.0);
    // Threads split whichever of images and filters indexes the result.
    const bool by_filter = role_ == Role::Weight;
    const std::int64_t others = by_filter ? images_ : filters_;
    const std::int64_t work = others * depth_ * windows_.output_pixels() * windows_.taps();
    parallel_for(by_filter ? filters_ : images_, grain_for(work), [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t own = first; own < last; ++own) {
        for (std::int64_t other = 0; other < others; ++other)
          accumulate(operands, by_filter ? other : own, by_filter ? own : other);
      }
    });
  }

 private:
  void accumulate(std::byte* const* operands, std::int64_t image, std::int64_t filter) const {
    const std::int64_t plane = windows_.input_pixels();
    const std::int64_t taps = windows_.taps();
    const std::int64_t group = filter / (filters_ / groups_);
    double* const x = elements<double>(operands[positions_[0]]) + (image * groups_ + group) * depth_ * plane;
    double* const w = elements<double>(operands[positions_[1]]) + filter * depth_ * taps;
    double* const y =
        elements<double>(operands[positions_[2]]) + (image * filters_ + filter) * windows_.output_pixels();
    windows_.for_each_tap([&](std::int64_t pixel, std::int64_t tap, std::int64_t source) {
      for (std::int64_t c = 0; c < depth_; ++c) {
        double& input = x[c * plane + source];
        double& weight = w[c * taps + tap];
        switch (role_) {
          case Role::Input:
            input += weight * y[pixel];
            break;
          case Role::Weight:
            weight += input * y[pixel];
            break;
          case Role::Output:
            y[pixel] += input * weight;
            break;
        }
      }
    });
  }

  Role role_;
  std::array<std::size_t, 3> positions_;
  Windows windows_;
  std::int64_t result_size_;
  std::int64_t images_;
  std::int64_t filters_;
  std::int64_t depth_;
  std::int64_t groups_;
};

}  // namespace

KernelPtr lower(const Conv& primitive, Lowering& lowering) {
  const auto operand = [&](Role role) -> Operand& {
    return role == primitive.role ? lowering.outputs[0] : lowering.inputs[primitive.position(role)];
  };
  const Shape& input = operand(Role::Input).type.shape;
  const Shape& weight = operand(Role::Weight).type.shape;
  const Shape& output = operand(Role::Output).type.shape;
  if (lowering.outputs[0].type.dtype == DType::Float64) {
    require_layout(lowering, contiguous_strides);
    return std::make_shared<DirectConvolution>(primitive, input, weight, output);
  }
  require_layout(lowering, channels_last_strides);
  operand(Role::Weight).strides = contiguous_strides(weight);
  return onednn::convolution(primitive, input, weight, output);
}

}  // namespace ascus::cpu
