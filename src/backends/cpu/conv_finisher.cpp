#include "backends/cpu/conv.h"
#include "backends/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/conv_finisher.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {
namespace {

[[gnu::flatten]] void finish_region(const Finisher& steps, const Region& region) {
  // So few pixels stay in the first-level cache from one vector of channels to the next.
  constexpr std::int64_t kPixels = 8;
  for (std::int64_t first = region.row; first < region.row + region.rows; first += kPixels) {
    const std::int64_t last = std::min(first + kPixels, region.row + region.rows);
    float* const to = steps.result;
    for_each_vector(region.columns, [&](std::int64_t column, std::int64_t lanes) HWY_ATTR {
      const std::int64_t channel = region.column + column;
      const auto of_channel = [&](const float* values, float neutral) HWY_ATTR {
        return values != nullptr ? load(values + channel, lanes) : splat(neutral);
      };
      const Floats center = of_channel(steps.centers, 0);
      const Floats scale = of_channel(steps.scales, 1);
      const Floats shift = of_channel(steps.shifts, -0.0F);
      const Floats floor = splat(steps.rectifier != Finishing::Rectifier::None ? 0 : -kInfinity);
      const Floats ceiling = splat(steps.rectifier == Finishing::Rectifier::Relu6 ? 6 : kInfinity);
      const float* const addend = steps.residual;
      for (std::int64_t pitch = steps.channels, at = first * pitch + channel; at < last * pitch;
           at += pitch) {
        Floats v = hn::Add(hn::Mul(hn::Sub(load(to + at, lanes), center), scale), shift);
        if (addend != nullptr) {
          __builtin_prefetch(addend + at + kPixels * pitch);
          v = hn::Add(v, load(addend + at, lanes));
        }
        v = hn::IfThenElse(hn::Le(v, floor), floor, v);
        store(hn::IfThenElse(hn::Ge(v, ceiling), ceiling, v), to + at, lanes);
      }
    });
  }
}

}  // namespace
}  // namespace ascus::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ascus::cpu {

HWY_EXPORT(finish_region);

Finisher::Finisher(const ConvProblem& problem, std::byte* const* operands)
    : channels(problem.filters), rectifier(problem.finishing.rectifier) {
  std::size_t position = 2;
  const auto next_if = [&](bool is_there) {
    return is_there ? elements<float>(operands[position++]) : nullptr;
  };
  centers = next_if(problem.finishing.centers);
  scales = next_if(problem.finishing.scales);
  shifts = next_if(problem.finishing.shifts);
  residual = next_if(problem.finishing.adds_residual);
  has_steps = position > 2 || rectifier != Finishing::Rectifier::None;
  result = next_if(true);
  means = next_if(problem.finishing.measures);
  variances = next_if(problem.finishing.measures);
  if (problem.finishing.measures) moments = std::make_shared<Moments>();
}

Finisher Finisher::part(std::int64_t number, std::int64_t column, std::int64_t columns) const {
  Finisher own = *this;
  if (moments) own.tally = &moments->open(number, column, columns);
  return own;
}

void Finisher::operator()(const Region& region) const {
  if (has_steps) HWY_DYNAMIC_DISPATCH(finish_region)(*this, region);
  if (tally != nullptr) tally->add(result + region.row * channels + region.column, region.rows, channels);
}

void Finisher::conclude() const {
  if (moments) moments->write(channels, means, variances);
}

}  // namespace ascus::cpu
#endif
