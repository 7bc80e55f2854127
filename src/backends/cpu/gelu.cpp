#include "backends/cpu/balance.h"
#include "backends/cpu/composites.h"
#include "core/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/gelu.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {
namespace {

/// (1 + tanh(u)) / 2 is the logistic function of 2u.
HWY_INLINE Logistic approximate_gate(Floats x) {
  return Logistic(x * polynomial(x * x, 2 * Gelu::kLinear, 2 * Gelu::kCubic));
}

HWY_INLINE Floats exact_gate(Floats x) {
  return polynomial(erf(x * splat(1 / std::numbers::sqrt2_v<float>)), 0.5, 0.5);
}

/// This far out the gate is fully shut or open, so it stands in for an infinity that would meet a zero.
constexpr float kSaturated = 16;

HWY_INLINE Floats raised(Floats x) { return hn::IfThenElse(x < splat(-kSaturated), splat(-kSaturated), x); }
HWY_INLINE Floats lowered(Floats x) { return hn::IfThenElse(x > splat(kSaturated), splat(kSaturated), x); }

void gelu_run(bool approximate, const float* in, float* out, std::int64_t size) {
  for_each_vector(size, [=](std::int64_t i, std::int64_t n) HWY_ATTR {
    const Floats x = raised(load(in + i, n));
    store(x * (approximate ? approximate_gate(x).value : exact_gate(x)), out + i, n);
  });
}

void gelu_gradient_run(bool approximate, const float* in, const float* g, float* out, std::int64_t size) {
  for_each_vector(size, [=](std::int64_t i, std::int64_t n) HWY_ATTR {
    const Floats x = lowered(raised(load(in + i, n)));
    Floats slope;
    if (approximate) {
      const Logistic gate = approximate_gate(x);
      slope = hn::MulAdd(x, gate.slope * polynomial(x * x, 2 * Gelu::kLinear, 6 * Gelu::kCubic), gate.value);
    } else {
      slope = hn::MulAdd(x, bounded_exp(x * x * splat(-0.5F)) * splat(Gelu::kLinear / 2), exact_gate(x));
    }
    store(load(g + i, n) * slope, out + i, n);
  });
}

}  // namespace
}  // namespace ascus::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ascus::cpu {

HWY_EXPORT(gelu_run);
HWY_EXPORT(gelu_gradient_run);

RegionFunction on_regions(const Gelu& composite, std::int64_t pitch) {
  return [pitch, approximate = composite.approximate](std::byte* const* operands, const Region& region) {
    const FloatOperands at{operands};
    for (std::int64_t row = region.row; row < region.row + region.rows; ++row) {
      const std::int64_t first = row * pitch + region.column;
      HWY_DYNAMIC_DISPATCH(gelu_run)(approximate, at[0] + first, at[1] + first, region.columns);
    }
  };
}

RegionFunction on_regions(const GeluGradient& composite, std::int64_t pitch) {
  return [pitch, approximate = composite.approximate](std::byte* const* operands, const Region& region) {
    const FloatOperands at{operands};
    for (std::int64_t row = region.row; row < region.row + region.rows; ++row) {
      const std::int64_t first = row * pitch + region.column;
      // The forward pass is long gone from the cache.
      prefetch(at[0] + first + 2 * pitch, region.columns);
      HWY_DYNAMIC_DISPATCH(gelu_gradient_run)(approximate, at[0] + first, at[1] + first, at[2] + first,
                                              region.columns);
    }
  };
}

KernelPtr lower(const Gelu& composite, Lowering& lowering) {
  require_common_layout(lowering);
  const std::int64_t size = element_count(lowering.inputs[0].type.shape);
  const auto run = [size, approximate = composite.approximate](FloatOperands at) {
    balanced_for(size, grain_for(2), [&](std::int64_t first, std::int64_t last) {
      HWY_DYNAMIC_DISPATCH(gelu_run)(approximate, at[0] + first, at[1] + first, last - first);
    });
  };
  return float_kernel(run, {{0, 0}});
}

KernelPtr lower(const GeluGradient& composite, Lowering& lowering) {
  require_common_layout(lowering);
  const std::int64_t size = element_count(lowering.inputs[0].type.shape);
  const auto run = [size, approximate = composite.approximate](FloatOperands at) {
    balanced_for(size, grain_for(2), [&](std::int64_t first, std::int64_t last) {
      HWY_DYNAMIC_DISPATCH(gelu_gradient_run)(approximate, at[0] + first, at[1] + first, at[2] + first,
                                              last - first);
    });
  };
  return float_kernel(run, {{0, 0}, {1, 0}});
}

}  // namespace ascus::cpu
#endif
