#include "backends/cpu/attention_rows.h"

#include <bit>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/attention_rows.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {
namespace {

HWY_INLINE Floats score(Floats product, const Scoring& how, std::int64_t i, std::int64_t n) {
  const Floats scaled = product * splat(how.scale);
  if (how.mask == nullptr) return scaled;
  const Floats mask = load(how.mask + i, n);
  return how.fill == nullptr ? scaled + mask
                             : hn::IfThenElse(hn::Eq(mask, splat(0)), scaled, splat(*how.fill));
}

float weigh(float* products, std::int64_t size, Scoring scoring, RunningSoftmax& state) {
  const float peak = std::max(state.peak, max_over(size, [&](std::int64_t i, std::int64_t n) HWY_ATTR {
                                const Floats scores = score(load(products + i), scoring, i, n);
                                store(scores, products + i);
                                return scores;
                              }));
  // The keys so far may all be masked, while later ones are not.
  const float shift = peak == -kInfinity ? 0 : peak;
  const float total = sum_over(size, [&](std::int64_t i, std::int64_t /*n*/) HWY_ATTR {
    const Floats weights = bounded_exp(load(products + i) - splat(shift));
    store(weights, products + i);
    return weights;
  });
  const float factor = hn::GetLane(bounded_exp(splat(state.peak - shift)));
  state = {peak, state.total * factor + total};
  return factor;
}

void differentiate(float* products, float* cotangents, std::int64_t size, Scoring scoring,
                   const float* statistics, float level) {
  const Floats peak = splat(statistics[0]);
  const Floats share = splat(statistics[1]);
  for_each_vector(size, [&](std::int64_t i, std::int64_t n) HWY_ATTR {
    const Floats weights = bounded_exp(score(load(products + i), scoring, i, n) - peak) * share;
    Floats of_scores = weights * (load(cotangents + i) - splat(level));
    if (scoring.fill != nullptr)
      of_scores = hn::IfThenElseZero(hn::Eq(load(scoring.mask + i, n), splat(0)), of_scores);
    store(weights, products + i);
    store(of_scores * splat(scoring.scale), cotangents + i);
  });
}

void scale(float* row, std::int64_t size, float factor) {
  for_each_vector(size, [&](std::int64_t i, std::int64_t n)
                            HWY_ATTR { store(load(row + i, n) * splat(factor), row + i, n); });
}

float inner_product(const float* a, const float* b, std::int64_t size) {
  return sum_over(size,
                  [&](std::int64_t i, std::int64_t n) HWY_ATTR { return load(a + i, n) * load(b + i, n); });
}

float magnitude(Matrix matrix, std::int64_t rows, std::int64_t columns) {
  // As integers, magnitudes keep their order, and NaN comes after infinity.
  Integers largest = hn::Zero(IntTag());
  for (std::int64_t row = 0; row < rows; ++row) {
    prefetch(matrix.from(row + 8, 0).data, columns);
    for_each_vector(columns, [&](std::int64_t i, std::int64_t n) HWY_ATTR {
      largest = hn::Max(largest, hn::BitCast(IntTag(), hn::Abs(load(matrix.from(row, i).data, n))));
    });
  }
  return std::bit_cast<float>(hn::GetLane(hn::MaxOfLanes(IntTag(), largest)));
}

LiveKeys live_keys(Scoring scoring, std::int64_t size) {
  // Smaller gaps are biases rather than masks.
  constexpr float kLeastGap = 1000;
  scoring.scale = 0;
  const auto bias = [&](std::int64_t i, std::int64_t n) HWY_ATTR { return score(splat(0), scoring, i, n); };
  const float peak = max_over(size, bias);
  // Adding the scores to a large mask rounds them.
  const float floor = peak - 1e-6F * std::abs(peak);
  LiveKeys live{size, 0, 0};
  Floats highest_dead = splat(-kInfinity);
  for_each_vector(size, [&](std::int64_t i, std::int64_t n) HWY_ATTR {
    const Floats biases = padded(bias(i, n), n, -kInfinity);
    if (hn::AllTrue(FloatTag(), hn::Lt(biases, splat(floor - kLeastGap)))) {
      highest_dead = hn::Max(highest_dead, biases);
    } else {
      live = {std::min(live.first, i), i + n, 0};
    }
  });
  const float highest = max_of_lanes(highest_dead);
  live.gap = highest == -kInfinity ? kInfinity : floor - highest;
  return live;
}

AttentionRows functions() { return {weigh, differentiate, scale, inner_product, magnitude, live_keys}; }

}  // namespace
}  // namespace ascus::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ascus::cpu {

HWY_EXPORT(functions);

AttentionRows attention_rows() { return HWY_DYNAMIC_DISPATCH(functions)(); }

}  // namespace ascus::cpu
#endif
