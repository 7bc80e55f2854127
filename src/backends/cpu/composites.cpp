#include "backends/cpu/composites.h"

#include "backends/cpu/gemm.h"
#include "backends/cpu/losses.h"
#include "backends/cpu/moments.h"
#include "backends/cpu/optimizer.h"
#include "backends/cpu/window_means.h"
#include "core/strides.h"

namespace ascus::cpu {
namespace {

/// What a kernel asks of its operands, besides being Float32 and having elements.
template <class C>
bool suits(const C& composite, Inputs inputs) {
  if constexpr (std::is_same_v<C, Softmax> || std::is_same_v<C, SoftmaxGradient>) {
    return composite.axis == inputs[0].rank() - 1;
  } else if constexpr (std::is_same_v<C, LayerNorm> || std::is_same_v<C, LayerNormGradient>) {
    const Shape row = select(inputs[0].shape(), composite.axes);
    return inputs[1].shape() == row && inputs[2].shape() == row;
  } else if constexpr (std::is_same_v<C, FinishedConv>) {
    const Dim groups = composite.conv.groups;
    const std::int64_t filters = inputs[1].dim(0);
    // Rows that are mostly one ragged vector are finished faster as a whole, by the tile interpreter.
    const bool fills_vectors = filters % vector_width() == 0 || filters > 2 * vector_width();
    return fills_vectors && (groups == 1 || (groups == inputs[0].dim(1) && groups == filters));
  } else if constexpr (std::is_same_v<C, BatchMoments>) {
    return inputs[0].dim(1) >= vector_width();
  } else if constexpr (std::is_same_v<C, WindowMeans>) {
    return pools_by_plane(composite, inputs[0]);
  } else if constexpr (std::is_same_v<C, SmoothL1>) {
    return inputs[0].shape() == inputs[1].shape() && composite.width > 0;
  } else if constexpr (std::is_same_v<C, AdamUpdate>) {
    return inputs.size() == 5;
  }
  return true;
}

template <class... Composites>
struct Table {
  static bool accepts(const Composite& composite, Inputs inputs) {
    const auto fits = [&](const auto* known) { return known != nullptr && suits(*known, inputs); };
    return (fits(dynamic_cast<const Composites*>(&composite)) || ...);
  }

  static KernelPtr lower(const Primitive& primitive, Lowering& lowering) {
    KernelPtr kernel;
    const auto attempt = [&](const auto* known) {
      if (known != nullptr) kernel = cpu::lower(*known, lowering);
    };
    (attempt(dynamic_cast<const Composites*>(&primitive)), ...);
    return kernel;
  }
};

using HandFused = Table<Dense, FinishedConv, BatchMoments, SmoothL1, Softmax, SoftmaxGradient, CrossEntropy,
                        CrossEntropyGradient, Gelu, GeluGradient, LayerNorm, LayerNormGradient, Attention,
                        AttentionGradient, LstmSweep, LstmSweepGradient, GruSweep, GruSweepGradient,
                        MomentumUpdate, AdamUpdate, JointUpdate, WindowMeans>;

class FloatKernel final : public Kernel {
 public:
  FloatKernel(std::function<void(FloatOperands)> body, InPlace in_place)
      : body_(std::move(body)), in_place_(std::move(in_place)) {}

  void run(std::byte* const* operands, std::byte* /*scratch*/) const override { body_({operands}); }
  bool may_overwrite(std::size_t input, std::size_t output) const override {
    return in_place_.contains({input, output});
  }

 private:
  std::function<void(FloatOperands)> body_;
  InPlace in_place_;
};

}  // namespace

bool has_hand_fused_kernel(const Composite& composite, Inputs inputs) {
  const bool has_classes = dynamic_cast<const CrossEntropy*>(&composite) != nullptr ||
                           dynamic_cast<const CrossEntropyGradient*>(&composite) != nullptr;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].size() == 0 || inputs[i].dtype() != (has_classes && i == 1 ? DType::Int64 : DType::Float32))
      return false;
  }
  return HandFused::accepts(composite, inputs);
}

KernelPtr lower_hand_fused(const Primitive& primitive, Lowering& lowering) {
  return HandFused::lower(primitive, lowering);
}

KernelPtr float_kernel(std::function<void(FloatOperands)> body, InPlace in_place) {
  return std::make_shared<FloatKernel>(std::move(body), std::move(in_place));
}

void require_common_layout(Lowering& lowering) {
  const auto [type, strides] = lowering.inputs[0];
  const Strides common = dense_strides(
      type.shape, is_dense(type.shape, strides) ? memory_order(strides) : all_axes(strides.size()));
  for (Operands* group : {&lowering.inputs, &lowering.outputs}) {
    for (Operand& operand : *group) {
      if (operand.type.shape == type.shape) operand.strides = common;
    }
  }
}

}  // namespace ascus::cpu
