#include <cmath>

#include "backends/cpu/balance.h"
#include "backends/cpu/composites.h"
#include "backends/cpu/kernels.h"
#include "core/error.h"
#include "core/strides.h"
#include "core/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/softmax.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {
namespace {

float peak_of(const float* x, std::int64_t size) {
  return max_over(size, [&](std::int64_t i, std::int64_t n) HWY_ATTR { return load(x + i, n); });
}

/// Returns the logarithm of the sum of `exp(x - peak)`.
float log_total(const float* x, std::int64_t size, float& peak) {
  const Floats top = splat(peak = peak_of(x, size));
  return std::log(sum_over(
      size, [&](std::int64_t i, std::int64_t n) HWY_ATTR { return bounded_exp(load(x + i, n) - top); }));
}

void softmax_row(const float* x, float* y, std::int64_t size) {
  const Floats peak = splat(peak_of(x, size));
  const Floats total = splat(sum_over(size, [&](std::int64_t i, std::int64_t n) HWY_ATTR {
    const Floats power = bounded_exp(load(x + i, n) - peak);
    store(power, y + i, n);
    return power;
  }));
  for_each_vector(size,
                  [&](std::int64_t i, std::int64_t n) HWY_ATTR { store(load(y + i, n) / total, y + i, n); });
}

void log_softmax_row(const float* x, float* y, std::int64_t size) {
  float peak = 0;
  const float logarithm = log_total(x, size, peak);
  for_each_vector(size, [=](std::int64_t i, std::int64_t n)
                            HWY_ATTR { store(load(x + i, n) - splat(peak) - splat(logarithm), y + i, n); });
}

void softmax_gradient_row(const float* y, const float* g, float* out, std::int64_t size) {
  const Floats along = splat(sum_over(
      size, [&](std::int64_t i, std::int64_t n) HWY_ATTR { return load(y + i, n) * load(g + i, n); }));
  for_each_vector(size, [&](std::int64_t i, std::int64_t n)
                            HWY_ATTR { store(load(y + i, n) * (load(g + i, n) - along), out + i, n); });
}

void log_softmax_gradient_row(const float* y, const float* g, float* out, std::int64_t size) {
  const Floats total =
      splat(sum_over(size, [&](std::int64_t i, std::int64_t n) HWY_ATTR { return load(g + i, n); }));
  for_each_vector(size, [&](std::int64_t i, std::int64_t n) HWY_ATTR {
    store(hn::NegMulAdd(bounded_exp(load(y + i, n)), total, load(g + i, n)), out + i, n);
  });
}

/// `factor * exp(x - shift)`
void scaled_powers(const float* x, float shift, float factor, float* out, std::int64_t size) {
  for_each_vector(size, [=](std::int64_t i, std::int64_t n) HWY_ATTR {
    store(bounded_exp(load(x + i, n) - splat(shift)) * splat(factor), out + i, n);
  });
}

}  // namespace
}  // namespace ascus::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ascus::cpu {
namespace {

HWY_EXPORT(log_total);
HWY_EXPORT(softmax_row);
HWY_EXPORT(log_softmax_row);
HWY_EXPORT(softmax_gradient_row);
HWY_EXPORT(log_softmax_gradient_row);
HWY_EXPORT(scaled_powers);

/// A kernel that calls `body(operands, row, size)` for each row of the first input.
template <class Body>
KernelPtr by_rows(Lowering& lowering, InPlace in_place, Body body) {
  require_layout(lowering, contiguous_strides);
  const std::int64_t size = lowering.inputs[0].type.shape.back();
  const std::int64_t rows = element_count(lowering.inputs[0].type.shape) / size;
  const auto run = [=](FloatOperands at) {
    balanced_for(rows, grain_for(2 * size + 64), [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t row = first; row < last; ++row) body(at, row, size);
    });
  };
  return float_kernel(run, std::move(in_place));
}

std::int64_t class_of(FloatOperands at, std::int64_t row, std::int64_t classes) {
  const std::int64_t label = elements<std::int64_t>(at.addresses[1])[row];
  if (label < 0 || label >= classes) {
    throw IndexError("softmax_cross_entropy: the label {} is out of range for {} classes", label, classes);
  }
  return label;
}

}  // namespace

KernelPtr lower(const Softmax& composite, Lowering& lowering) {
  return by_rows(lowering, {{0, 0}},
                 [log = composite.logarithmic](FloatOperands at, std::int64_t row, std::int64_t size) {
                   const auto compute =
                       log ? HWY_DYNAMIC_DISPATCH(log_softmax_row) : HWY_DYNAMIC_DISPATCH(softmax_row);
                   compute(at[0] + row * size, at[1] + row * size, size);
                 });
}

KernelPtr lower(const SoftmaxGradient& composite, Lowering& lowering) {
  return by_rows(lowering, {{0, 0}, {1, 0}},
                 [log = composite.logarithmic](FloatOperands at, std::int64_t row, std::int64_t size) {
                   const auto compute = log ? HWY_DYNAMIC_DISPATCH(log_softmax_gradient_row)
                                            : HWY_DYNAMIC_DISPATCH(softmax_gradient_row);
                   compute(at[0] + row * size, at[1] + row * size, at[2] + row * size, size);
                 });
}

KernelPtr lower(const CrossEntropy& /*composite*/, Lowering& lowering) {
  return by_rows(lowering, {}, [](FloatOperands at, std::int64_t row, std::int64_t size) {
    const float* const logits = at[0] + row * size;
    float peak = 0;
    const float logarithm = HWY_DYNAMIC_DISPATCH(log_total)(logits, size, peak);
    at[2][row] = logarithm - (logits[class_of(at, row, size)] - peak);
    at[3][row] = logarithm + peak;
  });
}

KernelPtr lower(const CrossEntropyGradient& /*composite*/, Lowering& lowering) {
  return by_rows(lowering, {{0, 0}}, [](FloatOperands at, std::int64_t row, std::int64_t size) {
    const std::int64_t picked = row * size + class_of(at, row, size);
    const float miss = std::expm1(at[0][picked] - at[2][row]);
    HWY_DYNAMIC_DISPATCH(scaled_powers)(at[0] + row * size, at[2][row], at[3][row], at[4] + row * size, size);
    at[4][picked] = miss * at[3][row];
  });
}

}  // namespace ascus::cpu
#endif
