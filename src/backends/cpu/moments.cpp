#include "backends/cpu/moments.h"

#include <cmath>

#include "backends/cpu/balance.h"
#include "backends/cpu/composites.h"
#include "backends/cpu/kernels.h"
#include "core/strides.h"
#include "core/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/moments.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {
namespace {

/// Plain loops, which the compiler vectorises for each target.
template <std::int64_t Rows>
HWY_INLINE void add_rows(const float* values, std::int64_t pitch, std::int64_t columns,
                         double* HWY_RESTRICT sums, double* HWY_RESTRICT squares) {
  for (std::int64_t column = 0; column < columns; ++column) {
    double sum = sums[column];
    double square = squares[column];
    for (std::int64_t row = 0; row < Rows; ++row) {
      const double value = values[row * pitch + column];
      sum += value;
      square += value * value;
    }
    sums[column] = sum;
    squares[column] = square;
  }
}

void add_to_part(Moments::Part& part, const float* values, std::int64_t count, std::int64_t pitch) {
  constexpr std::int64_t kRows = 4;
  const std::int64_t columns = std::ssize(part.sums);
  std::int64_t row = 0;
  for (; row + kRows <= count; row += kRows)
    add_rows<kRows>(values + row * pitch, pitch, columns, part.sums.data(), part.squares.data());
  for (; row < count; ++row)
    add_rows<1>(values + row * pitch, pitch, columns, part.sums.data(), part.squares.data());
}

}  // namespace
}  // namespace ascus::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ascus::cpu {

HWY_EXPORT(add_to_part);

void Moments::Part::add(const float* values, std::int64_t count, std::int64_t pitch) {
  HWY_DYNAMIC_DISPATCH(add_to_part)(*this, values, count, pitch);
  rows += count;
}

Moments::Part& Moments::open(std::int64_t number, std::int64_t column, std::int64_t columns) {
  Part part{std::vector<double>(columns), std::vector<double>(columns)};
  const std::lock_guard lock(mutex_);
  return parts_[{column, number}] = std::move(part);
}

void Moments::write(std::int64_t columns, float* means, float* variances) const {
  Part whole{std::vector<double>(columns), std::vector<double>(columns)};
  for (const auto& [key, part] : parts_) {
    const std::int64_t first = key.first;
    if (first == 0) whole.rows += part.rows;
    for (std::int64_t i = 0; i < std::ssize(part.sums); ++i) {
      whole.sums[first + i] += part.sums[i];
      whole.squares[first + i] += part.squares[i];
    }
  }
  const auto count = static_cast<double>(whole.rows);
  for (std::int64_t i = 0; i < columns; ++i) {
    const double mean = whole.sums[i] / count;
    means[i] = static_cast<float>(mean);
    variances[i] = static_cast<float>(std::abs(whole.squares[i] / count - mean * mean));
  }
}

KernelPtr lower(const BatchMoments& /*composite*/, Lowering& lowering) {
  require_layout(lowering, channels_last_strides);
  const Shape& shape = lowering.inputs[0].type.shape;
  const std::int64_t channels = shape[1];
  return float_kernel([channels, rows = std::int64_t{element_count(shape)} / channels](FloatOperands at) {
    Moments moments;
    balanced_for(rows, grain_for(channels), [&](std::int64_t first, std::int64_t last) {
      moments.open(first, 0, channels).add(at[0] + first * channels, last - first, channels);
    });
    moments.write(channels, at[1], at[2]);
  });
}

}  // namespace ascus::cpu
#endif
