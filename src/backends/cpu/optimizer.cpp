#include "backends/cpu/balance.h"
#include "backends/cpu/composites.h"
#include "core/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/optimizer.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {
namespace {

void momentum_run(bool nesterov, FloatOperands at, std::int64_t first, std::int64_t size) {
  const Floats rate = splat(*at[3]);
  const Floats friction = splat(*at[4]);
  const std::array<const float*, 3> in{at[0] + first, at[1] + first, at[2] + first};
  const std::array out{at[5] + first, at[6] + first};
  for_each_vector(size, [&](std::int64_t i, std::int64_t n) HWY_ATTR {
    const Floats g = load(in[2] + i, n);
    const Floats v = friction * load(in[1] + i, n) + g;
    store(load(in[0] + i, n) - rate * (nesterov ? g + friction * v : v), out[0] + i, n);
    store(v, out[1] + i, n);
  });
}

void adam_run(AdamSettings settings, FloatOperands at, std::int64_t first, std::int64_t size) {
  const auto constant = [](double value) HWY_ATTR { return splat(static_cast<float>(value)); };
  const Floats rate = splat(*at[4]);
  const std::array<const float*, 4> in{at[0] + first, at[1] + first, at[2] + first, at[3] + first};
  const std::array out{at[5] + first, at[6] + first, at[7] + first};
  for_each_vector(size, [&](std::int64_t i, std::int64_t n) HWY_ATTR {
    const Floats g = load(in[3] + i, n);
    const Floats news = constant(1 - settings.beta1) * g;
    const Floats m = constant(settings.beta1) * load(in[1] + i, n) + news;
    const Floats v = constant(settings.beta2) * load(in[2] + i, n) + constant(1 - settings.beta2) * (g * g);
    const Floats step = rate * (settings.nesterov ? constant(settings.beta1) * m + news : m);
    store(load(in[0] + i, n) - step / (hn::Sqrt(v) + constant(settings.epsilon)), out[0] + i, n);
    store(m, out[1] + i, n);
    store(v, out[2] + i, n);
  });
}

}  // namespace
}  // namespace ascus::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ascus::cpu {

HWY_EXPORT(momentum_run);
HWY_EXPORT(adam_run);

KernelPtr lower(const MomentumUpdate& composite, Lowering& lowering) {
  require_common_layout(lowering);
  const std::int64_t size = element_count(lowering.inputs[0].type.shape);
  const auto run = [size, nesterov = composite.nesterov](FloatOperands at) {
    balanced_for(size, grain_for(1), [&](std::int64_t first, std::int64_t last) {
      HWY_DYNAMIC_DISPATCH(momentum_run)(nesterov, at, first, last - first);
    });
  };
  return float_kernel(run, {{0, 0}, {1, 1}});
}

KernelPtr lower(const AdamUpdate& composite, Lowering& lowering) {
  require_common_layout(lowering);
  const std::int64_t size = element_count(lowering.inputs[0].type.shape);
  const auto run = [size, settings = composite.settings](FloatOperands at) {
    balanced_for(size, grain_for(2), [&](std::int64_t first, std::int64_t last) {
      HWY_DYNAMIC_DISPATCH(adam_run)(settings, at, first, last - first);
    });
  };
  return float_kernel(run, {{0, 0}, {1, 1}, {2, 2}});
}

}  // namespace ascus::cpu
#endif
