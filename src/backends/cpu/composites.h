#pragma once

#include <functional>
#include <utility>

#include "backends/cpu/gemm.h"
#include "core/backend.h"
#include "kernel/chaining.h"
#include "kernel/epilogue.h"
#include "kernel/finishing.h"
#include "ops/attention.h"
#include "ops/dot.h"
#include "ops/neural_family.h"
#include "ops/optimizer.h"
#include "ops/recurrent.h"

// Hand-fused Float32 kernels for the composites of dense, attention and recurrent networks.

namespace ascus::cpu {

bool has_hand_fused_kernel(const Composite& composite, Inputs inputs);
/// Null for a primitive that is no such composite.
KernelPtr lower_hand_fused(const Primitive& primitive, Lowering& lowering);

KernelPtr lower(const Dense& composite, Lowering& lowering);
KernelPtr lower(const FinishedConv& composite, Lowering& lowering);
KernelPtr lower(const Softmax& composite, Lowering& lowering);
KernelPtr lower(const SoftmaxGradient& composite, Lowering& lowering);
KernelPtr lower(const CrossEntropy& composite, Lowering& lowering);
KernelPtr lower(const CrossEntropyGradient& composite, Lowering& lowering);
KernelPtr lower(const Gelu& composite, Lowering& lowering);
KernelPtr lower(const GeluGradient& composite, Lowering& lowering);
KernelPtr lower(const LayerNorm& composite, Lowering& lowering);
KernelPtr lower(const LayerNormGradient& composite, Lowering& lowering);
KernelPtr lower(const Attention& composite, Lowering& lowering);
KernelPtr lower(const AttentionGradient& composite, Lowering& lowering);
KernelPtr lower(const LstmSweep& composite, Lowering& lowering);
KernelPtr lower(const LstmSweepGradient& composite, Lowering& lowering);
KernelPtr lower(const GruSweep& composite, Lowering& lowering);
KernelPtr lower(const GruSweepGradient& composite, Lowering& lowering);
KernelPtr lower(const MomentumUpdate& composite, Lowering& lowering);
KernelPtr lower(const AdamUpdate& composite, Lowering& lowering);

/// For a Dot of two Float32 matrices.
KernelPtr lower_float_product(const Dot& primitive, Lowering& lowering);
KernelPtr lower(const FinishedProduct& primitive, Lowering& lowering);
KernelPtr lower(const Chained& primitive, Lowering& lowering);
KernelPtr lower(const AddDot& primitive, Lowering& lowering);

/// Computes one region of a pointwise kernel's matrices, on the calling thread.
using RegionFunction = std::function<void(std::byte* const* operands, const Region& region)>;
RegionFunction on_regions(const Gelu& composite, std::int64_t pitch);
RegionFunction on_regions(const GeluGradient& composite, std::int64_t pitch);

/// The addresses of a kernel's operands, as floats.
struct FloatOperands {
  float* operator[](std::size_t index) const { return reinterpret_cast<float*>(addresses[index]); }

  std::byte* const* addresses;
};

/// Pairs of an input and an output that may share their memory.
using InPlace = SmallVector<std::pair<std::size_t, std::size_t>, 4>;

KernelPtr float_kernel(std::function<void(FloatOperands)> body, InPlace in_place = {});

/// Gives the operands that are shaped like the first input one gapless layout: its own, if it has one.
void require_common_layout(Lowering& lowering);

/// Room for `count` floats, from the caching allocator.
class FloatBlock {
 public:
  explicit FloatBlock(std::int64_t count) : block_(count * std::int64_t{sizeof(float)}) {}
  float* data() const { return reinterpret_cast<float*>(block_.data()); }

 private:
  Block block_;
};

}  // namespace ascus::cpu
