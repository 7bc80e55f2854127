#include "backends/cpu/cpu_backend.h"

#include "backends/cpu/alignment.h"
#include "backends/cpu/composites.h"
#include "backends/cpu/coordinates.h"
#include "backends/cpu/first_extreme.h"
#include "backends/cpu/images.h"
#include "backends/cpu/kernels.h"
#include "backends/cpu/linalg.h"
#include "backends/cpu/onednn.h"
#include "backends/cpu/routines.h"
#include "backends/cpu/sampling.h"
#include "core/error.h"
#include "core/threads.h"

namespace ascus::cpu {
namespace {

class CpuBackend final : public Backend {
 public:
  bool accepts(const Composite& composite, Inputs inputs) const override {
    if (const auto* const conv = dynamic_cast<const IntegerConv*>(&composite))
      return inputs[0].size() > 0 && inputs[1].size() > 0 && onednn::sums_exactly(*conv);
    return has_hand_fused_kernel(composite, inputs);
  }

  KernelPtr lower(const Primitive& primitive, Lowering& lowering) const override {
    use_thread_pool();
    if (const auto fused = Fused::of(primitive, lowering.inputs, lowering.outputs[0].type))
      return cpu::lower(*fused, lowering);
    if (KernelPtr kernel = lower_hand_fused(primitive, lowering)) return kernel;
    if (const auto* const conv = dynamic_cast<const IntegerConv*>(&primitive))
      return onednn::convolution(*conv, lowering);
    const auto lower_known = [&](const auto& known) { return cpu::lower(known, lowering); };
    // clang-format off: a line for each family.
    KernelPtr kernel = lower_one_of<
        Fused, Banded, Chained, FinishedProduct, Dot, AddDot,
        Conv, MaxPool, Unpool,
        Interpolate, Suppress,
        Gather, Scatter, UpdateSlice, Concatenate,
        FlatPositions, SparseProduct, SampledProduct,
        RoutineCall,
        FirstExtreme, Sample,
        MatrixPrimitive, Fourier,
        Recurrence, ArgSort, RunningExtreme, SearchSorted,
        PathSums, EditDistance,
        Random, Iota, Check>(primitive, lower_known);
    // clang-format on
    if (!kernel) internal_error(text("the CPU has no kernel for {}", primitive.name()));
    return kernel;
  }

  KernelPtr copier(const Operand& from, const Operand& to) const override { return cpu::copier(from, to); }
};

}  // namespace

const Backend& cpu_backend() {
  static const CpuBackend backend;
  return backend;
}

KernelPtr lower(const Iota& primitive, Lowering& lowering) {
  lowering.outputs[0].strides = {1};
  return make_kernel([count = primitive.count](std::byte* const* operands, std::byte* /*scratch*/) {
    parallel_for(count, 2 * grain_for(0),
                 [numbers = elements<std::int64_t>(operands[0])](std::int64_t first, std::int64_t last) {
                   for (std::int64_t i = first; i < last; ++i) numbers[i] = i;
                 });
  });
}

KernelPtr lower(const Check& primitive, Lowering& /*lowering*/) {
  return make_kernel([message = primitive.message](std::byte* const* operands, std::byte* /*scratch*/) {
    if (!*elements<bool>(operands[0])) throw RuntimeError("{}", message);
    *elements<bool>(operands[1]) = true;
  });
}

}  // namespace ascus::cpu
