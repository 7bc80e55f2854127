#include <cmath>
#include <vector>

#include "backends/cpu/balance.h"
#include "backends/cpu/composites.h"
#include "backends/cpu/kernels.h"
#include "core/strides.h"
#include "core/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/layer_norm.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {
namespace {

/// A row less its mean, over its deviation. The row is in cache, so the gradient measures it again.
struct Standardized {
  HWY_INLINE Standardized(const float* row, std::int64_t size, float epsilon) : x(row) {
    const auto count = static_cast<float>(size);
    mean = splat(sum_over(size, [&](std::int64_t i, std::int64_t n) HWY_ATTR { return load(x + i, n); }) /
                 count);
    const float squares = sum_over(size, [&](std::int64_t i, std::int64_t n) HWY_ATTR {
      const Floats centered = load(x + i, n) - mean;
      return centered * centered;
    });
    inverse_deviation = splat(1 / std::sqrt(squares / count + epsilon));
  }

  HWY_INLINE Floats at(std::int64_t i, std::int64_t n) const {
    return (load(x + i, n) - mean) * inverse_deviation;
  }

  Floats mean;
  Floats inverse_deviation;
  const float* x;
};

void normalize_row(FloatOperands at, std::int64_t offset, std::int64_t size, float epsilon) {
  const Standardized z(at[0] + offset, size, epsilon);
  const float* const gamma = at[1];
  const float* const beta = at[2];
  float* const out = at[3] + offset;
  for_each_vector(size, [&](std::int64_t i, std::int64_t n) HWY_ATTR {
    store(hn::MulAdd(z.at(i, n), load(gamma + i, n), load(beta + i, n)), out + i, n);
  });
}

/// Adds the row's share of the gradients of gamma and beta to the two halves of `sums`.
void differentiate_row(FloatOperands at, std::int64_t offset, std::int64_t size, float epsilon, float* sums) {
  const Standardized z(at[0] + offset, size, epsilon);
  const float* const gamma = at[1];
  const float* const g = at[3] + offset;
  float* const out = at[4] + offset;
  const auto count = static_cast<float>(size);
  const Floats level = splat(sum_over(size,
                                      [&](std::int64_t i, std::int64_t n) HWY_ATTR {
                                        store(load(sums + size + i, n) + load(g + i, n), sums + size + i, n);
                                        return load(g + i, n) * load(gamma + i, n);
                                      }) /
                             count);
  const Floats tilt = splat(sum_over(size,
                                     [&](std::int64_t i, std::int64_t n) HWY_ATTR {
                                       const Floats product = load(g + i, n) * z.at(i, n);
                                       store(load(sums + i, n) + product, sums + i, n);
                                       return product * load(gamma + i, n);
                                     }) /
                            count);
  for_each_vector(size, [&](std::int64_t i, std::int64_t n) HWY_ATTR {
    const Floats of_z = load(g + i, n) * load(gamma + i, n) - level;
    store(hn::NegMulAdd(z.at(i, n), tilt, of_z) * z.inverse_deviation, out + i, n);
  });
}

}  // namespace
}  // namespace ascus::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ascus::cpu {

HWY_EXPORT(normalize_row);
HWY_EXPORT(differentiate_row);

KernelPtr lower(const LayerNorm& composite, Lowering& lowering) {
  require_layout(lowering, contiguous_strides);
  const std::int64_t size = element_count(lowering.inputs[1].type.shape);
  const std::int64_t rows = element_count(lowering.inputs[0].type.shape) / size;
  const auto run = [=, epsilon = static_cast<float>(composite.epsilon)](FloatOperands at) {
    balanced_for(rows, grain_for(size + 64), [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t row = first; row < last; ++row)
        HWY_DYNAMIC_DISPATCH(normalize_row)(at, row * size, size, epsilon);
    });
  };
  return float_kernel(run, {{0, 0}});
}

KernelPtr lower(const LayerNormGradient& composite, Lowering& lowering) {
  require_layout(lowering, contiguous_strides);
  const std::int64_t size = element_count(lowering.inputs[1].type.shape);
  const std::int64_t rows = element_count(lowering.inputs[0].type.shape) / size;
  // The parameters' gradients are summed by bands of rows, which do not depend on the number of threads.
  const std::int64_t height = std::clamp<std::int64_t>(rows / 64, 8, 512);
  const std::int64_t bands = ceil_div(rows, height);
  const auto run = [=, epsilon = static_cast<float>(composite.epsilon)](FloatOperands at) {
    const FloatBlock sums(bands * 2 * size);
    balanced_for(bands, grain_for(height * (2 * size + 64)), [&](std::int64_t first, std::int64_t last) {
      std::fill(sums.data() + first * 2 * size, sums.data() + last * 2 * size, 0.F);
      for (std::int64_t row = first * height; row < std::min(rows, last * height); ++row) {
        HWY_DYNAMIC_DISPATCH(differentiate_row)(at, row * size, size, epsilon,
                                                sums.data() + row / height * 2 * size);
      }
    });
    std::vector<double> totals(2 * size);
    for (std::int64_t band = 0; band < bands; ++band) {
      for (std::int64_t i = 0; i < 2 * size; ++i) totals[i] += sums.data()[band * 2 * size + i];
    }
    for (std::int64_t i = 0; i < 2 * size; ++i)
      at[i < size ? 5 : 6][i < size ? i : i - size] = static_cast<float>(totals[i]);
  };
  return float_kernel(run, {{0, 0}, {3, 0}});
}

}  // namespace ascus::cpu
#endif
