#include "backends/cpu/losses.h"

#include "backends/cpu/balance.h"
#include "backends/cpu/composites.h"
#include "core/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/losses.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {
namespace {

void smooth_l1_run(double width, const float* x, const float* target, float* loss, std::int64_t count) {
  const Floats limit = splat(static_cast<float>(width));
  const Floats curvature = splat(static_cast<float>(0.5 / width));
  const Floats offset = splat(static_cast<float>(width / 2));
  for_each_vector(count, [&](std::int64_t i, std::int64_t n) HWY_ATTR {
    const Floats size = hn::Abs(load(x + i, n) - load(target + i, n));
    store(hn::IfThenElse(hn::Lt(size, limit), size * size * curvature, size - offset), loss + i, n);
  });
}

}  // namespace
}  // namespace ascus::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ascus::cpu {

HWY_EXPORT(smooth_l1_run);

KernelPtr lower(const SmoothL1& composite, Lowering& lowering) {
  require_common_layout(lowering);
  const std::int64_t count = element_count(lowering.inputs[0].type.shape);
  return float_kernel([count, width = composite.width](FloatOperands at) {
    balanced_for(count, grain_for(0), [&](std::int64_t first, std::int64_t last) {
      HWY_DYNAMIC_DISPATCH(smooth_l1_run)(width, at[0] + first, at[1] + first, at[2] + first, last - first);
    });
  });
}

}  // namespace ascus::cpu
#endif
